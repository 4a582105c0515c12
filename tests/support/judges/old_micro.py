"""Runs models on today's TFLite Micro, and on older builds of it.

TFLITE_ANALYZER_OLD_MICRO names a folder with one folder for each build, named by its date:

    pip install --target FOLDER/2024-04-30 tflite-micro==0.dev20240430183525 'numpy<2' --no-deps
"""

import os
import sys
from pathlib import Path
from unittest import mock

import numpy as np

from support.isolated import call_each

_IMPORTS = ["support.judges.old_micro_imports", "tflite_micro.python.tflite_micro.runtime"]
_FOLDER = os.environ.get("TFLITE_ANALYZER_OLD_MICRO")
BUILDS = sorted(Path(_FOLDER).glob("20??-??-??")) if _FOLDER else []


def _run(data, input_count, output_count):
    from tflite_micro.python.tflite_micro import runtime

    interpreter = runtime.Interpreter.from_bytes(data, arena_size=1 << 24)
    for position in range(input_count):
        details = interpreter.get_input_details(position)
        dtype, random = np.dtype(details["dtype"]), np.random.default_rng(position)
        largest = {"int8": 127, "int16": 32767}.get(dtype.name, 2)
        values = random.uniform(-largest, largest, details["shape"])
        interpreter.set_input(np.asarray(values).astype(dtype), position)
    interpreter.invoke()
    return [np.array(interpreter.get_output(position)) for position in range(output_count)]


def outputs_on(build, models):
    """`(error, outputs)` for each model, on the same random inputs. Today's build is None."""
    import tflite_analyzer as tfa

    graphs = [tfa.load(data).subgraphs[0] for data in models]
    calls = [(data, len(g.inputs), len(g.outputs)) for data, g in zip(models, graphs, strict=True)]
    with mock.patch.object(sys, "path", [str(build), *sys.path] if build else sys.path):
        return call_each(_run, calls, _IMPORTS)


def verdict(outcome, todays_outputs):
    """In the words of `check`. Integers may be one step apart."""
    error, outputs = outcome
    if error is not None:
        return "blocked"
    agree = all(
        old.size == new.size
        and np.allclose(
            old.astype(float).ravel(),
            new.astype(float).ravel(),
            1e-3 if new.dtype.kind == "f" else 0,
            1 if new.dtype.name in ("int8", "int16") else 1e-4,
            equal_nan=True,
        )
        for old, new in zip(outputs, todays_outputs, strict=True)
    )
    return "no known blocker" if agree else "wrong values"
