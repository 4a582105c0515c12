"""`activations` on one model: ranges, NaN, float16, and what it is fed."""

import json

import numpy as np
import pytest

import tflite_analyzer as tfa
from support import compiled_model, corpus
from support.builder import GraphBuilder, quantized
from support.isolated import call_each
from support.judges import backends
from tflite_analyzer._runtime.inputs import Call, choose_signature, make_inputs, make_samples

pytestmark = pytest.mark.no_sanitizer


def found(answer):
    return [(each["code"], each["op"]) for each in answer["findings"]]


def scaled(*factors):
    g = GraphBuilder()
    x = g.input("x", [1, 4])
    for factor in factors:
        x = g.op("MUL", [x, g.constant("k", np.float32([factor]))])
    g.output(x)
    return g.build()


def attention(mask_value=None):
    """Adds a mask to some logits. Without a value, the mask is an input."""
    g = GraphBuilder()
    logits, shape = g.input("logits", [1, 1, 3, 4]), [1, 1, 3, 4]
    if mask_value is None:
        mask = g.input("mask", shape)
    else:
        mask = g.constant("mask", np.float32(np.where(np.tri(3, 4), 0, mask_value)))
    g.output(g.op("SOFTMAX", [g.op("ADD", [logits, mask])], beta=1.0))
    return g.build()


@pytest.mark.parametrize("xnnpack", [True, pytest.param(False, marks=pytest.mark.long)])
def test_ranges_cover_all_samples_and_no_tensor_is_stale(xnnpack):
    samples = np.arange(-4, 8, dtype=np.float32).reshape(3, 1, 4)
    steps = []
    answer = tfa.load(scaled(2, 3, -1, 5)).activations(
        inputs={"x": samples}, xnnpack=xnnpack, progress=lambda *step: steps.append(step)
    )
    ranges = [(row["min"], row["max"]) for row in answer["ops"]]
    assert ranges == [(-8, 14), (-24, 42), (-42, 24), (-210, 120)]
    assert (answer["samples"], answer["findings"], answer["notes"]) == (3, [], [])
    assert ("XNNPACK" in answer["backend"]) == xnnpack
    assert steps == [(done, 15) for done in range(16)]


def test_the_first_nan_is_blamed_and_json_is_valid(cli, save):
    g = GraphBuilder()
    g.output(g.op("NEG", [g.op("LOG", [g.op("NEG", [g.input("x", [4])])])]))
    answer = json.loads(cli("activations", save(g.build()), "--json").stdout)
    assert found(answer) == [("activation-nan", 1)]
    assert [(row["nans"], row["max"]) for row in answer["ops"][1:]] == [(16, None)] * 2
    assert answer["random_inputs"] == ["x"]
    assert "may not be typical" in answer["notes"][0]


def test_only_the_first_overflow_is_blamed():
    answer = tfa.load(scaled(-65504, 2, 2, 1e-6)).activations(inputs={"x": np.ones((1, 4))})
    assert found(answer) == [("activation-float16-overflow", 1)]
    assert [row["float16_overflows"] for row in answer["ops"]] == [0, 4, 4, 0]


@pytest.mark.parametrize("value", [-2.4e38, pytest.param(-np.inf, marks=pytest.mark.long)])
def test_a_mask_is_no_overflow(value):
    answer = tfa.load(attention(value)).activations()
    assert (answer["findings"], answer["ops"][0]["has_mask"]) == ([], True)


def test_floats_are_quantized_and_a_relus_zeros_are_not_saturated():
    g = GraphBuilder()
    x = g.input("x", [4], "INT8", quantization=quantized(0.5))
    g.output(g.op("QUANTIZE", [x], quantization=quantized(0.0625)))
    g.output(g.op("RELU", [x], quantization=quantized(0.0625, -128)))
    rows = tfa.load(g.build()).activations(inputs={"x": [-20.0, -1, 1, 20]})["ops"]
    assert [(row["min"], row["saturated"]) for row in rows] == [(-8, 0.5), (0, 0.25)]


def test_nan_for_a_quantized_input_is_refused():
    with pytest.raises(tfa.ProfileError, match="holds NaN, which its INT8"):
        tfa.load(corpus.EXAMPLE).activations(inputs={"image": np.full((1, 32, 32, 3), np.nan)})


