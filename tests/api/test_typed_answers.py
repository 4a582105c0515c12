"""The TypedDicts describe the real answers, key for key, and mypy holds users to them."""

import subprocess
import sys
from functools import cache
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

import numpy as np
import pytest

import tflite_analyzer as tfa
from support import corpus
from support.builder import GraphBuilder, quantized
from support.decoders import Decoder
from tflite_analyzer._answers import bundle
from tflite_analyzer._answers.activations import Activations
from tflite_analyzer._answers.check import Check
from tflite_analyzer._answers.cost import Cost
from tflite_analyzer._answers.diff import Diff
from tflite_analyzer._answers.memory import Memory
from tflite_analyzer._answers.metadata import Metadata
from tflite_analyzer._answers.op_table import OpRow
from tflite_analyzer._answers.profile import Profile
from tflite_analyzer._answers.size import Size
from tflite_analyzer._answers.summary import Summary
from tflite_analyzer._answers.weights import Weights
from tflite_analyzer._model.targets import target_names

fields_of = cache(get_type_hints)


def mismatches(value, kind, path=""):
    """Each place where `value` is not of the type `kind`."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (UnionType, Union):  # only the first member may have parts
        if type(value) not in arguments:
            yield from mismatches(value, arguments[0], path)
    elif is_typeddict(kind) and isinstance(value, dict):
        fields = fields_of(kind)
        yield from (f"{path}.{key} is missing" for key in kind.__required_keys__ - value.keys())
        yield from (f"{path}.{key} is not declared" for key in value.keys() - fields.keys())
        for key in value.keys() & fields.keys():
            yield from mismatches(value[key], fields[key], f"{path}.{key}")
    elif origin in (list, dict) and isinstance(value, origin):
        for item in value.values() if origin is dict else value:
            yield from mismatches(item, arguments[-1], f"{path}[]")
    elif not is_plain_match(value, kind):
        yield f"{path} is {type(value).__name__}"


def is_plain_match(value, kind):
    if get_origin(kind) is Literal:
        return value in get_args(kind)
    return kind in (Any, type(value)) or (kind is float and type(value) is int)


def mismatches_in_answers(source):
    model = tfa.load(source)
    answers = [
        (model.summary(), Summary),
        (model.cost(), Cost),
        (model.op_table(), list[OpRow]),
        (model.size(), Size),
        (model.memory(), Memory),
        (model.metadata(), Metadata),
        (model.weights(), Weights),
        (model.check([*target_names(), "litert:2.3", "litert:2.14"]), Check),
        (tfa.diff(corpus.EXAMPLE, model), Diff),
        (tfa.diff(dense([[0, 1]]), model, weights=True), Diff),
    ]
    return {each for data, kind in answers for each in mismatches(data, kind, kind.__name__)}


def dense(weights, **fields):
    g = GraphBuilder()
    x = g.input("x", [1, 2], **fields)
    w = g.constant("w", np.array(weights, np.float32))
    g.output(g.op("FULLY_CONNECTED", [x, w, None], shape=[1, 1]))
    g.signature()
    return g.build()


def damaged():
    g = GraphBuilder()
    short = g.constant("short", np.ones(2, np.float32), shape=[8])
    g.output(g.custom("Mine", [g.input("text", [1], "STRING"), short], shape=[1]), 99)
    g.metadata("TFLITE_METADATA", b"junk")
    return g.build()


BUILT = {
    "empty": lambda: GraphBuilder().build(),
    "dense": lambda: dense([[1, 2]]),
    "not finite": lambda: dense([[np.nan, np.inf]]),
    "quantized": lambda: dense([[1, 2]], dtype="INT8", quantization=quantized(0.5)),
    "llm": Decoder(named=True, contexts=(31, 31), formats={"mlp": ("INT4", 32)}).build,
    "damaged": damaged,
    "example": lambda: corpus.EXAMPLE,
}


@pytest.mark.parametrize("name", BUILT)
def test_answers_of_built_models(name):
    assert mismatches_in_answers(BUILT[name]()) == set()


def test_answers_of_real_models(corpus_model):
    assert mismatches_in_answers(corpus_model) == set()


def test_answers_of_a_bundle():
    path = corpus.shared("cases/bundles/qwen3.litertlm")
    whole = tfa.load_bundle(path)
    answers = [
        (whole.summary(), bundle.BundleSummary),
        (whole.size(), bundle.BundleSize),
        (whole.metadata(), bundle.BundleMetadata),
        (whole.check("litert"), bundle.BundleCheck),
        (tfa.diff(path, path.with_stem("qwen3_external")), bundle.BundleDiff),
    ]
    assert [each for data, kind in answers for each in mismatches(data, kind)] == []


def test_budgets():
    model = tfa.load(dense([[1, 2]]))
    assert set(mismatches(model.check(max_size=1, max_macs=9, quantization="16x8"), Check)) == set()
    assert set(mismatches(tfa.diff(model, corpus.EXAMPLE, max_growth=0), Diff)) == set()


def test_activations():
    answer = tfa.load(dense([[1e6, 2]])).activations(dense([[1, 2]]))
    assert answer["ops"][0]["cause"] == "weights"
    assert set(mismatches(answer, Activations)) == set()


def test_profile_in_ticks():
    profile = tfa.load(dense([[1, 2]])).profile(b"FULLY_CONNECTED took 12 ticks (0 ms).\n")
    assert profile["total_ticks"] == 12
    assert set(mismatches(profile, Profile)) == set()


@pytest.mark.parametrize("kernels", ["builtin", "xnnpack"])
@pytest.mark.parametrize("name", ["while_loop", "micro_speech_quantized"])
def test_profiles_from_a_device(name, kernels):
    model = tfa.load(corpus.shared(f"profiles/{name}.tflite"))
    profile = model.profile(corpus.shared(f"profiles/{name}.{kernels}.profile.log"))
    assert set(mismatches(profile, Profile)) == set()


def test_a_wrong_answer_is_noticed():
    cost = tfa.load(dense([[1, 2]])).cost()
    cost["mcas"] = cost.pop("macs")
    cost["ops"][0]["op"] = None
    assert set(mismatches(cost, Cost)) == {
        ".macs is missing",
        ".mcas is not declared",
        ".ops[].op is NoneType",
    }


@pytest.mark.no_sanitizer
def test_mypy_rejects_a_misspelt_key(tmp_path):
    pytest.importorskip("mypy")
    lines = [
        "from tflite_analyzer import load",
        'model = load("model.tflite")',
        'model.cost()["macs"]',
        'model.cost()["mcas"]',
    ]
    (tmp_path / "user.py").write_text("\n".join(lines))
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", "user.py"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    errors = [line for line in result.stdout.splitlines() if ": error: " in line]
    assert len(errors) == 1, result.stdout
    assert errors[0].startswith('user.py:4: error: TypedDict "Cost" has no key "mcas"')
