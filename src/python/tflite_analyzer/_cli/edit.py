from __future__ import annotations

import argparse
import json

from .._base.streams import typed_name
from .._model.editing import PORT_TYPES, Choices, edit_model
from .._model.labels import ChoiceError
from .._screens.edit import format_edit
from .common import (
    UsageError,
    add_json_argument,
    add_model_argument,
    open_model,
    print_answer,
)
from .input_shape import add_input_shape_argument, resized


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_argument(parser)
    parser.add_argument(
        "out", metavar="OUT", help="the model to write; a C array if it ends in .cc"
    )
    add_json_argument(parser)
    add_input_shape_argument(parser, "fix the model at")
    for end in ("input", "output"):
        parser.add_argument(
            f"--{end}-type",
            type=str.lower,
            choices=PORT_TYPES,
            help=f"the type of each {end} that holds real values",
        )
    parser.add_argument(
        "--channels-last", action="store_true", help="turn [N, C, H, W] into [N, H, W, C]"
    )
    for option, ends in (("--cut-from", "inputs"), ("--cut-to", "outputs")):
        parser.add_argument(
            option,
            metavar="TENSOR",
            type=typed_name,
            action="extend",
            nargs="+",
            default=[],
            help=f"the new {ends}, in order, by name or as T#3",
        )
    parser.add_argument("--signature", metavar="KEY", type=typed_name, help="keep only this one")
    parser.add_argument(
        "--labels", metavar="FILE", help="pack these class names, one a line, as task metadata"
    )
    for option, does in (("--mean", "subtracts from the input"), ("--std", "then divides by")):
        parser.add_argument(
            option,
            metavar="X",
            type=float,
            nargs="+",
            help=f"what an app {does}: one number, or one a channel, for pixels of 0..255",
        )
    parser.add_argument(
        "--shrink",
        action="store_true",
        help="drop unused data, share duplicate buffers and cut long names",
    )
    parser.add_argument(
        "--float16",
        action="store_true",
        help="halve the large float constants of a quantized model, which rounds them",
    )


def run(args: argparse.Namespace) -> int:
    choices = Choices(*(getattr(args, name) for name in Choices._fields))
    if args.out == "-":
        raise UsageError("OUT must be a file, since the changes are printed.")
    model = resized(open_model(args.model, args.member), args.input_shape)
    try:
        answer = edit_model(model, args.out, choices)
    except ChoiceError as error:
        raise UsageError(str(error)) from None
    if args.json:
        print_answer(json.dumps(answer, indent=2))
    else:
        print_answer(format_edit(answer, args.out), end="")
    return 0
