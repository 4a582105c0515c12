"""The page and what it carries, without a browser."""

import base64
import hashlib
import io
import json
import random
import zipfile
from collections import Counter
from graphlib import TopologicalSorter
from html.parser import HTMLParser

import numpy as np
import pytest

from support.browsing import residual_network, streaming_network
from support.builder import GraphBuilder, quantized
from tflite_analyzer import ModelAnalyzer, create_html, load
from tflite_analyzer._api.model import borrow
from tflite_analyzer._page.payload import page_of, render_page
from tflite_analyzer._sources.window import open_window

MARKUP = '</script><!--<script></title><img src=x onerror="alert(1)">'
CONSTANT, FROM_CONSTANT = 1, 8


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts, self.policy, self._open = [], {}, None, None
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        self.tags.append(tag)
        self._open = attrs.get("id", tag)
        if "http-equiv" in attrs:
            self.policy = dict(rule.split(" ", 1) for rule in attrs["content"].split("; "))

    def handle_data(self, data):
        self.texts.setdefault(self._open, data)

    def data(self, name):
        return json.loads(self.texts[name])


def payload(source):
    return Page(create_html(source)).data("model-0")


def overlay(model, name):
    return next(each for each in model["overlays"] if each["name"] == name)


def leaf_bytes(node):
    return node["bytes"] if "bytes" in node else sum(map(leaf_bytes, node["children"]))


def dense():
    g = GraphBuilder()
    x = g.input("x", [1, 4])
    w = g.constant("w", np.arange(12, dtype=np.int8).reshape(3, 4), quantization=quantized(0.5))
    real = g.op("DEQUANTIZE", [w], dtype="FLOAT32")
    g.output(g.op("FULLY_CONNECTED", [x, real, None], [1, 3], fused_activation_function=1))
    return g


def chain(names):
    g = GraphBuilder()
    x = g.input("x", [1])
    for name in names:
        x = g.op("TANH", [x], name=name)
    g.output(x)
    return g


def grouped(g):
    """The groups, and for each op the names of those around it, outermost first."""
    graph = payload(g.build())["subgraphs"][0]
    check_tree(graph)
    groups = graph["groups"]
    paths = [[]]
    for parent, name in zip(groups["parent"][1:], groups["name"][1:], strict=True):
        paths.append([*paths[parent], name])
    return groups, [paths[group] for group in graph["ops"]["group"]]


def check_tree(graph):
    parents, flags = graph["groups"]["parent"], graph["tensors"]["flags"]
    assert all(parent < i for i, parent in enumerate(parents))
    children = Counter(parents[1:])
    for group, outputs in zip(graph["ops"]["group"], graph["ops"]["outputs"], strict=True):
        children[group] += not (outputs and flags[outputs[0]] & FROM_CONSTANT)
    assert children[0] <= (40 if len(parents) > 1 else 24)
    assert all(2 <= children[group] <= 40 for group in range(1, len(parents)))
    check_no_cycle(graph)


def check_no_cycle(graph):
    """If the children of no group form a cycle, then neither do the boxes, whatever is open."""
    parents, ops = graph["groups"]["parent"], graph["ops"]
    paths = [[]]
    for group, parent in enumerate(parents[1:], start=1):
        paths.append([*paths[parent], f"group {group}"])
    boxes, makers = TopologicalSorter(), {}
    for op, group in enumerate(ops["group"]):
        if str(op) in ops["hosts"]:
            continue
        path = [*paths[group], f"op {op}"]
        for source in filter(None, map(makers.get, ops["inputs"][op])):
            boxes.add(*next((a, b) for a, b in zip(path, source, strict=False) if a != b))
        for tensor in ops["outputs"][op]:
            makers.setdefault(tensor, path)
    boxes.prepare()


def test_columns_and_overlays():
    data = dense().build()
    model = payload(data)
    texts, tensors, ops = model["texts"], *map(model["subgraphs"][0].get, ("tensors", "ops"))

    assert [texts[i] for i in tensors["shape"]] == ["1, 4", "3, 4", "3, 4", "1, 3"]
    assert [texts[i] for i in tensors["type"]] == ["FLOAT32", "INT8", "FLOAT32", "FLOAT32"]
    assert tensors["flags"] == [0, CONSTANT, FROM_CONSTANT, 0]
    assert tensors["quantization"] == ["", "0.5 * q", "", ""]
    assert tensors["preview"] == ["", "[0, 1, 2, 3, 4, 5, 6, 7, ...]", "", ""]
    assert ops["inputs"] == [[1], [0, 2, -1]]
    assert [texts[i] for i in ops["activation"]] == ["", "RELU"]
    assert json.loads(texts[ops["options"][1]])["fused_activation_function"] == "RELU"
    assert overlay(model, "Bytes")["values"] == [[0, 12]]
    assert overlay(model, "MACs")["values"] == [[0, 12]]
    assert overlay(model, "Type")["labels"] == [{"name": "FLOAT32"}]
    assert model["summary"] == load(data).summary()
    assert leaf_bytes(model["size"]) == len(data)


