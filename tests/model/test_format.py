"""The corners of the file format that readers get wrong, seen through the reports."""

import json
import re
import struct

import numpy as np
import pytest

import tflite_analyzer as tfa
from support.builder import (
    GraphBuilder,
    blockwise,
    fb,
    pack_bits,
    pack_strings,
    quantized,
    sparse_rows,
    table,
)


class Reports:
    """All that we say about one model."""

    def __init__(self, source):
        source = source.build() if isinstance(source, GraphBuilder) else source
        self.txt = tfa.ModelAnalyzer.analyze(source, "txt")
        self.listing = tfa.ModelAnalyzer.analyze(source, "listing")
        self.json_text = tfa.ModelAnalyzer.analyze(source, "json")
        self.json = json.loads(self.json_text, parse_constant=pytest.fail)
        self.tensors = self.json["subgraphs"][0]["tensors"]
        self.ops = self.json["subgraphs"][0]["operators"]
        self.findings = tfa.load(source).verify()
        self.codes = [finding.code for finding in self.findings]

    def size(self, label):
        return int(re.search(rf"{re.escape(label)} *: +(\d+) bytes", self.txt)[1])


@pytest.fixture
def g():
    """A graph whose T#0 is an input."""
    graph = GraphBuilder()
    graph.input("x", [1, 4])
    return graph


@pytest.mark.parametrize(
    ("old", "new", "name"), [(19, 0, "RELU"), (0, 19, "RELU"), (127, 150, "GELU")]
)
def test_op_code_is_the_larger_of_two_fields(g, old, new, name):
    g.op("ADD", [0])
    g.model.operatorCodes[0] = fb.OperatorCodeT(deprecatedBuiltinCode=old, builtinCode=new)
    r = Reports(g)
    assert f"Op#0 {name}(T#0)" in r.txt
    assert f"Operator 0: {name}\n" in r.listing
    assert (r.ops[0]["name"], r.codes) == (name, [])


def test_numbers_newer_than_the_schema_warn(g):
    g.op(250, [0], dtype=100, name="y", options=table("AddOptions"))
    g.operators[0].builtinOptionsType = 250
    g.op("RELU", [0])
    r = Reports(g)
    assert "Op#0 UNKNOWN(250)(T#0) -> [T#1]\n  Op#1 RELU(" in r.txt
    assert "T#1(y) shape:[1, 4], type:UNKNOWN(100)" in r.txt
    assert "Operator 0: UNKNOWN(250)" in r.listing
    assert (r.ops[0]["options_type"], r.tensors[1]["type"]) == ("UNKNOWN(250)", "UNKNOWN(100)")
    assert sorted(r.codes) == ["unknown-op", "unknown-options", "unknown-type"]
    assert {finding.severity for finding in r.findings} == {"warning"}


def test_absent_operand_is_not_the_last_tensor(g):
    g.op("FULLY_CONNECTED", [0, 0, None])
    g.constant("last", np.int32([7]))
    r = Reports(g)
    assert "FULLY_CONNECTED(T#0, T#0, T#-1) -> [T#1]" in r.txt
    assert "Input Tensors[0 0 -1]" in r.listing
    assert (r.ops[0]["inputs"], r.codes) == ([0, 0, -1], [])


@pytest.mark.parametrize("has_rank", [False, True])
@pytest.mark.parametrize("shape", [None, []])
def test_no_shape_is_a_scalar_of_one_element(g, shape, has_rank):
    g.tensor("s", shape, buffer=g.buffer(np.float32([2.5])), has_rank=has_rank)
    r = Reports(g)
    assert "T#1(s) shape:[], type:FLOAT32 RO 4 bytes, buffer: 1, data:[2.5]" in r.txt
    assert "| Filled | Scalar | s" in r.listing
    assert (r.tensors[1]["shape"], r.tensors[1]["has_rank"], r.codes) == ([], has_rank, [])


def test_dynamic_shape(g):
    g.input("image", [1, 1, 1, 3], shape_signature=[1, -1, -1, 3])
    r = Reports(g)
    assert "T#1(image) shape_signature:[1, -1, -1, 3], type" in r.txt
    assert r.tensors[1]["shape"] == [1, 1, 1, 3]
    assert (r.tensors[1]["shape_signature"], r.codes) == ([1, -1, -1, 3], [])


def test_absent_names_and_lists(g):
    g.model.buffers = g.model.operatorCodes = g.tensors[0].name = None
    g.graph.name = g.graph.operators = g.graph.outputs = None
    r = Reports(g)
    assert "Subgraph#0(T#0) -> []" in r.txt
    assert "T#0() shape:[1, 4]" in r.txt
    assert "Main model output tensors: []" in r.listing
    assert (r.ops, r.json["buffers"], r.codes) == ([], [], [])


