"""The command and the call: what they print, prove and write."""

import json
import os
import runpy
import zipfile

import numpy as np
import pytest

import tflite_analyzer as tfa
from support.builder import GraphBuilder, quantized
from support.corpus import ROOT
from support.rewriting import outputs
from support.writing import uneven_ranks, unpacked, with_fixed_addresses
from tflite_analyzer._fix import proof

GPU = ["--target", "gpu"]


@pytest.fixture(autouse=True)
def _needs_litert():
    if {"ASAN_OPTIONS", "TFLITE_ANALYZER_NO_RUNTIMES"} & os.environ.keys():
        pytest.skip("LiteRT is left out, or is not built for AddressSanitizer")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.tflite"


def words(result):
    return " ".join(result.stdout.split())


def test_a_model_is_fixed_once(cli, save, out):
    path = save(uneven_ranks().build())
    result = cli("fix", path, out, *GPU)
    assert result.returncode == 0
    assert "with 1 change: equal-ranks, at 1 place" in words(result)
    assert "no known blocker" in words(result)
    assert "on random inputs, and their outputs are equal" in words(result)
    assert tfa.load(out).check("gpu")["targets"][0]["causes"] == []
    np.testing.assert_array_equal(outputs(out.read_bytes()), outputs(path.read_bytes()))
    again = cli("fix", out, out.with_stem("again"), *GPU)
    assert "with no change" in words(again)
    assert out.with_stem("again").read_bytes() == out.read_bytes()


def test_the_call_returns_what_json_prints(cli, save, out):
    g = uneven_ranks()
    g.signature("first")
    uneven_ranks(g.subgraph()).signature("second")
    path = save(g.build())
    answer = tfa.load(path).fix(out, "gpu")
    assert json.loads(cli("fix", path, out, *GPU, "--json").stdout) == answer
    assert (answer["before"]["ops"], answer["after"]["ops"]) == (2, 4)
    assert answer["after"]["total_bytes"] == out.stat().st_size
    assert answer["remaining"] == tfa.load(out).check("gpu")
    assert (answer["proof"]["calls"], answer["proof"]["largest_difference"]) == (2, 0)


def test_a_signature_without_a_key_is_proven(out):
    g = uneven_ranks()
    g.signature("")
    assert tfa.load(g.build()).fix(out, "gpu")["proof"]["largest_difference"] == 0


def test_a_member_becomes_a_plain_model(cli, tmp_path, out):
    with zipfile.ZipFile(bundle := tmp_path / "two.task", "w") as archive:
        archive.writestr("a.tflite", uneven_ranks().build())
        archive.writestr("b.tflite", GraphBuilder().build())
    assert cli("fix", bundle, out, *GPU, "--member", "a.tflite").returncode == 0
    assert len(unpacked(out.read_bytes()).subgraphs[0].operators) == 2


def test_inexact_is_offered_where_it_helps(cli, save, out):
    g = GraphBuilder()
    x = g.input("x", [1, 4], "UINT8", quantization=quantized(0.1, 128))
    w = g.constant("w", np.arange(8, dtype=np.uint8).reshape(2, 4), quantization=quantized(0.1, 3))
    b = g.constant("b", np.zeros(2, np.int32), quantization=quantized(0.01))
    g.output(g.op("FULLY_CONNECTED", [x, w, b], [1, 2], quantization=quantized(0.1, 128)))
    exact = cli("fix", save(g.build()), out, "--target", "micro")
    assert exact.returncode == 1
    assert "What remains:\n  micro: blocked" in exact.stdout
    assert "--inexact would cure more" in exact.stdout
    inexact = cli("fix", save(g.build()), out, "--target", "micro", "--inexact")
    assert inexact.returncode == 0
    assert "(inexact)" in inexact.stdout
    assert "would cure" not in inexact.stdout


def test_input_shape_is_offered_and_stored(cli, save, out):
    g = GraphBuilder()
    x = g.input("x", [1, 1, 4], shape_signature=[1, -1, 4])
    g.output(g.op("RESHAPE", [g.op("TANH", [x]), g.op("SHAPE", [x], [3], "INT32", out_type=2)]))
    g.tensors[1].shapeSignature = g.tensors[3].shapeSignature = [1, -1, 4]
    path = save(g.build())
    assert "--input-shape NAME=SHAPE would cure more" in cli("fix", path, out, *GPU).stdout
    result = cli("fix", path, out, *GPU, "--input-shape", "1,5,4")
    assert (result.returncode, "their outputs are equal" in words(result)) == (0, True)
    assert tfa.load(out).subgraphs[0].outputs[0].shape_signature == (1, 5, 4)
    out.unlink()
    result = cli("fix", save(uneven_ranks().build()), out, *GPU, "--input-shape", "y=3,5")
    assert (result.returncode, out.exists()) == (2, False)
    assert "cannot take those input shapes" in result.stderr


def test_a_rewrite_that_cannot_be_written_is_named(cli, save, out):
    result = cli("fix", save(with_fixed_addresses()), out, *GPU)
    assert "No rewrite helps" in result.stdout
    assert "equal-ranks was left out. The model cannot be written" in words(result)


