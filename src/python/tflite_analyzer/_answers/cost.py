"""What `Model.cost` returns."""

from typing import Literal, TypedDict


class Totals(TypedDict):
    macs: int | None  # The model's totals
    parameters: int | None  # The model's totals
    # Which totals are [lower bounds](ci.md#budgets), and so shown with "at least"
    lower_bounds: list[Literal["macs", "parameters"]]
    uncounted_ops: dict[str, int]  # The ops whose MACs are unknown, counted by type
    rests_on_placeholder: bool  # Whether `macs` counts a dynamic dimension at its stored size
    counts_one_loop_pass: bool  # Whether `macs` counts a loop of unknown length as one pass
    # The op past which [given input shapes](shapes.md#other-input-sizes) could not be followed
    resize_stops_at: str | None


class EntryPoint(TypedDict):
    key: str | None
    subgraph: int
    macs: int | None
    parameters: int | None


class _OptionalOpKeys(TypedDict, total=False):
    macs_per_run: int  # Present unless the op runs exactly once
    called_macs: int  # The MACs of the subgraphs that it calls, if any


class OpCost(_OptionalOpKeys):
    subgraph: int
    op: int
    type: str
    scope: str
    macs: int | None  # What it adds to the totals
    parameters: int | None  # What it adds to the totals
    parameters_read: int  # All that it reads, even if another op read it first
    weight_bytes: int  # All that it reads, even if another op read it first


class TypeCost(TypedDict):
    type: str
    ops: int
    macs: int | None
    parameters: int | None
    parameters_read: int  # With shared data once
    weight_bytes: int  # With shared data once


class ScopeMacs(TypedDict):
    scope: str
    macs: int


class ScopeParameters(TypedDict):
    scope: str
    parameters: int


class WholeCost(Totals):
    weight_bytes: int  # [All that ops read](answers.md#the-weights-of-an-op), with shared data once
    signature: str | None  # The key given to `--signature`. All other keys then cover it alone
    signatures: list[EntryPoint]
    by_type: list[TypeCost]


class Cost(WholeCost):
    ops: list[OpCost]  # Each op with MACs or parameters
    # About 40 [name scopes](answers.md#name-scopes) that add up to the total
    macs_by_scope: list[ScopeMacs]
    parameters_by_scope: list[ScopeParameters]  # The same
