"""Ranges of one version of one remote file, a request for each."""

from __future__ import annotations

import re
import threading
from collections.abc import Collection
from functools import partial

from httpx2 import URL, Response

from ..._base.layout import size
from .address import Address, Origin, origin_of
from .http import Cut, LedAway, Refused, request

MOST_TAKEN_WHOLE = 16_000_000  # from a server that ignores ranges
_CONTENT_RANGE = re.compile(r"bytes ([0-9]{1,18})-([0-9]{1,18})/([0-9]{1,18})")
_DOWNLOAD = "Download the file, and pass its path."


class Ranges:
    def __init__(self, address: Address, head_size: int, origins: Collection[Origin] = ()) -> None:
        """Reads the file's `head`. If there are `origins`, it may lie at no other."""
        self.address, self._origins = address, origins
        self.size = 0
        self._version: tuple[int, str | None] | None = None
        self._lock = threading.Lock()
        self._location = self._locate()  # where the last redirect led, which saves the next
        self.head = self._get(self._location, 0, head_size)

    @property
    def origins(self) -> set[Origin]:
        return {origin_of(self.address.url), origin_of(self._location)}

    def read(self, start: int, end: int) -> bytes:
        if end <= len(self.head):
            return self.head[start:end]
        location = self._location
        try:
            return self._get(location, start, end)
        except Refused:
            if location == self.address.url:
                raise
        with self._lock:  # a signed address has expired
            if self._location == location:
                self._location = self._locate()
        return self._get(self._location, start, end)

    def _locate(self) -> URL:
        """As the hub's own client does: HEAD names the commit, and signs a URL for any range."""
        if not self.address.hub:
            return self.address.url

        def take(response: Response) -> URL:
            if re.fullmatch(r"[0-9a-f]{40}", commit := response.headers.get("X-Repo-Commit", "")):
                self.address = self.address.at_revision(commit)
            elif not response.next_request:
                return response.url
            return response.next_request.url if response.next_request else self.address.url

        def is_renamed(target: URL) -> bool:
            return origin_of(target) == origin_of(self.address.url)

        return request(self.address, self.address.url, take, method="HEAD", follows=is_renamed)

    def _get(self, location: URL, start: int, end: int) -> bytes:
        def follows(target: URL) -> bool:
            return not self._origins or origin_of(target) in self._origins

        take = partial(self._take, start, end)
        return request(self.address, location, take, span=(start, end), follows=follows)

    def _take(self, start: int, end: int, response: Response) -> bytes:
        headers, is_first = response.headers, self._version is None
        if response.next_request:
            raise self.address.error("redirects to another host than the model's.", LedAway)
        if response.status_code == 416:
            if is_first:
                return b""
            raise self._changed()
        if headers.get("Content-Encoding", "identity").lower() != "identity":
            raise self.address.error(f"is sent compressed, so it has no ranges. {_DOWNLOAD}")
        if response.status_code == 200 and "Content-Range" not in headers:
            return self._take_whole(response)
        stated = _CONTENT_RANGE.fullmatch(headers.get("Content-Range", ""))
        first, last, total = map(int, stated.groups()) if stated else (-1, -1, self.size)
        version = total, headers.get("ETag") or headers.get("Last-Modified")
        if stated and not is_first and version != self._version:
            raise self._changed()
        if (first, last + 1) != (start, min(end, total)):
            raise self.address.error(f"is sent in other ranges than were asked for. {_DOWNLOAD}")
        body = _body(response, last + 1 - first)
        if body is None or len(body) != last + 1 - first:
            raise Cut
        self.size, self._version, self._location = total, version, response.url
        return body

    def _take_whole(self, response: Response) -> bytes:
        length = response.headers.get("Content-Length", "")
        may_fit = not length.isdecimal() or int(length) <= MOST_TAKEN_WHOLE
        body = _body(response, MOST_TAKEN_WHOLE) if may_fit and self._version is None else None
        if body is None:
            large = f", and it is over {size(MOST_TAKEN_WHOLE)}" if self._version is None else ""
            raise self.address.error(f"is on a server that ignores ranges{large}. {_DOWNLOAD}")
        self.size, self._location = len(body), response.url
        return body

    def _changed(self) -> Exception:
        return self.address.error("has changed on the server since it was opened. Open it again.")


def _body(response: Response, most: int) -> bytes | None:
    """None if it is longer."""
    parts = []
    for part in response.iter_raw():
        parts.append(part)
        if (most := most - len(part)) < 0:
            return None
    return b"".join(parts)
