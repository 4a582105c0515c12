"""Plants a fault that ai-edge-quantizer turns into damage, and follows the first remedy with it.

PYTHONPATH=tests python -m support.judges.quantizing --seed 100 --count 5
"""

import argparse
import contextlib
import io
from functools import reduce
from typing import NamedTuple

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from ai_edge_quantizer import quantizer, recipe
from ai_edge_quantizer.utils.qsv_utils import min_max_update

import tflite_analyzer as tfa
from support.builder import GraphBuilder

TOKENS, WIDTH = 32, 64
SOUND_DB = 20
STATIC, DYNAMIC = recipe.static_wi8_ai8, recipe.dynamic_wi8_afp32


def with_scales_by_tensor(rules):
    for rule in rules:
        rule["op_config"]["weight_tensor_config"]["granularity"] = "TENSORWISE"
    return rules


def four_bits(base):
    """One layer gets 4 bits from a rule of its own, which a remedy must override."""

    def rules(name):
        (rule,) = base()
        rule["op_config"]["weight_tensor_config"]["num_bits"] = 4
        return [*base(), {**rule, "regex": f"/{name}/up"}]

    return rules


# Each fault, with the recipe that it is quantized with, given the name of the faulty layer.
FAULTS = {
    "outlier channel": lambda _: STATIC(),
    "outlier channel, dynamic": lambda _: DYNAMIC(),
    "infinite mask": lambda _: STATIC(),
    "infinite mask, 16x8": lambda _: recipe.static_wi8_ai16(),
    "finite mask": lambda _: STATIC(),
    "heavy tails": four_bits(STATIC),
    "heavy tails, dynamic": four_bits(DYNAMIC),
    "heavy tails, weight-only": four_bits(recipe.weight_only_wi8_afp32),
    "uneven rows": lambda _: with_scales_by_tensor(DYNAMIC()),
    "offset": lambda _: STATIC(),
    "clipped layer": lambda _: STATIC(),
    "clipped output": lambda _: STATIC(),
    "narrow calibration": lambda _: STATIC(),
    "averaged ranges": lambda _: STATIC(),
    "4 bits throughout": lambda _: recipe.dynamic_wi4_afp32(),
}


class Network:
    """Dense layers or convolutions, with shortcuts, and attention if the fault is in a mask."""

    def __init__(self, fault, seed):
        self.fault, self.rng = fault.partition(",")[0], np.random.default_rng(seed)
        self.g, self.has_mask = GraphBuilder(), "mask" in fault
        self.is_conv = not self.has_mask and self.rng.random() < 0.5
        depth = int(self.rng.integers(4, 8))
        place = int(self.rng.integers(depth))
        self.name = f"block_{'1' * (place + 1)}"  # each is a prefix of the next
        x = self.g.input("x", [1, TOKENS, 1, WIDTH] if self.is_conv else [1, TOKENS, WIDTH])
        mask = self.mask() if self.has_mask else None
        for i in range(depth):
            self.scope = f"net.Model (v2)/encoder.Stack[0]/block_{'1' * (i + 1)}/"
            if self.has_mask and i in (place, 0):
                x = self.attention(x, mask)
            x = self.block(x, self.fault if i == place else None)
        self.g.output(self.layer(x, self.weights(), "logits"))
        self.g.signature()
        self.data = bytes(self.g.build())

    def op(self, kind, operands, name, *args, **options):
        return self.g.op(kind, operands, *args, name=self.scope + name, **options)

    def constant(self, values):
        return self.g.constant(f"constant{len(self.g.tensors)}", np.float32(values))

    def weights(self):
        return self.rng.normal(0, WIDTH**-0.5, (WIDTH, WIDTH))

    def layer(self, x, weights, name, bias=0, activation="NONE"):
        shape = (WIDTH, 1, 1, WIDTH) if self.is_conv else weights.shape
        operands = [x, self.constant(weights.reshape(shape)), self.constant(np.zeros(WIDTH) + bias)]
        options = {"stride_w": 1, "stride_h": 1} if self.is_conv else {"keep_num_dims": True}
        kind = "CONV_2D" if self.is_conv else "FULLY_CONNECTED"
        return self.op(kind, operands, name, fused_activation_function=activation, **options)

    def block(self, x, fault):
        up, down, bias = self.weights(), self.weights(), 0
        gain, channel = self.rng.uniform(200, 1000), self.rng.integers(WIDTH)
        if fault == "outlier channel":
            up[channel] *= gain
            down[:, channel] /= gain
        elif fault == "heavy tails":
            up[:, channel] = self.rng.uniform(1.5, 3)
        elif fault == "uneven rows":
            down[channel] *= gain
        elif fault == "offset":
            bias = gain
        y = self.layer(x, up, "up", bias, "NONE" if bias else "RELU")
        if fault == "offset":
            y = self.op("SUB", [y, self.constant(np.full(WIDTH, bias))], "centred")
        y = self.layer(y, down, "down")
        if fault == "uneven rows":
            y = self.op("MUL", [y, self.constant(np.arange(WIDTH) != channel)], "gate")
        return self.op("ADD", [x, y], "sum") if self.rng.random() < 0.5 else y

    def mask(self):
        self.scope = "net.Model (v2)/"
        low = -np.inf if self.fault == "infinite mask" else self.rng.choice([-1e4, -1e9])
        kept = self.g.input("kept", [1, 1, TOKENS], "BOOL")
        operands = [kept, self.constant(0), self.constant(low)]
        return self.op("SELECT_V2", operands, "mask", dtype="FLOAT32")

    def attention(self, x, mask):
        query, key = (self.layer(x, self.weights() / 2, name) for name in ("query", "key"))
        scores = self.op("BATCH_MATMUL", [query, key], "scores", [1, TOKENS, TOKENS], adj_y=True)
        shares = self.op("SOFTMAX", [self.op("ADD", [scores, mask], "masked")], "shares", beta=1)
        return self.op("BATCH_MATMUL", [shares, x], "mixed", [1, TOKENS, WIDTH], adj_y=False)

    def samples(self, count):
        shape = self.g.tensors[0].shape
        inputs = {"x": self.rng.normal(size=(count, *shape)).astype(np.float32)}
        if self.has_mask:
            inputs["kept"] = np.arange(TOKENS) < self.rng.integers(2, TOKENS, (count, 1, 1, 1))
        return inputs


