"""`check` says "wrong values" where a live backend and LiteRT's built-in kernels part ways."""

import itertools

import numpy as np
import pytest

import tflite_analyzer as tfa
from support.builder import GraphBuilder, pack_bits, quantized
from support.isolated import fill_heap
from support.judges import subjects
from support.judges.backends import Output, random_feed
from support.judges.values import DYNAMIC_ROUNDING, excess, judge, outputs_of, trials
from support.rewriting import fixed, rewritten
from support.whole_on_gpu import needs_driver

pytestmark = pytest.mark.no_sanitizer
pytest.importorskip("tflite_micro", reason="tflite-micro has no wheel for this platform")

# Models of the zoo that differ without that verdict.
EXCEPTIONS = {
    "xnnpack": {},
    "micro": {
        "layers/unidirectional_sequence_lstm_int8": "it is `blocked`: the weights pass for floats",
        "micro/svdf_int8_state": "the built-in kernel is the wrong one, and `litert` says so",
    },
}


def unforeseen(backend, tried):
    results = judge(backend, tried)
    assert len(results) > len(tried) / 3
    return {each.trial.subject.name for each in results if each.differs and not each.is_foreseen}


@pytest.mark.long
@pytest.mark.parametrize("backend", EXCEPTIONS)
def test_the_zoo(backend):
    assert unforeseen(backend, trials(subjects.zoo_models(0), [])) == set(EXCEPTIONS[backend])


@pytest.mark.parametrize("count", [25, pytest.param(500, marks=pytest.mark.long)])
def test_layers_in_each_form(count):
    pytest.importorskip("ai_edge_quantizer")
    tried = trials(subjects.layers(0, count))
    assert len({trial.form for trial in tried}) == 5
    for backend in EXCEPTIONS:
        assert unforeseen(backend, tried) == set()


@pytest.mark.long
@needs_driver
def test_layers_on_ml_drift():
    pytest.importorskip("ai_edge_quantizer")
    # The built-in kernel is the wrong one, and `litert` says so.
    exceptions = {"BATCH_MATMUL 2002-36"}
    names = unforeseen("gpu:mldrift", trials(subjects.layers(2002, 40)))
    assert {name.partition(" [")[0] for name in names} == exceptions


# Each of these makes a model, its feed, and what numpy computes.


def matmul(left, right, dtype="FLOAT32", scales=1, is_fed=False, adj_y=False, **options):
    rng, g = np.random.default_rng(0), GraphBuilder()
    x = np.round(rng.uniform(-20, 100, [*left, 3, 8]) * rng.uniform(0.1, 1, [*left, 3, 1])) / 100
    w, scale = rng.integers(-127, 128, [*right, 8, 5], "i1"), rng.uniform(0.005, 0.01, scales)
    real, wanted = w * scale, x @ (w * scale)
    w, real = (each.swapaxes(-1, -2) if adj_y else each for each in (w, real))
    x = x.swapaxes(-1, -2) if options.get("adj_x") else x
    scaled = quantized(scale, axis=(w.ndim - 1 - adj_y) * (scales > 1))
    given, made = (quantized(0.01, 3), quantized(0.03)) if dtype == "INT8" else (None, None)
    inputs = [g.input("x", list(x.shape), dtype, quantization=given)]
    if is_fed:
        inputs.append(g.input("w", list(w.shape), "INT8", quantization=scaled))
    else:
        inputs.append(g.constant("w", w, quantization=scaled))
    shape = list(wanted.shape)
    g.output(g.op("BATCH_MATMUL", inputs, shape, quantization=made, adj_y=adj_y, **options))
    return g.build(), [x, real][: 1 + is_fed], wanted


def lookup(bits, columns):
    g, table = GraphBuilder(), np.random.default_rng(0).integers(-2, 2, [6, columns])
    stored = pack_bits(table, bits), [6, columns], f"INT{bits}"
    inputs = [g.input("ids", [6], "INT32"), g.constant("w", *stored, quantization=quantized(0.5))]
    g.output(g.op("EMBEDDING_LOOKUP", inputs, [6, columns], "FLOAT32"))
    return g.build(), [np.arange(6)], table * 0.5


def batched(zero_point, margin):
    g, scaled = GraphBuilder(), {"quantization": quantized(0.1, zero_point)}
    inputs = [g.input("x", [1, 4, 2], "INT8", **scaled), g.constant("block", np.array([2], "i4"))]
    inputs.append(g.constant("margins", np.array([[margin, margin]], "i4")))
    g.output(g.op("SPACE_TO_BATCH_ND", inputs, [2, 2 + margin, 2], **scaled))
    [x] = random_feed(g.build())
    padded = np.pad(x[0], [(margin, margin), (0, 0)])
    return g.build(), [x], padded.reshape(-1, 2, 2).swapaxes(0, 1)


