"""What the browser shows, held against `summary`, `metadata`, `memory`, `check` and `profile`."""

import json
import re

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as fb
from playwright.sync_api import expect

import tflite_analyzer as tfa
from support import corpus
from support.browsing import READY, go, visiting
from support.builder import GraphBuilder, quantized
from support.containers import MODEL_SECTION, litertlm
from support.decoders import Decoder
from support.profiles import loop
from support.zoo.control import counter
from tflite_analyzer._base.layout import amount, percent, size, tensor_label

pytestmark = pytest.mark.no_sanitizer

DETECTOR = "support_coco_ssd_mobilenet_v1_1.0_quant_2018_06_29_score_calibration"
# Opens every list to its end, and gives each card's text by its name.
READ_CARDS = """async () => {
  for (let more; (more = [...document.querySelectorAll("main .show-more")]).length; ) {
    for (const button of more) button.click();
    await new Promise(setTimeout);
  }
  for (const folded of document.querySelectorAll("main details")) folded.open = true;
  const cards = {};
  for (const card of document.querySelectorAll(".card")) {
    const name = card.ariaLabel ?? "Figures";
    cards[name] = `${cards[name] ?? ""} ${card.innerText}`;
  }
  for (const row of document.querySelectorAll("[data-target]")) {
    cards[row.dataset.target] = row.innerText;
  }
  return cards;
}"""

# By op, the overlay's words on each box that is drawn.
READ_BOXES = """() => Object.fromEntries([...document.querySelectorAll("[data-op]")].map(
  (box) => [box.dataset.op, box.querySelector(".figure")?.textContent ?? ""]))"""


def plain(text):
    """On one line, with the terminal's way to write a count."""
    return " ".join(text.replace("\N{MULTIPLICATION SIGN}", "x").split())


def read_cards(page):
    go(page, "tab=overview")
    page.wait_for_selector(".card")
    return {name: plain(text) for name, text in page.evaluate(READ_CARDS).items()}


def figures_as_in_summary(card, screen):
    rows = dict(re.findall(r"^(\w[\w ]*?)  +(.*(?:\n  +.*)*)", screen, re.M))
    rows = {label: plain(text) for label, text in rows.items()}
    assert f"File size {rows['File size'].partition(' (')[0]} " in card
    assert f"Parameters {rows['Parameters']} " in card
    assert f"Runtime {re.sub(r'( and [0-9]+ more)?[)]$', '', rows['Runtime'])}" in card
    verdict, *qualifiers = re.split(r" \(|\)?; |\)$", rows["Quantization"])
    assert f"Quantization {verdict}" in card
    for qualifier in qualifiers:
        assert re.sub(r"( and \d+ more|, \.\.\.)$", "", qualifier) in card
    if "LLM" not in rows:
        assert f"MACs {re.split(',| not | dynamic | loops ', rows['MACs'])[0]} " in card
    for words in ("each signature run once", "not counted", "placeholder size", "one pass"):
        assert (words in card) == (words in rows["MACs"])
    for label in rows.keys() & {"Compiled for", "Runs with", "On the CPU"}:
        assert f"{label} {rows[label]}" in card
    if "Micro arena" in rows:
        exact = re.search(r"([\d,]+) (bytes\)|B,)", rows["Micro arena"])[1]
        assert f"Micro arena {exact} B" in card
    else:
        label = "LiteRT RAM" if "LiteRT RAM" in rows else "Activations"
        assert f"{label} (estimate) {rows[label].partition(',')[0]}" in card


def contents_as_in_summary(cards, summary):
    for signature in summary["signatures"]:
        for end in signature["inputs"] + signature["outputs"]:
            label = re.escape(tensor_label(signature["subgraph"], end["tensor"]))
            dimensions = "[unknown]" if end["shape"] is None else end["shape"]
            shape = re.escape(f"{end['type']} {dimensions}".replace("-1", "?"))
            assert re.search(f"{label} .*?{shape}", cards["Inputs and outputs"])
    for name, count in summary["ops_by_type"].items():
        assert plain(f"{name} {count:,}") in cards["Ops by type"]
    assert ("Findings" in cards) == bool(summary["findings"])
    for finding in summary["findings"]:
        for text in ("{severity}[{code}]", "{place}", "{message}", "{remedy}"):
            assert plain(text.format_map(finding)) in cards["Findings"]
    for cause in summary["dynamic_tensors"]:
        assert plain(f"Op#{cause['op']} {cause['type']}: {cause['reason']}") in cards["Figures"]


