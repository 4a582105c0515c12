"""Tells a wrong kernel from what float16 does to a model."""

from __future__ import annotations

import math
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from ..._base.errors import ProfileError
from ..._runtime.process import BackendError
from ..findings import NOISY_DB
from ..masks import Role
from .gaps import RANKING_OPS, SOUND_DB, SOUND_FLOAT32_DB, gap
from .search import CLEARLY_DB, Fault, Search, comparable, has_state
from .targets import Backend, explained, ops_on_cpu, partition_of, took_nothing

if TYPE_CHECKING:
    from ..._runtime.backends import Engine
    from ..._runtime.inputs import Call
    from .parts import Parts, Ran, Values


class Diagnosis(NamedTuple):
    wrong: list[Fault]  # of kernels
    float16: Fault | None = None
    float32_snr: float | None = None  # of the whole model's worst output, if that was run
    float32_error: str | None = None  # why it could not be


class Trial(NamedTuple):
    """One sample on the backend, in one precision."""

    outputs: Values  # of the whole model
    snr: float  # of the worst of those
    tapped: Values | None  # every tensor, if the model computes the same with those as outputs
    faults: list[Fault]
    unjudged: int  # ops


class Runs:
    """The whole model on the backend and on the CPU, and the search on their worst sample."""

    def __init__(self, call: Call, backend: Backend, parts: Parts, samples: list[Values]) -> None:
        self._call, self._backend, self._parts = call, backend, parts
        self.tensors = comparable(call)
        self.cpu, self.theirs = self._run_cpu(samples)
        try:
            self.ours = parts.whole(backend.engine, samples)
        except BackendError as error:
            raise explained(backend, error) from None
        self.left, has_any = ops_on_cpu(backend, self.ours.model, self.ours.nodes, self.ours.log)
        if not has_any:
            raise took_nothing(backend, call.model, self.ours.log)
        snrs = list(map(self.snr, self.ours.samples, self.theirs))
        self.worst = snrs.index(min(snrs))
        self._samples = samples[0 if has_state(call) else self.worst : self.worst + 1]
        self.search = Search(call, parts, self.cpu, self._samples)
        self.usual = self._trial(backend.engine, self.ours, self.worst)

    @cached_property
    def _partition(self) -> set[int]:
        return partition_of(self._call, self._backend) if self.left else set()

    def _run_cpu(self, samples: list[Values]) -> tuple[Engine, list[Values]]:
        """Only XNNPACK has some ops and formats."""
        engines: list[Engine] = ["builtin", "xnnpack"]
        errors = []
        for engine in (each for each in engines if each != self._backend.engine):
            try:
                return engine, self._parts.whole(engine, samples).samples
            except BackendError as error:
                errors.append(error)
        raise ProfileError(
            f"There is nothing to compare {self._backend.name} with: LiteRT's built-in kernels "
            f"{errors[0]}\n`tflite-analyzer check --target litert` may say why."
        )

    def snr(self, ours: Values, theirs: Values, is_plain: bool = False) -> float:
        """Of the worst output. Any may hold masked scores."""
        shown = (i for i in self._parts.outputs if i in self.tensors and i in ours)
        gaps = (gap(self.tensors[i], ours[i], theirs[i], Role.LOGITS) for i in shown)
        return min((each.plain_snr if is_plain else each.snr for each in gaps), default=math.inf)

    def _trial(self, engine: Engine, whole: Ran, position: int) -> Trial:
        is_float32 = self._backend.in_float32 in (None, engine)
        outputs, expected = whole.samples[position], self.theirs[self.worst]
        snr = self.snr(outputs, expected)
        tapped = None if whole.gpu_error else self.search.tap(engine)
        trial, has_doubts = Trial(outputs, snr, None, [], 0), True
        if tapped:
            low, high = sorted((snr, self.snr(tapped[-1], expected)))
            if low >= NOISY_DB or high < SOUND_DB:
                limit = SOUND_FLOAT32_DB if is_float32 and snr < SOUND_DB else SOUND_DB
                faults, values, has_doubts, unjudged = self.search.judge(engine, tapped, limit)
                trial = Trial(outputs, snr, values, faults, unjudged)
        is_open = snr < NOISY_DB and not trial.faults and (has_doubts or trial.unjudged)
        if is_open and (is_float32 or whole.gpu_error):
            fault = self.search.bisect(engine, NOISY_DB, self._partition, bool(whole.gpu_error))
            return trial._replace(faults=[fault] if fault else [])
        return trial

    def diagnose(self) -> Diagnosis:
        usual, engine = self.usual, self._backend.in_float32
        if not engine or self.ours.gpu_error:
            return Diagnosis(usual.faults)
        suspects = [each.op for each in usual.faults]
        again = self.search.alone(engine, suspects, SOUND_DB) if suspects else {}
        wrong = [each for op in suspects if (each := again.get(op))]
        cured = [each for each in usual.faults if again.get(each.op, each) is None]
        overflow = next((each for each in cured if each.gap.overflows), None)
        if wrong or usual.snr >= NOISY_DB:
            return Diagnosis(_in_float32(wrong), overflow if usual.snr < NOISY_DB else None)
        try:
            whole = self._parts.whole(engine, self._samples)
            error = whole.gpu_error
        except BackendError as failure:
            error = " ".join(str(failure).split())
        if error:
            return Diagnosis([], overflow or next(iter(cured), None), None, error)
        single = self._trial(engine, whole, -1)
        snr = self.snr(single.outputs, self.theirs[self.worst], is_plain=True)
        return Diagnosis(_in_float32(single.faults), self._float16_fault(usual, single), snr)

    def _float16_fault(self, half: Trial, single: Trial) -> Fault | None:
        """Where float16 parts from float32, if that is what spoils an output."""
        if self.snr(half.outputs, single.outputs) >= NOISY_DB:
            return None
        if half.snr > -math.inf and single.snr < half.snr + CLEARLY_DB:
            return None
        if not (half.tapped and single.tapped):
            return self.search.bisect(self._backend.engine, NOISY_DB, self._partition)
        faults = self.search.lasting_faults(half.tapped, single.tapped, NOISY_DB)
        if overflow := next((each for each in faults if each.gap.overflows), None):
            return overflow
        return faults[0] if faults and faults[0].op.name not in RANKING_OPS else None


def _in_float32(faults: list[Fault]) -> list[Fault]:
    return [each._replace(in_float32=True) for each in faults]
