import argparse

from .._base.errors import about
from .._screens.weights import format_weights
from .answer import add_arguments as add_answer_arguments
from .common import open_model, print_answer, print_streamed
from .progress import count_progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_answer_arguments(parser)
    parser.add_argument("--all", action="store_true", help="list every constant and finding")


def run(args: argparse.Namespace) -> int:
    model = open_model(args.model, args.member)
    model.download()
    progress = count_progress("Reading weights", of_bytes=True)
    with about(model.name):
        if args.json:
            with progress as update:
                answer = model.core.weights(update)
            print_streamed(answer.write_json)
        else:
            with progress as update:
                brief = model.core.weights_in_brief(update, args.all)
            print_answer(format_weights(brief), end="")
    return 0
