"""One thing changed in a sound model. Whether MediaPipe minds is for the judge to say."""

import copy
import zipfile

import numpy as np

from support.builder import quantized
from support.judges.mediapipe_tasks import TASKS

from .bases import AXIS_LABELS, VALUE_LABELS, content, make, md, reshaped, unit

CHANGES = {}


class DoesNotApply(Exception):
    pass


def change(function):
    CHANGES[function.__name__] = function
    return function


def pick(random, items):
    items = list(items or [])
    if not items:
        raise DoesNotApply
    return items[random.integers(len(items))]


def _about(m):
    if not (m.metadata and m.metadata.subgraphMetadata):
        raise DoesNotApply
    return m.about


def _ports(m, r):
    return pick(r, [_about(m).inputTensorMetadata, m.about.outputTensorMetadata]) or []


def _labels(m, r):
    """An output's metadata, and its file of labels."""
    outputs = _about(m).outputTensorMetadata or []
    named = [(port, file) for port in outputs for file in port.associatedFiles or []]
    return pick(r, [each for each in named if each[1].type in (AXIS_LABELS, VALUE_LABELS)])


def _name(file):
    return file.name.decode() if isinstance(file.name, bytes) else file.name


def _put_before(m, position, shape, dtype, convert):
    """Makes a new input, from which `convert(new)` leads to a tensor like the old one."""
    g, old = m.g, m.g.graph.inputs[position]
    kept = g.operators[:]
    scale = quantized(1 / 128) if dtype in ("INT8", "UINT8") else None
    scale = g.tensors[old].quantization if dtype == g.tensors[old].type else scale
    new = g.graph.inputs[position] = g.tensor("given", shape, dtype, quantization=scale)
    g.operators.clear()
    convert(new)
    g.operators[-1].outputs = [old]
    g.operators.extend(kept)


@change
def nothing(m, r):
    pass


@change
def other_task(m, r):
    m.task = pick(r, TASKS)


@change
def input_type(m, r):
    position = pick(r, range(len(m.g.graph.inputs)))
    old = m.g.tensors[m.g.graph.inputs[position]]
    if old.type == 5:  # STRING
        raise DoesNotApply
    dtype = pick(r, ["INT8", "UINT8", "FLOAT32", "INT32", "INT64", "FLOAT16", "INT16"])
    _put_before(m, position, list(old.shape), dtype, lambda x: m.g.op("CAST", [x]))


@change
def input_shape(m, r):
    g, position = m.g, pick(r, range(len(m.g.graph.inputs)))
    old = g.tensors[g.graph.inputs[position]]
    shape = list(map(int, old.shape))
    if old.type == 5:
        raise DoesNotApply
    first, *middle, last = shape if len(shape) > 1 else [1, *shape]
    same = [[1, *shape], shape[1:] if shape[0] == 1 else shape, [first, last, *middle]]
    _put_before(m, position, pick(r, same), old.type, lambda x: reshaped(g, x, shape))


@change
def input_size(m, r):
    """A batch, or more or fewer channels, of which the graph takes what it took."""
    g, old = m.g, m.g.tensors[m.g.graph.inputs[0]]
    if old.type == 5:
        raise DoesNotApply
    shape = list(map(int, old.shape))
    axis = pick(r, [0, len(shape) - 1])
    given = list(shape)
    given[axis] = pick(r, [1, shape[axis] + 1, shape[axis] * 2])
    picks = g.constant("picks", np.arange(shape[axis], dtype=np.int32) % given[axis])
    _put_before(m, 0, given, old.type, lambda x: g.op("GATHER", [x, picks], axis=axis))


@change
def open_batch(m, r):
    tensor = m.g.tensors[pick(r, m.g.graph.inputs)]
    tensor.shapeSignature = [-1, *tensor.shape[1:]]


@change
def further_input(m, r):
    first = m.g.tensors[m.g.graph.inputs[0]]
    m.g.input("further", list(first.shape), first.type, quantization=first.quantization)


def _replace_output(m, r, convert):
    position = pick(r, range(len(m.g.graph.outputs)))
    m.g.graph.outputs[position] = convert(m.g.graph.outputs[position])


@change
def output_type(m, r):
    dtype = pick(r, ["INT8", "UINT8", "FLOAT32", "INT32", "INT64", "BOOL", "FLOAT16"])
    scale = quantized(1 / 128) if dtype in ("INT8", "UINT8") else None
    _replace_output(m, r, lambda y: m.g.op("CAST", [y], dtype=dtype, quantization=scale))


