"""Between a quantized tensor's stored values and the real ones that they stand for."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from .._model.tensor import Tensor

_TYPES = ("INT8", "UINT8", "INT16", "UINT16", "INT32")


class Grid(NamedTuple):
    """The values that a tensor can hold. Its arrays broadcast to the tensor's shape."""

    dtype: np.dtype[Any]
    scale: NDArray[np.float64]
    zero_point: NDArray[np.float64]

    def real(self, stored: Any) -> NDArray[np.float64]:
        return np.asarray((stored - self.zero_point) * self.scale)

    def stored(self, real: NDArray[Any]) -> NDArray[Any]:
        limits = np.iinfo(self.dtype)
        with np.errstate(over="ignore"):
            levels = np.rint(real / self.scale) + self.zero_point
        return np.asarray(np.clip(np.nan_to_num(levels), limits.min, limits.max), self.dtype)

    @property
    def ends(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        limits = np.iinfo(self.dtype)
        return self.real(limits.min), self.real(limits.max)


def grid_of(tensor: Tensor) -> Grid | None:
    """None unless the tensor has integers with scales that can be applied."""
    given = tensor.quantization
    if not given or not given.scale or tensor.dtype.name not in _TYPES:
        return None
    count, axis = len(given.scale), given.quantized_dimension
    shape: tuple[int, ...] = ()
    if count > 1:
        if axis < 0 or tensor.shape[axis : axis + 1] != (count,):
            return None
        shape = (count,) + (1,) * (len(tensor.shape) - axis - 1)
    scale = np.array(given.scale).reshape(shape)
    if not np.all(np.isfinite(scale) & (scale > 0)):
        return None
    zero_point = np.resize(np.array(given.zero_point or [0], np.float64), shape)
    return Grid(np.dtype(tensor.dtype.name.lower()), scale, zero_point)
