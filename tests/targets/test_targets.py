"""What all targets share: partitions, verdicts, the command, the text report and the overlays."""

import json
import random

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

import tflite_analyzer as tfa
from support.builder import GraphBuilder


def chain(*ops):
    """Ops in a row. A name in lower case is a custom op, which no delegate takes."""
    g = GraphBuilder()
    x = g.input("x", [1, 4])
    for op in ops:
        x = g.custom(op, [x]) if op.islower() else g.op(op, [x])
    g.output(x)
    return g.build()


SPLIT = chain("RELU", "mine", "RELU", "RELU", "mine")


def only_target(data, target, **options):
    return tfa.load(data).check([target], **options)["targets"][0]


@pytest.mark.parametrize("seed", range(20))
def test_partitions_agree_with_litert(seed):
    rng = random.Random(seed)
    g = GraphBuilder()
    tensors = [g.input("x", [1, 4])]
    for _ in range(30):
        op, arity = rng.choice([("ADD", 2), ("RELU", 1), ("ADD_N", 2)])
        tensors.append(g.op(op, [rng.choice(tensors[-6:]) for _ in range(arity)]))
    g.output(*tensors[1:])
    data = g.build()
    interpreter = Interpreter(model_content=data)
    interpreter.allocate_tensors()
    names = [op["op_name"] for op in interpreter._get_ops_details()]
    assert only_target(data, "xnnpack")["partitions"] == names.count("DELEGATE") > 0


def test_gpu_takes_only_the_largest_partition():
    answer = tfa.load(SPLIT).check(["xnnpack", "gpu"])
    xnnpack, gpu = answer["targets"]
    assert (xnnpack["partitions"], xnnpack["subgraphs"][0]["delegated_ops"]) == (2, [0, 2, 3])
    assert gpu["subgraphs"] == [
        {"ops": 5, "delegated_ops": [2, 3], "partitions": 1, "candidate_partitions": 2}
    ]
    assert gpu["verdict"] == "falls back to the CPU"
    assert [(f["op"], f["code"]) for f in answer["findings"] if f["target"] == "gpu"] == [
        (0, "gpu-partition"),
        (1, "gpu-fallback"),
        (4, "gpu-fallback"),
    ]


def test_float16_weights_do_not_make_a_partition_larger():
    g = GraphBuilder()
    x = g.input("x", [1, 4])
    weights = [g.constant(name, np.ones((1, 4), np.float16)) for name in "abc"]
    a, b, c = (g.op("DEQUANTIZE", [w], dtype="FLOAT32") for w in weights)
    x = g.custom("mine", [g.op("RELU", [x]), a, b, c])
    g.output(g.op("RELU", [g.op("RELU", [x])]))
    assert only_target(g.build(), "gpu")["subgraphs"][0]["delegated_ops"] == [5, 6]


def test_share_of_macs():
    g = GraphBuilder()
    x = g.input("x", [1, 4])
    x = g.op("FULLY_CONNECTED", [x, g.constant("a", np.ones((4, 4), np.float32)), None])
    x = g.op("RELU", [g.custom("mine", [x])])
    w = g.constant("b", np.ones((12, 4), np.float32))
    g.output(g.op("FULLY_CONNECTED", [x, w, None], shape=[1, 12]))
    assert only_target(g.build(), "gpu")["mac_share"] == 48 / 64
    assert only_target(SPLIT, "gpu")["mac_share"] is None


def test_every_op_has_its_warning_and_strict_makes_it_an_error(cli, save):
    path = save(chain(*["mine"] * 500))
    result = cli("check", path, "--target", "xnnpack", "--json")
    findings = [f for f in json.loads(result.stdout)["findings"] if f["target"]]
    assert result.returncode == 0
    assert [(f["op"], f["severity"]) for f in findings] == [(i, "warning") for i in range(500)]
    result = cli("check", path, "--target", "xnnpack", "--strict")
    assert result.returncode == 1
    assert "xnnpack: blocked" in result.stdout
    assert "error[xnnpack-fallback] 500 x mine (Op#0-499): " in result.stdout
    assert result.stdout.count("->") == 1


def test_an_invalid_model_never_has_the_best_verdict():
    g = GraphBuilder()
    g.output(g.op("RELU", [g.input("x", [1, 4])]), 99)
    answer = tfa.load(g.build()).check(["litert", "micro", "xnnpack", "gpu"])
    assert {each["verdict"] for each in answer["targets"]} <= {"invalid model", "blocked"}
    assert (answer["findings"][0]["code"], answer["findings"][0]["target"]) == (
        "tensor-index",
        None,
    )


