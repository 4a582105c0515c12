"""What the CMSIS-NN kernels demand beyond the reference kernels.

No package has these kernels, so the answers here come from their source. Those about allocation
were also seen on a 32-bit build; see docs/validation.md.
"""

import numpy as np
import pytest

import tflite_analyzer as tfa
from support import zoo
from support.builder import GraphBuilder, pack_bits, quantized
from support.corpus import model, read_tsv

DSP, MVE = "micro:cmsis-nn", "micro:cmsis-nn-mve"
TYPE, OPERANDS, SCALES = "micro-type", "micro-operands", "micro-quantization"
WRONG = "micro-wrong-values"
IMAGE, FIVE = [1, 2, 2, 4], [2, 1, 2, 2, 2]


def findings(source, target):
    found = tfa.load(source).check(targets=[target])["findings"]
    return [finding for finding in found if finding["code"].startswith("micro-")]


def scaled(dtype, zero_point=0, scale=0.5):
    return {"quantization": quantized(scale, zero_point)} if dtype in ("int8", "int16") else {}


def layer(op, shapes, dtype="int8", zero_point=0, weights=None, bias=None, int4=False, **options):
    """`shapes` are those of the input, filter and output. `weights` quantizes the filter."""
    g = GraphBuilder()
    shape, filter_shape, output = shapes
    values, weights = np.ones(filter_shape, np.int8), weights or quantized(0.5)
    w = g.constant("w", values, quantization=weights)
    if int4:
        w = g.constant("w", pack_bits(values, 4), filter_shape, "INT4", quantization=weights)
    inputs = [g.input("x", shape, dtype, **scaled(dtype)), w]
    if op == "TRANSPOSE_CONV":
        inputs = [g.constant("shape", np.array(output, np.int32)), *inputs[::-1]]
    if bias:
        inputs.append(g.constant("b", np.zeros(output[-1], bias), quantization=quantized(0.25)))
    if "CONV" in op:
        options = {"stride_w": 1, "stride_h": 1, "padding": "VALID"} | options
    g.output(g.op(op, inputs, output, dtype, **scaled(dtype, zero_point), **options))
    return g


def conv(dtype="int8", depth=4, **options):
    return layer("CONV_2D", [IMAGE, [4, 1, 1, depth], IMAGE], dtype, **options)


def row_conv(width, channels=4, **options):
    shapes = [1, 1, width, channels], [2, 1, 3, channels], [1, 1, 2, 2]
    return layer("CONV_2D", shapes, stride_w=3, **options)


def depthwise(dtype, **options):
    shapes = IMAGE, [1, 1, 1, 4], IMAGE
    return layer("DEPTHWISE_CONV_2D", shapes, dtype, depth_multiplier=1, **options)


def dense(dtype, batch=(1,), **options):
    shapes = [*batch, 4], [2, 4], [*batch, 2]
    return layer("FULLY_CONNECTED", shapes, dtype, keep_num_dims=True, **options)


def transpose_conv(dtype, **options):
    return layer("TRANSPOSE_CONV", [IMAGE, [4, 1, 1, 4], IMAGE], dtype, **options)


def upsampling(window, stride, channels=4, dtype="int8", padding="SAME"):
    """`window` and `stride` are (height, width)."""
    extra = np.subtract(window, stride) * (padding == "VALID")
    shapes = [1, 4, 4, channels], [2, *window, channels], [1, *(np.multiply(stride, 4) + extra), 2]
    options = {"stride_h": stride[0], "stride_w": stride[1], "padding": padding}
    bias = "int64" if dtype == "int16" else None
    return layer("TRANSPOSE_CONV", shapes, dtype, bias=bias, **options)


def binary(op, dtype, shape=IMAGE, zero_point=0):
    g = GraphBuilder()
    inputs = [g.input("x", shape, dtype, **scaled(dtype, each)) for each in (0, zero_point)]
    g.output(g.op(op, inputs, shape, dtype, **scaled(dtype)))
    return g


def moved(op, dtype, shape, indices):
    g = GraphBuilder()
    x = g.input("x", shape, dtype, **scaled(dtype))
    g.output(g.op(op, [x, g.constant("c", np.array(indices, np.int32))], shape, **scaled(dtype)))
    return g


