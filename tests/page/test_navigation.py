"""Finding the way in the page: history, links, the camera, the mouse and the keyboard."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from support.browsing import PHONE, READY, SEEN_SCALE, chain, go, resized, streaming_network
from support.builder import GraphBuilder
from support.corpus import EXAMPLE

pytestmark = pytest.mark.no_sanitizer

BOXES_ON_SCREEN = """() => {
  const view = document.querySelector("svg[data-ready]").getBoundingClientRect();
  return [...document.querySelectorAll(".box")].map((box) => box.getBoundingClientRect()).filter(
    (r) => r.right > view.left && r.left < view.right && r.bottom > view.top && r.top < view.bottom
  ).length;
}"""


def layers():
    """Ten layers of twenty ops, each with a cache. The second op of each runs a decomposition."""
    g = GraphBuilder("main")
    x = g.input("x", [1, 4])
    for layer in range(10):
        cache = g.input(f"kv_cache_{layer}", [1, 4])
        x = g.op("ADD", [x, cache], name=f"layer_{layer}/add")
        x = g.op(
            "STABLEHLO_COMPOSITE", [x], name=f"layer_{layer}/norm", decompositionSubgraphIndex=1
        )
        for i in range(18):
            x = g.op("RELU", [x], name=f"layer_{layer}/relu_{i}")
    g.output(x)
    g.signature("prefill")
    for name in ("norm", "last"):
        inner = g.subgraph(name)
        inner.output(inner.op("TANH", [inner.input("x", [1, 4])]))
    inner.signature("decode")
    return g.build()


def lopsided():
    """The trunk hangs from one end of a wide row of ops."""
    g = GraphBuilder()
    for i in range(24):
        x = g.op("RELU", [g.input("abcdefghijklmnopqrstuvwxyz"[i], [1, 4])], name="")
        g.output(x)
    for i in range(1, 30):
        x = g.op("ADD", [x, g.constant("", np.ones((i, 4), np.float32))], [i, 4], name="")
    return g.build()


def op(index):
    return f'[data-op="{index}"]'


def expect_readable(page, selector):
    is_readable = f"(selector) => ({SEEN_SCALE})(document.querySelector(selector)) >= 0.79"
    page.wait_for_function(is_readable, arg=selector)


def expect_place(page, selector, place):
    page.wait_for_selector(READY)
    assert page.locator(f"{selector} .body").bounding_box() == pytest.approx(place, abs=1.5)


def search(page, query):
    page.locator("header input").fill(query)
    page.keyboard.press("Enter")


def wheel(page, dx, dy):
    page.mouse.move(640, 400)
    page.mouse.wheel(dx, dy)
    settle(page)


def settle(page):
    page.evaluate(
        "async () => { for (const _ of [1, 2]) await new Promise(requestAnimationFrame) }"
    )


def reopen(page, link):
    page.goto("about:blank")
    page.goto(link)
    page.wait_for_selector(READY)


def press(page, *keys):
    for key in keys:
        page.wait_for_selector(READY)
        page.keyboard.press(key)


def test_back_reload_and_a_link_restore_the_view(show):
    with show(layers()) as page:
        page.get_by_title("Theme").click()
        layer = page.locator('[data-group][aria-label$="layer_7"]')
        page.wait_for_selector(READY)
        wheel(page, 0, 9999)
        layer.click()
        expect(page.get_by_label("Breadcrumb")).to_have_text(re.compile("prefill.*layer_7$"))
        wheel(page, 0, 120)
        place = page.locator(f"{op(141)} .body").bounding_box()
        page.locator(f"{op(141)} [data-subgraph]").click()
        expect(page.get_by_label("Breadcrumb")).to_have_text("Subgraph#1 norm")
        page.go_back()
        expect(page.locator(op(141))).to_be_visible()
        expect_place(page, op(141), place)
        page.reload()
        expect_place(page, op(141), place)
        reopen(page, page.url)
        expect_place(page, op(141), place)
        expect(page.locator("html")).to_have_attribute("data-theme", "dark")


def test_a_result_is_readable_however_the_camera_was_left(show):
    with show(layers()) as page:
        for leave in ([], ["PageUp", "PageUp"], ["-"], ["f"]):
            page.locator(READY).focus()
            press(page, *leave)
            search(page, "Op#155")
            expect_readable(page, op(155))
        page.get_by_role("button", name="Collapse all").click()
        expect(page.locator("[data-op]")).to_have_count(0)
        for view in ("", "&view=9e9_9e9_1", "&view=a_b&open=g1-99999999999"):
            go(page, f"tab=graph&op=42{view}")
            expect_readable(page, op(42))


@pytest.mark.long
def test_a_result_is_readable_on_a_phone(show, tab):
    with resized(tab, PHONE), show(layers()) as page:
        search(page, "Op#155")
        expect_readable(page, op(155))


def test_a_link_from_a_large_window_shows_its_op_in_a_small_one(show, tab):
    with resized(tab, {"width": 1900, "height": 1200}), show(layers()) as page:
        go(page, "tab=graph&op=150")
        expect_readable(page, op(150))
        page.locator(op(145)).click()
        expect(page.locator("aside h2")).to_have_text("Op#145")
        link = page.url
        for size in ({"width": 900, "height": 500}, PHONE):
            page.set_viewport_size(size)
            reopen(page, link)
            expect_readable(page, op(145))


def test_no_click_drag_or_link_leaves_the_screen_blank(show):
    def check(step):
        settle(page)
        assert page.evaluate(BOXES_ON_SCREEN) > 0, step

    with show(lopsided()) as page:
        go(page, "open=g1-999")
        for spot in [(400, 600), (1250, 300), (20, 400)]:
            press(page, "f", "-", "-", "-", "-")
            page.mouse.click(*spot)
            check(spot)
        for end in [(5000, 300), (-5000, 300), (-5000, 5000), (5000, -5000)]:
            page.mouse.move(900, 300)
            page.mouse.down()
            page.mouse.move(*end)
            page.mouse.up()
            check(end)
        for view in ("100_2000_1", "1500_2500_4", "100_100_0.3"):
            go(page, f"open=g1-999&view={view}")
            check(view)
        go(page, "open=g1-999&view=100_100_0.00001")
        press(page, "-", "-", "-")
        assert page.locator(f"{READY} > g").bounding_box()["width"] > 50


@pytest.mark.parametrize(
    ("fragment", "scroller", "link"),
    [("tab=ops&op=0", ".table-scroller", "Tensors"), ("tab=overview", ".overview", "Graph")],
)
def test_back_and_reload_return_to_where_a_page_was_scrolled(show, fragment, scroller, link):
    with show(layers()) as page:
        go(page, fragment)
        page.locator(scroller).evaluate("it => it.scrollTo(0, 400)")
        page.locator("header").get_by_role("link", name=link).click()
        for step in (page.go_back, page.reload):
            step()
            expect(page.locator(scroller)).to_have_js_property("scrollTop", 400)


def test_the_link_back_leads_to_the_caller_with_the_groups_that_were_open(show):
    with show(layers()) as page:
        go(page, "tab=graph&op=125")
        expect_readable(page, op(125))
        search(page, "Op#142")
        page.locator(f"{op(141)} [data-subgraph]").click()
        page.locator(".graph-legend a").first.click()
        expect_readable(page, op(141))
        expect(page.locator("aside h2")).to_have_text("Op#141")
        expect(page.locator(op(139))).to_be_visible()


@pytest.mark.parametrize("start", ["open=none", "open=g1-999&op=0"])
def test_the_down_key_reaches_the_output_of_a_streaming_model(show, start):
    """Op 0 has no edge, and each layer has a branch that ends in a variable."""
    with show(streaming_network(layers=2).build()) as page:
        go(page, start)
        page.wait_for_selector(READY)
        spoken, walk = page.locator(".graph [aria-live]"), []
        while len(walk) == len(set(walk)):
            page.keyboard.press("ArrowDown")
            walk.append(spoken.text_content().strip())
        assert walk[-2:] == ["score", "score"]


def test_a_click_on_a_filter_selects_its_op(show):
    with show(EXAMPLE) as page:
        page.locator(f"{op(0)} .row").first.click()
        expect(page.locator("aside h2")).to_have_text("Op#0")


def test_groups_and_fans_open_and_fold(show):
    with show(layers()) as page:
        page.locator("[data-group]").first.dblclick()
        expect(page.locator(op(0))).to_be_visible()
        expect(page.locator("aside")).to_have_count(0)
        page.locator("[data-group][aria-expanded=true]").dblclick()
        expect(page.locator(op(0))).to_have_count(0)
        search(page, "kv_cache_7")
        member = '.terminal:has-text("kv_cache_7")'
        page.locator(member).get_by_text("fold kv_cache_*").click()
        expect_readable(page, "[data-fan]")
        expect(page.locator(".terminal[data-tensor]", has_text="fold")).to_have_count(0)


def test_the_wheel_stays_on_the_drawing(show):
    with show(lopsided()) as page:
        go(page, "open=g1-999")
        page.wait_for_selector(READY)
        for step in [(0, -9999), (-9999, 0), (0, 900), (9999, 0), (0, 99999), (-9999, 0)]:
            wheel(page, *step)
            assert page.evaluate(BOXES_ON_SCREEN) > 0, step


def test_minimap_and_breadcrumb_move_the_view(show):
    with show(layers()) as page:
        page.get_by_role("button", name="Expand all").click()
        expect(page.locator(op(0))).to_be_in_viewport()
        minimap, crumbs = page.get_by_label("Minimap"), page.get_by_label("Breadcrumb")
        size = minimap.bounding_box()
        minimap.click(position={"x": size["width"] / 2, "y": size["height"] - 7})
        expect(crumbs).to_contain_text("layer_9")
        crumbs.get_by_text("layer_9").click()
        expect_readable(page, op(180))
        crumbs.get_by_text("prefill").click()
        expect_readable(page, op(0))


def test_a_large_picture_is_laid_out_in_a_worker(show):
    with show(chain(f"layer_{i // 20}/relu_{i}" for i in range(400))) as page:
        with page.expect_worker():
            page.get_by_role("button", name="Expand all").click()
        expect(page.locator(op(0))).to_be_in_viewport()


def test_the_picker_puts_signatures_first(show):
    with show(layers()) as page:
        options = page.get_by_label("Subgraph", exact=True).locator("option")
        expect(options).to_have_text([re.compile(name) for name in ("prefill", "decode", "norm")])


def test_the_keyboard_walks_opens_and_folds(show):
    with show(layers()) as page:
        spoken = page.locator(".graph [aria-live]")
        go(page, "tab=graph&tensor=0")
        expect(spoken).to_have_text("x")
        press(page, "ArrowDown", "Enter")
        expect(spoken).to_contain_text("\N{MINUS SIGN} layer_0")
        press(page, "ArrowDown", "ArrowDown", "ArrowRight", "ArrowUp")
        expect(page.locator("aside h2")).to_have_text("Op#1")
        expect(page.locator(".graph-cursor")).to_be_visible()
        press(page, "Enter")
        expect(page.locator(op(0))).to_contain_text("TANH")
        press(page, "ArrowDown")
        expect(page.locator("aside")).to_be_visible()
        page.evaluate("history.go(-2)")
        expect(page.locator("aside h2")).to_have_text("Op#1")
        press(page, "Backspace")
        expect(spoken).to_contain_text("+ layer_0")
        expect(page.locator(READY)).to_be_focused()


@pytest.mark.long
def test_a_held_key_outruns_the_address_and_not_the_page(show):
    """Chromium takes 200 changes of address in 10 s. So few ops are not put in groups."""
    with show(chain(f"op_{i}" for i in range(21))) as page:
        go(page, "tab=graph&op=0")
        expect_readable(page, op(0))
        for key in (["ArrowDown"] * 20 + ["ArrowUp"] * 20) * 6 + ["ArrowDown"] * 9:
            page.keyboard.down(key)
        expect_readable(page, op(9))
        page.wait_for_function("location.hash.includes('op=9&')")
