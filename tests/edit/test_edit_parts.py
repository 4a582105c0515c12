"""`edit` keeps a part of a model: a cut, a signature, or what is left after shrinking."""

import json

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tflite_analyzer as tfa
from support import corpus
from support.builder import GraphBuilder, quantized, table
from support.editing import edited, interpreter_of, op_names, run
from support.flatc import converter

pytest.importorskip("ai_edge_litert")

X = np.float32([1, -2, 3, -4])


def residual():
    """T#0 x, T#1 a = -x, T#2 b = |a|, T#3 c = a + b, T#4 d = c * c."""
    g = GraphBuilder()
    a = g.op("NEG", [g.input("x", [4])], name="a")
    b = g.op("ABS", [a], name="b")
    c = g.op("ADD", [a, b], name="c")
    g.output(c, g.op("MUL", [c, c], name="d"))
    g.signature(inputs={"image": 0}, outputs={"sum": c, "square": 4})
    return g


def test_a_cut_keeps_its_signature_true():
    data, answer = edited(residual().build(), cut_from=["b", "T#1"], cut_to="sum")
    assert op_names(data) == ["ADD"]
    assert [each["name"] for each in answer["inputs"]] == ["b", "a"]
    result = interpreter_of(data).get_signature_runner()(a=X, b=2 * X)
    assert {name: values.tolist() for name, values in result.items()} == {"sum": (3 * X).tolist()}


def test_outputs_move_with_their_descriptions(tmp_path):
    g = residual()
    task = {"subgraph_metadata": [{"output_tensor_metadata": [{"name": "C"}, {"name": "D"}]}]}
    g.metadata("TFLITE_METADATA", converter(tmp_path)("task", task))

    def described(data):
        return tfa.load(data).metadata()["task"]["subgraph_metadata"][0]["output_tensor_metadata"]

    data, _ = edited(g.build(), cut_to=["d", "c"])
    assert_array_equal(run(data, X), run(g.build(), X)[::-1])
    assert described(data) == [{"name": "D"}, {"name": "C"}]
    data, answer = edited(g.build(), cut_to=["b", "d"])
    assert described(data) == [{}, {"name": "D"}]
    assert 'T#3 "c". What the task metadata said' in answer["notes"][0]


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"cut_from": "b"}, r'Name these too: T#1 "a"\.'),
        ({"cut_from": "c", "cut_to": ["d", "b"]}, r'Name these too: T#0 "x"\.'),
        ({"cut_from": "c", "cut_to": "a"}, "no output needs it"),
        ({"cut_to": "T#5"}, 'no tensor "T#5"'),
        ({"cut_to": ["c", "sum"]}, "named twice"),
        ({"signature": "other"}, 'no signature "other". It has "serving_default"'),
    ],
)
def test_bad_choices(choices, message):
    with pytest.raises(tfa.ModelError, match=message):
        edited(residual().build(), **choices)


def test_a_cut_leaves_a_failing_op_out():
    g = residual()
    g.output(g.custom("Missing", [4]))
    assert_array_equal(run(edited(g.build(), cut_to="b")[0], X), [abs(X)])


def test_a_cut_from_one_of_an_ops_outputs():
    g = GraphBuilder()
    halves = [g.tensor(name, [2]) for name in ("left", "right")]
    g.op(
        "SPLIT", [g.constant("axis", np.int32(0)), g.input("x", [4])], outputs=halves, num_splits=2
    )
    g.output(g.op("ADD", halves))
    data, _ = edited(g.build(), cut_from=["x", "left"])
    assert_array_equal(run(data, X, np.float32([10, 20])), [[13, 16]])
    with pytest.raises(tfa.ModelError, match="a constant"):
        edited(g.build(), cut_from="axis")


def test_a_cut_keeps_what_sets_its_state():
    g = GraphBuilder()
    name = table("VarHandleOptions", container="", shared_name="v")
    handle = g.op("VAR_HANDLE", [], [], "RESOURCE", options=name)
    negated = g.op("NEG", [g.input("x", [4])], name="negated")
    g.op("ASSIGN_VARIABLE", [handle, negated], outputs=[])
    g.output(g.op("ABS", [g.op("READ_VARIABLE", [handle], [4], "FLOAT32", name="read")]))
    assert_array_equal(run(edited(g.build(), cut_to="read")[0], X), [-X])
    assert op_names(edited(g.build(), cut_to="negated")[0]) == ["NEG"]


def test_a_real_detector_gets_the_old_order():
    old = corpus.shared("cases/apps/ssd_output_order.tflite").read_bytes()
    data, _ = edited(old, cut_to=[f"output_{i}" for i in (3, 2, 1, 0)])
    image = np.random.default_rng(0).random((1, 32, 32, 3), np.float32)
    scores, boxes, count, classes = run(old, image)
    for result, expected in zip(run(data, image), (boxes, classes, scores, count), strict=True):
        assert_array_equal(result, expected)


