"""What `check` says about convolutions, pools, matrix products, LSTMs and detectors."""

import numpy as np
import pytest

import tflite_analyzer as tfa
from support.builder import quantized
from support.zoo import layers

VALID = {"padding": "VALID", "stride_h": 1, "stride_w": 1}


def conv(recipe="float", x=(1, 4, 4, 2)):
    return layers.layer("CONV_2D", recipe, list(x), [3, 3, 3, 2], [1, 2, 2, 3], **VALID)


def said(g):
    """The one finding at an op, as (severity, code, message)."""
    findings = tfa.load(g.build()).check(["litert"])["findings"]
    (found,) = [f for f in findings if f["op"] is not None and f["severity"] != "note"]
    return found["severity"], found["code"], found["message"]


def inferred_outputs(g):
    tensors = tfa.load(g.build())._opened.core.inferred_tensors()[0]
    return [(tensors[i]["type"], list(tensors[i]["shape"])) for i in g.graph.outputs]


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ([1, 1, 1, 2], "shape [1, 1, 1, 2], and its window spans 3 on axis 1 with VALID padding"),
        ([1, 4, 4, 1], "has 1 channels, and its `filter` [3, 3, 3, 2] takes 2"),
    ],
)
def test_an_input_that_a_convolution_cannot_take(shape, message):
    severity, code, text = said(conv(x=shape))
    assert (severity, code) == ("error", "op-shape")
    assert message in text


def test_a_bias_of_the_wrong_type():
    g = conv("int8")
    g.operators[0].inputs[2] = layers.weights(g, [3], "INT8")
    assert said(g) == ("error", "litert-kernel", "its `bias` is INT8, and the kernel takes INT32")


def test_a_bias_scale_that_only_xnnpack_forgives():
    g = layers.layer("FULLY_CONNECTED", "int8", [1, 8], [4, 8], [1, 4])
    g.tensors[2].quantization = quantized(0.5)
    severity, code, text = said(g)
    assert (severity, code) == ("warning", "litert-needs-xnnpack")
    assert "its `bias` has scale 0.5, and must have 0.0078125" in text


def test_a_tiny_output_scale_is_not_blamed_on_the_bias():
    g = layers.layer("FULLY_CONNECTED", "int16", [1, 8], [4, 8], [1, 4])
    scales = np.float32([0.3, 0.7, np.float32(0.3) * np.float32(0.7), 1e-20])
    for tensor, scale in zip(g.tensors, scales, strict=True):
        tensor.quantization = quantized(scale)
    assert said(g)[2].startswith("its output has scale 1e-20, so small")


def test_a_pool_does_not_rescale():
    g = dict(layers.models())["average_pool_2d_int8"]
    g.tensors[1].quantization = quantized(0.25)
    severity, code, text = said(g)
    assert (severity, code) == ("error", "litert-wrong-values")
    assert "has scale 0.25 and zero point 0, and must have 0.125 and 0" in text


def test_an_lstm_state_fixes_the_batch():
    g = layers.lstm("UNIDIRECTIONAL_SEQUENCE_LSTM")
    g.tensors[0].shape = [3, 6, 5]
    message = "its `output_state` has shape [2, 4], and must hold 4 values for each of a batch of 3"
    assert said(g) == ("error", "op-shape", message)


def test_a_detector_sizes_its_outputs_by_its_options():
    g = layers.detector(max_detections=10)
    for i in g.graph.outputs:
        g.tensors[i].shape = []
    shapes = [[1, 10, 4], [1, 10], [1, 10], [1]]
    assert inferred_outputs(g) == [("FLOAT32", shape) for shape in shapes]


def test_a_detector_with_the_wrong_number_of_classes():
    message = "its scores have shape [1, 6, 3], and must end in its `num_classes` of 90 or one more"
    assert said(layers.detector(num_classes=90)) == ("error", "op-shape", message)
