import csv
import random
import re
import textwrap
from collections import Counter
from contextlib import suppress
from dataclasses import replace

import pytest

from support.builder import GraphBuilder
from support.corpus import shared
from support.profiles import EVENTS, GEMM, LONG, TOOK, TOTALS, report, resaved, table
from tflite_analyzer import load
from tflite_analyzer._profile.events import ProfileEvent, write_events
from tflite_analyzer._profile.read import MAX_PROFILE_BYTES, read_profile
from tflite_analyzer._profile.timings import Partition, ProfileError


def read(text):
    return read_profile(text.encode())


@pytest.mark.parametrize("form", [{}, {"start": True}, {"csv": True}])
def test_times_are_per_run_of_the_whole_model(form):
    timings = read(report(**form))
    assert timings.runs == 10
    assert [(r.kind, r.type, r.subgraph, r.node, r.name) for r in timings.rows] == [
        ("delegated", GEMM, 0, None, ""),
        ("node", "IF", 0, 12, LONG),
        ("node", "ADD", 2, 0, ""),
        ("internal", "conv", None, None, ""),
    ]
    assert [r.per_run for r in timings.rows] == pytest.approx([200, 800, 20, 30])


PREFIXES = [
    "03-14 09:26:53.589  4242  4242 I tflite  : ",
    "03-14 09:26:53.589 I/tflite  ( 4242): ",
    "I/tflite  ( 4242): ",
    "2025-03-14 09:26:53.589  4242-4242  tflite     org.example.app    I  ",
    "09:26:53.589 -> ",
    "[2025-03-14 09:26:53.589] ",
    "[00:00:01.250,000] <inf> app: ",
    "\x1b[0;32mI (312) main: ",
    "1710670321.123  1234  1234 I tflite  : ",
    "  {n}.123 u0_a12  1234  1234 I tflite  : ",
    "2025-03-14 09:26:53.{n} +0100  4242  4242 I tflite  : ",
    "[ 03-14 09:26:53.{n}  4242: 4242 I/tflite   ]\n",
    "2025-03-14 09:26:53.{n}+0100 Bench[871:10442] ",
    "2025-03-14 09:26:53.{n}+0100 0x1a{n}f  Default  0x0  871  0  Bench: (LiteRT) [a.b:run] ",
    "{month} {n} 23:59:59 ",
    "{n} ",
    "bench-1  | ",
    "[pod/bench-7d9c/main] 2025-03-14T09:26:53.{n}Z ",
    "{month} 14 09:26:53 pi bench[{n}]: ",
    "job\tRun it\t2025-03-14T09:26:53.{n}Z ",
    "bench-1  | [{n}ms] 03-14 09:26:53.589  4242  4242 I tflite  : ",
    "uart0:",
    "> ",
]


