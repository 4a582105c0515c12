import itertools

import numpy as np
import pytest

from support.builder import quantized
from support.moving import TYPES, Case, assert_cures, cases
from support.rewriting import assert_same_function, rewritten

ADJOINTS = list(itertools.product([False, True], repeat=2))


def matmul(g, batches, adjoints=(False, False), constant=None):
    """Of matrices [2, 3] and [3, 4]. `constant` is the position of the input that is one."""
    inputs = [
        (g.weights if i == constant else g.data)(batches[i] + matrix[:: -1 if adjoints[i] else 1])
        for i, matrix in enumerate([[2, 3], [3, 4]])
    ]
    result = [*np.broadcast_shapes(*batches), 2, 4]
    return g.ending("BATCH_MATMUL", inputs, result, adj_x=adjoints[0], adj_y=adjoints[1])


@TYPES
@pytest.mark.parametrize("adjoints", ADJOINTS[1:])
def test_plain_matmul(adjoints, dtype):
    for g in cases(dtype, 8):
        batch = g.sizes(0, 3)
        data = matmul(g, [batch, g.spread(batch)], adjoints, g.random.choice([None, 1]))
        assert_same_function(data, "plain-matmul")


@pytest.mark.parametrize("adjoints", ADJOINTS)
@pytest.mark.parametrize("constant", [0, 1])
def test_matmul_as_layer(adjoints, constant):
    for g in cases("FLOAT32", 6):
        batches = [g.sizes(0, 3)]
        batches.insert(constant, [1] * g.random.randint(0, 2))
        assert_same_function(matmul(g, batches, adjoints, constant), "matmul-as-layer")


@TYPES
@pytest.mark.parametrize("batches", [[[], []], [[3], []], [[2, 1], [1, 3]], [[1], [2, 3]]])
def test_equal_batches(batches, dtype):
    for adjoints in ADJOINTS:
        assert_same_function(matmul(Case(dtype), batches, adjoints), "equal-batches")


def hybrid(g):
    weights = g.constant("w", np.ones((4, 3), np.int8), quantization=quantized(0.1))
    return g.ending("BATCH_MATMUL", [g.data([2, 3]), weights], [2, 4], adj_y=True)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("plain-matmul", hybrid(Case())),
        ("plain-matmul", matmul(Case(), [[2], [2]])),
        ("matmul-as-layer", matmul(Case(), [[2], [2]], constant=1)),
        ("matmul-as-layer", matmul(Case("INT8"), [[], []], constant=1)),
        ("equal-batches", matmul(Case(), [[2], [2]])),
        ("equal-batches", matmul(Case(), [[2], [1]], constant=1)),
    ],
    ids=itertools.count(),
)
def test_what_is_left_alone(name, data):
    assert rewritten(data, name)[1] == 0


def test_cures():
    assert_cures(matmul(Case(), [[2], [2]], (True, True)), "gpu", "plain-matmul")
    assert_cures(matmul(Case(), [[], []], constant=0), "gpu:mldrift", "matmul-as-layer")
    assert_cures(matmul(Case(), [[1, 3], [1, 1]]), "gpu:mldrift", "equal-batches")
