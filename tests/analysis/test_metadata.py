"""Metadata and ModelInfo, against flatc, zipfile and the LiteRT interpreter."""

import io
import json
import random
import zipfile

import flatbuffers
import pytest
from ai_edge_litert.interpreter import Interpreter

import tflite_analyzer as tfa
from support import corpus
from support.builder import GraphBuilder, quantized
from support.flatc import converter
from support.zoo.layers import detector

LABELS = {"name": "labels.txt", "type": "TENSOR_AXIS_LABELS"}
TASK = {
    "name": "pets\x1b[2J",
    "subgraph_metadata": [
        {
            "input_tensor_metadata": [
                {
                    "dimension_names": ["batch", "pixel"],
                    "process_units": [
                        {
                            "options_type": "NormalizationOptions",
                            "options": {"mean": [127.5], "std": [0.00390625]},
                        }
                    ],
                }
            ],
            "output_tensor_metadata": [{"associated_files": [LABELS]}],
            "input_process_units": [
                {"options_type": "RegexTokenizerOptions", "options": {"delim_regex_pattern": "-"}}
            ],
        }
    ],
}
CONVERSION = {
    "environment": {"model_type": "JAX", "model_hash": 2**64 - 1},
    "options": {"model_optimization_modes": ["PTQ_INT16"]},
}


@pytest.fixture
def flatc(tmp_path):
    return converter(tmp_path)


def graph(**entries):
    g = GraphBuilder()
    g.output(g.op("RELU", [g.input("x", [1, 4])], name="y"))
    g.graph.debugMetadataIndex = g.operators[0].debugMetadataIndex = 0
    for name, data in entries.items():
        g.metadata(name, data)
    return g


def with_labels(data, labels="\ufeffcat\r\ndog\r\n"):
    file = io.BytesIO(data)
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr("labels.txt", labels)
    return file.getvalue()


def debug(*locations):
    """The first location is the op's."""
    conversion = {
        "subgraphs_debug_metadata": [
            {"operators_debug_metadata": [{"attribute_metadata_indexes": [0]}]}
        ],
        "attributes_type": ["Location"] * len(locations),
        "attributes": [{"location_type": kind, "location": fields} for kind, fields in locations],
    }
    return {"debug_metadata_type": ["ConversionDebugMetadata"], "debug_metadata": [conversion]}


CIRCLE = debug(
    ("NameLoc", {"name": "relu", "child_index": 1}),
    ("CallSiteLoc", {"callee_index": 2, "caller_index": 3}),
    ("FileLineColLoc", {"filename": "layer.py", "line": 7, "column": 2}),
    ("FusedLoc", {"location_indexes": [0, 99, 4, 2]}),
    ("FileLineColLoc", {"filename": "main.py", "line": 30}),
)


def test_task_metadata_and_packed_files(flatc, cli, save):
    task = flatc("task", TASK)
    path = save(with_labels(graph(TFLITE_METADATA=task).build()))
    info = tfa.ModelInfo(path)
    assert info.get_metadata_buffer() == task
    assert json.loads(info.get_metadata_json()) == TASK
    assert info.get_packed_associated_file_list() == ["labels.txt"]
    assert info.get_associated_file_buffer("labels.txt").endswith(b"dog\r\n")
    assert info.get_associated_file_buffer(filename="labels.txt").endswith(b"dog\r\n")
    with pytest.raises(TypeError, match="name once"):
        info.get_associated_file_buffer("labels.txt", filename="other")
    with pytest.raises(ValueError, match=r"Its files: labels\.txt"):
        info.get_associated_file_buffer("other")
    assert json.loads(cli("metadata", path, "--json").stdout) == tfa.load(path).metadata()
    text = cli("metadata", path).stdout
    assert "normalization: mean [127.5], std [0.00390625]" in text
    assert "labels.txt, 2 labels: cat, dog\n" in text
    assert "input regex tokenizer: delim regex pattern -" in text
    assert "name: pets\\x1b[2J" in text


def test_the_screen_shortens_a_long_label(flatc, cli, save):
    data = with_labels(graph(TFLITE_METADATA=flatc("task", TASK)).build(), "x" * 100_000)
    assert f" ...{'x' * 57}\n" in cli("metadata", save(data)).stdout


def test_damaged_packed_file_is_a_finding(flatc):
    data = with_labels(graph(TFLITE_METADATA=flatc("task", TASK)).build())
    metadata = tfa.load(data.replace(b"PK\3\4", b"PK\0\0")).metadata()
    assert metadata["task"] == TASK
    assert [finding["place"] for finding in metadata["findings"]] == ["packed files"]


