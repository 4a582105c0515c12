"""How much of a tensor's noise its op added, and how much came in with the operands."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .._base.errors import ReadError
from .tally import Tally, decibels

if TYPE_CHECKING:
    from .._model.graph import Operator, Subgraph
    from .._model.tensor import Tensor
    from .plan import Pairs

# Above the first, nothing is lost that matters. Below the second, nothing is left to lose.
CLEAN_DB, LOST_DB = 30.0, 0.0
_COPIES = ("RESHAPE", "TRANSPOSE", "BROADCAST_TO", "TILE", "EXPAND_DIMS", "SLICE", "CONCATENATION")


def _clamped(snr: float) -> float:
    return min(max(snr, LOST_DB), CLEAN_DB)


class Loss(NamedTuple):
    """Signal-to-noise ratios, in dB."""

    before: float  # what the operands' noise would leave
    after: float
    grid: float = math.inf  # of the reference's values, quantized as the output is
    weights: float = math.inf  # of the op's worst constant
    constant: Tensor | None = None
    fades: bool = False  # what the next ops make of it is clean

    @property
    def alone(self) -> float:
        """An estimate for exact operands. It shows a fault that earlier noise would hide."""
        return max(min(self.grid, self.weights), self.after)

    @property
    def fall(self) -> float:
        return _clamped(self.before) - _clamped(self.after)

    @property
    def added(self) -> float:
        return max(self.fall, CLEAN_DB - _clamped(self.alone))


def _carried(op: Operator, made: Tally, operands: list[Tally], worst: float) -> float:
    """A sum carries its terms' noise whole, however small the terms are beside each other."""
    if any(each.leak for each in operands):
        return worst
    if made.compared < made.count and any(each.compared == each.count for each in operands):
        # A mask leaves only some values to compare, which may have been the noisy ones all along.
        return min(worst, decibels(made.signal, made.noise))
    if not all(each.compared and each.is_real for each in operands):
        return worst
    # Taking a constant away lays bare the noise of a coarse scale, which no other op would show.
    if op.name in ("ADD", "SUB", "ADD_N") and len(operands) > 1:
        noise = sum(each.noise / each.compared for each in operands)
        return decibels(made.signal / made.compared, noise)
    if op.name in ("CONCATENATION", "PACK"):
        return decibels(made.signal, sum(each.noise for each in operands))
    return worst


def _updates_cache(op: Operator) -> bool:
    is_of_input = any(each and not each.producer and not each.is_constant for each in op.inputs)
    return op.name == "DYNAMIC_UPDATE_SLICE" or (op.name == "CONCATENATION" and is_of_input)


def _grid_ratio(made: Tally, operands: list[Tally]) -> float:
    """An op that keeps an operand's scale, such as RESHAPE, did not choose it.

    But one that applies a mask forces that mask's scale on the logits.
    """
    is_masked_here = made.has_mask and not all(each.has_mask for each in operands)
    is_kept = any(each.tensor.quantization == made.tensor.quantization for each in operands)
    if is_kept and not is_masked_here:
        return math.inf
    return decibels(made.signal, made.clipping + made.rounding)


def constant_behind(tensor: Tensor | None) -> Tensor | None:
    if tensor and (op := tensor.producer) and op.name == "DEQUANTIZE" and op.inputs:
        tensor = op.inputs[0]
    return tensor if tensor and tensor.is_constant else None


class _Constants:
    """Compares each pair of constants once, however many ops read it."""

    def __init__(self) -> None:
        self._ratios: dict[tuple[Tensor, Tensor], float] = {}

    def worst(self, op: Operator, twin: Operator) -> tuple[float, Tensor | None]:
        found: list[tuple[float, Tensor | None]] = [(math.inf, None)]
        for operands in zip(op.inputs, twin.inputs, strict=False):
            ours, theirs = map(constant_behind, operands)
            # Scalars and vectors, such as a bias or an epsilon, often weigh little in the result.
            if ours and theirs and ours.shape == theirs.shape and len(ours.shape) > 1:
                if (ours, theirs) not in self._ratios:
                    self._ratios[ours, theirs] = self._compare(ours, theirs)
                found.append((self._ratios[ours, theirs], ours))
        return min(found, key=lambda each: each[0])

    @staticmethod
    def _compare(ours: Tensor, theirs: Tensor) -> float:
        try:
            values, expected = (np.asarray(t.numpy(dequantize=True), "f4") for t in (ours, theirs))
        except ReadError:
            raise
        except ValueError:
            return math.inf
        with np.errstate(all="ignore"):
            signal, noise = (float(np.vdot(each, each)) for each in (expected, values - expected))
        return decibels(signal, noise) if math.isfinite(signal + noise) else math.inf


def losses(graph: Subgraph, tallies: dict[int, Tally], pairs: Pairs) -> dict[int, Loss]:
    """By tensor, for those of real numbers that were compared."""
    found: dict[int, Loss] = {}
    ratios: dict[int, float] = {}  # a tensor that was not compared passes on its operands' ratio
    caches: set[int] = set()
    constants = _Constants()

    def record(tally: Tally, loss: Loss) -> None:
        if tally.leak:
            loss = loss._replace(after=LOST_DB)
        if tally.is_real:
            found[tally.tensor.index] = loss
        # One wrong index or condition can explain any error after it.
        ratios[tally.tensor.index] = loss.after if tally.is_real or not tally.noise else LOST_DB

    for tensor in filter(None, graph.inputs):
        if (tally := tallies.get(tensor.index)) and tally.snr is not None:
            record(tally, Loss(math.inf, tally.snr, _grid_ratio(tally, [])))
    for op in graph.operators:
        indices = [each.index for each in op.inputs if each]
        operands = [tallies[each] for each in indices if each in tallies]
        worst = min((ratios.get(each, math.inf) for each in indices), default=math.inf)
        for tensor in filter(None, op.outputs):
            tally = tallies.get(tensor.index)
            if not tally or tally.snr is None:
                ratios[tensor.index] = worst
                continue
            before = _carried(op, tally, operands, worst)
            loss = Loss(before, tally.snr, _grid_ratio(tally, operands))
            if loss.after < CLEAN_DB and op.index in pairs.ops:
                ratio, constant = constants.worst(op, pairs.graph.operators[pairs.ops[op.index]])
                loss = loss._replace(weights=ratio, constant=constant)
            record(tally, loss)
            # A cache's exact old entries hide the noise of the new one, until attention picks that.
            if _updates_cache(op) or (op.name in _COPIES and caches.intersection(indices)):
                caches.add(tensor.index)
                ratios[tensor.index] = min(ratios[tensor.index], worst)
    for index in found.keys() - {each.index for each in graph.outputs if each}:
        readers = tallies[index].tensor.consumers
        after = [found.get(each.index) for op in readers for each in op.outputs if each]
        if all(each and each.after >= CLEAN_DB for each in after):
            found[index] = found[index]._replace(fades=True)
    return found
