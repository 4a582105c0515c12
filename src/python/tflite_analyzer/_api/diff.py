from __future__ import annotations

from typing import TYPE_CHECKING

from .._model import open_bundle
from .._model.check import is_amount
from .._model.comparison import comparing
from .._model.opened import OpenedBundle
from .._sources.window import Source, open_window
from .bundle import Bundle
from .model import Model, borrow

if TYPE_CHECKING:
    from .._answers.bundle import BundleDiff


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
    if max_growth is not None and not is_amount(max_growth):
        raise ValueError(f"max_growth must be a fraction, such as 0.05 for 5%, not {max_growth!r}")
    with comparing(_opened(old), _opened(new), bool(weights), max_growth) as answer:
        return answer.data()


def _opened(source: Source | Model | Bundle) -> OpenedBundle:
    if isinstance(source, Model):
        return OpenedBundle(borrow(source))
    return source._opened if isinstance(source, Bundle) else open_bundle(open_window(source))
