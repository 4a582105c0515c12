"""Lists a zip's entries. Stored ones are looked at in place, and deflated ones on demand."""

from __future__ import annotations

import io
import struct
import zipfile
import zlib
from bisect import bisect_right
from collections.abc import Iterable
from functools import partial

from .._base.errors import ModelError, ReadError, printable
from .file import fixed_region
from .member import Member, limit_member_count, member_label, member_window
from .window import Window, has_model_identifier

MAX_INFLATED_BYTES = 1 << 30
_MAX_DIRECTORY_BYTES = 8 << 20
_CHUNK = 1 << 20
_HEAD_SIZE = 4096
_TAIL_SIZE = (1 << 16) + 128  # the records that end a zip, and the longest comment
_HEADER_SLACK = 512  # for an entry's own header, besides its name
_LOCAL_HEADER = struct.Struct("<26xHH")  # ends with the lengths of the name and the extra field
_ENCRYPTED = 1
_UNPACK = "Unpack the archive and pass the file itself."
# What zipfile raises for bytes that it cannot follow.
_COMPILED_FOR_ANDROID = ("classes.dex", "resources.arsc")
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    struct.error,
    EOFError,
    NotImplementedError,
    OSError,
    OverflowError,
    ValueError,
)


def zip_members(window: Window, start: int | None = None) -> list[Member]:
    """The files of the zip that `window` ends with, or none if it ends with no zip.

    With `start`, the window is known to be a zip whose first entry is at that byte.
    """
    file = _WindowFile(window)
    file.prefetch([(len(window.data) - _TAIL_SIZE, len(window.data))])
    try:
        if start is None and not zipfile.is_zipfile(file):
            return []
        archive = zipfile.ZipFile(file)
    except ModelError:
        raise
    except _DAMAGE:
        raise _damaged(window, "the zip's list of members cannot be read") from None
    entries = archive.infolist()
    limit_member_count(window, len(entries))
    # A bundle that is cut short may end with the zip of one of its own members.
    if start is not None and min((e.header_offset for e in entries), default=start) != start:
        raise _damaged(window, "the zip's list of members does not match its start")
    if sum(entry.compress_size for entry in entries) > len(window.data):
        raise _damaged(window, "the zip's members add up to more than its size")
    files = [entry for entry in entries if not entry.filename.endswith("/")]
    file.prefetch(map(_head_range, files))
    found = [_member(file, archive, entry) for entry in files]
    return list(map(_as_asset, found)) if _is_apk(found) else found


def _is_apk(found: list[Member]) -> bool:
    """An AAR or an app bundle is packed again before it is installed. Neither has these on top."""
    names = {each.name for each in found}
    return "AndroidManifest.xml" in names and not names.isdisjoint(_COMPILED_FOR_ANDROID)


def _as_asset(member: Member) -> Member:
    if not (member.is_model and member.is_deflated and member.name.startswith(("assets/", "res/"))):
        return member
    faults = ("apk-compressed",)
    return member._replace(open=lambda: member.open()._replace(packaging_faults=faults))


def _head_range(entry: zipfile.ZipInfo) -> tuple[int, int]:
    header = len(entry.filename) + _HEADER_SLACK
    return entry.header_offset, entry.header_offset + header + min(entry.compress_size, _HEAD_SIZE)


def _peek(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, size: int) -> bytes:
    if _unsupported(entry):
        return b""
    try:
        with archive.open(entry) as file:
            return file.read(size)
    except ReadError:
        raise
    except _DAMAGE:
        return b""  # opening this member reports it, and the others stay usable


