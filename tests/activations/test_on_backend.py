"""`activations --on`, on the real backends."""

import json
import os
from importlib import metadata

import numpy as np
import pytest

import tflite_analyzer as tfa
from support import compiled_model, corpus
from support.builder import GraphBuilder, quantized
from support.planted_backend import plant

pytestmark = pytest.mark.no_sanitizer
GPU = "gpu:mldrift"


@pytest.fixture
def gpu(monkeypatch, tmp_path):
    if not compiled_model.MANIFESTS:
        (pytest.fail if compiled_model.REQUIRED_DRIVER else pytest.skip)(compiled_model.ABSENT)
    # Only the loader, so that the folder's other libraries do not replace the system's.
    (tmp_path / "libvulkan.so.1").symlink_to(compiled_model.DRIVER / "lib" / "libvulkan.so.1")
    paths = [str(tmp_path), os.environ.get("LD_LIBRARY_PATH")]
    monkeypatch.setenv("LD_LIBRARY_PATH", os.pathsep.join(filter(None, paths)))
    monkeypatch.setenv("VK_ICD_FILENAMES", str(compiled_model.MANIFESTS[0]))
    monkeypatch.setenv("MESA_SHADER_CACHE_DIR", str(tmp_path))


@pytest.fixture
def micro():
    pytest.importorskip("tflite_micro")


def found(answer):
    return [(each["code"], each["op"]) for each in answer["findings"]]


def scaled(g, x, factor, op="MUL"):
    return g.op(op, [x, g.constant(f"k{len(g.tensors)}", np.float32([factor]))])


def branchy():
    """Op#0 feeds both the branch of ops 1 to 3 and their sum with it, Op#4."""
    g = GraphBuilder()
    trunk = scaled(g, g.input("x", [1, 16]), 2)
    branch = scaled(g, g.op("TANH", [scaled(g, trunk, 0.5)]), 3)
    g.output(g.op("ADD", [branch, trunk], fused_activation_function=0))
    return g


def with_wrong(op):
    """`branchy`, where this op is another one with the same operands."""
    g = branchy()
    g.operators[op].opcodeIndex = g._opcode("NEG" if op == 2 else "MAXIMUM", 1, None)
    return g.build()


def test_a_sound_model_has_no_finding_and_the_page_takes_it(cli, save, tmp_path):
    model, file = save(branchy().build()), tmp_path / "run.json"
    result = cli("activations", model, "--on", "xnnpack", "--min-snr", "60", "--save", file)
    assert (result.returncode, "No findings." in result.stdout) == (0, True)
    answer = json.loads(file.read_text())["activations"]
    assert (answer["on"]["ops_on_cpu"], len(answer["ops"])) == (0, 5)
    assert "From XNNPACK of LiteRT" in cli("html", model, "-", "--activations", file).stdout


@pytest.mark.parametrize("op", [2, *(pytest.param(i, marks=pytest.mark.long) for i in (0, 3, 4))])
def test_only_the_planted_op_is_named(monkeypatch, op):
    plant(monkeypatch, with_wrong(op))
    answer = tfa.load(branchy().build()).activations(on="xnnpack", min_snr=30)
    assert found(answer) == [("backend-wrong-values", op), ("budget-snr", None)]


@pytest.mark.long
def test_a_fault_that_more_outputs_hide_is_bisected(monkeypatch):
    g = branchy()
    plant(monkeypatch, with_wrong(3), is_hidden_by=g.operators[2].outputs[0])
    answer = tfa.load(g.build()).activations(on="xnnpack")
    assert found(answer) == [("backend-wrong-values", 3)]
    assert "right before this op" in answer["findings"][0]["message"]


@pytest.mark.long
def test_bisecting_keeps_to_the_partition_that_the_gpu_took(gpu):
    """Cut short, the second partition is the smaller one, and would run rightly on the CPU."""
    g, q8 = GraphBuilder(), {"dtype": "INT8", "quantization": quantized(0.05)}
    x = g.input("x", [2, 4, 4])
    for factor in range(2, 7):
        x = scaled(g, x, 1 + 1 / factor)
    x = g.op("GATHER_ND", [x, g.constant("rows", np.int32([[1], [0]]))])
    mask = g.input("mask", [1, 1, 4, 4], **q8)
    x = g.op("ADD", [g.op("QUANTIZE", [x], **q8), mask], [1, 2, 4, 4], **q8)
    garbled = len(g.operators) - 1
    x = g.op("DEQUANTIZE", [x], dtype="FLOAT32")
    for factor in range(2, 7):
        x = scaled(g, x, 1 + 1 / factor)
    g.output(x)
    assert found(tfa.load(g.build()).activations(on=GPU)) == [("backend-wrong-values", garbled)]


@pytest.mark.long
def test_a_fault_that_fades_is_a_warning(monkeypatch):
    plant(monkeypatch, with_wrong(1))
    x = np.full([1, 16], 1e4, np.float32)
    [finding] = tfa.load(branchy().build()).activations(on="xnnpack", inputs={"x": x})["findings"]
    assert (finding["op"], finding["severity"]) == (1, "warning")


def test_a_backend_that_takes_nothing_does_not_agree():
    g = GraphBuilder()
    g.output(g.op("ZEROS_LIKE", [g.input("x", [4], "INT32")]))
    with pytest.raises(tfa.ProfileError, match="takes none of the ops"):
        tfa.load(g.build()).activations(on="xnnpack")


