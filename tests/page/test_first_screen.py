"""What the graph shows first, its legend, and the look of a selection."""

import pytest
from playwright.sync_api import expect

from support.browsing import PHONE, READY, SEEN_SCALE, chain, go, residual_network, resized
from support.builder import GraphBuilder

pytestmark = pytest.mark.no_sanitizer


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
