"""Edits a model's bytes through the public API, and runs it on given inputs."""

import tempfile
from pathlib import Path

import tflite_analyzer as tfa


def edited(data, shapes=None, **choices):
    """The bytes and the answer."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "out.tflite")
        answer = tfa.load(data).edit(path, input_shapes=shapes, **choices)
        return path.read_bytes(), answer


def interpreter_of(data):
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    kernels = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    return Interpreter(model_content=bytes(data), experimental_op_resolver_type=kernels)


def run(data, *inputs, resize=False):
    """The outputs of LiteRT's built-in kernels."""
    interpreter = interpreter_of(data)
    places = [each["index"] for each in interpreter.get_input_details()]
    for place, values in zip(places, inputs, strict=True):
        if resize:
            interpreter.resize_tensor_input(place, values.shape)
    interpreter.allocate_tensors()
    for place, values in zip(places, inputs, strict=True):
        interpreter.set_tensor(place, values)
    interpreter.invoke()
    return [interpreter.get_tensor(each["index"]) for each in interpreter.get_output_details()]


def op_names(data):
    return [op.name for op in tfa.load(data).subgraphs[0].operators]
