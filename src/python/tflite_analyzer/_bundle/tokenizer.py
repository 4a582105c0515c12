"""Counts the tokens of a SentencePiece model or a compressed Hugging Face tokenizer.json."""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterable
from hashlib import sha256
from typing import TYPE_CHECKING, Any, NamedTuple

from .._base.errors import ModelError, printable
from .._base.wire import WireError, read_fields

if TYPE_CHECKING:
    from .._sources.member import Member

_MAX_BYTES = 64 << 20
# Parsing takes time and memory for each value, however short it is.
_MAX_VALUES = 4_000_000
_SIZE_PREFIX = 8  # before the zlib stream
_ALGORITHMS = {1: "Unigram", 2: "BPE", 3: "Word", 4: "Char"}


class TooLargeError(ModelError):
    """It may well be valid."""


class Tokens(NamedTuple):
    total: int  # the highest id, plus one
    ordinary: int  # the same without added tokens, which plain text does not produce
    algorithm: str | None
    digest: bytes  # of the content, however it is compressed


def is_hugging_face(member: Member) -> bool:
    return member.section is not None and member.section.kind == "HF_Tokenizer_Zlib"


def count_tokens(member: Member) -> Tokens:
    """Raises `ModelError`."""
    name = printable(member.name)
    try:
        if member.size > _MAX_BYTES:
            raise OverflowError
        data = member.open().data.view()
        return _hugging_face(data) if is_hugging_face(member) else _sentencepiece(data)
    except OverflowError:
        raise TooLargeError(
            f"{name} is past the limit of {_MAX_BYTES >> 20} MiB or {_MAX_VALUES:,} values"
        ) from None
    except ModelError:
        raise
    except (ValueError, zlib.error, RecursionError):
        expected = "a compressed tokenizer.json" if is_hugging_face(member) else "SentencePiece"
        raise ModelError(f"{name} cannot be read as {expected}") from None


def _sentencepiece(data: memoryview) -> Tokens:
    pieces, algorithm = 0, 1
    for position, (number, value) in enumerate(read_fields(data)):
        if position == _MAX_VALUES:
            raise OverflowError
        if number in (1, 2) and not isinstance(value, memoryview):
            raise WireError
        pieces += number == 1
        if number == 2 and isinstance(value, memoryview) and len(value) < 1 << 20:
            stated = dict(read_fields(value)).get(3)  # the trainer's settings
            algorithm = stated if isinstance(stated, int) else algorithm
    if not pieces:
        raise WireError
    return Tokens(pieces, pieces, _ALGORITHMS.get(algorithm), sha256(data).digest())


def _hugging_face(data: memoryview) -> Tokens:
    inflater = zlib.decompressobj()
    text = inflater.decompress(data[_SIZE_PREFIX:], _MAX_BYTES + 1)
    if len(text) > _MAX_BYTES or sum(map(text.count, (b",", b"[", b"{"))) > _MAX_VALUES:
        raise OverflowError
    # LiteRT-LM inflates into a buffer of the stated size.
    if not inflater.eof or len(text) > int.from_bytes(data[:_SIZE_PREFIX], "little"):
        raise ValueError
    match json.loads(text):
        case {"model": {"vocab": dict() | list() as vocab} as model} as whole:
            ordinary = _past_highest(vocab.values()) if isinstance(vocab, dict) else len(vocab)
            added = whole.get("added_tokens") or []
            if isinstance(added, list) and all(isinstance(each, dict) for each in added):
                count = max(ordinary, _past_highest(each.get("id") for each in added))
                kind = model.get("type")
                algorithm = kind[:40] if isinstance(kind, str) else None
                return Tokens(count, ordinary, algorithm, sha256(text).digest())
    raise ValueError


def _past_highest(ids: Iterable[Any]) -> int:
    values = list(ids)
    if not all(type(each) is int and 0 <= each < 1 << 32 for each in values):
        raise ValueError
    return int(max(values, default=-1)) + 1
