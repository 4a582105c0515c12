"""The HTML report: one page that holds the viewer and what it shows."""

from __future__ import annotations

import base64
import hashlib
import html
import json
import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial

from . import _core
from ._containers import model_openers
from ._errors import ModelError, about, printable
from ._flatc_json import compiled
from ._model import Model, load, load_window
from ._source import Source, Window, open_window

_HEAD = """\
<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; \
script-src {script_hash}; style-src {style_hash}; worker-src blob:; img-src data:; \
base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<link rel="icon" href="data:,">
<style>{style}</style>
</head>
<body>
<noscript>This report needs JavaScript. Save it and open it in a browser.</noscript>
"""


def create_html(tflite_input: Source | Model, input_is_filepath: bool = True) -> str:
    """Returns the HTML report of a model, like the function in TensorFlow's visualize.py.

    A path is told from the model's bytes by its type, so `input_is_filepath` may be left out.
    """
    return render_page(tflite_input)


def render_page(
    source: Source | Window | Model,
    member: str | None = None,
    overlays: Iterable[Mapping[str, object]] = (),
) -> str:
    """The page for a model, or for all the models in a container unless `member` picks one.

    `overlays` are as in src/viewer/payload.ts. They describe one model, so there must be just one.
    """
    extra = list(overlays)
    name, openers = _find_models(source, member, just_one=bool(extra))
    title = printable(os.path.basename(name))
    members: list[dict[str, object]] = []
    payloads: list[str] = []
    errors: list[ModelError] = []
    for i, (label, size, open_model) in enumerate(openers):
        entry = {"name": printable(label or title), "bytes": size, "error": None, "overlays": extra}
        members.append(entry)
        try:
            model = open_model()
            with about(model._name):
                payloads += _data_element(f"model-{i}", model._core.report("payload"))
        except ModelError as error:
            errors.append(error)
            # The page is passed around, and the folder is none of its readers' business.
            entry["error"] = str(error).replace(printable(name), title)
    if not payloads:
        raise errors[0]

    script, style = _read_bundle("viewer.js"), _read_bundle("viewer.css")
    head = _HEAD.format(
        title=html.escape(title), style=style, script_hash=_hash(script), style_hash=_hash(style)
    )
    page = json.dumps({"title": title, "members": members}, allow_nan=False).replace("<", r"\u003c")
    tail = f"<script>{script}</script>\n</body>\n</html>\n"
    return "".join([head, *_data_element("page", page), *payloads, tail])


def _find_models(
    source: Source | Window | Model, member: str | None, just_one: bool
) -> tuple[str, list[tuple[str | None, int, Callable[[], Model]]]]:
    """The input's name, and for each model its member name, its size and how to open it."""
    if isinstance(source, Model):
        return source._name, [(None, source._size, partial(load, source, member))]
    window = compiled(source if isinstance(source, Window) else open_window(source))
    openers = model_openers(window, member)
    if just_one and len(openers) > 1:
        load_window(window, member)  # says which members there are to choose from
    return window.name, [
        (label, size, partial(_open_model, opener)) for label, size, opener in openers
    ]


def _open_model(opener: Callable[[], Window]) -> Model:
    return Model(opener())


def _data_element(name: str, data: str) -> list[str]:
    return [f'<script type="application/json" id="{name}">', data, "</script>\n"]


def _read_bundle(name: str) -> str:
    folder = os.path.dirname(_core.__file__)  # not this file's, in an editable install
    with open(os.path.join(folder, "_page", name), encoding="utf-8") as file:
        return file.read()


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
