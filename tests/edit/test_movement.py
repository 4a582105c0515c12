import numpy as np
import pytest

from support.builder import quantized
from support.moving import TYPES, Case, assert_cures, cases
from support.rewriting import assert_same_function, rewritten


def gather(g, shape, indices, axis, is_computed=False, dtype=np.int32, **fields):
    result = np.take(np.zeros(shape), np.zeros_like(indices), axis).shape
    at = g.input("at", np.shape(indices), dtype) if is_computed else g.ints(indices, dtype)
    return g.ending("GATHER", [g.data(shape), at], result, axis=axis, **fields)


def gather_nd(g, shape, indices, is_computed=False):
    *outer, depth = np.shape(indices)
    at = g.input("at", np.shape(indices), np.int32) if is_computed else g.ints(indices)
    return g.ending("GATHER_ND", [g.data(shape), at], outer + shape[depth:])


def random_lookup(g, is_computed=False):
    shape = [size + 1 for size in g.sizes(1, 5)]
    outer = g.random.choice([[1, 3], [2, 2], [2, 1, 3]])
    draw = np.random.default_rng(g.random.getrandbits(32)).integers
    if g.random.random() < 0.5:
        axis = g.random.randrange(-len(shape), len(shape))
        dtype = np.int32 if is_computed else g.random.choice([np.int32, np.int64])
        return gather(g, shape, draw(0, shape[axis], outer), axis, is_computed, dtype)
    depth = g.random.randint(1, len(shape))
    return gather_nd(g, shape, draw(0, shape[:depth], [*outer, depth]), is_computed)


def strided_slice(g, shape, index, **fields):
    """As numpy's `x[index]`."""
    masks = dict.fromkeys(["begin", "end", "ellipsis", "new_axis", "shrink_axis"], 0)
    bounds = []
    for i, each in enumerate(index):
        if isinstance(each, slice):
            masks["begin"] |= (each.start is None) << i
            masks["end"] |= (each.stop is None) << i
            bounds.append([each.start or 0, each.stop or 0, each.step or 1])
        elif isinstance(each, int):
            masks["shrink_axis"] |= 1 << i
            bounds.append([each, each + 1, 1])
        else:
            masks["new_axis" if each is None else "ellipsis"] |= 1 << i
            bounds.append([0, 0, 1])
    inputs = [g.data(shape), *map(g.ints, zip(*bounds, strict=True))]
    fields |= {f"{name}_mask": mask for name, mask in masks.items()}
    return g.ending("STRIDED_SLICE", inputs, np.zeros(shape)[tuple(index)].shape, **fields)


def split(g, op, shape, axis):
    x, count = g.data(shape), shape[axis]
    parts = np.split(np.zeros(shape), [1] if op == "SPLIT_V" else count, axis)
    shapes = [list((part.squeeze(axis) if op == "UNPACK" else part).shape) for part in parts]
    outputs = [g.tensor(f"y{i}", s, g.dtype, quantization=g.scale) for i, s in enumerate(shapes)]
    if op == "UNPACK":
        g.op(op, [x], outputs=outputs, num=count, axis=axis)
    else:
        inputs = [g.ints(axis), x] if op == "SPLIT" else [x, g.ints([1, -1]), g.ints(axis)]
        g.op(op, inputs, outputs=outputs, num_splits=len(outputs))
    g.output(*outputs)
    return g.build()


@TYPES
def test_plain_reshape(dtype):
    g = Case(dtype)
    x = g.step("EXPAND_DIMS", [g.data([2, 1, 3]), g.ints(-1)], [2, 1, 3, 1])
    data = g.ending("SQUEEZE", [x], [2, 3, 1], squeeze_dims=[1])
    assert_same_function(data, "plain-reshape")
    assert_cures(data, "gpu:mldrift", "plain-reshape")


@TYPES
def test_gather_as_slices(dtype):
    for g in cases(dtype):
        assert_same_function(random_lookup(g), "gather-as-slices")


@TYPES
@pytest.mark.parametrize("is_computed", [False, True])
def test_flat_gather(dtype, is_computed):
    for g in cases(dtype):
        assert_same_function(random_lookup(g, is_computed), "flat-gather")


@TYPES
def test_plain_slice(dtype):
    for g in cases(dtype, 80):
        shape = [size + 2 for size in g.sizes(2, 4)]
        ranges = np.s_[:, 1:, :-1, -99:99, ::2, 1::3, ::-1, -2::-2, 99:0:-1, 0, -1, 2]
        index = [g.random.choice(ranges) for _ in shape]
        index[g.random.randrange(len(shape))] = g.random.choice([1, -2, ...])
        if g.random.random() < 0.3:
            index.insert(g.random.randrange(len(index)), None)
        assert_same_function(strided_slice(g, shape, index), "plain-slice")