def prefixed(text, prefix):
    """Numbers grow in width, and the month changes on the way."""
    lines = text.splitlines(keepends=True)
    months = ("Jan" if i < len(lines) // 2 else "Feb" for i in range(len(lines)))
    return "".join(
        prefix.format(n=i * 7, month=month) + line
        for i, (month, line) in enumerate(zip(months, lines, strict=True))
    )


@pytest.mark.parametrize("text", [report(), report(csv=True), TOOK, EVENTS, TOTALS], ids=range(5))
def test_saved_forms_read_the_same(text):
    clean = read(text)
    for encoding in ["utf-8-sig", "utf-16"]:
        assert read_profile(text.replace("\n", "\r\n").encode(encoding)) == clean
    for prefix in PREFIXES:
        assert replace(read(prefixed(text, prefix)), gaps=()) == clean, prefix
    assert read(text.replace("\n", "\n\n")) == clean
    assert read(text.replace(" ", "\N{NO-BREAK SPACE}")) == clean


SPREADSHEETS = [
    {},
    {"point": "."},
    {"saved": "\t"},
    {"saved": "\t", "point": "."},
    {"saved": ","},
    {"saved": ",", "point": "."},
    {"opened": ";"},
    {"opened": ",;\t"},
    {"percent": "{:g}\N{NO-BREAK SPACE}%"},
    {"quoting": csv.QUOTE_ALL},
]


@pytest.mark.parametrize("form", SPREADSHEETS)
def test_a_csv_from_a_spreadsheet_reads_the_same(form):
    text = report(csv=True)
    assert read(resaved(text, **form)) == read(text)
    g = GraphBuilder()
    g.output(g.op("ABS", [g.input("x", [1])]))
    g.tensors[1].name = name = "a/Relu;a/BiasAdd"
    model, text = load(g.build()), table([("ABS", f"[{name}]:0", 1727, 1)], csv=True)
    assert model.profile(resaved(text, **form).encode()) == model.profile(text.encode())


def test_rounded_shares_do_not_replace_exact_times():
    text = table([("ADD", "[a]:0", 1000, 1), ("MUL", "[b]:1", 2000, 1)], csv=True)
    assert read(resaved(text, percent="{:.2f}%")) == read(text)


def test_pasted_wrapped_and_interleaved_logs_read_the_same():
    clean, lines = read(report()), report().expandtabs().splitlines()
    assert read("\n".join(" ".join(line.split()) for line in lines)) == clean
    other = "\n03-14 09:26:53.590   100   100 D wifi    : 7\n03-14 09:26:53.591 1 1 D a.b: 9\n"
    assert read(other.join(PREFIXES[0] + line for line in lines)) == clean
    assert read("\nWARNING: hot [cpu]:3\n".join(lines)) == clean
    for width in range(60, 240):
        cut = [line[at : at + width] for line in lines for at in range(0, len(line), width)]
        assert read("\n".join(cut)) == clean, width
        words = [textwrap.fill(line, width, drop_whitespace=False) for line in lines]
        assert read("\n".join(words)) == clean, width


def test_a_prefix_may_be_on_only_the_first_line_of_a_message():
    text = re.sub(r"(?m)^(?=INFO|=+ Run)", "2025-03-14 09:26:53.589 App[8:1] ", report())
    assert read(text) == read(prefixed(text, "bench-1  | ")) == read(report())


def test_oldest_dialect_has_no_calls_or_node_numbers():
    text = table([("ADD", "[sum]", 250, 1)], start=True).replace("100.000%", "2.000%")
    (row,) = read(text.replace("\t1\t", "\t0\t")).rows
    assert (row.name, row.node, row.per_run, row.calls) == ("sum", None, 250, 1)


def test_last_of_several_benchmarks_is_read_and_named():
    timings = read(report() + table([("ADD", "[sum]:0", 5, 1)]))
    assert [row.type for row in timings.rows] == ["ADD"]
    assert "last of 2" in timings.source


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n", "is empty"),
        ("hello", "is not a profile"),
        ("....TFL3", "is a model"),
        ("Inference timings in us: Init: 5", "--enable_op_profiling"),
        (report().partition("INFO: Operator")[0], "ends before"),
        (report().partition("   IF")[0], "incomplete"),
        (report().replace("executed: 2", "executed: 3"), "2 of 3 rows"),
        (report(csv=True).replace("%", ""), "readable row.*spreadsheet"),
        (report(csv=True).replace("80%", "800000%"), "over 100%.*spreadsheet"),
        (report(csv=True).replace("0.8,", "01.08.2025,"), "1 of 2 rows.*spreadsheet"),
        (re.sub("(?m)^=.*", "Err:520", report(csv=True)), "titles.*spreadsheet"),
        (TOOK.replace("30", "-30"), "overflowed"),
        (EVENTS.replace("30", '"3,000"'), "whole ticks"),
        (EVENTS.replace("0\n", "0,x\n"), "no other column"),
    ],
    ids=range(14),
)
def test_refusals_name_the_cause(text, message):
    with pytest.raises(ProfileError, match=message):
        read(text)


def test_events_keep_their_partitions():
    partition = Partition(subgraph=0, node=3, ops=(0, 1))
    runs = [[ProfileEvent("Add (ND)", elapsed_time=us, event_type=8)] for us in (4, 6)]
    text = write_events(runs, [partition])
    timings = read_profile(text.replace("\n", "\r\n").encode("utf-16"))
    assert ([row.per_run for row in timings.rows], timings.partitions) == ([5], [partition])
    assert read(resaved(text, "\t", "\t")) == timings
    with pytest.raises(ProfileError, match="cannot be used: line 6"):
        read(text + "junk")


def test_size_limit():
    with pytest.raises(ProfileError, match="64 MiB"):
        read_profile(bytes(MAX_PROFILE_BYTES + 1))


