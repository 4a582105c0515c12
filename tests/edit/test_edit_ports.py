"""`edit` changes the shapes, types and layout of inputs and outputs."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tflite_analyzer as tfa
from support import corpus
from support.builder import GraphBuilder, quantized
from support.editing import edited, interpreter_of, op_names, run
from support.flatc import converter

pytest.importorskip("ai_edge_litert")

TYPES = ["float32", "int8", "uint8"]
SCALE, ZERO = 0.25, -3
RANDOM = np.random.default_rng(0)
IMAGE = RANDOM.normal(size=(1, 3, 5, 6)).astype(np.float32)
LAST, FIRST = [0, 2, 3, 1], [0, 3, 1, 2]


def scale_of(kind):
    return None if kind == "float32" else quantized(SCALE, ZERO + 128 * (kind == "uint8"))


def encoded(steps, kind):
    stored = {"float32": steps * SCALE, "int8": steps + ZERO, "uint8": steps + ZERO + 128}
    return stored[kind].astype(kind)


def converted(g, tensor, old, new):
    op = "DEQUANTIZE" if new == "float32" else "QUANTIZE"
    return tensor if old == new else g.op(op, [tensor], dtype=new, quantization=scale_of(new))


def doubling(ends, inside="int8"):
    g = GraphBuilder()
    x = converted(g, g.input("x", [1, 100], ends, quantization=scale_of(ends)), ends, inside)
    g.output(converted(g, g.op("ADD", [x, x], quantization=scale_of(inside)), inside, ends))
    g.signature(outputs={"y": g.graph.outputs[0]})
    return g


@pytest.mark.parametrize(
    ("inside", "ends", "new"),
    [each for each in itertools.product(TYPES, repeat=3) if each[:2] != ("float32", "float32")],
)
def test_every_change_of_type(inside, ends, new):
    data, answer = edited(doubling(ends, inside).build(), input_type=new, output_type=new)
    steps = np.arange(-50, 50).reshape(1, 100)
    result = interpreter_of(data).get_signature_runner()(x=encoded(steps, new))
    assert result["y"].dtype == new
    assert_array_equal(result["y"], encoded(2 * steps, new))
    assert len(op_names(data)) == (1 if new == inside else 3)
    assert answer["inputs"][0]["name"] == "x"
    assert answer["outputs"][0]["scale"] == (None if new == "float32" else SCALE)


def test_a_type_needs_a_scale():
    with pytest.raises(tfa.ModelError, match=r'no 8-bit scale for its input "x".*quantize'):
        edited(doubling("float32", "float32").build(), input_type="int8")
    with pytest.raises(ValueError, match="'float32', 'int8' or 'uint8', not 'int4'"):
        edited(doubling("int8").build(), input_type="int4")


def test_ids_keep_their_type():
    g = GraphBuilder()
    ids = g.input("ids", [2], "INT32")
    table = g.constant("table", np.arange(4, dtype=np.int8), quantization=quantized(0.5))
    g.output(g.op("GATHER", [table, ids], [2], quantization=quantized(0.5), axis=0))
    with pytest.raises(tfa.ModelError, match="no input that is FLOAT32 or has a scale"):
        edited(g.build(), input_type="float32")
    g.output(g.op("ADD", [ids, ids], name="twice"))
    data, answer = edited(g.build(), output_type="float32")
    assert [each.tolist() for each in run(data, np.int32([3, 1]))] == [[1.5, 0.5], [6, 2]]
    assert answer["notes"] == ['The output "twice" stays INT32: it has no single scale.']


def test_outputs_that_are_read_or_share_their_source():
    g = GraphBuilder()
    x = g.input("x", [4], "int8", quantization=scale_of("int8"))
    inner = g.op("ADD", [x, x], quantization=scale_of("int8"))
    a, b, c = (converted(g, inner, "int8", "float32") for _ in range(3))
    g.output(a, b, c, a)
    g.output(converted(g, g.op("NEG", [c]), "float32", "int8"))
    steps = np.arange(4)
    results = run(edited(g.build(), output_type="int8")[0], encoded(steps, "int8"))
    assert_array_equal(results, [encoded(k * steps, "int8") for k in (2, 2, 2, 2, -2)])


def transposed(g, tensor, order, **fields):
    shape = [g.tensors[tensor].shape[axis] for axis in order]
    return g.op("TRANSPOSE", [tensor, g.constant("order", np.int32(order))], shape, **fields)


def pooling(inside="float32", scaled=False):
    """As PyTorch exports it."""
    g = GraphBuilder()
    scale = {"quantization": scale_of(inside)}
    x = g.input("x", list(IMAGE.shape))
    x = converted(g, g.op("ADD", [x, x]) if scaled else x, "float32", inside)
    sizes = {"stride_w": 1, "stride_h": 1, "filter_width": 2, "filter_height": 3}
    y = g.op("MAX_POOL_2D", [transposed(g, x, LAST, **scale)], padding="SAME", **sizes, **scale)
    y = converted(g, transposed(g, y, FIRST, **scale), inside, "float32")
    g.output(g.op("TANH", [y]) if scaled else y)
    return g


@pytest.mark.parametrize("inside", ["float32", "int8"])
@pytest.mark.parametrize("scaled", [False, True])
def test_channels_last(inside, scaled):
    old = pooling(inside, scaled).build()
    data, _ = edited(old, channels_last=True)
    assert op_names(data).count("TRANSPOSE") == (4 if scaled else 0)
    assert_array_equal(run(data, IMAGE.transpose(LAST))[0], run(old, IMAGE)[0].transpose(LAST))
    assert edited(data, channels_last=True)[1]["changes"] == []


def test_an_unclear_output_keeps_its_layout():
    g = GraphBuilder()
    g.output(g.op("NEG", [g.input("x", list(IMAGE.shape))], name="y"))
    data, answer = edited(g.build(), channels_last=True)
    assert_array_equal(run(data, IMAGE.transpose(LAST))[0], -IMAGE)
    assert 'output "y" is unchanged' in answer["notes"][0]
    with pytest.raises(tfa.ModelError, match="no input or output with four dimensions"):
        edited(doubling("int8").build(), channels_last=True)


def test_options_combine():
    old = pooling("int8").build()
    data, _ = edited(old, {"x": [2, 3, 4, 7]}, channels_last=True, input_type="uint8")
    steps = RANDOM.integers(-50, 50, (2, 3, 4, 7))
    [expected] = run(old, encoded(steps, "float32"), resize=True)
    [result] = run(data, encoded(steps, "uint8").transpose(LAST))
    assert_array_equal(result, expected.transpose(LAST))


def test_task_metadata_follows_type_and_layout(tmp_path):
    g = pooling("int8")
    entry = {"dimension_names": list("nchw"), "stats": {"min": [-1], "max": [2, 99]}}
    task = {"subgraph_metadata": [{"input_tensor_metadata": [entry]}]}
    g.metadata("TFLITE_METADATA", converter(tmp_path)("task", task))
    g.metadata("anchors", b"1234")
    data, answer = edited(g.build(), channels_last=True, input_type="uint8")
    [graph] = tfa.load(data).metadata()["task"]["subgraph_metadata"]
    assert graph["input_tensor_metadata"] == [
        {"dimension_names": list("nhwc"), "stats": {"min": [121], "max": [133, 255]}}
    ]
    assert '"anchors"' in answer["notes"][-1]


def flattening(rows):
    g = GraphBuilder()
    x = g.input("x", [1, 6], shape_signature=[-1, 6])
    g.output(g.op("RESHAPE", [x, g.constant("to", np.int32([rows, 2]))], [3, 2]))
    return g.build()


def test_input_shape():
    data, answer = edited(flattening(-1), {0: [4, 6]})
    values = np.arange(24, dtype=np.float32)
    assert_array_equal(run(data, values.reshape(4, 6))[0], values.reshape(12, 2))
    assert answer["outputs"][0]["shape"] == [12, 2]
    with pytest.raises(tfa.ModelError, match="cannot take that input shape: Op#0 RESHAPE"):
        edited(flattening(3), {0: [4, 6]})


@pytest.mark.parametrize(
    ("name", "shape", "kind"),
    [
        ("dynamic_batch_unet", [3, 16, 16, 3], "int8"),
        ("open_height_width", [1, 9, 7, 3], "float32"),
    ],
)
def test_real_models_get_a_shape(name, shape, kind):
    old = corpus.shared(f"cases/apps/{name}.tflite").read_bytes()
    data, _ = edited(old, {0: shape})
    values = RANDOM.integers(-100, 100, shape).astype(kind)
    assert_array_equal(run(data, values)[0], run(old, values, resize=True)[0])
    assert "SHAPE" not in op_names(data)


def test_a_real_model_gets_floats():
    old = corpus.shared("cases/apps/uint8_io.tflite").read_bytes()
    data, _ = edited(old, input_type="float32", output_type="float32")
    pixels = RANDOM.integers(0, 256, (1, 32, 32, 3), np.uint8)
    assert_allclose(run(data, pixels / np.float32(255))[0], run(old, pixels)[0] / 256)
