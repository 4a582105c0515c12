"""One model's findings, and each target's verdict: in full, or as a row of one table."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from .._base.layout import WIDTH, counted, listed, percent, short, table, wrapped
from .findings import GRAVEST_FIRST, as_entries, entry_line, finding_entries, remedy_lines

if TYPE_CHECKING:
    from .._answers.brief import BriefVerdict, Entry
    from .._answers.common import Finding
    from .._budgets.limits import Outcome
    from .._core import Check

_MOST_CAUSES = 10
_MOST_VERSIONS = 24
_INDENT = "    "
_SOUND = ("no known blocker", "falls back to the CPU")


def format_check(
    title: str, check: Check, with_code: bool = False, budgets: Sequence[Outcome] = ()
) -> str:
    answer = check.in_brief()
    counts, lines = _without_target(answer["entries"], budgets)
    for target in answer["targets"]:
        if target["is_implied"]:
            continue
        counts += _severities(target["entries"]) + _fallback_causes(target)
        verdict = f"{target['target']}: {target['headline']} (rules: {target['rules']})"
        lines += wrapped(verdict, "  ")
        lines += [line for fact in _facts(target) for line in wrapped(fact, _INDENT)]
        lines += finding_entries(target["entries"], _INDENT)
        lines += _causes(target)
    if any(target["is_implied"] for target in answer["targets"]):
        lines += _where_it_runs(answer["targets"])
        implied = [each for each in answer["targets"] if each["is_implied"]]
        for target in implied:
            if target["fallback_severity"] == "error":
                counts += _fallback_causes(target)
        for names, entries in _beside_table(implied):
            counts += _severities(entries)
            lines += [*wrapped(f"{', '.join(names)}:", "  "), *finding_entries(entries, _INDENT)]
    if with_code:
        named = [each for each in answer["targets"] if not each["is_implied"]]
        lines += [f"\n{each['setup_code']}" for each in named if "setup_code" in each]
    return "\n".join([_heading(title, counts), *lines])


def _severities(entries: list[Entry]) -> Counter[str]:
    """Each cause counts once, however many ops or tensors have it."""
    causes = {
        (each["severity"], each["code"], each["op_name"], each["message"]) for each in entries
    }
    return Counter(severity for severity, *_ in causes)


def _fallback_causes(target: BriefVerdict) -> Counter[str]:
    count = len(target.get("folded_causes", [])) or min(target["fallbacks"], 1)
    return Counter({target["fallback_severity"]: count})


def _beside_table(targets: list[BriefVerdict]) -> list[tuple[list[str], list[Entry]]]:
    """What sets the status, and the warnings of targets that run the model, with whose they are."""
    groups: dict[str, tuple[list[str], list[Entry]]] = {}
    for target in targets:
        shown = {"error": target["sets_status"], "warning": target["runs"], "note": False}
        if entries := [each for each in target["entries"] if shown[each["severity"]]]:
            groups.setdefault(repr(entries), ([], entries))[0].append(target["target"])
    return list(groups.values())


def _causes(target: BriefVerdict) -> list[str]:
    """The ops to change, and then only the number of those that follow from them."""
    causes, lines = target.get("folded_causes", []), []
    said = set()
    for cause in causes[:_MOST_CAUSES]:
        line = entry_line(cause)
        if gain := cause["mac_share_gain"]:
            line += f". Changing that wins {percent(gain, 1)} of the MACs"
        lines += wrapped(line, _INDENT)
        if cause["remedy"] not in said:
            said.add(cause["remedy"])
            lines += remedy_lines(cause["remedy"], _INDENT)
    if rest := causes[_MOST_CAUSES:]:
        ops_left = counted(sum(cause["count"] for cause in rest), "op")
        lines.append(f"{_INDENT}... and {counted(len(rest), 'more cause')}, at {ops_left}.")
    if target.get("mac_share") != 1 and {cause["mac_share_gain"] for cause in causes} == {0}:
        together = percent(1 - (target["mac_share"] or 0), 1)
        lines.append(f"{_INDENT}No one change wins any MACs. All of them together win {together}.")
    if following := target["fallbacks"] - sum(cause["count"] for cause in causes):
        left = counted(following, "op")
        lines.append(f"{_INDENT}Left only because of other ops: {left}. --json lists every op.")
    return lines


def _where_it_runs(targets: list[BriefVerdict]) -> list[str]:
    rows = [("target", "verdict", "MACs")]
    for target in targets:
        share = target.get("mac_share") if target["runs"] else None
        rows.append(
            (target["target"], target["headline"], "-" if share is None else percent(share, 1))
        )
    lines = table(rows, "<<>")
    width = len(lines[0]) + 2
    causes = ["first cause", *(target["first_cause"] or "" for target in targets)]
    room = 2 * (WIDTH - width) - 10  # about two lines
    causes = [cause if len(cause) <= room else cause[: room - 3] + "..." for cause in causes]
    cells = [f"{line:<{width}}{cause}".rstrip() for line, cause in zip(lines, causes, strict=True)]
    abouts = [f"{target['target']}: {target['about']}" for target in targets if target["about"]]
    legend = "MACs is the delegated share. Name a target with --target for all of its findings."
    return [
        *(line for cell in cells for line in wrapped(cell, hang=width)),
        *(line for text in [legend, *abouts] for line in wrapped(text, "  ")),
    ]


def format_bundle_check(title: str, findings: list[Finding], budgets: list[Outcome]) -> str:
    counts, lines = _without_target(as_entries(findings), budgets)
    return "\n".join([_heading(f"{title}, as a bundle", counts), *lines])


def _without_target(
    entries: list[Entry], budgets: Sequence[Outcome]
) -> tuple[Counter[str], list[str]]:
    """How many findings there are of each severity, and their lines with those of the budgets."""
    entries = entries + as_entries(each.finding for each in budgets if each.finding)
    lines = finding_entries(entries, "  ")
    if budgets:
        from .budgets import kept_budgets

        lines += kept_budgets([each.budget for each in budgets], "  ")
    return _severities(entries), lines


def _heading(title: str, counts: Counter[str]) -> str:
    tally = ", ".join(counted(counts[each], each) for each in GRAVEST_FIRST if counts[each])
    return f"{title}: {tally or 'no findings'}"


def _facts(target: BriefVerdict) -> list[str]:
    facts = [target["about"]] if target["about"] else []
    sound = [each["key"] for each in target["signatures"] if each["verdict"] in _SOUND]
    if sound and target["verdict"] not in _SOUND:
        keys = listed([f'"{short(key, 40)}"' for key in sound[:_MOST_CAUSES]], "or")
        facts.append(f"Nothing stops {keys}. --signature checks one alone.")
    if "partitions" in target:
        taken, ops = target["delegated_ops"], counted(target["ops"], "op")
        fact = f"Delegates {taken:,} of {ops} in {counted(target['partitions'], 'partition')}"
        candidates = target["candidate_partitions"]
        if candidates > target["partitions"]:
            fact += f" (of {candidates:,})"
        if target["mac_share"] is not None:
            fact += f", with {percent(target['mac_share'], 1)} of the counted MACs"
        facts.append(fact + ".")
    if "min_runtime" in target:
        oldest = target["min_runtime"]
        oldest = f"{oldest} in TensorFlow's numbering" if oldest else "unknown"
        causes = ", ".join(target["set_by"][:_MOST_VERSIONS])
        facts.append(
            f"Oldest runtime: {oldest} ({causes})." if causes else f"Oldest runtime: {oldest}."
        )
    facts += _firmware(target)
    if target.get("hint"):
        facts.append(f"Hint: {target['hint']}")
    return facts


def _firmware(target: BriefVerdict) -> list[str]:
    total = target.get("total_arena_bytes")
    if total is None:
        return []
    arena = f"at least {total:,}" if target["is_lower_bound"] else f"{total:,}"
    facts = [f"Needs an arena of {arena} bytes, and {target['flash_bytes']:,} of flash."]
    if (headroom := target["headroom_bytes"]) is not None:
        given = total + headroom
        in_kib = f" ({given // 1024:,} KiB)" if given % 1024 == 0 else ""
        outcome = f"is {-headroom:,} bytes short"
        if headroom >= 0:
            outcome = f"leaves {headroom:,} bytes of headroom ({percent(headroom, given)})"
        facts.append(f"An arena of {given:,} bytes{in_kib} {outcome}.")
    return facts
