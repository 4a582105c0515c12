"""Arguments, input and output that the commands share."""

import argparse
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, BinaryIO

from .._base.errors import printable
from .._base.files import protect, protected_as, replacing
from .._base.layout import listed
from .._base.streams import discard, standard_input, typed_name
from .._model import load_window
from .._model.opened import OpenedModel
from .._sources.urls import shown_name
from .._sources.window import Window, open_window

if TYPE_CHECKING:
    from .._model.targets import Target

_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan"}
_SEVERITY = r"(?m)^ *((error|warning|note)\[[a-z0-9-]+\])"


class UsageError(Exception):
    """The command cannot be carried out as given."""


def add_model_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a file, a URL, or - for standard input")
    add_member_argument(parser)


def add_member_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--member",
        metavar="NAME",
        type=typed_name,
        help="which model in a .task, .litertlm or other container, by name or position",
    )


def add_json_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the answer as JSON")


def add_target_argument(parser: argparse.ArgumentParser) -> None:
    from .._model.targets import ALL, describe_targets

    choices = listed([*describe_targets(), f"{ALL} (one table)"], "or")
    parser.add_argument("--target", action="append", default=[], help=f"{choices}; repeatable")


def read_targets(
    names: list[str],
    strict: bool = False,
    arena: int | None = None,
    min_delegated: float | None = None,
) -> "list[Target]":
    from .._model.targets import parse_targets

    try:
        return parse_targets(names, strict, arena, min_delegated)
    except ValueError as error:
        raise UsageError(str(error)) from None


def open_input(path: str) -> Window:
    return open_window(standard_input() if path == "-" else path)


def open_model(path: str, member: str | None = None) -> OpenedModel:
    return load_window(open_input(path), member)


def input_file(path: str) -> str:
    """The `type` of an argument that names a file to read, other than a model."""
    protect(path)
    return path


@contextmanager
def open_output(path: str | None) -> Iterator[BinaryIO]:
    if path is None or path == "-":
        yield sys.stdout.buffer
        return
    _refuse_output(path, protected_as(path))
    if _may_hold_model(path):  # as after `html *.tflite`
        _refuse_output(path, "a model or a container")
    with replacing(path) as file:
        yield file
        _refuse_output(path, protected_as(path))  # a model that was opened meanwhile may name it


def _refuse_output(path: str, role: str | None) -> None:
    if role:
        raise UsageError(f"{printable(path)} is {role}. Choose another name for the output.")


def _may_hold_model(path: str) -> bool:
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return False
    from .._sources.containers import may_hold_model

    with open(path, "rb") as file:  # opened by its path, it would count as an input
        return may_hold_model(open_window(file))


def discard_output() -> None:
    discard(sys.stdout)


def print_answer(text: str, end: str = "\n") -> None:
    """The command goes on if the reader has left, as `head` does, so that its status is true."""
    try:
        if sys.stdout.isatty() and re.search(_SEVERITY, text):
            _print_in_colour(text, end)
        else:
            print(text, end=end, flush=True)  # Ctrl-C does not flush
    except BrokenPipeError:
        discard_output()


def _print_in_colour(text: str, end: str) -> None:
    """rich knows the terminal, and honours NO_COLOR."""
    from rich.console import Console
    from rich.text import Text

    styled = Text(text)
    for match in re.finditer(_SEVERITY, text):
        styled.stylize(_COLOURS[match[2]], *match.span(1))
    Console(soft_wrap=True).print(styled, end=end)


def print_note(text: str) -> None:
    """The same for standard error, where there is no one to tell of any failure."""
    try:
        print(f"tflite-analyzer: {text}", file=sys.stderr)
    except OSError:
        discard(sys.stderr)


def print_streamed(write_to: Callable[[Callable[[bytes], object]], None]) -> None:
    """`print_answer` for UTF-8 that comes in parts, and may be too long to be worth holding."""
    try:
        sys.stdout.flush()
        write_to(sys.stdout.buffer.write)
        sys.stdout.buffer.write(b"\n")
    except BrokenPipeError:
        discard_output()


def describe_failure(error: BaseException) -> str:
    if isinstance(error, OSError) and error.strerror:
        name = printable(shown_name(str(error.filename)))
        if os.name == "nt" and {"*", "?"} & set(os.path.splitdrive(str(error.filename))[1]):
            return f"{name}: no file matches"
        if error.filename:
            return f"{name}: {error.strerror}"
        return error.strerror
    return "out of memory" if isinstance(error, MemoryError) else str(error)


def report_failure(error: BaseException) -> None:
    print_note(describe_failure(error))
