from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from .._screens.metadata import format_metadata
from .answer import add_arguments as add_arguments
from .answer import bundle_of, present

if TYPE_CHECKING:
    from .._answers.bundle import BundleMetadata
    from .._model.opened import OpenedBundle


def run(args: argparse.Namespace) -> int:
    bundle = bundle_of(args)
    with bundle.answering():
        return present(args, bundle.core.metadata(), lambda data: _screen(data, bundle))


def _screen(data: BundleMetadata, bundle: OpenedBundle) -> str:
    main = bundle.core.main()
    signatures = 0 if main is None else bundle.open(main).facts["signatures"]
    if "members" not in data:
        return format_metadata(data, signatures)
    from .._screens.bundle import format_bundle_metadata

    return format_bundle_metadata(data, signatures)
