"""The TypedDicts describe the real answers, key for key, and mypy holds users to them."""

import json
import pkgutil
import subprocess
import sys
import tempfile
from functools import cache
from importlib import import_module
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

import flatbuffers
import numpy as np
import pytest

import tflite_analyzer as tfa
from support import corpus, llm_bundles, profiles
from support.builder import GraphBuilder, quantized
from support.containers import B, zipped
from support.declarations import tool
from support.decoders import Decoder
from support.llm_bundles import field
from support.writing import uneven_ranks, with_fixed_addresses
from support.zoo.layers import detector
from tflite_analyzer import _answers
from tflite_analyzer._answers import bundle
from tflite_analyzer._answers.activations import Activations
from tflite_analyzer._answers.check import Check
from tflite_analyzer._answers.cost import Cost
from tflite_analyzer._answers.diff import Diff
from tflite_analyzer._answers.edit import Edit
from tflite_analyzer._answers.extract import Index
from tflite_analyzer._answers.fix import Fix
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


def written(value, kind):
    """Each key in `value`, with the type that it is written as."""
    if get_origin(kind) in (UnionType, Union):
        yield from written(value, get_args(kind)[0])
    elif is_typeddict(kind) and value:
        for key in value.keys() & fields_of(kind).keys():
            yield kind, key
            yield from written(value[key], fields_of(kind)[key])
    elif get_origin(kind) in (list, dict) and value:
        for item in value.values() if isinstance(value, dict) else value:
            yield from written(item, get_args(kind)[-1])


def all_mismatches(answers):
    return {each for data, kind in answers for each in mismatches(data, kind, kind.__name__)}


def of_model(source):
    model = tfa.load(source)
    return [
        (model.summary(), Summary),
        (model.cost(), Cost),
        (model.op_table(), list[OpRow]),
        (model.size(), Size),
        (model.memory(), Memory),
        (model.memory("litert"), Memory),
        (model.metadata(), Metadata),
        (model.weights(), Weights),
        (model.check([*target_names(), "litert:2.3", "litert:2.14"]), Check),
        (tfa.diff(corpus.EXAMPLE, model), Diff),
        (tfa.diff(dense([[0, 1]]), model, weights=True), Diff),
    ]


def of_bundle(source, other):
    whole = tfa.load_bundle(source)
    return [
        (whole.summary(), bundle.BundleSummary),
        (whole.size(), bundle.BundleSize),
        (whole.metadata(), bundle.BundleMetadata),
        (whole.check("litert", max_size=1), bundle.BundleCheck),
        (tfa.diff(source, other), bundle.BundleDiff),
    ]


def dense(weights, **fields):
    g = GraphBuilder()
    x = g.input("x", [1, 2], **fields)
    w = g.constant("w", np.array(weights, np.float32))
    g.output(g.op("FULLY_CONNECTED", [x, w, None], shape=[1, 1]))
    g.signature()
    return g.build()


def of_activations():
    def layer(weights, **grid):
        g = GraphBuilder()
        operands = [g.input("x", [1, 2]), g.constant("w", weights, **grid), None]
        g.output(g.op("FULLY_CONNECTED", operands, shape=[1, 2], name="y"))
        return g.build()

    reference = layer(np.float32([[1, 2], [1, 2]]))
    coarse = layer(np.int8([[0, 1], [0, 1]]), quantization=quantized(1))
    answers = [
        tfa.load(dense([[1e6, 2]])).activations(dense([[1, 2]]), min_snr=20),
        tfa.load(coarse).activations(reference),
        tfa.load(reference).activations(on="xnnpack"),
    ]
    return [(each, Activations) for each in answers]


def damaged():
    g = GraphBuilder()
    short = g.constant("short", np.ones(2, np.float32), shape=[8])
    g.output(g.custom("Mine", [g.input("text", [1], "STRING"), short], shape=[1]), 99)
    g.metadata("TFLITE_METADATA", b"junk")
    return g.build()


def task_metadata_with_labels():
    b = flatbuffers.Builder()
    name = b.CreateString("labels.txt")
    b.StartObject(3)  # AssociatedFile
    b.PrependUOffsetTRelativeSlot(0, name, 0)
    b.PrependInt8Slot(2, 2, 0)  # TENSOR_AXIS_LABELS
    file = b.EndObject()
    b.StartVector(4, 1, 4)
    b.PrependUOffsetTRelative(file)
    files = b.EndVector()
    b.StartObject(7)  # ModelMetadata
    b.PrependUOffsetTRelativeSlot(6, files, 0)
    b.Finish(b.EndObject(), b"M001")
    return bytes(b.Output())


def ultralytics_export():
    fields = {"task": "detect", "imgsz": [64, 96], "names": {"0": "cat"}}
    return dense([[1, 2]]) + zipped({"metadata.json": json.dumps(fields).encode()})


def compiled():
    """With labels packed after it, and debug metadata that has nothing in it."""
    g, empty = GraphBuilder(), flatbuffers.Builder()
    g.output(g.custom("DISPATCH_OP", [g.input("x", [1, 4])], [1, 4], "FLOAT32"))
    empty.StartObject(0)
    empty.Finish(empty.EndObject())
    g.metadata("debug_metadata", bytes(empty.Output()))
    g.metadata("TFLITE_METADATA", task_metadata_with_labels())
    return zipped({"labels.txt": "cat\ndog\n"}, before=bytes(g.build()))


