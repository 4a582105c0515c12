"""The `micro` target, against recorded answers and the live runtime."""

import ast
import re

import numpy as np
import pytest

import tflite_analyzer as tfa
from support.builder import GraphBuilder, quantized
from support.corpus import expected, model
from support.isolated import call_each
from support.runtimes import Runtimes

TYPES = ["float32", "float16", "int8", "uint8", "int16", "int32", "int64", "bool"]
SHAPE = [1, 2, 2, 4]
UNARY = """ABS CEIL COS ELU EXP FLOOR HARD_SWISH LEAKY_RELU LOG LOGICAL_NOT LOGISTIC NEG RELU RELU6
    ROUND SIN SQRT SQUARE TANH ZEROS_LIKE CAST"""
BINARY = """ADD ADD_N DIV FLOOR_DIV FLOOR_MOD MAXIMUM MINIMUM MUL PRELU SQUARED_DIFFERENCE SUB"""
COMPARISONS = "EQUAL GREATER GREATER_EQUAL LESS LESS_EQUAL NOT_EQUAL"
# The int32 constants after the input, and the output's shape.
INDEXED = {
    "EXPAND_DIMS": ([[0]], [1, *SHAPE]),
    "GATHER": ([[0]], SHAPE),
    "GATHER_ND": ([[[0]]], SHAPE),
    "MEAN": ([[3]], SHAPE[:3]),
    "MIRROR_PAD": ([[[0, 0]] * 4], SHAPE),
    "PAD": ([[[0, 0]] * 4], SHAPE),
    "REDUCE_MAX": ([[3]], SHAPE[:3]),
    "RESHAPE": ([[16]], [16]),
    "RESIZE_BILINEAR": ([[2, 2]], SHAPE),
    "RESIZE_NEAREST_NEIGHBOR": ([[2, 2]], SHAPE),
    "REVERSE_V2": ([[1]], SHAPE),
    "SLICE": ([[0] * 4, SHAPE], SHAPE),
    "STRIDED_SLICE": ([[0] * 4, SHAPE, [1] * 4], SHAPE),
    "SUM": ([[3]], SHAPE[:3]),
    "TRANSPOSE": ([[0, 2, 1, 3]], SHAPE),
}
# The corpus models where our verdict differs from whether the runtime allocates them.
FAIL_WHEN_INVOKED = [
    "coral_movenet_single_pose_lightning_ptq",
    "litert_add_quantized",
    "made_while_nested_if",
]
REFUSED_THOUGH_THEY_ALLOCATE = [
    *FAIL_WHEN_INVOKED,
    "litert_add_unknown_dimensions",  # aborts when invoked
    "made_cnn_buffer_offset",  # the runtime does not read weights stored by offset
]
PASSED_THOUGH_THEY_DO_NOT_ALLOCATE = [
    # The recorded runtime was built without the Ethos-U kernel.
    "made_vela_kws_ethos_u85",
    "tflm_person_detect_vela",
]


def findings(source, severity="error", **options):
    found = tfa.load(source).check(targets=["micro"], **options)["findings"]
    return [finding for finding in found if finding["severity"] == severity]


def stoppers(source):
    return [finding for finding in findings(source) if finding["code"] != "micro-wrong-values"]


def scale(dtype):
    return {
        "int8": quantized(1 / 256),
        "uint8": quantized(1 / 256),
        "int16": quantized(2**-15),
    }.get(dtype)


def one_op(op, dtype, inputs=1, constants=(), shape=SHAPE, out=None, known=True):
    g = GraphBuilder()
    operands = [g.input("x", SHAPE, dtype.upper(), quantization=scale(dtype))]
    for _ in range(1, inputs):
        operands.append(g.constant("y", np.ones(SHAPE, dtype), quantization=scale(dtype)))
    for values in constants:
        array = np.array(values, np.int32)
        operands.append(g.constant("c", array) if known else g.input("c", array.shape, "INT32"))
    out = out or dtype
    parameters = quantized(1 / 256, -128) if (op, out) == ("LOGISTIC", "int8") else scale(out)
    if (op, dtype) in (("LOGISTIC", "int16"), ("TANH", "int16")):
        g.tensors[0].quantization = quantized(2**-12)
    g.output(g.op(op, operands, shape, out.upper(), quantization=parameters))
    return g.build()


def layer(op, dtype, weights):
    g = GraphBuilder()
    x = g.input("x", SHAPE, dtype.upper(), quantization=scale(dtype))
    shape = {"CONV_2D": [4, 1, 1, 4], "DEPTHWISE_CONV_2D": [1, 1, 1, 4]}.get(op, [4, 4])
    w = g.constant("w", np.ones(shape, weights), quantization=scale(weights))
    bias = np.zeros(4, {"float32": "float32", "int16": "int64"}.get(dtype, "int32"))
    product = quantized(scale(dtype).scale / 256) if scale(dtype) else None
    options = {"stride_w": 1, "stride_h": 1} if "CONV" in op else {"keep_num_dims": True}
    if op == "DEPTHWISE_CONV_2D":
        options["depth_multiplier"] = 1
    inputs = [x, w, g.constant("b", bias, quantization=product)]
    g.output(g.op(op, inputs, quantization=scale(dtype), **options))
    return g.build()


