"""Writes out what a model or a container holds: weights, packed files and members."""

from __future__ import annotations

import io
import json
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._base.errors import ModelError, ReadError, printable
from .._base.files import create_file
from .._base.interrupt import unwinding
from .._base.layout import tensor_label
from .._core import Extraction, Region
from .._model.lazy import model_of, place_of
from .._model.opened import OpenedModel
from .._model.tensor import Tensor, TensorType, stored_values
from .._sources.containers import choose_model, members
from .._sources.member import Member
from .._sources.urls import download
from .._sources.window import Window
from .._sources.zip import zip_members
from .folder import FileNames, filling

INDEX = "index.json"
_MAX_STRING_PADDING = 64 << 20
_FREE_VALUES = 1 << 26
_VALUES_PER_BYTE = 64
_NOT_ASCII = re.compile(r"[^\0-\x7f]+")

Entry = dict[str, Any]
Track = Callable[[Sequence[Any], str], Iterable[Any]]  # yields the items, and may show progress


class Extracted(NamedTuple):
    files: int
    problems: list[str]


class _Outcome(NamedTuple):
    file: str | None = None
    dtype: str | None = None
    error: str | None = None


def extract(
    window: Window, directory: str, *, member: str | None, dequantize: bool, track: Track
) -> Extracted:
    if member is not None:
        window = choose_model(window, member)
    found = members(window)
    only_model = (
        None if found else OpenedModel(window)
    )  # bad input is refused before anything is made
    with (
        unwinding(),
        filling(directory, ["members", "weights", "files", INDEX]) as root,
        TemporaryFile(dir=root) as models,
    ):
        download(only_model.regions if only_model else [window.data])
        writer = _Writer(root, models, dequantize, track)
        if only_model is not None:
            writer.write_model(only_model, window, None, "")
        writer.write_members(found)
        _write_index(root / INDEX, writer.members, models)
    return Extracted(writer.files, writer.problems)


