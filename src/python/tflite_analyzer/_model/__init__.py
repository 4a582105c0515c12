"""The opened model and its parts, for the layers above to use. `open_bundle` is the way in."""

from collections.abc import Callable

from .._sources.window import Window
from .opened import OpenedBundle, OpenedModel, load_window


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
