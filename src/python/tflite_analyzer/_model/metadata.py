"""A model's metadata entries and the files packed after it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._base.errors import ModelError, ReadError
from .._base.text import decode_text
from .._sources.window import Window
from .._sources.zip import zip_members

if TYPE_CHECKING:
    from .._sources.member import Member
    from .opened import OpenedModel

# Each file's name, size and lines if it holds labels; then what could not be read.
PackedFiles = tuple[list[tuple[str, int, list[str] | None]], list[str]]

_MAX_LABEL_BYTES = 4 << 20  # of all label files together


def packed_files(model: OpenedModel) -> dict[str, Member]:
    """Of several files with one name the last counts, as in any zip."""
    window = Window(model.name, model.core.region())
    return {member.name: member for member in zip_members(window)}


def read_packed_files(model: OpenedModel) -> PackedFiles:
    try:
        members = packed_files(model)
    except ReadError:
        raise
    except ModelError as error:
        return [], [str(error)]
    label_files = set(model.core.label_files())
    room = _MAX_LABEL_BYTES
    files, damage = [], []
    for name, member in members.items():
        lines = None
        if name in label_files and member.size <= room:
            room -= member.size
            try:
                lines = decode_text(member.open().data.read()).splitlines()
            except ReadError:
                raise
            except ModelError as error:
                damage.append(str(error))
        files.append((name, member.size, lines))
    return files, damage
