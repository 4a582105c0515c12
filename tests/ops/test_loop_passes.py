"""How many passes of a WHILE the MACs count, against how many LiteRT makes."""

import numpy as np
import pytest

import tflite_analyzer as tfa
from support.builder import GraphBuilder

MOST = 2**31 - 1


def variables(g, count):
    """A tally that each pass raises by one with its single MAC, and then the counters."""
    return [g.input("tally", [1, 1]), *(g.input(f"i{i}", [], "INT32") for i in range(count))]


def number(g, value):
    return g.constant("n", np.array(value, np.int32), shape=[])


def count_one(g, tally):
    ones = g.constant("w", np.ones((1, 1), np.float32)), g.constant("b", np.ones(1, np.float32))
    return g.op("FULLY_CONNECTED", [tally, *ones], keep_num_dims=False)


def compare(g, test, left, right):
    return g.op(test, [left, right], shape=[], dtype="BOOL")


def loop(g, tally, starts, test, advance, work=lambda body, tally, *_: count_one(body, tally)):
    condition, body = g.subgraph(), g.subgraph()
    condition.output(test(condition, *variables(condition, len(starts))[1:]))
    inner, *counters = variables(body, len(starts))
    body.output(work(body, inner, *counters), *advance(body, *counters))
    outputs = [g.tensor("tally", [1, 1]), *(g.tensor("i", [], "INT32") for _ in starts)]
    indices = {"cond_subgraph_index": condition.index, "body_subgraph_index": body.index}
    return g.op("WHILE", [tally, *starts], outputs=outputs, **indices)[0]


def simple(start, test, bound, step, op="ADD"):
    g = GraphBuilder()
    first = g.input("start", [], "INT32") if start is None else number(g, start)
    g.output(
        loop(
            g,
            g.input("x", [1, 1]),
            [first],
            lambda c, i: compare(c, test, i, number(c, bound)),
            lambda b, i: [b.op(op, [i, number(b, step)])],
        )
    )
    return g


def up_to(g, tally, bound, **work):
    """The bound is a loop variable that the body hands on."""
    return loop(
        g,
        tally,
        [number(g, 0), bound],
        lambda c, i, n: compare(c, "GREATER", n, i),
        lambda b, i, n: [b.op("ADD", [number(b, 1), i]), n],
        **work,
    )


def counted(g):
    cost = tfa.load(g.build()).cost()
    assert sum(row["macs"] for row in cost["by_type"]) == cost["macs"]
    return cost["macs"], cost["counts_one_loop_pass"]


def live_passes(g):
    litert = pytest.importorskip("ai_edge_litert.interpreter")
    interpreter = litert.Interpreter(model_content=bytes(g.build()))
    interpreter.allocate_tensors()
    interpreter.set_tensor(g.graph.inputs[0], np.zeros((1, 1), np.float32))
    interpreter.invoke()
    return interpreter.get_tensor(g.graph.outputs[0]).item()


@pytest.mark.parametrize(
    ("passes", "form"),
    [
        (10, (0, "LESS", 10, 1)),
        (4, (-2, "LESS", 10, 3)),
        (5, (-2, "LESS_EQUAL", 10, 3)),
        (0, (10, "LESS", 10, 1)),
        (3, (9, "GREATER", 0, 4, "SUB")),
        (4, (9, "GREATER_EQUAL", 0, -3)),
        (5, (0, "NOT_EQUAL", 10, 2)),
        (2, (MOST - 2, "LESS", MOST, 1)),
    ],
)
def test_a_constant_bound_counts_every_pass(passes, form):
    g = simple(*form)
    assert counted(g) == (passes, False)
    assert live_passes(g) == passes


@pytest.mark.parametrize(
    "form",
    [
        (None, "LESS", 10, 1),
        (0, "LESS", 10, 0),
        (0, "LESS", 10, -1),
        (0, "NOT_EQUAL", 9, 2),
        (0, "LESS_EQUAL", MOST, 1),
        (0, "LESS", MOST, 2),
        (1, "LESS", 10, 2, "MUL"),
    ],
)
def test_an_open_endless_or_overflowing_loop_counts_one_pass_and_says_so(form):
    assert counted(simple(*form)) == (1, True)


@pytest.mark.parametrize("is_open", [False, True])
def test_two_conditions_end_with_the_first_to_fail(is_open):
    def test(c, i, t):
        both = compare(c, "LESS", i, number(c, MOST)), compare(c, "LESS", t, number(c, 7))
        return compare(c, "LOGICAL_AND", *both)

    def advance(b, *counters):
        return [b.op("ADD", [counter, number(b, 1)]) for counter in counters]

    g = GraphBuilder()
    x = g.input("x", [1, 1])
    first = g.input("start", [], "INT32") if is_open else number(g, 0)
    g.output(loop(g, x, [first, number(g, 0)], test, advance))
    assert counted(g) == ((1, True) if is_open else (7, False))
    assert is_open or live_passes(g) == 7


def nested(bound, depth, inner_bound):
    def work(left):
        if left == 0:
            return lambda body, tally, *_: count_one(body, tally)
        return lambda body, tally, i, n: up_to(body, tally, inner_bound(i, n), work=work(left - 1))

    g = GraphBuilder()
    g.output(up_to(g, g.input("x", [1, 1]), number(g, bound), work=work(depth - 1)))
    return g


def test_nested_loops_multiply():
    g = nested(4, 3, lambda _, n: n)
    assert counted(g) == (64, False)
    assert live_passes(g) == 64
    assert counted(nested(MOST, 3, lambda _, n: n)) == (2**64 - 1, False)


def test_an_inner_bound_that_changes_is_unknown():
    assert counted(nested(4, 2, lambda i, _: i)) == (4, True)


def test_a_loop_that_is_called_with_two_bounds_is_unknown():
    g = GraphBuilder()
    callee = g.subgraph()
    callee.output(up_to(callee, *variables(callee, 1)))
    x = g.input("x", [1, 1])
    for bound in (3, 5):
        inputs = [x, number(g, bound)]
        g.output(g.op("STABLEHLO_COMPOSITE", inputs, decomposition_subgraph_index=callee.index))
    assert counted(g) == (2, True)
