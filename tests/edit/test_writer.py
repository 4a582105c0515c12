"""A model that is written again loses nothing, or is refused."""

import io
import random
import zipfile

import flatbuffers
import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as fb
from flatbuffers import flexbuffers

import tflite_analyzer as tfa
from support import corpus, mutants, zoo
from support.builder import blockwise, sparse_rows
from support.edits import Source
from support.isolated import call_each
from support.rewriting import outputs, rewritten
from support.writing import pruned, unpacked, with_dead_op
from tflite_analyzer._core import Unreadable

PROGRAM = bytes(range(1, 200))
# Our tables are a few bytes longer, so its DISPATCH_OP gets another offset.
PROGRAM_MOVES = {"litert_simple_model_qualcomm_sm8650_precompiled"}
BOTH_WAYS = pytest.mark.parametrize("write", [lambda data: rewritten(data)[0], pruned])


def dense(width=64):
    g = with_dead_op()
    weights = np.random.default_rng(0).normal(size=(width, 64)).astype(np.float32)
    inputs = [g.input("x", [1, 64]), g.constant("w", weights), None]
    g.output(g.op("FULLY_CONNECTED", inputs, [1, width], name="y"))
    return g


def data_offsets(data):
    root = fb.Model.GetRootAs(data)
    for buffer in map(root.Buffers, range(root.BuffersLength())):
        if buffer.DataLength():
            yield buffer._tab.Vector(buffer._tab.Offset(4))
        elif buffer.Offset() > 1:
            yield buffer.Offset()


@pytest.mark.parametrize("by_offset", [False, True])
@pytest.mark.parametrize("width", [1, 64])
def test_weights_keep_their_values_and_their_storage(width, by_offset):
    data = dense(width).build(by_offset)
    result = pruned(data)
    np.testing.assert_array_equal(outputs(result), outputs(data))
    assert [buffer.offset > 1 for buffer in unpacked(result).buffers] == [False, by_offset]
    assert [offset % 16 for offset in data_offsets(result)] == [0]
    assert pruned(result) == result


def test_external_weights_become_the_models_own(tmp_path):
    g = dense()
    expected = outputs(g.build())
    tensor = next(each for each in g.tensors if each.name == "w")
    (tmp_path / "w.bin").write_bytes(g.model.buffers[tensor.buffer].data)
    tensor.buffer, tensor.externalBuffer = 0, 7
    g.model.externalBufferGroups = [fb.ExternalBufferGroupT("w.bin")]
    g.model.externalBuffers = [fb.ExternalBufferT(7, 0, 0, 4 * 64 * 64)]
    (tmp_path / "m.tflite").write_bytes(g.build())
    region, _ = tfa.load(tmp_path / "m.tflite")._opened.core.rewritten()
    np.testing.assert_array_equal(outputs(region.read()), expected)
    with pytest.raises(Unreadable, match=r"cannot be written.*w\.bin"):
        rewritten(g.build())


def test_block_scales_and_sparsity_follow_their_tensors():
    g = with_dead_op()
    scales = g.constant("scales", np.ones((2, 1), np.float16))
    blocks = g.constant("blocks", bytes(32), [2, 32], "INT4", quantization=blockwise(scales, 32))
    sparsity = sparse_rows([2, 2], [0, 0, 0], [])
    g.output(blocks, g.constant("sparse", b"", [2, 2], "FLOAT32", sparsity=sparsity))
    model = unpacked(pruned(g.build()))
    tensors = {each.name: each for each in model.subgraphs[0].tensors}
    assert (
        model.subgraphs[0].tensors[tensors[b"blocks"].quantization.details.scales].name == b"scales"
    )
    assert list(tensors[b"sparse"].sparsity.dimMetadata[1].arraySegments.values) == [0, 0, 0]
    assert model.buffers[tensors[b"sparse"].buffer].data is not None


def packed(data, **files):
    file = io.BytesIO(data)
    with zipfile.ZipFile(file, "a") as archive:
        archive.comment = b"a comment"
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


@BOTH_WAYS
@pytest.mark.parametrize("by_offset", [False, True])
@pytest.mark.parametrize("is_joined", [False, True])
def test_packed_files_are_moved(write, by_offset, is_joined):
    model, files = dense().build(by_offset), {"labels": b"cat\n", "vocabulary": b"a\nb\n"}
    result = write(model + packed(b"", **files) if is_joined else packed(model, **files))
    archive = zipfile.ZipFile(io.BytesIO(result))
    assert {name: archive.read(name) for name in archive.namelist()} == files
    assert archive.comment == b"a comment"
    # Not every reader makes up for offsets that do not count from the file's start.
    directory = result.index(b"PK\1\2")
    assert result[result.rindex(b"PK\5\6") + 16 :].startswith(directory.to_bytes(4, "little"))
    assert result[directory + 42 :].startswith(result.index(b"PK\3\4").to_bytes(4, "little"))
    assert write(result) == result


def test_a_damaged_zip_is_refused():
    with pytest.raises(Unreadable, match="zip of packed files"):
        rewritten(packed(dense().build(), labels=b"cat").replace(b"PK\1\2", b"PK\0\0"))


@BOTH_WAYS
def test_other_bytes_after_the_model_stay(write):
    result = write(dense().build() + b"signed by me")
    assert result.endswith(b"signed by me")
    assert write(result) == result
    assert write(dense().build() + bytes(5000)) == write(dense().build())


