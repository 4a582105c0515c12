"""Serial captures as they come: cut, reset, garbled, or of another model."""

import random

import pytest

import tflite_analyzer as tfa
from support import corpus
from support.builder import GraphBuilder
from support.profiles import EVENTS, TOOK, TOTALS, loop, table
from tflite_analyzer._screens.profile import format_profile

RUN = ["ABS", "ABS", "TANH", "ABS", "TANH", "LOGISTIC", "ABS", "TANH", "RELU", "SOFTMAX"]
DAMAGED, OTHER = "is a damaged capture", "is not a profile of this model"


def chain(kinds):
    g = GraphBuilder()
    x = g.input("x", [1])
    for i, kind in enumerate(kinds):
        x = g.op(kind, [x], name=f"t{i}")
    g.output(x)
    return tfa.load(g.build())


def took(kinds, scale=1):
    return [f"{kind} took {(i + 1) * scale} ticks (0 ms)." for i, kind in enumerate(kinds)]


def numbered(kinds, scale=1):
    rows = [f"{i},{kind},{(i + 1) * scale}" for i, kind in enumerate(kinds)]
    return ['"Event","Tag","Ticks"', *rows]


def profile(lines, kinds=RUN):
    return chain(kinds).profile("\n".join([*lines, ""]).encode())


def ticks(data):
    return [op["avg_ticks"] for op in data["ops"]]


@pytest.mark.parametrize("text", [TOOK, EVENTS, TOTALS], ids=range(3))
def test_runs_are_averaged_without_the_setup(text):
    setup = TOTALS.replace("FULLY_CONNECTED", "tflite::GetModel").replace("ethos-u", "tflite::X")
    text = text.replace("ethos-u", "TANH")
    lines = [
        setup,
        text,
        "DecompressToBuffer took 3 ticks",
        text.replace("30", "50").replace("40", "60"),
    ]
    data = profile(lines, ["FULLY_CONNECTED", "TANH"])
    assert (ticks(data), data["runs"]) == ([40, 10], 2)


@pytest.mark.parametrize("form", [took, numbered])
@pytest.mark.parametrize("between", [[], ["loop"]])
def test_only_whole_runs_count_wherever_the_rest_is_cut(form, between):
    bad = form(RUN, 1000)
    for cut in range(1, len(RUN)):
        parts = [bad[-cut:], form(RUN), bad[:-cut], form(RUN, 3), bad[:-cut]]
        data = profile([line for part in parts for line in part + between])
        assert (data["runs"], ticks(data)) == (2, list(range(2, 22, 2)))
        rest = len(RUN) - cut
        assert data["notes"][0] == (
            f"Left out {cut + 2 * rest} events of runs that were cut short or damaged: "
            f"{cut} at the start, {rest} from event {cut + 10}, {rest} at the end."
        )


def test_runs_need_no_separator_and_may_have_other_output_in_them():
    lines = took(RUN) * 3
    noisy = [*lines[:4], "wifi up", *lines[4:10], "loop", *lines[10:]]
    assert profile(lines) == profile(noisy)
    assert (profile(lines)["runs"], len(profile(lines)["notes"])) == (3, 1)


@pytest.mark.parametrize("form", [took, numbered])
def test_a_lost_or_garbled_line_spoils_only_its_run(form):
    lines = form(RUN, 1000)
    for at in range(len(lines) - len(RUN), len(lines)):
        line = lines[at]
        for instead in ([], [line[:2] + "\ufffd" + line[3:]], [line[:3] + line[4:]], [line[:5]]):
            spoiled = [*lines[:at], *instead, *lines[at + 1 :]]
            with pytest.raises(tfa.ProfileError, match=DAMAGED):
                profile(spoiled)
            data = profile(form(RUN) + spoiled + form(RUN))
            assert (data["runs"], data["total_ticks"]) == (2, 55)


@pytest.mark.parametrize("form", [took, numbered])
def test_a_lost_stretch_is_never_blamed_on_the_model(form):
    model, text, rng = chain(RUN), "\n".join(form(RUN) * 2), random.Random(1)
    for _ in range(300):
        at = rng.randrange(len(text))
        try:
            verdict = model.profile((text[:at] + text[at + rng.randint(1, 60) :]).encode())["unit"]
        except tfa.ProfileError as error:
            verdict = str(error)
        assert verdict == "ticks" or DAMAGED in verdict


