"""`activations --against`: which op is blamed, and why."""

import numpy as np
import pytest

import tflite_analyzer as tfa
from support import corpus
from support.builder import GraphBuilder, quantized
from support.judges import planted

pytestmark = pytest.mark.no_sanitizer

WIDTH = 32
INPUTS = {"x": np.random.default_rng(0).uniform(-1, 1, (8, 1, WIDTH))}


def layers(scales=None, gain=1, levels=127):
    """Three dense layers, in int8 if their outputs' `scales` are given.

    The first makes its channel 3 `gain` times larger, and the second undoes that. The second's
    weights get `levels` on each side of zero.
    """
    weights = np.random.default_rng(1).uniform(-0.3, 0.3, (3, WIDTH, WIDTH))
    weights[0, 3] *= gain
    weights[1, :, 3] /= gain
    g = GraphBuilder()
    if scales is None:
        x = g.input("x", [1, WIDTH])
        for i, each in enumerate(weights):
            x = g.op("FULLY_CONNECTED", [x, g.constant("w", np.float32(each)), None], name=f"{i}")
    else:
        x = g.input("x", [1, WIDTH], "INT8", quantization=quantized(1 / 127))
        for i, each in enumerate(weights):
            steps = np.abs(each).max(axis=1) / (levels if i == 1 else 127)
            stored = np.rint(each / steps[:, None]).astype(np.int8)
            w = g.constant("w", stored, quantization=quantized(steps))
            x = g.op(
                "FULLY_CONNECTED", [x, w, None], name=f"{i}", quantization=quantized(scales[i])
            )
        x = g.op("DEQUANTIZE", [x], dtype="FLOAT32")
    g.output(x)
    return g.build()


def blamed(answer):
    causes = {row["op"]: row["cause"] for row in answer["ops"]}
    return [(each["op"], causes.get(each["op"])) for each in answer["findings"]]


@pytest.mark.parametrize(
    ("scales", "options", "expected"),
    [
        pytest.param([0.02, 0.02, 0.02], {}, [], marks=pytest.mark.long),
        pytest.param([0.02, 0.02, 0.02], {"levels": 1}, [(1, "weights")], marks=pytest.mark.long),
        ([1.5, 0.02, 0.02], {"gain": 100}, [(1, "outlier channel")]),
        ([0.8, 0.02, 0.001], {}, [(2, "clipped range"), (0, "coarse scale")]),
    ],
)
def test_the_op_and_its_cause(scales, options, expected):
    reference = layers(gain=options.get("gain", 1))
    answer = tfa.load(layers(scales, **options)).activations(reference, inputs=INPUTS)
    assert blamed(answer) == expected
    assert all(each["severity"] == "warning" for each in answer["findings"])
    assert all(row["snr_db"] is not None for row in answer["ops"])
    assert (answer["output_snr_db"] > 30) == (not expected)


def test_clipping_on_random_inputs_is_only_a_note(cli, save):
    model, saved = save(layers([0.8, 0.02, 0.001])), save(b"", "saved.json")
    text = cli(
        "activations", model, "--against", save(layers(), "f.tflite"), "--save", saved
    ).stdout
    assert "note[activation-error] Op#2" in text
    assert "may be due to the random inputs" in " ".join(text.split())
    assert "warning[activation-error] Op#0" in text
    assert cli("html", model, "-", "--activations", saved).returncode == 0


def test_attention_is_not_blamed_for_the_noise_of_a_new_entry_in_the_cache():
    def model(factor):
        g = GraphBuilder()
        new = g.op("MUL", [g.input("x", [1, 4]), g.constant("k", np.float32(factor))])
        start = g.constant("start", np.int32([0, 0]))
        cache = g.op("DYNAMIC_UPDATE_SLICE", [g.input("cache", [512, 4]), new, start])
        keys = g.op("TRANSPOSE", [cache, g.constant("axes", np.int32([1, 0]))], [4, 512])
        scores = g.op("BATCH_MATMUL", [g.input("query", [1, 4]), keys], [1, 512])
        masked = g.op("ADD", [scores, g.input("mask", [1, 512])])
        g.output(g.op("BATCH_MATMUL", [g.op("SOFTMAX", [masked], beta=1), cache], [1, 4]))
        return g.build()

    only_the_new = {"mask": np.float32([[0] + [-30_000] * 511])}
    rows = tfa.load(model(1.3)).activations(model(1), inputs=only_the_new)["ops"]
    assert [row["op"] for row in rows if row["added_loss_db"] > 1] == [0]
    assert rows[-1]["snr_db"] == pytest.approx(10.5, abs=0.1)


