"""How far a backend's values of a tensor are from the CPU's, and how far rounding may take them."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..._runtime.quantized import grid_of
from ..findings import NOISY_DB
from ..loss import constant_behind
from ..measure import real_values
from ..plan import CALLS
from ..tally import FLOAT16_MAX, decibels

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ..._model.graph import Operator
    from ..._model.tensor import Tensor
    from ..masks import Role
    from .parts import Values

SOUND_DB = 30.0  # an op that is nearer than this to the CPU's result is right
SOUND_FLOAT32_DB = 50.0  # in its place for floats, once an output is known to differ
# Any rounding may swap values that are all but equal, and with them these ops' indices.
RANKING_OPS = ("ARG_MAX", "ARG_MIN", "TOPK_V2")
_STEPS = 2  # quantized kernels round in different places
_NEGLIGIBLE = 1e-7  # in a result that is all but zero
_QUANTIZES_OPERANDS_MARGIN_DB = 12
_QUANTIZED_WEIGHTS = ("INT8", "UINT8", "INT4", "INT2")


class Gap(NamedTuple):
    snr: float  # of what rounding to the tensor's steps does not explain
    plain_snr: float
    largest: float  # of the CPU's values
    not_finite: int  # values that are finite on the CPU only

    @property
    def overflows(self) -> bool:
        return self.largest > FLOAT16_MAX or self.not_finite > 0


def gap(tensor: Tensor, ours: NDArray[Any], theirs: NDArray[Any], role: Role) -> Gap:
    """`theirs` is the CPU's. Both are as stored."""
    if ours.size != theirs.size:
        return Gap(-math.inf, -math.inf, 0, 0)
    values, expected = (
        np.asarray(real_values(tensor, each), np.float64).ravel()
        for each in (ours.reshape(theirs.shape), theirs)
    )
    counts = np.isfinite(expected)
    counts &= ~((expected < role.value) & (values <= role.value))  # any such value masks as well
    values, expected = values[counts], expected[counts]
    grid = grid_of(tensor)
    slack = (_STEPS + 0.5) * float(grid.scale.max()) if grid else _NEGLIGIBLE
    with np.errstate(all="ignore"):
        errors = np.nan_to_num(np.abs(values - expected), nan=math.inf, posinf=math.inf)
        signal, noise, plain = (
            float(np.square(each).sum()) for each in (expected, errors[errors > slack], errors)
        )
    largest = float(np.abs(expected).max(initial=0))
    not_finite = int(np.count_nonzero(~np.isfinite(values)))
    return Gap(decibels(signal, noise), decibels(signal, plain), largest, not_finite)


def _is_quantized(tensor: Tensor) -> bool:
    weights = constant_behind(tensor)
    return bool(weights and weights.dtype.name in _QUANTIZED_WEIGHTS)


def least_sound_snr(op: Operator, values: Values, for_floats: float) -> float:
    """`for_floats` is the limit for an op that only computes in float."""
    operands = [each for each in op.inputs if each]
    if op.name in CALLS:  # the noise of many ops may build up inside
        return NOISY_DB
    if not any(map(_is_quantized, operands)):
        is_float = all(each.dtype.name == "FLOAT32" for each in op.outputs if each)
        return for_floats if is_float and op.name != "FAKE_QUANT" else SOUND_DB
    # With quantized weights the CPU rounds a float operand to 8 bits, and a backend need not.
    least = SOUND_DB
    for each in operands:
        if (array := values.get(each.index)) is not None and array.dtype.kind == "f":
            finite = array[np.isfinite(array)].astype(np.float64)
            if step := float(np.abs(finite).max(initial=0)) / 127:
                rounding = decibels(float(np.square(finite).mean()), step**2 / 12)
                least = min(least, rounding - _QUANTIZES_OPERANDS_MARGIN_DB)
    return least
