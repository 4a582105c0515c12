"""Says what a file that is not a model really is, and what to do about it.

Each answer is the rest of a sentence that begins with the file's name.
"""

import re
from contextlib import suppress

from .._base.layout import counted
from .._base.text import decode_text
from .._base.wire import WireError, varint
from .._core import Region
from .firmware import describe_source, describe_zipped_sources
from .remedies import CONVERT_KERAS, CONVERT_SAVED, CONVERT_TORCH, DOWNLOAD, PASS_MODEL, UNPACK
from .window import Window

_WINDOW = 1 << 16  # bytes examined at each end of a file
_HEADER_SIZE = 8  # a FlatBuffer's root offset and identifier
_IDENTIFIER = b"TFL3"
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1a]")

_Kind = tuple[str, str]  # what it is, and what to do

_OTHER_TEXT = "plain text", PASS_MODEL
_UTF16 = "UTF-16 text", "If a shell's `>` wrote it, copy the original again."
_OTHER_ZIP = "a zip archive with no model in it", PASS_MODEL
_MAY_BE_FIRMWARE = {
    _OTHER_TEXT: describe_source,
    _UTF16: describe_source,
    _OTHER_ZIP: describe_zipped_sources,
}

# Patterns match from the first byte. Safetensors leads, since its length can look like any magic.
_BINARY_KINDS = [
    (rb'.{4}\0{4}\{\s*"', "a safetensors file of weights", CONVERT_TORCH),
    (rb"\x1f\x8b\x08", "a gzip archive", UNPACK),
    (rb"BZh[1-9]", "a bzip2 archive", UNPACK),
    (rb"\xfd7zXZ\0", "an xz archive", UNPACK),
    (rb"\x28\xb5\x2f\xfd", "a Zstandard archive", UNPACK),
    (rb"7z\xbc\xaf\x27\x1c", "a 7-Zip archive", UNPACK),
    (rb"Rar!\x1a\x07", "a RAR archive", UNPACK),
    (rb".{257}ustar[\0 ]", "a tar archive", UNPACK),
    (rb"\x89HDF\r\n\x1a\n", "an HDF5 file, such as Keras saves", CONVERT_KERAS),
    (rb"GGUF", "a GGUF model", "Convert the original model with litert-torch."),
    (rb"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9", "a PyTorch checkpoint", CONVERT_TORCH),
    (rb"\x80(?:[\2\3][(\]c}]|[\4\5]\x95)", "a Python pickle, perhaps PyTorch's", PASS_MODEL),
    (rb"\x93NUMPY", "a NumPy array", PASS_MODEL),
    (rb"\x89PNG|\xff\xd8\xff", "an image", PASS_MODEL),
    (rb"\xff\xfe|\xfe\xff", *_UTF16),
    (rb"\0{64}", "a file that starts with zeros, as unfinished downloads do", DOWNLOAD),
]
_ZIP_KINDS = [
    (
        b"TOKENIZER_MODEL",
        "an LLM bundle that lacks its model",
        "Pack it again with the model as TF_LITE_PREFILL_DECODE.",
    ),
    (b"model.weights.", "a Keras model archive", CONVERT_KERAS),
    (b"/data.pkl", "a PyTorch checkpoint", CONVERT_TORCH),
    (b"/archive_format", "an exported PyTorch program", CONVERT_TORCH),
    (b"saved_model.pb", "a zipped TensorFlow SavedModel", f"Unpack it. {CONVERT_SAVED}"),
    (b".npy", "a zip archive of NumPy arrays", PASS_MODEL),
]
_TEXT_KINDS = [
    (
        r"<(?:!doctype\s+html|html|head|body|meta|script|title|!--)|<\?xml.*<html",
        "a web page",
        "Download the raw file, not the page that shows it.",
    ),
    (r"<\?xml|<Error>", "an XML document, perhaps a server's error message", DOWNLOAD),
    (r'\{\s*["}]|\[\s*[\[\]{"]', "JSON text", PASS_MODEL),
]
_FLATBUFFER_KINDS = {
    "CIR0": "a Circle model",
    "ET12": "an ExecuTorch program",
    "M001": "a model's metadata",
    "ORTM": "an ONNX Runtime model",
}