@pytest.mark.parametrize("shift", range(8))
def test_any_alignment(flatc, shift):
    nested = flatc("conversion", CONVERSION)
    g = graph(CONVERSION_METADATA=b"")
    buffer = g.model.buffers[-1]
    buffer.data, buffer.offset, buffer.size = None, 4096 + shift, len(nested)
    conversion = tfa.load(g.build().ljust(buffer.offset, b"\0") + nested).metadata()["conversion"]
    assert conversion["environment"]["model_hash"] == 2**64 - 1
    assert conversion["options"]["model_optimization_modes"] == ["PTQ_INT16"]


@pytest.mark.parametrize(
    "name", ["TFLITE_METADATA", "CONVERSION_METADATA", "debug_metadata", "min_runtime_version"]
)
def test_damaged_entry_is_a_warning(name):
    model = tfa.load(graph(**{name: b"\xff\xff\xff\x7fM001 and more"}).build())
    assert [(f.code, f.severity) for f in model.verify()] == [("metadata-damaged", "warning")]
    data = model.metadata()
    assert [data[k] for k in ("task", "conversion", "debug", "min_runtime_version")] == [None] * 4
    assert model.subgraphs[0].operators[0].location is None


def test_changed_bytes_are_decoded_or_reported(flatc, cli, save):
    rng = random.Random(0)
    for name, key, source in [
        ("TFLITE_METADATA", "task", TASK),
        ("CONVERSION_METADATA", "conversion", CONVERSION),
        ("debug_metadata", "debug", CIRCLE),
    ]:
        nested = flatc(key, source)
        whole = graph(**{name: nested}).build()
        for _ in range(150):
            data = bytearray(whole)
            data[whole.index(nested) + rng.randrange(len(nested))] = rng.choice([0, 1, 4, 8, 255])
            metadata = tfa.load(data).metadata()
            assert (metadata[key] is None) == bool(metadata["findings"])
            assert cli("metadata", save(data)).returncode == 0


def test_shared_tables_are_refused():
    b = flatbuffers.Builder()

    def table_of_copies(slot, item):
        b.StartVector(4, 2000, 4)
        for _ in range(2000):
            b.PrependUOffsetTRelative(item)
        vector = b.EndVector()
        b.StartObject(slot + 1)
        b.PrependUOffsetTRelativeSlot(slot, vector, 0)
        return b.EndObject()

    tensor = table_of_copies(2, b.CreateString(""))
    b.Finish(table_of_copies(3, table_of_copies(2, tensor)), b"M001")
    with pytest.raises(tfa.ModelError, match="past the limit"):
        tfa.ModelInfo(graph(TFLITE_METADATA=b.Output()).build()).get_metadata_json()


@pytest.mark.parametrize(
    ("stored", "version"),
    [(b"1.14.0\0\0", "1.14.0"), (b"2.3.0-rc1", "2.3.0"), (b"1.5", "1.5.0"), (bytes(16), None)],
)
def test_min_runtime_version(stored, version):
    data = tfa.load(graph(min_runtime_version=stored).build()).metadata()
    assert (data["min_runtime_version"], data["findings"]) == (version, [])


def test_location_with_a_circle_and_a_bad_index(flatc):
    model = tfa.load(graph(debug_metadata=flatc("debug", CIRCLE)).build())
    location = model.subgraphs[0].operators[0].location
    assert location == tfa.Location(
        names=("relu",), frames=(("layer.py", 7, 2), ("main.py", 30, 0))
    )
    assert str(location) == "layer.py:7:2"
    assert model.metadata()["debug"]["files"] == ["layer.py", "main.py"]


def test_location_stops_at_its_limit(flatc):
    chain = debug(*[("NameLoc", {"name": "n", "child_index": i + 1}) for i in range(2000)])
    model = tfa.load(graph(debug_metadata=flatc("debug", chain)).build())
    assert len(model.subgraphs[0].operators[0].location.names) == 1024


@pytest.mark.parametrize(("name", "located"), [("far", 1), ("", 0)])
def test_ops_with_a_location_are_counted_through_circles(flatc, name, located):
    links = [("NameLoc", {"name": "", "child_index": i + 1}) for i in range(10)]
    circle = debug(*links, ("NameLoc", {"name": name, "child_index": 0}))
    model = tfa.load(graph(debug_metadata=flatc("debug", circle)).build())
    assert model.metadata()["debug"]["ops_with_location"] == located
    assert (model.subgraphs[0].operators[0].location is not None) == bool(located)


