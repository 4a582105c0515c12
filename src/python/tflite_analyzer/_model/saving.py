"""Writes a model that the core has made, for `fix` and `edit`."""

from __future__ import annotations

import errno
import os
import re
from typing import TYPE_CHECKING, BinaryIO

from .._base.errors import ModelError, printable
from .._base.files import chunks, is_partial, protected_as, replacing
from .._sources.c_array import may_spell_model
from .._sources.containers import is_archive
from .._sources.file import brief_region
from .._sources.window import Window
from .opened import OpenedModel

if TYPE_CHECKING:
    from .._core import Region

_C_SUFFIXES = (".c", ".cc", ".cpp", ".h")
_HEAD_BYTES = 1 << 17
_ROW_BYTES = 16
_CACHED_CHUNK = 1 << 20  # it is still in the CPU's cache when it is written


def check_output(path: str | os.PathLike[str], source: OpenedModel) -> None:
    """Raises `OSError` if the output would destroy or misname a file. Call it before long work."""
    name = os.fsdecode(path)
    if role := protected_as(name, source.files) or _what_would_be_lost(name):
        raise OSError(errno.EEXIST, f"it is {role}. Choose another name for the output.", name)
    if name.lower().endswith(".litertlm"):
        problem = "the output is a plain model, and no bundle. End its name in .tflite."
        raise OSError(errno.EINVAL, problem, name)


def _what_would_be_lost(name: str) -> str | None:
    """An earlier result is a plain model or an array, and neither of these."""
    if not (os.path.isfile(name) and os.access(name, os.R_OK)):
        return None
    with open(name, "rb") as file:
        head = file.read(_HEAD_BYTES)
    if is_archive(head):
        return "a bundle or another archive"
    if name.lower().endswith(_C_SUFFIXES) and head and not may_spell_model(head):
        return "source code that holds no model"
    return None


def save_model(result: Region, path: str | os.PathLike[str], source: OpenedModel) -> None:
    """Streams `result`, which was made from `source`. The file appears whole or not at all.

    A path that ends as C source does gets an array. Raises `OSError` or `ModelError`.
    """
    name = os.fsdecode(path)
    check_output(name, source)
    source.download()
    stem, suffix = os.path.splitext(os.path.basename(name))
    is_array = suffix.lower() in _C_SUFFIXES
    with replacing(name) as file:
        can_reopen = is_partial(file) and not is_array
        if not can_reopen:
            _verify(Window(name, result), source)
        if is_array:
            _write_array(file, result, stem, suffix.lower())
        else:
            file.writelines(chunks(result, _CACHED_CHUNK))
        if can_reopen:
            file.flush()
            with brief_region(file.name) as written:
                _verify(Window(name, written), source)


def _verify(written: Window, source: OpenedModel) -> None:
    """What was wrong with the source may stay wrong."""
    result = OpenedModel(written)
    with result.answering():
        errors = [each for each in result.core.verify() if each["severity"] == "error"]
    if not errors:
        return
    with source.answering():
        known = {each["code"] for each in source.core.verify()}
    if fresh := next((each for each in errors if each["code"] not in known), None):
        raise ModelError(
            f"{printable(written.name)} was not written, because it would be invalid: "
            f"{fresh['place']}: {fresh['message']}. If no option that you gave explains that, "
            "please report it."
        )


def _write_array(file: BinaryIO, data: Region, stem: str, suffix: str) -> None:
    name = "g_" + re.sub("[^0-9A-Za-z]+", "_", stem).strip("_")
    # In C++, `const` alone hides a name from other files. In a header that is what is wanted.
    linkage = {".c": "", ".h": "static "}.get(suffix, "extern ")
    include = (
        "#ifndef __cplusplus\n#include <stdalign.h>\n#endif\n\n" if suffix in (".c", ".h") else ""
    )
    file.write(f"{include}alignas(16) {linkage}const unsigned char {name}[] = {{\n".encode())
    for chunk in chunks(data, _CACHED_CHUNK):
        rows = (chunk[at : at + _ROW_BYTES].hex(" ") for at in range(0, len(chunk), _ROW_BYTES))
        file.write("".join(f"  0x{row.replace(' ', ', 0x')},\n" for row in rows).encode())
    file.write(f"}};\n{linkage}const unsigned int {name}_len = {len(data)};\n".encode())
