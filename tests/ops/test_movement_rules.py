"""What `check` says about ops that move values, and the shapes that pass through them."""

import pytest

import tflite_analyzer as tfa
from support.runtimes import Runtimes
from support.zoo.movement import flatten, gather_strings, one_op, shape_arithmetic


@pytest.fixture(scope="module")
def runtimes():
    with Runtimes() as live:
        yield live


def single(op, operands, shape, dtype="int32", **options):
    return one_op(op, dtype, operands, [shape], options)


def findings(g, severity):
    found = tfa.load(g.build()).check(["litert"])["findings"]
    return [finding for finding in found if finding["severity"] == severity]


def result(g):
    return tfa.load(g.build())._opened.core.inferred_tensors()[0][g.graph.outputs[0]]


REFUSED = {
    "its input [2, 3, 4] has 24 values, and its new shape [5, 5] holds 25": single(
        "RESHAPE", [(2, 3, 4), [5, 5]], [5, 5]
    ),
    "its `indices` holds -1, and axis 0 of its input [4, 3] takes 0 to 3": single(
        "GATHER", [(4, 3), [0, -1]], [2, 3]
    ),
    "its `indices` holds 5, and axis 1 of shape [4, 3] takes 0 to 2": single(
        "GATHER_ND", [(4, 3), [[0, 5]]], [1]
    ),
    "has shape [3, 1], and must match [2, 3] on every axis but 1": single(
        "CONCATENATION", [(2, 3), (3, 1)], [2, 4], axis=1
    ),
    "the slice has shape [2, 2], and its output is fixed at [2, 3]": single(
        "SLICE", [(3, 4), [1, 1], [2, 2]], [2, 3]
    ),
    "it pads axis 1 of its input [2, 3] by 3, and can mirror at most 2": single(
        "MIRROR_PAD", [(2, 3), [[0, 0], [3, 0]]], [2, 6], mode=0
    ),
    "it reverses axes [0, 2], and the kernel takes only adjacent ones": single(
        "REVERSE_V2", [(2, 3, 4), [0, 2]], [2, 3, 4]
    ),
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_refused_op_gets_one_error_with_the_values(message, runtimes):
    assert not runtimes.run("litert", REFUSED[message].build()).ran
    (error,) = findings(REFUSED[message], "error")
    assert error["op"] == 0
    assert message in error["message"]


@pytest.mark.parametrize(
    "g",
    [
        single("RESHAPE", [(2, 3, 4), [0, 2]], [12, 2], "float32"),
        single("RESHAPE", [(2, 3, 4), [[6, 4]]], [6, 4], "float32"),
        single("SLICE", [(3, 4), [1, 1], [2, 2]], [2, 3], "float32"),
    ],
    ids=["zero for -1", "shape as a matrix", "stale stored shape"],
)
def test_what_only_xnnpack_runs_is_a_warning(g, runtimes):
    assert runtimes.run("litert", g.build()).ran
    assert not runtimes.run("builtin", g.build()).ran
    assert findings(g, "error") == []
    assert [finding["code"] for finding in findings(g, "warning")] == ["litert-needs-xnnpack"]


@pytest.mark.parametrize(
    ("g", "shape", "is_dynamic"),
    [
        (flatten("PACK"), [2, 12], True),
        (flatten("CONCATENATION"), [2, 12], False),
        (shape_arithmetic(), [4, 3, 1, 1, 2], True),
        (gather_strings(), [3], True),
    ],
    ids=["packed", "concatenated", "arithmetic", "text"],
)
def test_a_computed_shape_is_known_and_is_dynamic_unless_folded(g, shape, is_dynamic):
    g.tensors[g.graph.outputs[0]].shape = [1]
    assert (list(result(g)["shape"]), result(g)["is_dynamic"]) == (shape, is_dynamic)
