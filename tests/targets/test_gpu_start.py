"""What the classic GPU delegate makes of the ops that it has claimed. The truth is its source."""

import numpy as np
import pytest

import tflite_analyzer as tfa
from support.builder import GraphBuilder, quantized

IMAGE = [1, 4, 4, 2]
FAILS, WRONG, BACKEND = "gpu-fails", "gpu-wrong-values", "gpu-backend"
VERDICTS = {FAILS: "blocked", WRONG: "wrong values", BACKEND: "no known blocker"}
STRIDES = {"stride_w": 1, "stride_h": 1}
WINDOW = {"filter_width": 2, "filter_height": 2, "padding": "VALID", **STRIDES}


def floats(*shape):
    return np.arange(1, np.prod(shape, dtype=int) + 1, dtype=np.float32).reshape(shape)


def ints(*values):
    return np.array(values, np.int32)


def one_op(op, inputs, *result, **fields):
    """Each input is an array (a constant), a shape, a shape and a type, or an earlier position."""
    g, tensors = GraphBuilder(), []
    for each in inputs:
        if isinstance(each, np.ndarray):
            scale = quantized(0.5) if each.dtype == np.int8 else None
            tensors.append(g.constant("c", each, quantization=scale))
        elif isinstance(each, int):
            tensors.append(tensors[each])
        else:
            tensors.append(g.input("x", *(each if isinstance(each, tuple) else [each])))
    g.output(g.op(op, tensors, *result, **fields))
    return g


def chain(*ops):
    """Each is an op, its further inputs (constants) and its options."""
    g = GraphBuilder()
    x = g.input("x", IMAGE)
    for op, constants, fields in ops:
        x = g.op(op, [x, *[g.constant("c", each) for each in constants]], **fields)
    g.output(x)
    return g


def sliced(shape, ends, strides, **masks):
    masks = {"begin_mask": 0, **masks}
    return one_op("STRIDED_SLICE", [shape, ints(*[0] * len(ends)), ints(*ends), strides], **masks)


def matmul(left, right, **options):
    return one_op("BATCH_MATMUL", [left, right], **{"adj_x": False, **options})


def dense(shape, weights, bias=None, **options):
    inputs = [shape, weights, floats(3) if bias is None else bias]
    return one_op("FULLY_CONNECTED", inputs, **{"keep_num_dims": False, **options})


def split():
    g = GraphBuilder()
    parts = [g.tensor("part", [1, 2, 4, 2]) for _ in range(2)]
    g.op("SPLIT", [g.constant("axis", ints(1)), g.input("x", IMAGE)], outputs=parts, num_splits=2)
    g.output(*parts)
    return g


SQUARE = [1, 2, 4, 4]
AROUND = ints([0, 0], [1, 1], [1, 1], [0, 0])
TANH, FLOOR, CEIL = ((op, [], {}) for op in ("TANH", "FLOOR", "CEIL"))
SWAP = ("TRANSPOSE", [ints(0, 2, 1, 3)], {})
FLIP = (
    "STRIDED_SLICE",
    [ints(0, 0, 0, 0), ints(0, 0, 0, 0), ints(1, 1, 1, -1)],
    {"begin_mask": 15, "end_mask": 15},
)
MASK = (IMAGE, "BOOL")

