"""Runs a model and its changed form on the same inputs, and compares their outputs."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .._base.errors import ModelError, ProfileError, printable
from .._model.opened import OpenedModel
from .._runtime.defaults import SEED
from .._runtime.inputs import Call, fit, make_samples
from .._runtime.outputs import Run
from .._runtime.process import RunError, find_litert, outputs_in_child
from .._runtime.quantized import grid_of
from .._sources.file import fixed_region
from .._sources.window import Window

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from .._answers.fix import Proof
    from .._model.tensor import Tensor
    from .._runtime.inputs import Inputs

_ROUNDING = 1e-4  # of an output's largest value: what other orders of float32 sums come to
# Some models make more of rounding, as by a logarithm or by quantizing. It shows when their inputs
# move by this share, and a result may differ so many times as much as theirs then does.
_NUDGE, _MARGIN = 1e-6, 10


class _Difference(NamedTuple):
    size: float
    output: str
    largest_value: float
    is_rounding: bool


def not_run(reason: str) -> Proof:
    return {
        "not_run_because": reason,
        "calls": 0,
        "arbitrary_outputs": 0,
        "has_given_inputs": False,
        "largest_difference": None,
        "output": None,
        "largest_value": None,
    }


def evaluator(timeout: float) -> Callable[[bytes], list[bytes]] | None:
    """For the core, which folds constants by running a model that has no inputs."""

    def evaluate(data: bytes) -> list[bytes]:
        model = OpenedModel(Window("The constants", fixed_region(data)))
        try:
            [outputs] = outputs_in_child(model, [Run(None, {})], False, timeout)
        except ProfileError:
            return []
        return [each.tobytes() for each in outputs.values()]

    try:
        find_litert()
    except ProfileError:
        return None
    return evaluate


def prove(
    original: OpenedModel,
    result: OpenedModel,
    inputs: Inputs | None,
    is_exact: bool,
    timeout: float,
    has_unset_variable: bool = False,
) -> Proof:
    """Raises `ModelError` if the result must not be written, and `ProfileError` for bad inputs."""
    try:
        find_litert()
        pairs = list(zip(_calls(original), _calls(result), strict=True))
        samples = [make_samples(call, None, SEED, 1)[0] for _, call in pairs]
    except ProfileError as error:
        return not_run(str(error))
    if inputs is not None:
        _use_given(inputs, [call for _, call in pairs], samples)
    cases = [
        (old, new, [fit(*each, array) for each, array in zip(new.inputs, sample, strict=True)])
        for (old, new), own in zip(pairs, samples, strict=True)
        for sample in own
    ]
    old_runs = [_run_of(old, arrays) for old, _, arrays in cases]
    try:
        xnnpack, expected = _run_original(original, old_runs, timeout)
    except ProfileError as error:
        return not_run(f"LiteRT cannot run the original: {_gist(error)}")
    arbitrary = {old: _of_variables(old) for old, _ in pairs if has_unset_variable}
    for (old, *_), outputs in zip(cases, expected, strict=True):
        for key in arbitrary.get(old, ()):
            del outputs[key]
    if arbitrary and not any(expected):
        return not_run("It reads a variable that nothing sets, so its outputs are arbitrary.")
    try:
        new_runs = [_run_of(new, arrays) for _, new, arrays in cases]
        found = outputs_in_child(result, new_runs, xnnpack, timeout)
    except ProfileError as error:
        raise _refusal(
            result, inputs, f"LiteRT runs the original and not it ({_gist(error)})"
        ) from None

    def compared(replies: list[dict[Any, NDArray[Any]]]) -> list[_Difference]:
        rows = zip(cases, expected, replies, strict=True)
        return [each for (call, *_), old, new in rows for each in _differences(call, old, new)]

    differences = compared(found)
    if is_exact and not all(each.is_rounding for each in differences):
        noise = compared(outputs_in_child(original, list(map(_nudged, old_runs)), xnnpack, timeout))
        for own, usual in zip(differences, noise, strict=True):
            if not (own.is_rounding or own.size <= _MARGIN * usual.size < np.inf):
                sizes = f"by {own.size:.3g}, where its values reach {own.largest_value:.3g}"
                raise _refusal(result, inputs, f"its output {own.output!r} differs {sizes}")
    worst = max(differences, default=_Difference(0, "", 0, True))
    return {
        "not_run_because": None,
        "calls": len(pairs),
        "arbitrary_outputs": sum(map(len, arbitrary.values())),
        "has_given_inputs": inputs is not None,
        "largest_difference": worst.size,
        "output": worst.output if worst.size else None,
        "largest_value": worst.largest_value if worst.size else None,
    }


def _calls(model: OpenedModel) -> list[Call]:
    return [Call(model, each) for each in model.signatures] or [Call(model, None)]


def _outputs(call: Call) -> dict[Any, Tensor | None]:
    """By the keys of a run's reply."""
    if call.signature and call.key:
        return call.signature.outputs
    return dict(enumerate(call.graph.outputs))


