"""An open file as a region, which gives the bytes that the file had when opened, or raises."""

from __future__ import annotations

import io
import os
import sys
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from .._base.errors import ReadError, printable
from .._core import Region

_CLOCK_TICK = 0.02  # seconds; two writes within one can leave a file with the same times
_LINUX_FILE_CLOCK = 5  # CLOCK_REALTIME_COARSE
_HAS_PREAD = sys.platform != "win32"


def file_region(descriptor: int, path: str | None) -> Region:
    """All of an ordinary file. The region has a descriptor of its own, and moves no position."""
    return _OpenFile(descriptor, path).region()


@contextmanager
def brief_region(path: str) -> Iterator[Region]:
    """Closed at the end, whatever still refers to it: Windows cannot remove an open file."""
    with open(path, "rb") as opened:
        file = _OpenFile(opened.fileno(), path)
    with closing(file):
        yield file.region()


def fixed_region(data: bytes | bytearray) -> Region:
    """Of bytes that nobody will change."""
    return Region.of_buffer(memoryview(data), True)


def changed(name: str) -> ReadError:
    return ReadError(
        f"{printable(name)} has changed since it was opened. "
        "When it is fully written, load it or run the command again."
    )


class _OpenFile:
    def __init__(self, descriptor: int, path: str | None) -> None:
        self.descriptor = os.dup(descriptor)
        self.close = weakref.finalize(self, os.close, self.descriptor)
        self._name = path or "The input"
        self._path = os.path.abspath(path) if path else ""
        self._lock = threading.RLock()
        self._status = os.fstat(descriptor)
        self._place = self._place_of(self._status)
        self._has_changed = False
        self.size = self._status.st_size
        _await_next_tick(self._status.st_ctime_ns)
        _await_write(descriptor)

    def region(self) -> Region:
        if self.size == 0:  # as those in /proc claim, and as one is that is about to be written
            return fixed_region(self.read_all())
        if sys.platform != "win32" and _HAS_PREAD:
            return Region.of_file(self.descriptor, self.size, self.check)
        return Region.of_ranges(self.size, self.fetch)

    def check(self, is_short: bool = False) -> None:
        """Follows each read: a writer sets the file's times before it changes a byte."""
        with self._lock:
            if self._has_changed or is_short or not self._is_same():
                self._has_changed = True
                raise changed(self._name)

    def fetch(self, ranges: list[tuple[int, int]]) -> list[bytes]:
        with self._lock:
            parts = [self._read(start, end - start) for start, end in ranges]
        self.check(sum(map(len, parts)) != sum(end - start for start, end in ranges))
        return parts

    def read_all(self) -> bytes:
        data = self._read(0, -1)
        self.check()
        return data

    def _read(self, start: int, size: int) -> bytes:
        position = os.lseek(self.descriptor, 0, os.SEEK_CUR)  # the caller's file shares it
        try:
            with io.BufferedReader(io.FileIO(self.descriptor, closefd=False), 1) as file:
                file.seek(start)
                return file.read(size)
        finally:
            os.lseek(self.descriptor, position, os.SEEK_SET)

    def _is_same(self) -> bool:
        old, new = self._status, os.fstat(self.descriptor)
        if (old.st_size, old.st_mtime_ns) != (new.st_size, new.st_mtime_ns):
            return False
        if old.st_ctime_ns == new.st_ctime_ns:
            return True
        # A writer can put the modification time back, as `cp -p` does, but not this one. Moving,
        # linking or deleting the file sets it too, and is harmless.
        place = self._place_of(new)
        if place == self._place:
            return False
        self._status, self._place = new, place
        return True

    def _place_of(self, status: os.stat_result) -> tuple[int, bool]:
        with suppress(OSError):
            return status.st_nlink, os.path.samestat(status, os.stat(self._path))
        return status.st_nlink, False


def _await_next_tick(changed_ns: int) -> None:
    """So that any later write gives the file another time."""
    while 0 <= time.time_ns() - changed_ns < _CLOCK_TICK * 1e9:
        if sys.platform == "linux" and time.clock_gettime_ns(_LINUX_FILE_CLOCK) > changed_ns:
            return
        time.sleep(0.001)


def _await_write(descriptor: int) -> None:
    """A write that is under way has set the times already. Linux makes this seek wait for it."""
    if sys.platform == "linux":
        with suppress(OSError):
            position = os.lseek(descriptor, 0, os.SEEK_CUR)
            os.lseek(descriptor, 0, os.SEEK_DATA)
            os.lseek(descriptor, position, os.SEEK_SET)
