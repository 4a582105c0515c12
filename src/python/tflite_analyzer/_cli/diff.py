from __future__ import annotations

import argparse
from functools import partial

from .._base.streams import typed_name
from .._model import open_bundle
from .._model.comparison import comparing
from .._screens.diff import format_diff
from .._sources.urls import shown_name
from .answer import present
from .common import UsageError, add_json_argument, open_input
from .quantities import percentage


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Exit status: 0 no differences, 1 differences or unread constants, 2 bad input. "
        "With --max-growth, 1 only for growth past it."
    )
    for name in ("old", "new"):
        parser.add_argument(
            name, metavar=name.upper(), help="a file, a URL, or - for standard input"
        )
    parser.add_argument("--weights", action="store_true", help="compare the weights' values too")
    parser.add_argument(
        "--member",
        metavar="NAME",
        type=typed_name,
        action="append",
        help="which model of the containers, by name or position; twice for OLD and then NEW",
    )
    parser.add_argument(
        "--max-growth",
        metavar="PERCENT",
        type=percentage,
        help="fail only if the size, the MACs or the arena grow by more than this, such as 5%%",
    )
    parser.add_argument(
        "--format",
        choices=("txt", "markdown"),
        help="txt is the default; markdown is a short comment for a pull request",
    )
    add_json_argument(parser)


def run(args: argparse.Namespace) -> int:
    members = args.member or [None]
    if len(members) > 2:
        raise UsageError("Give --member once for both files, or twice: for OLD and then NEW.")
    if args.old == args.new == "-":
        raise UsageError("Only one of OLD and NEW can come from standard input.")
    if args.json and args.format:
        raise UsageError("Give either --json or --format.")
    windows = [open_input(args.old), open_input(args.new)]
    if len(members) == 1:
        plain = [window.is_model for window in windows]
        members = [None if is_plain and not all(plain) else members[0] for is_plain in plain]
    old, new = (open_bundle(w, member or None) for w, member in zip(windows, members, strict=True))
    with comparing(old, new, args.weights, args.max_growth) as answer:
        if args.format != "markdown":
            return present(args, answer, format_diff)
        from .._screens.markdown import format_markdown_diff

        show = partial(format_markdown_diff, old=shown_name(args.old), new=shown_name(args.new))
        return present(args, answer, show)
