import _thread
import json
import os
import subprocess
import sys

import numpy as np
import pytest

import tflite_analyzer as tfa
from support.builder import GraphBuilder, blockwise, pack_bits, pack_strings, quantized, sparse_rows
from support.corpus import EXAMPLE
from tflite_analyzer import _core

KERNELS = _core.weight_kernels()


@pytest.fixture(params=KERNELS)
def read(request):
    return lambda g: (
        tfa.load(g.build())._opened.core.weights(None, KERNELS.index(request.param)).data()
    )


def weights(g):
    return tfa.load(g.build()).weights()


def codes(data):
    return [finding["code"] for finding in data["findings"]]


def assert_describes(row, real):
    real = np.asarray(real).ravel()
    finite = real[np.isfinite(real)].astype(np.float64)
    counts = real.size, (real == 0).sum(), np.isnan(real).sum(), np.isinf(real).sum()
    assert (row["count"], row["zeros"], row["nans"], row["infinities"]) == counts
    figures = [row[key] for key in ("min", "max", "mean", "std")]
    if not finite.size:
        assert figures == [None] * 4
        return
    expected = [finite.min(), finite.max(), finite.mean(), finite.std()]
    assert figures == pytest.approx(expected, rel=1e-6, abs=2e-7 * np.abs(finite).max())


@pytest.mark.parametrize(
    "dtype", ["int8", "uint8", "int16", "int32", "int64", "float16", "float32", "float64"]
)
def test_plain_values_of_every_length(read, dtype):
    random, g = np.random.default_rng(0), GraphBuilder()
    arrays = [
        random.integers(-128, 128, n).astype(dtype) for n in [*range(1, 70), 4095, 4096, 4097, 9001]
    ]
    for array in arrays:
        g.constant("w", array)
    for row, array in zip(read(g)["constants"], arrays, strict=True):
        assert_describes(row, array)
        assert row["range_used"] is None


@pytest.mark.parametrize("dtype", ["INT8", "UINT8", "INT4", "UINT4", "INT2", "INT16"])
@pytest.mark.parametrize("axis", [None, 0, 1, 2])
def test_quantized_values_are_real_ones(read, dtype, axis):
    random, g = np.random.default_rng(1), GraphBuilder()
    bits = int(dtype.removeprefix("U").removeprefix("INT"))
    low = 0 if dtype[0] == "U" else -(2 ** (bits - 1))
    stored = random.integers(low + 1, low + 2**bits, (3, 45, 37))
    shape = [n if i == axis else 1 for i, n in enumerate(stored.shape)]
    scale = random.uniform(0.01, 2, shape).astype(np.float32)
    zero = random.integers(low, low + 2**bits, shape)
    q = quantized(scale.ravel(), zero.ravel(), axis or 0)
    g.constant("w", pack_bits(stored, bits), list(stored.shape), dtype, quantization=q)
    [row] = read(g)["constants"]
    assert_describes(row, (stored - zero) * scale)
    assert row["range_used"] == (np.ptp(stored) + 1) / 2**bits


@pytest.mark.parametrize("value", [0, 255])
@pytest.mark.parametrize("zero", [0, 255, 256, -1])
@pytest.mark.parametrize("scale", [0.5, -2, 0, np.nan])
def test_extreme_bytes_overflow_no_counter(read, value, zero, scale):
    g = GraphBuilder()
    g.constant("w", np.full(10_000, value, np.uint8), quantization=quantized(scale, zero))
    assert_describes(read(g)["constants"][0], np.full(10_000, (value - zero) * scale))


def test_rows_that_straddle_the_threads_pieces(read):
    random, g = np.random.default_rng(2), GraphBuilder()
    stored = random.integers(-127, 128, (700, 4099), np.int8)
    stored[[5, 511]] = 0
    scale = random.uniform(0.5, 2, (700, 1)).astype(np.float32)
    w = g.constant("w", stored, quantization=quantized(scale.ravel()))
    g.op("FULLY_CONNECTED", [g.input("x", [1, 4099]), w])
    [row] = read(g)["constants"]
    assert_describes(row, stored * scale)
    assert row["dead_channels"] == 2


def test_nan_and_infinity_are_counted_apart(read):
    g = GraphBuilder()
    values = np.linspace(-1, 1, 9000, dtype=np.float32)
    values[[0, 17, 4500, 8999]] = np.inf, np.nan, -np.inf, np.nan
    arrays = values, np.full(3, np.nan, np.float16), np.array([1e100, 1.0])
    for array in arrays:
        g.constant("w", array)
    data = read(g)
    for row, array in zip(data["constants"], arrays, strict=True):
        assert_describes(row, array)
    assert sorted(codes(data)) == ["weights-infinite", "weights-nan", "weights-nan"]


def test_a_large_mean_does_not_drown_the_deviation(read):
    g = GraphBuilder()
    g.constant("w", np.tile(np.float32([1e7, 1e7 + 1]), 5000))
    assert read(g)["constants"][0]["std"] == pytest.approx(0.5, rel=1e-9)


def test_blocks_and_sparse_tensors(read):
    g = GraphBuilder()
    scales = g.constant("s", np.float16([[1, 2], [3, 4]]))
    stored = np.arange(-4, 4, dtype=np.int8).reshape(2, 4)
    g.constant("b", stored, quantization=blockwise(scales, 2))
    g.constant("c", np.float32([5, 7]), [2, 3], sparsity=sparse_rows([2, 3], [0, 1, 2], [0, 2]))
    _, blocks, sparse = read(g)["constants"]
    assert_describes(blocks, stored.ravel() * np.repeat([1, 2, 3, 4], 2))
    assert_describes(sparse, [5, 0, 0, 0, 0, 7])


