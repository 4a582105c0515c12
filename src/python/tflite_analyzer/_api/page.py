"""The page for whatever holds models: a path, a buffer, a container or a loaded model."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from .._base.errors import ModelError
from .._model.opened import OpenedModel
from .._page.html import PageModel, Payload, Whole, assemble_page
from .._page.payload import page_of, payload_of
from .._sources.containers import members, model_openers
from .._sources.flatc_json import compiled
from .._sources.member import Member
from .._sources.window import Source, Window, open_window
from .model import Model, borrow

_OF_THE_WHOLE = ("llm", "total_bytes", "parameters", "macs", "uncounted_ops")


def create_html(tflite_input: Source | Model, input_is_filepath: bool = True) -> str:
    """Returns the HTML report of a model, like the function in TensorFlow's visualize.py.

    A path is told from the model's bytes by its type, so `input_is_filepath` may be left out.
    """
    return render_page(tflite_input)


def render_page(source: Source | Window | Model, member: str | None = None) -> str:
    """The page for a model, or for all the models in a container unless `member` picks one."""
    if isinstance(source, Model):
        return page_of(borrow(source))
    window = compiled(source if isinstance(source, Window) else open_window(source))
    found = members(window)
    openers = model_openers(window, member, found)
    models = [PageModel(name, size, partial(_payload, opener)) for name, size, opener in openers]
    whole = _whole(window, found) if member is None and any(x.is_model for x in found) else None
    return assemble_page(window.name, models, [], whole)


def _whole(window: Window, found: list[Member]) -> Whole | None:
    from .bundle import Bundle

    bundle = Bundle(window, found)
    if not bundle.main or not bundle._is_more_than_a_model:
        return None
    try:
        summary = bundle.summary()
    except ModelError:  # the main model's page says so
        return None
    figures = {key: value for key, value in summary.items() if key in _OF_THE_WHOLE}
    return Whole(bundle._models.index(bundle.main), figures, summary["findings"])


def _payload(opener: Callable[[], Window]) -> Payload:
    return payload_of(OpenedModel(opener()))