def test_a_wrong_model_shows_its_findings_on_their_ops():
    g = chain(["a", "b"])
    g.operators[1].inputs = [99]
    g.operators[1].opcodeIndex = 7
    findings = overlay(payload(g.build()), "Findings")

    assert findings["labels"][findings["values"][0][1]] == {"name": "error", "tone": "error"}
    assert "Op#1" in findings["reasons"]["texts"][findings["reasons"]["ids"][0][1]]


def test_custom_ops_have_unknown_cost_and_bring_no_data():
    g = GraphBuilder()
    g.output(g.custom("Compiled", [g.input("x", [1])], options={"program": "w" * 100_000}))
    model = payload(g.build())

    assert overlay(model, "MACs")["values"] == [[None]]
    assert len(json.dumps(model)) < 20_000


def test_markup_stays_text():
    g = GraphBuilder(MARKUP)
    g.output(g.custom(MARKUP, [g.input(MARKUP, [1])], options={MARKUP: MARKUP}))
    file = io.BytesIO(g.build())
    file.name = "<img src=x>.tflite"
    page = Page(page_of(borrow(file), [{"name": MARKUP}]))

    assert page.tags == Page(create_html(dense().build())).tags
    assert page.texts["title"] == page.data("page")["title"] == file.name
    assert page.data("page")["members"][0]["overlays"] == [{"name": MARKUP}]
    assert page.data("model-0")["subgraphs"][0]["tensors"]["name"][0] == MARKUP


def test_policy_allows_only_what_the_page_holds():
    page = Page(create_html(dense().build(), input_is_filepath=False))

    assert (page.policy["default-src"], page.policy["worker-src"]) == ("'none'", "blob:")
    for tag in ("script", "style"):
        digest = base64.b64encode(hashlib.sha256(page.texts[tag].encode()).digest()).decode()
        assert page.policy[f"{tag}-src"] == f"'sha256-{digest}'"


def test_a_container_offers_every_member(tmp_path):
    data, path = dense().build(), tmp_path / "bundle.task"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("cut.tflite", data[:40])
        archive.writestr("whole.tflite", data)
    text = render_page(open_window(path))
    cut, whole = Page(text).data("page")["members"]

    assert cut["error"].startswith("bundle.task[cut.tflite] ")
    assert whole == {
        "name": "whole.tflite",
        "bytes": len(data),
        "error": None,
        "overlays": [],
        "fixCommand": "tflite-analyzer fix bundle.task bundle_fixed.tflite --member=whole.tflite",
    }
    assert Page(text).data("model-1") == Page(render_page(open_window(path), "whole")).data(
        "model-0"
    )
    assert tmp_path.name not in text


def test_every_way_in_gives_the_same_page(cli, save, tmp_path):
    path, out = save(dense().build()), tmp_path / "out.html"

    assert cli("html", path, out).returncode == 0
    assert (
        out.read_bytes().decode() == create_html(path) == ModelAnalyzer.analyze(load(path), "html")
    )


def test_a_refusal_writes_nothing(cli, save, tmp_path):
    data = dense().build()
    path = save(data)

    assert "is the input" in cli("html", path, path).stderr
    assert cli("html", save(data[:40], "cut.tflite"), tmp_path / "out.html").returncode == 2
    assert sorted(each.name for each in tmp_path.iterdir()) == ["cut.tflite", "model.tflite"]
    assert path.read_bytes() == data


def test_a_small_graph_is_flat_and_a_wide_one_is_not():
    assert grouped(chain(f"block_{i // 10}/op" for i in range(24)))[0]["name"] == [""]
    g = GraphBuilder()
    x = g.input("x", [1])
    g.output(*(g.op("TANH", [x]) for _ in range(200)))
    assert all(grouped(g)[1])


def test_layers_are_bundled_and_repeats_marked():
    names = [
        f"my.net.Net/my.net.Layer_{layer}/{part}"
        for layer in range(30)
        for part in ["a.b.Attention/a.b.Core;"] * 6 + ["a.b.Mlp;"] * 5 + ["a.b.Norm;"]
    ]
    groups, paths = grouped(chain([*names, "StatefulPartitionedCall:0"]))

    assert paths[0] == ["Layer_0 … Layer_9", "Layer_0", "Attention/Core"]
    assert paths[11] == ["Layer_0 … Layer_9", "Layer_0"]
    assert paths[-1] == ["Layer_20 … Layer_29", "Layer_29"]
    repeats = dict(zip(groups["name"], groups["repeats"], strict=True))
    assert (repeats["Layer_0"], repeats["Layer_20"], repeats["Layer_29"]) == (10, 9, 1)


def test_without_names_cuts_fall_between_residual_blocks():
    g = GraphBuilder()
    x = g.input("", [1])
    for _ in range(200):
        y = x
        for _ in range(6):
            y = g.op("TANH", [y], name="")
        x = g.op("ADD", [x, y], name="")
    g.output(x)
    paths = grouped(g)[1]

    assert "Op#0 … Op#" in paths[0][0]
    assert all(paths[op] == paths[op - op % 7] for op in range(len(paths)))


