"""What the viewer shows of one model."""

import os
from collections.abc import Mapping, Sequence

from .._base.errors import ModelError, printable
from .._model.metadata import read_metadata
from .._model.opened import OpenedModel
from .._screens.metadata import metadata_sections
from .html import PageModel, Payload, assemble_page


def page_of(model: OpenedModel, overlays: Sequence[Mapping[str, object]] = ()) -> str:
    only = PageModel(None, model.size, lambda: payload_of(model))
    return assemble_page(model.name, [only], list(overlays))


def payload_of(model: OpenedModel) -> Payload:
    with model.answering():
        return Payload(model.core.report("payload"), _metadata(model))


def _metadata(model: OpenedModel) -> dict[str, object]:
    """The screen of `metadata`, as the `Metadata` of src/viewer/payload.ts."""
    try:
        data = read_metadata(model).data()
    except ModelError as error:  # the rest of the page does not need it
        return {"inputs": [], "outputs": [], "sections": [("Not shown", [_shown(model, error)])]}
    inputs, outputs = (
        [tensor["usage"] if tensor else [] for tensor in side]
        for side in (data["inputs"], data["outputs"])
    )
    # Without task metadata, these two only repeat the summary.
    repeats = () if data["task"] else ("Inputs", "Outputs")
    sections = [
        (title, [_shown(model, line) for line in lines])
        for title, lines in metadata_sections(data)
        if lines and title not in repeats
    ]
    return {"inputs": inputs, "outputs": outputs, "sections": sections}


def _shown(model: OpenedModel, text: object) -> str:
    """Without the model's folder, since the page is passed around."""
    path = printable(model.name)
    return printable(str(text)).replace(path, os.path.basename(path))
