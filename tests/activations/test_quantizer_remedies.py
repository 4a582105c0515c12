"""The remedies of `activations --against`, followed with the real ai-edge-quantizer."""

import ast
import json
import random
import re

import numpy as np
import pytest
from ai_edge_quantizer import recipe, recipe_manager
from ai_edge_quantizer.utils import tfl_flatbuffer_utils

import tflite_analyzer as tfa
from support import corpus
from support.builder import GraphBuilder
from support.judges import quantizing
from tflite_analyzer._activations.recipe import Names
from tflite_analyzer._activations.saved import read_saved
from tflite_analyzer._model.lazy import model_of
from tflite_analyzer._page.activations import run_of

pytestmark = [pytest.mark.no_sanitizer, pytest.mark.filterwarnings("ignore:.*preserve_all_tensors")]

PIECES = ["a", "a1", "a11", "/", "/", ";", "layer_1/", "layer_11/", ".*", "[", "(", "\\", "$", "|"]
PIECES += ['"', "'", " ", "\n", "\x1b[2J", "é", "\U0001f600", "a long path of modules/"]
PIECES += ["torch.nn.", "other.nn."]


@pytest.mark.parametrize("seed", range(20))
def test_rules_fit_the_chosen_ops_and_no_others(seed):
    rng = random.Random(seed)
    stem = "".join(rng.choices(PIECES, k=6))
    names = sorted({stem + "".join(rng.choices(PIECES, k=rng.randrange(8))) for _ in range(40)})
    g = GraphBuilder()
    graphs = [g, g.subgraph()]
    for name in names:
        graph = rng.choice(graphs)
        graph.op(rng.choice(["ADD", "TRANSPOSE_CONV"]), [graph.input("x", [1])], name=name)
    ops = [op for graph in tfa.load(g.build()).subgraphs for op in graph.operators]
    chosen = rng.sample(ops, rng.choice([1, 3, len(ops)]))
    text = json.dumps(Names(model_of(ops[0])).rules(chosen))
    assert re.fullmatch("[ -~]+", text)
    assert ast.literal_eval(text) == json.loads(text)

    manager = recipe_manager.RecipeManager()
    (base,) = recipe.static_wi8_ai8()
    manager.load_quantization_recipe([base, {**base, "regex": "a"}, *json.loads(text)])
    model = tfl_flatbuffer_utils.read_model(bytearray(g.build()))
    in_float = [
        manager.get_quantization_configs(
            tfl_flatbuffer_utils.TFL_OP_CODE_TO_NAME[
                model.operatorCodes[op.opcodeIndex].builtinCode
            ],
            tfl_flatbuffer_utils.get_op_scope(op, graph.tensors),
        )[0]
        == "no_quantize"
        for graph in model.subgraphs
        for op in graph.operators
    ]
    assert in_float == [op in chosen for op in ops]


@pytest.mark.parametrize("fault", ["infinite mask", "heavy tails", "clipped output", "offset"])
def test_the_first_remedy_cures(fault):
    trial = quantizing.trial(fault, 0)
    assert trial.after >= quantizing.SOUND_DB
    assert trial.change["recipe"] is None


@pytest.mark.long
def test_four_in_five_held_out_faults_are_cured_and_most_by_rules_for_a_few_ops():
    trials = quantizing.trials(range(100, 104))
    cured = [each for each in trials if each.after >= quantizing.SOUND_DB]
    assert {each.fault for each in trials} == set(quantizing.FAULTS)
    assert len(cured) >= 0.8 * len(trials), [each for each in trials if each not in cured]
    everywhere = ("narrow calibration", "averaged ranges", "4 bits throughout")
    local = [each for each in trials if each.fault not in everywhere]
    assert sum(each in cured and not each.change["recipe"] for each in local) >= 0.8 * len(local)


def test_a_mask_among_other_losses_is_cured_with_them():
    net = quantizing.Network("infinite mask", 1)
    inputs, rules = net.samples(2), recipe.static_wi8_ai8()
    rules[0]["op_config"]["weight_tensor_config"]["num_bits"] = 4
    rules = [*recipe.static_wi8_ai8(), {**rules[0], "operation": "FULLY_CONNECTED"}]
    ranges = quantizing.calibrate(net.data, inputs)
    damaged = tfa.load(quantizing.quantize(net.data, rules, ranges))
    first, second = damaged.activations(net.data, inputs=inputs)["findings"]
    assert (first["code"], second["code"]) == ("mask-erased", "activation-spread-loss")
    cured = quantizing.quantize(net.data, quantizing.followed(rules, first), ranges)
    values = (quantizing.outputs(each, inputs) for each in (cured, net.data))
    assert quantizing.snr(*values) >= quantizing.SOUND_DB


