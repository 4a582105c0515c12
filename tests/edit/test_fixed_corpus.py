"""Corpus models that `fix` repairs, held against the original in the live runtimes."""

import numpy as np
import pytest

from support import corpus
from support.compiled_model import ABSENT, MANIFESTS, REQUIRED_DRIVER
from support.isolated import call_each
from support.judges.backends import IMPORTS, before_and_after
from support.rewriting import fixed

pytestmark = [pytest.mark.long, pytest.mark.no_sanitizer]


def largest_error(name, target, inexact=False):
    """Of any output, as a share of that output's largest value."""
    data = corpus.model(name).read_bytes()
    result, changes = fixed(data, target, inexact=inexact)
    assert changes
    assert fixed(result, target, inexact=inexact)[1] == {}
    [(error, pairs)] = call_each(before_and_after, [(target, data, result)], IMPORTS)
    assert error is None
    return max(
        np.abs(new.astype(float) - old).max() / np.abs(old.astype(float)).max()
        for new, old in pairs
    )


@pytest.mark.parametrize(
    "name",
    [
        "made_cnn_buffer_offset",
        "made_sparse_weights_float",
        "made_sparse_weights_int8",
        "made_sparse_weights_large_index",
        "mediapipe_face_detection_full_range_sparse",
        "mediapipe_face_detection_short_range",
        "mediapipe_palm_detection_lite",
        "mediapipe_pose_landmark_full",
        "mediapipe_selfie_segmentation",
        "coral_movenet_single_pose_lightning_ptq",
        "support_yamnet_audio_classifier_with_metadata",
    ],
)
def test_runs_on_micro(name):
    assert largest_error(name, "micro", inexact="yamnet" in name) < 1e-4


@pytest.mark.skipif(not MANIFESTS and not REQUIRED_DRIVER, reason=ABSENT)
@pytest.mark.parametrize(
    "name",
    [
        "made_efficientnet_b0_float16",
        "made_mobilenet_v3_small_dynamic_range",
        "made_mobilenet_v3_small_float",
        "made_mobilenet_v3_small_float16",
        "made_mobilenet_v3_small_int8",
        "made_sparse_weights_float",
        "mediapipe_face_detection_full_range_sparse",
    ],
)
def test_is_whole_on_mldrift(name):
    # The CPU rounds a dynamic-range layer's input to 8 bits, and the GPU does not.
    limit = 2e-3 if "dynamic_range" in name else 1e-5
    assert largest_error(name, "gpu:mldrift") < limit