# A model, and the code and words of its gravest finding.
CASES = {
    "sum with itself": (one_op("ADD", [IMAGE, 0]), None, None),
    "maximum of itself": (one_op("MAXIMUM", [IMAGE, 0]), FAILS, "one tensor twice"),
    "constant image": (one_op("ADD", [IMAGE, floats(*IMAGE)]), None, None),
    "constant batch": (one_op("ADD", [[2, 4, 4, 2], floats(2, 4, 4, 2)]), FAILS, "[2, 4, 4, 2]"),
    "constant rows": (one_op("MUL", [[3, 4], floats(3, 4)]), WRONG, "first slice"),
    "equal constant rows": (one_op("MUL", [[3, 4], np.ones((3, 4), "f4")]), None, None),
    "constant row": (one_op("MUL", [[3, 4], floats(4)]), None, None),
    "computed vector": (one_op("SUB", [IMAGE, [2]]), WRONG, "[2] and [1, 4, 4, 2]"),
    "computed scalar": (one_op("TANH", [[]]), FAILS, "scalar"),
    "no scale": (one_op("RESHAPE", [([4], "INT8"), ints(4)]), FAILS, "0 scales"),
    "constant data": (one_op("RELU", [floats(4)]), FAILS, "is a constant"),
    "constant table": (one_op("GATHER", [floats(4, 2), ([3], "INT32")]), FAILS, "is a constant"),
    "class token": (
        one_op("CONCATENATION", [floats(1, 1, 4), [1, 3, 4]], axis=1),
        FAILS,
        "[1, 1, 4]",
    ),
    "packed constant": (one_op("PACK", [[4], floats(4)], values_count=2), FAILS, "4 dimensions"),
    "weight-only": (
        one_op("DEQUANTIZE", [np.ones((2, 4), np.int8)], None, "FLOAT32"),
        FAILS,
        "[2, 4]",
    ),
    "dense": (dense([1, 1, 1, 8], floats(3, 8)), None, None),
    "flattening": (dense(IMAGE, floats(3, 32)), FAILS, "[1, 4, 4, 2] and [3, 32]"),
    "computed bias": (dense([1, 8], floats(3, 8), [3]), FAILS, "bias is computed"),
    "kept rows": (dense([1, 5, 8], floats(3, 8), keep_num_dims=True), None, None),
    "merged rows": (dense([1, 5, 8], floats(3, 8)), BACKEND, "OpenCL"),
    "product with weights": (matmul(SQUARE, floats(4, 4)), None, None),
    "product": (matmul(SQUARE, SQUARE), BACKEND, "OpenGL"),
    "adj_x": (matmul(SQUARE, SQUARE, adj_x=True), WRONG, "adj_x"),
    "adj_y": (matmul(SQUARE, floats(4, 4), adj_y=True), WRONG, "adj_y"),
    "broadcast product": (matmul(SQUARE, [1, 1, 4, 4]), WRONG, "equal batches"),
    "batch of weights": (matmul(SQUARE, floats(*SQUARE)), FAILS, "2 dimensions"),
    "slice": (sliced(IMAGE, IMAGE, ints(1, 2, 2, 1)), None, None),
    "reversed": (chain(FLIP), FAILS, "[1, 1, 1, -1]"),
    "clamped": (sliced(IMAGE, [1, 9, 4, 2], ints(1, 1, 1, 1)), FAILS, "bounds"),
    "slice of rows": (sliced([3, 4, 2], [3, 2, 2], ints(1, 1, 1)), FAILS, "bounds"),
    "all rows": (sliced([3, 4, 2], [0, 2, 2], ints(1, 1, 1), end_mask=1), None, None),
    "alpha": (one_op("PRELU", [IMAGE, floats(1, 1, 2)]), None, None),
    "shared alpha": (one_op("PRELU", [IMAGE, floats(1)]), FAILS, "each channel"),
    "branch twice": (one_op("SELECT_V2", [MASK, IMAGE, 1], IMAGE, "FLOAT32"), FAILS, "twice"),
    "running sum": (one_op("CUMSUM", [IMAGE, ints(3)], reverse=False), BACKEND, "no kernel"),
    "reverse sum": (one_op("CUMSUM", [IMAGE, ints(3)], reverse=True), WRONG, "reverse"),
    "negative axis": (one_op("CUMSUM", [IMAGE, ints(-1)], reverse=False), WRONG, "axis -1"),
    "pooling mean": (one_op("MEAN", [IMAGE, ints(1, 2)], keep_dims=False), None, None),
    "dropped width": (one_op("MEAN", [IMAGE, ints(2)], keep_dims=False), WRONG, "keep_dims"),
    "kept width": (one_op("MEAN", [IMAGE, ints(2)], keep_dims=True), BACKEND, "axes [2]"),
    "flat softmax": (one_op("SOFTMAX", [[4]], beta=1.0), WRONG, "batch"),
    "padded rows": (one_op("PAD", [[2, 4, 2], AROUND[[0, 1, 3]]]), WRONG, "shifts"),
    "padded maximum": (chain(("PAD", [AROUND], {}), ("MAX_POOL_2D", [], WINDOW)), None, None),
    "padded average": (
        chain(("PAD", [AROUND], {}), ("AVERAGE_POOL_2D", [], WINDOW)),
        WRONG,
        "leaves the padding out",
    ),
    "padding value": (one_op("PADV2", [IMAGE, AROUND, floats(1)]), BACKEND, "zeros"),
    "smaller image": (
        one_op("RESIZE_BILINEAR", [IMAGE, ints(2, 2)], align_corners=False),
        BACKEND,
        "smaller",
    ),
    "split": (split(), BACKEND, "without OpenCL it stays on the CPU"),
    "new batch": (chain(("RESHAPE", [ints(4, 8)], {})), BACKEND, "[1, 4, 4, 2] and [4, 8]"),
    "only OpenGL": (chain(FLOOR), BACKEND, "the OpenCL backend fails"),
    "only OpenCL": (chain(SWAP), BACKEND, "the OpenGL backend fails"),
    "neither backend": (chain(FLOOR, SWAP), FAILS, "OpenGL fails too"),
}


def check(model):
    answer = tfa.load(model).check(["gpu"])
    return answer["targets"][0], [f for f in answer["findings"] if f["target"] == "gpu"]


@pytest.mark.parametrize("name", CASES)
def test_rule(name):
    g, code, words = CASES[name]
    answer, findings = check(g.build())

    assert [f["code"] for f in findings[:1]] == ([code] if code else [])
    assert code is None or words in findings[0]["message"]
    assert answer["verdict"] == VERDICTS.get(code, "no known blocker")
    assert answer["partitions"] == (0 if code == FAILS else 1)


def test_an_op_outside_the_delegated_partition_is_never_parsed():
    assert check(chain(FLIP, CEIL, TANH, TANH).build())[0]["verdict"] == "falls back to the CPU"
    assert check(chain(FLIP, TANH, CEIL, TANH).build())[0]["verdict"] == "blocked"


def test_nothing_is_derived_from_a_placeholder_shape():
    g = GraphBuilder()
    made = g.tensor("made", [1, 1], shape_signature=[-1, -1])
    g.custom("Own", [g.input("x", IMAGE)], outputs=[made])
    g.output(g.op("PRELU", [made, g.constant("alpha", floats(8))]))

    assert FAILS not in [f["code"] for f in check(g.build())[1]]


def test_models_that_run_on_phones_start(corpus_model):
    name = corpus_model.name
    if not any(word in name for word in ("mediapipe_", "mobilenet_v", "deeplab", "efficientnet")):
        pytest.skip("not known to run on phones' GPUs")

    assert [f for f in check(corpus_model)[1] if f["code"] in (FAILS, WRONG)] == []
