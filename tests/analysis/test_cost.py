import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tflite_analyzer as tfa
from support import corpus
from support.builder import GraphBuilder, quantized


def ones(*shape):
    return np.ones(shape, np.float32)


def cost(g):
    return tfa.load(g.build()).cost()


def dense(g, width):
    x = g.input("x", [1, 4])
    w = g.constant("w", ones(width, 4))
    g.output(g.op("FULLY_CONNECTED", [x, w, None], shape=[1, width]))
    return g


SHAPE = np.zeros(4, np.int32)
LSTM = [[2, 5, 3], None, *[ones(4, 3)] * 3, None, *[ones(4, 4)] * 3, *[None] * 9, [2, 4], [2, 4]]
HLO_DOT = {"lhs_contracting_dimensions": [1], "rhs_contracting_dimensions": [0]}
HLO_CONV = {"kernel_output_feature_dimension": 3}


@pytest.mark.parametrize(
    ("op", "operands", "shape", "options", "macs"),
    [
        ("CONV_2D", [[1, 8, 8, 6], ones(4, 3, 3, 3)], [1, 8, 8, 4], {}, 64 * 4 * 27),
        ("DEPTHWISE_CONV_2D", [[1, 8, 8, 3], ones(1, 3, 3, 6)], [1, 8, 8, 6], {}, 64 * 6 * 9),
        ("CONV_3D", [[1, 2, 2, 2, 3], ones(2, 2, 2, 3, 5)], [1, 1, 1, 1, 5], {}, 5 * 24),
        ("TRANSPOSE_CONV", [SHAPE, ones(5, 2, 2, 3), [1, 4, 4, 3]], [1, 8, 8, 5], {}, 48 * 20),
        ("FULLY_CONNECTED", [[2, 7, 4], ones(3, 4)], [14, 3], {}, 14 * 12),
        ("BATCH_MATMUL", [[2, 4, 3], [2, 4, 5]], [2, 3, 5], {"adj_x": True}, 30 * 4),
        ("UNIDIRECTIONAL_SEQUENCE_LSTM", LSTM, [2, 5, 4], {}, 10 * 3 * (12 + 16)),
        ("STABLEHLO_DOT_GENERAL", [[3, 4], ones(4, 5)], [3, 5], HLO_DOT, 60),
        (
            "STABLEHLO_CONVOLUTION",
            [[1, 8, 8, 3], ones(3, 3, 3, 4)],
            [1, 8, 8, 4],
            HLO_CONV,
            256 * 27,
        ),
        ("ADD", [[8], ones(8)], [8], {}, 0),
    ],
)
def test_macs_of_each_kind_of_layer(op, operands, shape, options, macs):
    g = GraphBuilder()
    make = {list: lambda o: g.input("x", o), np.ndarray: lambda o: g.constant("w", o)}
    inputs = [None if o is None else make[type(o)](o) for o in operands]
    g.output(g.op(op, inputs, shape=shape, **options))
    assert cost(g)["macs"] == macs


def test_calls_count_once_each_and_a_branch_at_its_costliest():
    g = GraphBuilder()
    small, large = dense(g.subgraph("small"), 2).index, dense(g.subgraph("large"), 3).index
    x = g.input("x", [1, 4])
    for _ in range(2):
        g.op("STABLEHLO_COMPOSITE", [x], decomposition_subgraph_index=small)
    g.output(g.op("IF", [x, x], then_subgraph_index=small, else_subgraph_index=large))
    answer = cost(g)
    assert (answer["macs"], answer["parameters"]) == (2 * 8 + 12, 20)
    assert not answer["counts_one_loop_pass"]
    g.op("WHILE", [x], cond_subgraph_index=0, body_subgraph_index=large)
    assert (cost(g)["macs"], cost(g)["counts_one_loop_pass"]) == (40, True)


def test_compiled_model_has_unknown_macs():
    g = GraphBuilder()
    g.output(g.custom("edgetpu-custom-op", [g.input("x", [1])], options=bytes(100)))
    assert (cost(g)["macs"], cost(g)["uncounted_ops"]) == (None, {"edgetpu-custom-op": 1})


def test_placeholder_dimension_is_named(cli, save):
    g = dense(GraphBuilder(), 2)
    g.tensors[0].shapeSignature = [-1, 4]
    assert "placeholder" in cli("cost", save(g.build())).stdout


def check_sums(answer):
    for key in ("macs", "parameters"):
        for rows in ("ops", "by_type", f"{key}_by_scope"):
            assert sum(row[key] or 0 for row in answer[rows]) == (answer[key] or 0), rows


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(st.lists(st.tuples(st.text("ab/;.C", max_size=9), st.integers(1, 5)), max_size=60))
def test_every_breakdown_adds_up(layers):
    g = GraphBuilder()
    x = g.input("x", [1, 4])
    for name, width in layers:
        g.op("FULLY_CONNECTED", [x, g.constant("w", ones(width, 4))], shape=[1, width], name=name)
    answer = cost(g)
    assert answer["macs"] == 4 * sum(width for _, width in layers)
    check_sums(answer)


