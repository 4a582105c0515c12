"""Faults that people report, each on a model built here and on the corpus's file of that name."""

from typing import NamedTuple

import numpy as np
import pytest

import tflite_analyzer as tfa
from support.builder import GraphBuilder, blockwise, quantized
from support.corpus import shared
from support.runtimes import Runtimes
from support.zoo.control import STRIDES, call, floats, ints


def reshape_count(g):
    return g.op("RESHAPE", [g.op("ABS", [g.input("x", [2, 9])]), ints(g, [4, 5])], [4, 5])


def micro_reshape_count(g):
    return g.op("RESHAPE", [g.op("ABS", [g.input("x", [1, 3, 6])]), ints(g, [-1, 6])], [1, 6])


def add_broadcast(g):
    return g.op("ADD", [g.op("ABS", [g.input("x", [2, 7])]), g.input("y", [7, 2])])


def convolution(g, dtype, bias_type, bias_scale):
    scale = {"quantization": quantized(0.25, 128 if dtype == "UINT8" else 0)}
    x = g.input("x", [1, 3, 3, 4], dtype, **scale)
    w = g.constant("w", np.ones((4, 1, 1, 4), dtype.lower()), **scale)
    b = g.constant("b", np.ones(4, bias_type), quantization=quantized(bias_scale))
    return g.op("CONV_2D", [x, w, b], **scale, **STRIDES)


def conv_bias_type(g):
    return convolution(g, "INT8", np.int8, 0.0625)


def bias_scale(g):
    return convolution(g, "UINT8", np.int32, 2.0)


def gather_negative(g):
    return g.op("GATHER", [g.input("x", [5, 2]), ints(g, [-2])], [1, 2], axis=0)


def int8(g, scale):
    return g.input("x", [1, 2, 2, 3], "INT8", quantization=quantized(scale))


def add_multiplier(g):
    return g.op("ADD", [int8(g, 2.0), int8(g, 2.0)], quantization=quantized(1e-9))


def micro_softmax_multiplier(g):
    return g.op("SOFTMAX", [int8(g, 1e-9)], quantization=quantized(1 / 256, -128), beta=1.0)


def logistic_scale(g):
    return g.op("LOGISTIC", [int8(g, 0.25)], quantization=quantized(0.005, -128))


def pool_scale(g):
    window = {"filter_width": 2, "filter_height": 2, **STRIDES}
    return g.op("AVERAGE_POOL_2D", [int8(g, 0.5)], quantization=quantized(0.125), **window)


def fixed_reshape_resize(g):
    x = g.input("x", [1, 12], shape_signature=[1, -1])
    return g.op("RESHAPE", [x, ints(g, [3, 4])], [3, 4])


def float8(g):
    weights = g.constant("w", bytes(4), [4], "FLOAT8_E4M3FN")
    return g.op("DEQUANTIZE", [weights], dtype="FLOAT32", version=9)


def int2_blockwise(g):
    scales = g.constant("scales", np.ones((4, 3), np.float16))
    w = g.constant("w", bytes(96), [4, 96], "INT2", quantization=blockwise(scales, 32))
    return g.op("FULLY_CONNECTED", [g.input("x", [1, 96]), w, None], [1, 4], keep_num_dims=False)


def micro_transpose_rank6(g):
    x = g.op("ABS", [g.input("x", [1, 2, 1, 2, 3, 3])])
    return g.op("TRANSPOSE", [x, ints(g, [0, 1, 2, 3, 5, 4])], version=6)


def features(g):
    inputs = [g.input("x", [1, 3, 3, 4]), floats(g, 4, 1, 1, 4), floats(g, 4)]
    return g.op("CONV_2D", inputs, **STRIDES)


def gpu_dynamic_tensor(g):
    x = g.op("ABS", [features(g)])
    return g.op("RESIZE_BILINEAR", [x, g.input("size", [2], "INT32")], align_corners=False)


