"""Parts that several answers share."""

from typing import Literal, TypeAlias, TypedDict

BudgetName: TypeAlias = Literal[
    "size", "macs", "quantization", "arena", "total_arena", "litert_arena"
]


class Finding(TypedDict):
    code: str
    severity: Literal["error", "warning", "note"]
    subgraph: int | None
    op: int | None
    tensor: int | None
    place: str
    message: str
    remedy: str


class _OptionalBudgetKeys(TypedDict, total=False):
    old: int | None  # in a diff
    member: str | None  # in a bundle


class Budget(_OptionalBudgetKeys):
    name: BudgetName
    value: int | str | None
    limit: int | str | None
    is_lower_bound: bool
    caveat: str | None
    passes: bool


class WithBudgets(TypedDict, total=False):
    budgets: list[Budget]  # only if one was given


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
    vendor: str | None
    chip: str | None
    compiler: str | None
    runtime: str
    min_driver: int | None
    partitions: int
    cpu_ops: dict[str, int]
