"""Puts together what `--on` adds to the answer of `activations`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from ..._base.layout import counted
from ..._runtime.inputs import fit
from ..findings import NOISY_DB
from ..measure import empty_tallies, real_values
from .diagnosis import Diagnosis, Runs
from .findings import float16_finding, kernel_findings
from .gaps import SOUND_DB
from .parts import Parts
from .targets import (
    Backend,
    adapter_in,
    check_runnable,
    release_of,
)

if TYPE_CHECKING:
    from ..._answers.activations import OnBackend
    from ..._answers.common import Finding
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
    fed = [
        {t.index: fit(key, t, array) for (key, t), array in zip(call.inputs, each, strict=True)}
        for each in samples
    ]
    check_runnable(backend, call, fed)
    both = Runs(call, backend, Parts(call, timeout, _counter(progress)), fed)
    for ours, theirs in zip(both.ours.samples, both.theirs, strict=True):
        for each in outputs:
            if (i := each.tensor.index) in both.tensors:
                each.add(real_values(each.tensor, ours[i]), real_values(each.tensor, theirs[i]))

    found = both.diagnose()
    findings = kernel_findings(call, backend, found.wrong, both.usual.snr < SOUND_DB, both.left > 0)
    if found.float16:
        findings.append(float16_finding(found.float16, found.float32_snr, found.float32_error))
    findings.sort(key=lambda each: each["op"] or 0)

    adapter, is_software = adapter_in(both.ours.log)
    facts: OnBackend = {
        "target": backend.target,
        "adapter": adapter,
        "is_software": is_software,
        "ops_on_cpu": both.left,
        "sample": both.worst,
        "float32_snr_db": found.float32_snr,
    }
    kernels = "built-in kernels" if both.cpu == "builtin" else "XNNPACK"
    return Comparison(
        f"{name} on {adapter}" if adapter else name,
        f"LiteRT's {kernels}",
        facts,
        _tallies(call, both),
        findings,
        list(_notes(backend, facts, both, found)),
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


def _tallies(call: Call, both: Runs) -> dict[int, Tally]:
    ours = (both.usual.tapped or {}) | both.usual.outputs
    theirs = (both.search.expected or [{}])[-1] | both.theirs[both.worst]
    tallies = {i: each for i, each in empty_tallies(call).items() if i in ours and i in theirs}
    for i, tally in tallies.items():
        is_steady = i in both.tensors
        tally.add(
            ours[i], real_values(tally.tensor, theirs[i]).astype(float) if is_steady else None
        )
    return tallies


def _notes(backend: Backend, facts: OnBackend, both: Runs, found: Diagnosis) -> Iterator[str]:
    usual = both.usual
    if error := both.ours.gpu_error:
        yield f"The GPU reported an error, and LiteRT went on as if the run had worked: {error}"
    if found.float32_error:
        yield f"In float32 the model does not run on the GPU: {found.float32_error}"
    if left := facts["ops_on_cpu"]:
        yield (
            f"{backend.name} left {counted(left, 'op')} to the CPU, and this run says nothing of "
            f"how it would compute those. `check --target {backend.target}` lists them."
        )
    is_judged = usual.tapped and not (usual.unjudged or usual.faults or found.float32_error)
    if usual.snr < NOISY_DB and not (found.wrong or found.float16):
        yield (
            "An output differs, yet each op agrees with the CPU on the same operands, within "
            "rounding. This model magnifies rounding on these inputs."
            if is_judged
            else "An output differs, and which op is to blame is unknown."
        )
    if usual.snr >= NOISY_DB > both.snr(usual.outputs, both.theirs[both.worst], is_plain=True):
        yield (
            "An output's SNR is low because its values are so small: they differ by a step or two, "
            "or are all but zero."
        )
    if not usual.tapped:
        yield (
            "Only the outputs are shown: with all its tensors as outputs, the model does not run "
            "or does not compute the same."
        )
    elif len(both.theirs) > 1:
        yield f"The ops' figures are of sample {facts['sample'] + 1}, whose outputs differ most."
    if usual.unjudged:
        yield (
            f"Not judged, for reading state or not running alone: {counted(usual.unjudged, 'op')}."
        )
    if facts["is_software"]:
        yield "This driver computes on the CPU. A real GPU may round and overflow otherwise."
