"""Screens keep within 100 columns, shorten names well, and fold like layers."""

import numpy as np
import pytest

import tflite_analyzer as tfa
from support.builder import GraphBuilder, quantized
from support.corpus import EXAMPLE, MODELS, shared
from tflite_analyzer._base.layout import WIDTH, Name, short, table
from tflite_analyzer._cli import main
from tflite_analyzer._core import fold_scopes

TIMES = "\N{MULTIPLICATION SIGN}"
SCREENS = [
    *(["summary"], ["cost"], ["size"], ["metadata"], ["weights"], ["weights", "--all"]),
    *(["memory"], ["memory", "--target", "litert"], ["check", "--target", "all"]),
    ["diff", str(EXAMPLE), "--weights"],
]


def torch_name(layer, module):
    return (
        "export.core.ExportableModuleForDecoderOnlyLM/models.llama.LlamaModel_model/"
        f"models.llama.LlamaDecoderLayer_{layer}/models.llama.LlamaMLP_mlp/"
        f"torch.nn.modules.linear.Linear_{module};"
    )


@pytest.mark.parametrize(
    ("name", "width", "shortened"),
    [
        ("a/b;c", 5, "a/b;c"),
        (torch_name(15, "up_proj") + torch_name(3, "gate_proj"), 20, "Layer_15/mlp/up_proj"),
        (torch_name(15, "up_proj") + "45", 24, "Layer_15/mlp/up_proj;45"),
        (
            "Net/Conv2d_13_pointwise/quant/FakeQuantWithMinMaxVars",
            30,
            "Conv2d_13_pointwise",
        ),
        ("network/block_12/project/batch_norm/Conv2D", 24, "block_12/.../Conv2D"),
        ("p_core_model_layers_7_self_attn_k_proj_weight", 28, "layers_7...k_proj_weight"),
        ("serving_default_output_0_output", 15, "output_0_output"),
        ("serving_default_output_0_output", 14, "output_0..."),
        ("UNIDIRECTIONAL_SEQUENCE_LSTM", 20, "...SEQUENCE_LSTM"),
        ("\N{SNOWMAN}" * 20, 10, "..." + "\N{SNOWMAN}" * 2),
    ],
)
def test_a_short_name_keeps_what_tells_it_apart(name, width, shortened):
    assert short(name, width) == shortened


def test_a_short_name_always_fits():
    rng = np.random.default_rng(0)
    pieces = ["/", ";", "_", ".", "7", "Layer", "x" * 15, "A", "\N{SNOWMAN}", "\n", "*"]
    for _ in range(3000):
        name, width = "".join(rng.choice(pieces, rng.integers(30))), int(rng.integers(60))
        assert len(short(name, width)) <= width, (name, width)


def write_layers(path, name=torch_name, count=30):
    g = GraphBuilder()
    scale = {"quantization": quantized(0.00123456789, -100)}
    x = g.input(name(0, "in"), [1, 8])
    for i in range(count):
        w = g.constant(name(i, "up_proj"), np.full((8, 8), i, np.float32))
        x = g.op("FULLY_CONNECTED", [x, w, None], name=name(i, "up_proj"), keep_num_dims=False)
        g.input(name(i, "cache"), [1, 3, 512, 64], "INT8", **scale)
    g.output(x)
    g.signature(name(0, "key"))
    g.metadata(name(0, "entry"), b"text " * 10)
    path.write_bytes(g.build())
    return g


def screen(capsys, *words):
    main(list(map(str, words)))
    return capsys.readouterr().out


@pytest.mark.parametrize(
    ("command", "rows"), [("cost", 3), ("size", 2), ("weights", 1), ("metadata", 1)]
)
def test_like_layers_are_one_row(command, rows, tmp_path, capsys):
    write_layers(tmp_path / "m.tflite")
    folded = [
        x for x in screen(capsys, command, tmp_path / "m.tflite").splitlines() if f"{TIMES}30" in x
    ]
    assert len(folded) == rows
    assert all("Layer_*" in line for line in folded)


def test_like_layers_are_not_split_into_their_parts_only_in_part(tmp_path, capsys):
    write_layers(tmp_path / "m.tflite", lambda i, _: f"net/layer_{i // 2}/{'ab'[i % 2]}/op", 60)
    assert f"net/layer_* {TIMES}30" in screen(capsys, "cost", tmp_path / "m.tflite")


def test_a_folded_row_has_the_figures_of_all_its_values(tmp_path, capsys):
    write_layers(tmp_path / "m.tflite")
    row = screen(capsys, "weights", tmp_path / "m.tflite").split(f"{TIMES}30")[1].split()
    assert row[:8] == [
        "FLOAT32",
        "1.92",
        "k",
        "0",
        "29",
        "14.5",
        f"{np.arange(30).std():.3g}",
        "3.3%",
    ]
    [group] = tfa.load(tmp_path / "m.tflite").size()["largest_groups"]
    assert (group["count"], group["bytes"]) == (30, 256)


