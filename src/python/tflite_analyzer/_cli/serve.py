import argparse
import sys

from .._html import render_page
from .._server import serve, snapshots
from .common import add_model_argument


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_argument(parser)
    parser.add_argument("--host", default="localhost", help="where to listen (default: localhost)")
    parser.add_argument("--port", type=int, default=8080, help="0 for any free one (default: 8080)")


def run(args: argparse.Namespace) -> int:
    current = snapshots(sys.stdin.buffer if args.model == "-" else args.model)
    serve(lambda: render_page(current(), args.member), args.host, args.port)
    return 0
