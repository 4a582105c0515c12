"""Each finding, from a sound model that is broken in one way."""

import json
import re

import numpy as np
import pytest

import tflite_analyzer as tfa
from support.builder import GraphBuilder, blockwise, fb, pack_strings, quantized, sparse_rows, table
from support.corpus import ROOT

X, W, Y, Z = range(4)
ADD, RELU, WEIGHTS, SIGNATURE = "Op#0 ADD", "Op#1 RELU", 'T#1 "w"', 'Signature#0 "run"'
NEWER_QUANTIZATION = fb.QuantizationParametersT(detailsType=9)


def sound():
    g = GraphBuilder()
    g.input("x", [2, 4], "INT8")
    g.constant("w", np.ones((2, 4), np.int8))
    g.op("ADD", [X, W], name="y")
    g.output(g.op("RELU", [Y], name="z"))
    g.signature("run")
    return g


def change(find):
    return lambda **fields: lambda g: [setattr(find(g), *field) for field in fields.items()]


model = change(lambda g: g.model)
graph = change(lambda g: g.graph)
weights = change(lambda g: g.tensors[W])
add = change(lambda g: g.operators[0])
relu = change(lambda g: g.operators[1])
signature = change(lambda g: g.model.signatureDefs[0])


def call(op, **options):
    return lambda g: (g.subgraph(), g.op(op, [], outputs=[], **options))


def strings(data):
    return lambda g: g.constant("s", data, [2], "STRING")


def large_options(g):
    g.custom("Mine", [X])
    g.operators[2].largeCustomOptionsOffset, g.operators[2].largeCustomOptionsSize = 8, 2**64 - 1


# fmt: off
ERRORS = [
    ("schema-version", "model", model(version=2)),
    ("no-subgraphs", "model", model(subgraphs=None, signatureDefs=None)),
    ("custom-op-name", "op code 2", lambda g: g.custom(None, [X])),
    ("opcode-index", "Op#0 UNKNOWN", add(opcodeIndex=2)),
    ("tensor-index", ADD, add(inputs=[X, 4])),
    ("tensor-index", ADD, add(inputs=[X, -2])),
    ("tensor-index", ADD, add(intermediates=[2**31 - 1])),
    ("tensor-index", "Subgraph#0", graph(outputs=[4])),
    ("buffer-index", WEIGHTS, weights(buffer=2)),
    ("buffer-range", "buffer 2", lambda g: g.model.buffers.append(fb.BufferT(None, 2**64 - 1, 2))),
    ("buffer-range", "Op#2 Mine", large_options),
    ("buffer-size", WEIGHTS, weights(shape=[3, 3])),
    ("buffer-size", 'T#4 "s"', strings(pack_strings(["a"]))),
    ("buffer-size", 'T#4 "s"', strings(pack_strings(["a", "bc"])[:-1])),
    ("buffer-size", 'T#4 "s"', strings(b"\xff\xff\xff\x7f")),
    ("external-buffer", WEIGHTS, weights(buffer=0, externalBuffer=5)),
    ("external-buffer", "external buffer 5", model(externalBuffers=[fb.ExternalBufferT(5)])),
    ("tensor-shape", WEIGHTS, weights(shape=[-1, 8])),
    ("tensor-shape", 'T#4 "big"', lambda g: g.tensor("big", [2**31 - 1] * 3)),
    ("variable-with-data", WEIGHTS, weights(isVariable=True)),
    ("sparsity", WEIGHTS, weights(sparsity=fb.SparsityParametersT())),
    ("sparsity", WEIGHTS, weights(sparsity=sparse_rows([2, 4], [0, 1, 2], [0, 4]))),
    ("sparsity", WEIGHTS, weights(sparsity=sparse_rows([2, 4], [0, 2, 1], [0, 1]))),
    ("read-before-write", "Op#0 RELU", lambda g: g.operators.reverse()),
    ("written-twice", RELU, relu(outputs=[Z, Y])),
    ("written-twice", RELU, relu(outputs=[Z, X])),
    ("written-twice", RELU, relu(outputs=[Z, W])),
    ("options-kind", "Op#2 ADD", lambda g: g.op("ADD", [X, X], options=table("MulOptions"))),
    ("subgraph-index", "Op#2 CALL_ONCE", call("CALL_ONCE", init_subgraph_index=2)),
    ("subgraph-index", "Op#2 CALL_ONCE", call("CALL_ONCE", init_subgraph_index=-1)),
    ("subgraph-arity", "Op#2 WHILE", call("WHILE", cond_subgraph_index=1, body_subgraph_index=1)),
    ("subgraph-cycle", "Op#2 CALL_ONCE", call("CALL_ONCE", init_subgraph_index=0)),
    ("signature-reference", SIGNATURE, signature(subgraphIndex=1)),
    ("signature-reference", SIGNATURE, signature(outputs=[fb.TensorMapT("z", 4)])),
    ("signature-reference", 'Signature#0 ""', signature(signatureKey=None)),
    ("quantization-count", WEIGHTS, weights(quantization=quantized([1, 1, 1]))),
    ("quantization-count", WEIGHTS, weights(quantization=quantized([1, 1], [0]))),
    ("quantization-axis", WEIGHTS, weights(quantization=quantized([1, 1], axis=2))),
    ("quantization-axis", WEIGHTS, weights(quantization=quantized([1, 1], axis=-1))),
    ("quantization-scale", WEIGHTS, weights(quantization=quantized(np.nan))),
    ("quantization-scale", WEIGHTS, weights(quantization=quantized([1, -1]))),
    ("never-written", ADD, weights(buffer=0)),
    ("quantization-blocks", WEIGHTS, weights(quantization=blockwise(4, 2))),
    ("quantization-blocks", WEIGHTS, weights(quantization=blockwise(X, 0))),
]
WARNINGS = [
    ("unknown-op", "op code 2", lambda g: g.op(250, [X])),
    ("unknown-type", WEIGHTS, weights(type=100)),
    ("unknown-options", ADD, add(builtinOptionsType=250)),
    ("unknown-quantization", WEIGHTS, weights(quantization=NEWER_QUANTIZATION)),
    ("options-kind", "Op#2 RELU", lambda g: g.op("RELU", [X], options=table("MulOptions"))),
    ("buffer-size", WEIGHTS, weights(shape=[4])),
    ("shape-signature", WEIGHTS, weights(shapeSignature=[-1, 5])),
    ("metadata-index", 'metadata "m"', model(metadata=[fb.MetadataT("m", 2)])),
    ("metadata-damaged", 'metadata "debug_metadata"', lambda g: g.metadata("debug_metadata", b"x")),
    ("signature-key", 'Signature#1 "run"', lambda g: g.signature("run")),
    ("quantization-zero-point", WEIGHTS, weights(quantization=quantized(1, 128))),
]
# fmt: on
CASES = [("error", *row) for row in ERRORS] + [("warning", *row) for row in WARNINGS]


