"""The remedy for an op with no kernel goes by why the converter wrote it."""

import pytest

import tflite_analyzer as tfa
from support.builder import GraphBuilder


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