def as_in_metadata(cards, screen, metadata):
    for block in map(plain, screen.split("\n\n")):
        is_in_summary = block.startswith(("Inputs", "Outputs")) and not metadata["task"]
        if not is_in_summary and not block.startswith(("Usage", "See also")):
            # The terminal wraps a long path in mid-word.
            assert block.replace(" ", "") in cards["Metadata"].replace(" ", "")
    for tensor in filter(None, metadata["inputs"] + metadata["outputs"]):
        assert " ".join(tensor["usage"]) in cards["Inputs and outputs"]
        if tensor["bytes"] is not None:
            assert f"{tensor['bytes']:,} bytes" in cards["Inputs and outputs"]
    assert " ".join(metadata["usage"]) in cards["Inputs and outputs"]


def as_in_memory(card, screen, memory):
    assert f"lay them out: {size(memory['arena_bytes'])}" in card
    assert ("The peak is" in card) == (memory["peak"] is not None)
    if memory["peak"]:
        place = re.search(r"The peak is (at .* alive:)", plain(screen))[1]
        assert f"The peak is {size(memory['lower_bound_bytes'])}, {place}" in card
        listed = re.findall(r"(T#[\d_]+) .*? ([\d.]+ [kMGT]?B) [\d.]+%", card)
        assert listed == [
            (tensor_label(each["subgraph"], each["tensor"]), size(each["bytes"]))
            for each in memory["peak"]["tensors"]
        ]


def as_in_check(page, cards, check):
    assert page.locator("[data-target]").count() == len(check["targets"])
    for target in check["targets"]:
        row = cards[target["target"]]
        share = "partly" if target.get("partitions") else "not"
        verdict = target["verdict"].replace("falls back to the CPU", f"{share} delegated")
        assert row.startswith(f"{target['target']} {verdict}")
        assert plain(target["first_cause"] or "") in row
        if "subgraphs" in target:
            taken = sum(len(graph["delegated_ops"]) for graph in target["subgraphs"])
            assert re.search(f" {taken:,} of [0-9,]+ ops? in {target['partitions']:,} part", row)
        if target.get("mac_share") is not None:
            assert f"{percent(target['mac_share'], 1)} of the counted MACs" in row
        for cause in target.get("causes", []):
            assert plain(cause["reason"]) in row


def drawn_labels(page, fragment):
    go(page, fragment)
    page.wait_for_selector(READY, state="attached")
    return {int(op): text for op, text in page.evaluate(READ_BOXES).items()}


def graph_as_in_check(page, model, check):
    """An op that a target cannot run at all, or gets wrong, has that as its label instead."""
    links = {
        target["target"]: page.get_attribute(f'[data-target="{target["target"]}"] > a', "href")
        for target in check["targets"]
        if "subgraphs" in target
    }
    for target in (each for each in check["targets"] if each["target"] in links):
        graph = target["subgraphs"][0]
        delegated = set(graph["delegated_ops"])
        faulty_ops = {
            each["op"]
            for each in model.check(target["target"])["findings"]
            if (each["severity"], each["subgraph"]) == ("error", 0)
        }
        labels = drawn_labels(page, f"{links[target['target']]}&op={max(delegated, default=0)}")
        assert labels or not graph["ops"]
        for op, text in labels.items():
            expected = ("delegated",) if op in delegated else ("on the CPU", "not delegated")
            faults = ("blocker", "wrong values")
            assert text in (faults if op in faulty_ops else expected)
        legend = re.findall(r"^(.+) \((\d.*)\)$", page.get_by_label("Legend").inner_text(), re.M)
        counts = {name: sum(map(int, re.findall(r"\d+", numbers))) for name, numbers in legend}
        taken = len(graph["delegated_ops"])
        left = counts.get("on the CPU", 0) + counts.get("not delegated", 0)
        assert counts.get("delegated", 0) <= taken
        assert left <= graph["ops"] - taken
        faulty = counts.get("blocker", 0) + counts.get("wrong values", 0)
        assert counts.get("delegated", 0) + left + faulty == graph["ops"]


@pytest.fixture
def compare(show, cli):
    """Holds a model's page against the commands, and returns the text of its cards."""

    def run(path):
        def answers(command, *options):
            data = json.loads(cli(command, path, "--json", *options).stdout)
            return cli(command, path, *options).stdout, data

        with show(path) as page:
            page.wait_for_selector(READY, state="attached")
            cards = read_cards(page)
            screen, summary = answers("summary")
            figures_as_in_summary(cards["Figures"], screen)
            contents_as_in_summary(cards, summary)
            as_in_metadata(cards, *answers("metadata"))
            as_in_memory(
                cards["Live memory in TFLite Micro (estimate)"],
                *answers("memory", "--target", "micro"),
            )
            model = tfa.load(path)
            check = model.check("all")
            as_in_check(page, cards, check)
            graph_as_in_check(page, model, check)
        return cards

    return run


