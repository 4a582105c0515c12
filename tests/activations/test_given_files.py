"""The files that go with a model: how `--inputs` is split, and what a URL gets."""

import numpy as np
import pytest

import tflite_analyzer as tfa
from support.builder import GraphBuilder
from support.corpus import EXAMPLE
from tflite_analyzer._runtime.inputs import Call, fit, make_inputs, make_samples


def relu(shape, **more):
    g = GraphBuilder()
    g.output(g.op("RELU", [g.input("x", shape, **more)]))
    return tfa.load(g.build())._opened


@pytest.mark.parametrize(
    ("shape", "signature", "given", "each"),
    [
        ([1, 4, 4, 3], None, (5, 4, 4, 3), (1, 4, 4, 3)),
        ([1, 4, 4, 3], None, (5, 1, 4, 4, 3), (1, 4, 4, 3)),
        ([1], None, (5,), (1,)),
        ([1, 1], [1, -1], (5, 7), (1, 7)),
        ([1, 3], [-1, 3], (5, 3), (5, 3)),
        ([2, 3], None, (5, 2, 3), (2, 3)),
    ],
)
def test_samples(shape, signature, given, each):
    model = relu(shape, shape_signature=signature)
    array = np.random.default_rng(0).random(given, np.float32)
    samples, _ = make_samples(Call(model, None), {"x": array}, 0, 1)
    assert {x.shape for (x,) in samples} == {each}
    assert np.array_equal(np.ravel(samples), array.ravel())
    assert make_inputs(model, None, {"x": array}, 0)[0][1:] == (each, samples[0][0].tobytes())


@pytest.mark.parametrize(
    ("shape", "given", "said"),
    [
        ([2, 3], (6, 3), r"\[N, 2, 3\]"),
        ([1, 3], (5, 4), r"\[N, 3\]"),
        ([1, 3], (0, 3), "no samples"),
    ],
)
def test_what_is_no_batch(shape, given, said):
    call = Call(relu(shape), None)
    with pytest.raises(tfa.ProfileError, match=said):
        fit(*call.inputs[0], make_samples(call, {"x": np.ones(given)}, 0, 1)[0][0][0])


@pytest.mark.no_sanitizer
@pytest.mark.parametrize(
    "args",
    [
        ["activations", "--inputs"],
        ["profile", "--inputs"],
        ["profile", "--from"],
        ["profile", "--from", EXAMPLE, "--runtime-info"],
        ["html", "-", "--profile"],
        ["html", "-", "--activations"],
        ["edit", "OUT", "--labels"],
        ["fix", "OUT", "--target", "litert", "--inputs"],
    ],
    ids=lambda args: f"{args[0]} {args[-1]}",
)
def test_a_url_is_named_as_the_cause(cli, tmp_path, args):
    rest = [tmp_path / "out.tflite" if each == "OUT" else each for each in args[1:]]
    result = cli(args[0], EXAMPLE, *rest, "https://me:secret@files.invalid/x?key=secret")
    assert result.returncode == 2
    assert "https://files.invalid/x is a URL, and only models" in result.stderr
    assert "secret" not in result.stderr


def test_fix_refuses_missing_inputs_though_it_has_nothing_to_rewrite(cli, tmp_path):
    command = ["fix", EXAMPLE, tmp_path / "out.tflite", "--target", "litert"]
    result = cli(*command, "--inputs", tmp_path / "none.npy")
    assert (result.returncode, list(tmp_path.iterdir())) == (2, [])
    assert "Cannot read" in result.stderr
    assert "Nothing needs fixing" in cli(*command).stdout