@change
def output_shape(m, r):
    def convert(y):
        shape = list(map(int, m.g.tensors[y].shape))
        if not shape:
            raise DoesNotApply
        flat = int(np.prod(shape))
        return reshaped(m.g, y, pick(r, [[1, *shape], shape[1:] or [1], [flat], shape[::-1]]))

    _replace_output(m, r, convert)


@change
def further_output(m, r):
    g = m.g
    for _ in range(r.integers(1, 3)):
        last = g.graph.outputs[-1]
        if not len(g.tensors[last].shape):
            raise DoesNotApply
        g.output(reshaped(g, last, list(g.tensors[last].shape)))
        if m.metadata and _about(m).outputTensorMetadata and r.random() < 0.7:
            m.about.outputTensorMetadata.append(make("TensorMetadata", name="further"))


@change
def outputs_reordered(m, r):
    pick(r, m.g.graph.outputs[1:])
    m.g.graph.outputs = r.permutation(m.g.graph.outputs).tolist()


@change
def further_subgraph(m, r):
    other = m.g.subgraph("other")
    other.output(other.op("RELU", [other.input("x", [1, 4])]))


@change
def signatures(m, r):
    keys = [["a"], ["serving_default"], ["serving_default", "b"], ["<placeholder signature>", "b"]]
    ends = (m.g.graph.inputs, m.g.graph.outputs[::-1])
    for key in pick(r, keys):
        m.g.signature(key, *({f"t{i}": int(each) for i, each in enumerate(end)} for end in ends))


@change
def further_op(m, r):
    """One that LiteRT may lack, beside the rest of the graph."""
    g = m.g
    x = g.constant("aside", np.ones([1, 2, 2, 1], np.float32))
    name = pick(r, ["Mine", "FlexErf", "edgetpu-custom-op", 1, 99])
    g.custom(name, [x]) if isinstance(name, str) else g.op("TANH", [x], version=name)


@change
def empty_buffers(m, r):
    g = m.g
    if r.random() < 0.5:
        g.tensors[pick(r, g.operators).outputs[0]].buffer = g.buffer(b"")
    else:
        shape = g.tensor("none", [0], "INT32", buffer=pick(r, [0, g.buffer(b"")]))
        g.op("RESHAPE", [g.constant("one", np.ones([1], np.float32)), shape], [])


@change
def no_metadata(m, r):
    _about(m)
    m.metadata = m.detector = None


@change
def whole_metadata(m, r):
    _about(m)
    field, value = pick(
        r,
        [
            *(("minParserVersion", each) for each in ("1.0.0", "1.5.0", "1.6.0", "1.10", "2.0.0")),
            ("subgraphMetadata", None),
            ("subgraphMetadata", m.metadata.subgraphMetadata * 2),
            ("name", None),
        ],
    )
    m.detector = m.detector if value else None
    setattr(m.metadata, field, value)


@change
def metadata_identifier(m, r):
    _about(m)
    m.identifier = b"M002"


@change
def port_count(m, r):
    side = pick(r, ["inputTensorMetadata", "outputTensorMetadata"])
    ports = getattr(_about(m), side) or []
    further = make("TensorMetadata", name="further")
    setattr(m.about, side, pick(r, [None, ports[:-1], [*ports, further]]))


@change
def port_name(m, r):
    pick(r, _ports(m, r)).name = pick(r, [None, "other", "Location"])


@change
def port_content(m, r):
    pick(r, _ports(m, r)).content = pick(
        r,
        [
            None,
            content("FeatureProperties"),
            content("ImageProperties", colorSpace=int(r.integers(3))),
            content("AudioProperties", sampleRate=8000, channels=1),
        ],
    )


def _properties(m, r, kind):
    ports = (_about(m).inputTensorMetadata or []) + (m.about.outputTensorMetadata or [])
    held = [port.content.contentProperties for port in ports if port.content]
    return pick(r, [each for each in held if isinstance(each, kind)])


@change
def box_properties(m, r):
    indices = [None, [0, 1, 2], [0, 1, 2, 3], [0, 0, 1, 2], [1, 2, 3, 4]]
    choices = [("type", 2), ("type", 0), ("coordinateType", 1), *(("index", i) for i in indices)]
    setattr(_properties(m, r, md.BoundingBoxPropertiesT), *pick(r, choices))


