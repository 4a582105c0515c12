"""ML Drift's rules: on built models, on recorded answers, and against the live CompiledModel."""

import numpy as np
import pytest
from flatbuffers import flexbuffers

import tflite_analyzer as tfa
from support import compiled_model, corpus
from support.builder import GraphBuilder, quantized, table
from support.judges import mldrift
from support.judges.mldrift import TARGET

SCALE = quantized(0.5)
PLAIN = {"fused_activation_function": "NONE"}


def floats(*shape):
    return np.ones(shape, np.float32)


def ints(*values):
    return np.array(values, np.int32)


def one_op(op, inputs, *result, **fields):
    """Each input is an array (a constant), a shape, a shape and a type, or an earlier position."""
    g, tensors = GraphBuilder(), []
    for each in inputs:
        if isinstance(each, np.ndarray):
            scale = SCALE if each.dtype.itemsize == 1 else None
            tensors.append(g.constant("c", each, quantization=scale))
        elif isinstance(each, int):
            tensors.append(tensors[each])
        else:
            shape, dtype = each if isinstance(each, tuple) else (each, "FLOAT32")
            scale = SCALE if "INT8" in dtype else None
            tensors.append(g.input(f"x{len(tensors)}", shape, dtype, quantization=scale))
    g.output(g.op(op, tensors, *result, **fields))
    return g


def variable():
    g = one_op("TANH", [[4]])
    g.tensor("state", [4], is_variable=True)
    return g


def intermediates():
    g = one_op("TANH", [[4]])
    g.operators[0].intermediates = [g.tensor("inner", [0])]
    return g


def short_signature():
    g = one_op("ADD", [[4], [4]], **PLAIN)
    g.signature(inputs={"x0": 0})
    return g


def custom(name, *inputs):
    g = GraphBuilder()
    x = g.input("x", [1, 2, 2, 4])
    g.output(
        g.custom(name, [x, *[g.constant("c", each) for each in inputs]], options={"epsilon": 0.1})
    )
    return g


def composite(name, scale=4, attributes=None):
    """ABS, the composite and NEG. The decomposition is a MUL and an op that the GPU lacks."""
    g = GraphBuilder()
    body = g.subgraph("decomposition")
    product = body.op("MUL", [body.input("x", [1, 4]), body.input("scale", [scale])], **PLAIN)
    body.output(body.op("LOG_SOFTMAX", [product]))
    options = table(
        "StableHLOCompositeOptions",
        name=name,
        decomposition_subgraph_index=body.index,
        composite_attributes=list(
            flexbuffers.Dumps({"epsilon": 0.1} if attributes is None else attributes)
        ),
    )
    inputs = [g.op("ABS", [g.input("x", [1, 4])]), g.constant("scale", floats(scale))]
    g.output(g.op("NEG", [g.op("STABLEHLO_COMPOSITE", inputs, options=options)]))
    return g


def sliced(end):
    return one_op("STRIDED_SLICE", [[4], ints(1), ints(end), ints(1)], [3], begin_mask=0)


def dense(dtype, version=1):
    inputs = [([1, 4], np.dtype(dtype).name.upper()), np.ones((2, 4), dtype)]
    return one_op("FULLY_CONNECTED", inputs, [1, 2], quantization=SCALE, version=version, **PLAIN)


def matmul(left, right, shape):
    return one_op("BATCH_MATMUL", [left, right], shape, adj_y=True)


