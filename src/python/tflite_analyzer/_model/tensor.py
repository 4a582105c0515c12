from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import TYPE_CHECKING, Any

from .._base.errors import ReadError
from .._base.layout import tensor_label
from .lazy import Part

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from .._core import Region
    from .graph import Operator


class TensorType(IntEnum):
    """The schema's type codes. One that is newer than ours has the name `UNKNOWN(code)`."""

    FLOAT32 = 0
    FLOAT16 = 1
    INT32 = 2
    UINT8 = 3
    INT64 = 4
    STRING = 5
    BOOL = 6
    INT16 = 7
    COMPLEX64 = 8
    INT8 = 9
    FLOAT64 = 10
    COMPLEX128 = 11
    UINT64 = 12
    RESOURCE = 13
    VARIANT = 14
    UINT32 = 15
    UINT16 = 16
    INT4 = 17
    BFLOAT16 = 18
    INT2 = 19
    UINT4 = 20
    FLOAT8_E4M3FN = 21
    FLOAT8_E5M2 = 22

    @classmethod
    def _missing_(cls, value: object) -> TensorType | None:
        if not isinstance(value, int):
            return None
        unknown = int.__new__(cls, value)
        unknown._name_, unknown._value_ = f"UNKNOWN({value})", value
        return unknown

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True, kw_only=True, repr=False)
class Quantization:
    """real = scale * (stored - zero_point), for the whole tensor, each channel or each block."""

    kind: str  # min-max, per-tensor, per-channel, blockwise, multi-axis, custom or unknown
    scale: tuple[float, ...]
    zero_point: tuple[int, ...]
    quantized_dimension: int
    min: tuple[float, ...]
    max: tuple[float, ...]
    # Blockwise and multi-axis parameters keep their scales and zero points in other tensors.
    block_size: int
    block_shape: tuple[int, ...]
    quantized_dimensions: tuple[int, ...]
    scale_tensor: Tensor | None
    zero_point_tensor: Tensor | None

    def __repr__(self) -> str:
        details = ""
        if self.kind == "per-tensor":
            details = f": scale {self.scale[0]:.7g}, zero point {(self.zero_point or (0,))[0]}"
        elif self.kind == "per-channel":
            details = f": {len(self.scale)} scales on axis {self.quantized_dimension}"
        elif self.block_size or self.block_shape:
            details = f": blocks of {self.block_size or list(self.block_shape)}"
        return f"<Quantization {self.kind}{details}>"


class Tensor(Part):
    @cached_property
    def _facts(self) -> dict[str, Any]:
        return self._model.core.tensor(*self._place)

    @property
    def name(self) -> str:
        """Need not be unique. Bytes that are not UTF-8 appear as `\\xNN`."""
        return str(self._facts["name"])

    @property
    def dtype(self) -> TensorType:
        return TensorType(self._facts["type"])

    @property
    def shape(self) -> tuple[int, ...]:
        """A dynamic dimension holds a placeholder here, usually 1."""
        graph, index = self._place
        return self._model.shapes[graph][index]

    @property
    def shape_signature(self) -> tuple[int, ...]:
        """The shape with -1 for each dynamic dimension."""
        return tuple(self._facts["shape_signature"])

    @property
    def nbytes(self) -> int | None:
        """The size of its values, dense and packed. None for strings made at run time and such."""
        size: int | None = self._facts["nbytes"]
        return size

    @property
    def has_rank(self) -> bool:
        """False for an empty shape that its writer did not mark as a scalar's."""
        return bool(self._facts["has_rank"])

    @property
    def is_constant(self) -> bool:
        return bool(self._facts["is_constant"])

    @property
    def is_variable(self) -> bool:
        return bool(self._facts["is_variable"])

    @property
    def is_sparse(self) -> bool:
        return bool(self._facts["is_sparse"])

    @property
    def is_compressed(self) -> bool:
        """By TFLite Micro's compressor. True for an output of TFLM_DECODE, which is no constant."""
        return bool(self._facts["is_compressed"])

    @property
    def quantization(self) -> Quantization | None:
        fields = self._model.core.quantization(*self._place)
        if fields is None:
            return None
        tensors = self._model.subgraphs[self._place[0]].tensors
        for key in ("scale_tensor", "zero_point_tensor"):
            fields[key] = tensors[fields[key]] if 0 <= fields[key] < len(tensors) else None
        return Quantization(**fields)

    @property
    def producer(self) -> Operator | None:
        """The op that writes it."""
        op = self._model.core.producer(*self._place)
        return None if op < 0 else self._model.subgraphs[self._place[0]].operators[op]

    @property
    def consumers(self) -> list[Operator]:
        """The ops that read it, in execution order."""
        operators = self._model.subgraphs[self._place[0]].operators
        return [operators[op] for op in self._model.core.consumers(*self._place)]

    def numpy(self, dequantize: bool = False) -> NDArray[Any]:
        """A constant or compressed tensor's values, read-only, and valid for good.

        With `dequantize`, quantized and FLOAT16 values come as the float32 that they stand for.
        Raises `ValueError` if the file holds no values that can be read.
        """
        import numpy as np

        dtype, values = stored_values(self, dequantize)
        if isinstance(values, list):
            array = np.array(values, object)
            array.flags.writeable = False
        else:
            data = values if isinstance(values, bytes) else values.view()
            array = np.frombuffer(data, dtype.lower())
        return array.reshape(self._facts["shape"])

    def __repr__(self) -> str:
        role = " constant" if self.is_constant else ""
        kind = f"{self.dtype.name}{list(self.shape_signature)}{role}"
        return f"<{tensor_label(*self._place)} {self.name!r}: {kind}>"


def stored_values(tensor: Tensor, dequantize: bool) -> tuple[str, Region | bytes | list[bytes]]:
    """With their type's name. Those that need no decoding are a region, which is yet to be read."""
    graph, index = tensor._place
    try:
        return tensor._model.core.values(graph, index, bool(dequantize))
    except ReadError:
        raise
    except ValueError as error:
        label = f"{tensor_label(graph, index)} {tensor.name!r}"
        raise ValueError(f"Cannot read the values of {label}: {error}") from None
