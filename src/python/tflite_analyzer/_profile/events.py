"""The runtime's raw profile events: their meaning, and the text form in which they are saved."""

import csv
import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Literal, NamedTuple

from .timings import Partition, ProfileError, Row, Timings

COLUMNS = "run type tag meta1 meta2 begin_us elapsed_us mem_footprint_delta_kb"
_VERSION_KEY, _VERSION = "# tflite-analyzer events", "1"
_PARTITION_KEY = "# partition"
_INITIALIZATION = -1


class EventType(IntEnum):
    """TFLite's `Profiler::EventType`. Those from 16 up are telemetry, not timings."""

    DEFAULT = 1
    OPERATOR_INVOKE_EVENT = 2
    DELEGATE_OPERATOR_INVOKE_EVENT = 4
    DELEGATE_PROFILED_OPERATOR_INVOKE_EVENT = 8
    GENERAL_RUNTIME_INSTRUMENTATION_EVENT = 16
    TELEMETRY_EVENT = 32
    TELEMETRY_REPORT_SETTINGS = 64
    TELEMETRY_DELEGATE_EVENT = 128
    TELEMETRY_DELEGATE_REPORT_SETTINGS = 256


DEFAULT = EventType.DEFAULT.value
OPERATOR = EventType.OPERATOR_INVOKE_EVENT.value
INTERNAL = EventType.DELEGATE_OPERATOR_INVOKE_EVENT.value
DELEGATED = EventType.DELEGATE_PROFILED_OPERATOR_INVOKE_EVENT.value
TELEMETRY = EventType.GENERAL_RUNTIME_INSTRUMENTATION_EVENT.value
_OP_EVENTS = (OPERATOR, DELEGATED)


class MemoryUsage(NamedTuple):
    """The memory that the process holds at one moment."""

    mem_footprint_kb: int = 0


class ProfileEvent(NamedTuple):
    """One timed span, with the fields of TFLite's struct. Times are in microseconds."""

    tag: str = ""
    begin_timestamp_us: int = 0
    elapsed_time: int = 0
    begin_mem_usage: MemoryUsage = MemoryUsage()
    end_mem_usage: MemoryUsage = MemoryUsage()
    event_type: int = EventType.DEFAULT
    event_metadata: int = 0  # the node, or a delegate's own counter
    extra_event_metadata: int = 0  # the subgraph


@dataclass(frozen=True, kw_only=True)
class EventLog:
    runs: list[list[ProfileEvent]]
    initialization: list[ProfileEvent] = field(default_factory=list)
    partitions: list[Partition] = field(default_factory=list)

    def ends_within_a_run(self) -> bool:
        """Whether the last run stops before the one ahead of it did. Only callees may vary."""
        if len(self.runs) < 2:
            return False
        entry = self.runs[-1][0].extra_event_metadata
        before, last = (
            [e.tag for e in run if e.extra_event_metadata == entry and e.event_type in _OP_EVENTS]
            for run in self.runs[-2:]
        )
        return len(last) < len(before) and last == before[: len(last)]


def footprint_growth_kb(event: ProfileEvent) -> int:
    return event.end_mem_usage.mem_footprint_kb - event.begin_mem_usage.mem_footprint_kb


def with_partitions(run: Iterable[ProfileEvent]) -> Iterator[tuple[ProfileEvent, int | None]]:
    """A run's events without telemetry and `Invoke`, each delegate's op with its partition.

    Partitions count from 0 in each subgraph. Events do not carry the number: the next one starts
    where the delegate's counter fails to rise, and the first again when the subgraph is invoked.
    """
    latest: dict[int, tuple[int, int]] = {}  # by subgraph: the partition and the counter
    for event in run:
        kind = event.event_type
        if kind == DELEGATED:
            subgraph, counter = event.extra_event_metadata, event.event_metadata
            partition, previous = latest.get(subgraph, (-1, counter))
            if counter <= previous:
                partition += 1
            latest[subgraph] = partition, counter
            yield event, partition
        elif kind not in (OPERATOR, INTERNAL) and event.tag == "Invoke":
            latest.pop(event.extra_event_metadata, None)
        elif kind < TELEMETRY:
            yield event, None


