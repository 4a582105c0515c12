"""Input past a limit of docs/limits.md is refused by every command, within a memory cap."""

import numpy as np
import pytest
from flatbuffers import flexbuffers

import tflite_analyzer as tfa
from support import expanding
from support.builder import sparse_rows
from support.capped import MEMORY_CAP, needs_caps, run_capped
from support.containers import DEFLATED, MODEL_SECTION, A, litertlm_header, with_stated_size, zipped
from tflite_analyzer._cli import COMMANDS

OPERANDS = {
    "html": "{0} page.html",
    "extract": "{0} folder",
    "diff": "{0} {0}",
    "fix": "{0} out --target gpu",
    "edit": "{0} out --shrink",
}
REFERENCES = {
    **dict.fromkeys(["tensors", "constants", "ops", "op_codes", "inputs"], 100_000),
    **dict.fromkeys(["subgraphs", "signatures"], 50_000),
    **dict.fromkeys(["names", "scales", "op_names", "op_options", "named_results"], 500),
    **dict.fromkeys(["named_inputs", "scaled_inputs", "signed_names", "metadata"], 500),
    **dict.fromkeys(["shared_operands", "variant_operands", "scaled_results"], 500),
    **dict.fromkeys(["external_names", "calls", "called_ends"], 500),
    "shaped_operands": 500_000,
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
@pytest.mark.parametrize(
    ("name", "count"), [("readings", 200), ("sparse_constants", 20), ("string_readings", 200)]
)
def test_extract_does_not_fill_the_disk(name, count, tmp_path):
    (tmp_path / "m").write_bytes(expanding.build(getattr(expanding, name), count))
    line = "extract m folder --dequantize"
    status, message = run_capped("RLIMIT_DATA", MEMORY_CAP, [line], tmp_path)[line]
    assert (status, "expand past the limit" in message) == (2, True), message
    assert not (tmp_path / "folder").exists()


@needs_caps
@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("large_constants", "dump m --format mlir --full-constants -o out"),
        ("flex_strings", "dump m --format json -o out"),
        ("flex_strings", "html m out"),
    ],
)
def test_a_report_is_limited_by_the_size_of_the_input(name, line, tmp_path):
    (tmp_path / "m").write_bytes(expanding.build(getattr(expanding, name), 100))
    status, message = run_capped("RLIMIT_DATA", MEMORY_CAP, [line], tmp_path)[line]
    assert (status, "would give a report of over" in message) == (2, True), message
    assert [path.name for path in tmp_path.iterdir()] == ["m"]


@pytest.mark.slow_sanitized
def test_a_report_far_longer_than_expected_is_returned_whole_or_refused(cli, save):
    g = expanding.relu()
    g.constant("earns a higher limit", np.ones(1_000_000, np.int8))
    expanding.flex_strings(g, 40)
    path = save(g.build())
    report = tfa.ModelAnalyzer.analyze(path, "json")
    assert len(report) > 64 << 20
    assert cli("dump", path, "--format", "json", "-o", path.with_name("out")).returncode == 0
    assert hash(report) == hash(path.with_name("out").read_text())
    with pytest.raises(tfa.ModelError, match="would give a report of over"):
        tfa.ModelAnalyzer.analyze(expanding.build(expanding.flex_strings, 100), "json")


@needs_caps
def test_differences_are_limited_by_the_size_of_the_inputs(tmp_path):
    for name, dtype in [("old", np.int8), ("new", np.int16)]:
        g = expanding.relu()
        g.operators[0].inputs = np.full(100_000, g.constant("", np.ones(1, dtype)), np.int32)
        expanding.ops(g, 1)
        (tmp_path / name).write_bytes(g.build())
    line = "diff old new"
    status, message = run_capped("RLIMIT_DATA", MEMORY_CAP, [line], tmp_path)[line]
    assert (status, "differences that expand past the limit" in message) == (2, True), message


@pytest.mark.slow_sanitized
def test_compared_values_share_one_budget():
    g = expanding.relu()
    expanding.sparse_constants(g, 500)
    g.operators[0].inputs = np.arange(2, 502, dtype=np.int32)
    weights = tfa.diff(g.build(), g.build(), weights=True)["weights"]
    assert (weights["same"], len(weights["not_compared"])) == (2, 498)
    assert "past the limit" in weights["not_compared"][0]["note"]


@needs_caps
@pytest.mark.parametrize(
    ("name", "count", "line", "status"),
    [
        ("scaled_operands", 300_000, "diff m m --weights", 0),
        ("named_ends", 80_000, "diff m m", 0),
        ("sparse_operands", 100_000, "check m", 1),
        ("numbered_scopes", 20_000, "html m out", 0),
    ],
)
def test_work_does_not_grow_with_the_square_of_the_file(name, count, line, status, tmp_path):
    """Each would take a minute or more if it did, and the cap ends it like any hang."""
    (tmp_path / "m").write_bytes(expanding.build(getattr(expanding, name), count))
    assert run_capped("RLIMIT_CPU", 20, [line], tmp_path)[line][0] == status


def test_parameters_of_signatures_are_unknown_past_the_limit():
    summary = tfa.load(expanding.build(expanding.signed_callers, 1000)).summary()
    assert [summary["signatures"][i]["parameters"] for i in (0, 999)] == [1, None]
    assert summary["parameters"] == 1


def test_a_sparse_tensor_stores_no_more_values_than_it_has():
    g = expanding.relu()
    g.constant("w", np.ones(3, np.int8), [1, 2], sparsity=sparse_rows([1, 2], [0, 3], [0, 0, 0]))
    (finding,) = tfa.load(g.build()).verify()
    assert (finding.code, finding.message) == ("sparsity", "level 1 has 3 indices for 2 places")


def test_options_with_more_elements_than_bytes_are_opaque():
    # An empty vector, then levels that each hold the one below four times.
    data, below = bytearray([0]), 1
    for _ in range(4):
        data.append(4)
        start = len(data)
        data += bytes(start + i - below for i in range(4)) + bytes([40] * 4)
        below = start
    data += bytes([len(data) - below, 40, 1])
    g = expanding.relu()
    g.custom("c", [0], options=bytes(data))
    g.custom("c", [0], options=bytes(1000) + bytes(data))
    _, tight, padded = tfa.load(g.build()).subgraphs[0].operators
    assert tight.options == {"opaque_bytes": len(data)}
    assert padded.options == {"value": flexbuffers.Loads(data)}


def test_findings_do_not_repeat_a_long_op_name():
    answer = tfa.load(expanding.build(expanding.op_names, 2)).check("micro")
    assert 0 < max(len(finding["place"]) for finding in answer["findings"]) < 300
