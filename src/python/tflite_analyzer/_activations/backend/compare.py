"""Runs a model on a backend and on the CPU, and works out why they differ."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from ..._base.errors import ProfileError, printable
from ..._base.layout import counted
from ..._runtime.inputs import fit
from ..._runtime.process import BackendError
from ..findings import NOISY_DB
from ..measure import empty_tallies, real_values
from .findings import float16_finding, kernel_findings
from .gaps import SOUND_DB, gap
from .parts import Parts, Ran, Values
from .search import CLEARLY_DB, Fault, Search, comparable, has_state
from .targets import Backend, adapter_in, explained, ops_on_cpu, release_of

if TYPE_CHECKING:
    from ..._answers.activations import OnBackend
    from ..._answers.common import Finding
    from ..._runtime.backends import Engine
    from ..._runtime.inputs import Call, Samples
    from ..outputs import OutputTally
    from ..tally import Tally


class Comparison(NamedTuple):
    backend: str
    reference: str
    facts: OnBackend
    tallies: dict[int, Tally]
    findings: list[Finding]
    notes: list[str]


class _Trial(NamedTuple):
    """One sample on the backend, in one precision."""

    outputs: Values  # of the whole model
    snr: float  # of the worst of those
    tapped: Values | None  # every tensor, if the model computes the same with those as outputs
    faults: list[Fault]
    unjudged: int  # ops


class _Comparer:
    def __init__(self, call: Call, backend: Backend, parts: Parts, samples: list[Values]) -> None:
        self._call, self._backend, self._parts = call, backend, parts
        self.tensors = comparable(call)
        self.ours = self._run_backend(backend.engine, samples)
        self.left, has_any = ops_on_cpu(backend, self.ours.model, self.ours.nodes, self.ours.log)
        if not has_any:
            raise ProfileError(
                f"{backend.name} takes none of the ops of {printable(call.model.name)}, so they "
                f"would all run on the CPU. `tflite-analyzer check --target {backend.target}` says "
                "why."
            )
        self.cpu, self.theirs = self._run_cpu(samples)
        snrs = list(map(self.snr, self.ours.samples, self.theirs))
        self.worst = snrs.index(min(snrs))
        self.samples = samples[0 if has_state(call) else self.worst : self.worst + 1]
        self.search = Search(call, parts, self.cpu, self.samples)

    def _run_backend(self, engine: Engine, samples: list[Values]) -> Ran:
        try:
            return self._parts.whole(engine, samples)
        except BackendError as error:
            raise explained(self._backend, error) from None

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
        """Of the worst output."""
        shown = (i for i in self._parts.outputs if i in self.tensors and i in ours)
        gaps = (gap(self.tensors[i], ours[i], theirs[i], True) for i in shown)
        return min((each.plain_snr if is_plain else each.snr for each in gaps), default=math.inf)

    def trial(self, engine: Engine, may_bisect: bool) -> _Trial:
        expected = self.theirs[self.worst]
        outputs = self.ours.samples[self.worst]
        if engine != self._backend.engine:
            outputs = self._run_backend(engine, self.samples).samples[-1]
        snr, tapped = self.snr(outputs, expected), self.search.tap(engine)
        if tapped:
            low, high = sorted((snr, self.snr(tapped[-1], expected)))
            if low >= NOISY_DB or high < SOUND_DB:
                return _Trial(outputs, snr, tapped[-1], *self.search.own_faults(tapped))
        fault = self.search.bisect(engine, NOISY_DB) if may_bisect and snr < NOISY_DB else None
        return _Trial(outputs, snr, None, [fault] if fault else [], 0)

    def float16_fault(self, half: _Trial, single: _Trial) -> Fault | None:
        """Where float16 parts from float32, if that is what spoils an output."""
        if self.snr(half.outputs, single.outputs) >= NOISY_DB:
            return None
        if half.snr > -math.inf and single.snr < half.snr + CLEARLY_DB:
            return None
        if not (half.tapped and single.tapped):
            return self.search.bisect(self._backend.engine, NOISY_DB)
        faults = self.search.lasting_faults(half.tapped, single.tapped, NOISY_DB)
        return next((each for each in faults if each.gap.overflows), next(iter(faults), None))


def compare(
    call: Call,
    samples: Samples,
    backend: Backend,
    outputs: list[OutputTally],
    timeout: float,
    progress: Callable[[int, int], object] | None,
) -> Comparison:
    """It also adds to `outputs`."""
    name = release_of(backend)
    if backend.engine == "micro" and call.graph.index:
        raise ProfileError(
            "TFLite Micro runs only the first subgraph. `tflite-analyzer edit --signature` writes "
            "a model that has this one first."
        )
    fed = [
        {t.index: fit(key, t, array) for (key, t), array in zip(call.inputs, each, strict=True)}
        for each in samples
    ]
    both = _Comparer(call, backend, Parts(call, timeout, _counter(progress)), fed)
    for ours, theirs in zip(both.ours.samples, both.theirs, strict=True):
        for each in outputs:
            if (i := each.tensor.index) in both.tensors:
                each.add(real_values(each.tensor, ours[i]), real_values(each.tensor, theirs[i]))

    usual = exact = both.trial(backend.engine, may_bisect=not backend.in_float32)
    findings, float32_snr = [], None
    if backend.in_float32 and (usual.faults or usual.snr < NOISY_DB):
        exact = both.trial(backend.in_float32, may_bisect=True)
        float32_snr = both.snr(exact.outputs, both.theirs[both.worst], is_plain=True)
        if fault := both.float16_fault(usual, exact):
            findings.append(float16_finding(fault, float32_snr))
    findings += kernel_findings(call, backend, exact.faults, exact.snr < SOUND_DB, both.left > 0)
    findings.sort(key=lambda each: each["op"] or 0)

    adapter, is_software = adapter_in(both.ours.log)
    facts: OnBackend = {
        "target": backend.target,
        "adapter": adapter,
        "is_software": is_software,
        "ops_on_cpu": both.left,
        "sample": both.worst,
        "float32_snr_db": float32_snr,
    }
    kernels = "built-in kernels" if both.cpu == "builtin" else "XNNPACK"
    return Comparison(
        f"{name} on {adapter}" if adapter else name,
        f"LiteRT's {kernels}",
        facts,
        _tallies(call, both, usual),
        findings,
        list(_notes(backend, facts, usual, exact, bool(findings), len(samples))),
    )


def _counter(progress: Callable[[int, int], object] | None) -> Callable[[], object]:
    """How many runs it takes shows only on the way."""
    usual, started = 7, 0

    def on_run() -> None:
        nonlocal started
        if progress:
            progress(started, max(usual, started + 2))
        started += 1

    return on_run


def _tallies(call: Call, both: _Comparer, trial: _Trial) -> dict[int, Tally]:
    ours = (trial.tapped or {}) | trial.outputs
    theirs = (both.search.expected or [{}])[-1] | both.theirs[both.worst]
    tallies = {i: each for i, each in empty_tallies(call).items() if i in ours and i in theirs}
    for i, tally in tallies.items():
        is_steady = i in both.tensors
        tally.add(
            ours[i], real_values(tally.tensor, theirs[i]).astype(float) if is_steady else None
        )
    return tallies


def _notes(
    backend: Backend, facts: OnBackend, usual: _Trial, exact: _Trial, has_finding: bool, count: int
) -> Iterator[str]:
    if left := facts["ops_on_cpu"]:
        yield (
            f"{backend.name} left {counted(left, 'op')} to the CPU, and this run says nothing of "
            f"how it would compute those. `check --target {backend.target}` lists them."
        )
    is_judged = exact.tapped and not exact.unjudged
    if usual.snr < NOISY_DB and not has_finding:
        yield (
            "An output differs, yet each op agrees with the CPU on the same operands, within "
            "rounding. This model magnifies rounding on these inputs."
            if is_judged
            else "An output differs, and which op is to blame is unknown."
        )
    if not usual.tapped:
        yield (
            "Only the outputs are shown: with all its tensors as outputs, the model does not run "
            "or does not compute the same."
        )
    elif count > 1:
        yield f"The ops' figures are of sample {facts['sample'] + 1}, whose outputs differ most."
    if exact.unjudged:
        yield (
            f"Not judged alone: {counted(exact.unjudged, 'op')}, which read state or cannot run "
            "on the CPU apart from the rest."
        )
    if facts["is_software"]:
        yield "This driver computes on the CPU. A real GPU may round and overflow otherwise."
