"""A model's metadata entries and the files packed after it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._base.errors import ModelError, ReadError
from .._base.text import decode_text
from .._sources.window import Window
from .._sources.zip import zip_members
from .ultralytics import EXPORT_FILE, Export, read_export

if TYPE_CHECKING:
    from .._sources.member import Member
    from .opened import OpenedModel

# Each file's name, size, lines if it holds labels, and what it says if it is Ultralytics';
# then what could not be read.
PackedFiles = tuple[list[tuple[str, int, list[str] | None, Export | None]], list[str]]

_MAX_LABEL_BYTES = 4 << 20  # of all the files that are read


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
        lines = exported = None
        if (name in label_files or name == EXPORT_FILE) and member.size <= room:
            room -= member.size
            try:
                text = decode_text(member.open().data.read())
            except ReadError:
                raise
            except ModelError as error:
                damage.append(str(error))
            else:
                if name in label_files:
                    lines = text.splitlines()
                else:
                    exported = read_export(text)
        files.append((name, member.size, lines, exported))
    return files, damage
