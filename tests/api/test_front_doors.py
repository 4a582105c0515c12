"""The command, Python and the page give one answer, for damaged bundles too."""

import json
import re

import pytest

import tflite_analyzer as tfa
from support.containers import DEFLATED, MODEL_SECTION, STORED, A, B, litertlm, zipped
from support.llm_bundles import MAIN, METADATA, bundle, metadata, task

WITH_MAIN = {
    "plain model": A,
    "one model among other files": zipped({"m.tflite": A, "classes.dex": b"x" * 999}),
    "one-model bundle": litertlm((METADATA, {}, metadata()), (MODEL_SECTION, "", MAIN)),
    "one-model task": task(metadata(most=21)),
    "with an embedder": bundle(),
    "damaged metadata": bundle(meta=metadata()[:-1]),
    "damaged embedder": litertlm(
        (MODEL_SECTION, "tf_lite_embedder", A[:40]), (MODEL_SECTION, "", MAIN)
    ),
}
PEERS = {
    "two models": zipped({"a.tflite": A, "b.tflite": B}, method=DEFLATED),
    "one truncated": zipped({"a.tflite": A, "b.tflite": B[:40]}, method=STORED),
}
READABLE = WITH_MAIN | PEERS
DAMAGED_MAIN = bundle(main=MAIN[:40])


def page_data(path):
    found = re.findall(
        r'<script type="application/json" id="([^"]+)">(.*?)</script>', tfa.create_html(path), re.S
    )
    return {name: json.loads(text) for name, text in found}


@pytest.mark.parametrize("question", ["summary", "size", "metadata"])
@pytest.mark.parametrize("name", READABLE)
def test_the_command_prints_what_python_returns(name, question, cli, save):
    path = save(READABLE[name])
    answer = getattr(tfa.load_bundle(path), question)()
    assert json.loads(cli(question, path, "--json").stdout) == answer
    assert ("Members" in cli(question, path).stdout) == ("members" in answer)


@pytest.mark.parametrize("name", [*READABLE, "damaged main"])
def test_check_finds_the_same_in_both(name, cli, save):
    path = save(READABLE.get(name, DAMAGED_MAIN))
    answer = tfa.load_bundle(path).check("litert")
    printed = json.loads(cli("check", path, "--target", "litert", "--json").stdout)
    for key, fields in (("findings", ("code", "place", "message")), ("targets", ("verdict",))):
        ours, theirs = ([[row[f] for f in fields] for row in it[key]] for it in (answer, printed))
        assert ours == theirs
    assert answer["targets"]


@pytest.mark.parametrize("name", WITH_MAIN)
def test_the_page_opens_on_the_summary(name, save):
    path = save(WITH_MAIN[name])
    summary, data = tfa.load_bundle(path).summary(), page_data(path)
    whole = data["page"]["bundle"] or {"main": 0, "summary": {}}
    shown = data[f"model-{whole['main']}"]["summary"] | whole["summary"]
    for key in summary.keys() - {"main", "members", "findings"}:
        assert shown[key] == summary[key], key
    assert [f["code"] for f in shown["findings"]] == [f["code"] for f in summary["findings"]]


@pytest.mark.parametrize("name", [*PEERS, "with an embedder", "damaged embedder"])
def test_the_page_shows_each_member_as_the_answers_do(name, save):
    path = save(READABLE[name])
    whole, data = tfa.load_bundle(path), page_data(path)
    entries = zip(whole.summary()["members"], whole.size()["members"], strict=True)
    models = [(summary, size) for summary, size in entries if summary["kind"] == "model"]
    for i, (shown, (entry, size)) in enumerate(zip(data["page"]["members"], models, strict=True)):
        assert (shown["name"], shown["bytes"]) == (entry["name"], entry["bytes"])
        if entry["unreadable"]:
            assert entry["unreadable"].endswith(shown["error"])
            continue
        assert data[f"model-{i}"]["summary"] == entry["summary"]
        parts = [each["name"] for each in data[f"model-{i}"]["size"]["children"]]
        assert parts == list(size["size"]["parts"])


@pytest.mark.parametrize("name", ["one-model bundle", "one-model task"])
def test_a_bundle_of_one_model_has_the_size_of_its_file(name):
    whole = tfa.load_bundle(WITH_MAIN[name])
    assert whole.summary()["total_bytes"] == len(WITH_MAIN[name]) > whole.main.nbytes
    assert sum(whole.size()["parts"].values()) == len(WITH_MAIN[name])


@pytest.mark.parametrize("question", ["summary", "size", "metadata"])
def test_a_damaged_main_model_is_refused_alike(question, cli, save):
    path = save(DAMAGED_MAIN)
    with pytest.raises(tfa.ModelError) as refusal:
        getattr(tfa.load_bundle(path), question)()
    result = cli(question, path, "--json")
    assert (result.returncode, result.stdout) == (2, "")
    assert str(refusal.value) in result.stderr
    page = page_data(path)["page"]
    assert page["bundle"] is None
    assert str(refusal.value).endswith(page["members"][1]["error"])


def test_the_summary_reads_no_tokenizer(monkeypatch):
    monkeypatch.setattr("tflite_analyzer._model.container.count_tokens", None)
    assert tfa.load_bundle(bundle()).summary()["llm"]
