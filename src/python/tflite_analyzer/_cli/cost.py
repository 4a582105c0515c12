import argparse

from .._base.streams import typed_name
from .._model.signatures import signature_position
from .._screens.cost import format_cost
from .answer import add_shaped_arguments
from .common import open_model, print_answer, print_streamed
from .input_shape import resized


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_shaped_arguments(parser)
    parser.add_argument(
        "--signature", metavar="KEY", type=typed_name, help="count only this signature"
    )


def run(args: argparse.Namespace) -> int:
    model = resized(open_model(args.model, args.member), args.input_shape)
    signature = signature_position(model, args.signature)
    with model.answering():
        if args.json:
            print_streamed(model.core.cost(signature).write_json)
        else:
            print_answer(format_cost(model.core.cost_in_brief(signature)), end="")
    return 0
