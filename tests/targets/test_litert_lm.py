"""The target litert-lm, against the real engine."""

import json
import re

import pytest

import tflite_analyzer as tfa
from support.containers import MODEL_SECTION, A, B, litertlm, zipped
from support.engine_bundles import Parts, embedder, task, task_files
from support.engine_changes import CHANGES, EMBEDDER, MISSED, packed, renamed
from support.judges.litert_lm_engine import refusals
from support.llm_bundles import field, metadata, token

TARGET = "litert-lm"
QUICK = [
    "sound",
    "plain model",
    "no tokenizer",
    "no metadata",
    "no decode",
    "no embedder",
    "task with stop ids",
]


def findings(data, targets=TARGET):
    return tfa.load_bundle(data).check(targets)["findings"]


def errors(data):
    return [each for each in findings(data) if each["severity"] == "error" and each["target"]]


@pytest.mark.parametrize("name", CHANGES)
def test_each_change_gets_its_verdict(name):
    code, data = CHANGES[name]
    verdicts = {each["verdict"] for each in tfa.load_bundle(data).check(TARGET)["targets"]}

    assert {each["code"] for each in errors(data)} == ({code} if code else set())
    assert ("blocked" in verdicts) == bool(code)


@pytest.mark.parametrize(
    "names", [QUICK, pytest.param(list(CHANGES), marks=pytest.mark.long)], ids=["some", "all"]
)
def test_the_engine_refuses_what_is_blocked_in_the_words_that_we_quote(names):
    bundles = [CHANGES[name][1] for name in names]
    for name, data, log in zip(names, bundles, refusals(bundles), strict=True):
        found = errors(data)
        assert bool(found) == (log is not None), (name, log)
        quotes = [quote for each in found for quote in re.findall('says "(.*)"$', each["message"])]
        assert not quotes or any(quote in log for quote in quotes), (name, quotes, log)


def test_what_we_miss_is_still_so():
    assert all(refusals(MISSED.values()))
    assert [name for name, data in MISSED.items() if errors(data)] == []


@pytest.mark.parametrize(
    "name",
    [
        "no tokenizer",
        "no metadata",
        "no stop token",
        "no main model",
        "no decode",
        "no embedder",
        "task without tokenizer",
    ],
)
def test_plain_check_warns_of_a_missing_part(name, cli, save):
    code, data = CHANGES[name]

    assert {(each["code"], each["severity"]) for each in findings(data, ())} == {(code, "warning")}
    assert {each["severity"] for each in findings(data) if each["code"] == code} == {"error"}
    result = cli("check", save(data, "a.litertlm"))
    assert (result.returncode, f"warning[{code}]" in result.stdout) == (0, True)


@pytest.mark.parametrize(
    "data",
    [
        A,
        zipped({"a.tflite": A, "b.tflite": B}),
        litertlm((MODEL_SECTION, "tf_lite_text_encoder", A)),
        packed(),
    ],
    ids=["model", "zip", "encoder", "sound"],
)
def test_plain_check_asks_no_parts_of_anything_else(data):
    assert findings(data, ()) == []


@pytest.mark.parametrize(
    "tokenizer", [Parts.tokenizer, None, (4, b"\xff\xff")], ids=["sound", "none", "damaged"]
)
def test_every_door_gives_one_answer(tokenizer, cli, save):
    data = renamed({}, embedded=True, more=[EMBEDDER], tokenizer=tokenizer)
    path, main = save(data, "a.litertlm"), "tf_lite_prefill_decode.tflite"
    is_sound = tokenizer == Parts.tokenizer
    buffer = bytearray(data)
    model = tfa.load(buffer, member=main)
    buffer.clear()
    command = ["check", path, "--target", TARGET]

    answers = [
        model.check(TARGET),
        tfa.load_bundle(path).main.load().check(TARGET),
        tfa.load_bundle(path).check(TARGET),
        json.loads(cli(*command, "--json").stdout),
        json.loads(cli(*command, "--json", "--member", main).stdout),
    ]

    [(verdict, _)] = {
        (each["targets"][0]["verdict"], each["targets"][0]["first_cause"]) for each in answers
    }
    assert verdict == ("no known blocker" if is_sound else "blocked")
    assert cli(*command).returncode == int(not is_sound)
    assert ("okenizer" not in cli("dump", *command[1:], "--member", main).stdout) == is_sound


def test_each_bundle_in_an_app_is_judged_alone():
    app = zipped({"assets/a.task": task(), "assets/b.litertlm": packed(tokenizer=None)})

    for targets in (TARGET, ()):
        assert [(each["code"], each["place"]) for each in findings(app, targets)] == [
            ("litert-lm-tokenizer", "assets/b.litertlm")
        ]


@pytest.mark.parametrize(
    "about",
    [{"backend_constraint": "gpu"}, "tf_lite_artisan_text_decoder"],
    ids=["constraint", "type"],
)
def test_a_bundle_for_another_backend_says_so(about):
    data = packed(about_main=about)

    assert [(each["code"], each["severity"]) for each in findings(data)] == [
        ("litert-lm-backend", "warning")
    ]


def test_signatures_for_an_npu_are_not_judged():
    data = renamed({"input_pos": None}, more=[(MODEL_SECTION, "tf_lite_aux", embedder())])

    assert findings(data) == []
    assert "not checked" in tfa.load_bundle(data).check(TARGET)["targets"][0]["hint"]


@pytest.mark.parametrize(
    "data",
    [packed(main=None), zipped({k: v for k, v in task_files().items() if "TF_LITE" not in k})],
    ids=["litertlm", "task"],
)
def test_a_bundle_with_no_model_is_told_what_to_add(data, cli, save):
    result = cli("check", save(data), "--target", TARGET)

    assert (result.returncode, "tf_lite_prefill_decode" in result.stderr.lower()) == (2, True)


def test_it_is_not_among_all():
    assert TARGET not in [each["target"] for each in tfa.load(A).check("all")["targets"]]


def test_fix_says_what_to_do_instead(cli, save, tmp_path):
    data, output = renamed({}, embedded=True, more=[EMBEDDER]), tmp_path / "out.tflite"

    result = cli("fix", save(data, "a.litertlm"), output, "--target", TARGET)
    with pytest.raises(ValueError, match="pack the bundle again"):
        tfa.load(A).fix(output, TARGET)

    assert (result.returncode, "pack the bundle again" in result.stderr) == (2, True)
    assert not output.exists()


@pytest.mark.parametrize(
    ("stored", "key", "value"),
    [
        (
            field(6, "<bos>") + field(18, b"\1\x6a"),
            "stop_tokens",
            [{"ids": [1], "text": None}, {"ids": [106], "text": None}],
        ),
        (
            field(5, "a") + field(18, 7),
            "stop_tokens",
            [{"ids": None, "text": "a"}, {"ids": [7], "text": None}],
        ),
        (field(6, "<bos>"), "start_token", {"ids": None, "text": "<bos>"}),
        (field(2, 16) + field(4, 2), "start_token", {"ids": [2], "text": None}),
        (field(18, 7) + field(20, b"\3\4"), "suppress_tokens", [3, 4]),
        (
            field(19, field(1, "n") + field(2, "<") + field(3, ">")),
            "channels",
            [{"name": "n", "start": "<", "end": ">"}],
        ),
        (field(1, token(2)) + metadata(stops=[3], most=9), "max_num_tokens", 9),
    ],
)
def test_a_task_holds_either_kind_of_metadata(stored, key, value):
    answer = tfa.load_bundle(zipped(task_files() | {"METADATA": stored})).metadata()

    assert answer["llm_metadata"][key] == value
