"""The ops to look at first."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from .._base.layout import counted, in_subgraph, percent, tensor_label
from .._base.rule import Rule
from .._model.lazy import model_of, place_of
from .causes import Explanation
from .loss import Loss
from .masks import Role
from .remedies import KEEP_EXTREMES, NEEDS_NAMES
from .tally import FLOAT16_MAX, Tally

if TYPE_CHECKING:
    from .._answers.common import Finding
    from .._model.graph import Operator
    from .._model.tensor import Tensor
    from .._runtime.inputs import Call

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
_NEAR_OVERFLOW = Rule(
    "activation-float16-near-limit",
    "note",
    "Other inputs may overflow on a GPU, which computes in float16 by default. Try the largest "
    "that you expect, or ask the delegate for float32.",
)
_MASK = Rule(
    "mask-erased",
    "warning",
    "Mask with -30 and quantize again, or keep every op from here to the softmax in float, the "
    f"softmax too. {NEEDS_NAMES}",
)
_ERASED_BY_SCALE = "scale-erases-tensor"
_SATURATED_INPUT = Rule(
    "activation-input-saturates",
    "warning",
    "Scale the inputs as the calibration data was scaled, such as from 0..255 to 0..1. If they are "
    "right, the calibration data was not.",
)
_CLIPPED_OUTPUT = Rule(
    "activation-output-clipped",
    "warning",
    f"{KEEP_EXTREMES} Or keep this op and the output in float. {NEEDS_NAMES}",
)
_AFTER_SATURATION = "Mend the input that saturates first, since this may follow from it."
# The remedies of these two depend on the model.
_ERROR = Rule("activation-error", "warning", "")
_SPREAD = Rule("activation-spread-loss", "warning", "")
_CLIPS_NOISE = Rule(
    "activation-error",
    "note",
    "A sound model often clips on random inputs, since it was calibrated on others. Run again with "
    "real data in --inputs before you change it.",
)
_OUTPUT_CLIPS_NOISE = Rule("activation-output-clipped", "note", _CLIPS_NOISE.remedy)
_HARMLESS_SPREAD = Rule("activation-spread-loss", "note", "")

_LEAST_FALL_DB = 6
NOISY_DB = 20


def _place(tensor: Tensor, op: Operator | None = None) -> str:
    subgraph, index = place_of(tensor)
    if op := op or tensor.producer:
        return f"{in_subgraph(subgraph)}Op#{op.index} {op.name}"
    return f"input {tensor_label(subgraph, index)}"


def placed(rule: Rule, tensor: Tensor, message: str, op: Operator | None = None) -> Finding:
    """At `op`, or else at the op that makes this tensor, or at an input."""
    subgraph, index = place_of(tensor)
    op = op or tensor.producer
    finding = rule.at(_place(tensor, op), message)
    return {**finding, "subgraph": subgraph, "op": op.index if op else None, "tensor": index}


def _origins(tallies: dict[int, Tally], has: Callable[[Tally], object]) -> list[Tally]:
    """The tensors that have a fault which none of their op's operands has."""
    faulty = {i: each for i, each in tallies.items() if has(each)}
    return [
        tally
        for tally in faulty.values()
        if not (op := tally.tensor.producer)
        or not any(each and each.index in faulty for each in op.inputs)
    ]


def _others(tallies: list[Tally]) -> str:
    rest = len(tallies) - 1
    return f". The same goes for {counted(rest, 'later op')}, not listed" if rest else ""


def _size(value: float) -> str:
    if value == math.inf:
        return "infinity"
    return f"{value:,.0f}" if value < 1e9 else f"{value:.3g}"


def beside_float16(largest: float) -> str:
    return f"its values reach {_size(largest)} in size, and float16 ends at {FLOAT16_MAX:,}"


