"""What the screens of `check`, `cost` and `weights` get: only what they show. It is not public."""

from typing import TypedDict

from .check import Verdict
from .common import Budget, Finding, TensorRef
from .cost import WholeCost
from .weights import UnreadConstant


class Entry(Finding):
    """The first of the findings that have one cause at ops of one type."""

    fix: str | None
    op_name: str
    count: int
    runs: list[tuple[int, int, int]]  # the first few: subgraph, first op, last op
    other_ops: int


class FoldedCause(Entry):
    mac_share_gain: float | None


class _DelegateTotals(TypedDict, total=False):
    ops: int
    delegated_ops: int
    candidate_partitions: int
    folded_causes: list[FoldedCause]


class BriefVerdict(Verdict, _DelegateTotals):
    """It lacks `causes` and `subgraphs`."""

    headline: str
    runs: bool
    sound_signatures: list[str]
    entries: list[Entry]
    cures: str | None  # what `fix` does for this target, in words
    fallbacks: int  # the findings at ops that are not delegated, which `entries` leaves out


class SharedEntries(TypedDict):
    targets: list[str]
    entries: list[Entry]


class BriefCheck(TypedDict):
    is_of_bundle: bool
    causes: dict[str, int]  # by severity, the gravest first
    budgets: list[Budget]
    beside_table: list[SharedEntries]
    entries: list[Entry]
    targets: list[BriefVerdict]


ScopeRow = tuple[str, int, int]  # a name, the amount of all its scopes, and how many they are


class LikeOps(TypedDict):
    """At the place of the first, with the figures of all together."""

    subgraph: int
    op: int
    type: str
    count: int
    scope: str
    macs: int
    parameters_read: int
    weight_bytes: int


class BriefCost(WholeCost):
    costliest: list[LikeOps]
    macs_by_scope: list[ScopeRow]
    parameters_by_scope: list[ScopeRow]


class Counts(TypedDict):
    constants: int
    count: int
    zeros: int
    nans: int
    infinities: int
    shared: int  # further tensors with the same values


class Group(TensorRef, Counts):
    """Like constants, at the place of the first."""

    name: str
    type: str
    figures: list[float | None]  # the least, greatest, mean and deviation
    range_used: float | None


class Listing(TypedDict):
    rows: list[Group]
    hidden: int


class BriefWeights(TypedDict):
    totals: Counts
    listings: dict[str, Listing]  # "all", or else "largest" and "narrowest"
    unread: list[UnreadConstant]
    opaque_ops: int
    findings: list[Finding]
