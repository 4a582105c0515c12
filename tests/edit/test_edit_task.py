"""`edit --labels --mean --std`, held against the real MediaPipe."""

import io
import itertools
import zipfile
from pathlib import Path

import numpy as np
import pytest

import tflite_analyzer as tfa
from support.builder import GraphBuilder
from support.editing import edited
from support.judges import mediapipe_tasks
from support.task_models import bases
from tflite_analyzer._cli import main

PETS = ["cat", "guinea pig", "Möwe"]
SCALING = {"mean": 127.5, "std": 127.5}
ROLES = ["location", "category", "score", "number of detections"]


def described(data):
    return tfa.load(data).metadata()["task"]["subgraph_metadata"][0]


def files_of(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {each.filename: archive.read(each).decode() for each in archive.infolist()}


def with_outputs(*shapes, image=(1, 2, 2, 3)):
    g = GraphBuilder()
    x = g.input("image", list(image))
    for i, shape in enumerate(shapes):
        zeros = g.constant(f"zeros{i}", np.zeros(shape, np.float32))
        peak = g.op("REDUCE_MAX", [x, g.constant("axes", np.int32([0, 1, 2, 3]))], [])
        g.output(g.op("ADD", [zeros, peak], shape))
    return g


def colour_classifier():
    """Each class's score is the brightest value of its channel, as it was fed."""
    g = GraphBuilder()
    x = g.input("image", [1, 48, 64, 3])
    g.output(g.op("REDUCE_MAX", [x, g.constant("axes", np.int32([1, 2]))], [1, 3]))
    return g


def detector(order=range(4)):
    """It finds class 2, with a score of 0.75."""
    g = with_outputs([1, 1, 4])
    inputs = [g.graph.outputs.pop(), g.constant("p", np.float32([[[0, 0.1, 0.2, 0.75]]]))]
    inputs.append(g.constant("anchors", np.float32([[0.5] * 4])))
    options = {"max_detections": 1, "max_classes_per_detection": 1, "num_classes": 3}
    options |= {"nms_score_threshold": 0.0, "nms_iou_threshold": 0.5}
    options |= {f"{axis}_scale": 10.0 for axis in "xyhw"}
    outputs = [g.tensor(f"y{i}", s) for i, s in enumerate([[1, 1, 4], [1, 1], [1, 1], [1]])]
    g.custom("TFLite_Detection_PostProcess", inputs, outputs=outputs, options=options)
    g.output(*(outputs[i] for i in order))
    return g


def judged(task, *models):
    outcomes = mediapipe_tasks.run([(task, each) for each in models])
    assert [each.error for each in outcomes] == [None] * len(models)
    for each in models:
        findings = tfa.load(each).check(f"mediapipe:{task}")["findings"]
        assert [found["message"] for found in findings if found["severity"] != "note"] == []
    return outcomes


def test_classifier_is_fed_by_mean_and_std():
    data, _ = edited(colour_classifier().build(), labels=PETS, mean=55, std=400)
    [outcome] = judged("image-classifier", data)
    assert sorted(outcome.labels) == sorted(PETS)
    assert outcome.scores == pytest.approx([(255 - 55) / 400] * 3)


def test_detector_in_other_orders():
    orders = [(0, 1, 2, 3), (2, 0, 3, 1), (3, 2, 1, 0)]
    models = [edited(detector(order).build(), labels=PETS, **SCALING)[0] for order in orders]
    for outcome in judged("object-detector", *models):
        assert (outcome.labels, outcome.scores) == (["Möwe"], [0.75])


def test_segmenter_with_other_options():
    g = GraphBuilder()
    x = g.input("image", [1, 3, 4, 5])
    x = g.op("TRANSPOSE", [x, g.constant("last", np.int32([0, 2, 3, 1]))], [1, 4, 5, 3])
    x = g.op("LOGISTIC", [x])
    g.output(g.op("TRANSPOSE", [x, g.constant("first", np.int32([0, 3, 1, 2]))], [1, 3, 4, 5]))
    with pytest.raises(tfa.ModelError, match=r"5 classes .* 3 labels .* --channels-last"):
        edited(g.build(), labels=PETS)
    data, _ = edited(g.build(), labels=PETS, channels_last=True, shrink=True, **SCALING)
    assert judged("image-segmenter", data)[0].labels == PETS


@pytest.mark.parametrize("task", ["audio-classifier", "text-classifier", "object-detector"])
def test_new_labels_in_the_place_of_old(task):
    models = []
    for seed in range(3):
        base = bases.generated(task, np.random.default_rng(seed))
        names = [f"new {i}" for i in range(base.files["labels.txt"].count(b"\n"))]
        models += [base.build(), edited(base.build(), labels=names)[0]]
    outcomes = judged(task, *models)
    for old, new in zip(outcomes[::2], outcomes[1::2], strict=True):
        assert new.labels == [label.replace("class", "new") for label in old.labels] != []
        assert new.scores == old.scores


def test_entries_at_the_wrong_outputs_move_to_the_right_ones():
    for order in itertools.permutations(range(4)):
        model = bases.TaskModel("", detector(order))
        entries = [bases.make("TensorMetadata", name=name, description=name) for name in ROLES]
        entries[0].content = bases.content("BoundingBoxProperties", index=[0, 1, 2, 3], type=1)
        data, _ = edited(model.describe([], entries).build(), labels=PETS)
        outputs = described(data)["output_tensor_metadata"]
        assert [(each["name"], each["description"]) for each in outputs] == [
            (ROLES[i], ROLES[i]) for i in order
        ]
        assert outputs[order.index(0)]["content"]["content_properties"]["index"] == [0, 1, 2, 3]
        assert ["associated_files" in each for each in outputs] == [i == 1 for i in order]


def test_the_rest_is_kept():
    model = bases.TaskModel("", colour_classifier(), compression=zipfile.ZIP_DEFLATED)
    entry = model.labelled("scores", 7)
    entry.associatedFiles += [
        bases.make("AssociatedFile", name=f"{locale}.txt", type=bases.AXIS_LABELS, locale=locale)
        for locale in ("fr", "de")
    ]
    kept = {"fr.txt": "a\nb\nc\n", "README": "hello"}
    model.files |= {name: text.encode() for name, text in (kept | {"de.txt": "a\n"}).items()}
    custom = [bases.make("CustomMetadata", name="mine", data=[1, 2, 3])]
    model.describe([bases.image_metadata()], [entry], customMetadata=custom).metadata.author = "me"
    expected = tfa.load(model.build()).metadata()["task"]
    data, answer = edited(model.build(), labels=PETS, mean=[1, 2, 3], std=255)

    [graph] = expected["subgraph_metadata"]
    del graph["output_tensor_metadata"][0]["associated_files"][2]
    [image] = graph["input_tensor_metadata"]
    image["process_units"][0]["options"] = {"mean": [1, 2, 3], "std": [255] * 3}
    ends = {"min": 0, "max": 255}
    image["stats"] = {k: pytest.approx([(v - m) / 255 for m in (1, 2, 3)]) for k, v in ends.items()}
    assert tfa.load(data).metadata()["task"] == expected
    assert files_of(data) == kept | {"labels.txt": "cat\nguinea pig\nMöwe\n"}
    assert data.count(b"PK\5\6") == 1
    notes = " ".join(answer["notes"])
    assert '"de.txt" are dropped' in notes
    assert "MediaPipe refuses a mean or std that differs by channel" in notes
    assert edited(data, labels=PETS)[0] == edited(edited(data, labels=PETS)[0], labels=PETS)[0]


def test_a_file_or_trailer_of_another_use_stays():
    model = bases.TaskModel("", colour_classifier(), files={"labels.txt": b"mine"})
    data, _ = edited(model.build(), labels=PETS)
    assert list(files_of(data)) == ["labels.txt", "labels_2.txt"]
    assert files_of(data)["labels.txt"] == "mine"
    data, answer = edited(colour_classifier().build() + b"a signature", labels=PETS)
    assert b"a signature" in data
    assert list(files_of(data)) == ["labels.txt"]
    assert "without --mean and --std" in answer["notes"][0]


def test_damaged_metadata_is_replaced():
    g = colour_classifier()
    g.metadata("TFLITE_METADATA", b"nonsense, at some length")
    data, answer = edited(g.build(), labels=PETS)
    assert "is replaced" in answer["notes"][0]
    assert len(described(data)["output_tensor_metadata"]) == 1


def test_what_is_newer_than_our_schema_is_not_lost_in_silence():
    model = bases.TaskModel("", colour_classifier())
    entry = bases.make("TensorMetadata", content=bases.content("FeatureProperties"))
    entry.content.contentPropertiesType = 9
    with pytest.raises(tfa.ModelError, match="a Content that is newer than our schema"):
        edited(model.describe([], [entry]).build(), labels=PETS)


def test_labels_go_to_the_output_that_they_fit():
    def labelled(g):
        outputs = described(edited(g.build(), labels=PETS)[0])["output_tensor_metadata"]
        return [each.get("associated_files", [{}])[0].get("type") for each in outputs]

    assert labelled(with_outputs([1, 9, 4], [1, 9, 3])) == [None, "TENSOR_AXIS_LABELS"]
    g = with_outputs([1, 3])
    g.output(g.op("SOFTMAX", [g.graph.outputs[0]], beta=1.0))
    assert labelled(g) == [None, "TENSOR_AXIS_LABELS"]
    g = with_outputs([1, 5, 5, 3])
    inputs = [g.graph.outputs.pop(), g.constant("axis", np.int32(3))]
    g.output(g.op("ARG_MAX", inputs, [1, 5, 5], "INT32", output_type=2))
    assert labelled(g) == ["TENSOR_VALUE_LABELS"]


@pytest.mark.parametrize(
    ("g", "count", "message"),
    [
        (detector(), 4, "3 classes .* 4 labels .* background, remove it"),
        (with_outputs([1, 1001]), 1000, "1001 classes .* 1000 labels .* add a first line"),
        (with_outputs([1, 1]), 2, "1 class .* 2 labels .* single score"),
        (with_outputs([1, 7, 64]), 3, "64 classes .* 3 labels .* YOLO"),
        (with_outputs([1, 9, 4], [1, 9, 3]), 4, "3 classes .* 4 labels"),
        (with_outputs([1, 9, 4], [1, 9], [1, 9]), 9, "no output that its graph or metadata shows"),
        (with_outputs([1, 3], [1, 3]), 3, "several outputs"),
    ],
)
def test_labels_that_do_not_fit(g, count, message):
    with pytest.raises(tfa.ModelError, match=message):
        edited(g.build(), labels=[f"class {i}" for i in range(count)])


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"mean": 1}, "both mean and std"),
        ({"mean": 1, "std": 0}, "not be 0"),
        ({"mean": float("nan"), "std": 1}, "finite"),
        ({"mean": [1, 2], "std": [1, 2, 3]}, "mean has 2 values and std has 3"),
        ({"mean": [1, 2], "std": 1}, "last dimension of 3 .* 2 values"),
        ({"labels": ["a\nb", "c"]}, "one line each"),
    ],
)
def test_bad_choices(choices, message):
    with pytest.raises(ValueError, match=message):
        edited(colour_classifier().build(), **choices)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", ["cat\r\nguinea pig\r\nMöwe", "\n cat\t\r\rguinea pig \nMöwe\n\n"])
