from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from .._screens.summary import format_summary
from .answer import add_shaped_arguments, bundle_of, present

if TYPE_CHECKING:
    from .._answers.bundle import BundleSummary

add_arguments = add_shaped_arguments


def run(args: argparse.Namespace) -> int:
    bundle = bundle_of(args)
    with bundle.answering():
        return present(args, bundle.core.summary(), _screen)


def _screen(data: BundleSummary) -> str:
    if "members" not in data:
        return format_summary(data)
    from .._screens.bundle import format_bundle_summary

    return format_bundle_summary(data)
