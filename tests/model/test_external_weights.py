"""Weights in a file beside the model, or in a bundle's section."""

import gc
import io
import json
import os
import shutil

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as fb

import tflite_analyzer as tfa
from support import corpus
from support.builder import GraphBuilder
from support.containers import MODEL_SECTION, litertlm, zipped
from tflite_analyzer._sources import keeper

WEIGHTS_SECTION = 7
VALUES = np.arange(8, dtype=np.float32).reshape(2, 4)
FILE = b"odd" + VALUES.tobytes()  # so the values are not aligned


def external(*names, offset=3, length=32, packing="unpacked"):
    """A layer for each name. Each has an external buffer of its own, with the same range."""
    g = GraphBuilder()
    x = g.input("x", [1, 4])
    g.model.externalBufferGroups = [fb.ExternalBufferGroupT(name) for name in ("", *names)]
    g.model.externalBuffers = [
        fb.ExternalBufferT(i + 1, i + 1, offset, length, packing) for i in range(len(names))
    ]
    for i in range(len(names)):
        w = g.tensor("w", [2, 4], external_buffer=i + 1)
        g.output(g.op("FULLY_CONNECTED", [x, w, None], shape=[1, 2]))
    g.signature()
    return g.build()


def inline():
    g = GraphBuilder()
    x = g.input("x", [1, 4])
    g.output(g.op("FULLY_CONNECTED", [x, g.constant("w", VALUES), None], shape=[1, 2]))
    g.signature()
    return g.build()


def values(source):
    return tfa.load(source).subgraphs[0].tensors[1].numpy()


def findings(source):
    return [(each.code, each.severity) for each in tfa.load(source).verify()]


def assert_refused(path, why):
    [finding] = tfa.load(path).verify()
    assert (finding.code, finding.severity) == ("external-unread", "warning")
    assert why in finding.message
    with pytest.raises(ValueError, match="was not read"):
        values(path)


@pytest.fixture
def path(save):
    save(FILE, "w.bin")
    return save(external("w.bin"))


def test_answers_are_as_if_inline(path):
    model = tfa.load(path)
    assert model.verify() == []
    assert model.weights() == tfa.load(inline()).weights()
    assert model.cost() == tfa.load(inline()).cost()
    compared = tfa.diff(inline(), path, weights=True)["weights"]
    assert compared == {"same": 1, "different": [], "not_compared": []}
    with open(path, "rb") as file:
        assert np.array_equal(values(file), VALUES)


def test_an_array_keeps_its_values_when_a_large_file_changes(path, monkeypatch):
    monkeypatch.setattr(keeper, "MAX_COPIED_BYTES", 0)
    array = tfa.load(path).with_input_shapes({0: [3, 4]}).subgraphs[0].tensors[1].numpy()
    gc.collect()
    with open(path.parent / "w.bin", "r+b") as file:
        file.write(b"odd" + np.float32(9).tobytes())
    assert array.ravel().tolist() == [0, 1, 2, 3, 4, 5, 6, 7]
    assert not array.flags.writeable


def test_size_and_dump_describe_the_file_itself(path):
    read, unread = tfa.load(path), tfa.load(path.read_bytes())
    assert read.size() == unread.size()
    assert read.size()["external_tensors"] == 1
    reports = [json.loads(tfa.ModelAnalyzer.analyze(m, "json")) for m in (read, unread)]
    assert reports[0]["buffers"] == reports[1]["buffers"]
    assert len(reports[0]["buffers"]) == 1
    assert 'RO 32 bytes, external buffer: 1 in "w.bin"\n' in tfa.ModelAnalyzer.analyze(read)


def test_extract(path, cli, tmp_path):
    assert cli("extract", path, tmp_path / "out").returncode == 0
    [saved] = (tmp_path / "out/weights").iterdir()
    assert np.array_equal(np.load(saved), VALUES)


def test_one_range_is_one_constant(save):
    assert tfa.load(external("w.bin", "w.bin")).cost()["parameters"] == 8
    assert len(tfa.load(external("w.bin", "w.bin")).weights()["unread"]) == 1
    assert tfa.load(external("w.bin", "other.bin")).cost()["parameters"] == 16
    save(FILE, "w.bin")
    assert tfa.load(save(external("w.bin", "./w.bin"))).cost()["parameters"] == 8


