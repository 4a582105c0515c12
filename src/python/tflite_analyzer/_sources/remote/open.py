"""Opens a URL, and the files beside it."""

from __future__ import annotations

import json
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from httpx2 import Response

from ..._base.errors import ReadError, printable
from ..._core import Region
from .. import MODEL_SUFFIXES
from .address import Address, parse_address
from .file import HEAD_SIZE, RemoteFile
from .http import LedAway, Missing, request
from .ranges import Ranges

_MAX_LISTED = 50


def open_url(text: str) -> tuple[str, Region, Callable[[str], Region]]:
    """The name to show, the bytes, and what finds a file beside them."""
    address = parse_address(text)
    if address.hub and not address.hub.path:
        raise _not_a_file(address, "is a repository") or address.error(
            "is a repository, and no model was found in it. "
            f"Name the file: {printable(address.hub.typed('FILE'))}"
        )
    try:
        ranges = Ranges(address, HEAD_SIZE)
    except Missing as error:
        raise _not_a_file(address, "is not a file of its repository (404)") or error from None
    return address.name, RemoteFile(ranges).region(), partial(_find_beside, ranges)


def _find_beside(model: Ranges, name: str) -> Region:
    # A hub chooses where each file is stored. Any other server must stay where the model is.
    origins = () if model.address.hub else model.origins
    try:
        return RemoteFile(Ranges(model.address.beside(name), 1, origins)).region()
    except Missing:
        raise FileNotFoundError from None
    except LedAway:
        raise ValueError("a redirect leads to another host than the model's") from None


def _not_a_file(address: Address, problem: str) -> ReadError | None:
    """An error that lists the repository's models, if it has any."""
    hub = address.hub
    if hub is None:
        return None
    paths = []
    with suppress(Missing):
        paths = request(address, hub.listing_url, _paths_in)
    models = [path for path in paths if path.lower().endswith(MODEL_SUFFIXES)]
    lines = [f"\n  {printable(hub.typed(path))}" for path in models[:_MAX_LISTED]]
    if rest := len(models) - len(lines):
        lines.append(f"\n  and {rest:,} more")
    return address.error(f"{problem}. Pass one of:{''.join(lines)}") if models else None


def _paths_in(response: Response) -> list[str]:
    try:
        return [str(each["rfilename"]) for each in json.loads(response.read())["siblings"]]
    except (ValueError, LookupError, TypeError):
        return []
