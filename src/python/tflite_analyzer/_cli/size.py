from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from .._screens.size import format_size
from .answer import add_arguments as add_arguments
from .answer import bundle_of, present

if TYPE_CHECKING:
    from .._answers.bundle import BundleSize


def run(args: argparse.Namespace) -> int:
    bundle = bundle_of(args)
    with bundle.answering():
        return present(args, bundle.core.size(), _screen)


def _screen(data: BundleSize) -> str:
    if "members" not in data:
        return format_size(data)
    from .._screens.bundle import format_bundle_size

    return format_bundle_size(data)
