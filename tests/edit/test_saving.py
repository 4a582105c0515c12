"""A result is verified, appears whole or not at all, and never in the place of an input."""

import os
import shutil
import subprocess
import zipfile

import pytest
from ai_edge_litert import schema_py_generated as fb

import tflite_analyzer as tfa
from support.builder import GraphBuilder
from support.corpus import EXAMPLE
from tflite_analyzer._model.saving import save_model
from tflite_analyzer._sources.file import fixed_region

DATA = EXAMPLE.read_bytes()


def write(model, path, data=DATA):
    save_model(fixed_region(data), path, model._opened)


def test_an_earlier_output_is_replaced(save):
    earlier = save(GraphBuilder().build())
    write(tfa.load(EXAMPLE), earlier)
    assert earlier.read_bytes() == DATA
    assert os.listdir(earlier.parent) == [earlier.name]


@pytest.mark.parametrize("name", ["out.tflite", "out.cc"])
@pytest.mark.parametrize("is_readable", [False, True])
def test_an_invalid_result_is_not_written(tmp_path, name, is_readable):
    g = GraphBuilder()
    g.output(7)
    earlier = tmp_path / name
    write(tfa.load(EXAMPLE), earlier)
    before = earlier.read_bytes()
    with pytest.raises(tfa.ModelError, match="would be invalid" if is_readable else "cut short"):
        write(tfa.load(EXAMPLE), earlier, g.build() if is_readable else DATA[:500])
    assert earlier.read_bytes() == before
    assert os.listdir(earlier.parent) == [name]


def test_no_input_is_replaced(save, tmp_path, monkeypatch):
    g = GraphBuilder()
    g.output(g.tensor("w", [1], external_buffer=1))
    g.model.externalBufferGroups = [fb.ExternalBufferGroupT("w.bin")]
    g.model.externalBuffers = [fb.ExternalBufferT(1, 0, 0, 4)]
    path, weights, bundle = save(g.build()), save(b"1234", "w.bin"), tmp_path / "bundle.task"
    with zipfile.ZipFile(bundle, "w") as archive:
        archive.writestr("a.tflite", DATA)
    os.link(path, tmp_path / "link")
    monkeypatch.chdir(tmp_path)
    plain, member = tfa.load(path.name), tfa.load(bundle.name)
    monkeypatch.chdir(tmp_path.parent)
    for model, output in (
        (plain, path),
        (plain, tmp_path / "link"),
        (plain, weights),
        (member, bundle),
    ):
        before = output.read_bytes()
        with pytest.raises(FileExistsError, match="Choose another name"):
            write(model, output)
        assert output.read_bytes() == before


@pytest.mark.parametrize(
    ("suffix", "language"), [("cc", "c++"), ("cpp", "c++"), ("c", "c"), ("h", "c"), ("h", "c++")]
)
def test_an_array_reads_back_and_compiles(tmp_path, suffix, language):
    path = tmp_path / f"1 my-model.{suffix}"
    write(tfa.load(EXAMPLE), path)
    assert tfa.load(path)._opened.core.region().read() == DATA
    assert f"g_1_my_model_len = {len(DATA)};" in path.read_text()
    if not (compiler := shutil.which("gcc")):
        pytest.skip("gcc is not on the PATH")
    command = [compiler, "-Werror", "-x", language, "-S", "-o", "-", path]
    assembly = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    assert any(".glob" in line for line in assembly.splitlines()) == (suffix != "h")


@pytest.mark.parametrize(
    ("name", "content"), [("main.cc", b"int main() {}\n"), ("b.task", b"PK\x05\x06" + bytes(18))]
)
def test_no_result_replaces_a_bundle_or_a_program(cli, save, name, content):
    path = save(content, name)
    assert cli("edit", EXAMPLE, path, "--shrink").returncode == 2
    assert path.read_bytes() == content


def test_an_array_replaces_an_earlier_one_and_a_bundles_name_is_refused(cli, tmp_path):
    statuses = [
        cli("edit", EXAMPLE, tmp_path / name, "--shrink").returncode
        for name in ("model.cc", "model.cc", "model.litertlm")
    ]
    assert statuses == [0, 0, 2]