def test_no_whole_run_is_damage():
    lines, rng = took(RUN), random.Random(1)
    tasks = [iter(lines), iter(lines)]
    mixed = [next(tasks[i]) for i in rng.sample([0, 1] * 10, 20)]
    in_step = [line for line in lines for _ in range(2)]
    for capture in (lines[:6], lines[3:], lines[5:] + lines[:5], mixed, in_step, in_step * 3):
        with pytest.raises(tfa.ProfileError, match=DAMAGED):
            profile(capture)
    for capture in (lines[:6] * 2, numbered(RUN)[::2]):
        with pytest.raises(tfa.ProfileError, match=DAMAGED):
            profile(capture)


def test_spaces_around_commas():
    assert profile([line.replace(",", " , ") for line in numbered(RUN)]) == profile(took(RUN))


@pytest.mark.parametrize(
    "lines",
    [
        took([*RUN[:4], "MUL", *RUN[5:]]),
        took(["QUANTIZE", *RUN, "DEQUANTIZE"]),
        took(["ethos-u"]),
        took(sorted(RUN)),
        took(RUN[:4] + RUN[5:]) * 3,
        took(RUN[:4] * 3 + RUN),
        took([*RUN, "FlexErf"]),
        numbered([*RUN, "RELU"]),
        (took([*RUN, "RELU"]) * 4)[3:-2],
        numbered(RUN[:4] + RUN[5:]),
    ],
    ids=range(10),
)
def test_another_model_is_not_called_damage(lines):
    with pytest.raises(tfa.ProfileError, match=OTHER):
        profile(lines)


def test_a_model_that_repeats_itself_is_aligned_by_the_separators():
    kinds = ["ABS"] * 3
    run = took(kinds)
    data = profile([*run[1:], "loop", *run, "loop", *run[:1]], kinds)
    assert (ticks(data), data["runs"]) == ([1, 2, 3], 1)
    assert "taken to begin" in profile(run * 2, kinds)["notes"][0]
    with pytest.raises(tfa.ProfileError, match=DAMAGED):
        profile(run[1:] + run, kinds)
    with pytest.raises(tfa.ProfileError, match="its runs have 4 ops, and the model has 3"):
        profile([*took(["ABS"] * 4), "loop"] * 3, kinds)


def test_runs_of_a_loop_may_differ_in_length():
    short, long = ["WHILE", "LESS", "ADD"], ["WHILE", "LESS", "ADD", "LESS", "ADD"]
    lines = took(long[2:]) + took(long) + took(long[:2]) + took(short) + took(long[:1])
    data = tfa.load(loop()).profile("\n".join(lines).encode())
    assert (data["runs"], [op["calls"] for op in data["ops"]]) == (2, [1, 1, 1.5, 0.5])
    assert "Left out 6 events" in data["notes"][0]


def test_damaged_totals():
    kinds, whole = ["FULLY_CONNECTED", "TANH"], TOTALS.replace("ethos-u", "TANH")
    lost, cut = whole.replace("TANH, 10\n", ""), whole.partition("TANH")[0]
    data = profile([lost, whole, cut], kinds)
    assert (ticks(data), data["notes"][0][:17]) == ([30, 10], "Left out 2 tables")
    for text in (lost, cut, whole.replace("FULLY", "FLY")):
        with pytest.raises(tfa.ProfileError, match=DAMAGED):
            profile([text], kinds)


def test_a_garbled_row_of_the_benchmark_is_damage():
    for kind, verdict in [("LOGI\ufffdTIC", DAMAGED), ("STIC", DAMAGED), ("LOG", OTHER)]:
        with pytest.raises(tfa.ProfileError, match=verdict):
            profile([table([(kind, "[t0]:0", 5, 1)])], ["LOGISTIC"])


def test_all_zeros_are_explained():
    screen = format_profile(profile(took(RUN, 0)))
    assert "GetCurrentTimeTicks" in screen
    assert max(map(len, screen.splitlines())) <= 100


@pytest.mark.parametrize(
    ("name", "runs"),
    [("3runs_nosep", 3), ("midstart_nosep", 3), ("one_whole_cut", 1), ("reset", 3)],
)
def test_corpus_captures(name, runs):
    model = tfa.load(corpus.model("tflm_person_detect"))
    data = model.profile(corpus.shared(f"cases/captures/micro_{name}.log"))
    clean = model.profile(corpus.shared("profiles/public.tflm_generic_benchmark.log"))
    assert (data["runs"], ticks(data)) == (runs, ticks(clean))


def test_corpus_logcat():
    model = tfa.load(corpus.shared("profiles/micro_speech_quantized.tflite"))
    clean = model.profile(corpus.shared("profiles/micro_speech_quantized.xnnpack.profile.log"))
    assert model.profile(corpus.shared("cases/captures/logcat_epoch.log")) == clean
