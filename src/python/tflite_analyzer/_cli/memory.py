import argparse

from .._base.layout import listed
from .._base.streams import typed_name
from .._model.signatures import signature_position
from .._model.targets import memory_targets, parse_memory_target
from .._screens.litert_memory import format_likeliest_memory, format_litert_memory
from .._screens.memory import format_memory
from .answer import add_shaped_arguments, answer
from .common import UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_shaped_arguments(parser)
    choices = memory_targets()
    parser.add_argument(
        "--target",
        help=f"the runtime and its kernels: {listed(choices, 'or')} "
        f"(default: {choices[0]}, or litert for a model too large for a microcontroller)",
    )
    parser.add_argument(
        "--signature",
        metavar="KEY",
        type=typed_name,
        help="count the activations of this signature alone",
    )


def run(args: argparse.Namespace) -> int:
    try:
        target = parse_memory_target(memory_targets()[0] if args.target is None else args.target)
    except ValueError as error:
        raise UsageError(str(error)) from None
    show = format_litert_memory if target == "litert" else format_memory
    return answer(
        args,
        lambda model: model.core.memory(target, signature_position(model, args.signature)),
        format_likeliest_memory if args.target is None else show,
    )
