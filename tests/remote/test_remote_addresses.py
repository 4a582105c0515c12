"""Hubs, redirects and external weights, and where a secret may go."""

import io
import logging
from base64 import b64encode

import httpx2
import numpy as np
import pytest
from huggingface_hub import constants

import tflite_analyzer as tfa
from support.containers import A
from support.file_server import COMMIT
from support.remote_models import MODEL, WEIGHTS, with_weights_in
from tflite_analyzer._sources.remote import http
from tflite_analyzer._sources.remote.address import parse_address


def authorizations(server):
    return {each.headers["Authorization"] for each in server.seen}


@pytest.mark.parametrize(
    ("address", "revision"),
    [
        ("hf://owner/repo/a b/m.tflite", "main"),
        ("hf://owner/repo@refs/pr/1/a b/m.tflite", "refs/pr/1"),
        ("{hub}/owner/repo/blob/main/a%20b/m.tflite", "main"),
        ("{hub}/owner/repo/resolve/main/a%20b/m.tflite?download=true", "main"),
    ],
)
def test_the_hub_is_asked_once_and_alone_sees_the_token(address, revision, hub, storage):
    storage.files["/a b/m.tflite"] = MODEL
    assert tfa.load(address.format(hub=hub.url)).weights() == tfa.load(MODEL).weights()
    assert [each.path for each in hub.seen] == [f"/owner/repo/resolve/{revision}/a b/m.tflite"]
    assert (authorizations(hub), authorizations(storage)) == ({"Bearer hf_secret"}, {None})


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("https://hf.co/o/r/blob/v1/m.task", "https://huggingface.co/o/r/resolve/v1/m.task"),
        ("http://huggingface.co/o/r/raw/v1/m", "https://huggingface.co/o/r/resolve/v1/m"),
        ("https://github.com/o/r/blob/v1/a/blob/m", "https://github.com/o/r/raw/v1/a/blob/m"),
        ("https://huggingface.co.example/o/r/blob/m", "https://huggingface.co.example/o/r/blob/m"),
    ],
)
def test_a_page_stands_for_its_file_and_gets_no_token_of_another_hub(typed, url):
    address = parse_address(typed)  # which makes no request
    assert (str(address.url), address.authorization) == (url, None)


def test_the_command_reads_the_environment(storage, run_cli):
    storage.files["/m.tflite"] = A
    assert run_cli("hf://owner/repo/m.tflite").returncode == 0


@pytest.mark.parametrize(
    ("address", "words"),
    [
        ("hf://owner/repo", "is a repository. Pass one of:\n  hf://owner/repo/m.tflite\n"),
        ("{hub}/owner/repo/tree/main", "Pass one of:\n  hf://owner/repo/m.tflite\n"),
        ("hf://owner/repo/n.tflite", "(404). Pass one of:\n  hf://owner/repo/m.tflite\n"),
        ("hf://owner/repo@v9/m.tflite", "has no such revision"),
        ("hf://owner/other/m.tflite", "does not exist, or is private"),
        ("hf://owner", "Write hf://OWNER/REPO/FILE"),
        ("hf://owner/repo/../../other/m.tflite", "Write hf://OWNER/REPO/FILE"),
        ("https://", "not valid"),
    ],
)
def test_a_wrong_address(address, words, hub, storage, cli):
    storage.files = {"/m.tflite": A, "/README.md": b""}
    result = cli(address.format(hub=hub.url))
    assert result.returncode == 2
    assert words in result.stderr


