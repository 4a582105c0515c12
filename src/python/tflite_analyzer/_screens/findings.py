"""Findings with their remedies, with those of the same cause folded into one entry."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from .._base.layout import finding_line, in_subgraph, wrapped

if TYPE_CHECKING:
    from .._answers.brief import Entry
    from .._answers.common import Finding

GRAVEST_FIRST = ("error", "warning", "note")
_MOST_ALIKE = 3


def as_entries(findings: Iterable[Finding]) -> list[Entry]:
    """For findings that are at no op."""
    return [
        {**each, "fix": None, "op_name": "", "count": 1, "runs": [], "other_ops": 0}
        for each in findings
    ]


def finding_entries(entries: list[Entry], indent: str) -> list[str]:
    by_remedy: dict[tuple[str, str], dict[tuple[str, str, str], list[Entry]]] = {}
    for entry in sorted(entries, key=lambda each: GRAVEST_FIRST.index(each["severity"])):
        causes = by_remedy.setdefault((entry["code"], advice(entry)), {})
        causes.setdefault((entry["severity"], entry["op_name"], entry["message"]), []).append(entry)
    lines = []
    for (_, remedy), causes in by_remedy.items():
        for alike in causes.values():
            shown = alike if len(alike) <= _MOST_ALIKE + 1 else alike[:_MOST_ALIKE]
            lines += [line for each in shown for line in wrapped(entry_line(each), indent)]
            if hidden := len(alike) - len(shown):
                lines.append(f"{indent}... and {hidden:,} more with this cause, which --json lists")
        lines += remedy_lines(remedy, indent)
    return lines


def advice(entry: Entry) -> str:
    if entry["fix"] is None:
        return entry["remedy"]
    return f"`{entry['fix']}` cures this. Otherwise: {entry['remedy']}"


def remedy_lines(remedy: str, indent: str) -> list[str]:
    return wrapped(f"-> {remedy}", indent + "  ", hang=3)


def entry_line(entry: Entry) -> str:
    if entry["count"] == 1:
        return finding_line(entry)
    placed = entry.copy()
    placed["place"] = f"{entry['count']:,} x {entry['op_name']} ({_op_numbers(entry)})"
    return finding_line(placed)


def _op_numbers(entry: Entry) -> str:
    """As "Op#1-3, 7, Subgraph#2 Op#0"."""
    parts, current = [], None
    for subgraph, first, last in entry["runs"]:
        prefix = "" if subgraph == current else in_subgraph(subgraph) + "Op#"
        parts.append(f"{prefix}{first}" if first == last else f"{prefix}{first}-{last}")
        current = subgraph
    if hidden := entry["other_ops"]:
        parts.append(f"and {hidden:,} more that --json lists")
    return ", ".join(parts)
