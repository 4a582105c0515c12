import argparse

from .._screens.summary import format_summary
from .answer import add_shaped_arguments, answer, is_for_whole
from .common import open_input

add_arguments = add_shaped_arguments


def run(args: argparse.Namespace) -> int:
    window = open_input(args.model)
    if is_for_whole(args, window):
        from . import bundle

        return bundle.summary(args, window)
    return answer(args, lambda model: model.core.summary(), format_summary, window)
