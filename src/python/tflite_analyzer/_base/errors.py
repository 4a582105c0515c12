from collections.abc import Iterator
from contextlib import contextmanager

from .. import _core


class ModelError(ValueError):
    """The input cannot be read as a model. The message says what it is and what to do."""

    __module__ = "tflite_analyzer"


class ReadError(ModelError):
    """The source has changed, or cannot be reached. That says nothing about what it holds.

    Whatever catches `ModelError` or `ValueError` to carry on must let this one through.
    """


class ProfileError(ValueError):
    """A profile cannot be taken or read, or is of another model. The message says what to do."""

    __module__ = "tflite_analyzer"


def printable(text: str) -> str:
    """`text` with control characters and the like escaped, for a message or a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


@contextmanager
def about(name: str) -> Iterator[None]:
    """Turns the core's refusal, which is the rest of a sentence, into an error about `name`."""
    try:
        yield
    except _core.Unreadable as error:
        raise ModelError(f"{printable(name)} {error}") from None
