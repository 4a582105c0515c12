"""Makes the changes of `edit`, and saves the result."""

from __future__ import annotations

import os
from collections.abc import Iterable
from numbers import Real
from typing import TYPE_CHECKING, NamedTuple

from .labels import ChoiceError, LabelSource, core_labels, label_lines
from .saving import check_output, save_model

if TYPE_CHECKING:
    from .._answers.edit import Edit
    from .opened import OpenedModel

PORT_TYPES = ("float32", "int8", "uint8")
_FLOAT32_RANGE = 1e-37, 1e38


class Choices(NamedTuple):
    """Input shapes are not among them, since a model carries its own."""

    signature: str | None
    cut_from: str | Iterable[str]
    cut_to: str | Iterable[str]
    channels_last: bool
    input_type: str | None
    output_type: str | None
    labels: LabelSource | None
    mean: float | Iterable[float] | None
    std: float | Iterable[float] | None
    shrink: bool
    float16: bool


def edit_model(model: OpenedModel, path: str | os.PathLike[str], choices: Choices) -> Edit:
    for kind in (choices.input_type, choices.output_type):
        if kind is not None and kind not in PORT_TYPES:
            raise ValueError(f"the type must be 'float32', 'int8' or 'uint8', not {kind!r}")
    mean, std = _normalization(choices.mean, choices.std)
    lines = None if choices.labels is None else label_lines(choices.labels, path)
    check_output(path, model)
    model.download()
    labels = None if lines is None else core_labels(model, lines)
    with model.answering():
        result, answer = model.core.edit(
            None if choices.signature is None else _encoded(choices.signature)[0],
            _encoded(choices.cut_from),
            _encoded(choices.cut_to),
            bool(choices.channels_last),
            choices.input_type,
            choices.output_type,
            labels,
            mean,
            std,
            bool(choices.shrink),
            bool(choices.float16),
        )
    if lines is not None and "" in lines:
        answer["notes"].append(f"Blank lines among the labels, left out: {lines.count('')}.")
    save_model(result, path, model)
    return answer


def _normalization(
    mean: float | Iterable[float] | None, std: float | Iterable[float] | None
) -> tuple[list[float], list[float]]:
    """Two lists of one length, which is 0 if neither is given."""
    means, stds = _numbers(mean), _numbers(std)
    if bool(means) != bool(stds):
        raise ChoiceError("give both mean and std: an app feeds (value - mean) / std")
    least, most = _FLOAT32_RANGE
    if not all(abs(each) < most for each in means + stds) or any(abs(s) < least for s in stds):
        raise ChoiceError("mean and std must be finite, and std must not be 0")
    count = max(len(means), len(stds))
    if {len(means), len(stds)} - {1, count}:
        raise ChoiceError(
            f"mean has {len(means)} values and std has {len(stds)}: give as many of each"
        )
    return (means * count)[:count], (stds * count)[:count]


def _numbers(given: float | Iterable[float] | None) -> list[float]:
    values = [] if given is None else list(given) if isinstance(given, Iterable) else [given]
    if not all(isinstance(value, Real) for value in values):
        raise TypeError(f"expected a number, or one for each channel, not {given!r}")
    return [float(value) for value in values]


def _encoded(names: str | Iterable[str]) -> list[bytes]:
    given = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    if not all(isinstance(name, str) for name in given):
        raise TypeError(f"expected names, or labels such as 'T#3', not {names!r}")
    return [name.encode("utf-8", "surrogateescape") for name in given]
