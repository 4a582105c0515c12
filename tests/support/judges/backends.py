"""Runs a model on a live backend. A backend may abort, so call these through `call_each`.

A row of `BACKENDS` takes a model's bytes and a list of feeds, each with an array for every input.
It runs the feeds in turn, and returns the outputs of the last as they are stored.
"""

import functools
from typing import NamedTuple

import numpy as np
from ai_edge_litert import schema_py_generated as fb

from support.compiled_model import _load_driver

IMPORTS = ["ai_edge_litert.interpreter"]
_TYPES = {number: name.lower() for name, number in vars(fb.TensorType).items() if name.isupper()}


class Port(NamedTuple):
    """An input or output of the first subgraph. Without a scale, its `step` is 0."""

    shape: list
    dtype: np.dtype
    step: np.ndarray
    zero: np.ndarray

    def real(self, stored):
        return (stored.astype(float) - self.zero) * self.step if self.step.any() else stored

    def stored(self, real):
        if self.step.any() and self.dtype.kind in "iu":
            limits = np.iinfo(self.dtype)
            real = np.clip(np.round(real / self.step + self.zero), limits.min, limits.max)
        return np.asarray(real).astype(self.dtype)


def _port(tensor):
    shape = [tensor.Shape(axis) for axis in range(tensor.ShapeLength())]
    given, step, zero = tensor.Quantization(), np.zeros(()), np.zeros(())
    if given and given.ScaleLength() and given.ZeroPointLength():
        along = [-1 if axis == given.QuantizedDimension() else 1 for axis in range(len(shape))]
        along = along if given.ScaleLength() > 1 else []
        step = given.ScaleAsNumpy().astype(float).reshape(along)
        zero = given.ZeroPointAsNumpy().reshape(along)
    return Port(shape, np.dtype(_TYPES[tensor.Type()]), step, zero)


def ports(data):
    """The inputs and the outputs."""
    graph = fb.Model.GetRootAs(data).Subgraphs(0)
    inputs = map(graph.Inputs, range(graph.InputsLength()))
    outputs = map(graph.Outputs, range(graph.OutputsLength()))
    return [[_port(graph.Tensors(index)) for index in ends] for ends in (inputs, outputs)]


def random_feed(data, seed=0):
    """Real numbers for each input: over its range if it has a scale, or else from -1 to 1."""
    rng = np.random.default_rng(seed)

    def draw(port):
        if port.dtype.kind in "fc":
            return rng.uniform(-1, 1, port.shape)
        if port.dtype.kind == "b" or not (port.step.any() or port.dtype.itemsize == 1):
            return rng.integers(0, 2, port.shape)  # wide integers are often indices
        limits = np.iinfo(port.dtype)
        return port.real(rng.integers(limits.min, limits.max + 1, port.shape))

    return [draw(port) for port in ports(data)[0]]


def _interpreter(kernels, data, feeds):
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    resolver = getattr(OpResolverType, kernels)
    live = Interpreter(model_content=data, experimental_op_resolver_type=resolver)
    live.allocate_tensors()
    for feed in feeds:
        for details, values in zip(live.get_input_details(), feed, strict=True):
            live.set_tensor(details["index"], values)
        live.invoke()
    return [live.get_tensor(details["index"]) for details in live.get_output_details()]


def _micro(data, feeds):
    from tflite_micro.python.tflite_micro import runtime

    runtime.count_resource_variables = lambda _: 32  # it would unpack the whole model in Python
    live = runtime.Interpreter.from_bytes(data, arena_size=64 << 20)
    for feed in feeds:
        for position, values in enumerate(feed):
            live.set_input(values, position)
        live.invoke()
    return [live.get_output(position) for position in range(len(ports(data)[1]))]


def _mldrift(data, feeds, may_fall_back=False, in_float32=True):
    """Compiling for the GPU alone fails unless the model is whole there."""
    from ai_edge_litert.compiled_model import CompiledModel
    from ai_edge_litert.hardware_accelerator import HardwareAccelerator
    from ai_edge_litert.options import GpuOptions, Options

    _load_driver()
    on = HardwareAccelerator.GPU | (HardwareAccelerator.CPU if may_fall_back else 0)
    options = Options(on, gpu_options=GpuOptions(enforce_f32=in_float32))
    model = CompiledModel.from_buffer(data, options=options)
    sources, sinks = model.create_input_buffers(0), model.create_output_buffers(0)
    for feed in feeds:
        for source, values in zip(sources, feed, strict=True):
            source.write(values)
        model.run_by_index(0, sources, sinks)
    return [
        np.reshape(sink.read(int(np.prod(port.shape)), port.dtype.name), port.shape)
        for sink, port in zip(sinks, ports(data)[1], strict=True)
    ]


# Named as the target that speaks for it, where there is one.
BACKENDS = {
    "builtin": functools.partial(_interpreter, "BUILTIN_WITHOUT_DEFAULT_DELEGATES"),
    "reference": functools.partial(_interpreter, "BUILTIN_REF"),
    "xnnpack": functools.partial(_interpreter, "AUTO"),
    "micro": _micro,
    "gpu:mldrift": _mldrift,
    "mldrift and cpu": functools.partial(_mldrift, may_fall_back=True),
    "mldrift in float16": functools.partial(_mldrift, may_fall_back=True, in_float32=False),
}


class Output(NamedTuple):
    values: np.ndarray  # real numbers
    step: float  # 0 without a scale


def outputs(backend, data, *feeds):
    """What a backend makes of feeds of real numbers, or of a random one."""
    sources, sinks = ports(data)
    stored = [
        [port.stored(values) for port, values in zip(sources, feed, strict=True)]
        for feed in feeds or [random_feed(data)]
    ]
    return [
        Output(port.real(values), port.step.max())
        for port, values in zip(sinks, BACKENDS[backend](data, stored), strict=True)
    ]


def before_and_after(backend, original, result):
    """Pairs of an output of `result` on a backend, and the original's on LiteRT's CPU."""
    cpu = "reference" if backend == "micro" else "builtin"  # the former rounds as Micro does
    if b"Convolution2DTransposeBias" in original:  # MediaPipe's op has no builtin kernel
        cpu = "xnnpack"
    feed = random_feed(original)
    pairs = zip(outputs(backend, result, feed), outputs(cpu, original, feed), strict=True)
    return [(new.values, old.values) for new, old in pairs]
