from __future__ import annotations

import argparse
from typing import TYPE_CHECKING, cast

from .._api.diff import about_both, diff_models, diff_whole
from .._base.streams import typed_name
from .._model.opened import load_window
from .._screens.diff import format_diff, is_past_budget
from .._sources.window import has_model_identifier
from .answer import present
from .common import UsageError, add_json_argument, open_input
from .quantities import percentage

if TYPE_CHECKING:
    from .._answers.bundle import BundleDiff


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Exit status: 0 no differences, 1 differences or unread constants, 2 bad input. "
        "With --max-growth, 1 only for growth past it."
    )
    for name in ("old", "new"):
        parser.add_argument(name, metavar=name.upper(), help="a file, or - for standard input")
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
    growth = None
    if args.max_growth is not None:
        from .._budgets.growth import read_growth

        growth = read_growth(args.max_growth)
    windows = [open_input(args.old), open_input(args.new)]
    if not args.member and (whole := diff_whole(windows[0], windows[1], args.weights, growth)):
        return _present(args, whole)
    if len(members) == 1:
        plain = [has_model_identifier(window.data) for window in windows]
        members = [None if is_plain and not all(plain) else members[0] for is_plain in plain]
    old, new = (load_window(w, member or None) for w, member in zip(windows, members, strict=True))
    if growth is not None or args.format == "markdown":
        return _present(args, cast("BundleDiff", diff_models(old, new, args.weights, growth)))
    with about_both(old, new):
        return present(args, old.core.diff(new.core, args.weights), format_diff)


def _present(args: argparse.Namespace, data: BundleDiff) -> int:
    from .._screens.bundle import format_bundle_diff
    from .._screens.markdown import format_markdown_diff
    from .bundle import present_data

    def show(data: BundleDiff) -> str:
        if args.format == "markdown":
            return format_markdown_diff(data, args.old, args.new)
        return format_bundle_diff(data) if "members" in data else format_diff(data)

    present_data(args, data, show)
    if "budgets" in data:
        return int(is_past_budget(data))
    return int(data["differs"] or not data["is_complete"])
