"""The `index.json` that `extract` writes."""

from typing import Any, TypedDict


class ExtractedFile(TypedDict):
    name: str
    size: int
    file: str | None
    error: str | None


class ExtractedTensor(TypedDict):
    subgraph: int
    index: int
    name: str | None
    type: str
    shape: list[int]
    quantization: dict[str, Any] | None  # As in the model
    file: str | None
    dtype: str | None  # NumPy's
    error: str | None


class ExtractedModel(TypedDict):
    member: str | None
    tensors: list[ExtractedTensor]
    files: list[ExtractedFile]  # Its packed files
    error: str | None


class Index(TypedDict):
    members: list[ExtractedFile]
    models: list[ExtractedModel]
