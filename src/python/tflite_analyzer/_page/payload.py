"""What the viewer shows of each model."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from .._base.errors import ModelError, ReadError, printable
from .._model import open_bundle
from .._model.opened import OpenedBundle, OpenedModel
from .._screens.metadata import metadata_sections
from .._sources.containers import model_openers
from .._sources.flatc_json import compiled
from .._sources.window import Window
from .commands import fix_command
from .html import PageModel, Payload, assemble_page, without_folder

if TYPE_CHECKING:
    from .._answers.activations import Activations


def page_of(
    model: OpenedModel,
    overlays: Sequence[Mapping[str, object]] = (),
    run: Activations | None = None,
    options: Sequence[str] = (),
) -> str:
    """`options` are those of the command line that chose the model and its input shapes."""
    path = model.files[0] if model.files else None
    is_as_stored = os.path.basename(path or "") == os.path.basename(model.name)
    is_known = bool(options) or (is_as_stored and not model.input_shapes)
    command = fix_command(path if is_known else None, options)
    only = PageModel(None, model.size, partial(_payload, lambda: model), command)
    if run is None:
        return assemble_page(model.name, [only], list(overlays))
    from .activations import run_of

    return assemble_page(model.name, [only], list(overlays), run=run_of(run))


def render_page(window: Window, member: str | None = None) -> str:
    """The page for a model, or for all the models in a container unless `member` picks one."""
    window = compiled(window)

    def listed(name: str | None, size: int, open_model: Callable[[], OpenedModel]) -> PageModel:
        command = fix_command(window.path, [] if name is None else [f"--member={name}"])
        return PageModel(name, size, partial(_payload, open_model), command)

    if member is not None or window.is_model:
        [(name, size, opener)] = model_openers(window, member)
        return assemble_page(window.name, [listed(name, size, lambda: OpenedModel(opener()))])
    from .bundle import whole_of

    bundle = open_bundle(window)
    models = {
        i: listed(each.name, each.size, partial(bundle.open, i))
        for i, each in enumerate(bundle.facts)
        if each.kind == "model"
    }
    return assemble_page(window.name, models.values(), bundle=whole_of(bundle, list(models)))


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
    return without_folder(printable(str(text)), model.name)