def _of_variables(call: Call) -> list[Any]:
    reached = set(call.model.core.outputs_of_variables(call.graph.index))
    return [key for key, tensor in _outputs(call).items() if tensor and tensor.index in reached]


def _use_given(inputs: Inputs, calls: list[Call], samples: list[list[list[NDArray[Any]]]]) -> None:
    """In each signature that takes them. One must."""
    errors = []
    for i, call in enumerate(calls):
        try:
            given, _ = make_samples(call, inputs, SEED, 1)
            for each, array in zip(call.inputs, given[0], strict=True):
                fit(*each, array)
            samples[i] = given
        except ProfileError as error:
            errors.append(error)
    if len(errors) == len(calls):
        raise errors[0]


def _run_of(call: Call, arrays: list[NDArray[Any]]) -> Run:
    return Run(call.key or None, dict(zip(call.feed_keys, arrays, strict=True)))


def _run_original(
    model: OpenedModel, runs: list[Run], timeout: float
) -> tuple[bool, list[dict[Any, NDArray[Any]]]]:
    """The built-in kernels round alike in any graph. Only XNNPACK has some ops and formats."""
    try:
        return False, outputs_in_child(model, runs, False, timeout)
    except ProfileError:
        return True, outputs_in_child(model, runs, True, timeout)


def _nudged(run: Run) -> Run:
    random = np.random.default_rng(SEED)
    feeds = {
        key: np.asarray(array * random.uniform(1 - _NUDGE, 1 + _NUDGE, array.shape), array.dtype)
        for key, array in run.feeds.items()
        if array.dtype.kind == "f"
    }
    return Run(run.signature, run.feeds | feeds)


def _differences(
    call: Call, expected: dict[Any, NDArray[Any]], found: dict[Any, NDArray[Any]]
) -> Iterator[_Difference]:
    tensors = _outputs(call)
    for key, old in expected.items():
        tensor, new = tensors.get(key), found.get(key)
        name = tensor.name if tensor and not call.key else str(key)
        if new is None or (new.shape, new.dtype.kind) != (old.shape, old.dtype.kind):
            yield _Difference(np.inf, name, 0, False)
        elif old.dtype.kind in "biufc":
            yield _numeric_difference(name, tensor, old, new)
        else:
            is_same = bool(np.array_equal(old, new))
            yield _Difference(0 if is_same else np.inf, name, 0, is_same)


def _numeric_difference(
    name: str, tensor: Tensor | None, old: NDArray[Any], new: NDArray[Any]
) -> _Difference:
    is_same = (old == new) | ((old != old) & (new != new))
    is_float = old.dtype.kind in "fc"
    if grid := tensor and grid_of(tensor):
        old, new = grid.real(old), grid.real(new)
    with np.errstate(invalid="ignore", over="ignore"):
        sizes = np.abs(old * np.float64(1))
        gaps = np.abs(old * np.float64(1) - new)
    size = float(np.max(np.where(np.isnan(gaps), np.inf, gaps), initial=0, where=~is_same))
    largest = float(np.max(sizes, initial=0, where=np.isfinite(sizes)))
    is_rounding = size <= _ROUNDING * largest if is_float else bool(np.all(is_same))
    return _Difference(size, name, largest, is_rounding)


def _gist(error: ProfileError) -> str:
    return error.gist if isinstance(error, RunError) else str(error)


def _refusal(result: OpenedModel, inputs: Inputs | None, why: str) -> ModelError:
    advice = "A rewrite is wrong for it: please report that."
    if inputs is None:
        advice = (
            "If random inputs do not suit the model, give real ones with --inputs (inputs= in "
            "Python). Otherwise a rewrite is wrong for it: please report that."
        )
    return ModelError(f"{printable(result.name)} was not written, because {why}. {advice}")
