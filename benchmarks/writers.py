"""Two ways to read a model and write it again, to a file that is then deleted."""

import os
from tempfile import TemporaryDirectory


def with_core(path: str) -> None:
    from tflite_analyzer._api.model import borrow
    from tflite_analyzer._model.saving import save_model

    model = borrow(path)
    with TemporaryDirectory() as folder:
        save_model(model.core.rewritten()[0], os.path.join(folder, "out.tflite"), model)


def with_flatbuffer_utils(path: str) -> None:
    from ai_edge_litert.tools import flatbuffer_utils

    with TemporaryDirectory() as folder:
        model = flatbuffer_utils.read_model(path)
        flatbuffer_utils.write_model(model, os.path.join(folder, "out.tflite"))