def test_a_network_without_names_falls_into_stages_of_residual_blocks():
    groups, paths = grouped(residual_network(stages=3, blocks=4))

    top = [
        name for name, parent in zip(groups["name"], groups["parent"], strict=True) if parent == 0
    ]
    assert top == [f"4 repeated blocks · Op#{first} … Op#{first + 15}" for first in (1, 18, 35)]
    assert paths[5] == [top[0], "Residual block · Op#5 … Op#8"]


def test_stages_end_where_the_feature_map_shrinks():
    g = GraphBuilder()
    x = g.input("", [1, 256, 256, 1])
    halving = {"stride_h": 2, "stride_w": 2, "filter_height": 2, "filter_width": 2}
    for stage, length in enumerate([5, 7, 6, 8, 4, 6, 9], start=1):
        x = g.op("MAX_POOL_2D", [x], [1, 256 >> stage, 256 >> stage, 1], name="", **halving)
        for _ in range(length - 1):
            x = g.op("ABS", [x], name="")
    g.output(x)

    firsts = [name.split()[0] for name in grouped(g)[0]["name"][1:]]
    assert firsts == [f"Op#{op}" for op in (0, 5, 12, 18, 26, 30, 36)]


def test_a_range_says_if_other_groups_hold_some_of_it():
    g = GraphBuilder()
    x, y = g.input("x", [1]), g.input("y", [1])
    for op in range(40):
        x, y = g.op("TANH", [x], name=f"named/op_{op}"), g.op("ABS", [y], name="")
    g.output(x, y)

    assert grouped(g)[1][1][0].startswith("part of Op#1 … ")


def test_what_joins_many_scopes_is_in_none_of_them():
    g = GraphBuilder()
    heads = [g.input("x", [1])] * 6
    for step in range(5):
        heads = [g.op("TANH", [x], name=f"head_{i}/op_{step}") for i, x in enumerate(heads)]
    g.output(g.op("CONCATENATION", heads, [6], name="concat"))

    assert grouped(g)[1][-2:] == [["head_5"], []]


@pytest.mark.parametrize("seed", range(8))
def test_any_wiring_gives_a_readable_tree(seed):
    rng = random.Random(seed)
    g = GraphBuilder()
    tensors = [g.input("", [1])]
    for _ in range(600):
        inputs = rng.choices(tensors[-2 - seed**2 :], k=2)
        tensors.append(g.op(rng.choice(["ADD", "BATCH_MATMUL", "PRELU"]), inputs, name=""))
    for op in rng.sample(g.operators, 20):
        op.inputs = [rng.randrange(-2, 700) for _ in range(rng.randrange(3))]
    assert len(grouped(g)[0]["name"]) > 1


@pytest.mark.parametrize("seed", range(8))
def test_any_names_give_a_readable_tree(seed):
    rng = random.Random(seed)
    names = []
    while len(names) < 1000:
        parts = [f"s{rng.randrange(2 + seed**2)}" for _ in range(rng.choice([0, 1, 2, 3, 90]))]
        names += ["/".join([*parts, "op"])] * rng.choice([1, 1, 5, 60])
    assert len(grouped(chain(names))[0]["name"]) > 1


def test_a_layer_keeps_its_group_when_its_state_is_read_early_and_written_late():
    g = streaming_network(layers=6)
    names = [g.tensors[op.outputs[0]].name if op.outputs else "" for op in g.operators]
    paths = dict(zip(names, grouped(g)[1], strict=True))

    assert [paths[f"stream_{i}/tanh_0"][-1] for i in range(6)] == [f"stream_{i}" for i in range(6)]


@pytest.mark.parametrize("seed", range(40))
def test_scopes_that_feed_each_other_form_no_cycle(seed):
    rng = random.Random(seed)
    g = GraphBuilder()
    tensors = [g.input("x", [1])]

    def name(step):
        layer = step // 20 if rng.random() > seed / 80 else rng.randrange(15)
        return "/".join([f"layer_{layer}", *rng.choices("abc", k=rng.randrange(3)), "op"])

    handles = [g.op("VAR_HANDLE", [], [], "RESOURCE", name=name(20 * i)) for i in range(15)]
    for step in range(300):
        recent, kind = rng.choices(tensors[-1 - seed % 8 * 5 :], k=2), rng.random()
        if kind < 0.1:
            g.op("ASSIGN_VARIABLE", [rng.choice(handles), recent[0]], outputs=[])
        elif kind < 0.2:
            tensors.append(g.op("READ_VARIABLE", [rng.choice(handles)], name=name(step)))
        else:
            tensors.append(g.op("ADD", recent, name=name(step) if kind < 0.9 else ""))
    assert len(grouped(g)[0]["name"]) > 1


def test_corpus(corpus_model):
    page = Page(create_html(corpus_model))
    for i, member in enumerate(page.data("page")["members"]):
        model = page.data(f"model-{i}")
        assert leaf_bytes(model["size"]) == member["bytes"]
        for graph in model["subgraphs"]:
            check_tree(graph)
