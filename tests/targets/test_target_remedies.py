"""A remedy goes by why the converter wrote the op, and by what the target can do."""

import numpy as np
import pytest

import tflite_analyzer as tfa
from support.builder import GraphBuilder, quantized


@pytest.mark.parametrize("target", ["litert", "micro", "gpu:mldrift"])
@pytest.mark.parametrize(
    ("name", "dtype", "step"),
    [
        ("FlexTensorListReserve", "INT32", "batch_size=1"),
        ("FlexConv2D", "FLOAT16", "float32 policy"),
        ("FlexTanh", "FLOAT64", "Cast to float32"),
        ("FlexErf", "FLOAT32", "tf.nn.gelu"),
        ("FlexRoll", "FLOAT32", ", or "),
    ],
)
def test_a_flex_op_has_the_remedy_of_its_cause(target, name, dtype, step):
    g = GraphBuilder()
    g.output(g.custom(name, [g.input("x", [1, 4], dtype)]))
    findings = tfa.load(g.build()).check(target)["findings"]
    (remedy,) = {each["remedy"] for each in findings if name in each["message"]}
    assert step in remedy


@pytest.mark.parametrize(
    ("target", "can_reverse"), [("ethos-u55-128", False), ("ethos-u85-256", True)]
)
def test_only_an_npu_that_can_reverse_is_told_to(target, can_reverse):
    g = GraphBuilder()
    x = g.input("x", [1, 4, 4, 2], "INT8", quantization=quantized(0.5))
    bounds = [[0, 3, 0, 0], [1, 0, 4, 2], [1, -1, 1, 1]]
    operands = [g.constant(f"c{i}", np.int32(each)) for i, each in enumerate(bounds)]
    g.output(g.op("STRIDED_SLICE", [x, *operands], shape=[1, 3, 4, 2], quantization=quantized(0.5)))
    findings = tfa.load(g.build()).check(target)["findings"]
    (remedy,) = {each["remedy"] for each in findings if "stride is negative" in each["message"]}
    assert ("Slice forwards" in remedy) == can_reverse
