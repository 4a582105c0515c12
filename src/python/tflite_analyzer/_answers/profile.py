"""What `Model.profile` returns. In a profile in ticks, each `_us` is None and has a `_ticks`."""

from typing import Literal, TypedDict


class _AverageTicks(TypedDict, total=False):
    avg_ticks: float


class Average(_AverageTicks):
    avg_us: float | None


class _TickRate(TypedDict, total=False):
    macs_per_tick: float | None


class Figures(Average, _TickRate):
    estimate: bool  # False if measured for the op, or for the one XNNPACK kernel that it became
    macs: int | None  # For one call
    bytes: int  # Of the constants that the ops are the file's first to read
    weight_bytes: int  # Of all that they read
    macs_per_second: float | None


class _InclusiveTicks(TypedDict, total=False):
    inclusive_ticks: float


class Inclusive(_InclusiveTicks):
    inclusive_us: float | None  # With the ops that it calls


class OpTime(Figures, Inclusive):
    subgraph: int
    op: int
    type: str
    scope: str
    calls: float | None  # Per run


class TypeTime(Figures):
    type: str
    ops: int


class ScopeTime(Figures):
    scope: str
    ops: int


class PartitionTime(Average):
    subgraph: int
    partition: int | None  # Null for all together
    ops: list[int] | None


class DelegateOpTime(Average):
    subgraph: int | None
    partition: int | None
    type: str
    calls: float


class _TotalTicks(TypedDict, total=False):
    total_ticks: float
    other_ticks: float


class Totals(_TotalTicks):
    total_us: float | None  # `other_us` plus the time of all `ops`
    other_us: float | None  # The runtime's time outside any op


class Profile(Totals):
    source: str
    unit: Literal["us", "ticks"]
    runs: int | None
    ops: list[OpTime]  # Each op that ran
    by_type: list[TypeTime]  # Slowest first
    by_scope: list[ScopeTime]  # Slowest first
    partitions: list[PartitionTime]
    delegate_ops: list[DelegateOpTime]  # The delegate's own rows, already counted above
    notes: list[str]  # Caveats
