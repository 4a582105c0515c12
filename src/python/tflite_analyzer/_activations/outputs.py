"""How near each output is to the expected one, in the terms of the model's task.

outputs = watch_outputs(call, scores)
for each in outputs:
    each.add(values, expected)  # once for each sample, with real values
rows = [each.row() for each in outputs]
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from .._base.errors import ProfileError
from .scores import find_scores
from .tally import decibels

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from .._answers.activations import Output, ScoresBy
    from .._model.tensor import Tensor
    from .._runtime.inputs import Call


class OutputTally:
    def __init__(self, name: str, tensor: Tensor, scores_by: ScoresBy | None) -> None:
        self.name, self.tensor, self._scores_by = name, tensor, scores_by
        self._signal = self._noise = 0.0
        self._is_compared = False
        self._cosines: list[float] = []
        self._choices = self._agreed = 0

    def add(self, values: NDArray[Any], expected: NDArray[Any]) -> None:
        """One sample's real values. Those of another shape are not compared."""
        if values.squeeze().shape != expected.squeeze().shape or not values.size:
            return
        values = np.asarray(values, np.float64)
        expected = np.asarray(expected, np.float64).reshape(values.shape)
        with np.errstate(all="ignore"):
            # An input with a dynamic batch takes all of its samples in one run.
            is_batch = values.ndim > 1 and self.tensor.shape_signature[:1] == (-1,)
            for ours, theirs in (
                zip(values, expected, strict=True) if is_batch else [(values, expected)]
            ):
                if (counts := np.isfinite(theirs)).any():
                    self._add_distance(ours[counts], theirs[counts])
            if self._scores_by and values.ndim and values.shape[-1] > 1:
                width = values.shape[-1]
                self._add_choices(values.reshape(-1, width), expected.reshape(-1, width))

    def _add_distance(self, values: NDArray[np.float64], expected: NDArray[np.float64]) -> None:
        ours, signal, noise = (
            float(np.square(x).sum()) for x in (values, expected, values - expected)
        )
        self._is_compared = True
        self._signal += signal
        self._noise += math.inf if math.isnan(noise) else noise
        if signal:  # zeros have no direction
            lengths = math.sqrt(ours) * math.sqrt(signal)
            cosine = float((values * expected).sum()) / lengths if 0 < lengths < math.inf else 0.0
            self._cosines.append(min(1.0, max(-1.0, cosine)))

    def _add_choices(self, values: NDArray[np.float64], expected: NDArray[np.float64]) -> None:
        """Of equal scores the model's first is taken, as in an app, and any of the reference's."""
        best = expected.max(axis=1)
        chooses = best > expected.min(axis=1)  # not if all are equal, or one is NaN
        agrees = expected[np.arange(len(values)), values.argmax(axis=1)] == best
        self._choices += int(chooses.sum())
        self._agreed += int((chooses & agrees & ~np.isnan(values).any(axis=1)).sum())

    def row(self) -> Output:
        cosines = self._cosines
        return {
            "name": self.name,
            "tensor": self.tensor.index,
            "snr_db": decibels(self._signal, self._noise) if self._is_compared else None,
            "cosine": sum(cosines) / len(cosines) if cosines else None,
            "lowest_cosine": min(cosines, default=None),
            "scores_by": self._scores_by,
            "choices": self._choices,
            "agreed": self._agreed,
            "agreement": self._agreed / self._choices if self._choices else None,
        }


def watch_outputs(call: Call, scores: str | Iterable[str] = ()) -> list[OutputTally]:
    """`scores` names outputs that the user knows to hold scores."""
    unsigned = ((each.name if each else "", each) for each in call.graph.outputs)
    named = call.signature.outputs.items() if call.signature else unsigned
    outputs = [(name, tensor) for name, tensor in named if tensor]
    names, found = [name for name, _ in outputs], find_scores(call, outputs)
    for name in [scores] if isinstance(scores, str) else scores:
        if name not in names:
            raise ProfileError(f"The model has no output {name!r}. Its outputs are {names}.")
        found[name] = "given"
    return [OutputTally(name, tensor, found.get(name)) for name, tensor in outputs]
