"""What tensor types, quantization and op code fields need of a runtime.

The releases here were measured on old packages, as docs/validation.md describes.
"""

import numpy as np
import pytest

import tflite_analyzer as tfa
from support import corpus
from support.builder import GraphBuilder, blockwise, pack_bits, quantized
from support.zoo.math import single


def layer(op, dtype, scaling):
    g = GraphBuilder()
    if scaling == "blocks":
        quantization = blockwise(g.constant("scales", np.ones((8, 2), np.float16)), 32)
    else:
        quantization = quantized([0.5] * (8 if scaling == "channels" else 1))
    data = pack_bits([1] * 512, int(dtype.removeprefix("INT")))
    w = g.constant("w", data, [8, 64], dtype, quantization=quantization)
    if op == "FULLY_CONNECTED":
        g.output(g.op(op, [g.input("x", [1, 64]), w, None], [1, 8]))
    elif op == "EMBEDDING_LOOKUP":
        g.output(g.op(op, [g.input("x", [3], "INT32"), w], [3, 64], "FLOAT32"))
    else:
        g.output(g.op(op, [w], dtype="FLOAT32"))
    return g


def with_spare_tensor(dtype):
    g = GraphBuilder()
    g.output(g.op("ABS", [g.input("x", [4])]))
    g.tensor("spare", [4], dtype)
    return g


def broadcast(op, kind, rank, other=None):
    shape = [2] * rank
    return single(op, [(kind, shape), (kind, other or [1, 2, 1, 2, 1, 2][:rank])], [(kind, shape)])


def check(g, target):
    answer = tfa.load(g.build()).check([target])
    return answer["targets"][0], [f for f in answer["findings"] if f["target"] is not None]


@pytest.mark.parametrize(
    ("g", "minor", "cause", "returns_zeros"),
    [
        (layer("FULLY_CONNECTED", "INT8", "channels"), 16, "per-channel INT8", True),
        (layer("FULLY_CONNECTED", "INT4", "channels"), 14, "per-channel INT4", True),
        (layer("FULLY_CONNECTED", "INT4", "blocks"), 21, "blockwise", True),
        (layer("FULLY_CONNECTED", "INT2", "channels"), 21, "type INT2", False),
        (layer("EMBEDDING_LOOKUP", "INT8", "channels"), 18, "per-channel", True),
        (layer("EMBEDDING_LOOKUP", "INT4", "blocks"), 20, "blockwise", True),
        (layer("DEQUANTIZE", "INT4", "tensor"), 18, "DEQUANTIZE of INT4", False),
        (broadcast("ADD", "int32", 5), 13, "above rank 4", False),
        (broadcast("MUL", "qu8", 6), 15, "above rank 4", False),
        (broadcast("SUB", "q8", 6, [1]), 15, "above rank 5", False),
        (with_spare_tensor("UINT16"), 9, "type UINT16", False),
        (with_spare_tensor("BFLOAT16"), 17, "type BFLOAT16", False),
    ],
)
def test_the_release_before_the_oldest_is_blocked(g, minor, cause, returns_zeros):
    summary = tfa.load(g.build()).summary()
    (set_by,) = summary["set_by"]
    assert summary["min_runtime"] == f"2.{minor}.0"
    assert cause in set_by
    assert check(g, f"litert:2.{minor}")[0]["verdict"] == "no known blocker"

    target, (finding,) = check(g, f"litert:2.{minor - 1}")
    assert (target["verdict"], finding["code"]) == ("blocked", "litert-feature")
    assert ("zeros" in finding["message"]) == returns_zeros


@pytest.mark.parametrize(
    "g",
    [
        broadcast("MUL", "float32", 6),
        broadcast("MUL", "q8", 5, [2]),
        broadcast("MUL", "int32", 5, [2] * 5),
        broadcast("SUB", "int32", 5),
    ],
    ids=["in XNNPACK", "fast path", "equal shapes", "within the limit"],
)
def test_high_ranks_that_2_14_runs(g):
    assert check(g, "litert:2.14")[1] == []


def test_xnnpack_runs_custom_ops_from_2_17():
    g = GraphBuilder()
    weights = [g.constant("", np.ones(shape, "f4")) for shape in ([1, 2, 2, 2], [1])]
    operands, options = [g.input("x", [1, 4, 4, 2]), *weights], np.int32([1, 2, 2]).tobytes()
    g.output(g.custom("Convolution2DTransposeBias", operands, [1, 8, 8, 1], options=options))
    verdicts = [check(g, f"litert:2.{minor}")[0]["verdict"] for minor in (16, 17)]
    assert verdicts == ["blocked", "no known blocker"]


def test_no_runtime_has_an_unknown_type():
    target, (finding,) = check(with_spare_tensor(99), "litert")
    assert (target["verdict"], target["min_runtime"]) == ("blocked", None)
    assert finding["code"] == "litert-feature"


def test_one_scale_for_int8_weights_is_as_old_as_the_op():
    model = tfa.load(layer("FULLY_CONNECTED", "INT8", "tensor").build())
    assert model.summary()["set_by"] == ["FULLY_CONNECTED version 1"]


@pytest.mark.parametrize(
    "name",
    [
        "made_transformer_dynamic_wi4b32",
        "litert_qwen_fc_blockwise_quantized",
        "made_transformer_dynamic_wi2c",
        "made_transformer_weight_only_wi4",
    ],
)
def test_real_models_that_2_14_gets_wrong(name):
    answer = tfa.load(corpus.model(f"{name}.tflite")).check(["litert:2.14", "litert"])
    assert [each["verdict"] for each in answer["targets"]] == ["blocked", "no known blocker"]


@pytest.mark.parametrize(
    ("version", "target", "oldest", "severities"),
    [
        (1, "litert:2.3", "2.4.0", ["error"]),
        (1, "litert", "2.4.0", ["warning"]),
        (5, "litert", "2.6.0", []),
    ],
)
def test_an_op_code_only_in_the_wide_field(version, target, oldest, severities):
    g = GraphBuilder()
    g.output(g.op("MUL", [g.input("x", [4])] * 2, version=version))
    assert check(g, target)[1] == []
    g.model.operatorCodes[0].deprecatedBuiltinCode = 0

    answer, findings = check(g, target)
    assert answer["min_runtime"] == oldest
    assert [finding["severity"] for finding in findings] == severities
    assert all("reads it as ADD" in finding["message"] for finding in findings)


@pytest.mark.parametrize(("version", "words"), [("16.4.0", "Play services"), ("2.99", "newer")])
def test_a_number_beyond_every_runtime_gets_a_hint(version, words):
    assert words in check(with_spare_tensor("INT8"), f"litert:{version}")[0]["hint"]
