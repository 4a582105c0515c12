"""Reads the labels that `edit` is given, and packs them with a model's other files."""

from __future__ import annotations

import errno
import io
import os
import zipfile
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, TypeAlias

from .._base.errors import printable
from .._base.files import protect, protected_as
from .._base.text import decode_text
from .._sources.urls import local_path
from .metadata import packed_files, read_packed_files

if TYPE_CHECKING:
    from .opened import OpenedModel

LabelSource: TypeAlias = "str | os.PathLike[str] | Iterable[str]"

_MAX_FILE_BYTES = 4 << 20


class ChoiceError(ValueError):
    """What was asked of `edit` is wrong for any model."""


def label_lines(source: LabelSource, output: str | os.PathLike[str]) -> list[str]:
    """From the first label to the last, without the spaces around each."""
    if isinstance(source, str | os.PathLike):
        return _read_lines(os.fsdecode(source), os.fsdecode(output))
    names = list(source)
    if not all(isinstance(name, str) for name in names):
        raise TypeError("labels must be a file's path, or a list of names")
    if not names or any(len(name.strip().splitlines()) != 1 for name in names):
        raise ChoiceError("labels must be names of one line each, and not blank")
    return [name.strip() for name in names]


def _read_lines(path: str, output: str) -> list[str]:
    protect(path, "the label file")
    if role := protected_as(output, [path]):
        raise OSError(errno.EEXIST, f"it is {role}. Choose another name for the output.", output)
    with open(local_path(path), "rb") as file:
        data = file.read(_MAX_FILE_BYTES + 1)
    remedy = "Save it as UTF-8 text, with one label a line."
    if len(data) > _MAX_FILE_BYTES:
        raise ChoiceError(f"{printable(path)} is past the limit of {_MAX_FILE_BYTES:,} bytes.")
    text = decode_text(data)
    for number, line in enumerate(text.splitlines(), 1):
        if "\ufffd" in line or "\0" in line:
            raise ChoiceError(f"line {number} of {printable(path)} is not UTF-8 text. {remedy}")
    if not text.strip():
        raise ChoiceError(f"{printable(path)} holds no labels. {remedy}")
    return [line.strip() for line in text.strip().splitlines()]


def core_labels(
    model: OpenedModel, lines: list[str]
) -> tuple[int, dict[str, int], Callable[[str, list[str]], bytes]]:
    """The core's `Labels`."""
    labels = [line for line in lines if line]
    members = packed_files(model)

    def pack(name: str, dropped: list[str]) -> bytes:
        kept = (each for each in members.values() if each.name not in dropped)
        files = {each.name: each.open().data.read() for each in kept}
        files[name] = "".join(f"{label}\n" for label in labels).encode()
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for each, data in files.items():
                # Stored, as MediaPipe demands. The date is fixed, so that builds repeat.
                archive.writestr(zipfile.ZipInfo(each), data)
        return packed.getvalue()

    counts = {name: len(own or ()) for name, _, own, *_ in read_packed_files(model)[0]}
    return len(labels), counts, pack