class _Writer:
    def __init__(self, root: Path, models: IO[bytes], dequantize: bool, track: Track) -> None:
        """`models` takes their part of the index, which has to wait for that of the members."""
        self._models = models
        self._root, self._dequantize, self._track = str(root), dequantize, track
        self._names: defaultdict[str, FileNames] = defaultdict(FileNames)
        self.members: list[Entry] = []
        self.problems: list[str] = []
        self.files = 0
        self._sections: set[int] = set()
        self._values_left = _FREE_VALUES
        self._padding_left = _MAX_STRING_PADDING  # of all tensors; it grows with each model

    def write_members(self, found: list[Member]) -> None:
        for member in self._track(found, "Members"):
            entry, window = self._copy(member, "members")
            self.members.append(entry)
            if window is None or not member.is_model:
                continue
            try:
                model = OpenedModel(window)
            except ReadError:
                raise
            except ModelError as error:
                entry["error"] = self._note(str(error))
            else:
                self.write_model(model, window, member.name, entry["file"].removeprefix("members"))

    def write_model(
        self, model: OpenedModel, window: Window, member: str | None, subfolder: str
    ) -> None:
        extraction = model.core.extraction(self._dequantize)
        self._reserve(model, window, extraction)
        outcomes: list[_Outcome] = []
        for graph, index, first in self._track(extraction.constants(), "Weights"):
            tensor = Tensor(model, graph, index)
            # A failure names its tensor, so it is not shared, unless finding it again is slow.
            is_repeat = first < len(outcomes)
            if is_repeat and (outcomes[first].file or tensor.dtype == TensorType.STRING):
                outcomes.append(outcomes[first])
            else:
                outcomes.append(self._save(tensor, "weights" + subfolder))
        files, failure = [], None
        try:
            packed = zip_members(window)
        except ReadError:
            raise
        except ModelError as error:
            failure = self._note(str(error))
        else:
            files = [self._copy(file, "files" + subfolder)[0] for file in packed]
        write, comma = self._models.write, ",\n" if self._models.tell() else ""
        write(f'{comma}{{"member":{json.dumps(member)},"tensors":[\n'.encode())
        with model.answering():
            extraction.write_index(outcomes, write)
        write(f'\n],"files":{_lines(files)},"error":{json.dumps(failure)}}}'.encode())

    def _reserve(self, model: OpenedModel, window: Window, extraction: Extraction) -> None:
        """Limits the output, since many tensors can read one buffer and each gets a file."""
        size = model.facts["input_bytes"]
        # A bundle's models may share a weights section, which raises the limits only once.
        sections = (window.weight_sections or [])[:1]
        is_shared = any(id(section) in self._sections for section in sections)
        self._sections.update(map(id, sections))
        allowance = _VALUES_PER_BYTE * (len(window.data) if is_shared else size)
        self._values_left += allowance
        self._padding_left += allowance
        self._values_left -= extraction.value_count(_FREE_VALUES + _VALUES_PER_BYTE * size)
        if self._values_left < 0:
            raise ModelError(
                f"{printable(model.name)} has constants that expand past the limit of "
                f"{_FREE_VALUES:,} values and {_VALUES_PER_BYTE} for each byte. "
                "Read those that you need with Tensor.numpy()."
            )

    def _save(self, tensor: Tensor, folder: str) -> _Outcome:
        label = tensor_label(*place_of(tensor))
        try:
            kind, values = self._values(tensor)
        except ReadError:
            raise
        except (ValueError, MemoryError) as error:
            reason = str(error) or "out of memory"
            where = "" if label in reason else f"{label}: "
            self._note(f"{printable(model_of(tensor).name)}: {where}{printable(reason)}")
            return _Outcome(error=reason)
        name = f"{label.replace('#', '')}-{tensor.name}".rstrip("-") + ".npy"
        header, dtype = _npy_header(kind, tensor.shape)
        return _Outcome(self._create(folder, name, memoryview(header), values), dtype)

    def _values(self, tensor: Tensor) -> tuple[np.dtype[Any], memoryview | Region]:
        kind, values = stored_values(tensor, self._dequantize)
        if isinstance(values, list):
            array = self._without_objects(np.array(values, object))
            return array.dtype, array.view(np.uint8).data
        return np.dtype(kind.lower()), memoryview(values) if isinstance(values, bytes) else values

    def _without_objects(self, array: NDArray[Any]) -> NDArray[Any]:
        """Strings at a fixed width, since loading an array of objects takes pickle."""
        sizes = [len(item) for item in array.flat]
        padding = max(sizes, default=0) * len(sizes) - sum(sizes)
        if padding > min(self._padding_left, _MAX_STRING_PADDING):
            raise ValueError(
                "its strings differ too much in length for .npy: the padding is past the limit. "
                "Use Tensor.numpy()."
            )
        if any(item.endswith(b"\0") for item in array.flat):
            raise ValueError("a string ends in a zero byte, which .npy drops. Use Tensor.numpy().")
        self._padding_left -= padding
        return array.astype(np.bytes_)

    def _copy(self, member: Member, folder: str) -> tuple[Entry, Window | None]:
        entry: Entry = {"name": member.name, "size": member.size, "file": None, "error": None}
        try:
            window = member.open()
        except ReadError:
            raise
        except ModelError as error:
            return entry | {"error": self._note(str(error))}, None
        needs_suffix = member.is_model and not member.name.lower().endswith(".tflite")
        name = f"{member.name}.tflite" if needs_suffix else member.name
        entry["file"] = self._create(folder, name, window.data)
        return entry, window

    def _create(self, folder: str, name: str, *parts: memoryview | Region) -> str:
        if folder not in self._names:
            os.makedirs(f"{self._root}/{folder}")
        path = f"{folder}/{self._names[folder].claim(name)}"
        create_file(f"{self._root}/{path}", *parts)
        self.files += 1
        return path

    def _note(self, problem: str) -> str:
        self.problems.append(problem)
        return problem


@lru_cache(maxsize=1024)
def _npy_header(dtype: np.dtype[Any], shape: tuple[int, ...]) -> tuple[bytes, str]:
    """With the type's name. Making either takes longer than writing a small file does."""
    header = io.BytesIO()
    fields = {"descr": dtype.str, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(header, fields)
    return header.getvalue(), str(dtype)


def _write_index(path: Path, members: list[Entry], models: IO[bytes]) -> None:
    """In ASCII, so that it reads the same in any encoding."""
    models.seek(0)
    with path.open("w", encoding="ascii") as index:
        index.write(f'{{"members":{_lines(members)},"models":[\n')
        for line in map(bytes.decode, models):
            index.write(line if line.isascii() else _NOT_ASCII.sub(_escaped, line))
        index.write("\n]}\n")


def _escaped(match: re.Match[str]) -> str:
    return json.dumps(match[0]).strip('"')


def _lines(entries: list[Entry]) -> str:
    return "[\n" + ",\n".join(map(json.dumps, entries)) + "\n]"
