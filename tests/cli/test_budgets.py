"""The budgets of `check` and `diff`, and the comment for a pull request."""

import json
import re

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as fb
from markdown_it import MarkdownIt

import tflite_analyzer as tfa
from support.builder import GraphBuilder
from support.c_arrays import rows
from support.containers import zipped
from support.corpus import EXAMPLE, ROOT
from tflite_analyzer._model.check import VERDICTS

pytestmark = pytest.mark.no_sanitizer


def dense(units=100, custom=(), shape=(1, 10), dynamic=None, name="y", external=False):
    """It has 10 MACs for each unit."""
    g = GraphBuilder()
    x = g.input("x", list(shape), shape_signature=dynamic)
    if external:
        g.model.externalBufferGroups = [fb.ExternalBufferGroupT(n) for n in ("", "w.bin")]
        g.model.externalBuffers = [fb.ExternalBufferT(1, 1, 0, 40 * units, "unpacked")]
        w = g.tensor("w", [units, 10], external_buffer=1)
    else:
        w = g.constant("w", np.ones((units, 10), np.float32))
    y = g.op("FULLY_CONNECTED", [x, w, None], [*shape[:-1], units], name=name, keep_num_dims=True)
    for code in custom:
        y = g.custom(code, [y])
    g.output(y)
    return g.build()


def loop():
    g = GraphBuilder()
    cond, body = g.subgraph(), g.subgraph()
    cond.output(cond.op("CAST", [cond.input("x", [1])], dtype="BOOL"))
    one = body.constant("w", np.ones((1, 1), np.float32))
    body.output(body.op("FULLY_CONNECTED", [body.input("x", [1]), one, None]))
    g.output(g.op("WHILE", [g.input("x", [1])], cond_subgraph_index=1, body_subgraph_index=2))
    return g.build()


def reshaped(by_data):
    """A layer after a RESHAPE, to its input's own shape or to one that the caller passes."""
    g = GraphBuilder()
    batched = {"shape_signature": [-1, 10]}
    x, y = g.input("x", [1, 10], **batched), g.tensor("y", [1, 10], **batched)
    shape = g.input("s", [2], "INT32") if by_data else g.op("SHAPE", [x], [2], "INT32", out_type=2)
    g.op("RESHAPE", [x, shape], outputs=[y])
    g.output(g.op("FULLY_CONNECTED", [y, g.constant("w", np.ones((10, 10), np.float32)), None]))
    return g.build()


def opaque():
    g = GraphBuilder()
    g.output(g.custom("Mine", [g.input("x", [1])]))
    return g.build()


def codes(answer):
    found = [each for each in answer["findings"] if each["code"].startswith("budget")]
    return [(each["code"], each["severity"]) for each in found]


@pytest.mark.parametrize(
    ("option", "text", "limit"),
    [
        ("--max-size", "2MB", 2_000_000),
        ("--max-size", "2.01 mb", 2_010_000),
        ("--max-size", "19kB", 19_000),
        ("--max-size", "2MiB", 2 << 20),
        ("--max-size", "2M", 2 << 20),
        ("--max-size", "1GB", 10**9),
        ("--max-macs", "50M", 50_000_000),
        ("--max-macs", "4.1 G", 4_100_000_000),
        ("--max-macs", "1,057,248", 1_057_248),
        ("--quantization", "Full-INT8", "full int8"),
    ],
)
def test_units(cli, option, text, limit):
    result = cli("check", EXAMPLE, option, text, "--json")
    assert result.returncode == 0
    assert [each["limit"] for each in json.loads(result.stdout)["budgets"]] == [limit]


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (["check", "--max-size", "big"], "such as 2MB (2,000,000 bytes)"),
        (["check", "--max-size", "9" * 24], "from 0 to 2^64"),
        (["check", "--max-macs", "5MB"], "such as 50M"),
        (["check", "--quantization", "int8"], "full-int8"),
        (["check", "--quantization", "unknown"], "is not a verdict"),
        (["diff", EXAMPLE, "--max-growth", "5"], "such as 5%"),
        (["diff", EXAMPLE, "--json", "--format", "markdown"], "either --json or --format"),
        (["check", "--max-growth", "5%"], "goes with `tflite-analyzer diff"),
    ],
)
def test_bad_usage(cli, args, said):
    result = cli(args[0], EXAMPLE, *args[1:])
    assert result.returncode == 2
    assert said in result.stderr


