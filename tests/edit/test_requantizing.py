"""Rewrites of quantization. Those that change rounding are held to a bound."""

import numpy as np
import pytest

import tflite_analyzer as tfa
from support import corpus
from support.builder import GraphBuilder, quantized
from support.isolated import call_each
from support.rewriting import assert_same_function, fixed, outputs, rewritten

seeds = pytest.mark.parametrize("seed", range(4))
layers = pytest.mark.parametrize("op", ["CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED"])
WINDOW = {"padding": "SAME", "stride_h": 1, "stride_w": 1}
# The shapes of the input, weights and output, the weights' channel axis, and options.
LAYERS = {
    "CONV_2D": ([1, 5, 5, 4], [8, 3, 3, 4], [1, 5, 5, 8], 0, WINDOW),
    "DEPTHWISE_CONV_2D": ([1, 5, 5, 8], [1, 3, 3, 8], [1, 5, 5, 8], 3, WINDOW),
    "FULLY_CONNECTED": ([4, 32], [8, 32], [4, 8], 0, {"keep_num_dims": False}),
}


def layer(op, dtype, seed=0, bias_axis=0, zero_point=0, copies=1):
    """UINT8 has one scale for its weights; FLOAT32 and INT8 have INT8 weights with eight."""
    random, g = np.random.default_rng(seed), GraphBuilder()
    shape, weights_shape, result, axis, options = LAYERS[op]
    if dtype == "UINT8":
        scales, values = np.float32(0.01), random.integers(0, 256, weights_shape).astype(np.uint8)
        zero_point = random.integers(100, 156)
    else:
        scales = random.uniform(0.005, 0.01, 8)
        values = random.integers(-127, 128, weights_shape).astype(np.int8)
    w = g.constant("w", values, quantization=quantized(scales, zero_point, axis))
    if dtype == "FLOAT32":
        ends, b = [None, None], g.constant("b", random.normal(size=8).astype(np.float32))
    else:
        middle = 128 if dtype == "UINT8" else 0
        ends = [quantized(0.02, middle - 5), quantized(0.15, middle + 3)]
        steps = random.integers(-30000, 30000, 8).astype(np.int32)
        b = g.constant("b", steps, quantization=quantized(scales * 0.02, 0, bias_axis))
    x = g.input("x", shape, dtype, quantization=ends[0])
    for _ in range(copies):
        g.output(g.op(op, [x, w, b], result, quantization=ends[1], **options))
    return g


def errors(data, *targets):
    model = tfa.load(data)
    findings = model.check(list(targets))["findings"]
    return {each["code"] for each in findings if each["severity"] == "error"}


def before_and_after(data, name):
    result, places = rewritten(data, name)
    assert places > 0
    assert errors(result, "litert") == set()
    for old, new in zip(outputs(data), outputs(result), strict=True):
        assert (new.shape, new.dtype) == (old.shape, old.dtype)
        yield old.astype(float), new.astype(float)


def most_steps(data, name):
    return max(np.abs(new - old).max() for old, new in before_and_after(data, name))


def decibels(old, new):
    return 10 * np.log10(np.sum(old**2) / np.sum((new - old) ** 2))


def test_the_axis_of_a_bias_is_repaired():
    data = layer("DEPTHWISE_CONV_2D", "INT8", bias_axis=3).build()
    result, changes = fixed(data, "litert")
    assert (errors(data, "litert"), changes) == ({"quantization-axis"}, {"quantization-axis": 1})
    np.testing.assert_array_equal(
        outputs(result), outputs(layer("DEPTHWISE_CONV_2D", "INT8").build())
    )


def test_an_axis_that_is_in_doubt_stays():
    g = layer("CONV_2D", "INT8")
    g.tensors[0].quantization.quantizedDimension = 4
    assert rewritten(g.build(), "quantization-axis")[1] == 0


@seeds
@layers
def test_float_weights_differ_by_the_rounding_of_the_input(op, seed):
    [(old, new)] = before_and_after(layer(op, "FLOAT32", seed).build(), "float-weights")
    assert decibels(old, new) > 40


def test_shared_weights_become_float_once():
    once, often = (layer("CONV_2D", "FLOAT32", copies=n).build() for n in (1, 4))
    growth = len(rewritten(often, "float-weights")[0]) - len(rewritten(once, "float-weights")[0])
    assert growth < 4 * 8 * 3 * 3 * 4


@pytest.mark.parametrize("name", ["float-weights", "one-scale"])
def test_zero_points_that_kernels_ignore_are_refused(name):
    assert rewritten(layer("CONV_2D", "FLOAT32", zero_point=3).build(), name)[1] == 0


@seeds
@layers
def test_one_scale_stays_within_a_step(op, seed):
    assert most_steps(layer(op, "INT8", seed).build(), "one-scale") <= 1


@seeds
@layers
def test_signed_layers_stay_within_a_step(op, seed):
    assert most_steps(layer(op, "UINT8", seed).build(), "signed-integers") <= 1


