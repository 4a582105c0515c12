"""The `llm` key of a summary."""

from typing import Literal, TypedDict


class Placeholder(TypedDict):
    length: Literal["context", "prefill", "batch"]
    stored: int
    default: int  # Its value at load


class WeightFormat(TypedDict):
    type: str
    bits: int
    granularity: str
    block_size: int | None


class RecipePart(WeightFormat):
    role: Literal["embedding", "attention", "mlp", "head", "other"]
    weights: int
    bytes: int
    bits_per_weight: float | None


class Llm(TypedDict):
    layers: int | None
    hidden_size: int | None
    heads: int | None
    kv_heads: int | None
    head_size: int | None
    vocabulary: int | None
    context: int | None  # The longest of `context_lengths`
    context_lengths: list[int]
    kv_cache_bytes: int | None
    prefill_lengths: list[int]
    macs_per_token: int | None
    bytes_per_token: int | None
    decode_subgraph: int | None
    takes_embeddings: bool  # Whether another model looks up the tokens
    placeholders: list[Placeholder]  # [Lengths that LiteRT-LM rewrites](llm.md#placeholder-lengths)
    bits_per_weight: float | None
    recipe: list[RecipePart]  # [The weights](llm.md#the-recipe), by role and format
