"""Compares two bundles: their members, LLM metadata, tokenizers and models."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, cast

from .._base.errors import ModelError
from .._bundle import roles
from .._bundle.llm_metadata import stored_fields
from .._bundle.tokenizer import Tokens
from .._model.opened import OpenedModel
from .bundle import Bundle, BundleMember

if TYPE_CHECKING:
    from fractions import Fraction

    from .._answers.bundle import BundleDiff, MemberDiff
    from .._answers.diff import Change, Detail, Diff, Site

_NEW_WITH_EACH_BUILD = ("uuid", "creation_timestamp")


def are_compared_whole(old: Bundle, new: Bundle) -> bool:
    both = (old, new)
    return all(each._is_container for each in both) and any(
        each._is_more_than_a_model or each._container()["version"] for each in both
    )


def diff_bundles(
    old: Bundle,
    new: Bundle,
    compare: Callable[[OpenedModel, OpenedModel], Diff],
    growth: Fraction | None,
) -> BundleDiff:
    changes: list[Change] = []
    if details := _details(_container_fields(old), _container_fields(new)):
        site: Site = {"subgraph": None, "index": 0, "name": ""}
        changes.append(_change("container", "", site, site, details))
    models: list[MemberDiff] = []
    whole: dict[str, Any] = {}
    before, after = (_by_job(each, bool(old.main and new.main)) for each in (old, new))
    for key in before | after:
        (old_site, a), (new_site, b) = (side.get(key, (None, None)) for side in (before, after))
        if a is None or b is None:
            changes.append(_change("member", key[0], old_site, new_site, []))
            continue
        details = _details(_fields(old, a), _fields(new, b))
        if a.kind == "model":
            models.append({"old": a.name, "new": b.name, "diff": compare(a._borrow(), b._borrow())})
            if a is old.main and b is new.main:
                whole = dict(models[-1]["diff"])
        elif a.kind != "weights" and all(each["field"] == "name" for each in details):
            details += _contents(old, a, new, b)  # weights are compared through their model
        if details:
            changes.append(_change("member", key[0], old_site, new_site, details))
    main = new.main.name if whole and new.main else None
    if whole:
        for side, bundle in (("old", old), ("new", new)):
            whole[side] = whole[side] | _totals(bundle)
    whole["differs"] = bool(changes) or any(each["diff"]["differs"] for each in models)
    whole["is_complete"] = all(each["diff"]["is_complete"] for each in models)
    whole["changes"] = changes + whole.get("changes", [])
    if growth is not None:
        from .._budgets.growth import bundle_growth

        unpaired = [member for key, (_, member) in after.items() if key not in before]
        added = [each.name for each in unpaired if each.kind == "model"]
        whole |= bundle_growth((old._whole_bytes, new._whole_bytes), models, added, growth)
    return cast("BundleDiff", whole | {"main": main, "members": models})


def _totals(bundle: Bundle) -> dict[str, Any]:
    """As the summary has them."""
    if len(bundle._models) == 1:
        return {}
    summary: Any = bundle.summary()
    return {key: summary[key] for key in ("total_bytes", "parameters", "macs")}


def _by_job(
    bundle: Bundle, pair_mains: bool
) -> dict[tuple[str, str, int], tuple[Site, BundleMember]]:
    """Members that do the same job are paired, whatever kind of container names them."""
    special = (pair_mains and bundle.main, bundle._part("tokenizer"), bundle._part("llm_metadata"))
    seen: Counter[tuple[str, str]] = Counter()
    found: dict[tuple[str, str, int], tuple[Site, BundleMember]] = {}
    for index, member in enumerate(bundle.members):
        job = member.name
        if member.kind == "model" and member.role:
            job = f"{roles.folder_of(member._source)}/{member.role}"
        if member in special:
            job = ""
        seen[member.kind, job] += 1
        site: Site = {"subgraph": None, "index": index, "name": member.name}
        found[member.kind, job, seen[member.kind, job]] = site, member
    return found


def _container_fields(bundle: Bundle) -> dict[str, Any]:
    container = bundle._container()
    attributes = container["attributes"].items()
    kept = {key: value for key, value in attributes if key not in _NEW_WITH_EACH_BUILD}
    return {**kept, "format version": container["version"]}


def _fields(bundle: Bundle, member: BundleMember) -> dict[str, Any]:
    fields = {**member._entry()["attributes"], "name": member.name}
    if member is bundle._part("llm_metadata") and isinstance(bundle._llm_metadata, dict):
        fields |= _flat(bundle._llm_metadata, "")
    elif member is bundle._part("tokenizer"):
        tokenizer: Any = bundle._tokenizer()
        fields |= {key: tokenizer[key] for key in ("format", "algorithm", "tokens")}
    elif member.kind != "model":
        fields["bytes"] = member.nbytes
    return fields


def _flat(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict) and value.keys() == {"ids", "text"}:
        yield path, _token(value)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _flat(item, f"{path}.{key}" if path else key)
    else:
        yield path, [_token(each) for each in value] if path == "stop_tokens" else value


def _token(token: dict[str, Any]) -> Any:
    return token["ids"] if token["text"] is None else token["text"]


def _details(old: dict[str, Any], new: dict[str, Any]) -> list[Detail]:
    details: list[Detail] = []
    for field in old | new:
        a, b = old.get(field), new.get(field)
        if field == "stop_tokens" and isinstance(a, list) and isinstance(b, list):
            # Their order means nothing, and exporters write them in any.
            ours, theirs = ({_text([each])[1:-1] for each in side} for side in (a, b))
            a, b = (", ".join(sorted(only)) or None for only in (ours - theirs, theirs - ours))
        if a != b:
            details.append({"field": field, "old": _text(a), "new": _text(b)})
    return details


def _text(value: object) -> str:
    if value is None:
        return "none"
    return value if value and isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _contents(old: Bundle, a: BundleMember, new: Bundle, b: BundleMember) -> list[Detail]:
    try:
        if _content(old, a) == _content(new, b):
            return []
        outcome = f"{b.nbytes:,} other bytes"
    except ModelError:
        outcome = "could not be compared"
    return [{"field": "content", "old": f"{a.nbytes:,} bytes", "new": outcome}]


def _content(bundle: Bundle, member: BundleMember) -> object:
    """What must be equal, which for a part that we can decode is less than all its bytes."""
    if member is bundle._part("llm_metadata") and isinstance(bundle._llm_metadata, dict):
        return stored_fields(member._source)
    if member is bundle._part("tokenizer") and isinstance(bundle._tokens, Tokens):
        return bundle._tokens.digest
    return member.read()


def _change(
    what: str, kind: str, old: Site | None, new: Site | None, details: list[Detail]
) -> Change:
    return {
        "kind": "changed" if old and new else "removed" if old else "added",
        "what": what,
        "type": kind,
        "old": old,
        "new": new,
        "details": details,
    }
