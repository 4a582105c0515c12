"""A damaged model ends in a report or a ModelError, whatever is asked of it."""

import json
import random
import struct
from collections import Counter
from contextlib import suppress

import numpy as np
import pytest

import tflite_analyzer as tfa
from support.builder import GraphBuilder, blockwise, pack_strings, quantized, sparse_rows
from tflite_analyzer._model.targets import parse_targets
from tflite_analyzer._screens.check import format_check
from tflite_analyzer._screens.cost import format_cost
from tflite_analyzer._screens.diff import format_diff
from tflite_analyzer._screens.memory import format_memory
from tflite_analyzer._screens.metadata import format_metadata
from tflite_analyzer._screens.size import format_size
from tflite_analyzer._screens.summary import format_summary
from tflite_analyzer._screens.weights import format_weights

SCREENS_EVERY = 100
TARGET_NAMES = ["litert", "micro", "xnnpack", "gpu"]
TARGETS = parse_targets(TARGET_NAMES)
WORDS = [struct.pack("<i", n) for n in (0, 1, 2, 3, 65, 1 << 16, -1, -2, 2**31 - 1, -(2**31))]
WORDS += [struct.pack("<f", x) for x in (float("nan"), float("inf"))]


def convolution(g):
    x = g.input("x", [1, 2, 2, 1], "INT8", quantization=quantized(0.5))
    w = g.constant("w", np.ones((2, 1, 1, 1), np.int8), quantization=quantized([1, 2]))
    options = {"quantization": quantized(1), "stride_w": 1, "stride_h": 1}
    g.output(g.op("CONV_2D", [x, w, None], [1, 2, 2, 2], **options))


def sparse(g):
    sparsity = sparse_rows([2, 2], [0, 1, 2], [0, 1])
    g.output(g.op("DENSIFY", [g.constant("w", np.ones(2, np.float32), [2, 2], sparsity=sparsity)]))


def blocks(g):
    scales = g.constant("s", np.ones((1, 2), np.float16))
    w = g.constant("w", b"\x12\x34", [1, 4], "INT4", quantization=blockwise(scales, 2))
    g.output(g.op("FULLY_CONNECTED", [g.input("x", [1, 4]), w], [1, 1]))


def loop(g):
    body = g.subgraph()
    body.output(body.input("b", [1], "BOOL"))
    g.output(g.op("WHILE", [g.input("x", [1])], cond_subgraph_index=1, body_subgraph_index=1))


def custom(g):
    words = g.constant("t", pack_strings(["a", "bc"]), [2], "STRING")
    g.output(g.custom("c", [words], options={"a": [1, "b"]}))


def signed(g):
    g.output(g.op("RELU", [g.input("a/x", [1, 2], shape_signature=[-1, 2])]))
    g.signature("s")
    g.metadata("min_runtime_version", b"1.5.0")


def built(recipe):
    g = GraphBuilder()
    recipe(g)
    return g.build(by_offset=recipe is blocks)


RECIPES = [convolution, sparse, blocks, loop, custom, signed]


def mutated(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(data))
        if rng.random() < 0.5:
            data[at] = rng.randrange(256)
        else:
            at -= at % 4
            data[at : at + 4] = rng.choice(WORDS)
    return data


def refuse_constant(name):
    raise AssertionError(f"{name} is not JSON")


STRICT_JSON = json.JSONDecoder(parse_constant=refuse_constant)


def ask_core(model, original):
    """Each analysis is written as JSON, and parsed on its way here."""
    core = model._opened.core
    for form in ("txt", "listing", "mlir-full"):
        assert core.report(form)
    for form in ("json", "payload"):
        assert STRICT_JSON.decode(core.report(form))
    for analysis in (core.cost, lambda: core.memory("micro")):
        assert analysis().data()
    for question in (model.summary, model.size, model.metadata):
        assert question()
    assert core.weights(None).data()
    assert core.check(TARGETS).data()
    assert tfa.diff(model, original, weights=True, max_growth=0)


def ask_python(model, original):
    assert format_summary(model.summary())
    assert format_cost(model._opened.core.cost_in_brief())
    assert format_size(model.size())
    assert format_memory(model.memory())
    assert format_weights(model._opened.core.weights_in_brief(None, lists_all=True))
    assert format_check("model", model._opened.core.check(parse_targets(TARGET_NAMES)))
    assert format_diff(tfa.diff(original, model, weights=True))
    assert format_metadata(model.metadata(), len(model.signatures))
    assert model.micro_resolver()
    assert tfa.ModelAnalyzer.analyze(model, "mlir")
    assert repr([*model.signatures, *model.verify()])
    for graph in model.subgraphs:
        assert repr([graph, graph.inputs, graph.outputs])
        for op in graph.operators:
            assert repr([op, op.inputs, op.outputs, op.options, op.location])
        for tensor in graph.tensors:
            assert repr([tensor, tensor.quantization, tensor.producer, tensor.consumers])
            for dequantize in (False, True):
                with suppress(ValueError):
                    assert tensor.numpy(dequantize).shape == tensor.shape


def is_reported(data, original, with_screens):
    try:
        model = tfa.load(data)
    except tfa.ModelError:
        return False
    ask_core(model, original)
    if with_screens:
        ask_python(model, original)
    return True


@pytest.mark.parametrize("recipe", RECIPES)
def test_every_truncation(recipe):
    data = built(recipe)
    original = tfa.load(data)
    reported = [is_reported(data[:size], original, True) for size in range(len(data) + 1)]
    assert reported[-1]
    assert not any(reported[: len(data) // 2])


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize("mutations", [6_000, pytest.param(100_000, marks=pytest.mark.long)])
@pytest.mark.slow_sanitized
def test_seeded_mutations(recipe, mutations):
    data, rng, outcomes = built(recipe), random.Random(recipe.__name__), Counter()
    original = tfa.load(data)
    for i in range(-(-mutations // len(RECIPES))):
        damaged = mutated(data, rng)
        try:
            outcomes[is_reported(damaged, original, outcomes[True] % SCREENS_EVERY == 0)] += 1
        except Exception as error:
            raise AssertionError(f"mutation {i}: {damaged.hex()}") from error
    assert min(outcomes[True], outcomes[False]) > sum(outcomes.values()) // 20
