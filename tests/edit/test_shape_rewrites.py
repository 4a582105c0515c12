"""Rewrites that settle shapes before the model runs."""

import numpy as np
import pytest

import tflite_analyzer as tfa
from support.builder import GraphBuilder, quantized, table
from support.rewriting import assert_same_function, fixed, outputs, rewritten


def flatten(g, x, dtype="FLOAT32", **fields):
    """As Keras writes it."""
    shape = g.tensors[x].shape
    rest = int(np.prod(shape[1:]))
    zero, one = g.constant("zero", np.int32([0])), g.constant("one", np.int32([1]))
    sizes = g.op("SHAPE", [x], [len(shape)], "INT32", out_type=2)
    batch = g.op("STRIDED_SLICE", [sizes, zero, one, one], [], shrink_axis_mask=1)
    target = g.op("PACK", [batch, g.constant("rest", np.int32(rest))], [2], values_count=2)
    return g.op("RESHAPE", [x, target], [shape[0], rest], dtype, **fields)


def flattening(shape, signature=None, dtype="FLOAT32"):
    g = GraphBuilder()
    scale = quantized(0.1) if dtype == "INT8" else None
    x = g.input("x", shape, dtype, shape_signature=signature, quantization=scale)
    g.output(flatten(g, x, dtype, quantization=scale))
    if signature:
        g.tensors[-1].shapeSignature = [-1, g.tensors[-1].shape[1]]
    return g


def op_names(data):
    return [op.name for graph in tfa.load(data).subgraphs for op in graph.operators]


@pytest.mark.parametrize("dtype", ["FLOAT32", "INT8"])
@pytest.mark.parametrize("seed", range(4))
def test_fixed_batch_opens_the_way_to_folding(seed, dtype):
    random = np.random.default_rng(seed)
    rest = random.integers(1, 5, random.integers(1, 4)).tolist()
    data = flattening([1, *rest], [-1, *rest], dtype).build()

    assert rewritten(data, "folded-shapes")[1] == 0
    result = assert_same_function(assert_same_function(data, "fixed-batch"), "folded-shapes")
    assert op_names(result) == ["RESHAPE"]


@pytest.mark.parametrize(
    ("shape", "signature"), [([1, 1, 3], [-1, -1, 3]), ([1, 1, 3], [1, -1, 3]), ([1], [-1])]
)
def test_other_dynamic_dimensions_are_left_to_the_user(shape, signature):
    data = flattening(shape, signature).build()
    for name in ("fixed-batch", "folded-shapes", "stored-shapes"):
        assert rewritten(data, name)[1] == 0


def test_batch_is_not_fixed_at_a_size_that_fails():
    g = GraphBuilder()
    x = g.input("x", [1, 3], shape_signature=[-1, 3])
    g.output(g.op("RESHAPE", [x, g.constant("shape", np.int32([6]))], [6]))
    assert rewritten(g.build(), "fixed-batch")[1] == 0


@pytest.mark.parametrize(("rows", "folded"), [([2], 3), ([2, 5], 0)])
def test_shapes_are_folded_only_in_a_subgraph_with_one_call(rows, folded):
    g = GraphBuilder()
    body = g.subgraph()
    body.output(flatten(body, body.input("x", [2, 3, 4])))
    for count in rows:
        x = g.input(f"x{count}", [count, 3, 4])
        options = {"name": "flatten", "decomposition_subgraph_index": body.index}
        options = table("StableHLOCompositeOptions", **options)
        g.output(g.op("STABLEHLO_COMPOSITE", [x], [count, 12], options=options))
    assert rewritten(g.build(), "folded-shapes")[1] == folded


def test_shape_that_grows_in_a_loop_is_not_folded():
    g = GraphBuilder()
    condition, body = g.subgraph(), g.subgraph()
    x = condition.input("x", [1])
    size = condition.op("SHAPE", [x], [1], "INT32", out_type=2)
    limit = condition.constant("limit", np.int32([8]))
    condition.output(condition.op("LESS", [size, limit], [1], "BOOL"))
    x = body.input("x", [1])
    body.output(body.op("CONCATENATION", [x, x], [2], axis=0))
    g.output(g.op("WHILE", [g.input("x", [1])], [8], cond_subgraph_index=1, body_subgraph_index=2))

    assert outputs(g.build())[0].shape == (8,)
    assert rewritten(g.build(), "folded-shapes")[1] == 0


@pytest.mark.parametrize(("signature", "places"), [(None, 1), ([-1], 0)])
def test_index_that_follows_from_a_dynamic_size_is_no_constant(signature, places):
    g = GraphBuilder()
    x = g.input("x", [1], shape_signature=signature)
    size = g.op("SHAPE", [x], [1], "INT32", out_type=2)
    g.output(g.op("GATHER", [g.input("table", [9, 2]), size], [1, 2], axis=0))
    assert rewritten(g.build(), "gather-as-slices")[1] == places


@pytest.mark.parametrize(("signature", "places"), [(None, 1), ([-1, 3], 0)])
def test_shape_that_follows_from_a_dynamic_one_is_not_fixed(signature, places):
    g = GraphBuilder()
    x = g.op("NEG", [g.input("x", [1, 3], shape_signature=signature)])  # which stores no signature
    g.output(g.op("ADD", [x, g.input("y", [2, 1, 3])], [2, 1, 3]))
    assert rewritten(g.build(), "equal-ranks")[1] == places


def test_output_keeps_its_op():
    g = GraphBuilder()
    g.output(g.op("SHAPE", [g.input("x", [2, 3])], [2], "INT32", out_type=2))
    assert rewritten(g.build(), "folded-shapes")[1] == 0


@pytest.mark.parametrize("stored", [[], [1, 1], [3, 2]])
def test_missing_and_stale_shapes_are_stored(stored):
    g = GraphBuilder()
    g.output(g.op("ABS", [g.op("NEG", [g.input("x", [2, 3])], stored)], [2, 3]))
    result = assert_same_function(g.build(), "stored-shapes")

    assert [list(each.shape) for each in tfa.load(result).subgraphs[0].tensors] == [[2, 3]] * 3
    assert rewritten(result, "stored-shapes")[1] == 0
    if stored != [3, 2]:
        assert fixed(g.build(), "micro")[1] == {"stored-shapes": 1}


def test_fix_cures_a_dynamic_batch():
    data = flattening([1, 2, 2, 4], [-1, 2, 2, 4]).build()
    result, changes = fixed(data, "gpu:mldrift")

    assert changes == {"fixed-batch": 1, "folded-shapes": 3}
    assert tfa.load(result).check(["gpu:mldrift"])["targets"][0]["verdict"] == "no known blocker"
    assert fixed(result, "gpu:mldrift")[1] == {}
