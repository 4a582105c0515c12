"""Arguments, input and output that the commands share."""

import argparse
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from .._errors import printable
from .._files import replacing
from .._model import Model, load_window
from .._source import Window, open_window


class UsageError(Exception):
    """The command cannot be carried out as given."""


def add_model_argument(parser: argparse.ArgumentParser, nargs: str | None = None) -> None:
    parser.add_argument(
        "model", metavar="MODEL", nargs=nargs, help="a file, or - for standard input"
    )
    add_member_argument(parser)


def add_member_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--member", metavar="NAME", help="which model of a container, by name or position"
    )


def add_json_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the answer as JSON")


def add_target_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--target",
        action="append",
        default=[],
        help="litert, litert:VERSION (TensorFlow's numbering), micro, xnnpack or gpu; repeatable",
    )


def open_input(path: str) -> Window:
    return open_window(sys.stdin.buffer if path == "-" else path)


def open_model(path: str, member: str | None = None) -> Model:
    return load_window(open_input(path), member)


@contextmanager
def open_output(path: str | None, *inputs: str) -> Iterator[BinaryIO]:
    if path is None or path == "-":
        yield sys.stdout.buffer
        return
    if os.path.exists(path) and any(p != "-" and os.path.samefile(p, path) for p in inputs):
        raise UsageError(f"{printable(path)} is the input. Choose another name for the output.")
    with replacing(path) as file:
        yield file


def print_json(data: object) -> None:
    import json

    # JSON has no NaN or infinity: read them back as the strings that the core writes too.
    print(json.dumps(json.loads(json.dumps(data), parse_constant=str), indent=2))


def describe_failure(error: BaseException) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{printable(str(error.filename))}: " * bool(error.filename) + error.strerror
    return "out of memory" if isinstance(error, MemoryError) else str(error)


def report_failure(error: BaseException) -> None:
    print(f"tflite-analyzer: {describe_failure(error)}", file=sys.stderr)
