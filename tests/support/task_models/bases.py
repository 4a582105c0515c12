"""Models that a MediaPipe task takes. Their metadata is built on MediaPipe's own bindings."""

import io
import zipfile
from dataclasses import dataclass, field

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as fb
from mediapipe.tasks.metadata import metadata_schema_py_generated as md
from mediapipe.tasks.metadata import object_detector_metadata_schema_py_generated as od

from support.builder import GraphBuilder, quantized

AXIS_LABELS = md.AssociatedFileType.TENSOR_AXIS_LABELS
VALUE_LABELS = md.AssociatedFileType.TENSOR_VALUE_LABELS


def make(kind, module=md, /, **fields):
    made = getattr(module, kind + "T")()
    for name, value in fields.items():
        assert hasattr(made, name), name
        setattr(made, name, value)
    return made


def unit(kind, **fields):
    options = make(kind, **fields)
    return make("ProcessUnit", optionsType=getattr(md.ProcessUnitOptions, kind), options=options)


def content(kind, **fields):
    number = getattr(md.ContentProperties, kind)
    return make("Content", contentPropertiesType=number, contentProperties=make(kind, **fields))


def packed(table, identifier):
    builder = flatbuffers.Builder()
    builder.Finish(table.Pack(builder), identifier)
    return bytes(builder.Output())


@dataclass
class TaskModel:
    task: str
    g: GraphBuilder = field(default_factory=GraphBuilder)
    metadata: md.ModelMetadataT | None = None
    files: dict[str, bytes] = field(default_factory=dict)
    compression: int = zipfile.ZIP_STORED
    identifier: bytes = b"M001"
    detector: od.ObjectDetectorOptionsT | None = None

    @property
    def about(self):
        return self.metadata.subgraphMetadata[0]

    def describe(self, inputs, outputs, **fields):
        about = make(
            "SubGraphMetadata", inputTensorMetadata=inputs, outputTensorMetadata=outputs, **fields
        )
        self.metadata = make("ModelMetadata", name="model", subgraphMetadata=[about])
        return self

    def labelled(self, name, count, kind=AXIS_LABELS):
        self.files["labels.txt"] = "".join(f"class {i}\n" for i in range(count)).encode()
        labels = make("AssociatedFile", name="labels.txt", type=kind)
        return make("TensorMetadata", name=name, associatedFiles=[labels])

    def build(self):
        self.g.model.metadata = []
        if self.metadata:
            if self.detector:
                data = list(packed(self.detector, b"V001"))
                entry = make("CustomMetadata", name="DETECTOR_METADATA", data=data)
                self.about.customMetadata = [entry]
            self.g.metadata("TFLITE_METADATA", packed(self.metadata, self.identifier))
        file = io.BytesIO(self.g.build())
        if self.files:
            with zipfile.ZipFile(file, "a", self.compression) as archive:
                for name, data in self.files.items():
                    archive.writestr(name, data)
        return file.getvalue()


def image_metadata():
    return make(
        "TensorMetadata",
        name="image",
        content=content("ImageProperties", colorSpace=md.ColorSpaceType.RGB),
        processUnits=[unit("NormalizationOptions", mean=[127.5], std=[127.5])],
    )


def reshaped(g, x, shape):
    target = g.constant("shape", np.array(shape, np.int32))
    return g.op("RESHAPE", [x, target], shape, quantization=g.tensors[x].quantization)


def _dense(g, x, shape, random):
    depth = int(np.prod(g.tensors[x].shape))
    weights = random.normal(0, 0.1, (int(np.prod(shape)), depth)).astype(np.float32)
    y = g.op("FULLY_CONNECTED", [x, g.constant("w", weights), None], [1, len(weights)])
    return reshaped(g, g.op("LOGISTIC", [y]), shape)


def _image(g, random):
    shape = [1, *random.integers(4, 9, 2).tolist(), 3]
    if random.random() < 0.6:
        return g.input("image", shape)
    x = g.input("image", shape, "UINT8", quantization=quantized(1 / 128, 128))
    return g.op("DEQUANTIZE", [x], dtype="FLOAT32")


def _with_scores(model, x, inputs, random, **fields):
    g, count = model.g, int(random.integers(2, 12))
    shape = [1, count] if model.task != "image-segmenter" else [1, 4, 5, count]
    y = _dense(g, x, shape, random)
    if random.random() < 0.3:
        y = g.op("QUANTIZE", [y], dtype="UINT8", quantization=quantized(1 / 256))
    g.output(y)
    return model.describe(inputs, [model.labelled("scores", count)], **fields)


def _of_images(model, random):
    return _with_scores(model, _image(model.g, random), [image_metadata()], random)