def _float16(tallies: dict[int, Tally]) -> Iterator[Finding]:
    made = [each for each in tallies.values() if each.tensor.producer]
    worst = max(made, key=lambda each: each.largest, default=None)
    if worst is None or worst.largest < FLOAT16_MAX / 2:
        return
    overflowing = [each for each in made if each.overflows]
    first = next(iter(overflowing), worst)
    message = beside_float16(first.largest)
    if len(overflowing) > 1:
        message += f". It is the first of {len(overflowing):,} outputs that overflow, and "
        later = f"the worst is {_size(worst.largest)}, at {_place(worst.tensor)}"
        message += "the worst" if _size(worst.largest) == _size(first.largest) else later
    yield placed(_OVERFLOW if overflowing else _NEAR_OVERFLOW, first.tensor, message)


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
    if made := [each for each in _origins(tallies, lambda x: x.nans) if each.tensor.producer]:
        message = f"it makes NaN, in {made[0].nans:,} of {made[0].count:,} values{_others(made)}"
        yield placed(_NAN, made[0].tensor, message)
    yield from _float16(tallies)


def erased_masks(call: Call, tallies: dict[int, Tally]) -> Iterator[Finding]:
    """Those that the reference shows, and those that `check` finds without one.

    A finite mask survives, but its scale erases the logits.
    """
    for tally in _origins(tallies, lambda each: each.leak):
        message = (
            f"it erases a mask: the places that the reference masks hold up to "
            f"{tally.leak.highest:.3g} here, and would get {percent(tally.leak.share, 1)} of a "
            "softmax's weight"
        )
        yield placed(_MASK, tally.tensor, message)
    grids = {i: x.grid for i, x in tallies.items() if x.grid and x.role is Role.LOGITS}
    for found in call.model.core.verify() if grids else ():
        code, op = found["code"], found["op"]
        if code not in (_MASK.code, _ERASED_BY_SCALE) or found["subgraph"] != call.graph.index:
            continue
        made = None if op is None else call.graph.operators[op].outputs[0]
        index = made.index if made else found["tensor"]
        if index not in grids or tallies[index].leak:
            continue
        if code == _MASK.code or grids[index].ends[0].min() < Role.LOGITS.value:
            yield placed(_MASK._replace(code=code), tallies[index].tensor, found["message"])


def saturated_input(tally: Tally, message: str) -> Finding:
    return placed(_SATURATED_INPUT, tally.tensor, message)


def clipped_output(tally: Tally, message: str, is_random: bool, follows_input: bool) -> Finding:
    finding = placed(_OUTPUT_CLIPS_NOISE if is_random else _CLIPPED_OUTPUT, tally.tensor, message)
    return {**finding, "remedy": _AFTER_SATURATION} if follows_input else finding


def noisy_tensors(losses: dict[int, Loss]) -> list[int]:
    """Those whose loss deserves a finding, the largest first, and those that fade last."""
    bad = [
        i
        for i, loss in losses.items()
        if loss.alone < NOISY_DB or (loss.fall >= _LEAST_FALL_DB and loss.after < NOISY_DB)
    ]
    return sorted(bad, key=lambda i: (losses[i].fades, -losses[i].added))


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
        return placed(_CLIPS_NOISE, tally.tensor, message)
    if why.cause:
        message += f". Likely cause, {why.cause}: {why.text}"
    return placed(_ERROR, tally.tensor, message)


def spread_loss(noisy: list[Tally], follows: bool, is_harmful: bool, clips_noise: bool) -> Finding:
    """`noisy` has the worst first. It `follows` the findings at ops that do stand out."""
    message = f"no single op stands out in {'the rest of ' if follows else ''}the loss"
    if len(noisy) > 1:
        worst = _place(noisy[0].tensor)
        message += f": it adds up over {len(noisy):,} ops, of which {worst} is the worst"
    if clips_noise:
        return _CLIPS_NOISE._replace(code=_SPREAD.code).at("model", message)
    return (_SPREAD if is_harmful else _HARMLESS_SPREAD).at("model", message)


def is_spread(finding: Finding, severity: str) -> bool:
    return (finding["code"], finding["severity"]) == (_SPREAD.code, severity)
