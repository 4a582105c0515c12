"""Erased masks, clipped inputs and outputs, and float16: who is blamed, and who is not."""

import itertools

import numpy as np
import pytest

import tflite_analyzer as tfa
from support import corpus
from support.builder import GraphBuilder, quantized

pytestmark = pytest.mark.no_sanitizer

LOWEST = float(np.finfo(np.float32).min)
SHAPE = [1, 8, 8]
KEEP = np.tri(8, dtype=bool)[None]
INPUTS = {"x": np.float32(np.random.default_rng(0).uniform(-1, 1, (4, *SHAPE)))}
MASK, INPUT, OUTPUT = "mask-erased", "activation-input-saturates", "activation-output-clipped"
long = pytest.mark.long


def found(answer):
    return [(each["code"], each["op"]) for each in answer["findings"]]


def attention(form, value):
    """A masked softmax and its inputs. The ops that make the mask and apply it are named so."""
    g = GraphBuilder()

    numbers = itertools.count()  # the quantizer needs unique names

    def k(values):
        return g.constant(f"k{next(numbers)}", np.float32(values))

    def op(kind, operands, name, **options):
        return g.op(kind, operands, SHAPE, "FLOAT32", name=name, **options)

    weights = k(np.random.default_rng(1).normal(0, 0.5, (8, 8)))
    logits = op(
        "FULLY_CONNECTED", [g.input("x", SHAPE), weights, None], "logits", keep_num_dims=True
    )
    keep = {"input": np.float32(np.where(KEEP, 0, value)), "mul": np.float32(KEEP)}.get(form, KEEP)
    given = None if form == "add" else g.input("keep", SHAPE, keep.dtype.name.upper())
    if form in ("SELECT", "SELECT_V2"):
        masked = op(form, [given, logits, k(np.full(SHAPE, value))], "masked")
    else:
        mask = {
            "select, add": lambda: op("SELECT_V2", [given, k(0), k(value)], "mask"),
            "mul": lambda: op("MUL", [op("SUB", [k(1), given], "hidden"), k(value)], "mask"),
            "add": lambda: k(np.where(KEEP, 0, value)),
            "input": lambda: given,
        }[form]()
        masked = op("ADD", [logits, mask], "masked")
    g.output(op("SOFTMAX", [masked], "weights", beta=1.0))
    g.signature("serving_default")
    return g.build(), INPUTS | ({} if given is None else {"keep": keep})


def quantize(model, inputs, bits):
    from ai_edge_quantizer import quantizer, recipe

    tool = quantizer.Quantizer(bytearray(model), getattr(recipe, f"static_wi8_ai{bits}")())
    samples = [inputs | {"x": x} for x in inputs["x"]]
    return tfa.load(
        bytes(tool.quantize(tool.calibrate({"serving_default": samples})).quantized_model)
    )


def maker(model, name):
    (tensor,) = (each for each in model.subgraphs[0].tensors if each.name == name)
    return tensor.producer.index if tensor.producer else None


FORMS = {
    "SELECT": "masked",
    "SELECT_V2": "masked",
    "select, add": "mask",
    "mul": "mask",
    "add": "masked",
    "input": "keep",
}


@long
@pytest.mark.filterwarnings("ignore")  # the quantizer's own, about infinities
@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize("value", [-np.inf, LOWEST, -1e9, -1e4, -30])
@pytest.mark.parametrize("form", FORMS)
def test_the_quantizers_damage_to_a_mask_is_named_where_it_is_done(form, value, bits):
    if value == -np.inf and form in ("mul", "add"):
        pytest.skip("0 times -inf is NaN, and a constant of -inf gets an invalid scale")
    reference, inputs = attention(form, value)
    model = quantize(reference, inputs, bits)
    static = [(each.code, each.op) for each in model.verify()]
    if value <= LOWEST:
        expected = [(MASK, maker(model, FORMS[form]))]
    elif value == -30 or (value, bits) == (-1e4, 16):
        expected = []
    else:
        expected = [("scale-erases-tensor", maker(model, "masked"))]
    assert static == expected
    if (form, value) == ("add", LOWEST):
        return  # LiteRT aborts on the ratio of the scales
    answer = model.activations(reference, inputs=inputs)
    assert (answer["output_snr_db"] < 15) == bool(expected)
    assert found(answer)[:1] == expected or (value, bits) == (-1e4, 16)
    assert found(model.activations(inputs=inputs))[:1] == expected


