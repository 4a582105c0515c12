import argparse
import json

from .._base.data import for_json
from .._fix.answer import fix
from .._model.check import Request, check_model, read_limits
from .._model.targets import require_fixable
from .._runtime.defaults import TIMEOUT
from .._screens.check import check_lines
from .._screens.fix import format_fix
from .answer import add_shaped_arguments
from .common import (
    UsageError,
    add_target_argument,
    input_file,
    open_model,
    print_answer,
    read_targets,
)
from .input_shape import resized


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_shaped_arguments(parser)
    add = parser.add_argument
    add("output", metavar="OUT", help="the file to write; a .cc, .cpp, .c or .h gets a C array")
    add_target_argument(parser)
    add("--inexact", action="store_true", help="also allow rewrites that change rounding")
    add(
        "--inputs",
        metavar="FILE",
        type=input_file,
        help="compare both models on these, not on random ones: a .npz by name, or a .npy",
    )
    add(
        "--timeout",
        type=float,
        default=TIMEOUT,
        metavar="SECONDS",
        help=f"the longest that one run may take (default: {TIMEOUT})",
    )


def run(args: argparse.Namespace) -> int:
    if not args.target:
        raise UsageError("Say where the model is to run, as with --target gpu or --target micro.")
    if args.output == "-":
        raise UsageError("OUT needs to be a file, since the report goes to standard output.")
    targets = read_targets(args.target)
    try:
        require_fixable(targets)  # before a bundle is refused for its several models
    except ValueError as error:
        raise UsageError(str(error)) from None
    model = resized(open_model(args.model, args.member), args.input_shape)
    answer, result = fix(
        model, args.output, targets, inexact=args.inexact, inputs=args.inputs, timeout=args.timeout
    )
    if args.json:
        print_answer(json.dumps(for_json(answer), indent=2))
    else:
        remaining = []
        if any(each["severity"] != "note" for each in answer["remaining"]["findings"]):
            check = check_model(result, Request(targets, read_limits(None, None, None), None))
            remaining = check_lines(check.in_brief())
        print_answer(format_fix(answer, args.output, remaining), end="")
    return 1 if answer["has_errors"] else 0
