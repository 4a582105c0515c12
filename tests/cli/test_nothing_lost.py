"""No output takes an input's place, and a live run leaves nothing behind, however it ends."""

import os
import pickle
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as fb

import tflite_analyzer as tfa
from support.builder import GraphBuilder
from support.corpus import EXAMPLE

pytestmark = pytest.mark.no_sanitizer
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's links and /proc")
WEIGHTS = np.ones(4, np.float32).tobytes()


def naming(file):
    g = GraphBuilder()
    g.model.externalBufferGroups = [fb.ExternalBufferGroupT(n) for n in ("", file)]
    g.model.externalBuffers = [fb.ExternalBufferT(1, 1, 0, len(WEIGHTS), "unpacked")]
    g.output(g.op("ADD", [g.input("x", [4]), g.tensor("w", [4], external_buffer=1)]))
    return g.build()


@pytest.fixture
def weights(tmp_path, monkeypatch):
    """In the working directory, where `m` names it. It must come through the test unchanged."""
    monkeypatch.chdir(tmp_path)
    Path("m").write_bytes(naming("w"))
    Path("w").write_bytes(WEIGHTS)
    yield tmp_path / "w"
    assert Path("w").read_bytes() == WEIGHTS


@pytest.mark.parametrize(
    "line",
    [
        "dump m -o w",
        "html m w",
        "profile m --save w",
        "activations m --save w",
        "activations EXAMPLE --against m --save w",
        "extract m w",
    ],
)
def test_no_command_replaces_the_weights(cli, weights, line):
    result = cli(*(EXAMPLE if word == "EXAMPLE" else word for word in line.split()))
    assert result.returncode == 2
    assert ("already exists" if "extract" in line else "names for its weights") in result.stderr


@linux
@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_nor_through_a_link(cli, weights, link):
    link("w", "other")
    assert "names for its weights" in cli("dump", "m", "-o", "./other").stderr


@pytest.mark.parametrize("name", ["../w", "{}", "../missing"])
def test_nor_weights_that_are_not_read(cli, weights, name):
    os.mkdir("inner")
    Path("inner/m").write_bytes(naming(name.format(weights)))
    result = cli("dump", "inner/m", "-o", os.path.basename(name.format(weights)))
    assert "names for its weights" in result.stderr


def test_nor_for_a_model_on_standard_input(run_cli, weights):
    assert "names for its weights" in run_cli("dump", "-", "-o", "w", stdin=naming("w")).stderr


@pytest.mark.parametrize("command", ["profile", "activations"])
def test_no_run_replaces_its_inputs(cli, weights, command):
    np.save("x.npy", np.ones(4, np.float32))
    assert "is the input" in cli(command, "m", "--inputs", "x.npy", "--save", "./x.npy").stderr


def test_one_command_s_input_may_be_the_next_one_s_output(cli, weights):
    Path("old").write_text("no model")
    assert cli("dump", "old").returncode == 2
    assert cli("dump", "m", "-o", "old").returncode == 0
    assert cli("html", "m", "old").returncode == 0


def endless():
    g = GraphBuilder()
    cond, body = g.subgraph(), g.subgraph()
    x = cond.input("x", [1], "INT32")
    cond.output(cond.op("EQUAL", [x, x], dtype="BOOL"))
    body.output(body.op("NEG", [body.input("x", [1], "INT32")]))
    x = g.input("x", [1], "INT32")
    g.output(g.op("WHILE", [x], cond_subgraph_index=1, body_subgraph_index=2))
    return g.build()


@pytest.mark.parametrize(
    ("command", "step"), [("profile", "run 1 of 23"), ("activations", "sample 1 of 4")]
)
def test_a_run_has_a_time_limit(cli, save, caplog, monkeypatch, command, step):
    monkeypatch.setattr("tflite_analyzer._runtime.process._PATIENCE", 0.1)
    result = cli(command, save(endless()), "--timeout", 0.3)
    assert result.returncode == 2
    assert f"Waiting up to 0.3 s for LiteRT to finish {step}" in caplog.text
    assert all(each in result.stderr for each in (step, "in 0.3 s", "Op#0 WHILE", "--timeout"))


def test_the_limit_may_be_lifted_but_must_be_positive(monkeypatch):
    monkeypatch.setattr("tflite_analyzer._runtime.process._PATIENCE", 0)
    model = tfa.load(EXAMPLE)
    assert model.activations(timeout=float("inf"))["ops"]
    for timeout in (0, float("nan")):
        with pytest.raises(tfa.ProfileError, match="more than 0 seconds"):
            model.profile(timeout=timeout)


_SETUP = """
import signal, sys, tflite_analyzer as tfa, tflite_analyzer._cli, tflite_analyzer._runtime.process
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)  # nohup ignores it
tfa._runtime.process._PATIENCE = 1.5
"""


@contextmanager
def stuck(folder, script, *args):
    """Yields a process that waits for LiteRT. Its child and files must be gone afterwards."""
    if "TFLITE_ANALYZER_NO_RUNTIMES" in os.environ:
        pytest.skip("LiteRT is left out")
    (folder / "m").write_bytes(endless())
    with subprocess.Popen(
        [sys.executable, "-c", _SETUP + script, *args],
        cwd=folder,
        env=os.environ | {"TMPDIR": str(folder)},
        stderr=subprocess.PIPE,
        start_new_session=True,
    ) as parent:
        try:
            assert b"Waiting" in parent.stderr.readline()
            children = Path(f"/proc/{parent.pid}/task/{parent.pid}/children")
            if not children.exists():
                pytest.skip("this kernel does not list a process's children")
            command = Path(f"/proc/{int(children.read_text())}/cmdline")  # empty once it has ended
            yield parent
            deadline = time.monotonic() + 60
            with suppress(FileNotFoundError, ProcessLookupError):
                while command.read_bytes():
                    assert time.monotonic() < deadline, "the child still runs"
                    time.sleep(0.01)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(parent.pid, signal.SIGKILL)
    assert os.listdir(folder) == ["m"]


@linux
@pytest.mark.parametrize(
    ("command", "name"),
    [("activations", "SIGTERM"), ("profile", "SIGHUP"), ("profile", "SIGINT")],
)
def test_a_signal_ends_the_run(tmp_path, command, name):
    with stuck(tmp_path, "sys.exit(tfa._cli.main())", command, "m", "--save", "out") as parent:
        parent.send_signal(signal.Signals[name])
        assert parent.wait(60) == 128 + signal.Signals[name]
        assert os.listdir(tmp_path) == ["m"]
        assert parent.stderr.read() == b""


@linux
@pytest.mark.parametrize("method", ["profile", "activations"])
def test_the_child_cleans_up_after_a_parent_that_is_killed(tmp_path, method):
    with stuck(tmp_path, f"tfa.load('m').{method}()") as parent:
        os.killpg(parent.pid, signal.SIGTERM) if method == "profile" else parent.kill()


@linux
def test_the_child_ends_while_a_library_holds_the_gil(tmp_path):
    (tmp_path / "job").write_bytes(pickle.dumps(None))
    script = """
import ctypes, sys
from tflite_analyzer._runtime.child import answer
def replies_to(job):
    yield "ready"
    ctypes.PyDLL(None).sleep(600)
answer(sys.argv[1], replies_to)
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, tmp_path], **pipes) as child:
        try:
            assert pickle.load(child.stdout) == "ready"
            time.sleep(0.2)
            child.stdin.close()
            child.wait(30)
        finally:
            child.kill()
    assert not tmp_path.exists()
