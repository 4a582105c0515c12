"""Finds the op at which a backend parts from the CPU.

One run shows every tensor, by making each an output. The CPU then computes each op from the
backend's own operands, so an op answers only for the error that it adds. An op that differs must
also be wrong when it runs alone, since the added outputs can be what is wrong: on ML Drift, that of
a PAD before a convolution is. They also keep a backend from fusing ops and reusing memory. Where
that hides the fault, the model is bisected.
"""

from __future__ import annotations

import math
from collections import defaultdict
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

from ..._base.errors import ModelError, ProfileError, ReadError
from ..masks import Role, roles
from ..plan import pair, readable
from .gaps import Gap, gap, least_sound_snr
from .parts import Parts, Values, indices
from .targets import can_pass

if TYPE_CHECKING:
    from collections.abc import Iterable

    from ..._model.graph import Operator
    from ..._model.tensor import Tensor
    from ..._runtime.backends import Engine
    from ..._runtime.inputs import Call

CLEARLY_DB = 10  # two runs whose SNRs are this far apart do not compute the same
_MOST_FAILED_CUTS = 4
_STATE = ("RESOURCE", "VARIANT")


class Fault(NamedTuple):
    op: Operator
    tensor: Tensor
    gap: Gap
    is_own: bool  # the gap is from the CPU's result for the same operands, and not the same inputs
    in_float32: bool = False  # it was seen on a GPU that was asked for that


class Judgement(NamedTuple):
    faults: list[Fault]  # in running order
    values: Values  # the backend's, where they can be trusted
    has_doubts: bool  # some op is wrong among the others, and right alone
    unjudged: int  # ops


