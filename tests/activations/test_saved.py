"""The saved result of `activations`, and the page that shows it."""

import json

import numpy as np
import pytest

import tflite_analyzer as tfa
from support.builder import GraphBuilder
from support.corpus import EXAMPLE
from tflite_analyzer._activations.saved import write_saved

pytestmark = pytest.mark.no_sanitizer


@pytest.fixture(scope="module")
def saved():
    g = GraphBuilder()
    g.output(g.op("MUL", [g.input("x", [4]), g.constant("k", np.float32(1e6))]))
    model = tfa.load(g.build())
    return g.build(), write_saved(model._opened, model.activations(model))


@pytest.mark.long
def test_the_page_takes_what_the_command_saved(cli, tmp_path):
    file = tmp_path / "saved.json"
    shown = cli("activations", EXAMPLE, "--against", EXAMPLE, "--json", "--save", file).stdout
    content = json.loads(file.read_text())
    assert (content["format_version"], content["activations"]) == (1, json.loads(shown))
    assert '"Added loss"' in cli("html", EXAMPLE, "-", "--activations", file).stdout
    assert "is the input" in cli("html", EXAMPLE, file, "--activations", file).stderr


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"notes"', "", "not a whole saved result"),
        ("tflite-analyzer activations", "other", "not a whole saved result"),
        ('"format_version": 1', '"format_version": 2', "not in version 1"),
        ('"model_sha256": "', '"model_sha256": "0', "of another model"),
        ('"op": 0', '"op": 1', "is damaged"),
        ('"subgraph": 0', '"subgraph": 3', "is damaged"),
        ('"Infinity"', '"high"', "is damaged"),
        ('"Infinity"', '"NaN"', "is damaged"),
        ('"nans": 0', '"nans": []', "is damaged"),
        ('"findings"', '"lost"', "is damaged"),
        ('"warning"', '"grave"', "is damaged"),
    ],
)
def test_a_bad_file_is_explained(cli, save, saved, old, new, message):
    data, text = saved
    file = save(text.replace(old, new).encode(), "saved.json")
    result = cli("html", save(data), "-", "--activations", file)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr
    assert "--save" in result.stderr
