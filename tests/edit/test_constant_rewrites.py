"""Rewrites that fold, unpack, move and drop constants."""

import numpy as np
import pytest

import tflite_analyzer as tfa
from support.builder import GraphBuilder, blockwise, pack_bits, quantized, sparse_rows
from support.compiled_model import ABSENT, MANIFESTS, REQUIRED_DRIVER
from support.isolated import call_each
from support.judges.backends import before_and_after
from support.rewriting import assert_same_function, fixed, opened, rewritten

SEEDS = range(4)


def op_names(data):
    return [op.name for graph in tfa.load(data).subgraphs for op in graph.operators]


def assert_cures(data, target, changes):
    result, made = fixed(data, target)
    assert made == changes
    assert tfa.load(result).check([target])["targets"][0]["verdict"] == "no known blocker"


def floats(random, *shape):
    return random.normal(size=shape).astype(np.float32)


def dense_layer(g, weights, scale=None):
    rows, columns = g.tensors[weights].shape
    x = g.input("x", [1, columns], "INT8" if scale else "FLOAT32", quantization=scale)
    options = {"quantization": scale, "fused_activation_function": "NONE"}
    g.output(g.op("FULLY_CONNECTED", [x, weights, None], [1, rows], **options))
    return g.build()


def sparse_weights(g, random, dtype, scale=None):
    """In blocks of one row and 16 columns, which the int8 kernel needs."""
    rows, blocks = 4 * int(random.integers(1, 4)), int(random.integers(2, 5))
    is_kept = random.random((rows, blocks)) < 0.5
    is_kept[0, 0] = True
    values = random.integers(-9, 9, (is_kept.sum(), 16)).astype(dtype)
    segments = [0, *is_kept.sum(axis=1).cumsum().tolist()]
    sparsity = sparse_rows([rows], segments, is_kept.nonzero()[1].tolist())
    width = 16 if scale else 4
    sparsity.traversalOrder, sparsity.blockMap = [0, 1, 2], [1]
    sparsity.dimMetadata.append(type(sparsity.dimMetadata[0])(0, width))
    shape = [rows, blocks * width]
    return g.constant("w", values[:, :width], shape, sparsity=sparsity, quantization=scale)


@pytest.mark.parametrize("dtype", ["float32", "int8"])
@pytest.mark.parametrize("seed", SEEDS)
def test_ops_on_constants_are_folded(seed, dtype):
    random, g = np.random.default_rng(seed), GraphBuilder()
    rows, columns = random.integers(2, 9, 2).tolist()
    scale = quantized(0.1) if dtype == "int8" else None
    w = g.constant("w", (floats(random, columns, rows) * 9).astype(dtype), quantization=scale)
    order = g.constant("order", np.int32([1, 0]))
    w = g.op("TRANSPOSE", [w, order], [rows, columns], quantization=scale)
    w = g.op("ADD", [w, w], quantization=scale, fused_activation_function="RELU")

    result = assert_same_function(dense_layer(g, w, scale), "folded-constants")
    assert op_names(result) == ["FULLY_CONNECTED"]


def test_constants_of_several_subgraphs_are_folded():
    g = GraphBuilder()
    for value, each in enumerate([g, g.subgraph()], 1):
        root = each.op("SQUARE", [each.constant("c", np.float32([value + 1]))])
        each.output(each.op("ADD", [each.input("x", [1]), root]))
        each.signature(f"key{value}")
    model = tfa.load(assert_same_function(g.build(), "folded-constants"))

    constants = [graph.operators[0].inputs[1].numpy().tolist() for graph in model.subgraphs]
    assert constants == [[4], [9]]


def test_folding_does_not_inflate_the_file():
    g = GraphBuilder()
    value = g.op("SQUARE", [g.constant("value", np.float32(3))])
    mask = g.op("FILL", [g.constant("shape", np.int32([512, 512])), value], [512, 512], "FLOAT32")
    g.output(g.op("ADD", [g.input("x", [512, 512]), mask]))

    assert op_names(assert_same_function(g.build(), "folded-constants")) == ["FILL", "ADD"]


def test_random_stateful_and_packed_values_are_not_folded():
    g = GraphBuilder()
    noise = g.op("RANDOM_UNIFORM", [g.constant("shape", np.int32([2]))], [2], "FLOAT32", seed=1)
    state = g.op("NEG", [g.constant("state", np.float32([1, 2]), is_variable=True)])
    weights = g.op("DEQUANTIZE", [g.constant("w", np.float16([1, 2]))], dtype="FLOAT32")
    g.output(g.op("ADD_N", [g.input("x", [2]), g.op("NEG", [noise]), state, weights]))
    asked = []

    assert opened(g.build()).rewritten("folded-constants", asked.append)[1] == 0
    assert asked == []


def with_constant_angles():
    g = GraphBuilder()
    angles = g.op("ATAN2", [g.constant(name, np.float32([1, -2])) for name in "yx"])
    g.output(g.op("MUL", [g.input("x", [2]), angles]))
    return g.build()


@pytest.mark.parametrize("evaluate", [None, lambda _: [], lambda _: [b"short"]])
def test_nothing_is_folded_without_an_answer(evaluate):
    assert opened(with_constant_angles()).rewritten("folded-constants", evaluate)[1] == 0


