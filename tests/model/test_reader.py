"""A model that is fetched piece by piece gives the answers of one that is all in memory."""

import random
import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest

from support import zoo
from support.builder import GraphBuilder, pack_strings, quantized
from support.corpus import EXAMPLE
from tflite_analyzer import _core

REPORTS = ("txt", "listing", "json", "mlir", "payload")


def in_pieces(data, fetched=None, block=8):
    def fetch(ranges):
        if fetched is not None:
            fetched.append(ranges)
        return [data[start:end] for start, end in ranges]

    return _core.Region.of_ranges(len(data), fetch, block=block, chunk=5 * block)


def outcomes(region):
    """Each is of a model opened anew, so that it cannot rest on what another has fetched."""
    asks = [lambda model, name=name: model.report(name) for name in REPORTS]
    for ask in [*asks, lambda model: model.weights(None).data()]:
        try:
            yield repr(ask(_core.Model(region)))
        except _core.Unreadable as error:
            yield str(error)


def assert_same(data, block=8):
    whole = _core.Region.of_buffer(memoryview(data), is_fixed=True)
    assert list(outcomes(in_pieces(data, block=block))) == list(outcomes(whole))


@pytest.mark.parametrize("step", zoo.STEPS)
@pytest.mark.parametrize("family", zoo.FAMILIES)
def test_the_zoo(family, step):
    for position, (_, g) in enumerate(list(zoo.models(family))[::step]):
        g.constant("padding", bytes(1024))  # a tiny model is fetched whole
        assert_same(bytes(g.build(by_offset=position % 2 == 0)))


def test_the_corpus(corpus_model):
    assert_same(corpus_model.read_bytes(), block=512)


def test_damaged_models_whose_offsets_lead_into_weights():
    sound, seeded = EXAMPLE.read_bytes(), random.Random(1)
    for _ in range(150):
        data = bytearray(sound)
        at = seeded.choice([seeded.randrange(600), seeded.randrange(len(data) - 4)]) // 4 * 4
        data[at : at + 4] = (seeded.randrange(len(data) - at) // 4 * 4).to_bytes(4, "little")
        assert_same(bytes(data))


def layers(by_offset):
    g = GraphBuilder()
    x = g.input("x", [1, 256])
    for layer in range(40):
        values = np.full((256, 256), layer + 1, np.int8)
        weights = g.constant(f"w{layer}", values, quantization=quantized(np.ones(256)))
        x = g.op("FULLY_CONNECTED", [x, weights, None])
    g.output(x)
    return bytes(g.build(by_offset))


@pytest.mark.parametrize("by_offset", [False, True])
def test_a_report_takes_few_batches_and_no_byte_twice(by_offset):
    data, batches = layers(by_offset), []
    _core.Model(in_pieces(data, batches, block=4096)).report("txt")
    ranges = sorted(each for batch in batches for each in batch)
    assert len(batches) <= 10
    assert sum(end - start for start, end in ranges) < len(data) / 5
    assert all(first[1] <= second[0] for first, second in pairwise(ranges))


def test_a_failed_read_is_raised_and_leaves_no_zeros_behind():
    data, is_down = layers(by_offset=True), False

    def fetch(ranges):
        if is_down:
            raise TimeoutError
        return [data[start:end] for start, end in ranges]

    model = _core.Model(_core.Region.of_ranges(len(data), fetch))
    is_down = True
    with pytest.raises(TimeoutError):
        model.report("txt")
    is_down = False
    assert model.report("txt") == _core.Model(in_pieces(data)).report("txt")


# Strings are read with the GIL held. The descriptor becomes one that cannot be read.
FAILING_READ = """
import errno, os, sys
from tflite_analyzer import _core
file = os.open(sys.argv[1], os.O_RDONLY)
region = _core.Region.of_file(file, os.fstat(file).st_size, lambda _: None)
model = _core.Model(region, lambda _: None)
os.dup2(os.open(sys.argv[1], os.O_WRONLY), file)
for _ in range(20):
    try:
        model.values(0, 0, False)
    except OSError as error:
        print(errno.errorcode[error.errno])
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it has no pread")
def test_a_failed_read_on_several_threads_raises_and_does_not_hang(save):
    g = GraphBuilder()
    g.output(g.constant("text", pack_strings([b"x" * (8 << 20)]), [1], "STRING"))
    command = [sys.executable, "-c", FAILING_READ, save(g.build())]
    result = subprocess.run(command, capture_output=True, text=True, timeout=20)
    assert result.stdout.split() == ["EBADF"] * 20, result.stderr
