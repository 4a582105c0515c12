"""What TFLite Micro's MicroProfiler prints: Log, LogCsv and LogTicksPerTagCsv.

Each form is searched for within a line, so that whatever comes before it does not matter.
"""

import math
import re
from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import accumulate

from .._base.layout import counted
from .log_lines import plain_lines
from .timings import ProfileError, Row, Timings, damaged, may_be_cut

_SOURCE = "TFLite Micro log"
_TAG = r"(?P<tag>[A-Za-z_](?:[\w.-]|::){0,127})"
_TICKS = r"(?P<ticks>-?\d{1,20})"
_COMMA = r'"? {0,8}[,;\t] {0,8}"?'
_TOOK = re.compile(rf"(?<!\w){_TAG}\s+took\s+{_TICKS}\s+ticks(?: \((?P<ms>\d{{1,10}}) ms\))?")
_EVENT = re.compile(rf'(?<!\w)(?P<number>\d{{1,9}}){_COMMA}{_TAG}{_COMMA}{_TICKS}"?$')
_TOTAL = re.compile(rf'(?<!\w){_TAG}{_COMMA}{_TICKS}"?$')
_SUM = re.compile(rf"total number of ticks(?:{_COMMA}{_TICKS})?")
_SPLIT_TICKS = re.compile(  # by a spreadsheet's thousands separator or decimal point
    rf"""\d{_COMMA}[A-Z]\w{{0,127}}{_COMMA}\d{{1,20}}(?:(?:[.'\s]\d{{1,3}})+"?|(?:,\d{{3}})+")$"""
)
_EVENTS_HEADER = re.compile(rf"Event{_COMMA}Tag{_COMMA}Ticks", re.IGNORECASE)
_TOTALS_HEADER = "Total ticks across all events"
_FLOAT32_ERROR = 1e-6  # relative, of the few steps in which TicksToMs divides


def _rows(found: re.Match[str], *, is_contradictory: bool = False) -> list[Row]:
    tag, ticks = found["tag"], int(found["ticks"])
    # The generic benchmark times its own setup, and decompression is timed inside its op.
    if "::" in tag or tag.startswith("Decompress"):
        return []
    if ticks < 0:
        raise ProfileError(f"gives {tag} {ticks} ticks: the counter overflowed. Use a slower one.")
    return [Row(type=tag, per_run=ticks, contradiction=found[0] if is_contradictory else "")]


def _in_blocks(blocks: list[list[Row]], is_numbered: bool) -> Timings | None:
    blocks = [block for block in blocks if block]
    if not blocks:
        return None
    return Timings(
        source=_SOURCE,
        rows=[row for block in blocks for row in block],
        unit="ticks",
        gaps=tuple(accumulate(map(len, blocks[:-1]))),
        is_numbered=is_numbered,
    )


def _clock_range(event: re.Match[str]) -> tuple[float, float]:
    """The ticks per millisecond that a line allows. Its milliseconds are rounded down."""
    ticks = int(event["ticks"])
    if event["ms"] is None or not 0 <= ticks < 2**31:  # TicksToMs takes an int32
        return 0, math.inf
    ms = int(event["ms"])
    slowest = ticks / (ms + 1)
    fastest = ticks / ms if ms else math.inf
    return slowest * (1 - _FLOAT32_ERROR), fastest * (1 + _FLOAT32_ERROR)


def _likeliest_clocks(ranges: list[tuple[float, float]]) -> tuple[float, float]:
    """The slowest and the fastest of the clocks that the most lines allow."""
    edges = sorted(edge for low, high in ranges for edge in ((low, -1), (high, 1)))
    depths = list(accumulate(-step for _, step in edges))
    most = max(depths, default=0)
    best = [clock for (clock, _), depth in zip(edges, depths, strict=True) if depth == most]
    return min(best, default=0), max(best, default=0)


