"""What `diff` returns."""

from typing import Literal, TypedDict

from .common import Finding, WithBudgets


class Side(TypedDict):
    total_bytes: int
    ops: int
    parameters: int | None
    macs: int | None
    has_uncounted_ops: bool
    arena_bytes: int | None  # TFLite Micro's arena for activations
    litert_arena_bytes: int | None  # LiteRT's. Set only when `arena_runtime` is `litert`
    lower_bounds: list[str]  # The keys here whose real figure may be higher
    quantization: str


class Site(TypedDict):
    subgraph: int | None
    index: int
    name: str


class Detail(TypedDict):
    field: str
    old: str
    new: str


class Change(TypedDict):
    kind: Literal["added", "removed", "changed"]
    what: str  # `op`, `input`, `output`, `subgraph`, `signature` or `metadata`
    type: str
    old: Site | None
    new: Site | None
    details: list[Detail]  # Text to read


class ComparedConstant(TypedDict):
    old: Site
    new: Site
    max_error: float | None
    rms_error: float | None
    relative_error: float | None
    note: str


class ComparedWeights(TypedDict):
    same: int  # How many
    different: list[ComparedConstant]
    not_compared: list[ComparedConstant]


class _GrowthKeys(WithBudgets, total=False):
    growth_verdict: str  # A sentence to read. Only with a budget
    findings: list[Finding]  # Only with a budget


class Diff(_GrowthKeys):
    differs: bool  # Whether any difference was found
    is_complete: bool  # False if a constant could not be compared, as when its file is missing
    verdict: str  # A sentence to read
    old: Side
    new: Side
    arena_runtime: Literal["micro", "litert"]  # `micro` if TFLite Micro runs both models
    matched_ops: int  # How many
    renamed_ops: int  # How many of those have another output name
    changes: list[Change]
    weights: ComparedWeights | None  # Null without `--weights`
