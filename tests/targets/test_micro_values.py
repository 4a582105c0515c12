"""`micro-wrong-values` fails a build, so each rule is held against the live runtime's values.

A row is one op, and what it should give in real numbers. We must report wrong values exactly
where TFLite Micro is more than a quantization step off.
"""

from typing import NamedTuple

import numpy as np
import pytest

import tflite_analyzer as tfa
from support import zoo
from support.builder import GraphBuilder, quantized, sparse_rows
from support.isolated import call_each
from support.zoo.layers import detector

pytestmark = pytest.mark.no_sanitizer
pytest.importorskip("tflite_micro", reason="tflite-micro has no wheel for this platform")


class Operand(NamedTuple):
    values: np.ndarray
    scale: object = None
    zero: int = 0
    is_fed: bool = False

    def real(self, values=None):
        scale = np.array(1.0 if self.scale is None else self.scale)
        scale = scale.reshape(-1, *[1] * (self.values.ndim - 1)) if scale.ndim else scale
        return ((self.values if values is None else values).astype(float) - self.zero) * scale

    def fields(self):
        return {} if self.scale is None else {"quantization": quantized(self.scale, self.zero)}


class Case(NamedTuple):
    graph: GraphBuilder
    feeds: list
    output: Operand
    wanted: np.ndarray


def stored(dtype, shape, scale=None, zero=0):
    values = np.random.default_rng(len(shape)).uniform(-120, 120, shape)
    return Operand((values > 0 if dtype == "bool" else values).astype(dtype), scale, zero)


def fed(*spec):
    return stored(*spec)._replace(is_fed=True)


def given(values, dtype="int32", scale=None):
    return Operand(np.array(values, dtype), scale)


def case(op, inputs, output, function, **options):
    """`function` takes the inputs as real numbers. Only the first output is compared."""
    g = GraphBuilder()
    operands = [
        g.input("x", x.values.shape, x.values.dtype, **x.fields())
        if x.is_fed
        else g.constant("c", x.values, **x.fields())
        for x in inputs
    ]
    shape, dtype = list(output.values.shape), output.values.dtype
    g.output(g.op(op, operands, shape, dtype, **output.fields(), **options))
    feeds = [x.values for x in inputs if x.is_fed]
    return Case(g, feeds, output, function(*(x.real() for x in inputs)))


def same(x, *_):
    return x


def relu(x):
    return np.maximum(x, 0)


F32, I8, I16, I32, I64 = "float32", "int8", "int16", "int32", "int64"
ROW, IMAGE = [4, 8], [1, 2, 2, 4]
ONE_BY_ONE = {"stride_w": 1, "stride_h": 1, "padding": "VALID"}
# Ops that copy integers: their further inputs, their options, and what they give.
COPIERS = {
    "RESHAPE": ([given([16])], {}, same),
    "SQUEEZE": ([], {"squeeze_dims": [0]}, lambda x: x[0]),
    "EXPAND_DIMS": ([given([0])], {}, lambda x: x[None]),
    "TRANSPOSE": ([given([0, 2, 1, 3])], {}, lambda x: x.transpose(0, 2, 1, 3)),
    "SLICE": ([given([0] * 4), given(IMAGE)], {}, same),
    "STRIDED_SLICE": ([given([0] * 4), given(IMAGE), given([1] * 4)], {"offset": False}, same),
    "GATHER": ([given([0])], {"axis": 0}, same),
    "GATHER_ND": ([given([[0]])], {}, same),
    "REVERSE_V2": ([given([1])], {}, lambda x: x[:, ::-1]),
    "BROADCAST_TO": ([given(IMAGE)], {}, same),
    "PAD": ([given([[0, 0]] * 4)], {}, same),
    "MIRROR_PAD": ([given([[0, 0]] * 4)], {"mode": 0}, same),
    "PACK": ([], {"values_count": 1}, lambda x: x[None]),
    "UNPACK": ([], {"num": 1}, lambda x: x[0]),
    "SPLIT_V": ([given([1]), given(0)], {"num_splits": 1}, same),
    "SPACE_TO_BATCH_ND": ([given([1, 1]), given([[0, 0]] * 2)], {}, same),
    "DEPTH_TO_SPACE": ([], {"block_size": 1}, same),
    "SPACE_TO_DEPTH": ([], {"block_size": 1}, same),
    "RESIZE_BILINEAR": ([given([2, 2])], {"align_corners": False}, same),
    "RESIZE_NEAREST_NEIGHBOR": ([given([2, 2])], {"align_corners": False}, same),
    "MAXIMUM": ([given([-128], I8, 0.04)], {}, same),
    "RELU6": ([], {}, lambda x: np.clip(x, 0, 6)),
}


