"""A container as one thing: its summary, size, metadata, checks and diff."""

import json
import random

import pytest

import tflite_analyzer as tfa
from support import corpus
from support.containers import DEFLATED, MODEL_SECTION, STORED, A, B, litertlm, zipped
from support.decoders import Decoder
from support.llm_bundles import (
    EMBEDDER,
    MAIN,
    METADATA,
    SENTENCEPIECE,
    bundle,
    compressed,
    field,
    hugging_face,
    metadata,
    sentencepiece,
    task,
    token,
)


def findings(data):
    return [(f["severity"], f["code"]) for f in tfa.load_bundle(data).check()["findings"]]


def test_the_embedder_counts_as_if_it_were_inside():
    data = bundle()
    summary = tfa.load_bundle(data).summary()
    inside = tfa.load(Decoder(embedding="untied", vocabulary=64).build()).summary()
    assert summary["parameters"] == inside["parameters"] > tfa.load(MAIN).summary()["parameters"]
    for key in ("bytes_per_token", "recipe", "vocabulary"):
        assert summary["llm"][key] == inside["llm"][key]
    assert summary.keys() == inside.keys() | {"main", "members"}
    assert (summary["main"], summary["total_bytes"]) == ("tf_lite_prefill_decode.tflite", len(data))
    assert summary["members"][2]["summary"] == tfa.load(EMBEDDER).summary()


def test_members():
    whole = tfa.load_bundle(bundle())
    assert [(each.kind, each.role) for each in whole.members] == [
        ("llm_metadata", None),
        ("tokenizer", None),
        ("model", "embedder"),
        ("model", "prefill_decode"),
    ]
    assert (whole.main.read(), whole.main.nbytes) == (MAIN, len(MAIN))
    assert whole.main.load().summary() == tfa.load(MAIN).summary()
    with pytest.raises(tfa.ModelError, match="holds 2 models"):
        tfa.load(bundle())


def test_peers_have_no_main_model_and_a_broken_one_is_a_finding():
    summary = tfa.load_bundle(
        zipped({"a.tflite": A, "b.tflite": b"junk", "METADATA": b"?"})
    ).summary()
    assert summary.keys() == {"total_bytes", "findings", "main", "members"}
    assert summary["main"] is None
    assert [each["kind"] for each in summary["members"]] == ["model", "model", "file"]
    assert [(f["code"], f["place"]) for f in summary["findings"]] == [("bundle-member", "b.tflite")]


@pytest.mark.parametrize("question", ["summary", "size", "metadata"])
def test_one_model_answers_as_itself(question):
    expected = getattr(tfa.load(A), question)()
    for data in (A, zipped({"m": A, "classes.dex": b"x"}), litertlm((MODEL_SECTION, "", A))):
        assert getattr(tfa.load_bundle(data), question)() == expected


@pytest.mark.parametrize("method", [STORED, DEFLATED])
def test_the_parts_add_up_to_the_file(method):
    data = zipped({"m.tflite": MAIN, "in.litertlm": bundle(), "t.txt": b"a" * 999}, method)
    size = tfa.load_bundle(data).size()
    assert sum(size["parts"].values()) == size["total_bytes"] == len(data)
    assert min(size["parts"].values()) > 0
    assert size["parts"].get("tokenizer") == (len(hugging_face()) if method == STORED else None)


