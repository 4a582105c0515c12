"""The `litert` target, against recorded answers and the live runtime."""

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

import tflite_analyzer as tfa
from support.builder import GraphBuilder, fb
from support.corpus import expected, model
from support.isolated import call_each

# The code of the error that we must give, by what the runtime says as it refuses a model.
REFUSALS = {
    "unresolved custom op": "litert-custom-op",
    "Select TensorFlow": "litert-flex-op",
    "Didn't find op": "litert-missing-op",
    "schema version": "schema-version",
    "invalid quantization parameters": "quantization-axis",
}
# The models that it refuses in other words, with every error that we give.
OTHER_REFUSALS = {
    # The runtime crashes.
    "litert_blockwise_quantized": {"never-written", "litert-kernel"},
    # It stops at a CONV_2D whose input has rank 1.
    "litert_test_model_versioned_ops": {"op-shape", "litert-custom-op"},
    # QUANTIZE does not take the output's type.
    "made_ops_nn_signal_random": {"litert-kernel"},
    "made_dynamic_shapes": {"input-placeholder"},
    "made_sparse_weights_int8": {"xnnpack-fails"},
}
# These allocate, and then fail when invoked.
NEVER_RUN = {
    "litert_tensor_string_data_type": {"litert-kernel"},
    "made_ops_shape_index_reduce": {"input-placeholder"},
}
# It allocates, since the runtime stops preparing at UNIQUE, but it can never be invoked.
FAILS_WHEN_INVOKED = "made_gpu_incompatible_ops.tflite"


def errors(source, target="litert"):
    findings = tfa.load(source).check(targets=[target])["findings"]
    return [finding for finding in findings if finding["severity"] == "error"]


def chain(*ops, by_offset=False):
    g = GraphBuilder()
    x = g.input("x", [4])
    for op, version in ops:
        x = g.op(op, [x, g.constant("c", np.ones(4, np.float32))], version=version)
    g.output(x)
    return g.build(by_offset)


def allocate(data, invoke=False):
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(model_content=data)
    interpreter.allocate_tensors()
    if invoke:
        interpreter.invoke()


def resolve_each(models):
    from ai_edge_litert.interpreter import Interpreter

    def resolves(data):
        try:
            Interpreter(model_content=data)
        except ValueError as error:
            return "Didn't find op" not in str(error)
        return True

    return [resolves(data) for data in models]


def test_corpus_against_recorded_answers(corpus_model):
    row = expected("litert")[corpus_model.name]
    codes = {error["code"] for error in errors(corpus_model)}
    if corpus_model.stem in OTHER_REFUSALS:
        assert (row["loads"], codes) == ("no", OTHER_REFUSALS[corpus_model.stem])
    elif row["loads"] == "yes":
        assert codes == NEVER_RUN.get(corpus_model.stem, set())
    else:
        wanted = {code for words, code in REFUSALS.items() if words in row["error"]}
        assert wanted, f"an unlisted refusal: {row['error']}"
        assert wanted <= codes


@pytest.mark.parametrize("name", NEVER_RUN)
def test_a_model_that_allocates_and_gets_an_error_never_runs(name):
    path = model(f"{name}.tflite")
    [(log, _)] = call_each(allocate, [(path.read_bytes(), True)])
    # A kernel that overruns a tensor may kill the process before it can fail.
    assert "failed to invoke" in log or "The process died" in log


def test_a_flex_op_after_a_dynamic_output_allocates_but_never_runs():
    data = model(FAILS_WHEN_INVOKED).read_bytes()
    (allocating, _), (invoking, _) = call_each(allocate, [(data,), (data, True)])
    assert allocating is None
    assert "Select TensorFlow op" in invoking
    for strict, verdict in (False, "fails when invoked"), (True, "blocked"):
        assert tfa.load(data).check(["litert"], strict=strict)["targets"][0]["verdict"] == verdict


