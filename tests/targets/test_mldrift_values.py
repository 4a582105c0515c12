"""Each `mldrift-wrong-values` rule, on both sides of its boundary, and what `fix` makes of it."""

import numpy as np
import pytest

import tflite_analyzer as tfa
from support.builder import GraphBuilder, pack_bits, quantized
from support.isolated import call_in_batches
from support.judges.backends import IMPORTS, before_and_after
from support.rewriting import assert_same_function, fixed
from support.whole_on_gpu import needs_driver

TARGET = "gpu:mldrift"
WINDOW = {"padding": "VALID", "stride_h": 1, "stride_w": 1}
STRIDED = WINDOW | {"stride_h": 2, "stride_w": 2}
SAME = STRIDED | {"padding": "SAME"}
IMAGE = [1, 5, 5, 4]


def operand(g, kind, shape):
    """Kinds: "x" is fed, "ids" too, "i" lists integers, and the rest are random weights."""
    name, rng = f"t{len(g.tensors)}", np.random.default_rng(len(g.tensors))
    if kind in ("x", "ids"):
        return g.input(name, shape, "FLOAT32" if kind == "x" else "INT32")
    if kind == "i":
        return g.constant(name, np.array(shape, np.int32))
    if kind == "f":
        return g.constant(name, rng.uniform(-1, 1, shape).astype(np.float32))
    steps = rng.integers(-7, 8, shape).astype(np.int8)
    scales = quantized(rng.uniform(0.05, 0.2, 1 if kind == "one scale" else shape[0]))
    if kind == "int4":
        return g.constant(name, pack_bits(steps, 4), shape, "INT4", quantization=scales)
    return g.constant(name, steps, quantization=scales)


def model(op, operands, shape, dtype="FLOAT32", **options):
    g = GraphBuilder()
    g.output(g.op(op, [operand(g, *each) for each in operands], shape, dtype, **options))
    return g.build()


def conv(kind, weights, size, op="CONV_2D", **options):
    count = weights[0 if op == "CONV_2D" else 3]
    operands = [("x", IMAGE), (kind, weights), ("f", [count])]
    return model(op, operands, [1, size, size, count], **WINDOW | options)


def depthwise(kernel):
    weights = [1, kernel, kernel, 8]
    return conv("f", weights, 6 - kernel, "DEPTHWISE_CONV_2D", depth_multiplier=2)


def transposed(size, **options):
    made = [1, 2 * size, 2 * size, 4]
    operands = [("i", made), ("f", [4, 3, 3, 4]), ("x", [1, size, size, 4])]
    return model("TRANSPOSE_CONV", operands, made, **SAME | options)


def dense(given, kind, depth, made, keeps=False):
    operands = [("x", given), (kind, [5, depth]), ("f", [5])]
    return model("FULLY_CONNECTED", operands, made, keep_num_dims=keeps, version=9)


def lookup(kind):
    return model("EMBEDDING_LOOKUP", [("ids", [8]), (kind, [2, 4])], [8, 4])


def arg_max(depth):
    return model("ARG_MAX", [("x", [9, depth]), ("i", [1])], [9], "INT32", output_type=2)


def along(op, depth, axis):
    return model(op, [("x", [3, depth]), ("i", [axis])], [3, depth])


def padded_pool(pool, before="NEG"):
    g = GraphBuilder()
    paddings = operand(g, "i", [[0, 0], [1, 1], [1, 1], [0, 0]])
    padded = g.op("PAD", [g.op(before, [g.input("x", IMAGE)]), paddings], [1, 7, 7, 4])
    g.output(g.op(pool, [padded], IMAGE, filter_height=3, filter_width=3, **WINDOW))
    return g.build()


