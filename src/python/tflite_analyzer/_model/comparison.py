"""Hands two bundles to the core's `diff`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, cast

from .. import _core
from .._base.errors import about
from .._sources.urls import download
from . import load_window
from .opened import OpenedBundle

if TYPE_CHECKING:
    from .._answers.bundle import BundleDiff
    from .container import OpenedContainer


@contextmanager
def comparing(
    old: OpenedBundle, new: OpenedBundle, weights: bool, max_growth: float | None
) -> Iterator[_core.Answer[BundleDiff]]:
    """Use the answer inside the block, which names both sides in a refusal."""
    old_members = new_members = None
    if _is_one_model(old) or _is_one_model(new):
        before, after = _as_one_model(old), _as_one_model(new)
    else:
        from .compared_members import ComparedMembers

        before, after = old, new
        old_members, new_members = (ComparedMembers(cast("OpenedContainer", x)) for x in (old, new))
    if weights:
        download(before.regions + after.regions)
    with about(f"the comparison of {before.name} with {after.name}"):
        yield _core.diff(before.core, after.core, old_members, new_members, weights, max_growth)


def _is_one_model(bundle: OpenedBundle) -> bool:
    return type(bundle) is OpenedBundle


def _as_one_model(bundle: OpenedBundle) -> OpenedBundle:
    if _is_one_model(bundle):
        return bundle
    return OpenedBundle(load_window(cast("OpenedContainer", bundle).window, None))
