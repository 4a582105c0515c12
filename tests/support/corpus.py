"""Real models, and what real runtimes did with them: a folder kept outside the repository.

It is named by TFLITE_ANALYZER_SHARED, or is `shared` beside the repository. Tests that need it
skip when it or their file is absent, and fail under `pytest --require-corpus`.
"""

import csv
import functools
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
EXAMPLE = ROOT / "examples" / "tiny_cnn.tflite"
SHARED = Path(os.environ.get("TFLITE_ANALYZER_SHARED") or ROOT.parent / "shared")
MODELS = sorted((SHARED / "models").glob("*.tflite"))
ABSENT = f"no corpus of models in {SHARED}; set TFLITE_ANALYZER_SHARED to its folder"
is_required = False  # conftest.py sets it


def shared(relative):
    """The path of a file in the folder. Skips the calling test when it is not there."""
    if not MODELS:
        pytest.skip(ABSENT)
    if not (SHARED / relative).exists():
        (pytest.fail if is_required else pytest.skip)(f"the corpus in {SHARED} lacks {relative}")
    return SHARED / relative


def model(name):
    """The path of a corpus model, named with or without its suffix."""
    return shared(f"models/{name.removesuffix('.tflite')}.tflite")


def read_tsv(relative):
    """The rows of a table, each a dict by column name."""
    with shared(relative).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE, restval=""))


@functools.cache
def expected(runtime):
    """What "litert", "micro" or "gpu" did with each model: rows by file name."""
    return {row["file"]: row for row in read_tsv(f"expected/{runtime}.tsv")}
