"""Forms of ops that TFLite Micro once computed wrongly, each beside forms that it did not."""

import numpy as np
from ai_edge_litert.schema_py_generated import TensorType

from support.builder import GraphBuilder, quantized

SCALES = {"int8": 2**-4, "int16": 2**-12}
BIAS_TYPES = {"float32": "float32", "int8": "int32", "int16": "int64"}


def _scaled(dtype, times=1, zero_point=0):
    scale = SCALES.get(dtype)
    return {"quantization": quantized(scale * times, zero_point)} if scale else {}


def _weights(g, shape, dtype, scales=(2**-7,), value=None):
    values = np.random.default_rng(0).uniform(-127, 127, shape)
    values = values if value is None else np.full(shape, value)
    if dtype == "float32":
        return g.constant("w", (values / 128).astype(dtype))
    return g.constant("w", values.astype("int8"), quantization=quantized(list(scales)))


def _bias(g, count, dtype, scales=(2**-7,)):
    values = np.arange(1, count + 1).astype(BIAS_TYPES[dtype])
    if dtype == "float32":
        return g.constant("b", values)
    steps = quantized([scale * SCALES[dtype] for scale in scales])
    return g.constant("b", values * 500, quantization=steps)


def dense(dtype, scales):
    g = GraphBuilder()
    x = g.input("x", [2, 8], dtype, **_scaled(dtype))
    inputs = [x, _weights(g, [4, 8], dtype, scales), _bias(g, 4, dtype, scales)]
    g.output(g.op("FULLY_CONNECTED", inputs, [2, 4], **_scaled(dtype, 2)))
    return g


def unbiased(op, depth, **options):
    """16x8, with an input so far from zero that the sum over a large depth passes 2^31."""
    g = GraphBuilder()
    ones = [1] if op == "FULLY_CONNECTED" else [1, 1, 1]
    x = g.input("x", [*ones, depth], "int16", **_scaled("int16"))
    x = g.op("ABS", [x], [*ones, depth], **_scaled("int16"))
    w = _weights(g, [*ones, depth], "int16", value=127)
    if op == "CONV_2D":
        options |= {"stride_w": 1, "stride_h": 1}
    g.output(g.op(op, [x, w, None], [*ones, 1], **_scaled("int16", depth), **options))
    return g


def transpose_conv(dtype, activation, zero_point=0):
    g = GraphBuilder()
    x = g.input("x", [1, 3, 3, 2], dtype, **_scaled(dtype))
    size = g.constant("size", np.array([1, 6, 6, 2], np.int32))
    inputs = [size, _weights(g, [2, 2, 2, 2], dtype), x, _bias(g, 2, dtype)]
    options = {"stride_w": 2, "stride_h": 2, "fused_activation_function": activation}
    scaled = _scaled(dtype, 1, zero_point)
    g.output(g.op("TRANSPOSE_CONV", inputs, [1, 6, 6, 2], dtype, **scaled, **options))
    return g


def resize(before, after, **options):
    g = GraphBuilder()
    inputs = [g.input("x", [1, *before, 2]), g.constant("size", np.array(after, np.int32))]
    g.output(g.op("RESIZE_NEAREST_NEIGHBOR", inputs, [1, *after, 2], **options))
    return g


def matmul(left, right, dtype="float32", adj_x=False, adj_y=False):
    g = GraphBuilder()
    a, b = np.zeros(left), np.zeros(right)
    shape = ((a.swapaxes(-1, -2) if adj_x else a) @ (b.swapaxes(-1, -2) if adj_y else b)).shape
    inputs = [g.input("x", each, dtype, **_scaled(dtype)) for each in (left, right)]
    options = {"adj_x": adj_x, "adj_y": adj_y, **_scaled(dtype, 16)}
    g.output(g.op("BATCH_MATMUL", inputs, list(shape), **options))
    return g


def models():
    uneven = (2**-9, 2**-8, 2**-7, 2**-8)
    for dtype in SCALES:
        yield f"dense {dtype}", dense(dtype, uneven[:1])
        yield f"dense {dtype} per channel", dense(dtype, uneven)
        yield f"dense {dtype} with equal scales", dense(dtype, uneven[:1] * 4)
    for op in ("FULLY_CONNECTED", "CONV_2D"):
        for depth in (512, 4096):
            yield f"unbiased {op} {depth}", unbiased(op, depth)
            yield (
                f"unbiased {op} {depth} int64",
                unbiased(op, depth, quantized_bias_type=TensorType.INT64),
            )
    for dtype in BIAS_TYPES:
        for activation in ("NONE", "RELU"):
            yield f"transpose_conv {dtype} {activation}", transpose_conv(dtype, activation)
    yield "transpose_conv RELU by its range", transpose_conv("int8", "RELU", -128)
    yield "transpose_conv RELU6 past its range", transpose_conv("int8", "RELU6", -128)
    for before, after in [([3, 3], [6, 9]), ([3, 3], [6, 5]), ([4, 4], [2, 2]), ([1, 2], [5, 2])]:
        yield f"resize {before} {after}", resize(before, after, align_corners=False)
        yield f"resize {before} {after} centered", resize(before, after, half_pixel_centers=True)
    for left, right in [
        ([2, 4, 4], [2, 4, 4]),
        ([2, 4, 4], [1, 4, 4]),
        ([2, 4, 4], [4, 4]),
        ([1, 4, 4], [1, 4, 4]),
        ([3, 2, 4, 4], [3, 1, 4, 4]),
        ([3, 1, 4, 4], [3, 1, 4, 4]),
    ]:
        for flag in ({}, {"adj_x": True}, {"adj_y": True}):
            yield f"matmul {left} {right} {list(flag)}", matmul(left, right, **flag)
    yield "matmul int8 adj_x", matmul([2, 4, 3], [1, 4, 5], "int8", adj_x=True)
    yield "matmul of one row adj_x", matmul([2, 4, 1], [1, 4, 5], adj_x=True)
    yield "matmul of depth one adj_x", matmul([2, 1, 3], [1, 1, 5], adj_x=True)
