"""Warnings about accuracy that the scales alone prove."""

import numpy as np
import pytest

import tflite_analyzer as tfa
from support import corpus
from support.builder import GraphBuilder, quantized
from support.isolated import call_each

ERASED, SCORES, LEVELS = "scale-erases-tensor", "scores-share-scale", "requantization-few-levels"
SHAPE = [1, 256]
UNIT = quantized(1 / 256, -128)


def source(g, scale):
    return g.input("x", SHAPE, "INT8", quantization=quantized(scale))


def concatenate(g, parts, quantization=None):
    return g.op("CONCATENATION", parts, [2, 256], quantization=quantization, axis=0)


def requantized(g, scale):
    return g.op("QUANTIZE", [source(g, 0.01)], quantization=quantized(scale))


def joined(g, scale):
    return concatenate(g, [source(g, 0.01), source(g, scale)], quantized(scale))


def scores_requantized(g, scale):
    scores = g.op("LOGISTIC", [source(g, 0.05)], quantization=UNIT)
    scores = g.op("QUANTIZE", [scores], quantization=quantized(scale))
    return concatenate(g, [source(g, scale), scores], quantized(scale))


def scores_joined_in_float(g, scale):
    both = concatenate(g, [g.op("LOGISTIC", [g.input("logits", SHAPE)]), g.input("boxes", SHAPE)])
    return g.op("QUANTIZE", [both], dtype="INT8", quantization=quantized(scale))


def product(g, scale):
    scaled = g.op("MUL", [source(g, 0.1), source(g, 0.01)], quantization=quantized(scale))
    return g.op("SOFTMAX", [scaled], quantization=UNIT, beta=1.0)


def added_mask(g, scale):
    mask = g.constant("mask", np.full(SHAPE, -128, np.int8), quantization=quantized(scale, 127))
    masked = g.op("ADD", [source(g, 0.1), mask], quantization=quantized(scale, 127))
    return g.op("SOFTMAX", [masked], quantization=UNIT, beta=1.0)


def float_softmax(g, scale):
    return g.op("SOFTMAX", [g.op("DEQUANTIZE", [source(g, scale)], dtype="FLOAT32")], beta=1.0)


def dense(g, scale):
    w = g.constant("w", np.ones((256, 256), np.int8), quantization=quantized(0.01))
    return g.op("FULLY_CONNECTED", [source(g, 0.1), w, None], quantization=quantized(scale))


def build(make, scale):
    g = GraphBuilder()
    g.output(make(g, scale))
    return g.build()


def found(model):
    findings = tfa.load(model).verify()
    return [(each.code, each.op) for each in findings if each.code in (ERASED, SCORES, LEVELS)]


@pytest.mark.parametrize(
    ("make", "sound", "coarse", "expected"),
    [
        (requantized, 0.3, 0.4, (LEVELS, 0)),
        (joined, 0.3, 0.4, (LEVELS, 0)),
        (scores_requantized, 0.06, 0.07, (SCORES, 1)),
        (scores_joined_in_float, 0.06, 2.5, (SCORES, 2)),
        (product, 1, 9.3e35, (ERASED, 0)),
        (added_mask, 30 / 255, 1e9 / 255, (ERASED, 0)),
        (added_mask, 1, 1e4 / 255, (ERASED, 0)),
        (float_softmax, 7, 8, (ERASED, 1)),
        (dense, 100, 1e30, (ERASED, 0)),
    ],
)
def test_a_loss_is_reported_once_at_its_op(make, sound, coarse, expected):
    assert found(build(make, sound)) == []
    assert found(build(make, coarse)) == [expected]


def test_a_mask_with_a_huge_scale_of_its_own_is_harmless():
    g = GraphBuilder()
    huge = quantized(1e9 / 255, 127)
    factor = g.constant("factor", np.int8([-128]), quantization=huge)
    g.output(g.op("MUL", [source(g, 1 / 128), factor], quantization=huge))
    assert found(g.build()) == []


def count_levels(model):
    from ai_edge_litert.interpreter import Interpreter

    runtime = Interpreter(model_content=model)
    runtime.allocate_tensors()
    runtime.set_tensor(0, np.arange(-128, 128, dtype=np.int8).reshape(SHAPE))
    runtime.invoke()
    return len(np.unique(runtime.get_tensor(1)))


@pytest.mark.no_sanitizer
def test_the_levels_are_those_that_litert_leaves():
    models = [bytes(build(requantized, scale)) for scale in (0.4, 1.3)]
    outcomes = call_each(count_levels, [(model,) for model in models])
    for model, (_, levels) in zip(models, outcomes, strict=True):
        assert f"about {levels} levels" in tfa.load(model).verify()[0].message


def test_check_and_the_summary_warn(cli, save):
    path = save(build(scores_requantized, 1.3))
    for arguments in ["summary"], ["check"], ["check", "--target", "litert"]:
        result = cli(*arguments, path)
        assert result.returncode == 0
        assert f"warning[{SCORES}] Op#1 QUANTIZE" in result.stdout


def test_corpus_cases():
    assert found(corpus.shared("cases/kernels/scores_share_box_scale.tflite")) == [(SCORES, 1)]
    erased = found(corpus.shared("cases/accuracy/static_int8_mask_scale.tflite"))
    assert erased == [(ERASED, 20), (ERASED, 58)]


def test_no_corpus_model_is_warned_about():
    assert corpus.shared("models")
    assert {path.name: hits for path in corpus.MODELS if (hits := found(path))} == {}
