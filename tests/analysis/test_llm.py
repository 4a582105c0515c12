"""The `llm` block of a summary."""

import itertools

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

import tflite_analyzer as tfa
from support import corpus
from support.builder import GraphBuilder
from support.decoders import Decoder

SIZES = {"layers": 2, "hidden_size": 32, "heads": 6, "kv_heads": 2, "head_size": 8}
SIZES |= {"vocabulary": 50, "context": 20, "kv_cache_bytes": 2 * 2 * (2 * 20 * 8) * 4}
ATTENTION, MLP, TABLE = 2 * 32 * (48 + 16 + 16 + 48), 2 * 2 * 32 * 64, 50 * 32
WEIGHTS = ATTENTION + MLP + TABLE

FAMILIES = [
    {},
    {"layout": "BTHD", "fused_qkv": True, "composite": True, "mask": "table"},
    {"layout": "BHDT", "embedding": "separate", "returns_hidden": True},
    {"update": "concat", "grouping": "repeat", "embedding": "untied"},
    {"update": "split", "embedding": "separate"},
    {"update": "blend", "lengths": (1,), "mask": "none"},
    {"learned_positions": True, "returns_hidden": True, "lengths": (1, 9, 3)},
]


def block(**config):
    return tfa.load(Decoder(**config).build()).summary()["llm"]


def sizes(llm):
    return {key: llm[key] for key in SIZES}


def weights_by_role(llm):
    return {part["role"]: part["weights"] for part in llm["recipe"]}


@pytest.mark.parametrize("family", FAMILIES, ids=str)
def test_families_have_the_same_dimensions(family):
    decoder = Decoder(**family)
    llm = block(**family)
    assert sizes(llm) == SIZES
    assert llm["prefill_lengths"] == sorted(set(decoder.lengths) - {1})
    assert llm["takes_embeddings"] == (decoder.embedding == "separate")
    attended = 21 if decoder.update in ("concat", "split") else 20
    assert llm["macs_per_token"] == WEIGHTS + 2 * 2 * (6 * 8 * attended)
    roles = {"attention": ATTENTION, "mlp": MLP, "head": TABLE}
    if decoder.embedding != "separate":
        roles["embedding"] = TABLE + 99 * 32 * decoder.learned_positions
    assert weights_by_role(llm) == roles


@pytest.mark.parametrize("family", FAMILIES, ids=str)
def test_litert_runs_the_families(family):
    data = Decoder(**family).build()
    summary = tfa.load(data).summary()
    decode = next(
        s for s in summary["signatures"] if s["subgraph"] == summary["llm"]["decode_subgraph"]
    )
    run = Interpreter(model_content=data).get_signature_runner(decode["key"])
    zeros = {k: np.zeros(v["shape"], v["dtype"]) for k, v in run.get_input_details().items()}
    assert (1, 1, summary["llm"]["vocabulary"]) in [y.shape for y in run(**zeros).values()]


EXPERT = 2 * 3 * 32 * 64  # one in each layer
EXPERT_ROWS = 2 * (64 + 64 + 32)


