"""The versions that rewrites give their ops, held against those that converters stored."""

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as fb

from support import corpus
from support.builder import GraphBuilder, quantized
from support.rewriting import assert_same_function, fixed, rewritten

NAMES = {number: name for name, number in vars(fb.BuiltinOperator).items() if name.isupper()}


def versions(data):
    """The highest version of each op."""
    model, highest = fb.Model.GetRootAs(data), {}
    for code in map(model.OperatorCodes, range(model.OperatorCodesLength())):
        name = NAMES[max(code.BuiltinCode(), code.DeprecatedBuiltinCode())]
        highest[name] = max(highest.get(name, 0), code.Version())
    return highest


def dense(version, weights=np.float32, scales=None, **options):
    g = GraphBuilder()
    values = np.random.default_rng(0).integers(-9, 9, (3, 8)).astype(weights)
    w = g.constant("w", values, quantization=scales and quantized(scales))
    x = g.input("x", [1, 8])
    g.output(g.op("FULLY_CONNECTED", [x, w, None], [1, 3], version=version, **options))
    return g.build()


@pytest.mark.parametrize(
    ("options", "needed"),
    [
        ({}, 1),
        ({"keep_num_dims": True}, 5),
        ({"weights": np.int8, "scales": 0.1}, 3),
        ({"weights": np.int8, "scales": 0.1, "asymmetric_quantize_inputs": True}, 9),
    ],
)
def test_a_version_falls_to_what_the_op_needs(options, needed):
    result = assert_same_function(dense(12, **options), "lower-version")
    assert versions(result) == {"FULLY_CONNECTED": needed}


@pytest.mark.parametrize(
    "data",
    [dense(12, np.int8, [0.1, 0.2, 0.3]), dense(99), dense(12, np.float16)],
    ids=["needed", "newer than we know", "rare type"],
)
def test_a_version_stays(data):
    assert rewritten(data, "lower-version")[1] == 0


@pytest.mark.parametrize("target", ["gpu", "litert:2.14"])
def test_fix_lowers_a_version_for_a_target(target):
    assert fixed(dense(12), target)[1] == {"lower-version": 1}


def test_a_new_op_gets_its_version():
    g = GraphBuilder()
    scale = quantized(0.5)
    x = g.input("x", [1, 2, 2, 1], "INT8", quantization=scale)
    times = g.constant("times", np.int32([1, 1, 2, 1]))
    g.output(g.op("TILE", [x, times], [1, 2, 4, 1], quantization=scale, version=3))
    assert versions(rewritten(g.build(), "tile-as-resize")[0])["RESIZE_NEAREST_NEIGHBOR"] == 2


# An old converter took the type of SPLIT's axis for that of its input.
TOO_HIGH = {"coral_traffic_model.tflite": {"SPLIT": 1}}


@pytest.mark.parametrize(
    "name",
    [
        "coral_traffic_model.tflite",
        "made_all_dtypes.tflite",
        "made_cnn_int16x8.tflite",
        "made_ops_elementwise.tflite",
        "made_ops_shape_index_reduce.tflite",
        "made_sparse_weights_int8.tflite",
    ],
)
def test_no_version_falls_below_the_highest_that_a_converter_stored(name):
    data = corpus.model(name).read_bytes()
    kept = versions(rewritten(data, "lower-version")[0])
    assert kept == {op: versions(data)[op] for op in kept} | TOO_HIGH.get(name, {})
