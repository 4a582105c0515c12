"""`wrong values` fails a build, so each rule is held against what live LiteRT computes.

A case is a model that meets a rule, and its sound twin. Both get the same real numbers.
"""

import copy
import functools
from typing import NamedTuple

import numpy as np
import pytest

import tflite_analyzer as tfa
from support import zoo
from support.builder import GraphBuilder, fb, quantized
from support.isolated import fill_heap
from support.judges.backends import ports
from support.judges.values import excess, outputs_of
from support.mutants import NUMPY_TYPES
from support.zoo.layers import lstm
from support.zoo.math import INT64, ints, single


class Case(NamedTuple):
    name: str
    model: GraphBuilder
    twin: GraphBuilder
    inputs: tuple = (1, 3)  # the least and the largest

    def __str__(self):
        return self.name


@functools.cache
def sound():
    return {n: g for family in ("math", "movement", "layers") for n, g in zoo.models(family)}


def changed(name, operand, change, inputs=(1, 3), twin=None):
    """Gives an input, or "out", a type, no scale (None), or a multiple of its scale."""
    twin = twin or sound()[name]
    g = copy.deepcopy(twin)
    op = g.operators[-1]
    tensor = g.tensors[op.outputs[0] if operand == "out" else op.inputs[operand]]
    if change is None:
        tensor.quantization = None
    elif isinstance(change, str):
        if (data := g.model.buffers[tensor.buffer].data) is not None:
            values = np.frombuffer(data.tobytes(), NUMPY_TYPES[tensor.type])
            tensor.buffer = g.buffer(values.astype(change.lower()))
        tensor.type = getattr(fb.TensorType, change)
    else:
        tensor.quantization = copy.deepcopy(tensor.quantization)
        tensor.quantization.scale = tensor.quantization.scale * np.float32(change)
    return Case(f"{name}-{operand}-{change}", g, twin, inputs)


def unscaled(name):
    """Plain integers throughout, against scales of 1."""
    g, twin = copy.deepcopy(sound()[name]), copy.deepcopy(sound()[name])
    for tensor, its_twin in zip(g.tensors, twin.tensors, strict=True):
        if tensor.quantization is not None:
            tensor.quantization, its_twin.quantization = None, quantized(1.0)
    return Case(f"{name}-unscaled", g, twin, (20, 100))


def against_float(op, kind, result=None, operands=1, inputs=(1, 3)):
    def build(kind):
        return single(op, [(kind, [2, 8])] * operands, [(result or kind, [2, 8])])

    return Case(f"{op}-{kind}", build(kind), build("float32"), inputs)


def atan2(rows):
    return single(
        "ATAN2", [("float32", [2, 4]), np.full((rows, 4), 2, "f4")], [("float32", [2, 4])]
    )


def clip_at_zero():
    """The constant has a scale of its own, in which it is stored as the output would store it."""

    def build(scale):
        g = GraphBuilder()
        x = g.input("x", [8], "INT8", quantization=quantized(0.05))
        zero = g.constant("zero", np.int8([0]), quantization=quantized(scale))
        g.output(g.op("MAXIMUM", [x, zero], quantization=quantized(0.05)))
        return g

    return Case("clip-at-zero", build(1e-8), build(0.05), (-3, 3))


def transposed(order):
    return single("TRANSPOSE", [("int32", [3, 3, 3]), ints(order)], [("int32", [3, 3, 3])])


def dense(depth):
    operands = [("q16", [1, 6]), ("q16", [2, depth], "const")]
    return single("FULLY_CONNECTED", operands, [("q16", [1, 2])], quantized_bias_type=INT64)


def with_one_filter_scale(name):
    g = copy.deepcopy(sound()[name])
    for index in g.operators[0].inputs[1:]:
        g.tensors[index].quantization = quantized(g.tensors[index].quantization.scale[0])
    return g


def diagonal(kind):
    return single("MATRIX_DIAG", [(kind, [4])], [(kind, [4, 4])])


def unpadded():
    operands = [("float32", [4, 1, 1, 1]), ints([2, 2]), ints([[0, 0], [0, 0]])]
    return single("BATCH_TO_SPACE_ND", operands, [("float32", [1, 2, 2, 1])])


