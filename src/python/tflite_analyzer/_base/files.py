"""Output files appear whole or not at all, and never in the place of an input."""

import errno
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from .. import _core

_NEW_FILE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
_CHUNK = 8 << 20  # Ctrl-C waits for the write that is under way
# The inputs of the command under way, each with what it is. A call from Python has none.
_inputs: dict[str | int, str] | None = None


@contextmanager
def protecting_inputs() -> Iterator[None]:
    """The length of a command, for which `protect` holds."""
    global _inputs
    _inputs = {}
    try:
        yield
    finally:
        _inputs = None


def protect(file: str | int, role: str = "the input") -> None:
    """Notes a path or a descriptor that the command reads, or that its model needs."""
    if _inputs is not None:
        _inputs.setdefault(file, role)


def protected_as(path: str, also: Iterable[str] = ()) -> str | None:
    """The role of the protected file that `path` leads to, by whatever link or spelling."""
    if os.path.exists(path) and not os.path.isfile(path):  # a terminal can be input and output
        return None
    identity = _identity(path)
    roles = [*(_inputs or {}).items(), *((file, "an input") for file in also)]
    return next((role for file, role in roles if _identity(file) == identity), None)


def _identity(file: str | int) -> object:
    try:
        status = os.stat(file)
    except OSError:  # the model would take a new file of that name for its weights
        return os.path.realpath(file) if isinstance(file, str) else file
    return status.st_dev, status.st_ino


def chunks(data: memoryview | _core.Region, size: int = _CHUNK) -> Iterator[memoryview]:
    for start in range(0, len(data), size):
        end = start + size
        yield data[start:end] if isinstance(data, memoryview) else data.part(start, end).view()


def sha256_of(data: _core.Region) -> str:
    from hashlib import sha256

    digest = sha256()
    for chunk in chunks(data):
        digest.update(chunk)
    return digest.hexdigest()


def create_file(path: str | os.PathLike[str], *parts: memoryview | _core.Region) -> None:
    """A new file in a private folder. A file object would double the system calls."""
    descriptor = os.open(path, _NEW_FILE, 0o666)
    try:
        for part in parts:
            for chunk in chunks(part):
                written = 0
                while written < len(chunk):
                    written += os.write(descriptor, chunk[written:])
    finally:
        os.close(descriptor)


@contextmanager
def replacing(path: str) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` when the block ends without an exception."""
    if os.path.basename(path) in ("", ".", ".."):
        raise OSError(errno.EISDIR, "this names a folder. Give the output a file's name.", path)
    descriptor = _descriptor_named(path)
    if descriptor is not None or (os.path.exists(path) and not os.path.isfile(path)):
        # A device or a pipe is written to, not replaced. So is a file that the shell has opened.
        with open(path if descriptor is None else os.dup(descriptor), "wb") as device:
            yield device
        return
    if os.path.exists(path) and not (os.access(path, os.W_OK) and os.stat(path).st_mode & 0o222):
        raise OSError(errno.EACCES, "it is read-only. Choose another name for the output.", path)
    target = os.path.realpath(path)
    partial = os.path.join(os.path.dirname(target), f".{os.urandom(6).hex()}.partial")
    _core.remove_on_exit(os.fsencode(partial))
    try:
        with open(partial, "xb") as file:
            yield file
        with suppress(FileNotFoundError):
            os.chmod(partial, os.stat(target).st_mode)
        os.replace(partial, target)
    except OSError as error:
        if error.filename in (None, partial):
            error.filename = path
        raise
    finally:
        with suppress(OSError):
            os.remove(partial)


def is_partial(file: BinaryIO) -> bool:
    """Whether `replacing` gave a file of its own, which can be read back before it counts."""
    return isinstance(file.name, str) and os.path.isfile(file.name)


def _descriptor_named(path: str) -> int | None:
    """1 for /dev/stdout, /dev/fd/1 or a link to either. Opening those anew would undo `>>`."""
    if not os.path.exists(path):  # so its links do not go in a circle
        return None
    ours = {os.path.realpath(each) for each in ("/dev/fd", "/proc/self/fd", "/proc/thread-self/fd")}
    while True:
        folder, name = os.path.split(path)
        if name.isdigit() and os.path.realpath(folder) in ours:
            return int(name)
        if not os.path.islink(path):
            return None
        path = os.path.join(folder, os.readlink(path))
