"""The pictures that the page saves, and that their words, like the screen's, can be read."""

import xml.etree.ElementTree as ET

import numpy as np
import pytest
from playwright.sync_api import expect

from support import corpus
from support.browsing import READY, go, residual_network
from support.builder import GraphBuilder
from support.lettering import illegible

pytestmark = pytest.mark.no_sanitizer

SVG = "{http://www.w3.org/2000/svg}"
ALL_OPEN = "tab=graph&open=g1-9999"
ATTENTION = range(35, 68)  # the ops of layer_1/attention in decoder()


def decoder(layers=3):
    """Each layer is a norm, then 33 ops of attention with rotation and caches."""
    g = GraphBuilder()
    shape = [1, 3, 32, 64]
    x, cos, sin, mask = (g.input(name, shape) for name in ("x", "cos", "sin", "mask"))
    weights = g.constant("weights", np.ones((64, 64), np.float32))
    four = g.constant("four", np.array(shape, np.int32))
    ends = {}
    for layer in range(layers):

        def op(code, *inputs, shape=None, layer=layer):
            return g.op(code, list(inputs), shape, name=f"layer_{layer}/attention/{code.lower()}")

        def heads(y, count):
            y = op("FULLY_CONNECTED", y, weights, None, shape=[1, count, 32, 64])
            return op("TRANSPOSE", op("RESHAPE", y, four), four)

        def rotated(y):
            low, high = (op("SLICE", y, four, four) for _ in range(2))
            turned = op("MUL", op("CONCATENATION", low, op("NEG", high)), sin)
            return op("ADD", op("MUL", y, cos), turned)

        def cached(y, name):
            cache = op("DYNAMIC_UPDATE_SLICE", g.input(name, shape), y, four)
            g.output(cache)
            ends[f"new_{name}"] = cache
            return cache

        y = g.op("L2_NORMALIZATION", [x], name=f"layer_{layer}/norm")
        query = rotated(heads(y, 9))
        keys, values = cached(rotated(heads(y, 3)), f"k_{layer}"), cached(heads(y, 3), f"v_{layer}")
        scores = op("SOFTMAX", op("ADD", op("BATCH_MATMUL", query, keys), mask))
        mixed = op("TRANSPOSE", op("RESHAPE", op("BATCH_MATMUL", scores, values), four), four)
        x = op("FULLY_CONNECTED", op("RESHAPE", mixed, four), weights, None)
    g.output(x)
    g.signature(outputs=ends | {"y": x})
    return g.build()


def export(page, form, part="Whole graph"):
    """The name and the text of the saved file."""
    page.wait_for_selector(READY)
    page.evaluate("document.getElementById('export-menu').hidePopover()")
    page.get_by_role("button", name="Export").click()
    choices = page.locator("#export-menu").get_by_role("group", name=part)
    with page.expect_download() as download:
        choices.last.get_by_role("button", name=form).click()
    return download.value.suggested_filename, download.value.path().read_text("utf-8")


def ops_in(text):
    boxes = ET.fromstring(text).iterfind(".//*[@data-op]")
    return sorted(int(box.get("data-op")) for box in boxes)


def words_in(text):
    return set(ET.fromstring(text).itertext())


@pytest.fixture
def view(browser, tmp_path):
    """Opens a saved picture by itself, and returns its root."""
    with browser.new_page() as page:

        def root(text):
            (tmp_path / "saved.svg").write_text(text, "utf-8")
            page.goto((tmp_path / "saved.svg").as_uri())
            return page.locator(":root")

        yield root


def smallest_text(svg):
    return svg.evaluate(
        """(root) => Math.min(...Array.from(root.querySelectorAll("text"),
             (text) => text.getAttribute("font-size").slice(0, -2) * text.getScreenCTM().a))"""
    )


def test_an_export_has_the_name_and_the_legend(show):
    with show(corpus.EXAMPLE) as page:
        for overlay, entry in (("", "convolution or matrix product"), ("MACs", "none or unknown")):
            go(page, f"tab=graph&overlay={overlay}")
            name, text = export(page, "SVG")
            assert name == "tiny_cnn.svg"
            assert {"tiny_cnn.tflite", entry, "CONV_2D"} <= words_in(text)
            assert "var(" not in text


def test_a_group_is_exported_alone_with_what_crosses_its_border(show):
    with show(decoder()) as page:
        go(page, f"tab=graph&op={ATTENTION[0]}&overlay=MACs")
        figure = page.locator(f'[data-op="{ATTENTION[0]}"] .figure').text_content()
        name, text = export(page, "SVG", "attention")

    assert name.endswith("attention.svg")
    assert ops_in(text) == list(ATTENTION)
    ends = ET.fromstring(text).iterfind(".//*[@class='box terminal ']")
    assert sorted(next(end.itertext()) for end in ends) == [
        "cos",
        "from L2_NORMALIZATION #34",
        "k_1",
        "mask",
        "new_k_1",
        "new_v_1",
        "sin",
        "to L2_NORMALIZATION #68",
        "v_1",
    ]
    assert figure in words_in(text)  # its share is still of the whole subgraph


