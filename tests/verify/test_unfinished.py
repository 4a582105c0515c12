"""A download that has its full size, and zeros where it did not get to."""

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as fb

import tflite_analyzer as tfa
from support.builder import GraphBuilder
from support.containers import MODEL_SECTION, litertlm, zipped

CODE = "unfinished-download"
SIZE = 1 << 13


def model(arrays, by_offset=True):
    g = GraphBuilder()
    for i, array in enumerate(arrays):
        g.output(g.op("ABS", [g.constant(f"w{i}", array)]))
    return g.build(by_offset)


def layers(count=40, zeros=(), size=SIZE):
    return [np.full(size, 0 if i in zeros else i + 1.1, np.float32) for i in range(count)]


def blanked(data, start, end=1.0):
    start, end = int(start * len(data)), int(end * len(data))
    return data[:start] + bytes(end - start) + data[end:]


def found(source):
    return [each for each in tfa.load(source).verify() if each.code == CODE]


@pytest.mark.parametrize(("start", "end"), [(0.05, 1), (0.5, 1), (0.9, 1), (0.3, 0.6)])
def test_zeros_in_the_weights(start, end):
    [finding] = found(blanked(model(layers()), start, end))
    assert finding.severity == "warning"
    assert "samples of" in finding.message


def test_one_constant_that_breaks_off():
    data = model(layers(1, size=1 << 18))
    [finding] = found(blanked(data, 0.5))
    assert f"from byte {len(data) - (1 << 19)} to {len(data)} of {len(data)}" in finding.message


@pytest.mark.parametrize("command", ["summary", "check"])
@pytest.mark.parametrize("wrap", [bytes, lambda data: litertlm((MODEL_SECTION, {}, data))])
def test_the_commands_say_so(command, wrap, cli, save):
    assert CODE in cli(command, save(blanked(wrap(model(layers())), 0.5))).stdout


def test_external_weights(save):
    g, arrays = GraphBuilder(), layers()
    g.model.externalBufferGroups = [fb.ExternalBufferGroupT(name) for name in ("", "w.bin")]
    g.model.externalBuffers = [
        fb.ExternalBufferT(i + 1, 1, 4 * SIZE * i, 4 * SIZE) for i in range(len(arrays))
    ]
    for i in range(len(arrays)):
        g.output(g.op("ABS", [g.tensor(f"w{i}", [SIZE], external_buffer=i + 1)]))
    path, weights = save(g.build()), np.concatenate(arrays).tobytes()
    save(weights, "w.bin")
    assert found(path) == []
    save(blanked(weights, 0.51), "w.bin")
    [finding] = found(path)
    assert "w.bin" in str(finding)


@pytest.mark.parametrize("by_offset", [False, True])
@pytest.mark.parametrize("zeros", [(), (0, 1, 2), (36, 37, 38, 39), range(1, 40, 2)])
def test_a_sound_model_with_zero_matrices(zeros, by_offset):
    assert found(model(layers(zeros=zeros), by_offset)) == []


def test_an_embedding_with_unused_rows_at_the_end():
    table = np.ones(1 << 18, np.float32)
    table[-(1 << 15) :] = 0
    assert found(model([*layers(3), table])) == []


@pytest.mark.parametrize(
    "data",
    [
        lambda: blanked(model(layers(), by_offset=False), 0.5),
        lambda: blanked(model(layers(), by_offset=False), 0.3, 0.6),
        lambda: blanked(model(layers()), 0.001),
        lambda: blanked(zipped({"m": model(layers())}), 0.5),
    ],
)
def test_zeros_in_the_tables_are_refused_by_name(data):
    with pytest.raises(tfa.ModelError, match=r"zeros.*, as an unfinished download does"):
        tfa.load(data())