# XNNPACK fails the INT8 form of some.
COPIES = """reshape_0_int8 reshape_0_int16 squeeze_0_int8 transpose_0_int16 reverse_v2_0_int8
    reverse_sequence_0_uint8 tile_0_int8 broadcast_to_0_int8 slice_0_int16 strided_slice_0_int16
    dynamic_update_slice_0_int8 concatenation_0_int16 split_0_int16 split_v_0_int8 gather_0_int8
    gather_nd_0_int8 pad_0_int16 dilate_0_int8 resize_bilinear_0_int16 average_pool_2d_int8
    resize_nearest_neighbor_0_int8 max_pool_2d_int16 maximum_q8 minimum_q8 select_q8 topk_v2_q8"""
TRUST_SCALES = """relu_q8 gelu_q8 hard_swish_q8 tanh_q8 logistic_q8 softmax_q8 log_softmax_q8 exp_q8
    mul_q8 div_q8 prelu_q8 mean_q8 sum_q8 quantize_q8_to_qu8 dequantize_q8_to_float32"""
ASSUME_TYPES = """softmax_float32 mul_float32 mean_float32 reduce_max_float32 cumsum_float32
    segment_sum_float32 stablehlo_add_float32 stablehlo_scatter reshape_0_float32 squeeze_0_float32
    batch_matmul_float32_float32_false embedding_lookup_float32_float32 lstm_float32 rnn_float32
    svdf_float32_float32"""

WRONG = [
    *(changed(name, "out", 2) for name in COPIES.split()),
    *(changed(name, 0, None) for name in TRUST_SCALES.split()),
    *(changed(name, "out", "INT32") for name in ASSUME_TYPES.split()),
    *map(unscaled, ["relu_q8", "mean_q8", "sum_q8", "div_q8"]),
    changed("sub_q8", "out", None),
    changed("reduce_prod_q8", "out", None, (1, 1)),
    changed("fake_quant_float32", 0, "INT32"),
    changed("prelu_float32", 1, "INT32", (-3, 3)),
    changed("stablehlo_scatter", 2, "INT32"),
    changed("matrix_set_diag_0_float32", 1, "INT32"),
    changed("transpose_0_int16", 1, "INT64"),
    changed("batch_to_space_nd_0_float32", 2, "INT64"),
    changed("conv_2d_same_float", 1, "INT32"),
    changed("conv_2d_same_hybrid_channels", 1, None),
    changed("depthwise", 1, "INT16", twin=with_one_filter_scale("depthwise_conv_2d_same_int16")),
    changed("fully_connected_flat_hybrid", 1, None),
    changed("fully_connected_flat_uint8", 0, "INT16"),
    changed("lstm_float32", 0, "INT32"),
    changed("lstm", 8, "INT32", (-1, 1), twin=lstm("LSTM")),
    changed("unidirectional_sequence_lstm_float32", 1, "INT32", (-1, 1)),
    changed("rnn_float32", 3, "INT32"),
    changed("detection_float", 0, "UINT8"),
    against_float("NEG", "q8"),
    against_float("NOT_EQUAL", "int16", "bool", operands=2),
    Case("diagonal-of-float16", diagonal("float16"), diagonal("float32")),
    Case("atan2", atan2(1), atan2(2)),
    Case("axis-twice", transposed([0, 0, 1]), transposed([2, 0, 1])),
    Case("broken-row", dense(4), dense(6)),
]
# Each is right on the case's inputs, and wrong on these. None if the file's next bytes decide.
SOMETIMES_WRONG = [
    (changed("squeeze_0_int8", "out", "UINT8"), (-3, -1)),
    (changed("reshape_0_int8", "out", 1.022, (0, 1)), (30, 32)),
    (changed("split_0_float32", 0, "INT8"), None),
]
RIGHT = [
    changed("average_pool_2d_int8", "out", 1.003),
    changed("reshape_0_int16", "out", 1.00001),
    changed("maximum_q8", "out", 1.0001),
    clip_at_zero(),
    changed("lstm", 19, 1.4, (-1, 1), twin=lstm("LSTM", "integer")),
    changed("sequence", 19, 1.4, (-1, 1), twin=lstm("UNIDIRECTIONAL_SEQUENCE_LSTM", "integer")),
    changed("split_0_float32", 0, "INT64"),
    changed("one_hot_0_float32", 1, "INT64"),
    changed("batch_to_space_nd_1_float32", 1, "INT64"),
    changed("uncropped", 2, "INT64", twin=unpadded()),
    changed("rnn_float32", 4, "INT32"),
]


def run(models, xnnpack=False, least=1, largest=3):
    """On whole numbers in a range. The second pass starts from the state that the first left."""

    def call(data):
        feed = [
            np.random.default_rng(position).integers(least, largest + 1, port.shape)
            for position, port in enumerate(ports(data)[0])
        ]
        return data, feed, feed

    return outputs_of("xnnpack" if xnnpack else "builtin", map(call, models))