def changed(g, position, **fields):
    """Sets fields of an operand, counting the inputs and then the output."""
    op = g.operators[0]
    for field, value in fields.items():
        setattr(g.tensors[[*op.inputs, *op.outputs][position]], field, value)
    return g


def stateful(name):
    return dict(zoo.models("micro"))[name]


def fed(name, position):
    g = stateful(name)
    g.graph.inputs = [*g.graph.inputs, g.operators[0].inputs[position]]
    return changed(g, position, buffer=0)


def one_step(name):
    return changed(changed(stateful(name), 0, shape=[2, 1, 4]), -1, shape=[2, 1, 5])


PER_CHANNEL, OFFSET = quantized([0.5, 0.25]), quantized(0.5, 3)
RELU, RELU6 = ({"fused_activation_function": name} for name in ("RELU", "RELU6"))
# The reference kernels have nothing to say about these. Each has its finding on CMSIS-NN.
CASES = {
    "dense int16 per channel": (dense("int16", weights=PER_CHANNEL), SCALES),
    "dense int8 per channel": (dense("int8", weights=PER_CHANNEL), None),
    "dense int16": (dense("int16", bias="int64"), None),
    "dense int16, int32 bias": (dense("int16", bias="int32"), WRONG),
    "dense int16, zero point": (dense("int16", zero_point=1), SCALES),
    "dense int8, offset weights": (dense("int8", weights=OFFSET), None),
    "dense as conv, offset weights": (dense("int8", (1, 1), weights=OFFSET), WRONG),
    "dense int4, offset weights": (dense("int8", int4=True, weights=OFFSET), WRONG),
    "conv int16, int32 bias": (conv("int16", bias="int32"), None),
    "conv int16, zero point": (conv("int16", zero_point=1), SCALES),
    "conv int8, groups": (conv(depth=2), None),
    "conv int16, groups": (conv("int16", depth=2), WRONG),
    "conv int4, groups": (conv(depth=2, int4=True), WRONG),
    "depthwise int16": (depthwise("int16"), None),
    "depthwise int16, zero point": (depthwise("int16", zero_point=1), SCALES),
    "transpose conv int16": (transpose_conv("int16", bias="int64"), None),
    "transpose conv int16, no bias": (transpose_conv("int16"), OPERANDS),
    "transpose conv, relu": (transpose_conv("int8", **RELU), WRONG),
    "transpose conv, idle relu": (transpose_conv("int8", zero_point=-128, **RELU), None),
    "transpose conv, relu6": (transpose_conv("int8", zero_point=-128, **RELU6), WRONG),
    "upsampling, padding 0": (upsampling((3, 3), (2, 2)), None),
    "upsampling, padding 1": (upsampling((4, 4), (2, 2)), WRONG),
    "upsampling, padding 1 and 2": (upsampling((5, 5), (2, 2)), WRONG),
    "upsampling, padding 2": (upsampling((6, 6), (2, 2)), None),
    "upsampling, padded only in width": (upsampling((2, 4), (2, 2)), None),
    "upsampling, valid": (upsampling((4, 4), (2, 2), padding="VALID"), None),
    "upsampling, int16": (upsampling((4, 4), (2, 2), dtype="int16"), None),
    "upsampling, 16 channels": (upsampling((4, 4), (2, 2), 16), WRONG),
    "upsampling, 17 channels": (upsampling((4, 4), (2, 2), 17), None),
    "upsampling, 17 channels, stride 3": (upsampling((4, 4), (2, 3), 17), WRONG),
    "add int8, zero point": (binary("ADD", "int8", zero_point=1), None),
    "add int16, zero point": (binary("ADD", "int16", zero_point=1), SCALES),
    "matmul of rank 4": (binary("BATCH_MATMUL", "float32", FIVE[1:]), None),
    "matmul of rank 5": (binary("BATCH_MATMUL", "float32", FIVE), OPERANDS),
    "maximum of rank 5": (binary("MAXIMUM", "float32", FIVE), OPERANDS),
    "pad int8 of rank 5": (moved("PAD", "int8", FIVE, [[0, 0]] * 5), WRONG),
    "pad int8 of rank 5, batch 1": (moved("PAD", "int8", [1, *IMAGE], [[0, 0]] * 5), None),
    "transpose int8 of rank 5": (moved("TRANSPOSE", "int8", FIVE, [0, 1, 2, 4, 3]), WRONG),
    "transpose int16 of rank 5": (moved("TRANSPOSE", "int16", FIVE, [0, 1, 2, 4, 3]), None),
    "transpose of a matrix": (moved("TRANSPOSE", "int8", [2, 2], [1, 0]), None),
    "idle transpose of a matrix": (moved("TRANSPOSE", "int8", [2, 2], [0, 1]), WRONG),
    "lstm": (stateful("lstm_int8"), None),
    "lstm, fed weights": (fed("lstm_float32", 5), OPERANDS),
    "lstm, fed bias": (fed("lstm_int8", 15), OPERANDS),
    "lstm int8, one step": (one_step("lstm_int8"), WRONG),
    "lstm float, one step": (one_step("lstm_float32"), None),
}
MVE_CASES = {
    "svdf": (stateful("svdf_int8_state"), None),
    "svdf, fed weights": (fed("svdf_int8_state", 1), OPERANDS),
    "row, all read": (row_conv(6), None),
    "row, 1 unread": (row_conv(7), WRONG),
    "row, odd channels": (row_conv(7, channels=3), None),
    "row int4, 1 unread": (row_conv(7, int4=True), None),
    "row int4, 2 unread": (row_conv(8, int4=True), WRONG),
}
# The reference kernels run on with these.
FAULTS = {
    "add of two types": (changed(binary("ADD", "float32"), 1, type=2), TYPE),
    "depthwise of two types": (changed(depthwise("int8"), -1, type=7), TYPE),
    "conv of rank 5": (changed(conv(), -1, shape=[*IMAGE, 1]), OPERANDS),
    "conv that changes the batch": (changed(conv(), -1, shape=[2, 2, 2, 4]), OPERANDS),
    "conv with a part of a group": (conv(depth=3), OPERANDS),
}


