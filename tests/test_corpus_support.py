"""A partial corpus skips the tests that it cannot serve."""

import pytest

from support import corpus


@pytest.mark.parametrize(("is_required", "outcome"), [(False, pytest.skip), (True, pytest.fail)])
def test_a_missing_file(is_required, outcome, save, tmp_path, monkeypatch):
    present = save(b"", "present")
    monkeypatch.setattr(corpus, "SHARED", tmp_path)
    monkeypatch.setattr(corpus, "MODELS", [present])
    monkeypatch.setattr(corpus, "is_required", is_required)
    assert corpus.shared("present") == present
    with pytest.raises((pytest.skip.Exception, pytest.fail.Exception), match="absent") as raised:
        corpus.shared("absent")
    assert raised.type is outcome.Exception
