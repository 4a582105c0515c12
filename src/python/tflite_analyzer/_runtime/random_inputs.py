"""Seeded values that a model can take. docs/activations.md has the table of what each gets."""

from __future__ import annotations

import re
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from .quantized import Grid, grid_of

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from .._model.graph import Subgraph
    from .._model.opened import OpenedModel
    from .._model.tensor import Tensor

_MASKED = -30000.0  # a softmax makes it 0, and float16 holds it
_DIVIDES = ("DIV", "FLOOR_DIV", "FLOOR_MOD")


def _causal(shape: tuple[int, ...]) -> NDArray[np.bool_]:
    """True for the keys that each query may see, at the start of a text."""
    if len(shape) < 3:
        return np.ones(shape, bool)
    return np.broadcast_to(np.tri(*shape[-2:], dtype=np.bool_), shape).copy()


def _quantized_next(tensor: Tensor) -> Grid | None:
    """The range that a float input was calibrated for."""
    outputs = (each for op in tensor.consumers if op.name == "QUANTIZE" for each in op.outputs)
    return next((grid_of(each) for each in outputs if each and each.shape == tensor.shape), None)


class RandomInputs:
    def __init__(self, model: OpenedModel, graph: Subgraph, seed: int) -> None:
        self._model, self._graph, self._random = model, graph, np.random.default_rng(seed)

    @cached_property
    def _added_to_logits(self) -> set[int]:
        return set(self._model.core.before_softmax(self._graph.index, only_added=True))

    def make(self, name: str, tensor: Tensor, dtype: np.dtype[Any]) -> NDArray[Any]:
        """A quantized input may get floats, which are its real values."""
        shape, grid = tensor.shape, grid_of(tensor)
        words = set(re.findall("[a-z]+", name.lower()))
        if dtype.kind == "S":
            return np.full(shape, b"text")
        if words & {"mask", "masks"}:
            if dtype.kind == "b":
                return _causal(shape)
            if (dtype.kind == "f" or grid) and tensor.index in self._added_to_logits:
                return np.where(_causal(shape), 0, _MASKED)
            return np.ones(shape, np.float32 if grid else dtype)
        if grid and dtype.itemsize <= 2:
            return grid.stored(self._within(grid, shape))
        if dtype.kind == "f" and (calibrated := _quantized_next(tensor)):
            return calibrated.real(calibrated.stored(self._within(calibrated, shape))).astype(dtype)
        if dtype.kind in "fc":
            return np.asarray(self._random.random(shape, np.float32), dtype)
        if dtype.kind not in "iu":
            return np.zeros(shape, dtype)
        rows, is_only_index = self._model.core.index_use(self._graph.index, tensor.index)
        most = min(rows - 1 if rows else np.iinfo(dtype).max, np.iinfo(dtype).max)
        if words & {"pos", "position", "positions"} and shape:
            return np.broadcast_to(np.minimum(np.arange(shape[-1]), most), shape).astype(dtype)
        if rows and is_only_index:
            return np.asarray(self._random.integers(0, most, shape, dtype, True))
        if dtype == np.uint8 and rows is None and len(shape) >= 3:  # an image
            return np.asarray(self._random.integers(0, 256, shape, dtype))
        if any(op.name in _DIVIDES and tensor in op.inputs[1:] for op in tensor.consumers):
            return np.ones(shape, dtype)
        # Any other integer may be an index, and only 0 is within every table.
        return np.zeros(shape, dtype)

    def _within(self, grid: Grid, shape: tuple[int, ...]) -> NDArray[Any]:
        """A range's ends are the rarest values seen, and even noise across it would clip later."""
        low, high = grid.ends
        centre = np.where(np.minimum(-low, high) > (high - low) / 16, 0, (low + high) / 2)
        deviation = np.minimum(centre - low, high - centre) / 3
        return np.asarray(centre + deviation * self._random.standard_normal(shape, np.float32))
