import numpy as np
import pytest

import tflite_analyzer as tfa
from support.builder import quantized
from support.moving import TYPES, Case, assert_cures, cases
from support.rewriting import assert_same_function, rewritten


def unary(g, shape):
    return g.ending("RELU", [g.data(shape)], shape)


def binary(g, shape):
    cut = g.random.randrange(len(shape))
    other = g.random.choice([shape[cut:], shape[:cut] + [1] * len(shape[cut:])])
    inputs = [g.data(shape), g.random.choice([g.data, g.weights])(other)]
    g.random.shuffle(inputs)
    op = g.random.choice(["ADD", "SUB", "MUL"])
    return g.ending(op, inputs, shape, fused_activation_function="RELU")


def softmax(g, shape):
    scale = g.scale and quantized(1 / 256, -128)
    return g.ending("SOFTMAX", [g.data(shape)], shape, beta=0.5, quantization=scale)


def one_axis_grown(g, shape, factor):
    axis = g.random.randrange(len(shape))
    return axis, [size * factor if i == axis else size for i, size in enumerate(shape)]


def concatenation(g, shape):
    axis, result = one_axis_grown(g, shape, 2)
    axis -= g.random.choice([0, len(shape)])
    return g.ending("CONCATENATION", [g.data(shape), g.weights(shape)], result, axis=axis)


def pad(g, shape):
    axis, result = one_axis_grown(g, shape, 4)
    paddings = [[size, 2 * size] if i == axis else [0, 0] for i, size in enumerate(shape)]
    return g.ending("PAD", [g.data(shape), g.ints(paddings)], result)


def tile(g, shape):
    _, result = one_axis_grown(g, shape, 3)
    return g.ending("TILE", [g.data(shape), g.ints(np.floor_divide(result, shape))], result)


def slice_(g, shape):
    _, whole = one_axis_grown(g, shape, 3)
    begins = np.subtract(whole, shape) // 2
    return g.ending("SLICE", [g.data(whole), g.ints(begins), g.ints(shape)], shape)


def reduction(g, shape, keep_dims=None):
    shape = [*shape[:-1], shape[-1] + 1]
    axes = (*range(g.random.randrange(len(shape)), len(shape) - 1), -1)
    keep_dims = g.random.random() < 0.5 if keep_dims is None else keep_dims
    result = np.zeros(shape).sum(axes, keepdims=keep_dims).shape
    op = g.random.choice(["MEAN", "SUM", "REDUCE_MAX"])
    return g.ending(op, [g.data(shape), g.ints(axes)], result, keep_dims=keep_dims)


def matmul(g, shape):
    right = g.data([*shape[:-2], shape[-1], 3])
    return g.ending("BATCH_MATMUL", [g.data(shape), right], [*shape[:-1], 3], adj_x=False)


def transpose(g, shape):
    order = g.random.sample(range(len(shape)), len(shape))
    return g.ending("TRANSPOSE", [g.data(shape), g.ints(order)], [shape[i] for i in order])


def layer(g, x, depth, result, **fields):
    weights = g.weights([result[-1], depth], quantization=g.scale and quantized([0.1, 0.2, 0.3]))
    return g.step("FULLY_CONNECTED", [x, weights, None], result, **fields)


def fully_connected(g, shape):
    g.output(layer(g, g.data(shape), shape[-1], [*shape[:-1], 3], keep_num_dims=True))
    return g.build()


def flattening(g, shape):
    g.output(layer(g, g.data([2, *shape, 2, 2]), 4 * int(np.prod(shape)), [2, 3]))
    return g.build()


REGROUPED = [binary, softmax, concatenation, pad, tile, slice_, reduction, matmul]


def working_ranks(data):
    """The ranks of the tensors of all ops but RESHAPE."""
    ops = tfa.load(data).subgraphs[0].operators
    working = [op for op in ops if op.name != "RESHAPE"]
    return {len(each.shape) for op in working for each in (*op.inputs, *op.outputs) if each}


