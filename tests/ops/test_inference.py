"""Inference as a whole: input sizes, dynamic tensors, and the answers that use it."""

import json

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter, OpResolverType

import tflite_analyzer as tfa
from support import corpus
from support.builder import GraphBuilder

BUILT_IN = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES


def ints(g, *values):
    return g.constant("ints", np.array(values, np.int32))


def image_model(size=1, flatten_to=None):
    """A VALID convolution on a resizable image, then a mean or a fixed RESHAPE."""
    g = GraphBuilder()
    x = g.input("pixels", [1, size, size, 3], shape_signature=[-1, -1, -1, 3])
    weights = g.constant("w", np.ones((8, 3, 3, 3), np.float32))
    bias = g.constant("b", np.zeros(8, np.float32))
    side = max(size - 2, 1)
    window = {"stride_w": 1, "stride_h": 1, "padding": "VALID"}
    y = g.op("CONV_2D", [x, weights, bias], [1, side, side, 8], **window)
    if flatten_to:
        g.output(g.op("RESHAPE", [y, ints(g, 1, flatten_to)], [1, flatten_to]))
    else:
        g.output(g.op("MEAN", [y, ints(g, 1, 2)], [1, 8], keep_dims=False))
    g.signature(inputs={"image": x})
    return g.build()


def keras_flatten():
    g = GraphBuilder()
    x = g.input("x", [1, 2, 3], shape_signature=[-1, 2, 3])
    shape = g.op("SHAPE", [x], [3], "INT32", out_type=2)
    bounds = [ints(g, 0), ints(g, 1), ints(g, 1)]
    batch = g.op("STRIDED_SLICE", [shape, *bounds], [], shrink_axis_mask=1)
    six = g.constant("six", np.int32(6))
    packed = g.op("PACK", [batch, six], [2], values_count=2)
    g.output(g.op("RELU", [g.op("RESHAPE", [x, packed], [1, 6])]))
    return g.build()


def found(answer):
    return [(each["severity"], each["code"], each["op"]) for each in answer["findings"]]


@pytest.mark.parametrize("key", ["image", "pixels", 0, "0"])
def test_resized_tensors_have_the_shapes_that_litert_gives(key):
    data = image_model()
    interpreter = Interpreter(model_content=data, experimental_op_resolver_type=BUILT_IN)
    interpreter.resize_tensor_input(0, [2, 9, 7, 3])
    interpreter.allocate_tensors()
    model = tfa.load(data)
    resized = model.with_input_shapes({key: np.array([2, 9, 7, 3])})

    live = [tuple(each["shape"]) for each in interpreter.get_tensor_details() if each["name"]]
    tensors = resized.subgraphs[0].tensors
    assert [each.shape for each in tensors] == live[: len(tensors)]
    assert resized.subgraphs[0].inputs[0].shape_signature == (2, 9, 7, 3)
    assert resized.cost()["macs"] == 2 * 7 * 5 * 8 * 27
    assert not resized.cost()["rests_on_placeholder"]
    assert resized.memory()["arena_bytes"] > model.memory()["arena_bytes"]
    assert resized.verify() == []
    assert model.subgraphs[0].inputs[0].shape == (1, 1, 1, 3)
    assert tfa.ModelAnalyzer.analyze(resized) == tfa.ModelAnalyzer.analyze(data)


def test_a_resized_model_can_outlive_its_source_and_be_resized_again():
    g = GraphBuilder()
    g.output(g.op("ADD", [g.input("a", [1, 1]), g.input("b", [1, 1])]))
    model = tfa.load(g.build()).with_input_shapes({"a": [3, 1]}).with_input_shapes({"b": [1, 5]})
    assert model.subgraphs[0].outputs[0].shape == (3, 5)


@pytest.mark.parametrize(
    ("shapes", "words"),
    [
        ({"imge": [1]}, "no input 'imge'.*'image', 'pixels'"),
        ({1: [1]}, "position below 1"),
        ({0: [-1, 4, 4, 3]}, "real sizes"),
        ({0: [2**31]}, "real sizes"),
        ({0: [1] * 65}, "at most 64"),
        ({0: "1,4,4,3"}, "whole numbers"),
        ({0: [1.5]}, "whole numbers"),
        ({0: [1], "image": [2]}, "two shapes"),
    ],
)
def test_bad_input_shapes(shapes, words):
    with pytest.raises(ValueError, match=words):
        tfa.load(image_model()).with_input_shapes(shapes)


