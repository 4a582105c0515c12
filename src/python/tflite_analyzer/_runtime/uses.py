"""What a tensor is for, as the ops that read it show: an attention mask, or an index."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .._model.graph import Operator, Subgraph
    from .._model.opened import OpenedModel
    from .._model.tensor import Tensor

_MOVES = frozenset(
    {"RESHAPE", "SQUEEZE", "EXPAND_DIMS", "TRANSPOSE", "SLICE", "STRIDED_SLICE", "TILE"}
    | {"BROADCAST_TO", "CAST", "QUANTIZE", "DEQUANTIZE"}
)
_SELECTS = frozenset({"SELECT", "SELECT_V2"})
_COMPARES = frozenset({"LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL", "EQUAL", "NOT_EQUAL"})
_EXPONENTIALS = frozenset({"SOFTMAX", "LOG_SOFTMAX", "EXP"})
_ADDS_MASK = _MOVES | _SELECTS | {"ADD", "CONCATENATION", "PACK"}
_CARRIES_MASK = _ADDS_MASK | {"MUL", "DIV", "SUB", "MINIMUM", "MAXIMUM", "GATHER", "PADV2"}


def before_softmax(model: OpenedModel, graph: Subgraph, *, only_added: bool = False) -> set[int]:
    """The tensors on the way into a softmax, where a hugely negative value means "leave out".

    With `only_added`, those that get there without being multiplied or subtracted.
    """
    carriers = _ADDS_MASK if only_added else _CARRIES_MASK
    in_composites: dict[int, list[bool]] = {}

    def masked_operands(op: Operator) -> list[Tensor | None]:
        index = op.options.get("decomposition_subgraph_index", -1)
        if not 0 <= index < len(model.subgraphs):
            return []
        if index not in in_composites:
            body = model.subgraphs[index]
            inside = walk(body, enters_composites=False)
            in_composites[index] = [bool(each and each.index in inside) for each in body.inputs]
        return [t for t, is_mask in zip(op.inputs, in_composites[index], strict=False) if is_mask]

    def walk(graph: Subgraph, enters_composites: bool) -> set[int]:
        found: set[int] = set()
        for op in reversed(graph.operators):
            operands = []
            if op.name == "STABLEHLO_COMPOSITE" and enters_composites:
                operands = masked_operands(op)
            elif op.name in _EXPONENTIALS or (
                op.name in carriers and any(each and each.index in found for each in op.outputs)
            ):
                operands = op.inputs
            found.update(each.index for each in operands if each)
        return found

    return walk(graph, enters_composites=True)


def _table_rows(op: Operator, position: int) -> int | None:
    """The rows of the table that an op looks up its operand at `position` in."""
    table, axis = None, 0
    if (op.name, position) == ("EMBEDDING_LOOKUP", 0) and len(op.inputs) > 1:
        table = op.inputs[1]
    elif (op.name, position) == ("GATHER", 1):
        table, axis = op.inputs[0], op.options.get("axis", 0)
    if table is None or not -len(table.shape) <= axis < len(table.shape):
        return None
    return table.shape[axis]


def _wraps_negative_index(op: Operator) -> bool:
    """Keras looks up `where(i < 0, i + rows, i)`."""
    readers = [reader for each in op.outputs if each for reader in each.consumers]
    return op.name == "ADD" and all(reader.name in _SELECTS for reader in readers)


def index_limit(tensor: Tensor) -> tuple[int | None, bool]:
    """The rows of the smallest table that it indexes, and whether it is used for nothing else."""
    limits, is_only_index = [], True
    pending, seen = [tensor], {tensor}
    while pending:
        current = pending.pop()
        for op in current.consumers:
            for position in (i for i, each in enumerate(op.inputs) if each == current):
                if (rows := _table_rows(op, position)) is not None:
                    limits.append(rows)
                elif (op.name in _MOVES and position == 0) or op.name in _SELECTS:
                    fresh = [each for each in op.outputs if each and each not in seen]
                    seen.update(fresh)
                    pending += fresh
                elif op.name not in _COMPARES and not _wraps_negative_index(op):
                    is_only_index = False
    return min(limits, default=None), is_only_index
