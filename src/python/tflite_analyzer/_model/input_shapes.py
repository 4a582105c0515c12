"""Finds the inputs that `Model.with_input_shapes` is asked to resize."""

from __future__ import annotations

import operator
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, TypeAlias

from .._base.errors import printable
from .._base.layout import short

if TYPE_CHECKING:
    from .opened import OpenedModel

Shapes: TypeAlias = (
    "Mapping[str, Iterable[int]] | Mapping[int, Iterable[int]] | Mapping[str | int, Iterable[int]]"
)
Place = tuple[int, int]  # a subgraph and a tensor

_MAX_RANK = 64
_MAX_SIZE = 2**31 - 1
_MOST_LISTED = 12


def resolve_shapes(model: OpenedModel, shapes: Shapes) -> dict[Place, list[int]]:
    """Raises `ValueError` for an input that does not exist, and for what is not a shape."""
    named, by_position = _inputs(model)
    resolved: dict[Place, list[int]] = {}
    for key, shape in shapes.items():
        places = named.get(key) if isinstance(key, str) else None
        if places is None:
            places = by_position.get(str(key))
        if not places:
            raise ValueError(_no_such_input(model, key, named, by_position))
        sizes = _checked(key, shape)
        for place in places:
            if resolved.setdefault(place, sizes) != sizes:
                raise ValueError(f"input {key!r} is given two shapes. Give it one.")
    return resolved


def _inputs(model: OpenedModel) -> tuple[dict[str, set[Place]], dict[str, set[Place]]]:
    """By name, in every signature and then as tensors; and by position in the first subgraph."""
    named: dict[str, set[Place]] = defaultdict(set)
    graphs = dict.fromkeys(model.subgraphs[:1])
    for signature in model.signatures:
        if signature.subgraph is None:
            continue
        graphs[signature.subgraph] = None
        for name, tensor in signature.inputs.items():
            if tensor is not None and not tensor.is_constant:
                named[name].add((signature.subgraph.index, tensor.index))
    signature_names = set(named)
    by_position = {}
    for graph in graphs:
        for position, tensor in enumerate(graph.inputs):
            if tensor is None or tensor.is_constant:
                continue
            if tensor.name not in signature_names:
                named[tensor.name].add((graph.index, tensor.index))
            if graph.index == 0:
                by_position[str(position)] = {(0, tensor.index)}
    return named, by_position


def _no_such_input(
    model: OpenedModel,
    key: object,
    named: dict[str, set[Place]],
    by_position: dict[str, set[Place]],
) -> str:
    names = ", ".join(f"'{short(name)}'" for name in list(named)[:_MOST_LISTED])
    if len(named) > _MOST_LISTED:
        names += f" and {len(named) - _MOST_LISTED:,} more"
    advice = f"Give a position below {len(by_position)} or a name: {names}"
    return f"{printable(model.name)} has no input {key!r}. {advice if named else 'It has none'}."


def _checked(key: object, shape: Iterable[int]) -> list[int]:
    try:
        sizes = [operator.index(size) for size in shape]
    except TypeError:
        problem = f"the shape of input {key!r} must be a list of whole numbers, not {shape!r}"
        raise ValueError(problem) from None
    if len(sizes) > _MAX_RANK or not all(0 <= size <= _MAX_SIZE for size in sizes):
        raise ValueError(
            f"input {key!r} cannot have the shape {sizes}. Give at most {_MAX_RANK} real sizes, "
            f"each from 0 to {_MAX_SIZE:,}."
        )
    return sizes
