"""What live LiteRT computes, in real numbers, so that two forms of one model can be compared."""

import numpy as np

from support.isolated import call_each


def _scaling(details):
    """A tensor without a scale holds plain numbers."""
    given = details["quantization_parameters"]
    if not len(given["scales"]) or not given["scales"].any():
        return 1.0, 0
    shape = [1] * len(details["shape"])
    if len(given["scales"]) > 1:
        shape[given["quantized_dimension"]] = -1
    return given["scales"].astype(float).reshape(shape), given["zero_points"].reshape(shape)


def _run(data, xnnpack, least, largest):
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    kernels = OpResolverType.AUTO if xnnpack else OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    interpreter = Interpreter(model_content=data, experimental_op_resolver_type=kernels)
    interpreter.allocate_tensors()
    for _ in range(2):  # the second starts from the state that the first left
        for position, details in enumerate(interpreter.get_input_details()):
            values = np.random.default_rng(position).integers(least, largest + 1, details["shape"])
            scale, zero_point = _scaling(details)
            stored = np.round(values / scale + zero_point).astype(details["dtype"])
            interpreter.set_tensor(details["index"], stored.reshape(details["shape"]))
        interpreter.invoke()
    outputs = []
    for details in interpreter.get_output_details():
        scale, zero_point = _scaling(details)
        stored = interpreter.get_tensor(details["index"])
        step = np.max(scale) if len(details["quantization_parameters"]["scales"]) else 0
        outputs.append(((stored.astype(float) - zero_point) * scale, step))
    return outputs


def outputs_of(models, xnnpack=False, least=1, largest=3):
    """`(error, outputs)` for each model, on the same whole numbers in a range. An output is its
    real values and its quantization step."""
    calls = [(data, xnnpack, least, largest) for data in models]
    return call_each(_run, calls, ["ai_edge_litert.interpreter"])


def agree(outputs, sound_outputs):
    """Whether they differ by no more than rounding: one step of each, or 0.1%."""
    return all(
        values.shape == sound.shape and np.allclose(values, sound, 1e-3, step + sound_step)
        for (values, step), (sound, sound_step) in zip(outputs, sound_outputs, strict=True)
    )
