"""What `Model.weights` returns."""

from typing import TypedDict

from .common import Finding, NamedTensor, TensorRef


class Constant(NamedTensor):
    shared_with: list[TensorRef]  # Other tensors with the same buffer, shape and quantization
    count: int  # The number of values
    quantized: bool  # Whether they were dequantized for the figures below
    min: float | None  # Of the finite values
    max: float | None  # Of the finite values
    mean: float | None  # Of the finite values
    std: float | None  # Their population standard deviation
    zeros: int
    zero_share: float | None
    nans: int
    infinities: int
    # (largest - smallest stored value + 1) / 2^bits over the whole tensor, for quantized integers
    # of up to 16 bits
    range_used: float | None
    # A convolution's or fully connected layer's output channels that are all zeros
    dead_channels: int | None


class UnreadConstant(NamedTensor):
    shared_with: list[TensorRef]
    reason: str


class Weights(TypedDict):
    constants: list[Constant]  # Each that was read, under the first tensor that uses it
    unread: list[UnreadConstant]  # Such as strings, and data in a missing file
    opaque_ops: int  # How many custom ops have options, which may hold unread weights
    findings: list[Finding]