def samples_of(data):
    model = tfa.load(data)
    return make_samples(Call(model._opened, choose_signature(model._opened, None)), None, 0, 1)[0][
        0
    ]


def test_random_tokens_are_in_range_and_other_integers_are_safe():
    g = GraphBuilder()
    table = g.constant("table", np.ones((7, 2), np.float32))
    tokens, shifted = (g.input(name, [200], "INT32") for name in ("tokens", "shifted"))
    g.input("input_pos", [1, 3], "INT32")
    g.input("attention_mask", [1, 3], "INT32")
    g.output(g.op("EMBEDDING_LOOKUP", [g.op("RESHAPE", [tokens]), table]))
    g.output(g.op("GATHER", [table, shifted], axis=0))
    g.output(g.op("GATHER", [table, g.op("ADD", [shifted, shifted])], axis=0))
    g.output(g.op("FLOOR_DIV", [shifted, g.input("divisor", [1], "INT32")]))
    tokens, shifted, positions, mask, divisor = samples_of(g.build())
    assert divisor.tolist() == [1]
    assert (set(tokens), set(shifted)) == (set(range(7)), {0})
    assert (positions.tolist(), mask.tolist()) == ([[0, 1, 2]], [[1, 1, 1]])
    assert make_inputs(tfa.load(g.build())._opened, None, None, 0)[0].data == tokens.tobytes()


def test_a_random_mask_is_causal():
    _, mask = samples_of(attention())
    assert np.array_equal(np.exp(mask[0, 0]), np.tri(3, 4))


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"logits": np.ones((3, 4))}, "needs shape [1, 1, 3, 4], not [3, 4]"),
        ({"logits": np.ones((0, 1, 1, 3, 4))}, "holds no samples"),
        ({"logits": np.ones((2, 1, 1, 3, 4)), "mask": np.ones((3, 1, 1, 3, 4))}, "numbers of"),
        ({"logits": np.full((1, 1, 3, 4), "a")}, "needs FLOAT32 values"),
        ({"other": np.ones(1)}, "has no input 'other'"),
    ],
)
def test_bad_inputs_are_explained(cli, save, tmp_path, arrays, message):
    np.savez(tmp_path / "inputs.npz", **arrays)
    result = cli("activations", save(attention()), "--inputs", tmp_path / "inputs.npz")
    assert result.returncode == 2
    assert message in result.stderr


def test_a_refusal_gives_the_runtimes_reason():
    g = GraphBuilder()
    g.output(g.custom("Mystery", [g.input("x", [1])]))
    with pytest.raises(tfa.ProfileError, match=r"(?s)refused.*Mystery.*tflite-analyzer check"):
        tfa.load(g.build()).activations()


@pytest.mark.long
def test_a_signature_is_chosen():
    g = GraphBuilder()
    g.output(g.op("ABS", [g.input("x", [2])]))
    g.signature("first")
    h = g.subgraph()
    h.output(h.op("NEG", [h.input("y", [1], shape_signature=[-1])]))
    h.signature("second")
    answer = tfa.load(g.build()).activations(g.build(), signature="second", inputs={"y": [1, 2]})
    assert [(r["type"], r["min"], r["snr_db"]) for r in answer["ops"]] == [("NEG", -2, np.inf)]
    assert answer["subgraph"] == 1


@pytest.mark.long
@pytest.mark.skipif(not compiled_model.MANIFESTS, reason=compiled_model.ABSENT)
@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("cases/accuracy/overflows_float16", [("activation-float16-overflow", 60)]),
        ("models/made_transformer_float", []),  # with the same mask
    ],
)
def test_the_gpu_returns_nan_where_we_find_an_overflow(path, expected):
    data = corpus.shared(f"{path}.tflite").read_bytes()
    tokens = np.arange(16, dtype=np.int32)[None]
    model = tfa.load(data)
    (name,) = model.signatures[0].inputs
    assert found(model.activations(inputs={name: tokens})) == expected
    calls = [(each, data, [tokens]) for each in ("mldrift in float16", "mldrift and cpu")]
    errors, results = zip(*call_each(backends.outputs, calls), strict=True)
    assert errors == (None, None)
    half, single = (outputs[0].values for outputs in results)
    assert np.isfinite(single).all()
    assert np.isnan(half).all() if expected else np.isfinite(half).all()
