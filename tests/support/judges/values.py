"""Holds what a live backend computes against LiteRT's built-in kernels, and against our verdict.

PYTHONPATH=tests python -m support.judges.values xnnpack layers --seed 1 --count 200
"""

import argparse
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from ai_edge_litert import schema_py_generated as fb

import tflite_analyzer as tfa
from support.isolated import call_each, call_in_batches
from support.judges import subjects
from support.judges.backends import BACKENDS, IMPORTS, outputs
from support.judges.forms import RECIPES, in_form

FLOAT_ROUNDING = 1e-3  # as a share of an output's largest value
FLOAT16_ROUNDING = 4e-3
# Backends differ in whether and how they round a dynamic-range layer's input to 8 bits.
DYNAMIC_ROUNDING = 0.04
_NARROW = {getattr(fb.TensorType, name) for name in "FLOAT16 INT16 INT8 UINT8 INT4 INT2".split()}  # noqa: SIM905


def outputs_of(backend, calls):
    """`(error, outputs)` for each `(data, *feeds)`."""
    return call_each(outputs, [(backend, *call) for call in calls], IMPORTS)


def excess(made, sound, share=FLOAT_ROUNDING):
    """The largest difference, in units of what rounding explains: a step of each, and `share`."""

    def of(output, sound):
        if output.values.shape != sound.values.shape:
            return np.inf
        values, wanted = (each.values.astype(complex) for each in (output, sound))
        is_finite = np.isfinite(wanted)
        if not np.array_equal(is_finite, np.isfinite(values)):
            return np.inf
        values, wanted = values[is_finite], wanted[is_finite]
        allowed = output.step + sound.step + share * np.abs(wanted).max(initial=0) + 1e-6
        return np.abs(values - wanted).max(initial=0) / allowed

    return max((of(*pair) for pair in zip(made, sound, strict=True)), default=0)


class Trial(NamedTuple):
    subject: subjects.Subject
    form: str  # "given", or a key of RECIPES
    data: bytes

    def __str__(self):
        return f"{self.subject.name}, {self.form}"


def trials(models, forms=tuple(RECIPES)):
    """Each model as given, and each other form that the quantizer can make of a float one."""
    models = list(models)
    wanted = [(each, form) for each in models if _is_float(each.data) for form in forms]
    calls = [(form, each.data, each.feed) for each, form in wanted]
    made = call_in_batches(in_form, calls, ["ai_edge_quantizer.quantizer"]) if calls else []
    return [Trial(each, "given", each.data) for each in models] + [
        Trial(each, form, data)
        for (each, form), data in zip(wanted, made, strict=True)
        if data and not _is_float(data)
    ]


def _types(data):
    """Those of the first subgraph's float tensors, and of its quantized ones."""
    graph = fb.Model.GetRootAs(data).Subgraphs(0)
    tensors = map(graph.Tensors, range(graph.TensorsLength()))
    return {tensor.Type() for tensor in tensors} & {*_NARROW, fb.TensorType.FLOAT32}


def _is_float(data):
    return _types(data) == {fb.TensorType.FLOAT32}


def _rounding(data):
    types = _types(data) - {fb.TensorType.FLOAT16}
    if not types:
        return FLOAT16_ROUNDING if _types(data) else FLOAT_ROUNDING
    return (
        DYNAMIC_ROUNDING if fb.TensorType.FLOAT32 in types and types & _NARROW else FLOAT_ROUNDING
    )


class Result(NamedTuple):
    trial: Trial
    excess: float  # over 1 is beyond rounding
    is_foreseen: bool  # whether `check` says that either side is wrong

    @property
    def differs(self):
        return self.excess > 1


def _outputs_or_none(backend, calls):
    imports = ["tflite_micro.python.tflite_micro.runtime"] if backend == "micro" else IMPORTS
    return call_in_batches(outputs, [(backend, *call) for call in calls], imports)


def _is_foreseen(backend, data):
    model = tfa.load(data)
    if model.check([backend])["targets"][0]["verdict"] == "wrong values":
        return True
    # There XNNPACK is right, and the built-in kernel is not.
    findings = model.check(["litert"])["findings"] if backend == "xnnpack" else []
    return any(each["code"] == "litert-needs-xnnpack" for each in findings)


def judge(backend, tried):
    """A result for each trial that both the backend and the built-in kernels run."""
    calls = [(trial.data, trial.subject.feed) for trial in tried]
    sound = _outputs_or_none("builtin", calls)
    given = {
        t.subject.name: made for t, made in zip(tried, sound, strict=True) if t.form == "given"
    }
    results = []
    for trial, wanted, made in zip(tried, sound, _outputs_or_none(backend, calls), strict=True):
        if made is None or wanted is None:
            continue
        share = _rounding(trial.data)
        over = excess(made, wanted, share)
        if trial.subject.is_deep and (original := given.get(trial.subject.name)):
            # Rounding adds up, so a backend may stray twice as far as quantizing did.
            over /= max(1, 2 * excess(wanted, original, share))
        results.append(Result(trial, over, _is_foreseen(backend, trial.data)))
    return results


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("backend", choices=BACKENDS)
    parser.add_argument("models", nargs="+", help="zoo, layers, or files")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=100, help="of layers")
    args = parser.parse_args()
    counts = Counter()
    for name in args.models:
        if name == "zoo":
            models = subjects.zoo_models(args.seed)
        elif name == "layers":
            models = subjects.layers(args.seed, args.count)
        else:
            models = [subjects.real_model(Path(name), args.seed)]
        for result in judge(args.backend, trials(models)):
            live, ours = "differs" if result.differs else "same", result.is_foreseen
            counts[f"{live}, {'reported' if ours else 'not reported'}"] += 1
            if result.differs != ours:
                print(f"{result.trial}: {live} ({result.excess:.3g} times rounding)", flush=True)
    print(dict(counts))


if __name__ == "__main__":
    main()