def gpu_where(g):
    is_small = g.op("LESS", [features(g), floats(g)], dtype="BOOL")
    return g.op("WHERE", [is_small], [1, 4], "INT64")


class Case(NamedTuple):
    target: str
    op: int
    severity: str
    live: dict  # how far each runtime gets


CASES = {
    reshape_count: Case("litert", 1, "error", {"litert": "allocate"}),
    micro_reshape_count: Case("micro", 1, "error", {"micro": "allocate"}),
    add_broadcast: Case("litert", 1, "error", {"litert": "allocate"}),
    conv_bias_type: Case("litert", 0, "error", {"litert": "allocate"}),
    gather_negative: Case("litert", 0, "error", {"litert": "invoke"}),
    add_multiplier: Case("litert", 0, "error", {"litert": "allocate"}),
    micro_softmax_multiplier: Case("micro", 0, "error", {"micro": "allocate"}),
    bias_scale: Case("litert", 0, "warning", {"litert": "ran", "builtin": "allocate"}),
    logistic_scale: Case("litert", 0, "warning", {"litert": "ran", "builtin": "allocate"}),
    pool_scale: Case("litert", 0, "error", {"litert": "ran"}),
    fixed_reshape_resize: Case("litert", 0, "warning", {"litert": "ran"}),
    float8: Case("litert", 0, "error", {"litert": "allocate"}),
    int2_blockwise: Case("xnnpack", 0, "error", {"litert": "allocate"}),
    micro_transpose_rank6: Case("micro", 1, "error", {"micro": "allocate"}),
    gpu_dynamic_tensor: Case("gpu", 2, "error", {"litert": "ran"}),
    gpu_where: Case("gpu", 2, "error", {"litert": "ran"}),
}


@pytest.fixture(params=CASES, ids=lambda build: build.__name__)
def build(request):
    return request.param


@pytest.fixture(params=["built", "corpus"])
def data(request, build):
    if request.param == "corpus":
        return shared(f"cases/kernels/{build.__name__}.tflite").read_bytes()
    g = GraphBuilder()
    g.output(build(g))
    return g.build()


@pytest.fixture(scope="module")
def runtimes():
    with Runtimes() as started:
        yield started


def test_the_fault_is_one_finding_at_its_op(build, data):
    case = CASES[build]
    answer = tfa.load(data).check([case.target])
    findings = [f for f in answer["findings"] if f["severity"] == case.severity]
    assert [(f["subgraph"], f["op"]) for f in findings] == [(0, case.op)], answer["findings"]
    assert findings[0]["remedy"]
    verdict = "wrong values" if build is pool_scale else "blocked"
    assert (answer["targets"][0]["verdict"] == verdict) == (case.severity == "error")


def test_the_runtime_does_what_the_case_says(build, data, runtimes):
    live = CASES[build].live
    if "micro" in live:
        pytest.importorskip("tflite_micro")
    assert {runtime: runtimes.run(runtime, data).stage for runtime in live} == live


@pytest.mark.parametrize(
    ("name", "severity"), [("odml.scaled_dot_product_attention", "warning"), ("own.op", "error")]
)
def test_a_broken_decomposition_stops_litert_unless_xnnpack_replaces_it(name, severity, runtimes):
    g = GraphBuilder()
    inputs = [g.input(letter, [1, 2, 2, 4]) for letter in "qkv"]

    def broken(sub, *arguments):
        return sub.op("RESHAPE", [arguments[0], ints(sub, [17])], [1, 2, 2, 4])

    g.output(call(g, broken, inputs, [1, 2, 2, 4]))
    g.operators[0].builtinOptions2.name = name
    findings = tfa.load(g.build()).check(["litert"])["findings"]
    assert [(f["severity"], f["subgraph"], f["op"]) for f in findings] == [(severity, 1, 0)]
    assert runtimes.run("litert", g.build()).ran == (severity == "warning")