def timings_from_events(
    runs: Iterable[Iterable[ProfileEvent]], source: str, partitions: Iterable[Partition] = ()
) -> Timings:
    """The mean time of each node and delegate's op. A row's `partition` counts in its subgraph."""
    kind: Literal["node", "delegated", "internal"]
    totals: dict[
        tuple[Literal["node", "delegated", "internal"], int, str, int, int | None], list[int]
    ] = {}
    count = 0
    for run in runs:
        count += 1
        # Some builds time a delegate's node as well as its ops, which then are only its detail.
        last_node: dict[int, str] = {}
        for event, partition in with_partitions(run):
            subgraph = event.extra_event_metadata
            if event.event_type == OPERATOR:
                kind, last_node[subgraph] = "node", event.tag
            elif event.event_type == DELEGATED:
                kind = "internal" if reports_ops(last_node.get(subgraph, "")) else "delegated"
            elif event.event_type == INTERNAL:
                kind = "internal"
            else:
                continue
            key = kind, subgraph, event.tag, event.event_metadata, partition
            total = totals.setdefault(key, [0, 0])
            total[0] += event.elapsed_time
            total[1] += 1
    if not totals:
        raise ProfileError("the events time no op. Record at least one run with profiling on.")
    rows = [
        Row(
            kind=kind,
            type=tag,
            per_run=elapsed / count,
            calls=calls / count,
            subgraph=subgraph,
            node=node if kind == "node" else None,
            partition=partition,
        )
        for (kind, subgraph, tag, node, partition), (elapsed, calls) in totals.items()
    ]
    return Timings(source=source, rows=rows, runs=count, partitions=list(partitions))


def reports_ops(node_tag: str) -> bool:
    """Whether a node is of a delegate that sends type-8 events. Flex, for one, does not."""
    return node_tag.startswith(("TfLiteXNNPackDelegate", "TfLiteGpuDelegate"))


def write_events(
    runs: Iterable[Iterable[ProfileEvent]],
    partitions: Iterable[Partition] = (),
    initialization: Iterable[ProfileEvent] = (),
) -> str:
    """The text that `read_events` reads. Write it without translating newlines."""
    text = io.StringIO()
    writer = csv.writer(text, "excel-tab", lineterminator="\n")
    # Older Pythons leave a carriage return unquoted unless it ends the lines.
    quoting_writer = csv.writer(text, "excel-tab", lineterminator="\n", quoting=csv.QUOTE_ALL)
    writer.writerow([_VERSION_KEY, _VERSION])
    writer.writerows([_PARTITION_KEY, p.subgraph, p.node, *p.ops] for p in partitions)
    writer.writerow(COLUMNS.split())
    for number, run in enumerate([initialization, *runs], _INITIALIZATION):
        for event in run:
            what = int(event.event_type), event.tag
            where = event.event_metadata, event.extra_event_metadata
            cost = event.begin_timestamp_us, event.elapsed_time, footprint_growth_kb(event)
            chosen = quoting_writer if "\r" in event.tag else writer
            chosen.writerow((number, *what, *where, *cost))
    return text.getvalue()


def read_events(text: str) -> EventLog:
    """Reads tab-separated events under the heading `COLUMNS`. The `#` lines are optional."""
    runs: dict[int, list[ProfileEvent]] = {}
    partitions = []
    heading, no_memory = COLUMNS.split(), MemoryUsage()
    reader = csv.reader(io.StringIO(text.removeprefix("\ufeff"), newline=""), "excel-tab")
    try:
        for cells in reader:
            while cells and not cells[-1].strip():  # a spreadsheet pads short rows
                cells.pop()
            if not cells or cells == heading:
                continue
            if cells[0] == _VERSION_KEY and cells[1:] != [_VERSION]:
                raise ProfileError("the events are in a newer format. Upgrade tflite-analyzer.")
            if cells[0] == _PARTITION_KEY:
                subgraph, node, *ops = map(int, cells[1:])
                partitions.append(Partition(subgraph=subgraph, node=node, ops=tuple(ops)))
            elif not cells[0].startswith("#"):
                tag = cells.pop(2)
                run, kind, node, subgraph, begin, elapsed, growth = map(int, cells)
                if run < _INITIALIZATION or not 0 <= elapsed < 2**63:
                    raise ValueError
                memory = MemoryUsage(growth) if growth else no_memory
                event = ProfileEvent(tag, begin, elapsed, no_memory, memory, kind, node, subgraph)
                runs.setdefault(run, []).append(event)
    except ProfileError:
        raise
    except (ValueError, IndexError, csv.Error):
        raise ProfileError(
            f"line {reader.line_num} is not a profile event, which is these values with tabs "
            f"between them: {COLUMNS}. Copy the file itself again, whole."
        ) from None
    initialization = runs.pop(_INITIALIZATION, [])
    return EventLog(runs=list(runs.values()), initialization=initialization, partitions=partitions)
