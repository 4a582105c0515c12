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


def uneven_ranks(g=None):
    """The classic GPU delegate refuses its ADD, until `equal-ranks` is applied."""
    g = g or GraphBuilder()
    g.output(g.op("ADD", [g.input("x", [1, 3, 4]), g.input("y", [3, 4])], name="sum"))
    return g


def with_fixed_addresses():
    """The same beside an Ethos-U's op, with an offline plan that no rewrite may change."""
    g = uneven_ranks()
    g.output(g.custom("ethos-u", g.graph.outputs[:1]))
    g.metadata("OfflineMemoryAllocation", np.array([1, 0, 4, 0, 64, 128, 192], "<i4"))
    return g.build()
