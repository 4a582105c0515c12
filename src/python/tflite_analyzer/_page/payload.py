"""What the viewer shows of a bundle, and of each model in it."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from .._base.errors import ModelError, ReadError, printable
from .._model import open_bundle
from .._model.opened import OpenedBundle, OpenedModel
from .._screens.metadata import metadata_sections
from .._sources.containers import model_openers
from .._sources.flatc_json import compiled
from .._sources.window import Window
from .html import PageModel, Payload, Whole, assemble_page


def page_of(model: OpenedModel, overlays: Sequence[Mapping[str, object]] = ()) -> str:
    only = PageModel(None, model.size, partial(_payload, lambda: model))
    return assemble_page(model.name, [only], list(overlays))


def render_page(window: Window, member: str | None = None) -> str:
    """The page for a model, or for all the models in a container unless `member` picks one."""
    window = compiled(window)
    if member is not None or window.is_model:
        [(name, size, opener)] = model_openers(window, member)
        only = PageModel(name, size, partial(_payload, lambda: OpenedModel(opener())))
        return assemble_page(window.name, [only])
    bundle = open_bundle(window)
    models = {
        i: PageModel(each.name, each.size, partial(_payload, partial(bundle.open, i)))
        for i, each in enumerate(bundle.facts)
        if each.kind == "model"
    }
    return assemble_page(window.name, models.values(), whole=_summary(bundle, list(models)))


def _summary(bundle: OpenedBundle, models: list[int]) -> Whole | None:
    core = bundle.core
    main = core.main()
    if main is None or not core.is_more_than_a_model():
        return None
    try:
        summary = bundle.ask(lambda core: core.summary())
    except ReadError:
        raise
    except ModelError:  # the main model's page says so
        return None
    del summary["members"], summary["main"]
    return Whole(models.index(main), summary)


def _payload(open_model: Callable[[], OpenedModel]) -> Payload:
    model = open_model()
    with model.answering():
        return Payload(model.core.report("payload"), _metadata(model))


def _metadata(model: OpenedModel) -> dict[str, object]:
    """The screen of `metadata`, as the `Metadata` of src/viewer/payload.ts."""
    try:
        data = OpenedBundle(model).ask(lambda core: core.metadata())
    except ReadError:
        raise
    except ModelError as error:  # the rest of the page does not need it
        problem = ("Not shown", [_shown(model, error)])
        return {"inputs": [], "outputs": [], "usage": [], "sections": [problem]}
    inputs, outputs = (
        [tensor["usage"] if tensor else [] for tensor in side]
        for side in (data["inputs"], data["outputs"])
    )
    usage, data["usage"] = data["usage"], []
    if not data["task"]:  # their sections would only repeat the summary
        data["inputs"] = data["outputs"] = []
    sections = [
        (title, [_shown(model, line) for line in lines])
        for title, lines in metadata_sections(data)
        if lines
    ]
    return {"inputs": inputs, "outputs": outputs, "usage": usage, "sections": sections}


def _shown(model: OpenedModel, text: object) -> str:
    """Without the model's folder, since the page is passed around."""
    path = printable(model.name)
    return printable(str(text)).replace(path, os.path.basename(path))