def test_label_file_as_people_save_it(tmp_path, encoding, text):
    (tmp_path / "names").write_bytes(text.encode(encoding))
    data, _ = edited(colour_classifier().build(), labels=tmp_path / "names")
    assert files_of(data) == {"labels.txt": "cat\nguinea pig\nMöwe\n"}


def test_label_file_is_not_guessed_at_or_replaced(tmp_path):
    path, model = tmp_path / "names", tfa.load(colour_classifier().build())
    path.write_bytes("\n".join(PETS).encode("latin-1"))
    with pytest.raises(ValueError, match=r"line 3 of .* is not UTF-8"):
        model.edit(tmp_path / "out.tflite", labels=path)
    with pytest.raises(OSError, match="Choose another name"):
        model.edit(path, labels=path)
    assert list(tmp_path.iterdir()) == [path]


def test_command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("in.tflite").write_bytes(detector((2, 0, 3, 1)).build())
    Path("names").write_text("cat\n\ndog\nfox\n")
    command = ["edit", "in.tflite", "out.tflite", "--labels", "names", "--mean", "-1", "0", "1"]
    assert main(command) == 2
    assert "both mean and std" in capsys.readouterr().err
    assert main([*command, "--std", "255"]) == 0
    screen = " ".join(capsys.readouterr().out.split())
    assert '0 "score", 1 "location", 2 "number of detections", 3 "category"' in screen
    assert "(value - [-1, 0, 1]) / [255, 255, 255]" in screen
    assert "Blank lines among the labels, left out: 1." in screen


def test_candidates_of_a_detector_are_not_flatly_called_classes(tmp_path):
    model = tfa.load(with_outputs([1, 9, 64]).build())
    with pytest.raises(tfa.ModelError, match="If it holds boxes too"):
        model.edit(tmp_path / "out.tflite", labels=PETS)
