"""Makes the changes of `edit`, and saves the result."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from .saving import check_output, save_model

if TYPE_CHECKING:
    from .._answers.edit import Edit
    from .opened import OpenedModel

PORT_TYPES = ("float32", "int8", "uint8")


class Choices(NamedTuple):
    """Input shapes are not among them, since a model carries its own."""

    signature: str | None
    cut_from: str | Iterable[str]
    cut_to: str | Iterable[str]
    channels_last: bool
    input_type: str | None
    output_type: str | None
    shrink: bool
    float16: bool


def edit_model(model: OpenedModel, path: str | os.PathLike[str], choices: Choices) -> Edit:
    for kind in (choices.input_type, choices.output_type):
        if kind is not None and kind not in PORT_TYPES:
            raise ValueError(f"the type must be 'float32', 'int8' or 'uint8', not {kind!r}")
    check_output(path, model)
    model.download()
    with model.answering():
        result, answer = model.core.edit(
            None if choices.signature is None else _encoded(choices.signature)[0],
            _encoded(choices.cut_from),
            _encoded(choices.cut_to),
            bool(choices.channels_last),
            choices.input_type,
            choices.output_type,
            bool(choices.shrink),
            bool(choices.float16),
        )
    save_model(result, path, model)
    return answer


def _encoded(names: str | Iterable[str]) -> list[bytes]:
    given = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    if not all(isinstance(name, str) for name in given):
        raise TypeError(f"expected names, or labels such as 'T#3', not {names!r}")
    return [name.encode("utf-8", "surrogateescape") for name in given]
