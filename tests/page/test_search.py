"""The page's search box."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

import tflite_analyzer as tfa
from support.browsing import READY, go, showing
from support.builder import GraphBuilder

pytestmark = pytest.mark.no_sanitizer


def three_subgraphs():
    g = GraphBuilder()
    x = g.input("x", [1, 4])
    w = g.op("DEQUANTIZE", [g.constant("packed", np.ones((4, 4), np.float16))], dtype="FLOAT32")
    y = g.op("FULLY_CONNECTED", [x, w, None], name="dense")
    g.output(g.op("RELU", [y], name="StatefulPartitionedCall:0"))
    g.op("WHILE", [x], [1, 4], name="loop", cond_subgraph_index=2, body_subgraph_index=2)
    g.signature(outputs={"output_0": 4})
    other = g.subgraph("other")
    other.output(other.op("TANH", [other.op("ABS", [other.input("z", [1])])], name="op0"))
    other.signature("other")
    body = g.subgraph("body")
    body.output(body.op("ABS", [body.input("v", [1, 4])]))
    return g.build()


@pytest.fixture(scope="module")
def page(tab, tmp_path_factory):
    with showing(tab, three_subgraphs(), tmp_path_factory.mktemp("search")):
        yield tab


def search(page, text):
    page.get_by_label("Search").fill(text)
    return page.get_by_role("listbox")


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("ERROR: Node number 1 (FULLY_CONNECTED) failed to prepare.", "^Op#1FULLY"),
        ("Node number 1 (TANH) failed to prepare", "^Op#1TANHin Subgraph#1"),
        ("Node RELU (number 2) failed to invoke with status 1", "^Op#2RELU"),
        ("unsupported type FLOAT16 in tensor #3 in node #1", "^T#3F"),
        ("Failed to allocate temp. memory for tensor 2, subgraph 1", "^T#1_2F"),
        ("tensor 3", "^T#3F"),
        ("t3", "^T#3F"),
        ("2", "^Op#2RELU"),
        ("buffer 1", "^Buffer#1"),
        ("output_0", "^T#4output_0"),
        ("Stateful…Call:0", "^Op#2RELU"),
        ("op0", "^T#1_2op0"),
    ],
)
def test_what_comes_first(page, text, first):
    expect(search(page, text).get_by_role("option").first).to_have_text(re.compile(first))


def test_each_line_of_the_dump_finds_its_own_item(page):
    lines = tfa.ModelAnalyzer.analyze(three_subgraphs(), "txt").splitlines()
    go(page, "tab=ops&subgraph=1")
    expected = ["Op#0DEQ", "Op#1FULLY", "Op#2RELU", "Op#3WHILE", *(f"T#{i}F" for i in range(6))]
    expected += ["Op#0ABS", "Op#1TANH", "T#1_0F", "T#1_1F", "T#1_2F", "Op#0ABS", "T#2_0F", "T#2_1F"]
    firsts = [
        search(page, line).get_by_role("option").first.text_content()[: len(start)]
        for line, start in zip(filter(re.compile("  (Op|T)#").match, lines), expected, strict=True)
    ]
    assert firsts == expected


def results(page, text):
    """Each as "Op#1 in Subgraph#2". The text is pasted, so it may have several lines."""
    go(page, "tab=graph")
    search(page, "")
    page.keyboard.insert_text(text)
    found = page.locator(".matches [role=option]").evaluate_all(
        "all => all.map((one) => [...one.querySelectorAll('.mono, .muted')]"
        ".map((part) => part.textContent).join(' '))"
    )
    return found, " ".join(page.locator(".matches .warning").all_text_contents())


# The text, all that it finds, and a part of the warning.
MESSAGES = [
    ("Node RELU (number 2f) failed to prepare with status 1", ["Op#2"], ""),
    (
        "Op#1 (TANH) of subgraph 1 has dynamic tensor #2",
        ["Op#1 in Subgraph#1", "T#1_2 in Subgraph#1"],
        "",
    ),
    ("Failed to initialize output tensor 0", ["T#4"], ""),
    ("Missing registration for opcode_index 1", ["Code#1"], ""),
    ("Failed to get registration from op code RELU", ["Op#2"], "no op's number"),
    ("Didn't find op for builtin opcode 'RELU' version '1'. An older", ["Op#2"], "no op's number"),
    ("Operator RELU (v1) refused by NNAPI delegate: no", ["Op#2"], "no op's number"),
    ("NN API returned error X at line 2 while adding operand for tensor 'packed'.", ["T#1"], ""),
    (
        "Cannot copy to a TensorFlowLite tensor (x) with 16 bytes from a Java Buffer with 4 bytes.",
        ["T#0"],
        "",
    ),
    ("Cannot auto-resize tensor x: no dims_signature exists", ["T#0"], ""),
    ("Dimension mismatch. Got 2 but expected 4 for dimension 1 of input 5.", ["T#5"], ""),
    ("Got value of type FLOAT64 but expected type FLOAT32 for input 0, name: x ", ["T#0"], ""),
    ("Try calling allocate_tensors() first for input 0, name: z", ["T#1_0 in Subgraph#1"], ""),
    ("unsupported type INT8 in tensor #1 in FULLY_CONNECTED node #1", ["T#1", "Op#1"], ""),
    (
        "Node number 0 (ABS) failed to invoke.",
        ["Op#0 in Subgraph#1", "Op#0 in Subgraph#2"],
        "no subgraph",
    ),
    (
        "ERROR: Node number 0 (ABS) failed to invoke.\n"
        "ERROR: Node number 3 (WHILE) failed to invoke.",
        ["Op#0 in Subgraph#2", "Op#3"],
        "",
    ),
    (
        "I tflite : Replacing 2 out of 2 node(s) with delegate (X) node, yielding 1 partitions "
        "for subgraph 1 (other).\n01-02 10:00:00.123 7 7 E tflite : subgraph.cc:93 (2 != 4)"
        "Node number 2 (RELU) failed to prepare.",
        ["Op#2"],
        "",
    ),
    (
        "ERROR: Following operations are not supported by GPU delegate:\n"
        "RELU: no\nERROR: WHILE: no\n2 operations will run on the GPU",
        ["Op#2", "Op#3"],
        "no op's number",
    ),
    # These numbers are no index into the model.
    ("Invalid input Tensor index: 1", [], ""),
    ("Couldn't register builtin op #2, resolver size is too small (1).", [], ""),
    ("Node 2 has 2 outputs, but should have 1.", [], ""),
    ("Node number 1 (TfLiteXNNPackDelegate) failed to prepare.", [], "a delegate's node"),
    ("Node number 4 (LITERT_CL) failed to invoke.", [], "a delegate's node"),
    ("Node number 9 (TANH) failed to prepare.", [], "no Op#9"),
    # These are about another model.
    ("Node number 1 (CONV_2D) failed to prepare.", [], "has no CONV_2D"),
    ("Node MUL (number 1f) failed to prepare with status 1", [], "has no MUL"),
    ("invalid scale in tensor #1 in CONV_2D node #1", [], "has no CONV_2D"),
    ("Encountered unresolved custom op: Mine.\nSee instructions", [], "has no Mine."),
    ("Didn't find op for builtin opcode 'RELU' version '9'.", [], "no RELU of version 9"),
    ("Input tensor 1 to op 2 (MUL) is not produced", [], "has no MUL"),
    ('unsupported custom operator type "Mine" in node #1', [], "has no Mine."),
    ("but expected type INT8 for input 0, name: image ", [], "No T#0 is named image"),
    ("Node number 2 (TANH) failed to prepare.", [], "Op#2 is RELU, not TANH"),
    ("Subgraph#0 Op#1 TANH: a finding", [], "Op#1 is FULLY_CONNECTED, not TANH"),
]


def test_the_messages_of_each_runtime(page):
    for text, expected, warning in MESSAGES:
        found, warned = results(page, text)
        assert (found, bool(warned)) == (expected, bool(warning)), text
        assert warning in warned, text


@pytest.mark.parametrize("text", ["DEQUANTIZE", "packed", "T#2"])
def test_a_folded_item_says_where_it_is_drawn(page, text):
    go(page, "tab=graph")
    expect(search(page, text)).to_contain_text("Drawn inside Op#1 FULLY_CONNECTED")
    page.keyboard.press("Enter")
    expect(page.locator("aside")).to_contain_text("Drawn inside Op#1 FULLY_CONNECTED")


def test_the_focus_is_never_dropped(page):
    go(page, "tab=overview")
    search(page, "dense")
    page.keyboard.press("Enter")
    expect(page.locator(READY)).to_be_focused()
    page.locator("aside").get_by_role("link", name="T#0").press("Enter")
    expect(page.locator("aside h2")).to_have_text("T#0")
    expect(page.locator(READY)).to_be_focused()
    page.get_by_text("Show in table").press("Enter")
    expect(page.locator("aside header")).to_be_focused()
    page.locator("aside").get_by_role("link", name="Op#1").press("Enter")
    expect(page.locator("aside")).to_be_focused()
    page.get_by_label("Close").press("Enter")
    expect(page.locator("table")).to_be_focused()
    page.keyboard.press("/")
    page.keyboard.press("Escape")
    expect(page.locator("table")).to_be_focused()
