from __future__ import annotations

from typing import TYPE_CHECKING

from .._base.layout import counted, exact_size, labelled, sections, short, size, table, wrapped
from .cost import named_counts
from .memory import format_memory, peak_lines

if TYPE_CHECKING:
    from .._answers.memory import LitertMemory, Memory

_MOST_ROWS = 10
_METHOD = (
    "The RAM is for LiteRT's interpreter with XNNPACK, on top of what the runtime itself takes. "
    "The arenas are planned as for the built-in kernels."
)


def _notes(data: LitertMemory) -> list[str]:
    notes = []
    if data["packed_once_bytes"] != data["packed_bytes"]:
        once = size(data["packed_once_bytes"])
        notes.append(f"with XNNPACK's weight cache, layers share one packed copy of {once}")
    if data["scratch_ops"]:
        notes.append(f"left out: any scratch memory of {named_counts(data['scratch_ops'], 3)}")
    if unsized := data["unsized_tensors"]:
        notes.append(f"only a run can tell the size of {counted(unsized, 'tensor')}")
    if data["rests_on_placeholder"]:
        notes.append("dynamic dimensions are taken at their placeholder size")
    return notes


def format_likeliest_memory(answer: Memory) -> str:
    """For no chosen target: the answer has LiteRT's RAM only if no microcontroller would do."""
    if answer["litert"] is None or answer["litert"]["ram_bytes"] is None:
        return format_memory(answer)
    note = "The model is too large for most microcontrollers. `--target micro` gives the arena."
    return f"{format_litert_memory(answer)}{note}\n"


def format_litert_memory(answer: Memory) -> str:
    data = answer["litert"]
    assert data is not None
    if data["ram_bytes"] is None:
        return sections(labelled([("RAM", f"unknown: {data['unknown_because']}")]))
    runs = "every signature" if len(data["arenas"]) > 1 else "the model"
    if answer["signature"] is not None:
        runs = f"only '{short(answer['signature'], 30)}'"
    parts = [
        ("model", data["model_bytes"], "the file and its weights, mapped"),
        ("packed", data["packed_bytes"], "XNNPACK's copy of the weights, made for all signatures"),
        ("persistent", data["persistent_bytes"], "variables, and constants that are unpacked once"),
        ("caches", data["cache_bytes"], "the KV cache, in and out of each signature"),
        ("activations", data["activation_bytes"], "tensors that ops read and write"),
    ]
    rows = [
        ("RAM", f"about {size(data['ram_bytes'])}, an estimate for running {runs}"),
        *((f"  {name}", f"{size(count):>7}  {what}") for name, count, what in parts if count),
        *(("Note", note) for note in _notes(data)),
    ]
    arenas = [
        (short(each["key"] or f"Subgraph#{each['subgraph']}"), exact_size(each["arena_bytes"]))
        for each in data["arenas"]
    ]
    peak = data["peak"]
    return sections(
        labelled(rows),
        table([("Signature", "arena"), *arenas], "<>", _MOST_ROWS) if arenas else [],
        peak_lines(peak) if peak else [],
        wrapped(_METHOD, hang=0),
    )
