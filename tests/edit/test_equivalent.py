"""Ops that are replaced with their equals."""

import numpy as np
import pytest
from flatbuffers import flexbuffers

import tflite_analyzer as tfa
from support.builder import GraphBuilder, quantized, table
from support.rewriting import assert_same_function, fixed, rewritten

seeds = pytest.mark.parametrize("seed", range(6))
types = pytest.mark.parametrize("dtype", ["FLOAT32", "INT8"])


def scale_of(dtype):
    return quantized(0.05, -7) if dtype == "INT8" else None


def ints(g, values):
    return g.constant("ints", np.int32(values))


def assert_refused(data, name):
    assert rewritten(data, name)[1] == 0


def assert_cures(data, target, name):
    def is_whole(model):
        answer = tfa.load(model).check([target])
        errors = [each for each in answer["findings"] if each["severity"] == "error"]
        return not errors and not answer["targets"][0].get("causes")

    result, changes = fixed(data, target)
    assert name in changes
    assert (is_whole(data), is_whole(result)) == (False, True)


def call(g, body, inputs, **fields):
    options = table(
        "StableHLOCompositeOptions", name="test.block", decomposition_subgraph_index=body.index
    )
    options.compositeAttributes = list(flexbuffers.Dumps({}))
    return g.op("STABLEHLO_COMPOSITE", inputs, options=options, **fields)


def composites(seed=0, dtype="FLOAT32", depth=2):
    """Each level calls the next twice."""
    random = np.random.default_rng(seed)
    shape, scale = [1, *random.integers(1, 5, 3).tolist()], scale_of(dtype)
    graphs = [GraphBuilder()]
    graphs += [graphs[0].subgraph() for _ in range(depth)]
    for g, body in zip(graphs, [*graphs[1:], None], strict=True):
        x = g.input("x", shape, dtype, quantization=scale)
        if body:
            x = call(g, body, [call(g, body, [x], quantization=scale)], quantization=scale)
        else:
            values = random.integers(-9, 9, shape).astype(dtype.lower())
            x = g.op("ADD", [x, g.constant("c", values, quantization=scale)], quantization=scale)
        g.output(x)
    return graphs


@seeds
@types
def test_nested_composites_are_inlined(seed, dtype):
    data = composites(seed, dtype, depth=1 + seed % 3)[0].build()
    assert b"test.block" not in assert_same_function(data, "inline-composite")


@pytest.mark.parametrize("target", ["micro", "gpu", "gpu:mldrift"])
def test_fix_inlines_composites(target):
    assert_cures(composites()[0].build(), target, "inline-composite")


def test_composites_that_must_stay():
    g, body = composites(depth=1)
    body.tensor("state", [1], is_variable=True)
    assert_refused(g.build(), "inline-composite")
    g, body = composites(depth=1)
    body.graph.outputs = body.graph.inputs
    assert_refused(g.build(), "inline-composite")
    g, body = composites(dtype="INT8", depth=1)
    body.tensors[0].quantization = quantized(1.0)
    assert_refused(g.build(), "inline-composite")


def test_deep_composites_do_not_inflate_the_file():
    data = composites(depth=16)[0].build()
    assert len(rewritten(data, "inline-composite")[0]) < 64 * len(data)


def select(op, shape, condition, branches, dtype="FLOAT32"):
    """A condition or a branch is the shape of an input, or an array."""
    g, scale = GraphBuilder(), scale_of(dtype)

    def operand(given, kind, **fields):
        if isinstance(given, np.ndarray):
            return g.constant("c", given, **fields)
        return g.input("x", given, kind, **fields)

    inputs = [operand(condition, "BOOL")]
    inputs += [operand(each, dtype, quantization=scale) for each in branches]
    g.output(g.op(op, inputs, shape, dtype, quantization=scale))
    return g.build()


