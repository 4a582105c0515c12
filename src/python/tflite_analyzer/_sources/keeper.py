"""Decides which bytes `load` copies, so that their source may change afterwards."""

from .._core import Region
from .file import fixed_region
from .window import Origin, Window

MAX_COPIED_BYTES = 64 << 20


class Keeper:
    """For one model and its weights files, which share the limit."""

    def __init__(self) -> None:
        self._room = MAX_COPIED_BYTES

    def copies(self, size: int, origin: Origin) -> bool:
        """A large file stays where it is, since each read of it notices a change."""
        return not (origin is Origin.FIXED or (origin is Origin.FILE and size > self._room))

    def keep(self, data: Region, origin: Origin) -> Region:
        if not self.copies(len(data), origin):
            return data
        self._room -= len(data)
        return fixed_region(data.read())

    def keep_window(self, window: Window) -> Window:
        data = self.keep(window.data, window.origin)
        return window if data is window.data else window._replace(data=data, origin=Origin.FIXED)
