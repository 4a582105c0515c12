from __future__ import annotations

from typing import TYPE_CHECKING

from .._base.layout import (
    Cell,
    Name,
    counted,
    exact_size,
    in_subgraph,
    labelled,
    listed,
    percent,
    sections,
    short,
    size,
    table,
    tensor_label,
    wrapped,
)

if TYPE_CHECKING:
    from .._answers.common import SizedTensor
    from .._answers.memory import Memory, Peak

_MOST_ROWS = 10


def _notes(data: Memory) -> list[str]:
    reason = data["unknown_because"]
    notes = [reason] if reason and reason != data["total_arena"]["unknown_because"] else []
    if data["rests_on_placeholder"]:
        notes.append("dynamic dimensions are taken at their placeholder size")
    if idle := data["idle_bytes"]:
        notes.append(f"Micro also makes room for {size(idle)} that Subgraph#0 never uses")
    if offline := data["offline_tensors"]:
        notes.append(f"the model's offline plan places {counted(offline, 'tensor')}")
    if unsized := data["unsized_tensors"]:
        notes.append(f"left out: {counted(unsized, 'tensor')} of no fixed size")
    if data["signature"] is not None:
        notes.append(
            f"'{short(data['signature'], 30)}' alone has {exact_size(data['arena_bytes'])} of "
            "activations, and the peak below. Micro's arena is always for the whole model"
        )
    elif skipped := data["skipped_subgraphs"]:
        subgraphs = counted(skipped, "subgraph")
        notes.append(f"left out: {subgraphs} inside composites or other ops that Micro lacks")
    return notes


def peak_lines(peak: Peak) -> list[str]:
    total = sum(tensor["bytes"] for tensor in peak["tensors"])

    def cells(tensor: SizedTensor) -> tuple[Cell, ...]:
        return (
            tensor_label(tensor["subgraph"], tensor["tensor"]),
            Name(tensor["name"]),
            f"{tensor['type']} {tensor['shape']}",
            size(tensor["bytes"]),
            percent(tensor["bytes"], total),
        )

    place = f"the start of Subgraph#{peak['subgraph']}"
    if peak["op"] is not None:
        place = f"{in_subgraph(peak['subgraph'])}Op#{peak['op']} {short(peak['type'] or '', 40)}"
    title = f"The peak is at {place}, with {counted(len(peak['tensors']), 'tensor')} alive:"
    return [title, *table(map(cells, peak["tensors"]), "<<<>>", _MOST_ROWS)]


def _total(data: Memory) -> list[tuple[str, str]]:
    total, arena = data["total_arena_bytes"], data["total_arena"]
    if total is None:
        reason = arena["unknown_because"] or ""
        if blocker := arena["blocker"]:
            reason += f", because of {blocker['place']}: {blocker['message']}"
        return [("Arena", f"unknown: {reason}"), ("Activations", exact_size(data["arena_bytes"]))]
    heading = f"{exact_size(total)}, the least kTensorArenaSize that allocates"
    if uncounted := arena["uncounted_ops"]:
        names = listed([short(name, 40) for name in uncounted[:3]], "and")
        heading = f"at least {exact_size(total)}: a lower bound, without what {names} may allocate"
    parts = [
        ("activations", arena["activation_bytes"], "tensors that ops read and write"),
        ("scratch", arena["scratch_bytes"], "what kernels' working buffers add"),
        ("persistent", arena["persistent_bytes"], "each op's and tensor's data, and variables"),
        ("planning", arena["planning_bytes"], "needed only during AllocateTensors"),
    ]
    width = len(f"{total:,}")
    rows = [
        ("Arena", heading),
        *((f"  {name}", f"{count or 0:>{width},}  {what}") for name, count, what in parts),
    ]
    if (blocker := arena["blocker"]) and not uncounted:
        rows.append(("Will not run", f"{blocker['place']}: {blocker['message']}"))
    return rows


def _method(data: Memory) -> list[str]:
    arena = data["total_arena"]
    text = (
        f"`check --target {arena['target']}` lists all that stops it. Activations are estimated by "
        "TFLite Micro's rules. For a phone or a computer, use `--target litert`."
    )
    if data["total_arena_bytes"] is not None:
        text = (
            f"The arena is for --target {arena['target']} on a 32-bit core, aligned to 16 bytes. "
            f"It is derived from the source of {arena['rules']}: for another revision, add a "
            "margin of 10% and 1 KiB."
        )
    return wrapped(text, hang=0)


def format_memory(data: Memory) -> str:
    head, bound = data["arena_bytes"], data["lower_bound_bytes"]
    rows = _total(data)
    rows.append(
        ("Flash", f"{exact_size(data['flash_bytes'])} for the model, plus the kernels' code")
    )
    if bound is not None and (head is None or bound < head):
        rows.append(("Lower bound", f"{exact_size(bound)} of activations are alive at once"))
    if data["variable_bytes"] and data["total_arena_bytes"] is None:
        rows.append(("Variables", f"{exact_size(data['variable_bytes'])} more"))
    rows += [("Note", note) for note in _notes(data)]
    return sections(labelled(rows), peak_lines(data["peak"]) if data["peak"] else [], _method(data))
