"""The block that leads the summary of an LLM."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from .._base.layout import amount, exact_size, labelled, listed, short, size

if TYPE_CHECKING:
    from .._answers.cost import EntryPoint
    from .._answers.llm import Llm, WeightFormat

_MOST_LENGTHS = 8


def llm_block(llm: Llm | None) -> list[str]:
    if llm is None:
        return []
    shape = f"layers {_figure(llm['layers'])}, hidden size {_figure(llm['hidden_size'])}, "
    shape += f"vocabulary {_figure(llm['vocabulary'])}"
    heads = f"heads {_figure(llm['heads'])}, KV heads {_figure(llm['kv_heads'])}, "
    heads += f"head size {_figure(llm['head_size'])}"
    context = "unknown" if llm["context"] is None else f"{llm['context']:,} tokens"
    if others := [length for length in llm["context_lengths"] if length != llm["context"]]:
        context += f"; other signatures hold {_lengths(others)}"
    prefill = "no signature of a fixed length"
    if llm["prefill_lengths"]:
        prefill = f"{_lengths(llm['prefill_lengths'])} tokens at a time"
    token = f"MACs {amount(llm['macs_per_token'])}, bytes read {size(llm['bytes_per_token'])}"
    rows = [
        ("LLM", shape),
        ("Attention", heads),
        ("Context", context),
        ("KV cache", exact_size(llm["kv_cache_bytes"])),
        ("Prefill", prefill),
        ("Each token", token),
        *_placeholders(llm),
        *_recipe(llm),
    ]
    return labelled((f"{label:12}", text) for label, text in rows)


def llm_macs(signatures: Sequence[EntryPoint]) -> str:
    """The cheapest and the costliest signature, since nobody runs each of them once."""
    ordered = [
        f"{amount(each['macs'])} for {short(each['key'] or 'the first subgraph')}"
        for each in sorted(signatures, key=lambda each: each["macs"] or 0)
    ]
    if len(ordered) <= 2:
        return ", ".join(ordered)
    cheapest, *_, costliest = ordered
    return f"from {cheapest} to {costliest}"


def _figure(count: int | None) -> str:
    return "unknown" if count is None else f"{count:,}"


def _lengths(lengths: list[int]) -> str:
    words = [str(length) for length in lengths[:_MOST_LENGTHS]]
    if len(lengths) > _MOST_LENGTHS:
        words.append("more")
    return listed(words, "or")


def _placeholders(llm: Llm) -> list[tuple[str, str]]:
    if not llm["placeholders"]:
        return []
    lines = [
        ("", f"{each['length']} {each['stored']:,} becomes {each['default']:,} by default")
        for each in llm["placeholders"][:_MOST_LENGTHS]
    ]
    lead = "LiteRT-LM rewrites these primes at load; the figures above are as stored"
    return [("Placeholders", lead), *lines]


def storage(part: WeightFormat) -> str:
    kind = part["type"].lower()
    if part["block_size"]:
        return f"{kind} in blocks of {part['block_size']}"
    return kind if part["granularity"] == "none" else f"{kind} {part['granularity']}"


def _recipe(llm: Llm) -> list[tuple[str, str]]:
    if llm["bits_per_weight"] is None:
        return []
    rows = [("Weights", f"{llm['bits_per_weight']:g} bits each, with their scales")]
    for part in llm["recipe"]:
        role = "MLP" if part["role"] == "mlp" else part["role"]
        bits = f"{part['bits_per_weight'] or 0:g} bits"
        rows.append((f"  {role}", f"{storage(part)}: {amount(part['weights'])} weights at {bits}"))
    return rows
