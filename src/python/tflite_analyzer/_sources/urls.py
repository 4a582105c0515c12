"""What local use has to know of URLs. The folder `remote` has the rest, and needs an extra."""

from __future__ import annotations

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

from .._base.errors import ProfileError, printable
from .._core import Region

Advance = Callable[[int], object]  # by this many bytes
Watcher = Callable[[int], AbstractContextManager[Advance]]  # of a download of this many

_SCHEMES = ("https://", "http://", "hf://")
# Also those that we cannot open, and ours after `Path` has dropped a slash.
_ANY_URL = r"(?i)\s*(?:https?:|hf:|[a-z][a-z0-9+]+://)"
# The second form is a password with a / ? or # in it, which is told from a port by its letters.
_LOGIN = r"\A(\s*[\w+]+:[/\\]+)(?:[^/?#]*@|[^/?#:\[]*:(?![0-9]*(?:[/?#]|\Z))(?s:.*)@)"
_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


def is_url(source: object) -> bool:
    return isinstance(source, str) and source[:8].lower().startswith(_SCHEMES)


def shown_name(source: str) -> str:
    """A path as it is, and a URL without its login and query, which may be secret."""
    if not re.match(_ANY_URL, source):
        return source
    return re.split("[?#]", re.sub(_LOGIN, r"\1", source))[0]


def local_path(file: str | os.PathLike[str]) -> str:
    """For the files that go with a model, such as its inputs or a profile."""
    path = os.fspath(file)
    if re.match(_ANY_URL, path) and not os.path.exists(path):
        raise ProfileError(
            f"{printable(shown_name(path))} is a URL, and only models are read from URLs. "
            "Download the file, and give its path."
        )
    return path


class Downloadable(ABC):
    """A reader for which each read is a round trip."""

    @abstractmethod
    def has(self, start: int, end: int) -> bool: ...

    @abstractmethod
    def download(self, start: int, end: int, advance: Advance) -> None: ...


def download(regions: Iterable[Region]) -> None:
    """For work that reads all of them. It does nothing to those that are local."""
    parts: list[tuple[Downloadable, int, int]] = []
    for region in sorted(regions, key=len, reverse=True):  # a whole comes before its parts
        file, start = region.fetched_by() or (None, 0)
        end = start + len(region)
        is_listed = any(file is other and a <= start and end <= b for other, a, b in parts)
        if isinstance(file, Downloadable) and not is_listed and not file.has(start, end):
            parts.append((file, start, end))
    if not parts:
        return
    watch, total = _watcher.get(), sum(end - start for _, start, end in parts)
    with watch(total) if watch else nullcontext(lambda _: None) as advance:
        for file, start, end in parts:
            file.download(start, end, advance)


@contextmanager
def watching_downloads(watcher: Watcher) -> Iterator[None]:
    before = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(before)
