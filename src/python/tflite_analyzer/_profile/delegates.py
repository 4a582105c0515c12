"""A delegate's time: exact for a partition, and divided among its ops."""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from .._base.layout import counted, short
from .kernels import CONVOLUTIONS, place_kernels, stands_for
from .match import Op
from .timings import Partition, Row, mismatch

# Given which ops of a subgraph are delegated, the round in which each runs. The delegated ops of
# one round are one partition.
FindRounds = Callable[[list[bool]], list[int]]


class Part(NamedTuple):
    subgraph: int
    number: int | None  # None for all the partitions of the subgraph together
    ops: list[Op] | None  # None if unknown
    time: float


def _partition(ops: list[Op], find_rounds: FindRounds) -> list[list[Op]]:
    """Groups the ops without a time, which the delegate ran, as TFLite does."""
    rounds = find_rounds([op.time is None for op in ops])
    groups = defaultdict(list)
    for op, number in zip(ops, rounds, strict=True):
        if op.time is None:
            groups[number].append(op)
    return [groups[number] for number in sorted(groups)]


def _members(
    ops: list[Op], known: list[Partition], count: int, find_rounds: FindRounds
) -> list[list[Op]]:
    if not known:
        groups = _partition(ops, find_rounds)
        singles = [[op] for group in groups for op in group]  # as with node fusion turned off
        return singles if len(singles) == count else groups
    return [[ops[index] for index in sorted(partition.ops)] for partition in known]


def _check_known(ops: list[Op], known: list[Partition]) -> None:
    listed = {index for partition in known for index in partition.ops}
    if differing := listed ^ {index for index, op in enumerate(ops) if op.time is None}:
        raise mismatch(
            f"it and the runtime info disagree on whether Op#{min(differing)} "
            f"of Subgraph#{known[0].subgraph} is delegated"
        )


def check_convolutions(subgraph: int, rows: list[Row], ops: list[Op]) -> None:
    """A delegate's own rows name no ops, but there must be ops that can have become them."""
    left = [op.type for op in ops if op.time is None]
    found = sum(stands_for(row) == CONVOLUTIONS for row in rows)
    possible = sum(name in CONVOLUTIONS for name in left)
    if found > possible and "STABLEHLO_COMPOSITE" not in left:
        raise mismatch(
            f"its delegate runs {counted(found, 'convolution')} in Subgraph#{subgraph}, "
            f"where the model leaves it {possible}"
        )


def place_delegate(
    subgraph: int, rows: list[Row], ops: list[Op], known: list[Partition], find_rounds: FindRounds
) -> list[Part]:
    """Gives a subgraph's delegate time to its ops that have none."""
    delegated = [op for op in ops if op.time is None]
    if not delegated:
        raise mismatch(f"it times {short(rows[0].type)} besides every op of Subgraph#{subgraph}")
    if known:
        _check_known(ops, known)
    groups: dict[object, list[Row]] = defaultdict(list)
    for row in rows:
        groups[row.partition if row.kind == "delegated" else (row.node, row.name)].append(row)
    members = _members(ops, known, len(groups), find_rounds)
    is_merged = None in groups
    is_matched = not is_merged and len(members) == len(groups) and all(members)
    if not is_matched:
        place_kernels(rows, [op for group in members for op in group], is_certain=False)
    if is_merged:
        return [Part(subgraph, None, delegated, sum(row.per_run for row in rows))]
    parts = []
    for number, group in enumerate(groups.values()):
        if is_matched:
            place_kernels(group, members[number], is_certain=True)
        time = sum(row.per_run for row in group)
        parts.append(Part(subgraph, number, members[number] if is_matched else None, time))
    return parts
