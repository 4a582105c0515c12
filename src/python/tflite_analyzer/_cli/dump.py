import argparse

from .._analyzer import DUMP_FORMATS
from .._errors import about
from .common import UsageError, add_model_argument, add_target_argument, open_model, open_output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_argument(parser)
    parser.add_argument("--format", choices=DUMP_FORMATS, default="txt", help="default: txt")
    parser.add_argument(
        "--full-constants", action="store_true", help="with mlir, write out large constants too"
    )
    add_target_argument(parser)
    parser.add_argument("-o", "--output", metavar="FILE", help="write to FILE")


def run(args: argparse.Namespace) -> int:
    if args.full_constants and args.format != "mlir":
        raise UsageError("--full-constants goes with --format mlir")
    if args.target:
        return _run_for_targets(args)
    model = open_model(args.model, args.member)
    with open_output(args.output, args.model) as output, about(model._name):
        model._core.write_report("mlir-full" if args.full_constants else args.format, output.write)
    return 0


def _run_for_targets(args: argparse.Namespace) -> int:
    from .._targets import parse_targets

    if args.format != "txt":
        raise UsageError("--target goes with --format txt. For data, use `check --json`.")
    try:
        targets = parse_targets(args.target)
    except ValueError as error:
        raise UsageError(str(error)) from None
    model = open_model(args.model, args.member)
    with open_output(args.output, args.model) as output, about(model._name):
        model._core.write_target_report(targets, output.write)
    return 0