@pytest.mark.parametrize(("fields", "stride"), [({}, 0), ({"stride_w": 2}, 2)])
def test_absent_options_have_their_defaults(g, fields, stride):
    g.op("CONV_2D", [0], **fields)
    options = Reports(g).ops[0]["options"]
    assert (options["dilation_w_factor"], options["dilation_h_factor"]) == (1, 1)
    assert (options["stride_w"], options["padding"]) == (stride, "SAME")


def test_second_options_union(g):
    g.op("STABLEHLO_TRANSPOSE", [0], permutation=[1, 0])
    assert g.operators[0].builtinOptions2Type
    r = Reports(g)
    assert r.ops[0]["options_type"] == "StablehloTransposeOptions"
    assert (r.ops[0]["options"], r.codes) == ({"permutation": [1, 0]}, [])


@pytest.mark.parametrize("by_offset", [False, True])
@pytest.mark.parametrize(
    ("options", "shown"),
    [({"k": 3, "s": "é", "v": [0.5, True]},) * 2, (b"\xff" * 9, {"opaque_bytes": 9})],
)
def test_custom_options(g, options, shown, by_offset):
    g.custom("Mine", [0], options=options)
    op = g.operators[0]
    payload, data = bytes(op.customOptions), g.build()
    if by_offset:
        op.customOptions = None
        op.largeCustomOptionsOffset, op.largeCustomOptionsSize = 1024, len(payload)
        data = g.build().ljust(1024, b"\0") + payload
    r = Reports(data)
    assert "Operator 0: CUSTOM(Mine)" in r.listing
    assert r.ops[0]["custom_options"] == shown
    assert (r.ops[0]["custom_options_bytes"], r.codes) == (len(payload), [])


def test_weights_by_offset_are_data(g):
    g.op("RESHAPE", [0, g.constant("w", np.int32([2, 2]))])
    data = g.build(by_offset=True)
    r = Reports(data)
    assert "RESHAPE(T#0, T#1[2, 2])" in r.txt
    assert "| Filled | Shape [2] | w" in r.listing
    assert r.json["buffers"][1] == {
        "index": 1,
        "storage": "offset",
        "offset": len(data) - 8,
        "size": 8,
    }
    assert (r.size("Total data buffer size"), r.codes) == (8, [])


def test_offset_of_one_is_a_placeholder(g):
    g.model.buffers.append(fb.BufferT(offset=1, size=1))
    g.tensors[0].buffer = 1
    r = Reports(g)
    assert (r.json["buffers"][1]["storage"], r.size("Total data buffer size")) == ("empty", 0)


def test_external_weights_are_constants(g):
    g.model.externalBufferGroups = [fb.ExternalBufferGroupT("weights.bin")]
    g.model.externalBuffers = [fb.ExternalBufferT(id=7, offset=64, length=16)]
    g.op("ADD", [0, g.tensor("w", [4], external_buffer=7)])
    r = Reports(g)
    assert 'RO 16 bytes, external buffer: 7 in "weights.bin"' in r.txt
    assert "| Filled | Shape [4] | w" in r.listing
    assert (r.size("Total data buffer size"), r.size("(Data in other files)"), r.codes) == (
        0,
        16,
        ["external-unread"],
    )


@pytest.mark.parametrize("offset", [2**31, 2**32 + 16])
def test_file_over_2_gib(g, save, offset):
    g.model.buffers.append(fb.BufferT(offset=offset, size=8))
    g.tensor("w", [2], "INT32", buffer=1)
    path = save(g.build())
    with path.open("r+b") as file:
        file.seek(offset)  # the hole takes no room on disk
        file.write(np.int32([5, 6]).tobytes())
    r = Reports(path)
    assert "RO 8 bytes, buffer: 1, data:[5, 6]" in r.txt
    assert (r.size("Model size"), r.json["buffers"][1]["offset"], r.codes) == (
        offset + 8,
        offset,
        [],
    )


def tensors_field(data):
    """The first subgraph's table, and the position of its offset to the tensors."""
    graph = fb.Model.GetRootAs(data).Subgraphs(0)._tab
    return graph, graph.Pos + graph.Offset(4)


