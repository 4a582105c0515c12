"""Transformers as litert-torch exports them, and the classic delegate's traps."""

import numpy as np
import pytest

from support import corpus
from support.moving import troubles
from support.rewriting import fixed, outputs
from support.whole_on_gpu import assert_whole_on_gpu, needs_driver

EXPORTS = ["torch_bert", "torch_dinov2", "torch_swin", "torch_whisper_encoder"]
TRAPS = ["add_const_batch", "bmm_adj_y", "fc_flatten", "flip_channels", "sub_same"]


@pytest.mark.long
@needs_driver
@pytest.mark.parametrize("name", EXPORTS)
def test_exports_become_whole_on_ml_drift(name):
    data = corpus.shared(f"cases/exports/{name}.tflite").read_bytes()
    assert_whole_on_gpu(fixed(data, "gpu:mldrift")[0], data)


@pytest.mark.parametrize(
    "name",
    [pytest.param(f"exports/{name}", marks=pytest.mark.long) for name in EXPORTS[1:]]
    + [f"classic_gpu/{name}" for name in TRAPS],
)
def test_the_classic_delegate_has_nothing_against_the_result(name):
    data = corpus.shared(f"cases/{name}.tflite").read_bytes()
    result, _ = fixed(data, "gpu")
    assert troubles(data, "gpu") != []
    assert troubles(result, "gpu") == []
    for new, old in zip(outputs(result), outputs(data), strict=True):
        np.testing.assert_allclose(new, old, rtol=1e-5, atol=1e-5)
