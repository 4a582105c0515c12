"""`check --target ethos-*` against the installed Vela, on seeded models."""

import numpy as np
import pytest

import tflite_analyzer as tfa
from support.builder import GraphBuilder
from support.ethos_models import FORMS, mixed_graph, one_op
from support.judges import vela
from tflite_analyzer._model.targets import target_names

pytestmark = pytest.mark.no_sanitizer
pytest.importorskip("ethosu.vela", reason="ethos-u-vela is not installed")

U55, U65, U85 = "ethos-u55-128", "ethos-u65-256", "ethos-u85-256"


def disagreements(models, config):
    """The names of the models that differ in an op's place, in partitions, or in failing."""
    results = vela.compile_each(models.values(), config)
    assert any(theirs for _, theirs in results), results[0]
    return {
        name
        for (name, data), (_, theirs) in zip(models.items(), results, strict=True)
        if vela.predict(data, config) != theirs
    }


def long(*values):
    return pytest.param(*values, marks=pytest.mark.long)


@pytest.mark.parametrize(
    ("config", "seeds", "exceptions"),
    [
        (U55, [0], set()),
        (U85, [1], set()),
        # Vela crashes on these: a computed axis, and a product of two computed INT32 matrices.
        long(U55, range(1000, 1010), {"REVERSE_V2 1006"}),
        long(U85, range(1000, 1010), {"FULLY_CONNECTED 1009"}),
        long(U65, range(2000, 2002), set()),
    ],
)
def test_one_op_near_its_limits(config, seeds, exceptions):
    models = {f"{op} {seed}": one_op(op, seed) for op in FORMS for seed in seeds}
    assert disagreements(models, config) == exceptions


def built(op, inputs, output, dtype="FLOAT32", signature=None, **options):
    """An input is a constant, or the shape and type of one that is fed."""
    g = GraphBuilder()
    operands = [
        g.constant("c", x) if isinstance(x, np.ndarray) else g.input("x", *x) for x in inputs
    ]
    result = g.tensor("y", output, dtype, shape_signature=signature)
    g.output(*g.op(op, operands, outputs=[result], **options))
    return g.build()


def test_shapes_that_are_absent_empty_or_at_odds():
    unit, weights = {"stride_w": 1, "stride_h": 1}, np.ones([1, 1, 1, 2], np.float32)
    image, models = [1, 4, 4, 2], {}
    for shape in (None, []):
        models[f"conv {shape}"] = built("CONV_2D", [[shape], weights], [1, 4, 4, 1], **unit)
        for ends in [(shape, image), (image, shape)]:
            models[f"depthwise {ends}"] = built(
                "DEPTHWISE_CONV_2D", [ends[:1], weights], ends[1], depth_multiplier=1, **unit
            )
    for row in [
        ([1, 8], [2, 8], None, 0),
        ([1, 8], [1, 16], None, -1),
        ([1, 8], [2, 8], None, -3),
        ([1, 8], [1, 8], None, 0),
        ([1, 8], [1, 8], [-1, 8], 0),
        ([1, 8], [1, 8], [1, -1], 0),
        ([1, 1], [2, 8], None, 0),
        ([1, 1], [1, 8], [-1, 8], 0),
        ([1, 1], [2, 8], [2, -1], 0),
        ([8], [2, 8], None, 0),
        (None, [2, 8], None, 0),
    ]:
        first, output, signature, axis = row
        models[f"concatenation {row}"] = built(
            "CONCATENATION", [[first], [[1, 8]]], output, signature=signature, axis=axis
        )
    assert disagreements(models, U85) == set()


def test_the_u85_moves_int64_and_cannot_compute_with_it():
    wide, narrow = ([16], "INT64"), ([16], "INT32")
    rows = [
        *[(op, [wide, wide], "INT64") for op in ("ADD", "MUL", "MAXIMUM")],
        *[(op, [wide], "INT64") for op in ("ABS", "RELU_0_TO_1", "RELU_N1_TO_1")],
        ("LESS_EQUAL", [wide, wide], "BOOL"),
        ("CAST", [wide], "INT32"),
        ("CAST", [narrow], "INT64"),
        ("ADD", [narrow, narrow], "INT64"),
        ("SELECT_V2", [([16], "BOOL"), wide, wide], "INT64"),
        ("GATHER", [wide, wide], "INT64"),
        ("REVERSE_V2", [wide, np.zeros(1, np.int32)], "INT64"),
    ]
    models = {f"{op} {inputs}": built(op, inputs, [16], dtype) for op, inputs, dtype in rows}
    assert disagreements(models, U85) == set()


# The exceptions are one partition off.
@pytest.mark.parametrize(
    ("config", "seeds", "exceptions"),
    [
        (U65, range(20), set()),
        long(U85, range(1000, 1150), {1071}),
        long(U55, range(1150, 1300), {1202, 1203, 1226}),
    ],
)
def test_partitions_of_branching_graphs(config, seeds, exceptions):
    assert disagreements({seed: mixed_graph(seed) for seed in seeds}, config) == exceptions


def test_velas_output_runs_only_on_the_configuration_that_it_is_for():
    configs = [name for name in target_names() if name.startswith("ethos-")]
    assert len(configs) == 11
    for config, compiled in zip(configs, vela.outputs_for(mixed_graph(1), configs), strict=True):
        findings = tfa.load(compiled).check(targets=configs)["findings"]
        refusing = {f["target"] for f in findings if f["code"] == "ethos-compiled"}
        assert refusing == set(configs) - {config}
