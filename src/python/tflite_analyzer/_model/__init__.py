"""The opened model and its parts, for the layers above to use. `open_bundle` is the way in."""

from collections.abc import Callable

from .._sources.keeper import Keeper
from .._sources.window import Window, has_model_identifier
from .opened import OpenedBundle, OpenedModel, load_window


def open_bundle(
    window: Window,
    member: str | int | None = None,
    resize: Callable[[OpenedModel], OpenedModel] | None = None,
    keeper: Keeper | None = None,
) -> OpenedBundle:
    """All that `window` holds, unless `member` or `resize` speaks of one model."""
    if member is None and resize is None and not has_model_identifier(window.data):
        from .container import OpenedContainer

        return OpenedContainer(window, keeper or Keeper())
    model = load_window(window, member, keeper and keeper.for_member())
    return OpenedBundle(resize(model) if resize else model)
