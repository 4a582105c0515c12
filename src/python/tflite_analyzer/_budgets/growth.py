"""The budget of `diff`: how far each figure may grow."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from .._base.errors import printable
from .._base.rule import Rule
from .figures import LABELS, Figure, litert_arenas_of, macs_of, micro_arenas_of, size_of
from .limits import Outcome, is_amount, outcome

if TYPE_CHECKING:
    from .._answers.common import Finding
    from .._answers.memory import Memory
    from .._model.opened import OpenedModel

_GREW = Rule("budget-growth", "error", "Undo what made it grow, or allow more with --max-growth.")
_HIDDEN = Rule(
    "budget-unproven", "error", "The new model has parts that cannot be counted. Judge it by hand."
)
_UNPROVEN = Rule("budget-unproven", "warning", "Growth in what is not counted goes unnoticed.")


def read_growth(growth: object) -> Fraction:
    """As it was written, so that 0.3 allows exactly 30%. Raises `ValueError`."""
    if not is_amount(growth):
        raise ValueError(f"max_growth must be a fraction, such as 0.05 for 5%, not {growth!r}")
    return Fraction(str(growth))


def model_growth(old: OpenedModel, new: OpenedModel, allowed: Fraction) -> dict[str, Any]:
    """The keys `budgets` and `findings` of the answer."""
    memories = [(each, each.ask(lambda core: core.memory("litert", None))) for each in (old, new)]
    is_for_micro = not any(memory["total_arena"]["blocker"] for _, memory in memories)
    pairs = zip(*(_figures(*each, is_for_micro) for each in memories), strict=True)
    # Where the whole arena is unknown, the arena for activations stands for it.
    kept = [(a, b) for a, b in pairs if a.name != "total_arena" or None not in (a.value, b.value)]
    return _keys([_hold(a, b, allowed, "model") for a, b in kept])


def bundle_growth(
    sizes: tuple[int | None, int | None], pairs: list[Any], added: list[str], allowed: Fraction
) -> dict[str, Any]:
    """The same for two bundles: their sizes, each pair of models, and the models that are new."""
    old, new = (Figure("size", size) for size in sizes)
    whole = _keys([] if None in sizes else [_hold(old, new, allowed, "Bundle")])
    for name in added:
        whole["findings"].append(_GREW.at(name, "this model is new, so all of its cost is growth"))
    for pair in pairs:
        name, answer = pair["new"], pair["diff"]
        whole["budgets"] += [{**each, "member": name} for each in answer["budgets"]]
        whole["findings"] += [{**each, "place": printable(name)} for each in answer["findings"]]
    return whole


def _keys(outcomes: list[Outcome]) -> dict[str, Any]:
    return {
        "budgets": [each.budget for each in outcomes],
        "findings": [each.finding for each in outcomes if each.finding],
    }


def _figures(model: OpenedModel, memory: Memory, is_for_micro: bool) -> list[Figure]:
    summary = model.ask(lambda core: core.summary())
    arenas_of = micro_arenas_of if is_for_micro else litert_arenas_of
    return [size_of(model), macs_of(model, summary), *arenas_of(model, summary, memory)]


def _hold(old: Figure, new: Figure, allowed: Fraction, place: str) -> Outcome:
    limit = None if old.value is None else math.floor(old.value * (1 + allowed))
    its, share = f"its {LABELS[new.name]}", f"the {float(allowed * 100):g}% allowed"
    finding: Finding | None = None
    if new.value is not None and limit is not None and new.value > limit:
        by = f" by {new.value / old.value - 1:.1%}" if old.value else ""
        finding = _GREW.at(place, f"{its} grew{by}, from {old} to {new}, past {share}")
    elif any(each.value is None or each.is_lower_bound for each in (old, new)):
        change = f"it was {old.explained()}, and is {new.explained()}"
        if old == new:
            change = f"in both it is {new.explained()}"
        rule = _HIDDEN if _hides_more(old, new) else _UNPROVEN
        finding = rule.at(place, f"{its} may have grown past {share}: {change}")
    budget, _ = outcome(new, limit, finding)
    return Outcome({**budget, "old": old.value}, finding)


def _hides_more(old: Figure, new: Figure) -> bool:
    """True if the change itself made the figure less certain, and so could hide its growth."""
    if new.value is None and old.value is not None:
        return True
    if old.value is None and not old.gaps:
        return False
    before = {(gap.kind, gap.subject): gap.times for gap in old.gaps}
    gaps = [gap for gap in new.gaps if not gap.is_usual]
    return any(gap.times > before.get((gap.kind, gap.subject), 0) for gap in gaps)