ASYMMETRIC = {"asymmetric_quantize_inputs": True}
# The backends that are wrong. "builtin" is LiteRT without XNNPACK.
CASES = {
    "hybrid, one batch dimension": (matmul([1, 3], []), ""),
    "hybrid, two on the left": (matmul([2, 3], []), "builtin"),
    "hybrid, two on the right": (matmul([3], [2, 3]), ""),
    "asymmetric, one on the right": (matmul([3], [3], **ASYMMETRIC), ""),
    "asymmetric, two on the right": (matmul([3], [2, 3], **ASYMMETRIC), "builtin"),
    "hybrid, fed weights": (matmul([], [], is_fed=True), "xnnpack"),
    "int8, one scale": (matmul([2], [], "INT8"), ""),
    "int8, per channel": (matmul([2], [], "INT8", 5), "builtin xnnpack"),
    "int4 rows of 4": (lookup(4, 4), ""),
    "int4 rows of 5": (lookup(4, 5), "builtin xnnpack"),
    "int2 rows of 4": (lookup(2, 4), ""),
    "int2 rows of 6": (lookup(2, 6), "builtin xnnpack"),
}


def is_right(backend, data, feed, wanted):
    [(error, made)] = outputs_of(backend, [(data, feed)])
    assert error is None
    return excess(made, [Output(wanted, 0)], DYNAMIC_ROUNDING) <= 1


def verdict(data, target):
    return tfa.load(data).check([target])["targets"][0]["verdict"]


@pytest.mark.parametrize("name", CASES)
def test_litert_against_numpy(name):
    case, wrong = CASES[name]
    assert [each for each in ("builtin", "xnnpack") if not is_right(each, *case)] == wrong.split()
    codes = [each["code"] for each in tfa.load(case[0]).check(["litert"])["findings"]]
    expected = "litert-wrong-values" if "xnnpack" in wrong else "litert-needs-xnnpack"
    assert codes == ([expected] if wrong else [])


def test_the_builtin_matmul_keeps_the_sums_of_its_first_weights():
    data, (x, w), wanted = matmul([], [], is_fed=True, **ASYMMETRIC)
    (_, first), (_, second) = outputs_of("builtin", [(data, [x, w]), (data, [x, -w], [x, w])])
    sound = [Output(wanted, 0)]
    assert excess(first, sound, DYNAMIC_ROUNDING) <= 1 < excess(second, sound, DYNAMIC_ROUNDING)


@pytest.mark.parametrize(("adj_x", "adj_y"), list(itertools.product([False, True], repeat=2)))
@pytest.mark.parametrize("target", ["xnnpack", "micro"])
def test_fix_makes_a_per_channel_matmul_right(target, adj_x, adj_y):
    data, *rest = matmul([2], [1], "INT8", 5, adj_x=adj_x, adj_y=adj_y)
    result, changes = fixed(data, target, inexact=True)
    assert "per-channel-matmul" in changes
    assert (verdict(data, target), verdict(result, target)) == ("wrong values", "no known blocker")
    assert (is_right(target, data, *rest), is_right(target, result, *rest)) == (False, True)


def test_a_batch_of_matrices_is_no_layer():
    assert rewritten(matmul([2], [2], "INT8", 5)[0], "per-channel-matmul")[1] == 0


@pytest.mark.parametrize(("zero_point", "margin"), [(0, 1), (-128, 0), (-128, 1), (40, 2)])
def test_micro_pads_a_batch_with_a_stored_zero(zero_point, margin, monkeypatch):
    fill_heap(monkeypatch, 0)
    data, *rest = batched(zero_point, margin)
    is_wrong = bool(zero_point and margin)
    assert is_right("micro", data, *rest) != is_wrong
    assert (verdict(data, "micro") == "wrong values") == is_wrong
    result, changes = fixed(data, "micro")
    assert changes == ({"pad-first": 1} if is_wrong else {})
    assert is_right("micro", result, *rest)


@pytest.mark.parametrize("margin", [0, 1])
def test_micro_pads_a_batch_with_what_the_arena_held(margin, monkeypatch):
    fill_heap(monkeypatch, 0x7F)
    data, *rest = batched(0, margin)
    findings = tfa.load(data).check(["micro"])["findings"]
    warnings = [f["message"] for f in findings if f["severity"] == "warning"]
    assert is_right("micro", data, *rest) == (not margin)
    assert [each.endswith("unless the arena starts as zeros") for each in warnings] == [
        True
    ] * margin
