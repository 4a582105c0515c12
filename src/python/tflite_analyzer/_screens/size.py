from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from .._base.layout import (
    Cell,
    Name,
    counted,
    exact_size,
    in_subgraph,
    percent,
    sections,
    short,
    size,
    table,
)
from .._core import fold_scopes
from .folding import legend, named_scopes, times

if TYPE_CHECKING:
    from .._answers.size import LikeTensors, Savings, Size

_MOST_ROWS = 10


def _tensor_row(group: LikeTensors) -> tuple[Name, int, str]:
    place = f"{in_subgraph(group['subgraph'])}T#{group['tensor']} "
    if "member" in group:
        place = f"{short(group['member'].removesuffix('.tflite'), 22)} {place}"
    name = Name(group["common_name"], place, times(group["count"]))
    return (
        name,
        group["bytes"] * group["count"],
        f"{group['type']} {short(str(group['shape']), 30)}",
    )


def _savings(savings: Savings) -> list[tuple[str, int, str]]:
    kinds = [
        (savings["float_constants"], "large float constant", "`edit --float16` halves and rounds"),
        (savings["unused_buffers"], "unused buffer", "`edit --shrink` drops them"),
        (savings["duplicate_buffers"], "duplicate buffer", "`edit --shrink` keeps one copy"),
        (savings["long_names"], "long name", "`edit --shrink` cuts them to 32 bytes"),
    ]
    return [(counted(s["count"], noun), s["bytes"], note) for s, noun, note in kinds if s["bytes"]]


def format_size(data: Size) -> str:
    total = data["total_bytes"]

    def ranking(
        title: str, rows: Iterable[tuple[Cell, int, str]], most: int | None = _MOST_ROWS + 1
    ) -> list[str]:
        cells = [(name, size(count), percent(count, total), note) for name, count, note in rows]
        return table([(title, "size", "of file", ""), *cells], "<>><", most) if cells else []

    heading = [f"File size  {exact_size(total)}"]
    if data["external_tensors"]:
        tensors = counted(data["external_tensors"], "tensor")
        heading.append(f"Note       the data of {tensors} is not in this file, and is not counted")
    types = [(short(row["type"]), row["bytes"], "") for row in data["by_type"]]
    by_scope = fold_scopes([(row["scope"], row["bytes"]) for row in data["by_scope"]])
    scopes = [(name, count, "") for name, count in named_scopes(by_scope)]
    largest = [_tensor_row(group) for group in data["largest_groups"][:_MOST_ROWS]]
    notes = ["Shared data counts once, at the first op that reads it."] if types else []
    if data["sampled_bytes"]:
        notes.append(f"{size(data['sampled_bytes'])} count as zeros or copies by samples alone.")
    return sections(
        heading,
        ranking("Part", [(label, count, "") for label, count in data["parts"].items()], None),
        ranking("Weights by op type", types),
        ranking("Weights by scope", scopes) if len(data["by_scope"]) > 1 else [],
        ranking("Largest tensors", largest),
        ranking("Could be saved, at most", _savings(data["savings"])),
        notes + legend(*(name for name, _, _ in scopes + largest)),
    )
