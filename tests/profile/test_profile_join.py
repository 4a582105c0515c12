"""A profile's times, set beside the model's ops."""

import json
import re

import pytest

import tflite_analyzer as tfa
from support import corpus
from support.builder import GraphBuilder
from support.profiles import dense_chain, loop
from tflite_analyzer._profile.join import join
from tflite_analyzer._profile.timings import Partition, Row, Timings

MOBILENET = "mobilenet_v1_0.25_224_quant"
MODELS = ["micro_speech_quantized", MOBILENET, "while_loop"]
FORMS = ["events.tsv", "profile.log", "profile.csv", "profile.pb"]


def sample(name):
    return corpus.shared(f"profiles/{name}")


def profiled(model, name, **options):
    return tfa.load(sample(f"{model}.tflite")).profile(sample(name), **options)


def times(data, key="avg_us"):
    return {(op["subgraph"], op["op"]): op[key] for op in data["ops"]}


def joined(model, rows, **fields):
    return join(tfa.load(model)._opened, Timings(source="test", rows=rows, **fields))


def ticks(*entries):
    return "".join(f"{tag} took {count} ticks (0 ms)\n" for tag, count in entries).encode()


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("mode", ["builtin", "xnnpack", "xnnpack_unfused"])
@pytest.mark.parametrize("model", MODELS)
def test_ops_add_up_to_the_main_subgraph(model, mode, form):
    events = [e for e in corpus.read_tsv(f"profiles/{model}.{mode}.events.tsv") if e["run"] != "-1"]
    kinds = "2" if mode == "xnnpack_unfused" else "28"  # there, a node's time includes its kernels'
    spent = sum(int(e["elapsed_us"]) for e in events if e["meta2"] == "0" and e["type"] in kinds)
    expected = spent / len({e["run"] for e in events})
    data = profiled(model, f"{model}.{mode}.{form}")
    tolerance = 1e-6 if form == "events.tsv" else 0.03  # printed times are rounded
    assert data["total_us"] == pytest.approx(expected, rel=tolerance)
    for table in ("ops", "by_type", "by_scope"):
        assert sum(row["avg_us"] for row in data[table]) == pytest.approx(data["total_us"])
    if (mode, form) != ("xnnpack", "events.tsv"):  # where kernels are tied to ops
        assert any(op["estimate"] for op in data["ops"]) == (mode != "builtin")


@pytest.mark.parametrize(
    "run",
    [f"{model}.{mode}" for model in MODELS for mode in ("builtin", "xnnpack", "xnnpack_unfused")]
    + ["micro_speech_quantized.SYNTHETIC_delegate_internal"],
)
@pytest.mark.parametrize("has_info", [False, True])
def test_all_forms_of_a_run_agree(run, has_info):
    model = run.rpartition(".")[0]
    info = sample(f"{run}.runtime_info.pb") if has_info and "SYNTHETIC" not in run else None
    events, log, csv, proto = (
        times(profiled(model, f"{run}.{form}", runtime_info=info)) for form in FORMS
    )
    assert csv == pytest.approx(proto, rel=1e-4)
    assert log == pytest.approx(proto, abs=0.06)  # it prints shares to 0.001% of up to 5 ms
    if run == "while_loop.xnnpack":  # upstream's summaries merge the rows of its partitions
        assert events.keys() == proto.keys()
    else:
        assert events == pytest.approx(proto)


@pytest.mark.parametrize("mode", ["xnnpack", "xnnpack_unfused"])
@pytest.mark.parametrize("model", MODELS)
def test_worked_out_partitions_are_the_runtimes(model, mode):
    events, info = f"{model}.{mode}.events.tsv", sample(f"{model}.{mode}.runtime_info.pb")
    told = profiled(model, events, runtime_info=info)["partitions"]
    assert told
    assert all(partition["ops"] for partition in told)
    assert profiled(model, events)["partitions"] == told


