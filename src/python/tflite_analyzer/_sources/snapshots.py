"""Reads a source again for each request of a server."""

import mmap
import os
from collections.abc import Callable
from pathlib import Path

from .window import Source, Window, open_window


def snapshots(source: Source) -> Callable[[], Window]:
    """A function that gives the source as it is now. What cannot be read again is read once.

    Files are copied, since reading a mapping of one that has been cut short kills the process.
    """
    if isinstance(source, str | os.PathLike) and os.path.isfile(source):
        name, path = os.fsdecode(source), Path(source).absolute()
        return lambda: Window(name, memoryview(path.read_bytes()), str(path))
    fixed = open_window(source)
    if isinstance(fixed.data.obj, mmap.mmap):
        fixed = fixed._replace(data=memoryview(fixed.data.tobytes()))
    return lambda: fixed
