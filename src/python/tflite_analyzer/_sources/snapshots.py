"""Opens a source again for each request of a server."""

import os
from collections.abc import Callable

from .keeper import Keeper
from .urls import is_url
from .window import Source, Window, open_window


def snapshots(source: Source) -> Callable[[], Window]:
    """A function that gives the source as it is now. What cannot be opened again is kept."""
    if is_url(source):
        return lambda: open_window(source)
    if isinstance(source, str | os.PathLike) and os.path.isfile(source):
        name, path = os.fsdecode(source), os.path.join(os.getcwd(), os.fsdecode(source))
        return lambda: open_window(path)._replace(name=name)
    kept = Keeper().keep_window(open_window(source))
    return lambda: kept
