"""What `Model.fix` returns."""

from typing import TypedDict

from .check import Check


class AppliedRewrite(TypedDict):
    name: str  # As listed in [Fixing a model](fix.md#rewrites)
    removes: str  # The obstacle, in words
    does: str  # The change, in words
    places: int  # How many
    is_exact: bool  # False if it needed `--inexact`


class DeclinedRewrite(TypedDict):
    name: str
    reason: str


class TargetState(TypedDict):
    target: str
    verdict: str
    mac_share: float | None  # For a delegate, as in [`check`](#check)
    partitions: int | None  # For a delegate
    total_arena_bytes: int | None  # For `micro` and its variants
    is_lower_bound: bool  # Whether that total leaves out a custom op


class ModelState(TypedDict):
    total_bytes: int  # With its weights files
    ops: int
    subgraphs: int
    litert_arena_bytes: int | None  # For activations on the CPU. Set if a target runs on LiteRT
    is_lower_bound: bool  # Whether that arena may be larger
    targets: list[TargetState]


class Proof(TypedDict):
    not_run_because: str | None  # Null if both models were run
    calls: int  # How many signatures were run; 1 for a model without any
    arbitrary_outputs: int  # How many were left out, as they may read a variable that is never set
    has_given_inputs: bool  # False if all were random
    largest_difference: float | None  # In real values, at any element of any output
    output: str | None  # Where that is. Null if there is no difference
    largest_value: float | None  # Of that output in the original, without its sign


class Repair(TypedDict):
    has_errors: bool  # Whether an error remains, which makes the status 1
    changes: list[AppliedRewrite]
    declined: list[DeclinedRewrite]  # Rewrites whose result could not be written
    before: ModelState
    after: ModelState
    remaining: Check  # What [`check`](#check) says of the result
    inexact_helps: bool  # Whether `--inexact` was seen to cure more
    input_shape_helps: bool  # Whether `--input-shape` was seen to, at a size that was tried


class Fix(Repair):
    proof: Proof
