"""Small decoders that LiteRT can run, built in the ways that exporters differ.

No tensor has a meaningful name, and the signatures have theirs only if `named` is set.
"""

import itertools
import math
from dataclasses import dataclass, field, replace

import numpy as np

from support.builder import GraphBuilder, blockwise, quantized, table

BITS = {"FLOAT32": 32, "FLOAT16": 16, "INT8": 8, "INT4": 4, "INT2": 2}


@dataclass
class Decoder:
    layers: int = 2
    hidden: int = 32
    heads: tuple[int, ...] = (6, 6, 6)  # by layer
    kv_heads: int = 2
    head_size: int = 8
    mlp: int = 64
    vocabulary: int = 50
    contexts: tuple[int, ...] = (20, 20, 20)  # by layer
    batch: int = 1
    lengths: tuple[int, ...] = (5, 1)  # of tokens, one for each signature
    layout: str = "BHTD"  # or BTHD, or BHDT, in which only the values are transposed
    update: str = "slice"  # or concat, blend, split (the runtime writes) or none
    grouping: str = "fold"  # queries share a KV head; or repeat
    fused_qkv: bool = False
    composite: bool = False
    mask: str = "input"  # or table, or none
    embedding: str = "tied"  # or untied, separate, or features, which are projected
    learned_positions: bool = False
    shares_cache: bool = False  # later layers read the first one's
    recurrent_state: bool = False
    returns_hidden: bool = False
    pruned: bool = False  # no logits, so the last layer only makes its keys and values
    named: bool = False
    longer_contexts: tuple[int, ...] = ()  # each adds all signatures again, with that cache
    experts: str | None = None  # 2 of 8 in place of each MLP: fp32, int8, or int4 packed in INT8
    formats: dict = field(default_factory=dict)  # by role: a type, and a block size or None

    def builder(self):
        g, buffers = GraphBuilder(""), {}
        configs = [self, *(replace(self, contexts=(n,) * 3) for n in self.longer_contexts)]
        for i, (config, tokens) in enumerate(itertools.product(configs, self.lengths)):
            graph = g if i == 0 else g.subgraph("")
            _Pass(config, graph, tokens, buffers).build()
        return g

    def build(self):
        return self.builder().build()

    def embedder(self):
        """The model that goes with `embedding="separate"`."""
        writer = _Pass(self, GraphBuilder(""), 1, {})
        writer.g.output(writer.look_up())
        writer.g.signature()
        return writer.g.build()