def copier(op, dtype=I8, scale=0.04, zero=0):
    further, options, function = COPIERS[op]
    x = fed(I8, IMAGE, 0.04)
    shape = [16] if op == "RESHAPE" else function(x.values).shape
    output = stored(dtype, shape, scale, zero)
    return case(op, [x, *further], output, lambda x, *_: function(x), **options)


def unary(op, function, source, output, **options):
    return case(op, [fed(source[0], ROW, *source[1:])], stored(output[0], ROW, *output[1:]),
                function, **options)  # fmt: skip


def binary(op, function, left, right, output, scale=None, **options):
    inputs = [fed(left, ROW, scale), stored(right, ROW[1:], scale)]
    return case(op, inputs, stored(output, ROW, scale), function, **options)


def layer(op, dtype=I8, bias=I32, offset=0, scales=(0.1, 0.01, 0.5), bias_size=9000, **options):
    """Four channels to four, with a window of one point."""
    x_scale, w_scale, y_scale = scales
    is_depthwise = op == "DEPTHWISE_CONV_2D"
    shape = {"FULLY_CONNECTED": [4, 4], "DEPTHWISE_CONV_2D": [1, 1, 1, 4]}.get(op, [4, 1, 1, 4])
    x = fed(dtype, IMAGE, x_scale)
    w = stored(options.pop("weights", I8), shape, w_scale, offset)
    b = given(np.arange(1, 5) * bias_size, bias, (x_scale or 0) * (w_scale or 0) or None)
    wanted = x.real() * w.real() if is_depthwise else x.real() @ w.real().reshape(4, 4).T
    inputs = [given(IMAGE), w, x, b] if op == "TRANSPOSE_CONV" else [x, w, b]
    usual = {"keep_num_dims": True} if op == "FULLY_CONNECTED" else ONE_BY_ONE
    options = usual | ({"depth_multiplier": 1} if is_depthwise else {}) | options
    return case(op, inputs, stored(dtype, IMAGE, y_scale), lambda *_: wanted + b.real(), **options)


def sparse_dense_layer():
    weights = np.array([[0, 1], [2, 0]], F32)
    inputs = [fed(F32, [1, 2]), given([1, 2, 0, 0], F32)]
    made = case("FULLY_CONNECTED", inputs, stored(F32, [1, 2]), lambda x, _: x @ weights.T)
    made.graph.tensors[1].shape = [2, 2]
    made.graph.tensors[1].sparsity = sparse_rows([2, 2], [0, 1, 2], [1, 0])
    return made


def branch(dtype):
    """An IF that passes floats to a branch that takes the absolute value of a `dtype`."""
    inputs = [given([True], "bool"), fed(F32, ROW)]
    options = {"then_subgraph_index": 1, "else_subgraph_index": 1}
    made = case("IF", inputs, stored(F32, ROW), lambda _, x: abs(x), **options)
    inner = made.graph.subgraph()
    inner.output(inner.op("ABS", [inner.op("CAST", [inner.input("x", ROW, dtype)], ROW, F32)]))
    return made


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def normalized(x):
    return x / np.linalg.norm(x, axis=-1, keepdims=True)


def pair(scale, zero=0):
    return [fed(I16, ROW, 0.04), fed(I16, ROW, scale, zero)]


