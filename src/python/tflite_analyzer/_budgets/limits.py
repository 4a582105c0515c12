"""The budgets of `check`."""

from __future__ import annotations

from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple

from .._base.layout import listed
from .._base.rule import Rule
from .figures import LABELS, Figure, exactly, macs_of, size_of

if TYPE_CHECKING:
    from .._answers.common import Budget, Finding
    from .._model.opened import OpenedModel

VERDICTS = (
    "float32",
    "float16",
    *(f"weight-only {each}" for each in ("float8", "int2", "int4", "int8", "int16")),
    "dynamic range",
    "full int8",
    "full uint8",
    "16x8",
    "mixed",
)
_EXCEEDED = {
    "size": Rule("budget-size", "error", "`size` shows what could be saved. Or raise the budget."),
    "macs": Rule("budget-macs", "error", "`cost` shows the costliest ops. Or raise the budget."),
}
_QUANTIZATION = Rule(
    "budget-quantization",
    "error",
    "Convert the model again. `summary` names the ops that stayed float.",
)
_UNPROVEN = Rule(
    "budget-unproven",
    "error",
    "Give dynamic inputs their largest size with --input-shape, and keep weight files beside the "
    "model. What cannot be counted cannot have this budget: check that model without it.",
)


class Outcome(NamedTuple):
    budget: Budget
    finding: Finding | None


def outcome(figure: Figure, limit: int | None, finding: Finding | None) -> Outcome:
    budget: Budget = {
        "name": figure.name,
        "value": figure.value,
        "limit": limit,
        "is_lower_bound": figure.is_lower_bound,
        "caveat": figure.caveat,
        "passes": finding is None or finding["severity"] != "error",
    }
    return Outcome(budget, finding)


def add_outcomes(answer: Any, outcomes: list[Outcome], **source: str | None) -> None:
    """Adds to the `budgets` and `findings` of an answer of `check`. `source` says whose."""
    if outcomes:
        answer.setdefault("budgets", []).extend(source | dict(each.budget) for each in outcomes)
        answer["findings"] += [{**source, **f, "target": None} for _, f in outcomes if f]


class Limits(NamedTuple):
    size: int | None
    macs: int | None
    quantization: str | None

    def judge(self, model: OpenedModel) -> list[Outcome]:
        outcomes = [] if self.size is None else [_hold(size_of(model), self.size, "model")]
        if self.macs is None and self.quantization is None:
            return outcomes
        summary = model.ask(lambda core: core.summary())
        if self.macs is not None:
            outcomes.append(_hold(macs_of(model, summary), self.macs, "model"))
        if self.quantization is not None:
            outcomes.append(_hold_verdict(summary["quantization"]["verdict"], self.quantization))
        return outcomes

    def judge_bundle(self, size: int | None) -> list[Outcome]:
        if size is None or self.size is None:
            return []
        return [_hold(Figure("size", size), self.size, "Bundle")]


def read_limits(size: object, macs: object, quantization: object) -> Limits:
    """Raises `ValueError`."""
    verdict = None if quantization is None else _verdict(str(quantization))
    return Limits(_count(size, "size"), _count(macs, "MACs"), verdict)


def is_amount(value: Any) -> bool:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    return is_number and bool(0 <= value < 2**64)


def _count(value: Any, what: str) -> int | None:
    if value is None:
        return None
    if not is_amount(value):
        raise ValueError(f"the budget for {what} must be a number from 0 to 2^64, not {value!r}")
    return int(value)


def _verdict(text: str) -> str:
    """Hyphens may stand for spaces, which spares the quotes in a shell."""
    words = text.lower().replace("-", " ").replace("_", " ").split()
    for verdict in VERDICTS:
        if verdict.replace("-", " ").split() == words:
            return verdict
    choices = listed([each.replace(" ", "-") for each in VERDICTS], "or")
    raise ValueError(f"{text!r} is not a verdict on quantization. Choose {choices}.")


def _hold(figure: Figure, limit: int, place: str) -> Outcome:
    its, budget = f"its {LABELS[figure.name]}", f"the budget of {exactly(figure.name, limit)}"
    finding = None
    if figure.value is not None and figure.value > limit:
        finding = _EXCEEDED[figure.name].at(place, f"{its} is {figure}, over {budget}")
    elif figure.value is None or figure.is_lower_bound:
        finding = _UNPROVEN.at(place, f"{its} may be over {budget}: it is {figure.explained()}")
    return outcome(figure, limit, finding)


def _hold_verdict(verdict: str, wanted: str) -> Outcome:
    message = f"its quantization is {verdict}, not {wanted}"
    finding = None if verdict == wanted else _QUANTIZATION.at("model", message)
    budget, _ = outcome(Figure("quantization", None), None, finding)
    return Outcome({**budget, "value": verdict, "limit": wanted}, finding)
