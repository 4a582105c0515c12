"""What is said of a model's inputs, outputs and state, from its graph and its packed files."""

import io
import json
import zipfile

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

import tflite_analyzer as tfa
from support.builder import GraphBuilder, quantized
from support.flatc import converter
from support.zoo.control import counter
from support.zoo.layers import filled, ints, state


@pytest.fixture
def flatc(tmp_path):
    return converter(tmp_path)


def said(data):
    """The text for each input, each output and the whole, which both answers must share."""
    model = tfa.load(data)
    texts = [
        (
            [" ".join(each["usage"]) for each in answer["inputs"]],
            [" ".join(each["usage"]) for each in answer["outputs"]],
            " ".join(answer["usage"]),
        )
        for answer in (model.summary()["signatures"][0], model.metadata())
    ]
    assert texts[0] == texts[1]
    return texts[0]


def packing(data, name, text):
    file = io.BytesIO(data)
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, text)
    return file.getvalue()


def conv(g, x, channels=3):
    *rest, depth = g.tensors[x].shape
    inputs = [x, filled(g, [channels, 1, 1, depth]), filled(g, [channels])]
    return g.op("CONV_2D", inputs, [*rest, channels], padding=0, stride_w=1, stride_h=1)


def scaling(*steps, **fields):
    """Returns the normalized pixels too, after the layer's output."""
    g = GraphBuilder()
    x = g.input("x", [1, 8, 8, 3], **fields)
    if fields:
        x = g.op("DEQUANTIZE", [x], dtype="FLOAT32")
    for op, value in steps:
        x = g.op(op, [x, g.constant(f"c{x}", np.float32(value))])
    g.output(conv(g, x), x)
    return g


CENTRING = [("MUL", 1 / 127.5), ("ADD", -1)]
IMAGENET = [("SUB", [0.485, 0.456, 0.406]), ("DIV", [0.229, 0.224, 0.225])]


@pytest.mark.parametrize(
    ("steps", "brightest"),
    [
        (CENTRING, 255),
        ([("DIV", 255)], 255),
        ([("SUB", [103.9, 116.8, 123.7])], 255),
        ([("MUL", 1 / 255), *IMAGENET], 255),
        (IMAGENET, 1),
        ([("MUL", 255), *CENTRING], 1),
    ],
)
def test_the_range_of_a_graphs_own_normalization_is_litert_s(steps, brightest):
    data = scaling(*steps).build()
    pixels = np.zeros([1, 8, 8, 3], np.float32)
    pixels[:, 0] = brightest
    values = call(started(data), pixels, output=1)
    low, high = (f"{round(float(each), 2) + 0:g}" for each in (values.min(), values.max()))
    assert said(data)[0] == [
        f"Feed 0..{brightest} pixels: the graph itself maps 0..{brightest} to {low}..{high}."
    ]


@pytest.mark.parametrize(
    "steps", [[], [("MUL", 0.5)], [("ADD", 3)], [("DIV", 0)], [("MUL", np.nan)]]
)
def test_other_arithmetic_is_no_normalization(steps):
    assert said(scaling(*steps).build())[0] == [""]


def test_nor_is_one_that_another_reader_goes_around():
    g = scaling(*CENTRING)
    g.output(conv(g, 0))
    assert said(g.build())[0] == [""]


@pytest.mark.parametrize(("scale", "is_said"), [(1.0, True), (1 / 255, False)])
def test_a_quantized_input_must_be_calibrated_for_the_range(scale, is_said):
    g = scaling(*CENTRING, dtype="INT8", quantization=quantized(scale, -128))
    assert said(g.build())[0][0].endswith("divide by 1, round, and add -128.") == is_said


def with_normalization(g, flatc, mean, deviation):
    unit = {"options_type": "NormalizationOptions", "options": {"mean": [mean], "std": [deviation]}}
    notes = {"process_units": [unit], "content": {"content_properties_type": "ImageProperties"}}
    notes["content"]["content_properties"] = {}
    task = {"subgraph_metadata": [{"input_tensor_metadata": [notes]}]}
    g.metadata("TFLITE_METADATA", flatc("task", task))
    return g.build()


