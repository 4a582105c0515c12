"""Finds the op that each row of a profile is about, or the first sign of another model."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cache
from itertools import takewhile
from pathlib import Path

from .. import _core
from .._base.layout import in_subgraph, short
from .timings import Row, Timings, damaged, mismatch


@dataclass(eq=False, slots=True, kw_only=True)
class Op:
    """What the core says of an op, and then what the profile says."""

    subgraph: int
    index: int
    type: str
    scope: str
    macs: int | None
    called_macs: int
    bytes: int
    reads: list[list[int]]  # an id and the bytes of each constant
    names: list[str]
    elements: int
    callees: list[int]
    unpacks_weights: bool = False

    time: float | None = None  # per run, with the subgraphs that it calls
    nested: float = 0  # the part of that which their ops account for
    calls: float | None = None
    is_estimate: bool = False
    is_share: bool = False  # the time was derived from the MACs, so it says nothing of speed

    @property
    def own_time(self) -> float:
        return max(0.0, (self.time or 0) - self.nested)

    def add(self, time: float, calls: float) -> None:
        self.time, self.calls = (self.time or 0) + time, (self.calls or 0) + calls

    def __str__(self) -> str:
        return f"{in_subgraph(self.subgraph)}Op#{self.index} {short(self.type)}"


Graphs = list[list[Op]]


@dataclass
class Unplaced:
    """The rows that are of no single op, by subgraph."""

    delegates: dict[int, list[Row]] = field(default_factory=lambda: defaultdict(list))
    runtime: dict[int, float] = field(default_factory=lambda: defaultdict(float))


_RUNTIME_STEPS = ("AllocateTensors", "ModifyGraphWithDelegate")


@cache
def _builtin_names() -> frozenset[str]:
    schema = Path(_core.__file__).with_name("model.fbs").read_text("utf-8")
    members = schema.partition("enum BuiltinOperator")[2].partition("}")[0]
    return frozenset(re.findall(r"(\w+) =", members))


def is_builtin(name: str) -> bool:
    return name in _builtin_names()


def _same_start(a: str, b: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, a, b)))


def is_garbled(name: str, types: Iterable[str]) -> bool:
    """Whether it names no op of TFLite's, but looks like one of `types` with text lost or added."""
    if is_builtin(name):
        return False
    name, types = name[-128:], [each[-128:] for each in types]
    # Where a stretch of the log is lost, the start of one name meets the end of another.
    start = max((_same_start(name, each) for each in types), default=0)
    end = max((_same_start(name[::-1], each[::-1]) for each in types), default=0)
    return start + end >= len(name) or any(
        name in each or each in name or SequenceMatcher(None, name, each).ratio() > 0.7
        for each in types
    )


def has_only_types(timings: Timings) -> bool:
    rows = (row for row in timings.rows if row.kind != "internal")
    return all(row.kind == "node" and row.node is None and not row.name for row in rows)


def has_type(op: Op, row: Row) -> bool:
    """A kernel may add a description after a slash."""
    return row.type == op.type or row.type.startswith(f"{op.type}/")


def _name_key(name: str) -> str:
    """Separators and spaces do not survive the CSV, a spreadsheet or a paste."""
    return re.sub(r"[\s,;]+", "", name)


def _untimed(ops: list[Op], row: Row) -> Iterator[Op]:
    return (op for op in ops if op.time is None and has_type(op, row))


def match_rows(timings: Timings, graphs: Graphs) -> Unplaced:
    """Gives the ops that have rows their time, and returns the other rows."""
    rest = Unplaced()
    rows = [row for row in timings.rows if row.kind != "internal"]
    by_name: dict[tuple[int | None, str], list[Op]] = defaultdict(list)
    if any(row.node is None and row.kind == "node" for row in rows):
        for op in (op for ops in graphs for op in ops):
            for subgraph in (op.subgraph, None):
                by_name[subgraph, _name_key("".join(op.names))].append(op)
    delegate_nodes = {(p.subgraph, p.node) for p in timings.partitions}
    untimed: dict[tuple[int | None, str, str], Iterator[Op]] = {}  # all ops may share one name
    for row in rows:
        subgraph = row.subgraph or 0
        if not 0 <= subgraph < len(graphs):
            raise mismatch(f"it times Subgraph#{subgraph}, which the model lacks")
        ops = graphs[subgraph]
        if row.kind == "delegated":
            rest.delegates[subgraph].append(row)
        elif row.node is None and row.type in _RUNTIME_STEPS:
            rest.runtime[subgraph] += row.per_run
        elif row.node is not None and 0 <= row.node < len(ops):
            _check(ops[row.node], row)
            ops[row.node].add(row.per_run, row.calls)
        elif (
            (subgraph, row.node) in delegate_nodes
            or "delegate" in row.type.lower()
            or row.type.startswith("LITERT_")  # its GPU accelerators
            or (row.node is not None and not row.type.isupper())
        ):
            rest.delegates[subgraph].append(row)
        elif row.node is not None:
            raise mismatch(
                f"it has {short(row.type)} as node {row.node}, "
                f"but Subgraph#{subgraph} has {len(ops)} ops"
            )
        else:
            key = row.subgraph, _name_key(row.name)
            named = by_name[key]
            if not named:
                raise mismatch(f'no op writes "{short(row.name)}", as its {short(row.type)} does')
            op = next(untimed.setdefault((*key, row.type), _untimed(named, row)), named[0])
            _check(op, row)
            op.add(row.per_run, row.calls)
    return rest


def _check(op: Op, row: Row) -> None:
    if not has_type(op, row):
        if is_builtin(op.type) and is_garbled(row.type, [op.type]):
            raise damaged(f'the row of {op} reads "{short(row.type)}"')
        raise mismatch(f"it has {short(row.type)} where the model has {op}")
    # Outside subgraph 0, benchmark_model prints the wrong names.
    names = ", ".join(op.names)
    is_comparable = op.subgraph == 0 and row.name and all(op.names) and names.isascii()
    if is_comparable and _name_key(row.name) != _name_key(names):
        if "\N{REPLACEMENT CHARACTER}" in row.name:
            raise damaged(f"the row of {op} has bytes that are not text")
        raise mismatch(f'its {op} writes "{short(row.name)}", and the model\'s "{short(names)}"')