SAME, OTHER = quantized(0.05, 120), quantized(0.08, 131)
POOL = {"filter_height": 2, "filter_width": 2, **WINDOW}
IMAGE = [1, 4, 4, 4]
# Further inputs (None is a UINT8 constant), the output's shape and scale, and options.
UNSIGNED_OPS = {
    "ADD": ([None], IMAGE, OTHER, {}),
    "SUB": ([None], IMAGE, OTHER, {}),
    "MUL": ([None], IMAGE, OTHER, {}),
    "PRELU": ([None], IMAGE, OTHER, {}),
    "CONCATENATION": ([None], [1, 4, 4, 8], OTHER, {"axis": 3}),
    "AVERAGE_POOL_2D": ([], IMAGE, SAME, POOL),
    "MAX_POOL_2D": ([], IMAGE, SAME, POOL),
    "MEAN": ([[1, 2]], [1, 1, 1, 4], OTHER, {"keep_dims": True}),
    "PAD": ([[[0, 0], [1, 1], [0, 0], [0, 0]]], [1, 6, 4, 4], SAME, {}),
    "RESIZE_BILINEAR": ([[8, 8]], [1, 8, 8, 4], SAME, {"align_corners": False}),
    "RELU6": ([], IMAGE, SAME, {}),
    "RELU": ([], IMAGE, OTHER, {}),
    "LEAKY_RELU": ([], IMAGE, OTHER, {"alpha": 0.2}),
    "HARD_SWISH": ([], IMAGE, OTHER, {}),
    "QUANTIZE": ([], IMAGE, OTHER, {}),
    "TANH": ([], IMAGE, quantized(1 / 128, 128), {}),
    "L2_NORMALIZATION": ([], IMAGE, quantized(1 / 128, 128), {"fused_activation_function": 0}),
    "LOGISTIC": ([], IMAGE, quantized(1 / 256), {}),
    "SOFTMAX": ([], IMAGE, quantized(1 / 256), {"beta": 1.0}),
}


@pytest.mark.parametrize("op", UNSIGNED_OPS)
def test_signed_ops_stay_within_a_step(op):
    further, shape, scale, options = UNSIGNED_OPS[op]
    g = GraphBuilder()
    values = np.random.default_rng(1).integers(0, 256, IMAGE).astype(np.uint8)
    inputs = [g.input("x", IMAGE, "UINT8", quantization=SAME)] + [
        g.constant("c", np.int32(each)) if each else g.constant("c", values, quantization=SAME)
        for each in further
    ]
    g.output(g.op(op, inputs, shape, quantization=scale, **options))
    assert most_steps(g.build(), "signed-integers") <= 1


@pytest.mark.parametrize(
    ("dtype", "op", "target", "name"),
    [
        ("UINT8", "CONV_2D", "micro", "signed-integers"),
        ("FLOAT32", "CONV_2D", "micro", "float-weights"),
    ],
)
def test_fix_changes_rounding_only_when_allowed(dtype, op, target, name):
    data = layer(op, dtype).build()
    assert fixed(data, target)[1] == {}
    result, changes = fixed(data, target, inexact=True)
    assert (changes, errors(result, target)) == ({name: 1}, set())


def detector(seed):
    random, g = np.random.default_rng(seed), GraphBuilder()
    anchors = random.integers(1, 256, (12, 4)).astype(np.uint8)
    inputs = [
        g.input("boxes", [1, 12, 4], "UINT8", quantization=SAME),
        g.input("scores", [1, 12, 3], "UINT8", quantization=quantized(1 / 256)),
        g.constant("anchors", anchors, quantization=quantized(1 / 256)),
    ]
    results = [g.tensor("result", shape) for shape in ([1, 3, 4], [1, 3], [1, 3], [1])]
    options = {"max_detections": 3, "max_classes_per_detection": 1, "num_classes": 2}
    options |= {"nms_score_threshold": 0.1, "nms_iou_threshold": 0.6}
    options |= {"y_scale": 10.0, "x_scale": 10.0, "h_scale": 5.0, "w_scale": 5.0}
    g.output(*g.custom("TFLite_Detection_PostProcess", inputs, outputs=results, options=options))
    return g.build()


@seeds
def test_detections_are_the_same_from_float_inputs(seed):
    assert_same_function(detector(seed), "float-detections")


def test_fix_gives_micro_float_detections():
    result, changes = fixed(detector(0), "micro")
    assert (changes, errors(result, "micro")) == ({"float-detections": 1}, set())


def on_micro(data, image):
    from tflite_micro.python.tflite_micro import runtime

    interpreter = runtime.Interpreter.from_bytes(data, arena_size=8 << 20)
    interpreter.set_input(image, 0)
    interpreter.invoke()
    return interpreter.get_output(0)


def on_litert(data, image):
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    kernels = OpResolverType.BUILTIN_REF
    interpreter = Interpreter(model_content=data, experimental_op_resolver_type=kernels)
    interpreter.allocate_tensors()
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], image)
    interpreter.invoke()
    return interpreter.get_tensor(interpreter.get_output_details()[0]["index"])


@pytest.mark.long
def test_a_uint8_mobilenet_runs_on_micro():
    pytest.importorskip("tflite_micro")
    data = corpus.model("support_mobilenet_v1_0.25_224_quant").read_bytes()
    result, _ = fixed(data, "micro", inexact=True)
    blocks = np.random.default_rng(16).integers(0, 256, (1, 14, 14, 3)).astype(np.uint8)
    image = blocks.repeat(16, 1).repeat(16, 2)
    [(error, scores)] = call_each(on_micro, [(result, image)])
    assert error is None
    np.testing.assert_array_equal(scores, on_litert(result, image))
    original = on_litert(data, image)
    assert scores.argmax() == original.argmax()
    assert np.abs(scores.astype(int) - original).max() <= 10  # of 256