def selected_mask(scale=None):
    """With a scale, as ai-edge-quantizer writes it: the mask's range is 255 steps below 0."""
    g = GraphBuilder()
    dtype = "INT8" if scale else "FLOAT32"

    def grid(step, zero):
        return {"quantization": quantized(step, zero)} if scale else {}

    x, keep = g.input("x", SHAPE, dtype, **grid(1 / 127, 0)), g.input("keep", SHAPE, "BOOL")
    ends = np.int8([[127], [-128]]) if scale else np.float32([[0], [-np.inf]])
    branches = [g.constant("k", each, **grid(scale, 127)) for each in ends]
    mask = g.op("SELECT_V2", [keep, *branches], SHAPE, dtype, **grid(scale, 127))
    masked = g.op("ADD", [x, mask], **grid(1 / 16, 110))
    g.output(g.op("SOFTMAX", [masked], beta=1.0, **grid(1 / 256, -128)))
    return g.build()


def test_an_erased_mask_comes_first_and_the_softmax_is_not_blamed(cli, save):
    model, inputs = tfa.load(selected_mask(4e-12)), INPUTS | {"keep": KEEP}
    assert f"warning[{MASK}] Op#0 SELECT_V2" in cli("check", save(selected_mask(4e-12))).stdout
    assert found(model.activations(inputs=inputs)) == [(MASK, 0)]
    answer = model.activations(selected_mask(), inputs=inputs)
    assert found(answer) == [(MASK, 0)]
    # Seven rows have masked places, 28 of their 56.
    assert "50.0% of a softmax's weight" in answer["findings"][0]["message"]
    assert answer["ops"][0]["snr_db"] == pytest.approx(6.02, abs=0.01)
    assert [row["added_loss_db"] > 6 for row in answer["ops"]] == [True, False, False]


def test_a_mask_that_still_masks_is_no_finding():
    model = tfa.load(selected_mask(12 / 255))
    assert model.verify() == []
    assert found(model.activations(selected_mask(), inputs=INPUTS | {"keep": KEEP})) == []


@pytest.mark.parametrize("kind", ["FULLY_CONNECTED", "MUL", "STRIDED_SLICE"])
def test_huge_operands_that_are_no_mask(kind):
    g = GraphBuilder()
    x = g.input("x", [1, 8], "INT8", quantization=quantized(0.01 if "SLICE" in kind else 100))
    small = g.constant("w", np.ones((8, 8), np.int8), quantization=quantized(1e-5))
    backwards = [g.constant("k", np.int32(k)) for k in ([0, 7], [1, -(2**31)], [1, -1])]
    operands = {"FULLY_CONNECTED": [small, None], "MUL": [small], "STRIDED_SLICE": backwards}[kind]
    logits = g.op(kind, [x, *operands], quantization=quantized(0.01))
    g.output(g.op("SOFTMAX", [logits], beta=1.0, quantization=quantized(1 / 256, -128)))
    assert MASK not in [each.code for each in tfa.load(g.build()).verify()]


def test_logits_that_are_always_zero_are_no_mask():
    g = GraphBuilder()
    x = g.input("x", [1, 8], "INT8", quantization=quantized(1e-12))
    g.output(g.op("SOFTMAX", [x], beta=1.0, quantization=quantized(1 / 256, -128)))
    assert MASK not in [each.code for each in tfa.load(g.build()).verify()]


