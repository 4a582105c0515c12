"""The targets for MediaPipe Tasks, against the real package."""

import numpy as np
import pytest

import tflite_analyzer as tfa
from support import corpus
from support.builder import quantized
from support.isolated import fill_heap
from support.judges import mediapipe_agreement as agreement
from support.judges import mediapipe_tasks
from support.task_models import bases
from support.task_models.bases import TaskModel, image_metadata, unit

CLASSIFIER = "image-classifier"


def classifier(shape=(1, 4, 4, 3), dtype="FLOAT32", task=CLASSIFIER):
    """It has three classes: the first three values of its input."""
    model = TaskModel(task)
    g, scale = model.g, quantized(1 / 128) if dtype == "INT8" else None
    x = bases.reshaped(g, g.input("image", list(shape), dtype, quantization=scale), [1, -1])
    g.tensors[x].shape = [1, int(np.prod(shape))]
    limits = [g.constant("limit", np.int32(each)) for each in ([0, 0], [1, 3])]
    g.output(g.op("SLICE", [x, *limits], [1, 3], quantization=scale))
    return model.describe([image_metadata()], [model.labelled("scores", 3)])


def detector(outputs):
    made = (bases.generated("object-detector", np.random.default_rng(i)) for i in range(20))
    return next(each for each in made if len(each.g.graph.outputs) == outputs)


def bare(model):
    model.metadata, model.files = None, {}
    return model


def without_files(model):
    model.files = {}
    return model


def misnamed(model):
    ports = model.about.outputTensorMetadata
    ports.append(ports.pop(0))
    return model


def swapped(model):
    swap = {"category": "score", "score": "category"}
    ports = {port.name: port for port in model.about.outputTensorMetadata}
    model.about.outputTensorMetadata = [ports[swap.get(name, name)] for name in ports]
    return model


def with_labels(text):
    model = classifier()
    model.files["labels.txt"] = text
    return model


def with_signatures():
    model = classifier()
    model.g.signature("first")
    model.g.signature("second")
    return model


def normalized(mean, std):
    model = classifier()
    options = unit("NormalizationOptions", mean=mean, std=std)
    model.about.inputTensorMetadata[0].processUnits = [options]
    return model


def disagreements(rows):
    """MediaPipe reads metadata that is not there unchecked, and crashes only now and then."""

    def is_foreseen(row):
        warns = any("may crash" in each["message"] for each in row.target["findings"])
        return warns and "The process died" in (row.error or "")

    wrong = [row for row in rows if row.result not in ("runs", "refused") and not is_foreseen(row)]
    return [(row.case, row.result, row.target["first_cause"], row.error) for row in wrong]


def test_a_slice_of_changed_models_agrees():
    rows = agreement.compare(list(agreement.generated_cases(0))[::13])
    assert disagreements(rows) == []
    assert {row.result for row in rows} == {"runs", "refused"}


@pytest.mark.long
@pytest.mark.parametrize("seed", range(6))
def test_changed_models_agree(seed, monkeypatch):
    fill_heap(monkeypatch, 0)  # calibration also reads the slots that hold no detection
    assert disagreements(agreement.compare(agreement.generated_cases(seed))) == []


def test_lines_are_counted_as_mediapipe_does():
    fitting = [b"a\rb\rc", b"a\r\nb\r\nc\r\n\r\n", b"a\n\nc", b"a\x0cb\nc\nd"]
    others = [b"a\nb\nc\n\n\n", b"a\n\rb\nc", b""]
    rows = agreement.compare((repr(text), with_labels(text)) for text in fitting + others)
    assert [row.result for row in rows] == ["runs"] * 4 + ["refused"] * 3


def test_all_faults_are_listed_and_the_apps_error_is_first():
    model = classifier(dtype="INT8")
    model.files["labels.txt"] = b"a\nb"
    findings = agreement.answer(CLASSIFIER, model.build())["findings"]
    codes = ["mediapipe-input", "mediapipe-output", "mediapipe-labels"]
    assert [each["code"] for each in findings] == codes
    assert 'output 0 has 3 scores, and "labels.txt" has 2 labels' in findings[2]["message"]


