"""What `summary` and `metadata` say of a whole bundle: the `Bundle` of src/viewer/payload.ts."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from .._base.data import for_json
from .._base.errors import ModelError, ReadError, printable
from .._screens.bundle import (
    container_title,
    llm_facts,
    member_notes,
    ranked_members,
    tokenizer_text,
)
from .html import without_folder

if TYPE_CHECKING:
    from .._answers.bundle import BundleMetadata, MemberEntry
    from .._answers.common import Finding
    from .._model.opened import OpenedBundle

_LONGEST_VALUE = 100_000
_UNPLACED = dict.fromkeys(("subgraph", "op", "tensor"))


def whole_of(bundle: OpenedBundle, models: list[int]) -> dict[str, object] | None:
    """`models` are the positions of the members that the page offers."""
    if not bundle.core.is_more_than_a_model():
        return None
    main = bundle.core.main()
    try:
        metadata = bundle.ask(lambda core: core.metadata())
        summary = None if main is None else bundle.ask(lambda core: core.summary())
    except ReadError:
        raise
    except ModelError:  # the main model cannot be read, which its own entry says
        return None

    def shown(findings: list[Finding]) -> list[dict[str, object]]:
        return [{**f, "message": without_folder(f["message"], bundle.name)} for f in findings]

    figures, entries, findings = None, metadata["members"], metadata["findings"]
    if summary is not None:
        entries = summary.pop("members")
        del summary["main"]
        figures = for_json({**summary, "findings": shown(summary["findings"])})
        findings = [each for each in findings if each not in summary["findings"]]
    return {
        "title": container_title(metadata),
        "facts": [(printable(label), _text(value)) for label, value in _facts(metadata)],
        "contents": _contents(entries, models),
        # They are shown beside any member, but their indices are the main one's.
        "findings": [each | _UNPLACED for each in shown(findings)],
        "main": None if main is None else models.index(main),
        "summary": figures,
    }


def _facts(metadata: BundleMetadata) -> Iterator[tuple[str, object]]:
    if llm := metadata["llm_metadata"]:
        yield from ((label, value) for label, value in llm_facts(llm) if value is not None)
    if tokenizer := metadata["tokenizer"]:
        yield "tokenizer", tokenizer_text(tokenizer)
    yield from metadata["container"]["attributes"].items()


def _text(value: object) -> str:
    """A template keeps its lines."""
    text = str(value)
    rest = " ... (`metadata --json` has it all)" if len(text) > _LONGEST_VALUE else ""
    return "\n".join(map(printable, text[:_LONGEST_VALUE].split("\n"))) + rest


def _contents(entries: list[MemberEntry], models: list[int]) -> list[dict[str, object]]:
    offered = {id(entries[position]): i for i, position in enumerate(models)}  # names may repeat
    return [
        {
            "name": printable(entry["name"]),
            "bytes": entry["bytes"],
            "notes": member_notes(entry),
            "member": offered.get(id(entry)),
        }
        for entry in ranked_members(entries)
    ]