def one_by_one(inputs):
    return [dict(zip(inputs, each, strict=True)) for each in zip(*inputs.values(), strict=True)]


def calibrate(model, inputs, keeps_extremes=True):
    """By default as docs/activations.md shows. The quantizer's own way is a fault of its own."""
    q, samples = quantizer.Quantizer(model, STATIC()), one_by_one(inputs)
    with contextlib.redirect_stdout(io.StringIO()):
        if not keeps_extremes:
            return q.calibrate({"serving_default": samples})
        each = [q.calibrate({"serving_default": [sample]}) for sample in samples]
    return {name: reduce(min_max_update, (x[name] for x in each)) for name in each[0]}


def quantize(model, rules, ranges):
    with contextlib.redirect_stdout(io.StringIO()):
        return bytes(quantizer.Quantizer(model, rules).quantize(ranges).quantized_model)


def outputs(model, inputs):
    """A row of real values for each sample, from LiteRT alone."""
    run = Interpreter(model_content=model).get_signature_runner()
    rows = []
    for sample in one_by_one(inputs):
        for name, port in run.get_input_details().items():
            scale, zero = port["quantization"]
            if scale:
                limits = np.iinfo(port["dtype"])
                levels = np.rint(sample[name] / scale) + zero
                sample[name] = levels.clip(limits.min, limits.max).astype(port["dtype"])
        ((name, values),) = run(**sample).items()
        scale, zero = run.get_output_details()[name]["quantization"]
        rows.append((values.astype(np.float64).ravel() - zero) * (scale or 1))
    return np.array(rows)


def snr(values, expected):
    with np.errstate(divide="ignore"):
        return 10 * np.log10(np.square(expected).sum() / np.square(values - expected).sum())


def followed(rules, finding):
    """The recipe after a finding's remedy."""
    change = finding.get("quantizer") or {"recipe": None, "rules": []}
    return (getattr(recipe, change["recipe"])() if change["recipe"] else rules) + change["rules"]


class Trial(NamedTuple):
    fault: str
    seed: int
    before: float  # dB, on samples that neither the quantizer nor `activations` saw
    after: float
    change: dict | None


def trial(fault, seed):
    """None if the fault does no harm."""
    net = Network(fault, [seed, list(FAULTS).index(fault)])
    seen, given, unseen = net.samples(6), net.samples(2), net.samples(4)
    if fault == "narrow calibration":
        seen["x"] /= net.rng.uniform(3, 10)
    elif fault == "averaged ranges":
        seen["x"][0] /= 10  # the first sample weighs most
    ranges = calibrate(net.data, seen, keeps_extremes=fault != "averaged ranges")
    if fault.startswith("clipped"):
        end = "/logits" if fault == "clipped output" else f"/{net.name}/up"
        (name,) = (each for each in ranges if each.endswith(end))
        ranges[name] = {key: value / net.rng.uniform(4, 10) for key, value in ranges[name].items()}
    rules, expected = FAULTS[fault](net.name), outputs(net.data, unseen)
    damaged = quantize(net.data, rules, ranges)
    if (before := snr(outputs(damaged, unseen), expected)) >= SOUND_DB - 3:
        return None
    first, *_ = [*tfa.load(damaged).activations(net.data, inputs=given)["findings"], {}]
    cured = quantize(net.data, followed(rules, first), ranges)
    return Trial(fault, seed, before, snr(outputs(cured, unseen), expected), first.get("quantizer"))


def trials(seeds):
    return list(filter(None, (trial(fault, seed) for fault in FAULTS for seed in seeds)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=2)
    args = parser.parse_args()
    for each in trials(range(args.seed, args.seed + args.count)):
        how = each.change and (
            each.change["recipe"] or [rule["operation"] for rule in each.change["rules"]]
        )
        print(f"{each.fault:26} {each.seed} {each.before:5.1f} -> {each.after:5.1f} dB", how)
