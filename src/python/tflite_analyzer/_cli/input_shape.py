"""The option --input-shape."""

from __future__ import annotations

import argparse
import re
from typing import TYPE_CHECKING

from .._base.errors import ModelError, printable
from .._base.streams import typed_name

if TYPE_CHECKING:
    from .._model.opened import OpenedModel

_SEPARATOR = r"(?:\s*[,x\N{MULTIPLICATION SIGN}]\s*|\s+)"
_SHAPE = re.compile(rf"[\[(]?\s*((?:[0-9]{{1,10}}{_SEPARATOR})*[0-9]{{0,10}})\s*[\])]?")


def add_input_shape_argument(parser: argparse.ArgumentParser, action: str = "answer for") -> None:
    parser.add_argument(
        "--input-shape",
        metavar="NAME=SHAPE",
        type=_parse,
        action="append",
        default=[],
        help=f"{action} this size of an input, given by name or position: image=1,224,224,3 "
        "or 0=1x224x224x3; repeatable",
    )


def _parse(text: str) -> tuple[str | None, list[int]]:
    name, equals, sizes = typed_name(text).rpartition("=")
    match = _SHAPE.fullmatch(sizes.strip().lower())
    if match is None or not (equals or match[1]):
        raise argparse.ArgumentTypeError(
            f"expected a name or position and real sizes, as in image=1,224,224,3, not {text!r}"
        )
    return name if equals else None, [int(size) for size in re.findall("[0-9]+", match[1])]


def resized(model: OpenedModel, given: list[tuple[str | None, list[int]]]) -> OpenedModel:
    """The model with the shapes of --input-shape. A shape alone is for a model's only input."""
    if not given:
        return model
    from .._model.input_shapes import resolve_shapes

    shapes: dict[str, list[int]] = {}
    for name, sizes in given:
        if name is None and not (model.subgraphs and len(model.subgraphs[0].inputs) == 1):
            raise ModelError(
                f"{printable(model.name)} does not have just one input. "
                "Say which one is meant: --input-shape NAME=SHAPE."
            )
        key = "0" if name is None else name
        if shapes.setdefault(key, sizes) != sizes:
            raise ModelError(f"--input-shape gives input {key!r} two shapes. Give it one.")
    try:
        return model.with_shapes(resolve_shapes(model, shapes))
    except ValueError as error:
        raise ModelError(str(error)) from None
