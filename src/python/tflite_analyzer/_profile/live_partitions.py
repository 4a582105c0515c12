"""Works out which ops each XNNPACK node replaced, from the tensors at its border."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .events import DELEGATED, OPERATOR, ProfileEvent
from .timings import Partition

if TYPE_CHECKING:
    from .._model.opened import OpenedModel
    from .._runtime.litert import DelegateNode


def find_partitions(
    model: OpenedModel, nodes: list[DelegateNode], events: list[ProfileEvent]
) -> list[Partition]:
    """The partitions of subgraph 0, or none unless they agree with one run's `events`.

    `nodes` come from the Interpreter, which applies the delegate anew and so might differ.
    """
    events = [event for event in events if event.extra_event_metadata == 0]
    if not nodes or not any(event.event_type == DELEGATED for event in events):
        return []
    graph = model.subgraphs[0]
    on_cpu = {event.event_metadata for event in events if event.event_type == OPERATOR}
    if max(on_cpu, default=0) >= len(graph.operators):  # inlined, which the Interpreter does not do
        return []
    delegated = set(range(len(graph.operators))) - on_cpu
    if len(nodes) == 1:
        members = [delegated]
    else:
        members = [enclosed_ops(model, node) for node in nodes]
        if sorted(op for ops in members for op in ops) != sorted(delegated):
            return []
    return [
        Partition(subgraph=0, node=node.number, ops=tuple(sorted(ops)))
        for node, ops in zip(nodes, members, strict=True)
    ]


def enclosed_ops(model: OpenedModel, node: DelegateNode) -> set[int]:
    border, pending = {-1, *node.inputs}, list(node.outputs)
    ops: set[int] = set()
    while pending:
        tensor = pending.pop()
        op = -1 if tensor in border else model.core.producer(0, tensor)
        if op >= 0 and op not in ops:
            ops.add(op)
            pending += model.core.operator(0, op)["inputs"]
    return ops