def findings_in_json(data):
    return json.loads(tfa.ModelAnalyzer.analyze(data, "json"))["findings"]


@pytest.mark.parametrize(("severity", "code", "place", "damage"), CASES, ids=[c[1] for c in CASES])
def test_finding(severity, code, place, damage):
    g = sound()
    damage(g)
    data = g.build()

    findings = tfa.load(data).verify()
    assert [(finding.code, finding.severity) for finding in findings] == [(code, severity)]
    [entry] = findings_in_json(data)
    assert (entry["code"], entry["severity"], entry["place"]) == (code, severity, place)
    assert entry["remedy"].endswith(".")
    txt = tfa.ModelAnalyzer.analyze(data, "txt")
    assert f"{severity}[{code}] {place}: {findings[0].message}\n" in txt
    assert "Model size" in txt
    listing = tfa.ModelAnalyzer.analyze(data, "listing")
    assert ("no subgraphs" if code == "no-subgraphs" else "| z\n") in listing


def test_sound_model_has_no_findings():
    assert not tfa.load(sound().build()).verify()


def test_place_in_a_later_subgraph():
    g = sound()
    inner = g.subgraph()
    inner.op("RELU", [inner.tensor("unset", [1])])
    [entry] = findings_in_json(g.build())
    assert entry["place"] == "Subgraph#1 Op#0 RELU"
    assert (entry["subgraph"], entry["op"], entry["tensor"]) == (1, 0, 0)


def test_errors_come_first_and_each_code_is_capped():
    g = sound()
    g.op(250, [99] * 1005)
    findings = tfa.load(g.build()).verify()
    assert [f.code for f in findings] == ["tensor-index"] * 1000 + ["unknown-op", "more-findings"]
    assert findings[-1].severity == "note"
    assert findings[-1].message.startswith("5 more of tensor-index")


def test_every_rule_has_a_case():
    sources = (ROOT / "src/cpp/verify").iterdir()
    text = "".join(path.read_text(encoding="utf-8") for path in sources)
    rules = re.findall(r'FindingKind(?: \w+)?\{\s*"([\w-]+)",\s*Severity::k(\w+)', text)
    # These are in test_external_weights.py, test_lut.py and test_coarse_scales.py.
    elsewhere = {"external-file", "external-unread", "compression", "compression-unread"}
    elsewhere |= {"scale-erases-tensor", "scores-share-scale", "requantization-few-levels"}
    elsewhere |= {"unfinished-download"}  # in test_unfinished.py
    elsewhere |= {"normalized-twice"}  # in test_what_to_feed.py
    expected = {(severity.lower(), code) for code, severity in rules if code not in elsewhere}
    assert expected == {case[:2] for case in CASES}


def test_verify_reads_every_channel():
    g = GraphBuilder()
    scales = [1] * 99 + [np.nan]
    g.output(g.constant("w", np.ones(100, np.int8), quantization=quantized(scales)))
    assert [finding.code for finding in tfa.load(g.build()).verify()] == ["quantization-scale"]


def test_custom_op_may_take_scratch_tensors():
    g = GraphBuilder()
    g.output(g.custom("ethos-u", [g.input("x", [1]), g.tensor("scratch", [64])]))
    assert not tfa.load(g.build()).verify()
