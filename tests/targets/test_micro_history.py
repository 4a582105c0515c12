"""`micro:DATE`, and the oldest library that plain `micro` names."""

import pytest

import tflite_analyzer as tfa
from support import micro_history
from support.judges.old_micro import BUILDS, outputs_on, verdict

MODELS = {name: graph.build() for name, graph in micro_history.models()}
PER_CHANNEL = MODELS["dense int8 per channel"]
OK = "no known blocker"
# A build's name, and what its Python package does not register.
UNREGISTERED = {"2023-10-10": "matmul"}


def answer(data, target):
    return tfa.load(data).check(target)["targets"][0]


def severities(data, target):
    return [each["severity"] for each in tfa.load(data).check(target)["findings"]]


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("micro:2022-01", "wrong values"),
        ("micro:2024-04", "wrong values"),
        ("micro:cmsis-nn:2024-04", "wrong values"),
        ("micro:2024-05", "wrong values"),
        ("micro:2024-05-29", "blocked"),
        ("micro:2024-09", "blocked"),
        ("micro:2024-09-27", OK),
        ("micro:2024-10", OK),
        ("micro", OK),
    ],
)
def test_a_month_has_the_faults_of_any_of_its_days(target, expected):
    assert answer(PER_CHANNEL, target)["verdict"] == expected


@pytest.mark.parametrize(
    ("name", "date"),
    [
        ("dense int8", None),
        ("dense int8 per channel", "2024-09-27"),
        ("dense int16 per channel", "2025-03-17"),
        ("unbiased CONV_2D 512", None),
        ("unbiased CONV_2D 4096", "2026-06-16"),
        ("transpose_conv int8 RELU", "2026-02-10"),
        ("transpose_conv RELU by its range", None),
        ("resize [3, 3] [6, 5] centered", "2026-02-10"),
        ("resize [3, 3] [6, 9] centered", None),
        ("matmul int8 adj_x", "2026-04-09"),
    ],
)
def test_plain_micro_names_the_oldest_library_and_finds_nothing(name, date):
    assert answer(MODELS[name], "micro")["min_library"] == date
    assert severities(MODELS[name], "micro") == []
    assert severities(MODELS[name], f"micro:{date or '2023-10'}") == []


def test_a_sum_that_only_large_inputs_overflow_is_a_warning():
    data = MODELS["unbiased FULLY_CONNECTED 4096"]
    assert [severities(data, f"micro:{year}-01") for year in (2025, 2026)] == [[], ["warning"]]


@pytest.mark.parametrize("name", ["micro:2024", "micro:2024-13", "micro:2024-02-30", "gpu:2024-04"])
def test_a_bad_date_is_refused(name):
    with pytest.raises(ValueError, match="micro:2024-04"):
        tfa.load(PER_CHANNEL).check(name)


def test_the_command(cli, save):
    path = save(PER_CHANNEL)
    plain = cli("check", path, "--target", "micro")
    assert (plain.returncode, "Oldest library: 2024-09-27" in plain.stdout) == (0, True)
    dated = cli("check", path, "--target", "micro:2024-04", "--arena", "100000")
    assert dated.returncode == 1
    assert "--inexact" in dated.stdout
    assert "  micro: " not in dated.stdout  # --arena does not add the plain target


@pytest.mark.long
@pytest.mark.no_sanitizer
@pytest.mark.skipif(not BUILDS, reason="TFLITE_ANALYZER_OLD_MICRO names no old builds")
@pytest.mark.parametrize("build", BUILDS, ids=lambda build: build.name)
class TestOnOldBuilds:
    def test_verdicts(self, build):
        target, lacking = f"micro:{build.name}", UNREGISTERED.get(build.name)
        models = {name: data for name, data in MODELS.items() if name.split()[0] != lacking}
        runs = zip(
            models, *(outputs_on(each, models.values()) for each in (build, None)), strict=True
        )
        seen = {name: verdict(old, today) for name, old, (_, today) in runs}
        # The inputs are large enough to bring about what a warning says.
        said = {
            name: "wrong values"
            if severities(data, target) == ["warning"]
            else answer(data, target)["verdict"]
            for name, data in models.items()
        }
        assert said == seen

    @pytest.mark.parametrize("dtype", ["int8", "int16"])
    def test_what_fix_writes_runs_rightly(self, build, dtype, cli, save, tmp_path):
        data, out = MODELS[f"dense {dtype} per channel"], tmp_path / "out.tflite"
        target = f"micro:{build.name}"
        if answer(data, target)["verdict"] == OK:
            pytest.skip("this build needs no fix")
        assert cli("fix", save(data), out, "--inexact", "--target", target).returncode == 0
        [(error, [old])] = outputs_on(build, [out.read_bytes()])
        [(_, [right])] = outputs_on(None, [data])
        assert error is None
        # Coarser weights: one step of the output at 8 bits.
        assert abs(old.astype(int) - right).max() <= (1 if dtype == "int8" else 256)