def total(op, axis, function):
    inputs = [fed(I8, ROW, 0.1), given([axis])]
    return case(op, inputs, stored(I8, [4], 0.5), lambda x, _: function(x, -1), keep_dims=False)


def lookup(scales):
    inputs = [given([3, 1]), stored(I8, ROW, scales)]
    return case("EMBEDDING_LOOKUP", inputs, stored(F32, [2, 8]), lambda _, table: table[[3, 1]])


def product(scales):
    inputs = [fed(I8, [2, 4], 0.1), stored(I8, [4, 4], scales)]
    return case("BATCH_MATMUL", inputs, stored(I8, [2, 4], 0.5), np.matmul, adj_x=False)


def pool(scale, activation, function):
    options = {"filter_width": 1, "filter_height": 1, "fused_activation_function": activation}
    x = fed(I8, IMAGE, scale)
    return case("MAX_POOL_2D", [x], x, function, **ONE_BY_ONE, **options)


def floats(op, further, shape, function, source=ROW, **options):
    return case(op, [fed(F32, source), *further], stored(F32, shape), function, **options)


def prelu(x, slope):
    return np.where(x > 0, x, x * slope)


LAYERS = ["CONV_2D", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV", "FULLY_CONNECTED"]
UNEVEN, EVEN = [0.01, 0.02, 0.03, 0.04], [0.01] * 4
WIDE = {"dtype": I16, "scales": (0.1, 0.01, 0.01)}
WRONG = {
    **{f"{op} to another scale": copier(op, scale=0.08) for op in COPIERS},
    "a zero point 2 off": copier("RESHAPE", zero=2),
    "a scale 3% off": copier("RESHAPE", scale=0.0412),
    "split": case("SPLIT", [given(0), fed(I8, ROW, 0.1)], stored(I8, ROW, 0.2), lambda _, x: x,
                  num_splits=1),
    "pack's second input": case("PACK", pair(0.02), stored(I16, [2, *ROW], 0.04),
                                lambda *x: np.stack(x), values_count=2),
    "int16 concatenation": case("CONCATENATION", pair(0.02), stored(I16, [8, 8], 0.04),
                                lambda *x: np.concatenate(x), axis=0),
    "logistic's scale": unary("LOGISTIC", sigmoid, (I8, 0.05), (I8, 1 / 128, -128)),
    "tanh's scale": unary("TANH", np.tanh, (I8, 0.05), (I8, 1 / 64)),
    "l2 norm's scale": unary("L2_NORMALIZATION", normalized, (I8, 0.05), (I8, 1 / 64),
                             fused_activation_function="NONE"),
    "dequantize by channel": unary("DEQUANTIZE", same, (I8, UNEVEN), (F32,)),
    "lookup by channel": lookup(UNEVEN),
    "product by channel": product(UNEVEN),
    "relu without scales": unary("RELU", relu, (I8,), (I8,)),
    "relu6 without scales": unary("RELU6", lambda x: np.clip(x, 0, 6), (I8,), (I8,)),
    "leaky relu without scales": unary("LEAKY_RELU", relu, (I8,), (I8,), alpha=0.0),
    "tanh without a scale": unary("TANH", np.tanh, (I8,), (I8, 1 / 128)),
    "quantize without a scale": unary("QUANTIZE", same, (I8,), (I16, 1.0)),
    "mul without scales": binary("MUL", np.multiply, I16, I16, I16),
    "neg to int32": unary("NEG", np.negative, (F32,), (I32,)),
    "floor to int32": unary("FLOOR", np.floor, (F32,), (I32,)),
    "relu to int32": unary("RELU", relu, (F32,), (I32,)),
    "zeros to a wider type": unary("ZEROS_LIKE", np.zeros_like, (I8,), (I64,)),
    "maximum of two types": binary("MAXIMUM", np.maximum, F32, I32, F32),
    "select to int32": case("SELECT_V2", [fed("bool", ROW), fed(F32, ROW), given(0, F32)],
                            stored(I32, ROW), np.where),
    "int64 paddings": floats("SPACE_TO_BATCH_ND", [given([1, 1]), given([[0, 0], [1, 0]], I64)],
                          [1, 2, 3, 4], lambda x, *_: np.insert(x, 0, 0, axis=2), IMAGE),
    "add of two types": binary("ADD", np.add, F32, I32, F32),
    "mul to another type": binary("MUL", np.multiply, F32, F32, I32),
    "less of two types": binary("LESS", np.less, I32, F32, "bool"),
    "less to int32": binary("LESS", np.less, F32, F32, I32),
    "and of int32": binary("LOGICAL_AND", np.logical_and, I32, I32, "bool"),
    "prelu's slope": binary("PRELU", prelu, F32, I32, F32),
    "fused tanh": binary("ADD", lambda a, b: np.tanh(a + b), F32, F32, F32,
                         fused_activation_function="TANH"),
    "int32 add with relu": binary("ADD", lambda a, b: relu(a + b), I32, I32, I32,
                                  fused_activation_function="RELU"),
    "pool with relu, without scales": pool(None, "RELU", relu),
    "sum along no axis": total("SUM", 2, np.sum),
    "mean along no axis": total("MEAN", 2, np.mean),
    **{f"{op} with a float bias": layer(op, bias=F32) for op in LAYERS},
    **{f"{op} with offset weights": layer(op, offset=50) for op in LAYERS[:3]},
    **{f"{op} int16 with an int32 bias": layer(op, bias=I32, **WIDE) for op in LAYERS[1:3]},
    "transpose conv with int16 weights": layer(LAYERS[2], bias=I64, weights=I16, **WIDE),
    "conv without an output scale": layer("CONV_2D", scales=(0.1, 0.01, None)),
    "dense without a weight scale": layer(LAYERS[3], scales=(0.1, None, 9), bias_size=0),
    "depth multiplier": layer("DEPTHWISE_CONV_2D", depth_multiplier=0),
    "sparse weights": sparse_dense_layer(),
    "branch of another type": branch(I32),
    "int64 permutation": floats("TRANSPOSE", [given([0, 1], I64)], ROW, same),
    "unpack of too few": floats("UNPACK", [], [8], same, [1, 8], num=0),
    "mirror pad by floats": floats("MIRROR_PAD", [given([[1, 0], [0, 0]], F32)], [5, 8],
                                   lambda x, _: x[[1, 0, 1, 2, 3]], mode=0),
    "int64 slice size": floats("SLICE", [given([0, 0]), given(ROW, I64)], ROW, same),
    "output too small": floats("RELU", [], [4, 4], relu),
    "output too large": floats("RELU", [], [4, 16], relu),
    "no broadcast": floats("ADD", [stored(F32, [3])], ROW, lambda x, c: x + np.resize(c, 8)),
}  # fmt: skip
# Only the sign differs, so values from 0 to 127 come out right.
WRONG_ON_SOME_INPUTS = {
    f"{op} to uint8": copier(op, "uint8", zero=0)
    for op in ("SQUEEZE", "EXPAND_DIMS", "SLICE", "GATHER", "GATHER_ND", "UNPACK", "SPLIT_V")
}
RIGHT = {
    **{op: copier(op) for op in COPIERS},
    **{f"{op} to nearly its scale": copier(op, scale=0.0401) for op in COPIERS},
    "a zero point 1 off": copier("RESHAPE", zero=1),
    "int16 concatenation": case("CONCATENATION", pair(0.0400001), stored(I16, [8, 8], 0.04),
                                lambda *x: np.concatenate(x), axis=0),
    "logistic": unary("LOGISTIC", sigmoid, (I8, 0.05), (I8, 1 / 256, -128)),
    "tanh": unary("TANH", np.tanh, (I8, 0.05), (I8, 1 / 128)),
    "l2 norm": unary("L2_NORMALIZATION", normalized, (I8, 0.05), (I8, 1 / 128),
                     fused_activation_function="NONE"),
    "dequantize by equal channels": unary("DEQUANTIZE", same, (I8, EVEN), (F32,)),
    "lookup by equal channels": lookup(EVEN),
    "product by equal channels": product(EVEN),
    "zeros to another type": unary("ZEROS_LIKE", np.zeros_like, (F32,), (I32,)),
    "less to int8": binary("LESS", np.less, F32, F32, I8),
    "and to uint8": binary("LOGICAL_AND", np.logical_and, "bool", "bool", "uint8"),
    "prelu": binary("PRELU", prelu, F32, F32, F32),
    "pool with relu": pool(0.1, "RELU", relu),
    "sum": total("SUM", 1, np.sum),
    "mean": total("MEAN", 1, np.mean),
    **{op: layer(op) for op in LAYERS},
    **{f"{op} with a float bias of zeros": layer(op, bias=F32, bias_size=0) for op in LAYERS},
    **{f"{op} int16": layer(op, bias=I64, **WIDE) for op in LAYERS},
    **{f"{op} int16 with an int32 bias": layer(op, bias=I32, **WIDE) for op in LAYERS[::3]},
    "dense with offset weights": layer("FULLY_CONNECTED", offset=50),
    "int64 permutation": floats("TRANSPOSE", [given([1, 0], I64)], [8, 4], lambda x, _: x.T),
    "branch": branch(F32),
    "uint32 slice size": floats("SLICE", [given([0, 0]), given(ROW, "uint32")], ROW, same),
}  # fmt: skip
# These are right too, and other ops with the same flaw are not.
DOUBTED = {
    "output of another shape": floats("RELU", [], [32], relu),
    "rank 7": floats("RELU", [], [1] * 5 + ROW, relu, [1] * 5 + ROW),
    "begin of another shape": floats("SLICE", [given([0, 0, 0]), given(ROW)], ROW, same),
    "idle dilation of 0": layer("CONV_2D", dilation_w_factor=0),
}


def invoke(data, feeds, output=0):
    from tflite_micro import runtime

    interpreter = runtime.Interpreter.from_bytes(data, arena_size=1 << 20)
    for position, values in enumerate(feeds):
        interpreter.set_input(values, position)
    interpreter.invoke()
    return interpreter.get_output(output)


def live(calls):
    return call_each(invoke, calls, ["tflite_micro"])


def is_right(made, values):
    output, wanted = made.output, np.ravel(made.wanted).astype(float)
    if values.size != wanted.size:
        return False
    step = 1e-3
    if values.dtype.kind in "iu":
        limits = np.iinfo(values.dtype)
        wanted = np.clip(wanted, *output.real(np.array([limits.min, limits.max])))
        step = 1.001 * output.scale if output.scale else 0.5
    with np.errstate(invalid="ignore"):
        return bool(np.all(abs(output.real(values.ravel()) - wanted) <= step))


def said(data, target="micro"):
    found = tfa.load(data).check([target])["findings"]
    return [(f["severity"], f["code"]) for f in found if f["code"].startswith("micro-")]


@pytest.mark.parametrize(
    ("cases", "expected"),
    [
        (WRONG, (False, [("error", "micro-wrong-values")])),
        (WRONG_ON_SOME_INPUTS, (False, [("warning", "micro-wrong-values")])),
        (RIGHT, (True, [])),
        (DOUBTED, (True, [("warning", "micro-unchecked")])),
    ],
    ids=["wrong", "on some inputs", "right", "doubted"],
)
def test_we_report_wrong_values_where_the_live_runtime_has_them(cases, expected):
    calls = [(made.graph.build(), made.feeds) for made in cases.values()]
    seen = {
        name: (log or is_right(made, values), said(data))
        for (name, made), (data, _), (log, values) in zip(
            cases.items(), calls, live(calls), strict=True
        )
    }
    assert {name: each for name, each in seen.items() if each != expected} == {}


def retyped(name, positions, dtype, value):
    """A recurrent layer in which these inputs have this type, and this value if they are stored."""
    g = dict(zoo.models("micro"))[name]
    for tensor in (g.tensors[g.operators[0].inputs[i]] for i in positions):
        like = g.tensors[g.constant("c", np.full(tensor.shape, value, dtype))]
        tensor.type, tensor.buffer = like.type, tensor.buffer and like.buffer
    return g.build(), [fed(F32 if "float" in name else I8, g.tensors[0].shape).values]


@pytest.mark.parametrize(
    ("name", "positions", "types", "value"),
    [
        ("svdf_int16_state", [4], (I16, I8), 0),
        ("lstm_int8", range(12, 16), (I32, I64), 9000),
        ("lstm_int8", [19], (I16, F32), 0),
        ("lstm_float32", [19], (F32, I16), 0),
    ],
)
def test_a_retyped_operand_of_a_recurrent_layer(name, positions, types, value):
    sound, changed = (retyped(name, positions, dtype, value) for dtype in types)
    (_, wanted), (log, values) = live([sound, changed])
    assert (log, said(sound[0])) == (None, [])
    is_wrong = not np.allclose(values, wanted, atol=1e-3)
    assert said(changed[0]) == ([("error", "micro-wrong-values")] if is_wrong else [])


@pytest.mark.parametrize(("objects", "is_spoiled"), [(1, False), (6, True)])
def test_a_detector_whose_outputs_are_too_small_spoils_them_with_many_objects(objects, is_spoiled):
    sound, small = (detector(max_detections=6) for _ in range(2))
    for tensor, shape in zip(sound.graph.outputs, [[1, 6, 4], [1, 6], [1, 6], [1]], strict=True):
        sound.tensors[tensor].shape, small.tensors[tensor].shape = shape, [1]
    boxes, scores = np.zeros([1, 6, 4], F32), np.zeros([1, 6, 3], F32)
    boxes[0, :, 0], scores[0, :objects, 1] = 20 * np.arange(6), 0.9

    def first_values(g):
        calls = [(g.build(), [boxes, scores], position) for position in range(4)]
        return [values.flat[0] for _, values in live(calls)]

    assert (first_values(small) != first_values(sound)) == is_spoiled
    assert (said(sound.build()), said(small.build())) == ([], [("warning", "micro-wrong-values")])


def test_wrong_values_are_a_verdict_and_leave_the_arena_known():
    model = tfa.load(WRONG["TRANSPOSE_CONV int16 with an int32 bias"].graph.build())
    [target] = model.check("micro", arena=1 << 20)["targets"]
    assert target["verdict"] == "wrong values"
    assert target["headroom_bytes"] == (1 << 20) - model.summary()["total_arena_bytes"]


def test_weights_by_offset_give_wrong_values():
    made = RIGHT["prelu"]
    data = made.graph.build(by_offset=True)
    [(_, values)] = live([(data, made.feeds)])
    assert not is_right(made, values)
    assert tfa.load(data).check("micro")["targets"][0]["verdict"] == "wrong values"


@pytest.mark.parametrize(
    ("depth", "scale", "output", "severity"),
    [
        (511, 0.04, (I8, 2**-8, -128), None),
        (512, 0.04, (I8, 2**-8, -128), "warning"),
        (1000, 0.04, (I16, 2**-16, -32768), None),
        (1000, 0.003, (I8, 2**-8, -128), "warning"),
        (1000, 0.002, (I8, 2**-8, -128), "error"),
    ],
)
def test_a_wide_softmax_aborts_on_nearly_equal_logits(depth, scale, output, severity):
    ends = [fed(I8, [1, depth], scale)], stored(output[0], [1, depth], *output[1:])
    data = case("SOFTMAX", *ends, same, beta=1.0).graph.build()
    flat = np.full([1, depth], -128, I8)
    peaked = np.where(np.arange(depth) == 0, 127, flat).astype(I8)
    aborts = [log is not None for log, _ in live([(data, [flat]), (data, [peaked])])]
    assert aborts == [severity is not None, severity == "error"]
    assert said(data) == ([(severity, "micro-operands")] if severity else [])
    assert said(data, "micro:cmsis-nn") == []
