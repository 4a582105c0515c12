"""Models that take several requests to read."""

import numpy as np
from ai_edge_litert import schema_py_generated as fb

from support.builder import GraphBuilder


def layers(count=12, seed=0, by_offset=False):
    """Each has 256 KiB of weights."""
    g, random = GraphBuilder(), np.random.default_rng(seed)
    x = g.input("x", [1, 256])
    for layer in range(count):
        weights = g.constant(f"w{layer}", random.normal(0, 0.06, (256, 256)).astype(np.float32))
        x = g.op("FULLY_CONNECTED", [x, weights, None], shape=[1, 256])
    g.output(x)
    g.signature()
    return bytes(g.build(by_offset))


def with_weights_in(name):
    """A model whose one constant is `WEIGHTS`, in the file of this name."""
    g = GraphBuilder()
    g.model.externalBufferGroups = [fb.ExternalBufferGroupT(each) for each in ("", name)]
    g.model.externalBuffers = [fb.ExternalBufferT(1, 1, 0, WEIGHTS.nbytes, "unpacked")]
    x, w = g.input("x", [1, 256]), g.tensor("w", [256, 256], external_buffer=1)
    g.output(g.op("FULLY_CONNECTED", [x, w, None], shape=[1, 256]))
    g.signature()
    return bytes(g.build())


WEIGHTS = np.arange(256 * 256, dtype=np.float32).reshape(256, 256)
MODEL = layers()
