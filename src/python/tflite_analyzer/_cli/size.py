import argparse

from .._screens.size import format_size
from .answer import add_arguments as add_arguments
from .answer import answer, is_for_whole
from .common import open_input


def run(args: argparse.Namespace) -> int:
    window = open_input(args.model)
    if is_for_whole(args, window):
        from . import bundle

        return bundle.size(args, window)
    return answer(args, lambda model: model.core.size(), format_size, window)
