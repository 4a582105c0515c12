from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from .._base.layout import (
    Name,
    amount,
    in_subgraph,
    labelled,
    percent,
    sections,
    short,
    size,
    table,
)
from .folding import legend, named_scopes, times

if TYPE_CHECKING:
    from .._answers.brief import BriefCost, LikeOps
    from .._answers.cost import Totals, TypeCost

_MOST_ROWS = 12
_CONVENTION = [
    "A MAC is one multiply-accumulate of a convolution, a matrix product or a recurrent cell.",
    "Parameters are the values of float and quantized constants, shared ones counted once.",
    "An op shows all that it reads, so rows that share weights add up to more than the total.",
]


def named_counts(counts: dict[str, int], most: int = 6) -> str:
    named = [f"{short(name, 40)} x{count:,}" for name, count in list(counts.items())[:most]]
    text = ", ".join(named)
    return f"{text} and {len(counts) - most} more" if len(counts) > most else text


def at_least(data: Totals, key: str) -> str:
    return "at least " if key in data["lower_bounds"] else ""


def caveats(data: Totals) -> list[str]:
    lines = []
    if data["uncounted_ops"]:
        lines.append(f"not counted: {named_counts(data['uncounted_ops'], 3)}")
    if place := data["resize_stops_at"]:
        lines.append(f"not for the given input shapes: from {short(place)} on, stored ones count")
    if data["rests_on_placeholder"]:
        lines.append("dynamic dimensions are taken at their placeholder size, usually 1")
    if data["counts_one_loop_pass"]:
        lines.append("loops are counted for one pass")
    return lines


def _exact(count: int | None) -> str:
    return amount(count) if count is None or count < 1000 else f"{amount(count)} ({count:,})"


def _name(ops: LikeOps) -> Name:
    place = f"{in_subgraph(ops['subgraph'])}Op#{ops['op']} {short(ops['type'], 20)} "
    return Name(ops["scope"], place, times(ops["count"]))


def _totals(data: BriefCost) -> list[tuple[str, str]]:
    macs = at_least(data, "macs") + _exact(data["macs"])
    if len(data["signatures"]) > 1:
        macs += ", with each signature run once; --signature picks one"
    rows = [] if data["signature"] is None else [("Signature", short(data["signature"]))]
    parameters = at_least(data, "parameters") + _exact(data["parameters"])
    rows += [("MACs", macs), ("Parameters", parameters), ("Weights", size(data["weight_bytes"]))]
    return rows + [("Note", caveat) for caveat in caveats(data)]


def format_cost(data: BriefCost) -> str:
    total = data["macs"] or 0

    def work(macs: int | None) -> tuple[str, str]:
        return amount(macs), percent(macs or 0, total)

    def ranking(title: str, rows: Sequence[tuple[Name, TypeCost | LikeOps]]) -> list[str]:
        cells = [
            (name, *work(row["macs"]), amount(row["parameters_read"]), size(row["weight_bytes"]))
            for name, row in rows
        ]
        header = (title, "MACs", "share", "parameters", "weights")
        return table([header, *cells], "<>>>>", _MOST_ROWS + 1) if cells else []

    def scopes(title: str, rows: list[tuple[Name, int]], whole: int | None) -> list[str]:
        cells = [(name, amount(count), percent(count, whole or 0)) for name, count in rows]
        header = ("By scope", title, "share")
        is_telling = len(rows) > 1 or any(name.after for name, _ in rows)
        return table([header, *cells], "<>>", _MOST_ROWS + 1) if is_telling else []

    signatures = [("By signature", "MACs", "share", "parameters")] + [
        (short(s["key"] or "Subgraph#0"), *work(s["macs"]), amount(s["parameters"]))
        for s in data["signatures"]
    ]
    types = [
        (Name(t["type"]), t) for t in data["by_type"] if t["macs"] != 0 or t["parameters_read"]
    ]
    costliest = [(_name(ops), ops) for ops in data["costliest"]]
    macs = named_scopes(data["macs_by_scope"])
    parameters = named_scopes(data["parameters_by_scope"])
    names = [name for name, _ in (*macs, *parameters, *costliest)]
    return sections(
        labelled(_totals(data)),
        table(signatures, "<>>>", _MOST_ROWS + 1) if len(data["signatures"]) > 1 else [],
        ranking("By op type", types),
        scopes("MACs", macs, total),
        scopes("parameters", parameters, data["parameters"]),
        ranking("Costliest ops", costliest),
        _CONVENTION + legend(*names),
    )
