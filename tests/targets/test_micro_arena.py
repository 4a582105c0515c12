"""The least arena for TFLite Micro, against recorded answers and the live runtime."""

import os

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as fb

from support import zoo
from support.builder import GraphBuilder, quantized
from support.compressed import legacy
from support.corpus import model, read_tsv, shared
from support.isolated import call_each
from tflite_analyzer import _core

REFERENCE, DSP, MVE = range(3)
ALIGNMENT = 16
PARTS = ["activations", "scratch", "persistent", "planning"]
FFT_TYPES = {"FLOAT32": 0, "INT32": 2, "INT16": 7}

# With a little less than we say these kernels still allocate, but write over the description of
# a tensor that they have open.
KEEP_WHILE_OPEN = {
    *("BATCH_MATMUL", "DEPTH_TO_SPACE", "EMBEDDING_LOOKUP", "FULLY_CONNECTED", "GATHER"),
    *("GATHER_ND", "LOG_SOFTMAX", "SOFTMAX", "SPACE_TO_DEPTH", "TFLM_DECODE"),
}


def arena(data, kernels=REFERENCE, pointer_bytes=4):
    answer = _core.Model(_core.Region.of_buffer(memoryview(data), is_fixed=False)).total_arena(
        kernels, pointer_bytes
    )
    assert answer["total"] is None or answer["total"] == sum(answer[part] for part in PARTS)
    return answer


def custom(name, inputs, outputs, **options):
    """One custom op. Each operand is a shape and a type."""
    g = GraphBuilder()
    inputs = [g.input("x", *operand) for operand in inputs]
    outputs = [g.tensor("y", *operand) for operand in outputs]
    g.output(*g.custom(name, inputs, outputs=outputs, options=options))
    return g


def signal_models():
    row, flag, energies = ([40], "INT16"), ([], "BOOL"), ([40], "UINT32")
    for size in (8, 30, 512):
        for dtype, code in FFT_TYPES.items():
            ends = [([size], dtype)], [([size + 2], dtype)]
            yield custom("SignalRfft", *ends, T=code, fft_length=size)
            yield custom("SignalIrfft", *ends[::-1], T=code, fft_length=size)
            if dtype != "INT32":
                ends = [([3, 2, size], dtype)], [([3, 8], dtype)]
                yield custom("SignalOverlapAdd", *ends, T=code, frame_step=4)
        yield custom("SignalDelay", [([3, 7], "INT16")], [([3, 7], "INT16")], delay_length=size)
        ends = [([2, 6], "INT16")], [([2, 2, size], "INT16"), flag]
        yield custom("SignalFramer", *ends, frame_size=size, frame_step=3, prefill=False)
        context = {"stacker_left_context": size, "stacker_right_context": 1, "stacker_step": 1}
        yield custom("SignalStacker", [row], [row, flag], num_channels=40, **context)
        ends = [energies, *[row] * 5], [([size], "UINT64")]
        yield custom("SignalFilterBank", *ends, num_channels=size)
        others = dict.fromkeys("abcdvwxy", 1)
        ends = [([size], "UINT32")], [([size], "UINT32")] * 2
        yield custom("SignalFilterBankSpectralSubtraction", *ends, num_channels=size, **others)
    yield custom("SignalEnergy", [row], [energies], end_index=20, start_index=0)
    yield custom("SignalFftAutoScale", [row], [row, ([], "INT32")])
    yield custom("SignalFilterBankLog", [energies], [row], input_correction_bits=1, output_scale=2)
    yield custom("SignalFilterBankSquareRoot", [([40], "UINT64"), ([], "INT32")], [energies])
    yield custom("SignalPCAN", [energies, energies, row], [energies], snr_shift=1)
    yield custom("SignalWindow", [row, row], [row], shift=1)


