"""Writes large models for run.py: stacks of gated feed-forward blocks with int8 weights.

All of them together take 10 GB of disk. Making `heavy` takes several times its size in memory.
"""

import argparse
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from support.builder import GraphBuilder, quantized

OPS_PER_BLOCK = 10
BLOCKS_PER_STAGE = 100
EXPANSION = 4
TOKENS = 8


class Recipe(NamedTuple):
    ops: int
    width: int
    by_offset: bool = False
    zeros: bool = False


RECIPES = {
    "small": Recipe(100, 16),
    "deep10k": Recipe(10_000, 8),
    "deep100k": Recipe(100_000, 8),
    "deep400k": Recipe(400_000, 8),  # more tables than FlatBuffers' verifier allows by default
    "heavy": Recipe(300, 2048),  # 1.5 GB inside the FlatBuffer
    "huge": Recipe(250, 4096, by_offset=True),  # 5 GB after it
    "zeros": Recipe(150, 4096, by_offset=True, zeros=True),  # 3 GB, as an untrained export has
}


def make(recipe: Recipe) -> GraphBuilder:
    g, width = GraphBuilder(), recipe.width
    random = np.random.RandomState(0)
    # Every matrix is a window on one pool of noise, so that 5 GB of them need little memory.
    shifts = 1 << 16
    pool = random.randint(-127, 128, EXPANSION * width * width + shifts, np.int8)
    if recipe.zeros:
        pool[:] = 0

    def dense(name: str, x: int, units: int) -> int:
        depth = g.tensors[x].shape[-1]
        values = pool[random.randint(shifts) :][: units * depth].reshape(units, depth)
        scales = quantized(random.uniform(0.5, 1.5, units) / (127 * depth**0.5))
        inputs = [x, g.constant(f"{name}/kernel", values, quantization=scales), None]
        shape = [1, TOKENS, units]
        return g.op("FULLY_CONNECTED", inputs, shape, name=name, version=12, keep_num_dims=True)

    def block(name: str, x: int) -> int:
        gain = g.constant(f"{name}/norm/gain", random.uniform(0.5, 2, width).astype(np.float32))
        y = g.op("L2_NORMALIZATION", [x], name=f"{name}/norm/unit")
        y = g.op("MUL", [y, gain], name=f"{name}/norm/scaled", fused_activation_function="NONE")
        gate = dense(f"{name}/feed_forward/gate", y, EXPANSION * width)
        sigmoid = g.op("LOGISTIC", [gate], name=f"{name}/feed_forward/sigmoid")
        gate = g.op("MUL", [gate, sigmoid], name=f"{name}/feed_forward/swish")
        y = dense(f"{name}/feed_forward/up", y, EXPANSION * width)
        y = g.op("MUL", [gate, y], name=f"{name}/feed_forward/gated")
        y = dense(f"{name}/feed_forward/down", y, width)
        y = g.op("TANH", [y], name=f"{name}/soft_cap")
        return g.op("ADD", [x, y], name=f"{name}/sum", fused_activation_function="NONE")

    x = g.input("tokens", [1, TOKENS, width])
    for index in range(recipe.ops // OPS_PER_BLOCK):
        x = block(f"model/stage_{index // BLOCKS_PER_STAGE}/block_{index}", x)
    g.output(x)
    g.signature()
    return g


def recurrent(ops: int, is_unrolled: bool) -> GraphBuilder:
    """Steps of five ops, for growth.py.

    In an unrolled network every step reads one matrix and the input. In a chain it has its own
    matrix, and reads only the step before.
    """
    g, random, width = GraphBuilder(), np.random.RandomState(0), 8
    grid = quantized(1 / 16)
    start = state = g.input("x", [1, width])
    for step in range(ops // 5):
        if not (step and is_unrolled):
            values = random.uniform(-0.3, 0.3, (width, width)).astype(np.float32)
            kernel = g.constant(f"step_{step}/kernel", values)
        x = start if is_unrolled else state
        x = g.op("QUANTIZE", [x], dtype="INT8", name=f"step_{step}/int8", quantization=grid)
        x = g.op("DEQUANTIZE", [x], dtype="FLOAT32", name=f"step_{step}/float", version=2)
        y = g.op("FULLY_CONNECTED", [state, kernel, None], name=f"step_{step}/dense")
        y = g.op("ADD", [y, x], name=f"step_{step}/sum")
        state = g.op("TANH", [y], name=f"step_{step}/state")
    g.output(state)
    g.signature(outputs={"state": state})
    return g


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to write the models")
    parser.add_argument("--only", nargs="+", choices=RECIPES, default=list(RECIPES))
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    for name in args.only:
        path, partial = args.folder / f"{name}.tflite", args.folder / f"{name}.partial"
        with partial.open("wb") as file:
            make(RECIPES[name]).write(file, RECIPES[name].by_offset)
        partial.replace(path)
        print(f"{path}: {path.stat().st_size:,} bytes", flush=True)


if __name__ == "__main__":
    main()