@pytest.mark.parametrize("bad", [-1, "2MB", True, float("nan"), float("inf"), 10**400])
def test_bad_arguments(bad):
    with pytest.raises(ValueError, match="must be a number"):
        tfa.load(EXAMPLE).check(max_size=bad)
    with pytest.raises(ValueError, match="must be a fraction"):
        tfa.diff(EXAMPLE, EXAMPLE, max_growth=bad)


def test_the_verdicts_are_those_of_the_core():
    source = (ROOT / "src/cpp/analysis/cost/precision.cpp").read_text("utf-8")
    names = re.search(r"scheme_name\(.*?\{(.*?)\};", source, re.S)[1]
    assert {*VERDICTS, "unknown"} == set(re.findall('"(.*?)"', names))


def test_one_past_a_budget_is_an_error_with_both_figures(cli, save):
    path, size = save(dense()), len(dense())
    kept = ["--max-size", size, "--max-macs", 1000, "--quantization", "float32"]
    assert cli("check", path, *kept).returncode == 0
    past = ["--max-size", size - 1, "--max-macs", 999, "--quantization", "16x8"]
    screen, result = cli("check", path, *past), cli("check", path, *past, "--json")
    assert (screen.returncode, result.returncode) == (1, 1)
    assert "3 errors" in screen.stdout
    answer = tfa.load(path).check(max_size=size - 1, max_macs=999, quantization="16x8")
    for key in ("findings", "budgets"):
        assert json.loads(result.stdout)[key] == [{"file": str(path), **e} for e in answer[key]]
    both = [(f"{size:,}", f"{size - 1:,}"), ("1,000", "999"), ("float32", "16x8")]
    for finding, figures in zip(answer["findings"], both, strict=True):
        assert all(each in finding["message"] for each in figures)


@pytest.mark.parametrize(
    ("model", "passes", "caveat"),
    [
        (opaque(), False, "Mine x1"),
        (dense(custom=["Mine"]), False, "Mine x1"),
        (loop(), False, "one pass"),
        (dense(shape=[1, 1, 10], dynamic=[1, -1, 10]), False, "dynamic dimensions"),
        (reshaped(by_data=True), False, "dynamic dimensions"),
        (reshaped(by_data=False), True, "batch"),
        (dense(dynamic=[-1, 10]), True, "batch"),
        (dense(custom=["TFLite_Detection_PostProcess"]), True, "PostProcess"),
    ],
    ids=["unknown", "custom op", "loop", "length", "by data", "flatten", "batch", "detection"],
)
def test_an_uncertain_count_never_passes_silently(cli, save, model, passes, caveat):
    answer = tfa.load(model).check(max_macs=10**6)
    assert codes(answer) == ([] if passes else [("budget-unproven", "error")])
    assert caveat in " ".join(cli("check", save(model), "--max-macs", "1M").stdout.split())


def test_a_given_shape_settles_a_dynamic_count(cli, save):
    path = save(dense(shape=[1, 1, 10], dynamic=[1, -1, 10]))
    assert cli("check", path, "--max-macs", "7k", "--input-shape", "1,7,10").returncode == 0
    assert "budget-macs" in cli("check", path, "--max-macs", "7k", "--input-shape", "1,8,10").stdout


def test_external_weights_count_and_must_be_read(save):
    data = dense(external=True)
    save(bytes(4000), "w.bin")
    assert codes(tfa.load(save(data)).check(max_size=len(data) + 4000)) == []
    assert codes(tfa.load(save(data)).check(max_size=4000)) == [("budget-size", "error")]
    assert codes(tfa.load(data).check(max_size=10**6)) == [("budget-unproven", "error")]


def test_a_bundle_is_held_as_a_whole_but_source_text_is_not(cli, save):
    limit = len(dense()) + 100
    bundle = save(zipped({"a.tflite": dense(), "b.tflite": dense()}), "pair.task")
    result = cli("check", bundle, "--max-size", limit, "--json")
    assert result.returncode == 1
    for answer in json.loads(result.stdout), tfa.load_bundle(bundle).check(max_size=limit):
        passes = {each.get("member"): each["passes"] for each in answer["budgets"]}
        assert passes == {None: False, "a.tflite": True, "b.tflite": True}
    source = "".join(f"char {name}[] = {{{rows(data=dense())}}};" for name in "ab")
    assert cli("check", save(source.encode(), "m.cc"), "--max-size", limit).returncode == 0


