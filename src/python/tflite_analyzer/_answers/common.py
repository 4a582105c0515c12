"""Parts that several answers share."""

from typing import Literal, TypeAlias, TypedDict

BudgetName: TypeAlias = Literal[
    "size",
    "macs",
    "quantization",
    "delegated",
    "arena",
    "total_arena",
    "litert_arena",
    "snr",
    "agreement",
]


class Finding(TypedDict):
    code: str  # As listed in [Findings](findings.md)
    severity: Literal["error", "warning", "note"]  # As listed in [Findings](findings.md)
    subgraph: int | None  # The place, as indices
    op: int | None  # The place, as indices
    tensor: int | None  # The place, as indices
    place: str  # Where it is, in words
    message: str  # What is wrong
    remedy: str  # What to do


class _OptionalBudgetKeys(TypedDict, total=False):
    old: int | None  # In `diff`, the old figure that `limit` follows from
    member: str | None  # In a bundle
    target: str  # The delegate or NPU, for a delegated share
    output: str | None  # The output's name, in `activations`


class Budget(_OptionalBudgetKeys):
    name: BudgetName
    value: int | float | str | None  # The model's figure, share or verdict
    limit: int | float | str | None  # The most allowed, the least share or SNR, or the verdict
    is_lower_bound: bool  # Whether the real figure may be higher
    caveat: str | None  # What the figure leaves out, in words
    passes: bool  # False if it has an error finding


class WithBudgets(TypedDict, total=False):
    budgets: list[Budget]  # Only if one was given


class TensorRef(TypedDict):
    subgraph: int
    tensor: int


class NamedTensor(TensorRef):
    name: str
    type: str
    shape: list[int]


class SizedTensor(NamedTensor):
    bytes: int


class Compiled(TypedDict):
    vendor: str | None  # Null if the file does not say
    chip: str | None  # Null if the file does not say
    compiler: str | None  # Null if the file does not say
    runtime: str  # What runs it
    min_driver: int | None  # For the Edge TPU
    partitions: int  # How many are compiled
    cpu_ops: dict[str, int]  # Counts by name