@pytest.mark.long
def test_corpus(corpus_model, compare):
    compare(corpus_model)


def test_a_detector_says_what_to_feed_and_what_comes_out(compare):
    card = compare(corpus.model(DETECTOR))["Inputs and outputs"]
    assert "Feed raw 0..255 pixels" in card
    assert "ymin, xmin, ymax, xmax as fractions of the image" in card


def test_a_model_says_that_it_keeps_state(compare, save):
    g = GraphBuilder()
    g.output(counter(g))
    assert "make a new interpreter" in compare(save(g.build()))["Inputs and outputs"]


def test_a_refused_delegate_takes_no_op(compare, tab):
    assert compare(corpus.model("basic_pitch_nmp"))["gpu"].startswith("gpu blocked 0 of 222 ops")
    go(tab, "tab=graph&overlay=GPU&op=0")
    expect(tab.locator("aside")).to_contain_text("not delegatedthe whole delegate is refused")


def test_qualifiers_partitions_and_a_peak_in_another_subgraph(compare, tab, save):
    g = GraphBuilder()
    x = g.input("x", [1, 4], "INT8", quantization=quantized(0.5))
    w = g.constant("w", np.ones((4, 4), np.int8), quantization=quantized(0.5))
    x = g.op("FULLY_CONNECTED", [x, w, None], quantization=quantized(0.5))
    x = g.custom("Mine", [g.op("DEQUANTIZE", [x], dtype="FLOAT32")])
    g.output(g.op("SIN", [g.op("COS", [g.op("TANH", [x])])]))
    g.op("CALL_ONCE", [], outputs=[], init_subgraph_index=1)
    large = g.subgraph()
    large.op("TANH", [large.op("TANH", [large.constant("y", np.ones(1000, np.float32))])])
    cards = compare(save(g.build()))

    assert "MACs at least 16 " in cards["Figures"]
    assert "stayed float" in cards["Figures"]
    assert (
        "The peak is 8.02 kB, at Subgraph#1 Op#1 TANH"
        in cards["Live memory in TFLite Micro (estimate)"]
    )
    go(tab, "tab=graph&overlay=GPU&op=0")
    expect(tab.locator("aside")).to_contain_text("on the CPUit is outside the largest partition")


def test_like_findings_are_folded(compare, save):
    g = GraphBuilder()
    x = g.input("x", [1, 4])
    for i in range(9):
        x = g.op("ADD", [x, g.constant(f"w{i}", np.ones(3, np.float32), [4])])
    g.output(x)
    card = compare(save(g.build()))["Findings"]
    assert (card.count("error["), card.count("error[buffer-size] x9")) == (1, 1)


def test_a_weight_shows_as_it_is_stored(show):
    g = GraphBuilder()
    w = g.constant("w", bytes(32), [8, 8], "INT4", quantization=quantized(0.25))
    real = g.op("DEQUANTIZE", [w], dtype="FLOAT32")
    g.output(g.op("FULLY_CONNECTED", [g.input("x", [1, 8]), real, None]))
    with show(g.build()) as page:
        go(page, "tab=graph&op=1")
        expect(page.locator('[data-op="1"]')).to_contain_text("int4[8")
        for text in ("INT4 8", "0.25 * q", "Op#0 unpacks it to T#1 FLOAT32"):
            expect(page.locator("aside")).to_contain_text(text)


def unpacking(layers):
    """Op#1, 3 and so on are dense layers, each behind the DEQUANTIZE of its float16 weights."""
    g = GraphBuilder()
    x = g.input("x", [1, 4])
    for i in range(layers):
        w = g.op("DEQUANTIZE", [g.constant(f"w{i}", np.ones((4, 4), np.float16))], dtype="FLOAT32")
        x = g.op("FULLY_CONNECTED", [x, w, None], name=f"block_{i // 8}/dense_{i}")
    g.output(g.custom("Mine", [x], name="end"))
    return g.build()