class _Pass:
    def __init__(self, config, g, tokens, buffers):
        self.c, self.g, self.tokens, self.buffers = config, g, tokens, buffers
        self.names, self.masks, self.cache = {}, {}, None

    def shape(self, x):
        return list(self.g.tensors[x].shape)

    def ints(self, values):
        return self.g.constant("", np.array(values, np.int32))

    def input(self, name, shape, dtype="FLOAT32"):
        self.names[name] = self.g.input("", shape, dtype)
        return self.names[name]

    def op(self, name, inputs, shape=None, dtype=None, **fields):
        return self.g.op(name, inputs, shape, dtype, name="", **fields)

    def reshape(self, x, shape):
        return self.op("RESHAPE", [x, self.ints(shape)], shape)

    def transpose(self, x, order):
        return self.op("TRANSPOSE", [x, self.ints(order)], [self.shape(x)[i] for i in order])

    def concat(self, parts, axis):
        shape = self.shape(parts[0])
        shape[axis] = sum(self.shape(part)[axis] for part in parts)
        return self.op("CONCATENATION", parts, shape, axis=axis)

    def columns(self, x, start, count):
        shape = [*self.shape(x)[:-1], count]
        begin = [0] * (len(shape) - 1) + [start]
        return self.op("SLICE", [x, self.ints(begin), self.ints(shape)], shape)

    def shared(self, key, shape, dtype, **fields):
        if key not in self.buffers:
            self.buffers[key] = self.g.buffer(bytes(math.prod(shape) * BITS[dtype] // 8))
        return self.g.tensor("", shape, dtype, buffer=self.buffers[key], **fields)

    def weights(self, role, key, shape):
        dtype, block = self.c.formats.get(role, ("FLOAT32", None))
        scales = quantized(np.ones(shape[0])) if dtype.startswith("INT") else None
        if block:
            blocks = [shape[0], shape[1] // block]
            scales = blockwise(self.shared((key, "scales"), blocks, "FLOAT16"), block)
        stored = self.shared(key, shape, dtype, quantization=scales)
        return self.op("DEQUANTIZE", [stored], dtype="FLOAT32") if dtype == "FLOAT16" else stored

    def dense(self, role, key, x, width):
        *rows, depth = self.shape(x)
        operands = [x, self.weights(role, key, [width, depth]), None]
        return self.op("FULLY_CONNECTED", operands, [*rows, width], keep_num_dims=True)

    def matmul(self, a, b, adjoint):
        shape = [*self.shape(a)[:-1], self.shape(b)[-2 if adjoint else -1]]
        return self.op("BATCH_MATMUL", [a, b], shape, adj_y=adjoint)

    def look_up(self):
        c = self.c
        ids = self.reshape(self.input("tokens", [c.batch, self.tokens], "INT32"), [-1])
        self.g.tensors[ids].shape = [c.batch * self.tokens]
        rows = self.weights("embedding", "table", [c.vocabulary, c.hidden])
        x = self.op("EMBEDDING_LOOKUP", [ids, rows], [c.batch * self.tokens, c.hidden], "FLOAT32")
        return self.reshape(x, [c.batch, self.tokens, c.hidden])

    def embed(self):
        c = self.c
        if c.embedding == "separate":
            return self.input("embeddings", [c.batch, self.tokens, c.hidden])
        if c.embedding == "features":
            return self.dense("other", "in", self.input("x", [c.batch, self.tokens, 10]), c.hidden)
        return self.look_up()

    def build(self):
        c, g = self.c, self.g
        x = self.embed()
        self.position = self.input("input_pos", [self.tokens], "INT32")
        self.rotation = self.input("cos", [1, 1, self.tokens, c.head_size])
        if c.learned_positions:
            rows = self.weights("embedding", "positions", [99, c.hidden])
            found = self.op("GATHER", [rows, self.position], [self.tokens, c.hidden])
            x = self.op("ADD", [x, found])
        for layer in range(c.layers):
            if c.pruned and layer == c.layers - 1:
                for i, new in enumerate(self.project(layer, x, has_query=False)):
                    self.cached(layer, new, i == 1)
                return
            x = self.op("ADD", [x, self.attention(layer, x)])
            x = self.op("ADD", [x, (self.mixture if c.experts else self.mlp)(layer, x)])
        if c.recurrent_state:
            state = self.input("state", [c.batch, c.mlp, c.hidden])
            last = self.op("MEAN", [x, self.ints([1])], [c.batch, 1, c.hidden], keep_dims=True)
            g.output(self.op("ADD", [state, last]))
        if c.returns_hidden:
            g.output(x)
        role, key = ("embedding", "table") if c.embedding == "tied" else ("head", "head")
        logits = self.dense(role, key, x, c.vocabulary)
        g.output(logits)
        if c.named:
            key = "decode" if self.tokens == 1 else f"prefill_{self.tokens}"
            g.signature(key, self.names, {"logits": logits})
        else:
            ends = (g.graph.inputs, g.graph.outputs)
            g.signature(f"s{g.index}", *({f"t{i}": i for i in side} for side in ends))

    def mlp(self, layer, x):
        wide = self.op("LOGISTIC", [self.dense("mlp", (layer, "up"), x, self.c.mlp)])
        return self.dense("mlp", (layer, "down"), wide, self.c.hidden)

    def mixture(self, layer, x):
        c = self.c
        routes = [c.batch, self.tokens, 2]
        operands = [x, self.input(f"shares{layer}", routes)]
        operands.append(self.input(f"routes{layer}", routes, "INT32"))
        for i, (rows, depth) in enumerate([(c.mlp, c.hidden)] * 2 + [(c.hidden, c.mlp)]):
            shape = [rows, 8, 1, depth // 2 if c.experts == "int4" else depth]
            dtype = "FLOAT32" if c.experts == "fp32" else "INT8"
            operands.append(self.shared((layer, "experts", i), shape, dtype))
            if c.experts != "fp32":
                blocks = depth // 16 if c.experts == "int4" else 1
                operands.append(self.shared((layer, "scales", i), [rows, 8, 1, blocks], "FLOAT32"))
        operands.append(self.shared((layer, "factors"), [1, 1, 1, 8], "FLOAT32"))
        options = {"num_experts": 8, "num_active_experts": 2, "weight_type": c.experts}
        options |= {"model_dim": c.hidden, "hidden_dim": c.mlp}
        return self.g.custom("moe", operands, self.shape(x), name="", options=options)

    def project(self, layer, x, has_query=True):
        """The queries, keys and values, each as [batch, heads, tokens, head size]."""
        c = self.c
        widths = [n * c.head_size for n in (c.heads[layer], c.kv_heads, c.kv_heads)]
        if c.shares_cache and layer > 0:
            widths = widths[:1]
        if not has_query:
            widths = widths[1:]
        if c.fused_qkv:
            fused = self.dense("attention", (layer, "qkv"), x, sum(widths))
            parts = [self.columns(fused, sum(widths[:i]), n) for i, n in enumerate(widths)]
        else:
            parts = [self.dense("attention", (layer, i), x, n) for i, n in enumerate(widths)]
        shapes = [[c.batch, self.tokens, n // c.head_size, c.head_size] for n in widths]
        parts = [self.transpose(y, [0, 2, 1, 3]) for y in map(self.reshape, parts, shapes)]
        return [self.op("MUL", [y, self.rotation]) for y in parts[:2]] + parts[2:]

    def cached(self, layer, new, is_values):
        """The parts to attend to, each as [batch, heads, positions, head size]."""
        c = self.c
        layout = "BHTD" if c.layout == "BHDT" and not is_values else c.layout
        order, axis = ["BHTD".index(letter) for letter in layout], layout.index("T")
        stored = self.transpose(new, order)
        shape = self.shape(stored)
        shape[axis] = c.contexts[layer]
        cache = self.input(f"kv_cache_{'v' if is_values else 'k'}_{layer}", shape)
        if c.update == "slice":
            cache = self.op("DYNAMIC_UPDATE_SLICE", [cache, stored, self.ints([0] * 4)])
        elif c.update == "concat":
            cache = self.concat([cache, stored], axis)
        elif c.update == "blend":
            slot = [n if i == axis else 1 for i, n in enumerate(shape)]
            cache = self.op("SELECT_V2", [self.input("slot", slot, "BOOL"), stored, cache], shape)
            self.g.tensors[cache].type = self.g.tensors[stored].type
        self.g.output(stored if c.update in ("split", "none") else cache)
        return [self.transpose(cache, order), *[new] * (c.update == "split")]

    def bias(self, length):
        if length not in self.masks and self.c.mask == "input":
            self.masks[length] = self.input(f"mask{length}", [1, 1, 1, length])
        elif length not in self.masks:
            rows = self.shared(("mask", length), [length, length], "FLOAT32")
            self.masks[length] = self.op("GATHER", [rows, self.columns(self.position, 0, 1)])
            self.g.tensors[self.masks[length]].shape = [1, length]
        return self.masks[length]

    def attend(self, query, keys, values, bias):
        c = self.c
        batch, heads, tokens, size = self.shape(query)
        if c.grouping == "fold":
            query = self.reshape(query, [batch, c.kv_heads, heads // c.kv_heads * tokens, size])
        else:
            copies = heads // c.kv_heads
            keys, values = ([self.concat([x] * copies, 1) for x in xs] for xs in (keys, values))
        scores = self.concat([self.matmul(query, part, True) for part in keys], 3)
        if bias is not None:
            scores = self.op("ADD", [scores, bias])
        weights, start, results = self.op("SOFTMAX", [scores], beta=1.0), 0, []
        for part in values:
            count = self.shape(part)[2]
            results.append(self.matmul(self.columns(weights, start, count), part, False))
            start += count
        result = results[0] if len(results) == 1 else self.op("ADD", results)
        return self.reshape(result, [batch, heads, tokens, size])

    def attend_in_composite(self, query, keys, values, bias):
        inner = _Pass(self.c, self.g.subgraph(""), self.tokens, self.buffers)
        operands = [query, *keys, *values, bias]
        q, k, v, mask = (inner.g.input("", self.shape(x)) for x in operands)
        inner.g.output(inner.attend(q, [k], [v], mask))
        options = table(
            "StableHLOCompositeOptions",
            name="x",
            decomposition_subgraph_index=inner.g.index,
            composite_attributes=[0, 0, 1, 0, 0, 36, 1],  # an empty map
        )
        return self.op("STABLEHLO_COMPOSITE", operands, options=options)

    def attention(self, layer, x):
        c = self.c
        query, *new = self.project(layer, x)
        if new:
            self.cache = [self.cached(layer, y, i == 1) for i, y in enumerate(new)]
        keys, values = self.cache
        length = sum(self.shape(part)[2] for part in keys)
        bias = None if c.mask == "none" else self.bias(length)
        attend = self.attend_in_composite if c.composite else self.attend
        result = self.transpose(attend(query, keys, values, bias), [0, 2, 1, 3])
        flat = self.reshape(result, [c.batch, self.tokens, c.heads[layer] * c.head_size])
        return self.dense("attention", (layer, "out"), flat, c.hidden)
