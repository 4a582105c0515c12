"""A shape that neither the file nor a rule gives is unknown, and no scalar."""

import numpy as np
import pytest

import tflite_analyzer as tfa
from support.builder import GraphBuilder


def after(op, **stored):
    g = GraphBuilder()
    y = g.tensor("y", [], **stored)
    options = {"window_size": 320, "stride": 160}
    g.custom(op, [g.input("x", [1600, 1])], outputs=[y], options=options)
    g.output(g.op("TANH", [y]))
    return tfa.load(g.build())


def port(model, side="outputs"):
    found = model.summary()["signatures"][0][side][0]
    return found["shape"], found["bytes"]


@pytest.mark.parametrize("op", ["FlexErf", "Mystery"])
def test_nothing_is_derived_from_an_unknown_shape(op):
    model = after(op)
    assert port(model) == (None, None)
    assert model.summary()["litert_ram_bytes"] is None
    memory = model.memory()
    assert memory["arena_bytes"] is None
    assert [each["bytes"] for each in memory["peak"]["tensors"]] == [6400]


def test_a_rule_fills_in_what_the_file_leaves_out():
    model = after("AudioSpectrogram")
    assert port(model) == ([1, 9, 257], 9252)
    assert model.memory()["arena_bytes"] == 2 * 9264


def test_a_scalar_is_one_that_the_file_or_a_rule_declares():
    g = GraphBuilder()
    g.output(*g.custom("Mystery", [g.input("x", [2])], outputs=[g.tensor("y", [], has_rank=True)]))
    assert port(tfa.load(g.build())) == ([], 4)
    g = GraphBuilder()
    g.output(g.op("SUM", [g.input("x", [2]), g.constant("axis", np.int32([0]))], shape=[]))
    assert port(tfa.load(g.build())) == ([], 4)


@pytest.mark.parametrize(("is_old", "expected"), [(True, ([], 4)), (False, (None, None))])
def test_an_input_without_a_rank_is_a_scalar_only_from_an_old_converter(is_old, expected):
    g = GraphBuilder()
    g.output(g.op("TANH", [g.input("x", [])]), g.input("other", [2], has_rank=not is_old))
    model = tfa.load(g.build())
    assert port(model, "inputs") == port(model) == expected
    assert port(model.with_input_shapes({"x": [3]})) == ([3], 12)


def test_the_screen_and_the_diff_show_no_scalar(cli, tmp_path):
    def written(name, shape):
        g = GraphBuilder()
        g.output(g.custom("Mystery", [g.input("x", [2])], shape, name="y"))
        (tmp_path / name).write_bytes(g.build())
        return tmp_path / name

    unknown, stored = written("a.tflite", []), written("b.tflite", [2])
    assert "FLOAT32[unknown]" in cli(unknown).stdout
    assert "not stored" in cli("diff", unknown, stored).stdout


def test_the_listing_shows_no_scalar(cli, tmp_path):
    g = GraphBuilder()
    g.output(g.custom("Mystery", [g.input("x", [2])], [], name="y"))
    (tmp_path / "m.tflite").write_bytes(g.build())
    assert "| No shape | y" in cli("dump", "--format", "listing", tmp_path / "m.tflite").stdout


@pytest.mark.parametrize("is_open", [True, False])
def test_macs_after_a_size_from_an_input_are_not_proved(cli, tmp_path, is_open):
    g = GraphBuilder()
    x = g.input("x", [8])
    size = g.input("size", [2], np.int32) if is_open else g.constant("size", np.int32([2, 4]))
    rows = g.op("TANH", [g.op("RESHAPE", [x, size], shape=[2, 4])], shape=[2, 4])
    weights = g.constant("w", np.ones([3, 4], np.float32))
    g.output(g.op("FULLY_CONNECTED", [rows, weights], shape=[2, 3]))
    (tmp_path / "m.tflite").write_bytes(g.build())
    assert tfa.load(g.build()).summary()["rests_on_placeholder"] == is_open
    result = cli("check", "--max-macs", "1M", tmp_path / "m.tflite")
    assert ("Within budget" in result.stdout) != is_open
    assert "Traceback" not in result.stderr