def classifier(zero_point=None, then=None, activation="NONE"):
    """Passes on 200 logits, in steps of 1/16 if they have a zero point."""
    g = GraphBuilder()
    if zero_point is None:
        x, w, grid = g.input("x", [1, 200]), g.constant("w", np.eye(200, dtype="f4")), None
    else:
        x = g.input("x", [1, 200], "INT8", quantization=quantized(1 / 8))
        w = g.constant("w", np.eye(200, dtype="i1"), quantization=quantized(1))
        grid = quantized(1 / 16, zero_point)
    y = g.op(
        "FULLY_CONNECTED", [x, w, None], quantization=grid, fused_activation_function=activation
    )
    if then:
        options = {"beta": 1.0} if then == "SOFTMAX" else {}
        y = g.op(then, [y], quantization=grid and quantized(1 / 256, -128), **options)
    elif grid:
        y = g.op("QUANTIZE", [y], dtype="UINT8", quantization=quantized(1 / 16, zero_point + 128))
    g.output(g.op("DEQUANTIZE", [y], dtype="FLOAT32") if grid else y)
    return g.build()


def logits(*winners):
    values = np.random.default_rng(2).integers(-112, -32, (8, 1, 200)) / 8
    values[:, :, : len(winners)] = winners
    return {"x": values}


@pytest.mark.parametrize("has_reference", [False, True])
@pytest.mark.parametrize("then", [None, pytest.param("SOFTMAX", marks=long)])
def test_clipped_winners_are_a_finding_whatever_the_ratio(has_reference, then):
    reference = classifier(then=then) if has_reference else None
    answer = tfa.load(classifier(127, then)).activations(reference, inputs=logits(1, 3))
    assert [op for code, op in found(answer) if code == OUTPUT] == [0]
    assert "8 of 8 rows" in answer["findings"][-1]["message"]
    assert then or not has_reference or answer["output_snr_db"] > 30


@pytest.mark.parametrize("has_reference", [False, pytest.param(True, marks=long)])
@pytest.mark.parametrize(
    ("zero_point", "options", "winners"),
    [
        (100, {"then": "SOFTMAX"}, [1.5]),  # the softmax saturates, and rightly
        pytest.param(-128, {"activation": "RELU"}, [3], marks=long),
        pytest.param(-128, {"activation": "RELU6"}, [9] * 100, marks=long),
        pytest.param(100, {"then": "LOGISTIC"}, [1], marks=long),
    ],
)
def test_an_output_that_rightly_sits_at_an_end_is_no_finding(
    has_reference, zero_point, options, winners
):
    reference = classifier(**options) if has_reference else None
    model = tfa.load(classifier(zero_point, **options))
    assert found(model.activations(reference, inputs=logits(*winners))) == []


def image_model(form):
    g = GraphBuilder()
    grid = quantized(1 / 255, -128)
    if form == "quantized":
        x = g.input("x", SHAPE, "INT8", quantization=grid)
    else:
        x = g.op("RESHAPE", [g.input("x", SHAPE), g.constant("shape", np.int32(SHAPE))])
        x = g.op("QUANTIZE", [x], dtype="INT8", quantization=grid)
    g.output(g.op("MAXIMUM", [x, x]))
    return tfa.load(g.build())


@pytest.mark.parametrize("form", ["quantized", "float"])
def test_inputs_that_saturate_are_a_finding_and_a_whole_range_is_not(form):
    black_and_white = np.float32(KEEP)
    assert found(image_model(form).activations(inputs={"x": black_and_white})) == []
    (finding,) = image_model(form).activations(inputs={"x": 255 * black_and_white})["findings"]
    assert (finding["code"], finding["place"]) == (INPUT, "input T#0")
    assert finding["message"].startswith("56.2% of the given values saturate: they span 0 to 255")


def test_an_output_clipped_by_saturating_inputs_gets_no_remedy_of_its_own(cli, save, tmp_path):
    np.save(tmp_path / "x.npy", logits(100, 300)["x"])
    command = ["activations", save(classifier(127)), "--inputs", tmp_path / "x.npy"]
    text = " ".join(cli(*command).stdout.split())
    assert text.index(INPUT) < text.index(OUTPUT) < text.index("Mend the input")
    assert "calibration's extremes" not in text
    assert text.count("Op#1 QUANTIZE") == 1  # not in a second table too


