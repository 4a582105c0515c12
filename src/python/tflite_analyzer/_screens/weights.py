from __future__ import annotations

from typing import TYPE_CHECKING

from .._base.errors import printable
from .._base.layout import (
    Cell,
    Name,
    amount,
    counted,
    finding_line,
    percent,
    sections,
    table,
    tensor_label,
)
from .folding import LEGEND, by_cause, findings_headline, times

if TYPE_CHECKING:
    from .._answers.brief import BriefWeights, Group, Listing
    from .._answers.common import Finding
    from .._answers.weights import UnreadConstant

_MOST_EXAMPLES = 3
_TITLES = {"all": "Constant", "largest": "Largest", "narrowest": "Least range used"}
_HEADER = ("type", "values", "min", "max", "mean", "std", "zeros", "range")
_LEGEND = [
    "Figures are of real values, after dequantizing. `range` is how much of the quantized type's",
    "range the stored values span. --all lists every constant and finding.",
]


def _label(first: Group | UnreadConstant, count: int = 1) -> Name:
    return Name(first["name"], f"{tensor_label(first['subgraph'], first['tensor'])} ", times(count))


def _row(group: Group) -> tuple[Cell, ...]:
    figures = ("-" if x is None else f"{x:.3g}" for x in group["figures"])
    used = "-" if group["range_used"] is None else f"{group['range_used']:.0%}"
    count, zeros = amount(group["count"]), percent(group["zeros"], group["count"])
    return _label(group, group["constants"]), group["type"], count, *figures, zeros, used


def _listing(title: str, listing: Listing) -> list[str]:
    if not listing["rows"]:
        return []
    lines = table([(title, *_HEADER), *map(_row, listing["rows"])], "<<>>>>>>>")
    if hidden := listing["hidden"]:
        lines.append(f"  ... and {hidden:,} more")
    return lines


def _totals(data: BriefWeights) -> list[str]:
    totals = data["totals"]
    lines = [
        f"{counted(totals['constants'], 'constant')} with {amount(totals['count'])} values: "
        f"{percent(totals['zeros'], totals['count'])} zeros, {totals['nans']:,} NaN, "
        f"{totals['infinities']:,} infinite."
        if totals["constants"]
        else "No constants with numbers to read."
    ]
    if shared := totals["shared"]:
        lines.append(f"Shared constants count once, which leaves out {counted(shared, 'tensor')}.")
    if data["opaque_ops"]:
        lines.append(
            f"Not read: the inside of {counted(data['opaque_ops'], 'custom op')}. "
            "A model compiled for an accelerator may keep its weights there."
        )
    return lines


def _findings(findings: list[Finding], most: int | None) -> list[str]:
    if not findings:
        return []
    causes = by_cause(findings)
    lines = [f"{findings_headline(causes)}:"]
    for group in causes:
        lines += map(finding_line, group[:most])
        if most is not None and len(group) > most:
            lines.append(f"  ... and {len(group) - most:,} more like this")
        lines.append(f"  {group[0]['remedy']}")
    return lines


def format_weights(data: BriefWeights) -> str:
    constants, listings = data["totals"]["constants"], data["listings"]
    examples = None if "all" in listings else _MOST_EXAMPLES
    tables = [_listing(_TITLES[key], listing) for key, listing in listings.items()]
    legend = _LEGEND
    if any(row["constants"] > 1 for listing in listings.values() for row in listing["rows"]):
        legend = [*legend, f"{LEGEND} Its `range` is the least."]
    unread = [(_label(c), printable(c["reason"])) for c in data["unread"]]
    return sections(
        _totals(data),
        *tables,
        ["Not read", *table(unread, "<<", examples)] if unread else [],
        _findings(data["findings"], examples),
        ["No findings."] if constants and not data["findings"] else [],
        legend if constants else [],
    )
