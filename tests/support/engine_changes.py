"""Bundles with one thing changed, each with the code of the error that it must get, or None."""

from functools import partial

from support.containers import DEFLATED, MODEL_SECTION, litertlm, zipped
from support.engine_bundles import (
    CONTEXT,
    VOCABULARY,
    WIDTH,
    Parts,
    embedder,
    hugging_face,
    model,
    sentencepiece,
    signatures,
    task,
    task_files,
)
from support.llm_bundles import HUGGING_FACE, METADATA, SENTENCEPIECE, field, metadata, token

FORMAT, MODEL, SIGNATURE = "litert-lm-format", "litert-lm-model", "litert-lm-signature"
TOKENIZER, META = "litert-lm-tokenizer", "litert-lm-metadata"
EXECUTOR_METADATA = 9
EMBEDDER = (MODEL_SECTION, "tf_lite_embedder", embedder())
PER_LAYER = (MODEL_SECTION, "tf_lite_per_layer_embedder", embedder(shape=(1, 1, 2)))


def packed(**changed):
    return Parts(**changed).litertlm()


def with_key(old, new):
    return packed(
        main=model({new if k == old else k: v for k, v in signatures().items() if new or k != old})
    )


def renamed(names, only="", embedded=False, **changed):
    """Inputs and outputs that start with a key of `names` get its value, or go if that is None."""

    def rename(ends):
        for old, new in names.items():
            for name in [each for each in ends if each.startswith(old)]:
                port = ends.pop(name)
                ends |= {} if new is None else {new + name.removeprefix(old): port}

    by_key = signatures(embedded)
    for key, sides in by_key.items():
        for ends in sides if key.startswith(only) else ():
            rename(ends)
    return packed(main=model(by_key), **changed)


def with_port(name, shape, dtype, only="decode", embedded=False, **changed):
    """A size of None is the signature's number of tokens."""
    by_key = signatures(embedded)
    for key, (inputs, outputs) in by_key.items():
        sizes = [size or inputs["input_pos"][0][0] for size in shape]
        if key.startswith(only):
            (outputs if name == "logits" else inputs)[name] = (sizes, dtype)
    return packed(main=model(by_key), **changed)


def caches_named(*names):
    """An ExecutorMetadata section, for a key cache and a value cache."""
    buffers = b""
    for kind, axis, name in zip((1, 2), (2, 3), names, strict=True):
        ends = b"".join(field(number, name) for number in (1, 2, 3, 4))
        buffers += field(2, ends + field(6, kind) + field(7, axis) + field(9, CONTEXT))
    return EXECUTOR_METADATA, {}, field(1, field(1, CONTEXT) + buffers)


per_layer = partial(with_port, "per_layer_embeddings", [1, None, 2, WIDTH], "FLOAT32", "")

