"""Puts the findings of a run in order: causes before what follows from them."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple, cast

from .causes import Explanation, explain
from .clipping import saturation
from .findings import (
    NOISY_DB,
    clipped_output,
    erased_masks,
    error_finding,
    is_spread,
    noisy_tensors,
    range_findings,
    saturated_input,
    spread_loss,
)
from .remedies import Remedies, Remedy
from .spread import share_out

if TYPE_CHECKING:
    from .._answers.activations import ActivationFinding, Cause
    from .._answers.common import Finding
    from .._runtime.inputs import Call, Samples
    from .loss import Loss
    from .plan import Pairs
    from .tally import Tally

_MOST_ERRORS = 10


class Ranking(NamedTuple):
    findings: list[ActivationFinding]
    reasons: dict[int, Explanation]  # by tensor, for those with an `activation-error`
    notes: list[str]


def _advised(finding: Finding, remedy: Remedy | None) -> ActivationFinding:
    advised = cast("ActivationFinding", finding.copy())
    if remedy:
        advised["remedy"] = remedy.text
        if remedy.change:
            advised["quantizer"] = remedy.change
    return advised


def _at_op(
    finding: Finding, tally: Tally, cause: Cause | None, remedies: Remedies | None
) -> ActivationFinding:
    """A note keeps its own remedy, which asks for real inputs first."""
    if not remedies or finding["severity"] == "note":
        return _advised(finding, None)
    return _advised(finding, remedies.for_op(tally.tensor, cause))


def _at_input(finding: Finding, remedies: Remedies | None) -> ActivationFinding:
    whole = remedies.for_model if remedies else None
    return _advised(finding, whole and whole._replace(text=f"{finding['remedy']} {whole.text}"))


def _on_top_of(whole: Remedy, finding: ActivationFinding) -> ActivationFinding:
    return _advised(finding, Remedy(finding["remedy"], finding.get("quantizer")).on_top_of(whole))


def _noise(
    call: Call,
    tallies: dict[int, Tally],
    losses: dict[int, Loss],
    remedies: Remedies,
    explained: set[int],
    is_random: bool,
) -> Ranking:
    """The ops that stand out, and then the model as a whole."""
    noisy = [i for i in noisy_tensors(losses) if i not in explained]
    causes = {i: explain(tallies[i], losses[i], tallies) for i in noisy}
    shares = share_out(causes, tallies, losses, remedies)
    reasons = {i: causes[i] for i in shares.blamed[:_MOST_ERRORS]}
    findings = [
        _at_op(
            error_finding(tallies[i], losses[i], why, is_random), tallies[i], why.cause, remedies
        )
        for i, why in reasons.items()
    ]
    outputs = (tallies.get(each.index) for each in call.graph.outputs if each)
    is_noisy = any(each and each.snr is not None and each.snr < NOISY_DB for each in outputs)
    follows = bool(findings or explained)
    if remedies.for_model and (shares.is_spread or (is_noisy and not follows)):
        clips_noise = is_random and any(why.cause == "clipped range" for why in causes.values())
        rest = [tallies[i] for i in shares.rest]
        finding = spread_loss(rest, follows, is_noisy, clips_noise)
        findings.append(_advised(finding, None if clips_noise else remedies.for_model))
    cut = f"The findings name {len(reasons)} of the {len(noisy):,} ops that add much noise."
    return Ranking(findings, reasons, [cut] if len(shares.blamed) > _MOST_ERRORS else [])


def rank(
    call: Call,
    samples: Samples,
    invented: list[str],
    tallies: dict[int, Tally],
    losses: dict[int, Loss],
    pairs: Pairs | None,
) -> Ranking:
    masks = [(each, tallies[each["tensor"] or 0]) for each in erased_masks(call, tallies)]
    erased = [tally.tensor for _, tally in masks]
    remedies = Remedies(call.graph, tallies, pairs, erased) if pairs else None
    findings = [_at_op(finding, tally, "coarse scale", remedies) for finding, tally in masks]
    explained = {i for i, tally in tallies.items() if tally.leak} | {each.index for each in erased}
    saturates = False
    for i, (name, tensor) in enumerate(call.inputs):
        if name in invented or not (tally := tallies.get(tensor.index)):
            continue
        if found := saturation(tensor, tally.role, [each[i] for each in samples]):
            findings.append(_at_input(saturated_input(tally, found.message), remedies))
            explained.add(found.quantized.index)
            saturates = True
    is_random = bool(invented)
    noise = Ranking([], {}, [])
    if remedies:
        noise = _noise(call, tallies, losses, remedies, explained, is_random)
    findings += noise.findings
    if remedies and remedies.for_model and findings and is_spread(findings[-1], "warning"):
        findings[:-1] = (_on_top_of(remedies.for_model, each) for each in findings[:-1])
    explained.update(i for i, why in noise.reasons.items() if why.cause == "clipped range")
    for i, tally in tallies.items():
        if i not in explained and tally.pile and (message := tally.pile.problem()):
            finding = clipped_output(tally, message, is_random, saturates)
            findings.append(
                _at_op(finding, tally, "clipped range", None if saturates else remedies)
            )
    findings.sort(key=lambda each: is_spread(each, "note"))
    findings += (_advised(each, None) for each in range_findings(tallies))
    return noise._replace(findings=findings)
