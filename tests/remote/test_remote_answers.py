"""A URL gives the answers of the same file on disk, for few bytes and few round trips."""

import json
import os
import subprocess
import sys
import threading

import numpy as np
import pytest

import tflite_analyzer as tfa
from support import llm_bundles
from support.builder import GraphBuilder
from support.containers import DEFLATED, MODEL_SECTION, A, litertlm, zipped
from support.corpus import EXAMPLE
from support.remote_models import MODEL, WEIGHTS, layers, with_weights_in
from tflite_analyzer._sources.remote.file import RemoteFile
from tflite_analyzer._sources.window import open_window

FILES = {
    "small.tflite": EXAMPLE.read_bytes(),
    "inline.tflite": MODEL,
    "by_offset.tflite": layers(by_offset=True),
    "external.tflite": with_weights_in("w.bin"),
    "stored.task": zipped({"labels.txt": b"cat", "m.tflite": MODEL}),
    "deflated.zip": zipped({"m.tflite": MODEL}, DEFLATED),
    "one.litertlm": litertlm((MODEL_SECTION, "main", MODEL)),
    "llm.litertlm": llm_bundles.bundle(),
    "cut.tflite": MODEL[: len(MODEL) // 2],
    "empty.tflite": b"",
}
OF_TABLES = ["summary", "check --target all", "cost", "memory", "metadata", "dump", "html -"]
OF_WEIGHTS = ["weights --json", "dump --format mlir --full-constants"]


def run(cli, line, source):
    command, *options = line.split()
    return cli(command, source, *options)


@pytest.mark.parametrize("name", FILES)
def test_answers_equal_the_local_ones(name, server, cli, save, tmp_path):
    server.files = {f"/{name}": FILES[name], "/w.bin": WEIGHTS.tobytes()}
    save(WEIGHTS.tobytes(), "w.bin")
    path = save(FILES[name], name)
    for line in [*OF_TABLES, *OF_WEIGHTS, "size --json", "summary --json"]:
        local, remote = run(cli, line, path), run(cli, line, f"{server.url}/{name}")
        assert remote.returncode == local.returncode, (line, remote.stderr)
        folders = [f"{tmp_path}{os.sep}", json.dumps(f"{tmp_path}{os.sep}")[1:-1]]
        expected = local.stdout.replace(folders[0], "").replace(folders[1], "")
        # The page's command for `fix` names only a local file.
        expected = expected.replace(f"fix {name} {path.stem}_fixed.tflite", "fix MODEL OUT")
        assert remote.stdout.replace(f"{server.url}/", "") == expected, line


@pytest.mark.parametrize(
    "name", ["inline.tflite", "by_offset.tflite", "stored.task", "one.litertlm"]
)
@pytest.mark.parametrize("line", OF_TABLES)
def test_the_weights_stay_on_the_server(name, line, server, cli):
    server.files[f"/{name}"] = FILES[name]
    result = run(cli, line, f"{server.url}/{name}")
    assert result.stderr == ""
    assert server.sent < len(MODEL) / 5


@pytest.mark.parametrize(
    "line",
    [*OF_WEIGHTS, "extract out", "diff m.tflite --weights", "profile --runs 1", "activations"],
)
def test_a_command_that_needs_the_weights_says_so(line, server, cli, save, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    server.files["/m.tflite"] = save(MODEL, "m.tflite")
    result = run(cli, line, f"{server.url}/m.tflite")
    assert result.returncode == 0
    assert result.stderr == "tflite-analyzer: This needs the weights: fetching 3.15 MB.\n"
    assert len(MODEL) <= server.sent < 1.2 * len(MODEL)
    assert len(server.seen) < 25


def test_only_the_chosen_member_is_downloaded(server, cli):
    server.files["/b.task"] = zipped({"a.tflite": layers(40), "b.tflite": MODEL})
    result = cli("weights", f"{server.url}/b.task", "--member", "b")
    assert "fetching 3.15 MB" in result.stderr
    assert server.sent < 1.3 * len(MODEL)


def test_the_python_calls(server, storage):
    server.files["/m.tflite"] = storage.files["/m.tflite"] = MODEL
    storage.files["/llm.litertlm"] = bundle = llm_bundles.bundle()
    url, local = f"{server.url}/m.tflite", tfa.load(MODEL)
    model = tfa.load(url)
    assert np.array_equal(*(each.subgraphs[0].tensors[1].numpy() for each in (model, local)))
    assert model.weights() == local.weights()
    server.forget()
    assert (model.weights(), server.seen) == (local.weights(), [])
    assert tfa.ModelAnalyzer.analyze(url) == tfa.ModelAnalyzer.analyze(MODEL)
    compared = tfa.diff(url, "hf://owner/repo/m.tflite", weights=True)
    assert compared == tfa.diff(MODEL, MODEL, weights=True)
    remote = tfa.load_bundle("hf://owner/repo/llm.litertlm")
    assert remote.summary() == tfa.load_bundle(bundle).summary()


def test_a_batch_overlaps_on_connections_that_are_kept(server):
    data = server.files["/f"] = np.random.default_rng(0).bytes(8 << 20)
    region, together = open_window(f"{server.url}/f").data, threading.Barrier(8, timeout=20)
    server.before = lambda _: together.wait() < 0
    for offset in (300_000, 700_000):
        spans = [(offset + (i << 20), offset + (i << 20) + 9) for i in range(8)]
        assert region.read_ranges(spans) == [data[start:end] for start, end in spans]
    assert (len(server.seen), len(server.connections)) == (17, 8)


def test_any_reads_give_the_right_bytes(server, monkeypatch):
    monkeypatch.setattr("tflite_analyzer._sources.remote.file._KEPT_BLOCKS", 50)
    random = np.random.default_rng(0)
    data = server.files["/f"] = random.bytes(3_000_001)
    region = open_window(f"{server.url}/f").data
    for _ in range(60):
        starts = random.integers(len(data), size=random.integers(1, 4)).tolist()
        spans = [(at, min(len(data), at + 2 ** int(random.integers(22)))) for at in starts]
        assert region.read_ranges(spans) == [data[start:end] for start, end in spans]


def test_reading_on_in_small_steps_takes_few_requests(server):
    data = server.files["/f"] = np.random.default_rng(0).bytes(4_000_000)
    region = open_window(f"{server.url}/f").data
    assert b"".join(region.read(at, at + 5000) for at in range(0, len(data), 5000)) == data
    assert len(server.seen) < 16


def zeros(count):
    g = GraphBuilder()
    for i in range(count):
        g.output(g.constant(f"w{i}", np.zeros(1 << 16, np.float32)))
    return bytes(g.build())


def members(count):
    return zipped({f"{i}.bin": bytes(200_000) for i in range(count)} | {"m.tflite": A})


@pytest.mark.parametrize(
    ("command", "build"), [("dump", zeros), ("size", zeros), ("summary", members)]
)
def test_round_trips_do_not_grow_with_the_parts(command, build, server, cli, save, monkeypatch):
    batches, fetch = [], RemoteFile._fetch
    monkeypatch.setattr(RemoteFile, "_fetch", lambda *args: batches.append(1) or fetch(*args))
    path = server.files["/m"] = save(build(30), "m")
    remote = cli(command, f"{server.url}/m").stdout.replace(f"{server.url}/m", str(path))
    assert remote == cli(command, path).stdout
    assert 0 < len(batches) <= 6


def run_without(module, *words):
    code = f"import sys; sys.modules[{module!r}] = None; import tflite_analyzer.__main__"
    code += "; sys.exit(sys.modules['tflite_analyzer._cli'].main())"
    return subprocess.run([sys.executable, "-c", code, *words], capture_output=True, text=True)


@pytest.mark.parametrize("module", ["httpx2", "huggingface_hub"])
def test_only_a_url_needs_the_extra(module, server):
    assert run_without(module, "weights", str(EXAMPLE)).returncode == 0
    result = run_without(module, f"{server.url}/m.tflite")
    assert (result.returncode, result.stderr.count('pip install ".[remote]"')) == (2, 1)