def test_llm_metadata_is_decoded():
    more = field(1, token(2)) + field(3, field(2, field(1, "<m>") + field(2, "</m>")))
    more += field(4, field(1, 2) + field(2, 40) + field(3, 0.95) + field(5, -1))
    more += field(6, field(5, b"")) + field(11, 0) + field(99, "newer than us")
    data = tfa.load_bundle(bundle(metadata(more=more))).metadata()
    assert {
        key: value for key, value in data["llm_metadata"].items() if value not in (None, [])
    } == {
        "family": "qwen3",
        "max_num_tokens": 20,
        "start_token": {"ids": [2], "text": None},
        "stop_tokens": [{"ids": [63], "text": None}, {"ids": None, "text": "<eos>"}],
        "prompt_templates": {"model": {"prefix": "<m>", "suffix": "</m>"}},
        "jinja_prompt_template": "{{ x }}",
        "sampler": {"type": "TOP_P", "k": 40, "p": 0.95, "temperature": 0, "seed": -1},
        "supports_thinking": False,
    }
    assert (data["tokenizer"]["tokens"], data["tokenizer"]["bytes"]) == (64, len(hugging_face()))
    assert data["members"][3]["backend_constraint"] == ["cpu", "gpu"]


def test_a_task_bundle_holds_either_message():
    older = field(6, "<s>") + field(5, "</s>") + field(8, field(2, "Q:") + field(3, "A:"))
    data = tfa.load_bundle(task(older)).metadata()
    assert data["llm_metadata"]["stop_tokens"] == [{"ids": None, "text": "</s>"}]
    assert data["llm_metadata"]["prompt_templates"] == {"user": {"prefix": "Q:", "suffix": "A:"}}
    assert (data["tokenizer"]["algorithm"], data["tokenizer"]["tokens"]) == ("BPE", 64)
    assert findings(task(metadata(most=21), tokens=65)) == [
        ("error", "bundle-max-tokens"),
        ("error", "bundle-tokenizer"),
    ]


CHECKS = {
    "sound": ({}, None),
    "stop token": ({"meta": metadata(stops=[64])}, ("error", "bundle-token")),
    "negative stop token": ({"meta": metadata(stops=[-2])}, ("error", "bundle-token")),
    "start token": ({"meta": metadata(more=field(1, token(64)))}, ("error", "bundle-token")),
    "past the cache": ({"meta": metadata(most=21)}, ("error", "bundle-max-tokens")),
    "less than the cache": ({"meta": metadata(most=19)}, None),
    "large tokenizer": ({"tokenizer": hugging_face(65, 0)}, ("error", "bundle-tokenizer")),
    "added tokens": ({"tokenizer": hugging_face(64, 1)}, ("warning", "bundle-tokenizer")),
    "padded vocabulary": ({"tokenizer": hugging_face(58, 0)}, None),
    "small tokenizer": ({"tokenizer": hugging_face(30, 0)}, ("warning", "bundle-tokenizer")),
    "cut metadata": ({"meta": metadata()[:-1]}, ("error", "bundle-member")),
    "cut tokenizer": ({"tokenizer": hugging_face()[:-5]}, ("error", "bundle-member")),
    "deep tokenizer": ({"tokenizer": compressed(b"[" * 99_999)}, ("error", "bundle-member")),
    "many values": ({"tokenizer": compressed(b"," * 4_000_001)}, ("warning", "bundle-member")),
}


@pytest.mark.parametrize("name", CHECKS)
def test_check(name, cli, save):
    changes, expected = CHECKS[name]
    path = save(bundle(**changes), "x.litertlm")
    assert findings(path) == ([expected] if expected else [])
    result = cli("check", path, "--json")
    assert result.returncode == (expected is not None and expected[0] == "error")
    assert [(f["severity"], f["code"]) for f in json.loads(result.stdout)["findings"]] == findings(
        path
    )
    assert ("[bundle-" in cli("check", path).stdout) == bool(expected)


def test_too_many_tokens_is_not_said_to_stop_every_prompt():
    [finding] = tfa.load_bundle(bundle(meta=metadata(most=21))).check()["findings"]
    assert finding["message"].endswith("so only a conversation that fits in those can run")


def test_inflation_is_limited(monkeypatch):
    monkeypatch.setattr("tflite_analyzer._bundle.tokenizer._MAX_BYTES", 1000)
    assert findings(bundle(tokenizer=compressed(b" " * 1001))) == [("warning", "bundle-member")]


