"""What Windows does differently. Most of it is tested on every system."""

import os
import stat
import subprocess
import sys

import pytest

from support.corpus import EXAMPLE
from tflite_analyzer._cli.windows import expand_wildcards
from tflite_analyzer._extract.folder import filling

windows = pytest.mark.skipif(sys.platform != "win32", reason="elsewhere the shell does this")


@pytest.fixture
def models(save, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ["b.tflite", "a.tflite", "[a]1.lite"]:
        save(EXAMPLE.read_bytes(), name)


def test_wildcards_expand_in_order_and_brackets_are_plain(models):
    words = ["*.tflite", "[a]?.lite", "[ab].tflite", "*.task", "--json"]
    assert expand_wildcards(words) == ["a.tflite", "b.tflite", "[a]1.lite", *words[2:]]


@windows
def test_check_takes_a_pattern(models, run_cli):
    result = run_cli("check", "*.tflite")
    assert (result.returncode, result.stdout) == (
        0,
        run_cli("check", "a.tflite", "b.tflite").stdout,
    )


@windows
def test_a_pattern_that_matches_nothing_fails(models, run_cli):
    result = run_cli("check", "*.task")
    assert (result.returncode, result.stderr) == (2, "tflite-analyzer: *.task: no file matches\n")


@pytest.mark.parametrize("command", ["summary", "dump", "check"])
def test_a_pipe_with_no_reader_is_not_an_error(command):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        line = [sys.executable, "-m", "tflite_analyzer", command, EXAMPLE]
        child = subprocess.run(line, stdout=pipe, stderr=subprocess.PIPE, timeout=120)
    assert (child.returncode, child.stderr) == (0, b"")


def test_files_are_not_staged_in_a_folder_that_only_its_owner_may_read(tmp_path):
    """On Windows they would inherit that, and keep it when they are moved."""
    with filling(str(tmp_path / "out"), []) as staging:
        assert stat.S_IMODE(staging.stat().st_mode) == stat.S_IMODE(staging.parent.stat().st_mode)
