"""Sets a profile's times beside the model's ops. docs/profile.md describes the result."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from heapq import nlargest
from typing import TYPE_CHECKING

from .._base.errors import about
from .._base.layout import short
from .delegates import Part, check_convolutions, place_delegate
from .inlining import Inlining
from .kernels import share
from .match import Graphs, Op, Unplaced, has_only_types, is_garbled, match_rows
from .runs import match_runs
from .timings import ProfileError, Timings, average_time, damaged, mismatch

if TYPE_CHECKING:
    from .._answers.profile import Average, Figures, Inclusive, OpTime, Profile, Totals
    from .._model.opened import OpenedModel

_MOST_RANKED = 10
_DIGITS = 6  # after the point, in times
_ALL_ZERO = {
    "ticks": "Every op took 0 ticks: the build has no timer, or it is stopped or too slow. TFLite "
    "Micro's default GetCurrentTimeTicks returns 0: implement it for the board (micro_time.cc), "
    "or define TF_LITE_USE_CTIME.",
    "us": "Every op took 0 us: each ran for less than the profiler can measure.",
}


def join(model: OpenedModel, timings: Timings) -> Profile:
    """A `ProfileError` from here is the rest of a sentence about the profile."""
    if not any(row.kind != "internal" for row in timings.rows):
        raise ProfileError("times no ops.")
    with about(model.name):
        graphs = [
            [Op(subgraph=g, index=i, **facts) for i, facts in enumerate(ops)]
            for g, ops in enumerate(model.core.op_facts())
        ]
    parts: list[Part]
    runs, notes = timings.runs, list(timings.notes)
    if timings.by_type_only:
        parts, other = [], 0.0
        notes += _place_type_totals(timings, graphs)
    else:
        timings = _in_signature(model, timings)
        inlining = Inlining(model, timings, graphs)
        if has_only_types(timings):
            timed = replace(timings, rows=[row for row in timings.rows if row.kind == "node"])
            found, dropped = match_runs(timed, graphs)
            runs, notes, rest = runs or found, notes + dropped, Unplaced()
        else:
            rest = match_rows(inlining.timings, inlining.graphs)
        has_cpu_ops = any(op.time is not None for ops in inlining.graphs for op in ops)
        parts, other = _place_rest(model, inlining, rest)
        parts = inlining.give_back(parts)
        notes += _notes(parts, graphs, has_cpu_ops)

    everything = [op for ops in graphs for op in ops]
    total = sum(op.own_time for op in everything) + other
    if not total:
        notes.append(_ALL_ZERO[timings.unit])
    elif timings.unit == "ticks":
        notes.append("Ticks have no fixed unit: their length depends on the board.")
    with about(model.name):
        scopes = model.core.scope_groups(
            [int(op.own_time / (total or 1) * 1e12) for op in everything]
        )
    unit = timings.unit
    return {
        "source": timings.source,
        "unit": unit,
        "runs": runs,
        **_totals(unit, total, other),
        "ops": [_describe(op, unit) for op in everything if op.time is not None],
        "by_type": [
            {"type": label, "ops": count, **figures}
            for label, count, figures in _grouped(((op.type, op) for op in everything), unit)
        ],
        "by_scope": [
            {"scope": label, "ops": count, **figures}
            for label, count, figures in _grouped(zip(scopes, everything, strict=True), unit)
        ],
        "partitions": [
            {
                "subgraph": part.subgraph,
                "partition": part.number,
                "ops": None if part.ops is None else [op.index for op in part.ops],
                **_average(unit, part.time),
            }
            for part in parts
        ],
        "delegate_ops": [
            {
                "subgraph": r.subgraph,
                "partition": r.partition,
                "type": r.type,
                "calls": r.calls,
                **_average(unit, r.per_run),
            }
            for r in timings.rows
            if r.kind != "node"
        ],
        "notes": notes,
    }


def _in_signature(model: OpenedModel, timings: Timings) -> Timings:
    """Moves the rows to the subgraph of the signature that the profile names."""
    for signature in model.signatures if timings.signature else ():
        if signature.key == timings.signature and signature.subgraph:
            rows = [replace(row, subgraph=signature.subgraph.index) for row in timings.rows]
            return replace(timings, rows=rows)
    return timings


def _one_round(is_delegated: list[bool]) -> list[int]:
    """For a graph with inlined ops, which the core does not have: its partitions stay unknown."""
    return [0] * len(is_delegated)


def _unpacks_weights(model: OpenedModel, op: Op) -> bool:
    if op.type != "DEQUANTIZE":
        return op.type == "DENSIFY"
    return any(
        tensor.is_constant or (tensor.producer and tensor.producer.name == "DENSIFY")
        for tensor in model.subgraphs[op.subgraph].operators[op.index].inputs
        if tensor is not None
    )


def _place_rest(model: OpenedModel, inlining: Inlining, rest: Unplaced) -> tuple[list[Part], float]:
    """Returns the partitions, and the time that the runtime spent outside any op."""
    timings, graphs = inlining.timings, inlining.graphs
    known = defaultdict(list)
    for partition in timings.partitions:
        known[partition.subgraph].append(partition)
    kernels = defaultdict(list)
    for row in timings.rows:
        if row.kind != "node":
            kernels[row.subgraph or 0].append(row)
    parts = []
    for g, ops in enumerate(graphs):
        if g in rest.delegates:
            for op in ops:
                op.unpacks_weights = _unpacks_weights(model, op)
            check_convolutions(g, kernels[g], ops)
            find_rounds = _one_round if g in inlining else partial(model.core.partition_rounds, g)
            parts += place_delegate(g, rest.delegates[g], ops, known[g], find_rounds)
        elif any(op.time is not None for op in ops):
            listed = {index for partition in known[g] for index in partition.ops}
            for index, op in enumerate(ops):
                if op.time is None and index not in listed:
                    if timings.is_cut:
                        raise damaged(f"it ends early, and has no time for {op}")
                    raise mismatch(f"it has no time for {op}, unless it was cut short")

    callers = defaultdict(list)
    totals = [sum(op.time or 0 for op in ops) for ops in graphs]
    ran = [any(op.time is not None for op in ops) for ops in graphs]
    for op in (op for ops in graphs for op in ops if op.time is not None):
        if op.called_macs and not any(ran[g] for g in op.callees):
            op.macs = (op.macs or 0) + op.called_macs  # a kernel of its own did that work
        for g in set(op.callees) - {op.subgraph}:
            callers[g].append(op)
    for g, ops in callers.items():
        whole = sum(op.time or 0 for op in ops)
        for op in ops:
            op.nested += totals[g] * (op.time or 0) / (whole or 1)
            op.is_estimate |= len(ops) > 1 and ran[g]
    return parts, sum(time for g, time in rest.runtime.items() if g not in callers)


def _place_type_totals(timings: Timings, graphs: Graphs) -> list[str]:
    by_type = defaultdict(list)
    for op in (op for ops in graphs for op in ops):
        by_type[op.type].append(op)
    notes = ["The log has totals by type. Ops of one type share theirs by their work: an estimate."]
    for row in timings.rows:
        ops = by_type.get(row.type)
        if not ops:
            if is_garbled(row.type, by_type.keys() - {row.type for row in timings.rows}):
                raise damaged(f'one of its lines reads "{short(row.type)}"')
            raise mismatch(f"it times {short(row.type)}, which the model lacks")
        if ops[0].callees:
            notes.append(f"{row.type} is left out, since its time includes that of other ops.")
            continue
        share(row.per_run, ops)
        ops[0].is_estimate = len(ops) > 1
    for op in graphs[0]:
        if op.time is None and not op.callees:
            raise (damaged if timings.is_cut else mismatch)(f"it has no time for {op}")
    return notes


def _notes(parts: list[Part], graphs: Graphs, has_cpu_ops: bool) -> list[str]:
    ops = [op for ops in graphs for op in ops if op.time is not None]
    notes = []
    if parts:
        exact = "in total" if any(part.number is None for part in parts) else "per partition"
        notes.append(
            f"A delegate's time is exact {exact}. An op's is an estimate unless it can be tied to "
            "one of the delegate's kernels."
        )
    if any(op.nested for op in ops):
        notes.append("An op that calls subgraphs shows its own time, without that of their ops.")
    if parts and not has_cpu_ops:
        notes.append("Every op was delegated, so little in the profile shows which model it is of.")
    return notes


def _totals(unit: str, total: float, other: float) -> Totals:
    total, other = round(total, _DIGITS), round(other, _DIGITS)
    if unit == "us":
        return {"total_us": total, "other_us": other}
    return {"total_us": None, "total_ticks": total, "other_us": None, "other_ticks": other}


def _average(unit: str, time: float) -> Average:
    time = round(time, _DIGITS)
    return {"avg_us": time} if unit == "us" else {"avg_us": None, "avg_ticks": time}


def _figures(ops: list[Op], unit: str) -> Figures:
    time = sum(op.own_time for op in ops)
    counted = [op.macs for op in ops if op.macs is not None]
    done = sum((op.macs or 0) * (op.calls or 0) for op in ops)
    has_rate = time and done and not any(op.macs is None or (op.macs and op.is_share) for op in ops)
    rate = done / time if has_rate else None
    figures: Figures = {
        "avg_us": round(time, _DIGITS) if unit == "us" else None,
        "estimate": any(op.is_estimate for op in ops),
        "macs": sum(counted) if counted else None,
        "bytes": sum(op.bytes for op in ops),
        "weight_bytes": sum({key: size for op in ops for key, size in op.reads}.values()),
        "macs_per_second": rate * 1e6 if rate and unit == "us" else None,
    }
    if unit == "ticks":
        figures["avg_ticks"] = round(time, _DIGITS)
        figures["macs_per_tick"] = rate
    return figures


def _inclusive(unit: str, time: float) -> Inclusive:
    time = round(time, _DIGITS)
    if unit == "us":
        return {"inclusive_us": time}
    return {"inclusive_us": None, "inclusive_ticks": time}


def _describe(op: Op, unit: str) -> OpTime:
    return {
        "subgraph": op.subgraph,
        "op": op.index,
        "type": op.type,
        "scope": op.scope,
        "calls": op.calls,
        **_figures([op], unit),
        **_inclusive(unit, op.time or 0),
    }


def _grouped(labelled: Iterable[tuple[str, Op]], unit: str) -> list[tuple[str, int, Figures]]:
    """Each label with its number of timed ops and their figures, slowest first."""
    groups = defaultdict(list)
    for label, op in labelled:
        if op.time is not None:
            groups[label].append(op)
    rows = [(label, len(ops), _figures(ops, unit)) for label, ops in groups.items()]
    return sorted(rows, key=lambda row: -average_time(row[2]))


def overlay(model: OpenedModel, data: Profile) -> dict[str, object]:
    """The result of `join` as the page's AmountOverlay."""
    values: list[list[float | None]] = [[None] * len(g.operators) for g in model.subgraphs]
    is_estimate = [[False] * len(row) for row in values]
    for op in data["ops"]:
        values[op["subgraph"]][op["op"]] = average_time(op)
        is_estimate[op["subgraph"]][op["op"]] = op["estimate"]
    name, unit = ("Time", "microseconds") if data["unit"] == "us" else ("Ticks", "count")
    legend = ["~ marks an estimate."] if any(map(any, is_estimate)) else []
    note = " ".join([f"Per run, from: {data['source']}.", *data["notes"], *legend])
    slowest = nlargest(_MOST_RANKED, data["ops"], average_time)
    profile = {
        "total": data["total_us"] if data["unit"] == "us" else data["total_ticks"],
        "isEstimate": is_estimate,
        "slowest": [{"subgraph": op["subgraph"], "op": op["op"]} for op in slowest],
    }
    return {
        "kind": "amount",
        "name": name,
        "unit": unit,
        "values": values,
        "note": note,
        "profile": profile,
    }
