"""What `Model.metadata` returns."""

from typing import Any, TypedDict

from .common import Compiled, Finding


class Entry(TypedDict):
    name: str
    buffer: int
    size: int
    text: str | None


class DebugInfo(TypedDict):
    ops: int
    ops_with_location: int
    files: list[str]


class DescribedTensor(TypedDict):
    name: str
    type: str
    shape: list[int] | None
    usage: list[str]


class Labels(TypedDict):
    count: int
    first: list[str]


class PackedFile(TypedDict):
    name: str
    size: int
    labels: Labels | None


class Metadata(TypedDict):
    entries: list[Entry]
    min_runtime_version: str | None
    task: dict[str, Any] | None  # with the fields of its own schema, as is `conversion`
    conversion: dict[str, Any] | None
    debug: DebugInfo | None
    compiled_for: Compiled | None
    findings: list[Finding]
    inputs: list[DescribedTensor | None]
    outputs: list[DescribedTensor | None]
    packed_files: list[PackedFile]
