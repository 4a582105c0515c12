"""What `activations` says of each output, and the gates on that."""

import json

import numpy as np
import pytest

import tflite_analyzer as tfa
from support import corpus
from support.builder import GraphBuilder, quantized
from tflite_analyzer._activations.gates import Gates
from tflite_analyzer._activations.outputs import watch_outputs
from tflite_analyzer._runtime.inputs import Call, choose_signature

pytestmark = pytest.mark.no_sanitizer

X = np.random.default_rng(0).uniform(-9, 1, (8, 200)).astype(np.float32)


def logits(is_clipped=False):
    """Passes its input on, through int8 that ends at 0 if `is_clipped`."""
    g = GraphBuilder()
    x = g.op(
        "FULLY_CONNECTED",
        [g.input("x", [1, 200]), g.constant("w", np.eye(200, dtype="f")), None],
        name="logits",
    )
    if is_clipped:
        x = g.op("QUANTIZE", [x], dtype="INT8", quantization=quantized(1 / 16, 127))
        x = g.op("DEQUANTIZE", [x], dtype="FLOAT32", name="y")
    g.output(x)
    return g.build()


def watched(model, scores=()):
    opened = tfa.load(model)._opened
    return watch_outputs(Call(opened, choose_signature(opened, None)), scores)


def row_of(*samples, model=None):
    (output,) = watched(model or head(3, name="logits"))
    for values, expected in samples:
        output.add(np.array(values, float), np.array(expected, float))
    return output.row()


def head(width, then=(), name="y", shape=(1,), table=None):
    g = GraphBuilder()
    if table:
        rows = g.constant("table", np.ones((table, 4), "f"))
        x = g.op("GATHER", [rows, g.input("ids", list(shape), "INT32")], [*shape, 4])
    else:
        x = g.input("x", [*shape, 4])
    x = g.op(
        "FULLY_CONNECTED",
        [x, g.constant("w", np.ones((width, 4), "f")), None],
        [*shape, width],
        name=name,
    )
    for op in then:
        x = g.op(op, [x], [*shape, width], name=op)
    g.output(x)
    return g.build()


def test_a_good_snr_with_a_wrong_top_class(cli, save, tmp_path):
    np.save(tmp_path / "x.npy", X)
    args = ["activations", save(logits(True)), "--against", save(logits(), "float.tflite")]
    args += ["--inputs", tmp_path / "x.npy", "--min-snr", "20dB", "--min-agreement", "90%"]
    result = cli(*args, "--json")
    answer = json.loads(result.stdout)
    ours = np.minimum(np.rint(X * 16) / 16, 0)
    agreed = int((ours.argmax(1) == X.argmax(1)).sum())
    cosines = (ours * X).sum(1) / np.linalg.norm(ours, axis=1) / np.linalg.norm(X, axis=1)
    (row,) = answer["outputs"]
    assert row["snr_db"] == pytest.approx(
        10 * np.log10((X**2).sum() / ((ours - X) ** 2).sum()), abs=0.01
    )
    assert [row["cosine"], row["lowest_cosine"]] == pytest.approx([cosines.mean(), cosines.min()])
    assert (row["agreed"], row["choices"], answer["samples"]) == (agreed, 8, 8)
    assert [(b["name"], b["passes"]) for b in answer["budgets"]] == [
        ("snr", True),
        ("agreement", False),
    ]
    assert (result.returncode, answer["findings"][-1]["code"]) == (1, "budget-agreement")


def test_a_pass_is_shown_with_its_caveat(cli, save):
    path = save(logits())
    result = cli("activations", path, "--against", path, "--min-snr", 60, "--min-agreement", "100%")
    text = " ".join(result.stdout.split())
    assert result.returncode == 0
    assert "logits exact 1.0000 1.0000 4 of 4 (100.0%)" in text
    assert (
        "60 dB for 1 output, top-1 agreement of at least 100% for 1 output (on random inputs)"
        in text
    )


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (head(10, ["SOFTMAX", "QUANTIZE"]), "softmax"),
        (head(10, name="net/classifier/MatMul"), "name"),
        (head(10, ["LOGISTIC"], name="net/classifier/MatMul"), "name"),
        (head(1000), "imagenet"),
        (head(50, shape=(1, 6), table=50), "vocabulary"),
        (head(16, shape=(1, 6), table=50), None),
        (head(384), None),
        (head(4, name="net/classifier/box/MatMul"), None),
        (head(1000, ["L2_NORMALIZATION"]), None),
        (head(8, name="logits", shape=(1, 3, 8)), None),
        (head(1, name="logits"), None),
    ],
    ids=lambda each: "model" if isinstance(each, bytes) else str(each),
)
def test_what_counts_as_scores(model, expected):
    assert watched(model)[0].row()["scores_by"] == expected