def test_fix_folds_an_op_that_has_no_kernel():
    assert_cures(with_constant_angles(), "micro", {"folded-constants": 1})


def test_fix_drops_a_dead_op_that_has_no_kernel():
    g = GraphBuilder()
    x = g.input("x", [2])
    g.op("ATAN2", [x, x])
    g.output(g.op("NEG", [x]))

    assert op_names(assert_same_function(g.build(), "dropped-unused")) == ["NEG"]
    assert_cures(g.build(), "micro", {"dropped-unused": 3})


@pytest.mark.parametrize("seed", SEEDS)
def test_float16_is_unpacked(seed):
    random, g = np.random.default_rng(seed), GraphBuilder()
    w = g.constant("w", floats(random, *random.integers(1, 9, 2)).astype(np.float16))
    data = dense_layer(g, g.op("DEQUANTIZE", [w], dtype="FLOAT32"))

    assert op_names(assert_same_function(data, "unpacked-float16")) == ["FULLY_CONNECTED"]
    assert_cures(data, "micro", {"unpacked-float16": 1})


@pytest.mark.parametrize("bits", [8, 4])
@pytest.mark.parametrize("seed", SEEDS)
def test_integers_are_unpacked(seed, bits):
    random, g = np.random.default_rng(seed), GraphBuilder()
    shape = (2 * random.integers(1, 5, 2)).tolist()
    axis = seed % 2
    count = shape[axis] if seed < 3 else 1
    scale = quantized(random.uniform(0.1, 1, count), random.integers(-3, 3, count), axis)
    values = pack_bits(random.integers(-8, 8, shape), bits)
    w = g.constant("w", values, shape, f"INT{bits}", quantization=scale)
    data = dense_layer(g, g.op("DEQUANTIZE", [w], dtype="FLOAT32"))

    assert op_names(assert_same_function(data, "unpacked-integers")) == ["FULLY_CONNECTED"]
    if bits == 4:
        assert_cures(data, "micro", {"unpacked-integers": 1})


def test_blocks_and_outputs_are_not_unpacked():
    g = GraphBuilder()
    blocks = blockwise(g.constant("scales", np.ones((2, 1), np.float16)), 32)
    w = g.constant("w", np.ones((2, 32), np.int8), quantization=blocks)
    returned = g.constant("returned", np.int8([1]), quantization=quantized(0.5))
    g.output(g.op("DEQUANTIZE", [returned], dtype="FLOAT32"))
    data = dense_layer(g, g.op("DEQUANTIZE", [w], dtype="FLOAT32"))

    assert rewritten(data, "unpacked-integers")[1] == 0


def test_shared_weights_stay_shared():
    g = GraphBuilder()
    w = g.constant("w", np.arange(10_000).astype(np.float16))
    g.output(g.op("ADD_N", [g.op("DEQUANTIZE", [w], dtype="FLOAT32") for _ in range(5)]))

    assert len(assert_same_function(g.build(), "unpacked-float16")) < 42_000


@pytest.mark.parametrize("is_direct", [True, False])
@pytest.mark.parametrize("dtype", ["float32", "int8"])
@pytest.mark.parametrize("seed", SEEDS)
def test_sparse_weights_are_unpacked(seed, dtype, is_direct):
    g = GraphBuilder()
    scale = quantized(0.01) if dtype == "int8" else None
    w = sparse_weights(g, np.random.default_rng(seed), dtype, scale)
    data = dense_layer(g, w if is_direct else g.op("DENSIFY", [w], quantization=scale), scale)

    assert op_names(assert_same_function(data, "dense-weights")) == ["FULLY_CONNECTED"]
    assert_cures(data, "micro", {"dense-weights": 1})


@pytest.mark.skipif(not MANIFESTS and not REQUIRED_DRIVER, reason=ABSENT)
@pytest.mark.parametrize("dtype", ["float32", "int8"])
def test_mldrift_misreads_sparse_weights_until_they_are_dense(dtype):
    g = GraphBuilder()
    scale = quantized(0.01) if dtype == "int8" else None
    data = dense_layer(g, sparse_weights(g, np.random.default_rng(1), dtype, scale), scale)
    calls = [("gpu:mldrift", data, each) for each in (data, fixed(data, "gpu:mldrift")[0])]
    (_, [before]), (_, [after]) = call_each(before_and_after, calls)

    assert tfa.load(data).check(["gpu:mldrift"])["targets"][0]["verdict"] == "wrong values"
    assert not np.allclose(*before, atol=1)
    np.testing.assert_allclose(*after, atol=1e-5)


def test_weights_move_inline():
    g = GraphBuilder()
    dense_layer(g, g.constant("w", floats(np.random.default_rng(0), 40, 40)))
    g.metadata("buffer_location", b"outside flatbuffers")
    data = g.build(by_offset=True)
    result = assert_same_function(data, "inline-weights")

    assert b"buffer_location" not in result
    assert rewritten(result, "inline-weights")[1] == 0
    assert_cures(data, "micro", {"inline-weights": 2})
