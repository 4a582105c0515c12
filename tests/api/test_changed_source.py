"""A file or buffer that is written again while we use it."""

import mmap
import os
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as fb

import tflite_analyzer as tfa
from support.builder import GraphBuilder
from support.containers import MODEL_SECTION, litertlm, zipped
from tflite_analyzer._sources import file as file_module
from tflite_analyzer._sources import keeper

LOCKED = "Windows does not move or replace an open file, or shrink a mapped one"
not_windows = pytest.mark.skipif(sys.platform == "win32", reason=LOCKED)
WEIGHTS_SECTION = 7
CHANGED = "changed"
SIZE = 1 << 17  # more than is read along with the tables


def weights(value, size=SIZE):
    return np.full(size, value, np.float32)


def adding(value, size=SIZE, file=None):
    g = GraphBuilder()
    if file:
        g.model.externalBufferGroups = [fb.ExternalBufferGroupT(name) for name in ("", file)]
        g.model.externalBuffers = [fb.ExternalBufferT(1, 1, 0, 4 * size, "unpacked")]
    x = g.input("x", [size])
    w = g.tensor("w", [size], external_buffer=1) if file else g.constant("w", weights(value, size))
    g.output(g.op("ADD", [x, w]))
    g.signature()
    return g.build()


def with_section(value):
    model = adding(0, file="tflite_weights")
    return litertlm((MODEL_SECTION, {}, model), (WEIGHTS_SECTION, {}, weights(value).tobytes()))


def constant(model):
    return model.subgraphs[0].tensors[1]


FORMS = {"plain": adding, "zip": lambda value: zipped({"ab": adding(value)}), "llm": with_section}
OF_WEIGHTS = [
    *(getattr(tfa.Model, name) for name in ["summary", "cost", "size", "memory", "weights"]),
    *(getattr(tfa.Model, name) for name in ["verify", "check", "metadata", "op_table"]),
    lambda model: constant(model).numpy().tobytes(),
    lambda model: model.with_input_shapes({0: [3, SIZE]}).cost(),
    lambda model: tfa.diff(model, adding(2), weights=True),
    tfa.ModelAnalyzer.analyze,
    tfa.create_html,
]
OF_STRUCTURE = [
    lambda model: constant(model).name,
    lambda model: constant(model).shape,
    lambda model: constant(model).quantization,
    lambda model: constant(model).consumers[0].options,
    lambda model: model.subgraphs[0].operators[0].location,
    lambda model: model.signatures[0].key,
]
OF_BUNDLE = [
    *(getattr(tfa.Bundle, name) for name in ["summary", "size", "metadata", "check"]),
    lambda bundle: constant(bundle.main.load()).numpy().tobytes(),
    lambda bundle: tfa.diff(bundle, adding(2), weights=True),
]


@pytest.fixture(params=["copied", "held open", "held open, as on Windows"])
def is_copied(request, monkeypatch):
    if request.param != "copied":
        monkeypatch.setattr(keeper, "MAX_COPIED_BYTES", 0)
    if "Windows" in request.param:
        monkeypatch.setattr(file_module, "_HAS_PREAD", False)
    return request.param == "copied"


def outcome(ask, *args):
    try:
        return ask(*args)
    except tfa.ModelError as error:
        if "has changed since it was opened" not in str(error):
            raise
        return CHANGED


def assert_safe(load, questions, change, is_copied):
    """Each question goes to a model of its own, which has read only what opening takes."""
    before, loaded = [ask(load()) for ask in questions], [load() for _ in questions]
    change()
    after = list(map(outcome, questions, loaded))
    assert [new for new, old in zip(after, before, strict=True) if new not in (old, CHANGED)] == []
    assert (CHANGED in after) != is_copied


def rewrite(path, data):
    """As `cp -p` may, so that only the time of the status change tells."""
    status = path.stat()
    path.write_bytes(data)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("is_emptied", [False, True])
@pytest.mark.parametrize(
    ("load", "questions"), [(tfa.load, OF_WEIGHTS + OF_STRUCTURE), (tfa.load_bundle, OF_BUNDLE)]
)
def test_a_file_that_is_written_again(form, is_emptied, load, questions, is_copied, save):
    path, new = save(FORMS[form](1)), b"" if is_emptied else FORMS[form](2)
    assert_safe(lambda: load(path), questions, lambda: rewrite(path, new), is_copied)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("load", "questions"), [(tfa.load, OF_WEIGHTS), (tfa.load_bundle, OF_BUNDLE)]
)
def test_a_bytearray_with_new_weights(form, load, questions, is_copied):
    data = bytearray(FORMS[form](1))

    def change():
        data[:] = FORMS[form](2)

    assert_safe(lambda: load(memoryview(data).toreadonly()), questions, change, is_copied=True)