FALLBACK, FAILS = "mldrift-fallback", "mldrift-fails"
# A model, and the code and words of its first finding.
CASES = {
    "version 12": (dense(np.int8, 12), None, None),
    "integer arithmetic": (one_op("ADD", [([4], "INT32"), 0], **PLAIN), None, None),
    "exact slice": (sliced(4), None, None),
    "own custom op": (custom("custom_call.RmsNorm", floats(4)), None, None),
    "square of a batch": (matmul([2, 3, 4], 0, [2, 3, 3]), None, None),
    "uint8 weights": (dense(np.uint8), FALLBACK, "UINT8, not INT8"),
    "int64": (one_op("NEG", [([4], "INT64")]), FALLBACK, "INT64 input"),
    "rank 5": (one_op("TANH", [[1, 1, 1, 1, 4]]), FALLBACK, "more than 4"),
    "no kernel": (one_op("RELU_0_TO_1", [[4]]), FALLBACK, "no kernel"),
    "clamped slice": (sliced(9), FALLBACK, "outside the input"),
    "computed scalar": (one_op("MUL", [[4], []], **PLAIN), FALLBACK, "computed scalar"),
    "difference with itself": (one_op("SUB", [[4], 0], **PLAIN), FALLBACK, "same tensor"),
    "broadcast batch": (matmul([2, 3, 4], [1, 5, 4], [2, 3, 5]), FALLBACK, "batch dimension"),
    "unknown composite": (composite("own.op"), "mldrift-fallback", "calls its decomposition"),
    "stranded custom op": (
        custom("custom_call.RmsNorm", floats(3)),
        "mldrift-fails-on-invoke",
        "every run",
    ),
    "square": (matmul([1, 3, 4], 0, [1, 3, 3]), FAILS, "one tensor twice"),
    "computed bias": (
        one_op("FULLY_CONNECTED", [[1, 4], floats(4, 4), [4]], **PLAIN),
        FAILS,
        "bias",
    ),
    "weight-only": (
        one_op("DEQUANTIZE", [np.ones((2, 4), np.int8)], None, "FLOAT32"),
        FAILS,
        "a constant",
    ),
    "int16 constant": (
        one_op("ADD", [([4], "INT16"), np.ones(4, np.int16)], **PLAIN),
        FAILS,
        "INT16",
    ),
    "variable": (variable(), "mldrift-load", "variable tensor"),
    "intermediates": (intermediates(), "mldrift-load", "intermediates"),
    "short signature": (short_signature(), "mldrift-load", "signature"),
    "unknown custom op": (custom("Own"), "mldrift-custom-op", "Own"),
    "dynamic": (
        one_op("RESHAPE", [[4], ([2], "INT32")], [2, 2]),
        "dynamic-tensor",
        "fails to compile",
    ),
    "unknown version": (one_op("ABS", [[4]], version=99), "litert-op-version", "ABS"),
    "needs XNNPACK": (
        one_op("LOGISTIC", [([4], "INT8")], quantization=SCALE),
        "mldrift-cpu-kernel",
        "must prepare",
    ),
}


def check(data):
    answer = tfa.load(data).check([TARGET])
    return answer["targets"][0], [f for f in answer["findings"] if f["target"] == TARGET]


def delegated(answer):
    return [graph["delegated_ops"] for graph in answer["subgraphs"]]


@pytest.mark.parametrize("name", CASES)
def test_rule(name):
    g, code, words = CASES[name]
    answer, findings = check(g.build())

    assert [f["code"] for f in findings[:1]] == ([code] if code else [])
    assert code is None or words in findings[0]["message"]
    if code and findings[0]["severity"] == "error":
        assert (answer["verdict"], answer["partitions"]) == ("blocked", 0)


# A composite, and the delegated ops of its caller and of its decomposition.
WHOLE, CALLED = [[0, 1, 2], [0, 1]], [[0], [0]]
COMPOSITES = {
    "rms norm": (composite("odml.rms_norm"), WHOLE),
    "rms norm with one scale": (composite("odml.rms_norm", scale=1), CALLED),
    "layer norm": (composite("odml.group_norm"), WHOLE),
    "layer norm without epsilon": (composite("odml.group_norm", attributes={}), CALLED),
    "swiglu": (composite("odml.swiglu"), WHOLE),
    "rope of two inputs": (composite("odml.qkv_norm_rope"), CALLED),
    "convolution step of two inputs": (composite("odml.short_conv_step"), CALLED),
}


@pytest.mark.parametrize("name", COMPOSITES)
def test_a_composite_is_taken_whole_or_its_decomposition_on_its_own(name):
    g, expected = COMPOSITES[name]
    answer, _ = check(g.build())

    assert delegated(answer) == expected
    assert answer["partitions"] == (1 if expected == WHOLE else 2)


def test_an_unknown_odml_composite_is_not_to_be_undone():
    _, [finding, *_] = check(composite("odml.of_next_year").build())

    assert "unknown to our rules" in finding["message"]
    assert finding["remedy"].startswith("Keep it")


