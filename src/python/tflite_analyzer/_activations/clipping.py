"""Inputs and outputs that do not fit their quantized range, with or without a reference."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .._base.layout import counted, percent
from .._runtime.quantized import Grid, grid_of
from .masks import MOVES, Role

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from .._model.tensor import Tensor

_LEAST_INPUT_LOSS = 0.01  # of the power, or 20 dB. Calibration itself often cuts the tails
_MARGIN = 1 / 64  # of a range: four steps of 8 bits
_LEAST_SHARE = 0.1  # of the values
_LEAST_ROWS = 0.25
_LEAST_PILE = 4  # calibration itself puts a value at each end
# Results that have no bound of their own. A softmax, or a sum of sigmoids, piles up at its ends.
_LAYERS = ("FULLY_CONNECTED", "CONV_2D", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV", "BATCH_MATMUL")
_UNBOUNDED_ACTIVATIONS = (None, "NONE", "RELU")
# Converters drop a clamp to one of these ranges, since the quantized range does its work.
_CLAMPS = ((0, 1), (0, 6), (0, 255), (-1, 1))


def _span(grid: Grid) -> tuple[float, float]:
    low, high = grid.ends
    return float(low.min()), float(high.max())


class Saturation(NamedTuple):
    quantized: Tensor
    message: str


def _quantized_as(tensor: Tensor) -> Tensor:
    """The input itself if it is quantized, or else what a QUANTIZE makes of it, if one does."""
    seen = set()
    while not grid_of(tensor):
        seen.add(tensor.index)
        readers = [op for op in tensor.consumers if op.inputs[0] == tensor]
        op = next((op for op in readers if op.name == "QUANTIZE"), None)
        op = op or next((op for op in readers if op.name in MOVES or op.name == "PAD"), None)
        made = next(iter(op.outputs), None) if op else None
        if made is None or made.index in seen:
            break
        tensor = made
    return tensor


def saturation(tensor: Tensor, role: Role, samples: list[NDArray[Any]]) -> Saturation | None:
    """What an input's given values lose to its range, if that matters."""
    quantized = _quantized_as(tensor)
    grid = grid_of(quantized)
    # Integers for a quantized input are stored values, which fit.
    if grid is None or (quantized == tensor and samples[0].dtype.kind != "f"):
        return None
    (low, high), step = _span(grid), float(grid.scale.max())
    least, most, outside, count, lost, power = math.inf, -math.inf, 0, 0, 0.0, 0.0
    for sample in samples:
        values = np.asarray(sample, np.float64)
        count += values.size
        # The lowest level serves a mask, unless it is erased, which is another finding.
        values = values[np.isfinite(values) & (values >= role.value)]
        excess = np.abs(values - np.clip(values, low, high))
        excess = excess[excess > step]
        least, most = values.min(initial=least), values.max(initial=most)
        outside += excess.size
        lost += float(np.vdot(excess, excess))
        power += float(np.vdot(values, values))
    if lost <= _LEAST_INPUT_LOSS * power:
        return None
    message = (
        f"{percent(outside, count)} of the given values saturate: they span {least:.3g} to "
        f"{most:.3g}, and the model holds {low:.3g} to {high:.3g}"
    )
    return Saturation(quantized, message)


