"""Gives the time of each of XNNPACK's kernels to the op that it was made from.

Kernels carry no op's number, but run in the order of the ops. XNNPACK adds some, and fuses, drops
or rewrites others. So kernels and ops of one kind are paired only where they are equally many.
Those pairs cut the rest into stretches, and each stretch is treated in the same way.
"""

from collections import defaultdict
from typing import NamedTuple

from .match import Op
from .timings import Row

CONVOLUTIONS = ("CONV_2D", "DEPTHWISE_CONV_2D")
_MULTIPLYING = {
    "Convolution": CONVOLUTIONS,
    "Deconvolution": ("TRANSPOSE_CONV", "Convolution2DTransposeBias"),
    "Fully Connected": ("FULLY_CONNECTED", "CONV_2D", "BATCH_MATMUL"),
    "Dynamic Fully Connected": ("FULLY_CONNECTED", "CONV_2D", "BATCH_MATMUL"),
    "Batch Matrix Multiply": ("BATCH_MATMUL",),
}
# The ops that each kernel can stand for. Kernels that XNNPACK seldom adds or drops come first.
_KERNELS = {
    **_MULTIPLYING,
    "Softmax": ("SOFTMAX",),
    "Average Pooling": ("AVERAGE_POOL_2D",),
    "Max Pooling": ("MAX_POOL_2D",),
    "ArgMax Pooling": ("MaxPoolingWithArgmax2D",),
    "Unpooling": ("MaxUnpooling2D",),
    "Resize Bilinear": ("RESIZE_BILINEAR",),
    "Depth To Space": ("DEPTH_TO_SPACE",),
    "Space To Depth": ("SPACE_TO_DEPTH",),
    "GELU": ("GELU",),
    "ApproxGELU": ("GELU",),
    "ELU": ("ELU",),
    "HardSwish": ("HARD_SWISH",),
    "LeakyReLU": ("LEAKY_RELU",),
    "PReLU": ("PRELU",),
    "Sigmoid": ("LOGISTIC",),
    "TanH": ("TANH",),
    "Sine": ("SIN",),
    "Cosine": ("COS",),
    "Exp": ("EXP",),
    "Log": ("LOG",),
    "Abs": ("ABS",),
    "Ceiling": ("CEIL",),
    "Floor": ("FLOOR",),
    "Bankers Rounding": ("ROUND",),
    "Bankders Rounding": ("ROUND",),  # as LiteRT 2.4 spells it
    "Reciprocal Square Root": ("RSQRT",),
    "Square Root": ("SQRT",),
    "Squared Difference": ("SQUARED_DIFFERENCE",),
    "Reduce Max": ("REDUCE_MAX",),
    "Reduce Min": ("REDUCE_MIN",),
    "Mean": ("MEAN",),
    "Sum": ("SUM",),
    "Negate": ("NEG",),
    "Square": ("SQUARE",),
    "Divide": ("DIV",),
    "Subtract": ("SUB",),
    "Add": ("ADD",),
    "Multiply": ("MUL",),
    "Maximum": ("MAXIMUM",),
    "Minimum": ("MINIMUM",),
    "Slice": ("SLICE", "STRIDED_SLICE"),
    "Transpose": ("TRANSPOSE",),
    "Constant Pad": ("PAD",),
    "Copy": ("CONCATENATION", "SPLIT", "READ_VARIABLE", "ASSIGN_VARIABLE"),
    "Clamp": ("RELU", "RELU6", "RELU_N1_TO_1"),
    "Convert": ("QUANTIZE", "DEQUANTIZE"),
    "Static Expand Dims": ("EXPAND_DIMS",),
    "Static Reshape": ("RESHAPE",),
}
# The kernels and ops that are counted against each other, in the order in which that is tried.
_KINDS = [
    (set(_MULTIPLYING), {kind for kinds in _MULTIPLYING.values() for kind in kinds}),
    ({"Fully Connected", "Dynamic Fully Connected"}, {"FULLY_CONNECTED"}),
    *(({name}, set(kinds)) for name, kinds in _KERNELS.items() if name not in _MULTIPLYING),
]
_REWRITTEN = {"Square": ("MUL",), "Clamp": ("MINIMUM", "MAXIMUM")}
# Kernels that XNNPACK adds to an op: its fused activation, or what prepares its input.
_ADDED_AFTER = {"Clamp"}
_ADDED = {*_ADDED_AFTER, "Convert", "Copy", "Static Expand Dims", "Static Reshape"}
# Ops that next to none of XNNPACK's time goes to, unless a kernel is theirs.
_IDLE = {"RESHAPE", "EXPAND_DIMS", "VAR_HANDLE"}


class _Stretch(NamedTuple):
    rows: list[Row]
    ops: list[Op]
    before: Op | None = None  # the paired ops at its ends
    after: Op | None = None


def _kernel(row: Row) -> str:
    return row.type.partition(" (")[0]


def stands_for(row: Row) -> tuple[str, ...]:
    return _KERNELS.get(_kernel(row), ())