def test_corpus(corpus_model, cli):
    model = tfa.load(corpus_model)
    check_sums(model.cost())
    assert json.loads(cli("--json", corpus_model).stdout) == model.summary()
    assert model.summary()["macs"] == model.cost()["macs"]
    assert len(cli(corpus_model).stdout.splitlines()) < 60
    assert "Parameters" in cli("cost", corpus_model).stdout


def test_mobilenet_agrees_with_its_paper():
    answer = tfa.load(corpus.model("support_mobilenet_v1_0.25_224_quant.tflite")).cost()
    assert (round(answer["macs"] / 1e6), round(answer["parameters"] / 1e6, 1)) == (41, 0.5)


@pytest.mark.parametrize(
    ("name", "verdict"),
    [
        ("made_mobilenet_v3_small_float", "float32"),
        ("made_mobilenet_v3_small_float16", "float16"),
        ("made_mobilenet_v3_small_dynamic_range", "dynamic range"),
        ("made_mobilenet_v3_small_int8", "full int8"),
        ("support_mobilenet_v1_0.25_224_quant", "full uint8"),
        ("made_cnn_int16x8", "16x8"),
        ("made_transformer_weight_only_wi4", "weight-only int4"),
        ("coral_mobilenet_v1_0.25_128_quant_edgetpu", "unknown"),
    ],
)
def test_verdict(name, verdict):
    assert tfa.load(corpus.model(f"{name}.tflite")).summary()["quantization"]["verdict"] == verdict


def test_float_layer_in_an_integer_model_is_mixed():
    g = dense(GraphBuilder(), 2)
    q = {"quantization": quantized(0.5)}
    x, w = g.input("q", [1, 4], np.int8, **q), g.constant("w", np.ones((4, 4), np.int8), **q)
    g.output(g.op("FULLY_CONNECTED", [x, w], **q))
    answer = tfa.load(g.build()).summary()["quantization"]
    assert (answer["verdict"], answer["float_ops"]) == ("mixed", {"FULLY_CONNECTED": 1})


def test_summary_folds_cache_inputs():
    g = GraphBuilder()
    for layer in range(40):
        g.output(g.op("RELU", [g.input(f"kv_cache_{layer}", [1, 8])], name=f"out\x1b{layer}"))
    text = tfa.ModelAnalyzer.analyze(g.build(), "summary")
    assert "0-39  kv_cache_*" in text
    assert "\x1b" not in text
    assert len(text.splitlines()) < 20


def with_table(activations, weights, table, rows, op="GATHER"):
    """A layer with 256 weights, and two `op`s that share `rows` of 16 values."""
    g = GraphBuilder()

    def of(dtype):
        return {"quantization": quantized(0.5)} if dtype == np.int8 else {}

    w = g.constant("w", np.ones((16, 16), weights), **of(weights))
    if weights == np.float16:
        w = g.op("DEQUANTIZE", [w], dtype="FLOAT32")
    x = g.input("x", [1, 16], activations, **of(activations))
    g.output(g.op("FULLY_CONNECTED", [x, w], **of(activations)))
    values = g.constant("table", np.ones((rows, 16), table), **of(table))
    other = g.input("ids", [1], np.int32) if op == "GATHER" else g.input("y", [rows, 16])
    for _ in range(2):
        g.output(g.op(op, [values, other], [1, 16], **of(table)))
    return tfa.load(g.build())


@pytest.mark.parametrize(
    ("activations", "weights", "table", "even_rows", "verdict", "said"),
    [
        (
            np.int8,
            np.int8,
            np.float32,
            4,
            "full int8",
            "55% of the bytes of its weights are float32",
        ),
        (np.float32, np.int8, np.float32, 16, "dynamic range", "are float32"),
        (np.float32, np.float16, np.float32, 16, "float16", "are float32"),
        (np.float32, np.float32, np.int8, 16, "float32", "are quantized"),
    ],
)
def test_a_verdict_needs_half_of_the_weights(activations, weights, table, even_rows, verdict, said):
    assert with_table(activations, weights, table, even_rows).check(quantization=verdict)[
        "budgets"
    ][0]["passes"]
    model = with_table(activations, weights, table, even_rows + 1)
    (finding,) = (
        f
        for f in model.check(quantization=verdict)["findings"]
        if f["code"] == "budget-quantization"
    )
    assert said in finding["message"]
    found = model.summary()["quantization"]
    assert (found["verdict"], "GATHER" in found["float_ops"]) == ("mixed", table == np.float32)


def test_a_large_mask_is_no_weight():
    model = with_table(np.float32, np.int8, np.float32, 100, "ADD")
    assert model.summary()["quantization"]["verdict"] == "dynamic range"


def test_one_quantized_layer_does_not_speak_for_a_float_model():
    g = GraphBuilder()
    x = g.input("x", [1, 4])
    small = g.constant("small", np.ones((4, 4), np.int8), quantization=quantized(0.5))
    g.output(
        g.op("FULLY_CONNECTED", [g.op("FULLY_CONNECTED", [x, small]), g.constant("w", ones(64, 4))])
    )
    assert tfa.load(g.build()).summary()["quantization"]["verdict"] == "mixed"
