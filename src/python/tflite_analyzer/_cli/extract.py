import argparse
import os

from .._base.errors import printable
from .._base.layout import counted
from .._extract.writer import INDEX, extract
from .common import UsageError, add_model_argument, open_input, print_answer, print_note
from .progress import progress

_MAX_SHOWN = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_argument(parser)
    parser.add_argument("directory", metavar="DIR", help="where to write; made if it is missing")
    parser.add_argument(
        "--dequantize", action="store_true", help="write quantized weights as their real values"
    )


def run(args: argparse.Namespace) -> int:
    if args.directory in ("", "-"):
        raise UsageError("extract writes several files. Name a folder for them.")
    window = open_input(args.model)
    with progress() as track:
        files, problems = extract(
            window, args.directory, member=args.member, dequantize=args.dequantize, track=track
        )
    for problem in problems[:_MAX_SHOWN]:
        print_note(problem)
    index = printable(os.path.join(args.directory, INDEX))
    failed = f"; {len(problems):,} could not be read" if problems else ""
    print_answer(f"Wrote {counted(files, 'file')}{failed}. See {index}")
    return 1 if problems else 0
