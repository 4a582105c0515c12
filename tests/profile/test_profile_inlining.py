"""Profiles in which LiteRT inlined composites."""

from collections import Counter

import pytest
from flatbuffers import flexbuffers

import tflite_analyzer as tfa
from support import corpus, profiles
from support.builder import GraphBuilder, table
from support.zoo.control import function
from tflite_analyzer._profile import inlining
from tflite_analyzer._profile.events import write_events
from tflite_analyzer._profile.join import join
from tflite_analyzer._profile.live import run_model
from tflite_analyzer._profile.timings import Partition, Row, Timings

pytestmark = pytest.mark.no_sanitizer
SHAPE = [2, 4]


def composite(g, callee, inputs, name="own.op"):
    attributes = list(flexbuffers.Dumps({"scale": 0.5}))
    options = table(
        "StableHLOCompositeOptions",
        decomposition_subgraph_index=callee,
        name=name,
        composite_attributes=attributes,
    )
    return g.op("STABLEHLO_COMPOSITE", inputs, options=options)


def chain(g, x, steps):
    """A step is an op's name, or the subgraph that a composite calls."""
    for step in steps:
        x = g.op(step, [x]) if isinstance(step, str) else composite(g, step, [x])
    return x


def build(main, *callees):
    g = GraphBuilder()
    for steps in callees:
        function(g, lambda sub, x, steps=steps: chain(sub, x, steps), [SHAPE])
    g.output(chain(g, g.input("x", SHAPE), main))
    return tfa.load(g.build())


def beside_one_that_xnnpack_takes():
    g = GraphBuilder()
    shape = [1, 2, 2, 4]
    attention = function(g, lambda sub, x, *_: chain(sub, x, ["SIGN", "NEG"]), [shape] * 3)
    own = function(g, lambda sub, x: chain(sub, x, ["SIGN", "ABS"]), [shape])
    operands = [g.input(name, shape) for name in "qkv"]
    attended = composite(g, attention, operands, "odml.scaled_dot_product_attention")
    g.output(composite(g, own, [attended]))
    return tfa.load(g.build())


# XNNPACK has neither SIGN nor ZEROS_LIKE.
MODELS = {
    "plain": build(["ABS", 1, "NEG"], ["TANH", "SIGN"]),
    "shared": build([1, "ZEROS_LIKE", 1], ["SIGN", "ABS"]),
    "nested": build([1, 3], [2, "ZEROS_LIKE"], ["SIGN", "ABS"], ["NEG", "SIGN"]),
    "mixed": beside_one_that_xnnpack_takes(),
}


def by_place(profile, key):
    return {(op["subgraph"], op["op"]): op[key] for op in profile["ops"]}


@pytest.mark.parametrize(
    ("name", "xnnpack", "on_cpu"),
    [
        ("plain", False, [(0, 0), (1, 0), (1, 1), (0, 2)]),
        ("plain", True, [(1, 1)]),
        ("shared", False, [(1, 0), (1, 1), (0, 1), (1, 0), (1, 1)]),
        ("shared", True, [(1, 0), (0, 1), (1, 0)]),
        ("nested", False, [(2, 0), (2, 1), (1, 1), (3, 0), (3, 1)]),
        ("nested", True, [(2, 0), (1, 1), (3, 1)]),
        ("mixed", True, [(2, 0)]),
    ],
)
def test_each_event_of_a_real_run_reaches_its_op(name, xnnpack, on_cpu):
    run = run_model(MODELS[name]._opened, runs=1, warmup=1, xnnpack=xnnpack)
    events = [e._replace(elapsed_time=2**i) for i, e in enumerate(run.runs[0])]

    profile = MODELS[name].profile(write_events([events], run.partitions).encode())

    expected = Counter()
    for place, event in zip(on_cpu, (e for e in events if e.event_type == 2), strict=True):
        expected[place] += event.elapsed_time
    times, is_estimate = by_place(profile, "avg_us"), by_place(profile, "estimate")
    assert {place: times[place] for place in expected} == expected
    assert not any(is_estimate[place] for place in expected)
    assert profile["total_us"] == sum(e.elapsed_time for e in events if e.event_type in (2, 8))


def test_a_log_with_inlined_nodes():
    nodes = [("SIGN", 3, 10), ("ABS", 4, 20), ("ZEROS_LIKE", 1, 5), ("SIGN", 5, 30), ("ABS", 6, 40)]
    log = profiles.table([(kind, f"[]:{node}", us, 1) for kind, node, us in nodes]).encode()

    profile = MODELS["shared"].profile(log)

    assert by_place(profile, "avg_us") == {(0, 0): 0, (0, 1): 5, (0, 2): 0, (1, 0): 40, (1, 1): 60}
    assert [op["inclusive_us"] for op in profile["ops"][:3]] == [30, 5, 70]
    assert [op["calls"] for op in profile["ops"]] == [1, 1, 1, 2, 2]
    for other in MODELS["plain"], build([1, "ZEROS_LIKE", 1], ["SIGN", "NEG"]):
        with pytest.raises(tfa.ProfileError, match="not a profile of this model"):
            other.profile(log)


def test_a_printed_summary_of_another_signature():
    g = GraphBuilder()
    g.output(g.op("ABS", [g.input("x", SHAPE)]))
    function(g, lambda sub, x: chain(sub, x, [2]), [SHAPE])
    function(g, lambda sub, x: chain(sub, x, ["NEG"]), [SHAPE])
    model, summarizer = tfa.load(g.build()), tfa.ProfileSummarizer()
    place = {"event_metadata": 1, "extra_event_metadata": 1}
    event = tfa.ProfileEvent("NEG", elapsed_time=7, event_type=2, **place)
    summarizer.process_profiles([event], model)

    profile = model.profile(summarizer.get_output_string().encode())

    assert by_place(profile, "avg_us") == {(1, 0): 0, (2, 0): 7}


def test_runtime_info_may_list_inlined_nodes():
    nodes = [("XNNPackDelegate", 5, 8), ("SIGN", 4, 1), ("XNNPackDelegate", 6, 2)]
    rows = [Row(type=kind, node=node, per_run=us) for kind, node, us in nodes]
    known = [Partition(subgraph=0, node=5, ops=(0, 3)), Partition(subgraph=0, node=6, ops=(2,))]

    profile = join(MODELS["plain"]._opened, Timings(source="test", rows=rows, partitions=known))

    assert [part["ops"] for part in profile["partitions"]] == [[0, 1], [2]]
    assert by_place(profile, "avg_us") == {(0, 0): 4, (0, 1): 0, (0, 2): 2, (1, 0): 4, (1, 1): 1}


def test_a_composite_that_calls_itself_is_not_followed_for_ever(monkeypatch):
    monkeypatch.setattr(inlining, "_MOST_COPIES", 1000)
    with pytest.raises(tfa.ProfileError, match="not a profile of this model"):
        build([1], [1, 1]).profile(profiles.table([("ABS", "[]:9", 1, 1)]).encode())


@pytest.mark.parametrize("xnnpack", [False, True])
def test_corpus_composite(xnnpack):
    model = tfa.load(corpus.shared("cases/captures/composite_with_cpu_op.tflite"))
    types = [op["type"] for op in model.profile(runs=1, xnnpack=xnnpack)["ops"]]
    assert types == ["ABS", "STABLEHLO_COMPOSITE", "NEG", "FULLY_CONNECTED", "CUMSUM"]
