"""Very low values that stand for "leave this out", and whether a mask still does so."""

from __future__ import annotations

import math
from enum import Enum
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from .._runtime.inputs import Call

# Ops that make no value of their own, but pass on some of their first operand's.
MOVES = frozenset(
    {"RESHAPE", "SQUEEZE", "EXPAND_DIMS", "TRANSPOSE", "SLICE", "STRIDED_SLICE", "SPLIT_V"}
    | {"UNPACK", "GATHER", "TILE", "BROADCAST_TO", "DEPTH_TO_SPACE", "SPACE_TO_DEPTH"}
)
_LEAST_LEAK = 0.01


class Role(Enum):
    """What a tensor holds, with the level below which a value stands for "leave this out"."""

    VALUES = -math.inf
    LOGITS = -5000  # masks are -10,000 or lower, before the logits are added
    PADDED = -65504  # -inf or the lowest float, as before a max pool


def roles(call: Call) -> dict[int, Role]:
    """By tensor, for those with another role than `VALUES`."""
    found: dict[int, Role] = {}
    for op in call.graph.operators:
        passes_on = op.name in MOVES or op.name in ("QUANTIZE", "DEQUANTIZE", "MAX_POOL_2D")
        source = next(iter(op.inputs), None) if passes_on else None
        if op.name == "PADV2" or (source and source.index in found):
            found.update((each.index, Role.PADDED) for each in op.outputs if each)
    logits = call.model.core.before_softmax(call.graph.index, only_added=False)
    return found | dict.fromkeys(logits, Role.LOGITS)


class Leak:
    """The weight that a softmax over the last axis would give the masked places.

    It is true if that is enough to call the mask erased.
    """

    def __init__(self) -> None:
        self.highest = -math.inf  # of the values at those places
        self._rows, self._weight = 0, 0.0

    def add(self, values: NDArray[np.float64], is_masked: NDArray[np.bool_]) -> None:
        if not values.ndim:
            return
        has_both = is_masked.any(axis=-1) & ~is_masked.all(axis=-1)
        if not has_both.any():
            return
        rows, is_masked = values[has_both], is_masked[has_both]
        weights = np.exp(rows - rows.max(axis=-1, keepdims=True))
        self._rows += len(rows)
        is_raised = is_masked & (rows > Role.LOGITS.value / 2)  # not a row that is low throughout
        self._weight += float(np.nansum(weights.sum(-1, where=is_raised) / weights.sum(-1)))
        self.highest = float(np.fmax.reduce(rows[is_masked], initial=self.highest))

    @property
    def share(self) -> float:
        return self._weight / max(self._rows, 1)

    def __bool__(self) -> bool:
        return self.share >= _LEAST_LEAK
