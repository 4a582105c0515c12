import numpy as np
import pytest

from support.builder import GraphBuilder, quantized
from support.moving import TYPES, Case, assert_cures, cases
from support.rewriting import assert_same_function, rewritten


@TYPES
@pytest.mark.parametrize("op", ["ADD", "SUB", "MUL", "MAXIMUM", "SQUARED_DIFFERENCE"])
def test_equal_ranks(op, dtype):
    for g in cases(dtype, 10):
        shape = g.sizes(2, 4)
        short = g.spread(shape[g.random.randrange(1, len(shape)) :])
        inputs = [g.data(shape), g.random.choice([g.data, g.weights])(short)]
        g.random.shuffle(inputs)
        assert_same_function(g.ending(op, inputs, shape), "equal-ranks")


@pytest.mark.parametrize(
    "other",
    [
        lambda g: g.weights([]),
        lambda g: g.data([1, 2, 3]),
        lambda g: g.data([2, 3], shape_signature=[-1, 3]),
        lambda g: g.weights([2, 3], quantization=quantized([1, 2])),
    ],
    ids=["scalar", "equal", "dynamic", "per-channel"],
)
def test_equal_ranks_leaves(other):
    g = Case("INT8")
    data = g.ending("ADD", [g.data([1, 2, 3]), other(g)], [1, 2, 3])
    assert rewritten(data, "equal-ranks")[1] == 0


@pytest.mark.parametrize(("target", "short"), [("gpu", [4, 8]), ("gpu:mldrift", [])])
def test_equal_ranks_cures(target, short):
    g = Case()
    data = g.ending("ADD", [g.data([1, 4, 8]), g.data(short, has_rank=True)], [1, 4, 8])
    assert_cures(data, target, "equal-ranks")


@TYPES
def test_broadcast_as_tile(dtype):
    for g in cases(dtype):
        shape = g.sizes(1, 4)
        x = g.data(g.spread(shape[g.random.randrange(len(shape)) :]))
        data = g.ending("BROADCAST_TO", [x, g.ints(shape)], shape, version=2)
        assert_same_function(data, "broadcast-as-tile")


def test_repeated_heads_are_cured():
    g = Case()
    x = g.step("RESHAPE", [g.data([1, 2, 5, 8]), g.ints([1, 2, 1, 5, 8])], [1, 2, 1, 5, 8])
    x = g.step("BROADCAST_TO", [x, g.ints([1, 2, 3, 5, 8])], [1, 2, 3, 5, 8], version=2)
    data = g.ending("RESHAPE", [x, g.ints([1, 6, 5, 8])], [1, 6, 5, 8])
    assert_cures(data, "gpu:mldrift", "broadcast-as-tile")


def test_a_broadcast_to_a_computed_shape_stays():
    g = Case()
    data = g.ending("BROADCAST_TO", [g.data([1]), g.input("to", [1], np.int32)], [4], version=2)
    assert rewritten(data, "broadcast-as-tile")[1] == 0


@pytest.mark.parametrize("op", ["SUB", "MAXIMUM", "BATCH_MATMUL"])
def test_copy_operand(op):
    g = Case()
    data = g.ending(op, [g.data([1, 2, 4, 4])] * 2, [1, 2, 4, 4])
    assert_same_function(data, "copy-operand")
    assert_cures(data, "gpu", "copy-operand")


def test_a_quantized_operand_is_not_multiplied():
    g = Case("INT8")
    assert rewritten(g.ending("SUB", [g.data([4])] * 2, [4]), "copy-operand")[1] == 0


def test_a_comparison_with_itself_keeps_its_infinities():
    g = GraphBuilder()
    x = g.input("x", [1, 4])
    g.output(g.op("NOT_EQUAL", [x, x], dtype="BOOL"))
    assert rewritten(g.build(), "copy-operand")[1] == 0
