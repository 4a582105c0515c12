"""Sources that go away, threads, full disks and Ctrl-C."""

import gc
import io
import mmap
import os
import signal
import subprocess
import sys
import sysconfig
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tflite_analyzer as tfa
from support.builder import GraphBuilder
from support.capped import run_capped
from support.containers import DEFLATED, zipped
from support.corpus import EXAMPLE

DATA = EXAMPLE.read_bytes()
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits and devices")


def from_closed_file(save):
    with save(DATA).open("rb") as file:
        return tfa.load(file)


def from_closed_stream(_):
    with io.BytesIO(DATA) as file:
        return tfa.load(file)


def from_released_view(_):
    with memoryview(bytearray(DATA)) as view:
        return tfa.load(view)


def from_replaced_file(save):
    model = tfa.load(path := save(DATA))
    save(b"", "empty").replace(path)
    return model


def from_misaligned_buffer(_):
    return tfa.load(memoryview(b"\0" + DATA)[1:])


def from_stored_member(save):
    return tfa.load(save(zipped({"ab": DATA})))


def from_deflated_member(_):
    return tfa.load(zipped({"a": DATA}, DEFLATED))


@pytest.mark.parametrize("load", [v for k, v in globals().items() if k.startswith("from_")])
def test_parts_and_arrays_outlive_the_model_and_its_source(load, save):
    expected = tfa.load(DATA).subgraphs[0].tensors[1].numpy().copy()
    tensor = load(save).subgraphs[0].tensors[1]
    gc.collect()
    assert tensor.consumers[0].name == "CONV_2D"
    array = tensor.numpy()[1:]
    del tensor
    gc.collect()
    _overwrite_freed_memory = [bytearray(b"\xff" * len(DATA)) for _ in range(8)]
    np.testing.assert_array_equal(array, expected[1:])


def test_a_loaded_buffer_is_free_to_go():
    mapped, grown = mmap.mmap(-1, len(DATA)), bytearray(DATA)
    mapped.write(DATA)
    for source, discard in [(mapped, mapped.close), (grown, grown.clear)]:
        model = tfa.load(source)
        discard()
        assert model.weights() == tfa.load(DATA).weights()


def test_eight_threads_agree_with_one():
    g = GraphBuilder()
    x = g.input("x", [1, 4])
    for i in range(2500):
        x = g.op("ADD", [x, g.constant("w", np.full(4, i, np.float32))], name=f"b{i // 9}/add{i}")
    g.output(x)
    data = g.build()
    questions = [
        *(getattr(tfa.Model, name) for name in ["summary", "cost", "size", "memory", "weights"]),
        lambda model: [op.index for op in model.subgraphs[0].tensors[0].consumers],
        lambda model: model.check(["litert", "micro", "xnnpack", "gpu"]),
        lambda model: [tfa.ModelAnalyzer.analyze(model, form) for form in ("txt", "mlir")],
        lambda model: (model.metadata(), model.subgraphs[0].operators[0].location),
        lambda model: tfa.diff(model, model, weights=True),
        tfa.create_html,
    ]
    model, together = tfa.load(data), threading.Barrier(8, timeout=120)

    def ask(question):
        together.wait()
        return question(model)

    with ThreadPoolExecutor(8) as pool:
        for question in questions:
            assert list(pool.map(ask, [question] * 8)) == [question(tfa.load(data))] * 8


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="this Python has a GIL")
def test_importing_the_core_leaves_the_gil_off():
    script = "import sys, tflite_analyzer._core; sys.exit(sys._is_gil_enabled())"
    assert subprocess.run([sys.executable, "-I", "-c", script]).returncode == 0


WRITERS = [
    "dump m -o old",
    "dump m --format mlir -o new",
    "dump m --target micro -o old",
    "html m old",
    "edit m --shrink old",
    "extract m new/folder",
]


@pytest.fixture
def folder(tmp_path):
    """Holds a model and an earlier output, and must hold just those after the test."""
    before = {"m": DATA, "old": b"earlier"}
    for name, data in before.items():
        (tmp_path / name).write_bytes(data)
    yield tmp_path
    assert sorted(os.listdir(tmp_path)) == sorted(before)
    assert {name: (tmp_path / name).read_bytes() for name in before} == before


@linux
def test_a_full_disk_leaves_no_partial_output(folder):
    for line, (status, message) in run_capped("RLIMIT_FSIZE", 500, WRITERS, folder).items():
        assert (status, f"{line.split()[-1]}: File too large" in message) == (2, True), message


@linux
@pytest.mark.parametrize("line", ["summary m", "dump m", "dump m -o /dev/full", "html m -"])
def test_a_full_device_is_an_error(line, folder):
    with open("/dev/full", "wb") as full:
        command = [sys.executable, "-m", "tflite_analyzer", *line.split()]
        child = subprocess.run(command, cwd=folder, stdout=full, stderr=subprocess.PIPE, text=True)
    assert child.returncode == 2
    assert child.stderr.endswith("No space left on device\n")
    assert child.stderr.count("\n") == 1


@linux
@pytest.mark.parametrize("line", WRITERS)
def test_ctrl_c_leaves_no_partial_output(line, folder, cli, monkeypatch):
    def interrupt_after_writing(_frame, event, function):
        if event == "c_return" and getattr(function, "__name__", "").startswith("write"):
            sys.setprofile(None)
            signal.raise_signal(signal.SIGINT)

    monkeypatch.chdir(folder)
    sys.setprofile(interrupt_after_writing)
    try:
        assert cli(*line.split()).returncode == 130
    finally:
        sys.setprofile(None)


# `stall` stands for a long call of the core: Python cannot act on a signal until it returns.
_STALLED = """
import ctypes, signal, sys
from tflite_analyzer import _core
from tflite_analyzer._cli import main

def stall(*_):
    print(file=sys.stderr, flush=True)
    mutex, lock = ctypes.create_string_buffer(64), ctypes.PyDLL(None).pthread_mutex_lock
    lock(mutex), lock(mutex)

_core.Model.check = _core.Model.write_report = stall
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)  # nohup ignores it
sys.exit(main())
"""


@linux
@pytest.mark.parametrize("line", ["check m", "check m m m", "dump m -o old"])
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_does_not_wait_for_the_core(name, line, folder):
    command = [sys.executable, "-c", _STALLED, *line.split()]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE) as child:
        try:
            assert child.stderr.readline() == b"\n"
            child.send_signal(signal.Signals[name])
            assert child.wait(60) == 128 + signal.Signals[name]
        finally:
            child.kill()
