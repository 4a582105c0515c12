"""What `Model.check` returns."""

from typing import TypedDict

from .common import Finding, WithBudgets


class TargetFinding(Finding):
    target: str | None  # Null if it is about the model's validity
    fix: (
        str | None
    )  # The command that [cures it](my-model-fails.md#first-try-fix), if one is known to


class SubgraphDelegation(TypedDict):
    ops: int
    delegated_ops: list[int]
    partitions: int
    candidate_partitions: int  # How many the delegate chose from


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
    # For a delegate, [the ops to change](targets.md#causes-before-consequences)
    causes: list[Cause]
    partitions: int  # How many the delegate runs, in all subgraphs
    mac_share: float | None  # The delegated share of the MACs that can be counted, from 0 to 1
    subgraphs: list[SubgraphDelegation]


class _RuntimeKeys(TypedDict, total=False):
    min_runtime: str | None  # For `litert`, as in the [summary](#summary)
    # For `micro` and its variants, the date of the [oldest library](targets.md#old-libraries) known
    # to compute the model rightly. `null` if no known fault of an older one touches the model
    min_library: str | None
    set_by: list[str]  # What sets `min_runtime` or `min_library`
    flex_ops: list[ForeignOp]  # For `litert`
    custom_ops: list[ForeignOp]  # For `litert`
    # For an Ethos-U, what is not predicted. For `litert:VERSION`, a remark if VERSION is newer than
    # the rules or may not be TensorFlow's number. For `micro:DATE`, what is not checked
    hint: str | None


class _FirmwareKeys(TypedDict, total=False):
    total_arena_bytes: int | None  # For `micro` and its variants, as in [`memory`](#memory)
    flash_bytes: int  # For `micro` and its variants, as in [`memory`](#memory)
    is_lower_bound: bool  # Whether the total leaves out a custom op
    headroom_bytes: int | None  # The size given to `--arena`, less the total
    setup_code: str  # The C++ that `--resolver` prints


class SignatureVerdict(TypedDict):
    key: str
    verdict: str
    first_cause: str | None


class Verdict(_DelegateKeys, _RuntimeKeys, _FirmwareKeys):
    target: str
    rules: str  # The upstream revision that the rules describe
    verdict: str
    first_cause: str | None  # The first reason for a verdict other than `no known blocker`
    signatures: list[SignatureVerdict]  # Empty for TFLite Micro and Ethos-U
    is_implied: bool  # Whether only `--target all` asked for it
    about: str | None  # A sentence that tells the target from a similar one


class Check(WithBudgets):
    findings: list[TargetFinding]
    targets: list[Verdict]  # The result for each [target](targets.md)
