"""Times tflite-analyzer and its peers on a folder of models, and prints a Markdown table.

Every call runs in a new process, ours and the peer's in turn, with imports excluded. A time is the
best of the repeats. Memory is the peak of private (not file-backed) memory that the call adds,
result included, sampled in a run of its own so that sampling slows no timed run. A cold case
drops the file from the page cache before each call, and shows the most that one read from the disk.
The exit status is 1 if tflite-analyzer itself failed.
"""

import argparse
import math
import os
import platform
import shutil
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

from cases import CASES, HEADLINE, REAL_CASES, REAL_MODELS, Case
from measure import EXAMPLE, ToolFailed, run_command, run_tool

CORPUS = Path(os.environ.get("TFLITE_ANALYZER_SHARED") or EXAMPLE.parents[2] / "shared")
START_UP = "start-up"
START_UP_RUNS_PER_REPEAT = 4  # they are short and noisy
COLUMNS = ["Model", "Case", "Ours", "Peer", "Speed-up", "Our memory", "Peer's memory"]
COLUMNS += ["We read", "Peer reads"]


@dataclass
class Result:
    seconds: float = math.inf
    memory: int | None = None
    read: int | None = None
    problem: str | None = None

    def time_cell(self) -> str:
        return self.problem or f"{self.seconds * 1000:,.2f} ms"

    def size_cell(self, size: int | None) -> str:
        return "-" if self.problem or size is None else f"{size / 1e6:,.1f} MB"


def compare(case: Case, model: Path, args: argparse.Namespace) -> tuple[Result, Result]:
    ours, peer = Result(), Result(problem=None if case.peer else "-")
    pythons = {None: sys.executable, **dict(args.python)}
    for watch_memory in [True] + [False] * args.repeat:
        for tool, result in (case.ours, ours), (case.peer, peer):
            if tool is None or result.problem:
                continue
            if tool.python not in pythons:
                result.problem = f"needs --python {tool.python}=PATH"
                continue
            try:
                run = run_tool(
                    pythons[tool.python],
                    tool,
                    model,
                    case.from_bytes,
                    args.timeout,
                    watch_memory,
                    args.warm and not watch_memory,
                    case.cold,
                )
            except ToolFailed as failure:
                result.problem = f"failed: {failure}"
                continue
            if watch_memory:
                result.memory = run.memory
            else:
                result.seconds = min(result.seconds, run.seconds)
            if run.read is not None:
                result.read = max(result.read or 0, run.read)
    return ours, peer


def print_row(cells: list[str]) -> None:
    print("|", " | ".join(cell.replace("|", r"\|") for cell in cells), "|", flush=True)


def cases_of(model: Path, args: argparse.Namespace) -> list[str]:
    if args.headline:
        return [name for name in HEADLINE.get(model.stem, ()) if name in args.cases]
    known = CASES if model.parent == args.folder else REAL_CASES
    return [name for name in args.cases if name in known]


def print_table(models: list[Path], args: argparse.Namespace) -> bool:
    """Returns whether all of our own runs worked."""
    print_row(COLUMNS)
    print_row(["---"] * 2 + ["---:"] * (len(COLUMNS) - 2))
    worked = True
    for model in models:
        for name in cases_of(model, args):
            ours, peer = compare(CASES[name], model, args)
            ratio = "-" if ours.problem or peer.problem else f"{peer.seconds / ours.seconds:,.1f}x"
            times = [ours.time_cell(), peer.time_cell(), ratio]
            memory = [each.size_cell(each.memory) for each in (ours, peer)]
            read = [each.size_cell(each.read) for each in (ours, peer)]
            print_row([model.stem, name, *times, *memory, *read])
            worked &= not ours.problem
    print()
    return worked


def print_start_up(repeat: int) -> None:
    folders = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    script = shutil.which("tflite-analyzer", path=folders)
    if script is None:
        raise ToolFailed("the tflite-analyzer command is not installed")
    commands = [script, "dump", str(EXAMPLE)], [sys.executable, "-c", "pass"]
    runs = [list(map(run_command, commands)) for _ in range(repeat * START_UP_RUNS_PER_REPEAT)]
    ours, bare = map(min, zip(*runs, strict=True))
    print(
        f"Start-up: `tflite-analyzer dump {EXAMPLE.name}` takes {ours * 1000:.1f} ms, "
        f"{ours / bare:.1f} times the {bare * 1000:.1f} ms of `python -c pass`."
    )


def named_python(text: str) -> tuple[str, str]:
    name, _, path = text.partition("=")
    if not shutil.which(path):
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=PATH with the path of a Python")
    return name, path


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add, names = parser.add_argument, [*CASES, START_UP]
    add("folder", type=Path, help="a folder of .tflite files, such as make_models.py writes")
    add("--only", nargs="+", metavar="NAME", help="models to run, without their suffix")
    add("--cases", nargs="+", choices=names, default=names, help="cases to run (default: all)")
    add("--headline", action="store_true", help="run only the main rows, in a few minutes")
    add("--repeat", type=int, default=5, help="timed runs of each tool (default: 5)")
    add("--warm", action="store_true", help="time the second call on a model, not the first")
    add("--timeout", type=float, default=120, help="seconds allowed for a run (default: 120)")
    add(
        "--python",
        type=named_python,
        action="append",
        default=[],
        metavar="NAME=PATH",
        help="the interpreter of a peer that is installed elsewhere",
    )
    args = parser.parse_args()
    if args.cases is names and not Path("/proc/self/io").exists():
        args.cases = [name for name in names if name == START_UP or not CASES[name].cold]

    found = {p.stem: p for p in sorted(args.folder.glob("*")) if p.suffix.lower() == ".tflite"}
    if not found:
        parser.error(f"no .tflite files in {args.folder}")
    for name in REAL_MODELS:
        if (path := CORPUS / "models" / f"{name}.tflite").is_file():
            found.setdefault(name, path)
    if missing := [name for name in args.only or [] if name not in found]:
        parser.error(f"no model named {', '.join(missing)} in {args.folder}")
    if args.repeat < 1:
        parser.error("--repeat must be at least 1")

    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    print(f"{machine}, Python {platform.python_version()}, best of {args.repeat}.\n")
    worked = args.cases == [START_UP] or print_table([found[n] for n in args.only or found], args)
    if START_UP in args.cases:
        try:
            print_start_up(args.repeat)
        except ToolFailed as failure:
            print(f"Start-up failed: {failure}")
            worked = False
    return 0 if worked else 1


if __name__ == "__main__":
    sys.exit(main())
