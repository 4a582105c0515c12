import argparse

from .._base.streams import typed_name
from .._model.signatures import signature_position
from .._screens.cost import format_cost
from .answer import add_shaped_arguments, answer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_shaped_arguments(parser)
    parser.add_argument(
        "--signature", metavar="KEY", type=typed_name, help="count only this signature"
    )


def run(args: argparse.Namespace) -> int:
    return answer(
        args, lambda model: model.core.cost(signature_position(model, args.signature)), format_cost
    )