@pytest.mark.parametrize(
    ("steps", "mean", "deviation", "is_twice"),
    [
        (CENTRING, 127.5, 127.5, True),
        (CENTRING, 0, 255, True),
        (CENTRING, 0, 1, False),
        (IMAGENET, 127.5, 127.5, True),
        (IMAGENET, 0, 255, False),
        ([], 127.5, 127.5, False),
    ],
)
def test_metadata_that_normalizes_again(flatc, cli, save, steps, mean, deviation, is_twice):
    data = with_normalization(scaling(*steps), flatc, mean, deviation)
    assert ("warning[normalized-twice]" in cli("check", save(data)).stdout) == is_twice
    assert ("The metadata is wrong" in said(data)[0][0]) == is_twice


@pytest.mark.parametrize(("steps", "deviation"), [(CENTRING, 1), (IMAGENET, 255)])
def test_edit_tells_how_not_to_normalize_twice(tmp_path, steps, deviation):
    model, path = tfa.load(scaling(*steps).build()), tmp_path / "out.tflite"
    [note] = model.edit(path, mean=127.5, std=127.5)["notes"]
    assert note.endswith(f"normalizes twice. Give --mean 0 --std {deviation}.")
    assert model.edit(path, mean=0, std=deviation)["notes"] == []
    assert tfa.load(path).check()["findings"] == []


def test_bytes_that_quantizing_would_saturate_are_fed_raw(flatc):
    g = scaling(dtype="UINT8", quantization=quantized(1 / 127, 128))
    assert said(with_normalization(g, flatc, 0, 1))[0] == ["Feed raw 0..255 pixels."]


@pytest.mark.parametrize("is_transposed", [True, False])
def test_channels_first(is_transposed):
    g = GraphBuilder()
    x = g.input("x", [1, 3, 8, 8])
    if is_transposed:
        x = g.op("TRANSPOSE", [x, ints(g, [0, 2, 3, 1])], [1, 8, 8, 3])
    g.output(conv(g, x))
    assert ("channels-first" in said(g.build())[0][0]) == is_transposed


@pytest.mark.parametrize(
    ("stored", "signature", "is_said"),
    [
        ([1, 1, 3], [-1, -1, 3], True),
        ([1, 8, 3], [-1, 8, 3], False),
        ([1, 8, 3], [1, -1, 3], False),
    ],
)
def test_a_placeholder_must_be_resized(stored, signature, is_said):
    g = GraphBuilder()
    g.output(g.op("RELU", [g.input("x", stored, shape_signature=signature)]))
    assert said(g.build())[0][0].endswith("Until then it is [1, 1, 3].") == is_said
    resized = tfa.load(g.build()).with_input_shapes({"x": [1, 8, 3]})
    assert resized.summary()["signatures"][0]["inputs"][0]["usage"] == []


@pytest.mark.parametrize("command", ["summary", "metadata"])
def test_bytes_are_exact(cli, save, command):
    g = GraphBuilder()
    g.output(g.op("RELU", [g.input("x", [1, 224, 224, 3])]))
    lines = cli(command, save(g.build())).stdout.splitlines()
    assert ["602,112" in line for line in lines if "FLOAT32[" in line] == [True, True]


def started(data):
    interpreter = Interpreter(model_content=data)
    interpreter.allocate_tensors()
    return interpreter


def call(interpreter, value=None, output=0):
    details = interpreter.get_input_details()[0]
    value = np.ones(details["shape"], np.float32) if value is None else value
    interpreter.set_tensor(details["index"], value)
    interpreter.invoke()
    return interpreter.get_tensor(interpreter.get_output_details()[output]["index"])


def recurrent(g):
    cell = [filled(g, shape) for shape in ([4, 5], [4, 4], [4])]
    inputs = [g.input("x", [2, 5]), *cell, state(g, [2, 4])]
    return g.op("RNN", inputs, [2, 4], fused_activation_function="RELU")


