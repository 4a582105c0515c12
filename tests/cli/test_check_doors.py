"""The command, `Model.check` and `Bundle.check` give one answer, with one meaning of a bound."""

import json

import numpy as np
import pytest

import tflite_analyzer as tfa
from support.builder import GraphBuilder
from support.containers import zipped

pytestmark = pytest.mark.no_sanitizer


def layer(key=None, custom=None, shape=(1, 2, 10), dynamic=None, then=None):
    g = GraphBuilder()
    x = g.input("x", list(shape), shape_signature=dynamic)
    w = g.constant("w", np.ones((10, 10), np.float32))
    y = g.op("FULLY_CONNECTED", [x, w, None], list(shape), keep_num_dims=True)
    g.output(g.custom(custom, [y]) if custom else y)
    if key:
        g.signature(key)
    if then:
        other = g.subgraph()
        w = other.constant("w", np.ones((10, 10), np.float32))
        other.output(other.op("FULLY_CONNECTED", [other.input("x", [1, 10]), w, None]))
        other.signature(then)
    return g.build()


def without_files(answer):
    """The command's answer as the API gives it."""
    return {
        key: [{"member": None} | {k: v for k, v in row.items() if k != "file"} for row in rows]
        for key, rows in answer.items()
    }


def test_a_damaged_member_is_reported_beside_the_good_one(cli, save):
    path = save(zipped({"good.tflite": layer(), "cut.tflite": layer()[:200]}), "m.zip")
    result = cli("check", path, "--target", "gpu", "--max-size", "1", "--json")
    answer = tfa.load_bundle(path).check("gpu", max_size=1)
    assert result.returncode == 2
    assert without_files(json.loads(result.stdout)) == answer
    assert [each["member"] for each in answer["files"] if each["unreadable"]] == ["cut.tflite"]
    assert [each["member"] for each in answer["targets"]] == ["good.tflite"]
    assert {(each["member"], each["code"]) for each in answer["findings"]} == {
        (None, "budget-size"),
        ("good.tflite", "budget-size"),
        ("cut.tflite", "bundle-member"),
    }


def test_a_plain_model_is_a_bundle_of_one(cli, save):
    path = save(layer(custom="Mine"))
    result = cli(
        "check", path, "--target", "gpu", "--max-macs", "9", "--min-delegated", "1%", "--json"
    )
    asked = {"targets": "gpu", "max_macs": 9, "min_delegated": 0.01}
    own = tfa.load(path).check(**asked)
    assert result.stdout.startswith('{\n  "files"')
    assert [(each["name"], each.get("target")) for each in own["budgets"]] == [
        ("macs", None),
        ("delegated", "gpu"),
    ]
    for answer in (json.loads(result.stdout), tfa.load_bundle(path).check(**asked)):
        for key, rows in own.items():
            assert [
                {k: row[k] for k in row.keys() - {"file", "member"}} for row in answer[key]
            ] == rows


def test_a_member_without_the_signature_is_checked_whole(cli, save):
    path = save(zipped({"a.tflite": layer("big", then="small"), "b.tflite": layer()}), "m.zip")
    result = cli("check", path, "--signature", "small", "--max-macs", "200", "--json")
    answer = tfa.load_bundle(path).check(signature="small", max_macs=200)
    assert (result.returncode, without_files(json.loads(result.stdout))) == (0, answer)
    assert [each["value"] for each in answer["budgets"]] == [100, 200]
    assert cli("check", path, "--max-macs", "200").returncode == 1
    assert cli("check", path, "--signature", "none").returncode == 2
    with pytest.raises(tfa.ModelError, match="has no signature 'none'"):
        tfa.load_bundle(path).check(signature="none")


@pytest.mark.parametrize(
    ("model", "bounds"),
    [
        (layer(), []),
        (layer(dynamic=[-1, 2, 10]), []),
        (layer(custom="TFLite_Detection_PostProcess"), []),
        (layer(dynamic=[1, -1, 10]), ["macs"]),
        (layer(custom="Mine"), ["macs", "parameters"]),
    ],
    ids=["plain", "batch", "detection", "dynamic", "custom"],
)
def test_a_lower_bound_has_one_meaning(cli, save, model, bounds):
    opened, is_bound = tfa.load(model), "macs" in bounds
    assert opened.summary()["lower_bounds"] == opened.cost()["lower_bounds"] == bounds
    assert opened.check(max_macs=999)["budgets"][0]["is_lower_bound"] == is_bound
    for command in (["summary"], ["cost"], ["check", "--max-macs", "9"]):
        assert ("at least 200" in cli(*command, save(model)).stdout) == is_bound


def test_an_unproven_arena_fails_the_check_and_does_not_block_the_model(cli, save):
    g = GraphBuilder()
    g.output(g.op("RELU", [g.input("x", [1024])]))
    g.metadata("OfflineMemoryAllocation", np.array([1, 0, 3, 0, 0, 0], np.int32))
    for arena, verdict in ((1 << 20, "no known blocker"), (1024, "blocked")):
        result = cli("check", save(g.build()), "--arena", arena, "--json")
        assert result.returncode == 1
        assert json.loads(result.stdout)["targets"][0]["verdict"] == verdict
