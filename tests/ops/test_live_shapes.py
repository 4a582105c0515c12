"""Inferred shapes, types and dynamic tensors, against LiteRT's built-in kernels."""

import shutil
import subprocess

import pytest

import tflite_analyzer as tfa
from support import corpus, zoo
from support.builder import GraphBuilder, quantized
from support.judges.differential import compare_shapes
from support.runtimes import Runtimes

pytestmark = pytest.mark.no_sanitizer

# It takes no op and, with no flags, allows no dynamic tensors. The fields are TfLiteDelegate's.
STATIC_ONLY_DELEGATE = """
static int take_nothing(void* context, void* delegate) { return 0; }
static struct {
  void* data;
  int (*prepare)(void*, void*);
  void* buffer_handlers[3];
  long long flags;
  void* opaque_builder;
} delegate = {0, take_nothing};
void* tflite_plugin_create_delegate(void) { return &delegate; }
void tflite_plugin_destroy_delegate(void) {}
"""
FAMILIES = [*zoo.FAMILIES, "corpus"]


@pytest.fixture(scope="module")
def runtimes():
    with Runtimes() as started:
        yield started


@pytest.fixture(scope="module")
def delegate(tmp_path_factory):
    compiler = shutil.which("cc") or pytest.skip("needs a C compiler")
    library = str(tmp_path_factory.mktemp("delegate") / "static_only.so")
    command = [compiler, "-shared", "-fPIC", "-xc", "-", "-o", library]
    subprocess.run(command, input=STATIC_ONLY_DELEGATE, text=True, check=True)
    return library


@pytest.fixture(scope="module", params=FAMILIES)
def running(request, runtimes):
    """`(name, bytes, live tensors)` for each model of a family that the kernels run."""
    if request.param == "corpus":
        models = [(p.stem, p.read_bytes()) for p in corpus.MODELS] or pytest.skip(corpus.ABSENT)
    else:
        models = [(name, graph.build()) for name, graph in zoo.models(request.param)]
    outcomes = [(name, data, runtimes.run("builtin", data)) for name, data in models]
    ran = [(name, data, outcome.tensors) for name, data, outcome in outcomes if outcome.ran]
    assert ran
    return ran


def has_dynamic_tensor(data):
    """In any subgraph, since a delegate is applied to them all."""
    graphs = tfa.load(data)._opened.core.inferred_tensors()
    return any(tensor["is_dynamic"] for graph in graphs for tensor in graph)


def test_inferred_shapes_and_types_are_the_interpreters(running):
    compared = {name: compare_shapes(data, live) for name, data, live in running}
    assert {name: wrong for name, (wrong, _, _) in compared.items() if wrong} == {}
    unknown, total = (sum(row[column] for row in compared.values()) for column in (1, 2))
    print(f"{unknown} of {total} shapes in {len(running)} models are unknown")


def test_a_shape_is_unknown_only_in_a_model_with_dynamic_tensors(running):
    static = [(name, data, live) for name, data, live in running if not has_dynamic_tensor(data)]
    assert [name for name, data, live in static if compare_shapes(data, live)[1]] == []


@pytest.mark.parametrize("step", zoo.STEPS)
def test_a_static_only_delegate_is_refused_exactly_where_a_tensor_is_dynamic(
    running, runtimes, delegate, step
):
    wrong = {}
    for name, data, _ in running[::step]:
        outcome = runtimes.run("delegated", data, delegate)
        if outcome.ran == has_dynamic_tensor(data):
            wrong[name] = "accepted" if outcome.ran else f"refused: {outcome.log}"
    assert wrong == {}


@pytest.mark.parametrize(("scale", "verdict"), [(1 / 256, "no known blocker"), (0.01, "blocked")])
def test_the_gpu_needs_the_cpu_kernel_to_prepare(runtimes, delegate, scale, verdict):
    g = GraphBuilder()
    x = g.input("x", [1, 4], "INT8", quantization=quantized(0.1))
    g.output(g.op("LOGISTIC", [x], quantization=quantized(scale, -128), version=2))
    assert runtimes.run("litert", g.build()).ran  # XNNPACK takes it either way
    assert runtimes.run("delegated", g.build(), delegate).ran == (verdict != "blocked")
    assert tfa.load(g.build()).check("gpu")["targets"][0]["verdict"] == verdict