@pytest.mark.parametrize("form", [[], ["--json"], ["--format", "markdown"]])
@pytest.mark.parametrize(("units", "status"), [(50, 0), (130, 0), (131, 1)])
def test_diff_fails_only_past_the_growth(cli, save, units, status, form):
    paths = save(dense(), "old"), save(dense(units), "new")
    assert cli("diff", *paths, *form).returncode == 1
    assert cli("diff", *paths, "--max-growth", "30%", *form).returncode == status


def on_one_runtime(width=8, unused=0, op="GELU"):
    """Micro lacks GELU. It makes room for a tensor that no op uses, which LiteRT does not."""
    g = GraphBuilder()
    g.output(g.op(op, [g.input("x", [1, width])]))
    g.tensor("unused", [1, 1 + unused])
    return g.build()


@pytest.mark.parametrize(
    ("old_op", "new", "arenas"),
    [
        ("RELU", {"op": "RELU", "unused": 9000}, {"arena": False, "total_arena": False}),
        ("GELU", {"unused": 9000}, {"litert_arena": True}),
        ("RELU", {"unused": 9000}, {"litert_arena": True}),
        ("GELU", {"op": "RELU", "unused": 9000}, {"litert_arena": True}),
        ("GELU", {"width": 9000}, {"litert_arena": False}),
    ],
)
def test_growth_is_of_a_runtime_that_runs_both(old_op, new, arenas):
    answer = tfa.diff(on_one_runtime(op=old_op), on_one_runtime(**new), max_growth=0.5)
    assert {b["name"]: b["passes"] for b in answer["budgets"] if "arena" in b["name"]} == arenas


@pytest.mark.parametrize("form", ["txt", "markdown"])
@pytest.mark.parametrize(("op", "runtime"), [("RELU", "micro"), ("GELU", "litert")])
def test_the_table_has_the_arena_that_the_budget_limits(cli, save, op, runtime, form):
    paths = save(on_one_runtime(op="RELU"), "old"), save(on_one_runtime(64, op=op), "new")
    answer = tfa.diff(*paths, max_growth=0)
    name = "arena" if runtime == "micro" else "litert_arena"
    (budget,) = (each for each in answer["budgets"] if each["name"] == name)
    plain = tfa.diff(*paths)
    assert plain["arena_runtime"] == runtime
    assert [plain[side][f"{name}_bytes"] for side in ("old", "new")] == [
        budget["old"],
        budget["value"],
    ]
    text = cli("diff", *paths, "--format", form).stdout
    (row,) = (line for line in text.splitlines() if "Arena" in line)
    assert f" {budget['value']} B" in row
    assert ("in LiteRT" in row) == ("Micro cannot run both" in text) == (runtime == "litert")


def test_the_table_marks_a_lower_bound(cli, save):
    paths = save(dense(), "old"), save(dense(custom=["Mine"]), "new")
    answer = tfa.diff(*paths)
    assert ["macs" in answer[side]["lower_bounds"] for side in ("old", "new")] == [False, True]
    assert "| MACs | 1 k | at least 1 k |" in cli("diff", *paths, "--format", "markdown").stdout


@pytest.mark.parametrize(
    ("growth", "limit"), [(0.3, 1300), (0.57, 1570), (2, 3000), (1e19, 2**64 - 1)]
)
def test_growth_is_allowed_exactly(growth, limit):
    assert tfa.diff(dense(), dense(), max_growth=growth)["budgets"][1]["limit"] == limit


def test_a_negative_stored_size_proves_no_budget():
    g = GraphBuilder()
    y = g.tensor("y", [1, 10], shape_signature=[-1, 10])
    g.op("RESHAPE", [g.input("x", [-1, 10]), g.input("s", [2], "INT32")], outputs=[y])
    g.output(g.op("FULLY_CONNECTED", [y, g.constant("w", np.ones((10, 10), np.float32)), None]))
    data = g.build()
    assert codes(tfa.load(data).check(max_macs=10**6)) == [("budget-unproven", "error")]
    assert set(codes(tfa.diff(data, data, max_growth=0))) == {("budget-unproven", "warning")}


