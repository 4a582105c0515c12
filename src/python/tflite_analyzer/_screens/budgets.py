"""The budgets that were kept. Those that were not are findings."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from .._base.layout import amount, percent, size, wrapped

if TYPE_CHECKING:
    from .._answers.common import Budget, BudgetName

LABELS: dict[BudgetName, str] = {
    "size": "size",
    "macs": "MAC count",
    "quantization": "quantization",
    "arena": "arena for activations",
    "total_arena": "whole arena",
    "litert_arena": "arena in LiteRT",
}


def kept_budgets(budgets: Sequence[Budget], indent: str) -> list[str]:
    kept = [
        _kept(each)
        for each in budgets
        if each["passes"]
        and None not in (each["value"], each["limit"])
        and not each["is_lower_bound"]
    ]
    return wrapped(f"Within budget: {', '.join(kept)}.", indent) if kept else []


def _kept(budget: Budget) -> str:
    name, value, limit = budget["name"], budget["value"], budget["limit"]
    if isinstance(value, float):
        return f"{percent(value, 1)} delegated to {budget['target']}"
    if not (isinstance(value, int) and isinstance(limit, int)):
        return f"{LABELS[name]} {value}"
    show = amount if name == "macs" else size
    caveat = f" ({budget['caveat']})" if budget["caveat"] else ""
    return f"{LABELS[name]} {show(value)} of {show(limit)}{caveat}"