@pytest.mark.parametrize(
    ("experts", "storage", "expert_bytes"),
    [
        ("fp32", ("FLOAT32", "none", None), 4 * EXPERT),
        ("int8", ("INT8", "per-channel", None), EXPERT + 4 * EXPERT_ROWS),
        ("int4", ("INT4", "blockwise", 16), EXPERT // 2 + 4 * EXPERT // 16),
    ],
)
def test_all_experts_are_in_the_recipe(experts, storage, expert_bytes):
    llm = block(experts=experts)
    [mlp] = (part for part in llm["recipe"] if part["role"] == "mlp")
    assert (mlp["type"], mlp["granularity"], mlp["block_size"]) == storage
    assert (mlp["weights"], mlp["bytes"]) == (8 * EXPERT, 8 * expert_bytes)
    bits = 8 * (8 * expert_bytes + 4 * (ATTENTION + TABLE)) / (8 * EXPERT + ATTENTION + TABLE)
    assert llm["bits_per_weight"] == round(bits, 2)


@pytest.mark.parametrize(
    ("experts", "expert_bytes"), [("fp32", 4 * EXPERT), ("int8", EXPERT + 4 * EXPERT_ROWS)]
)
def test_only_active_experts_count_for_a_token(experts, expert_bytes):
    llm, dense = block(experts=experts), block()
    assert llm["macs_per_token"] == dense["macs_per_token"] - MLP + 2 * EXPERT
    factors = 2 * 8 * 4
    assert llm["bytes_per_token"] == dense["bytes_per_token"] - 4 * MLP + 2 * expert_bytes + factors


def test_float_experts_in_a_quantized_model_stayed_float():
    formats = dict.fromkeys(["attention", "embedding"], ("INT8", None))
    summary = tfa.load(Decoder(experts="fp32", formats=formats).build()).summary()
    assert summary["quantization"]["float_ops"] == {"moe": 4}


def test_of_several_caches_the_figures_are_for_the_longest():
    llm, longest = block(longer_contexts=(90, 40)), block(contexts=(90, 90))
    assert (llm["context"], llm["context_lengths"]) == (90, [20, 40, 90])
    for key in "kv_cache_bytes", "macs_per_token", "bytes_per_token", "prefill_lengths", "recipe":
        assert llm[key] == longest[key]
    assert block(contexts=(10, 20))["context_lengths"] == [20]


@pytest.mark.parametrize(("layout", "update"), [("BTHD", "slice"), ("BHDT", "split")])
def test_equal_dimensions_are_not_confused(layout, update):
    for kv_heads, size in itertools.product((1, 4), (4, 32)):
        shape = {"heads": (4, 4), "kv_heads": kv_heads, "head_size": size, "contexts": (size, size)}
        llm = block(layout=layout, update=update, lengths=(1,), **shape)
        found = [llm[key] for key in ("layers", "heads", "kv_heads", "head_size", "context")]
        assert found == [2, 4, kv_heads, size, size]


@pytest.mark.parametrize(("embedding", "rows"), [("tied", 0), ("untied", 1), ("separate", 0)])
def test_a_token_reads_the_matrices_the_cache_and_a_row_of_the_table(embedding, rows):
    read = block(embedding=embedding)["bytes_per_token"]
    assert read == 4 * (WEIGHTS + 32 * rows) + SIZES["kv_cache_bytes"]


@pytest.mark.parametrize(
    ("config", "differences"),
    [
        ({"layers": 3, "shares_cache": True}, {"layers": 3, "kv_cache_bytes": 2560}),
        ({"contexts": (10, 20)}, {"kv_cache_bytes": 3840}),
        ({"batch": 3}, {"kv_cache_bytes": 3 * 5120}),
        ({"heads": (4, 6)}, {"heads": None}),
        ({"recurrent_state": True}, {"layers": None}),
    ],
    ids=str,
)
def test_irregular_models(config, differences):
    assert sizes(block(**config)) == SIZES | differences


def test_without_a_decode_signature_there_are_no_figures_per_token():
    llm = block(lengths=(5,))
    assert sizes(llm) == SIZES
    assert [llm[key] for key in ("macs_per_token", "bytes_per_token", "decode_subgraph")] == [
        None
    ] * 3


@pytest.mark.parametrize(("update", "cache_bytes"), [("slice", 7680), ("split", None)])
def test_a_prefill_without_logits_counts_its_last_layer(update, cache_bytes):
    llm = block(layers=3, lengths=(5,), update=update, pruned=True)
    assert sizes(llm) == SIZES | {"layers": 3, "kv_cache_bytes": cache_bytes}
    assert "head" not in weights_by_role(llm)


def test_an_op_of_unknown_cost_leaves_no_figures_per_token():
    g = Decoder(lengths=(1,)).builder()
    g.output(g.custom("Mine", [g.graph.outputs[-1]]))
    llm = tfa.load(g.build()).summary()["llm"]
    assert (llm["layers"], llm["macs_per_token"], llm["bytes_per_token"]) == (2, None, None)


def test_a_dynamic_cache_has_no_size():
    g = Decoder(lengths=(1,), update="concat", mask="none").builder()
    for tensor in (g.tensors[i] for i in g.graph.inputs):
        if tensor.shape == [1, 2, 20, 8]:
            tensor.shapeSignature = [1, 2, -1, 8]
    llm = tfa.load(g.build()).summary()["llm"]
    assert sizes(llm) == SIZES | {"context": None, "kv_cache_bytes": None}
    assert llm["macs_per_token"] is None


def test_a_token_reads_only_the_experts_that_it_picks():
    g = Decoder(lengths=(1,), returns_hidden=True).builder()
    hidden = g.graph.outputs[-2]
    choice = g.op("ARG_MAX", [hidden, g.constant("", np.int32(2))], [1, 1], "INT32", output_type=2)
    expert = g.op("GATHER", [g.constant("", np.ones((8, 32, 32), "f4")), choice], [1, 1, 32, 32])
    g.output(g.op("BATCH_MATMUL", [hidden, expert], [1, 1, 1, 32]))
    llm = tfa.load(g.build()).summary()["llm"]
    assert llm["bytes_per_token"] == block()["bytes_per_token"] + 4 * 32 * 32
    assert weights_by_role(llm)["mlp"] == MLP + 8 * 32 * 32


def without_a_cache():
    g = Decoder(lengths=(20,)).builder()
    for op in g.operators:  # each attends to its new keys and values alone
        if len(op.inputs) == 3 and op.inputs[0] in g.graph.inputs:
            op.inputs[0] = op.inputs[1]
    return g.build()


def only_named_like_one():
    g = GraphBuilder()
    caches = [g.input(f"kv_cache_{name}_0", [1, 2, 20, 8]) for name in "kv"]
    g.input("tokens", [1, 1], "INT32")
    g.output(g.op("SOFTMAX", [g.op("ADD", caches)], name="logits"))
    g.signature("decode")
    return g.build()


def calling_itself():
    g = Decoder(lengths=(1,)).builder()
    g.op("STABLEHLO_COMPOSITE", [0], decomposition_subgraph_index=0)
    return g.build()


NEAR_MISSES = {
    "an encoder": without_a_cache,
    "attention to another model's output": Decoder(update="none").build,
    "a streaming speech model": Decoder(embedding="features").build,
    "an embedder": Decoder().embedder,
    "names alone": only_named_like_one,
    "a composite that calls itself": calling_itself,
}


@pytest.mark.parametrize("name", NEAR_MISSES)
def test_near_misses(name):
    assert tfa.load(NEAR_MISSES[name]()).summary()["llm"] is None


def test_recipe():
    formats = {"embedding": ("INT2", None), "attention": ("INT8", None), "mlp": ("INT4", 32)}
    llm = block(embedding="untied", formats=formats | {"head": ("FLOAT16", None)})
    keys = ("role", "bits", "granularity", "block_size", "bits_per_weight")
    assert [[part[key] for key in keys] for part in llm["recipe"]] == [
        ["embedding", 2, "per-channel", None, 2 + 32 / 32],
        ["attention", 8, "per-channel", None, round(8 + 32 * 2 * 112 / ATTENTION, 2)],
        ["mlp", 4, "blockwise", 32, 4 + 16 / 32],
        ["head", 16, "none", None, 16],
    ]
    stored = sum(part["bytes"] for part in llm["recipe"])
    assert llm["bits_per_weight"] == round(8 * stored / (WEIGHTS + TABLE), 2)


def test_a_tied_table_counts_once_in_the_bits_per_weight():
    llm = block(formats={"embedding": ("FLOAT16", None)})
    assert llm["bits_per_weight"] == round(32 - 16 * TABLE / WEIGHTS, 2)


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ({"contexts": (521, 521)}, [("context", 521, 512)]),
        ({"contexts": (40, 40), "lengths": (37, 7, 1)}, [("prefill", 37, 32)]),
        ({"contexts": (31, 31), "lengths": (13, 1)}, [("context", 31, 16), ("prefill", 13, 8)]),
        ({"batch": 11}, [("batch", 11, 8)]),
        ({"contexts": (121, 121)}, []),
        ({"contexts": (31, 37), "lengths": (13, 1)}, []),
        ({"contexts": (31, 31), "mask": "table"}, []),
        ({"contexts": (31, 31), "named": False}, []),
    ],
    ids=str,
)
def test_placeholder_lengths(config, expected):
    found = block(**{"named": True, **config})["placeholders"]
    assert [tuple(each.values()) for each in found] == expected


