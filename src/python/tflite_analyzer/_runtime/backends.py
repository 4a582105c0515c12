"""The child process of `activations --on`: runs a model on one backend, and sends the outputs."""

from __future__ import annotations

import math
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

from .intermediates import invoke, open_interpreter
from .litert import delegate_nodes

if TYPE_CHECKING:
    from numpy.typing import NDArray

Engine: TypeAlias = Literal["builtin", "xnnpack", "gpu", "gpu-float32", "micro"]
Arrays: TypeAlias = "list[NDArray[Any]]"
# What the backend says of the model once it is loaded, and the function that runs a sample.
_Loaded: TypeAlias = "tuple[object, Callable[[Arrays], Arrays]]"


class Port(NamedTuple):
    name: str | None  # in the signature
    tensor: int
    dtype: str


class BackendJob(NamedTuple):
    model: str  # it has at most one signature, which runs the first subgraph
    engine: Engine
    signature: str | None
    inputs: list[Port]  # both in the subgraph's order
    outputs: list[Port]
    samples: list[Arrays]
    arena: int  # for Micro

    @property
    def xnnpack(self) -> bool:
        return self.engine == "xnnpack"

    def step(self, replies: int) -> str:
        """What the child is busy with after so many replies."""
        count = len(self.samples)
        return f"sample {min(replies, count)} of {count}" if replies else "the loading"


def _interpreter(job: BackendJob) -> _Loaded:
    interpreter = open_interpreter(job.model, job.xnnpack, keeps_tensors=False)

    def run(sample: Arrays) -> Arrays:
        feeds = {port.tensor: array for port, array in zip(job.inputs, sample, strict=True)}
        invoke(interpreter, None, feeds)
        return [interpreter.get_tensor(port.tensor) for port in job.outputs]

    for port, array in zip(job.inputs, job.samples[0], strict=True):
        interpreter.resize_tensor_input(port.tensor, array.shape)
    interpreter.allocate_tensors()
    return delegate_nodes(interpreter) if job.xnnpack else None, run


def _micro(job: BackendJob) -> _Loaded:
    from tflite_micro.python.tflite_micro.runtime import Interpreter

    interpreter = Interpreter.from_file(job.model, arena_size=job.arena)

    def run(sample: Arrays) -> Arrays:
        for position, array in enumerate(sample):
            interpreter.set_input(array, position)
        interpreter.invoke()
        return [interpreter.get_output(i).copy() for i in range(len(job.outputs))]

    return None, run


def _gpu(job: BackendJob) -> _Loaded:
    from ai_edge_litert.compiled_model import CompiledModel
    from ai_edge_litert.hardware_accelerator import HardwareAccelerator as On
    from ai_edge_litert.options import GpuOptions, Options

    gpu = GpuOptions(enforce_f32=job.engine == "gpu-float32")
    options = Options(hardware_accelerators=On.GPU | On.CPU, gpu_options=gpu)
    model = CompiledModel.from_file(job.model, options=options)
    names = model.get_signature_by_index(0)

    def places(ports: list[Port], side: str) -> list[int]:
        if job.signature is None:
            return list(range(len(ports)))
        position = {name: i for i, name in enumerate(names[side])}
        return [position[port.name] for port in ports]

    fed, read = places(job.inputs, "inputs"), places(job.outputs, "outputs")
    inputs, outputs = model.create_input_buffers(0), model.create_output_buffers(0)

    def run(sample: Arrays) -> Arrays:
        for place, array in zip(fed, sample, strict=True):
            inputs[place].write(array)
        model.run_by_index(0, inputs, outputs)
        arrays = []
        for place, port in zip(read, job.outputs, strict=True):
            shape = outputs[place].get_tensor_details()["shape"]
            arrays.append(outputs[place].read(math.prod(shape), port.dtype).reshape(shape))
        return arrays

    return None, run


_ENGINES = {"micro": _micro, "gpu": _gpu, "gpu-float32": _gpu}


def replies_to(job: BackendJob) -> Iterator[object]:
    """XNNPACK's nodes or None, then each sample's outputs."""
    warnings.simplefilter("ignore")
    try:
        nodes, run = _ENGINES.get(job.engine, _interpreter)(job)
        yield nodes
        for sample in job.samples:
            yield run(sample)
    except (RuntimeError, ValueError, ImportError) as error:
        print(error, file=sys.stderr, flush=True)
        os._exit(1)
    os._exit(0)  # a driver may crash as it is unloaded