def noisy(g, **seeds):
    noise = g.op("RANDOM_UNIFORM", [ints(g, [8])], [8], "FLOAT32", **seeds)
    return g.op("ADD", [g.input("x", [8]), noise])


def set_once(g):
    total = counter(g)
    g.operators.pop()
    return total


@pytest.mark.parametrize(
    ("make", "words", "repeats"),
    [
        (set_once, None, (True, True, True)),
        (recurrent, "call reset_all_variables()", (False, True, True)),
        (counter, "leaves those as they are", (False, False, True)),
        (lambda g: noisy(g, seed=0, seed2=7), "repeats the sequence", (False, False, True)),
        (lambda g: noisy(g, seed=0, seed2=0), "no seed", (False, False, False)),
    ],
)
def test_what_repeats_the_first_result_in_litert(make, words, repeats):
    g = GraphBuilder()
    g.output(make(g))
    data = g.build()
    interpreter = started(data)
    first, second = call(interpreter), call(interpreter)
    interpreter.reset_all_variables()
    later = (second, call(interpreter), call(started(data)))
    assert tuple(np.array_equal(first, each) for each in later) == repeats
    text = said(data)[2]
    assert words in text if words else text == ""


def test_an_effect_belongs_to_the_signatures_that_reach_it():
    g = GraphBuilder()
    g.output(g.op("RELU", [g.input("x", [8])]))
    g.signature("plain")
    caller, callee = g.subgraph(), g.subgraph()
    callee.output(noisy(callee))
    branches = {"then_subgraph_index": callee.index, "else_subgraph_index": callee.index}
    inputs = [caller.input("c", [1], "BOOL"), caller.input("x", [8])]
    caller.output(caller.op("IF", inputs, [8], "FLOAT32", **branches))
    caller.signature("noisy")
    signatures = tfa.load(g.build()).summary()["signatures"]
    assert {each["key"]: len(each["usage"]) for each in signatures} == {"plain": 0, "noisy": 1}


def heads(*depths, last=None):
    g = GraphBuilder()
    x = g.input("x", [1, 10, 10, 3])
    for depth in depths:
        shape = [1, 100, depth]
        head = g.op("RESHAPE", [conv(g, x, depth), ints(g, shape)], shape)
        g.output(g.op(last, [head]) if last else head)
    return g


def test_heads_that_need_anchors():
    scores, boxes = said(heads(1, 16).build())[1]
    assert "offsets from 100 anchors" in boxes
    assert "before any sigmoid" in scores
    for other in (heads(4, 4), heads(5, 7), heads(4, 9, last="EXP"), heads(4, 9, last="LOGISTIC")):
        assert said(other.build())[1] == ["", ""]


def test_detector_metadata_overrules_the_notes_on_boxes(flatc):
    scales = {"num_coords": 4, "y_scale": 10, "x_scale": 11, "h_scale": 5, "w_scale": 6}
    options = flatc("detector", {"decoding": {**scales, "sigmoid_score": True}})
    content = {"content_properties_type": "BoundingBoxProperties"}
    content["content_properties"] = {"type": "BOUNDARIES"}
    notes = {
        "output_tensor_metadata": [{"name": "score"}, {"name": "location", "content": content}],
        "custom_metadata": [{"name": "DETECTOR_METADATA", "data": list(options)}],
    }
    g = heads(4, 4)
    g.metadata("TFLITE_METADATA", flatc("task", {"subgraph_metadata": [notes]}))
    scores, boxes = said(g.build())[1]
    assert "divided by 10, 11, 5 and 6. Your code must decode" in boxes
    assert "Each box is" not in boxes
    assert "apply a sigmoid" in scores


def opaque(*outputs, image=(1, 64, 96, 3)):
    g = GraphBuilder()
    tensors = [g.tensor(f"y{i}", shape) for i, shape in enumerate(outputs)]
    g.output(*g.custom("Network", [g.input("x", list(image))], outputs=tensors))
    return g.build()