def _member(file: _WindowFile, archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Member:
    peek = partial(_peek, archive, entry)
    head = peek(_HEAD_SIZE)
    # The name counts too, so that a broken model is reported and not passed over.
    base = entry.filename.rpartition("/")[2]
    named_model = base.lower().endswith(".tflite") and not base.startswith("._")  # macOS's extras
    is_model = has_model_identifier(head) or named_model
    opener = partial(_open, file, archive, entry)
    deflated = entry.compress_type == zipfile.ZIP_DEFLATED
    member = Member(entry.filename, entry.file_size, is_model, opener, head, deflated, peek)
    return member._replace(stored_size=entry.compress_size)


def _unsupported(entry: zipfile.ZipInfo) -> str | None:
    if entry.flag_bits & _ENCRYPTED:
        return "is encrypted"
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return f"is compressed by zip method {entry.compress_type}, and only deflate is read"
    return None


def _open(whole: _WindowFile, archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Window:
    window = whole.window
    label = member_label(window, entry.filename)
    stored = entry.compress_type == zipfile.ZIP_STORED
    if reason := _unsupported(entry):
        raise ModelError(f"{printable(label)} {reason}. {_UNPACK}")
    if not stored and entry.file_size > MAX_INFLATED_BYTES:
        raise ModelError(
            f"{printable(label)} would inflate to {entry.file_size:,} bytes, past the limit of "
            f"{MAX_INFLATED_BYTES:,}. {_UNPACK}"
        )
    try:
        with archive.open(entry) as file:  # checks the entry's own header
            if stored:
                header = whole.read_at(entry.header_offset, _LOCAL_HEADER.size)
                begin = entry.header_offset + len(header) + sum(_LOCAL_HEADER.unpack(header))
                opened = member_window(window, entry.filename, begin, begin + entry.compress_size)
            else:
                inflated = bytearray()
                while chunk := file.read(_CHUNK):  # zipfile stops at the stated size
                    inflated += chunk
                opened = Window(label, fixed_region(inflated))
    except ReadError:
        raise
    except _DAMAGE:
        raise _damaged(window, f"its member {entry.filename!r} cannot be read") from None
    if len(opened.data) != entry.file_size:
        raise _damaged(window, f"its member {entry.filename!r} is not of its stated size")
    return opened


def _damaged(window: Window, reason: str) -> ModelError:
    if not any(window.data.read(max(len(window.data) - _HEAD_SIZE, 0))):
        reason += ". It ends in zeros, as an unfinished download does"
    return ModelError(
        f"{printable(window.name)} is cut short (truncated) or damaged: {reason}. "
        "Download or copy it again."
    )


class _WindowFile(io.RawIOBase):
    """A window as a file, which spares zipfile's many small reads a round trip each."""

    def __init__(self, window: Window) -> None:
        self.window = window
        self._position = 0
        self._starts: list[int] = []
        self._parts: list[bytes] = []

    def prefetch(self, ranges: Iterable[tuple[int, int]]) -> None:
        """Reads these in one batch, and keeps them in the place of the last."""
        size = len(self.window.data)
        merged: list[tuple[int, int]] = []
        for start, end in sorted((max(start, 0), min(end, size)) for start, end in ranges):
            if merged and start <= merged[-1][1]:
                merged[-1] = merged[-1][0], max(end, merged[-1][1])
            elif start < end:
                merged.append((start, end))
        self._starts, self._parts = [start for start, _ in merged], self._fetch(merged)

    def read_at(self, start: int, size: int) -> bytes:
        if (index := bisect_right(self._starts, start) - 1) >= 0:
            offset = start - self._starts[index]
            if offset + size <= len(self._parts[index]):
                return self._parts[index][offset : offset + size]
        return self._fetch([(start, start + size)])[0]

    def _fetch(self, ranges: list[tuple[int, int]]) -> list[bytes]:
        try:
            return self.window.data.read_ranges(ranges)
        except OSError as error:  # zipfile would take it for damage
            raise ReadError(f"{printable(self.window.name)}: {error.strerror}") from None

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, len(self.window.data))[whence]
        if position < 0:
            raise OSError("seek before the start")
        self._position = position
        return position

    def read(self, size: int = -1) -> bytes:
        rest = max(len(self.window.data) - self._position, 0)
        size = rest if size < 0 else min(size, rest)
        if size > _MAX_DIRECTORY_BYTES:  # zipfile reads nothing else in one piece
            raise ModelError(
                f"{printable(self.window.name)} has a list of members past the limit of "
                f"{_MAX_DIRECTORY_BYTES:,} bytes. {_UNPACK}"
            )
        part = self.read_at(self._position, size) if size else b""
        self._position += size
        return part
