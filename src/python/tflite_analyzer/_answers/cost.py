"""What `Model.cost` returns."""

from typing import TypedDict


class Totals(TypedDict):
    macs: int | None
    parameters: int | None
    uncounted_ops: dict[str, int]
    rests_on_placeholder: bool
    counts_one_loop_pass: bool
    resize_stops_at: str | None


class EntryPoint(TypedDict):
    key: str | None
    subgraph: int
    macs: int | None
    parameters: int | None


class _OptionalOpKeys(TypedDict, total=False):
    macs_per_run: int
    called_macs: int


class OpCost(_OptionalOpKeys):
    subgraph: int
    op: int
    type: str
    scope: str
    macs: int | None
    parameters: int | None
    parameters_read: int
    weight_bytes: int


class TypeCost(TypedDict):
    type: str
    ops: int
    macs: int | None
    parameters: int | None
    parameters_read: int
    weight_bytes: int


class ScopeMacs(TypedDict):
    scope: str
    macs: int


class ScopeParameters(TypedDict):
    scope: str
    parameters: int


class WholeCost(Totals):
    weight_bytes: int
    signature: str | None
    signatures: list[EntryPoint]
    by_type: list[TypeCost]


class Cost(WholeCost):
    ops: list[OpCost]
    macs_by_scope: list[ScopeMacs]
    parameters_by_scope: list[ScopeParameters]
