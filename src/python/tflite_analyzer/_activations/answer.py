"""Puts the answer of `activations` together."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, cast

from .._base.errors import ProfileError, printable
from .._base.layout import counted
from .._runtime.inputs import Call, Inputs, choose_signature, make_samples
from .._runtime.process import find_litert
from .backend.compare import compare
from .backend.targets import find_backend
from .causes import Explanation
from .findings import NOISY_DB
from .loss import Loss, losses
from .measure import measure
from .outputs import watch_outputs
from .plan import CALLS, Pairs, pair, paired_outputs
from .ranking import rank
from .tally import Tally

if TYPE_CHECKING:
    from .._answers.activations import Activation, ActivationFinding, Activations
    from .._model.graph import Operator
    from .._model.opened import OpenedModel
    from .gates import Gates

_RANDOM_SAMPLES = 4
_LARGE_SAMPLE = 1 << 20  # values; one such sample says enough


def _row(
    op: Operator, tally: Tally, twin: int | None, loss: Loss | None, why: Explanation | None
) -> Activation:
    has_range = tally.low <= tally.high
    return {
        "op": op.index,
        "type": op.name,
        "tensor": tally.tensor.index,
        "name": tally.tensor.name,
        "min": tally.low if has_range else None,
        "max": tally.high if has_range else None,
        "nans": tally.nans,
        "infinities": tally.infinities,
        "has_mask": tally.has_mask,
        "float16_overflows": tally.overflows,
        "saturated": tally.saturated / tally.count if tally.grid else None,
        "reference_tensor": twin if tally.compared else None,
        "snr_db": tally.snr,
        "added_loss_db": loss.added if loss else None,
        "cause": why.cause if why else None,
    }


def _notes(answer: Activations, call: Call, tallies: dict[int, Tally]) -> Iterator[str]:
    snr = answer["output_snr_db"]
    if snr is not None and snr < NOISY_DB and not answer["findings"] and not answer["on"]:
        yield (
            f"An output is noisy, at {snr:.1f} dB, but no one op stands out. The loss may build up "
            "over many ops."
        )
    if any(each["snr_db"] is not None and not each["scores_by"] for each in answer["outputs"]):
        yield (
            "Top-1 agreement is given only for outputs that are known to hold scores over classes "
            "or tokens. Name others with --scores."
        )
    if invented := answer["random_inputs"]:
        which = "The inputs are" if len(invented) == len(call.inputs) else "Some inputs are"
        yield (
            f"{which} random. They are valid but may not be typical, so ranges and errors may "
            "differ on real data. Give that with --inputs."
        )
    for name, tensor in call.inputs:
        if (tally := tallies.get(tensor.index)) and tally.nans:
            yield f"Input {name!r} holds NaN. Ops that pass it on are not blamed."
    if not answer["ops"]:
        yield "No op of this subgraph makes numbers that can be read."
    if calls := sum(op.name in CALLS for op in call.graph.operators):
        yield f"The insides of {counted(calls, 'composite or control-flow op')} are not shown."
    if answer["reference"] and (left := sum(row["snr_db"] is None for row in answer["ops"])):
        yield (
            f"Not compared: {left:,} of {counted(len(answer['ops']), 'output')}, which are random, "
            "all masked or have no counterpart of their shape. Their loss counts for the next op."
        )


def activations(
    model: OpenedModel,
    reference: OpenedModel | None,
    *,
    on: str | None,
    signature: str | None,
    xnnpack: bool,
    seed: int,
    inputs: Inputs | None,
    scores: str | Iterable[str],
    gates: Gates,
    timeout: float,
    progress: Callable[[int, int], object] | None,
) -> Activations:
    if on is not None and (reference or not xnnpack):
        raise ProfileError(
            "--on compares a backend with the CPU on one model, so it goes with neither --against "
            "nor --no-xnnpack."
        )
    target = None if on is None else find_backend(on)
    kernels = "XNNPACK" if xnnpack else "built-in kernels"
    backend = f"LiteRT {find_litert().version} on the CPU, with {kernels}"
    call = Call(model, choose_signature(model, signature))
    is_large = sum(math.prod(tensor.shape) for _, tensor in call.inputs) > _LARGE_SAMPLE
    samples, invented = make_samples(call, inputs, seed, 1 if is_large else _RANDOM_SAMPLES)
    watched = watch_outputs(call, scores) if reference or target else []
    reasons: dict[int, Explanation] = {}
    compared_with: str | None
    if target:
        backend, compared_with, facts, tallies, found, notes = compare(
            call, samples, target, watched, timeout, progress
        )
        findings = cast("list[ActivationFinding]", found)
        twins = {i: i for i in tallies}
        lost = losses(call.graph, tallies, Pairs(call.graph, {}, {}, twins))
    else:
        against = (reference, pair(model, call.graph, reference)) if reference else None
        compared_with = printable(os.path.basename(reference.name)) if reference else None
        pairs = against[1] if against else None
        facts, twins = None, pairs.tensors if pairs else {}
        paired = paired_outputs(pairs) if pairs else set()
        compared = [each for each in watched if each.tensor.index in paired]
        tallies = measure(call, samples, against, compared, xnnpack, timeout, progress)
        lost = losses(call.graph, tallies, pairs) if pairs else {}
        findings, reasons, notes = rank(call, samples, invented, tallies, lost, pairs)
    outputs = [each.row() for each in watched]
    # Unlike `outputs`, this takes a counterpart inside the reference, as for a model that was cut.
    ratios = [
        tallies[o["tensor"]].snr if o["snr_db"] is None and o["tensor"] in tallies else o["snr_db"]
        for o in outputs
    ]
    answer: Activations = {
        "backend": backend,
        "signature": call.key,
        "subgraph": call.graph.index,
        "samples": len(samples),
        "random_inputs": invented,
        "reference": compared_with,
        "on": facts,
        "output_snr_db": min((snr for snr in ratios if snr is not None), default=None),
        "outputs": outputs,
        "ops": [
            _row(op, tally, twins.get(i), lost.get(i), reasons.get(i))
            for i, tally in tallies.items()
            if tally.count and (op := tally.tensor.producer)
        ],
        "findings": findings,
        "notes": notes,
    }
    answer["notes"] += _notes(answer, call, tallies)
    gates.hold(answer)
    return answer
