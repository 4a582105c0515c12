"""Which op gets the time of each of XNNPACK's kernels."""

import numpy as np
import pytest

import tflite_analyzer as tfa
from support import corpus
from support.builder import GraphBuilder
from support.profiles import GEMM
from tflite_analyzer._profile.join import join
from tflite_analyzer._profile.timings import Row, Timings

FC, RESHAPE, SOFTMAX = "FULLY_CONNECTED", "Static Reshape (NC)", "Softmax (NC, F32)"
ADD, MUL, CLAMP = "Add (ND)", "Multiply (ND)", "Clamp (NC)"


def chain(kinds):
    g = GraphBuilder()
    x = g.input("x", [1, 4])
    for i, kind in enumerate(kinds):
        weights = [g.constant(f"w{i}", np.ones((4, 4), np.float32))] * (kind == FC)
        x = g.op(kind, [x, *weights], name=f"t{i}")
    g.output(x)
    return tfa.load(g.build())


def kernel(name, time, partition=0, calls=1):
    return Row(kind="delegated", type=name, per_run=time, partition=partition, calls=calls)


def placed(model, rows):
    """Each op's time, as text with `~` if it is an estimate."""
    data = join(model._opened, Timings(source="test", rows=rows))
    assert data["total_us"] == pytest.approx(sum(row.per_run for row in rows))
    return " ".join("~" * op["estimate"] + f"{op['avg_us']:g}" for op in data["ops"])


@pytest.mark.parametrize(
    ("kinds", "kernels", "expected"),
    [
        (["RESHAPE", "SOFTMAX", "ADD"], [(RESHAPE, 1), (SOFTMAX, 450), (ADD, 7)], "1 450 7"),
        (  # reshapes added before each product
            [FC, "RESHAPE", "SOFTMAX", "RESHAPE", FC],
            [
                (RESHAPE, 1),
                (GEMM, 50),
                (RESHAPE, 2),
                (SOFTMAX, 450),
                *[(RESHAPE, 2)] * 2,
                (GEMM, 9),
            ],
            "~51 2 450 ~4 9",
        ),
        (  # one reshape added and one dropped
            [FC, "SOFTMAX", "RESHAPE"],
            [(RESHAPE, 1), (GEMM, 50), (SOFTMAX, 450)],
            "~51 450 ~0",
        ),
        (["PAD", FC, "RELU", "ADD"], [(GEMM, 50), (ADD, 7), (CLAMP, 3)], "~0 50 ~0 ~10"),
        (  # a pattern rewritten as a kernel that we do not know
            ["MUL", "SUM", "RESHAPE", "RSQRT", "MUL"],
            [("Normalize (ND)", 8), (RESHAPE, 1), ("Reciprocal Square Root (NC)", 2), (MUL, 5)],
            "~4 ~4 1 2 5",
        ),
        (["ADD", "RESHAPE", "ADD"], [(ADD, 8)], "~4 ~0 ~4"),
        (["RESHAPE", "MUL"], [(RESHAPE, 1), ("Square (NC)", 8)], "1 ~8"),
        (["RESHAPE", "ABS"], [(SOFTMAX, 450)], "~0 ~450"),
    ],
)
def test_one_partition(kinds, kernels, expected):
    assert placed(chain(kinds), [kernel(*each) for each in kernels]) == expected


def test_merged_partitions_share_within_a_kind():
    model = chain(["ADD", "SOFTMAX", "CUMSUM", "ADD", "RESHAPE"])
    cpu = Row(type="CUMSUM", node=2, per_run=3)
    rows = [kernel(ADD, 8, None, 2), kernel(SOFTMAX, 450, None), cpu, kernel(RESHAPE, 1, None)]
    assert placed(model, rows) == "~4 ~450 3 ~4 ~1"


def test_merged_partitions_run_in_another_order_than_the_file_lists():
    g = GraphBuilder()
    x = g.input("x", [1])
    g.output(g.op("ABS", [g.op("CUMSUM", [g.op("TANH", [x])])]))
    g.output(g.op("ABS", [x]))
    rows = [kernel("TanH (NC)", 1, None), kernel("Abs (NC)", 2, None)]
    rows += [Row(type="CUMSUM", node=1, per_run=3), kernel("Abs (NC)", 4, None)]
    assert placed(tfa.load(g.build()), rows) == "~1 3 ~4 ~2"


def test_unpacking_weights_takes_no_time_in_a_run():
    g = GraphBuilder()
    w = g.op("DEQUANTIZE", [g.constant("w", np.ones((4, 4), np.float16))], dtype="FLOAT32")
    g.output(g.op(FC, [g.input("x", [1, 4]), w]))
    model = tfa.load(g.build())
    assert placed(model, [kernel("Convert (NC)", 2), kernel(GEMM, 50)]) == "~0 ~52"
    assert placed(model, [Row(type="LITERT_CL", node=2, per_run=9)]) == "~0 ~9"


def assert_live_kernels_reach_their_ops(model, pairs):
    pytest.importorskip("ai_edge_litert.compiled_model")
    data = model.profile(runs=1, warmup=0)
    for name, kind in pairs.items():
        measured = [row["avg_us"] for row in data["delegate_ops"] if row["type"].startswith(name)]
        shown = [(op["avg_us"], op["estimate"]) for op in data["ops"] if op["type"] == kind]
        assert measured
        assert shown == [(time, False) for time in measured]


@pytest.mark.no_sanitizer
def test_live_softmax_between_reshapes():
    g = GraphBuilder()
    x = g.input("x", [1, 64, 256])
    for shape in ([64, 256], [1, 64, 256]):
        x = g.op("RESHAPE", [x, g.constant(str(shape), np.int32(shape))], shape=shape)
        x = g.op("SOFTMAX", [x], beta=1.0)
    g.output(x)
    assert_live_kernels_reach_their_ops(tfa.load(g.build()), {"Softmax": "SOFTMAX"})


@pytest.mark.no_sanitizer
@pytest.mark.parametrize("name", ["whisper_encoder", "swin"])
def test_live_exports(name):
    model = tfa.load(corpus.shared(f"cases/exports/torch_{name}.tflite"))
    pairs = {"Softmax": "SOFTMAX", "GELU": "GELU", "Mean": "MEAN", "Transpose": "TRANSPOSE"}
    assert_live_kernels_reach_their_ops(model, pairs)
