"""The models whose values are judged. Uniform weights hide faults, so these have random ones."""

import math
import random
from typing import NamedTuple

import numpy as np
from ai_edge_litert import schema_py_generated as fb

from support import zoo
from support.builder import GraphBuilder, pack_bits
from support.judges.backends import ports, random_feed

_T = fb.TensorType
_RANDOM_OPS = ("random", "multinomial", "rng")


class Subject(NamedTuple):
    name: str
    data: bytes
    feed: list  # real numbers for each input
    is_deep: bool = False  # whether rounding adds up over many ops


def _subject(name, g, seed):
    for index, tensor in enumerate(g.tensors):  # the quantizer goes by names
        tensor.name = f"t{index}"
    if not g.model.signatureDefs:
        g.signature()
    data = g.build()
    feed, rng = random_feed(data, seed), np.random.default_rng(seed + 1)
    for position, port in enumerate(ports(data)[0]):
        if port.dtype.kind == "f" and len(port.shape) > 1:  # dynamic-range kernels scale each row
            feed[position] *= rng.uniform(0.2, 1, [*port.shape[:-1], 1])
    return Subject(name, data, feed)


def _redraw(g, rng):
    """Constants that hold numbers get random ones. Shapes, axes and indices stay."""
    for tensor in g.tensors:
        if g.model.buffers[tensor.buffer].data is None or tensor.sparsity:
            continue
        count = math.prod(tensor.shape)
        if tensor.type in (_T.FLOAT32, _T.FLOAT16) and count > 1:
            values = rng.uniform(-1, 1, count).astype("f4" if tensor.type == _T.FLOAT32 else "f2")
        elif tensor.quantization is None:
            continue
        elif bits := {_T.INT4: 4, _T.INT2: 2}.get(tensor.type):
            largest = (1 << bits - 1) - 1
            values = pack_bits(rng.integers(-largest, largest + 1, count), bits)
        else:  # small, so that the zoo's scales leave most outputs in range
            values = rng.integers(-8, 9, count) + int(tensor.quantization.zeroPoint[0])
            kinds = {_T.INT8: "i1", _T.UINT8: "u1", _T.INT16: "i2", _T.INT32: "i4", _T.INT64: "i8"}
            values = values.astype(kinds[tensor.type])
        tensor.buffer = g.buffer(values)


def zoo_models(seed):
    for family in zoo.FAMILIES:
        for name, g in zoo.models(family):
            if any(word in name for word in _RANDOM_OPS):
                continue
            _redraw(g, np.random.default_rng(seed))
            try:
                yield _subject(f"{family}/{name}", g, seed)
            except TypeError:  # an input of a type that numpy lacks
                continue


def real_model(path, seed):
    """Its inputs are the first sample in NAME_in.npz or NAME_in.npy, or else random."""
    data = path.read_bytes()
    feed = random_feed(data, seed)
    for saved in path.parent.glob(f"{path.stem}_in.np[yz]"):
        arrays = np.load(saved)
        arrays = [arrays[key] for key in sorted(arrays)] if saved.suffix == ".npz" else [arrays]
        feed = [
            each.reshape(-1, *port.shape)[0]
            for each, port in zip(arrays, ports(data)[0], strict=True)
        ]
    return Subject(path.stem, data, feed, is_deep=True)


