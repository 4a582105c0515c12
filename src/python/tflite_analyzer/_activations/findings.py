"""The ops to look at first."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from .._base.layout import in_subgraph, tensor_label
from .._base.rule import Rule
from .._model.lazy import model_of, place_of
from .causes import REMEDIES, Explanation
from .loss import Loss
from .tally import FLOAT16_MAX, Tally

if TYPE_CHECKING:
    from .._answers.common import Finding

_NAN = Rule(
    "activation-nan",
    "error",
    "Look at the ranges of its operands: add an epsilon before a root, logarithm or division. "
    "`weights` finds NaN in constants.",
)
_OVERFLOW = Rule(
    "activation-float16-overflow",
    "warning",
    "GPUs compute in float16 by default: ask the delegate for float32, or scale these values down.",
)
_ERROR = Rule("activation-error", "warning", REMEDIES[None])
_CLIPS_NOISE = Rule(
    "activation-error",
    "note",
    "A sound model often clips on random inputs, since it was calibrated on others. Run again with "
    "real data in --inputs before you change it.",
)

_LEAST_FALL_DB = 6
NOISY_DB = 20
_MOST_ERRORS = 10


def _at(rule: Rule, tally: Tally, message: str) -> Finding:
    subgraph, tensor = place_of(tally.tensor)
    op = tally.tensor.producer
    place = f"{in_subgraph(subgraph)}Op#{op.index} {op.name}" if op else ""
    finding = rule.at(place or f"input {tensor_label(subgraph, tensor)}", message)
    return {**finding, "subgraph": subgraph, "op": op.index if op else None, "tensor": tensor}


def _makes_nan(tally: Tally, tallies: dict[int, Tally]) -> bool:
    op = tally.tensor.producer
    operands = [tallies.get(each.index) for each in op.inputs if each] if op else []
    return bool(op and tally.nans and not any(each and each.nans for each in operands))


def _unset_variable(tallies: dict[int, Tally]) -> Finding | None:
    """What follows such a read is whatever the memory held, so its range says nothing."""
    for tally in tallies.values():
        if (op := tally.tensor.producer) and op.name == "READ_VARIABLE":
            subgraph = place_of(tally.tensor)[0]
            for found in model_of(tally.tensor).core.verify():
                if (found["code"], found["subgraph"]) == ("variable-never-set", subgraph):
                    rule = Rule(found["code"], "error", found["remedy"])
                    finding = rule.at(found["place"], found["message"])
                    return {**finding, "subgraph": subgraph, "op": found["op"]}
            break
    return None


def range_findings(tallies: dict[int, Tally]) -> Iterator[Finding]:
    """Only the first of each kind, since the later ones mostly follow from it."""
    if unset := _unset_variable(tallies):
        yield unset
        return
    if first := next((each for each in tallies.values() if _makes_nan(each, tallies)), None):
        yield _at(_NAN, first, f"it makes NaN, in {first.nans:,} of {first.count:,} values")
    made = (each for each in tallies.values() if each.overflows and each.tensor.producer)
    if first := next(made, None):
        size = f"{first.largest:,.0f}" if first.largest < 1e9 else f"{first.largest:.3g}"
        message = f"its values reach {size} in size, and float16 ends at {FLOAT16_MAX:,}"
        yield _at(_OVERFLOW, first, message)


def worst_tensors(losses: dict[int, Loss]) -> list[int]:
    """Those whose loss deserves a finding, the largest first, and those that fade last."""
    bad = [
        i
        for i, loss in losses.items()
        if loss.alone < NOISY_DB or (loss.fall >= _LEAST_FALL_DB and loss.after < NOISY_DB)
    ]
    return sorted(bad, key=lambda i: (losses[i].fades, -losses[i].added))[:_MOST_ERRORS]


def error_finding(tally: Tally, loss: Loss, why: Explanation, is_random: bool) -> Finding:
    before = "exact" if loss.before == float("inf") else f"{loss.before:.1f} dB"
    message = f"the signal-to-noise ratio falls from {before} to {loss.after:.1f} dB"
    if loss.added > loss.fall + 1:
        message = (
            f"with exact operands it would leave a signal-to-noise ratio of about "
            f"{loss.alone:.1f} dB (here {before} in, {loss.after:.1f} dB out)"
        )
    if loss.fades:
        message += ", but the next ops recover"
    if is_random and why.cause == "clipped range":
        message += f". A clipped range, which may be due to the random inputs alone: {why.text}"
        return _at(_CLIPS_NOISE, tally, message)
    if why.cause:
        message += f". Likely cause, {why.cause}: {why.text}"
    return _at(_ERROR._replace(remedy=REMEDIES[why.cause]), tally, message)
