"""Which tensors to read, and which of the reference's each is compared with."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from .._base.errors import ProfileError, about, printable

if TYPE_CHECKING:
    from .._model.graph import Operator, Subgraph
    from .._model.opened import OpenedModel
    from .._model.tensor import Tensor

CALLS = ("IF", "WHILE", "STABLEHLO_COMPOSITE", "STABLEHLO_WHILE", "STABLEHLO_CASE")
_NUMBERS = frozenset(
    {"FLOAT16", "FLOAT32", "FLOAT64", "BOOL"}
    | {f"{sign}INT{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64)}
)
_CONVERSIONS = ("QUANTIZE", "DEQUANTIZE")
_RANDOM = ("RANDOM_UNIFORM", "RANDOM_STANDARD_NORMAL", "MULTINOMIAL", "STABLEHLO_RNG_BIT_GENERATOR")
_FUSABLE = ("RELU", "RELU6", "RELU_N1_TO_1", "TANH")


class Pairs(NamedTuple):
    graph: Subgraph  # the reference's
    inputs: dict[int, int]  # each of these maps an index in the model to one in the reference
    ops: dict[int, int]
    tensors: dict[int, int]


def readable(graph: Subgraph) -> dict[int, Tensor]:
    """The inputs and activations that hold numbers after a run, in the order that they are made.

    XNNPACK does not write what nothing reads, nor weights that an op only unpacks.
    """
    outputs = {each.index for each in graph.outputs if each}
    found = [each for each in graph.inputs if each]
    weights: set[int] = set()
    for op in graph.operators:
        made = [each for each in op.outputs if each]
        operands = [each for each in op.inputs if each]
        is_fixed = all(each.is_constant or each.index in weights for each in operands)
        if is_fixed and op.name in (*_CONVERSIONS, "DENSIFY"):
            weights.update(each.index for each in made)
        else:
            found += [each for each in made if each.index in outputs or each.consumers]
    return {each.index: each for each in found if each.dtype.name in _NUMBERS}


def _indices(tensors: list[Tensor | None]) -> list[int]:
    return [each.index if each else -1 for each in tensors]


def _conversions(source: Tensor) -> dict[tuple[object, ...], int]:
    """The first tensor that is made of `source`, by op and type, and by those and quantization."""
    found: dict[tuple[object, ...], int] = {}
    for op in source.consumers:
        for made in filter(None, op.outputs if op.name in _CONVERSIONS else ()):
            found.setdefault((op.name, made.dtype), made.index)
            found.setdefault((op.name, made.dtype, made.quantization), made.index)
    return found


def _same_conversion(op: Operator, known: dict[tuple[object, ...], int], source: int) -> int:
    """What the reference makes of `source` with a conversion like `op`, or else `source`."""
    if not (made := op.outputs[0]):
        return source
    alike = op.name, made.dtype
    return known.get((*alike, made.quantization), known.get(alike, source))


def _is_fused_in_one(op: Operator, other: Operator) -> bool:
    """True if one has its activation inside, and the other in the next op."""
    key = "fused_activation_function"
    return any(
        reader.name in _FUSABLE and reader.name == b.options.get(key) != a.options.get(key)
        for a, b in ((op, other), (other, op))
        for each in a.outputs
        if each
        for reader in each.consumers
    )


def pair(model: OpenedModel, graph: Subgraph, reference: OpenedModel) -> Pairs:
    """Pairs ops as `diff` does. What depends on a random op is left out."""
    with about(model.name):
        match = reference.core.match(model.core, graph.index)
    if match is None:
        raise ProfileError(
            f"{printable(reference.name)} has no subgraph like Subgraph#{graph.index} of "
            f"{printable(model.name)}. `tflite-analyzer diff` shows how they differ."
        )
    other = reference.subgraphs[match[0]]
    ours, theirs = _indices(graph.inputs), _indices(other.inputs)
    inputs = {ours[i]: theirs[j] for i, j in enumerate(match[1]) if j >= 0}
    ops = {i: j for i, j in enumerate(match[2]) if j >= 0}
    tensors, random = dict(inputs), set[int]()
    conversions = cache(_conversions)  # thousands of ops may convert one tensor
    for op in graph.operators:
        operands, made = _indices(op.inputs), _indices(op.outputs)
        if op.name in _RANDOM or random.intersection(operands):
            random.update(made)
        elif op.name in _CONVERSIONS and len(operands) == len(made) == 1:
            if (source := tensors.get(operands[0], -1)) >= 0:
                tensors[made[0]] = _same_conversion(op, conversions(other.tensors[source]), source)
        elif op.index in ops and not _is_fused_in_one(op, twin := other.operators[ops[op.index]]):
            tensors.update(zip(made, _indices(twin.outputs), strict=False))
    known = readable(other)
    return Pairs(other, inputs, ops, {a: b for a, b in tensors.items() if b in known})


def paired_outputs(pairs: Pairs) -> set[int]:
    """The tensors whose counterpart the reference returns, as it is or converted."""
    returned: set[int] = set()
    for tensor in pairs.graph.outputs:
        while tensor and tensor.index not in returned:
            returned.add(tensor.index)
            op = tensor.producer
            tensor = op.inputs[0] if op and op.name in _CONVERSIONS and op.inputs else None
    return {ours for ours, theirs in pairs.tensors.items() if theirs in returned}