def test_names_in_a_table_never_look_alike():
    names = [f"the_{side}_camera_of_the_car_as_a_normalized_image" for side in ("left", "right")]
    lines = table([(Name(name), "x" * 72) for name in names], "<<")
    assert [line.split()[0][:8] for line in lines] == ["...left_", "...right"]
    assert max(map(len, lines)) <= WIDTH


def test_scales_give_way_to_the_names_of_inputs_and_outputs(tmp_path, capsys):
    g = GraphBuilder()
    scale = quantized(0.00123456789, -100)
    x = g.input("serving_default_args_0", [1, 224, 224, 3], "INT8", quantization=scale)
    y = g.op("RELU", [x], name="serving_default_output_0_output", quantization=scale)
    g.output(y)
    g.signature("serving_default", {"args_0": x}, {"output_0": y})
    (tmp_path / "m.tflite").write_bytes(g.build())
    text = screen(capsys, "summary", tmp_path / "m.tflite")
    assert "  output_0  serving_default_output_0_output  INT8[1, 224, 224, 3]" in text
    assert text.count("zero point -100") == 2


def test_a_headline_counts_causes(tmp_path, capsys):
    g = GraphBuilder()
    x = g.input("x", [1, 8])
    for i in range(5):
        weights = np.full((8, 8), i + 1, np.float32)
        weights[: 1 if i else 4] = 0
        x = g.op("FULLY_CONNECTED", [x, g.constant(f"w{i}", weights), None])
    g.output(x)
    (tmp_path / "m.tflite").write_bytes(g.build())
    assert "\n1 warning and 1 note:\n" in screen(capsys, "weights", tmp_path / "m.tflite")


@pytest.mark.parametrize(("values", "is_large"), [(1_900_000, False), (2_100_000, True)])
def test_a_model_too_large_for_a_microcontroller_leads_with_litert(
    values, is_large, tmp_path, capsys
):
    g, path = GraphBuilder(), tmp_path / "m.tflite"
    g.output(g.op("RELU", [g.input("x", [1, values])]))
    path.write_bytes(g.build())
    summary = screen(capsys, "summary", path)
    assert ("LiteRT RAM" in summary, "Micro arena" in summary) == (is_large, not is_large)
    assert screen(capsys, "memory", path).startswith("RAM" if is_large else "Arena")
    assert screen(capsys, "memory", path, "--target", "micro").startswith("Arena")
    assert tfa.load(path).summary()["total_arena_bytes"] > 8 * values


def is_typed_path(line, path):
    return line.startswith((f"{path}: ", f"{path}[", f"{path}, as a bundle: ")) or line.endswith(
        f" See {path.parent / 'out/index.json'}"
    )


def too_wide(capsys, path, screens=SCREENS):
    shown = (screen(capsys, command, path, *options) for command, *options in screens)
    lines = (line for text in shown for line in text.splitlines())
    # `check` and `extract` repeat a path as it was typed, whole, so that tools can open it.
    return [line for line in lines if len(line) > WIDTH and not is_typed_path(line, path)]


@pytest.mark.parametrize("filler", ["x" * 300, "scope/" * 50, "two words " * 30, "\x1b" * 300])
def test_screens_fit_with_very_long_names(filler, tmp_path, capsys):
    path = tmp_path / f"{'m' * 120}.tflite"
    g = write_layers(path, lambda i, what: f"{filler}/layer_{i}/{filler}{what}", count=3)
    assert not too_wide(capsys, path, [*SCREENS, ["extract", tmp_path / "out"]])
    g.output(g.custom(filler, [0], [1] * 60, name=filler))
    g.output(g.op("ADD", [0, g.constant(filler, np.float32([np.nan] * 3))], name=filler))
    path.write_bytes(g.build())
    assert not too_wide(capsys, path)


def test_a_profile_fits_with_very_long_names(tmp_path, capsys):
    pytest.importorskip("ai_edge_litert.compiled_model")
    write_layers(tmp_path / "m.tflite", lambda i, what: f"{'x' * 200}_{i}/{what}", count=3)
    lines = screen(capsys, "profile", tmp_path / "m.tflite", "--runs", 1).splitlines()
    assert len(lines) > 5
    assert max(map(len, lines)) <= WIDTH


def test_screens_fit_for_real_models_and_bundles(capsys):
    folder = shared("cases/bundles")
    paths = [*MODELS, *folder.rglob("*.litertlm"), *folder.rglob("*.tflite")]
    assert [line for path in paths for line in too_wide(capsys, path)] == []


def test_scopes_that_would_print_alike_are_one_row():
    inner = "Qwen3ForCausalLM_model/Qwen3Model_model/Qwen3DecoderLayer_0/Qwen3Attention_self_attn"
    scopes = [f"LiteRTExportableModuleForDecoderOnlyLM{x}/{inner}" for x in ("Prefill", "Generate")]
    rows = fold_scopes([(scopes[0], 5), ("head", 4), (scopes[1], 3)])
    assert rows == [(scopes[0], 8, 1), ("head", 4, 1)]
