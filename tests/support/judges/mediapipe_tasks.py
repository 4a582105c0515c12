"""The real MediaPipe Tasks, on the CPU. Some faults show only at the first call, so it makes one.

(outcome,) = run([("image-classifier", model_bytes)])
assert outcome.error is None and "cat" in outcome.labels
"""

import re
from typing import NamedTuple

import numpy as np

from support import isolated

TASKS = (
    "image-classifier",
    "object-detector",
    "image-segmenter",
    "image-embedder",
    "audio-classifier",
    "text-classifier",
)


class Outcome(NamedTuple):
    error: str | None  # with all that the library logged
    labels: list[str | None]  # of what the call returned; a segmenter's are all that it knows
    scores: list[float]  # one for each label, or an embedding; none for a segmenter


def run(jobs):
    """An `Outcome` for each `(task, model bytes)`."""
    import mediapipe  # noqa: F401  (so that a test is skipped without it)

    results = isolated.call_each(_create_and_call, list(jobs), imports=["mediapipe"])
    return [result or Outcome(error, [], []) for error, result in results]


def _create_and_call(task, model):
    """An app knows whether its model wants alpha, and how many channels of audio."""
    try:
        return _feed(task, model, 1 if task == "audio-classifier" else 3)
    except Exception as error:
        if wanted := re.search(r"the model requires (\d+) channel", str(error)):
            channels = int(wanted[1])
        elif re.search(r",4\] and MediaPipe \[.*,3\]", str(error)):
            channels = 4
        else:
            raise
    return _feed(task, model, channels)


def _feed(task, model, channels):
    import mediapipe as mp

    kind, _, job = task.partition("-")
    module = getattr(mp.tasks, kind if kind in ("audio", "text") else "vision")
    name = kind.title() + job.title()
    options = getattr(module, name + "Options")(mp.tasks.BaseOptions(model_asset_buffer=model))
    made = getattr(module, name).create_from_options(options)
    random = np.random.default_rng(0)
    if kind not in ("audio", "text"):
        form = mp.ImageFormat.SRGBA if channels == 4 else mp.ImageFormat.SRGB
        image = mp.Image(form, random.integers(0, 256, (48, 64, channels), np.uint8))
    if job == "segmenter":
        made.segment(image)
        return Outcome(None, list(made.labels), [])
    if job == "embedder":
        return Outcome(None, [], list(map(float, made.embed(image).embeddings[0].embedding)))
    if job == "detector":
        heads = made.detect(image).detections
    elif kind == "audio":
        samples = random.uniform(-1, 1, (1600, channels)).astype(np.float32)
        clip = mp.tasks.components.containers.AudioData.create_from_array(samples, 16000)
        heads = made.classify(clip)[0].classifications
    else:
        heads = made.classify("a good film" if kind == "text" else image).classifications
    found = [category for head in heads for category in head.categories]
    return Outcome(None, [each.category_name for each in found], [each.score for each in found])
