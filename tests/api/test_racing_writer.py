"""A file that changes during a command gives a whole answer or says so, whenever that happens."""

import itertools
import subprocess
import sys
import time

import numpy as np
import pytest

import tflite_analyzer as tfa
from support import llm_bundles
from support.builder import GraphBuilder
from support.containers import DEFLATED, A, zipped
from tflite_analyzer._core import Region
from tflite_analyzer._sources import file as file_module
from tflite_analyzer._sources import keeper
from tflite_analyzer._sources.containers import members
from tflite_analyzer._sources.window import Window

CHANGED = "has changed since it was opened"


def model(value, count=3, size=1 << 15):
    g = GraphBuilder()
    x = g.input("x", [size])
    for i in range(count):
        x = g.op("ADD", [x, g.constant(f"w{value}_{i}", np.full(size, value, np.float32))])
    g.output(x)
    return g.build(by_offset=True)


FILES = {
    "packed": lambda: zipped({"labels": bytes(9000)}, before=model(1)),
    "nested": lambda: zipped({"a.tflite": model(1), "in.zip": zipped({"b": A}, DEFLATED)}),
    "deflated": lambda: zipped({"a.tflite": model(1), "b.tflite": A}, DEFLATED),
    "litertlm": llm_bundles.bundle,
    "task": lambda: llm_bundles.task(llm_bundles.metadata()),
    "no model": lambda: zipped({"model.h": b"extern const char model[];" * 999}),
}
COMMANDS = ["summary", "metadata", "size", "check", "weights", "html", "extract", "diff"]


@pytest.fixture
def each_read_failing(monkeypatch):
    """Yields the results of a call whose first read fails, then whose second does, and so on."""
    monkeypatch.setattr(file_module, "_HAS_PREAD", False)
    monkeypatch.setattr(keeper, "MAX_COPIED_BYTES", 0)

    def results(call):
        for failing in itertools.count():
            reads = itertools.count()

            def check(*_, reads=reads, failing=failing):
                if next(reads) == failing:  # only once, so that a later read cannot make up for it
                    raise file_module.changed("it")

            monkeypatch.setattr(file_module._OpenFile, "check", check)
            result = call()
            if next(reads) <= failing:
                assert failing > 0
                return
            yield result

    return results


@pytest.mark.parametrize("kind", FILES)
@pytest.mark.parametrize("command", COMMANDS)
def test_no_failed_read_is_taken_for_damage(kind, command, each_read_failing, cli, save, tmp_path):
    path, output = save(FILES[kind]()), tmp_path / "out"
    more = {"html": [output], "extract": [output], "diff": [path, "--weights"]}
    for result in each_read_failing(lambda: cli(command, path, *more.get(command, []))):
        assert (result.returncode, CHANGED in result.stderr) == (2, True), result
        assert not output.exists()


@pytest.mark.parametrize(
    "ask",
    [
        lambda path: tfa.load_bundle(path).check(),
        lambda path: tfa.load(path, "a").subgraphs[0].tensors[1].numpy(dequantize=True),
    ],
)
def test_python_raises_a_model_error(ask, each_read_failing, save):
    path = save(FILES["nested"]())

    def call():
        try:
            return ask(path)
        except tfa.ModelError as error:
            return error

    assert all(CHANGED in str(e) and isinstance(e, tfa.ModelError) for e in each_read_failing(call))


WRITER = """
import os, random, sys, time
path, how, *versions = sys.argv[1:]
versions = [open(each, "rb").read() for each in versions]
print(flush=True)
while True:
    versions.reverse()
    target = path + ".new" if how == "renamed" else path
    with open(target, "r+b" if how == "in place" else "wb") as f:
        f.write(versions[0])
    if how == "renamed":
        os.replace(path + ".new", path)
    time.sleep(random.random() * 0.05)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, a write under way can go unseen")
@pytest.mark.parametrize("how", ["truncated", "in place", "renamed"])
@pytest.mark.parametrize("command", [["weights", "--json"], ["check"], ["html", "-"]])
def test_a_writer_races_a_command(how, command, cli, save):
    contents = [model(value, count=32) for value in (1, 2)]
    answers = []
    for data in contents:
        path = save(data)
        answers.append(cli(command[0], path, *command[1:]).stdout)
    versions = [save(data, f"version{i}") for i, data in enumerate(contents)]
    script = [sys.executable, "-c", WRITER, path, how, *versions]
    with subprocess.Popen(script, stdout=subprocess.PIPE) as writer:
        try:
            writer.stdout.readline()
            end = time.monotonic() + 0.4
            while time.monotonic() < end:
                result = cli(command[0], path, *command[1:])
                if result.returncode == 0:
                    assert result.stdout in answers
                    continue
                # Between the truncation and the write, the file really is empty.
                is_empty = how == "truncated" and "is empty" in result.stderr
                assert result.returncode == 2, result
                assert CHANGED in result.stderr or is_empty, result
        finally:
            writer.kill()


def test_listing_a_zip_takes_the_same_few_batches_however_many_members():
    def batches(count):
        data, asked = zipped({f"file{i}": bytes(20_000) for i in range(count)} | {"m": A}), []

        def fetch(ranges):
            asked.append(ranges)
            return [data[start:end] for start, end in ranges]

        assert len(members(Window("zip", Region.of_ranges(len(data), fetch)))) == count + 1
        return len(asked)

    assert batches(200) == batches(5) < 8