@pytest.mark.parametrize("command", ["check", "dump"])
@pytest.mark.parametrize("target", ["tpu", "", "litert:", "litert:2", "litert:x", "gpu:2.1"])
def test_a_bad_target_is_a_usage_error(cli, save, command, target):
    result = cli(command, save(SPLIT), "--target", target)
    assert (result.returncode, result.stdout) == (2, "")
    assert "is not a target. Choose from litert, micro" in result.stderr


def test_arena_and_resolver_imply_micro(cli, save):
    path = save(chain("RELU"))
    statuses = [cli("check", path, "--arena", size).returncode for size in (16, 10**6, -1, 2**64)]
    assert statuses == [1, 0, 2, 2]
    assert "resolver.AddRelu();" in cli("check", path, "--resolver").stdout
    (file,) = json.loads(cli("check", path, "--resolver", "--json").stdout)["files"]
    assert file["resolver"] == tfa.load(path).micro_resolver()
    with pytest.raises(ValueError, match="goes with the target micro"):
        tfa.load(path).check("gpu", arena=16)


def test_a_version_that_could_be_a_package_gets_a_hint(cli, save):
    assert "without a version" in cli("check", save(SPLIT), "--target", "LiteRT:2.4.1").stdout
    assert only_target(SPLIT, "litert:2.14")["hint"] is None


def test_a_folder_is_reported_in_order_past_a_bad_file(cli, save, tmp_path):
    (tmp_path / "sub").mkdir()
    assert "no file ending in" in cli("check", tmp_path).stderr
    paths = [save(SPLIT, f"{i:02}.tflite") for i in range(20)] + [save(SPLIT, "sub/z.TFLITE")]
    paths[3].write_bytes(b"not a model")
    save(b"text", "notes.txt")
    result = cli("check", tmp_path, "--target", "gpu", "--json")
    answer = json.loads(result.stdout)
    assert result.returncode == 2
    assert [each["file"] for each in answer["files"]] == list(map(str, paths))
    assert [i for i, each in enumerate(answer["files"]) if each["unreadable"]] == [3]
    assert len(answer["targets"]) == 20


def test_text_report_has_the_warnings_at_the_ops(cli, save, capfd):
    report = cli("dump", save(SPLIT), "--target", "gpu").stdout
    lines = report.splitlines()
    after = lines[lines.index("  Op#1 mine(T#1) -> [T#2]") + 1]
    assert after.startswith("GPU COMPATIBILITY WARNING: Op#1 mine: stays on the CPU")
    assert "Subgraph#0 has GPU delegate compatibility issues at nodes 1, 4 on" in report
    kept = [line for line in lines if line and not line.startswith(("GPU ", "Target "))]
    assert kept == list(filter(None, tfa.ModelAnalyzer.analyze(SPLIT).splitlines()))
    tfa.Analyzer.analyze(model_content=SPLIT, gpu_compatibility=True)
    assert report in capfd.readouterr().out
    clean = cli("dump", save(chain("RELU")), "--target", "gpu").stdout
    assert "WARNING" not in clean
    assert "Target gpu: no known blocker" in clean


def test_each_target_is_an_overlay():
    overlays = json.loads(tfa.load(SPLIT)._opened.core.report("payload"))["overlays"]
    by_name = {each["name"]: each for each in overlays}
    labels = {
        name: [by_name[name]["labels"][i]["name"] for i in by_name[name]["values"][0][:3]]
        for name in ("LiteRT", "Micro", "XNNPACK", "GPU", "GPU (ML Drift)")
    }
    assert labels["XNNPACK"] == ["delegated", "not delegated", "delegated"]
    assert labels["GPU"] == ["on the CPU", "on the CPU", "delegated"]
    assert "delegated" not in labels["GPU (ML Drift)"]  # the custom op stops it
    for runtime in ("LiteRT", "Micro"):
        assert labels[runtime][0] == "no known blocker" != labels[runtime][1]
    texts, ids = (by_name["GPU"]["reasons"][key] for key in ("texts", "ids"))
    reasons = {str(op): texts[i] for op, i in enumerate(ids[0]) if i}
    cut_off = [op for op, reason in reasons.items() if "outside the largest partition" in reason]
    assert "0" in cut_off
    assert [op for op in reasons if op not in cut_off] == ["1", "4"]
