"""`diff` as a comment for a pull request.

Names come from the models, so they appear only as code, where nothing becomes a link, a mention
or HTML. The rest is our own words and numbers.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from .._base.layout import finding_line, sections, short, wrapped
from .diff import detail_blocks, member_blocks, totals_notes, totals_rows

if TYPE_CHECKING:
    from .._answers.bundle import BundleDiff

_MOST_LINES = 60


def format_markdown_diff(data: BundleDiff, old: str, new: str) -> str:
    blocks = [[f"**{data['verdict']}** {_code(old)} \N{RIGHTWARDS ARROW} {_code(new)}"]]
    if "old" in data:
        rows = [f"| {' | '.join(row)} |" for row in totals_rows(data)]
        blocks += [["| | Old | New | Change |", "|---|--:|--:|--:|", *rows], totals_notes(data)]
    if "budgets" in data:
        gravest_first = sorted(data["findings"], key=lambda each: each["severity"] != "error")
        findings = [line for each in gravest_first for line in wrapped(finding_line(each))]
        blocks += [[f"**{data['growth_verdict']}**"], _fenced(findings)]
    if "members" in data:
        details = sections(*member_blocks(data)).splitlines()
    else:
        details = [line for block in detail_blocks(data) for line in block]
    if details:
        blocks += [["<details><summary>Details</summary>"], _fenced(details), ["</details>"]]
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"


def _ticks(text: str, fewest: int) -> str:
    """More backticks than `text` has in a row, so that it cannot end the code early."""
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", text))])


def _code(name: str) -> str:
    text = short(name, 80)
    ticks = _ticks(text, 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


def _fenced(lines: list[str]) -> list[str]:
    if len(lines) > _MOST_LINES:
        lines = [*lines[:_MOST_LINES], f"... and {len(lines) - _MOST_LINES:,} more lines"]
    fence = _ticks("\n".join(lines), 3)
    return [f"{fence}text", *lines, fence] if lines else []
