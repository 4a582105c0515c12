"""What `Model.summary` returns."""

from typing import TypedDict

from .common import Compiled, Finding
from .cost import EntryPoint, Totals
from .llm import Llm, WeightFormat


class InputOrOutput(TypedDict):
    position: int
    name: str | None  # In the signature
    tensor: int
    tensor_name: str
    type: str
    shape: list[int] | None  # [Inferred](shapes.md), with -1 where dynamic
    bytes: int | None
    quantization: str
    scale: float | None
    zero_point: int | None
    # `boxes`, `classes`, `scores` or `count`, for a detector's output
    meaning: str | None
    usage: list[str]  # [Sentences](metadata.md#what-to-feed-and-what-comes-out) for people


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
    operand: int | None  # The tensor that decides their size
    input: int | None  # The subgraph's input tensor that it comes from
    reason: str


class Signature(EntryPoint):
    inputs: list[InputOrOutput]
    outputs: list[InputOrOutput]
    usage: list[str]  # Sentences on the whole, such as that it keeps state
    detection: Detection | None  # The settings of TFLite_Detection_PostProcess


class FormatCount(WeightFormat):
    ops: int


class Quantization(TypedDict):
    verdict: str  # [How it is quantized](answers.md#the-verdict-on-quantization)
    layers: dict[str, int]  # Counts by kind of quantization
    float_ops: dict[str, int]  # The ops that stayed float, counted by type
    weights: list[FormatCount]


class Summary(Totals):
    llm: Llm | None  # [The LLM block](llm.md#the-llm-block), for a language model
    total_bytes: int  # The file's size
    description: str  # The model's own
    subgraph_count: int
    op_count: int
    arena_bytes: int | None  # As in [`memory`](#memory), with the reference kernels
    total_arena_bytes: int | None  # Likewise, if TFLite Micro has every op and can run the model
    # Estimated RAM in LiteRT. Set when there is no Micro arena, or past 16 MB of file and arena
    litert_ram_bytes: int | None
    # The [oldest runtime](targets.md#old-runtimes), in TensorFlow's numbering
    min_runtime: str | None
    set_by: list[str]  # The op versions or features that require it, or make it unknown
    quantization: Quantization
    signatures: list[Signature]
    # Each op that [sizes tensors at run time](shapes.md#dynamic-tensors)
    dynamic_tensors: list[DynamicTensors]
    ops_by_type: dict[str, int]  # Counts by name
    flex_ops: dict[str, int]  # Counts by name
    custom_ops: dict[str, int]  # Counts by name
    # If it is [already compiled](targets.md#models-that-are-already-compiled)
    compiled_for: Compiled | None
    findings: list[Finding]
