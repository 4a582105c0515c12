"""Holds a fixed model, on live ML Drift alone, against the original on the CPU."""

import numpy as np
import pytest

from support import compiled_model
from support.isolated import call_each

needs_driver = pytest.mark.skipif(not compiled_model.MANIFESTS, reason=compiled_model.ABSENT)


def _outputs(data, on_gpu):
    from ai_edge_litert.compiled_model import CompiledModel
    from ai_edge_litert.hardware_accelerator import HardwareAccelerator as On
    from ai_edge_litert.options import GpuOptions, Options

    compiled_model._load_driver()
    options = Options(
        hardware_accelerators=On.GPU if on_gpu else On.CPU, gpu_options=GpuOptions(enforce_f32=True)
    )
    model = CompiledModel.from_buffer(data, options=options)
    inputs, outputs = model.create_input_buffers(0), model.create_output_buffers(0)
    random = np.random.default_rng(0)
    for buffer in inputs:
        details = buffer.get_tensor_details()
        kind, shape = np.dtype(details["dtype"]), details["shape"]
        values = random.normal(size=shape) if kind.kind == "f" else random.integers(0, 2, shape)
        buffer.write(values.astype(kind))
    model.run_by_index(0, inputs, outputs)
    details = [buffer.get_tensor_details() for buffer in outputs]
    return [
        buffer.read(int(np.prod(each["shape"])), np.dtype(each["dtype"]))
        for buffer, each in zip(outputs, details, strict=True)
    ]


def assert_whole_on_gpu(result, original):
    """Without the CPU to fall back on, a model compiles only if the GPU takes every op."""
    calls = [(bytes(result), True), (bytes(original), False)]
    (error, new), (other_error, old) = call_each(_outputs, calls, ["ai_edge_litert.compiled_model"])
    assert not error
    assert not other_error
    for ours, theirs in zip(new, old, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-4)
