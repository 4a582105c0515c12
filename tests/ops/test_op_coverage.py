"""Each op that LiteRT has a CPU kernel for has a model in the zoo, and a shape rule."""

import tflite_analyzer as tfa
from support import zoo
from support.builder import GraphBuilder, fb

OP_NAMES = {number: name for name, number in vars(fb.BuiltinOperator).items() if name.isupper()}
# The size of an output depends on the values of an input.
DATA_DEPENDENT = {"SKIP_GRAM", "UNIQUE", "WHERE"}


def has_kernel(op):
    g = GraphBuilder()
    g.output(g.op(op, [g.input("x", [1])]))
    findings = tfa.load(g.build()).check(["litert"])["findings"]
    return "litert-missing-op" not in {finding["code"] for finding in findings}


def ops_by_inference():
    """The zoo's ops, and those of them whose outputs are all inferred in some model."""
    present, inferred = set(), set()
    for family in zoo.FAMILIES:
        for _, g in zoo.models(family):
            tensors = tfa.load(g.build())._opened.core.inferred_tensors()[0]
            for op in g.model.subgraphs[0].operators:
                name = OP_NAMES[g.model.operatorCodes[op.opcodeIndex].builtinCode]
                present.add(name)
                if all(tensors[i]["shape"] is not None for i in op.outputs if i >= 0):
                    inferred.add(name)
    return present, inferred


def test_every_op_with_a_kernel_is_inferred_or_data_dependent():
    with_kernel = {op for op in OP_NAMES.values() if op != "CUSTOM" and has_kernel(op)}
    present, inferred = ops_by_inference()
    assert sorted(with_kernel - present) == []
    assert sorted(with_kernel - inferred) == sorted(DATA_DEPENDENT)
