"""The screens of a bundle: the whole, then its members. The page shares their words."""

from __future__ import annotations

import json
import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING

from .._base.errors import printable
from .._base.layout import (
    amount,
    counted,
    exact_size,
    percent,
    sections,
    short,
    size,
    table,
)
from .._bundle.roles import EMBEDDERS
from .metadata import format_metadata
from .size import format_size
from .summary import format_findings, format_summary

if TYPE_CHECKING:
    from .._answers.bundle import (
        BundleMetadata,
        BundleSize,
        BundleSummary,
        LlmMetadata,
        MemberEntry,
        Token,
        Tokenizer,
    )

_MOST_MEMBERS = 16
_MOST_TOKENS = 24
_MOST_TEMPLATE_LINES = 6
_KINDS = {"weights": "weights", "tokenizer": "tokenizer", "llm_metadata": "LLM metadata"}
_HINT = "--member NAME shows one model alone."


def ranked_members(entries: list[MemberEntry]) -> list[MemberEntry]:
    return sorted(entries, key=lambda e: (e["kind"] != "model", e["kind"] == "file", -e["bytes"]))


def member_notes(entry: MemberEntry) -> str:
    notes = [_KINDS[entry["kind"]]] if entry["kind"] in _KINDS else []
    if summary := entry.get("summary"):
        notes.append(f"{amount(summary['parameters'])} parameters")
        if len(summary["signatures"]) == 1 and summary["macs"]:
            notes.append(f"{amount(summary['macs'])} MACs")
        notes.append(summary["quantization"]["verdict"])
    if entry["backend_constraint"]:
        notes.append(f"only on {short(' or '.join(entry['backend_constraint']), 24)}")
    if entry["unreadable"]:
        notes.append("cannot be read")
    return ", ".join(notes)


def _members(entries: list[MemberEntry], total: int | None = None) -> list[str]:
    def row(entry: MemberEntry) -> list[str]:
        share = percent(entry["bytes"], total) if total else ""
        return [short(entry["name"], 40), size(entry["bytes"]), share, member_notes(entry)]

    return ["Members", *table(map(row, ranked_members(entries)), "<>><", _MOST_MEMBERS)]


def _title(entries: list[MemberEntry]) -> str:
    return f"A bundle of {counted(sum(each['kind'] == 'model' for each in entries), 'model')}"


def format_bundle_summary(data: BundleSummary) -> str:
    entries, main = data["members"], data["main"]
    listing = [*_members(entries), _HINT]
    if main is None:
        heading = [f"{_title(entries)}, {exact_size(data['total_bytes'])}"]
        return sections(heading, listing, format_findings(data["findings"]))
    note = [f"{_title(entries)}. Above is the main one, {short(main, 40)}."]
    if any(each["role"] in EMBEDDERS for each in entries):
        note.append("The embedder is counted in, and the file size is the bundle's.")
    else:
        note.append("The file size is the bundle's.")
    return sections(format_summary(data).splitlines(), note, listing)


def format_bundle_size(data: BundleSize) -> str:
    listing = [*_members(data["members"], data["total_bytes"]), _HINT]
    return sections(format_size(data).splitlines(), listing)


def container_title(data: BundleMetadata) -> str:
    version = data["container"]["version"]
    return _title(data["members"]) + (f", in LiteRT-LM's format {version}" if version else "")


def tokenizer_text(tokenizer: Tokenizer) -> str:
    tokens = tokenizer["tokens"]
    facts = [tokenizer["format"], tokenizer["algorithm"], tokens and counted(tokens, "token")]
    return printable(", ".join(str(each) for each in [*facts, size(tokenizer["bytes"])] if each))


def format_bundle_metadata(data: BundleMetadata, signatures: int) -> str:
    entries, container = data["members"], data["container"]
    heading = [container_title(data)]
    heading += table(
        ((short(key, 30), short(str(value))) for key, value in container["attributes"].items()),
        "<<",
        _MOST_MEMBERS,
    )
    blocks = [heading]
    if data["llm_metadata"]:
        blocks.append(["LLM metadata", *_llm_metadata(data["llm_metadata"])])
    if tokenizer := data["tokenizer"]:
        blocks.append(["Tokenizer", f"  {tokenizer_text(tokenizer)}"])
    blocks.append(_members(entries))
    if data["findings"]:
        blocks.append(format_findings(data["findings"]))
    models = [each for each in entries if "metadata" in each]
    for entry in models[:_MOST_MEMBERS]:
        is_main = entry["name"] == data["main"]
        screen = format_metadata(entry["metadata"], signatures if is_main else 0)
        blocks += [[f"== {short(entry['name'])}"], screen.splitlines()]
    return sections(*blocks, [_HINT] if len(models) > _MOST_MEMBERS else [])


def _quoted(text: str) -> str:
    return printable(json.dumps(text, ensure_ascii=False))


def _token(token: Token) -> str:
    if token["text"] is not None:
        return _quoted(token["text"])
    ids = token["ids"] or []
    return str(ids[0] if len(ids) == 1 else ids)


def llm_facts(data: LlmMetadata) -> Iterator[tuple[str, object]]:
    """Each label with its value, which is None if the bundle does not state it."""
    yield "family", data["family"]
    yield "maximum tokens", data["max_num_tokens"]
    yield "start token", data["start_token"] and _token(data["start_token"])
    stops = sorted(data["stop_tokens"], key=lambda token: len(token["text"] or ""))
    more = [f"and {len(stops) - _MOST_TOKENS:,} more"] if len(stops) > _MOST_TOKENS else []
    yield "stop tokens", ", ".join([*map(_token, stops[:_MOST_TOKENS]), *more]) or "none"
    yield "pad token", data["pad_token"] and _token(data["pad_token"])
    yield "suppressed tokens", data["suppress_tokens"] or None
    for role, affixes in data["prompt_templates"].items():
        yield f"{role} template", f"{_quoted(affixes['prefix'])} ... {_quoted(affixes['suffix'])}"
    yield "Jinja template", data["jinja_prompt_template"]
    if sampler := data["sampler"]:
        yield "sampler", ", ".join(f"{k} {v}" for k, v in sampler.items() if v is not None)
    for channel in data["channels"][:_MOST_MEMBERS]:
        marks = f"{_quoted(channel['start'])} ... {_quoted(channel['end'])}"
        yield "channel", f"{channel['name']} {marks}"
    yield "thinking", data["supports_thinking"]
    yield "function calling", data["supports_function_calling"]
    yield "oldest LiteRT-LM", data["min_runtime_version"]


def _llm_metadata(data: LlmMetadata) -> Iterator[str]:
    for label, value in llm_facts(data):
        if value is not None:
            yield from textwrap.wrap(
                printable(str(value)[:2000]),
                100,
                initial_indent=f"  {label}: ",
                subsequent_indent="    ",
                max_lines=_MOST_TEMPLATE_LINES,
                placeholder=" ... (--json has it all)",
            )
