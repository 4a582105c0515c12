"""The command line. Each command is a module with `add_arguments(parser)` and `run(args)`."""

import argparse
import io
import os
import sys
from collections.abc import Sequence

from .. import __version__
from .._base.errors import ModelError, ProfileError, printable
from .._base.files import protecting_inputs
from .._base.interrupt import exiting_at_once
from .._base.streams import flush_or_discard, stand_in_for_closed
from .._sources.urls import shown_name, watching_downloads
from .common import UsageError, discard_output, report_failure
from .progress import download_progress

COMMANDS = {
    "summary": "one screen: inputs, outputs, size, cost and findings (the default)",
    "cost": "count MACs and parameters",
    "dump": "print the whole model",
    "html": "write a page with the graph and tables, which opens offline",
    "serve": "serve that page, and follow the file as it changes",
    "size": "show why the file is this large, and what could be saved",
    "check": "list what is wrong with models, and whether they will run on a target",
    "fix": "rewrite a model so that it runs on a target, and prove the result",
    "edit": "write a model with other input shapes, types or layout, or only a part of it",
    "memory": "give the arena that TFLite Micro needs, and show its peak",
    "profile": "time each op, here or from a device's log, beside its MACs and bytes",
    "activations": "run the model, and find the op that overflows, makes NaN or loses accuracy",
    "weights": "show statistics of the weights, and warn of NaN, dead channels and bad scales",
    "metadata": "show what the inputs and outputs mean, and every metadata entry",
    "extract": "write out the weights, packed files and members",
    "diff": "show what changed between two models",
}


def _with_command(argv: list[str]) -> list[str]:
    """`argv` with its command first, if it has one or begins with a model."""
    if not argv:
        return ["--help"]
    first = argv[0]
    if first in (*COMMANDS, "-h", "--help", "--version"):
        return argv
    if first.isalpha() and not os.path.exists(first):  # a bare word is meant as a command
        return [*argv[1:2], "--help"] if first == "help" else argv
    return ["summary", *argv]


def _unknown_command(word: str) -> str:
    from difflib import get_close_matches

    problem = f"{word!r} is neither a file nor a command: {', '.join(COMMANDS)}"
    close = get_close_matches(word.lower(), [*COMMANDS, "--version"], 1, 0.7)
    return f"{problem}. Did you mean {close[0]}?" if close else problem


def _hint(command: str, stray: str) -> str | None:
    """Where an option of another command belongs."""
    budgets = ("--max-size", "--max-macs", "--quantization")
    if stray in ("--target", "--strict", "--arena", "--resolver", *budgets):
        return f"{stray} goes with `tflite-analyzer check MODEL`."
    if stray == "--max-growth":
        return f"{stray} goes with `tflite-analyzer diff OLD NEW`."
    if (command, stray) == ("dump", "--json"):
        return "Use --format json."
    return None


def _parse(argv: list[str]) -> argparse.Namespace:
    given, argv = argv, _with_command(argv)
    parser = argparse.ArgumentParser(
        prog="tflite-analyzer",
        description="What is in a .tflite model, what it costs and whether it will run. "
        "`tflite-analyzer MODEL` is short for `tflite-analyzer summary MODEL`.",
        epilog="`tflite-analyzer COMMAND --help` shows a command's options. "
        "Exit status: 0 fine, 1 check found errors, fix left some, diff found differences or "
        "extract skipped something, 2 bad input or usage.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, purpose in COMMANDS.items():
        command = commands.add_parser(
            name,
            help=purpose,
            description=f"{purpose[0].upper()}{purpose[1:]}.",
            allow_abbrev=False,
        )
        if argv[:1] == [name]:  # start-up time counts, so the others are not even imported
            module = __import__(name, globals(), level=1)
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    if argv[0].isalpha() and argv[0] not in COMMANDS:
        parser.error(_unknown_command(argv[0]))
    args, extra = parser.parse_known_args(argv)
    if extra:
        problem = f"unrecognized arguments: {printable(' '.join(map(shown_name, extra)))}"
        late = [word for word in given if word in COMMANDS and given[0] not in COMMANDS]
        if late:
            problem = f"the command comes first: tflite-analyzer {late[0]} MODEL"
        elif hint := _hint(argv[0], extra[0].partition("=")[0]):
            problem += f". {hint}"
        commands.choices[argv[0]].error(problem)
    return args


def main(argv: Sequence[str] | None = None) -> int:
    if argv is not None:  # the process is the caller's
        return _run(list(argv))
    with exiting_at_once():
        return _run(sys.argv[1:])


def _run(words: list[str]) -> int:
    if os.name == "nt":
        from .windows import expand_wildcards, report_broken_pipes

        words = expand_wildcards(words)
        report_broken_pipes()
    stand_in_for_closed()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    status = 0
    try:
        with protecting_inputs(), watching_downloads(download_progress):
            args = _parse(words)
            status = args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:
        discard_output()
    except KeyboardInterrupt:
        return 130
    except (ModelError, ProfileError, UsageError, OSError, MemoryError) as error:
        report_failure(error)
        return 2
    finally:
        flush_or_discard(sys.stdout)
        flush_or_discard(sys.stderr)
    return status
