"""Puts the findings of a run in order: causes before what follows from them."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from .causes import Explanation, explain
from .clipping import saturation
from .findings import (
    clipped_output,
    erased_masks,
    error_finding,
    noisy_tensors,
    range_findings,
    saturated_input,
)

if TYPE_CHECKING:
    from .._answers.common import Finding
    from .._runtime.inputs import Call, Samples
    from .loss import Loss
    from .tally import Tally

_MOST_ERRORS = 10


class Ranking(NamedTuple):
    findings: list[Finding]
    reasons: dict[int, Explanation]  # by tensor, for those with an `activation-error`
    notes: list[str]


def rank(
    call: Call,
    samples: Samples,
    invented: list[str],
    tallies: dict[int, Tally],
    losses: dict[int, Loss],
) -> Ranking:
    findings = list(erased_masks(call, tallies))
    explained = {i for i, tally in tallies.items() if tally.leak}
    for i, (name, tensor) in enumerate(call.inputs):
        if name in invented or not (tally := tallies.get(tensor.index)):
            continue
        if found := saturation(tensor, tally.role, [each[i] for each in samples]):
            findings.append(saturated_input(tally, found.message))
            explained.add(found.quantized.index)
    noisy = [i for i in noisy_tensors(losses) if i not in explained]
    reasons = {i: explain(tallies[i], losses[i], tallies) for i in noisy[:_MOST_ERRORS]}
    is_random = bool(invented)
    findings += (error_finding(tallies[i], losses[i], why, is_random) for i, why in reasons.items())
    explained.update(i for i, why in reasons.items() if why.cause == "clipped range")
    for i, tally in tallies.items():
        if i not in explained and tally.pile and (message := tally.pile.problem()):
            findings.append(clipped_output(tally, message, is_random))
    findings += range_findings(tallies)
    cut = f"The findings name {_MOST_ERRORS} of the {len(noisy):,} ops that add much noise."
    return Ranking(findings, reasons, [cut] if len(noisy) > _MOST_ERRORS else [])