def test_limits_grow_with_the_weights(save):
    count = 80 << 20  # past what the model's own bytes allow
    g = GraphBuilder()
    g.model.externalBufferGroups = [fb.ExternalBufferGroupT("w.bin")]
    g.model.externalBuffers = [fb.ExternalBufferT(1, 0, 0, count)]
    g.output(g.op("RELU", [g.tensor("w", [count], "INT8", external_buffer=1)], shape=[count]))
    os.truncate(save(b"", "w.bin"), count)
    path = save(g.build())
    assert tfa.diff(path, path, weights=True)["weights"]["same"] == 1


@pytest.mark.parametrize("content", [None, b"", FILE[:-1]], ids=["missing", "empty", "short"])
def test_a_missing_or_short_file_is_an_error(save, cli, content):
    if content is not None:
        save(content, "w.bin")
    path = save(external("w.bin"))
    assert findings(path) == [("external-file", "error")]
    assert len(tfa.load(path).weights()["unread"]) == 1
    result = cli("diff", path, path, "--weights")
    assert result.returncode == 1
    assert "no differences" not in result.stdout.lower()
    assert not tfa.diff(path, path, weights=True)["is_complete"]


@pytest.mark.parametrize(
    ("fields", "finding"),
    [
        ({"offset": 2**64 - 1}, ("external-file", "error")),
        ({"length": 31}, ("buffer-size", "error")),
        ({"packing": "tiled"}, ("external-unread", "warning")),
    ],
)
def test_a_buffer_that_cannot_be_read(save, fields, finding):
    save(FILE, "w.bin")
    path = save(external("w.bin", **fields))
    assert findings(path) == [finding]
    with pytest.raises(ValueError, match="Cannot read"):
        values(path)


def test_a_model_with_no_folder_still_passes(path, run_cli, monkeypatch):
    monkeypatch.chdir(path.parent)
    data = path.read_bytes()
    for source in (data, io.BytesIO(data), zipped({"m.tflite": data})):
        assert findings(source) == [("external-unread", "note")]
    for name in ["-"] if os.name == "nt" else ["-", "/dev/stdin"]:
        result = run_cli("check", name, stdin=data)
        assert result.returncode == 0
        assert "has no folder" in " ".join(result.stdout.split())


@pytest.mark.parametrize(
    "name",
    [
        "ABSOLUTE",
        "../w.bin",
        "a/../../w.bin",
        "..",
        "..\\w.bin",
        "C:w.bin",
        "w.bin\0",
        "",
        "a" * 2000,
    ],
    ids=lambda name: repr(name[:16]),
)
def test_a_name_cannot_leave_the_folder(save, tmp_path, name):
    (tmp_path / "in/a").mkdir(parents=True)
    outside = save(FILE, "w.bin")
    path = save(external(name.replace("ABSOLUTE", str(outside))), "in/m.tflite")
    assert_refused(path, "not a path inside")


needs_links = pytest.mark.skipif(os.name == "nt", reason="links take privileges")


@needs_links
@pytest.mark.parametrize(
    ("link", "target", "name"), [("w.bin", "../w.bin", "w.bin"), ("up", "..", "up/w.bin")]
)
def test_a_link_cannot_leave_the_folder(save, tmp_path, link, target, name):
    (tmp_path / "in").mkdir()
    save(FILE, "w.bin")
    (tmp_path / "in" / link).symlink_to(target)
    assert_refused(save(external(name), "in/m.tflite"), "symbolic link")


@needs_links
def test_only_ordinary_files_are_opened(save, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "loop").symlink_to("loop")
    assert_refused(save(external("pipe")), "not an ordinary file")
    assert_refused(save(external(".")), "not an ordinary file")
    assert_refused(save(external("loop")), "symbolic links")


@needs_links
def test_links_and_subfolders_inside_the_folder(save, tmp_path):
    (tmp_path / "data").mkdir()
    save(FILE, "data/w.bin")
    (tmp_path / "link").symlink_to("data")
    assert np.array_equal(values(save(external("link/w.bin"))), VALUES)


