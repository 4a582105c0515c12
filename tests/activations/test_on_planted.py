"""Faults planted in real models, which only the backend's copy has."""

import random

import numpy as np
import pytest

import tflite_analyzer as tfa
from support import corpus
from support.planted_backend import plant

pytestmark = [pytest.mark.no_sanitizer, pytest.mark.long]
MODELS = [
    "mlperf_tiny_pretrainedResnet",
    "mlperf_tiny_pretrainedResnet_quant",
    "mlperf_tiny_kws_ref_model",
    "made_mobilenet_v3_small_dynamic_range",
    "made_transformer_float",
    "tflm_dtln_noise_suppression",
]


def with_shuffled_weights(data, seed):
    """The index of a random layer, and the model with its weights in another order."""
    layers = [
        (op.index, weights.numpy())
        for op in tfa.load(data).subgraphs[0].operators
        if op.name in ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED")
        and (weights := op.inputs[1]).is_constant
        and len(weights.consumers) == 1
    ]
    op, values = random.Random(seed).choice(layers)
    shuffled = np.random.default_rng(seed).permutation(values.ravel())
    assert data.count(values.tobytes()) == 1
    return op, data.replace(values.tobytes(), shuffled.tobytes())


def blamed(data):
    return [each["op"] for each in tfa.load(data).activations(on="xnnpack")["findings"]]


@pytest.mark.parametrize("name", MODELS)
def test_only_the_planted_op_is_named(monkeypatch, name):
    data = corpus.model(name).read_bytes()
    op, faulty = with_shuffled_weights(data, seed=0)
    plant(monkeypatch, faulty)
    assert blamed(data) == [op]
