"""A finding that names a `fix` command is gone after that command."""

import json
import shlex

import numpy as np
import pytest

import tflite_analyzer as tfa
from support import corpus, zoo
from support.builder import GraphBuilder, quantized

TARGETS = ["litert:2.4", "xnnpack", "gpu", "gpu:mldrift", "micro", "ethos-u55-128"]
COMMAND = "tflite-analyzer fix MODEL OUT --target "


def kinds(data, findings):
    graphs = tfa.load(data).subgraphs
    return {
        (
            each["code"],
            each["op"] is not None and graphs[each["subgraph"]].operators[each["op"]].name,
        )
        for each in findings
    }


def kept_promises(data, output):
    """Holds each promise against the result of its command, and counts them."""
    promised = {}
    for finding in tfa.load(data).check(TARGETS)["findings"]:
        if finding["fix"]:
            promised.setdefault(finding["fix"], []).append(finding)
    for command, findings in promised.items():
        target, *flags = shlex.split(command.removeprefix(COMMAND))
        tfa.load(data).fix(output, target, inexact=flags == ["--inexact"])
        result = output.read_bytes()
        left = kinds(result, tfa.load(result).check([target])["findings"])
        assert not kinds(data, findings) & left, command
    return len(promised)


@pytest.mark.parametrize("step", [160, pytest.param(1, marks=pytest.mark.long)])
def test_promises_hold_in_the_zoo(step, tmp_path):
    models = [g for family in zoo.FAMILIES for _, g in zoo.models(family)]
    assert sum(kept_promises(g.build(), tmp_path / "out") for g in models[::step]) > 0


@pytest.mark.long
@pytest.mark.parametrize("path", corpus.MODELS, ids=lambda path: path.stem)
def test_promises_hold_in_the_corpus(path, tmp_path):
    kept_promises(path.read_bytes(), tmp_path / "out")


def half_weights():
    """TFLite Micro cannot read the float16 weights, and has no kernel for the last op."""
    g = GraphBuilder()
    x = g.input("x", [1, 4])
    weights = g.op("DEQUANTIZE", [g.constant("w", np.ones((1, 4), np.float16))], [1, 4], "FLOAT32")
    g.output(g.custom("Mine", [g.op("ADD", [x, weights])]))
    return g.build()


@pytest.fixture
def path(tmp_path):
    (tmp_path / "m.tflite").write_bytes(half_weights())
    return str(tmp_path / "m.tflite")


@pytest.mark.parametrize("target", ["micro", "all"])
def test_only_what_is_cured_names_the_command(run_cli, path, target):
    findings = json.loads(run_cli("check", path, "--target", target, "--json").stdout)["findings"]
    fixes = {each["code"]: each["fix"] for each in findings if each["target"] == "micro"}
    assert fixes == {"micro-type": COMMAND + "micro", "micro-missing-op": None}
    screen = " ".join(run_cli("check", path, "--target", target).stdout.split())
    assert screen.count(f"`{COMMAND}micro` cures") == 1


def test_a_fault_of_the_file_itself_names_the_command(run_cli, save, tmp_path):
    g = GraphBuilder()
    x = g.input("x", [4], "INT8", quantization=quantized(0.5, axis=3))
    g.output(g.op("RELU", [x], quantization=quantized(0.5)))
    [finding] = tfa.load(g.build()).check(["micro", "litert"])["findings"]
    assert (finding["target"], finding["fix"]) == (None, COMMAND + "litert")
    screen = " ".join(run_cli("check", save(g.build()), "--target", "litert").stdout.split())
    assert f"`{COMMAND}litert` cures this" in screen
    assert kept_promises(g.build(), tmp_path / "out") > 0


def test_nothing_is_promised_for_shapes_that_the_command_lacks(run_cli, path):
    result = run_cli("check", path, "--target", "micro", "--input-shape", "2,4")
    assert "micro-type" in result.stdout
    assert COMMAND not in result.stdout


def test_inexact_is_named_only_where_it_is_needed():
    model = tfa.load(corpus.model("support_mobilenet_v1_0.25_224_quant"))
    fixes = {each["fix"] for each in model.check(["micro"])["findings"] if each["target"]}
    assert fixes == {COMMAND + "micro --inexact"}
