"""The overview's bundle, folded inputs, treemap and new answers, held against the commands."""

import json
import re
import shlex
import subprocess
import sys

import numpy as np
import pytest
from playwright.sync_api import expect

import tflite_analyzer as tfa
from support import corpus, llm_bundles
from support.browsing import go, misfits, visiting
from support.builder import GraphBuilder, quantized
from support.containers import zipped

pytestmark = pytest.mark.no_sanitizer


def card(page, name):
    go(page, page.evaluate("location.hash.replace(/tab=\\w+/, 'tab=overview') || 'tab=overview'"))
    return page.locator(f'.card[aria-label="{name}"]')


def squeezed(text):
    return "".join(text.split())


def test_a_bundle_shows_what_metadata_prints(show, save, cli):
    meta = llm_bundles.metadata(template="{{ x }}<img src=x>")
    path = save(llm_bundles.bundle(meta), "llm.litertlm")
    title, facts, tokenizer, members = cli("metadata", path).stdout.split("\n\n")[:4]
    assert "<eos>" in facts
    with show(path) as page:
        bundle = card(page, "Bundle")
        text = squeezed(bundle.inner_text())
        for block in (f"\n{title}", facts, tokenizer, members):
            for line in block.splitlines()[1:]:
                assert all(squeezed(cell) in text for cell in re.split("  |: ", line))
        bundle.get_by_role("link", name="tf_lite_embedder").click()
        expect(page.locator("h2")).to_contain_text("tf_lite_embedder")
        expect(bundle).to_contain_text("<eos>")


@pytest.mark.parametrize(
    "data",
    [
        zipped({"cut.tflite": llm_bundles.MAIN[:40], "embedder.tflite": llm_bundles.EMBEDDER}),
        llm_bundles.bundle(main=llm_bundles.MAIN[:40]),
    ],
    ids=["first", "main"],
)
def test_a_bundle_opens_on_a_model_that_can_be_read(show, save, data):
    with show(save(data, "damaged.task")) as page:
        expect(page.locator("[data-op]").first).to_be_visible()
        expect(card(page, "Bundle").locator(".members .error")).to_contain_text("damaged.task[")
        go(page, "tab=ops")  # a link that names no member
        expect(page.locator("tbody tr").first).to_be_visible()


def with_caches(layers):
    g = GraphBuilder()
    caches = [g.input(f"cache_{kv}_{i}", [1, 4]) for kv in "kv" for i in range(layers)]
    odd = g.input(f"cache_k_{layers}", [1, 5])
    g.output(*(g.op("ABS", [x], name=f"new_{i}") for i, x in enumerate(caches)))
    g.output(g.op("TANH", [odd], name="logits"))
    return g.build()


def test_caches_are_folded_as_in_the_summary(show, save, cli):
    path = save(with_caches(30))
    names = ["cache_k_*", "cache_v_*", "cache_k_30", "new_*", "logits"]
    rows = [line for line in cli("summary", path).stdout.splitlines() if "FLOAT32[" in line]
    assert [row.split("FLOAT32")[0].split()[-1] for row in rows] == names
    with show(path) as page:
        ends = card(page, "Inputs and outputs")
        expect(ends.locator(".end:visible > :nth-child(3)")).to_have_text(names)
        expect(ends.get_by_text("logits")).to_be_in_viewport()
        ends.get_by_text("cache_v_*").click()
        expect(ends.get_by_text("cache_v_11", exact=True)).to_be_visible()
        assert ends.evaluate("card => card.scrollHeight <= card.clientHeight")


def nameless_weights(layers):
    """As litert-torch writes them: only the ops' results have names, and those are long."""
    g, rng = GraphBuilder(), np.random.default_rng(0)

    def weight(*shape):
        return g.constant(f"arith.constant{len(g.tensors)}", rng.random(shape, np.float32))

    scope = "my.export.Prefill/my.llm.Llama_model"
    table = [g.input("ids", [1], "INT32"), weight(512, 32)]
    x = g.op(
        "EMBEDDING_LOOKUP",
        table,
        [1, 32],
        "FLOAT32",
        name=f"{scope}/torch.nn.modules.sparse.Embedding_embed_tokens;",
    )
    for i in range(layers):
        if i == layers - 1:  # which only decoding runs
            scope = scope.replace("Prefill", "Decode")
        for part in ("up_proj", "down_proj"):
            name = f"{scope}/my.llm.Layer_{i}/my.llm.Mlp_mlp/torch.nn.Linear_{part};"
            x = g.op("FULLY_CONNECTED", [x, weight(32, 32), None], name=name)
    g.output(x)
    return g.build()


@pytest.mark.parametrize("width", [1280, 390])
def test_tiles_are_told_apart(show, tab, width):
    tab.set_viewport_size({"width": width, "height": 720})
    with show(nameless_weights(12)) as page:
        tiles = card(page, "Where the bytes go").locator(".tile")
        expect(tiles.nth(1)).to_contain_text("tokens65.5 kB\nEMBEDDING_LOOKUP")
        for part in ("up_proj", "down_proj"):
            expect(tiles.filter(has_text=f"{part} \N{MULTIPLICATION SIGN}12")).to_have_count(1)
        assert not any("model/" in text for text in tiles.all_inner_texts())
        cut = "tiles => tiles.filter((tile) => tile.scrollWidth > tile.clientWidth).length"
        assert tiles.locator("> *").evaluate_all(cut) == 0
        assert misfits(page) == []
    tab.set_viewport_size({"width": 1280, "height": 720})