def called_twice():
    g = GraphBuilder()
    body, x = g.subgraph(), g.input("x", [1, 2])
    w = body.constant("w", np.ones((2, 2), np.float32))
    body.output(body.op("FULLY_CONNECTED", [body.input("x", [1, 2]), w, None], shape=[1, 2]))
    for _ in range(2):
        x = g.op("STABLEHLO_COMPOSITE", [x], [1, 2], decomposition_subgraph_index=1)
    g.output(x)
    return g.build()


def sized_by_an_input():
    g = GraphBuilder()
    g.output(g.op("RESHAPE", [g.input("x", [4]), g.input("shape", [2], "INT32")], shape=[2, 2]))
    return g.build()


def llm_bundle():
    template = field(3, field(2, field(1, "<m>") + field(2, "</m>")))
    sampler, channel = field(4, field(1, 2)), field(8, field(1, "thought"))
    return llm_bundles.bundle(llm_bundles.metadata(more=template + sampler + channel))


def with_budgets():
    model = tfa.load(dense([[1, 2]]))
    return [
        (model.check(max_size=1, max_macs=9, quantization="16x8"), Check),
        (model.check("xnnpack", min_delegated=1), Check),
        (tfa.diff(model, corpus.EXAMPLE, max_growth=0), Diff),
    ]


def of_profiles():
    model = tfa.load(dense([[1, 2]]))
    rows = [(profiles.GEMM, f"Delegate/{profiles.GEMM}:0", 100, 1)]
    logs = [b"FULLY_CONNECTED took 12 ticks (0 ms).\n", profiles.table(rows).encode()]
    return [(model.profile(log), Profile) for log in logs]


def of_fix():
    """One rewrite is applied, and one declined."""
    with tempfile.TemporaryDirectory() as folder:
        models = [tfa.load(each) for each in (uneven_ranks().build(), with_fixed_addresses())]
        edited = tfa.load(corpus.EXAMPLE).edit(f"{folder}/out", input_type="float32", shrink=True)
        fixed = [(each.fix(f"{folder}/out", ["gpu", "micro"]), Fix) for each in models]
        return [*fixed, (edited, Edit)]


MODELS = {
    "empty": lambda: GraphBuilder().build(),
    "dense": lambda: dense([[1, 2]]),
    "not finite": lambda: dense([[np.nan, np.inf]]),
    "quantized": lambda: dense([[1, 2]], dtype="INT8", quantization=quantized(0.5)),
    "llm": Decoder(named=True, contexts=(31, 31), formats={"mlp": ("INT4", 32)}).build,
    "damaged": damaged,
    "compiled": compiled,
    "dynamic": sized_by_an_input,
    "detector": lambda: detector().build(),
    "ultralytics": ultralytics_export,
    "called twice": called_twice,
    "example": lambda: corpus.EXAMPLE,
}
CASES = {
    **{name: lambda build=build: of_model(build()) for name, build in MODELS.items()},
    "bundle": lambda: of_bundle(llm_bundle(), llm_bundles.bundle()),
    "budgets": with_budgets,
    "fix": of_fix,
    "profiles": of_profiles,
    "activations": of_activations,
}


@pytest.fixture
def index(cli, save, tmp_path):
    cli("extract", save(zipped({"a.tflite": dense([[1, 2]]), "b.tflite": B})), tmp_path / "out")
    return json.loads((tmp_path / "out/index.json").read_text("ascii"))


@pytest.mark.parametrize("name", CASES)
def test_what_is_written_is_declared(name):
    assert all_mismatches(CASES[name]()) == set()


def test_the_index_of_extract(index):
    assert set(mismatches(index, Index)) == set()


def test_what_is_declared_is_written(index):
    """A new key that none of the cases has needs a case."""
    answers = [(index, Index), *(each for case in CASES.values() for each in case())]
    seen = {(owner_of(kind, key), key) for answer in answers for kind, key in written(*answer)}
    names = {module.name for module in pkgutil.iter_modules(_answers.__path__)} - {"brief"}
    modules = [import_module(f"{_answers.__name__}.{name}") for name in names]
    kinds = filter(is_typeddict, [each for module in modules for each in vars(module).values()])
    declared = {(owner_of(kind, key), key) for kind in kinds for key in fields_of(kind)}
    assert sorted(declared - seen) == []


def owner_of(kind, name):
    """Where it is declared, since an optional key need not be written in every type that has it."""
    (owner,) = (key.owner for key in tool.keys_of(kind) if key.name == name)
    return f"{owner.__module__}.{owner.__name__}"


def test_answers_of_real_models(corpus_model):
    assert all_mismatches(of_model(corpus_model)) == set()


def test_answers_of_a_real_bundle():
    path = corpus.shared("cases/bundles/qwen3.litertlm")
    assert all_mismatches(of_bundle(path, path.with_stem("qwen3_external"))) == set()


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
