"""The corpus as MLIR, held to the dialect's own parser and, after a round trip, to LiteRT."""

import hashlib

import numpy as np
import pytest

from support import corpus
from support.isolated import call_each
from support.judges.mlir_judge import CONVERTER, import_model, judge
from tflite_analyzer import ModelAnalyzer
from tflite_analyzer._cli import main

pytestmark = pytest.mark.skipif(not corpus.MODELS, reason=corpus.ABSENT)

# Models that break the dialect's rules, with what its verifier says.
REJECTED = {
    # A convolution of rank-1 tensors.
    "litert_test_model_versioned_ops": "'tfl.conv_2d' op failed to infer returned types",
    # The permutation is a float scalar.
    "litert_transpose": "'tfl.transpose' op failed to verify that operand 1 is 1-D",
    # A softmax from int8 to int16, which only the runtimes take.
    "tflm_keyword_scrambled": "input and output must have same element type",
}

# These use string or resource types, and export only where TensorFlow's dialects are loaded.
NEED_TF_TYPES = ["made_hashtable", "made_variables_call_once_signatures", "wakeword_okay_nabu"]

# Models that verify but do not survive the round trip, with how it ends.
CHANGED = {
    # A float tensor between quantized ones: the exporter aborts. The importer refuses it too.
    "litert_add_quantized": "The process died",
    # The exporter writes no blockwise quantization, even for its own importer's modules.
    "litert_qwen_fc_blockwise_quantized": "(FULLY_CONNECTED) failed to invoke",
    "made_transformer_dynamic_wi4b32": "(FULLY_CONNECTED) failed to invoke",
    **dict.fromkeys(NEED_TF_TYPES, "Invalid TFLite MLIR module"),
}


def random_input(detail, generator):
    shape, dtype = detail["shape"], np.dtype(detail["dtype"])
    if dtype.kind in "SO":
        return generator.integers(0, 4, shape).astype("S")
    if dtype.kind in "fc":
        return generator.uniform(-1, 1, shape).astype(dtype)
    if dtype.kind in "iu" and detail["quantization"][0]:
        return generator.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype)
    lowest = 0 if dtype.kind == "b" else 1  # a divisor, and small enough to be an index
    return generator.integers(lowest, lowest + 2, shape).astype(dtype)


def outputs_of(content):
    """Shape, type and digest of each output of the main graph and of each signature."""
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    interpreter = Interpreter(
        model_content=content,
        experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
    )
    interpreter.allocate_tensors()
    generator = np.random.default_rng(0)
    for detail in interpreter.get_input_details():
        interpreter.set_tensor(detail["index"], random_input(detail, generator))
    interpreter.invoke()
    outputs = {
        position: interpreter.get_tensor(detail["index"])
        for position, detail in enumerate(interpreter.get_output_details())
    }
    for key in sorted(interpreter.get_signature_list()):
        runner = interpreter.get_signature_runner(key)
        details = sorted(runner.get_input_details().items())
        results = runner(**{name: random_input(detail, generator) for name, detail in details})
        outputs |= {(key, name): value for name, value in results.items()}
    return {key: (value.shape, value.dtype.str, digest(value)) for key, value in outputs.items()}


def digest(array):
    data = repr(array.tolist()).encode() if array.dtype.kind == "O" else array.tobytes()
    return hashlib.sha256(data).hexdigest()


def run_each(models):
    calls = [(content,) for content in models.values()]
    return dict(
        zip(models, call_each(outputs_of, calls, ["ai_edge_litert.interpreter"]), strict=True)
    )


def judge_each(texts, **options):
    return dict(zip(texts, judge(list(texts.values()), **options), strict=True))


def assert_only_expected(errors, expected):
    """Each error is a listed one, and each listed one still happens."""
    for name in expected:
        corpus.model(name)  # a partial corpus may lack it
    errors = {name: error for name, error in errors.items() if error is not None}
    unexpected = [
        f"{name}: {error[:600]}"
        for name, error in errors.items()
        if name not in expected or expected[name] not in error
    ]
    assert not unexpected, "\n".join(unexpected)
    assert errors.keys() == expected.keys()


def full_text(path, capfd):
    assert main(["dump", "--format", "mlir", "--full-constants", str(path)]) == 0
    return capfd.readouterr().out


def test_elided_dumps_verify():
    texts = {path.stem: ModelAnalyzer.analyze(path.read_bytes(), "mlir") for path in corpus.MODELS}
    assert all(text.endswith("  }\n}\n") for text in texts.values())
    assert_only_expected({name: v.error for name, v in judge_each(texts).items()}, REJECTED)


@pytest.mark.long
def test_full_dumps_verify_and_compute_the_same(capfd):
    originals = {path.stem: path.read_bytes() for path in corpus.MODELS}
    texts = {path.stem: full_text(path, capfd) for path in corpus.MODELS}
    first = run_each(originals)
    second = run_each({name: originals[name] for name in first if first[name][0] is None})
    steady = [name for name in second if second[name] == first[name]]

    verdicts = judge_each({name: texts[name] for name in steady}, round_trip=True)
    errors = {name: verdict.error for name, verdict in verdicts.items()}
    exported = {name: v.exported for name, v in verdicts.items() if v.error is None}
    # A text that was exported has been verified on the way.
    rest = judge_each({name: text for name, text in texts.items() if name not in exported})
    for name, (error, outputs) in run_each(exported).items():
        errors[name] = error or (None if outputs == first[name][1] else "outputs differ")
    same = [name for name in steady if errors[name] is None]
    print(f"{len(texts)} models, {len(second)} run, {len(steady)} steadily, {len(same)} the same")

    assert_only_expected(errors, CHANGED | {n: REJECTED[n] for n in steady if n in REJECTED})
    assert_only_expected({name: verdict.error for name, verdict in rest.items()}, REJECTED)
    assert len(steady) > len(originals) / 2
    assert len(same) >= 0.9 * len(steady)


def test_strings_and_resources_compute_the_same_with_tf_types(capfd):
    paths = {name: corpus.model(name) for name in NEED_TF_TYPES}
    texts = {name: full_text(path, capfd) for name, path in paths.items()}
    verdicts = judge_each(texts, round_trip=True, tf_types=True)
    assert_only_expected({name: verdict.error for name, verdict in verdicts.items()}, {})
    before = run_each({name: path.read_bytes() for name, path in paths.items()})
    assert_only_expected({name: error for name, (error, _) in before.items()}, {})
    assert run_each({name: verdict.exported for name, verdict in verdicts.items()}) == before


def test_the_importer_fails_on_the_rejected_models_too():
    calls = [(path.read_bytes(),) for path in [corpus.EXAMPLE, *map(corpus.model, REJECTED)]]
    control, *rejected = call_each(import_model, calls, CONVERTER)
    assert control == (None, True)
    assert [verified for _, verified in rejected] == [None] * len(REJECTED)
