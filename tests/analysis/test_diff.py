import json
import random
import zipfile

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

from support import corpus
from support.builder import GraphBuilder, quantized, table
from tflite_analyzer import diff, load

UNARY = ["RELU", "TANH", "LOGISTIC", "ABS"]
NAMINGS = {
    "kept": lambda key, position: f"n{key}",
    "none": lambda key, position: "",
    "renamed": lambda key, position: f"other{key}",
    "renumbered": lambda key, position: f"n{position}",
}


def outline(data):
    return sorted((c["kind"], c["what"], c["type"]) for c in data["changes"])


def details(data):
    return [tuple(d.values()) for change in data["changes"] for d in change["details"]]


def recipe(rng, length=60):
    """Steps of (key, op, the keys that it reads) in which each step reads the one before."""
    return [
        (i, rng.choice(["ADD", "MUL"]), [i - 1, rng.randrange(max(-1, i - 6), i)])
        if rng.random() < 0.3
        else (i, rng.choice(UNARY), [i - 1])
        for i in range(length)
    ]


def inserted(steps, after, op):
    key = 1000 + after
    at = [step[0] for step in steps].index(after) + 1
    rest = [(k, o, [key if r == after else r for r in reads]) for k, o, reads in steps[at:]]
    return [*steps[:at], (key, op, [after]), *rest]


def build(steps, naming="kept"):
    g = GraphBuilder()
    made = {-1: g.input("x", [1, 4])}
    for position, (key, op, reads) in enumerate(steps):
        made[key] = g.op(op, [made[r] for r in reads], name=NAMINGS[naming](key, position))
    g.output(g.op("SOFTMAX", [made[steps[-1][0]]], name="y"))
    return g


def permute(g, rng):
    order = rng.sample(range(len(g.tensors)), len(g.tensors))
    g.tensors[:] = [g.tensors[i] for i in order]
    for owner in [g.graph, *g.operators]:
        owner.inputs = [order.index(i) for i in owner.inputs]
        owner.outputs = [order.index(i) for i in owner.outputs]
    g.model.operatorCodes.reverse()
    for op in g.operators:
        op.opcodeIndex = len(g.model.operatorCodes) - 1 - op.opcodeIndex
    return g


def dense(weights, dequantize=False, activation="NONE", **fields):
    g = GraphBuilder()
    x, w = g.input("x", [1, 4]), g.constant("w", weights, **fields)
    if dequantize:
        w = g.op("DEQUANTIZE", [w], dtype="FLOAT32")
    options = {"fused_activation_function": activation}
    g.output(g.op("FULLY_CONNECTED", [x, w, None], shape=[1, 2], name="y", **options))
    return g.build()


WEIGHTS = np.random.default_rng(0).normal(size=(2, 4)).astype(np.float32)


def test_a_model_equals_itself(corpus_model):
    data = diff(corpus_model, corpus_model, weights=True)
    assert (data["differs"], data["changes"], data["renamed_ops"]) == (False, [], 0)
    assert data["matched_ops"] == data["old"]["ops"]


@pytest.mark.parametrize("naming", NAMINGS)
def test_permuted_indices_are_no_change(naming):
    for seed in range(10):
        rng = random.Random(seed)
        steps = recipe(rng)
        assert not diff(build(steps).build(), permute(build(steps, naming), rng).build())["differs"]


@pytest.mark.parametrize("naming", NAMINGS)
@pytest.mark.parametrize(("count", "ops"), [(1, UNARY), (4, ["NEG", "EXP"])])
def test_each_inserted_op_is_one_change(naming, count, ops):
    for seed in range(25):
        rng = random.Random(seed)
        steps = edited = recipe(rng)
        added = sorted(rng.choices(ops, k=count))
        for after, op in zip(rng.sample(range(len(steps)), count), added, strict=True):
            edited = inserted(edited, after, op)
        old, new = build(steps).build(), permute(build(edited, naming), rng).build()
        assert outline(diff(old, new)) == [("added", "op", op) for op in added], seed
        assert outline(diff(new, old)) == [("removed", "op", op) for op in added], seed


def test_a_miswired_model_equals_itself_and_differs_from_another():
    for seed in range(100):
        rng = random.Random(seed)
        g = build(recipe(rng, 12), "none")
        sound = g.build()
        g.op(rng.choice(["QUANTIZE", "DEQUANTIZE"]), [3])
        rng.shuffle(g.operators)
        for owner in rng.sample([g.graph, *g.operators], 5):
            owner.inputs = [rng.randrange(-3, 20) for _ in range(rng.randrange(3))]
            owner.outputs = [rng.randrange(-3, 20) for _ in range(rng.randrange(3))]
        assert not diff(g.build(), g.build(), weights=True)["differs"], seed
        assert diff(sound, g.build(), weights=True)["differs"], seed


def test_a_tensor_that_is_returned_twice_has_both_its_names():
    def returned_as(*names):
        g = GraphBuilder()
        y = g.op("RELU", [g.input("x", [1])])
        g.output(y, y)
        g.signature(outputs=dict.fromkeys(names, y))
        return g.build()

    assert not diff(returned_as("a", "z"), returned_as("z", "a"))["differs"]
    (change,) = diff(returned_as("a", "z"), returned_as("b", "z"))["changes"]
    assert change["details"] == [{"field": "signature name", "old": "a", "new": "b"}]


