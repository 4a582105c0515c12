"""Writes the examples, whose weights are untrained.

tiny_cnn.tflite is an int8 classifier of 32x32 images. dynamic_batch.tflite has the ops that Keras
gives Conv2D, Flatten and Dense when the batch size is left open.

Usage: python examples/make_example.py [FOLDER]
"""

import math
import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from support.builder import GraphBuilder, quantized

CLASSES = 10
RELU6_RANGE = quantized(6 / 255, -128)
SIGNED_RANGE = quantized(0.0625, -4)


class TinyCnn:
    """Layers of a small MobileNetV2. Op versions are those that the converter gives int8 ops."""

    def __init__(self):
        self.g = GraphBuilder()
        self.random = np.random.RandomState(7)  # the generator whose stream numpy keeps fixed

    def shape(self, x):
        return self.g.tensors[x].shape

    def parameters(self, name, x, shape, axis=0):
        """Symmetric per-channel weights, sized to keep the signal's spread, and their bias."""
        channels = shape[axis]
        fan_in = math.prod(shape) // channels
        scale = self.random.randint(80, 120, channels) / 100 * math.sqrt(4 / fan_in) / 127
        scale = scale.astype(np.float32)
        weights = self.random.randint(-127, 128, shape).astype(np.int8)
        bias = self.random.randint(-500, 500, channels).astype(np.int32)
        bias_scale = scale * self.g.tensors[x].quantization.scale
        return [
            self.g.constant(f"{name}/kernel", weights, quantization=quantized(scale, axis=axis)),
            self.g.constant(f"{name}/bias", bias, quantization=quantized(bias_scale)),
        ]

    def convolve(self, op, name, inputs, channels, stride, relu, **options):
        _, height, width, _ = self.shape(inputs[0])
        return self.g.op(
            op,
            inputs,
            [1, height // stride, width // stride, channels],
            name=f"{name}/{'Relu6' if relu else 'BiasAdd'}",
            quantization=RELU6_RANGE if relu else SIGNED_RANGE,
            version=3,
            padding="SAME",
            stride_w=stride,
            stride_h=stride,
            fused_activation_function="RELU6" if relu else "NONE",
            **options,
        )

    def conv(self, name, x, channels, size=1, stride=1, relu=True):
        parameters = self.parameters(name, x, [channels, size, size, self.shape(x)[3]])
        return self.convolve("CONV_2D", name, [x, *parameters], channels, stride, relu)

    def depthwise(self, name, x):
        channels = self.shape(x)[3]
        inputs = [x, *self.parameters(name, x, [1, 3, 3, channels], axis=3)]
        return self.convolve(
            "DEPTHWISE_CONV_2D", name, inputs, channels, stride=1, relu=True, depth_multiplier=1
        )

    def residual_block(self, name, x):
        channels = self.shape(x)[3]
        y = self.conv(f"{name}/expand", x, 3 * channels)
        y = self.depthwise(f"{name}/depthwise", y)
        y = self.conv(f"{name}/project", y, channels, relu=False)
        return self.g.op(
            "ADD",
            [x, y],
            name=f"{name}/add",
            quantization=quantized(0.078125, -21),
            version=2,
            fused_activation_function="NONE",
        )

    def max_pool(self, name, x):
        _, height, width, channels = self.shape(x)
        return self.g.op(
            "MAX_POOL_2D",
            [x],
            [1, height // 2, width // 2, channels],
            name=name,
            quantization=self.g.tensors[x].quantization,
            version=2,
            padding="VALID",
            stride_w=2,
            stride_h=2,
            filter_width=2,
            filter_height=2,
        )

    def head(self, name, x):
        g, channels = self.g, self.shape(x)[3]
        axes = g.constant(f"{name}/mean/axes", np.array([1, 2], np.int32))
        x = g.op(
            "MEAN",
            [x, axes],
            [1, channels],
            name=f"{name}/mean",
            quantization=RELU6_RANGE,
            version=2,
            keep_dims=False,
        )
        x = g.op(
            "FULLY_CONNECTED",
            [x, *self.parameters(f"{name}/dense", x, [CLASSES, channels])],
            [1, CLASSES],
            name=f"{name}/dense/BiasAdd",
            quantization=SIGNED_RANGE,
            version=4,
            fused_activation_function="NONE",
        )
        scores = quantized(1 / 256, -128)
        return g.op("SOFTMAX", [x], name="scores", quantization=scores, version=2, beta=1.0)

    def build(self):
        g = self.g
        x = g.input("image", [1, 32, 32, 3], "INT8", quantization=quantized(1 / 127.5, -1))
        x = self.conv("stem/conv", x, 16, size=3, stride=2)
        x = self.residual_block("block_1", x)
        x = self.max_pool("block_2/pool", x)
        x = self.conv("block_2/conv", x, 48, size=3)
        g.output(self.head("head", x))
        for tensor in g.tensors:
            tensor.hasRank = True
        g.model.description = "Tiny CNN with untrained weights"
        g.signature("serving_default")
        g.metadata("min_runtime_version", b"1.14.0".ljust(16, b"\0"))
        return g.build()


def dynamic_batch():
    g, random = GraphBuilder(), np.random.RandomState(7)

    def parameters(name, *shape):
        kernel = (random.randint(-100, 100, shape) / 500).astype(np.float32)
        bias = np.zeros(shape[0], np.float32)
        return [g.constant(f"{name}/kernel", kernel), g.constant(f"{name}/bias", bias)]

    def integers(name, value):
        return g.constant(f"flatten/{name}", np.array(value, np.int32))

    image = g.input("image", [1, 8, 8, 3])
    window = {"padding": "VALID", "stride_w": 1, "stride_h": 1, "fused_activation_function": "RELU"}
    inputs = [image, *parameters("conv", 4, 3, 3, 3)]
    maps = g.op("CONV_2D", inputs, [1, 6, 6, 4], name="conv", **window)
    shape = g.op("SHAPE", [maps], [4], "INT32", name="flatten/shape", out_type=2)
    inputs = [shape, integers("begin", [0]), integers("end", [1]), integers("strides", [1])]
    batch = g.op("STRIDED_SLICE", inputs, [], name="flatten/batch", shrink_axis_mask=1)
    inputs = [batch, integers("size", 144)]
    sizes = g.op("PACK", inputs, [2], name="flatten/sizes", values_count=2)
    flat = g.op("RESHAPE", [maps, sizes], [1, 144], name="flatten")
    inputs = [flat, *parameters("dense", CLASSES, 144)]
    scores = g.op("FULLY_CONNECTED", inputs, [1, CLASSES], name="scores", keep_num_dims=False)
    g.output(scores)
    for tensor in g.tensors:
        tensor.hasRank = True
    for each in (image, maps, flat, scores):
        g.tensors[each].shapeSignature = [-1, *g.tensors[each].shape[1:]]
    g.signature("serving_default")
    return g.build()


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent
    for name, data in {"tiny_cnn": TinyCnn().build(), "dynamic_batch": dynamic_batch()}.items():
        path = folder / f"{name}.tflite"
        print(f"{path}: {path.write_bytes(data):,} bytes")
