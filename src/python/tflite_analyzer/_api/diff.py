from __future__ import annotations

from contextlib import AbstractContextManager
from functools import partial
from typing import TYPE_CHECKING, cast

from .._base.errors import about
from .._model.opened import OpenedModel, load_window
from .._sources.window import Source, Window, has_model_identifier, open_window
from .model import Model, borrow

if TYPE_CHECKING:
    from fractions import Fraction

    from .._answers.bundle import BundleDiff
    from .._answers.diff import Diff
    from .bundle import Bundle


def diff(
    old: Source | Model | Bundle,
    new: Source | Model | Bundle,
    *,
    weights: bool = False,
    max_growth: float | None = None,
) -> BundleDiff:
    """What changed from one model or bundle to another, as the data of `diff --json`.

    The values of the weights are only read and compared if `weights` is set. With `max_growth`,
    such as 0.05, the answer has an error in `findings` if size, MACs or arena grew by more.
    """
    growth = None
    if max_growth is not None:
        from .._budgets.growth import read_growth

        growth = read_growth(max_growth)
    sides = _opened(old), _opened(new)
    result = diff_whole(*sides, weights=bool(weights), growth=growth)
    if not result:
        before, after = (s if isinstance(s, OpenedModel) else load_window(s, None) for s in sides)
        result = cast("BundleDiff", diff_models(before, after, bool(weights), growth))
    for source in (old, new):
        if isinstance(source, Model):
            borrow(source).keeper.check_files()
        elif keeper := getattr(source, "_keeper", None):
            keeper.check_files()
    return result


def diff_whole(
    old: Window | OpenedModel, new: Window | OpenedModel, weights: bool, growth: Fraction | None
) -> BundleDiff | None:
    """None unless both are containers, and there is more to compare than one model of each."""
    if isinstance(old, OpenedModel) or isinstance(new, OpenedModel):
        return None
    if has_model_identifier(old.data) or has_model_identifier(new.data):
        return None
    from .bundle import Bundle
    from .bundle_diff import are_compared_whole, diff_bundles

    bundles = Bundle(old), Bundle(new)
    if not are_compared_whole(*bundles):
        return None
    return diff_bundles(*bundles, partial(diff_models, weights=weights, growth=growth), growth)


def _opened(source: Source | Model | Bundle) -> Window | OpenedModel:
    if isinstance(source, Model):
        return borrow(source)
    from .bundle import Bundle

    if not isinstance(source, Bundle):
        return open_window(source)
    source._keeper.check()
    return source._window if source._is_container else source._models[0]._borrow()


def diff_models(old: OpenedModel, new: OpenedModel, weights: bool, growth: Fraction | None) -> Diff:
    with about_both(old, new):
        answer = old.core.diff(new.core, weights).data()
    if growth is None:
        return answer
    from .._budgets.growth import model_growth

    return cast("Diff", {**answer, **model_growth(old, new, growth)})


def about_both(old: OpenedModel, new: OpenedModel) -> AbstractContextManager[None]:
    return about(f"the comparison of {old.name} with {new.name}")
