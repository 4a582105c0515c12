"""The opened model and its parts, for the layers above to use. These are the ways in."""

from collections.abc import Callable

from .._sources.window import Window
from .opened import OpenedBundle, OpenedModel


def load_window(window: Window, member: str | int | None, lasts: bool = False) -> OpenedModel:
    if member is None and window.is_model:
        return OpenedModel(window, lasts)
    from .container import load_member

    return load_member(window, member, lasts)


def open_bundle(
    window: Window,
    member: str | int | None = None,
    resize: Callable[[OpenedModel], OpenedModel] | None = None,
    lasts: bool = False,
) -> OpenedBundle:
    """All that `window` holds, unless `member` or `resize` speaks of one model."""
    if member is None and resize is None and not window.is_model:
        from .container import OpenedContainer

        return OpenedContainer(window)
    model = load_window(window, member, lasts)
    return OpenedBundle(resize(model) if resize else model)