@pytest.mark.parametrize("op", ["FULLY_CONNECTED", "RELU"])
def test_nor_does_one_that_no_signature_marks(op, cli, save):
    g = GraphBuilder()
    weights = [g.constant("w", np.ones((10, 10), np.float32)), None] if op != "RELU" else []
    g.output(g.op(op, [g.input("x", [-1, 10]), *weights], [1, 10]))
    path = save(g.build())
    assert codes(tfa.load(path).check(max_macs=10**6)) == [("budget-unproven", "error")]
    assert "Within budget" in cli("check", path, "--max-macs", "1M", "--input-shape", "2,10").stdout


def test_each_figure_is_limited(cli, save):
    old, new = save(dense(), "old"), save(dense(200), "new")
    answer = tfa.diff(old, new, max_growth=0.05)
    assert answer == json.loads(cli("diff", old, new, "--max-growth", "5%", "--json").stdout)
    failed = [each["name"] for each in answer["budgets"] if not each["passes"]]
    assert failed == ["size", "macs", "arena", "total_arena"]
    assert "by 100.0%, from 1 k (1,000) to 2 k (2,000)" in answer["findings"][1]["message"]


@pytest.mark.parametrize(
    ("old", "new", "severity"),
    [
        (dense(), dense(custom=["Mine"]), "error"),
        (dense(custom=["Mine"]), dense(custom=["Mine", "Mine"]), "error"),
        (dense(), opaque(), "error"),
        (dense(custom=["Mine"]), dense(custom=["Mine"]), "warning"),
        (dense(custom=["Mine"]), dense(), "warning"),
        (opaque(), opaque(), "warning"),
    ],
    ids=["new op", "one more", "now unknown", "the same", "gone", "both unknown"],
)
def test_uncertain_growth_fails_if_the_change_hides_it(old, new, severity):
    assert codes(tfa.diff(old, new, max_growth=9)) == [("budget-unproven", severity)]


def test_growth_in_a_bundle(cli, save):
    def failing(**members):
        files = {"a.tflite": dense(9000), "b.tflite": dense()}
        paths = save(zipped(files), "old"), save(zipped(files | members), "new")
        places = {each["place"] for each in tfa.diff(*paths, max_growth=0.05)["findings"]}
        for form in "txt", "markdown":
            result = cli("diff", *paths, "--max-growth", "5%", "--format", form)
            assert result.returncode == bool(places)
            assert all(f"[budget-growth] {place}:" in result.stdout for place in places)
        return places

    assert failing() == set()
    assert failing(**{"b.tflite": dense(200)}) == {"b.tflite"}
    assert failing(**{"c.tflite": dense(1)}) == {"c.tflite"}
    assert failing(labels=bytes(50_000)) == {"Bundle"}


@pytest.mark.parametrize(
    "name", ["\n```\n# @all", "`````<img src=x>", "</details>[a](b)", "`|*@all*|"]
)
def test_names_stay_text_in_markdown(cli, save, name):
    new = save(dense(custom=[name], name=name), "`@all`_a_")
    text = cli("diff", save(dense()), new, "--max-growth", "5%", "--format", "markdown").stdout
    blocks = MarkdownIt("commonmark").enable("table").parse(text)
    tokens = [*blocks, *(child for block in blocks for child in block.children or ())]
    html = [each.content.strip() for each in tokens if each.type.startswith("html")]
    assert html == ["<details><summary>Details</summary>", "</details>"]
    assert not {"link_open", "em_open", "heading_open"} & {each.type for each in tokens}
    assert "@" not in "".join(each.content for each in tokens if each.type == "text")
    fenced = [each.content.replace(r"\x0a", r"\n") for each in tokens if each.type == "fence"]
    shown = [each.replace(r"\x0a", "\n").replace(r"\n", "\n") for each in fenced]
    assert [name in each for each in shown] == [True, True]
    assert not any("\n# @all" in each for each in fenced)
    assert "| MACs | 1 k | at least 1 k |" in text