@pytest.mark.slow_sanitized
def test_more_than_a_million_tables(g):
    count = 1_000_100
    steps = np.arange(count, dtype="<u4")
    data = bytearray(g.build())
    _, field = tensors_field(data)
    # Appended by hand for speed: a vector, one empty vtable, and 12-byte tables that use it.
    struct.pack_into("<I", data, field, len(data) - field)
    data += struct.pack("<I", count) + (4 * count + 4 + 8 * steps).tobytes()
    data += struct.pack("<HH", 4, 12) + np.repeat(4 + 12 * steps, 3).tobytes()
    model = tfa.load(data)
    assert (len(model.subgraphs[0].tensors), list(model.verify())) == (count, [])
    assert f"T#{count - 1}() shape:[], type:FLOAT32" in tfa.ModelAnalyzer.analyze(data, "txt")


@pytest.mark.parametrize("shift", [1, 2, 3, 4])
def test_odd_address(g, shift):
    g.constant("w", np.int64([1, -(2**40)]), quantization=quantized(0.5, 3))
    data = g.build(by_offset=True)
    moved, aligned = Reports(memoryview(bytes(shift) + data)[shift:]), Reports(data)
    assert (moved.txt, moved.listing, moved.json) == (aligned.txt, aligned.listing, aligned.json)


def test_shared_buffer_counts_once(g):
    buffer = g.buffer(np.ones(25, np.float32))
    for graph in (g, g, g.subgraph()):
        graph.tensor("w", [25], buffer=buffer)
    r = Reports(g)
    labels = ["Total data buffer size", "- Subgraph#0", "- Subgraph#1"]
    assert [r.size(label) for label in labels] == [100, 100, 100]


@pytest.mark.parametrize("result_format", ["txt", "listing", "json"])
def test_table_referenced_too_often_is_refused(g, result_format):
    count = 500
    g.tensors[0].name = "n" * 100_000
    g.tensors += [fb.TensorT()] * (count - 1)
    data = bytearray(g.build())
    graph, _ = tensors_field(data)
    start = graph.Vector(graph.Offset(4))
    offsets = graph.Indirect(start) - start - 4 * np.arange(count)
    data[start : start + 4 * count] = offsets.astype("<u4").tobytes()
    with pytest.raises(tfa.ModelError, match="same data so often"):
        tfa.ModelAnalyzer.analyze(data, result_format)


def test_sparse_constant_without_block_map(g):
    g.constant("w", np.float32([1, 2]), [2, 4], sparsity=sparse_rows([2, 4], [0, 1, 2], [0, 3]))
    r = Reports(g)
    assert "data:[1, 2], sparse: 8 bytes stored, 32 dense\n" in r.txt
    assert (r.tensors[1]["sparsity"]["block_map"], r.codes) == (None, [])


VALUES = [
    ("INT8", np.int8([1, 2, 65, -3]), "1, 2, 65, -3"),
    ("UINT8", np.uint8([65, 255]), "65, 255"),
    ("INT4", pack_bits([1, -8, 7], 4), "1, -8, 7"),
    ("UINT4", b"\xf1\x08", "1, 15, 8"),
    ("INT2", pack_bits([1, -2, -1, 0, 1], 2), "1, -2, -1, 0, 1"),
    ("STRING", pack_strings(["a", "", "é\n"]), r'"a", "", "é\x0a"'),
    ("BFLOAT16", np.uint16([0x3FC0, 0xC000]), "1.5, -2"),
    ("FLOAT16", np.float16([0.5, -np.inf, 65504]), "0.5, -inf, 65504"),
    ("FLOAT8_E4M3FN", b"\x3c\xfe\x01\x7f", "1.5, -448, 0.001953125, nan"),
    ("FLOAT8_E5M2", b"\x3e\xfb\x7c", "1.5, -57344, inf"),
    ("FLOAT64", np.float64([1 / 3]), "0.3333333333333333"),
    ("INT64", np.int64([-(2**63)]), "-9223372036854775808"),
    ("UINT64", np.uint64([2**64 - 1]), "18446744073709551615"),
    ("BOOL", np.array([True, False]), "true, false"),
    ("COMPLEX64", np.complex64([1 + 2j, 3 - 4j]), "1+2j, 3-4j"),
]


@pytest.mark.parametrize(("dtype", "data", "shown"), VALUES, ids=[row[0] for row in VALUES])
def test_values_print_as_values(g, dtype, data, shown):
    g.constant("w", data, [shown.count(",") + 1], dtype)
    r = Reports(g)
    assert f"data:[{shown}]\n" in r.txt
    assert (r.tensors[1]["type"], r.codes) == (dtype, [])


@pytest.mark.parametrize("scale", [2.635963e-7, 0.1, 1e-45, 3.4028235e38])
def test_scale_is_the_shortest_text_that_reads_back(g, scale):
    g.input("q", [1], "INT8", quantization=quantized(scale))
    r = Reports(g)
    assert float(re.search(r"quantization: (\S+) \* q\n", r.txt)[1]) == scale
    assert r.tensors[1]["quantization"]["scale"] == [scale]


