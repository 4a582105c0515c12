"""Metadata that goes by indices follows them."""

import numpy as np
import pytest

import tflite_analyzer as tfa
from support import compressed
from support.flatc import converter
from support.rewriting import rewritten
from support.writing import pruned, unpacked, with_dead_op
from tflite_analyzer._core import Unreadable

BROADCAST = "equal-ranks"
PLAN = "OfflineMemoryAllocation"
ORDER = "model_control_dependencies"


@pytest.fixture
def flatc(tmp_path):
    return converter(tmp_path)


def entry(data, name):
    model = unpacked(data)
    [index] = [each.buffer for each in model.metadata if each.name == name.encode()]
    return model.buffers[index].data.tobytes()


def chain():
    """Tensors 2 to 6 are x, a, b, c and y. Op 3 broadcasts between ranks."""
    g = with_dead_op()
    a = g.op("RELU", [g.input("x", [2, 4])], name="a")
    b = g.op("TANH", [a], name="b")
    c = g.op("ADD", [b, g.input("z", [1, 2, 4])], [1, 2, 4], name="c")
    g.output(g.op("RELU", [c], name="y"))
    return g


def planned(g):
    """Each tensor's offset is 64 times its index."""
    g.metadata(PLAN, np.array([1, 0, len(g.tensors), *range(0, 64 * len(g.tensors), 64)], "<i4"))
    return g.build()


def offsets(data):
    words = np.frombuffer(entry(data, PLAN), "<i4").tolist()
    names = [each.name.decode() for each in unpacked(data).subgraphs[0].tensors]
    assert words[:3] == [1, 0, len(names)]
    return dict(zip(names, words[3:], strict=True))


def test_an_offline_plan_follows_its_tensors():
    data = planned(chain())
    assert offsets(rewritten(data)[0]) == offsets(data)
    assert offsets(pruned(data)) == {"x": 128, "a": 192, "b": 256, "z": 320, "c": 384, "y": 448}


def test_tensors_whose_lifetimes_change_are_left_to_the_runtime():
    placed = offsets(rewritten(planned(chain()), BROADCAST)[0])
    assert {name: at for name, at in placed.items() if at >= 0} == {"x": 128, "a": 192, "y": 448}


def test_the_addresses_of_compiled_code_are_not_changed():
    g = chain()
    g.output(g.custom("ethos-u", g.graph.inputs[:1]))
    data = planned(g)
    assert offsets(pruned(data))["c"] == 384
    with pytest.raises(Unreadable, match="compiled code counts on those addresses"):
        rewritten(data, BROADCAST)


def test_control_dependencies_follow_their_ops_and_subgraphs():
    g = chain()
    g.subgraph("unused")
    g.metadata(ORDER, bytes([1, 2, 1, 2 * 1, 2 * 4, 0]))
    assert entry(rewritten(g.build())[0], ORDER) == entry(g.build(), ORDER)
    assert entry(pruned(g.build()), ORDER) == bytes([1, 1, 1, 2 * 0, 2 * 3])
    assert entry(rewritten(g.build(), BROADCAST)[0], ORDER) == bytes([1, 1, 1, 2 * 0, 2 * 4])


@pytest.mark.parametrize(
    ("name", "data", "why"),
    [
        (PLAN, np.array([1, 0, 1, 0], "<i4"), "does not match its tensors"),
        (ORDER, bytes([1, 1, 1, 0, 2]), "orders an op that would be gone"),
        (ORDER, bytes([1, 1, 255, 255, 3]), "is damaged"),
        (ORDER, bytes([2, 1, 0]), "too new"),
        ("COMPRESSION_METADATA", b"not a FlatBuffer", "damaged"),
    ],
)
def test_what_cannot_be_followed_is_refused(name, data, why):
    g = chain()
    g.metadata(name, data)
    with pytest.raises(Unreadable, match=f"{name}.*{why}"):
        pruned(g.build())


def test_compressed_constants_keep_their_tables():
    g = with_dead_op()
    tables, indices = np.array([[0.5, 2, -3, 7]], np.float32), np.array([[3, 0, 1, 2]])
    w = compressed.legacy(g, indices, tables, 2)
    data = pruned(g.build())
    assert not unpacked(data).metadata  # its one tensor was unused
    g.output(g.op("ADD", [g.input("x", [1, 4]), w]))
    data = g.build()
    assert entry(rewritten(data)[0], "COMPRESSION_METADATA") == entry(data, "COMPRESSION_METADATA")
    tensor = tfa.load(pruned(data)).subgraphs[0].tensors[0]
    np.testing.assert_array_equal(tensor.numpy(), [[7, 0.5, 2, -3]])


def test_ops_keep_their_source_locations(flatc):
    g = chain()
    g.graph.debugMetadataIndex = 0
    for index, op in enumerate(g.operators):
        op.debugMetadataIndex = index
    lines = range(len(g.operators))
    conversion = {
        "subgraphs_debug_metadata": [
            {"operators_debug_metadata": [{"attribute_metadata_indexes": [i]} for i in lines]}
        ],
        "attributes_type": ["Location" for _ in lines],
        "attributes": [
            {"location_type": "FileLineColLoc", "location": {"filename": "net.py", "line": 10 + i}}
            for i in lines
        ],
    }
    root = {"debug_metadata_type": ["ConversionDebugMetadata"], "debug_metadata": [conversion]}
    g.metadata("debug_metadata", flatc("debug", root))
    ops = tfa.load(rewritten(g.build(), BROADCAST)[0]).subgraphs[0].operators
    assert [op.location.frames[0][1] for op in ops] == [11, 12, 13, 13, 14]


def test_task_metadata_follows_its_subgraphs(flatc):
    g = chain()
    g.subgraph("unused")
    last = g.subgraph("last")
    last.output(last.op("RELU", [last.input("x", [1])]))
    last.signature()
    graphs = [
        {"name": name, "input_tensor_metadata": [{"name": f"{name}'s", "dimension_names": ["n"]}]}
        for name in ["main", "unused", "last"]
    ]
    task = {"name": "pets", "subgraph_metadata": graphs, "license": "MIT"}
    g.metadata("TFLITE_METADATA", flatc("task", task))
    data = g.build()
    assert entry(rewritten(data)[0], "TFLITE_METADATA") == entry(data, "TFLITE_METADATA")
    expected = task | {"subgraph_metadata": graphs[::2]}
    assert flatc("task", entry(pruned(data), "TFLITE_METADATA")) == expected