@pytest.mark.parametrize("name", CASES | MVE_CASES)
def test_differences(name):
    g, code = (CASES | MVE_CASES)[name]
    data = g.build()
    assert findings(data, "micro") == []
    for target, expected in [(DSP, code if name in CASES else None), (MVE, code)]:
        found = findings(data, target)
        assert [finding["code"] for finding in found] == ([expected] if expected else [])
        assert all("CMSIS-NN" in finding["message"] for finding in found)


@pytest.mark.parametrize("name", FAULTS)
def test_faults_that_only_cmsis_nn_refuses(name):
    g, code = FAULTS[name]
    data = g.build()
    assert all(finding["code"] in (WRONG, "micro-unchecked") for finding in findings(data, "micro"))
    assert [finding["code"] for finding in findings(data, DSP)] == [code]


def never_called(g):
    """Puts a subgraph of one RELU before the model's own."""
    first = GraphBuilder()
    first.output(first.op("RELU", [first.input("x", [4])]))
    first.operators[0].opcodeIndex = len(g.model.operatorCodes)
    g.model.operatorCodes += first.model.operatorCodes
    g.model.subgraphs.insert(0, first.graph)
    return g


# The targets on which the op asks for scratch memory.
SCRATCH_CASES = {
    "conv of one point": (never_called(conv()), []),
    "conv": (never_called(row_conv(6)), [DSP, MVE]),
    "depthwise": (never_called(depthwise("int8")), [DSP, MVE]),
    "dense int4": (never_called(dense("int8", int4=True)), ["micro"]),
}


@pytest.mark.parametrize("name", SCRATCH_CASES)
@pytest.mark.parametrize("target", ["micro", DSP, MVE])
def test_scratch_in_a_subgraph_that_is_never_called(name, target):
    g, failing = SCRATCH_CASES[name]
    codes = [finding["code"] for finding in findings(g.build(), target)]
    assert codes == (["micro-unplanned-scratch"] if target in failing else [])


@pytest.mark.parametrize("target", [DSP, MVE])
def test_recorded_refusals(target):
    rows = read_tsv("expected/micro_arena.tsv")
    refused = [
        row["file"]
        for row in rows
        if any(
            finding["code"] != WRONG and "CMSIS-NN" in finding["message"]
            for finding in findings(model(row["file"]), target)
        )
    ]
    assert refused == [row["file"] for row in rows if row["cmsis_nn_dsp_bytes"] == "refused"]
    assert refused