def decode(method, zero_point=0):
    g = GraphBuilder()
    header = g.constant("header", bytes([method, 1, 0, 0, 1, 2, 4]) + bytes(57))
    weights = g.tensor("w", [40, 4], "INT8", quantization=quantized([0.5] * 40, zero_point))
    g.output(*g.custom("TFLM_DECODE", [g.constant("bits", bytes(40)), header], outputs=[weights]))
    return g


def detection(boxes, classes, most):
    inputs = [[1, boxes, 4], [1, boxes, classes + 1], [boxes, 4]]
    outputs = [[1, most, 4], [1, most], [1, most], [1]]
    ends = ([(shape, "FLOAT32") for shape in side] for side in (inputs, outputs))
    return custom("TFLite_Detection_PostProcess", *ends, max_detections=most, num_classes=classes)


def variable_in_branch():
    """Two handles of one variable, one of them passed to another subgraph."""
    g = GraphBuilder()
    x = g.input("x", [100])
    for _ in range(2):
        handle = g.op("VAR_HANDLE", [], [], "RESOURCE", container="", shared_name="v")
        g.op("ASSIGN_VARIABLE", [handle, x], outputs=[])
    branch = g.subgraph()
    branch.output(branch.op("READ_VARIABLE", [branch.input("h", [], "RESOURCE")], [100], "FLOAT32"))
    inputs = [g.input("c", [1], "BOOL"), handle]
    g.output(g.op("IF", inputs, [100], "FLOAT32", then_subgraph_index=1, else_subgraph_index=1))
    return g


def scratch_in_branch():
    g = GraphBuilder()
    branch = g.subgraph()
    branch.output(branch.op("ADD_N", [branch.input("x", [500])] * 30))
    inputs = [g.input("c", [1], "BOOL"), g.input("x", [500])]
    g.output(g.op("IF", inputs, [500], "FLOAT32", then_subgraph_index=1, else_subgraph_index=1))
    return g


def layer(op, shape, filter_shape, output_shape, dtype="INT8", **options):
    """A layer with a scale for each channel."""
    g = GraphBuilder()
    scales = quantized([0.5] * output_shape[-1], axis=3 * (op == "DEPTHWISE_CONV_2D"))
    x = g.input("x", shape, dtype, quantization=quantized(0.5))
    inputs = [x, g.constant("w", np.ones(filter_shape, np.int8), quantization=scales)]
    if op == "TRANSPOSE_CONV":
        inputs = [g.constant("shape", np.array(output_shape, np.int32)), *inputs[::-1]]
    g.output(g.op(op, inputs, output_shape, dtype, quantization=quantized(0.5), **options))
    return g


def pad_with_value():
    g = GraphBuilder()
    amounts, value = g.constant("p", np.ones((1, 2), np.int32)), g.constant("v", np.float32(1))
    g.output(g.op("PADV2", [g.input("x", [4]), amounts, value], [6]))
    return g


def with_compressed_input(op, shape, compressed_shape, output_shape, **options):
    g = GraphBuilder()
    indices = np.zeros(compressed_shape, np.uint8)
    inputs = [g.input("x", shape), legacy(g, indices, np.float32([1, 2]), 1)]
    g.output(g.op(op, inputs, output_shape, **options))
    return g


def own_models():
    graphs = [
        *signal_models(),
        *(decode(method) for method in range(3)),
        decode(2, zero_point=1),
        detection(5, 2, 10),
        detection(100, 20, 3),
        custom("CIRCULAR_BUFFER", [([1, 1, 1, 8], "INT8")], [([1, 5, 1, 8], "INT8")], cycles_max=1),
        variable_in_branch(),
        scratch_in_branch(),
        pad_with_value(),
        with_compressed_input("CONCATENATION", [8], [200], [208], axis=0),
        with_compressed_input("FULLY_CONNECTED", [1, 8], [50, 8], [1, 50], keep_num_dims=False),
        # Its open tensors take more than the head and the planner do.
        layer("CONV_2D", [1, 1, 1, 1], [300, 1, 1, 1], [1, 1, 1, 300], stride_h=1, stride_w=1),
    ]
    for i, g in enumerate(graphs):
        yield f"{i}_{g.model.operatorCodes[0].customCode or 'builtin'}", g


