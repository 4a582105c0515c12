"""What `Model.activations` returns."""

from typing import Any, Literal, TypedDict

from .common import Finding, WithBudgets

Cause = Literal["clipped range", "coarse scale", "outlier channel", "weights"]
ScoresBy = Literal["given", "softmax", "labels", "vocabulary", "name", "imagenet"]


class Activation(TypedDict):
    op: int
    type: str
    tensor: int
    name: str
    min: float | None  # The range of the finite values
    max: float | None  # The range of the finite values
    nans: int  # Counts over all samples
    infinities: int  # Counts over all samples
    float16_overflows: int  # Counts over all samples
    has_mask: bool  # Whether some values are a mask's
    saturated: float | None  # A share from 0 to 1, if it is quantized
    reference_tensor: int | None  # What it was compared with
    snr_db: float | None  # Infinite if the values are equal
    added_loss_db: float | None  # Indices and booleans have none
    cause: Cause | None  # For an op with a finding


class Output(TypedDict):
    name: str  # In the signature, if there is one
    tensor: int
    snr_db: float | None  # Infinite if the values are equal, and null if they were not compared
    cosine: float | None  # The mean over the samples
    lowest_cosine: float | None  # That of the worst sample
    scores_by: ScoresBy | None  # [What shows](activations.md#outputs) that it holds scores
    choices: int  # Rows of scores in which the reference has a top one
    agreed: int  # Those in which the model chooses the same
    agreement: float | None  # Their share, from 0 to 1


class OnBackend(TypedDict):
    target: str
    adapter: str | None  # The GPU, as its driver names it
    is_software: bool  # Whether that driver computes on the CPU
    ops_on_cpu: int  # How many ops the backend did not take
    sample: int  # The one that `ops` describes, from 0: its outputs differ most
    float32_snr_db: float | None  # Its worst output with the GPU in float32, if that was tried


class _OptionalRuleKeys(TypedDict, total=False):
    op_config: dict[str, Any]  # Unless the ops stay in float


class QuantizerRule(_OptionalRuleKeys):
    regex: str  # For the names in the float model
    operation: str  # The op's type, as the quantizer spells it
    algorithm_key: Literal["no_quantize", "min_max_uniform_quantize"]


class QuantizerChange(TypedDict):
    recipe: str | None  # A function in `ai_edge_quantizer.recipe`, or null to keep your recipe
    rules: list[QuantizerRule]  # To add at the recipe's end


class ActivationFinding(Finding, total=False):
    quantizer: QuantizerChange  # [The remedy](activations.md#remedies), for ai-edge-quantizer


class Activations(WithBudgets):
    backend: str  # What ran
    signature: str | None  # What ran
    subgraph: int  # What ran
    samples: int
    random_inputs: list[str]  # The names of the inputs that were not given
    reference: str | None  # The name of the model given to `--against`, or the CPU kernels
    on: OnBackend | None  # Set with [`--on`](activations.md#on-a-backend)
    output_snr_db: float | None  # The lowest ratio of an output
    outputs: list[Output]  # Empty if there is nothing to compare with
    ops: list[Activation]  # Each output of each op, in running order
    findings: list[ActivationFinding]  # Causes come before what follows from them
    notes: list[str]  # Caveats