def test_swapped_operands_are_a_change():
    start = [(0, "RELU", [-1]), (1, "TANH", [-1])]
    old, new = (build([*start, (2, "SUB", reads)]).build() for reads in ([0, 1], [1, 0]))
    assert [field for field, *_ in details(diff(old, new))] == ["input 0 source", "input 1 source"]


def test_options_are_compared_by_field():
    data = diff(dense(WEIGHTS), dense(WEIGHTS, activation="RELU6"))
    assert details(data) == [("fused_activation_function", "NONE", "RELU6")]


def test_axes_are_compared_without_weights():
    def mean(axis):
        g = GraphBuilder()
        g.output(g.op("MEAN", [g.input("x", [2, 2]), g.constant("a", np.int32([axis]))], [2]))
        return g.build()

    assert details(diff(mean(0), mean(1))) == [("input 1 values", "[0]", "[1]")]


def test_subgraphs_are_matched_by_their_calls():
    def branches(order, then="RELU"):
        g, index = GraphBuilder(), {}
        for op in order:
            sub = g.subgraph()
            sub.output(sub.op(op, [sub.input("a", [1])]))
            index[op] = sub.index
        options = table(
            "IfOptions", then_subgraph_index=index[then], else_subgraph_index=index["TANH"]
        )
        g.output(g.op("IF", [g.input("c", [1], "BOOL"), g.input("x", [1])], options=options))
        return g.build()

    old = branches(["RELU", "TANH"])
    assert not diff(old, branches(["TANH", "RELU"]))["differs"]
    changed = diff(old, branches(["TANH", "ABS"], then="ABS"))
    assert outline(changed) == [("added", "op", "ABS"), ("removed", "op", "RELU")]


def test_weight_error_is_measured_through_dequantize():
    stored = np.round(WEIGHTS / 0.125).astype(np.int8)
    data = diff(dense(WEIGHTS), dense(stored, True, quantization=quantized(0.125)), weights=True)
    assert outline(data) == [("added", "op", "DEQUANTIZE"), ("changed", "op", "FULLY_CONNECTED")]
    (entry,) = data["weights"]["different"]
    error = stored * 0.125 - WEIGHTS
    assert entry["max_error"] == pytest.approx(abs(error).max())
    assert entry["rms_error"] == pytest.approx(np.sqrt(np.mean(error**2)))
    assert entry["relative_error"] == pytest.approx(np.linalg.norm(error) / np.linalg.norm(WEIGHTS))


@pytest.mark.parametrize(("old", "new"), [(np.float32(1), np.float32("nan")), (2**40, 2**40 + 1)])
def test_no_change_of_value_is_lost(old, new):
    old, new = dense(np.full((8, 4), old)), dense(np.full((8, 4), new))
    assert not diff(old, new)["differs"]
    assert diff(old, new, weights=True)["differs"]


@pytest.mark.parametrize("variant", ["float16", "dynamic_range", "int8"])
def test_a_quantized_model_matches_its_original(variant):
    old, new = (corpus.model(f"made_mobilenet_v3_small_{name}") for name in ("float", variant))
    data = diff(old, new, weights=True)
    assert data["matched_ops"] == len(load(old).subgraphs[0].operators)
    added = {c["type"] for c in data["changes"] if c["kind"] == "added" and c["what"] == "op"}
    assert added <= {"QUANTIZE", "DEQUANTIZE"}
    assert not [field for field, *_ in details(data) if field.endswith(("source", "shape"))]


def test_errors_agree_with_the_weights_that_litert_reads():
    paths = [corpus.model(f"made_mobilenet_v3_small_{name}") for name in ("float", "float16")]
    old, new = (Interpreter(str(path)) for path in paths)
    entries = diff(*paths, weights=True)["weights"]["different"]
    assert len(entries) > 100
    for entry in entries:
        error = old.get_tensor(entry["old"]["index"]) - new.get_tensor(entry["new"]["index"])
        assert entry["max_error"] == pytest.approx(abs(error).max(), rel=1e-5)


def test_command(cli, save):
    old, new = save(dense(WEIGHTS), "old.tflite"), save(dense(WEIGHTS * 2), "new.tflite")
    result = cli("diff", old, new)
    assert result.returncode == 0
    assert "not compared" in result.stdout
    result = cli("diff", old, new, "--weights")
    assert result.returncode == 1
    assert "100%" in result.stdout
    assert json.loads(cli("diff", old, new, "--weights", "--json").stdout) == diff(
        old, new, weights=True
    )
    assert cli("diff", old, save(b"not a model")).returncode == 2


def test_members(cli, tmp_path):
    bundle = tmp_path / "bundle.task"
    with zipfile.ZipFile(bundle, "w") as archive:
        archive.writestr("a.tflite", dense(WEIGHTS))
        archive.writestr("b.tflite", dense(WEIGHTS, activation="RELU"))
    command = ["diff", bundle, bundle, "--member", "a.tflite"]
    assert cli(*command).returncode == 0
    assert cli(*command, "--member", "b.tflite").returncode == 1


def test_the_screen_folds_what_repeats(cli, save):
    steps = edited = recipe(random.Random(0))
    for after in range(0, 60, 3):
        edited = inserted(edited, after, "NEG")
    old, new = save(build(steps).build(), "old.tflite"), save(build(edited).build())
    assert "Ops: 20 added\n  + NEG x20\n" in cli("diff", old, new).stdout