@pytest.mark.no_sanitizer
def test_every_op_version_against_the_live_runtime():
    """An op code counts even if no op uses it, so each model lists one and runs nothing."""
    cases, models = [], []
    for name, number in vars(fb.BuiltinOperator).items():
        for version in range(19) if name.isupper() and name != "CUSTOM" else ():
            g = GraphBuilder()
            g.output(g.input("x", [1]))
            g.model.operatorCodes.append(fb.OperatorCodeT(min(number, 127), None, version, number))
            cases.append((name, version))
            models.append(g.build())
    [(log, resolved)] = call_each(resolve_each, [(models,)])
    assert log is None
    assert sum(resolved) > 300
    wrong = [c for c, m, ok in zip(cases, models, resolved, strict=True) if ok == bool(errors(m))]
    assert wrong == []


def test_custom_ops_that_litert_registers_against_the_live_runtime():
    names = ["Mfcc", "AudioSpectrogram", "NumericVerify", "TFLite_Detection_PostProcess"]
    names += ["aeq.hadamard_rotation", "MaxUnpooling2D", "mfcc"]
    models = []
    for name in names:
        g = GraphBuilder()
        g.output(g.custom(name, [g.input("x", [4])], options={"unused": 1}))
        models.append(g.build())
    outcomes = call_each(allocate, [(m,) for m in models], ["ai_edge_litert.interpreter"])
    unresolved = ["unresolved custom op" in (log or "") for log, _ in outcomes]
    missing = [any(e["code"] == "litert-custom-op" for e in errors(m)) for m in models]
    assert missing == unresolved == [False] * 5 + [True] * 2


@pytest.mark.parametrize(
    ("op", "shape", "options"),
    [
        ("SQUEEZE", [1] * 9, {"squeeze_dims": list(range(9))}),
        ("RESHAPE", [1], {"new_shape": [1] * 9}),
        ("CAST", [1], {"in_data_type": 99}),
    ],
)
def test_options_that_the_loader_refuses(op, shape, options):
    g = GraphBuilder()
    g.output(g.op(op, [g.input("x", shape)], **options))
    [(log, _)] = call_each(allocate, [(g.build(),)])
    assert log.startswith("ValueError")  # from the constructor
    (error,) = errors(g.build())
    assert error["op"] == 0


def test_every_op_that_is_too_new_is_blamed():
    data = chain(("MUL", 7), ("ADD", 1), ("MUL", 7))
    assert [(e["code"], e["op"]) for e in errors(data, "litert:2.12.1")] == [
        ("litert-op-version", 0),
        ("litert-op-version", 2),
    ]
    assert errors(data, "litert:2.13.0") == []


@pytest.mark.parametrize(
    ("data", "version", "set_by"),
    [
        (chain(("ADD", 1), ("ADD", 2)), "1.14.0", ["ADD version 2"]),
        (chain(("ADD", 1), by_offset=True), "2.14.0", ["data stored by offset"]),
        (chain(("ADD", 99), ("MUL", 1)), None, ["ADD version 99"]),
        (chain(("STABLEHLO_SORT", 1)), None, ["STABLEHLO_SORT version 1"]),
        (chain(), None, []),
    ],
    ids=["op-version", "offsets", "future-version", "no-kernel", "no-ops"],
)
def test_oldest_runtime(data, version, set_by):
    summary = tfa.load(data).summary()
    assert (summary["min_runtime"], summary["set_by"]) == (version, set_by)


def test_offsets_need_a_runtime_that_reads_them():
    data = chain(("ADD", 1), by_offset=True)
    assert [e["code"] for e in errors(data, "litert:2.13.1")] == ["litert-feature"]
    assert errors(data, "litert:2.14.0") == []


def test_a_transposed_convolution_whose_stride_misfits_is_refused_as_it_prepares():
    g = GraphBuilder()
    shape, x = [1, 8, 8, 3], g.input("x", [1, 4, 4, 2])
    operands = [g.constant("", np.int32(shape)), g.constant("", np.ones((3, 3, 3, 2), "f4")), x]
    g.output(g.op("TRANSPOSE_CONV", operands, shape, "FLOAT32", stride_h=3, stride_w=2))
    with pytest.raises(RuntimeError, match="failed to prepare"):
        Interpreter(model_content=g.build()).allocate_tensors()
    (finding,) = tfa.load(g.build()).check("litert")["findings"]
    assert (finding["code"], finding["op"]) == ("litert-kernel", 0)
    assert finding["message"].endswith("at strides of 3 and 2")