def dispatch_options(offset):
    builder = flexbuffers.Builder(force_min_bit_width=flexbuffers.BitWidth.W64)
    builder.MapFromElements({"bytecode_offset": offset, "bytecode_size": len(PROGRAM)})
    return bytes(builder.Finish())


@BOTH_WAYS
def test_a_dispatched_program_is_moved_once_and_stays_aligned(write):
    g = dense()
    for _ in range(2):
        g.output(g.custom("DISPATCH_OP", g.graph.inputs, options=dispatch_options(1 << 15)))
    result = write(g.build().ljust(1 << 15, b"\0") + PROGRAM + b"and more")
    [offset] = {
        flexbuffers.Loads(op.customOptions.tobytes())["bytecode_offset"]
        for op in unpacked(result).subgraphs[0].operators[-2:]
    }
    assert offset % (1 << 15) == 0
    assert result[offset:].startswith(PROGRAM)
    assert result.count(PROGRAM) == 1
    assert result.endswith(b"and more")


@BOTH_WAYS
def test_a_program_named_in_metadata_is_moved(write):
    g = dense()
    g.metadata("NPU_BYTE_CODE", b"<npu_byte_code>99999\0\0\0\0\0\000199\0\0\0\0\0\0\0\0")
    result = write(g.build().ljust(99999, b"\0") + PROGRAM)
    model = unpacked(result)
    text = model.buffers[model.metadata[0].buffer].data.tobytes()
    assert result[int(text[15:26].rstrip(b"\0")) :] == PROGRAM
    assert len(result) < 99999


@BOTH_WAYS
def test_custom_options_stored_by_offset_are_moved(write):
    g = dense()
    g.output(g.custom("Mine", g.graph.inputs))
    g.operators[-1].largeCustomOptionsOffset = 99999
    g.operators[-1].largeCustomOptionsSize = len(PROGRAM)
    result = write(g.build().ljust(99999, b"\0") + PROGRAM)
    assert result[unpacked(result).subgraphs[0].operators[-1].largeCustomOptionsOffset :] == PROGRAM


@BOTH_WAYS
def test_buffers_that_only_metadata_uses_stay(write):
    g = dense()
    g.model.metadataBuffer = [g.buffer(b"listed")]
    g.model.buffers[0].data = np.frombuffer(b"first", np.uint8)
    g.model.metadata = [fb.MetadataT("in the first", 0)]
    model = unpacked(write(g.build()))
    assert model.buffers[model.metadataBuffer[0]].data.tobytes() == b"listed"
    assert model.buffers[model.metadata[0].buffer].data.tobytes() == b"first"


def test_an_op_without_options_gets_none():
    assert unpacked(pruned(dense().build())).subgraphs[0].operators[0].builtinOptions is None


@pytest.mark.parametrize("table", ["Model", "Tensor", "Operator", "Buffer", "OperatorCode"])
def test_a_newer_field_is_refused(table, monkeypatch):
    def start(builder):
        flatbuffers.Builder.StartObject(builder, 30)
        builder.PrependInt32Slot(29, 1, 0)

    monkeypatch.setattr(fb, f"{table}Start", start)
    with pytest.raises(Unreadable, match=f"its {table} tables that are newer than our schema"):
        rewritten(dense().build())


def test_newer_options_are_refused():
    g = dense()
    g.operators[-1].builtinOptionsType, g.operators[-1].builtinOptions = 250, fb.AddOptionsT()
    with pytest.raises(Unreadable, match="newer than our schema"):
        rewritten(g.build())


def written_or_refused(data):
    try:
        result = pruned(data)
    except Unreadable:
        return False
    assert pruned(result) == result
    return True


@pytest.mark.parametrize("family", zoo.FAMILIES)
def test_damaged_models_are_written_or_refused(family):
    results, rng = set(), random.Random(0)
    for name, g in list(zoo.models(family))[::5]:
        data = mutants.mutant(Source(name, g.build()), 0, 0).data
        results.add(written_or_refused(data))
        for _ in range(10):
            damaged = bytearray(data)
            damaged[rng.randrange(8, len(data))] = rng.choice([0, 1, 4, 127, 255])
            results.add(written_or_refused(damaged))
    assert results == {True, False}


def test_the_corpus_comes_out_equal(corpus_model):
    result = rewritten(corpus_model.read_bytes())[0]
    answer = tfa.diff(corpus_model, result, weights=True)
    is_moved = corpus_model.stem in PROGRAM_MOVES
    assert (answer["differs"], answer["is_complete"]) == (is_moved, True), answer
    assert len(answer["changes"]) == is_moved
    assert tfa.load(result).metadata() == tfa.load(corpus_model).metadata()
    assert {offset % 16 for offset in data_offsets(result)} <= {0}
    assert rewritten(result)[0] == result


def same_values(path):
    data = path.read_bytes()
    try:
        expected = outputs(data)
    except (RuntimeError, ValueError):
        return False
    np.testing.assert_equal(outputs(pruned(data)), expected)
    return True


@pytest.mark.long
def test_the_corpus_computes_the_same_values():
    runs = corpus.expected("litert")
    paths = [path for path in corpus.MODELS if runs[path.name]["loads"] == "yes"]
    paths.remove(corpus.model("made_ops_shape_index_reduce"))  # LiteRT aborts on it as it is
    outcomes = call_each(same_values, [(path,) for path in paths], ["ai_edge_litert.interpreter"])
    assert {
        path.name: error for path, (error, _) in zip(paths, outcomes, strict=True) if error
    } == {}
    assert any(has_run for _, has_run in outcomes)