@pytest.mark.parametrize("mode", ["builtin", "xnnpack", "xnnpack_unfused"])
@pytest.mark.parametrize("model", MODELS)
def test_samples_of_other_models_are_refused(model, mode):
    for other in set(MODELS) - {model}:
        for form in FORMS:
            with pytest.raises(tfa.ProfileError, match="is not a profile of this model"):
                profiled(other, f"{model}.{mode}.{form}")


def test_the_page_takes_runtime_info(cli):
    run = "while_loop.xnnpack"
    page = "html", sample("while_loop.tflite"), "-"
    timed = *page, "--profile", sample(f"{run}.events.tsv")
    assert cli(*timed, "--runtime-info", sample(f"{run}.runtime_info.pb")).returncode == 0
    other = sample(f"{MOBILENET}.xnnpack.runtime_info.pb")
    assert "the runtime info disagree" in cli(*timed, "--runtime-info", other).stderr
    assert "goes with a profile" in cli(*page, "--runtime-info", other).stderr


def test_old_log_is_matched_by_name():
    log = sample("public.old_benchmark_model.log")
    run_order = log.read_text().partition("Top by")[0]
    g = GraphBuilder()
    x = g.input("x", [1])
    for kind, name in reversed(re.findall(r"^\s+([A-Z_2]+)\s.*\[(.*)\]$", run_order, re.M)):
        x = g.op(kind, [x], name=name)
    ops = tfa.load(g.build()).profile(log)["ops"]
    assert (len(ops), ops[-3]["avg_us"]) == (31, pytest.approx(6107))
    with pytest.raises(tfa.ProfileError, match='no op writes "MobilenetV1/Predictions/Reshape"'):
        profiled(MOBILENET, log.name)  # another export of the same network


@pytest.mark.parametrize("name", ["public.tflm_generic_benchmark.log", "replayed.tflm_logcsv.csv"])
def test_micro_log_stays_in_ticks(name, cli):
    arguments = "profile", corpus.model("tflm_person_detect"), "--from", sample(name)
    op = json.loads(cli(*arguments, "--json").stdout)["ops"][2]
    assert (op["avg_ticks"], op["avg_us"], op["macs_per_second"]) == (249561, None, None)
    assert "MACs/tick" in cli(*arguments).stdout


def test_figures_beside_the_time():
    kinds = ["FULLY_CONNECTED", "CUMSUM", "FULLY_CONNECTED", "TANH"]
    data = joined(dense_chain(), [Row(type=k, node=i, per_run=i + 2) for i, k in enumerate(kinds)])
    op = data["ops"][0]
    assert (op["macs"], op["bytes"], op["macs_per_second"]) == (16, 64, 8e6)
    assert sum(s["avg_us"] for s in data["by_scope"] if s["scope"].startswith("block1")) == 9
    assert data["by_type"][0]["type"] == "FULLY_CONNECTED"
    assert (data["by_type"][0]["avg_us"], data["by_type"][0]["macs"]) == (6, 32)


@pytest.mark.parametrize("runs", [1, 3])
def test_a_loop_by_order_counts_once(runs):
    run = [("WHILE", 100), ("LESS", 1), ("ADD", 20), ("LESS", 1), ("ADD", 20), ("LESS", 1)]
    data = tfa.load(loop()).profile(ticks(*[*run, ("ADD", 7)] * runs))
    assert times(data, "avg_ticks") == {(0, 0): 57, (0, 1): 7, (1, 0): 3, (2, 0): 40}
    assert (data["total_ticks"], data["ops"][0]["inclusive_ticks"]) == (107, 100)


def test_totals_by_type_leave_out_callers():
    rows = [Row(type=t, per_run=n) for t, n in [("WHILE", 100), ("LESS", 3), ("ADD", 47)]]
    data = joined(loop(), rows, unit="ticks", by_type_only=True)
    assert [(t["type"], t["avg_ticks"]) for t in data["by_type"]] == [("ADD", 47), ("LESS", 3)]
    assert [op["estimate"] for op in data["ops"]] == [True, False, True]


