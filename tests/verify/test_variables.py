"""Resource variables that are read and never set."""

import numpy as np
import pytest

import tflite_analyzer as tfa
from support.builder import GraphBuilder, table
from support.runtimes import Runtimes


@pytest.fixture(scope="module")
def runtimes():
    with Runtimes() as live:
        yield live


def handle(g, name="w", container=""):
    return g.op("VAR_HANDLE", [], [], "RESOURCE", container=container, shared_name=name)


def assign(g, variable):
    g.op("ASSIGN_VARIABLE", [variable, g.constant("", np.ones(4, "f4"))], outputs=[])


def read(g, variable):
    g.output(g.op("ADD", [g.op("READ_VARIABLE", [variable], [4], "FLOAT32"), g.input("x", [4])]))


def call(g, variable, use):
    """Hands the variable to both branches of an IF."""
    callee = g.subgraph()
    use(callee, callee.input("variable", [], "RESOURCE"))
    options = table("IfOptions", then_subgraph_index=callee.index, else_subgraph_index=callee.index)
    operands = [g.constant("", np.array([True])), variable]
    operands += [g.input("x", [4]) for _ in callee.graph.inputs[1:]]
    outputs = [g.tensor("y", [4]) for _ in callee.graph.outputs]
    g.output(*g.op("IF", operands, outputs=outputs, options=options))


def initialize(g, **key):
    start = g.subgraph()
    assign(start, handle(start, **key))
    g.op("CALL_ONCE", [], outputs=[], init_subgraph_index=start.index)


def model(*steps):
    g = GraphBuilder()
    for step in steps:
        step(g)
    return g.build()


def reads(g, name="w"):
    read(g, handle(g, name))


def unset(data):
    return [(f.subgraph, f.severity) for f in tfa.load(data).verify() if "never-set" in f.code]


@pytest.mark.parametrize(
    ("data", "subgraph"),
    [
        pytest.param(model(reads), 0, id="never"),
        pytest.param(model(initialize, reads), None, id="init"),
        pytest.param(model(lambda g: initialize(g, name="v"), reads), 0, id="other name"),
        pytest.param(model(lambda g: initialize(g, container="c"), reads), 0, id="other container"),
        pytest.param(model(lambda g: call(g, handle(g), assign), reads), None, id="callee sets"),
        pytest.param(model(lambda g: call(g, handle(g), read)), 1, id="callee reads"),
        pytest.param(
            model(initialize, lambda g: call(g, handle(g), read)), None, id="init, callee"
        ),
        pytest.param(
            model(lambda g: call(g, handle(g, "v"), assign), reads), 0, id="callee, other"
        ),
        pytest.param(
            model(initialize, reads, lambda g: reads(g.subgraph(), "v")), None, id="dead subgraph"
        ),
    ],
)
def test_against_the_live_runtime(data, subgraph, runtimes):
    outcome = runtimes.run("builtin", data)
    assert outcome.ran if subgraph is None else "variable != nullptr" in outcome.log
    assert unset(data) == ([] if subgraph is None else [(subgraph, "error")])


def test_another_signature_or_a_custom_op_may_set_it():
    def restore(g):
        other = g.subgraph()
        assign(other, handle(other))
        other.signature("restore")

    def flex(g):
        g.custom("FlexAssignAddVariableOp", [handle(g)], outputs=[])

    assert unset(model(reads, restore)) == unset(model(flex, reads)) == []


def test_it_is_wrong_values_with_and_without_a_target():
    loaded = tfa.load(model(reads))
    assert [f["code"] for f in loaded.check()["findings"]] == ["variable-never-set"]
    verdicts = [each["verdict"] for each in loaded.check(["litert", "xnnpack"])["targets"]]
    assert verdicts == ["wrong values"] * 2


def test_activations_names_the_variable_and_not_its_effects():
    answer = tfa.load(model(reads)).activations(xnnpack=True)
    assert [(f["code"], f["op"]) for f in answer["findings"]] == [("variable-never-set", 1)]