@needs_links
def test_a_hugging_face_cache(save, tmp_path):
    snapshot = tmp_path / "snapshots/main"
    snapshot.mkdir(parents=True)
    (tmp_path / "blobs").mkdir()
    save(external("w.bin"), "blobs/1")
    save(FILE, "blobs/2")
    (snapshot / "m.tflite").symlink_to("../../blobs/1")
    (snapshot / "w.bin").symlink_to("../../blobs/2")
    assert np.array_equal(values(snapshot / "m.tflite"), VALUES)
    (snapshot / "w.bin").unlink()
    (snapshot / "w.bin").symlink_to(save(FILE, "elsewhere"))
    assert_refused(snapshot / "m.tflite", "symbolic link")


def test_the_number_of_files_is_limited(save):
    save(FILE, "w.bin")
    names = ["./" * i + "w.bin" for i in range(201)]
    [finding] = tfa.load(save(external(*names))).verify()
    assert "only 200 files" in finding.message


def test_a_bundle_supplies_the_section_of_the_same_type(save):
    model = (MODEL_SECTION, "decode", external("tflite_weights"))
    other = (WEIGHTS_SECTION, "embedder", bytes(len(FILE)))
    own = (WEIGHTS_SECTION, "decode", FILE)
    array = values(bytearray(litertlm(model, other, own)))
    assert np.array_equal(array, VALUES)
    assert not array.flags.writeable
    save(FILE, "tflite_weights")
    assert findings(save(litertlm(model, other))) == [("external-file", "error")]
    assert_refused(litertlm(model, own, own), "several")
    assert_refused(litertlm((MODEL_SECTION, "decode", external("w.bin")), own), "only the name")


def test_the_size_of_a_bundle_ranks_the_weights_in_its_sections():
    model = (MODEL_SECTION, "decode", external("tflite_weights", "tflite_weights"))
    other = (MODEL_SECTION, "other", external("tflite_weights"))
    size = tfa.load_bundle(litertlm(model, other, (WEIGHTS_SECTION, "decode", FILE))).size()
    assert size["by_type"] == [{"type": "FULLY_CONNECTED", "bytes": VALUES.nbytes}]
    assert [each["bytes"] for each in size["largest_tensors"]] == [VALUES.nbytes]
    assert (size["external_tensors"], size["members"][0]["size"]["by_type"]) == (1, [])


def test_litert_is_given_only_the_files_that_we_read(path, save):
    save(VALUES.tobytes(), "w.bin")  # LiteRT needs them aligned
    [op] = tfa.load(save(external("w.bin", offset=0))).profile(runs=1, xnnpack=False)["ops"]
    assert op["weight_bytes"] == 32
    with pytest.raises(tfa.ProfileError, match="not a path inside"):
        tfa.load(save(external(str(path.parent / "w.bin")), "other.tflite")).profile()


def test_real_exports(tmp_path):
    cases = corpus.shared("cases/bundles")
    member = "tf_lite_prefill_decode"
    inside = tfa.load(cases / "qwen3.litertlm", member)
    outside = tfa.load(cases / "qwen3_external.litertlm", member)
    compared = tfa.diff(inside, outside, weights=True)
    assert (compared["differs"], compared["is_complete"]) == (False, True)
    assert outside.cost() == inside.cost()
    beside = tfa.load(cases / "external_file/model.tflite")
    assert (beside.verify(), beside.weights()["unread"]) == ([], [])
    alone = tfa.load(shutil.copy(cases / "external_file/model.tflite", tmp_path))
    assert alone.cost() == beside.cost()


def test_an_axis_that_was_not_read_leaves_a_diff_incomplete():
    g = GraphBuilder()
    g.model.externalBufferGroups = [fb.ExternalBufferGroupT("w.bin")]
    g.model.externalBuffers = [fb.ExternalBufferT(1, 0, 0, 4)]
    axis = g.tensor("axis", [1], "INT32", external_buffer=1)
    g.output(g.op("SUM", [g.input("x", [2, 2]), axis], shape=[2]))
    assert not tfa.diff(g.build(), g.build())["is_complete"]
    assert tfa.diff(external("w.bin"), external("w.bin"))["is_complete"]
