"""What `diff` compares of a container's members, besides its models. bindings/diff.cpp reads it."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from .._base.errors import ModelError, ReadError
from .._base.files import sha256_of
from .._bundle.llm_metadata import stored_fields
from .._bundle.tokenizer import Tokens
from .._sources.urls import download

if TYPE_CHECKING:
    from .container import OpenedContainer

Fields = dict[str, list[str]]  # each value as texts in any order: one, or none for null

_MOST_READ_UNSAID = 16_000_000
_NEW_WITH_EACH_BUILD = ("uuid", "creation_timestamp")


class ComparedMembers:
    def __init__(self, container: OpenedContainer) -> None:
        self._container, core = container, container.core
        self._tokenizer, self._metadata = core.part("tokenizer"), core.part("llm_metadata")

    def container_fields(self) -> Fields:
        header = self._container.container()
        attributes = header["attributes"].items()
        kept = {key: value for key, value in attributes if key not in _NEW_WITH_EACH_BUILD}
        return dict(_flat(kept | {"format version": header["version"]}))

    def fields(self, position: int) -> Fields:
        name, kind, _, size, _, _, attributes, *_ = self._container.facts[position]
        own: Any = self._llm_metadata(position)
        if position == self._tokenizer:
            tokenizer: Any = self._container.tokenizer(position).fields
            own = {key: tokenizer[key] for key in ("format", "algorithm", "tokens")}
        elif own is None:
            own = {} if kind == "model" else {"bytes": size}
        return dict(_flat(attributes | {"name": name} | own))

    def digest(self, position: int) -> str | None:
        """Of what must be equal, which for a part that we can decode is less than all its bytes."""
        member = self._container.found[position]
        tokens = self._container.tokens(position) if position == self._tokenizer else None
        try:
            if isinstance(tokens, Tokens):
                return repr(tokens.digest)
            if self._llm_metadata(position):
                return repr(stored_fields(member))
            data = member.open().data
            if len(data) > _MOST_READ_UNSAID:  # such as a section of weights
                download([data])
            return sha256_of(data)
        except ReadError:
            raise
        except ModelError:
            return None

    def _llm_metadata(self, position: int) -> object:
        return self._container.llm_metadata(position).fields if position == self._metadata else None


def _flat(fields: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, list[str]]]:
    for key, value in fields.items():
        path = prefix + key
        if path == "stop_tokens" and isinstance(value, list):  # exporters write them in any order
            yield path, [json.dumps(_token(each), ensure_ascii=False) for each in value]
        elif isinstance(value, dict) and value.keys() == {"ids", "text"}:
            yield path, _texts(_token(value))
        elif isinstance(value, dict):
            yield from _flat(value, f"{path}.")
        else:
            yield path, _texts(value)


def _token(token: dict[str, Any]) -> object:
    return token["ids"] if token["text"] is None else token["text"]


def _texts(value: object) -> list[str]:
    if value is None:
        return []
    return [value if value and isinstance(value, str) else json.dumps(value, ensure_ascii=False)]
