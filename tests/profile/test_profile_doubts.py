"""Captures that contradict themselves, or end in mid-line."""

import random

import numpy as np
import pytest

import tflite_analyzer as tfa
from support import corpus
from support.profiles import EVENTS, TOTALS, dense_chain, table
from tflite_analyzer._profile.events import ProfileEvent, write_events
from tflite_analyzer._profile.read import read_profile

KINDS = ["FULLY_CONNECTED", "CUMSUM", "FULLY_CONNECTED", "TANH"]
TIMES = [45222, 139750, 26543, 163]


def profile(text):
    return tfa.load(dense_chain()).profile(text.encode())


def took(ticks=TIMES, per_second=10**6):
    ms = [int(np.float32(1000) * np.float32(each) / np.float32(per_second)) for each in ticks]
    rows = zip(KINDS, ticks, ms, strict=True)
    return "".join("{} took {} ticks ({} ms).\n".format(*row) for row in rows)


@pytest.mark.parametrize(
    "damage", [("139750", "13975"), ("139750", "1397500"), ("139 ms", "19 ms")]
)
def test_ticks_that_contradict_their_milliseconds_spoil_their_run(damage):
    bad = took().replace(*damage)
    with pytest.raises(tfa.ProfileError, match=r'damaged capture: in "CUMSUM took .* contradict'):
        profile(bad)
    data = profile(took() + bad)
    assert (data["runs"], data["total_ticks"]) == (1, sum(TIMES))
    assert data["notes"][0].startswith('Left out 1 run: in "CUMSUM took')


def test_of_two_lines_that_disagree_neither_is_believed():
    run = took([5, 15000, 5, 5])
    with pytest.raises(tfa.ProfileError, match="contradict"):
        profile(run + run.replace("15000", "1500"))


@pytest.mark.parametrize("per_second", [1000, 32768, 10**6, 25 * 10**6, 480 * 10**6])
def test_no_real_clock_is_a_contradiction(per_second):
    rng = random.Random(1)
    runs = [[rng.getrandbits(rng.randint(1, 31)) for _ in KINDS] for _ in range(100)]
    runs += [[per_second * n + step for n in range(1, 5)] for step in (-1, 0, 1)]
    assert profile("".join(took(run, per_second) for run in runs))["runs"] == len(runs)


def test_a_last_row_without_a_line_end_is_read_and_named():
    rows = [f"{i},{kind},{time}" for i, (kind, time) in enumerate(zip(KINDS, TIMES, strict=True))]
    text = "\n".join([EVENTS.splitlines()[0], *rows])
    data = profile(text)
    assert data["total_ticks"] == sum(TIMES)
    assert '"3,TANH,163", has no line end' in data["notes"][0]
    for end in ["\n", "\r", "\r\n", "\ndone", f"\n{rows[0]}"]:
        assert "line end" not in str(profile(text + end)["notes"])
    assert profile(took().rstrip(".\n")) == profile(took())


def test_totals_by_type_are_held_against_their_sum():
    def notes(text):
        return " ".join(read_profile(text.encode()).notes)

    assert notes(TOTALS) == notes(TOTALS.rstrip()) == ""
    assert "add up to 40 ticks, and the total says 4." in notes(TOTALS[:-2])
    assert "add up to 90 ticks, and the total says 40." in notes(TOTALS.replace("30", "80"))
    assert '"ethos-u, 1", has no line end' in notes(TOTALS.partition('0\n"total')[0])


def benchmark(csv):
    names = [f"[block{i // 2}/op{i}]:{i}" for i in range(4)]
    return table([(*row, 1) for row in zip(KINDS, names, TIMES, strict=True)], csv=csv)


@pytest.mark.parametrize("csv", [False, True])
@pytest.mark.parametrize(
    "damage", [("139.75", "19.75"), ("66.0", "6.0"), ("avg=211678", "avg=21678")]
)
def test_a_table_that_contradicts_itself_gives_the_times_that_agree(csv, damage):
    assert profile(benchmark(csv))["notes"] == []
    data = profile(benchmark(csv).replace(*damage))
    assert data["total_us"] == pytest.approx(sum(TIMES), rel=1e-5)
    assert "contradicts itself" in data["notes"][0]


@pytest.mark.parametrize("csv", [False, True])
def test_a_table_cut_anywhere_is_never_wrong_or_blamed_on_the_model_alone(csv):
    model, text = tfa.load(dense_chain()), benchmark(csv)
    for size in range(text.index("TANH"), len(text)):
        try:
            data = model.profile(text[:size].encode())
        except tfa.ProfileError as error:
            verdict = str(error)
        else:
            assert data["total_us"] == pytest.approx(sum(TIMES), rel=1e-5), size
            assert data["runs"] == 10 or "ends before" in data["notes"][0], size
            continue
        assert "not a profile of this model" not in verdict or "no line end" in verdict, size


def test_a_saved_run_that_ends_early_is_left_out():
    run = [
        ProfileEvent(kind, elapsed_time=10, event_type=2, event_metadata=i)
        for i, kind in enumerate(KINDS)
    ]
    data = profile(write_events([run, run, run[:2]]))
    assert (data["runs"], data["total_us"]) == (2, 40)
    assert data["notes"] == ["Left out the last run, which is cut short."]
    assert profile(write_events([run, run]).rstrip())["notes"] == []


def test_corpus_captures():
    model = tfa.load(corpus.model("tflm_person_detect"))
    with pytest.raises(tfa.ProfileError, match=r"13975 ticks \(139 ms\).* contradict"):
        model.profile(corpus.shared("cases/figures/lost_digit.log"))
    notes = model.profile(corpus.shared("cases/figures/cut_last_row.csv"))["notes"]
    assert '"30,SOFTMAX,16", has no line end' in notes[0]