@pytest.mark.long
def test_the_ratio_is_signal_power_over_noise_power():
    def times(factor):
        g = GraphBuilder()
        g.output(
            g.op("NEG", [g.op("MUL", [g.input("x", [4]), g.constant("k", np.float32(factor))])])
        )
        return g.build()

    rows = tfa.load(times(1.1)).activations(times(1))["ops"]
    figures = [row[key] for row in rows for key in ("snr_db", "added_loss_db")]
    assert figures == pytest.approx([20, 10, 20, 0], abs=1e-3)


@pytest.mark.long
def test_a_loss_that_fades_comes_after_a_smaller_one_that_stays():
    def model(first, last):
        g = GraphBuilder()
        small = g.op("MUL", [g.input("x", [4]), g.constant("a", np.float32(first))])
        large = g.op("ADD", [small, g.constant("b", np.float32(1000))])
        g.output(g.op("MUL", [large, g.constant("c", np.float32(last))]))
        return g.build()

    findings = tfa.load(model(2, 1.2)).activations(model(1, 1))["findings"]
    assert [(x["op"], "recover" in x["message"]) for x in findings] == [(2, False), (0, True)]


@pytest.mark.long
def test_integers_for_a_float_input_are_real_values_for_a_quantized_reference():
    ones = {"x": np.ones((1, WIDTH), int)}
    assert tfa.load(layers()).activations(layers([0.03] * 3), inputs=ones)["output_snr_db"] > 25


@pytest.mark.long
def test_an_input_that_is_clipped_is_blamed():
    model = tfa.load(layers([0.02] * 3))
    first = model.activations(layers(), inputs={"x": 10 * INPUTS["x"]})["findings"]
    assert ("input T#0", None) in [(each["place"], each["op"]) for each in first]


def test_equal_models_give_no_finding_despite_coarse_and_random_ops():
    g = GraphBuilder()
    coarse = g.op("QUANTIZE", [g.input("x", [8])], dtype="INT8", quantization=quantized(0.9))
    noise = g.op("RANDOM_UNIFORM", [g.constant("n", np.int32([8]))], [8], "FLOAT32", seed=0)
    g.output(g.op("ADD", [g.op("DEQUANTIZE", [coarse], dtype="FLOAT32"), noise]))
    answer = tfa.load(g.build()).activations(g.build())
    assert [row["snr_db"] for row in answer["ops"]] == [np.inf, None, np.inf, None]
    assert answer["findings"] == []
    assert "Not compared: 2 of 4" in answer["notes"][-1]


def test_each_conversion_of_one_input_meets_the_first_with_its_scale():
    def model(scales):
        g = GraphBuilder()
        x = g.input("x", [8])
        g.output(*(g.op("QUANTIZE", [x], dtype="INT8", quantization=quantized(s)) for s in scales))
        return g.build()

    scales = [i / 1024 for i in range(1, 101)]  # more tensors than one reply holds
    answer = tfa.load(model([*scales, 0.5])).activations(model(scales[::-1] * 2))
    assert [row["reference_tensor"] for row in answer["ops"]] == [*range(100, 0, -1), 1]
    assert [row["snr_db"] == np.inf for row in answer["ops"]] == [True] * 100 + [False]


@pytest.mark.long
def test_a_loss_that_builds_up_is_said_though_no_op_is_blamed():
    def model(factor):
        g = GraphBuilder()
        x = g.input("x", [4])
        for _ in range(8):
            x = g.op("MUL", [x, g.constant("k", np.float32(factor))])
        g.output(x)
        return g.build()

    answer = tfa.load(model(1.03)).activations(model(1))
    assert answer["findings"] == []
    assert "noisy, at 11.5 dB, but no one op" in answer["notes"][0]


def test_a_reference_with_other_inputs_is_refused():
    with pytest.raises(tfa.ProfileError, match=r"cannot take the same inputs.*diff"):
        tfa.load(layers()).activations(corpus.EXAMPLE)


@pytest.mark.long
def test_the_screen_names_the_op_of_a_real_model(cli):
    model, reference = (
        corpus.shared(f"cases/accuracy/outlier_{kind}.tflite") for kind in ("dynamic_int8", "float")
    )
    text = cli("activations", model, "--against", reference).stdout
    assert text.count("warning[") == 1
    assert "warning[activation-error] Op#66 FULLY_CONNECTED" in text
    assert "outlier channel" in " ".join(text.split())
    assert all(len(line) <= 100 or '{"regex"' in line for line in text.splitlines())


@pytest.mark.parametrize("seed", [300, 301])
def test_a_planted_fault_comes_first(seed):
    outcome, details = planted.trial("made_cnn_int8", planted.DEQUANTIZED, seed)
    assert outcome == "first", details


@pytest.mark.long
def test_nine_in_ten_planted_faults_come_first():
    counts = planted.trials("unseen", range(300, 310))
    assert counts["first"] >= 0.9 * (counts["first"] + counts["missed"])
