"""Times every command on a small and a large model, and prints how much longer the large one takes.

A command runs whole, with its screen or file, in a new process and with imports excluded. `serve`
is left out, since it makes the same page as `html`. The exit status is 1 if a command failed.

`profile` and `activations` run on networks that this script builds. Their times are the
processor's: ours is that of the command's process, and LiteRT's that of its children, with their
start-up and their replies.
"""

import argparse
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from cases import Tool
from make_models import recurrent
from measure import ToolFailed, run_tool
from run import print_row

COMMANDS = [
    "summary {model}",
    *(f"dump {{model}} --format {name}" for name in ("txt", "listing", "json", "mlir")),
    "html {model} {folder}/page.html",
    "check {model} --target litert --target micro --target xnnpack --target gpu",
    *(f"check {{model}} --target {name}" for name in ("gpu:mldrift", "ethos-u55-128", "all")),
    "check {model} --target micro:cmsis-nn --arena 65536",
    "check {model} --target all --json",
    *(f"{name} {{model}}" for name in ("size", "cost", "memory", "weights", "metadata")),
    "memory {model} --target litert",
    "diff {model} {model} --weights",
    "extract {model} {folder}/out",
]
LIVE_COMMANDS = [
    "profile {model} --runs 1 --warmup 0",
    "activations {model}",
    "activations {model} --against {model}",
]
TIMEOUT = 600
SETUP = """
import tempfile
from tflite_analyzer._cli import main

folders = []  # removed at exit, when the clock has stopped

def run(line, model):
    folders.append(tempfile.TemporaryDirectory())
    if main([word.format(model=model, folder=folders[-1].name) for word in line.split()]) == 2:
        raise SystemExit(2)
"""
API_SETUP = """
import tflite_analyzer as tfa

def doubled(model):
    shapes = [each.shape for each in model.subgraphs[0].inputs]
    return model.with_input_shapes({i: [2 * n, *rest] for i, (n, *rest) in enumerate(shapes)})
"""


def tools_of(lines: list[str]) -> dict[str, Tool]:
    """By a row's name, whose first word is for --only."""
    return {
        " ".join(w for w in line.split() if "{" not in w): Tool(SETUP, f"run({line!r}, model)")
        for line in lines
    }


TOOLS = tools_of(COMMANDS) | {
    "with_input_shapes and its summary": Tool(API_SETUP, "doubled(tfa.load(model)).summary()"),
    "op_table": Tool(API_SETUP, "tfa.load(model).op_table()"),
}


def growth_cells(rounds: Iterable[list[float]]) -> list[str]:
    small, large = map(min, zip(*rounds, strict=True))
    times = [f"{seconds * 1e3:,.1f} ms" for seconds in (small, large)]
    return [*times, f"{large / small:.1f}x" if small else "-"]


def print_rows(tools: dict[str, Tool], models: list[Path], repeat: int, is_live: bool) -> bool:
    """Returns whether every command worked."""
    clocks = {"": "seconds"}
    if is_live:
        clocks = {": ours": "own_processor_seconds", ": LiteRT": "child_processor_seconds"}
    print_row(["Command", *(model.stem for model in models), "Growth"])
    print_row(["---"] + ["---:"] * 3)
    worked = True
    for name, tool in tools.items():
        try:
            rounds = [
                [run_tool(sys.executable, tool, m, False, TIMEOUT, False) for m in models]
                for _ in range(repeat)
            ]
        except ToolFailed as error:
            worked = False
            print_row([name, str(error), "-", "-"])
            continue
        for label, clock in clocks.items():
            times = ([getattr(run, clock) for run in runs] for runs in rounds)
            print_row([name + label, *growth_cells(times)])
    print()
    return worked


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("models", nargs="*", type=Path, metavar="MODEL", help="small, then large")
    add("--only", nargs="+", metavar="COMMAND", help="default: all")
    add("--skip", nargs="+", metavar="COMMAND", default=[])
    add("--ops", nargs=2, type=int, default=[2000, 20000], help="in the networks that it builds")
    add("--repeat", type=int, default=3, help="timed runs of each (default: 3)")
    args = parser.parse_args()

    def chosen(tools: dict[str, Tool]) -> dict[str, Tool]:
        words = set(args.only or (name.split()[0] for name in tools)) - set(args.skip)
        return {name: tool for name, tool in tools.items() if name.split()[0] in words}

    worked = True
    if tools := chosen(TOOLS):
        if len(args.models) != 2:
            parser.error("give a small and a large model, or --only profile activations")
        worked = print_rows(tools, args.models, args.repeat, is_live=False)
    if tools := chosen(tools_of(LIVE_COMMANDS)):
        with tempfile.TemporaryDirectory() as folder:
            for kind in "chain", "unrolled":
                models = [Path(folder, f"{kind}{ops}.tflite") for ops in args.ops]
                for ops, path in zip(args.ops, models, strict=True):
                    path.write_bytes(recurrent(ops, is_unrolled=kind == "unrolled").build())
                worked &= print_rows(tools, models, args.repeat, is_live=True)
    return 0 if worked else 1


if __name__ == "__main__":
    sys.exit(main())