def test_a_box_shows_its_own_op_and_marks_the_unpacking_apart(compare, tab, save):
    compare(save(unpacking(1)))
    bar = tab.locator('[data-op="1"] .unpacking')
    assert drawn_labels(tab, "tab=graph&overlay=GPU&op=1") == {1: "delegated", 2: "on the CPU"}
    expect(bar).to_have_text("unpacking: on the CPU")
    expect(tab.get_by_label("Legend")).to_contain_text("on the CPU (1 + 1 unpacking)")
    expect(tab.locator("aside")).to_contain_text("GPUdelegatedunpacking: on the CPU Op#0")
    micro = drawn_labels(tab, "tab=graph&overlay=Micro")
    assert micro[1] == "no known blocker"
    expect(bar).to_have_text("unpacking: blocker")
    expect(tab.get_by_label("Legend")).to_contain_text("Verdict: blocked. First cause: Op#2")
    for overlay, text in [("Type", "FLOAT32"), ("Bytes", "32 B · 100.0%"), ("MACs", "16 · 100.0%")]:
        assert drawn_labels(tab, f"tab=graph&overlay={overlay}")[1] == text
        expect(bar).to_have_count(0)


def test_a_group_counts_the_unpacking_apart(show):
    with show(unpacking(24)) as page:
        drawn_labels(page, "tab=graph&overlay=GPU")
        figures = ["delegated: 8", "delegated: 8", "on the CPU: 1"]  # the last has the custom op
        expect(page.locator(".box.group .figure")).to_have_text(figures)
        expect(page.locator(".group .unpacking")).to_have_text(["unpacking: on the CPU: 8"] * 3)


def test_a_finding_about_a_packed_weight_is_not_its_readers(show):
    g = GraphBuilder()
    w = g.op("DEQUANTIZE", [g.constant("w", np.ones(3, np.float16), [4, 4])], dtype="FLOAT32")
    g.output(g.op("FULLY_CONNECTED", [g.input("x", [1, 4]), w, None]))
    with show(g.build()) as page:
        assert drawn_labels(page, "tab=graph&overlay=Findings") == {1: "unpacking: error"}


def test_the_time_of_unpacking_is_not_its_readers(cli, save, tab, tmp_path):
    run = [("DEQUANTIZE", 30), ("FULLY_CONNECTED", 50), ("Mine", 20)]
    log = "".join(f"{name} took {ticks} ticks (0 ms).\n" for name, ticks in run)
    out = tmp_path / "timed.html"
    cli("html", save(unpacking(1)), out, "--profile", save(log.encode(), "run.log"))
    with visiting(tab, out.as_uri()) as page:
        expect(page.locator('[data-op="1"] .figure')).to_have_text("50 · 50.0% + 30 unpacking")


def test_an_op_that_a_delegate_gets_wrong_never_looks_sound(compare, tab, save):
    g = GraphBuilder()
    w = g.constant("w", np.ones((4, 1, 1, 4), np.int8), quantization=quantized(0.5))
    b = g.constant("b", np.ones(4, np.float32))
    x = g.op("CONV_2D", [g.input("x", [1, 4, 4, 4]), w, b], [1, 2, 2, 4], stride_w=2, stride_h=2)
    g.output(g.op("TANH", [x]))
    compare(save(g.build()))
    labels = drawn_labels(tab, "tab=graph&overlay=GPU (ML Drift)")
    assert labels == {0: "wrong values", 1: "delegated"}
    go(tab, "tab=graph&op=0")
    expect(tab.locator("[data-op] .fault")).to_have_text(["wrong values onGPU (ML Drift)"])
    expect(tab.locator("aside .wrong-values")).to_contain_text("it ignores the stride")


def test_a_fault_of_the_model_that_spoils_values_shows_on_each_target(compare, tab, save):
    g = GraphBuilder()
    handle = g.op("VAR_HANDLE", [], [], dtype="RESOURCE", shared_name="state")
    g.output(g.op("READ_VARIABLE", [handle], [1, 4], dtype="FLOAT32"))
    compare(save(g.build()))
    assert drawn_labels(tab, "tab=graph&overlay=LiteRT&op=1")[1] == "wrong values"
    expect(tab.locator('[data-op="1"] .fault')).to_contain_text("targets")
    expect(tab.locator("aside .wrong-values")).to_contain_text("LiteRT, Micro")


def test_an_invalid_model_never_looks_sound_under_a_target(compare, tab, save):
    g = GraphBuilder()
    w = g.constant("w", np.ones(3, np.float32), [4])
    g.output(g.op("ADD", [g.input("x", [1, 4]), w]))
    compare(save(g.build()))
    for overlay in ("LiteRT", "Micro", "XNNPACK"):
        go(tab, f"tab=graph&overlay={overlay}")
        expect(tab.get_by_label("Legend")).to_contain_text("invalid model. First cause: T#0")
    assert drawn_labels(tab, "tab=graph&overlay=LiteRT") == {0: "blocker"}