@TYPES
@pytest.mark.parametrize("make", [*REGROUPED, unary, fully_connected])
def test_lower_rank(make, dtype):
    for g in cases(dtype, 12):
        result = assert_same_function(make(g, g.sizes(5)), "lower-rank")
        assert max(working_ranks(result)) <= 4


@TYPES
def test_any_transpose_is_lowered(dtype):
    for g in cases(dtype, 60):
        shape = [size + g.random.randint(0, 1) for size in g.sizes(5, 6)]
        result = assert_same_function(transpose(g, shape), "lower-rank")
        assert max(working_ranks(result), default=0) <= 4


@TYPES
@pytest.mark.parametrize("make", REGROUPED)
def test_batch_of_one(make, dtype):
    for g in cases(dtype, 12):
        result = assert_same_function(make(g, [2, *g.sizes(1, 3)]), "batch-of-one")
        assert rewritten(result, "batch-of-one")[1] == 0


@TYPES
def test_keep_dims(dtype):
    for g in cases(dtype):
        assert_same_function(reduction(g, g.sizes(1, 4), keep_dims=False), "keep-dims")


@TYPES
def test_flatten_first(dtype):
    for g in cases(dtype, 8):
        assert_same_function(flattening(g, g.sizes(1)), "flatten-first")


def reshapes(g, x, *shapes, **fields):
    for shape in shapes:
        x = g.step("RESHAPE", [x, g.ints(shape)], shape, **fields)
    return x


@TYPES
def test_merge_reshapes_keeps_a_step_that_is_an_output(dtype):
    g = Case(dtype)
    middle = reshapes(g, g.data([2, 12]), [1, 2, 3, 2, 2])
    g.output(middle, reshapes(g, middle, [24], [4, 6]))
    assert_same_function(g.build(), "merge-reshapes")


def alternating(g):
    return g.ending("ADD", [g.data([2] * 5), g.data([2, 1, 2, 1, 2])], [2] * 5)


def dynamic(g):
    return g.ending("RELU", [g.data([1] * 5, shape_signature=[-1, 1, 1, 1, 1])], [1] * 5)


def rescaling(g):
    g.output(reshapes(g, reshapes(g, g.data([4]), [2, 2], quantization=quantized(9)), [1, 4]))
    return g.build()


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("lower-rank", alternating),
        ("lower-rank", dynamic),
        ("lower-rank", lambda g: unary(g, [2, 2, 2, 2])),
        ("merge-reshapes", rescaling),
        ("keep-dims", lambda g: reduction(g, [2, 3], keep_dims=True)),
        ("flatten-first", lambda g: fully_connected(g, [2, 3, 4])),
    ],
)
def test_what_is_left_alone(name, make):
    assert rewritten(make(Case("INT8")), name)[1] == 0


def windows(g):
    x = reshapes(g, g.data([1, 16, 4]), [1, 2, 2, 2, 2, 4])
    x = layer(g, x, 4, [1, 2, 2, 2, 2, 3], keep_num_dims=True)
    x = g.step("TRANSPOSE", [x, g.ints([0, 1, 3, 2, 4, 5])], [1, 2, 2, 2, 2, 3])
    g.output(reshapes(g, x, [1, 16, 3]))
    return g.build()


def row_means(g):
    return g.ending("MEAN", [g.data([1, 6, 4]), g.ints([0, 2])], [6], keep_dims=False)


def batched_constant(g):
    return g.ending("ADD", [g.data([2, 3, 4, 5]), g.weights([2, 3, 4, 5])], [2, 3, 4, 5])


@pytest.mark.parametrize(
    ("name", "target", "make"),
    [
        ("lower-rank", "gpu:mldrift", windows),
        ("merge-reshapes", "gpu", windows),
        ("keep-dims", "gpu", row_means),
        ("flatten-first", "gpu", lambda g: flattening(g, [3])),
        ("batch-of-one", "gpu", batched_constant),
        ("batch-of-one", "gpu:mldrift", lambda g: pad(g, [3, 4])),
    ],
)
def test_cures(name, target, make):
    assert_cures(make(Case()), target, name)
