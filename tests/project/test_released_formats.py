"""What version 0.1.0 saved still reads, and its keys keep their values. New keys may be added.

That version wrote the files in `released`, from the model below. Never write them again.
"""

import json
from pathlib import Path

import numpy as np
import pytest

from support.builder import GraphBuilder, quantized
from support.containers import zipped

RELEASED = Path(__file__).with_name("released")


def build_model():
    g = GraphBuilder()
    x = g.input("x", [1, 4], "INT8", quantization=quantized(0.5))
    values = np.arange(8, dtype=np.int8).reshape(2, 4)
    w = g.constant("dense/w", values, quantization=quantized([0.5, 0.25]))
    y = g.op("FULLY_CONNECTED", [x, w, None], [1, 2], quantization=quantized(1.0), name="dense/y")
    g.output(g.op("SIGN", [g.op("DEQUANTIZE", [y], dtype="FLOAT32")], name="sign"))
    g.signature()
    return zipped({"labels.txt": b"cat\ndog\n"}, before=g.build())


@pytest.fixture
def model(save):
    return save(build_model())


def released(name):
    return json.loads((RELEASED / name).read_text("utf-8"))


def without_new_keys(now, then):
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: without_new_keys(now[key], then[key]) for key in now if key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(without_new_keys, now, then))
    return now


def test_a_saved_run_gives_the_same_profile(cli, model):
    now = json.loads(cli("profile", model, "--from", RELEASED / "run.tsv", "--json").stdout)
    then = released("profile.json")
    # That version did not tie the Convert kernel to its DEQUANTIZE, and its note said so.
    then["ops"][1] |= {"calls": 1, "estimate": False}
    then["by_type"][2]["estimate"] = False
    del then["notes"]
    assert without_new_keys(now, then) == then


def test_the_json_report(cli, model):
    now, then = json.loads(cli("dump", model, "--format", "json").stdout), released("report.json")
    assert without_new_keys(now, then) == then


def test_the_extract_index(cli, model, tmp_path):
    assert cli("extract", model, tmp_path / "out").returncode == 0
    now, then = json.loads((tmp_path / "out/index.json").read_bytes()), released("index.json")
    assert without_new_keys(now, then) == then


def test_saved_activations_reach_the_page(cli, model):
    result = cli("html", model, "-", "--activations", RELEASED / "activations.json")
    assert result.returncode == 0
    assert '"Added loss"' in result.stdout
    assert released("activations.json")["activations"]["backend"] in result.stdout
