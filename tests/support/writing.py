"""For tests of what a written model keeps once its indices have moved."""

import numpy as np
from ai_edge_litert import schema_py_generated as fb

from support.builder import GraphBuilder
from support.rewriting import rewritten


def with_dead_op():
    """A graph whose first op, op code, buffer and two tensors are needless."""
    g = GraphBuilder()
    g.op("NEG", [g.constant("unused", np.ones(4, np.float32))], name="dead")
    return g


def pruned(data):
    """The bytes without what is unused."""
    return rewritten(data, "dropped-unused")[0]


def unpacked(data):
    return fb.ModelT.InitFromPackedBuf(data)