def test_a_delegates_node_is_shared_and_its_detail_is_not_added():
    rows = [
        Row(type="TfLiteGpuDelegateV2", node=4, per_run=10),
        Row(type="CUMSUM", node=1, per_run=1),
        Row(type="TfLiteGpuDelegateV2", node=5, per_run=26),
        Row(kind="internal", type="shader", per_run=20),
    ]
    data = joined(dense_chain(), rows)
    assert times(data) == {(0, 0): 10, (0, 1): 1, (0, 2): 21, (0, 3): 5}
    assert [(p["ops"], p["avg_us"]) for p in data["partitions"]] == [([0], 10), ([2, 3], 26)]
    assert data["ops"][2]["macs_per_second"] is None
    with pytest.raises(tfa.ProfileError, match="runtime info disagree on whether Op#0"):
        joined(dense_chain(), rows, partitions=[Partition(subgraph=0, node=4, ops=(2, 3))])


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"type": "MUL", "node": 1}, "it has MUL where the model has Op#1 CUMSUM"),
        ({"type": "MUL", "node": 9}, "has 4 ops"),
        ({"type": "MUL", "node": 0, "subgraph": 3}, "Subgraph#3, which the model lacks"),
        ({"type": "CUMSUM", "node": 1, "name": "other"}, 'writes "other"'),
        ({"type": "CUMSUM", "name": "other"}, 'no op writes "other"'),
        ({"type": "CUMSUM", "node": 1}, "no time for Op#0"),
        ({"type": "FULLY_CONNECTED"}, "damaged capture: no whole run"),
        ({"type": "Convolution (NHWC, F32) IGEMM", "kind": "delegated"}, "leaves it 0"),
    ],
)
def test_first_mismatch(fields, message):
    with pytest.raises(tfa.ProfileError, match=message):
        joined(dense_chain(), [Row(per_run=1, **fields)])


def test_commands_refuse_another_models_profile(cli, save, tmp_path):
    model, log = save(dense_chain()), save(ticks(("MUL", 1)), "board.log")
    for arguments in [
        ("profile", model, "--from", log),
        ("html", model, tmp_path / "page.html", "--profile", log),
        ("serve", model, "--port", 0, "--profile", log),
    ]:
        result = cli(*arguments)
        assert result.returncode == 2
        assert "board.log is not a profile of this model: its event 0 is MUL" in result.stderr
    assert not (tmp_path / "page.html").exists()
    assert "is the input" in cli("html", model, log, "--profile", log).stderr
    assert "is the input" in cli("profile", model, "--save", model).stderr
    assert "--runs is for running" in cli("profile", model, "--from", log, "--runs", 2).stderr


@pytest.mark.parametrize("flags", [[], ["--no-xnnpack"]])
def test_a_saved_run_reads_back_the_same(flags, cli, tmp_path):
    pytest.importorskip("ai_edge_litert.compiled_model")
    command, saved = ("profile", corpus.EXAMPLE, "--json"), tmp_path / "run.tsv"
    live = json.loads(cli(*command, "--runs", 2, "--save", saved, *flags).stdout)
    assert len(live["ops"]) == len(tfa.load(corpus.EXAMPLE).subgraphs[0].operators)
    assert (live["runs"], live["total_us"] > 0, bool(live["partitions"])) == (2, True, not flags)
    assert json.loads(cli(*command, "--from", saved).stdout)["ops"] == live["ops"]


def test_rows_of_one_name_go_to_the_ops_of_their_type_in_turn():
    g = GraphBuilder()
    x = g.input("x", [4])
    for kind in "ABS", "NEG", "ABS", "NEG":
        x = g.op(kind, [x], name="step")
    g.output(x)
    timed = [("NEG", 1), ("ABS", 2), ("ABS", 3), ("NEG", 4)]
    rows = [Row(type=kind, per_run=time, name="step") for kind, time in timed]
    assert list(times(joined(g.build(), rows)).values()) == [2, 1, 3, 4]
