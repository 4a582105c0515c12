import argparse
from functools import partial

from .._base.errors import about
from .._model.metadata import read_metadata
from .._model.opened import load_window
from .._screens.metadata import format_metadata
from .answer import add_arguments as add_arguments
from .answer import is_for_whole, present
from .common import open_input


def run(args: argparse.Namespace) -> int:
    window = open_input(args.model)
    if is_for_whole(args, window):
        from . import bundle

        return bundle.metadata(args, window)
    model = load_window(window, args.member)
    show = partial(format_metadata, signatures=len(model.signatures))
    with about(model.name):
        return present(args, read_metadata(model), show)
