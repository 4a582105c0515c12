"""The extract command."""

import errno
import json
import os
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

from support.builder import GraphBuilder, pack_strings, quantized
from support.containers import zipped
from support.corpus import EXAMPLE


@pytest.fixture
def out(tmp_path):
    return tmp_path / "new/out"


@pytest.fixture
def extract(cli, save, out):
    def run(data, *args, status=0):
        result = cli("extract", save(data), out, *args)
        assert (result.returncode, bool(result.stderr)) == (status, bool(status)), result.stderr
        return json.loads((out / "index.json").read_text())

    return run


def test_weights_equal_the_interpreters(extract, out):
    tensors = extract(EXAMPLE.read_bytes())["models"][0]["tensors"]
    interpreter = Interpreter(str(EXAMPLE))
    interpreter.allocate_tensors()
    assert tensors
    for entry in tensors:
        expected = interpreter.get_tensor(entry["index"])
        np.testing.assert_array_equal(np.load(out / entry["file"]), expected, strict=True)


@pytest.mark.parametrize(
    ("args", "values", "count"),
    [
        ([], [[2, 4], [2, 4], [2, 4], [[2, 4]]], 2),
        (["--dequantize"], [[1, 2], [1, 2], [4, 8], [[2, 4]]], 3),
    ],
)
def test_a_shared_buffer_is_written_once_for_each_reading(extract, out, args, values, count):
    g = GraphBuilder()
    buffer = g.buffer(np.int8([2, 4]))
    for scale in (0.5, 0.5, 2):
        g.tensor("w", [2], "INT8", buffer=buffer, quantization=quantized(scale))
    g.tensor("w", [1, 2], "INT8", buffer=buffer)
    tensors = extract(g.build(), *args)["models"][0]["tensors"]
    assert [np.load(out / entry["file"]).tolist() for entry in tensors] == values
    assert len(os.listdir(out / "weights")) == count
    assert tensors[2]["quantization"]["scale"] == [2]


def test_the_index_is_ascii_with_a_tensor_to_a_line(extract, out):
    names = ["größe", '\N{GRINNING FACE}"\n', "plain"]
    g = GraphBuilder()
    for i, name in enumerate(names):
        g.constant(name, np.int8([i]))
    tensors = extract(g.build())["models"][0]["tensors"]
    lines = (out / "index.json").read_text("ascii").splitlines()
    assert [entry["name"] for entry in tensors] == names
    assert [json.loads(line.rstrip(",")) for line in lines if '"dtype"' in line] == tensors


def test_a_bad_tensor_does_not_stop_the_rest(extract, out):
    g = GraphBuilder()
    g.constant("short", b"abc", [4], "FLOAT32")
    g.constant("zero", pack_strings([b"a\0"]), [1], "STRING")
    g.constant("../words", pack_strings(["a", "bc"]), [2], "STRING")
    short, zero, words = extract(g.build(), status=1)["models"][0]["tensors"]
    assert (short["file"], zero["file"]) == (None, None)
    assert short["error"]
    assert "zero byte" in zero["error"]
    assert np.load(out / words["file"]).tolist() == [b"a", b"bc"]


def test_packed_files_get_safe_names(extract, out):
    names = {
        "../../up.txt": "up.txt",
        "/UP.txt": "UP+2.txt",
        "up+2.txt": "up_2.txt",
        "C:\\a\x1b[0m": "C_a_0m",
        "..": "unnamed",
        "nul.tar.gz": "_nul.tar.gz",
        "COM\u00b9.": "_COM1",
        "é" * 300 + ".txt": "é" * 40 + ".txt",
        "e\u0301" * 301 + ".txt": "é" * 40 + "+2.txt",
    }
    files = extract(zipped({n: n for n in names}, before=EXAMPLE.read_bytes()))["models"][0][
        "files"
    ]
    assert [entry["file"] for entry in files] == [f"files/{name}" for name in names.values()]
    assert [(out / entry["file"]).read_text("utf-8") for entry in files] == list(names)


def test_container(extract, out):
    model = EXAMPLE.read_bytes()
    bundle = {"bad.tflite": b"?", "in.task": zipped({"a.tflite": model}), "notes.txt": b"hi"}
    index = extract(zipped(bundle), status=1)
    assert [(out / m["file"]).read_bytes() for m in index["members"]] == [b"?", model, b"hi"]
    assert [bool(m["error"]) for m in index["members"]] == [True, False, False]
    assert [m["member"] for m in index["models"]] == ["in.task/a.tflite"]
    assert index["models"][0]["tensors"][0]["file"].startswith("weights/in.task_a.tflite/T1-")


def test_one_member(extract):
    bundle = zipped({"a.tflite": EXAMPLE.read_bytes(), "b.tflite": GraphBuilder().build()})
    index = extract(bundle, "--member", "b")
    assert (index["members"], [m["tensors"] for m in index["models"]]) == ([], [[]])


def test_a_c_array_becomes_a_model_file(extract, out):
    model = EXAMPLE.read_bytes()
    extract(f"char g_model[] = {{{','.join(map(str, model))}}};".encode())
    assert (out / "members/g_model.tflite").read_bytes() == model


def test_the_input_is_not_replaced(cli, save, tmp_path):
    path = save(EXAMPLE.read_bytes(), "index.json")
    for directory in (tmp_path, path):
        result = cli("extract", path, directory)
        assert (result.returncode, "already exists" in result.stderr) == (2, True)
    assert (os.listdir(tmp_path), path.read_bytes()) == (["index.json"], EXAMPLE.read_bytes())


@pytest.mark.skipif(os.name == "nt", reason="links take privileges")
@pytest.mark.parametrize("name", ["weights", "index.json"])
def test_links_are_not_followed(cli, tmp_path, name):
    (tmp_path / name).symlink_to(tmp_path / "elsewhere")
    assert cli("extract", EXAMPLE, tmp_path).returncode == 2
    assert os.listdir(tmp_path) == [name]


@pytest.mark.parametrize(
    ("error", "status"), [(OSError(errno.ENOSPC, "full"), 2), (KeyboardInterrupt(), 130)]
)
def test_a_failure_leaves_nothing(cli, out, tmp_path, monkeypatch, error, status):
    def fail(descriptor, _data, write=os.write):
        write(descriptor, b"half")
        raise error

    monkeypatch.setattr(os, "write", fail)
    assert cli("extract", EXAMPLE, out).returncode == status
    assert os.listdir(tmp_path) == []


def test_progress_on_a_terminal(out):
    ours, theirs = pytest.importorskip("pty").openpty()
    command = [sys.executable, "-m", "tflite_analyzer", "extract", EXAMPLE, out]
    shown = b""
    with subprocess.Popen(command, stderr=theirs, env=os.environ | {"TERM": "xterm"}) as process:
        os.close(theirs)
        with open(ours, "rb", 0) as terminal, suppress(OSError):
            while chunk := terminal.read(4096):
                shown += chunk
    assert (process.returncode, b"Weights" in shown) == (0, True)