def built_models():
    for dtype in TYPES:
        for op in UNARY.split():
            yield (op, dtype), one_op(op, dtype)
        for op in BINARY.split():
            yield (op, dtype), one_op(op, dtype, 2)
        for op in COMPARISONS.split():
            yield (op, dtype), one_op(op, dtype, 2, out="bool")
        for op, (constants, shape) in INDEXED.items():
            yield (op, dtype), one_op(op, dtype, 1, constants, shape)
        yield ("CAST", dtype, "bool"), one_op("CAST", dtype, out="bool")
        yield ("DEQUANTIZE", dtype), one_op("DEQUANTIZE", dtype, out="float32")
        for out in ("int8", "uint8", "int16"):
            if dtype != "int32":
                yield ("QUANTIZE", dtype, out), one_op("QUANTIZE", dtype, out=out)
    for op in ("EXPAND_DIMS", "PAD", "RESIZE_BILINEAR", "STRIDED_SLICE", "TRANSPOSE"):
        yield (op, "not constant"), one_op(op, "float32", 1, *INDEXED[op], known=False)
    for op in ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED"):
        for dtype in ("float32", "int8", "uint8", "int16"):
            for weights in ("float32", "int8", "uint8", "int16"):
                yield (op, dtype, weights), layer(op, dtype, weights)


def invoke(data):
    from tflite_micro import runtime

    interpreter = runtime.Interpreter.from_bytes(data, arena_size=1 << 22)
    # The arena starts as garbage, and a loop must run for its body to fail.
    for end in tfa.load(data).summary()["signatures"][0]["inputs"]:
        if end["type"] in ("FLOAT32", "INT32"):
            interpreter.set_input(np.full(end["shape"], 3, end["type"].lower()), end["position"])
    interpreter.invoke()


def live(models):
    """What the runtime said of each model, or None if it ran."""
    pytest.importorskip("tflite_micro", reason="tflite-micro has no wheel for this platform")
    return [log for log, _ in call_each(invoke, [(m,) for m in models], ["tflite_micro"])]


@pytest.mark.no_sanitizer
def test_ops_and_types_against_the_live_runtime():
    cases = dict(built_models())
    logs = dict(zip(cases, live(cases.values()), strict=True))
    assert 100 < sum(log is None for log in logs.values()) < len(logs) - 100
    wrong = {c: log for c, log in logs.items() if bool(stoppers(cases[c])) == (log is None)}
    assert wrong == {}


def test_corpus_against_recorded_answers():
    rows = {name.removesuffix(".tflite"): row for name, row in expected("micro").items()}
    allocate = {name for name, row in rows.items() if row["loads"] == "yes"}
    passed = {name for name in rows if not findings(model(name))}
    assert allocate - passed == set(REFUSED_THOUGH_THEY_ALLOCATE)
    assert passed - allocate == set(PASSED_THOUGH_THEY_DO_NOT_ALLOCATE)


@pytest.mark.parametrize("name", FAIL_WHEN_INVOKED)
def test_models_that_we_refuse_though_they_allocate_fail_when_invoked(name):
    [log] = live([model(name).read_bytes()])
    assert {f["code"] for f in stoppers(model(name))} == {"micro-type"}
    assert "failed to invoke" in log


def test_an_output_too_small_for_its_inputs_aborts_when_invoked():
    pytest.importorskip("tflite_micro", reason="tflite-micro has no wheel for this platform")
    path = model("litert_add_unknown_dimensions")
    with Runtimes() as runtimes:
        outcome = runtimes.run("micro", path.read_bytes())
    assert (outcome.stage, "SIGABRT" in outcome.log) == ("invoke", True)
    assert [f["code"] for f in findings(path)] == ["micro-operands"]


def test_a_vector_with_a_wrong_quantized_dimension_stops_only_litert():
    g = GraphBuilder()
    x = g.input("x", [2], "INT8", quantization=quantized([0.5, 0.5], axis=3))
    g.output(g.op("SHAPE", [x], [1], "INT32", out_type=2))
    assert findings(g.build()) == []
    both = tfa.load(g.build()).check(["micro", "litert"])
    assert [t["verdict"] for t in both["targets"]] == ["no known blocker", "invalid model"]
    assert [f["severity"] for f in both["findings"]] == ["error"]