def _read_took(lines: list[str]) -> Timings | None:
    by_line = [list(_TOOK.finditer(line)) if "took" in line else [] for line in lines]
    slowest, fastest = _likeliest_clocks([_clock_range(e) for events in by_line for e in events])
    blocks: list[list[Row]] = [[]]
    for events in by_line:
        for event in events:
            low, high = _clock_range(event)
            blocks[-1] += _rows(event, is_contradictory=slowest < low or high < fastest)
        if not events and blocks[-1]:
            blocks.append([])
    return _in_blocks(blocks, is_numbered=False)


def _read_events(lines: list[str], open_line: str) -> Timings | None:
    if not any(map(_EVENTS_HEADER.search, lines)):
        return None
    blocks: list[list[Row]] = []
    expected = None
    for line in lines:
        if found := _EVENT.search(line):
            if int(found["number"]) != expected:
                blocks.append([])
            blocks[-1] += _rows(found)
            expected = int(found["number"]) + 1
        elif _SPLIT_TICKS.search(line):
            raise ProfileError(
                f"has a row that is not an event, a tag and whole ticks: {line[-80:]!r}. "
                "Use the log as the device printed it."
            )
    timings = _in_blocks(blocks, is_numbered=True)
    if timings and _EVENT.search(open_line):
        return replace(timings, open_line=open_line)
    return timings


@dataclass
class _Totals:
    rows: list[Row] = field(default_factory=list)
    listed: int = 0  # ticks, with those of the tags that are not ops
    stated: int | None = None  # None without the last line

    @property
    def tags(self) -> tuple[str, ...]:
        return tuple(row.type for row in self.rows)


def _read_totals(lines: list[str], open_line: str) -> Timings | None:
    tables: list[_Totals] = []
    for line in lines:
        if _TOTALS_HEADER in line:
            tables.append(_Totals())
        elif not tables or tables[-1].stated is not None:
            continue
        elif found := _SUM.search(line):
            tables[-1].stated = int(found["ticks"] or 0)
        elif found := _TOTAL.search(line):
            tables[-1].rows += _rows(found)
            tables[-1].listed += int(found["ticks"])
    tables = [table for table in tables if table.rows]
    if not tables:
        return None
    # The rows may add up to more, since some versions never clear them.
    whole = [table for table in tables if table.stated is not None and table.listed >= table.stated]
    exact = [table for table in whole if table.listed == table.stated]
    usable = exact or whole or [table for table in tables if table.stated is None]
    if not usable:
        raise damaged("its totals by type add up to less than its total, so a line is lost")
    counts = Counter(table.tags for table in usable)
    tags = max(counts, key=lambda each: (counts[each], len(each)))
    runs = [table.rows for table in usable if table.tags == tags]
    notes = []
    if dropped := len(tables) - len(runs):
        notes.append(f"Left out {counted(dropped, 'table')} of totals: cut short or damaged.")
    if not whole:
        notes.append("The table ends before its total, so nothing confirms its rows.")
        notes += [may_be_cut(open_line)] if open_line else []
    elif not exact:
        notes.append(
            f"The rows add up to {whole[0].listed:,} ticks, and the total says "
            f"{whole[0].stated:,}. Either the total is cut short, or the rows are too high: some "
            "versions of TFLite Micro never clear them. Log() and LogCsv() lack that fault."
        )
    return Timings(
        source=_SOURCE,
        rows=[
            Row(type=rows[0].type, per_run=sum(row.per_run for row in rows) / len(runs))
            for rows in zip(*runs, strict=True)
        ],
        unit="ticks",
        runs=len(runs),
        by_type_only=True,
        is_cut=not whole,
        notes=tuple(notes),
    )


def read_micro_log(text: str) -> Timings | None:
    """None if `text` has none of the three forms."""
    if "ticks" not in text.lower():
        return None
    lines = [line.strip().rstrip(",;") for line in plain_lines(text)]
    open_line = lines[-1] if text[-1].isdigit() else ""
    return _read_took(lines) or _read_events(lines, open_line) or _read_totals(lines, open_line)
