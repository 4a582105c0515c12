"""Every request goes to a server of the test's own, with no token but the test's."""

import pytest

from support.file_server import FileServer


@pytest.fixture(autouse=True)
def _own_world(monkeypatch, tmp_path, hub):
    from huggingface_hub import constants

    from tflite_analyzer._sources.remote import http

    for name, value in {"no_proxy": "*", "HF_ENDPOINT": hub.url, "HF_HOME": tmp_path}.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.setenv("HF_TOKEN", "hf_secret")
    for name in ("HF_HUB_OFFLINE", "HF_HUB_DISABLE_IMPLICIT_TOKEN"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.setattr(constants, name, False)
    monkeypatch.setattr(constants, "ENDPOINT", hub.url)
    monkeypatch.setattr(http, "FIRST_PAUSE", 0.001)


@pytest.fixture
def server():
    with FileServer() as started:
        yield started


@pytest.fixture
def storage():
    with FileServer() as started:
        yield started


@pytest.fixture
def hub(storage):
    """Its repository owner/repo is gated, and has the files of `storage`."""
    with FileServer() as started:
        started.play_hub(storage, token="hf_secret")
        yield started
