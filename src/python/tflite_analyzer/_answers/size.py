"""What `Model.size` returns."""

from typing import TypedDict

from .common import SizedTensor


class TypeBytes(TypedDict):
    type: str
    bytes: int


class ScopeBytes(TypedDict):
    scope: str
    bytes: int


class _InBundle(TypedDict, total=False):
    member: str


class LargeTensor(SizedTensor, _InBundle):
    pass


class LikeTensors(LargeTensor):
    count: int
    common_name: str


class Saving(TypedDict):
    bytes: int
    count: int


class Savings(TypedDict):
    float_constants: Saving
    unused_buffers: Saving
    duplicate_buffers: Saving
    all_zero_buffers: Saving
    zero_points: Saving
    long_names: Saving


class Size(TypedDict):
    total_bytes: int  # The size of the file, or of the member picked from a container
    parts: dict[str, int]  # Bytes by label, largest first. They add up to `total_bytes`
    by_type: list[TypeBytes]  # Ops' constants and compiled code
    by_scope: list[ScopeBytes]  # The same
    largest_tensors: list[LargeTensor]  # Up to 20 constants
    # The same, with [like tensors](cli.md#names-on-screens) summed under the first
    largest_groups: list[LikeTensors]
    savings: Savings
    sampled_bytes: int  # How much of the savings and padding was [only sampled](size.md#savings)
    external_tensors: int  # How many have their data in another file, or past the end of this one
