"""Gives XNNPACK a fault for `activations --on` to find, by handing it another model."""

import tflite_analyzer as tfa
from tflite_analyzer._activations.backend import compare
from tflite_analyzer._activations.backend.parts import Parts
from tflite_analyzer._runtime.inputs import Call, choose_signature


def plant(monkeypatch, faulty, is_hidden_by=None):
    """`faulty` has the model's tensors. Like a fault in fused ops, it is gone from a part that
    has the tensor `is_hidden_by` as an output or input."""
    model = tfa.load(faulty)._opened
    other = Parts(Call(model, choose_signature(model, None)), 600, lambda: None)

    class Planted(Parts):
        def whole(self, engine, samples):
            return Parts.whole(other if engine == "xnnpack" else self, engine, samples)

        def between(self, engine, given, wanted, samples):
            is_faulty = engine == "xnnpack" and is_hidden_by not in [*given, *wanted]
            return Parts.between(other if is_faulty else self, engine, given, wanted, samples)

    monkeypatch.setattr(compare, "Parts", Planted)
