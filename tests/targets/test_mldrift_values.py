"""Each `mldrift-wrong-values` rule, on both sides of its boundary, and what `fix` makes of it."""

import numpy as np
import pytest

import tflite_analyzer as tfa
from support.builder import GraphBuilder, pack_bits, quantized, sparse_rows
from support.compiled_model import live_logs, outcome_of
from support.isolated import call_in_batches
from support.judges.backends import IMPORTS, before_and_after
from support.rewriting import assert_same_function, fixed
from support.whole_on_gpu import needs_driver

TARGET = "gpu:mldrift"
WINDOW = {"padding": "VALID", "stride_h": 1, "stride_w": 1}
STRIDED = WINDOW | {"stride_h": 2, "stride_w": 2}
SAME = STRIDED | {"padding": "SAME"}
IMAGE = [1, 5, 5, 4]
MARGINS = [[0, 0], [1, 1], [1, 1], [0, 0]]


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


def transposed_int8(zero_point):
    """With a fused RELU, which a zero point of -128 leaves nothing to do."""
    g, made = GraphBuilder(), [1, 8, 8, 4]
    given = g.input("x", [1, 4, 4, 4], "INT8", quantization=quantized(0.01))
    inputs = [operand(g, "i", made), operand(g, "int8", [4, 3, 3, 4]), given]
    options = SAME | {"fused_activation_function": "RELU", "version": 3}
    scaled = quantized(0.03, zero_point)
    g.output(g.op("TRANSPOSE_CONV", inputs, made, "INT8", quantization=scaled, **options))
    return g.build()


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
    paddings = operand(g, "i", MARGINS)
    padded = g.op("PAD", [g.op(before, [g.input("x", IMAGE)]), paddings], [1, 7, 7, 4])
    g.output(g.op(pool, [padded], IMAGE, filter_height=3, filter_width=3, **WINDOW))
    return g.build()


def top_k(depth):
    g = GraphBuilder()
    made = [g.tensor("values", [9, 2]), g.tensor("indices", [9, 2], "INT32")]
    g.op("TOPK_V2", [g.input("x", [9, depth]), operand(g, "i", 2)], outputs=made)
    g.output(*made)
    return g.build()


def quantized_pair(op, right, dtype="INT8"):
    g, scaled = GraphBuilder(), quantized(0.02, 3)
    shapes = {"x": IMAGE, "y": right}
    inputs = [g.input(*each, "INT8", quantization=scaled) for each in shapes.items()]
    g.output(g.op(op, inputs, IMAGE, dtype, quantization=scaled if dtype == "INT8" else None))
    return g.build()


def integers(op, activation="NONE"):
    operands = [("ids", [1, 8]), ("i", [[-1, 1] * 4])]
    return model(op, operands, [1, 8], "INT32", fused_activation_function=activation)


def padded_with(value):
    g = GraphBuilder()
    inputs = [g.input("x", IMAGE), operand(g, "i", MARGINS), g.constant("v", np.float32(value))]
    g.output(g.op("PADV2", inputs, [1, 7, 7, 4]))
    return g.build()


def sparse_layer(dtype):
    g, sparsity = GraphBuilder(), sparse_rows([4, 4], [0, 1, 2, 3, 4], [2, 0, 3, 1])
    stored = g.constant("w", np.array([1, -2, 3, 0.5], dtype), [4, 4], sparsity=sparsity)
    weights = g.op("DENSIFY", [stored], [4, 4])
    if dtype == np.float16:
        weights = g.op("DEQUANTIZE", [weights], [4, 4], "FLOAT32", version=3)
    g.output(g.op("FULLY_CONNECTED", [g.input("x", [3, 4]), weights, None], [3, 4]))
    return g.build()


