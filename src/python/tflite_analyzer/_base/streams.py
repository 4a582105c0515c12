"""The process's streams and arguments: they may be closed, lose their reader, or be ASCII."""

import errno
import os
import sys
from typing import BinaryIO, TextIO

from .files import protect


def standard_input() -> BinaryIO:
    if sys.stdin is None:
        raise OSError(errno.EBADF, "standard input is closed. Name a file instead of -.")
    protect(0)  # the shell may have opened a file for it
    return sys.stdin.buffer


def stand_in_for_closed() -> None:
    """What goes to a closed stream is dropped, as when its reader has left."""
    # Otherwise the next file to be opened would take its descriptor, and get what is printed.
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    os.close(descriptor)
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: SIM115


def discard(stream: TextIO) -> None:
    """Python flushes the stream again as it exits, and would report the failure."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def flush_or_discard(stream: TextIO) -> None:
    try:
        stream.flush()
    except OSError:
        discard(stream)


def print_any(text: str) -> None:
    """Escapes what standard output cannot encode. A library may not reconfigure the stream."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding))


def typed_name(argument: str) -> str:
    """A name from the command line. Bytes that the locale cannot decode are read as UTF-8."""
    return argument.encode("utf-8", "surrogateescape").decode("utf-8", "replace")
