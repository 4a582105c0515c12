"""`memory --target litert`, and `--signature`."""

import random

import numpy as np
import pytest

import tflite_analyzer as tfa
from support.builder import GraphBuilder
from support.corpus import EXAMPLE, MODELS, shared
from support.isolated import call_each
from support.judges.litert_memory import IMPORTS, live_arena
from tflite_analyzer._cli import main


def litert(source, **options):
    return tfa.load(source).memory("litert", **options)["litert"]


def random_graph(seed):
    """Vectors of a few lengths, with ops that work in place and ops that do not."""
    rng, g = random.Random(seed), GraphBuilder()
    tensors = [g.input(f"x{n}", [n]) for n in (1, 9, 16, 40)]
    for _ in range(rng.randint(1, 40)):
        x = rng.choice(tensors[-6:] if rng.random() < 0.8 else tensors)
        [length] = g.tensors[x].shape
        other = rng.choice([t for t in tensors if g.tensors[t].shape in ([length], [1])])
        op = rng.choice(["ADD", "MUL", "SUB", "DIV", "RESHAPE", "SOFTMAX", "TANH", "PAD", "PAD"])
        if op == "RESHAPE":
            made = g.op(op, [x, g.constant("shape", np.int32([length]))])
        elif op == "PAD":
            more = rng.choice([0, 3, 7, 24, 100])
            made = g.op(op, [x, g.constant("pads", np.int32([[0, more]]))], [length + more])
        elif op in ("SOFTMAX", "TANH"):
            made = g.op(op, [x], **({"beta": 1.0} if op == "SOFTMAX" else {}))
        else:
            made = g.op(op, rng.sample([x, other], 2), [length], fused_activation_function="NONE")
        tensors.append(made)
    g.output(*{tensors[-1], rng.choice(tensors[4:])})
    return bytes(g.build()), tensors


def live_arenas(cases):
    return [live_arena(*case) for case in cases]


def test_the_plan_of_random_graphs_is_the_interpreters():
    cases = [random_graph(seed) for seed in range(200)]
    [(error, live)] = call_each(live_arenas, [(cases,)], IMPORTS)
    assert error is None
    assert [litert(data)["arenas"][0]["arena_bytes"] for data, _ in cases] == live


def computed_tensors(graph):
    """The inputs, and what is computed from their values."""
    found = {tensor.index for tensor in graph.inputs}
    for op in graph.operators:
        if op.name not in ("SHAPE", "RANK") and any(t and t.index in found for t in op.inputs):
            found |= {tensor.index for tensor in op.outputs}
    return sorted(found)


def test_the_plan_of_real_models_without_scratch_is_the_interpreters():
    shared("models/made_quantize_uint4.tflite")
    ours, calls = {}, []
    for path in MODELS:
        model = tfa.load(path)
        memory = model.memory("litert")["litert"]
        if memory["ram_bytes"] and not memory["scratch_ops"] and not memory["unsized_tensors"]:
            ours[path.name] = memory["arenas"][0]["arena_bytes"]
            calls.append((path.read_bytes(), computed_tensors(model.subgraphs[0])))
    live = dict(zip(ours, call_each(live_arena, calls, IMPORTS), strict=True))
    measured = {name: size for name, (error, size) in live.items() if error is None}
    measured["made_quantize_uint4.tflite"] -= 4  # NumPy shows its last 8 values as 8 bytes
    assert len(measured) >= 17
    assert {name: ours[name] for name in measured} == measured


def two_signatures():
    """Both run one layer on the same 4,096 bytes of weights, for 1 row and for 8."""
    first = GraphBuilder()
    weights = first.buffer(np.ones((32, 32), np.float32))
    for g, key, rows in ((first, "decode", 1), (first.subgraph(), "prefill", 8)):
        w = g.tensor("w", [32, 32], buffer=weights)
        x = g.input("x", [rows, 32])
        g.output(g.op("FULLY_CONNECTED", [x, w, None], keep_num_dims=False))
        g.signature(key)
    return first.build()


def test_each_signature_has_an_arena_and_a_packed_copy():
    data = two_signatures()
    memory = litert(data)
    assert [(a["key"], a["arena_bytes"]) for a in memory["arenas"]] == [
        ("decode", 256),
        ("prefill", 2048),
    ]
    assert (memory["packed_bytes"], memory["packed_once_bytes"]) == (8192, 4096)
    assert memory["ram_bytes"] == len(data) + 8192 + 256 + 2048
    assert memory["peak"]["subgraph"] == 1


def test_a_signature_leaves_out_the_activations_of_the_others():
    model = tfa.load(two_signatures())
    whole, decode = model.memory("litert"), model.memory("litert", signature="decode")
    assert decode["litert"]["ram_bytes"] == whole["litert"]["ram_bytes"] - 2048
    assert (decode["signature"], decode["arena_bytes"], whole["arena_bytes"]) == (
        "decode",
        256,
        2048,
    )
    assert decode["total_arena_bytes"] == whole["total_arena_bytes"]
    assert model.memory(signature="prefill")["peak"]["subgraph"] == 1
    with pytest.raises(tfa.ModelError, match="Choose one of: decode, prefill"):
        model.memory(signature="x")


def test_the_other_keys_do_not_depend_on_the_target():
    model = tfa.load(EXAMPLE)
    assert model.memory("litert") | {"litert": None} == model.memory()


def test_float16_weights_are_unpacked_and_packed():
    g = GraphBuilder()
    w = g.op("DEQUANTIZE", [g.constant("w", np.ones((32, 32), np.float16))], dtype="FLOAT32")
    g.output(g.op("FULLY_CONNECTED", [g.input("x", [1, 32]), w, None], keep_num_dims=False))
    memory = litert(g.build())
    parts = [memory[f"{part}_bytes"] for part in ("persistent", "packed", "activation")]
    assert parts == [4096, 4096, 256]


def test_the_caches_of_an_llm_are_counted_in_and_out():
    model = tfa.load(shared("cases/bundles/llama_int4.tflite"))
    memory = model.memory("litert", signature="decode")["litert"]
    assert memory["cache_bytes"] == 2 * model.summary()["llm"]["kv_cache_bytes"]
    parts = ("model", "packed", "persistent", "cache", "activation")
    assert sum(memory[f"{part}_bytes"] for part in parts) == memory["ram_bytes"]


def test_a_compiled_model_gets_no_estimate():
    g = GraphBuilder()
    g.output(g.custom("edgetpu-custom-op", [g.input("x", [4])]))
    memory = litert(g.build())
    assert memory["ram_bytes"] is None
    assert "compiled for an accelerator" in memory["unknown_because"]


def test_the_summary_gives_the_estimate_if_micro_cannot_run_the_model(tmp_path, capsys):
    g = GraphBuilder()
    g.output(g.op("SIGN", [g.input("x", [4])]))
    path = tmp_path / "m.tflite"
    path.write_bytes(g.build())
    assert tfa.load(path).summary()["litert_ram_bytes"] == path.stat().st_size + 64 + 16
    assert tfa.load(EXAMPLE).summary()["litert_ram_bytes"] is None
    assert main(["summary", str(path)]) == 0
    assert "LiteRT RAM" in capsys.readouterr().out
    assert main(["memory", str(path), "--signature", "x"]) == 2
    assert "It has none" in capsys.readouterr().err
