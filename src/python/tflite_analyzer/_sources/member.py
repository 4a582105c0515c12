"""A file inside another: a zip's entry, a .litertlm section or a C array."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from .._base.errors import ModelError, printable
from .window import Window

MAX_MEMBERS = 10_000


class Section(NamedTuple):
    kind: str
    model_type: str  # empty if it has none
    attributes: dict[str, Any]


class Member(NamedTuple):
    name: str  # as the container gives it: not unique, and not safe as a path
    size: int
    is_model: bool
    open: Callable[[], Window]  # raises ModelError
    head: bytes = b""  # the first bytes of a zip's entry
    is_deflated: bool = False
    peek: Callable[[int], bytes] | None = None  # reads more of those, without inflating the rest
    section: Section | None = None  # in a .litertlm
    stored_size: int | None = None  # in the outermost file; None inside a deflated archive
    problem: str | None = None  # why the files in this archive are not listed


def member_window(container: Window, name: str, start: int, end: int) -> Window:
    label = member_label(container, name)
    return Window(label, container.data.part(start, end), origin=container.origin)


def member_label(container: Window, name: str) -> str:
    return f"{container.name}[{name}]"


def member_in_place(name: str, window: Window, is_model: bool) -> Member:
    return Member(name, len(window.data), is_model, lambda: window)


def limit_member_count(container: Window, count: int) -> None:
    if count > MAX_MEMBERS:
        raise ModelError(
            f"{printable(container.name)} has more than {MAX_MEMBERS:,} members, which is the "
            "limit. Unpack it and pass the model inside."
        )