class Pile:
    """The values of an output that are cut off at an end of its range."""

    def __init__(self, tensor: Tensor, grid: Grid, is_before_softmax: bool) -> None:
        self._low, self._high = _span(grid)
        self._margin = (self._high - self._low) * _MARGIN
        self._is_before_softmax = is_before_softmax
        is_clamp = any(np.allclose((self._low, self._high), x, 0, self._margin) for x in _CLAMPS)
        self._is_unbounded = not is_clamp and _is_unbounded(tensor)
        self._is_compared = False
        self._count = self._rows = self._rows_cut = 0
        self._cut, self._near = np.zeros(2, int), np.zeros(2, int)  # at the low and the high end
        self._least, self._most = math.inf, -math.inf  # of the reference

    def add(self, values: NDArray[np.float64], expected: NDArray[np.float64] | None) -> None:
        ends = (values <= self._low, values >= self._high)
        if expected is None:
            near = (values < self._low + self._margin, values > self._high - self._margin)
            self._near += [np.sum(a & ~b) for a, b in zip(near, ends, strict=True)]
        else:
            self._is_compared = True
            below = (expected < self._low - self._margin) & (expected >= Role.LOGITS.value)
            ends = (ends[0] & below, ends[1] & (expected > self._high + self._margin))
            self._least = float(np.fmin.reduce(expected, None, initial=self._least))
            self._most = float(np.fmax.reduce(expected, None, initial=self._most))
        self._count += values.size
        self._cut += [np.sum(each) for each in ends]
        rows = np.atleast_1d(ends[1].squeeze()).any(axis=-1)
        self._rows += rows.size
        self._rows_cut += int(np.sum(rows))

    def problem(self) -> str | None:
        cut = self._cut
        if not self._is_compared:
            # Clipping makes a spike at the last level, where values that just reach it thin out.
            cut = cut * (self._is_unbounded & (cut >= _LEAST_PILE) & (cut > self._near))
        # The zeros of a ReLU lose nothing, nor do the logits that a softmax gives no weight.
        is_low_harmless = self._is_before_softmax or (self._low == 0 and not self._is_compared)
        total = cut[1] + (0 if is_low_harmless else cut[0])
        holds = f"it holds {self._low:.3g} to {self._high:.3g}"
        if total and total >= _LEAST_SHARE * self._count:
            what = f"{percent(total, self._count)} of its values are at an end"
        elif cut[1] and self._rows_cut >= _LEAST_ROWS * self._rows:
            rows = f"{self._rows_cut:,} of {counted(self._rows, 'row')}"
            what = f"the largest value of {rows} is at the upper end"
        else:
            return None
        if not self._is_compared:
            return f"its output seems clipped: {holds}, and {what}"
        return (
            f"its output is clipped: {holds}, and {what}, where the reference spans "
            f"{self._least:.3g} to {self._most:.3g}"
        )


def _is_unbounded(tensor: Tensor) -> bool:
    """True for a layer's result, or its sum with something, such as a bias."""
    op = tensor.producer
    if not op or op.options.get("fused_activation_function") not in _UNBOUNDED_ACTIVATIONS:
        return False
    terms = [each.producer for each in op.inputs if each] if op.name == "ADD" else [op]
    return any(each and each.name in _LAYERS for each in terms)


def _has_range(tensor: Tensor | None, grid: Grid | None) -> bool:
    """True where a QUANTIZE only changes the type, as from INT8 to UINT8."""
    own = grid_of(tensor) if tensor else None
    return bool(own and grid and np.allclose(_span(own), _span(grid)))


def piles(outputs: list[Tensor | None]) -> Iterator[tuple[int, Pile]]:
    """By tensor, for those whose range an output has. A last softmax counts with its logits."""
    pending = [(each, False) for each in outputs if each]
    seen = set()
    while pending:
        tensor, is_before_softmax = pending.pop()
        if tensor.index in seen or not (op := tensor.producer):
            continue
        seen.add(tensor.index)
        grid = grid_of(tensor)
        if op.name in MOVES or op.name in ("QUANTIZE", "DEQUANTIZE", "SOFTMAX", "CONCATENATION"):
            is_before = is_before_softmax or op.name == "SOFTMAX"
            sources = op.inputs if op.name == "CONCATENATION" else op.inputs[:1]
            pending += [(each, is_before) for each in sources if each]
            if op.name != "QUANTIZE" or any(_has_range(each, grid) for each in sources):
                continue
        if grid:
            yield tensor.index, Pile(tensor, grid, is_before_softmax)