def strided_int8_convolutions(count):
    """ML Drift computes these wrongly, and `fix` cures that."""
    g = GraphBuilder()
    x = g.input("x", [1, 5, 5, 4])
    w = g.constant("w", np.ones((4, 1, 1, 4), np.int8), quantization=quantized([0.1] * 4))
    bias = g.constant("b", np.zeros(4, np.float32))
    window = {"stride_h": 2, "stride_w": 2, "dilation_h_factor": 1, "dilation_w_factor": 1}
    for _ in range(count):
        g.output(g.op("CONV_2D", [x, w, bias], [1, 3, 3, 4], **window))
    return g.build()


def test_wrong_values_and_a_command_that_wins_what_the_page_says(show, save):
    path = save(strided_int8_convolutions(2), "it's a model.tflite")
    found = tfa.load(path).check("gpu:mldrift")["findings"]
    [first, _] = (each for each in found if each["code"] == "mldrift-wrong-values")
    with show(path) as page:
        wrong = card(page, "Wrong values")
        for text in (first["message"], first["remedy"], "\N{MULTIPLICATION SIGN}2"):
            expect(wrong).to_contain_text(text)
        win = page.locator('[data-target="gpu:mldrift"] .win')
        promise, command = win.inner_text(), shlex.split(win.locator("pre").inner_text())
    ran = subprocess.run(
        [sys.executable, "-m", "tflite_analyzer", *command[1:], "--json"],
        cwd=path.parent,
        capture_output=True,
        check=True,
    )
    fix = json.loads(ran.stdout)
    assert f"After fix: {fix['after']['targets'][0]['verdict']}, 100.0%" in promise
    assert f"By {', '.join(each['name'] for each in fix['changes'])}." in promise


def test_a_fault_that_all_targets_share_is_said_once(show):
    with show(corpus.shared("cases/verdicts/variables_never_set.tflite")) as page:
        expect(card(page, "Wrong values").locator("h4").first).to_contain_text("litert, micro")


def test_what_is_left_out_or_not_tried_is_said(show):
    with show(strided_int8_convolutions(900)) as page:
        wrong = card(page, "Wrong values")
        expect(wrong).to_contain_text("`check --target gpu:mldrift` has the rest")
        expect(wrong).not_to_contain_text("\N{MULTIPLICATION SIGN}12")
        expect(page.locator(".win")).to_have_count(0)
        expect(page.get_by_text("What fix would win is unknown")).to_contain_text("gpu:mldrift")


def test_a_win_that_leaves_a_blocker_says_so(show):
    g = GraphBuilder()
    weights = g.op("DEQUANTIZE", [g.constant("w", np.ones((1, 4), np.float16))], [1, 4], "FLOAT32")
    g.output(g.custom("Mine", [g.op("ADD", [g.input("x", [1, 4]), weights])]))
    with show(g.build()) as page:
        win = card(page, "Will it run?").locator('[data-target="micro"] .win')
        for text in ("still blocked", "Mine", "fix MODEL OUT --target micro"):
            expect(win).to_contain_text(text)


def test_the_memory_of_a_large_model_names_its_runtime(show, save, cli):
    g = GraphBuilder()
    g.output(g.op("ABS", [g.input("x", [1, 4_000_000])]))
    path = save(g.build())
    ram = re.match(r"RAM +(about [^,]+),", cli("memory", path).stdout)[1]
    with show(path) as page:
        memory = card(page, "Live memory in TFLite Micro (estimate)")
        expect(memory).to_contain_text(f"LiteRT needs {ram} of RAM")


def squashed(scale):
    """A float model, or one whose middle is quantized with this scale."""
    g = GraphBuilder()
    x = g.input("x", [1, 16])
    if scale:
        x = g.op("QUANTIZE", [x], None, "INT8", name="q", quantization=quantized(1 / 127))
    kind = {"quantization": quantized(scale)} if scale else {}
    x = g.op("ADD", [x, x], name="sum", **kind)
    g.output(g.op("DEQUANTIZE", [x], None, "FLOAT32", name="y") if scale else x)
    return g.build()


def test_saved_activations_show_the_outputs_and_the_rules(cli, save, tab, tmp_path):
    path, saved, report = save(squashed(2.0)), tmp_path / "saved.json", tmp_path / "report.html"
    reference = save(squashed(None), "float.tflite")
    screen = cli("activations", path, "--against", reference, "--save", saved).stdout
    content = json.loads(saved.read_text())
    rules = content["activations"]["findings"][0]["quantizer"]["rules"]
    assert rules
    cli("html", path, report, "--activations", saved)
    with visiting(tab, report.as_uri()) as page:
        run = card(page, "Activations")
        table = screen.partition("\nOutputs\n")[2].partition("\n\n")[0]
        assert squeezed(run.locator(".run-outputs").inner_text()) == "Output" + squeezed(table)
        assert json.loads(run.locator("pre").first.inner_text()) == rules

    del content["activations"]["outputs"], content["activations"]["on"]  # as first released
    saved.write_text(json.dumps(content))
    assert cli("html", path, report, "--activations", saved).returncode == 0
