"""benchmark_model's console log and CSV.

A console may have wrapped a line anywhere, so the lines are searched as one string. A row is found
by its numbers, and line breaks only tell one row's name from the next row's type.
"""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

from .._base.layout import short
from .benchmark_rows import counted_once, named_row
from .log_lines import log_lines
from .spreadsheet import REMEDY, as_written
from .timings import ProfileError, Row, Timings

_FLOAT = r"\d{1,15}(?:\.\d{1,15})?(?:[eE][-+]\d\d)?"
_ROUNDING_US = 0.5
_FINE_DOUBT, _COARSE_DOUBT = 1e-5, 6e-5  # in a share: as printed, and with two decimals
_MARK = re.compile(
    r"(?P<init>Profiling Info for Benchmark Initialization)"
    r"|(?P<regular>Profiling Info for Regular Benchmark Runs)"
    r"|Subgraph \(index: (?P<subgraph>\d{1,9})"
    r"|(?P<primary>Primary graph )"
    r"|(?P<internal>Delegate internal:)"
    r"|(?P<table>= Run Order =)"
    r"|= (?:Top by|Summary by)"
    r"|Number of nodes executed: ?(?P<nodes>\d{1,9})"
    r"|Timings \(microseconds\): ?count=(?P<runs>\d{1,12})"
    rf"(?: ?first=\d+)? ?curr=(?P<last>{_FLOAT})(?: ?min=\d+ ?max=\d+ ?avg=(?P<avg>{_FLOAT}))?"
)
_HEADER = re.compile(r'"?\[?node type(?=\]|"?[,;\t])')
_CONTENT = re.compile(rf"{_MARK.pattern}|node type|%.{{1,16}}%")
_LOG_REMEDY = (
    "The capture is damaged, as when logcat cuts a long message short: save the profile with "
    "--op_profiling_output_mode=csv --op_profiling_output_file=FILE."
)
_NAME_END = re.compile(r"(?:\](?::\d+)?|[:/]\d+)$")
_CUT_TIMINGS = re.compile(r"[\d.e+ =minaxvg]*")  # all that follows, if the text ends in that line
_NODE_NUMBER = re.compile(r":?\d+")


def _columns(number: str, gap: str) -> re.Pattern[str]:
    percent = rf"(?:{number}|-?nan(?:\(ind\))?)"
    return re.compile(
        rf"(?<=[\s,])(?:{number}{gap}){{1,2}}(?P<avg>{number}){gap}(?P<share>{percent})%{gap}"
        rf"{percent}%{gap}-?{number}{gap}(?P<calls>\d{{1,12}}){gap}"
    )


_LOG_COLUMNS = _columns(r"\d{1,15}\.\d{3}", r"\s*")
_CSV_COLUMNS = _columns(_FLOAT, r",\s*")


class _Printed(NamedTuple):
    type: str
    name: str
    us_per_call: float
    share: float  # of the table's total, from 0 to 1
    calls: int  # per run, rounded down

    def fits(self, total: float) -> bool:
        """Whether its time and its share of `total` agree, as far as each is rounded."""
        least = (self.us_per_call - _ROUNDING_US) * self.calls
        most = (self.us_per_call + _ROUNDING_US) * (self.calls + 1)
        return least - total * _COARSE_DOUBT <= self.share * total <= most + total * _COARSE_DOUBT


@dataclass
class _Table:
    subgraph: int | None  # None for the delegate-internal table
    rows: list[_Printed]
    csv: bool
    closed: bool  # another part of the report follows the rows
    nodes: int | None = None
    runs: int | None = None
    us_per_run: float | None = None

    def shares_add_up(self) -> bool:
        return abs(sum(row.share for row in self.rows) - 1) < 1e-4 + 5e-5 * len(self.rows)


@dataclass
class _Text:
    flat: str
    line_starts: list[int] = field(repr=False)

    def line_start(self, at: int) -> int:
        return self.line_starts[bisect_right(self.line_starts, at) - 1]

    def name(self, start: int, end: int) -> str:
        """The name at `start` with its wrapped parts, but not the unrelated lines after it."""
        breaks = self.line_starts[
            bisect_right(self.line_starts, start) : bisect_left(self.line_starts, end)
        ]
        stop = end
        for at, following in zip(breaks, [*breaks[1:], end], strict=False):
            ending = _NAME_END.search(self.flat[max(start, at - 64) : at].rstrip(' \t,"'))
            bracketed = "[" in self.flat[start : start + 2]
            if (
                ending
                and (ending[0].startswith("]") or not bracketed)
                and not _NODE_NUMBER.fullmatch(self.flat[at:following].strip())
                and self.flat[at] not in ":,]"
            ):
                stop = at
                break
        return self.flat[start:stop]

    def rows(self, start: int, end: int, csv: bool) -> list[_Printed]:
        found = list((_CSV_COLUMNS if csv else _LOG_COLUMNS).finditer(self.flat, start, end))
        begins, previous = [], start
        for columns in found:
            before = self.flat[previous : columns.start()].rstrip()
            begins.append(max(previous, self.line_start(previous + max(len(before) - 1, 0))))
            previous = columns.end()
        rows = []
        for columns, begin, following in zip(found, begins, [*begins[1:], end], strict=False):
            name = _cell(self.name(columns.end(), following))
            rows.append(
                _Printed(
                    type=_cell(self.flat[begin : columns.start()]),
                    name=name.replace("\t", ",") if csv else name,  # it writes commas as tabs
                    us_per_call=float(columns["avg"]) * 1000,
                    share=0 if "nan" in columns["share"] else float(columns["share"]) / 100,
                    calls=int(columns["calls"]),
                )
            )
        return rows


