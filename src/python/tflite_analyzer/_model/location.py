from dataclasses import dataclass

from .._base.errors import printable


@dataclass(frozen=True, kw_only=True)
class Location:
    """Where in its source program an op came from."""

    names: tuple[str, ...]  # what the source framework called it
    frames: tuple[tuple[str, int, int], ...]  # file, line and column, innermost first

    def __str__(self) -> str:
        return printable(":".join(map(str, self.frames[0])) if self.frames else self.names[0])
