"""What to feed a model and which output is which, under tflite-support's names."""

from __future__ import annotations

import json
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from .._base.data import for_json
from .._base.errors import ModelError, printable
from .._sources.window import Source
from .model import Model, borrow, load

if TYPE_CHECKING:
    from .._model.tensor import Tensor, TensorType
    from .._sources.member import Member


class QuantizationParams(NamedTuple):
    scale: float
    zero_point: int


class ModelInfo:
    """The inputs and outputs of a model's first subgraph, its task metadata and packed files."""

    __module__ = "tflite_analyzer"

    def __init__(self, source: Source | Model, member: str | int | None = None) -> None:
        self._model = borrow(load(source, member))
        self._name = printable(self._model.name)
        if not self._model.subgraphs:
            raise ModelError(f"{self._name} has no subgraph. Export the model again.")
        graph = self._model.subgraphs[0]
        self._tensors_by_side = {"input": graph.inputs, "output": graph.outputs}

    def get_input_tensor_count(self) -> int:
        return len(self._tensors_by_side["input"])

    def get_input_tensor(self, index: int) -> Tensor:
        return self._tensor("input", index)

    def get_input_tensor_shape(self, index: int) -> list[int]:
        return list(self.get_input_tensor(index).shape)

    def get_input_tensor_type(self, index: int) -> TensorType:
        return self.get_input_tensor(index).dtype

    def get_output_tensor_count(self) -> int:
        return len(self._tensors_by_side["output"])

    def get_output_tensor(self, index: int) -> Tensor:
        return self._tensor("output", index)

    def get_output_tensor_shape(self, index: int) -> list[int]:
        return list(self.get_output_tensor(index).shape)

    def get_output_tensor_type(self, index: int) -> TensorType:
        return self.get_output_tensor(index).dtype

    @staticmethod
    def get_quantization_params(tensor: Tensor) -> QuantizationParams:
        """Both are 0 if the tensor is not quantized. ValueError if one pair cannot describe it."""
        quantization = tensor.quantization
        if quantization is None or quantization.kind == "min-max":
            return QuantizationParams(0.0, 0)
        if quantization.kind != "per-tensor":
            raise ValueError(
                f"{tensor.name!r} has {quantization.kind} quantization, which one scale and zero "
                "point cannot describe. Read `tensor.quantization` instead."
            )
        return QuantizationParams(quantization.scale[0], (quantization.zero_point or (0,))[0])

    def get_metadata_buffer(self) -> bytes | None:
        """The TFLITE_METADATA entry as it is stored, not verified."""
        return self._model.core.task_metadata_bytes()

    def get_metadata_json(self) -> str:
        """The task metadata. ValueError if there is none, and ModelError if it is damaged."""
        with self._model.answering():
            task = self._model.core.task_metadata()
        if task is None:
            raise ValueError(f"{self._name} has no task metadata (no TFLITE_METADATA entry).")
        return json.dumps(for_json(task), indent=2) + "\n"

    def get_packed_associated_file_list(self) -> list[str]:
        return list(self._files)

    def get_associated_file_buffer(
        self, name: str | None = None, *, filename: str | None = None
    ) -> bytes:
        """`filename` is tflite-support's word for `name`."""
        if (name is None) == (filename is None):
            raise TypeError("give the packed file's name once, as `name` or as `filename`")
        name = filename if name is None else name
        if name not in self._files:
            present = printable(", ".join(self._files)) or "none"
            raise ValueError(f"{self._name} has no packed file {name!r}. Its files: {present}.")
        return self._files[name].open().data.read()

    @cached_property
    def _files(self) -> dict[str, Member]:
        from .._model.metadata import packed_files

        return packed_files(self._model)

    def _tensor(self, side: str, index: int) -> Tensor:
        tensors = self._tensors_by_side[side]
        if not 0 <= index < len(tensors):
            valid = f"valid indices are 0 to {len(tensors) - 1}" if tensors else "there are none"
            raise IndexError(f"{side} {index} is out of range: {valid}")
        tensor = tensors[index]
        if tensor is None:
            raise ModelError(
                f"{self._name} names a tensor that does not exist as {side} {index}. "
                "Export the model again."
            )
        return tensor

    def __repr__(self) -> str:
        counts = ", ".join(
            f"{len(tensors)} {side}(s)" for side, tensors in self._tensors_by_side.items()
        )
        return f"<ModelInfo: {counts}>"
