"""Live runs, in the real runtime."""

import re
from importlib import metadata
from types import SimpleNamespace

import numpy as np
import pytest

from support.builder import GraphBuilder, quantized
from support.corpus import ROOT
from tflite_analyzer import load
from tflite_analyzer._profile import live
from tflite_analyzer._profile.live import run_model
from tflite_analyzer._profile.timings import Partition, ProfileError
from tflite_analyzer._runtime.inputs import make_inputs
from tflite_analyzer._runtime.process import TESTED_VERSIONS, find_library

pytestmark = pytest.mark.no_sanitizer
pytest.importorskip("ai_edge_litert.compiled_model")


def ops(run):
    return [(e.extra_event_metadata, e.event_metadata, e.tag) for e in run if e.event_type == 2]


def split_model():
    """XNNPACK has no ZEROS_LIKE, which so parts its two partitions."""
    g = GraphBuilder()
    x = g.op("LOGISTIC", [g.op("ABS", [g.input("x", [1, 8])])])
    g.output(g.op("TANH", [g.op("ZEROS_LIKE", [x])]))
    return load(g.build())


def counting_model():
    """Its loop runs `n` times."""
    g = GraphBuilder()
    cond, body = g.subgraph(), g.subgraph()
    zero = cond.constant("zero", np.int32([0]))
    cond.output(cond.op("GREATER", [cond.input("n", [1], "INT32"), zero], dtype="BOOL"))
    body.output(body.op("SUB", [body.input("n", [1], "INT32"), body.constant("1", np.int32([1]))]))
    n = g.input("n", [1], "INT32")
    g.output(g.op("WHILE", [n], cond_subgraph_index=1, body_subgraph_index=2))
    return load(g.build())


def test_without_xnnpack_every_op_is_timed():
    seen = []
    result = run_model(
        split_model()._opened,
        runs=2,
        warmup=1,
        xnnpack=False,
        progress=lambda *step: seen.append(step),
    )

    expected = [(0, i, tag) for i, tag in enumerate(["ABS", "LOGISTIC", "ZEROS_LIKE", "TANH"])]
    assert [ops(run) for run in result.runs] == [expected, expected]
    assert {e.tag for e in result.runs[0] if e.event_type != 2} == {"Invoke"}
    assert result.partitions == []
    assert seen == [(0, 3), (1, 3), (2, 3), (3, 3)]


def test_the_help_gives_the_defaults_that_are_used(cli):
    totals = set()
    runs = split_model().profile(progress=lambda _, total: totals.add(total))["runs"]
    said = " ".join(cli("profile", "--help").stdout.split())
    assert f"timed runs (default: {runs})" in said
    assert f"before those (default: {totals.pop() - runs})" in said


def test_with_xnnpack_the_partitions_are_known():
    result = run_model(split_model()._opened, runs=1, threads=2)

    assert ops(result.runs[0]) == [(0, 2, "ZEROS_LIKE")]
    assert [e.event_metadata for e in result.runs[0] if e.event_type == 8] == [0, 1, 0]
    assert result.partitions == [
        Partition(subgraph=0, node=4, ops=(0, 1)),
        Partition(subgraph=0, node=5, ops=(3,)),
    ]


def test_xnnpack_that_stays_on_is_noticed():
    with pytest.raises(ProfileError, match="told not to"):
        live._read_events([("Abs", 8, 0, 0, 0, 1)], xnnpack=False)


def test_a_signature_is_chosen_and_its_inputs_go_by_name():
    g = GraphBuilder()
    g.output(g.op("ABS", [g.input("x", [2])]))
    g.signature("second_by_name")
    h = g.subgraph()
    table = h.input("t", [1, 2], shape_signature=[-1, 2])
    index = h.input("i", [1], "INT32")
    h.output(h.op("GATHER", [table, index], shape=[1, 2], axis=0))
    h.signature("look_up", inputs={"row": index, "table": table})
    model, given = load(g.build()), {"table": np.ones((5, 2))}

    assert ops(run_model(model._opened, xnnpack=False).runs[0]) == [(0, 0, "ABS")]
    result = run_model(model._opened, signature="look_up", inputs=given | {"row": [4]})
    assert ops(result.runs[0]) == [(1, 0, "GATHER")]
    with pytest.raises(ProfileError, match="out of bounds"):
        run_model(model._opened, signature="look_up", inputs=given | {"row": [5]})
    with pytest.raises(ProfileError, match="It has: 'second_by_name', 'look_up'"):
        run_model(model._opened, signature="other")


