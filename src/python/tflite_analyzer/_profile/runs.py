"""Finds the whole runs in a log that names only each op's type, as TFLite Micro's does."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from .._base.layout import counted, short
from .match import Graphs, Op
from .misfit import Spelling, refuse_other_model, spell
from .timings import Timings, damaged, may_be_cut, mismatch

_MOST_READINGS = 32  # of a log with calls: how many are followed, and how deep
_MOST_LISTED = 4

_Run = list[tuple[int, Op]]  # each event's position in the log, and its op


class _Place(NamedTuple):
    op: Op
    caller: "_Place | None"
    depth: int


class _Trail(NamedTuple):
    event: int
    op: Op
    before: "_Trail | None"


def _next_places(place: _Place, graphs: Graphs) -> tuple[list[_Place], bool]:
    """What may run after an op, and whether the run may end instead."""
    places = []
    at: _Place | None = place
    while at:
        if at.depth < _MOST_READINGS:
            places += [_Place(graphs[g][0], at, at.depth + 1) for g in at.op.callees if graphs[g]]
        ops = graphs[at.op.subgraph]
        if at.op.index + 1 < len(ops):
            return [_Place(ops[at.op.index + 1], at.caller, at.depth), *places], False
        at = at.caller
    return places, True


def _runs_along(trail: _Trail | None, first: Op) -> list[_Run]:
    runs: list[_Run] = []
    run: _Run = []
    while trail:
        run.append((trail.event, trail.op))
        if trail.op is first:
            runs.append(run[::-1])
            run = []
        trail = trail.before
    return runs[::-1]


def _runs_with_calls(spelling: Spelling, graphs: Graphs, span: range) -> Iterator[_Run]:
    """A caller is logged before its callees' ops.

    Where a loop ends shows only later, so every reading that still fits is followed.
    """
    start = _Place(graphs[0][0], None, 0)
    expected: dict[_Place, _Trail | None] = {start: None}
    complete = None
    for event in span:
        tag = spelling.tags[event]
        fitting = [(place, trail) for place, trail in expected.items() if place.op.type == tag]
        if not fitting:
            yield from _runs_along(complete, start.op)
            complete, fitting = None, [(start, None)] if start.op.type == tag else []
        expected, ended = {}, None
        for place, before in fitting[:_MOST_READINGS]:
            trail = _Trail(event, place.op, before)
            places, may_end = _next_places(place, graphs)
            if may_end:
                ended = ended or trail
                places.append(start)
            for following in places:
                expected.setdefault(following, trail)
        complete = ended or complete
    yield from _runs_along(complete, start.op)


def _runs_in(spelling: Spelling, graphs: Graphs, span: range) -> Iterator[_Run]:
    if spelling.has_calls:
        yield from _runs_with_calls(spelling, graphs, span)
    elif not (spelling.run_repeats and len(span) % len(spelling.run)):
        at = span.start
        while (at := spelling.log.find(spelling.run, at, span.stop)) >= 0:
            yield list(enumerate(graphs[0], at))
            at += len(spelling.run)


def _left_out(runs: list[_Run], count: int) -> list[range]:
    """The spans of events before, between and after the runs."""
    starts = [0, *(_last_event(run) + 1 for run in runs)]
    stops = [*(first for (first, _), *_ in runs), count]
    return [span for span in map(range, starts, stops) if span]


def _last_event(run: _Run) -> int:
    event, _ = run[-1]
    return event


def _dropped(spans: list[range], count: int) -> str:
    def place(span: range) -> str:
        if span.start == 0:
            return f"{len(span):,} at the start"
        if span.stop == count:
            return f"{len(span):,} at the end"
        return f"{len(span):,} from event {span.start:,}"

    places = [place(span) for span in spans[:_MOST_LISTED]]
    if len(spans) > _MOST_LISTED:
        places.append("and more")
    events = counted(sum(map(len, spans)), "event")
    return f"Left out {events} of runs that were cut short or damaged: {', '.join(places)}."


def _sound_runs(runs: list[_Run], timings: Timings) -> tuple[list[_Run], list[str]]:
    """The runs in which no line contradicts itself, and notes on what is in doubt."""
    sound, lines, notes = [], [], []
    for run in runs:
        if found := [line for event, _ in run if (line := timings.rows[event].contradiction)]:
            lines += found
        else:
            sound.append(run)
    if lines:
        reason = (
            f'in "{short(lines[0], 80)}", the ticks contradict the milliseconds, '
            "going by the clock of the other lines"
        )
        if not sound:
            raise damaged(reason)
        notes.append(f"Left out {counted(len(runs) - len(sound), 'run')}: {reason}.")
    if timings.open_line and _last_event(sound[-1]) == len(timings.rows) - 1:
        notes.append(f"{may_be_cut(timings.open_line)} If so, that op and the total are too low.")
    return sound, notes


def match_runs(timings: Timings, graphs: Graphs) -> tuple[int, list[str]]:
    """Gives the ops their mean time over the whole runs. Returns how many those are, and notes."""
    if not graphs or not graphs[0]:
        raise mismatch("the model has no ops")
    spelling, count = spell(timings.rows, graphs), len(timings.rows)
    blocks = [range(*ends) for ends in pairwise([0, *timings.gaps, count])]
    runs = [run for block in blocks for run in _runs_in(spelling, graphs, block)]
    if timings.gaps and not timings.is_numbered:  # other output may come within a run
        across = list(_runs_in(spelling, graphs, range(count)))
        # Where a run repeats itself, only the gaps show where it starts.
        sizes = {len(block) for block in blocks}
        if not spelling.run_repeats or sizes == {1} or (not runs and count == len(spelling.run)):
            runs = max(runs, across, key=len)
    notes = []
    if spans := _left_out(runs, count):
        refuse_other_model(spelling, graphs, blocks, len(runs), is_numbered=timings.is_numbered)
        notes.append(_dropped(spans, count))
    if not runs:
        raise damaged(
            f"no whole run is among its {counted(count, 'event')}, since it is cut short, or lines "
            "are lost, garbled or mixed with others"
        )
    separated = sum(len(block) == len(spelling.run) for block in blocks)
    if spelling.run_repeats and len(runs) > separated and not timings.is_numbered:
        notes.append("The model's ops repeat, so the capture is taken to begin with a run's first.")
    runs, doubts = _sound_runs(runs, timings)
    for run in runs:
        for event, op in run:
            op.add(timings.rows[event].per_run, timings.rows[event].calls)
    for op in (op for ops in graphs for op in ops if op.time is not None):
        op.time, op.calls = (op.time or 0) / len(runs), (op.calls or 0) / len(runs)
    return len(runs), notes + doubts
