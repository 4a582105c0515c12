"""Profiles in which LiteRT's `CompiledModel` replaced composites with copies of their ops.

It inlines each composite that no delegate took, and numbers the copies on from the last op of the
subgraph. Rows are matched to such a graph, and then the copies give their time to the model's ops.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from typing import TYPE_CHECKING

from .._model.targets import parse_targets
from .delegates import Part
from .match import Graphs, Op, has_type, is_builtin
from .timings import Row, Timings

if TYPE_CHECKING:
    from .._model.opened import OpenedModel

_COMPOSITE = "STABLEHLO_COMPOSITE"
_MOST_COPIES = 200_000  # nested composites multiply, and those of a damaged model never end


@dataclass(eq=False, slots=True)
class _Node:
    op: Op  # in the model
    timed: Op  # what takes the time: the same op, or a copy
    top: Op  # the op of the profiled subgraph that it is part of
    children: list[_Node] = field(default_factory=list)  # only if it was inlined


@dataclass
class _Plan:
    nodes: list[_Node]  # parents before their children
    running: list[_Node]  # those without children, in execution order
    positions: dict[int, int]  # in `running`, by the runtime's node number


class Inlining:
    """`graphs` and `timings` are as the runtime saw them, with nodes numbered by position."""

    def __init__(self, model: OpenedModel, timings: Timings, graphs: Graphs) -> None:
        self._plans = _find_plans(model, timings, graphs)
        self.graphs = [
            [node.timed for node in self._plans[g].running] if g in self._plans else ops
            for g, ops in enumerate(graphs)
        ]
        rows = [
            replace(row, node=plan.positions.get(row.node, row.node))
            if row.node is not None and (plan := self._plans.get(row.subgraph or 0))
            else row
            for row in timings.rows
        ]
        partitions = []
        for partition in timings.partitions:
            if not (plan := self._plans.get(partition.subgraph)):
                partitions.append(partition)
            elif all(op in plan.positions for op in partition.ops):  # else, of the stored graph
                ops = tuple(plan.positions[op] for op in partition.ops)
                partitions.append(replace(partition, ops=ops))
        self.timings = replace(timings, rows=rows, partitions=partitions)

    def __contains__(self, subgraph: int) -> bool:
        return subgraph in self._plans

    def give_back(self, parts: list[Part]) -> list[Part]:
        """Adds each copy's time to its op. In the parts, a composite stands for its ops."""
        tops = {}
        for plan in self._plans.values():
            for node in reversed(plan.nodes):
                tops[node.timed] = node.top
                if inner := [child.timed for child in node.children]:
                    node.timed.time = node.timed.nested = sum(op.time or 0 for op in inner)
                    node.timed.calls = next((op.calls for op in inner if op.calls), None)
                    node.timed.is_estimate = any(op.is_estimate for op in inner)
        for plan in self._plans.values():
            for node in plan.nodes:
                if node.timed is not node.op:
                    _add(node.timed, node.op)
        return [
            part._replace(ops=part.ops and list(dict.fromkeys(tops.get(op, op) for op in part.ops)))
            for part in parts
        ]


def _add(copy: Op, op: Op) -> None:
    if copy.time is None:
        return
    op.time, op.macs = (op.time or 0) + copy.time, copy.macs
    op.nested += copy.nested
    if copy.calls:
        op.calls = (op.calls or 0) + copy.calls
    op.is_estimate |= copy.is_estimate
    op.is_share |= copy.is_share


def _find_plans(model: OpenedModel, timings: Timings, graphs: Graphs) -> dict[int, _Plan]:
    rows: dict[int, list[Row]] = defaultdict(list)
    listed: dict[int, set[int]] = defaultdict(set)
    for row in timings.rows:
        rows[row.subgraph or 0].append(row)
    for partition in timings.partitions:
        listed[partition.subgraph].update(partition.ops)
    suspects = [
        g
        for g, ops in enumerate(graphs)
        if max([-1, *listed[g], *(row.node or 0 for row in rows[g])]) >= len(ops)
        and any(op.type == _COMPOSITE for op in ops)
    ]

    @cache
    def left_by_xnnpack() -> set[tuple[int, int]]:
        with model.answering():
            causes = model.core.check(parse_targets("xnnpack")).data()["targets"][0]["causes"]
        return {(op["subgraph"], op["op"]) for cause in causes for op in cause["ops"]}

    plans = {}
    for g in suspects:
        is_delegated = any(row.kind != "node" or "XNNPack" in row.type for row in rows[g])
        choices: list[Callable[[Op], bool]] = [lambda _: True]
        if is_delegated:
            choices.insert(0, lambda op: (op.subgraph, op.index) in left_by_xnnpack())
        candidates = (
            plan
            for is_inlined in choices
            for plan in _plans(graphs, g, is_inlined, is_delegated, _MOST_COPIES // len(suspects))
        )
        for plan in candidates:
            if _explains(plan, len(graphs[g]), rows[g], listed[g]):
                plans[g] = plan
                break
    return plans


def _plans(
    graphs: Graphs, subgraph: int, is_inlined: Callable[[Op], bool], is_delegated: bool, most: int
) -> Iterator[_Plan]:
    """The two ways in which the copies may be numbered, the likelier first."""
    count = len(graphs[subgraph])
    nodes = [_Node(op, op, op) for op in graphs[subgraph]]
    for node in nodes:  # grows as it goes
        if node.op.type == _COMPOSITE and node.op.callees and is_inlined(node.op):
            node.children = [_Node(op, replace(op), node.top) for op in graphs[node.op.callees[0]]]
            nodes += node.children
            if len(nodes) - count > most:
                return
    running, pending = [], nodes[:count][::-1]
    while pending:
        node = pending.pop()
        if node.children:
            pending += reversed(node.children)
        else:
            running.append(node)
    # Nested composites are inlined level by level. But applying a delegate prepares each
    # composite, which first inlines those within it, and then those never get a number.
    innermost_first = nodes[:count] + [node for node in running if node.timed is not node.op]
    position = {node: i for i, node in enumerate(running)}
    for order in (innermost_first, nodes) if is_delegated else (nodes, innermost_first):
        positions = {number: position[n] for number, n in enumerate(order) if n in position}
        yield _Plan(nodes, running, positions)


def _explains(plan: _Plan, op_count: int, rows: list[Row], listed: set[int]) -> bool:
    """True if the profile names a copy, and no row disagrees."""
    names_a_copy = any(number >= op_count and number in plan.positions for number in listed)
    for row in rows:
        if row.kind != "node" or row.node is None:
            continue
        if row.node in plan.positions:
            if not has_type(plan.running[plan.positions[row.node]].op, row):
                return False
            names_a_copy |= row.node >= op_count
        elif is_builtin(row.type):
            return False
    return names_a_copy