# With the rewrite that cures it, if any does.
WRONG = {
    "stride": (conv("int8", [4, 1, 1, 4], 3, **STRIDED), "wider-kernel"),
    "stride, int4": (conv("int4", [4, 1, 1, 4], 3, **STRIDED), "wider-kernel"),
    "groups": (conv("int8", [4, 1, 1, 2], 5), "wider-kernel"),
    "computed groups": (conv("x", [4, 3, 3, 2], 3), None),
    "multiplier": (depthwise(1), "wider-kernel"),
    "activation": (transposed(4, fused_activation_function="RELU"), "separate-activation"),
    "int8 activation": (transposed_int8(0), "separate-activation"),
    "odd size": (transposed(5), "crop-afterwards"),
    "flattening": (dense([1, 3, 4], "f", 12, [1, 5]), "flatten-first"),
    "vector": (dense([4], "f", 4, [1, 5]), "flatten-first"),
    "rows": (dense([1, 8, 4], "int8", 4, [8, 5]), "flatten-first"),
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
    "top k": (top_k(5), "whole-slices"),
    "ranks": (quantized_pair("ADD", [4]), "equal-ranks"),
    "sparse halves": (sparse_layer(np.float16), "dense-weights"),
    "integer pad": (model("PAD", [("ids", IMAGE), ("i", MARGINS)], [1, 7, 7, 4], "INT32"), None),
    **{f"integer {op}": (integers(op, "RELU"), None) for op in ("ADD", "SUB", "MUL", "DIV")},
}  # fmt: skip
# These do not compile.
FAILING = {
    "rows": (dense([1, 17, 4], "int8", 4, [17, 5]), "flatten-first"),
    "rows, int4": (dense([1, 3, 6, 4], "int4", 4, [18, 5]), "flatten-first"),
    "top k": (top_k(3), "whole-slices"),
    "multiplier": (conv("x", [1, 3, 3, 8], 3, "DEPTHWISE_CONV_2D", depth_multiplier=2), None),
    "slopes": (model("PRELU", [("x", [2, 2, 2, 4]), ("f", [2, 2, 4])], [2, 2, 2, 4]), None),
    "cumsum": (model("CUMSUM", [("x", IMAGE), ("i", [-1])], IMAGE), "inner-axis"),
}
RIGHT = {
    "top k": top_k(8),
    "ranks": quantized_pair("ADD", [1, 1, 1, 4]),
    "comparison": quantized_pair("LESS", [4], "BOOL"),
    "integers": integers("ADD"),
    "integer limit": model("MAXIMUM", [("ids", [1, 8]), ("i", [[0, 1] * 4])], [1, 8], "INT32"),
    "integer join": model(
        "CONCATENATION", [("ids", [1, 4]), ("i", [[0]])], [1, 5], "INT32", axis=1
    ),
    "finite padding": padded_with(-1e4),
    "float stride": conv("f", [4, 1, 1, 4], 3, **STRIDED),
    "no stride": conv("int8", [4, 1, 1, 4], 5),
    "multiplier": depthwise(2),
    "activation of the range": transposed_int8(-128),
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


FAULTS = {"mldrift-wrong-values": WRONG, "mldrift-fails": FAILING}


def said(data):
    findings = tfa.load(data).check([TARGET])["findings"]
    return [(f["severity"], f["code"]) for f in findings if f["code"] in FAULTS]


@pytest.mark.parametrize(
    ("code", "name"), [(code, name) for code, cases in FAULTS.items() for name in cases]
)
def test_it_is_reported_and_rewritten(code, name):
    data, rewrite = FAULTS[code][name]
    assert said(data) == [("error", code)]
    if rewrite:
        assert_same_function(data, rewrite)
        result, changes = fixed(data, TARGET)
        assert (list(changes), said(result)) == ([rewrite], [])


@pytest.mark.parametrize("name", RIGHT)
def test_its_sound_twin_is_not(name):
    assert said(RIGHT[name]) == []


def test_padding_that_may_win_a_max_pool_is_a_warning():
    assert said(padded_pool("MAX_POOL_2D")) == [("warning", "mldrift-wrong-values")]


def test_infinite_padding_is_a_warning():
    assert said(padded_with(-np.inf)) == [("warning", "mldrift-wrong-values")]


@pytest.mark.long
@needs_driver
def test_float16_mode_compiles_up_to_16_rows():
    models = [dense([1, rows, 4], "int8", 4, [rows, 5]) for rows in (16, 17)]
    assert [outcome_of(log).compiles for log in live_logs(models)] == [True, False]
    assert [said(data)[0][1] for data in models] == list(FAULTS)


def is_close(new, old):
    return np.allclose(new, old, rtol=0, atol=0.03 * np.abs(old[np.isfinite(old)]).max())


def right_on_gpu(pairs, backend=TARGET):
    """By name, whether the second model of each pair gives on the GPU what the first should.

    None if it does not run.
    """
    results = call_in_batches(before_and_after, [(backend, *p) for p in pairs.values()], IMPORTS)
    return {
        name: outputs and all(is_close(*pair) for pair in outputs)
        for name, outputs in zip(pairs, results, strict=True)
    }


@pytest.mark.long
@needs_driver
def test_the_live_backend_agrees():
    wrong = {name: (data, data) for name, (data, _) in WRONG.items()}
    wrong["infinite padding"] = (padded_with(np.inf),) * 2
    failing = {name: (data, data) for name, (data, _) in FAILING.items()}
    right = {name: (data, data) for name, data in RIGHT.items()}
    cured = {
        (code, name): (data, fixed(data, TARGET)[0])
        for code, cases in FAULTS.items()
        for name, (data, how) in cases.items()
        if how
    }
    assert right_on_gpu(wrong, "mldrift and cpu") == dict.fromkeys(wrong, False)
    assert right_on_gpu(right) == dict.fromkeys(right, True)
    assert right_on_gpu(failing) == dict.fromkeys(failing)
    assert right_on_gpu(cured) == dict.fromkeys(cured, True)
