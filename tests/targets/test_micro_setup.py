"""The arena as `memory`, `check` and the summary give it, and the code that sets it up."""

import json

import numpy as np
import pytest

import tflite_analyzer as tfa
from support import corpus
from support.builder import GraphBuilder
from support.corpus import EXAMPLE

TARGETS = ["micro", "micro:cmsis-nn", "micro:cmsis-nn-mve"]
PARTS = ["activation_bytes", "scratch_bytes", "persistent_bytes", "planning_bytes"]


def one_op(op, **fields):
    g = GraphBuilder()
    x = g.input("x", [1, 4])
    g.output(g.custom(op, [x]) if op.islower() else g.op(op, [x], **fields))
    return g.build()


def codes(answer):
    return [(each["severity"], each["code"]) for each in answer["findings"]]


@pytest.mark.parametrize("target", TARGETS)
def test_the_gate_is_the_total_to_the_byte(target):
    model = tfa.load(EXAMPLE)
    memory = model.memory(target)
    total = memory["total_arena_bytes"]
    assert sum(memory["total_arena"][part] for part in PARTS) == total > memory["arena_bytes"]
    assert memory["flash_bytes"] == EXAMPLE.stat().st_size
    fits, short = (model.check(target, arena=size) for size in (total, total - 1))
    assert (codes(fits), fits["targets"][0]["headroom_bytes"]) == ([], 0)
    assert (codes(short), short["targets"][0]["headroom_bytes"]) == ([("error", "micro-arena")], -1)


@pytest.mark.parametrize("column", ["reference_bytes", "cmsis_nn_dsp_bytes"])
def test_the_recorded_arenas_reach_the_answer(column):
    target = "micro" if column == "reference_bytes" else "micro:cmsis-nn"
    rows = corpus.read_tsv("expected/micro_arena.tsv")
    ours = {
        row["file"]: str(tfa.load(corpus.model(row["file"])).memory(target)["total_arena_bytes"])
        for row in rows
    }
    assert ours == {row["file"]: row[column].replace("refused", "None") for row in rows}


def test_the_summary_has_the_total_only_where_micro_runs_the_model():
    model = tfa.load(EXAMPLE)
    total = model.memory()["total_arena_bytes"]
    assert model.summary()["total_arena_bytes"] == total
    assert f"({total:,} bytes)" in tfa.ModelAnalyzer.analyze(model, "summary")
    assert tfa.load(one_op("GELU")).summary()["total_arena_bytes"] is None
    assert tfa.load(one_op("mine")).summary()["total_arena_bytes"] is None


def test_no_number_for_a_model_that_cannot_run(cli, save):
    memory = tfa.load(one_op("GELU")).memory()
    assert (memory["total_arena_bytes"], memory["arena_bytes"]) == (None, 32)
    assert memory["total_arena"]["blocker"]["code"] == "micro-missing-op"
    assert "Op#0 GELU" in cli("memory", save(one_op("GELU"))).stdout


def test_a_custom_op_makes_it_a_lower_bound(cli, save):
    memory = tfa.load(one_op("mine")).memory()
    assert memory["total_arena"]["uncounted_ops"] == ["mine"]
    assert "a lower bound" in cli("memory", save(one_op("mine"))).stdout
    assert ("error", "micro-arena") in codes(tfa.load(one_op("mine")).check("micro", arena=9999))


@pytest.mark.parametrize(
    ("arena", "words"),
    [(1024, "needs at least 8192 bytes"), (1 << 20, "unknown, and at least 8192 bytes")],
)
def test_an_unknown_arena_fails_the_gate_and_gives_its_lower_bound(arena, words):
    g = GraphBuilder()
    g.output(g.op("RELU", [g.input("x", [1024])]))
    g.metadata("OfflineMemoryAllocation", np.array([1, 0, 3, 0, 0, 0], np.int32))
    answer = tfa.load(g.build()).check("micro", arena=arena)
    assert codes(answer) == [("error", "micro-arena")]
    assert words in answer["findings"][0]["message"]


def test_a_model_that_cannot_run_gets_no_second_error_for_its_arena():
    answer = tfa.load(one_op("GELU")).check("micro", arena=9999)
    assert codes(answer) == [("error", "micro-missing-op")]


@pytest.mark.parametrize(
    "text",
    ["131072", "128k", "128K", "128KiB", "128 kib", "0x20000", "128*1024", "131,072", "0.125M"],
)
def test_sizes_as_people_type_them(cli, text):
    assert "131,072 bytes (128 KiB) leaves" in cli("check", EXAMPLE, "--arena", text).stdout


@pytest.mark.parametrize("text", ["", "k", "1.5", "12kb", "0x", "128kk", "1e5", "2*"])
def test_other_sizes_are_refused(cli, text):
    assert cli("check", EXAMPLE, "--arena", text).returncode == 2


def test_a_variant_takes_the_place_of_the_implied_target(cli):
    result = cli("check", EXAMPLE, "--target", "micro:cmsis-nn", "--arena", "1M", "--json")
    assert [each["target"] for each in json.loads(result.stdout)["targets"]] == ["micro:cmsis-nn"]
    assert "Choose micro," in cli("memory", EXAMPLE, "--target", "gpu").stderr


def test_the_setup_code_has_the_arena_and_any_variables():
    g = GraphBuilder()
    x = g.input("x", [4])
    for name in ("a", "b", "a"):
        handle = g.op("VAR_HANDLE", [], [], "RESOURCE", shared_name=name)
        g.op("ASSIGN_VARIABLE", [handle, x], outputs=[])
    g.output(g.op("READ_VARIABLE", [handle], [4], "FLOAT32"))
    model = tfa.load(g.build())
    (target,) = model.check("micro")["targets"]
    code = target["setup_code"]
    assert f"kTensorArenaSize = {model.memory()['total_arena_bytes']};" in code
    assert "MicroResourceVariables::Create(allocator, 2)" in code
    assert all(line in code for line in model.micro_resolver().splitlines())
    assert "Variables" not in tfa.load(EXAMPLE).check("micro")["targets"][0]["setup_code"]


def npu_parts(second="ethos-u"):
    g = GraphBuilder()
    x, whole = g.input("x", [1, 64], "INT8"), g.tensor("whole", [1, 64], "INT8")
    stream = g.constant("commands", np.zeros(16, np.uint8))
    for name in ("ethos-u", second):
        g.custom(name, [stream, x], outputs=[whole])
    g.output(whole)
    g.metadata("OfflineMemoryAllocation", np.array([0, 0, 3, 0, 0, -1], np.int32))
    return g.build()


def test_velas_output_is_valid(cli, save):
    assert tfa.load(npu_parts()).verify() == []
    assert [each.code for each in tfa.load(npu_parts("mine")).verify()] == ["written-twice"]
    memory = tfa.load(npu_parts()).memory()
    assert memory["lower_bound_bytes"] == memory["arena_bytes"]
    assert "lower bound" not in cli("memory", save(npu_parts())).stdout.lower()


def test_screens_keep_within_100_columns(cli, corpus_model):
    lines = cli("memory", corpus_model).stdout.splitlines()
    assert [line for line in lines if len(line) > 100] == []
