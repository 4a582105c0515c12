"""What the rewrites write must give the right values on the GPU, not only be taken by it."""

import numpy as np
import pytest

from support.moving import Case, troubles
from support.rewriting import fixed
from support.whole_on_gpu import assert_whole_on_gpu, needs_driver

TARGET = "gpu:mldrift"


def with_constant(shape, constant_shape, dtype="FLOAT32"):
    g = Case(dtype)
    result = np.broadcast_shapes(shape, constant_shape)
    return g.ending("ADD", [g.data(shape), g.weights(constant_shape)], result)


MISREAD = [
    ([5, 8], [1, 1, 8]),
    ([4, 5, 5], [1, 1, 1, 1]),
    ([8], [8]),
    ([5, 8], [5, 1]),
    ([1, 8], [3, 5, 8]),
    ([1, 3, 5, 8], [2, 1, 1, 8]),
    ([5, 3], [3], "INT32"),
]
READ_RIGHTLY = [
    ([5, 8], [8]),
    ([3, 5, 8], [5, 8]),
    ([1, 5, 8], [1, 3, 5, 8]),
    ([2, 3, 5, 8], [2, 3, 5, 8]),
    ([5, 3], [5, 3], "INT32"),
]


@pytest.mark.long
@needs_driver
@pytest.mark.parametrize("operands", MISREAD + READ_RIGHTLY, ids=str)
def test_a_misplaced_constant_is_told_and_cured(operands):
    data = with_constant(*operands)
    assert bool(troubles(data, TARGET)) == (operands in MISREAD)
    if operands in MISREAD:
        with pytest.raises(AssertionError, match="Mismatched elements"):
            assert_whole_on_gpu(data, data)
    assert_whole_on_gpu(fixed(data, TARGET)[0], data)


@pytest.mark.long
@needs_driver
def test_each_kind_of_rewritten_op():
    g = Case()
    x, rows = g.data([2, 3, 4, 5]), g.data([6, 4])
    pairs, grid = g.input("pairs", [7, 2], np.int32), g.input("grid", [2, 3], np.int32)
    six = g.step("RESHAPE", [g.data([12, 48]), g.ints([2, 3, 2, 4, 3, 4])], [2, 3, 2, 4, 3, 4])
    six = g.step("TRANSPOSE", [six, g.ints([5, 3, 1, 4, 2, 0])], [4, 4, 3, 3, 2, 2])
    six = g.step("SOFTMAX", [six], [4, 4, 3, 3, 2, 2], beta=1.0)
    bounds = map(g.ints, ([1, 0, 0, 0], [2, 0, 0, 0], [1, -1, 2, 1]))
    masks = {"shrink_axis_mask": 1, "begin_mask": 14, "end_mask": 14}
    g.output(
        g.step("SUM", [six, g.ints([0, 1, 2])], [3, 2, 2], keep_dims=False),
        g.step("GATHER_ND", [x, pairs], [7, 4, 5]),
        g.step("GATHER", [g.weights([9, 4]), grid], [2, 3, 4], axis=0),
        g.step("GATHER", [rows, g.ints([[3, 0], [1, 2]])], [2, 2, 4], axis=0),
        g.step("GATHER", [rows, g.ints([[3, 0, 2]] * 5)], [6, 5, 3], axis=1),
        g.step("STRIDED_SLICE", [x, *bounds], [3, 2, 5], **masks),
        g.step("BROADCAST_TO", [g.data([3, 1]), g.ints([2, 3, 5])], [2, 3, 5], version=2),
        g.step("PAD", [rows, g.ints([[1, 0], [0, 2]])], [7, 6]),
        g.step("BATCH_MATMUL", [g.weights([3, 6]), rows], [3, 4], adj_x=False),
        g.step("BATCH_MATMUL", [x, g.data([3, 5, 2])], [2, 3, 4, 2], adj_x=False),
    )
    data = g.build()
    assert_whole_on_gpu(fixed(data, TARGET)[0], data)