@pytest.mark.parametrize("has_custom_op", [False, True])
def test_one_signature(has_custom_op):
    g = residual()
    if has_custom_op:
        g.output(g.custom("Missing", [4]))
    other = g.subgraph("other")
    other.output(other.op("NEG", [other.op("SQUARE", [other.input("z", [4])])], name="y"))
    other.signature("second")
    data, _ = edited(g.build(), signature="second")
    assert list(interpreter_of(data).get_signature_list()) == ["second"]
    assert_array_equal(run(data, X), [-X * X])
    assert_array_equal(run(edited(g.build(), signature="second", cut_to="T#1_1")[0], X), [X * X])


def adding(*constants):
    g = GraphBuilder()
    x = g.input("x" * 40, list(constants[0].shape))
    g.output(*(g.op("ADD", [x, g.constant("é" * 40, each)]) for each in constants))
    return g


def test_shrink_takes_what_size_lists():
    weights = np.arange(5000, dtype=np.float32)
    nearly = weights.copy()
    nearly[777] = -1
    g = adding(weights, nearly, weights, nearly)
    g.constant("unread", b"x" * 3000)
    old = g.build()
    data, answer = edited(old, shrink=True)
    assert_array_equal(run(data, weights), run(old, weights))
    assert len(old) - len(data) >= 2 * weights.nbytes + 3000
    left = {kind: each["count"] for kind, each in tfa.load(data).size()["savings"].items()}
    assert {kind: count for kind, count in left.items() if count} == {"long_names": 1}
    assert answer["inputs"][0]["name"] == "x" * 40


def test_float16_rounds_as_numpy_does():
    random = np.random.default_rng(0)
    values = (random.normal(size=8192) * 10.0 ** random.integers(-9, 4, 8192)).astype(np.float32)
    values[:5] = [np.nan, 65519, 1 + 2**-11, 1 + 3 * 2**-11, 2**-25]
    huge = np.full(8192, 65520, np.float32)
    g = adding(values, huge)
    assert tfa.load(g.build()).size()["savings"]["float_constants"]["count"] == 0
    weights = g.constant("w", np.int8([1, 2]), quantization=quantized(0.5))
    g.output(g.op("DEQUANTIZE", [weights], dtype="FLOAT32"))
    saving = tfa.load(g.build()).size()["savings"]["float_constants"]
    assert saving == {"bytes": values.nbytes, "count": 2}
    data, answer = edited(g.build(), float16=True)
    assert_array_equal(run(data, np.zeros_like(values))[:2], [values.astype(np.float16), huge])
    assert "above 65504: 1" in answer["notes"][0]
    assert len(g.build()) - len(data) > values.nbytes // 2 - 500


def test_the_command(cli, save, tmp_path):
    model, out = save(residual().build()), tmp_path / "out.tflite"
    screen = cli("edit", model, out, "--cut-to", "d", "c", "--input-shape", "image=2,3").stdout
    assert "out  0  d  FLOAT32[2, 3]" in screen
    answer = json.loads(cli("edit", model, out, "--cut-to", "b", "--json").stdout)
    assert answer == edited(residual().build(), cut_to="b")[1]
    assert answer["new_bytes"] == out.stat().st_size
    out.unlink()
    for words in (
        [out, "--cut-to", "e"],
        [out, "--input-type", "int4"],
        [model, "--shrink"],
        ["-"],
    ):
        result = cli("edit", model, *words)
        assert (result.returncode, result.stdout, out.exists()) == (2, "", False)


def test_micro_runs_what_was_shrunk_and_retyped():
    runtime = pytest.importorskip("tflite_micro.python.tflite_micro.runtime")

    def on_micro(data, values):
        interpreter = runtime.Interpreter.from_bytes(data, arena_size=1 << 20)
        interpreter.set_input(values, 0)
        interpreter.invoke()
        return interpreter.get_output(0)

    weights = np.arange(5000, dtype=np.float32)
    data, _ = edited(adding(weights, weights).build(), shrink=True)
    assert_array_equal(on_micro(data, weights), 2 * weights)
    old = corpus.EXAMPLE.read_bytes()
    shape = tfa.load(old).subgraphs[0].inputs[0].shape
    pixels = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    as_bytes, _ = edited(old, input_type="uint8", output_type="uint8")
    signed, _ = edited(old, input_type="int8", output_type="int8")
    expected = on_micro(signed, (pixels ^ 128).view(np.int8))
    assert_array_equal(on_micro(as_bytes, pixels), expected.view(np.uint8) ^ 128)