def describe_non_model(window: Window) -> str | None:
    """What these bytes are, or None if they claim to be a model."""
    data = window.data
    head = data.read(0, _WINDOW)
    if head[4:_HEADER_SIZE] == _IDENTIFIER:
        return None
    if not head:
        return f"is empty. {DOWNLOAD}"
    size = counted(len(data), "byte")
    if len(data) < _HEADER_SIZE:
        return f"is too short to be a model ({size}). {DOWNLOAD}"
    text = None if _CONTROL_BYTE.search(head) else decode_text(head).lstrip()
    if text and re.match(r"version https://(?:git-lfs|hawser)\.github\.com/spec/", text):
        return f"is a Git LFS pointer ({size}), not the model itself. Run `git lfs pull`."
    kind = (
        _zip_kind(head, data)
        or _binary_kind(head)
        or _text_kind(text)
        or _flatbuffer_kind(head, len(data))
        or _protobuf_kind(data)
    )
    describe_firmware = _MAY_BE_FIRMWARE.get(kind) if kind else None
    if describe_firmware and (whereabouts := describe_firmware(window)):
        return whereabouts
    if kind:
        return f"is {kind[0]} ({size}), not a TFLite model. {kind[1]}"
    if (start := head.find(_IDENTIFIER) - 4) > 0:
        return (
            f"is not a TFLite model, but one may start at byte {start:,}. "
            "Remove what comes before it, or copy the original again."
        )
    return (
        f"is not a TFLite model: its {size} start with {head[:_HEADER_SIZE].hex(' ')}, where a "
        "model has TFL3 at byte 4. Check that it is the right file, and is not encrypted."
    )


def _zip_kind(head: bytes, data: Region) -> _Kind | None:
    if not head.lstrip(b"\0").startswith((b"PK\3\4", b"PK\5\6")):  # MediaPipe pads its bundles
        return None
    head_and_tail = head + data.read(
        max(len(data) - _WINDOW, 0)
    )  # both hold member names, uncompressed
    matches = ((what, remedy) for name, what, remedy in _ZIP_KINDS if name in head_and_tail)
    return next(matches, _OTHER_ZIP)


def _binary_kind(head: bytes) -> _Kind | None:
    for pattern, what, remedy in _BINARY_KINDS:
        if re.match(pattern, head, re.DOTALL):
            return what, remedy
    return None


def _text_kind(text: str | None) -> _Kind | None:
    if text is None:
        return None
    for pattern, what, remedy in _TEXT_KINDS:
        if re.match(pattern, text, re.DOTALL | re.IGNORECASE):
            return what, remedy
    return _OTHER_TEXT


def _flatbuffer_kind(head: bytes, size: int) -> _Kind | None:
    root, identifier = int.from_bytes(head[:4], "little"), head[4:_HEADER_SIZE]
    if root % 4 or not _HEADER_SIZE <= root < size or not re.fullmatch(rb"\w{4}", identifier):
        return None
    name = identifier.decode()
    known = f", {_FLATBUFFER_KINDS[name]}" if name in _FLATBUFFER_KINDS else ""
    return f"a FlatBuffer with the identifier {name}{known}", PASS_MODEL


def _protobuf_kind(data: Region) -> _Kind | None:
    """Protobufs have no magic number, so they are told apart by their first fields."""
    fields = _protobuf_fields(data)
    numbers = [number for number, _ in fields]
    if numbers[:1] != [1]:
        return None
    first = fields[0][1]
    if isinstance(first, Region):  # GraphDef: nodes, each with a name and an op
        if [number for number, _ in _protobuf_fields(first)[:2]] == [1, 2]:
            remedy = "Convert it with `tf.compat.v1.lite.TFLiteConverter.from_frozen_graph`."
            return "a TensorFlow GraphDef protobuf", remedy
    elif 7 in numbers:  # ModelProto: ir_version, then the graph in field 7
        return "an ONNX model", "Convert it with a tool such as onnx2tf."
    elif first == 1 and set(numbers[1:]) == {2}:  # SavedModel: schema version 1, then its graphs
        return "the protobuf of a TensorFlow SavedModel", CONVERT_SAVED
    return None


def _protobuf_fields(data: Region) -> list[tuple[int, int | Region]]:
    """The numbers and values of the first few fields, as far as they are integers or bytes."""
    fields: list[tuple[int, int | Region]] = []
    with suppress(WireError):
        while len(fields) < 16:
            head = memoryview(data.read(0, 20))
            key, used = varint(head, 0)
            number, kind = key >> 3, key & 7
            if not 0 < number < 16 or kind not in (0, 2):  # none of the formats above starts so
                break
            value, used = varint(head, used)
            end = min(used + value, len(data)) if kind else used
            fields.append((number, data.part(used, end) if kind else value))
            data = data.part(end)
    return fields
