"""Turns a path, URL, file object or buffer into a window of bytes, copying only what it must."""

from __future__ import annotations

import io
import os
import stat
from collections.abc import Callable
from enum import Enum, auto
from typing import IO, TYPE_CHECKING, NamedTuple, TypeAlias

from .._base.errors import ModelError, printable
from .._base.files import protect
from .._core import Region
from .file import file_region, fixed_region
from .urls import is_url, shown_name

if TYPE_CHECKING:
    from typing_extensions import Buffer

Source: TypeAlias = "str | os.PathLike[str] | IO[bytes] | Buffer"


class Origin(Enum):
    FIXED = auto()  # it needs no copy, however long it is used
    FILE = auto()  # it is held open, and a read raises `ReadError` once it has changed
    BORROWED = auto()  # the caller's buffer, which is ours for one call


class Window(NamedTuple):
    name: str  # how messages refer to it
    data: Region
    # Where a model's external weights may be: beside its file, or in its bundle.
    path: str | None = None
    weight_sections: list[Region] | None = None
    origin: Origin = Origin.FIXED
    # In the place of `path`. It takes a safe, relative name, and raises as `open` does.
    find_beside: Callable[[str], Region] | None = None
    packaging_faults: tuple[str, ...] = ()  # codes of findings about how its container holds it

    @property
    def is_model(self) -> bool:
        return has_model_identifier(self.data.read(0, 8))


def open_window(source: Source) -> Window:
    if is_url(source):
        from .remote.open import open_url

        name, data, find_beside = open_url(str(source))
        return Window(name, data, find_beside=find_beside)
    if isinstance(source, str | os.PathLike):
        return _open_path(os.fsdecode(source))
    try:
        view = memoryview(source)  # type: ignore[arg-type]
    except TypeError:
        return _open_file(source)  # type: ignore[arg-type]
    flat = view.cast("B") if view.c_contiguous and view.nbytes else memoryview(view.tobytes())
    origin = Origin.FIXED if isinstance(flat.obj, bytes) else Origin.BORROWED
    return Window("The input", Region.of_buffer(flat, origin is Origin.FIXED), origin=origin)


def _open_path(path: str) -> Window:
    if os.path.isdir(path):
        from .folder import describe_folder

        raise ModelError(f"{printable(path)} {describe_folder(path)}")
    protect(path)
    with open(path, "rb") as file:
        return _window_of(file, path, path)


def _open_file(file: IO[bytes]) -> Window:
    if isinstance(file, io.TextIOBase):
        raise TypeError("the file is open in text mode: open it with 'rb'")
    if not hasattr(file, "read"):
        raise TypeError(f"expected a path, a binary file or a buffer, not {type(file).__name__}")
    name = getattr(file, "name", None)
    if not (isinstance(name, str) and name):
        return _window_of(file, "The input", None)
    return _window_of(file, shown_name(name), name if _is_at(name, file) else None)


def _is_at(path: str, file: IO[bytes]) -> bool:
    """A file object's name need not be its path: standard input's is "<stdin>"."""
    try:
        return os.path.samestat(os.stat(path), os.fstat(file.fileno()))
    except (AttributeError, OSError, ValueError):
        return False


def _window_of(file: IO[bytes], name: str, path: str | None) -> Window:
    """The bytes from the file's position on."""
    # A decompressing file has a descriptor too, but not of the bytes that it yields.
    if isinstance(getattr(file, "raw", file), io.FileIO):
        if file.writable():
            file.flush()
        if stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            data = file_region(file.fileno(), path).part(file.tell())
            return Window(name, data, path, origin=Origin.FILE)
    return Window(name, fixed_region(file.read()), path)


def has_model_identifier(data: bytes | memoryview) -> bool:
    return data[4:8] == b"TFL3"
