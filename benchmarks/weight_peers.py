"""What `weights` is measured against: the speed of memory, and the same statistics in numpy."""

import mmap
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from tflite_analyzer import load

WORDS_PER_TASK = 1 << 20


def read(path: str) -> int:
    """Maps the file, as we do, and ORs its words together on all cores, without the GIL."""
    with open(path, "rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    words = np.frombuffer(data, np.uint64, len(data) // 8)
    parts = [words[i : i + WORDS_PER_TASK] for i in range(0, len(words), WORDS_PER_TASK)]
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        return int(np.bitwise_or.reduce(list(threads.map(np.bitwise_or.reduce, parts))))


def with_numpy(path: str) -> list[tuple[object, ...]]:
    """In float32, and with our own quick dequantizing: both favour numpy."""
    rows: list[tuple[object, ...]] = []
    for graph in load(path).subgraphs:
        for tensor in graph.tensors:
            if not tensor.is_constant:
                continue
            stored = tensor.numpy()
            if not stored.size or stored.dtype.kind not in "iuf":
                continue
            real = tensor.numpy(dequantize=True)
            counts = map(np.count_nonzero, (real == 0, np.isnan(real), np.isinf(real)))
            span = (stored.min(), stored.max()) if tensor.quantization else ()
            rows.append((real.min(), real.max(), real.mean(), real.std(), *counts, *span))
    return rows