def test_top_scores_that_are_cut_off_come_back_though_the_snr_was_good():
    g = GraphBuilder()
    weights, bias = g.constant("w", np.eye(64, dtype="f4")), np.full(64, -10, "f4")
    operands = [g.input("x", [1, 64]), weights, g.constant("b", bias)]
    g.output(g.op("FULLY_CONNECTED", operands, name="logits", keep_num_dims=True))
    g.signature()
    data, rules = bytes(g.build()), recipe.static_wi8_ai8()
    inputs = {"x": np.eye(64, dtype="f4")[:8, None] * 13}
    ranges = quantizing.calibrate(data, inputs)
    ranges["logits"]["max"] /= 3
    answer = tfa.load(quantizing.quantize(data, rules, ranges)).activations(data, inputs=inputs)
    assert answer["output_snr_db"] > 25
    cured = quantizing.quantize(data, quantizing.followed(rules, answer["findings"][0]), ranges)
    assert quantizing.outputs(cured, inputs).max() == pytest.approx(3, abs=0.1)


def test_the_screen_gives_the_rules_whole(cli, save, tmp_path):
    net = quantizing.Network("outlier channel", 1)
    inputs = net.samples(2)
    ranges = quantizing.calibrate(net.data, inputs)
    np.savez(tmp_path / "in.npz", **inputs)
    model = save(quantizing.quantize(net.data, recipe.static_wi8_ai8(), ranges))
    command = ["activations", model, "--against", save(net.data, "f.tflite")]
    command += ["--inputs", tmp_path / "in.npz", "--save", tmp_path / "run.json"]
    pasted = re.search(r"^ +(\[\{.*?\}\])$", cli(*command).stdout, re.M | re.S)[1]
    first = json.loads(cli(*command, "--json").stdout)["findings"][0]
    assert max(map(len, pasted.splitlines())) > 100
    assert ast.literal_eval(pasted) == first["quantizer"]["rules"]
    opened = model_of(tfa.load(model).subgraphs[0])
    page = run_of(read_saved(opened, str(tmp_path / "run.json")))
    assert json.loads(page["findings"][0]["rules"]) == json.loads(pasted)


@pytest.mark.long
def test_the_first_remedy_rescues_a_bert_and_the_screen_spares_the_later_rules(cli):
    names = ("bert_mask.tflite", "bert_mask_st8.tflite", "bert_mask_in.npz")
    reference, model, given = (corpus.shared(f"cases/values/{name}") for name in names)
    data, inputs = reference.read_bytes(), dict(np.load(given))
    answer = tfa.load(model).activations(data, inputs=inputs)
    rules = quantizing.followed(recipe.static_wi8_ai8(), answer["findings"][0])
    cured = quantizing.quantize(data, rules, quantizing.calibrate(data, inputs, False))
    values = (quantizing.outputs(each, inputs) for each in (cured, data))
    assert answer["output_snr_db"] < 10 < quantizing.SOUND_DB < quantizing.snr(*values)

    command = ["activations", model, "--against", reference, "--inputs", given]
    counts = [len(each["quantizer"]["rules"]) for each in answer["findings"]]
    assert cli(*command).stdout.count('"regex"') == counts[0] < sum(counts)
    assert cli(*command, "--all").stdout.count('"regex"') == sum(counts)


def test_a_dynamic_recipe_comes_with_the_way_to_right_values_on_a_gpu(tmp_path):
    rng, g = np.random.default_rng(0), GraphBuilder()
    x = g.input("x", [1, 4, 4, 32])
    for i, stride in enumerate([1, 1, 2, 1, 1, 1]):
        weights = g.constant(f"w{i}", np.float32(rng.normal(0, 0.2, (32, 1, 1, 32))))
        operands = [x, weights, g.constant(f"b{i}", np.zeros(32, np.float32))]
        side = 4 if i < 2 else 2
        x = g.op("CONV_2D", operands, [1, side, side, 32], stride_w=stride, stride_h=stride)
    g.output(x)
    g.signature()
    data = bytes(g.build())
    damaged = tfa.load(quantizing.quantize(data, recipe.dynamic_wi4_afp32(), None))
    (finding,) = damaged.activations(data)["findings"]
    assert finding["code"] == "activation-spread-loss"
    cured = tfa.load(quantizing.quantize(data, quantizing.followed([], finding), None))
    assert "`check --target`" in finding["remedy"]
    assert cured.check("gpu:mldrift")["targets"][0]["verdict"] == "wrong values"
    assert not cured.fix(tmp_path / "fixed.tflite", "gpu:mldrift")["has_errors"]


def test_a_float_op_is_not_to_be_kept_in_float():
    def model(factor):
        g = GraphBuilder()
        g.output(g.op("MUL", [g.input("x", [4]), g.constant("k", np.float32(factor))]))
        return g.build()

    (finding,) = tfa.load(model(2)).activations(model(1))["findings"]
    assert "quantizer" not in finding
    assert "in float" not in finding["remedy"]
