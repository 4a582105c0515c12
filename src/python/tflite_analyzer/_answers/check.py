"""What `Model.check` returns."""

from typing import TypedDict

from .common import Finding, WithBudgets


class TargetFinding(Finding):
    target: str | None  # None for a finding of verification


class SubgraphDelegation(TypedDict):
    ops: int
    delegated_ops: list[int]
    partitions: int
    candidate_partitions: int


class ForeignOp(TypedDict):
    name: str
    count: int
    supplied_by: str | None


class OpPlace(TypedDict):
    subgraph: int
    op: int


class Cause(TypedDict):
    type: str
    reason: str
    mac_share_gain: float | None
    ops: list[OpPlace]


class _DelegateKeys(TypedDict, total=False):
    causes: list[Cause]
    partitions: int
    mac_share: float | None
    subgraphs: list[SubgraphDelegation]


class _RuntimeKeys(TypedDict, total=False):
    min_runtime: str | None
    set_by: list[str]
    flex_ops: list[ForeignOp]
    custom_ops: list[ForeignOp]
    hint: str | None  # only if the target has a version, or is an Ethos-U


class _FirmwareKeys(TypedDict, total=False):
    total_arena_bytes: int | None
    is_lower_bound: bool
    headroom_bytes: int | None
    flash_bytes: int
    setup_code: str


class SignatureVerdict(TypedDict):
    key: str
    verdict: str
    first_cause: str | None


class Verdict(_DelegateKeys, _RuntimeKeys, _FirmwareKeys):
    target: str
    rules: str
    verdict: str
    first_cause: str | None
    signatures: list[SignatureVerdict]
    is_implied: bool
    about: str | None


class Check(WithBudgets):
    findings: list[TargetFinding]
    targets: list[Verdict]
