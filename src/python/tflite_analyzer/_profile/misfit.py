"""Tells a log of another model from a damaged one, by the order of its ops' types.

Damage is rare and falls anywhere. Another model has other ops, differs in the same way in every
run, or differs all over.
"""

from collections import Counter, defaultdict
from typing import NamedTuple

from .._base.layout import counted, short
from .match import Graphs, is_builtin, is_garbled
from .timings import ProfileError, Row, mismatch

_MOST_EVENTS = 8192  # that are examined: twice what MicroProfiler holds
_EVENTS_PER_BREAK = 8  # a log that leaves the model's order more often is not just damaged
_OTHER_WORDS = {"took", "ticks", "ms"}  # of a line, whose remains may be read as a tag
_UNKNOWN = "\0"


class Spelling(NamedTuple):
    """The log and the main subgraph as strings, with a letter for each type of op."""

    tags: list[str]
    log: str
    run: str
    has_calls: bool
    run_repeats: bool  # as three FULLY_CONNECTED ops do


def spell(rows: list[Row], graphs: Graphs) -> Spelling:
    types = dict.fromkeys(op.type for ops in graphs for op in ops)
    letters = {name: chr(1 + i % 0x10FFFF) for i, name in enumerate(types)}
    # A colon ends a log's prefix, so a custom op's name is read from its last one on.
    names = {name.rpartition(":")[2]: name for name in types} | {name: name for name in types}
    tags = [names.get(row.type.partition("/")[0], row.type) for row in rows]
    run = "".join(letters[op.type] for op in graphs[0])
    has_calls = any(op.callees for op in graphs[0])
    repeats = not has_calls and (run + run).find(run, 1) < len(run)
    log = "".join(letters.get(tag, _UNKNOWN) for tag in tags)
    return Spelling(tags, log, run, has_calls, repeats)


def _breaks(tags: list[str], graphs: Graphs, restarts: set[int]) -> list[int]:
    """The events that cannot follow those before them. Any op may come at a restart."""
    of_type: dict[str, int] = defaultdict(int)  # sets of ops, with a bit for each op
    jumps = landings = 0  # the ops that call or return, and those that may come next
    has_calls = any(op.callees for op in graphs[0])
    ops = [op for ops in (graphs if has_calls else graphs[:1]) for op in ops]
    for i, op in enumerate(ops[:_MOST_EVENTS]):
        of_type[op.type] |= 1 << i
        if op.callees or op is graphs[op.subgraph][-1]:
            jumps |= 1 << i
        if op.index == 0:
            landings |= 1 << i
        if op.callees:
            landings |= 1 << (i + 1)
    any_op = -1  # has every bit
    breaks, expected = [], any_op
    for event, tag in enumerate(tags):
        if event in restarts:
            expected = any_op
        if not (fitting := expected & of_type[tag]):
            breaks.append(event)
            fitting = of_type[tag]
        expected = fitting << 1 if fitting else any_op
        if fitting & jumps:
            expected |= landings
    return breaks


def _period(log: str) -> int | None:
    """The length of what the log says at least twice, with nothing else."""
    period = log.find(log[: (len(log) + 1) // 2], 1)
    return period if period > 0 and log[period:] == log[:-period] else None


def _is_shuffled(log: str, run: str) -> bool:
    """Whether it has about the ops of several runs, as when two tasks print at once."""
    runs, found, expected = len(log) / len(run), Counter(log), Counter(run)
    off = sum(abs(found[letter] - runs * expected[letter]) for letter in found | expected)
    return runs > 1.5 and off <= len(log) / _EVENTS_PER_BREAK


def _refuse_other_ops(spelling: Spelling, graphs: Graphs, runs: int) -> None:
    types = {op.type for ops in graphs for op in ops}
    others = Counter(tag for tag in spelling.tags[:_MOST_EVENTS] if tag not in types)
    for tag, count in others.most_common(_EVENTS_PER_BREAK):
        is_stray = runs > 1 and count == 1 and not is_builtin(tag)
        is_cut = count == 1 and any(name.endswith(tag) for name in types) and len(spelling.tags) > 1
        if not (is_stray or is_cut or is_garbled(tag, types | _OTHER_WORDS)):
            event = spelling.tags.index(tag)
            raise mismatch(f"its event {event} is {short(tag)}, which the model lacks")


def _overruns(spelling: Spelling, blocks: list[range]) -> bool:
    """Whether more than a run's worth of events come in a row, without a run's last op."""
    run, last = spelling.run, spelling.run[-1]
    return not spelling.has_calls and any(
        len(rest) > len(run) and last not in rest and _UNKNOWN not in rest
        for block in blocks
        for rest in spelling.log[block.start : block.stop].split(run)
    )


def refuse_other_model(
    spelling: Spelling, graphs: Graphs, blocks: list[range], runs: int, *, is_numbered: bool
) -> None:
    """Raises if what is not in the whole `runs` cannot be put down to damage."""
    _refuse_other_ops(spelling, graphs, runs)
    tags, log, run = spelling.tags[:_MOST_EVENTS], spelling.log[:_MOST_EVENTS], spelling.run
    if spelling.run_repeats and not runs:
        size, count = Counter(map(len, blocks)).most_common(1)[0]
        if size > 1 and count > max(1, len(blocks) - 3):
            raise mismatch(f"its runs have {counted(size, 'op')}, and the model has {len(run):,}")
    # Numbers show each lost line, so that a break anywhere else is no damage.
    breaks = _breaks(tags, graphs, {block.start for block in blocks if is_numbered})
    if not breaks:
        return
    if period := _period(log):
        if period < len(run) and run.startswith(log[:period]) and not spelling.has_calls:
            raise ProfileError(
                "is a damaged capture, or else of a shorter model: every run stops before "
                f"{graphs[0][period]}."
            )
        is_other = not _is_shuffled(log[:period], run)
    elif runs > 1:
        is_other = False
    elif is_numbered and _UNKNOWN not in log:
        # Just before a loss, one line's number may have met a later line's tag.
        before_loss = {block[-1] for block in blocks if len(block) <= len(run)}
        is_other = not before_loss.issuperset(breaks) and not _is_shuffled(log, run)
    elif runs:
        is_other = _overruns(spelling, blocks)
    else:
        is_other = len(breaks) > 1 + len(log) / _EVENTS_PER_BREAK and not _is_shuffled(log, run)
    if is_other:
        event = breaks[0]
        raise mismatch(
            f"its event {event} is {short(tags[event])}, which does not fit the order of the "
            "model's ops"
        )