@TYPES
@pytest.mark.parametrize("op", ["SPLIT", "SPLIT_V", "UNPACK"])
def test_split_as_slices(op, dtype):
    for g in cases(dtype, 10):
        shape = [size + 1 for size in g.sizes(1, 5)]
        data = split(g, op, shape, g.random.randrange(-len(shape), len(shape)))
        assert_same_function(data, "split-as-slices")


@TYPES
def test_pack_as_concatenation(dtype):
    for g in cases(dtype):
        shape, count = g.sizes(1, 4), g.random.randint(1, 3)
        axis = g.random.randint(-len(shape) - 1, len(shape))
        inputs = [g.data(shape), g.weights(shape), g.data(shape)][:count]
        result = np.stack([np.zeros(shape)] * count, axis).shape
        data = g.ending("PACK", inputs, result, values_count=count, axis=axis)
        assert_same_function(data, "pack-as-concatenation")


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("gather-as-slices", lambda g: gather(g, [40], range(0, 40, 2), 0)),
        ("gather-as-slices", lambda g: gather(g, [4], [4], 0)),
        ("gather-as-slices", lambda g: gather(g, [4], [-1], 0)),
        ("gather-as-slices", lambda g: gather(g, [4], [1], 0, is_computed=True)),
        ("gather-as-slices", lambda g: gather(g, [4], [1], 0, quantization=quantized(9))),
        ("flat-gather", lambda g: gather(g, [1, 4], [[1, 0]], 1, batch_dims=1)),
        ("flat-gather", lambda g: gather(g, [4], [[1]], 0, is_computed=True, dtype=np.int64)),
        ("flat-gather", lambda g: gather(g, [4], [1, 0], 0)),
        ("plain-slice", lambda g: strided_slice(g, [4], np.s_[1:2,], offset=True)),
        ("plain-slice", lambda g: strided_slice(g, [4], np.s_[2:2,])),
        ("plain-slice", lambda g: strided_slice(g, [40], np.s_[::-1,])),
        ("plain-slice", lambda g: strided_slice(g, [1, 4, 4, 2], np.s_[:, ::2, :, :])),
    ],
)
def test_what_is_left_alone(name, make):
    assert rewritten(make(Case("INT8")), name)[1] == 0


def packed_constant(g):
    inputs = [g.data([1, 4]), g.weights([1, 4])]
    return g.ending("PACK", inputs, [1, 2, 4], values_count=2, axis=1)


def unpacked_heads(g):
    x = g.step("RESHAPE", [g.data([2, 24]), g.ints([2, 1, 2, 3, 4])], [2, 1, 2, 3, 4])
    parts = [g.tensor(name, [1, 2, 3, 4]) for name in "qk"]
    return g.ending("ADD", g.op("UNPACK", [x], outputs=parts, num=2, axis=0), [1, 2, 3, 4])


@pytest.mark.parametrize(
    ("name", "target", "make"),
    [
        ("gather-as-slices", "gpu", lambda g: gather_nd(g, [2, 4, 3], [[1, 0], [1, 1], [0, 2]])),
        ("flat-gather", "gpu:mldrift", lambda g: gather(g, [9, 4], [[0, 0]], 0, is_computed=True)),
        ("flat-gather", "gpu:mldrift", lambda g: gather_nd(g, [3, 3, 4], [[0, 0]], True)),
        ("plain-slice", "gpu:mldrift", lambda g: strided_slice(g, [1, 5, 8], np.s_[:, -1])),
        ("plain-slice", "gpu", lambda g: strided_slice(g, [1, 5, 5, 3], np.s_[..., ::-1])),
        ("split-as-slices", "gpu:mldrift", unpacked_heads),
        ("pack-as-concatenation", "gpu", packed_constant),
    ],
)
def test_cures(name, target, make):
    assert_cures(make(Case()), target, name)


def test_a_slice_of_a_shape_is_left_to_be_folded():
    g = Case("INT32")
    shape = g.op("SHAPE", [g.data([2, 3])], [2], out_type=2)
    bounds = map(g.ints, ([0], [1], [1]))
    data = g.ending("STRIDED_SLICE", [shape, *bounds], [], shrink_axis_mask=1)
    assert rewritten(data, "plain-slice")[1] == 0
