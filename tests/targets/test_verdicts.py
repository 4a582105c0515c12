"""Verdicts by signature, wrong values, and the budget on the delegated share."""

import json

import numpy as np
import pytest

import tflite_analyzer as tfa
from support.builder import GraphBuilder, quantized
from support.corpus import shared


def dense(g, x, width=4):
    weights = g.constant("w", np.ones((width, g.tensors[x].shape[-1]), np.float32))
    return g.op("FULLY_CONNECTED", [x, weights, None], shape=[1, width], keep_num_dims=False)


def flex(g, x):
    return g.custom("FlexReluGrad", [x, x])


def misfit(g, x):
    return g.op("RESHAPE", [x, g.constant("shape", np.int32([5]))], shape=[5])


def refused_type(g, x):
    return g.op("CEIL", [g.op("CAST", [x], dtype="INT32")])


def too_new(g, x):
    return g.op("ABS", [x], version=99)


def infer_and_train(fault):
    infer = GraphBuilder()
    train = infer.subgraph("train")
    infer.output(dense(infer, infer.input("x", [1, 4])))
    train.output(fault(train, train.input("x", [1, 4])))
    infer.signature("infer")
    train.signature("train")
    return infer.build()


def runs(data, key):
    from ai_edge_litert.interpreter import Interpreter

    try:
        Interpreter(model_content=data).get_signature_runner(key)(x=np.ones((1, 4), np.float32))
    except (RuntimeError, ValueError):
        return False
    return True


@pytest.mark.parametrize(
    ("fault", "spares_infer"),
    [(flex, True), (misfit, True), (refused_type, True), (too_new, False)],
)
def test_a_signature_is_blocked_where_litert_fails_it(fault, spares_infer):
    data = infer_and_train(fault)
    model = tfa.load(data)
    (whole,) = model.check("litert")["targets"]
    assert whole["verdict"] == "blocked"
    live = {key: runs(data, key) for key in ("infer", "train")}
    assert live == {"infer": spares_infer, "train": False}
    assert {each["key"]: each["verdict"] != "blocked" for each in whole["signatures"]} == live
    for key, does_run in live.items():
        (alone,) = model.check("litert", signature=key)["targets"]
        assert (alone["verdict"] == "no known blocker") == does_run
        assert [each["key"] for each in alone["signatures"]] == [key]


def test_the_command_names_the_signature_that_fails(cli, save):
    path = save(infer_and_train(flex))
    result = cli("check", path, "--target", "litert")
    assert result.returncode == 1
    assert 'litert: blocked in "train"' in result.stdout
    assert 'Nothing stops "infer"' in result.stdout
    assert cli("check", path, "--target", "litert", "--signature", "infer").returncode == 0
    assert cli("check", path, "--target", "litert", "--signature", "train").returncode == 1
    unknown = cli("check", path, "--signature", "test")
    assert (unknown.returncode, "infer, train" in unknown.stderr) == (2, True)


def test_a_fault_in_a_branch_belongs_to_the_signature_that_calls_it():
    infer = GraphBuilder()
    train, branch = infer.subgraph("train"), infer.subgraph("branch")
    infer.output(dense(infer, infer.input("x", [1, 4])))
    branch.output(flex(branch, branch.input("x", [1, 4])))
    operands = [train.input("go", [1], "BOOL"), train.input("x", [1, 4])]
    both = {"then_subgraph_index": branch.index, "else_subgraph_index": branch.index}
    train.output(train.op("IF", operands, [1, 4], "FLOAT32", **both))
    infer.signature("infer")
    train.signature("train")
    (target,) = tfa.load(infer.build()).check("litert")["targets"]
    assert [each["verdict"] for each in target["signatures"]] == ["no known blocker", "blocked"]


def test_micro_runs_no_signature_but_the_first():
    model = tfa.load(infer_and_train(dense))
    assert model.check("micro", signature="infer")["findings"] == []
    assert [f["code"] for f in model.check("micro", signature="train")["findings"]] == [
        "micro-signature"
    ]


def test_a_delegate_is_judged_by_the_signature_alone():
    model = tfa.load(infer_and_train(lambda g, x: g.op("CEIL", [x])))
    (whole,) = model.check("gpu")["targets"]
    assert [each["verdict"] for each in whole["signatures"]] == [
        "no known blocker",
        "falls back to the CPU",
    ]
    assert model.check("gpu", strict=True, signature="infer")["findings"] == []


def halving_reshape():
    g = GraphBuilder()
    x = g.input("x", [1, 4], "INT16", quantization=quantized(0.5))
    shape = g.constant("shape", np.int32([4]))
    g.output(g.op("RESHAPE", [x, shape], [4], quantization=quantized(0.25)))
    return g.build()


@pytest.mark.parametrize("target", ["litert", "micro", "xnnpack", "all"])
def test_wrong_values_fail_the_check(cli, save, target):
    path = save(halving_reshape())
    screen = cli("check", path, "--target", target)
    assert screen.returncode == 1
    assert "no known blocker" not in screen.stdout.partition("\n  gpu")[0]
    assert "wrong-values]" in screen.stdout
    answer = json.loads(cli("check", path, "--target", target, "--json").stdout)
    assert answer["targets"][0]["verdict"] == "wrong values"


def cut_in_two(between):
    """64 MACs, an op that the GPU delegate refuses, and 16 MACs in fewer ops."""
    g = GraphBuilder()
    x = g.op("ABS", [dense(g, g.input("x", [1, 16]))])
    g.output(dense(g, between(g, x)))
    return g.build()


def errors(data, share):
    findings = tfa.load(data).check("gpu", min_delegated=share)["findings"]
    return [each["code"] for each in findings if each["severity"] == "error"]


def test_the_delegated_share_is_held_to_its_budget(cli, save):
    data = cut_in_two(lambda g, x: g.op("CEIL", [x]))
    assert (errors(data, 0.8), errors(data, 0.801)) == ([], ["budget-delegated"])
    result = cli("check", save(data), "--target", "gpu", "--min-delegated", "95%")
    assert result.returncode == 1
    assert "80% of its counted MACs are delegated, under the budget of 95%" in " ".join(
        result.stdout.split()
    )
    assert "gpu: partly delegated" in result.stdout


def test_a_share_that_leaves_out_a_custom_op_proves_nothing():
    assert errors(cut_in_two(lambda g, x: g.custom("Mine", [x])), 0.5) == ["budget-unproven"]


def test_a_share_needs_a_delegate_and_a_range(cli, save):
    path = save(halving_reshape())
    assert cli("check", path, "--min-delegated", "95%").returncode == 2
    assert cli("check", path, "--target", "gpu", "--min-delegated", "101%").returncode == 2


def test_no_change_is_said_to_lose():
    """Taking the CEIL would make the longer and lighter half the one that is delegated."""
    g = GraphBuilder()
    x = dense(g, g.input("x", [1, 64]))
    x = g.op("ABS", [g.op("ABS", [x])])
    x = g.op("ROUND", [x])
    g.output(dense(g, g.op("ABS", [g.op("CEIL", [g.op("ABS", [x])])])))
    (target,) = tfa.load(g.build()).check("gpu")["targets"]
    gains = {cause["type"]: cause["mac_share_gain"] for cause in target["causes"]}
    assert gains["CEIL"] == 0


def test_plain_check_passes_what_only_litert_refuses_if_micro_runs_it(cli):
    path = shared("models/tflm_person_detect.tflite")
    assert cli("check", path).returncode == 0
    assert cli("check", path, "--target", "litert").returncode == 1