def allocates(data, size, variables):
    """Too small an arena can crash the runtime, so each try gets a process."""
    from tflite_micro.python.tflite_micro import _runtime

    if os.fork() == 0:
        try:
            recording = _runtime.PythonInterpreterConfig.kAllocationRecording
            kept = _runtime.InterpreterWrapper(data, [], size, variables, recording, 0)  # noqa: F841
            os._exit(0)
        finally:
            os._exit(1)
    return os.wait()[1] == 0


def least_live_arenas(jobs):
    """The guess where it is right, or else the truth; None where Micro refuses the model."""

    def least(data, guess, variables):
        low, high = 0, 16 << 20
        if allocates(data, guess, variables):
            if not allocates(data, guess - ALIGNMENT, variables):
                return guess
        elif not allocates(data, high, variables):
            return None
        while high - low > ALIGNMENT:
            middle = (low + high) // 2
            low, high = (low, middle) if allocates(data, middle, variables) else (middle, high)
        return high

    return [least(*job) for job in jobs]


def compare_live(files):
    """How many of the files Micro allocates, and both sizes for each that we have wrong."""
    pytest.importorskip("tflite_micro")
    ours = {name: arena(data, pointer_bytes=8) for name, data in files.items()}
    ours = {name: a for name, a in ours.items() if a["total"] and not a["uncounted_ops"]}
    jobs = [(files[name], a["total"], a["resource_variables"]) for name, a in ours.items()]
    imports = ["tflite_micro.python.tflite_micro._runtime"]
    batches = [(jobs[i : i + 50],) for i in range(0, len(jobs), 50)]
    outcomes = call_each(least_live_arenas, batches, imports)
    assert not [error for error, _ in outcomes if error is not None]
    sizes = (size for _, batch in outcomes for size in batch)
    live = {name: size for name, size in zip(ours, sizes, strict=True) if size}
    wrong = {n: (ours[n]["total"], size) for n, size in live.items() if ours[n]["total"] != size}
    return len(live), wrong


def count_exact(graphs):
    """Holds models against the live runtime, and counts those that it allocates."""
    count, wrong = compare_live({name: g.build() for name, g in graphs.items()})
    names = {number: name for name, number in vars(fb.BuiltinOperator).items()}
    for name, (ours, live) in wrong.items():
        g = graphs[name]
        ops = {code.customCode or names[code.builtinCode] for code in g.model.operatorCodes}
        assert ours > live, name
        assert ops & KEEP_WHILE_OPEN, (name, ours, live)
        g.input("so_that_the_head_decides", [1024])
    assert compare_live({name: graphs[name].build() for name in wrong}) == (len(wrong), {})
    return count


def test_recorded_arenas():
    rows = read_tsv("expected/micro_arena.tsv")
    assert rows
    for row in rows:
        data = model(row["file"]).read_bytes()
        for kernels, column in [(REFERENCE, "reference_bytes"), (DSP, "cmsis_nn_dsp_bytes")]:
            if row[column] != "refused":
                assert arena(data, kernels)["total"] == int(row[column]), (row["file"], column)


@pytest.mark.parametrize("family", zoo.FAMILIES)
@pytest.mark.parametrize("step", zoo.STEPS)
def test_zoo_against_live_runtime(family, step):
    assert count_exact(dict(list(zoo.models(family))[::step])) > 0


def test_custom_ops_and_subgraphs_against_live_runtime():
    graphs = dict(own_models())
    assert count_exact(graphs) == len(graphs)


