import json
import random
import re

import numpy as np
import pytest

import tflite_analyzer as tfa
from support import corpus
from support.builder import GraphBuilder, table
from support.isolated import call_each

# Where the runtime's head holds more than activations.
LARGER_IN_MICRO = {
    "made_cnn_buffer_offset.tflite",  # it takes weights stored by offset for activations
    "made_qat_4bit.tflite",  # scratch for unpacking INT4 weights
    "tflm_dtln_noise_suppression.tflite",  # scratch for LSTM
    "tflm_keyword_scrambled.tflite",  # scratch for SVDF
}


def memory(g):
    return tfa.load(g.build()).memory()


def chain(*lengths):
    g = GraphBuilder()
    x = g.input("x", [lengths[0]])
    for length in lengths[1:]:
        x = g.op("RELU", [x], shape=[length])
    g.output(x)
    return g


def set_offline_plan(g, offsets):
    g.metadata("OfflineMemoryAllocation", np.array([0, 0, len(offsets), *offsets], "<i4"))


def random_model(seed):
    """Kernels without scratch, in subgraphs that are called never, once or many times."""
    rng = random.Random(seed)
    graphs = [GraphBuilder()]
    graphs += [graphs[0].subgraph() for _ in range(rng.randrange(5))]
    for g in graphs:
        flag = g.constant("flag", np.array([True]))
        tensors = [g.input("x", [1])]
        for _ in range(rng.randrange(1, 40)):
            callees = range(g.index + 1, len(graphs))
            if callees and rng.random() < 0.1:
                then, other = rng.choices(callees, k=2)
                branches = {"then_subgraph_index": then, "else_subgraph_index": other}
                tensors.append(g.op("IF", [flag, tensors[0]], [1], "FLOAT32", **branches))
            else:
                parts = rng.choices(tensors[-rng.choice([2, 40]) :], k=rng.randrange(1, 4))
                length = sum(g.tensors[part].shape[0] for part in parts)
                if length < 3000:
                    tensors.append(g.op("CONCATENATION", parts, [length], axis=0))
        if rng.random() < 0.2:
            g.tensor("unused", [rng.randrange(100)])
        g.output(g.op("RELU", [tensors[0]]))
    if rng.random() < 0.3:
        count = sum(len(g.tensors) for g in graphs)
        offsets = [16 * rng.randrange(50) if rng.random() < 0.2 else -1 for _ in range(count)]
        set_offline_plan(graphs[0], offsets)
    return graphs[0].build()


def print_allocations(data):
    """The runtime writes its figures to stderr, which `call_each` returns for a failed call."""
    from tflite_micro import runtime

    runtime.Interpreter.from_bytes(data, arena_size=1 << 24).print_allocations()
    raise RuntimeError("done")


def check_invariants(data):
    bound, peak = data["lower_bound_bytes"], data["peak"]
    if data["arena_bytes"] is None:
        assert re.search("compiled for an accelerator|shapes of some", data["unknown_because"])
    else:
        assert bound <= data["arena_bytes"]
        assert data["idle_bytes"] <= data["arena_bytes"]
    assert all(live <= bound for graph in data["live_bytes"] for live in graph)
    alive = sum(tensor["bytes"] for tensor in (peak["tensors"] if peak else []))
    may_overlap = data["offline_tensors"] and data["arena_bytes"] is not None
    assert bound == (min(alive, data["arena_bytes"]) if may_overlap else alive)
    if peak and peak["op"] is not None:
        assert data["live_bytes"][peak["subgraph"]][peak["op"]] == bound


@pytest.mark.no_sanitizer
def test_random_models_equal_the_live_runtime():
    pytest.importorskip("tflite_micro", reason="tflite-micro has no wheel for this platform")
    models = [random_model(seed) for seed in range(100)]
    logs = call_each(print_allocations, [(m,) for m in models], ["tflite_micro"])
    for seed, (model, (log, _)) in enumerate(zip(models, logs, strict=True)):
        head = re.search(r"Arena allocation head (\d+) bytes", log)
        assert head, log
        assert tfa.load(model).memory()["arena_bytes"] == int(head[1]), seed


