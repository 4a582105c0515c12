"""The file that `activations --save` writes, and that `html` and `serve` read."""

from __future__ import annotations

import json
import math
from pathlib import Path
from types import NoneType
from typing import TYPE_CHECKING, Any, cast

from .._base.data import for_json
from .._base.errors import ProfileError, printable
from .._base.files import sha256_of
from .._sources.urls import local_path

if TYPE_CHECKING:
    from .._answers.activations import Activations
    from .._model.opened import OpenedModel

_FORMAT = "tflite-analyzer activations"
_VERSION = 1

# The keys that the page reads. JSON holds an infinite float as a string.
_TEXT, _COUNT, _PLACE, _FIGURE = (str,), (int,), (int, NoneType), (float, int, str, NoneType)
_ROW = dict.fromkeys(("op", "nans", "float16_overflows"), _COUNT) | {"has_mask": (bool,)}
_FIGURES = dict.fromkeys(("min", "max", "saturated", "snr_db", "added_loss_db"), _FIGURE)
_FINDING_TEXTS = dict.fromkeys(("code", "severity", "place", "message", "remedy"), _TEXT)
_OPTIONAL = ("quantizer",)
_OUTPUT = {
    "name": _TEXT,
    **dict.fromkeys(("snr_db", "cosine", "lowest_cosine"), _FIGURE),
    **dict.fromkeys(("choices", "agreed"), _COUNT),
}
_FINDING = {
    **_FINDING_TEXTS,
    **dict.fromkeys(("subgraph", "op", "tensor"), _PLACE),
    "quantizer": {"rules": [(dict,)]},
}
_BACKEND = {"ops_on_cpu": _COUNT}  # or null
_ANSWER = {
    "backend": _TEXT,
    "subgraph": _COUNT,
    "samples": _COUNT,
    **dict.fromkeys(("reference", "signature"), (str, NoneType)),
    "on": _BACKEND,
    "outputs": [_OUTPUT],
    "notes": [_TEXT],
    "ops": [{**_ROW, **_FIGURES}],
    "findings": [_FINDING],
}
_ABSENT_IN_OLDER_FILES: dict[str, object] = {"on": None, "outputs": []}


def _digest(model: OpenedModel) -> str:
    return sha256_of(model.core.region())


def write_saved(model: OpenedModel, answer: Activations) -> str:
    head = {"format": _FORMAT, "format_version": _VERSION, "model_sha256": _digest(model)}
    return json.dumps({**head, "activations": for_json(answer)}) + "\n"


def _checked(value: Any, form: Any) -> Any:
    """Raises `ValueError` or `KeyError` unless `value` has this form."""
    if form is _BACKEND and value is None:
        return None
    if isinstance(form, dict) and isinstance(value, dict):
        keys = (key for key in form if key in value or key not in _OPTIONAL)
        return {key: _checked(value[key], form[key]) for key in keys}
    if isinstance(form, list) and isinstance(value, list):
        return [_checked(each, form[0]) for each in value]
    if not isinstance(form, tuple) or type(value) not in form:
        raise ValueError
    if form is _FIGURE and value is not None and math.isnan(value := float(value)):
        raise ValueError
    return value


def read_saved(model: OpenedModel, path: str) -> Activations:
    """It has only the keys that the page reads."""
    name, again = printable(path), "Write it with `tflite-analyzer activations MODEL --save FILE`."
    data = Path(local_path(path)).read_bytes()
    try:
        saved = json.loads(data)
    except (ValueError, RecursionError):
        saved = None
    if not isinstance(saved, dict) or saved.get("format") != _FORMAT:
        raise ProfileError(f"{name} is not a whole saved result of `activations`. {again}")
    if saved.get("format_version") != _VERSION:
        raise ProfileError(
            f"{name} is not in version {_VERSION} of the format, the one that this release reads. "
            f"{again}"
        )
    if saved.get("model_sha256") != _digest(model):
        raise ProfileError(f"{name} is of another model than {printable(model.name)}. {again}")
    try:
        answer = cast(
            "Activations", _checked(_ABSENT_IN_OLDER_FILES | saved["activations"], _ANSWER)
        )
        ops = len(model.subgraphs[answer["subgraph"]].operators)
        places = [each["op"] or 0 for each in (*answer["ops"], *answer["findings"])]
        is_known = {each["severity"] for each in answer["findings"]} <= {"error", "warning", "note"}
        if is_known and answer["subgraph"] >= 0 and all(0 <= op < ops for op in places):
            return answer
    except (ValueError, LookupError, OverflowError, TypeError):
        pass
    raise ProfileError(f"{name} is damaged. {again}")