def test_weights_by_offset_are_an_error():
    g = GraphBuilder()
    g.output(g.op("ADD", [g.input("x", [4]), g.constant("c", np.ones(4, np.float32))]))
    assert findings(g.build()) == []
    assert [f["code"] for f in findings(g.build(by_offset=True))] == ["micro-offset-weights"]


@pytest.mark.parametrize(
    ("signature", "codes"),
    [([-1, 4], []), ([1, -1], ["micro-dynamic-shape"]), ([-1, -1], ["micro-dynamic-shape"])],
)
def test_a_dynamic_dimension_is_a_warning_unless_it_is_the_batch(signature, codes):
    g = GraphBuilder()
    g.output(g.op("RELU", [g.input("x", [1, 4], shape_signature=signature)]))
    assert findings(g.build()) == []
    assert [f["code"] for f in findings(g.build(), "warning")] == codes


def indices(g, values):
    return g.constant("indices", np.array(values, np.int32))


def reshape_to(count):
    g = GraphBuilder()
    g.output(g.op("RESHAPE", [g.input("x", [4, 6]), indices(g, [-1])], [count]))
    return g.build()


def softmax_with_scale(input_scale):
    g = GraphBuilder()
    x = g.input("x", [1, 4], "INT8", quantization=quantized(input_scale))
    g.output(g.op("SOFTMAX", [x], quantization=quantized(1 / 256, -128), beta=1.0))
    return g.build()


def transpose_of_rank(rank):
    g = GraphBuilder()
    g.output(g.op("TRANSPOSE", [g.input("x", [2] * rank), indices(g, range(rank)[::-1])]))
    return g.build()


def second_signature_with(op):
    g = GraphBuilder()
    g.output(g.op("RELU", [g.input("x", [4])]))
    other = g.subgraph("other")
    other.output(other.op(op, [other.input("y", [1]), indices(other, [0])], [1, 1]))
    g.signature("main")
    other.signature("other")
    return g.build()


@pytest.mark.no_sanitizer
@pytest.mark.parametrize(
    ("build", "good", "bad", "code", "words"),
    [
        (reshape_to, 24, 6, "micro-operands", "holds 6 values, and must hold 24"),
        (softmax_with_scale, 2**-25, 2**-26, "micro-quantization", "the process aborts"),
        (transpose_of_rank, 5, 6, "micro-operands", "rank 6, and the kernel takes at most 5"),
        (second_signature_with, "EXPAND_DIMS", "SUM", "micro-unplanned-scratch", "scratch memory"),
    ],
)
def test_a_limit_lies_where_the_live_runtime_has_it(build, good, bad, code, words):
    assert findings(build(good)) == []
    [finding] = findings(build(bad))
    assert (finding["code"], finding["op"]) == (code, 0)
    assert words in finding["message"]
    assert [log is None for log in live([build(good), build(bad)])] == [True, False]


def test_a_size_computed_at_run_time_is_named_as_the_cause():
    g = GraphBuilder()
    x = g.input("x", [1, 8])
    part = g.op("SLICE", [x, indices(g, [0, 0]), g.input("size", [2], "INT32")], [1, 1])
    g.tensors[part].shapeSignature = [-1, -1]
    g.output(g.op("CONCATENATION", [part, x], [1, 8], axis=0))
    for target, code in [("micro", "micro-wrong-values"), ("ethos-u55-128", "ethos-vela-fails")]:
        first = tfa.load(g.build()).check([target])["findings"][0]
        assert (first["severity"], first["code"]) == ("error", code)
        assert "the SLICE that writes its input 0 is sized at run time" in first["message"]


@pytest.mark.no_sanitizer
@pytest.mark.parametrize(
    ("bias_scale", "output_scale", "words"),
    [(0.03, 1e-20, "its output has scale 1e-20, which is too small"), (0.5, 1, "has scale 0.5")],
)
def test_a_bias_scale_is_blamed_only_if_it_could_be_nearer(bias_scale, output_scale, words):
    g = GraphBuilder()
    x = g.input("x", [1, 4], "INT8", quantization=quantized(0.1))
    w = g.constant("w", np.ones([2, 4], np.int8), quantization=quantized(0.3))
    b = g.constant("b", np.ones(2, np.int32), quantization=quantized(bias_scale))
    g.output(g.op("FULLY_CONNECTED", [x, w, b], [1, 2], quantization=quantized(output_scale)))
    [finding] = findings(g.build())
    assert words in finding["message"]
    assert live([g.build()]) != [None]


