"""Lists that are long enough to be written on several threads, and targets that run at once."""

import json
import re

import numpy as np
import pytest

import tflite_analyzer as tfa
from support.builder import GraphBuilder

OPS = 4200
TARGETS = ["litert", "micro", "xnnpack", "gpu", "ethos-u55-128"]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    """Float additions, which Ethos-U leaves, each of a constant that holds the op's index."""
    g = GraphBuilder()
    x = g.input("x", [1, 2])
    for i in range(OPS):
        x = g.op("ADD", [x, g.constant(f"layer_{i}/bias", np.float32([i, i]))])
    g.output(x)
    file = tmp_path_factory.mktemp("long") / "model.tflite"
    file.write_bytes(g.build())
    return file


def test_the_dump_has_each_op_in_order_on_its_own_line(cli, path):
    text = cli("dump", path, "--format", "json").stdout

    assert [op["index"] for op in json.loads(text)["subgraphs"][0]["operators"]] == [*range(OPS)]
    assert len(re.findall(r'^\{"index":\d+,"name":"ADD","version"', text, re.M)) == OPS


def test_weights_are_all_listed_and_indented_and_fold_on_the_screen(cli, path):
    text = cli("weights", path, "--json").stdout

    assert [each["mean"] for each in json.loads(text)["constants"]] == [*range(OPS)]
    assert text.count('\n    {\n      "subgraph": 0,') == OPS
    assert '\n    }\n  ],\n  "unread"' in text
    [row] = [line for line in cli("weights", path).stdout.splitlines() if "layer_*" in line]
    figures = [f"{f(np.arange(OPS)):.3g}" for f in (np.min, np.max, np.mean, np.std)]
    assert row.split()[-6:-2] == figures


def test_each_op_that_is_left_has_a_finding_and_the_screen_one_entry(cli, path):
    options = ["check", path, "--target", "ethos-u55-128"]

    findings = json.loads(cli(*options, "--json").stdout)["findings"]

    assert [each["place"] for each in findings] == [f"Op#{i} ADD" for i in range(OPS)]
    screen = cli(*options).stdout
    assert ": 1 warning" in screen
    assert "4,200 x ADD (Op#0-4199)" in screen


def test_targets_answer_together_as_they_do_alone(path):
    model = tfa.load(path)
    alone = [model.check(target) for target in TARGETS]

    together = model.check(TARGETS)

    for key in "targets", "findings":
        assert together[key] == [each for answer in alone for each in answer[key]]
