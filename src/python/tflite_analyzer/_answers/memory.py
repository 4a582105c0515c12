"""What `Model.memory` returns."""

from typing import TypedDict

from .common import Finding, SizedTensor


class Peak(TypedDict):
    subgraph: int
    op: int | None  # Null before the first op
    type: str | None  # Null before the first op
    tensors: list[SizedTensor]  # The live ones, largest first


class TotalArena(TypedDict):
    target: str
    rules: str  # The upstream revision that the rules describe
    activation_bytes: int | None  # The parts of the total
    scratch_bytes: int | None  # The parts of the total
    persistent_bytes: int | None  # The parts of the total
    planning_bytes: int | None  # The parts of the total
    uncounted_ops: list[str]  # The ops that make it a lower bound
    unknown_because: str | None
    blocker: Finding | None  # The first error that stops the target


class LitertArena(TypedDict):
    key: str | None
    subgraph: int
    arena_bytes: int | None


class LitertMemory(TypedDict):
    ram_bytes: int | None
    unknown_because: str | None
    model_bytes: int | None  # Its parts
    packed_bytes: int | None  # Its parts
    persistent_bytes: int | None  # Its parts
    cache_bytes: int | None  # Its parts
    activation_bytes: int | None  # Its parts
    # `packed_bytes` if layers that share weights shared the packed copy
    packed_once_bytes: int | None
    arenas: list[LitertArena]
    scratch_ops: dict[str, int]  # The ops that may take scratch memory, counted by type
    unsized_tensors: int  # How many are sized at run time
    rests_on_placeholder: bool  # Whether a dynamic dimension counts at its stored size
    peak: Peak | None  # In the largest arena


class Memory(TypedDict):
    total_arena_bytes: int | None  # The least arena that allocates on a 32-bit core
    total_arena: TotalArena
    flash_bytes: int  # The size of the model
    arena_bytes: int | None  # The part of the arena's head that holds the activations
    unknown_because: str | None  # Why that is null
    # The most that is alive at once. Where an offline plan overlaps tensors, at most `arena_bytes`
    lower_bound_bytes: int | None
    idle_bytes: int  # Tensors that Micro plans but never uses, such as other signatures'
    variable_bytes: int  # Variable tensors, in the tail. Resource variables do not count
    unsized_tensors: int  # How many are left out, since a type such as `STRING` has no fixed size
    offline_tensors: int  # How many get their offset from `OfflineMemoryAllocation` metadata
    skipped_subgraphs: int  # How many are left out, since only ops that Micro lacks call them
    rests_on_placeholder: bool  # Whether a dynamic dimension counts at its stored size
    peak: Peak | None  # Null if nothing is alive
    live_bytes: list[list[int]]  # By subgraph, then op. Empty for a subgraph that is not run
    # The key given to `--signature`. The keys from `arena_bytes` on then cover it alone
    signature: str | None
    # [Estimated RAM in LiteRT](memory.md#in-litert). Set with `--target litert`, or past 16 MB of
    # file and arena. The other keys are then as for `micro`
    litert: LitertMemory | None
