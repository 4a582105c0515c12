"""The HTML report: one page that holds the viewer and what it shows."""

from __future__ import annotations

import base64
import hashlib
import html
import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from .. import _core
from .._base.errors import ModelError, ReadError, printable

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


class Payload(NamedTuple):
    """The `Model` and the `Metadata` of src/viewer/payload.ts."""

    model: str  # JSON that is safe inside a script element
    metadata: Mapping[str, object]


class PageModel(NamedTuple):
    member: str | None  # its name in the container
    size: int
    make_payload: Callable[[], Payload]  # may raise ModelError
    fix_command: str


def assemble_page(
    name: str,
    models: Iterable[PageModel],
    overlays: Sequence[Mapping[str, object]] = (),
    *,
    bundle: Mapping[str, object] | None = None,
    run: Mapping[str, object] | None = None,
) -> str:
    """The page for the input called `name`. It lists unreadable models, unless all of them are.

    `bundle` and `run` are those of the `Page` in src/viewer/payload.ts.
    """
    title = printable(os.path.basename(name))
    members: list[dict[str, object]] = []
    payloads: list[str] = []
    errors: list[str] = []  # as text, since an exception would hold the file open
    for i, (label, size, make_payload, fix_command) in enumerate(models):
        entry = {
            "name": printable(label or title),
            "bytes": size,
            "error": None,
            "overlays": overlays,
            "fixCommand": fix_command,
        }
        members.append(entry)
        try:
            model, metadata = make_payload()
        except ReadError:
            raise
        except ModelError as error:
            errors.append(str(error))
            entry["error"] = without_folder(str(error), name)
            continue
        payloads += _data_element(f"model-{i}", model)
        payloads += _data_element(f"metadata-{i}", _script_json(metadata))
    if not payloads:
        raise ModelError(errors[0])

    script, style = _read_bundle("viewer.js"), _read_bundle("viewer.css")
    head = _HEAD.format(
        title=html.escape(title), style=style, script_hash=_hash(script), style_hash=_hash(style)
    )
    page = _script_json({"title": title, "members": members, "bundle": bundle, "run": run})
    tail = f"<script>{script}</script>\n</body>\n</html>\n"
    return "".join([head, *_data_element("page", page), *payloads, tail])


def without_folder(text: str, path: str) -> str:
    """The page is passed around, and the folder is none of its readers' business."""
    return text.replace(printable(path), printable(os.path.basename(path)))


def _script_json(data: object) -> str:
    return json.dumps(data, allow_nan=False).replace("<", r"\u003c")


def _data_element(name: str, data: str) -> list[str]:
    return [f'<script type="application/json" id="{name}">', data, "</script>\n"]


def _read_bundle(name: str) -> str:
    folder = os.path.dirname(_core.__file__)  # not this file's, in an editable install
    with open(os.path.join(folder, "_page", name), encoding="utf-8") as file:
        return file.read()


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
