"""The shape of a command that asks one question of a model or a bundle."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from .._base.errors import about
from .._model import load_window, open_bundle
from .common import add_json_argument, add_model_argument, open_input, print_answer, print_streamed
from .input_shape import add_input_shape_argument, resized

if TYPE_CHECKING:
    from .._core import Answer
    from .._model.opened import OpenedBundle, OpenedModel

T = TypeVar("T")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_argument(parser)
    add_json_argument(parser)


def add_shaped_arguments(parser: argparse.ArgumentParser) -> None:
    """For a question whose answer depends on the size of the inputs."""
    add_arguments(parser)
    add_input_shape_argument(parser)


def answer(
    args: argparse.Namespace, ask: Callable[[OpenedModel], Answer[T]], show: Callable[[T], str]
) -> int:
    model = load_window(open_input(args.model), args.member)
    model = resized(model, getattr(args, "input_shape", []))
    with about(model.name):
        return present(args, ask(model), show)


def bundle_of(args: argparse.Namespace) -> OpenedBundle:
    shapes = getattr(args, "input_shape", [])
    resize = (lambda model: resized(model, shapes)) if shapes else None
    return open_bundle(open_input(args.model), args.member, resize)


def present(args: argparse.Namespace, result: Answer[T], show: Callable[[T], str]) -> int:
    """Prints the answer as JSON or as a screen, and returns the exit status."""
    if args.json:
        print_streamed(result.write_json)
    else:
        print_answer(show(result.data()), end="")
    return 0 if result.is_fine() else 1
