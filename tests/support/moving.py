"""One-op models in float and int8, for the rewrites that move values about."""

import random

import numpy as np
import pytest

import tflite_analyzer as tfa
from support.builder import GraphBuilder, quantized
from support.rewriting import fixed

TYPES = pytest.mark.parametrize("dtype", ["FLOAT32", "INT8"])


class Case(GraphBuilder):
    """A graph whose values all have one type and scale, and a seeded source of choices."""

    def __init__(self, dtype="FLOAT32", seed=0):
        super().__init__()
        self.dtype, self.random = dtype, random.Random(seed)
        self.scale = quantized(0.05, 3) if dtype == "INT8" else None

    def sizes(self, least, most=None):
        rank = self.random.randint(least, most or least)
        return [self.random.randint(1, 4) for _ in range(rank)]

    def spread(self, shape):
        """A shape that broadcasts to this one."""
        return [self.random.choice([1, size, size]) for size in shape]

    def data(self, shape, **fields):
        return self.input(f"x{len(self.tensors)}", shape, self.dtype, **self._scaled(fields))

    def weights(self, shape, **fields):
        values = np.random.default_rng(self.random.getrandbits(32)).integers(-9, 9, shape)
        values = np.asarray(values, self.dtype.lower())
        return self.constant(f"w{len(self.tensors)}", values, **self._scaled(fields))

    def ints(self, values, dtype=np.int32):
        return self.constant(f"i{len(self.tensors)}", np.array(values, dtype))

    def step(self, op, inputs, shape, **fields):
        return self.op(op, inputs, [int(size) for size in shape], **self._scaled(fields))

    def ending(self, op, inputs, shape, **fields):
        """The model's bytes, with this op's result as its output."""
        self.output(self.step(op, inputs, shape, **fields))
        return self.build()

    def _scaled(self, fields):
        return {"quantization": self.scale} | fields


def cases(dtype, count=25):
    return [Case(dtype, seed) for seed in range(count)]


def troubles(data, target):
    """The errors, and the ops that the delegate refuses."""
    findings = tfa.load(data).check([target])["findings"]
    return [
        f"{each['place']}: {each['message']}"
        for each in findings
        if each["severity"] == "error" or each["code"].endswith("-fallback")
    ]


def assert_cures(data, target, name):
    assert troubles(data, target) != []
    result, changes = fixed(data, target)
    assert name in changes
    assert troubles(result, target) == []
    return result