@pytest.mark.no_sanitizer
@pytest.mark.parametrize(
    ("position", "parameters"),
    [
        (2, quantized([0.25] * 4, axis=3)),
        (2, quantized(0.25, axis=3)),
        (1, quantized(0.5, axis=4)),
        (0, quantized(0.5, axis=-1)),
        (1, quantized([0.5] * 4, [0], axis=3)),
        (2, quantized([0.25] * 3)),
    ],
)
def test_quantization_that_only_litert_refuses(position, parameters):
    g = GraphBuilder()
    inputs = [
        g.input("x", SHAPE, "INT8", quantization=quantized(0.5)),
        g.constant("w", np.ones([1, 1, 1, 4], np.int8), quantization=quantized(0.5)),
        g.constant("b", np.ones(4, np.int32), quantization=quantized(0.25)),
    ]
    options = {"stride_w": 1, "stride_h": 1, "depth_multiplier": 1}
    g.output(g.op("DEPTHWISE_CONV_2D", inputs, quantization=quantized(0.5), **options))
    g.tensors[position].quantization = parameters
    with Runtimes() as runtimes:
        assert not runtimes.run("litert", g.build()).ran
    assert live([g.build()]) == [None]
    assert findings(g.build()) == []
    on_litert = tfa.load(g.build()).check("litert")["findings"]
    assert "error" in {f["severity"] for f in on_litert if f["code"].startswith("quantization-")}


def test_no_shape_is_checked_after_a_missing_kernel_that_would_have_set_it():
    g = GraphBuilder()
    x = g.op("RELU", [g.custom("mine", [g.input("x", [8])], [])], [])
    w = g.constant("w", np.ones([4, 1, 1, 4], np.float32))
    g.output(g.op("CONV_2D", [x, w], SHAPE, stride_w=1, stride_h=1))
    assert [f["code"] for f in findings(g.build())] == ["micro-missing-op"]


def with_placeholder_outputs():
    """Two ops in a row whose stored outputs have the wrong size, so one rewrite feeds the next."""
    pool = {"filter_width": 2, "filter_height": 2, "stride_w": 2, "stride_h": 2}
    for op, operands, stored, options in [
        ("DEPTH_TO_SPACE", [], [1, 1, 1, 1], {"block_size": 2}),
        ("SPACE_TO_DEPTH", [], [1, 1, 1, 1], {"block_size": 2}),
        ("L2_POOL_2D", [], [1, 1, 1, 1], pool),
        ("GATHER", [[0, 0, 0]], [1, 1, 1, 1], {"axis": 0}),
        ("GATHER_ND", [[[0], [0]]], [1, 1, 1, 1], {}),
        ("EMBEDDING_LOOKUP", [[0]], [9, 8, 8, 16], {}),
    ]:
        g = GraphBuilder()
        x = g.input("x", [1, 8, 8, 16])
        for _ in range(2):
            inputs = [x, *(indices(g, values) for values in operands)]
            inputs = inputs[::-1] if op == "EMBEDDING_LOOKUP" else inputs
            x = g.op(op, inputs, stored, "FLOAT32", **options)
        g.output(x)
        yield g.build()


def print_allocations(data):
    from tflite_micro import runtime

    runtime.Interpreter.from_bytes(data, arena_size=1 << 22).print_allocations()
    raise RuntimeError("only a call that fails returns its log")


@pytest.mark.no_sanitizer
def test_the_arena_uses_the_shapes_that_kernels_rewrite():
    pytest.importorskip("tflite_micro", reason="tflite-micro has no wheel for this platform")
    models = list(with_placeholder_outputs())
    logs = call_each(print_allocations, [(m,) for m in models], ["tflite_micro"])
    heads = [int(re.search(r"allocation head (\d+)", log)[1]) for log, _ in logs]
    assert [tfa.load(m).memory()["arena_bytes"] for m in models] == heads
    assert [findings(m) for m in models] == [[]] * len(models)


def test_the_resolver_counts_each_op_once_whatever_its_version():
    g = GraphBuilder()
    x = g.input("x", [4])
    for op, version in [("CUMSUM", 1), ("PADV2", 1), ("PADV2", 2), ("TILE", 1)]:
        g.op(op, [x], version=version)
    g.custom("SignalRfft", [x])
    g.model.operatorCodes.append(type(g.model.operatorCodes[0])())  # an ADD that no op uses
    assert tfa.load(g.build()).micro_resolver().splitlines() == [
        "tflite::MicroMutableOpResolver<3> resolver;",
        "resolver.AddCumSum();",
        "resolver.AddPadV2();",
        "resolver.AddRfft();",
        "// TFLite Micro has no kernel for TILE.",
    ]


def test_a_custom_name_stays_text_in_the_resolver():
    name = 'a"\n1);\r*/??/\N{RIGHT-TO-LEFT OVERRIDE}\\'
    g = GraphBuilder()
    g.output(g.custom(name, [g.input("x", [4])]))
    _, line = tfa.load(g.build()).micro_resolver().splitlines()
    literal = re.fullmatch(r'// resolver.AddCustom\(("[^"]*"), your_registration\);', line)[1]
    assert ast.literal_eval("b" + literal) == name.encode()
