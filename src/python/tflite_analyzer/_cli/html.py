import argparse

from .._html import render_page
from .common import add_model_argument, open_input, open_output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_argument(parser)
    parser.add_argument("output", metavar="OUT.html", help="a file, or - for standard output")


def run(args: argparse.Namespace) -> int:
    with open_output(args.output, args.model) as output:
        output.write(render_page(open_input(args.model), args.member).encode())
    return 0
