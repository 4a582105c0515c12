"""Why an op adds noise, where the values show it."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from .._base.layout import tensor_label
from .._model.lazy import place_of
from .loss import LOST_DB, Loss
from .tally import Tally

if TYPE_CHECKING:
    from .._answers.activations import Cause
    from .._model.tensor import Tensor
    from .._runtime.quantized import Grid

_GRID_MARGIN_DB = 5  # so it explains a third of the noise
OUTLIER = 20  # times the median channel
_WEIGHTS_MARGIN_DB = 10  # an op's error can be this much above that of its weights
_MULTIPLIES = ("FULLY_CONNECTED", "BATCH_MATMUL", "CONV_2D", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV")


class Explanation(NamedTuple):
    cause: Cause | None
    text: str = ""


def _label(tensor: Tensor) -> str:
    return tensor_label(*place_of(tensor))


def _outlier(tally: Tally) -> Explanation | None:
    channel, ratio = tally.loudest_channel()
    if ratio < OUTLIER:
        return None
    text = f"channel {channel} of {_label(tally.tensor)} is {ratio:,.0f} times the median channel"
    return Explanation("outlier channel", text)


def _of_grid(tally: Tally, grid: Grid) -> Explanation:
    label, span = _label(tally.tensor), tally.reference_high - tally.reference_low
    spans = f"the reference spans {tally.reference_low:.3g} to {tally.reference_high:.3g}"
    if tally.clipping > tally.rounding and not grid.scale.min() > span > 0:
        low, high = grid.ends
        text = f"{label} holds {low.min():.3g} to {high.max():.3g}, but {spans}"
        return Explanation("clipped range", text)
    text = f"{label} has steps of {grid.scale.max():.3g}, and {spans}"
    return _outlier(tally) or Explanation("coarse scale", text)


def explain(made: Tally, loss: Loss, tallies: dict[int, Tally]) -> Explanation:
    level = max(loss.after if loss.fall == loss.added else loss.alone, LOST_DB)
    if made.grid and loss.grid <= min(level + _GRID_MARGIN_DB, loss.weights):
        return _of_grid(made, made.grid)
    if loss.constant and loss.weights <= level + _WEIGHTS_MARGIN_DB:
        text = f"the constant {_label(loss.constant)} is itself at {loss.weights:.1f} dB"
        return Explanation("weights", text)
    # An outlier hides the damage to the other channels, until an op weighs them up again.
    op = made.tensor.producer
    if op and op.name in _MULTIPLIES and any(each and each.quantization for each in op.inputs):
        for operand in filter(None, op.inputs):
            if operand.index in tallies and (found := _outlier(tallies[operand.index])):
                return found
    return Explanation(None)
