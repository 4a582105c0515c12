"""A model's metadata entries and the files packed after it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._base.errors import ModelError
from .._base.text import decode_text
from .._sources.window import Window
from .._sources.zip import zip_members

if TYPE_CHECKING:
    from .. import _core
    from .._answers.metadata import Metadata
    from .._sources.member import Member
    from .opened import OpenedModel

_MAX_LABEL_BYTES = 4 << 20  # of all label files together


def packed_files(model: OpenedModel) -> dict[str, Member]:
    """Of several files with one name the last counts, as in any zip."""
    window = Window(model.name, memoryview(model.core))  # type: ignore[arg-type]
    return {member.name: member for member in zip_members(window)}


def read_metadata(model: OpenedModel) -> _core.Answer[Metadata]:
    """Reads the zip of packed files, and hands what it holds to the core."""
    try:
        members = packed_files(model)
    except ModelError as error:
        return model.core.metadata([], [str(error)])
    label_files = set(model.core.label_files())
    room = _MAX_LABEL_BYTES
    files, damage = [], []
    for name, member in members.items():
        lines = None
        if name in label_files and member.size <= room:
            room -= member.size
            try:
                lines = decode_text(bytes(member.open().data)).splitlines()
            except ModelError as error:
                damage.append(str(error))
        files.append((name, member.size, lines))
    return model.core.metadata(files, damage)
