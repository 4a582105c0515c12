"""What TFLite Micro's MicroProfiler prints: Log, LogCsv and LogTicksPerTagCsv."""

import re

from .log_lines import log_lines
from .timings import ProfileError, Row, Timings

_Run = list[tuple[str, int]]  # tags and their ticks

_TAG = r"(?P<tag>[A-Za-z_][\w:.-]{0,127})"
_TICKS = r"(?P<ticks>-?\d{1,20})"
_TOOK = re.compile(rf"(?<![^\s>\]]){_TAG}\s+took\s+{_TICKS}\s+ticks")
_EVENT = re.compile(rf'(?<![^\s>\]"])\d{{1,9}}"?[,;\t] ?"?{_TAG}"?[,;\t] ?"?{_TICKS}"?$')
_TOTAL = re.compile(rf'(?<![^\s>\]"]){_TAG}"?[,;\t]\s*"?{_TICKS}"?$')
_NUMBERED = re.compile(r'"?\d+"?[,;\t]\W{0,2}[A-Za-z_]')
_EVENTS_HEADER = re.compile(r'Event"?[,;\t] ?"?Tag"?[,;\t] ?"?Ticks')
_TOTALS_HEADER = re.compile("Total ticks across all events")


def _entries(found: re.Match[str]) -> _Run:
    tag, ticks = found["tag"], int(found["ticks"])
    # The generic benchmark times its own setup, and decompression is timed inside its op.
    if "::" in tag or tag.startswith("Decompress"):
        return []
    if ticks < 0:
        raise ProfileError(f"gives {tag} {ticks} ticks: the counter overflowed. Use a slower one.")
    return [(tag, ticks)]


def _took_blocks(lines: list[str]) -> list[_Run]:
    blocks: list[_Run] = [[]]
    for line in lines:
        if found := _TOOK.search(line):
            blocks[-1] += _entries(found)
        elif line and blocks[-1]:
            blocks.append([])
    return [block for block in blocks if block]


def _csv_blocks(lines: list[str], header: re.Pattern[str], row: re.Pattern[str]) -> list[_Run]:
    blocks: list[_Run] = []
    inside = False
    for number, line in enumerate(lines, 1):  # a capture may end within its last line
        if header.search(line):
            blocks.append([])
            inside = True
        elif "total number of ticks" in line:
            inside = False
        elif inside and (found := row.search(line)):
            blocks[-1] += _entries(found)
        elif inside and row is _EVENT and _NUMBERED.match(line) and number < len(lines):
            raise ProfileError(
                f"has a row that is not an event, a tag and whole ticks: {line[:80]!r}. "
                "Use the log as the device printed it."
            )
    return [block for block in blocks if block]


def _runs(blocks: list[_Run]) -> list[_Run]:
    """Blocks that repeat are runs, of which a capture may cut the first and the last short."""
    tags = [[tag for tag, _ in block] for block in blocks]
    whole = max(tags, key=len)
    runs = [block for block, its in zip(blocks, tags, strict=True) if its == whole]
    if (
        len(runs) > 1
        and all(its == whole for its in tags[1:-1])
        and tags[0] == whole[-len(tags[0]) :]
        and tags[-1] == whole[: len(tags[-1])]
    ):
        return runs
    return [[entry for block in blocks for entry in block]]  # other output came between the lines


def read_micro_log(text: str) -> Timings | None:
    """None if `text` has none of the three forms."""
    if "ticks" not in text and "Ticks" not in text:
        return None
    lines = [line.strip().rstrip(",;") for line in log_lines(text)]
    per_op = _took_blocks(lines) or _csv_blocks(lines, _EVENTS_HEADER, _EVENT)
    blocks = per_op or _csv_blocks(lines, _TOTALS_HEADER, _TOTAL)
    if not blocks:
        return None
    runs = _runs(blocks)
    rows = [
        Row(type=entries[0][0], per_run=sum(ticks for _, ticks in entries) / len(runs))
        for entries in zip(*runs, strict=True)
    ]
    return Timings(
        source="TFLite Micro log", rows=rows, unit="ticks", runs=len(runs), by_type_only=not per_op
    )
