"""Decodes LiteRT-LM's LlmMetadata message, and the LlmParameters of MediaPipe's older bundles."""

from __future__ import annotations

import math
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from .._base.errors import ModelError, printable
from .._base.wire import Message, WireError, read_fields

if TYPE_CHECKING:
    from .._answers.bundle import Affixes, Channel, LlmMetadata, Sampler, Token
    from .._sources.member import Member

_MAX_BYTES = 1 << 20
_ROLES = {1: "user", 2: "model", 3: "system"}
_SAMPLERS = {0: "TYPE_UNSPECIFIED", 1: "TOP_K", 2: "TOP_P", 3: "GREEDY"}
_FAMILIES = {
    1: "generic_model",
    2: "gemma3n",
    3: "function_gemma",
    4: "gemma3",
    5: "qwen3",
    7: "qwen2p5",
    8: "gemma4",
    9: "fast_vlm",
    11: "lfm2",
    12: "minicpm5",
    13: "minicpmv4",
}


def read_llm_metadata(member: Member) -> LlmMetadata:
    """Raises `ModelError`."""
    if member.size > _MAX_BYTES:
        raise ModelError(f"{printable(member.name)} is past the limit of {_MAX_BYTES:,} bytes")
    try:
        message = Message(member.open().data.view())
        return _from_litert_lm(message) if member.section else _from_task(message)
    except WireError:
        raise ModelError(f"{printable(member.name)} is not an LlmMetadata message") from None


def stored_fields(member: Member) -> list[str]:
    """Every field, decoded by us or not, in an order that does not depend on the writer's."""
    fields = read_fields(member.open().data.view())
    return sorted(repr((n, bytes(v) if isinstance(v, memoryview) else v)) for n, v in fields)


def _from_task(message: Message) -> LlmMetadata:
    """A .task may hold either message, and nothing but its fields tells which."""
    has_mediapipe_stops = message.has_bytes(5) or 18 in message
    if not has_mediapipe_stops and any(number in message for number in (1, 2, 5)):
        with suppress(WireError):
            return _from_litert_lm(message)
    return _from_mediapipe(message)


def _from_litert_lm(message: Message) -> LlmMetadata:
    def optional(number: int, read: Any) -> Any:
        return read(message.message(number)) if number in message else None

    def flag(number: int) -> bool | None:
        return bool(message.signed(number)) if number in message else None

    return {
        "family": optional(6, _family),
        "max_num_tokens": message.signed(5) or None,
        "start_token": optional(1, _token),
        "stop_tokens": [_token(each) for each in message.messages(2)],
        "pad_token": optional(13, _token),
        "suppress_tokens": message.message(9).signed_integers(1),
        "prompt_templates": _templates(message.message(3), prefix_field=1),
        "jinja_prompt_template": message.text(7) if 7 in message else None,
        "sampler": optional(4, _sampler),
        "channels": [_channel(each) for each in message.messages(8)],
        "supports_thinking": flag(11),
        "supports_function_calling": flag(12),
        "min_runtime_version": message.text(14) or None,
    }


def _from_mediapipe(message: Message) -> LlmMetadata:
    data = _from_litert_lm(Message(b""))
    if 6 in message:
        data["start_token"] = {"ids": None, "text": message.text(6)}
    elif 4 in message:
        data["start_token"] = {"ids": [message.signed(4)], "text": None}
    data["stop_tokens"] = [{"ids": None, "text": text} for text in message.texts(5)]
    data["stop_tokens"] += [{"ids": [each], "text": None} for each in message.signed_integers(18)]
    data["channels"] = [_channel(each) for each in message.messages(19)]
    data["suppress_tokens"] = message.signed_integers(20)
    data["prompt_templates"] = _templates(message.message(17), prefix_field=2)
    if 8 in message:  # one template around the user's prompt, from before there were roles
        data["prompt_templates"].setdefault("user", _affixes(message.message(8), prefix_field=2))
    return data


def _channel(message: Message) -> Channel:
    return {"name": message.text(1), "start": message.text(2), "end": message.text(3)}


def _family(message: Message) -> str | None:
    return next((_FAMILIES.get(n, f"unknown ({n})") for n in message.numbers()), None)


def _token(message: Message) -> Token:
    if 2 in message:
        return {"ids": None, "text": message.text(2)}
    return {"ids": message.message(1).signed_integers(1), "text": None}


def _templates(message: Message, prefix_field: int) -> dict[str, Affixes]:
    return {
        role: _affixes(message.message(number), prefix_field)
        for number, role in _ROLES.items()
        if number in message
    }


def _affixes(message: Message, prefix_field: int) -> Affixes:
    return {"prefix": message.text(prefix_field), "suffix": message.text(prefix_field + 1)}


def _sampler(message: Message) -> Sampler:
    def real(number: int) -> float | None:
        value = message.float32(number)
        return float(f"{value:.7g}") if math.isfinite(value) else None

    kind = message.signed(1)
    return {
        "type": _SAMPLERS.get(kind, f"unknown ({kind})"),
        "k": message.signed(2),
        "p": real(3),
        "temperature": real(4),
        "seed": message.signed(5) if 5 in message else None,
    }
