import argparse

from .._diff import diff
from .._screens.diff import format_diff
from .common import UsageError, add_json_argument, open_model, print_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for name in ("old", "new"):
        parser.add_argument(name, metavar=name.upper(), help="a file, or - for standard input")
    parser.add_argument("--weights", action="store_true", help="compare the weights' values too")
    parser.add_argument(
        "--member",
        metavar="NAME",
        action="append",
        help="which model of the containers, by name or position; twice for OLD and then NEW",
    )
    add_json_argument(parser)


def run(args: argparse.Namespace) -> int:
    members = args.member or [None]
    if len(members) > 2:
        raise UsageError("Give --member once for both files, or twice: for OLD and then NEW.")
    if args.old == args.new == "-":
        raise UsageError("Only one of OLD and NEW can come from standard input.")
    old, new = open_model(args.old, members[0] or None), open_model(args.new, members[-1] or None)
    data = diff(old, new, args.weights)
    if args.json:
        print_json(data)
    else:
        print(format_diff(data), end="")
    return int(data["differs"])
