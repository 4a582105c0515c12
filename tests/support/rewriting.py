"""Applies rewrites to a model's bytes, and holds the result against the original in LiteRT."""

import numpy as np

import tflite_analyzer as tfa
from tflite_analyzer import _core
from tflite_analyzer._model.targets import parse_targets


def opened(data):
    return _core.Model(_core.Region.of_buffer(memoryview(bytes(data)), is_fixed=True))


def evaluate(data):
    try:
        return [each.tobytes() for each in outputs(data)]
    except (RuntimeError, ValueError):
        return []


def rewritten(data, name=None):
    """The bytes after one pass over every op, and the number of places that changed."""
    region, places = opened(data).rewritten(name, evaluate)
    return region.read(), places


def fixed(data, *targets, inexact=False):
    """The bytes, and the number of places by the name of each rewrite that was kept."""
    region, changes = opened(data).fix(parse_targets(targets), inexact, evaluate)
    return region.read(), changes


def outputs(data, seed=0):
    """Of LiteRT's built-in kernels, on inputs that depend only on their position and the seed."""
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    kernels = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    interpreter = Interpreter(model_content=bytes(data), experimental_op_resolver_type=kernels)
    interpreter.allocate_tensors()
    random = np.random.default_rng(seed)
    for each in interpreter.get_input_details():
        kind = np.dtype(each["dtype"])
        if kind.kind == "f":
            values = random.normal(size=each["shape"])
        elif kind.kind != "b" and kind.itemsize <= 2:
            values = random.integers(np.iinfo(kind).min, np.iinfo(kind).max, each["shape"])
        else:  # these are often indices
            values = random.integers(0, 2, each["shape"])
        interpreter.set_tensor(each["index"], np.asarray(values).astype(kind))
    interpreter.invoke()
    return [interpreter.get_tensor(each["index"]) for each in interpreter.get_output_details()]


def assert_same_function(data, name):
    """The rewrite changes the model, leaves it valid, and keeps its outputs. Returns the bytes."""
    result, places = rewritten(data, name)
    assert places > 0
    assert [each for each in tfa.load(result).verify() if each.severity == "error"] == []
    for new, old in zip(outputs(result), outputs(data), strict=True):
        assert (new.shape, new.dtype) == (old.shape, old.dtype)
        if old.dtype.kind == "f":
            np.testing.assert_allclose(new, old, rtol=1e-5, atol=1e-5)
        else:
            np.testing.assert_array_equal(new, old)
    return result
