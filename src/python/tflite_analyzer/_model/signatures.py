"""Finds the signature that an answer is asked for."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._base.errors import ModelError, printable
from .._base.layout import short

if TYPE_CHECKING:
    from .opened import OpenedModel

_MOST_LISTED = 12


def signature_position(model: OpenedModel, key: str | None) -> int | None:
    """Where `key` is among the model's signatures. Raises `ModelError` if it cannot be run."""
    if key is None:
        return None
    keys = [signature.key for signature in model.signatures]
    if key not in keys:
        raise no_signature(model, key)
    position = keys.index(key)
    if model.signatures[position].subgraph is None:
        name = printable(model.name)
        raise ModelError(f"{name} lacks the subgraph of signature {key!r}. Convert it again.")
    return position


def no_signature(model: OpenedModel, key: str) -> ModelError:
    keys = [signature.key for signature in model.signatures]
    known = ", ".join(short(each, 40) for each in keys[:_MOST_LISTED])
    known += ", ..." if len(keys) > _MOST_LISTED else ""
    advice = f"Choose one of: {known}." if keys else "It has none, so leave that out."
    return ModelError(f"{printable(model.name)} has no signature {key!r}. {advice}")
