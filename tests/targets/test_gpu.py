"""The GPU delegate's rules, on built models and against TensorFlow 2.17.1's check."""

import random
import struct

import numpy as np
import pytest

import tflite_analyzer as tfa
from support import corpus
from support.builder import GraphBuilder, fb

IMAGE = [1, 4, 4, 2]
WEIGHTS = np.ones((2, 1, 1, 2), np.float32)
STRIDES = {"stride_w": 1, "stride_h": 1}


def left_on_cpu(model):
    """Messages by (subgraph, op)."""
    findings = model.check(targets=["gpu"])["findings"]
    left = [f for f in findings if f["code"] in ("gpu-fallback", "gpu-partition")]
    return {(f["subgraph"], f["op"]): f["message"] for f in left}


def messages(g, **options):
    return {op: text for (_, op), text in left_on_cpu(tfa.load(g.build(**options))).items()}


def ints(*values):
    return np.array(values, np.int32)


def case(op, inputs, reason, **fields):
    """Each input is an array (a constant), a shape, or a shape and a type. No reason: taken."""
    return pytest.param(op, inputs, reason, fields, id=f"{op}-{reason or 'taken'}")


MATRIX = np.ones((4, 4), np.float32)
BOUNDS = [ints(0, 0, 0, 0), ints(*IMAGE), ints(1, 1, 1, 1)]
BIAS = np.ones(2, np.float32)
PADDINGS = np.zeros((4, 2), np.int32)
CASES = [
    case("TANH", [IMAGE], None),
    case("TANH", [(IMAGE, "INT8")], None, version=2),
    case("TANH", [(IMAGE, "INT16")], "INT16 input", version=3),
    case("TANH", [[1, *IMAGE]], "more than 4 dimensions"),
    case("TANH", [MATRIX], "too many of its inputs are constants"),
    # Only the list of parsers refuses this one.
    case("CEIL", [IMAGE], "no kernel"),
    case("FULLY_CONNECTED", [[1, 4], MATRIX, None], None, version=9),
    case("FULLY_CONNECTED", [[1, 4], MATRIX, None], "version 12", version=12),
    case("FULLY_CONNECTED", [[1, 4], MATRIX, None], "shuffled", weights_format=1),
    case("FULLY_CONNECTED", [MATRIX, [4, 4]], "first input is a constant"),
    case("CONV_2D", [IMAGE, WEIGHTS, [2]], None, **STRIDES),
    case("CONV_2D", [IMAGE, [2, 1, 1, 2], [2]], "computed at run time", **STRIDES),
    case("CONV_2D", [IMAGE, WEIGHTS], "not positive", stride_w=1, stride_h=0),
    case("CONV_2D", [IMAGE, WEIGHTS], "SIGN_BIT", fused_activation_function=5, **STRIDES),
    case("DEPTHWISE_CONV_2D", [IMAGE, WEIGHTS[:1], BIAS], None, depth_multiplier=1, **STRIDES),
    case("DEPTHWISE_CONV_2D", [IMAGE, WEIGHTS[:1], BIAS], "depth_multiplier", **STRIDES),
    case("ADD", [IMAGE, [2]], None),
    case("ADD", [IMAGE, [1, 2]], None),
    case("ADD", [IMAGE, [4, 4, 2]], None),
    case("ADD", [IMAGE, [4, 2]], "needs equal ones ([1, 4, 4, 2] and [4, 2])"),
    case("MUL", [[4, 2], [1, 4, 2]], "broadcasts"),
    case("ADD_N", [IMAGE] * 3, "two inputs"),
    case("RESHAPE", [IMAGE, ints(*IMAGE)], None),
    case("RESHAPE", [IMAGE, ([4], "INT32")], "INT32 input"),
    case("GATHER", [[4, 4], ([4], "INT32")], None),
    case("GATHER", [[4, 4], ([1, 4], "INT32")], "indices"),
    case("MEAN", [IMAGE, np.array([1], np.int64)], "axes"),
    case("CAST", [(IMAGE, "INT32")], None, dtype="FLOAT32"),
    case("CAST", [(IMAGE, "UINT8")], "casts neither", dtype="FLOAT32"),
    case("SOFTMAX", [IMAGE], None, beta=1.0),
    case("SOFTMAX", [IMAGE], "beta", beta=0.5),
    case("STRIDED_SLICE", [IMAGE, *BOUNDS], None),
    case("STRIDED_SLICE", [IMAGE, *BOUNDS], "shrink_axis_mask", shrink_axis_mask=1),
    case("SLICE", [[4, 4], ints(0, 0), ints(4, 4)], "fewer than 3"),
    case("PAD", [IMAGE, PADDINGS], None),
    case("PAD", [[4, 4], PADDINGS[:2]], "3 or 4"),
    case("MIRROR_PAD", [IMAGE, PADDINGS], "REFLECT", mode=1),
    case("SPACE_TO_DEPTH", [IMAGE], "block_size", block_size=1),
]