def test_the_block_leads_the_screen(cli, save):
    decoder = Decoder(named=True, contexts=(31, 31), heads=(4, 6), formats={"mlp": ("INT4", 32)})
    text = cli("summary", save(decoder.build())).stdout
    assert text.startswith("LLM           layers 2, hidden size 32, vocabulary 50\n")
    for part in ("heads unknown", "context 31 becomes 16", "int4 in blocks of 32", "for decode"):
        assert part in text
    assert "each signature run once" not in text
    assert max(map(len, text.splitlines())) <= 100


@pytest.mark.parametrize("name", ["qwen3.litertlm", "qwen3_external.litertlm", "llama_int4.tflite"])
def test_real_exports(name):
    row = next(row for row in corpus.read_tsv("expected/llm.tsv") if row["file"] == name)
    member = 0 if name.endswith(".litertlm") else None
    llm = tfa.load(corpus.shared(f"cases/bundles/{name}"), member=member).summary()["llm"]
    assert sizes(llm) == {key: int(row[key]) for key in SIZES}
    assert llm["prefill_lengths"] == [9 if name.startswith("qwen3") else 7]
    stored = {(part["bits"], part["block_size"]) for part in llm["recipe"]}
    assert stored == {(4, 32) if "int4, blocks of 32" in row["quantization"] else (8, None)}


def test_no_other_real_model_is_taken_for_one(corpus_model):
    assert tfa.load(corpus_model).summary()["llm"] is None


def test_the_verdict_names_the_format_of_any_model(cli, save):
    formats = {"mlp": ("INT4", 32)}
    data = Decoder(embedding="features", lengths=(1,), mlp=256, formats=formats).build()
    int4 = {"type": "INT4", "bits": 4, "granularity": "blockwise", "block_size": 32, "ops": 4}
    assert int4 in tfa.load(data).summary()["quantization"]["weights"]
    assert "dynamic range (int4 in blocks of 32)" in cli("summary", save(data)).stdout