def test_a_row_says_from_only_once(show):
    g = GraphBuilder()
    x = g.input("x", [1, 4])
    shared = g.op("COS", [x], name="angle")
    for i in range(40):
        x = g.op("MUL", [x, shared], name=f"block_{i // 20}/mul_{i}")
    g.output(x)
    with show(g.build()) as page:
        go(page, "tab=graph&op=30")
        _, text = export(page, "SVG", "block_1")
    assert {"from", "COS #0"} <= words_in(text)


def test_escape_closes_the_menu_before_the_panel(show):
    with show(corpus.EXAMPLE) as page:
        go(page, "tab=graph&op=0")
        page.get_by_role("button", name="Export").click()
        page.keyboard.press("Escape")
        expect(page.locator("#export-menu")).to_be_hidden()
        assert "op=0" in page.url
        page.keyboard.press("Escape")
        expect(page.locator("aside")).to_be_hidden()


def test_an_attention_block_can_be_read_on_a_slide(show, view):
    with show(decoder()) as page:
        go(page, f"tab=graph&op={ATTENTION[0]}")
        _, text = export(page, "Slide", "attention")
        expect(page.locator("#export-menu")).to_be_hidden()

    assert ops_in(text) == list(ATTENTION)
    assert smallest_text(view(text)) >= 8


def test_a_slide_with_small_text_says_so(show, view):
    with show(decoder()) as page:
        go(page, ALL_OPEN)
        _, text = export(page, "Slide")
        size = smallest_text(view(text))
        expect(page.get_by_role("alert")).to_contain_text(f"only {size:.1f} px")


def test_a_long_graph_is_exported_in_columns_that_fit_a_slide(show):
    with show(residual_network(stages=3, blocks=4).build()) as page:
        go(page, ALL_OPEN)
        _, text = export(page, "Slide")

    slide = ET.fromstring(text)
    assert (slide.get("width"), slide.get("height")) == ("1280", "720")
    assert len(slide.findall(f".//{SVG}svg")) > 2
    assert ops_in(text) == list(range(51))  # a box that is cut would be in two columns


def test_a_line_that_is_cut_has_one_letter_at_both_ends(show, view):
    with show(decoder()) as page:
        go(page, ALL_OPEN)
        _, text = export(page, "Slide")

    tensors_by_letter = view(text).evaluate(
        """(root) => {
          const found = {};
          for (const letter of root.querySelectorAll(".joint")) {
            const column = letter.parentNode.querySelector("svg");
            const { x, y, height } = column.viewBox.baseVal;
            const at = letter.getStartPositionOfChar(0).y < 0 ? y : y + height;
            const end = new DOMPoint(x + Number(letter.getAttribute("x")), at);
            const wires = [...column.querySelectorAll(".wire")]
              .filter((wire) => wire.isPointInStroke(end));
            (found[letter.textContent] ??= []).push(wires.map((w) => w.parentNode.dataset.tensor));
          }
          return found;
        }"""
    )
    assert len(tensors_by_letter) > 2
    for foot, head in tensors_by_letter.values():
        assert foot == head != []


def check_pictures(page, view, overlay):
    for opened in ("tab=graph", ALL_OPEN):
        go(page, f"{opened}&overlay={overlay}")
        for form in ("SVG", "Slide"):
            assert illegible(view(export(page, form)[1])) == [], (opened, form)


@pytest.mark.parametrize(
    ("source", "overlay"),
    [(decoder(2), "MACs"), (residual_network(stages=2, blocks=4).build(), "")],
    ids=["decoder", "residual"],
)
def test_no_word_of_a_picture_is_cut_or_covered(show, view, source, overlay):
    with show(source) as page:
        check_pictures(page, view, overlay)


@pytest.mark.long
@pytest.mark.parametrize("path", corpus.MODELS[::4], ids=lambda path: path.stem)
def test_no_word_of_a_real_picture_is_cut_or_covered(show, view, path):
    with show(path) as page:
        check_pictures(page, view, "Type")


def test_no_word_on_the_screen_is_covered_by_an_arrow_or_the_selection(show):
    with show(decoder()) as page:
        for op in ATTENTION[::6]:
            go(page, f"tab=graph&op={op}&overlay=MACs")
            expect(page.locator(f'{READY} [data-op="{op}"] .halo')).to_be_visible()
            page.locator(READY).press("Shift")  # shows the cursor
            assert illegible(page.locator(READY)) == []


def test_an_empty_subgraph_gives_an_empty_slide(show):
    with show(GraphBuilder().build()) as page:
        _, text = export(page, "Slide")

    assert ops_in(text) == []
    assert "NaN" not in text
    assert "Infinity" not in text
