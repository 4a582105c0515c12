"""The command line. Each command is a module with `add_arguments(parser)` and `run(args)`."""

import argparse
import io
import os
import sys
from collections.abc import Sequence

from .. import __version__
from .._errors import ModelError, ProfileError
from .common import UsageError, report_failure

COMMANDS = {
    "summary": "one screen: inputs, outputs, size, cost and findings (the default)",
    "cost": "count MACs and parameters",
    "dump": "print the whole model",
    "html": "write a page with the graph and tables, which opens offline",
    "serve": "serve that page, and follow the file as it changes",
    "size": "show why the file is this large, and what could be saved",
    "check": "list what is wrong with models, and whether they will run on a target",
    "memory": "estimate the RAM that activations need, and show its peak",
    "profile": "time each op, here or from a device's log, beside its MACs and bytes",
    "weights": "show statistics of the weights, and warn of NaN, dead channels and bad scales",
    "metadata": "show what the inputs and outputs mean, and every metadata entry",
    "extract": "write out the weights, packed files and members",
    "diff": "show what changed between two models",
}


def _names_a_model(argv: list[str]) -> bool:
    """A bare word before further arguments is more likely a mistyped command."""
    return not argv[0].isalpha() or len(argv) == 1 or os.path.exists(argv[0])


def _parse(argv: list[str]) -> argparse.Namespace:
    if argv and argv[0] not in (*COMMANDS, "-h", "--help", "--version") and _names_a_model(argv):
        argv = ["summary", *argv]
    parser = argparse.ArgumentParser(
        prog="tflite-analyzer",
        description="What is in a .tflite model, what it costs and whether it will run. "
        "`tflite-analyzer MODEL` is short for `tflite-analyzer summary MODEL`.",
        epilog="Exit status: 0 fine, 1 errors or differences found, 2 bad input or usage.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, purpose in COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=f"{name}: {purpose}.")
        if argv[:1] == [name]:  # start-up time counts, so the others are not even imported
            module = __import__(name, globals(), level=1)
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser.parse_args(argv or ["--help"])


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    args = _parse(list(sys.argv[1:] if argv is None else argv))
    try:
        status: int = args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:
        _discard_output()
        return 0
    except KeyboardInterrupt:
        return 130
    except (ModelError, ProfileError, UsageError, OSError, MemoryError) as error:
        report_failure(error)
        try:
            sys.stdout.flush()
        except OSError:
            _discard_output()
        return 2
    return status


def _discard_output() -> None:
    """Python flushes standard output again as it exits, and would report the failure."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