@pytest.mark.parametrize(
    "text", ["image=1,6,6,3", "0=1x6x6x3", "1X6X6X3", "image=[1, 6, 6, 3]", "pixels=(1,6,6,3)"]
)
def test_the_option_as_people_type_it(cli, save, text):
    result = cli("cost", save(image_model()), "--input-shape", text, "--json")
    assert json.loads(result.stdout)["macs"] == 4 * 4 * 8 * 27


@pytest.mark.parametrize("command", ["summary", "cost", "memory", "check", "html"])
def test_every_command_takes_the_option(cli, save, command):
    arguments = [command, save(image_model(4)), *(["-"] if command == "html" else [])]
    resized = cli(*arguments, "--input-shape", "image=1,50,50,4")
    assert resized.returncode == (1 if command == "check" else 0)
    assert resized.stdout != cli(*arguments).stdout
    for text, words in [("image=?,4,4,3", "real sizes"), ("other=1", "has no input 'other'")]:
        refused = cli(*arguments, "--input-shape", text)
        assert (refused.returncode, words in refused.stderr) == (2, True)


def test_a_size_that_the_graph_cannot_take_is_a_finding_at_the_op():
    model = tfa.load(image_model(4, flatten_to=32)).with_input_shapes({0: [1, 5, 5, 3]})
    assert found(model.check()) == found(model.summary()) == [("error", "op-shape", 1)]
    assert model.check("litert")["targets"][0]["verdict"] == "blocked"


def test_a_placeholder_size_that_cannot_run():
    with pytest.raises(RuntimeError):
        Interpreter(model_content=image_model()).allocate_tensors()
    model = tfa.load(image_model())
    assert found(model.summary()) == [("warning", "input-placeholder", 0)]
    assert found(model.check("litert")) == [("error", "input-placeholder", 0)]


def test_an_input_that_is_declared_resizable_and_is_not():
    fixed = tfa.load(image_model(4, flatten_to=32))
    assert found(fixed.check("litert")) == [("warning", "input-not-resizable", 1)]
    assert tfa.load(image_model(4)).verify() == []


def test_one_fault_gives_one_finding():
    g = GraphBuilder()
    x = g.op("ADD", [g.input("a", [2, 3]), g.input("b", [2, 4])])
    for _ in range(3):
        x = g.op("ADD", [x, g.constant("c", np.ones((5, 7), np.float32))])
    g.output(x)
    assert found(tfa.load(g.build()).check("litert")) == [("error", "op-shape", 0)]


def test_what_follows_an_unknown_op_is_unknown_and_no_error():
    g = GraphBuilder()
    x = g.custom("mine", [g.input("x", [2, 3])], shape=[])
    g.output(g.op("RESHAPE", [x, ints(g, 5, 5)], [5, 5]))
    assert tfa.load(g.build()).verify() == []


def test_a_fault_that_micro_does_not_see_is_only_a_warning_without_a_target():
    g = GraphBuilder()
    g.output(g.op("RESHAPE", [g.input("x", [2, 3]), ints(g, 7)], [6]))
    model = tfa.load(g.build())
    assert found(model.check()) == [("warning", "op-shape", 0)]
    assert found(model.check("micro")) == []
    assert found(model.check("litert")) == [("error", "op-shape", 0)]


def test_a_dynamic_tensor_blocks_the_gpu():
    model = tfa.load(keras_flatten())
    (cause,) = model.summary()["dynamic_tensors"]
    assert (cause["op"], cause["type"], cause["input"]) == (3, "RESHAPE", 0)
    assert "Op#2 PACK" in cause["reason"]
    assert "Op#3 RESHAPE" in tfa.ModelAnalyzer.analyze(model, "summary")
    assert found(model.check("litert")) == []

    answer = model.check("gpu")
    (gpu,) = answer["targets"]
    assert (gpu["verdict"], gpu["partitions"]) == ("blocked", 0)
    assert gpu["subgraphs"][0]["delegated_ops"] == []
    assert found(answer)[0] == ("error", "dynamic-tensor", 3)
    assert "batch size of 1" in answer["findings"][0]["remedy"]
    assert model.with_input_shapes({0: [5, 2, 3]}).subgraphs[0].outputs[0].shape == (5, 6)