def agree(outputs, expected):
    return excess(outputs, expected) <= 1


def is_right(case, inputs=None, xnnpack=False):
    models = [case.model.build(), case.twin.build()]
    (error, outputs), (twin_error, expected) = run(models, xnnpack, *(inputs or case.inputs))
    assert (error, twin_error) == (None, None)
    return agree(outputs, expected)


def said(g, target="litert"):
    """The verdict, and the severity and code of the target's findings."""
    answer = tfa.load(g.build()).check([target])
    own = [f for f in answer["findings"] if f["code"].startswith("litert-")]
    return answer["targets"][0]["verdict"], [(f["severity"], f["code"]) for f in own]


@pytest.mark.parametrize("case", WRONG, ids=str)
def test_what_we_call_wrong_is_wrong(case):
    assert not is_right(case)
    verdict, findings = said(case.model)
    if findings == [("warning", "litert-needs-xnnpack")]:
        assert is_right(case, xnnpack=True)
    else:
        assert (verdict, findings) == ("wrong values", [("error", "litert-wrong-values")])
        assert said(case.model, "xnnpack")[0] == "wrong values"


@pytest.mark.parametrize(("case", "other_inputs"), SOMETIMES_WRONG, ids=str)
def test_what_only_some_inputs_meet_is_a_warning(case, other_inputs):
    assert is_right(case)
    assert not (other_inputs and is_right(case, other_inputs))
    assert [severity for severity, _ in said(case.model)[1]] == ["warning"]


@pytest.mark.parametrize("heap_byte", [0x00, 0x7F])
def test_a_state_too_small_for_floats_is_right_only_on_a_heap_of_zeros(heap_byte, monkeypatch):
    fill_heap(monkeypatch, heap_byte)
    case = changed("rnn_float32", 4, "INT16")
    assert is_right(case) == (heap_byte == 0)
    assert [severity for severity, _ in said(case.model)[1]] == ["warning"]


@pytest.mark.parametrize("case", RIGHT, ids=str)
def test_a_mismatch_that_does_no_harm_passes(case):
    assert is_right(case)
    assert said(case.model) == ("no known blocker", [])


@pytest.mark.parametrize(
    ("scale", "verdict"), [(0.1001, "no known blocker"), (0.2, "wrong values")]
)
@pytest.mark.parametrize("op", ["MAXIMUM", "GATHER"])
def test_kernels_that_copy_share_one_tolerance(op, scale, verdict):
    def build(scale):
        g = GraphBuilder()
        x = g.input("x", [8], "INT8", quantization=quantized(0.1))
        other = x if op == "MAXIMUM" else g.constant("indices", np.arange(8, dtype="i4"))
        g.output(g.op(op, [x, other], quantization=quantized(scale)))
        return g

    case = Case(op, build(scale), build(0.1))
    wrong = [("error", "litert-wrong-values")]
    assert said(case.model) == (verdict, [] if is_right(case) else wrong)


def test_a_negative_radius_spoils_the_values_or_the_heap():
    twin = sound()["local_response_normalization_float32"]
    g = copy.deepcopy(twin)
    g.operators[0].builtinOptions.radius = -1
    (error, outputs), (_, expected) = run([g.build(), twin.build()])
    assert "The process died" in error if error else not agree(outputs, expected)
    assert said(g)[0] == "wrong values"


@pytest.mark.parametrize(("width", "made"), [(19, 19), (20, 20), (16, 20), (24, 20)])
def test_xnnpack_sizes_a_transposed_convolution_by_its_input(width, made):
    operands = [ints([1, 1, width, 2]), np.ones((2, 1, 5, 4), "f4"), ("float32", [1, 1, 8, 4])]
    result = [("float32", [1, 1, width, 2])]
    g = single("TRANSPOSE_CONV", operands, result, padding="VALID", stride_h=1, stride_w=2)
    [(_, [(values, _)])] = run([g.build()], xnnpack=True)
    assert values.shape == (1, 1, made, 2)
    for target in ("litert", "xnnpack"):
        answer = tfa.load(g.build()).check([target])
        verdict = "no known blocker" if made == width else "wrong values"
        assert answer["targets"][0]["verdict"] == verdict
        assert all(f"[1, 1, {made}, 2]" in f["message"] for f in answer["findings"])


def test_no_real_model_computes_wrong_values(corpus_model):
    codes = {f["code"] for f in tfa.load(corpus_model).check(["litert"])["findings"]}
    assert not codes & {"litert-wrong-values", "variable-never-set"}
