"""Runs a model, and its reference beside it, and tallies each tensor as it arrives."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from .._base.errors import ProfileError, printable
from .._runtime.inputs import Call, fit
from .._runtime.process import read_in_child
from .._runtime.quantized import grid_of
from .clipping import piles
from .masks import Role, roles
from .plan import Pairs, readable
from .tally import Tally

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from .._model.opened import OpenedModel
    from .._model.tensor import Tensor
    from .._runtime.inputs import Samples
    from .outputs import OutputTally

_BATCH_BYTES = 1 << 16  # a reply for each small tensor would cost more than its tally
_LEAST_BYTES = 1 << 10  # a stored shape may be too small, so a batch's length is bounded too


def _batches(tensors: Iterable[Tensor]) -> list[list[int]]:
    batches: list[list[int]] = []
    room = 0
    for tensor in tensors:
        size = (
            _BATCH_BYTES if -1 in tensor.shape_signature else max(tensor.nbytes or 0, _LEAST_BYTES)
        )
        if size > room:
            batches.append([])
            room = _BATCH_BYTES
        batches[-1].append(tensor.index)
        room -= size
    return batches


def real_values(tensor: Tensor, array: NDArray[Any]) -> NDArray[Any]:
    if array.dtype.kind not in "iub":
        return array
    if grid := grid_of(tensor):
        return grid.real(array)
    return array.astype(np.float64) if tensor.dtype.name.startswith("FLOAT") else array


def _reference_call(reference: OpenedModel, pairs: Pairs) -> Call:
    signature = next((each for each in reference.signatures if each.subgraph == pairs.graph), None)
    if signature is None and pairs.graph.index:
        raise ProfileError(f"{printable(reference.name)} has no signature for that subgraph.")
    return Call(reference, signature)


def _reference_samples(call: Call, samples: Samples, other: Call, pairs: Pairs) -> Samples:
    """The same real values, in the types that the reference takes."""
    sources = {pairs.inputs.get(each.index): i for i, (_, each) in enumerate(call.inputs)}
    advice = "`tflite-analyzer diff` shows how the models differ."
    name = printable(other.model.name)
    columns = []
    for key, tensor in other.inputs:
        if (i := sources.get(tensor.index)) is None:
            raise ProfileError(f"{name} has an input {key!r} that the model lacks. {advice}")
        ours = call.inputs[i][1]
        try:
            columns.append([fit(key, tensor, real_values(ours, sample[i])) for sample in samples])
        except ProfileError as error:
            raise ProfileError(f"{name} cannot take the same inputs. {error} {advice}") from None
    return [[column[i] for column in columns] for i in range(len(samples))]


def empty_tallies(call: Call) -> dict[int, Tally]:
    role, pile = roles(call), dict(piles(call.graph.outputs))
    return {
        i: Tally(tensor, role.get(i, Role.VALUES), pile.get(i))
        for i, tensor in readable(call.graph).items()
    }


def measure(
    call: Call,
    samples: Samples,
    against: tuple[OpenedModel, Pairs] | None,
    outputs: list[OutputTally],
    xnnpack: bool,
    timeout: float,
    progress: Callable[[int, int], object] | None,
) -> dict[int, Tally]:
    """By tensor, in the order that they are made. It also adds to `outputs`."""
    watched: dict[int, list[OutputTally]] = {}
    for output in outputs:
        watched.setdefault(output.tensor.index, []).append(output)
    tallies = empty_tallies(call)
    fitted = [
        [fit(name, tensor, array) for (name, tensor), array in zip(call.inputs, each, strict=True)]
        for each in samples
    ]
    total = len(samples) * len(tallies)
    if progress:
        progress(0, total)
    with ExitStack() as children:

        def read(call: Call, samples: Samples, tensors: Iterable[Tensor]) -> Iterator[Any]:
            replies = read_in_child(call, samples, _batches(tensors), xnnpack, timeout)
            return chain.from_iterable(children.enter_context(closing(replies)))

        ours = read(call, fitted, (each.tensor for each in tallies.values()))
        twins: dict[int, Tensor] = {}
        if against:
            reference, pairs = against
            twins = {
                i: pairs.graph.tensors[pairs.tensors[i]] for i in tallies if i in pairs.tensors
            }
            other = _reference_call(reference, pairs)
            theirs = read(other, _reference_samples(call, samples, other, pairs), twins.values())
        order = list(tallies.values())
        for done, stored in enumerate(ours):
            tally = order[done % len(order)]
            expected = None
            if (twin := twins.get(tally.tensor.index)) and (array := next(theirs)) is not None:
                expected = np.asarray(real_values(twin, array), np.float64)
            if stored is not None:
                tally.add(stored, expected)
                if expected is not None:
                    for output in watched.get(tally.tensor.index, ()):
                        output.add(real_values(tally.tensor, stored), expected)
            if progress:
                progress(done + 1, total)
    return tallies
