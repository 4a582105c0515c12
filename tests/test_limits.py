"""Input past a limit of docs/limits.md is refused by every command, within a memory cap."""

import numpy as np
import pytest

import expanding
import tflite_analyzer as tfa
from capped import MEMORY_CAP, needs_caps, run_capped
from test_containers import DEFLATED, MODEL_SECTION, A, litertlm_header, with_stated_size, zipped
from tflite_analyzer._cli import COMMANDS

OPERANDS = {"html": "{0} page.html", "extract": "{0} folder", "diff": "{0} {0}"}
REFERENCES = {
    **dict.fromkeys(["tensors", "constants", "ops", "op_codes", "inputs"], 100_000),
    **dict.fromkeys(["subgraphs", "signatures"], 50_000),
    **dict.fromkeys(["names", "scales", "op_names", "op_options", "named_results"], 500),
    **dict.fromkeys(["named_inputs", "scaled_inputs", "signed_names", "metadata"], 500),
}


def high_rank(rank=65):
    g = expanding.relu()
    g.tensor("x", [1] * rank)
    return g.build()


def nested_archives():
    data = A
    for _ in range(9):
        data = zipped({"a": data})
    return data


def shared_section():
    sections = [(MODEL_SECTION, "a", 1 << 16, 1 << 20)] * 100
    return (litertlm_header(sections).ljust(1 << 16, b"\0") + A).ljust(1 << 20, b"\0")


OTHERS = {
    "rank 65": high_rank,
    "more than 8 deep": nested_archives,
    "would inflate": lambda: with_stated_size(zipped({"a.tflite": A}, DEFLATED), (1 << 30) + 1),
    "10,000 members": lambda: zipped({str(i): b"" for i in range(10_001)}),
    "add up to more": shared_section,
}


def assert_all_refuse(data, reason, folder):
    (folder / "m").write_bytes(data)
    # Extract lists a member that it cannot read, and goes on.
    left_out = ["serve", *["extract"] * (reason == "would inflate")]
    lines = [f"{c} {OPERANDS.get(c, '{}').format('m')}" for c in COMMANDS if c not in left_out]
    for line, (status, message) in run_capped("RLIMIT_DATA", MEMORY_CAP, lines, folder).items():
        assert (status, reason in message) == (2, True), (line, message)
    assert [path.name for path in folder.iterdir()] == ["m"]


@needs_caps
@pytest.mark.parametrize("name", REFERENCES)
def test_one_thing_referred_to_too_often(name, tmp_path):
    share = getattr(expanding, name)
    assert tfa.load(expanding.build(share, 2)).summary()
    data = expanding.build(share, REFERENCES[name])
    assert_all_refuse(data, "refers to the same data so often", tmp_path)


@needs_caps
@pytest.mark.parametrize("reason", OTHERS)
def test_other_limits(reason, tmp_path):
    assert_all_refuse(OTHERS[reason](), reason, tmp_path)


def test_the_highest_rank_is_read():
    assert len(tfa.load(high_rank(64)).subgraphs[0].tensors[-1].shape) == 64


@needs_caps
@pytest.mark.parametrize(("name", "count"), [("readings", 200), ("sparse_constants", 20)])
def test_extract_does_not_fill_the_disk(name, count, tmp_path):
    (tmp_path / "m").write_bytes(expanding.build(getattr(expanding, name), count))
    line = "extract m folder --dequantize"
    status, message = run_capped("RLIMIT_DATA", MEMORY_CAP, [line], tmp_path)[line]
    assert (status, "expand past the limit" in message) == (2, True), message
    assert not (tmp_path / "folder").exists()


@needs_caps
def test_a_report_is_limited_by_the_size_of_the_input(tmp_path):
    g = expanding.relu()
    g.tensors[0].shape = [2**31 - 1] * 64
    g.operators[0].inputs = np.zeros(500_000, np.int32)
    (tmp_path / "m").write_bytes(g.build())
    line = "dump m --format mlir -o out"
    status, message = run_capped("RLIMIT_DATA", MEMORY_CAP, [line], tmp_path)[line]
    assert (status, "would give a report of over" in message) == (2, True), message
    assert [path.name for path in tmp_path.iterdir()] == ["m"]


def test_findings_do_not_repeat_a_long_op_name():
    answer = tfa.load(expanding.build(expanding.op_names, 2)).check("micro")
    assert 0 < max(len(finding["place"]) for finding in answer["findings"]) < 300
