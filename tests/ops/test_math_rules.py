"""What `check` says about arithmetic, activations, conversions and reductions."""

import numpy as np
import pytest

import tflite_analyzer as tfa
from support.builder import GraphBuilder, quantized
from support.runtimes import Runtimes
from support.zoo.math import ints, single

VECTOR = ("q8", [4])


@pytest.fixture(scope="module")
def runtimes():
    with Runtimes() as live:
        yield live


def findings(g, severity="error"):
    found = tfa.load(g.build()).check(["litert"])["findings"]
    return [finding for finding in found if finding["severity"] == severity]


def rescaled(g, tensor, *quantization):
    g.tensors[tensor].quantization = quantized(*quantization)
    return g


def inferred_shape(g):
    return tfa.load(g.build())._opened.core.inferred_tensors()[0][g.graph.outputs[0]]["shape"]


REFUSED = {
    "shapes [1, 5, 3] and [1, 3, 5] do not broadcast": single(
        "ADD", [("float32", [1, 5, 3]), ("float32", [1, 3, 5])], [("float32", [1, 5, 3])]
    ),
    "axis 2 is not an axis of a tensor of rank 2": single(
        "SUM", [("int32", [2, 3]), ints([2])], [("int32", [2])], keep_dims=False
    ),
    "its `k` is 6, and must be at most 5": single(
        "TOPK_V2", [("float32", [5]), ints(6)], [("float32", [6]), ("int32", [6])]
    ),
    "[3, 8], and both must be powers of two": single(
        "RFFT2D", [("float32", [3, 8]), ints([3, 8])], [("complex64", [3, 5])]
    ),
    "its `rhs` holds a zero, so every invoke fails": single(
        "DIV", [("int32", [2]), ints([1, 0])], [("int32", [2])]
    ),
    "is FLOAT8_E4M3FN, and the kernel takes": single(
        "DEQUANTIZE", [("float8_e4m3fn", [4])], [("float32", [4])]
    ),
    "has a scale of exactly 1": rescaled(single("LESS", [VECTOR] * 2, [("bool", [4])]), 0, 1.0),
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_refusal_is_one_error_that_gives_the_cause(runtimes, message):
    (error,) = findings(REFUSED[message])
    assert message in error["message"]
    assert error["op"] == 0
    assert not runtimes.run("litert", REFUSED[message].build()).ran


@pytest.mark.parametrize(("factor", "aborts"), [(1, True), (1.01, False)])
def test_add_aborts_from_the_scale_at_which_its_multiplier_is_one(runtimes, factor, aborts):
    g = rescaled(single("ADD", [VECTOR] * 2, [VECTOR]), 2, factor * 0.05 / 2**19)
    assert ["the process aborts" in error["message"] for error in findings(g)] == [True] * aborts
    assert ("SIGABRT" in runtimes.run("litert", g.build()).log) == aborts


def test_a_logistic_with_another_scale_runs_only_with_xnnpack(runtimes):
    g = rescaled(single("LOGISTIC", [VECTOR], [VECTOR]), 1, 0.01, -128)
    assert findings(g) == []
    (warning,) = [w for w in findings(g, "warning") if w["code"] == "litert-needs-xnnpack"]
    assert "scale 0.01, and must have 0.00390625" in warning["message"]
    assert runtimes.run("litert", g.build()).ran
    assert not runtimes.run("builtin", g.build()).ran


@pytest.mark.parametrize(
    ("op", "lhs", "rhs", "size"),
    [("DIV", -7, 2, 7), ("FLOOR_DIV", -7, 2, 6), ("FLOOR_MOD", -7, 2, 11), ("FLOOR_MOD", 7, -2, 9)],
)
def test_computed_sizes_round_as_the_kernels_do(runtimes, op, lhs, rhs, size):
    g = GraphBuilder()
    result = g.op(op, [g.constant("lhs", ints([lhs])), g.constant("rhs", ints([rhs]))])
    shape = g.op("ADD", [result, g.constant("ten", ints(10))])
    g.output(g.op("FILL", [shape, g.constant("value", np.float32(1))], [1], "FLOAT32"))
    live, _ = runtimes.run("builtin", g.build()).tensors[g.graph.outputs[0]]
    assert list(inferred_shape(g)) == live == [size]


def test_a_constant_that_xnnpack_unpacks_into_another_shape_is_no_error(runtimes):
    g = GraphBuilder()
    weights = g.op("DEQUANTIZE", [g.constant("w", np.ones((2, 4, 1), np.float16))], [2, 4], 0)
    g.output(g.op("ADD", [g.input("x", [2, 4]), weights]))
    assert runtimes.run("litert", g.build()).ran
    assert findings(g) == []
