"""Helpers for the tests that drive the page in a browser."""

from contextlib import contextmanager

import numpy as np

import tflite_analyzer as tfa
from support.builder import GraphBuilder

READY = "svg[data-ready]"
PHONE = {"width": 390, "height": 720}
# How large the box is drawn, or 0 unless its middle and corners can all be seen.
SEEN_SCALE = """(box) => {
  if (!box) return 0;
  const { left, right, top, bottom } = box.querySelector(".body").getBoundingClientRect();
  const points = [left + 5, (left + right) / 2, right - 5].flatMap((x) =>
    [top + 5, bottom - 5].map((y) => document.elementFromPoint(x, y)));
  return points.every((hit) => box.contains(hit)) ? box.getScreenCTM().a : 0;
}"""


@contextmanager
def visiting(page, url):
    """Fails if the page logs an error, throws, or asks for anything but itself."""
    problems = []
    listeners = {
        "console": lambda message: message.type == "error" and problems.append(message.text),
        "pageerror": lambda error: problems.append(str(error)),
        "request": lambda request: (
            request.url.startswith((url, "blob:", "data:")) or problems.append(request.url)
        ),
    }
    for event, listener in listeners.items():
        page.on(event, listener)
    try:
        page.goto(url)
        yield page
    finally:
        for event, listener in listeners.items():
            page.remove_listener(event, listener)
        assert problems == []


def showing(page, source, folder):
    """Writes the page of a model into `folder`, and visits it."""
    path = folder / "page.html"
    path.write_bytes(tfa.ModelAnalyzer.analyze(source, "html").encode())
    return visiting(page, path.as_uri())


@contextmanager
def resized(page, size):
    before = page.viewport_size
    page.set_viewport_size(size)
    try:
        yield
    finally:
        page.set_viewport_size(before)


def go(page, fragment):
    """Returns once the view has been drawn."""
    page.evaluate(
        """async (fragment) => {
          location.hash = fragment;
          for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
        }""",
        fragment,
    )


def misfits(page):
    """The texts that stick out of the window or their card, or are squeezed to a few letters."""
    return page.evaluate(
        """() => {
          const found = [];
          for (const box of document.querySelectorAll("html, .overview, .card, aside"))
            if (box.scrollWidth > box.clientWidth) found.push(`wide: ${box.innerText}`);
          const texts = document.createTreeWalker(app, NodeFilter.SHOW_TEXT);
          for (const range = new Range(); texts.nextNode(); ) {
            const { data, parentElement } = texts.currentNode;
            if (parentElement.closest("svg, .table-scroller, .tail, .tile")) continue;
            if (getComputedStyle(parentElement).textOverflow === "ellipsis") continue;
            range.selectNode(texts.currentNode);
            const lines = new Set([...range.getClientRects()].map(({ top }) => top)).size;
            const { width, right } = range.getBoundingClientRect();
            const words = data.trim().split(/\\s+/).length;
            if (lines > words && width < 100) found.push(`narrow: ${data}`);
            if (right > innerWidth) found.push(`outside: ${data}`);
          }
          return found;
        }"""
    )


def chain(names):
    g = GraphBuilder()
    x = g.input("x", [1, 4])
    for name in names:
        x = g.op("RELU", [x], name=name)
    g.output(x)
    return g.build()


def residual_network(stages, blocks):
    """Without names. A stage is a pooling op, then residual blocks of four ops each."""
    g = GraphBuilder()
    x = g.input("", [1, 2**stages, 2**stages, 1])
    w = g.constant("", np.ones((1, 1, 1, 1), np.float32))
    for stage in reversed(range(stages)):
        x = g.op("MAX_POOL_2D", [x], [1, 2**stage, 2**stage, 1], name="")
        for _ in range(blocks):
            y = g.op("TANH", [g.op("CONV_2D", [x, w, None], name="")], name="")
            x = g.op("ADD", [x, g.op("CONV_2D", [y, w, None], name="")], name="")
    g.output(x)
    return g


def streaming_network(layers):
    """Like a wake word: each layer has a variable, which is read at the very start."""
    g = GraphBuilder()
    x = g.input("x", [1, 4])
    g.op("CALL_ONCE", [], outputs=[], init_subgraph_index=1)
    handles = [
        g.op("VAR_HANDLE", [], [], "RESOURCE", name=f"stream_{i}/state", shared_name=f"v{i}")
        for i in range(layers)
    ]
    states = [
        g.op("READ_VARIABLE", [handle], [1, 4], "FLOAT32", name=f"stream_{i}/read")
        for i, handle in enumerate(handles)
    ]
    for i, (handle, state) in enumerate(zip(handles, states, strict=True)):
        x = g.op("ADD", [state, x], name=f"stream_{i}/add")
        g.op("ASSIGN_VARIABLE", [handle, g.op("NEG", [x], name=f"stream_{i}/next")], outputs=[])
        for step in range(12):
            is_shared = step == 6  # as if by one activation layer that is used throughout
            x = g.op("TANH", [x], name=f"{'shared' if is_shared else f'stream_{i}'}/tanh_{step}")
    g.output(g.op("LOGISTIC", [x], name="score"))
    g.subgraph("init")
    return g
