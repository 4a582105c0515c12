import argparse

from .._base.errors import about
from .._model.opened import DUMP_FORMATS
from .common import (
    UsageError,
    add_model_argument,
    add_target_argument,
    open_model,
    open_output,
    read_targets,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_argument(parser)
    parser.add_argument(
        "--format",
        choices=DUMP_FORMATS,
        default="txt",
        help="txt (the default) is like TensorFlow's analyzer, listing maps tensors to buffers, "
        "json has all but the weights, mlir is the tfl dialect",
    )
    parser.add_argument(
        "--full-constants", action="store_true", help="with mlir, write out large constants too"
    )
    add_target_argument(parser)
    parser.add_argument("-o", "--output", metavar="FILE", help="write to FILE")


def run(args: argparse.Namespace) -> int:
    if args.full_constants and args.format != "mlir":
        raise UsageError("--full-constants goes with --format mlir")
    if args.target and args.format != "txt":
        raise UsageError("--target goes with --format txt. For data, use `check --json`.")
    targets = read_targets(args.target) if args.target else []
    report = "mlir-full" if args.full_constants else args.format
    model = open_model(args.model, args.member)
    with open_output(args.output) as output, about(model.name):
        if args.full_constants:
            model.download()
        if targets:
            model.core.write_target_report(model.placed(targets), output.write)
        else:
            model.core.write_report(report, output.write)
    return 0