@pytest.mark.parametrize(
    "write",
    [np.save, np.savez, lambda file, array: np.savez_compressed(file, n=array)],
    ids=["npy", "unnamed", "named"],
)
def test_given_inputs_drive_a_loop_in_every_run(tmp_path, write):
    with open(tmp_path / "inputs.BIN", "wb") as file:
        write(file, np.array([3]))

    result = run_model(
        counting_model()._opened, runs=2, xnnpack=False, inputs=tmp_path / "inputs.BIN"
    )

    for run in result.runs:
        assert [ops(run).count(op) for op in [(0, 0, "WHILE"), (2, 0, "SUB")]] == [1, 3]


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"m": [1]}, "no input 'm'"),
        ({"n": [[1, 2]]}, r"needs shape \[1\], not \[1, 2\]"),
        ({"n": [0.5]}, "needs INT32 values"),
        ({"n": [2**40]}, "outside the range"),
        (__file__, "not a whole .npy"),
        (__file__ + ".absent", "Cannot read"),
    ],
    ids=["name", "shape", "type", "range", "format", "absent"],
)
def test_wrong_inputs_are_explained(inputs, message):
    with pytest.raises(ProfileError, match=message):
        run_model(counting_model()._opened, inputs=inputs)


def test_invented_inputs_are_seeded_and_safe_as_indices():
    g = GraphBuilder()
    g.input("pixels", [64], "INT8", quantization=quantized(0.5))
    index = g.input("i", [64], "INT32")
    g.output(g.op("GATHER", [g.constant("one_row", np.float32([1])), index], [64], axis=0))
    model = load(g.build())

    first, again, other = (make_inputs(model._opened, None, None, seed) for seed in (1, 1, 2))
    assert first == again != other
    assert ops(run_model(model._opened, runs=1).runs[0]) == [(0, 0, "GATHER")]


def test_a_refusal_gives_the_runtimes_reason():
    g = GraphBuilder()
    g.output(g.custom("Mystery", [g.input("x", [1])]))

    with pytest.raises(
        ProfileError, match=r"(?s)refused.*Mystery.*tflite-analyzer check"
    ) as caught:
        run_model(load(g.build())._opened)
    assert "--no-xnnpack" not in str(caught.value)


def test_an_output_sized_during_the_run_is_named_as_the_cause():
    g = GraphBuilder()
    g.output(g.op("RESHAPE", [g.input("x", [4]), g.input("shape", [1], "INT32")]))
    model, given = load(g.build()), {"shape": [4]}

    with pytest.raises(ProfileError, match=r"sized during the run.*--warmup 0 --runs 1"):
        run_model(model._opened, inputs=given)
    assert ops(run_model(model._opened, warmup=0, runs=1, inputs=given).runs[0]) == [
        (0, 0, "RESHAPE")
    ]


def test_an_abort_ends_only_the_child():
    g = GraphBuilder()
    x = g.input("x", [4], "INT8", quantization=quantized(1.0))
    g.output(g.op("ADD", [x, x], quantization=quantized(1e-12)))

    with pytest.raises(ProfileError, match=r"(?s)crashed.*tflite-analyzer check"):
        run_model(load(g.build())._opened, xnnpack=False)


def test_progress_can_stop_the_run():
    def stop(done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_model(split_model()._opened, runs=10**9, progress=stop)


def test_a_missing_or_untested_runtime_gives_the_install_command(monkeypatch):
    def absent(name):
        raise metadata.PackageNotFoundError(name)

    for find in absent, lambda name: SimpleNamespace(version="9.0"):
        monkeypatch.setattr(metadata, "distribution", find)
        with pytest.raises(ProfileError, match=re.escape('pip install ".[profile]"')):
            run_model(split_model()._opened)


@pytest.mark.parametrize("name", ["libLiteRt.so", "libLiteRt.dylib", "libLiteRt.dll"])
def test_the_library_is_found_under_each_systems_name(monkeypatch, tmp_path, name):
    package = SimpleNamespace(version=TESTED_VERSIONS[0], locate_file=tmp_path.joinpath)
    monkeypatch.setattr(metadata, "distribution", lambda _: package)
    with pytest.raises(ProfileError, match="no libLiteRt library"):
        find_library()
    library = tmp_path / "ai_edge_litert" / name
    library.parent.mkdir()
    library.touch()
    assert find_library() == str(library)


def test_a_failure_in_xnnpack_suggests_turning_it_off():
    g = GraphBuilder()
    g.output(g.op("SOFTMAX", [g.input("x", [1] * 6 + [4])], beta=1.0))
    model = load(g.build())

    with pytest.raises(ProfileError, match="try --no-xnnpack"):
        run_model(model._opened)
    assert ops(run_model(model._opened, runs=1, xnnpack=False).runs[0]) == [(0, 0, "SOFTMAX")]


def test_the_extra_installs_the_tested_versions():
    project = (ROOT / "pyproject.toml").read_text()
    assert f'profile = ["ai-edge-litert>={TESTED_VERSIONS[0]},<={TESTED_VERSIONS[-1]}"]' in project
