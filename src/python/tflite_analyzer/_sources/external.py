"""Finds the files that a model names for its weights, and never leaves the model's folder."""

from __future__ import annotations

import os
import re
import stat
import sys
from enum import IntEnum
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from .._base.errors import ReadError
from .._base.files import protect
from .._core import Region
from .file import changed, file_region
from .window import Origin, Window

if TYPE_CHECKING:
    from .keeper import Keeper

_MAX_FILES = 200  # each may be held open, and macOS allows a process 256
_MAX_NAME_BYTES = 1024
_SECTION_NAME = b"tflite_weights"  # what LiteRT-LM calls a model's TFLiteWeights section
# A path from the root, a step up, a drive, a stream or a separator of Windows, or a NUL.
_UNSAFE_NAME = re.compile(rb"\A/|(\A|/)\.\.(/|\Z)|[\\:\0]")
# No file has a NUL in its name, and Windows would ask another machine about a share.
_NOT_LOCAL = re.compile(rb"\0|\A[/\\]{2}")
_DESCRIPTOR_FOLDER = re.compile(r"/dev|/dev/fd|/proc/.*/fd")  # as of /dev/stdin
_OPEN_FLAGS = os.O_RDONLY | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)


class State(IntEnum):
    """As `ExternalFile::State` in the core."""

    READ = 0
    NO_FOLDER = 1
    REFUSED = 2
    MISSING = 3


class ExternalFile(NamedTuple):
    state: State
    reason: str = ""
    data: Region | None = None


_NO_FOLDER = ExternalFile(
    State.NO_FOLDER, "a model from bytes, standard input or an archive has no folder to look in"
)


class ExternalFiles:
    """The files of one model. Each is opened once, whatever names it goes by."""

    def __init__(self, model: Window, keeper: Keeper | None) -> None:
        self._model, self._keeper = model, keeper
        self._opened: dict[tuple[int, int], Region] = {}
        self.by_name: dict[bytes, ExternalFile] = {}

    def find(self, name: bytes) -> ExternalFile:
        if name not in self.by_name:
            self.by_name[name] = self._find(name)
        return self.by_name[name]

    def _find(self, name: bytes) -> ExternalFile:
        if self._model.weight_sections is not None:
            return self._from_bundle(name, self._model.weight_sections)
        if self._model.find_beside is None:
            self._protect(name)
        if not name or len(name) > _MAX_NAME_BYTES or _UNSAFE_NAME.search(name):
            return ExternalFile(State.REFUSED, "its name is not a path inside the model's folder")
        if self._model.path is None and self._model.find_beside is None:
            return _NO_FOLDER
        if len(self.by_name) >= _MAX_FILES:
            return ExternalFile(State.REFUSED, f"only {_MAX_FILES} files of a model are opened")
        try:
            if self._model.find_beside:
                return ExternalFile(State.READ, data=self._model.find_beside(os.fsdecode(name)))
            return self._from_folder(Path(self._model.path or ""), os.fsdecode(name))
        except ReadError:
            raise
        except (FileNotFoundError, NotADirectoryError):
            return ExternalFile(State.MISSING, "there is no such file in the model's folder")
        except (OSError, ValueError) as error:
            return ExternalFile(State.REFUSED, getattr(error, "strerror", None) or str(error))

    def _protect(self, name: bytes) -> None:
        """Wherever a runtime may look for it, even if we do not read it there."""
        if _NOT_LOCAL.search(name):
            return
        relative = name.decode(sys.getfilesystemencoding(), "surrogateescape")
        for folder in self._folders:
            protect(os.path.join(folder, relative), "a file that the model names for its weights")

    @cached_property
    def _folders(self) -> set[str]:
        """Of the model and of what it links to, or else the working directory."""
        path = self._model.path
        return {os.path.dirname(path), os.path.dirname(os.path.realpath(path))} if path else {""}

    def _from_folder(self, model: Path, name: str) -> ExternalFile:
        folder = model.parent.resolve(strict=True)
        if _DESCRIPTOR_FOLDER.fullmatch(str(folder)) or not model.is_file():
            return _NO_FOLDER
        status = (folder / name).stat()  # first, since it refuses a loop of links
        real = (folder / name).resolve(strict=True)
        # In a Hugging Face cache, the model and its files are all links into one other folder.
        # That is the model's own folder too: opened there, it could name the same files.
        if not real.is_relative_to(folder) and real.parent != model.resolve(strict=True).parent:
            return ExternalFile(State.REFUSED, "a symbolic link leads out of the model's folder")
        if not stat.S_ISREG(status.st_mode):  # opening a device or a pipe can act, or wait
            return ExternalFile(State.REFUSED, "it is not an ordinary file")
        identity = status.st_dev, status.st_ino
        if identity not in self._opened:
            self._opened[identity] = self._kept(_open(real, status), Origin.FILE)
        return ExternalFile(State.READ, data=self._opened[identity])

    def _from_bundle(self, name: bytes, sections: list[Region]) -> ExternalFile:
        if name != _SECTION_NAME:
            reason = f'a bundle supplies only the name "{_SECTION_NAME.decode()}"'
            return ExternalFile(State.REFUSED, reason)
        if not sections:
            reason = "the bundle has no TFLiteWeights section for this model"
            return ExternalFile(State.MISSING, reason)
        if len(sections) > 1:
            return ExternalFile(State.REFUSED, "several TFLiteWeights sections are for this model")
        return ExternalFile(State.READ, data=self._kept(sections[0], self._model.origin))

    def _kept(self, data: Region, origin: Origin) -> Region:
        return self._keeper.keep(data, origin) if self._keeper else data


def _open(path: Path, expected: os.stat_result) -> Region:
    descriptor = os.open(path, _OPEN_FLAGS)
    try:
        if not os.path.samestat(os.fstat(descriptor), expected):
            raise changed(str(path))
        return file_region(descriptor, str(path))
    finally:
        os.close(descriptor)