def test_labels_show_scores(save, tmp_path):
    tfa.load(head(3)).edit(tmp_path / "out.tflite", labels=["a", "b", "c"])
    assert watched(tmp_path / "out.tflite")[0].row()["scores_by"] == "labels"


def test_the_user_can_name_scores():
    assert watched(head(8), "y")[0].row()["scores_by"] == "given"
    with pytest.raises(tfa.ProfileError, match=r"no output 'z'. Its outputs are \['y'\]"):
        watched(head(8), ["z"])


@pytest.mark.parametrize(
    ("values", "expected", "agreed", "choices"),
    [
        ([[0, 1, 0], [1, 0, 0]], [[0, 2, 1], [0, 2, 1]], 1, 2),
        ([1, 1, 0], [1, 2, 0], 0, 1),
        ([0, 1, 0], [2, 2, 0], 1, 1),
        ([np.nan, 0, 0], [2, 1, 0], 0, 1),
        ([0, 1, -np.inf], [0, 1, -np.inf], 1, 1),
        ([1, 0, 0], [1, 1, 1], 0, 0),
        ([1, 0, 0], [np.nan, 0, 0], 0, 0),
    ],
)
def test_ties_and_nan(values, expected, agreed, choices):
    row = row_of((values, expected))
    assert (row["agreed"], row["choices"]) == (agreed, choices)


def test_each_sample_of_a_dynamic_batch_has_its_cosine():
    g = GraphBuilder()
    g.output(g.input("x", [1, 2], shape_signature=[-1, 2]))
    row = row_of(([[9, 0], [1, 0]], [[9, 0], [0, 1]]), model=g.build())
    assert (row["cosine"], row["lowest_cosine"]) == (0.5, 0)


@pytest.mark.parametrize(
    ("gates", "row", "code"),
    [
        (Gates(min_snr=0), lambda: row_of(([0, 0, 0], [1, 2, 3])), None),
        (Gates(min_snr=1), lambda: row_of(([0, 0, 0], [1, 2, 3])), "budget-snr"),
        (Gates(min_snr=-99), lambda: row_of(([np.nan, 2, 3], [1, 2, 3])), "budget-snr"),
        (Gates(min_snr=0), lambda: row_of(([1, 2], [1, 2, 3])), "budget-unproven"),
        (Gates(min_agreement=0), row_of, "budget-unproven"),
        (Gates(min_agreement=0), lambda: row_of(([1, 1, 1], [1, 1, 1])), "budget-unproven"),
        (
            Gates(min_agreement=0),
            lambda: row_of(([1, 2], [1, 2]), model=head(2)),
            "budget-unproven",
        ),
    ],
)
def test_what_cannot_be_measured_does_not_pass(gates, row, code):
    answer = {"outputs": [row()], "findings": [], "random_inputs": [], "subgraph": 0}
    gates.hold(answer)
    assert [each["code"] for each in answer["findings"]] == ([code] if code else [])
    assert [each["passes"] for each in answer["budgets"]] == [not code]


def test_a_gate_holds_outputs_against_outputs():
    """The logits are equal, but the reference goes on to a softmax."""
    answer = tfa.load(head(8)).activations(head(8, ["SOFTMAX"]), min_snr=20)
    assert [each["code"] for each in answer["findings"]] == ["budget-unproven"]


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (["--min-snr", "20"], "go with --against"),
        (["--against", corpus.EXAMPLE, "--min-snr", "nan"], "such as 20"),
        (["--against", corpus.EXAMPLE, "--min-agreement", "0.9"], "such as 5%"),
        (["--against", corpus.EXAMPLE, "--min-agreement", "101%"], "at most 100%"),
    ],
)
def test_bad_usage(cli, args, said):
    result = cli("activations", corpus.EXAMPLE, *args)
    assert result.returncode == 2
    assert said in result.stderr


@pytest.mark.parametrize(
    "bad", [{"min_snr": float("nan")}, {"min_snr": "20"}, {"min_agreement": 95}]
)
def test_bad_limits_in_python(bad):
    with pytest.raises(ValueError, match="must be"):
        tfa.load(head(2)).activations(head(2), **bad)
