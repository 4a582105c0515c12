"""Rewrites that spell an op out in simpler ones, held against LiteRT and TFLite Micro."""

import numpy as np
import pytest

from support.builder import GraphBuilder, quantized
from support.isolated import call_each
from support.judges.backends import IMPORTS, before_and_after
from support.rewriting import assert_same_function, fixed, rewritten


def shape_of(random):
    return random.integers(2, 7, random.integers(1, 5)).tolist()


def unary(op, dtype="FLOAT32", result=None, **options):
    def build(g, random):
        x = g.input("x", shape_of(random), dtype)
        if dtype == "FLOAT32":
            x = g.op("MUL", [x, g.constant("spread", np.float32(4))])
        return g.op(op, [x], dtype=result, **options)

    return build


def with_constant(op, value):
    def build(g, random):
        x = g.input("x", shape_of(random), "INT8" if value.dtype.kind == "i" else "FLOAT32")
        if value.dtype.kind == "i":
            x = g.op("CAST", [x], dtype="INT32")
        return g.op(op, [x, g.constant("c", value)])

    return build


def int8_gelu(approximate):
    def build(g, random):
        scales = [quantized(random.uniform(0.01, 0.05), random.integers(-99, 0)) for _ in "io"]
        x = g.input("x", [4, 1000], "INT8", quantization=scales[0])
        return g.op("GELU", [x], quantization=scales[1], approximate=approximate, version=2)

    return build


def reduce_any(g, random):
    x = g.input("x", [int(random.integers(9, 20)), 2], "BOOL")
    axis = g.constant("axis", np.int32([-1]))
    return g.op("REDUCE_ANY", [x, axis], [g.tensors[x].shape[0], 1], keep_dims=True)


def mediapipe_conv(g, random):
    padding, stride_w, stride_h, height, width = random.integers(1, [3, 4, 4, 3, 3]).tolist()
    height, width = height + stride_h - 1, width + stride_w - 1
    x = g.input("x", [1, 3, 4, 2])
    w = g.constant("w", random.normal(size=[5, height, width, 2]).astype(np.float32))
    bias = g.constant("bias", random.normal(size=5).astype(np.float32))
    size = [2 * stride_h + height, 3 * stride_w + width]
    size = [3 * stride_h, 4 * stride_w] if padding == 1 else size
    options = np.int32([padding, stride_w, stride_h]).tobytes()
    return g.custom("Convolution2DTransposeBias", [x, w, bias], [1, *size, 5], options=options)


def spectrum(g, random, rows=1):
    frames, length = int(random.integers(1, 5)), 2 ** int(random.integers(2, 6))
    shape = [frames, rows, length // 2 + 1]
    x = g.input("x", [frames, rows, length])
    x = g.op("RFFT2D", [x, g.constant("length", np.int32([rows, length]))], shape, "COMPLEX64")
    shape = [frames * rows, shape[2]]
    x = g.op("RESHAPE", [x, g.constant("shape", np.int32(shape))], shape)
    return g.op("COMPLEX_ABS", [x], dtype="FLOAT32")


CASES = {
    "gelu-erf": ("plain-gelu", unary("GELU", approximate=False)),
    "gelu-tanh": ("plain-gelu", unary("GELU", approximate=True)),
    "gelu-erf-int8": ("plain-gelu", int8_gelu(False)),
    "gelu-tanh-int8": ("plain-gelu", int8_gelu(True)),
    "relu-0-1": ("plain-clamp", unary("RELU_0_TO_1")),
    "relu-n1-1": ("plain-clamp", unary("RELU_N1_TO_1")),
    "sign": ("plain-sign", unary("SIGN")),
    "square": ("plain-power", with_constant("POW", np.float32(2))),
    "cube": ("plain-power", with_constant("POW", np.float32([3]))),
    "any": ("plain-any", reduce_any),
    "floor-div": ("plain-floor-division", with_constant("FLOOR_DIV", np.int32(7))),
    "floor-mod": ("plain-floor-division", with_constant("FLOOR_MOD", np.int32([7]))),
    "bytes-to-floats": ("plain-byte-cast", unary("CAST", "UINT8", "FLOAT32")),
    "bytes-to-integers": ("plain-byte-cast", unary("CAST", "UINT8", "INT32")),
    "mediapipe-conv": ("builtin-transpose-conv", mediapipe_conv),
    "spectrum": ("spectrum-by-matrix", spectrum),
}
REFUSED = {
    "int8-clamp": ("plain-clamp", unary("RELU_0_TO_1", "INT8", quantization=quantized(0.1))),
    "root": ("plain-power", with_constant("POW", np.float32(2.5))),
    "negative-divisor": ("plain-floor-division", with_constant("FLOOR_DIV", np.int32(-7))),
    "bytes-to-int8": ("plain-byte-cast", unary("CAST", "UINT8", "INT8")),
    "two-dimensions": ("spectrum-by-matrix", lambda g, random: spectrum(g, random, rows=2)),
}


def model_of(build, seed=0):
    g = GraphBuilder()
    g.output(build(g, np.random.default_rng(seed)))
    return g.build()


@pytest.mark.parametrize("case", CASES)
def test_same_function(case):
    name, build = CASES[case]
    for seed in range(8):
        data = model_of(build, seed)
        if build is mediapipe_conv:  # which has no builtin kernel
            result, places = rewritten(data, name)
            assert places == 1
            np.testing.assert_allclose(*before_and_after("builtin", data, result)[0], atol=1e-5)
        else:
            assert_same_function(data, name)


@pytest.mark.parametrize("case", REFUSED)
def test_refused(case):
    name, build = REFUSED[case]
    assert rewritten(model_of(build), name)[1] == 0


@pytest.mark.parametrize("case", CASES)
def test_fix_makes_it_run_on_micro(case):
    name, build = CASES[case]
    data = model_of(build)
    result, changes = fixed(data, "micro", inexact=build is spectrum)
    assert changes == {name: 1}

    [(error, pairs)] = call_each(before_and_after, [("micro", data, result)], IMPORTS)
    assert error is None
    np.testing.assert_allclose(*pairs[0], rtol=1e-5, atol=1e-5)