@change
def audio_properties(m, r):
    choices = [("sampleRate", 0), ("sampleRate", 44100), *(("channels", i) for i in (0, 2, 7))]
    setattr(_properties(m, r, md.AudioPropertiesT), *pick(r, choices))


@change
def normalization(m, r):
    mean = pick(r, [[0.0], [1.0] * 3, [1.0, 2.0, 3.0], [1.0] * 2])
    std = pick(r, [[255.0] * len(mean)] * 3 + [[0.0] * len(mean), [-1.0] * len(mean), [1.0] * 4])
    units = [unit("NormalizationOptions", mean=mean, std=std)] * pick(r, [1, 1, 1, 1, 2])
    pick(r, _about(m).inputTensorMetadata).processUnits = units


@change
def no_process_units(m, r):
    pick(r, _about(m).inputTensorMetadata).processUnits = m.about.inputProcessUnits = None


@change
def label_count(m, r):
    name = _name(_labels(m, r)[1])
    lines = m.files[name].splitlines()
    m.files[name] = b"\n".join(pick(r, [lines[1:], lines[:1], [b"background", *lines], []]))


@change
def label_lines(m, r):
    name = _name(_labels(m, r)[1])
    lines = m.files[name].splitlines()
    between = pick(r, [b"\n", b"\n", b"\n", b"\r\n", b"\r"])
    lines[0] = pick(r, [lines[0]] * 3 + [b"", b"\xef\xbb\xbf" + lines[0], b"a\x0cb", b"#a"])
    m.files[name] = between.join(lines) + between * int(r.integers(3))


@change
def label_kind(m, r):
    _labels(m, r)[1].type = pick(r, [0, 1, AXIS_LABELS, VALUE_LABELS])


@change
def display_names(m, r):
    port, labels = _labels(m, r)
    names = copy.copy(labels)
    names.name, names.locale = "names.txt", pick(r, ["en", "fr"])
    port.associatedFiles.append(names)
    if r.random() < 0.8:
        m.files["names.txt"] = pick(r, [b"", b"one more\n"]) + m.files[_name(labels)]


@change
def file_left_out(m, r):
    del m.files[pick(r, m.files)]


@change
def files_deflated(m, r):
    pick(r, m.files)
    m.compression = zipfile.ZIP_DEFLATED


@change
def vocabulary(m, r):
    name = pick(r, [name for name in m.files if "vocab" in name])
    lines = m.files[name].splitlines(keepends=True)
    del lines[r.integers(3)]
    m.files[name] = b"".join(lines)


@change
def calibration(m, r):
    port, labels = _labels(m, r)
    line = pick(r, [b"1,1,0"] * 3 + [b"1,1,0,0.1", b"1,1", b"-1,1,0", b"1,x,0"])
    lines = [line] * len(m.files[_name(labels)].splitlines())
    m.files["sigmoids.csv"] = b"\n".join(lines) + pick(r, [b"", b"", b"\n"])
    scores = [each for each in m.about.outputTensorMetadata if each.name in ("score", b"score")]
    port = scores[0] if scores else port
    port.processUnits = [unit("ScoreCalibrationOptions")]
    if r.random() < 0.85:
        file = make("AssociatedFile", name="sigmoids.csv", type=4)
        port.associatedFiles = [*(port.associatedFiles or []), file]


@change
def thresholds(m, r):
    units = [unit("ScoreThresholdingOptions", globalScoreThreshold=0.1)] * int(r.integers(1, 3))
    pick(r, _about(m).outputTensorMetadata).processUnits = units


@change
def decoding(m, r):
    options = pick(r, [m.detector] if m.detector else [])
    field = pick(r, ["numClasses", "numBoxes", "numCoords", "numValuesPerKeypoint", "all", "one"])
    if field == "all":
        m.detector = None
    elif field == "one":
        options.ssdAnchorsOptions.fixedAnchorsSchema.anchors.pop()
    else:
        decoder = options.tensorsDecodingOptions
        setattr(decoder, field, getattr(decoder, field) + 1)


def changed(base, seed):
    """`(name of the change, model)` for each change that applies to `base(random)`."""
    for position, (name, apply) in enumerate(CHANGES.items()):
        random = np.random.default_rng([seed, position])
        model = base(random)
        try:
            apply(model, random)
        except DoesNotApply:
            continue
        yield name, model