def test_given_inputs_are_used_or_refused(cli, save, out, tmp_path):
    path, given = save(uneven_ranks().build()), tmp_path / "inputs.npz"
    np.savez(given, x=np.ones((5, 1, 3, 4), np.float32))
    assert "on your inputs" in words(cli("fix", path, out, *GPU, "--inputs", given))
    assert cli("fix", path, given, *GPU, "--inputs", given).returncode == 2
    out.unlink()
    np.savez(given, x=np.ones(7))
    result = cli("fix", path, out, *GPU, "--inputs", given)
    assert (result.returncode, "needs shape" in result.stderr, out.exists()) == (2, True, False)


def with_unset_variable(g):
    handle = g.op("VAR_HANDLE", [], [], dtype="RESOURCE", shared_name="state")
    state = g.op("READ_VARIABLE", [handle], [1, 4], dtype="FLOAT32")
    g.output(g.op("ADD", [state, g.input("z", [1, 4])]))
    return g


def test_only_arbitrary_outputs_are_left_out_of_the_proof(cli, save, out):
    screen = words(cli("fix", save(with_unset_variable(uneven_ranks()).build()), out, *GPU))
    assert "are equal. That leaves out 1 output that may read an unset variable." in screen
    assert out.exists()

    def prove(*graphs):
        models = (tfa.load(with_unset_variable(g).build())._opened for g in graphs)
        return proof.prove(*models, None, True, 60, has_unset_variable=True)

    assert "outputs are arbitrary" in prove(GraphBuilder(), GraphBuilder())["not_run_because"]
    plus, minus = GraphBuilder(), GraphBuilder()
    for g, op in (plus, "ABS"), (minus, "NEG"):
        g.output(g.op(op, [g.input("x", [1, 64])]))
    with pytest.raises(tfa.ModelError, match="differs by"):
        prove(plus, minus)


def test_it_says_why_the_result_was_not_run(cli, save, out, monkeypatch):
    g = uneven_ranks()
    g.output(g.custom("Mine", g.graph.outputs[:1]))
    screen = words(cli("fix", save(g.build()), out, *GPU))
    assert "The result was not run. LiteRT cannot run the original" in screen

    def absent():
        raise tfa.ProfileError("It is not installed.")

    monkeypatch.setattr(proof, "find_litert", absent)
    result = cli("fix", save(uneven_ranks().build()), out, *GPU)
    assert (result.returncode, "not run. It is not installed." in result.stdout) == (0, True)


def shifted(by, is_custom=False):
    g = GraphBuilder()
    y = g.op("ADD", [g.input("x", [1, 4]), g.constant("by", np.float32([by]))], name="y")
    g.output(g.custom("Mine", [y]) if is_custom else y)
    return tfa.load(g.build())._opened


def only_rounding(factor):
    """x * factor / factor - x"""
    g = GraphBuilder()
    x, by = g.input("x", [1, 4096]), g.constant("by", np.float32([factor]))
    g.output(g.op("SUB", [g.op("DIV", [g.op("MUL", [x, by]), by]), x]))
    return tfa.load(g.build())._opened


def test_the_proof_tells_rounding_from_a_change():
    def prove(old, new, is_exact=True):
        return proof.prove(old, new, None, is_exact, 60)["largest_difference"]

    assert prove(shifted(1), shifted(1.00001)) == pytest.approx(1e-5, rel=0.05)
    assert prove(shifted(1), shifted(1.5), is_exact=False) == pytest.approx(0.5)
    assert prove(only_rounding(3), only_rounding(7)) > 0
    for other, why in (shifted(1.01), "differs by 0.01"), (shifted(np.nan), "differs by inf"):
        with pytest.raises(tfa.ModelError, match=why):
            prove(shifted(1), other)
    with pytest.raises(tfa.ModelError, match="runs the original and not it"):
        prove(shifted(1), shifted(1, is_custom=True), is_exact=False)


def test_nothing_is_written_if_the_proof_fails(cli, save, out, monkeypatch):
    monkeypatch.setattr(
        proof, "_differences", lambda *_: [proof._Difference(np.inf, "y", 1, False)]
    )
    result = cli("fix", save(uneven_ranks().build()), out, *GPU)
    assert (result.returncode, "was not written" in result.stderr) == (2, True)
    assert os.listdir(out.parent) == ["model.tflite"]


def test_bad_usage(cli, save, out):
    path = save(data := uneven_ranks().build())
    for arguments, why in [
        ([out], "Say where the model is to run"),
        (["-", *GPU], "needs to be a file"),
        ([path, *GPU], "is the input"),
        ([out, *GPU, "--timeout", "0"], "more than 0"),
    ]:
        result = cli("fix", path, *arguments)
        assert (result.returncode, why in result.stderr) == (2, True)
    assert (path.read_bytes(), out.exists()) == (data, False)


def test_the_table_of_rewrites_is_fresh():
    tool = runpy.run_path(str(ROOT / "tools/rewrites.py"))
    assert "| `equal-ranks` |" in tool["page"]()
    assert tool["page"]() == tool["PAGE"].read_text("utf-8"), "Run `python tools/rewrites.py`."
