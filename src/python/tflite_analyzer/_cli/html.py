import argparse

from .common import open_input, open_output
from .page import add_page_arguments, make_page

_PIECE = 1 << 16  # characters to encode at once, which spares a copy of the whole page


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_page_arguments(parser)
    parser.add_argument("output", metavar="OUT.html", help="a file, or - for standard output")


def run(args: argparse.Namespace) -> int:
    window = open_input(args.model)
    with open_output(args.output) as output:
        page = make_page(window, args)
        for start in range(0, len(page), _PIECE):
            output.write(page[start : start + _PIECE].encode())
    return 0
