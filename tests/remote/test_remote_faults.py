"""Each fault of the network is an error that says what happened, and never a finding."""

import gzip
import socket
import threading
import time
from itertools import count

import pytest

import tflite_analyzer as tfa
from support import llm_bundles
from support.containers import A, zipped
from support.remote_models import MODEL, WEIGHTS, layers, with_weights_in
from tflite_analyzer._sources.remote import http, ranges


@pytest.fixture
def url(server):
    server.files["/m.tflite"] = MODEL
    return f"{server.url}/m.tflite"


def answering(status, **headers):
    named = {key.replace("_", "-"): value for key, value in headers.items()}
    return lambda handler: handler.answer(status, named)


FAULTS = {
    "401 Unauthorized. It needs a login": answering(401),
    "403 Forbidden. Access is denied": answering(403),
    "404 Not Found. There is no such file": answering(404),
    "429 Too Many Requests. Try again later": answering(429),
    "Try again in 120 seconds": answering(429, Retry_After=120),
    "Try again in 55 seconds": answering(429, RateLimit='"resolvers";r=0;t=55'),
    "503 Service Unavailable. Try again in": answering(503, Retry_After="1 Jan 2999 00:00 GMT"),
    "redirects more than 10 times": answering(302, Location="/m.tflite"),
    "redirects from http: to file:": answering(302, Location="file:///m.tflite"),
    "the connection was cut": lambda handler: handler.send_file(cut_after=100),
    "was cut, or": lambda handler: handler.send_file({"Content-Length": None}, cut_after=100),
    "is sent compressed": lambda handler: handler.answer(
        200, {"Content-Encoding": "gzip"}, gzip.compress(A)
    ),
    "in other ranges": lambda handler: handler.send_file(
        {"Content-Range": f"bytes 1-9/{len(MODEL)}"}
    ),
    "other ranges than": lambda handler: handler.send_file({"Content-Range": None}),
}


@pytest.mark.parametrize("is_later", [False, True])
@pytest.mark.parametrize("words", FAULTS)
def test_a_fault(words, is_later, server, url, cli):
    server.before = lambda handler: len(server.seen) > is_later and FAULTS[words](handler)
    result = cli("summary", f"{url}?sig=secret")
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.startswith(f"tflite-analyzer: {url} ")
    assert words in result.stderr
    assert "secret" not in result.stderr


@pytest.mark.parametrize("fault", [answering(503), FAULTS["the connection was cut"]])
def test_a_passing_fault_is_retried(fault, server, url):
    server.before = lambda handler: len(server.seen) < 3 and fault(handler)
    assert tfa.load(url).cost() == tfa.load(MODEL).cost()


def test_retries_wait_as_told_and_end(server, url, monkeypatch):
    pauses = []
    monkeypatch.setattr(time, "sleep", pauses.append)
    server.before = answering(429, Retry_After=7)
    with pytest.raises(tfa.ModelError, match="429"):
        tfa.load(url)
    assert (pauses, len(server.seen)) == ([7, 14], 3)


def test_a_time_out(server, url, monkeypatch):
    monkeypatch.setattr(http, "TIMEOUT", 0.05)
    is_over = threading.Event()
    server.before = lambda _: is_over.wait()
    with pytest.raises(tfa.ModelError, match=r"silent for 0\.05 seconds"):
        tfa.load(url)
    is_over.set()


def test_no_connection(monkeypatch):
    monkeypatch.setattr(http, "TIMEOUT", 0.2)  # some systems ignore it, and do not refuse
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(tfa.ModelError, match=r"no connection|time-out"):
            tfa.load(f"http://127.0.0.1:{deaf.getsockname()[1]}/m.tflite")


@pytest.mark.parametrize("headers", [{}, {"Content-Length": None}])
def test_a_server_that_ignores_ranges(headers, server, url, monkeypatch):
    server.before = lambda handler: handler.send_file(headers, heeds_range=False)
    assert tfa.load(url).weights() == tfa.load(MODEL).weights()
    assert len(server.seen) == 1
    monkeypatch.setattr(ranges, "MOST_TAKEN_WHOLE", len(MODEL) - 1)
    with pytest.raises(tfa.ModelError, match=r"ignores ranges, and it is over .* Download"):
        tfa.load(url)


@pytest.mark.parametrize(
    ("validator", "content"),
    [("ETag", layers(seed=1)), ("Last-Modified", layers(seed=1)), (None, layers(13)), (None, A)],
    ids=["ETag", "Last-Modified", "longer", "shorter"],
)
def test_a_file_that_changes(validator, content, server, url):
    server.validators = {validator: "old"} if validator else {}
    model = tfa.load(url)
    server.files["/m.tflite"] = content
    server.validators = {validator: "new"} if validator else {}
    with pytest.raises(tfa.ModelError, match="has changed on the server"):
        model.weights()


PADDING = {"padding.bin": bytes(300_000)}
SOURCES = {
    "model": MODEL + zipped({"labels.txt": b"cat"}),
    "nested": zipped(PADDING | {"inner.task": zipped({"m.tflite": layers(2)} | PADDING)}),
    "llm": llm_bundles.bundle(tokenizer=llm_bundles.hugging_face(30_000, level=0)),
    "external": with_weights_in("w.bin"),
}


@pytest.mark.parametrize("line", ["summary", "check", "metadata", "size", "html -", "extract out"])
@pytest.mark.parametrize("name", SOURCES)
def test_no_failed_request_is_taken_for_damage(name, line, server, cli, tmp_path, monkeypatch):
    """Each request fails in turn."""
    monkeypatch.chdir(tmp_path)
    command, *options = line.split()
    for failing in range(100):
        folder, turns = f"/{failing}/", count()  # the last run's requests may still come in

        def before(handler, folder=folder, turns=turns, failing=failing):
            is_due = handler.file.startswith(folder) and next(turns) == failing
            return is_due and handler.answer(403)

        server.before = before
        server.files |= {f"{folder}m": SOURCES[name], f"{folder}w.bin": WEIGHTS.tobytes()}
        result = cli(command, f"{server.url}{folder}m", *options)
        if next(turns) <= failing:
            break
        assert (result.returncode, "403 Forbidden" in result.stderr) == (2, True), result
        assert "Forbidden" not in result.stdout
    assert (failing > 0, result.returncode < 2) == (True, True)
