"""The page's tables, the treemap's links to them, and every tab on a phone."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

import tflite_analyzer as tfa
from support.browsing import chain, go, misfits, showing, visiting
from support.builder import GraphBuilder, quantized
from tflite_analyzer._base.layout import size

pytestmark = pytest.mark.no_sanitizer

VIEWS = ["graph", "graph&op=0", "overview", "ops", "tensors&tensor=0", "buffers", "codes&code=0"]


def two_subgraphs():
    g = GraphBuilder()
    x = g.input("an_input_whose_name/goes_on_for_longer/than_a_phone_is_wide", [1, 32, 32, 1])
    w = g.constant("kernel", np.ones((2, 1, 1, 1), np.float32))
    y = g.op("CONV_2D", [x, w, None], [1, 32, 32, 2], name="c/BiasAdd", stride_w=1, stride_h=1)
    g.output(g.op("ADD", [y, y], name="sum"))
    g.signature()
    g.metadata("notes", bytes(range(200)))
    other = g.subgraph("other")
    z, w = other.input("z", [400, 8]), other.constant("big", np.ones((8, 8), np.float32))
    other.output(other.op("FULLY_CONNECTED", [z, w, None], name="dense"))
    other.signature("other")
    return g.build()


@pytest.fixture(scope="module")
def page(tab, tmp_path_factory):
    with showing(tab, two_subgraphs(), tmp_path_factory.mktemp("tables")):
        yield tab


@pytest.fixture
def phone(browser):
    with browser.new_page(viewport={"width": 390, "height": 844}) as page:
        yield page


def labels(page):
    return page.locator("tbody .mono")


def sort_by(page, name):
    page.locator("th").get_by_text(name, exact=True).click()


def test_activations_sort_by_size_and_a_reload_keeps_that(page):
    go(page, "tab=tensors")
    sort_by(page, "Size")
    expect(labels(page)).to_have_text(["T#2", "T#3", "T#0", "T#1"])
    page.get_by_label("All 2 subgraphs").check()
    page.get_by_label("Filter").fill("input")
    page.reload()
    expect(labels(page)).to_have_text(["T#1_0", "T#0"])
    expect(page.locator("td:nth-child(3)")).to_have_text(["12.8 kB", "4.1 kB"])


def test_ops_sort_across_subgraphs_and_the_keyboard_walks_them(page):
    go(page, "tab=ops&scope=all")
    sort_by(page, "MACs")
    expect(labels(page)).to_have_text(["Subgraph#1 Op#0", "Subgraph#0 Op#0", "Subgraph#0 Op#1"])
    for key, op in [("ArrowDown", "FULLY_CONNECTED"), ("ArrowDown", "CONV_2D"), ("End", "ADD")]:
        page.locator("table").press(key)
        expect(page.locator("aside .op-chip")).to_have_text(op)
    page.get_by_title("Show in the graph").first.press("Enter")
    expect(page.locator('[data-op="0"]')).to_contain_text("FULLY_CONNECTED")


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("ADD", ["Op#1"]),
        ("add", ["Op#0", "Op#1"]),
        ("padding=SAME", ["Op#0"]),
        ("iasad", ["Op#0"]),
        ("2.05 k", ["Op#0"]),
        ("T#3", ["Op#1"]),
        ("ING", []),
        ("BIAS", ["Op#0"]),
        ("IASAD", ["Op#0"]),
    ],
)
def test_filter(page, text, found):
    go(page, "tab=ops")
    page.get_by_label("Filter").fill(text)
    expect(labels(page)).to_have_text(found)


def test_empty_columns_are_hidden_and_the_first_two_stay_in_view(page):
    go(page, "tab=tensors&tensor=0")
    assert not {"Quantization", "Shape signature"} & set(page.locator("th").all_text_contents())
    go(page, "tab=ops&op=0")
    assert page.locator("th").all_text_contents()[:4] == ["Index", "Op", "Bytes", "MACs"]
    page.locator(".table-scroller").evaluate("box => box.scrollTo(9999, 0)")
    expect(page.locator("th").nth(2)).not_to_be_in_viewport()
    expect(page.locator("tbody .op-chip").first).to_be_in_viewport(ratio=1)


def test_links_name_their_subgraph(page):
    go(page, "tab=codes")
    expect(page.locator("tbody tr").last.locator("a")).to_have_text("Subgraph#1 Op#0")


def test_every_tile_leads_somewhere(page):
    go(page, "tab=overview")
    expect(page.locator(".tile").first).to_be_visible()
    expect(page.locator(".tile:not([href])")).to_have_count(0)
    page.locator(".tile", has_text="weights FLOAT32").dispatch_event("click")
    expect(labels(page)).to_have_text(["T#1_1", "T#1"])
    page.go_back()
    page.locator(".treemap-key a", has_text="metadata").click()
    expect(page.get_by_label("Metadata")).to_be_focused()
    page.locator(".treemap-key a", has_text="padding").click()
    expect(page.locator("main")).to_contain_text("Runs of zeros")


@pytest.fixture
def spare(browser):
    """For a test with a model of its own."""
    with browser.new_page() as page:
        yield page


def test_a_row_whose_full_name_holds_the_text_is_never_hidden(spare, tmp_path):
    long = "model/decoder/stage_3/layer_150/attention/query_projection/einsum/MatMul;then/more"
    names = ["decoder/stage_3/layer_150/add", long, "encoder/layer_15", "a/coder", "x/PRELU"]
    with showing(spare, chain(names), tmp_path) as page:
        for text in ("decoder/stage_3/layer_150", "coder", "der/st", "PRELU", "15"):
            holding = [i for i, name in enumerate(names) if text in name]
            go(page, f"tab=ops&filter={text}")
            expect(labels(page)).to_have_text([f"Op#{i}" for i in holding])
            go(page, f"tab=tensors&filter={text}")
            expect(labels(page)).to_have_text([f"T#{i + 1}" for i in holding])
            page.get_by_label("Search").fill(text)
            found = set(page.locator(".matches .mono").all_text_contents())
            assert found == {f"Op#{i}" for i in holding}


def test_a_tile_leads_to_rows_that_add_up_to_it(spare, tmp_path):
    g = GraphBuilder()
    x = g.input("x", [1, 4], "INT8", quantization=quantized(0.5))
    w = g.constant("w", np.ones((8, 4), np.int8), quantization=quantized([0.5] * 8))
    x = g.op("FULLY_CONNECTED", [x, w, None], [1, 8], quantization=quantized(0.25))
    g.output(
        g.custom(
            "edgetpu-custom-op",
            [g.custom("Mine", [x], options=bytes(range(90)))],
            options=bytes(range(200)),
        )
    )
    other = g.subgraph("other")
    other.output(other.input("z", [1], "INT8", quantization=quantized(2.0)))
    model = g.build()
    parts = tfa.load(model).size()["parts"]
    with showing(spare, model, tmp_path) as page:
        for part, first in [
            ("quantization parameters", "T#1"),
            ("custom options", "Subgraph#0 Op#1"),
            ("compiled accelerator code", "Subgraph#0 Op#2"),
        ]:
            go(page, "tab=overview")
            page.locator(".treemap-key a", has_text=part).click()
            expect(page.locator(".table-bar")).to_contain_text(f"{size(parts[part])} of {part}")
            expect(labels(page).first).to_have_text(first)
            heading = page.locator("[aria-sort]")
            expect(heading).to_be_in_viewport(ratio=0.9)
            cells = page.locator(f"td:nth-child({heading.evaluate('th => th.cellIndex + 1')})")
            assert sum(int(text[:-2] or 0) for text in cells.all_text_contents()) == parts[part]
        go(page, "tab=overview")
        page.locator(".treemap-key a", has_text="names").click()
        stored = [len(t.name) + 5 for graph in tfa.load(model).subgraphs for t in graph.tensors]
        expect(page.locator(".table-bar")).to_contain_text(
            f"hold {sum(stored)} B of the {parts['names']} B of names"
        )


def test_ops_rank_by_added_loss_as_in_activations(cli, save, spare, tmp_path):
    def scaling(*factors):
        g = GraphBuilder()
        x = g.input("x", [1, 4])
        for i, factor in enumerate(factors):
            g.output(g.op("MUL", [x, g.constant(f"k{i}", np.float32(factor))]))
        return g.build()

    path, saved, out = (
        save(scaling(1.2, 1.05, 1.6, 1.3)),
        tmp_path / "run.json",
        tmp_path / "a.html",
    )
    exact = save(scaling(1, 1, 1, 1), "float.tflite")
    screen = cli("activations", path, "--against", exact, "--save", saved).stdout
    table = screen.partition("Ops that add the most loss")[2].partition("\n\n")[0]
    ranked = re.findall(r"(Op#\d) .* ([\d.]+) +\S+$", table, re.M)
    assert [op for op, _ in ranked] == ["Op#2", "Op#3", "Op#0", "Op#1"]
    cli("html", path, out, "--activations", saved)
    with visiting(spare, out.as_uri()) as page:
        go(page, "tab=ops")
        sort_by(page, "Added loss")
        expect(labels(page)).to_have_text([op for op, _ in ranked])
        expect(page.locator("td:nth-child(3)")).to_have_text([f"{loss} dB" for _, loss in ranked])


def check_on_phone(phone, source, folder):
    with showing(phone, source, folder):
        for view in VIEWS:
            go(phone, f"tab={view}")
            assert misfits(phone) == [], view


def test_every_tab_fits_a_phone(phone, tmp_path):
    check_on_phone(phone, two_subgraphs(), tmp_path)


@pytest.mark.long
def test_corpus_model_fits_a_phone(phone, corpus_model, tmp_path):
    check_on_phone(phone, corpus_model, tmp_path)