@pytest.mark.parametrize(("op", "inputs", "reason", "fields"), CASES)
def test_one_op(op, inputs, reason, fields):
    g = GraphBuilder()

    def operand(given):
        if isinstance(given, np.ndarray):
            return g.constant("c", given)
        return given and g.input("x", *(given if isinstance(given, tuple) else [given]))

    g.output(g.op(op, [operand(given) for given in inputs], **fields))

    if reason is None:
        assert messages(g) == {}
    else:
        assert reason in messages(g)[0]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (struct.pack("<3i", 1, 2, 2), None),
        (struct.pack("<3i", 1, 0, 2), "not positive"),
        (b"\x01", "too short"),
    ],
)
def test_strides_of_a_mediapipe_op(options, reason):
    g = GraphBuilder()
    inputs = [g.input("x", IMAGE), g.constant("w", WEIGHTS), g.constant("b", np.ones(2, "f4"))]
    g.output(g.custom("Convolution2DTransposeBias", inputs, options=options))

    assert reason in messages(g)[0] if reason else messages(g) == {}


@pytest.mark.parametrize("is_cast", [True, False])
def test_a_comparison_needs_a_cast_to_float(is_cast):
    g = GraphBuilder()
    x = g.input("x", IMAGE)
    mask = g.op("LESS", [x, x], dtype="BOOL")
    g.output(g.op("TANH", [g.op("CAST", [mask], dtype="FLOAT32")]) if is_cast else mask)

    assert list(messages(g)) == ([] if is_cast else [0])


def float16_convolution():
    g = GraphBuilder()
    constants = [g.constant("c", data.astype(np.float16)) for data in (WEIGHTS, np.ones(2))]
    unpacked = [g.op("DEQUANTIZE", [c], dtype="FLOAT32", version=3) for c in constants]
    return g, g.op("CONV_2D", [g.input("x", IMAGE), *unpacked], **STRIDES)


@pytest.mark.parametrize("by_offset", [False, True])
def test_float16_weights_count_as_constants(by_offset):
    g, y = float16_convolution()
    g.output(y)

    assert messages(g, by_offset=by_offset) == {}


def test_float16_weights_are_unpacked_on_the_cpu_once_another_op_is_there():
    g, y = float16_convolution()
    g.output(g.op("CEIL", [y]))

    found = messages(g)
    assert sorted(found) == [0, 1, 3]
    assert "float16" in found[0]


def test_only_the_largest_partition_is_delegated():
    g = GraphBuilder()
    x = g.input("x", IMAGE)
    for op in ["TANH", "CEIL", "TANH", "TANH"]:
        x = g.op(op, [x])
    g.output(x)

    assert sorted(messages(g)) == [0, 1]


def test_every_op_survives_wrong_operands():
    rng = random.Random(0)
    g = GraphBuilder()
    sizes = [-1, 0, 1, 4, 2**31 - 1]
    tensors = [g.input("x", rng.choices(sizes, k=rank % 5)) for rank in range(15)]
    tensors += [g.constant("c", ints(1)), -1, -7, 10**6]
    ops = [name for name in vars(fb.BuiltinOperator) if name.isupper()] * 12
    for op in ops:
        inputs, outputs = (rng.choices(tensors, k=rng.randrange(n)) for n in (5, 3))
        g.op(op, inputs, outputs=outputs)

    assert {i for i, op in enumerate(ops) if op == "CEIL"} <= set(messages(g))


def why_accepted_today(path, op):
    """Why TensorFlow 2.17.1's check flags an op that the delegate takes, if we know."""
    if op.name in {"UNPACK", "RELU_0_TO_1"}:
        return "the delegate has a parser for it that never calls that check"
    if op.name == "Convolution2DTransposeBias":
        return "that check is not given the custom options when it reads a file"
    if op.name in {"CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED"}:
        makers = [tensor.producer for tensor in op.inputs[1:] if tensor is not None]
        sources = [maker.inputs[0] for maker in makers if maker and maker.name == "DEQUANTIZE"]
        if any(source.dtype.name == "FLOAT16" and source.is_constant for source in sources):
            return "that check takes float16 weights for computed inputs"
    if path.stem == "made_cnn_buffer_offset":
        return "that check takes constants stored by offset for computed inputs"
    return None


def test_flags_what_tensorflow_flagged(corpus_model):
    row = corpus.expected("gpu")[corpus_model.name]
    theirs = {tuple(map(int, place.split(":"))) for place in row["flagged_subgraph:op"].split()}
    model = tfa.load(corpus_model)
    # An op that merely lies outside the largest partition does not count as flagged.
    ours = {place for place, text in left_on_cpu(model).items() if "partition" not in text}

    missed = [model.subgraphs[graph].operators[op] for graph, op in sorted(theirs - ours)]
    assert [op for op in missed if not why_accepted_today(corpus_model, op)] == []