def _of_audio(model, random):
    samples = 2 * int(random.integers(20, 200))
    x = model.g.input("audio", [1, samples] if random.random() < 0.5 else [samples])
    audio = content("AudioProperties", sampleRate=16000, channels=1)
    return _with_scores(model, x, [make("TensorMetadata", name="audio", content=audio)], random)


def _of_text(model, random):
    g, shape = model.g, [1, int(random.integers(6, 20))]
    vocabulary = [make("AssociatedFile", name="vocab.txt", type=md.AssociatedFileType.VOCABULARY)]
    if random.random() < 0.5:
        names, fields = ["text"], {}
        model.files["vocab.txt"] = b"<PAD> 0\n<START> 1\n<UNKNOWN> 2\ngood 3\n"
        units = [unit("RegexTokenizerOptions", delimRegexPattern=r"[^\w]+", vocabFile=vocabulary)]
    else:
        names, units = random.permutation(["ids", "mask", "segment_ids"]).tolist(), None
        model.files["vocab.txt"] = b"[PAD]\n[UNK]\n[CLS]\n[SEP]\ngood\n"
        fields = {"inputProcessUnits": [unit("BertTokenizerOptions", vocabFile=vocabulary)]}
    ids = [g.input(name, list(shape), "INT32") for name in names]
    inputs = [make("TensorMetadata", name=name, processUnits=units) for name in names]
    return _with_scores(model, g.op("CAST", ids[:1], dtype="FLOAT32"), inputs, random, **fields)


def _detector(model, random):
    g, (anchors, classes) = model.g, random.integers(5, 12, 2).tolist()
    x = _image(g, random)
    boxes, scores = (_dense(g, x, [1, anchors, size], random) for size in (4, classes))
    corners = content("BoundingBoxProperties", index=[1, 0, 3, 2], type=1)
    location = make("TensorMetadata", name="location", content=corners)
    if random.random() < 0.4:
        g.output(boxes, scores)
        anchor = make("FixedAnchor", od, xCenter=0.5, yCenter=0.5, width=0.5, height=0.5)
        fixed = make("FixedAnchorsSchema", od, anchors=[anchor] * anchors)
        sizes = {"numClasses": classes, "numBoxes": anchors, "numCoords": 4}
        scales = {f"{axis}Scale": 1.0 for axis in "xywh"}
        decoding = make("TensorsDecodingOptions", od, numValuesPerKeypoint=2, **sizes, **scales)
        model.detector = make("ObjectDetectorOptions", od, tensorsDecodingOptions=decoding)
        model.detector.ssdAnchorsOptions = make("SsdAnchorsOptions", od, fixedAnchorsSchema=fixed)
        return model.describe([image_metadata()], [location, model.labelled("score", classes)])
    options = {"max_detections": 3, "max_classes_per_detection": 1, "num_classes": classes}
    options |= {"nms_score_threshold": 0.0, "nms_iou_threshold": 0.5}
    options |= {f"{axis}_scale": 10.0 for axis in "xyhw"}
    inputs = [boxes, scores, g.constant("anchors", np.full([anchors, 4], 0.5, np.float32))]
    outputs = [g.tensor(f"y{i}", s) for i, s in enumerate([[1, 3, 4], [1, 3], [1, 3], [1]])]
    g.custom("TFLite_Detection_PostProcess", inputs, outputs=outputs, options=options)
    about = [location, model.labelled("category", classes, VALUE_LABELS)]
    about += [make("TensorMetadata", name=name) for name in ("score", "number of detections")]
    order = random.permutation(4)
    g.output(*(outputs[i] for i in order))
    return model.describe([image_metadata()], [about[i] for i in order])


def generated(task, random):
    makers = {
        "object-detector": _detector,
        "audio-classifier": _of_audio,
        "text-classifier": _of_text,
    }
    return makers.get(task, _of_images)(TaskModel(task), random)


def loaded(task, data):
    """A real model, opened so that it can be changed."""
    source = fb.ModelT.InitFromPackedBuf(bytearray(data), 0)
    g = GraphBuilder()
    g.model, g.graph = source, source.subgraphs[0]
    g.tensors, g.operators = g.graph.tensors, g.graph.operators
    g.graph.inputs, g.graph.outputs = list(g.graph.inputs), list(g.graph.outputs)
    buffers, source.buffers, source.signatureDefs = source.buffers, [], None
    for buffer in buffers:
        source.buffers.append(buffer) if buffer.data is None else g.buffer(buffer.data)
    model = TaskModel(task, g)
    for entry in source.metadata or []:
        if entry.name == b"TFLITE_METADATA":
            stored = bytearray(buffers[entry.buffer].data)
            model.metadata = md.ModelMetadataT.InitFromObj(md.ModelMetadata.GetRootAs(stored))
    if zipfile.is_zipfile(io.BytesIO(data)):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            model.files = {name: archive.read(name) for name in archive.namelist()}
    return model