DIFFERENCES = {
    "max_num_tokens": {"meta": metadata(most=10)},
    "stop_tokens": {"meta": metadata(stops=[63])},
    "jinja_prompt_template": {"meta": metadata(template="{{ y }}")},
    "tokens": {"tokenizer": hugging_face(61)},
    "backend_constraint": {"backend": "npu"},
    "content": {"tokenizer": hugging_face(prefix="u")},
}


@pytest.mark.parametrize("name", DIFFERENCES)
def test_diff_names_what_changed(name, cli, save):
    old, new = save(bundle(), "old"), save(bundle(**DIFFERENCES[name]), "new")
    data = tfa.diff(old, tfa.load_bundle(new))
    assert [detail["field"] for each in data["changes"] for detail in each["details"]] == [name]
    result = cli("diff", old, new)
    assert (result.returncode, f" {name}: " in result.stdout) == (1, True)
    assert json.loads(cli("diff", old, new, "--json").stdout) == data


def test_diff_ignores_what_each_build_changes():
    rebuilt = bundle(metadata(stops=["<eos>", 63]), hugging_face(level=1), uuid="2")
    assert not tfa.diff(bundle(), rebuilt, weights=True)["differs"]


def test_diff_sees_undecoded_fields_members_and_every_model():
    assert tfa.diff(bundle(), bundle(metadata(more=field(99, 1))))["differs"]
    assert tfa.diff(task(metadata()), task(metadata(most=9)))["differs"]
    with_aux = [bundle(more=[(MODEL_SECTION, "tf_lite_aux", each)]) for each in (A, EMBEDDER)]
    assert [each["kind"] for each in tfa.diff(bundle(), with_aux[0])["changes"]] == ["added"]
    data = tfa.diff(*with_aux)
    assert data["differs"]
    assert [each["diff"]["differs"] for each in data["members"]] == [False, False, True]


@pytest.mark.parametrize("question", ["summary", "size", "metadata"])
def test_commands_give_the_same_and_keep_text_as_text(question, cli, save):
    odd = "\x1b[2J" + "long" * 99
    for data in (bundle(metadata([odd], template=odd), backend=odd), zipped({odd: A, "b": B})):
        path = save(data)
        answer = getattr(tfa.load_bundle(data), question)()
        assert json.loads(cli(question, path, "--json").stdout) == answer
        screen = cli(question, path).stdout
        assert "Members" in screen
        assert "\x1b" not in screen
        assert max(map(len, screen.splitlines())) <= 100


def test_damaged_metadata_and_tokenizers_raise_nothing():
    rng, noticed = random.Random(1), 0
    for _ in range(150):
        parts = [bytearray(metadata(more=field(4, field(3, 0.5)))), bytearray(sentencepiece(3))]
        for part in parts:
            part[rng.randrange(len(part))] = rng.randrange(256)
        sections = zip(
            (METADATA, SENTENCEPIECE, MODEL_SECTION), ("", "", ""), [*parts, A], strict=True
        )
        noticed += bool(tfa.load_bundle(litertlm(*sections)).metadata()["findings"])
    assert noticed > 30


@pytest.mark.parametrize("name", ["qwen3", "qwen3_external"])
def test_real_exports(name):
    whole = tfa.load_bundle(corpus.shared(f"cases/bundles/{name}.litertlm"))
    data = whole.metadata()
    trained, untrained = 74_192, 10  # 6 rotary frequencies and 4 scalars are constants too
    assert whole.summary()["parameters"] == trained + untrained
    assert [t["ids"] for t in data["llm_metadata"]["stop_tokens"] if t["ids"]] == [[308], [310]]
    assert (data["llm_metadata"]["max_num_tokens"], data["tokenizer"]["tokens"]) == (76, 311)
    assert whole.check()["findings"] == []
    assert whole.size()["external_tensors"] == 0  # a weights section is in the file