def test_locations_from_the_converter():
    model = tfa.load(corpus.model("made_debug_metadata"))
    frames = [frame for op in model.subgraphs[0].operators for frame in op.location.frames]
    assert frames
    assert {file for file, _, _ in frames} <= set(model.metadata()["debug"]["files"])


def test_model_info_errors():
    g = graph()
    g.input("channels", [2], "INT8", quantization=quantized([0.5, 0.25]))
    g.input("tensor", [2], "INT8", quantization=quantized(0.5, -3))
    g.output(99)
    info = tfa.ModelInfo(g.build())
    assert info.get_quantization_params(info.get_input_tensor(0)) == (0, 0)
    params = info.get_quantization_params(info.get_input_tensor(2))
    assert (params.scale, params.zero_point) == (0.5, -3)
    with pytest.raises(ValueError, match="per-channel"):
        info.get_quantization_params(info.get_input_tensor(1))
    for index in (-1, 3):
        with pytest.raises(IndexError, match="0 to 2"):
            info.get_input_tensor_shape(index)
    with pytest.raises(tfa.ModelError, match="output 1"):
        info.get_output_tensor(1)
    assert info.get_metadata_buffer() is None
    with pytest.raises(ValueError, match="no task metadata"):
        info.get_metadata_json()
    with pytest.raises(tfa.ModelError):
        tfa.ModelInfo(g.build().replace(b"TFL3", b"TFL2"))
    g.model.subgraphs.clear()
    with pytest.raises(tfa.ModelError, match="no subgraph"):
        tfa.ModelInfo(g.build())


def assert_same(ours, theirs):
    """flatc rounds floats to six decimals."""
    if isinstance(theirs, dict):
        assert list(ours) == list(theirs)
        ours, theirs = list(ours.values()), list(theirs.values())
    if isinstance(theirs, list):
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair)
    else:
        assert ours == pytest.approx(theirs, abs=1e-6)


def test_corpus_against_flatc_and_zipfile(corpus_model, flatc, cli):
    info = tfa.ModelInfo(corpus_model)
    result = cli("metadata", corpus_model)
    assert result.returncode == 0
    assert "metadata-damaged" not in result.stdout
    if task := info.get_metadata_buffer():
        assert_same(json.loads(info.get_metadata_json()), flatc("task", task))
    if zipfile.is_zipfile(corpus_model):
        with zipfile.ZipFile(corpus_model) as archive:
            assert info.get_packed_associated_file_list() == archive.namelist()
            for name in archive.namelist():
                assert info.get_associated_file_buffer(name) == archive.read(name)


def test_corpus_against_the_interpreter(corpus_model):
    try:
        interpreter = Interpreter(str(corpus_model))
        ends = {
            "input": interpreter.get_input_details(),
            "output": interpreter.get_output_details(),
        }
    except (ValueError, RuntimeError) as error:
        pytest.skip(f"LiteRT cannot describe it: {error}")
    info = tfa.ModelInfo(corpus_model)
    for side, details in ends.items():
        assert getattr(info, f"get_{side}_tensor_count")() == len(details)
        for i, detail in enumerate(details):
            tensor = getattr(info, f"get_{side}_tensor")(i)
            assert tensor.index == detail["index"]
            assert getattr(info, f"get_{side}_tensor_shape")(i) == list(detail["shape"])
            dtype = getattr(info, f"get_{side}_tensor_type")(i).name.lower()
            if dtype in ("float32", "int8", "uint8", "int16", "int32", "int64"):
                assert dtype == detail["dtype"].__name__
            if len(detail["quantization_parameters"]["scales"]) <= 1:
                assert info.get_quantization_params(tensor) == pytest.approx(detail["quantization"])


def test_an_input_that_is_listed_twice_or_missing():
    g = GraphBuilder()
    g.input("x", [1, 4])
    g.graph.inputs = [0, 7, 0, -1]
    first, missing, again, absent = tfa.load(g.build()).metadata()["inputs"]
    assert (
        first
        == again
        == {"name": "x", "type": "FLOAT32", "shape": [1, 4], "bytes": 16, "usage": []}
    )
    assert first["shape"] is not again["shape"]
    assert missing is absent is None


def test_the_screen_points_to_what_it_leaves_out(cli, save):
    assert "See also" not in cli("metadata", save(graph().build())).stdout
    g = graph()
    g.signature("a")
    g.signature("b")
    text = cli("metadata", save(with_labels(g.build()))).stdout
    assert "lists the 2 signatures" in text
    assert "`extract MODEL DIR`" in text
    assert "zero point" not in text
    assert "zero point" in cli("metadata", corpus.EXAMPLE).stdout