@pytest.mark.parametrize("dtype", ["float32", "float16", "uint8"])
@pytest.mark.parametrize(
    ("op", "rank", "axis"),
    [
        ("FULLY_CONNECTED", 2, 0),
        ("CONV_2D", 4, 0),
        ("TRANSPOSE_CONV", 4, 0),
        ("DEPTHWISE_CONV_2D", 4, 3),
        ("CONV_3D", 5, 4),
        ("CONV_3D_TRANSPOSE", 5, 3),
    ],
)
def test_dead_channels(op, rank, axis, dtype):
    g, zero = GraphBuilder(), 9 * (dtype == "uint8")
    values = np.full([5] * rank, zero, dtype)
    for channel in 0, 1, 4:
        np.moveaxis(values, axis, 0)[channel].flat[-1] = 1
    w = g.constant("w", values, quantization=quantized(1, zero) if zero else None)
    g.op(op, [g.input("x", [1]), g.op("DEQUANTIZE", [w]) if dtype == "float16" else w])
    [finding] = weights(g)["findings"]
    assert finding["message"] == "only zeros in 2 of 5 output channels, first in channel 2"


@pytest.mark.parametrize(("dead", "severity"), [(1, "note"), (24, "note"), (25, "warning")])
def test_dead_channels_are_a_warning_from_a_quarter_of_a_layer(dead, severity):
    g, values = GraphBuilder(), np.ones((100, 4), np.float32)
    values[:dead] = 0
    g.op("FULLY_CONNECTED", [g.input("x", [1, 4]), g.constant("w", values)])
    [finding] = weights(g)["findings"]
    assert (finding["code"], finding["severity"]) == ("dead-channels", severity)


@pytest.mark.parametrize("op", ["FULLY_CONNECTED", "TRANSPOSE_CONV"])
@pytest.mark.parametrize(
    ("x", "b", "expected"),
    [(0.5, [1, 2], []), (0.5, [1, 2.1], ["bias-scale"]), (0, [0, 0], ["zero-scale"] * 2)],
)
def test_scales(op, x, b, expected):
    g = GraphBuilder()
    x = g.input("x", [1, 2], "INT8", quantization=quantized(x))
    w = g.constant("w", np.ones((2, 2), np.int8), quantization=quantized([2, 4]))
    b = g.constant("b", np.ones(2, np.int32), quantization=quantized(b))
    g.op(op, [x, w, b] if op == "FULLY_CONNECTED" else [None, w, x, b], [1])
    assert codes(weights(g)) == expected


def test_a_shared_buffer_is_read_once_for_each_meaning():
    g, calls = GraphBuilder(), []
    buffer = g.buffer(np.ones(100, np.int8))
    for graph, scale in (g, 2), (g.subgraph(), 2), (g, 3):
        graph.tensor("w", [100], "INT8", buffer=buffer, quantization=quantized(scale))
    rows = tfa.load(g.build()).weights(progress=lambda *call: calls.append(call))["constants"]
    shared = [{"subgraph": 1, "tensor": 0}]
    assert [(row["mean"], row["shared_with"]) for row in rows] == [(2, shared), (3, [])]
    assert (calls[0], calls[-1]) == ((0, 200), (200, 200))


def test_sparse_tensors_share_one_budget():
    g, shape = GraphBuilder(), [1, 40_000_000]
    for _ in range(50):
        g.constant("w", np.int8([1]), shape, sparsity=sparse_rows(shape, [0, 1], [0]))
    data = weights(g)
    assert [row["zeros"] for row in data["constants"]] == [39_999_999]
    assert ["past the limit" in row["reason"] for row in data["unread"]] == [True] * 49


def test_what_cannot_be_read_is_named(cli, save):
    g = GraphBuilder()
    g.constant("words\x1b[2J", pack_strings(["a"]), [1], "STRING")
    g.constant("cut", np.float32([1]), [1000])
    g.constant("axis", np.ones((2, 2), np.int8), quantization=quantized([1, 2], axis=7))
    g.constant("empty", np.float32([1]), [0])
    g.custom("compiled", [], [1], options=b"program")
    shown = cli("weights", save(g.build())).stdout
    for words in "STRING", "need 4000 bytes", "quantized_dimension is 7", "1 custom op":
        assert words in shown
    assert "\x1b" not in shown


def test_an_interrupt_stops_the_work():
    calls = []

    def interrupt(done, _total):
        calls.append(done)
        _thread.interrupt_main()

    with pytest.raises(KeyboardInterrupt):
        tfa.load(EXAMPLE).weights(progress=interrupt)
    assert calls == [0]


def test_the_command_prints_the_same_data(cli):
    data, result = tfa.load(EXAMPLE).weights(), cli("weights", EXAMPLE, "--json")
    assert (json.loads(result.stdout), result.stderr) == (data, "")
    assert cli("weights", EXAMPLE, "--all").stdout.count("\n  T#") == len(data["constants"])


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_bar():
    ours, theirs = os.openpty()
    command = [sys.executable, "-m", "tflite_analyzer", "weights", EXAMPLE]
    environment = os.environ | {"TERM": "xterm"}
    with open(ours, "rb", buffering=0) as terminal, open(theirs, "wb") as stderr:
        subprocess.run(command, stdout=subprocess.PIPE, stderr=stderr, env=environment, check=True)
        os.set_blocking(ours, False)
        assert b"Reading weights" in terminal.read(4096)


def test_corpus_agrees_with_numpy(corpus_model):
    model = tfa.load(corpus_model)
    for row in model.weights()["constants"]:
        tensor = model.subgraphs[row["subgraph"]].tensors[row["tensor"]]
        assert_describes(row, tensor.numpy(dequantize=True))