def test_a_decomposition_that_a_taken_composite_shares_stays_on_the_cpu():
    g = composite("odml.rms_norm")
    other = table(
        "StableHLOCompositeOptions",
        name="own.op",
        decomposition_subgraph_index=1,
        composite_attributes=[0],
    )
    g.output(g.op("STABLEHLO_COMPOSITE", g.operators[1].inputs, options=other))

    assert delegated(check(g.build())[0]) == [[0, 1, 2], []]


# Composites that only the released backend has: their inputs and outputs, and its words on a
# composite of that name with one of each.
RELEASED = {
    "odml.qkv_norm_rope": (4, 3, "expected (4, 3) for QKV or (3, 1)"),
    "odml.short_conv_step": (3, 2, "3 to 5 inputs"),
    "odml.fused_sdpa_cache_update": (7, 3, "7 runtime inputs"),
    "odml.gated_delta_block": (6, 2, "6 or 7 inputs"),
    "odml.qsa_indexer_update": (9, 3, "9 inputs and 3 outputs"),
    "odml.sparse_sdpa_transposed": (5, 1, "5 inputs and 1 output"),
}


def composite_of(name, inputs, outputs):
    g = GraphBuilder()
    body = g.subgraph("decomposition")
    first, *_ = [body.input("x", [1, 4]) for _ in range(inputs)]
    body.output(*[body.op("LOG_SOFTMAX", [first]) for _ in range(outputs)])
    options = table(
        "StableHLOCompositeOptions",
        name=name,
        decomposition_subgraph_index=body.index,
        composite_attributes=list(flexbuffers.Dumps({})),
    )
    results = [g.tensor("y", [1, 4]) for _ in range(outputs)]
    operands = [g.input("x", [1, 4]) for _ in range(inputs)]
    g.op("STABLEHLO_COMPOSITE", operands, outputs=results, options=options)
    g.output(*results)
    return g.build()


@pytest.mark.parametrize("name", RELEASED)
def test_a_composite_of_the_released_backend(name):
    inputs, outputs, _ = RELEASED[name]

    assert check(composite_of(name, inputs, outputs))[0]["verdict"] == "no known blocker"
    assert delegated(check(composite_of(name, 1, 1))[0])[0] == []


def test_live_backend_knows_its_composites(live_logs):
    logs = live_logs({name: composite_of(name, 1, 1) for name in RELEASED})

    assert [name for name, log in logs.items() if RELEASED[name][2] not in log] == []


# The Linux package crashes on each composite that the delegate takes: see docs/validation.md.
CRASHES_ON_A_COMPOSITE = {
    "litert_odml_sdpa_composite_gqa.tflite",
    "quantizer_sdpa_composite.tflite",
}


def test_recorded_answer(corpus_model):
    row = corpus.expected("mldrift")[corpus_model.name]
    answer, _ = check(corpus_model)
    compiles = answer["verdict"] not in ("blocked", "invalid model")
    if corpus_model.name in CRASHES_ON_A_COMPOSITE:
        assert (row["error"], compiles) == ("the runtime crashed", True)
        return

    assert compiles == (row["loads"] == "yes")
    if compiles:
        # The record has the count of the first subgraph that is not taken whole.
        counts = [(len(graph["delegated_ops"]), graph["ops"]) for graph in answer["subgraphs"]]
        assert next((str(n) for n, ops in counts if n < ops), "all") == row["gpu_ops"]


@pytest.fixture
def live_logs():
    if not compiled_model.MANIFESTS:
        (pytest.fail if compiled_model.REQUIRED_DRIVER else pytest.skip)(compiled_model.ABSENT)
    return lambda models: dict(zip(models, compiled_model.live_logs(models.values()), strict=True))


@pytest.mark.no_sanitizer
def test_live_backend_agrees(live_logs):
    models = {name: g.build() for name, (g, *_) in CASES.items()} | mldrift.graphs(seed=2, count=20)
    live = {name: compiled_model.outcome_of(log) for name, log in live_logs(models).items()}

    assert {name: mldrift.predicted(data) for name, data in models.items()} == live


@pytest.mark.no_sanitizer
def test_live_backend_takes_the_same_composites(live_logs):
    """It names the ops that it refuses before it crashes on a composite that it takes."""
    logs = live_logs({name: g.build() for name, (g, _) in COMPOSITES.items()})

    for name, log in logs.items():
        assert compiled_model.STARTED in log
        assert ("STABLEHLO_COMPOSITE:" not in log) == (COMPOSITES[name][1] == WHOLE), log