def image(mean=None, std=None):
    content = {"content_properties_type": "ImageProperties"}
    notes = {"content": {**content, "content_properties": {"color_space": "RGB"}}}
    unit = {"options_type": "NormalizationOptions", "options": {"mean": mean, "std": std}}
    return {**notes, "process_units": [unit]} if mean else notes


def box(**fields):
    kind = "BoundingBoxProperties"
    return {"content": {"content_properties_type": kind, "content_properties": fields}}


def usage(flatc, side, *notes, dtype="FLOAT32", shape=(1, 2), **fields):
    g = GraphBuilder()
    g.output(g.op("RELU", [g.input("x", list(shape), dtype, **fields)]))
    task = {"subgraph_metadata": [{f"{side}_tensor_metadata": notes}]}
    g.metadata("TFLITE_METADATA", flatc("task", task))
    return " ".join(tfa.load(with_labels(g.build())).metadata()[f"{side}s"][0]["usage"])


TAKE = "Take 0..255 pixels in RGB order, and feed each "
DONE = " The input's scale and zero point do the normalization."
CENTRED = TAKE + "(pixel - 127.5) / 127.5. That gives -1..1."


@pytest.mark.parametrize(
    ("notes", "dtype", "scaling", "words"),
    [
        (image([127.5], [127.5]), "FLOAT32", None, CENTRED),
        (image([0], [255]), "FLOAT32", None, TAKE + "pixel / 255. That gives 0..1."),
        (image([1, 2], [3, 4]), "FLOAT32", None, TAKE + "(pixel - [1, 2]) / [3, 4], by channel."),
        (
            image([127.5], [127.5]),
            "UINT8",
            (1 / 128, 128),
            "Feed raw 0..255 pixels in RGB order." + DONE,
        ),
        (image([0], [255]), "INT8", (1 / 255, -128), TAKE + "pixel - 128." + DONE),
        (
            image([127.5], [127.5]),
            "UINT8",
            (0.5, 3),
            CENTRED + " Then quantize: divide by 0.5, round, and add 3.",
        ),
        (image(), "UINT8", None, "Feed raw 0..255 pixels in RGB order."),
        (
            image(),
            "FLOAT32",
            None,
            "Feed pixels in RGB order. The metadata does not say how to scale them.",
        ),
        (image([1], [0]), "FLOAT32", None, ""),
        (image([1, 2], [3]), "FLOAT32", None, ""),
    ],
)
def test_what_to_feed(flatc, notes, dtype, scaling, words):
    quantization = scaling and quantized(*scaling)
    assert usage(flatc, "input", notes, dtype=dtype, quantization=quantization) == words


@pytest.mark.parametrize(
    ("notes", "words"),
    [
        (
            box(type="BOUNDARIES", index=[1, 0, 3, 2]),
            "Each box is ymin, xmin, ymax, xmax as fractions of the image.",
        ),
        (
            box(type="UPPER_LEFT", index=[1, 2, 3, 0], coordinate_type="PIXEL"),
            "Each box is height, xmin, ymin, width in pixels.",
        ),
        (box(type="BOUNDARIES", index=[0, 0, 1, 2]), ""),
        (box(type="BOUNDARIES", index=[0, 1, 2, 9]), ""),
        (box(), ""),
        (
            {"associated_files": [LABELS]},
            'The last dimension has a value for each line of "labels.txt".',
        ),
    ],
)
def test_what_comes_out(flatc, notes, words):
    assert usage(flatc, "output", notes) == words


def test_a_detector_needs_no_metadata_and_overrules_it(flatc):
    g = detector()
    boxes, _, scores, _ = (each["usage"] for each in tfa.load(g.build()).metadata()["outputs"])
    assert boxes[0].startswith("Each box is ymin, xmin, ymax, xmax in the anchors' units")
    assert scores == ["The score of each box."]
    notes = [{}, {}, box(type="BOUNDARIES"), {}]
    task = {"subgraph_metadata": [{"output_tensor_metadata": notes}]}
    g.metadata("TFLITE_METADATA", flatc("task", task))
    assert tfa.load(g.build()).metadata()["outputs"][2]["usage"] == [
        "The score of each box. The metadata is wrong to say that it holds boxes."
    ]


def test_notes_that_do_not_fit_the_model_give_no_advice(flatc):
    assert usage(flatc, "output", {"associated_files": [LABELS]}, shape=(1, 3)) == ""
    assert usage(flatc, "input", image([0], [255]), image([0], [255])) == ""