def _cell(text: str) -> str:
    text = text.strip().strip(",")
    quoted = text.startswith('"') and text.endswith('"')
    return text[1:-1].replace('""', '"') if quoted else text


def _benchmarks(text: _Text) -> list[dict[int | None, _Table]]:
    """The tables of regular runs, for each time that the program ran."""
    benchmarks: list[dict[int | None, _Table]] = [{}]
    marks = list(_MARK.finditer(text.flat))
    initializing = False
    subgraph: int | None = 0
    table = None
    for mark, following in zip(marks, [*marks[1:], None], strict=False):
        if mark["init"] or mark["regular"]:
            initializing, subgraph, table = bool(mark["init"]), 0, None
        elif mark["primary"] or mark["subgraph"]:
            subgraph = int(mark["subgraph"] or 0)
        elif mark["internal"]:
            subgraph = None
        elif mark["table"] and not initializing:
            end = following.start() if following else len(text.flat)
            csv = text.flat.find("avg_ms", mark.end(), end) >= 0
            table = _Table(subgraph, text.rows(mark.end(), end, csv), csv, following is not None)
            if subgraph in benchmarks[-1]:
                benchmarks.append({})
            benchmarks[-1][subgraph] = table
        elif table and mark["nodes"] and table.nodes is None:
            table.nodes = int(mark["nodes"])
        elif table and mark["runs"]:
            if not _CUT_TIMINGS.fullmatch(text.flat, mark.end()):
                table.runs, table.us_per_run = int(mark["runs"]), float(mark["avg"] or mark["last"])
            subgraph, table = 0, None
    return [tables for tables in benchmarks if tables]


def _require_whole(table: _Table) -> None:
    if not table.rows:
        raise ProfileError(f"has a Run Order table without a readable row. {REMEDY}")
    if table.csv and sum(row.share for row in table.rows) > 2:  # decimal points were dropped
        raise ProfileError(f"has a Run Order table whose shares add up to over 100%. {REMEDY}")
    if table.nodes is None and (table.closed or table.shares_add_up()):
        return
    if table.nodes != len(table.rows):
        of = f" of {table.nodes}" if table.nodes is not None else ""
        raise ProfileError(
            f"has an incomplete Run Order table, with {len(table.rows)}{of} rows. "
            + (REMEDY if table.csv else _LOG_REMEDY)
        )


def _trusted_total(table: _Table) -> tuple[float | None, str | None]:
    """The time that the shares are of, unless it or they are in doubt, and a note on any doubt."""
    total = table.us_per_run
    if total is None:
        return None, "The capture ends before a table's totals, so nothing confirms its times."
    if not table.shares_add_up():
        # The oldest logs list one run's times, with shares of all runs' total and 0 calls.
        is_expected = not total or not any(row.calls for row in table.rows)
        return None, None if is_expected else (
            "The capture contradicts itself: a table's shares do not add up to 100%. "
            "Its average times are used."
        )
    misfits = [row for row in table.rows if not row.fits(total)]
    if not misfits:
        return total, None
    row, is_one_row = misfits[0], len(misfits) == 1 < len(table.rows)
    return total if is_one_row else None, (
        f"The capture contradicts itself: {short(row.type)} takes "
        f"{row.us_per_call * row.calls:,.0f} us by its average, and {row.share * total:,.0f} us by "
        f"its share of the total. The {'share is' if is_one_row else 'averages are'} used."
    )


def _rows(table: _Table, runs: int | None, total: float | None) -> list[Row]:
    # A subgraph's table averages over only the runs that reached it.
    reached = table.runs / runs if table.runs and runs else 1
    # A spreadsheet keeps two decimals of a percentage.
    is_coarse = table.csv and all(round(r.share, 4) == round(r.share, 9) for r in table.rows)
    doubt = _COARSE_DOUBT if is_coarse else _FINE_DOUBT
    rows = []
    for printed in table.rows:
        calls: float = printed.calls or 1
        per_run = printed.us_per_call * calls
        # Both factors are rounded, so the share is closer wherever it can tell them apart.
        if total is not None and abs(printed.share * total - per_run) > total * doubt:
            per_run = printed.share * total
            if not printed.calls and printed.us_per_call:
                calls = per_run / printed.us_per_call
        row = named_row(
            printed.type, printed.name, table.subgraph, per_run * reached, calls * reached
        )
        if row:
            rows.append(row)
    return rows


def read_benchmark_text(text: str) -> Timings:
    lines = as_written(log_lines(text, _HEADER, _CONTENT))
    benchmarks = _benchmarks(_Text("".join(lines), [0, *accumulate(map(len, lines))]))
    if not benchmarks:
        raise ProfileError("ends before the Run Order table of the regular runs. Save all of it.")
    # Subgraph 0 has a table, an empty one, even if another signature ran.
    tables = [table for table in benchmarks[-1].values() if table.rows or table.nodes != 0]
    runs = max((table.runs or 0 for table in tables), default=0) or None
    source = "benchmark_model " + ("CSV" if any(table.csv for table in tables) else "log")
    if len(benchmarks) > 1:
        source += f" (the last of {len(benchmarks)} profiles)"
    rows, notes = [], []
    for table in tables:
        _require_whole(table)
        total, note = _trusted_total(table)
        rows += _rows(table, runs, total)
        notes += [note] if note else []
    is_open = not all(table.closed for table in tables) and not text[-1].isspace()
    return Timings(
        source=source,
        rows=counted_once(rows),
        runs=runs,
        notes=tuple(dict.fromkeys(notes)),
        is_cut=any(table.nodes is None for table in tables),
        open_line=" ".join(lines[-1].split()) if is_open else "",
    )