class _Layer:
    """Draws one float op. Each method returns the op's inputs, output shape and options."""

    def __init__(self, seed):
        self.g, self.pick = GraphBuilder(), random.Random(seed).choice
        self.rng = np.random.default_rng(self.pick(range(1 << 32)))

    def fed(self, *shape):
        return self.g.input("x", list(shape))

    def weights(self, *shape):
        """Slices differ in size, so that a scale applied to the wrong channel shows."""
        values = self.rng.normal(size=shape)
        for axis in {0, len(shape) - 1} if shape else ():
            sizes = self.rng.uniform(0.3, 1, shape[axis])
            values = np.moveaxis(np.moveaxis(values, axis, -1) * sizes, -1, axis)
        return self.g.constant("w", np.asarray(values, np.float32))

    def ints(self, values):
        return self.g.constant("i", np.array(values, np.int32))

    def channels(self):
        return self.pick([1, 2, 3, 4, 5, 8, 16, 17, 32, 64])

    def bias(self, size):
        return self.weights(size) if self.pick([True, True, False]) else None

    def fused(self):
        kinds = ["NONE", "NONE", "NONE", "RELU", "RELU6", "RELU_N1_TO_1"]
        return {"fused_activation_function": self.pick(kinds)}

    def window(self, dilations=(1, 1, 1, 2, 3)):
        """The input's batch, height and width, the kernel, the output's three, and the options."""
        padding, batch = self.pick(["SAME", "VALID"]), self.pick([1, 1, 2])
        options, sizes = {"padding": padding, **self.fused()}, []
        for axis in "hw":
            if not sizes or self.pick([True, False]):  # half of the windows are square
                kernel, stride = self.pick([1, 1, 2, 3, 3, 5]), self.pick([1, 1, 2, 2, 3])
                dilation = self.pick(dilations)
            reach = (kernel - 1) * dilation + 1
            size = self.pick(range(1, 10)) + (reach - 1) * (padding == "VALID")
            made = -(-(size - (reach - 1) * (padding == "VALID")) // stride)
            sizes.append((size, kernel, made))
            options[f"stride_{axis}"] = stride
            if len(dilations) > 1:
                options[f"dilation_{axis}_factor"] = dilation
        given, kernel, made = zip(*sizes, strict=True)
        return [batch, *given], kernel, [batch, *made], options

    def conv(self):
        given, kernel, made, options = self.window()
        groups, depth = self.pick([1, 1, 1, 1, 2, 4]), self.channels()
        count = groups * self.channels()
        inputs = [self.fed(*given, groups * depth), self.weights(count, *kernel, depth)]
        return [*inputs, self.weights(count)], [*made, count], options

    def depthwise(self):
        given, kernel, made, options = self.window()
        depth, times = self.channels(), self.pick([1, 1, 2, 3])
        inputs = [self.fed(*given, depth), self.weights(1, *kernel, depth * times)]
        options["depth_multiplier"] = times
        return [*inputs, self.weights(depth * times)], [*made, depth * times], options

    def transposed(self):
        made, kernel, given, options = self.window(dilations=[1])
        depth, count = self.channels(), self.channels()
        inputs = [self.ints([*made, count]), self.weights(count, *kernel, depth)]
        inputs += [self.fed(*given, depth), *filter(None, [self.bias(count)])]
        return inputs, [*made, count], options

    def pool(self):
        given, (height, width), made, options = self.window(dilations=[1])
        depth = self.channels()
        options |= {"filter_height": height, "filter_width": width}
        return [self.fed(*given, depth)], [*made, depth], options

    def shape(self, ranks=(1, 2, 3, 4, 4)):
        return [self.pick([1, 2, 3, 7]) for _ in range(self.pick(ranks) - 1)] + [self.channels()]

    def dense(self):
        (*rows, depth), count, keeps = self.shape(), self.channels(), self.pick([False, True])
        inputs = [self.fed(*rows, depth), self.weights(count, depth), self.bias(count)]
        made = [*rows, count] if keeps else [math.prod(rows), count]
        return inputs, made, {"keep_num_dims": keeps, **self.fused()}

    def matmul(self):
        (*batch, rows, depth), count = self.shape([2, 3, 4]), self.channels()
        adj_x, adj_y = self.pick([False, False, True]), self.pick([False, True])
        other = self.pick([batch, batch, [], [1] * len(batch)])
        left = self.fed(*batch, *([depth, rows] if adj_x else [rows, depth]))
        make = self.pick([self.fed, self.weights])
        right = make(*other, *([count, depth] if adj_y else [depth, count]))
        return [left, right], [*batch, rows, count], {"adj_x": adj_x, "adj_y": adj_y}

    def lookup(self):
        depth, count = self.channels(), self.pick([1, 3, 8])
        ids = self.g.input("ids", [count], "INT32")
        return [ids, self.weights(self.pick([2, 5, 16]), depth)], [count, depth], {}

    def binary(self):
        shape = self.shape()
        other = [self.pick([size, size, 1]) for size in shape][self.pick([0, 0, 1, -1, 4]) :]
        inputs = [self.fed(*shape), self.pick([self.fed, self.weights])(*other)]
        return inputs[:: self.pick([1, 1, -1])], shape, {}

    def arithmetic(self):
        return *self.binary()[:2], self.fused()

    def reduction(self):
        shape, keeps = self.shape([2, 3, 4, 4]), self.pick([False, True])
        axes = sorted({self.pick(range(len(shape))) for _ in range(self.pick([1, 2, 3]))})
        made = [1 if i in axes else size for i, size in enumerate(shape) if keeps or i not in axes]
        axes = [axis - len(shape) * self.pick([0, 0, 1]) for axis in axes]
        return [self.fed(*shape), self.ints(axes)], made, {"keep_dims": keeps}

    def softmax(self):
        shape = self.shape()
        return [self.fed(*shape)], shape, {"beta": self.pick([1.0, 1.0, 0.5, 4.0])}

    def resize(self):
        batch, height, width, depth = self.shape([4])
        size = [self.pick([1, 2, 5, 2 * each, 3 * each]) for each in (height, width)]
        mode = self.pick(["align_corners", "half_pixel_centers"])
        inputs = [self.fed(batch, height, width, depth), self.ints(size)]
        return inputs, [batch, *size, depth], {mode: self.pick([False, True, True])}


_LAYERS = {
    "CONV_2D CONV_2D CONV_2D": _Layer.conv,
    "DEPTHWISE_CONV_2D DEPTHWISE_CONV_2D": _Layer.depthwise,
    "TRANSPOSE_CONV TRANSPOSE_CONV": _Layer.transposed,
    "AVERAGE_POOL_2D MAX_POOL_2D": _Layer.pool,
    "FULLY_CONNECTED FULLY_CONNECTED": _Layer.dense,
    "BATCH_MATMUL BATCH_MATMUL": _Layer.matmul,
    "EMBEDDING_LOOKUP": _Layer.lookup,
    "ADD SUB MUL": _Layer.arithmetic,
    "MAXIMUM SQUARED_DIFFERENCE": _Layer.binary,
    "MEAN SUM REDUCE_MAX": _Layer.reduction,
    "SOFTMAX": _Layer.softmax,
    "RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR": _Layer.resize,
}
_DRAWS = [(op, draw) for ops, draw in _LAYERS.items() for op in ops.split()]


def layers(seed, count):
    """Float layers of each kind in turn, over their options. The name describes the layer."""
    for index in range(count):
        (op, draw), layer = _DRAWS[index % len(_DRAWS)], _Layer(f"{seed}-{index}")
        inputs, shape, options = draw(layer)
        layer.g.output(layer.g.op(op, inputs, shape, "FLOAT32", **options))
        shapes = [layer.g.tensors[each].shape for each in inputs if each is not None]
        yield _subject(f"{op} {seed}-{index} {shapes} {options}", layer.g, seed)