def test_counts_say_where_a_given_shape_is_not_followed(cli, save, tab, tmp_path):
    g = GraphBuilder()
    g.output(g.custom("Mine", [g.input("x", [1, 4])]))
    cli("html", save(g.build()), tmp_path / "page.html", "--input-shape", "1,8")
    with visiting(tab, (tmp_path / "page.html").as_uri()) as page:
        go(page, "tab=overview")
        expect(page.locator("main")).to_contain_text("given input shapes: from Op#0 Mine on")


def test_an_external_tensor_has_a_stored_size(show):
    g = GraphBuilder()
    g.model.externalBufferGroups = [fb.ExternalBufferGroupT(name) for name in ("", "absent.bin")]
    g.model.externalBuffers = [fb.ExternalBufferT(1, 1, 0, 32, "unpacked")]
    w = g.tensor("w", [2, 4], external_buffer=1)
    g.output(g.op("FULLY_CONNECTED", [g.input("x", [1, 4]), w, None], [1, 2]))
    with show(g.build()) as page:
        go(page, f"tab=tensors&tensor={w}")
        expect(page.locator("aside")).to_contain_text("Stored32 B, outside the model")
        expect(page.locator("main").get_by_text("32 B", exact=True).first).to_be_visible()


@pytest.fixture
def compare_profile(tab, cli, tmp_path):
    def run(model, profile):
        out = tmp_path / "timed.html"
        assert cli("html", model, out, "--profile", profile).returncode == 0
        screen = cli("profile", model, "--from", profile).stdout
        rows = screen.partition("Slowest ops")[2].partition("\n\n")[0]
        place = r"((?:Subgraph#\d+ )?Op#\d+) "
        expected = re.findall(place + r".*?  (~?)[\d.,]+(?: [um]s)? +([\d.]+%)", rows)
        with visiting(tab, out.as_uri()) as page:
            expect(page.get_by_label("Overlay")).to_have_value(re.compile("Time|Ticks"))
            selected = page.locator("[data-op]").filter(has_text=expected[0][2])
            expect(selected.first).to_be_in_viewport()
            assert ("~" in selected.first.text_content()) == bool(expected[0][1])
            card = read_cards(page)["Slowest ops"]
        assert re.findall(place + r".*? (~?)[\d.]+(?: [µmk]?s?)? ([\d.]+%)", card) == expected
        return expected

    return run


def test_a_profile_opens_on_its_slowest_op_in_any_subgraph(compare_profile, save):
    run = [("WHILE", 100), ("LESS", 1), ("ADD", 80), ("LESS", 1), ("ADD", 7)]
    log = "".join(f"{name} took {ticks} ticks (0 ms).\n" for name, ticks in run)
    rows = compare_profile(save(loop()), save(log.encode(), "run.log"))
    assert rows[0] == ("Subgraph#2 Op#0", "", "74.8%")


def test_estimated_times_are_marked(compare_profile):
    stem = corpus.shared("profiles/micro_speech_quantized.tflite").with_suffix("")
    rows = compare_profile(f"{stem}.tflite", f"{stem}.xnnpack.events.tsv")
    assert any(mark for _, mark, _ in rows)


@pytest.mark.long
def test_corpus_profiles(compare_profile):
    profiles = sorted(corpus.shared("profiles").glob("*.events.tsv"))
    assert profiles
    for profile in profiles:
        compare_profile(profile.with_name(profile.name.rsplit(".", 3)[0] + ".tflite"), profile)


def test_a_bundle_opens_on_its_main_model_with_the_figures_of_the_whole(tab, save):
    decoder = Decoder(embedding="separate", vocabulary=64)
    path = save(
        litertlm(
            (MODEL_SECTION, "tf_lite_embedder", bytes(decoder.embedder())),
            (MODEL_SECTION, "tf_lite_prefill_decode", bytes(decoder.build())),
            (MODEL_SECTION, "tf_lite_vision_encoder", bytes(decoder.embedder())[:40]),
        )
    )
    whole, text = tfa.load_bundle(path).summary(), tfa.create_html(path)
    assert path.parent.name not in text
    with visiting(tab, save(text.encode(), "page.html").as_uri()) as page:
        page.get_by_role("link", name="Overview").click()
        for each in (
            "The main one of 3 models",
            f"Parameters{amount(whole['parameters'])}",
            f"File size{size(whole['total_bytes'])}",
            "Embedding: ",
            "error[bundle-member]",
        ):
            expect(page.locator("main")).to_contain_text(each)
        page.get_by_label("Member").select_option(index=0)
        expect(page.locator("main")).to_contain_text("All that follows is of this model alone")
