"""Which outputs hold scores over classes or tokens along their last axis.

A dense layer makes logits, embeddings and coordinates alike, so each rule asks for more than that.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from .._model.opened import OpenedBundle

if TYPE_CHECKING:
    from .._answers.activations import ScoresBy
    from .._model.graph import Operator, Subgraph
    from .._model.tensor import Tensor
    from .._runtime.inputs import Call

_SOFTMAXES = ("SOFTMAX", "LOG_SOFTMAX")
_DENSE = ("FULLY_CONNECTED", "BATCH_MATMUL", "CONV_2D")
_KEEP_ORDER = frozenset(
    {"QUANTIZE", "DEQUANTIZE", "CAST", "RESHAPE", "SQUEEZE", "EXPAND_DIMS", "LOGISTIC", "TANH"}
)
_WITH_A_CONSTANT = ("ADD", "MUL", "DIV")  # a bias, a temperature or a soft cap
_TABLE_OPERAND = {"GATHER": 0, "EMBEDDING_LOOKUP": 1}
_NAMED = re.compile(r"(?<![a-z])(logits|probs|probabilities|classifier|lm_head)[_:\d]*$", re.I)
_IMAGENET_CLASSES = (1000, 1001, 21841, 21843)
_MOST_STEPS = 12


def _head(output: Tensor) -> Operator | None:
    """The op that makes the last axis, behind those that only convert, reshape or scale it."""
    op = output.producer
    for _ in range(_MOST_STEPS):
        if op is None:
            break
        operands = [each for each in op.inputs if each]
        if op.name in _WITH_A_CONSTANT:
            operands = [each for each in operands if not each.is_constant]
            if len(operands) != 1:
                break
        elif op.name not in _KEEP_ORDER or not operands:
            break
        if operands[0].shape[-1:] != output.shape[-1:]:
            break
        op = operands[0].producer
    return op


def _names(op: Operator) -> list[str]:
    return [op.scope, *(each.name for each in op.outputs if each)]


def _vocabulary(graph: Subgraph) -> int | None:
    """The rows of the largest table that is looked up in."""
    tables = (
        table.shape
        for op in graph.operators
        if (i := _TABLE_OPERAND.get(op.name)) is not None
        for table in op.inputs[i : i + 1]
        if table and len(table.shape) == 2
    )
    return max((rows for rows, width in tables if rows > width), default=None)


def _labelled(call: Call) -> Iterator[int]:
    """The outputs for whose last axis the task metadata has a label for each place."""
    if call.graph.index:
        return
    metadata = OpenedBundle(call.model).ask(lambda core: core.metadata())
    counts = {f["name"]: f["labels"]["count"] for f in metadata["packed_files"] if f["labels"]}
    for graph in (metadata["task"] or {}).get("subgraph_metadata", [])[:1]:
        described = graph.get("output_tensor_metadata", [])
        for tensor, notes in zip(call.graph.outputs, described, strict=False):
            for file in notes.get("associated_files", []):
                is_axis = file.get("type") == "TENSOR_AXIS_LABELS"
                if tensor and is_axis and tensor.shape[-1:] == (counts.get(file.get("name")),):
                    yield tensor.index


def find_scores(call: Call, outputs: list[tuple[str, Tensor]]) -> dict[str, ScoresBy]:
    """By name, what shows that an output holds scores. Nothing is known of the others."""
    labelled, vocabulary = set(_labelled(call)), _vocabulary(call.graph)
    found: dict[str, ScoresBy] = {}
    for name, tensor in outputs:
        width, head = (tensor.shape or (1,))[-1], _head(tensor)
        if width < 2:
            continue
        if head and head.name in _SOFTMAXES:
            found[name] = "softmax"
        elif tensor.index in labelled:
            found[name] = "labels"
        elif head and head.name in _DENSE and len(tensor.shape) <= 3:  # more axes make an image
            if width == vocabulary:
                found[name] = "vocabulary"
            elif any(_NAMED.search(each) for each in (name, tensor.name, *_names(head))):
                found[name] = "name"
            elif width in _IMAGENET_CLASSES and set(tensor.shape[1:-1]) <= {1}:
                found[name] = "imagenet"
    return found