def test_real_models_against_live_runtime():
    paths = [model(row["file"]) for row in read_tsv("expected/micro_arena.tsv")]
    paths += shared("cases/micro").glob("*.tflite")
    assert compare_live({path.name: path.read_bytes() for path in paths}) == (len(paths), {})


def test_every_kernel_is_counted():
    g = GraphBuilder()
    x = g.input("x", [1])
    for row in read_tsv("facts/micro_ops.tsv"):
        (g.custom if row["kind"] == "custom" else g.op)(row["op"], [x])
    for _ in range(2):
        g.custom("Mine", [x])
    g.op("TILE", [x])
    assert arena(g.build())["uncounted_ops"] == ["Mine", "TILE"]


@pytest.mark.parametrize("kernels", [REFERENCE, DSP, MVE])
def test_huge_sizes_are_unknown(kernels):
    most = 2**31 - 1
    delay = custom("SignalDelay", [([most, 1], "INT16")], [([1], "INT16")], delay_length=2**62)
    options = dict.fromkeys(["stride_h", "stride_w", "dilation_h_factor"], most)
    conv = layer("CONV_2D", [1, 1, 1, 1], [1, 1, 1, 1], [1, 1, 1, 1], **options)
    for tensor in conv.tensors:
        tensor.shape = [most] * 4
    for g in (delay, conv):
        assert arena(g.build(), kernels)["total"] is None


def test_weights_by_offset_are_unknown():
    g = pad_with_value()
    assert arena(g.build())["total"] > 0
    assert arena(g.build(by_offset=True))["total"] is None


# The shapes of the input, filter and output, the stride, and the least arenas that bisection found
# on a 32-bit x86 build, for the three sets of kernels.
MEASURED_LAYERS = [
    ("CONV_2D", [1, 9, 9, 3], [8, 3, 3, 3], [1, 9, 9, 8], "INT8", 1, [1408, 1520, 1536]),
    ("CONV_2D", [1, 9, 9, 3], [8, 3, 3, 3], [1, 9, 9, 8], "INT16", 1, [2288, 2400, 2544]),
    ("CONV_2D", [1, 9, 9, 8], [8, 1, 1, 8], [1, 9, 9, 8], "INT8", 1, [1808, 1808, 1808]),
    ("CONV_2D", [1, 1, 30, 20], [8, 1, 4, 20], [1, 1, 30, 8], "INT8", 1, [1344, 1664, 1456]),
    ("DEPTHWISE_CONV_2D", [1, 9, 9, 8], [1, 3, 3, 8], [1, 9, 9, 8], "INT8", 1, [1808, 1808, 6272]),
    ("DEPTHWISE_CONV_2D", [1, 9, 9, 8], [1, 5, 5, 8], [1, 9, 9, 8], "INT8", 1, [1808, 2208, 14208]),
    ("DEPTHWISE_CONV_2D", [1, 9, 9, 1], [1, 5, 5, 8], [1, 9, 9, 8], "INT8", 1, [1248, 1248, 1584]),
    ("TRANSPOSE_CONV", [1, 9, 9, 4], [8, 3, 3, 4], [1, 18, 18, 8], "INT8", 2, [13808, 5280, 5280]),
    (
        "TRANSPOSE_CONV",
        [1, 9, 9, 20],
        [8, 3, 3, 20],
        [1, 18, 18, 8],
        "INT8",
        2,
        [15104, 6912, 6960],
    ),
    ("FULLY_CONNECTED", [30, 33], [40, 33], [30, 40], "INT8", 0, [2928, 2944, 3104]),
]


@pytest.mark.parametrize("row", MEASURED_LAYERS, ids=lambda row: row[0])
def test_cmsis_nn_buffers(row):
    *description, stride, sizes = row
    options = {"stride_h": stride, "stride_w": stride} if stride else {"keep_num_dims": False}
    data = layer(*description, **options).build()
    assert [arena(data, kernels)["total"] for kernels in (REFERENCE, DSP, MVE)] == sizes