@pytest.mark.parametrize(("token", "words"), [("hf_other", "is gated"), ("hf_é", "is unusable")])
def test_a_wrong_token(token, words, cli, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", token)
    result = cli("hf://owner/repo/m.tflite")
    assert (result.returncode, words in result.stderr, token in result.stderr) == (2, True, False)


def test_the_hubs_own_switches(hub, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    with pytest.raises(tfa.ModelError, match="is gated"):
        tfa.load("hf://owner/repo/m.tflite")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(tfa.ModelError, match="HF_HUB_OFFLINE"):
        tfa.load("hf://owner/repo/m.tflite")
    assert [each.headers["Authorization"] for each in hub.seen] == [None]


def test_an_expired_address_is_renewed_for_the_same_commit(hub, storage):
    storage.files["/m.tflite"] = MODEL
    model = tfa.load("hf://owner/repo/m.tflite")
    hub.signature = "signed-2"
    assert model.weights() == tfa.load(MODEL).weights()
    assert [each.path.split("/")[4] for each in hub.seen] == ["main", COMMIT]


def test_a_redirect_is_followed_once_and_without_the_login(server, storage):
    storage.files["/m.tflite"] = MODEL
    server.before = lambda h: h.answer(
        302, {"Location": f"{storage.url}/m.tflite?Signature=signed-1"}
    )
    model = tfa.load(server.url.replace("//", "//me:p%40ss@") + "/latest")
    assert model.weights() == tfa.load(MODEL).weights()
    assert len(server.seen) == 1
    assert authorizations(server) == {f"Basic {b64encode(b'me:p@ss').decode()}"}
    assert authorizations(storage) == {None}


def test_a_redirect_may_not_leave_https(monkeypatch):
    answer = httpx2.Response(302, headers={"Location": "http://127.0.0.1/m"})
    client = httpx2.Client(transport=httpx2.MockTransport(lambda _: answer))
    monkeypatch.setattr(http, "_client", lambda _: client)
    with pytest.raises(tfa.ModelError, match="redirects from https: to http:"):
        tfa.load("https://127.0.0.1/m")


LINES = [
    "summary {}",
    "summary {} --json",
    "summary {} {}",
    "check {}",
    "check {} --json",
    "diff {} {} --format markdown",
    "diff {} {} --json",
    "html {} -",
    "html {} - --profile {}",
    "profile {} --from {}",
    "activations {} --against {} --json",
    "activations {} --inputs {}",
]


@pytest.mark.parametrize("name", ["m.tflite", "junk", "absent"])
@pytest.mark.parametrize("line", LINES)
def test_no_secret_is_shown(line, name, server, cli):
    server.files = {"/m.tflite": A, "/junk": b"junk"}
    url = server.url.replace("//", "//me:s3cr3t@") + f"/{name}?sig=s3cr3t#s3cr3t"
    result = cli(*line.replace("{}", url).split())
    assert "s3cr3t" not in result.stdout + result.stderr


@pytest.mark.parametrize("password", ["s3cr3t/x", "s3cr3t?x", "s3cr3t#x"])
def test_nor_is_a_password_that_breaks_the_url(password, server, cli):
    result = cli("check", server.url.replace("//", f"//me:{password}@"), "--json")
    assert (result.returncode, "s3cr3t" in result.stdout + result.stderr) == (2, False)


@pytest.mark.parametrize("start", ["s3://me:s3cr3t@", "git+ssh://me:s3cr3t@", " https://"])
def test_nor_is_one_in_a_url_that_is_taken_for_a_path(start, cli):
    result = cli("summary", f"{start}127.0.0.1/m.tflite?sig=s3cr3t")
    assert ("/m.tflite" in result.stderr, "s3cr3t" in result.stderr) == (True, False)


def test_nor_is_one_in_the_name_of_a_file_object(server):
    file = io.BytesIO(b"junk")
    file.name = f"{server.url}/m.tflite?sig=s3cr3t"
    with pytest.raises(tfa.ModelError, match=r"/m\.tflite is"):
        tfa.load(file)


def test_nor_is_one_logged_while_the_programs_own_requests_are(server, caplog):
    server.files["/m.tflite"] = A
    with caplog.at_level(logging.INFO):
        tfa.load(f"{server.url}/m.tflite?sig=s3cr3t")
        httpx2.get(f"{server.url}/m.tflite?own")
    assert ("?own" in caplog.text, "s3cr3t" in caplog.text) == (True, False)


def test_nor_is_one_in_the_analyzers_heading(server, capsys):
    server.files["/m.tflite"] = A
    tfa.Analyzer.analyze(f"{server.url}/m.tflite?sig=s3cr3t")
    assert capsys.readouterr().out.startswith(f"=== {server.url}/m.tflite ===")


def constant_of(model):
    return model.subgraphs[0].tensors[1].numpy()


@pytest.mark.parametrize("name", ["w.bin", "sub/w 1.bin", "%2e%2e/w?x#y"])
def test_external_weights_are_beside_the_model(name, server, hub, storage):
    files = {"/in/m.tflite": with_weights_in(name), f"/in/{name}": WEIGHTS.tobytes()}
    server.files = storage.files = files
    for url in (f"{server.url}/in/m.tflite", "hf://owner/repo/in/m.tflite"):
        assert np.array_equal(constant_of(tfa.load(url)), WEIGHTS)
    assert hub.seen[-1].path == f"/owner/repo/resolve/{COMMIT}/in/{name}"


@pytest.mark.parametrize(
    "name",
    ["w.bin", "../w.bin", "{path}", "file://{path}", "{other}/w.bin", "//{host}/w.bin", "away"],
)
def test_external_weights_lead_nowhere_else(name, server, storage, save, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = save(WEIGHTS.tobytes(), "w.bin")
    name = name.format(path=path, other=storage.url, host=storage.url.removeprefix("http://"))
    server.files = storage.files = {"/in/m.tflite": with_weights_in(name), "/w.bin": path}
    away = {"Location": f"{storage.url}/w.bin"}
    server.before = lambda handler: handler.file == "/in/away" and handler.answer(302, away)
    model = tfa.load(f"{server.url}/in/m.tflite")
    assert [finding.code.startswith("external-") for finding in model.verify()] == [True]
    with pytest.raises(ValueError, match="was not read"):
        constant_of(model)
    assert storage.seen == []
    assert all(each.path.startswith("/in/") for each in server.seen)