# With the rewrite that cures it, if any does.
WRONG = {
    "stride": (conv("int8", [4, 1, 1, 4], 3, **STRIDED), "wider-kernel"),
    "stride, int4": (conv("int4", [4, 1, 1, 4], 3, **STRIDED), "wider-kernel"),
    "groups": (conv("int8", [4, 1, 1, 2], 5), "wider-kernel"),
    "computed groups": (conv("x", [4, 3, 3, 2], 3), None),
    "multiplier": (depthwise(1), "wider-kernel"),
    "activation": (transposed(4, fused_activation_function="RELU"), "separate-activation"),
    "odd size": (transposed(5), "crop-afterwards"),
    "flattening": (dense([1, 3, 4], "f", 12, [1, 5]), "flatten-first"),
    "vector": (dense([4], "f", 4, [1, 5]), "flatten-first"),
    "rows": (dense([1, 3, 4], "int8", 4, [3, 5]), "flatten-first"),
    "bias": (dense([3, 4], "x", 4, [3, 5]), "separate-bias"),
    "table": (lookup("one scale"), "row-scales"),
    "arg max": (arg_max(3), "inner-axis"),
    "reverse": (along("REVERSE_V2", 5, 1), "inner-axis"),
    "cumsum": (along("CUMSUM", 4, 0), "inner-axis"),
    "softmax": (model("SOFTMAX", [("x", [5])], [5], beta=1.0), "batch-of-one"),
    "pad": (model("PAD", [("x", [3, 2, 4]), ("i", [[0, 0], [1, 0], [0, 0]])], [3, 3, 4]),
            "batch-of-one"),
    "average": (padded_pool("AVERAGE_POOL_2D"), "separate-padding"),
    "alpha": (model("LEAKY_RELU", [("x", IMAGE)], IMAGE, alpha=2.0), None),
}  # fmt: skip
RIGHT = {
    "float stride": conv("f", [4, 1, 1, 4], 3, **STRIDED),
    "no stride": conv("int8", [4, 1, 1, 4], 5),
    "multiplier": depthwise(2),
    "even size": transposed(4),
    "float rows": dense([1, 3, 4], "f", 4, [3, 5]),
    "kept rows": dense([1, 3, 4], "int8", 4, [1, 3, 5], keeps=True),
    "table": lookup("int8"),
    "arg max": arg_max(4),
    "reverse": along("REVERSE_V2", 8, 1),
    "cumsum": along("CUMSUM", 4, 1),
    "max after relu": padded_pool("MAX_POOL_2D", "RELU"),
    "alpha": model("LEAKY_RELU", [("x", IMAGE)], IMAGE, alpha=0.2),
}


def said(data):
    findings = tfa.load(data).check([TARGET])["findings"]
    return [(f["severity"], f["code"]) for f in findings if f["code"].startswith("mldrift")]


@pytest.mark.parametrize("name", WRONG)
def test_it_is_reported_and_rewritten(name):
    data, rewrite = WRONG[name]
    assert said(data) == [("error", "mldrift-wrong-values")]
    if rewrite:
        assert_same_function(data, rewrite)
        result, changes = fixed(data, TARGET)
        assert (list(changes), said(result)) == ([rewrite], [])


@pytest.mark.parametrize("name", RIGHT)
def test_its_sound_twin_is_not(name):
    assert said(RIGHT[name]) == []


def test_padding_that_may_win_a_max_pool_is_a_warning():
    assert said(padded_pool("MAX_POOL_2D")) == [("warning", "mldrift-wrong-values")]


def right_on_gpu(pairs):
    """By name, whether the second model of each pair gives on the GPU what the first should."""
    results = call_in_batches(before_and_after, [(TARGET, *p) for p in pairs.values()], IMPORTS)
    return {
        name: all(np.abs(new - old).max() <= 0.03 * np.abs(old).max() for new, old in outputs)
        for name, outputs in zip(pairs, results, strict=True)
    }


@pytest.mark.long
@needs_driver
def test_the_live_backend_agrees():
    wrong = {name: (data, data) for name, (data, _) in WRONG.items()}
    right = {name: (data, data) for name, data in RIGHT.items()}
    cured = {name: (data, fixed(data, TARGET)[0]) for name, (data, how) in WRONG.items() if how}
    assert right_on_gpu(wrong) == dict.fromkeys(wrong, False)
    assert right_on_gpu(right) == dict.fromkeys(right, True)
    assert right_on_gpu(cured) == dict.fromkeys(cured, True)
