"""The least that LiteRT-LM runs, in parts that a test can change one at a time."""

import json
from dataclasses import dataclass, field

import numpy as np

from support.builder import GraphBuilder
from support.containers import MODEL_SECTION, litertlm, zipped
from support.llm_bundles import HUGGING_FACE, METADATA, compressed, metadata
from support.llm_bundles import field as proto

LETTERS = "abcdefghijklmnop"
VOCABULARY, WIDTH, CONTEXT = len(LETTERS), 8, 32


def hugging_face():
    model = {"type": "BPE", "vocab": {c: i for i, c in enumerate(LETTERS)}, "merges": []}
    return compressed(json.dumps({"version": "1.0", "added_tokens": [], "model": model}).encode())


def sentencepiece():
    unknown = proto(1, proto(1, "<unk>") + proto(3, 2))
    pieces = b"".join(proto(1, proto(1, c) + proto(2, -1.0)) for c in LETTERS[:-1])
    return unknown + pieces + proto(2, proto(3, 1)) + proto(3, proto(1, "identity") + proto(3, 0))


def ports(tokens, embedded=False):
    """The inputs of a signature that takes so many tokens: a shape and a type for each name."""
    first = {"tokens": ([1, tokens], "INT32")}
    if embedded:
        first = {"embeddings": ([1, tokens, WIDTH], "FLOAT32")}
    return first | {
        "input_pos": ([tokens], "INT32"),
        "mask": ([1, 1, tokens, CONTEXT], "FLOAT32"),
        "kv_cache_k_0": ([1, 1, CONTEXT, 4], "FLOAT32"),
        "kv_cache_v_0": ([1, 1, 4, CONTEXT], "FLOAT32"),
    }


def signatures(embedded=False):
    """The inputs and outputs of each."""
    caches = {name: port for name, port in ports(1).items() if name.startswith("kv")}
    logits = {"logits": ([1, 1, VOCABULARY], "FLOAT32")}
    return {
        "prefill_4": (ports(4, embedded), dict(caches)),
        "decode": (ports(1, embedded), caches | logits),
    }


def model(by_key, custom_op=None):
    """Each output is computed from constants, so that any input may be changed or left out."""
    root = GraphBuilder("")
    for position, (key, (inputs, outputs)) in enumerate(by_key.items()):
        g = root.subgraph("") if position else root
        taken = {name: g.input(name, *port) for name, port in inputs.items()}
        given = {}
        for name, (shape, dtype) in outputs.items():
            values = g.constant("", np.arange(np.prod(shape), 0, -1, np.float32).reshape(shape))
            result = (
                g.custom(custom_op, [values], shape)
                if custom_op
                else g.op("ADD", [values, values], shape)
            )
            given[name] = result if dtype == "FLOAT32" else g.op("CAST", [result], shape, dtype)
            g.output(given[name])
        g.signature(key, taken, given)
    return bytes(root.build())


def embedder(width=WIDTH, shape=(1, 1)):
    ends = {"token_ids": ([1, 1], "INT32")}, {"embeddings": ([*shape, width], "FLOAT32")}
    return model({"decode_embedder": ends})


@dataclass
class Parts:
    """None leaves a part out."""

    main: bytes | None = field(default_factory=lambda: model(signatures()))
    meta: bytes | None = metadata(stops=[VOCABULARY - 1], most=CONTEXT)
    tokenizer: tuple[int, bytes] | None = (HUGGING_FACE, hugging_face())
    about_main: str | dict = "tf_lite_prefill_decode"
    more: tuple = ()

    def litertlm(self):
        sections = [
            (METADATA, {}, self.meta),
            (self.tokenizer[0], {}, self.tokenizer[1]) if self.tokenizer else (0, {}, None),
            (MODEL_SECTION, self.about_main, self.main),
            *self.more,
        ]
        return litertlm(*(each for each in sections if each[2] is not None), alignment=16384)


def task_files():
    return {
        "TF_LITE_PREFILL_DECODE": model(signatures()),
        "TOKENIZER_MODEL": sentencepiece(),
        "METADATA": proto(6, "a") + proto(5, "o"),
    }


def task(**changed):
    """MediaPipe's zip. None leaves a file out."""
    files = task_files() | changed
    return zipped({name: data for name, data in files.items() if data is not None})
