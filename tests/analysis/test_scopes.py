"""A fused op belongs to the layer that does its work. The names follow those of real converters."""

import numpy as np
import pytest

import tflite_analyzer as tfa
from support.builder import GraphBuilder


def torch(*modules):
    return ";".join(f"my.net.Net/torch.nn.modules.{module};" for module in modules)


BATCH_NORM = "m/bn/FusedBatchNormV3"
LAYERS = [
    ("CONV_2D", torch("BatchNorm2d_bn", "Conv2d_conv") + "2", "", "Net/Conv2d_conv"),
    ("DEPTHWISE_CONV_2D", torch("ReLU6_2", "Conv2d_0"), "", "Net/Conv2d_0"),
    ("FULLY_CONNECTED", "serving_default_output_0", torch("Linear_q"), "Net/Linear_q"),
    (
        "FULLY_CONNECTED",
        torch("Linear_q", "Linear_k"),
        torch("Linear_q", "Linear_k"),
        "Net/Linear_k",
    ),
    ("CONV_2D", "m/project/BatchNorm/FusedBatchNorm", "m/project/weights", "m/project"),
    ("CONV_2D", "m/other/depthwise;m/own/separable_conv2d", "", "m/own"),
    ("CONV_2D", f"m/act/Relu;{BATCH_NORM};m/other/depthwise;m/own/Conv2D1", "", "m/own"),
    ("CONV_2D", f"{BATCH_NORM};m/own/Conv2D;m/other/Conv2D", "m/own/Conv2D", "m/own"),
    (
        "DEPTHWISE_CONV_2D",
        f"{BATCH_NORM};m/other/depthwise;m/own/depthwise",
        f"{BATCH_NORM};m/own/depthwise;m/other/depthwise",
        "m/own",
    ),
    ("FULLY_CONNECTED", "StatefulPartitionedCall:0", "m/dense/MatMul", "m/dense"),
    ("FULLY_CONNECTED", "m/own/MatMul;m/own/BiasAdd", "m/shares_weights/MatMul", "m/own"),
    ("FULLY_CONNECTED", "m/own/result", "m/variables/w", "m/own"),
    ("BATCH_MATMUL", torch("Attention_a", "Linear_k"), "", "Net/Linear_k"),
    ("ADD", "m/act/Relu;m/add/add", "", "m/add"),
    ("ADD", torch("Block_0", "Linear_out"), "", "Net/Block_0"),
    ("RELU", "m/act/Relu;m/reshape/Reshape", "", "m/act"),
]


@pytest.mark.parametrize(("op", "output", "weights", "scope"), LAYERS)
def test_the_scope_of_a_fused_op(op, output, weights, scope):
    g = GraphBuilder()
    g.op(op, [g.input("x", [1, 1]), g.constant(weights, np.ones((1, 1), np.float32))], name=output)
    assert tfa.load(g.build()).subgraphs[0].operators[0].scope == scope


def test_layers_with_one_input_keep_their_own_names():
    g = GraphBuilder()
    x = g.input("x", [1, 1])
    for names in ["Linear_v", "Linear_q"], ["Linear_q"], ["Linear_k", "Linear_q"]:
        name = torch("LayerNorm_norm", *names)
        g.op("FULLY_CONNECTED", [x, g.constant(name, np.ones((1, 1), np.float32))], name=name)
    scopes = [op.scope for op in tfa.load(g.build()).subgraphs[0].operators]
    assert scopes == ["Net/Linear_v", "Net/Linear_q", "Net/Linear_k"]


def test_a_product_of_activations_is_not_in_the_layer_that_made_them():
    g = GraphBuilder()
    keys = g.input(torch("Linear_k"), [2, 2])
    g.op("BATCH_MATMUL", [g.input("q", [2, 2]), keys], name=torch("Attention_a", "Linear_k"))
    assert tfa.load(g.build()).subgraphs[0].operators[0].scope == "Net/Attention_a"


def test_every_answer_puts_a_layer_and_its_float16_weights_in_one_scope():
    g = GraphBuilder()
    stored = g.constant("w", np.ones((4, 1, 1, 4), np.float16))
    weights = g.op("DEQUANTIZE", [stored], dtype="FLOAT32", name=f"{BATCH_NORM}_dequantize")
    x = g.input("x", [1, 2, 2, 4])
    fields = {"stride_w": 1, "stride_h": 1, "name": f"{BATCH_NORM};m/conv/Conv2D"}
    g.output(g.op("CONV_2D", [x, weights, None], **fields))
    model = tfa.load(g.build())
    cost = model.cost()
    tables = cost["macs_by_scope"], cost["parameters_by_scope"], model.size()["by_scope"]
    assert [[row["scope"] for row in rows] for rows in tables] == [["m/conv"]] * 3
    assert [row["scope"] for row in model.op_table()] == ["m/conv"] * 2
    assert [op.scope for op in model.subgraphs[0].operators] == ["m/conv"] * 2