@pytest.mark.parametrize(
    ("op", "dtype", "still_runs", "verdict"),
    [
        ("CEIL", "FLOAT32", True, "falls back to the CPU"),
        ("mine", "FLOAT32", False, "falls back to the CPU"),
        ("CEIL", "INT64", False, "blocked"),
    ],
)
def test_the_model_still_runs_is_said_only_where_true(op, dtype, still_runs, verdict):
    g = GraphBuilder()
    x = g.input("x", [1, 4], dtype)
    g.output(g.custom(op, [x]) if op.islower() else g.op(op, [x]))
    answer = tfa.load(g.build()).check("gpu")
    assert any("still runs" in each["remedy"] for each in answer["findings"]) == still_runs
    assert answer["targets"][0]["verdict"] == verdict


def test_a_detection_models_outputs():
    g = GraphBuilder()
    inputs = [g.input("boxes", [1, 20, 4]), g.input("scores", [1, 20, 4])]
    inputs.append(g.constant("anchors", np.ones((20, 4), np.float32)))
    options = {"max_detections": 10, "max_classes_per_detection": 1, "num_classes": 3}
    options |= {"nms_score_threshold": 0.25, "nms_iou_threshold": 0.5}
    options |= dict.fromkeys(["x_scale", "y_scale", "h_scale", "w_scale"], 1.0)
    outputs = [g.tensor(f"out{i}", []) for i in range(4)]
    g.custom("TFLite_Detection_PostProcess", inputs, outputs=outputs, options=options)
    g.output(*reversed(outputs))
    model = tfa.load(g.build())

    (signature,) = model.summary()["signatures"]
    assert [(each["meaning"], each["shape"], each["bytes"]) for each in signature["outputs"]] == [
        ("count", [1], 4),
        ("scores", [1, 10], 40),
        ("classes", [1, 10], 40),
        ("boxes", [1, 10, 4], 160),
    ]
    assert signature["detection"] == {
        "op": 0,
        "classes": 3,
        "max_detections": 10,
        "score_threshold": 0.25,
        "iou_threshold": 0.5,
    }
    assert "out 3 is boxes" in tfa.ModelAnalyzer.analyze(model, "summary")
    assert model.subgraphs[0].outputs[3].shape == ()
    assert tfa.ModelInfo(model).get_output_tensor_shape(3) == []


def test_real_models():
    dynamic = tfa.load(corpus.model("made_dynamic_shapes"))
    assert dynamic.cost()["ops"][-1]["macs"] == 16
    assert [each.code for each in dynamic.verify()] == ["input-placeholder"]
    assert dynamic.with_input_shapes({0: [1, 8, 8, 3]}).verify() == []
    (gpu,) = tfa.load(corpus.model("made_mobilenet_v3_small_float")).check("gpu")["targets"]
    assert (gpu["verdict"], gpu["mac_share"]) == ("blocked", 0)


def test_a_size_that_is_refused_gets_no_arena_and_a_caveat(cli, save):
    resized = tfa.load(image_model(4)).with_input_shapes({0: [1, 4, 4, 5]})
    assert resized.cost()["resize_stops_at"] == resized.summary()["resize_stops_at"] is not None
    memory = resized.memory()
    assert (memory["total_arena_bytes"], memory["arena_bytes"]) == (None, None)
    for target in ("micro", "ethos-u55-128"):
        answer = resized.check(target)
        assert answer["targets"][0]["verdict"] == "blocked"
        assert [each["code"] for each in answer["findings"]].count("op-shape") == 1
    screen = cli("cost", save(image_model(4)), "--input-shape", "1,4,4,5").stdout
    assert "not for the given input shapes" in screen


@pytest.mark.parametrize(("size", "stop"), [(4, None), (8, "Op#1 ethos-u")])
def test_a_given_size_is_not_followed_through_a_compiled_op(size, stop):
    g = GraphBuilder()
    g.output(g.custom("ethos-u", [g.op("RELU", [g.input("x", [1, 4])])]))
    summary = tfa.load(g.build()).with_input_shapes({0: [1, size]}).summary()
    assert summary["resize_stops_at"] == stop
    assert (summary["total_arena_bytes"] is None) == (stop is not None)