@pytest.mark.parametrize(
    ("shape", "is_said"), [([1, 84, 126], True), ([1, 378, 85], True), ([1, 300, 6], False)]
)
def test_the_shape_of_yolo(shape, is_said):
    assert ("apply NMS" in said(opaque(shape))[1][0]) == is_said


def export(*outputs, image=(1, 64, 96, 3), **fields):
    fields = {"task": "detect", "imgsz": [64, 96], "names": {"0": "cat", "1": "dog"}, **fields}
    return packing(opaque(*outputs, image=image), "metadata.json", json.dumps(fields))


PLANES = (1, 3, 64, 96)
MASKS = "a score for each class, then 32 mask coefficients"


@pytest.mark.parametrize(
    ("outputs", "fields", "words"),
    [
        ([[1, 6, 126]], {}, ["each class. Coordinates are fractions"]),
        ([[1, 7, 126]], {"task": "obb"}, ["each class, then the angle"]),
        ([[1, 57, 126]], {"task": "pose", "kpt_shape": [17, 3]}, ["visibility for each of 17"]),
        ([[1, 16, 24, 32], [1, 38, 126]], {"task": "segment"}, ["32 prototype", MASKS]),
        ([[1, 38, 126], [1, 32, 16, 24]], {"task": "segment", "image": PLANES}, [MASKS, "32 pro"]),
        ([[1, 2]], {"task": "classify"}, ["after softmax"]),
        ([[1, 300, 6]], {"args": {"nms": True}}, ["ymax, score, class. Coordinates are fractions"]),
        ([[1, 300, 6]], {"end2end": True, "image": PLANES}, ["pixels. Drop low scores. No NMS"]),
        ([[1, 300, 7]], {"end2end": True, "task": "obb"}, ["height, score, class, then the angle"]),
        (
            [[1, 300, 6]],
            {"head": "RTDETRDecoder", "image": PLANES},
            ["height, score, class. Coordinates are fractions"],
        ),
    ],
)
def test_the_layout_of_an_ultralytics_export(outputs, fields, words):
    inputs, texts, whole = said(export(*outputs, **fields))
    assert "pixel / 255" in inputs[0]
    assert all(word in text for word, text in zip(words, texts, strict=True)), texts
    assert whole.endswith('96 wide and 64 high, with 2 classes: "cat", "dog".')


@pytest.mark.parametrize("task", ["detect", "segment", "classify"])
@pytest.mark.parametrize("outputs", [[], [[1, 9, 126]], [[1, 6, 126], [1]]])
def test_outputs_that_do_not_fit_the_export_get_no_layout(task, outputs):
    _, texts, whole = said(export(*outputs, task=task))
    assert not any(texts)
    assert "layout is unknown" in whole


def test_a_long_class_name_is_not_cut_inside_a_character():
    names = ["x" + "交通信号灯" * 2, "x" + "Ж" * 99]
    whole = said(export([1, 6, 126], names=dict(enumerate(names))))[2]
    assert names[0] in whole
    assert "\\x" not in whole


def test_all_class_names_are_data_and_none_reaches_the_terminal(cli, save):
    names = ["\x1b[2J", *"abcdefg", "\ud800"]
    data = export([1, 13, 126], names=dict(enumerate(names)))
    (file,) = tfa.load(data).metadata()["packed_files"]
    assert file["ultralytics"]["class_names"] == [*names[:-1], "?"]
    screen = cli("summary", save(data)).stdout
    assert "9 classes" in screen
    assert "\x1b" not in screen


@pytest.mark.parametrize(
    "text",
    ["", "[]", "[" * 9999, '{"task": 1}', '{"task": "detect", "imgsz": [-1, 1], "names": {}}'],
    ids=len,
)
def test_another_metadata_json_says_nothing(text):
    assert said(packing(opaque([1, 2]), "metadata.json", text)) == ([""], [""], "")
