"""Builds a language model's bundles, with their metadata and tokenizers."""

import json
import struct
import zlib

from support.containers import MODEL_SECTION, litertlm, zipped
from support.decoders import Decoder

SENTENCEPIECE, METADATA, HUGGING_FACE = 4, 5, 6
DECODER = Decoder(embedding="separate", vocabulary=64, named=True)  # its cache holds 20 tokens
MAIN, EMBEDDER = bytes(DECODER.build()), bytes(DECODER.embedder())


def varint(value):
    value &= (1 << 64) - 1
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    if isinstance(value, float):
        return varint(number << 3 | 5) + struct.pack("<f", value)
    data = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(data)) + data


def token(value):
    return field(2, value) if isinstance(value, str) else field(1, field(1, varint(value)))


def metadata(stops=(63, "<eos>"), most=20, template="{{ x }}", more=b""):
    return b"".join(field(2, token(s)) for s in stops) + field(5, most) + field(7, template) + more


def compressed(text, level=6):
    return struct.pack("<Q", len(text)) + zlib.compress(text, level)


def hugging_face(ordinary=62, added=2, prefix="t", level=6):
    model = {"type": "BPE", "vocab": {f"{prefix}{i}": i for i in range(ordinary)}}
    extra = [{"id": i} for i in range(ordinary - 1, ordinary + added)]  # one is in both lists
    return compressed(json.dumps({"added_tokens": extra, "model": model}).encode(), level)


def sentencepiece(count):
    return b"".join(field(1, field(1, f"t{i}")) for i in range(count)) + field(2, field(3, 2))


def bundle(meta=None, tokenizer=None, main=MAIN, backend="cpu, gpu", more=(), uuid="1"):
    return litertlm(
        (METADATA, {}, meta or metadata()),
        (HUGGING_FACE, {}, tokenizer or hugging_face()),
        (MODEL_SECTION, "tf_lite_embedder", EMBEDDER),
        (
            MODEL_SECTION,
            {"model_type": "tf_lite_prefill_decode", "backend_constraint": backend},
            main,
        ),
        *more,
        attributes={"uuid": uuid},
    )


def task(meta, tokens=64):
    files = {
        "TF_LITE_PREFILL_DECODE": bytes(Decoder(vocabulary=64, named=True).build()),
        "METADATA": meta,
    }
    return zipped(files | {"TOKENIZER_MODEL": sentencepiece(tokens)})
