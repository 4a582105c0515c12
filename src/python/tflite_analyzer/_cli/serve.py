import argparse

from .._base.streams import standard_input
from .._page.server import serve
from .._sources.snapshots import snapshots
from .page import add_page_arguments, make_page


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_page_arguments(parser)
    parser.add_argument("--host", default="localhost", help="where to listen (default: localhost)")
    parser.add_argument("--port", type=int, default=8080, help="0 for any free one (default: 8080)")


def run(args: argparse.Namespace) -> int:
    current = snapshots(standard_input() if args.model == "-" else args.model)
    serve(lambda: make_page(current(), args), args.host, args.port)
    return 0