class Search:
    """On the last of `samples`. Those before it only set the model's state."""

    def __init__(self, call: Call, parts: Parts, cpu: Engine, samples: list[Values]) -> None:
        self._graph, self._parts, self._cpu, self._samples = call.graph, parts, cpu, samples
        self._roles = roles(call)
        self.tensors = comparable(call)
        self.expected = self._attempt(cpu, (), self._shown(cpu))

    def _shown(self, engine: Engine) -> list[int]:
        return [i for i, t in self.tensors.items() if t.producer and can_pass(engine, t)]

    def _attempt(
        self,
        engine: Engine,
        given: Iterable[int],
        wanted: list[int],
        samples: list[Values] | None = None,
        takes_gpu_errors: bool = False,
    ) -> list[Values] | None:
        """None if this part cannot be cut out or run, though the whole model can."""
        if not wanted:
            return None
        try:
            ran = self._parts.between(engine, given, wanted, samples or self._samples)
        except ReadError:
            raise
        except (ModelError, ProfileError):
            return None
        return ran.samples if takes_gpu_errors or not ran.gpu_error else None

    def tap(self, engine: Engine) -> list[Values] | None:
        """Every tensor's values on a backend."""
        return self._attempt(engine, (), self._shown(engine)) if self.expected else None

    def _gap(self, index: int, ours: Values, theirs: Values) -> Gap:
        return gap(
            self.tensors[index], ours[index], theirs[index], self._roles.get(index, Role.VALUES)
        )

    def _worst(self, op: Operator, among: list[int], ours: Values, theirs: Values) -> Fault:
        faults = (Fault(op, self.tensors[i], self._gap(i, ours, theirs), False) for i in among)
        return min(faults, key=lambda each: each.gap.snr)

    def judge(self, engine: Engine, tapped: list[Values], limit: float) -> Judgement:
        """An op on floats is wrong if its own SNR is under `limit`."""
        assert self.expected
        ours, theirs = tapped[-1], self.expected[-1]
        makers = (
            self.tensors[i].producer
            for i in ours
            if i in self.tensors and self._gap(i, ours, theirs).snr < limit
        )
        differing = list(dict.fromkeys(filter(None, makers)))
        ops = [op for op in differing if _stands_alone(op, ours)]
        redone = self._each_alone(self._cpu, ops, tapped)
        suspects = [op for op in redone if self._own(op, ours, redone[op], ours, limit)]
        alone = self.alone(engine, suspects, limit)
        doubtful = {i for op in suspects if not alone.get(op) for i in indices(op.outputs)}
        return Judgement(
            sorted(filter(None, alone.values()), key=lambda each: each.op.index),
            {i: array for i, array in ours.items() if i not in doubtful},
            bool(doubtful),
            len(differing) - len(redone) + len(suspects) - len(alone),
        )

    def alone(
        self, engine: Engine, ops: list[Operator], limit: float
    ) -> dict[Operator, Fault | None]:
        """What is wrong with each op that can be run alone, on the CPU's operands."""
        assert self.expected
        theirs, made = self.expected[-1], self._each_alone(engine, ops, self.expected)
        return {op: self._own(op, ours, theirs, theirs, limit) for op, ours in made.items()}

    def _own(
        self, op: Operator, ours: Values, theirs: Values, operands: Values, limit: float
    ) -> Fault | None:
        made = [i for i in indices(op.outputs) if i in ours and i in theirs]
        fault = self._worst(op, made, ours, theirs)._replace(is_own=True)
        return fault if fault.gap.snr < least_sound_snr(op, operands, limit) else None

    def _each_alone(
        self, engine: Engine, ops: list[Operator], samples: list[Values]
    ) -> dict[Operator, Values]:
        """What each op makes of the samples' values of its operands, if it can be run."""
        made: dict[Operator, Values] = {}
        pending = _apart(ops)
        while pending:
            group = pending.pop()
            given = [i for op in group for i in indices(op.inputs) if i in samples[-1]]
            wanted = [i for op in group for i in indices(op.outputs) if i in samples[-1]]
            if results := self._attempt(engine, given, wanted, samples):
                made |= dict.fromkeys(group, results[-1])
            elif len(kinds := dict.fromkeys(op.name for op in group)) > 1:  # one may be to blame
                pending += ([op for op in group if op.name == kind] for kind in kinds)
        return made

    def lasting_faults(self, ours: Values, theirs: Values, limit: float) -> list[Fault]:
        """Tensors under `limit` from which a path of such leads to an output, in running order."""
        pending, faults = list(self._parts.outputs), []
        seen = set(pending)
        while pending:
            index = pending.pop()
            if not (op := self._graph.tensors[index].producer):
                continue
            if index in ours and index in theirs:
                if (found := self._gap(index, ours, theirs)).snr >= limit:
                    continue
                faults.append(Fault(op, self.tensors[index], found, False))
            fresh = set(indices(op.inputs)) - seen
            seen |= fresh
            pending += fresh
        return sorted(faults, key=lambda each: each.op.index)

    def bisect(
        self, engine: Engine, limit: float, partition: set[int], has_gpu_error: bool = False
    ) -> Fault | None:
        """An op such that the model is right up to the one before it, and wrong up to it.

        It keeps to the ops of `partition`, if any: of a model cut short, a GPU might take others.
        If the whole model `has_gpu_error`, a part with one is wrong. Otherwise the cut made it.
        """
        if not (expected := self.expected):
            return None
        shown = self._shown(engine)
        spans = {i: span for i in shown if (span := self._span(self.tensors[i], partition))}
        from_cpu = set(shown) - spans.keys()
        ends = sorted({made for made, _ in spans.values()})
        open_ends, failures = ends, 0
        right: Fault | None = None  # the worst tensor of the longest part that is right
        wrong: Fault | None = None  # and of the shortest that is wrong
        while open_ends and failures < _MOST_FAILED_CUTS:
            half = len(open_ends) // 2
            end, before, after = open_ends[half], open_ends[:half], open_ends[half + 1 :]
            live = [i for i, (made, last_read) in spans.items() if made <= end < last_read]
            read = (self._graph.operators[op].inputs for op in partition if op <= end)
            given = [i for operands in read for i in indices(operands) if i in from_cpu]
            if not (ours := self._attempt(engine, given, live, expected, has_gpu_error)):
                open_ends, failures = before + after, failures + 1
                continue
            worst = self._worst(self._graph.operators[end], live, ours[-1], expected[-1])
            if worst.gap.snr < limit:
                wrong, open_ends = worst, before
            else:
                right, open_ends = worst, after
        if not wrong or ends[ends.index(right.op.index) + 1 if right else 0] != wrong.op.index:
            return None
        builds_up = right and right.gap.snr < wrong.gap.snr + CLEARLY_DB
        return None if builds_up else wrong

    def _span(self, tensor: Tensor, partition: set[int]) -> tuple[int, float] | None:
        """The op that makes it, and the last that reads it. None if the CPU makes it."""
        assert tensor.producer
        ops = [each.index for each in (tensor.producer, *tensor.consumers)]
        is_taken = [op in partition or not partition for op in ops]
        leaves = tensor.index in self._parts.outputs or not all(is_taken)
        return (ops[0], math.inf if leaves else ops[-1]) if is_taken[0] else None


def comparable(call: Call) -> dict[int, Tensor]:
    """The tensors that hold numbers and follow from no random op, in running order."""
    steady = pair(call.model, call.graph, call.model).tensors
    return {i: each for i, each in readable(call.graph).items() if i in steady}


def has_state(call: Call) -> bool:
    tensors = (each for graph in call.model.subgraphs for each in graph.tensors)
    return any(each.is_variable or each.dtype.name in _STATE for each in tensors)


def _stands_alone(op: Operator, values: Values) -> bool:
    """Whether all that it reads is known: a value, a constant, or weights that an op unpacks."""

    def is_known(tensor: Tensor) -> bool:
        if tensor.index in values or not (source := tensor.producer):
            return True
        operands = [each for each in source.inputs if each]
        return bool(operands) and all(not each.producer or _is_unpacked(each) for each in operands)

    return all(each.dtype.name not in _STATE and is_known(each) for each in op.inputs if each)


def _is_unpacked(tensor: Tensor) -> bool:
    return bool((op := tensor.producer) and op.name == "DENSIFY")


def _apart(ops: list[Operator]) -> list[list[Operator]]:
    """A few groups in which no op reads another's result, so that one cut holds a whole group."""
    groups: dict[int, list[Operator]] = defaultdict(list)
    group_of: dict[int, int] = {}  # by tensor
    for op in sorted(ops, key=lambda each: each.index):
        taken = {group_of.get(i) for i in indices(op.inputs)}
        free = next(each for each in count() if each not in taken)
        groups[free].append(op)
        group_of |= dict.fromkeys(indices(op.outputs), free)
    return list(groups.values())