def share(time: float, ops: list[Op]) -> None:
    """Divides time among ops by their work: MACs, and a step for each value written."""
    work = [(op.macs or 0) + op.called_macs + op.elements + 1 for op in ops]
    whole = sum(work)
    for op, part in zip(ops, work, strict=True):
        op.time = (op.time or 0) + time * part / whole
        op.is_estimate = op.is_share = True


def _pairs(stretch: _Stretch) -> list[tuple[int, int]]:
    """The positions of the kernels and ops of the first kind of which there are equally many."""
    rows, ops = stretch.rows, stretch.ops
    names = [_kernel(row) for row in rows]
    present = set(names)
    for kernels, types in _KINDS:
        if present.isdisjoint(kernels):
            continue
        found = [i for i, name in enumerate(names) if name in kernels]
        wanted = [i for i, op in enumerate(ops) if op.type in types]
        pairs = list(zip(found, wanted, strict=False))
        if len(found) == len(wanted) and all(ops[o].type in stands_for(rows[r]) for r, o in pairs):
            return pairs
    return []


def _cut(stretch: _Stretch, pairs: list[tuple[int, int]]) -> list[_Stretch]:
    rows, ops = stretch.rows, stretch.ops
    starts, stops = [(-1, -1), *pairs], [*pairs, (len(rows), len(ops))]
    ends = [stretch.before, *(ops[o] for _, o in pairs), stretch.after]
    return [
        _Stretch(rows[r + 1 : r_stop], ops[o + 1 : o_stop], ends[i], ends[i + 1])
        for i, ((r, o), (r_stop, o_stop)) in enumerate(zip(starts, stops, strict=True))
    ]


def _pair_up(rows: list[Row], ops: list[Op], is_certain: bool) -> list[_Stretch]:
    """Times the ops that have a kernel of their own, and returns what is left."""
    # A printed summary merges like kernels of several partitions, which spoils their order.
    is_in_order = len({row.calls for row in rows}) == 1
    # Each cut uses up a kind, so a kernel is looked at no more often than there are kinds.
    pending, left = [_Stretch(rows, ops)], []
    while pending:
        stretch = pending.pop()
        if not (stretch.rows and (pairs := _pairs(stretch))):
            left.append(stretch)
            continue
        for r, o in pairs:
            stretch.ops[o].add(stretch.rows[r].per_run, stretch.rows[r].calls)
            stretch.ops[o].is_estimate = not is_certain
        parts = _cut(stretch, pairs)
        if not is_in_order:
            parts = [
                _Stretch([r for p in parts for r in p.rows], [o for p in parts for o in p.ops])
            ]
        pending += parts
    return left


def _candidates(kernel: str, ops: list[Op]) -> list[Op]:
    """A composite can become any kernels."""
    types = _KERNELS.get(kernel, ()) + _REWRITTEN.get(kernel, ())
    return [op for op in ops if op.type in types or op.callees]


def _working(ops: list[Op]) -> list[Op]:
    return [op for op in ops if op.type not in _IDLE]


def _share_within(stretch: _Stretch) -> dict[str, float]:
    """Shares out a stretch's kernels. Returns the time of those that no op in it can be."""
    times: dict[str, float] = defaultdict(float)
    for row in stretch.rows:
        times[_kernel(row) if stands_for(row) else ""] += row.per_run
    for kernel in list(times):
        ops = _candidates(kernel, stretch.ops) if kernel else _working(stretch.ops)
        if ops:
            share(times.pop(kernel), ops)
    timed = [op for op in _working(stretch.ops) if op.time is not None]
    for kernel in [kernel for kernel in times if kernel in _ADDED]:
        host = stretch.before if kernel in _ADDED_AFTER else stretch.after or stretch.before
        if timed:
            share(times.pop(kernel), timed)
        elif host:
            host.add(times.pop(kernel), 0)
            host.is_estimate = True
    return times


def _share_left(stretches: list[_Stretch], ops: list[Op]) -> None:
    strays: dict[str, float] = defaultdict(float)
    for stretch in stretches:
        for kernel, time in _share_within(stretch).items():
            strays[kernel] += time
    unpaired = [op for stretch in stretches for op in stretch.ops]
    for kernel, time in strays.items():
        share(time, _candidates(kernel, unpaired) or _working(unpaired) or _working(ops) or ops)


def place_kernels(rows: list[Row], ops: list[Op], *, is_certain: bool) -> None:
    """Gives all the time of `rows` to `ops`, which are in the order in which they run.

    Unless it `is_certain` that the two are one partition, a paired op's time is an estimate too.
    """
    # A delegate unpacks weights once, before the first run.
    running = [op for op in ops if not op.unpacks_weights] or ops
    if any(stands_for(row) or "XNNPack" in row.type for row in rows):
        _share_left(_pair_up(rows, running, is_certain), running)
    else:
        share(sum(row.per_run for row in rows), running)
    share(0, [op for op in ops if op.time is None])  # fused into another op, or dropped