@pytest.mark.long
def test_a_later_signature_with_ops_left_to_the_cpu():
    g = branchy()
    g.signature("first")
    second = g.subgraph("second")
    made = scaled(second, second.input("y", [3]), 2)
    second.output(second.op("ZEROS_LIKE", [made]), made)
    second.signature("second")
    answer = tfa.load(g.build()).activations(on="xnnpack", signature="second")
    assert (found(answer), answer["subgraph"], answer["on"]["ops_on_cpu"]) == ([], 1, 1)
    assert [row["type"] for row in answer["ops"]] == ["MUL", "ZEROS_LIKE"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"on": "gpu"}, "Choose gpu:mldrift"), ({"on": "micro", "xnnpack": False}, "neither")],
)
def test_bad_usage_is_explained(arguments, message):
    with pytest.raises(tfa.ProfileError, match=message):
        tfa.load(branchy().build()).activations(**arguments)


def test_a_missing_package_is_named(monkeypatch):
    def version(name):
        raise metadata.PackageNotFoundError(name)

    monkeypatch.setattr(metadata, "version", version)
    with pytest.raises(tfa.ProfileError, match="pip install tflite-micro"):
        tfa.load(branchy().build()).activations(on="micro")


def test_micro_refuses_an_op_that_it_lacks(micro):
    g = GraphBuilder()
    g.output(g.op("SIGN", [g.input("x", [4])]))
    with pytest.raises(tfa.ProfileError, match=r"(?s)TFLite Micro refused.*check --target micro"):
        tfa.load(g.build()).activations(on="micro")


@pytest.mark.long
def test_micro_agrees_on_a_sound_model(micro):
    answer = tfa.load(branchy().build()).activations(on="micro")
    assert (found(answer), answer["output_snr_db"] > 100) == ([], True)


@pytest.mark.long
def test_a_known_fault_gets_the_remedy_of_check(gpu):
    model = tfa.load(corpus.model("made_sparse_weights_float"))
    known = next(each for each in model.check(GPU)["findings"] if each["severity"] == "error")
    first = model.activations(on=GPU)["findings"][0]
    assert first["op"] == known["op"]
    assert first["remedy"].startswith(f"`{known['fix']}` cures")


@pytest.mark.long
def test_a_missing_driver_is_explained(gpu, monkeypatch, tmp_path):
    monkeypatch.setenv("VK_ICD_FILENAMES", str(tmp_path / "none.json"))
    with pytest.raises(tfa.ProfileError, match="finds no GPU"):
        tfa.load(branchy().build()).activations(on=GPU)


def strided_pointwise(stride):
    g, random = GraphBuilder(), np.random.default_rng(0)
    weights = random.integers(-127, 128, [32, 1, 1, 32], np.int8)
    operands = [
        g.op("TANH", [g.input("x", [1, 8, 8, 32])]),
        g.constant("w", weights, quantization=quantized([0.01] * 32, [0] * 32)),
        g.constant("b", np.zeros(32, np.float32)),
    ]
    steps = {"stride_h": stride, "stride_w": stride, "dilation_h_factor": 1, "dilation_w_factor": 1}
    made = g.op("CONV_2D", operands, [1, 8 // stride, 8 // stride, 32], version=5, **steps)
    g.output(scaled(g, made, 2))
    return g


def padded_with_infinity(g, x):
    """ML Drift compiles this only as a part of a pool."""
    margins = g.constant("margins", np.int32([[0, 0], [1, 1], [1, 1], [0, 0]]))
    return g.op("PADV2", [x, margins, g.constant("low", np.float32(-np.inf))], [1, 6, 6, 32])


def with_a_padded_pool():
    g = strided_pointwise(2)
    padded = padded_with_infinity(g, g.graph.outputs.pop())
    window = dict.fromkeys(["filter_height", "filter_width", "stride_h", "stride_w"], 3)
    g.output(g.op("MAX_POOL_2D", [padded], [1, 2, 2, 32], padding=1, **window))
    return g


def with_a_rejected_shader():
    g = GraphBuilder()
    g.output(padded_with_infinity(g, g.op("TANH", [g.input("x", [1, 4, 4, 32])])))
    return g


def overflowing():
    g = GraphBuilder()
    large = scaled(g, scaled(g, g.input("x", [1, 16]), 1e3), 1e3)
    g.output(scaled(g, g.op("SQRT", [large]), 1e-3))
    return g


def cancelling():
    g = GraphBuilder()
    x, offset = g.input("x", [1, 16]), scaled(g, g.input("y", [1, 16]), 3e4)
    g.output(g.op("SUB", [g.op("ADD", [x, offset]), offset]))
    return g


@pytest.mark.long
@pytest.mark.parametrize(
    ("build", "expected"),
    [
        (lambda: strided_pointwise(1), []),
        (lambda: strided_pointwise(2), [("backend-wrong-values", 1)]),
        (with_a_padded_pool, [("backend-wrong-values", 1)]),
        (with_a_rejected_shader, [("backend-wrong-values", 1)]),
        (overflowing, [("backend-float16-overflow", 1)]),
        (cancelling, [("backend-float16-rounding", 2)]),
    ],
    ids=["sound", "kernel", "padded", "shader", "overflow", "rounding"],
)
def test_the_gpu_s_faults_are_told_apart(gpu, build, expected):
    answer = tfa.load(build().build()).activations(on=GPU)
    assert found(answer) == expected
    assert (answer["on"]["is_software"], answer["on"]["ops_on_cpu"]) == (True, 0)