def test_invariants_of_random_models():
    for seed in range(100, 160):
        check_invariants(tfa.load(random_model(seed)).memory())


def test_corpus_against_recorded_heads(corpus_model, cli):
    data = tfa.load(corpus_model).memory()
    check_invariants(data)
    assert cli("memory", "--target", "micro", corpus_model).stdout.startswith("Arena")
    row = corpus.expected("micro")[corpus_model.name]
    if corpus_model.name in LARGER_IN_MICRO:
        assert data["arena_bytes"] < int(row["head_bytes"])
    elif corpus_model.name == "litert_add_unknown_dimensions.tflite":
        # The file stores no shape for the output, so Micro gives it a scalar's 16 bytes of its 48.
        assert data["arena_bytes"] == int(row["head_bytes"]) + 48 - 16
    elif row["loads"] == "yes":
        assert data["arena_bytes"] == int(row["head_bytes"])


def test_peak_and_alignment():
    data = memory(chain(1, 100, 9, 2))
    assert data["live_bytes"] == [[416, 448, 64]]
    assert (data["arena_bytes"], data["peak"]["op"], data["peak"]["type"]) == (448, 1, "RELU")
    assert [(t["tensor"], t["bytes"]) for t in data["peak"]["tensors"]] == [(1, 400), (2, 48)]


def test_what_is_left_out_is_named(cli, save):
    g = chain(4, 4)
    g.tensor("state", [8], is_variable=True)
    g.tensor("unused", [4])
    g.input("text", [1], "STRING", shape_signature=[-1])
    inner = g.subgraph()
    inner.output(inner.input("large", [1000]))
    composite = table("StableHLOCompositeOptions", name="c", decomposition_subgraph_index=1)
    g.op("STABLEHLO_COMPOSITE", [1], options=composite)
    screen = cli("memory", save(g.build())).stdout
    assert re.search(r"Activations +32 B\n.*\nVariables +32 B", screen)
    for words in ("placeholder", "16 B that Subgraph#0 never", "1 tensor of no", "1 subgraph in"):
        assert words in screen


@pytest.mark.parametrize("cyclic", [False, True])
def test_calls_that_double_at_every_level(cyclic):
    graphs = [GraphBuilder()]
    graphs += [graphs[0].subgraph() for _ in range(1999)]
    for g in graphs:
        x = g.input("x", [4])
        callee = (g.index + 1) % len(graphs)
        if callee or cyclic:
            g.op("IF", [x], outputs=[], then_subgraph_index=callee, else_subgraph_index=callee)
        g.output(x)
    assert memory(graphs[0])["arena_bytes"] == 16 * len(graphs)


def test_many_tensors_alive_at_once():
    rng = random.Random(0)
    lengths = [4 * rng.randrange(1, 1000) for _ in range(20_000)]
    g = chain(4, *lengths)
    g.output(*range(len(g.tensors)))
    assert memory(g)["arena_bytes"] == 16 + 4 * sum(lengths)


def test_wrong_indices_are_ignored():
    g = chain(4, 4)
    g.op("WHILE", [99, -7], outputs=[1000], cond_subgraph_index=5, body_subgraph_index=-2)
    g.output(77)
    assert memory(g)["arena_bytes"] == 32


def test_unknown_says_why(cli, save):
    vast, mismatched = chain(4, 4), chain(4, 4)
    vast.input("vast", [2**31 - 1] * 4)
    set_offline_plan(mismatched, [0])
    for g, reason in ((vast, "too large"), (mismatched, "OfflineMemoryAllocation")):
        assert memory(g)["arena_bytes"] is None
        assert reason in cli("memory", save(g.build())).stdout


def test_json_is_the_python_data_and_names_stay_text(cli, save):
    g = chain(4, 4)
    g.tensors[0].name = "a\x1b[2Jb"
    path = save(g.build())
    assert json.loads(cli("memory", path, "--json").stdout) == memory(g)
    assert "\x1b" not in cli("memory", path).stdout
