"""How benchmark_model names a node, in its text and its protobuf alike."""

import re
from dataclasses import replace

from .events import reports_ops
from .timings import Row

_OUTPUTS = re.compile(r"\[(.*)\](?::(\d{1,9}))?", re.DOTALL)


def named_row(
    node_type: str, name: str, subgraph: int | None, per_run: float, calls: float
) -> Row | None:
    """None for the runtime's own work, such as `AllocateTensors/1`.

    A `subgraph` of None is the table of delegate-internal events.
    """
    if subgraph is None or node_type == "DelegateOpInvoke":
        tag = name.removeprefix("Delegate/").rpartition(":")[0] or name
        return Row(kind="internal", type=tag, per_run=per_run, calls=calls)
    if name.startswith("Delegate/"):
        return Row(
            kind="delegated", type=node_type, per_run=per_run, calls=calls, subgraph=subgraph
        )
    outputs = _OUTPUTS.fullmatch(name)
    if not outputs:
        return None
    return Row(
        type=node_type,
        per_run=per_run,
        calls=calls,
        subgraph=subgraph,
        node=int(outputs[2]) if outputs[2] else None,
        # In other subgraphs, benchmark_model prints the names of subgraph 0's tensors.
        name=outputs[1] if subgraph == 0 else "",
    )


def counted_once(rows: list[Row]) -> list[Row]:
    """Where a delegate's node is timed as well as its ops, those are only its detail."""
    timed_whole = {row.subgraph for row in rows if row.kind == "node" and reports_ops(row.type)}
    return [
        replace(row, kind="internal")
        if row.kind == "delegated" and row.subgraph in timed_whole
        else row
        for row in rows
    ]
