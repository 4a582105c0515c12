"""What LiteRT 2's benchmark_model prints."""

import pytest

import tflite_analyzer as tfa
from support import corpus
from support.builder import GraphBuilder
from support.profiles import GEMM, dense_chain, loop

RESULTS = "INFO: [benchmark_litert_model.h:89] \n========== BENCHMARK RESULTS ==========\n"


def log(rows, signature="serving_default"):
    """`rows` are (type, node or counter, microseconds per call, calls in all runs)."""
    total = sum(us * calls for _, _, us, calls in rows)
    lines = [" Run Order ".center(150, "="), f"{'[node type]':>60}    [start]    [first]"]
    for kind, node, us, calls in rows:
        name = "Delegate" if kind.startswith("Delegate/") else "Builtin"
        times, share = f" {us / 1000:10.3f}" * 3, f" {100 * us * calls / total:9.3f}%" * 2
        lines.append(f"{kind:>60}{times}{share}      0.000 {calls:14}   [{name}]:{node}")
    return "\n".join(
        [
            f"{RESULTS}INFO: [benchmark_litert_model.h:91] Signature name:       {signature}",
            "INFO: [benchmark_litert_model.h:192] ",
            *lines,
            f"\nNumber of nodes executed: {len(rows)}\n",
            f"Timings (microseconds): count={len(rows)} curr={total}\nMemory (bytes): count=0\n",
        ]
    )


def times(model, text):
    data = tfa.load(model).profile(text.encode())
    return data["runs"], {(op["subgraph"], op["op"]): round(op["avg_us"]) for op in data["ops"]}


def test_a_log_without_the_flag_names_it():
    with pytest.raises(tfa.ProfileError, match=r"LiteRT 2's .* --use_profiler=true"):
        times(dense_chain(), RESULTS)


@pytest.mark.parametrize("prefix", ["", "03-14 09:26:53.589  4242  4242 I litert  : "])
def test_times_are_per_run(prefix):
    rows = [(f"Delegate/{GEMM}", 0, 50, 14), ("CUMSUM", 1, 9, 7), ("Delegate/TanH (NC)", 1, 3, 7)]
    text = "".join(prefix + line for line in log(rows).splitlines(keepends=True))
    assert times(dense_chain(), text) == (7, {(0, 0): 50, (0, 1): 9, (0, 2): 50, (0, 3): 3})


def test_the_signature_names_the_subgraph():
    g = GraphBuilder()
    for key, graph in {"first": g, "second": g.subgraph()}.items():
        graph.output(graph.op("ABS", [graph.input("x", [1])]))
        graph.signature(key)
    assert times(g.build(), log([("ABS", 0, 5, 3)], "second")) == (3, {(1, 0): 5})


def test_setup_that_runs_once_is_not_counted_twice():
    g = GraphBuilder()
    setup = g.subgraph()
    setup.op("ABS", [setup.input("x", [1])])
    g.op("CALL_ONCE", [], init_subgraph_index=1)
    rows = [("CALL_ONCE", 0, 2, 10), ("ABS", 0, 19, 1)]
    assert times(g.build(), log(rows)) == (10, {(0, 0): 2})


def test_a_loop_is_refused():
    rows = [("WHILE", 0, 9, 1), ("LESS", 0, 1, 1), ("ADD", 1, 1, 1)]
    with pytest.raises(tfa.ProfileError, match="several subgraphs"):
        times(loop(), log(rows))


@pytest.mark.parametrize("mode", ["builtin", "xnnpack"])
@pytest.mark.parametrize("name", ["micro_speech_quantized", "mobilenet_v1_0.25_224_quant"])
def test_the_runtimes_own_summaries(name, mode):
    model = tfa.load(corpus.shared(f"profiles/{name}.tflite"))
    path = corpus.shared(f"profiles/{name}.{mode}.litert_summary.txt")
    data, total = model.profile(path), int(path.read_text().partition("curr=")[2].split()[0])
    assert (data["runs"], data["total_us"]) == (10, pytest.approx(total / 10, rel=1e-4))
    assert (len(data["ops"]), len(data["notes"])) == (
        len(model.subgraphs[0].operators),
        1 + (mode == "xnnpack"),
    )
