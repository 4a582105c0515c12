"""The outputs of a model and its fixed form in the live runtimes. For `call_each`."""

import numpy as np


def litert_outputs(data, kernels="BUILTIN_WITHOUT_DEFAULT_DELEGATES"):
    """The inputs that it made up, and the outputs. XNNPACK has MediaPipe's custom ops."""
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    kernels = OpResolverType["AUTO" if b"Convolution2DTransposeBias" in data else kernels]
    interpreter = Interpreter(model_content=data, experimental_op_resolver_type=kernels)
    interpreter.allocate_tensors()
    random, inputs = np.random.default_rng(0), []
    for each in interpreter.get_input_details():
        kind = np.dtype(each["dtype"])
        values = random.uniform(0 if kind.kind == "u" else -1, 1, each["shape"])
        if kind.kind != "f":  # wide integers are often indices
            values = values > 0.5 if kind.kind == "b" or kind.itemsize > 2 else values * 127
        inputs.append(values.astype(kind))
        interpreter.set_tensor(each["index"], inputs[-1])
    interpreter.invoke()
    return inputs, [
        interpreter.get_tensor(each["index"]) for each in interpreter.get_output_details()
    ]


def on_micro(original, result):
    """Pairs of an output of `result` in TFLite Micro, and the original's in LiteRT."""
    from tflite_micro.python.tflite_micro import runtime

    inputs, expected = litert_outputs(original, "BUILTIN_REF")  # which round as Micro's do
    runtime.count_resource_variables = lambda _: 0  # it would unpack the whole model in Python
    interpreter = runtime.Interpreter.from_bytes(result, arena_size=64 << 20)
    for position, values in enumerate(inputs):
        interpreter.set_input(values, position)
    interpreter.invoke()
    return [(interpreter.get_output(position), each) for position, each in enumerate(expected)]


def on_mldrift(original, result):
    """The same in ML Drift. Compiling for the GPU alone fails unless the model is whole there."""
    from ai_edge_litert.compiled_model import CompiledModel
    from ai_edge_litert.hardware_accelerator import HardwareAccelerator
    from ai_edge_litert.options import GpuOptions, Options

    from support.compiled_model import _load_driver

    inputs, expected = litert_outputs(original)
    _load_driver()
    options = Options(HardwareAccelerator.GPU, gpu_options=GpuOptions(enforce_f32=True))
    model = CompiledModel.from_buffer(result, options=options)
    sources, sinks = model.create_input_buffers(0), model.create_output_buffers(0)
    for source, values in zip(sources, inputs, strict=True):
        source.write(values)
    model.run_by_index(0, sources, sinks)
    return [
        (np.reshape(sink.read(each.size, each.dtype.name), each.shape), each)
        for sink, each in zip(sinks, expected, strict=True)
    ]
