"""What the graph shows first, its legend, the look of a selection, and exported pictures."""

import xml.etree.ElementTree as ET

import pytest
from playwright.sync_api import expect

from support.browsing import PHONE, READY, SEEN_SCALE, chain, go, residual_network, resized
from support.builder import GraphBuilder
from support.corpus import EXAMPLE

pytestmark = pytest.mark.no_sanitizer

SVG = "{http://www.w3.org/2000/svg}"


def export(page, button):
    page.wait_for_selector(READY)
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    return download.value.suggested_filename, ET.parse(download.value.path()).getroot()


def count_seen(page, selector):
    page.wait_for_selector(READY)
    return page.locator(selector).evaluate_all(f"(boxes) => boxes.filter({SEEN_SCALE}).length")


@pytest.mark.parametrize("size", [{"width": 1280, "height": 720}, PHONE])
def test_a_deep_network_opens_whole_and_under_no_button(show, tab, size):
    with resized(tab, size), show(residual_network(stages=6, blocks=5).build()) as page:
        assert (count_seen(page, ".box.terminal"), count_seen(page, ".box.group")) == (2, 6)


def test_a_tall_graph_starts_with_all_its_inputs(show):
    g = GraphBuilder()
    x = g.op("TANH", [g.input("tokens", [1])])
    x = g.op("ADD_N", [x, *(g.input(f"an_input_named_{name}", [1]) for name in "abcdef")])
    for _ in range(18):
        x = g.op("TANH", [x])
    with show(g.build()) as page:
        assert count_seen(page, ".box.terminal") == 7


def test_a_tall_graph_starts_on_its_trunk(show):
    g = GraphBuilder()
    x = g.input("x", [1])
    for _ in range(18):
        x = g.op("TANH", [x])
    g.output(g.op("ABS", [x], name="a very long name that makes the last row wide, on one side"))
    g.output(*(g.op("NEG", [x], name=name) for name in ("p", "q", "r")))
    with show(g.build()) as page:
        page.wait_for_selector(READY)
        box, screen = (page.locator(it).bounding_box() for it in ('[data-op="0"]', READY))
        assert box["x"] + box["width"] / 2 == pytest.approx(screen["width"] / 2, abs=3)


def test_the_legend_names_the_colours_in_use(show):
    with show(chain("ab")) as page:
        entry = page.get_by_label("Legend").locator("li")
        expect(entry).to_have_text(["activation"])
        swatch = entry.locator("i").evaluate("it => getComputedStyle(it).backgroundColor")
        expect(page.locator('[data-op="0"] [style]').first).to_have_css("fill", swatch)


def test_the_selection_outweighs_its_neighbours(show):
    with show(chain("abc")) as page:
        go(page, "tab=graph&op=1")
        expect(page.locator('[data-op="1"] .halo')).to_be_visible()
        width = "it => parseFloat(getComputedStyle(it).strokeWidth)"
        before, own, after = (
            page.locator(f'[data-op="{op}"] .ring').evaluate(width) for op in range(3)
        )
        assert own > 2 * max(before, after)


def test_an_export_has_the_name_and_the_legend(show):
    with show(EXAMPLE) as page:
        for overlay, entry in (("", "convolution or matrix product"), ("MACs", "none or unknown")):
            go(page, f"tab=graph&overlay={overlay}")
            name, picture = export(page, "Export SVG")
            assert name == "tiny_cnn.svg"
            assert {"tiny_cnn.tflite", entry, "CONV_2D"} <= set(picture.itertext())
            assert "var(" not in ET.tostring(picture, "unicode")


def test_a_long_graph_is_exported_in_columns_that_fit_a_slide(show):
    with show(residual_network(stages=3, blocks=4).build()) as page:
        page.get_by_role("button", name="Expand all").click()
        expect(page.locator(".box.group")).to_have_count(0)
        _, slide = export(page, "Export slide")

    assert (slide.get("width"), slide.get("height")) == ("1280", "720")
    columns = slide.findall(f".//{SVG}svg")
    assert len(columns) > 2
    ops = [int(box.get("data-op")) for it in columns for box in it.iterfind(".//*[@data-op]")]
    assert ops == list(range(51))  # a box that is cut would be in two columns
