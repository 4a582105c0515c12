"""Turns a path, file object or buffer into a window of bytes, copying only what it must."""

from __future__ import annotations

import io
import mmap
import os
import stat
from collections.abc import Callable
from typing import IO, TYPE_CHECKING, NamedTuple, TypeAlias

from .._base.errors import ModelError, printable
from .._base.files import protect
from .._core import Region

if TYPE_CHECKING:
    from typing_extensions import Buffer

Source: TypeAlias = "str | os.PathLike[str] | IO[bytes] | Buffer"
ReadFile = Callable[[int, str | None], memoryview]  # all of a file, from its descriptor and path


class Window(NamedTuple):
    name: str  # how messages refer to it
    data: memoryview
    # Where a model's external weights may be: beside its file, or in its bundle.
    path: str | None = None
    weight_sections: list[memoryview] | None = None


def region_of(data: memoryview) -> Region:
    return Region.of_buffer(data, isinstance(data.obj, bytes))


def map_file(descriptor: int, _path: str | None) -> memoryview:
    position = os.lseek(descriptor, 0, os.SEEK_CUR)
    mapping = mmap.mmap(descriptor, 0, access=mmap.ACCESS_READ)
    os.lseek(descriptor, position, os.SEEK_SET)  # on Windows, mapping rewinds the file
    return memoryview(mapping)


def open_window(source: Source, read_file: ReadFile = map_file) -> Window:
    if isinstance(source, str | os.PathLike):
        return _open_path(os.fsdecode(source), read_file)
    try:
        view = memoryview(source)  # type: ignore[arg-type]
    except TypeError:
        return _open_file(source, read_file)  # type: ignore[arg-type]
    flat = view.cast("B") if view.c_contiguous and view.nbytes else memoryview(view.tobytes())
    return Window("The input", flat)


def _open_path(path: str, read_file: ReadFile) -> Window:
    if os.path.isdir(path):
        from .folder import describe_folder

        raise ModelError(f"{printable(path)} {describe_folder(path)}")
    protect(path)
    with open(path, "rb") as file:
        return Window(path, _read(file, path, read_file), path)


def _open_file(file: IO[bytes], read_file: ReadFile) -> Window:
    if isinstance(file, io.TextIOBase):
        raise TypeError("the file is open in text mode: open it with 'rb'")
    if not hasattr(file, "read"):
        raise TypeError(f"expected a path, a binary file or a buffer, not {type(file).__name__}")
    name = getattr(file, "name", None)
    if not (isinstance(name, str) and name):
        return Window("The input", _read(file, None, read_file))
    path = name if _is_at(name, file) else None
    return Window(name, _read(file, path, read_file), path)


def _is_at(path: str, file: IO[bytes]) -> bool:
    """A file object's name need not be its path: standard input's is "<stdin>"."""
    try:
        return os.path.samestat(os.stat(path), os.fstat(file.fileno()))
    except (AttributeError, OSError, ValueError):
        return False


def _read(file: IO[bytes], path: str | None, read_file: ReadFile) -> memoryview:
    """The bytes from the file's position on."""
    # A decompressing file has a descriptor too, but not of the bytes that it yields.
    if isinstance(getattr(file, "raw", file), io.FileIO):
        if file.writable():
            file.flush()
        status = os.fstat(file.fileno())
        if stat.S_ISREG(status.st_mode) and status.st_size:
            return read_file(file.fileno(), path)[file.tell() :]
    return memoryview(file.read())


def has_model_identifier(data: bytes | memoryview) -> bool:
    return data[4:8] == b"TFL3"
