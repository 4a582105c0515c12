"""A remote file as the core's reader: it turns reads into few round trips, side by side."""

from __future__ import annotations

import tempfile
import threading
import weakref
from collections import OrderedDict, deque
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack
from typing import IO

from ..._base.layout import size
from ..._core import Region
from ..urls import Advance, Downloadable
from .http import CONNECTIONS
from .ranges import Ranges

Span = tuple[int, int]

HEAD_SIZE = 128 << 10
_BLOCK = 4096
_GAP = 16 << 10  # a batch's requests overlap, so another costs far less than a round trip
_CHUNK = 8 << 20
_PIECE = 1 << 20  # the longest request; many at once fill a link that one would not
_PIECES_AT_ONCE = 12  # of a download: enough for 1 Gbit/s at 100 ms
_LEAST_ALONE = 64 << 10  # a lone read costs a round trip, and the next is often close by
_KEPT_BLOCKS = (32 << 20) // _BLOCK


class RemoteFile(Downloadable):
    def __init__(self, ranges: Ranges) -> None:
        self._ranges = ranges
        self._lock = threading.Lock()
        self._blocks: OrderedDict[int, bytes] = OrderedDict()
        self._streak = (0, 0)  # of lone reads that each began where the last had ended
        self._downloads: list[tuple[int, int, IO[bytes]]] = []

    def region(self) -> Region:
        return Region.of_ranges(self._ranges.size, self, _BLOCK, _GAP, _CHUNK)

    def __call__(self, spans: list[Span]) -> list[bytes]:
        with self._lock:
            found = [self._at_hand(*span) for span in spans]
            wanted = {
                block
                for (start, end), part in zip(spans, found, strict=True)
                if part is None
                for block in _blocks_of(start, end)
            }
            blocks = {block: self._blocks[block] for block in wanted if block in self._blocks}
            missing = wanted - blocks.keys()
            if missing and len(spans) == 1:
                missing |= {each for each in self._around(*spans[0]) if each not in self._blocks}
        if missing:
            blocks |= self._fetch(sorted(missing))
        return [
            _join(blocks, *span) if part is None else part
            for span, part in zip(spans, found, strict=True)
        ]

    def _at_hand(self, start: int, end: int) -> bytes | None:
        if end <= len(self._ranges.head):
            return self._ranges.head[start:end]
        for first, last, file in self._downloads:
            if first <= start and end <= last:
                file.seek(start - first)
                return file.read(end - start)
        return None

    def _around(self, start: int, end: int) -> range:
        """What is worth having with a lone read. A streak, as of inflating, is read ahead of."""
        began, ended = self._streak
        began = began if began < start <= ended < end else start
        end = max(end + min(start - began, _CHUNK), start + _LEAST_ALONE // 2)
        end = min(end, self._ranges.size)
        self._streak = began, -(-end // _BLOCK) * _BLOCK
        return _blocks_of(max(0, min(start, end - _LEAST_ALONE)), end)

    def _fetch(self, missing: list[int]) -> dict[int, bytes]:
        spans: list[Span] = []
        for block in missing:
            start, end = block * _BLOCK, min((block + 1) * _BLOCK, self._ranges.size)
            if spans and start <= spans[-1][1] + _GAP and end <= spans[-1][0] + _PIECE:
                start = spans.pop()[0]
            spans.append((start, end))
        blocks = {}
        for (start, _), part in zip(spans, self._side_by_side(spans, CONNECTIONS), strict=True):
            for at in range(0, len(part), _BLOCK):
                blocks[(start + at) // _BLOCK] = part[at : at + _BLOCK]
        with self._lock:
            self._blocks.update(blocks)
            while len(self._blocks) > _KEPT_BLOCKS:
                self._blocks.popitem(last=False)
        return blocks

    def _side_by_side(self, spans: list[Span], most: int) -> Iterator[bytes]:
        """In order, with `most` requests under way."""
        pending: deque[Future[bytes]] = deque()
        for span in spans:
            if len(pending) == most:
                yield pending.popleft().result()
            pending.append(Future())
            # An executor's threads would hold up the exit after a fault or Ctrl-C.
            threading.Thread(target=self._read, args=(span, pending[-1]), daemon=True).start()
        while pending:
            yield pending.popleft().result()

    def _read(self, span: Span, result: Future[bytes]) -> None:
        try:
            result.set_result(self._ranges.read(*span))
        except Exception as error:
            result.set_exception(error)

    def has(self, start: int, end: int) -> bool:
        held = [(0, len(self._ranges.head)), *(each[:2] for each in self._downloads)]
        return any(first <= start and end <= last for first, last in held)

    def download(self, start: int, end: int, advance: Advance) -> None:
        """Into a temporary file, which serves any order of reads, and repeats."""
        spans = [(at, min(at + _PIECE, end)) for at in range(start, end, _PIECE)]
        try:
            with ExitStack() as unfinished:
                file = unfinished.enter_context(tempfile.TemporaryFile())
                for part in self._side_by_side(spans, _PIECES_AT_ONCE):
                    file.write(part)
                    advance(len(part))
                file.flush()
                weakref.finalize(self, unfinished.pop_all().close)
        except OSError as error:
            raise self._ranges.address.error(
                f"needs {size(end - start)} in the temporary folder: {error.strerror}. "
                "Set TMPDIR to a folder with room."
            ) from None
        self._downloads.append((start, end, file))


def _blocks_of(start: int, end: int) -> range:
    return range(start // _BLOCK, -(-end // _BLOCK))


def _join(blocks: dict[int, bytes], start: int, end: int) -> bytes:
    whole = b"".join(blocks[block] for block in _blocks_of(start, end))
    return whole[start % _BLOCK :][: end - start]
