"""Which ops must stay in float together to spare a tensor.

A tensor is quantized if its producer or any reader is. So keeping one op in float changes nothing
as long as the next quantizes the same values on the same range.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from .causes import OUTLIER
from .masks import Role
from .tally import Tally, decibels

if TYPE_CHECKING:
    from .._model.graph import Operator
    from .._model.tensor import Tensor
    from .plan import Pairs

_FRAGILE_DB = 25  # 8 bits leave a sound tensor 30 dB or more


class Stretch(NamedTuple):
    """Parts of the reference."""

    ops: frozenset[Operator]
    tensors: frozenset[Tensor]


def is_fragile(tally: Tally) -> bool:
    """True if its quantized range does not suit the reference's values."""
    if not tally.grid or not tally.compared:
        return False
    return (
        decibels(tally.signal, tally.clipping + tally.rounding) < _FRAGILE_DB
        or tally.loudest_channel()[1] >= OUTLIER
        or bool(tally.pile and tally.pile.problem())  # a cut-off top score costs little SNR
    )


def _with_masks(tallies: dict[int, Tally], erased: list[Tensor]) -> set[Tensor]:
    """Those seen to hold one, and those after an erased one, which the inputs may not exercise."""
    found = set(erased)
    for tally in tallies.values():
        op = tally.tensor.producer
        follows = op and not found.isdisjoint(op.inputs)
        if tally.role is Role.LOGITS and (follows or 0 < tally.compared < tally.count):
            found.add(tally.tensor)
    return found


class Stretches:
    def __init__(self, tallies: dict[int, Tally], pairs: Pairs, erased: list[Tensor]) -> None:
        """`erased` is the tensors in which a mask is lost."""
        self._pairs = pairs
        masks = self._twins(_with_masks(tallies, erased))
        self._fragile = masks | self._twins(x.tensor for x in tallies.values() if is_fragile(x))
        self._known: dict[Tensor, Stretch] = {}  # so that a long stretch is walked once
        self.masks = self._from(masks)  # as one, since every layer has the same trouble

    def _twins(self, tensors: Iterable[Tensor]) -> set[Tensor]:
        return set(filter(None, map(self._twin, tensors)))

    def _twin(self, tensor: Tensor | None) -> Tensor | None:
        index = self._pairs.tensors.get(tensor.index) if tensor else None
        return None if index is None else self._pairs.graph.tensors[index]

    def _from(self, first: set[Tensor]) -> Stretch:
        ops: set[Operator] = set()
        tensors, pending = set(first), list(first)
        while pending:
            tensor = pending.pop()
            for op in {tensor.producer, *tensor.consumers} - ops:
                if op:
                    ops.add(op)
                    ends = {t for t in (*op.inputs, *op.outputs) if t and t in self._fragile}
                    pending += ends - tensors
                    tensors |= ends
        stretch = Stretch(frozenset(ops), frozenset(tensors))
        self._known.update(dict.fromkeys(tensors, stretch))
        return stretch

    def around(self, made: Tensor, with_operands: bool) -> Stretch:
        """The op that makes this tensor, with those that share a fragile tensor with it."""
        twin = self._twin(made)
        if twin is None:
            return Stretch(frozenset(), frozenset())
        op = twin.producer
        operands = [t for t in op.inputs if t and not t.is_constant] if op else []
        seeds = [t for t in (twin, *operands) if t in self._fragile]
        if seeds:
            # One reaches the others through the op.
            return self._known.get(seeds[0]) or self._from({seeds[0]})
        sources = [t.producer for t in operands] if with_operands else []
        return Stretch(frozenset(filter(None, (op, *sources))), frozenset())