@long
def test_stored_values_at_the_ends_are_no_finding():
    stored = np.int8(np.where(KEEP, 127, -128))
    assert found(image_model("quantized").activations(inputs={"x": stored})) == []


@pytest.mark.parametrize(
    ("fill", "then", "expected"),
    [
        (-np.inf, "MAX_POOL_2D", []),
        pytest.param(LOWEST, "MAX_POOL_2D", [], marks=long),
        pytest.param(-1e9, "AVERAGE_POOL_2D", [("activation-float16-overflow", 2)], marks=long),
    ],
)
def test_padding_is_no_overflow_until_it_is_computed_with(fill, then, expected):
    g = GraphBuilder()
    sizes = g.constant("sizes", np.int32([[0, 0], [1, 1], [1, 1], [0, 0]]))
    operands = [g.input("x", [1, 4, 4, 1]), sizes, g.constant("fill", np.float32(fill))]
    padded = g.op("PADV2", operands, [1, 6, 6, 1])
    turned = g.op("TRANSPOSE", [padded, g.constant("axes", np.int32([0, 2, 1, 3]))])
    window = {"filter_width": 3, "filter_height": 3, "stride_w": 1, "stride_h": 1}
    g.output(g.op(then, [turned], [1, 4, 4, 1], padding="VALID", **window))
    assert found(tfa.load(g.build()).activations()) == expected


def scaled(*factors):
    g = GraphBuilder()
    x = g.input("x", [1])
    for factor in factors:
        x = g.op("MUL", [x, g.constant("k", np.float32([factor]))])
    g.output(x)
    return tfa.load(g.build())


def test_an_overflow_gives_the_worst_value():
    (finding,) = scaled(70_000, 10, 1e-6).activations(inputs={"x": [1]})["findings"]
    assert (finding["op"], "reach 70,000" in finding["message"]) == (0, True)
    assert finding["message"].endswith("the worst is 700,000, at Op#1 MUL")


def test_values_within_a_factor_of_two_of_float16s_limit_get_a_note():
    assert found(scaled(-32_000).activations(inputs={"x": [1]})) == []
    (note,) = scaled(-33_000, 1.5).activations(inputs={"x": [1]})["findings"]
    assert (note["code"], note["severity"]) == ("activation-float16-near-limit", "note")
    assert (note["op"], "49,500" in note["message"]) == (1, True)


def test_lists_that_are_cut_say_so(cli, save):
    def model(factor):
        g = GraphBuilder()
        x = g.input("x", [4])
        for _ in range(12):
            g.output(g.op("MUL", [x, g.constant("k", np.float32(factor))]))
            g.output(g.op("LOG", [g.op("NEG", [x])]))
        return g.build()

    result = cli("activations", save(model(2)), "--against", save(model(1), "reference.tflite"))
    text = " ".join(result.stdout.split())
    assert "The findings name 10 of the 12 ops" in text
    assert "and 0 dB (the first 10 of 12)" in text
    assert "The same goes for 11 later ops" in text


@long
@pytest.mark.parametrize(
    ("name", "reference", "inputs", "first"),
    [
        ("bert_mask_st8", "bert_mask", "bert_mask_in.npz", [(MASK, 24)]),
        ("bert_mask_st16", "bert_mask", "bert_mask_in.npz", [(MASK, 27)]),
        ("clipped_logits_st8", "clipped_logits", "clipped_logits_in.npy", [(OUTPUT, 0)]),
        ("fc_int8", "fc_int8", "px255.npy", [(INPUT, None)]),
        ("maxpool_pad", "maxpool_pad", None, []),
    ],
)
def test_corpus_cases(name, reference, inputs, first):
    model = tfa.load(corpus.shared(f"cases/values/{name}.tflite"))
    inputs = inputs and corpus.shared(f"cases/values/{inputs}")
    for against in None, corpus.shared(f"cases/values/{reference}.tflite"):
        assert found(model.activations(against, inputs=inputs))[:1] == first