CHANGES = {
    "sound": (None, packed()),
    "sentencepiece": (None, packed(tokenizer=(SENTENCEPIECE, sentencepiece()))),
    "unaligned": (
        None,
        litertlm(
            (METADATA, {}, Parts.meta),
            (HUGGING_FACE, {}, hugging_face()),
            (MODEL_SECTION, {}, Parts().main),
        ),
    ),
    "plain model": (FORMAT, Parts().main),
    "no tokenizer": (TOKENIZER, packed(tokenizer=None)),
    "empty tokenizer": (TOKENIZER, packed(tokenizer=(SENTENCEPIECE, b""))),
    "damaged tokenizer": (TOKENIZER, packed(tokenizer=(SENTENCEPIECE, b"\xff\xff"))),
    "typed tokenizer": (
        None,
        packed(tokenizer=None, more=[(HUGGING_FACE, "tf_lite_prefill_decode", hugging_face())]),
    ),
    "another's tokenizer": (
        TOKENIZER,
        packed(tokenizer=None, more=[(HUGGING_FACE, "tf_lite_text_encoder", hugging_face())]),
    ),
    "no metadata": (META, packed(meta=None)),
    "empty metadata": (META, packed(meta=b"")),
    "damaged metadata": (META, packed(meta=b"\xff\xff")),
    "no stop token": (META, packed(meta=metadata(stops=[]))),
    "stop token as text": (None, packed(meta=metadata(stops=["o"]))),
    "no model type": (None, packed(about_main={})),
    "model type in capitals": (None, packed(about_main="TF_LITE_PREFILL_DECODE")),
    "model type without prefix": (MODEL, packed(about_main="prefill_decode")),
    "unknown model type": (MODEL, packed(more=[(MODEL_SECTION, "tf_lite_mine", embedder())])),
    "no main model": (MODEL, packed(about_main="tf_lite_embedder")),
    "a later main model": (
        SIGNATURE,
        packed(more=[(MODEL_SECTION, "tf_lite_prefill_decode", embedder())]),
    ),
    "custom op": ("litert-custom-op", packed(main=model(signatures(), custom_op="Mine"))),
    "no decode": (SIGNATURE, with_key("decode", None)),
    "decode with a suffix": (SIGNATURE, with_key("decode", "decode_1")),
    "no prefill": (SIGNATURE, with_key("prefill_4", None)),
    "prefill without a length": (None, with_key("prefill_4", "prefill")),
    "prefill with a prefix": (SIGNATURE, with_key("prefill_4", "my_prefill")),
    "token_ids": (None, renamed({"tokens": "token_ids"})),
    "input_ids": (SIGNATURE, renamed({"tokens": "input_ids"})),
    "no tokens in prefill": (SIGNATURE, renamed({"tokens": None}, "prefill")),
    "no tokens in decode": (SIGNATURE, renamed({"tokens": None}, "decode")),
    "positions": (None, renamed({"input_pos": "positions"})),
    "no positions in prefill": (SIGNATURE, renamed({"input_pos": None}, "prefill")),
    "no positions in decode": (SIGNATURE, renamed({"input_pos": None}, "decode")),
    "no logits": (SIGNATURE, renamed({"logits": "scores"})),
    "no mask": (None, renamed({"mask": None})),
    "no caches": (SIGNATURE, renamed({"kv": None})),
    "no value cache": (SIGNATURE, renamed({"kv_cache_v": None})),
    "k_cache": (None, renamed({"kv_cache_k": "k_cache", "kv_cache_v": "v_cache"})),
    "other cache names": (SIGNATURE, renamed({"kv_cache": "past"})),
    "other cache names, stated": (
        None,
        renamed({"kv_cache": "past"}, more=[caches_named("past_k_0", "past_v_0")]),
    ),
    "another input": (None, with_port("cos", [1, 4], "FLOAT32")),
    "bool mask": (None, with_port("mask", [1, 1, None, CONTEXT], "BOOL", "")),
    "half mask": (None, with_port("mask", [1, 1, None, CONTEXT], "FLOAT16", "")),
    "integer mask": (SIGNATURE, with_port("mask", [1, 1, 1, CONTEXT], "INT32")),
    "integer mask in prefill": (
        SIGNATURE,
        with_port("mask", [1, 1, 4, CONTEXT], "INT32", "prefill"),
    ),
    "flat mask": (SIGNATURE, with_port("mask", [1, CONTEXT], "FLOAT32")),
    "flat mask in prefill": (SIGNATURE, with_port("mask", [4, CONTEXT], "FLOAT32", "prefill")),
    "half logits": (None, with_port("logits", [1, 1, VOCABULARY], "FLOAT16")),
    "integer logits": (SIGNATURE, with_port("logits", [1, 1, VOCABULARY], "INT32")),
    "flat logits": (SIGNATURE, with_port("logits", [1, VOCABULARY], "FLOAT32")),
    "embedder": (None, renamed({}, embedded=True, more=[EMBEDDER])),
    "no embedder": (MODEL, renamed({}, embedded=True)),
    "tokens, and no embedder": (MODEL, with_port("embeddings", [1, None, WIDTH], "FLOAT32", "")),
    "per-layer embedder": (None, per_layer(embedded=True, more=[EMBEDDER, PER_LAYER])),
    "no per-layer embedder": (MODEL, per_layer(embedded=True, more=[EMBEDDER])),
    "tokens, and no per-layer embedder": (None, per_layer()),
    "task": (None, task()),
    "task with stop ids": (None, task(METADATA=field(6, "a") + field(18, b"\3"))),
    "task with LlmMetadata": (None, task(METADATA=Parts.meta + field(1, token(1)))),
    "task with an unknown model": (None, task(TF_LITE_MINE=embedder())),
    "task without stop tokens": (META, task(METADATA=field(6, "a"))),
    "task without metadata": (META, task(METADATA=None)),
    "task without tokenizer": (TOKENIZER, task(TOKENIZER_MODEL=None)),
    "task without main model": (
        MODEL,
        task(TF_LITE_PREFILL_DECODE=None, TF_LITE_EMBEDDER=embedder()),
    ),
    "task, compressed": (FORMAT, zipped(task_files(), DEFLATED)),
    "task in a folder": (
        FORMAT,
        zipped({f"a/{name}": data for name, data in task_files().items()}),
    ),
}

# The engine refuses these, and we find no error.
MISSED = {
    "a stop token that the tokenizer lacks": packed(meta=metadata(stops=["zz"])),
    "an embedder of another width": renamed(
        {}, embedded=True, more=[(MODEL_SECTION, "tf_lite_embedder", embedder(WIDTH - 2))]
    ),
    "a task's LlmMetadata with no start token": task(METADATA=Parts.meta),
}
