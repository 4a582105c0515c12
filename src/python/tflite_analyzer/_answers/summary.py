"""What `Model.summary` returns."""

from typing import TypedDict

from .common import Compiled, Finding
from .cost import EntryPoint, Totals
from .llm import Llm, WeightFormat


class InputOrOutput(TypedDict):
    position: int
    name: str | None
    tensor: int
    tensor_name: str
    type: str
    shape: list[int] | None
    bytes: int | None
    quantization: str
    scale: float | None
    zero_point: int | None
    meaning: str | None


class Detection(TypedDict):
    op: int
    classes: int
    max_detections: int
    score_threshold: float
    iou_threshold: float


class DynamicTensors(TypedDict):
    subgraph: int
    op: int
    type: str
    tensors: list[int]
    operand: int | None
    input: int | None
    reason: str


class Signature(EntryPoint):
    inputs: list[InputOrOutput]
    outputs: list[InputOrOutput]
    detection: Detection | None


class FormatCount(WeightFormat):
    ops: int


class Quantization(TypedDict):
    verdict: str
    layers: dict[str, int]
    float_ops: dict[str, int]
    weights: list[FormatCount]


class Summary(Totals):
    llm: Llm | None
    total_bytes: int
    description: str
    subgraph_count: int
    arena_bytes: int | None
    total_arena_bytes: int | None
    litert_ram_bytes: int | None
    min_runtime: str | None
    set_by: list[str]
    quantization: Quantization
    signatures: list[Signature]
    dynamic_tensors: list[DynamicTensors]
    op_count: int
    ops_by_type: dict[str, int]
    flex_ops: dict[str, int]
    custom_ops: dict[str, int]
    compiled_for: Compiled | None
    findings: list[Finding]