def test_json_is_valid_with_nan_and_infinities(g):
    g.input("q", [3], "INT8", quantization=quantized([np.nan, np.inf, -np.inf]))
    assert Reports(g).tensors[1]["quantization"]["scale"] == ["NaN", "Infinity", "-Infinity"]


@pytest.mark.parametrize(("zero_point", "term"), [(-128, "(q + 128)"), (5, "(q - 5)"), (0, "q")])
def test_zero_point_is_subtracted(g, zero_point, term):
    g.input("q", [1], "INT8", quantization=quantized(1 / 256, zero_point))
    assert f"quantization: 0.00390625 * {term}\n" in Reports(g).txt


def test_per_channel_blockwise_and_multi_axis(g):
    scales = g.constant("scales", np.ones((2, 2), np.float16))
    multi_axis = fb.QuantizationParametersT(
        detailsType=fb.QuantizationDetails.MultiAxisQuantization,
        details=fb.MultiAxisQuantizationT(scales, -1, 32, [0, 1]),
    )
    for kind in (quantized(np.full(64, 0.5), axis=1), blockwise(scales, 32), multi_axis):
        g.constant("w", np.ones((2, 64), np.int8), quantization=kind)
    r = Reports(g)
    assert "per-channel, axis 1, 64 scales [0.5, ...]" in r.txt
    assert re.search("blockwise, .*block size 32, scales in T#1\n", r.txt)
    assert "multi-axis, axes [0, 1], block size 32, scales in T#1\n" in r.txt
    assert (r.tensors[3]["quantization"]["details"]["block_size"], r.codes) == (32, [])


def test_bias_quantized_along_a_missing_axis(g):
    g.constant("bias", np.int32([1, 2]), quantization=quantized([0.5, 0.25], axis=3))
    r = Reports(g)
    assert "per-channel, axis 3, 2 scales" in r.txt
    assert r.codes == ["quantization-axis"]
    assert "quantized_dimension is 3 on a tensor of rank " in r.findings[0].message


@pytest.mark.parametrize(
    ("name", "in_text", "in_json"),
    [
        ("层/é😀", "层/é😀", "层/é😀"),
        (b"a\xff\xc3", r"a\xff\xc3", r"a\xff\xc3"),
        (b"\xed\xa0\x80", r"\xed\xa0\x80", r"\xed\xa0\x80"),
        ("a\n\x1b[2J\0", r"a\x0a\x1b[2J\x00", "a\n\x1b[2J\0"),
        ("a\u202eb", r"a\u202eb", "a\u202eb"),
        ('</script>"\\', '</script>"\\', '</script>"\\'),
    ],
    ids=["unicode", "invalid", "surrogate", "control", "direction", "markup"],
)
def test_names_stay_text(g, name, in_text, in_json):
    g.graph.name = g.tensors[0].name = name
    g.custom(name, [0])
    g.signature(name)
    r = Reports(g)
    for line in ("Subgraph#0 {}(", "Op#0 {}(", "T#0({})", "key: '{}'", "'{}' : T#0"):
        assert line.format(in_text) in r.txt
    assert f"CUSTOM({in_text})" in r.listing
    assert f"| {in_text}\n" in r.listing
    assert r.tensors[0]["name"] == r.ops[0]["name"] == in_json
    assert "<" not in r.json_text


def test_names_are_not_keys(g):
    g.input("x", [2])
    r = Reports(g)
    assert re.findall(r"T#(\d)\(x\)", r.txt) == ["0", "1"]
    assert r.listing.count("| x\n") == 2
    assert ([tensor["shape"] for tensor in r.tensors], r.codes) == ([[1, 4], [2]], [])


def test_compiled_program_is_accounted_for(g):
    g.custom("edgetpu-custom-op", [0], options=b"\xff" * 5000)
    g.custom("ethos-u", [g.constant("command_stream", b"\x01" * 3000), 0])
    r = Reports(g)
    assert (r.size("(Custom op data)"), r.size("Total data buffer size"), r.codes) == (
        5000,
        3000,
        [],
    )


def test_subgraphs_that_call_each_other(g):
    first, second = g.subgraph(), g.subgraph()
    for caller, callee in ((g, first), (first, second), (second, first)):
        caller.op("CALL_ONCE", [], outputs=[], init_subgraph_index=callee.index)
    r = Reports(g)
    assert "Op#0 CALL_ONCE(Subgraph#2)" in r.txt
    assert "Model #2 operators" in r.listing
    assert r.codes == ["subgraph-cycle"]