IO = ["--input-type", "float32", "--output-type", "float32"]
SCALING = ["--mean", "127.5", "--std", "127.5"]
REMEDIES = {
    "int8": (lambda: classifier(dtype="INT8"), IO),
    "channels first": (lambda: classifier((1, 3, 5, 5)), ["--channels-last"]),
    "signatures": (with_signatures, ["--signature", "first"]),
    "no metadata": (lambda: bare(classifier()), SCALING),
    "no metadata for an embedder": (lambda: bare(classifier(task="image-embedder")), SCALING),
    "std of 0": (lambda: normalized([0.0], [0.0]), SCALING),
    "by channel": (lambda: normalized([1.0, 2.0, 3.0], [1.0] * 3), ["--mean", "0", "--std", "1"]),
    "two labels": (lambda: with_labels(b"a\nb"), ["--labels"]),
    "no labels packed": (lambda: without_files(classifier()), ["--labels"]),
    "empty labels": (lambda: with_labels(b""), ["--labels"]),
    "outputs misnamed": (lambda: misnamed(detector(4)), ["--labels"]),
    "classes for scores": (lambda: swapped(detector(4)), ["--labels"]),
    "bare detector": (lambda: bare(detector(4)), ["--labels"]),
}


@pytest.mark.parametrize("case", REMEDIES)
def test_the_command_in_a_remedy_works(case, cli, save, tmp_path):
    build, flags = REMEDIES[case]
    model, out = build(), tmp_path / "out.tflite"
    findings = agreement.answer(model.task, model.build())["findings"]
    remedies = " ".join(each["remedy"] for each in findings)
    assert all(flag in remedies for flag in flags if flag.startswith("--"))
    if flags == ["--labels"]:
        names = build_labels(model)
        flags = [*flags, save(names, "labels.txt"), *(SCALING if "--mean" in remedies else [])]
    assert cli("edit", save(model.build()), out, *flags).returncode == 0
    before, after = mediapipe_tasks.run((model.task, m) for m in (model.build(), out.read_bytes()))
    assert before != after
    assert after.error is None
    assert agreement.answer(model.task, out.read_bytes())["findings"] == []


def build_labels(model):
    return b"a\nb\nc\n" if model.task == CLASSIFIER else detector(4).files["labels.txt"]


def test_labels_are_no_remedy_for_outputs_of_the_wrong_shape():
    model = detector(4)
    outputs = model.g.graph.outputs
    outputs[0] = bases.reshaped(model.g, outputs[0], [1, 1, *model.g.tensors[outputs[0]].shape])
    (finding,) = agreement.answer(model.task, model.build())["findings"]
    assert finding["code"] == "mediapipe-output"
    assert "--labels" not in finding["remedy"]


def test_scores_that_are_taken_for_classes_are_wrong_values():
    model = detector(4)
    sound = model.build()
    swapped(model)
    assert agreement.answer(model.task, model.build())["verdict"] == "wrong values"
    right, wrong = mediapipe_tasks.run((model.task, m) for m in (sound, model.build()))
    assert wrong.error is None
    assert wrong.scores != right.scores
    assert all(score == int(score) for score in wrong.scores)


def test_a_mask_of_integers_is_wrong_values():
    model = bases.generated("image-segmenter", np.random.default_rng(0))
    model.g.graph.outputs[0] = model.g.op("CAST", model.g.graph.outputs, dtype="INT32")
    assert agreement.answer(model.task, model.build())["verdict"] == "wrong values"


@pytest.mark.long
def test_mediapipes_own_ops_are_no_fault():
    path = corpus.model("mediapipe_face_landmark_with_attention")
    assert tfa.load(path).check("litert")["targets"][0]["verdict"] == "blocked"
    model = bases.loaded("image-embedder", path.read_bytes())
    model.describe([image_metadata()], None)
    assert [row.result for row in agreement.compare([("face", model)])] == ["runs"]


def test_they_are_not_in_all():
    targets = tfa.load(classifier().build()).check("all")["targets"]
    assert not [each for each in targets if "mediapipe" in each["target"]]


def test_fix_keeps_the_files_and_claims_no_cure_of_a_demand(cli, save, tmp_path):
    model, out = with_labels(b"a\nb"), tmp_path / "out.tflite"
    result = cli("fix", save(model.build()), out, "--target", f"mediapipe:{CLASSIFIER}")
    assert result.returncode == 1
    findings = agreement.answer(CLASSIFIER, out.read_bytes())["findings"]
    assert [each["code"] for each in findings] == ["mediapipe-labels"]
    assert " fix " not in findings[0]["remedy"]


@pytest.mark.parametrize("task", mediapipe_tasks.TASKS)
def test_damaged_metadata_and_zips_get_an_answer(task):
    model = bases.generated(task, np.random.default_rng(1))
    data, random = model.build(), np.random.default_rng(0)
    metadata = bases.packed(model.metadata, b"M001")
    start = data.index(metadata)
    places = [*range(start, start + len(metadata)), *range(data.index(b"PK\3\4"), len(data))]
    verdicts = set()
    for place in random.choice(places, 100):
        damaged = bytearray(data)
        damaged[place] = random.choice([0, 4, 255])
        verdicts.add(agreement.answer(task, bytes(damaged))["verdict"])
    assert {"no known blocker", "blocked"} <= verdicts
