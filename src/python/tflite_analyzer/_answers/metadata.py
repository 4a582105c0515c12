"""What `Model.metadata` returns."""

from typing import Any, TypedDict

from .common import Compiled, Finding


class Entry(TypedDict):
    name: str
    buffer: int
    size: int
    text: str | None  # If it is text of at most 256 bytes


class DebugInfo(TypedDict):
    ops: int
    ops_with_location: int
    files: list[str]


class DescribedTensor(TypedDict):
    name: str
    type: str
    shape: list[int] | None  # With -1 where dynamic
    bytes: int | None  # At the stored size, where dynamic
    usage: list[str]  # [Sentences](metadata.md#what-to-feed-and-what-comes-out) for people


class Labels(TypedDict):
    count: int
    first: list[str]  # Up to five


class UltralyticsExport(TypedDict):
    task: str
    height: int
    width: int
    class_names: list[str]


class PackedFile(TypedDict):
    name: str
    size: int
    ultralytics: UltralyticsExport | None  # For the `metadata.json` of such an export
    labels: Labels | None  # For a label file


class Metadata(TypedDict):
    entries: list[Entry]
    min_runtime_version: str | None  # The oldest runtime that can run it, says the converter
    task: dict[str, Any] | None  # `TFLITE_METADATA`, with the keys of `get_metadata_json()`
    # `CONVERSION_METADATA`: its `environment` and `options`, with defaults
    conversion: dict[str, Any] | None
    debug: DebugInfo | None  # From `debug_metadata`
    compiled_for: Compiled | None
    findings: list[Finding]  # One for each damaged entry or packed file
    inputs: list[DescribedTensor | None]  # Of the first subgraph
    outputs: list[DescribedTensor | None]  # Of the first subgraph
    usage: list[str]  # Sentences on the first subgraph as a whole, such as that it keeps state
    packed_files: list[PackedFile]  # The zip after the model