def test_a_bytearray_that_is_scrambled(is_copied):
    data = np.frombuffer(bytearray(adding(1)), np.uint8)
    assert_safe(lambda: tfa.load(data), OF_STRUCTURE, lambda: data.fill(0x7F), is_copied=True)


@not_windows
def test_the_callers_mapping_of_a_file_that_shrinks(is_copied, save):
    with save(adding(1)).open("r+b") as file:
        mapping = mmap.mmap(file.fileno(), 0)
        assert_safe(lambda: tfa.load(mapping), OF_WEIGHTS, lambda: file.truncate(0), True)


@pytest.mark.parametrize(
    ("load", "questions"), [(tfa.load, OF_WEIGHTS), (tfa.load_bundle, OF_BUNDLE)]
)
def test_external_weights(load, questions, is_copied, save):
    file, path = save(weights(1).tobytes(), "w.bin"), save(adding(0, file="w.bin"))
    assert_safe(lambda: load(path), questions, lambda: file.write_bytes(b""), is_copied)


def test_a_packed_file_that_is_already_listed(is_copied, save):
    path = save(zipped({"labels": b"cat"}, before=adding(1)))

    def load():
        info = tfa.ModelInfo(path)
        assert info.get_packed_associated_file_list() == ["labels"]
        return info

    questions = [lambda info: info.get_associated_file_buffer("labels")]
    assert_safe(load, questions, lambda: path.write_bytes(b""), is_copied)


@not_windows
def test_moving_or_deleting_a_file_is_no_change(is_copied, save):
    model = tfa.load(path := save(adding(1)))
    before = tfa.load(adding(1)).weights()
    moved = path.rename(path.with_name("moved"))
    assert model.weights() == before
    save(adding(2)).replace(moved)
    assert model.weights() == before
    model = tfa.load(path := save(adding(1)))
    path.unlink()
    assert model.weights() == before


@pytest.mark.parametrize("over", [0, 1])
def test_the_limit_is_64_mib_with_external_weights(over, save):
    file, path = save(weights(1).tobytes(), "w.bin"), save(adding(0, file="w.bin"))
    os.truncate(file, (64 << 20) - path.stat().st_size + over)
    model = tfa.load(path)
    array = constant(model).numpy()
    file.write_bytes(b"")
    if over:
        with pytest.raises(tfa.ModelError, match=r"w\.bin has changed"):
            model.weights()
    assert array.sum() == SIZE


def test_single_calls_and_commands_copy_nothing(save, cli):
    data = adding(1, size=1 << 20)
    path, buffer = save(data), bytearray(data)

    def peak(call, source):
        call(source)  # for its imports
        tracemalloc.start()
        try:
            call(source)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    for source in (path, buffer):
        assert peak(tfa.load, source) > len(data)
        for call in (tfa.ModelAnalyzer.analyze, tfa.create_html, lambda s: tfa.diff(s, s)):
            assert peak(call, source) < len(data)
    assert peak(tfa.load, data) < len(data)
    assert peak(lambda source: cli("summary", source), path) < len(data)


@pytest.mark.skipif(sys.platform == "win32", reason="needs resource limits")
def test_2000_models_stay_open_under_256_descriptors(save):
    save(weights(1).tobytes(), "w.bin")
    large = save(with_section(1), "large")
    os.truncate(large, 65 << 20)
    paths = [save(adding(0, file="w.bin"), "external"), save(FORMS["zip"](1), "zip"), large]
    script = (
        "import gc, resource, sys, tflite_analyzer as tfa; gc.disable();"
        "resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256));"
        "models = [tfa.load(path) for path in sys.argv[1:] * 700];"
        "bundles = [tfa.load_bundle(path) for path in sys.argv[1:3] * 300];"
        "print(sum(len(model.subgraphs[0].operators) for model in models))"
    )
    child = subprocess.run([sys.executable, "-c", script, *paths], capture_output=True, text=True)
    assert child.stdout == "2100\n", child.stderr