@pytest.fixture
def protobufs():
    profile = pytest.importorskip("ai_edge_litert.profiling_info_pb2").BenchmarkProfilingData()
    info = pytest.importorskip("ai_edge_litert.model_runtime_info_pb2").ModelRuntimeDetails()

    def add(table, kind, name, total, count, times_called):
        time = {"sum": total, "count": count, "stddev": 1.5}
        table.per_op_profiles.add(
            node_type=kind, name=name, inference_microseconds=time, times_called=times_called
        )

    add(profile.init_profile.subgraph_profiles.add(), "MUL", "[folded]:3", 9, 1, 1)
    runs = profile.runtime_profile
    add(runs.subgraph_profiles.add(subgraph_index=0), "WHILE", "[é]:1", 10 << 33, 10, 1)
    add(runs.subgraph_profiles.add(subgraph_index=2), "ADD", "[x]:0", 110, 55, 5)
    add(runs.delegate_profiles.add(), "DelegateOpInvoke", "Delegate/conv:0", 30, 10, 1)
    subgraph = info.subgraphs.add(subgraph_id=2, subgraph_type=1, execution_plan=[301, 1, 300])
    for node, ops in {299: [5], 300: [2, 200], 301: [0]}.items():
        subgraph.nodes.add(id=node, delegate_node_details={"tflite_node_ids_replaced": ops})
    return profile.SerializeToString(), info.SerializeToString()


def test_protobufs_written_by_the_runtimes_classes(protobufs):
    profile, info = protobufs
    timings = read_profile(profile, info)
    assert [(r.type, r.name, r.subgraph, r.per_run, r.calls) for r in timings.rows] == [
        ("WHILE", "é", 0, 1 << 33, 1),
        ("ADD", "", 2, 11, 5.5),
        ("conv", "", None, 3, 1),
    ]
    assert timings.partitions == [
        Partition(subgraph=2, node=301, ops=(0,)),
        Partition(subgraph=2, node=300, ops=(2, 200)),
    ]
    with pytest.raises(ProfileError, match="is runtime info"):
        read_profile(info)
    with pytest.raises(ProfileError, match="comes with runtime info"):
        read_profile(profile, profile)
    for size in range(len(profile)):
        with pytest.raises(ProfileError):
            read_profile(profile[:size])


def test_damage_is_refused_or_gives_usable_times(protobufs):
    rng = random.Random(1)
    for clean in [protobufs[0], report().encode(), report(csv=True).encode(), EVENTS.encode()]:
        for _ in range(200):
            data = bytearray(clean)
            data[rng.randrange(len(data))] = rng.randrange(256)
            with suppress(ProfileError):
                assert all(0 <= row.per_run < 1e30 for row in read_profile(bytes(data)).rows)


@pytest.fixture
def samples():
    return shared("profiles")


def totals(path):
    sums = Counter()
    for row in read_profile(path.read_bytes()).rows:
        subgraph = None if row.kind == "internal" else row.subgraph
        sums[row.kind, subgraph, row.node if row.kind == "node" else None, row.type] += row.per_run
    return dict(sums)


def test_all_forms_of_a_sample_agree(samples):
    events = sorted(samples.glob("*.events.tsv"))
    assert events
    for path in events:
        for form in ["log", "csv", "pb"]:
            other = path.with_name(path.name.replace("events.tsv", f"profile.{form}"))
            assert totals(other) == pytest.approx(totals(path), rel=1e-4, abs=0.3), other.name


def test_samples_from_a_spreadsheet(samples, save):
    for path in samples.glob("*.profile.csv"):
        clean = totals(path)
        for form in SPREADSHEETS:
            assert totals(save(resaved(path.read_text(), **form).encode())) == clean, (path, form)
        rounded = save(resaved(path.read_text(), percent="{:.2f}%").encode())
        assert totals(rounded) == pytest.approx(clean, abs=sum(clean.values()) * 1e-4)


def test_public_samples(samples):
    old = read_profile((samples / "public.old_benchmark_model.log").read_bytes())
    assert (len(old.rows), old.runs, old.rows[0].per_run) == (31, 50, pytest.approx(4269))
    micro = read_profile((samples / "public.tflm_generic_benchmark.log").read_bytes())
    assert (len(micro.rows), micro.rows[-1].per_run) == (31, 163)
    assert read_profile((samples / "replayed.tflm_logcsv.csv").read_bytes()).rows == micro.rows
    with pytest.raises(ProfileError, match="several subgraphs"):
        read_profile((samples / "while_loop.builtin.litert_summary.txt").read_bytes())


def test_ops_of_a_timed_delegate_node_are_only_its_detail():
    rows = [("TfLiteXNNPackDelegate", "[out]:4", 100, 1), (GEMM, f"Delegate/{GEMM}:0", 90, 1)]
    assert [row.kind for row in read(table(rows)).rows] == ["node", "internal"]


def test_zero_bytes_before_a_serial_capture():
    assert read_profile(b"\0\0" + TOOK.encode()) == read(TOOK)
