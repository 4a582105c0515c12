"""Running totals over the samples, for one tensor."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from .._runtime.quantized import grid_of
from .masks import Leak, Role

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from .._model.tensor import Tensor
    from .clipping import Pile

FLOAT16_MAX = 65504
_FLOAT16_OVERFLOW = 65520  # the least that rounds to infinity
_FEWEST_CHANNELS = 4


def decibels(signal: float, noise: float) -> float:
    if noise == 0:
        return math.inf
    ratio = signal / noise
    return 10 * math.log10(ratio) if ratio > 0 else -math.inf


def _power(values: NDArray[np.float64]) -> float:
    return float(np.square(values).sum())


class Tally:
    def __init__(self, tensor: Tensor, role: Role, pile: Pile | None) -> None:
        self.tensor, self.grid, self.role = tensor, grid_of(tensor), role
        self.is_real = self.grid is not None or tensor.dtype.name.startswith("FLOAT")
        self.count = self.nans = self.infinities = self.overflows = self.saturated = 0
        self.low, self.high, self.largest = math.inf, -math.inf, 0.0  # `largest` leaves out masks
        self.has_mask = False  # or padding
        self.leak = Leak()
        self.pile = pile  # for an output
        # Against the reference. The last two are what the grid would do to the reference's values.
        self.compared = 0
        self.reference_low, self.reference_high = math.inf, -math.inf
        self.signal = self.noise = self.clipping = self.rounding = 0.0
        self._channel_peaks: NDArray[np.float64] | None = None

    def add(self, stored: NDArray[Any], expected: NDArray[np.float64] | None) -> None:
        """`expected` is the reference's real values."""
        values = self.grid.real(stored) if self.grid else stored.astype(np.float64)
        with np.errstate(all="ignore"):
            self._measure(values)
            if expected is not None and expected.squeeze().shape == values.squeeze().shape:
                expected = expected.reshape(values.shape)
                self._compare(values, expected)
            else:
                expected = None
            if self.pile:
                self.pile.add(values, expected)

    def _measure(self, values: NDArray[np.float64]) -> None:
        self.count += values.size
        if self.grid:
            low, high = self.grid.ends
            # A range that starts at 0 is full of zeros after a ReLU, and has lost nothing.
            self.saturated += int(np.sum((values == high) | ((values == low) & (low != 0))))
        is_finite = np.isfinite(values)
        finite = values
        if not is_finite.all():
            nans = int(np.isnan(values).sum())
            finite = values[is_finite]
            self.nans += nans
            self.infinities += values.size - finite.size - nans
        self.low = min(self.low, float(finite.min(initial=math.inf)))
        self.high = max(self.high, float(finite.max(initial=-math.inf)))
        if not self.is_real:
            return
        if self.role is not Role.VALUES and (is_masked := values < self.role.value).any():
            self.has_mask = True
            values = values[~is_masked]
        sizes = np.abs(values)
        self.largest = float(np.fmax.reduce(sizes, None, initial=self.largest))
        if self.largest >= _FLOAT16_OVERFLOW:
            self.overflows += int(np.sum(sizes >= _FLOAT16_OVERFLOW))

    def _compare(self, values: NDArray[np.float64], expected: NDArray[np.float64]) -> None:
        counts = np.isfinite(expected)
        if self.role is not Role.VALUES:
            is_masked = expected < self.role.value
            counts &= ~is_masked
            if self.role is Role.LOGITS:
                self.leak.add(values, is_masked)
        if not counts.all():
            values, expected = np.where(counts, values, 0), np.where(counts, expected, 0)
        self.compared += int(np.count_nonzero(counts))
        self.signal += _power(expected)
        noise = _power(values - expected)
        self.noise += math.inf if math.isnan(noise) else noise
        self.reference_low = float(expected.min(initial=self.reference_low))
        self.reference_high = float(expected.max(initial=self.reference_high))
        if self.grid:
            within = np.clip(expected, *self.grid.ends)
            self.clipping += _power(expected - within)
            self.rounding += _power(within - np.rint(within / self.grid.scale) * self.grid.scale)
        if expected.ndim and expected.size and expected.shape[-1] >= _FEWEST_CHANNELS:
            peaks = np.abs(expected).reshape(-1, expected.shape[-1]).max(axis=0)
            earlier = self._channel_peaks
            is_alike = earlier is not None and earlier.shape == peaks.shape
            self._channel_peaks = np.maximum(peaks, earlier if is_alike else 0)  # type: ignore[arg-type]

    @property
    def snr(self) -> float | None:
        if not self.compared:
            return None
        ratio = decibels(self.signal, self.noise)
        return min(ratio, decibels(1, self.leak.share**2)) if self.leak else ratio

    def loudest_channel(self) -> tuple[int, float]:
        """Its place on the last axis, and its peak over the median of the live channels' peaks."""
        peaks = self._channel_peaks
        if peaks is None or not peaks.any():
            return 0, 0.0
        return int(peaks.argmax()), float(peaks.max() / np.median(peaks[peaks > 0]))
