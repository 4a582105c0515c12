"""The shape rules of the custom ops that come with LiteRT."""

import struct

import numpy as np
import pytest
from flatbuffers import flexbuffers

import tflite_analyzer as tfa
from support.builder import GraphBuilder

RATE = np.int32([16000])
HEADS = [1, 3, 2, 4]


def stored_pool(padding, side):
    return struct.pack("10i", padding, side, side, side, side, 0, 0, 0, 0, 0)


def pool(padding, window, strides):
    builder = flexbuffers.Builder()
    with builder.Map():
        builder.String("padding", padding)
        builder.TypedVectorFromElements("ksize", window)
        builder.TypedVectorFromElements("strides", strides)
    return bytes(builder.Finish())


def one_op(name, operands, options, expected, stores_shapes=False):
    """An operand is the shape of a float input, a shape and a type, or a constant's values."""
    g = GraphBuilder()
    make = {
        list: lambda o: g.input("x", o),
        tuple: lambda o: g.input("x", *o),
        np.ndarray: lambda o: g.constant("c", o),
    }
    outputs = [g.tensor("y", shape if stores_shapes else []) for shape in expected]
    g.output(
        *g.custom(name, [make[type(o)](o) for o in operands], outputs=outputs, options=options)
    )
    return g


def inferred(g):
    tensors = tfa.load(g.build())._opened.core.inferred_tensors()[0]
    return [
        None if tensors[i]["shape"] is None else list(tensors[i]["shape"]) for i in g.graph.outputs
    ]


SIZED_BY_KERNEL = [
    ("AudioSpectrogram", [[1600, 2]], {"window_size": 320, "stride": 160}, [[2, 9, 257]]),
    ("AudioSpectrogram", [[700, 1]], {"window_size": 256, "stride": 100}, [[1, 5, 129]]),
    ("AudioSpectrogram", [[100, 1]], {"window_size": 256, "stride": 100}, [[1, 0, 129]]),
    ("Mfcc", [[2, 9, 257], RATE], {"dct_coefficient_count": 10}, [[2, 9, 10]]),
    ("NumericVerify", [([2, 3], "INT8"), [2, 3]], {"tolerance": 1.0}, [[2, 3]]),
    (
        "odml.update_kv_cache",
        [([3], "INT64"), HEADS, HEADS],
        {"kv_cache_max": 8},
        [[1, 8, 2, 4]] * 2,
    ),
    (
        "odml.update_kv_cache",
        [([3], "INT64"), HEADS, HEADS],
        {"num_layers": 1},
        [[1, 2048, 2, 4]] * 2,
    ),
]
# XNNPACK and these kernels need the outputs' shapes in the file.
SIZED_BY_FILE = [
    ("MaxPoolingWithArgmax2D", [[1, 8, 6, 3]], stored_pool(2, 2), [[1, 4, 3, 3]] * 2),
    ("MaxPoolingWithArgmax2D", [[1, 7, 5, 3]], stored_pool(1, 2), [[1, 4, 3, 3]] * 2),
    ("MaxUnpooling2D", [[1, 4, 3, 2], [1, 4, 3, 2]], stored_pool(2, 2), [[1, 8, 6, 2]]),
    ("odml.scaled_dot_product_attention", [HEADS] * 3 + [[1, 1, 3, 3]], {"scale": 1.0}, [HEADS]),
    (
        "odml.update_external_kv_cache",
        [[1, 8, 2, 4], [1, 8, 2, 4], ([3], "INT32"), HEADS, HEADS],
        None,
        [[1, 8, 2, 4]] * 2,
    ),
]
# LiteRT's Python package has no kernel for these, so the shapes are from their source.
NOT_IN_THE_WHEEL = [
    ("DenseImageWarp", [[1, 4, 5, 3], [1, 4, 5, 2]], None, [[1, 4, 5, 3]]),
    (
        "MaxPoolWithArgmax",
        [[1, 7, 9, 3]],
        pool("SAME", [1, 3, 3, 1], [1, 2, 3, 1]),
        [[1, 4, 3, 3]] * 2,
    ),
    (
        "MaxPool3D",
        [[1, 5, 6, 7, 2]],
        pool("VALID", [1, 2, 3, 4, 1], [1, 1, 2, 3, 1]),
        [[1, 4, 2, 2, 2]],
    ),
    ("IRFFT2D", [([2, 4, 5], "COMPLEX64"), np.int32([4, 8])], None, [[2, 4, 8]]),
    ("Multinomial", [[2, 5], np.int32([3])], None, [[2, 3]]),
    ("RandomUniform", [np.int32([2, 3])], None, [[2, 3]]),
]


@pytest.mark.parametrize("case", SIZED_BY_KERNEL + SIZED_BY_FILE, ids=lambda case: case[0])
def test_shapes_are_the_interpreters(case):
    g = one_op(*case, stores_shapes=case in SIZED_BY_FILE)
    assert inferred(g) == case[-1]
    litert = pytest.importorskip("ai_edge_litert.interpreter")
    from ai_edge_litert import pywrap_genai_ops

    interpreter = litert.InterpreterWithCustomOps(
        custom_op_registerers=[pywrap_genai_ops.GenAIOpsRegisterer], model_content=bytes(g.build())
    )
    interpreter.allocate_tensors()
    assert [list(each["shape"]) for each in interpreter.get_output_details()] == case[-1]


@pytest.mark.parametrize("case", NOT_IN_THE_WHEEL, ids=lambda case: case[0])
def test_shapes_of_optional_kernels(case):
    assert inferred(one_op(*case)) == case[-1]


def test_only_a_kernel_that_litert_registers_can_refuse_its_operands():
    def messages(name):
        g = one_op(name, [[9, 257], RATE], stored_pool(1, 2), [[]])
        assert inferred(g) == [None]
        return [each["message"] for each in tfa.load(g.build()).summary()["findings"]]

    assert messages("Mfcc") == ["its input 0 has shape [9, 257] of rank 2, and must have rank 3"]
    assert messages("MaxUnpooling2D") == []