@seeds
@types
def test_select_becomes_select_v2(seed, dtype):
    shape = [4] * (1 + seed // 2) + [3 + seed % 2]
    for condition in (shape, shape[:1], []):
        data = select("SELECT", shape, condition, [shape, shape], dtype)
        assert_same_function(data, "select-v2")


def test_fix_gives_micro_select_v2():
    assert_cures(select("SELECT", [2, 3], [2], [[2, 3]] * 2), "micro", "select-v2")


@types
@pytest.mark.parametrize("value", [False, True])
def test_a_known_condition_picks_its_branch(dtype, value):
    data = select("SELECT_V2", [2, 3], np.full(3, value), [[2, 3]] * 2, dtype)
    assert_same_function(data, "known-select")
    assert_refused(
        select("SELECT_V2", [2, 3], np.full((2, 3), value), [[3]] * 2, dtype), "known-select"
    )
    mixed = np.array([value, value, not value])
    assert_refused(select("SELECT_V2", [2, 3], mixed, [[2, 3]] * 2, dtype), "known-select")


@seeds
def test_wider_branches_keep_infinities_and_nan_apart(seed):
    random = np.random.default_rng(seed)
    shape = [1, 3, 4, 5]
    mask = np.float32([[-np.inf], [np.nan], [np.inf], [-0.0]])
    other = [size if random.random() < 0.5 else 1 for size in shape][seed % 4 :]
    assert_same_function(select("SELECT_V2", shape, shape, [mask, other]), "select-branches")


def test_fix_widens_branches_for_the_gpu():
    shape = [1, 3, 4, 5]
    data = select("SELECT_V2", shape, np.arange(60).reshape(shape) % 2 == 0, [shape, [1, 1, 4, 5]])
    assert_cures(data, "gpu:mldrift", "select-branches")


@seeds
def test_an_integer_select_becomes_products(seed):
    extremes = np.random.default_rng(seed).choice(np.int32([-(2**31), 2**31 - 1, -5]), (2, 3, 4))
    data = select(["SELECT", "SELECT_V2"][seed % 2], [3, 4], [3, 4], list(extremes), "INT32")
    assert_same_function(data, "integer-select")
    assert_refused(select("SELECT", [3, 3], [3], [[3, 3]] * 2, "INT32"), "integer-select")
    assert_refused(select("SELECT", [3], [3], [[3]] * 2), "integer-select")


def test_fix_gives_micro_an_integer_select():
    assert_cures(select("SELECT", [1, 4], [1, 4], [[1, 4]] * 2, "INT32"), "micro", "integer-select")


def upsampling(shape, times, dtype="FLOAT32"):
    """As Keras 3 writes UpSampling2D."""
    g, scale, shape = GraphBuilder(), scale_of(dtype), list(shape)
    x = g.input("x", list(shape), dtype, quantization=scale)
    for axis, count in enumerate(times, 1):
        wide, multiples = [*shape[: axis + 1], 1, *shape[axis + 1 :]], [1] * 5
        x = g.op("RESHAPE", [x, ints(g, wide)], list(wide), quantization=scale)
        wide[axis + 1] = multiples[axis + 1] = count
        x = g.op("TILE", [x, ints(g, multiples)], wide, quantization=scale)
        shape[axis] *= count
        x = g.op("RESHAPE", [x, ints(g, shape)], list(shape), quantization=scale)
    g.output(x)
    return g.build()


def tile(shape, multiples, dtype="FLOAT32", **fields):
    g, scale = GraphBuilder(), scale_of(dtype)
    x = g.input("x", shape, dtype, quantization=scale, **fields)
    result = np.multiply(shape, multiples).tolist()
    g.output(g.op("TILE", [x, ints(g, multiples)], result, quantization=scale))
    return g.build()


@seeds
@types
def test_tiles_become_resizes(seed, dtype):
    random = np.random.default_rng(seed)
    shape, times = random.integers(1, 6, 4).tolist(), random.integers(2, 6, 2).tolist()
    assert_same_function(upsampling(shape, times, dtype), "tile-as-resize")
    shape, multiples = random.integers(1, 4, (2, 1 + seed)).tolist()
    assert_same_function(tile(shape, multiples, dtype), "tile-as-resize")


def test_tiles_that_must_stay():
    assert_refused(tile([2, 3], [1, 2], "INT32"), "tile-as-resize")
    assert_refused(tile([2, 3], [1, 2], shape_signature=[-1, 3]), "tile-as-resize")
    assert_refused(tile([2, 3], [1, 41]), "tile-as-resize")  # 41 * (1 / 41) is less than 1


@pytest.mark.parametrize("target", ["micro", "gpu", "gpu:mldrift"])
def test_fix_rewrites_an_upsampling(target):
    assert_cures(upsampling([1, 4, 4, 8], [2, 2]), target, "tile-as-resize")


def padded_pool(seed=0, dtype="FLOAT32", before="RELU", pool="MAX_POOL_2D", pad=1, value=None):
    g, scale = GraphBuilder(), scale_of(dtype)
    height, width = np.random.default_rng(seed).integers(3, 8, 2).tolist()
    x = g.input("x", [1, height, width, 4], dtype, quantization=scale)
    x = g.op(before, [x], quantization=scale)
    lowest = np.float32(-np.inf) if dtype == "FLOAT32" else np.int8(-128)
    fill = g.constant("fill", lowest if value is None else value, quantization=scale)
    pads = ints(g, [[0, 0], [pad, pad], [pad, pad], [0, 0]])
    height, width = height + 2 * pad, width + 2 * pad
    x = g.op("PADV2", [x, pads, fill], [1, height, width, 4], quantization=scale)
    window = {"filter_height": 3, "filter_width": 3, "stride_h": 1, "stride_w": 1}
    shape = [1, height - 2, width - 2, 4]
    g.output(g.op(pool, [x], shape, quantization=scale, padding="VALID", **window))
    return g.build()


@seeds
@types
def test_padding_between_relu_and_max_pool_becomes_zero(seed, dtype):
    assert_same_function(padded_pool(seed, dtype, pad=1 + seed % 2), "pad-with-zero")


def test_padding_of_zeros_needs_no_relu():
    assert_same_function(padded_pool(before="NEG", value=np.float32(0)), "pad-with-zero")


@pytest.mark.parametrize(
    "change", [{"before": "NEG"}, {"pool": "AVERAGE_POOL_2D"}, {"pad": 3}, {"value": np.float32(1)}]
)
def test_padding_that_shows_must_stay(change):
    assert_refused(padded_pool(**change), "pad-with-zero")


def test_fix_pads_with_zero_for_xnnpack():
    assert_cures(padded_pool(), "xnnpack", "pad-with-zero")
