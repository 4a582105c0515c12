"""One model's findings, and each target's verdict: in full, or as a row of one table."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._base.layout import WIDTH, counted, listed, percent, short, table, wrapped
from .budgets import kept_budgets
from .findings import advice, entry_line, finding_entries, remedy_lines

if TYPE_CHECKING:
    from .._answers.brief import BriefCheck, BriefVerdict
    from .._core import Check

_MOST_CAUSES = 10
_MOST_VERSIONS = 24
_INDENT = "    "


def format_check(title: str, check: Check, with_code: bool = False) -> str:
    answer = check.in_brief()
    title += ", as a bundle" if answer["is_of_bundle"] else ""
    tally = ", ".join(counted(count, severity) for severity, count in answer["causes"].items())
    return "\n".join([f"{title}: {tally or 'no findings'}", *check_lines(answer, with_code)])


def check_lines(answer: BriefCheck, with_code: bool = False) -> list[str]:
    lines = [*finding_entries(answer["entries"], "  ")]
    lines += kept_budgets(answer["budgets"], "  ")
    named = [each for each in answer["targets"] if not each["is_implied"]]
    for target in named:
        verdict = f"{target['target']}: {target['headline']} (rules: {target['rules']})"
        lines += wrapped(verdict, "  ")
        lines += [line for fact in _facts(target) for line in wrapped(fact, _INDENT)]
        lines += finding_entries(target["entries"], _INDENT)
        lines += _causes(target)
    if len(named) < len(answer["targets"]):
        lines += _where_it_runs(answer["targets"])
    for shared in answer["beside_table"]:
        lines += wrapped(f"{', '.join(shared['targets'])}:", "  ")
        lines += finding_entries(shared["entries"], _INDENT)
    if with_code:
        lines += [f"\n{each['setup_code']}" for each in named if "setup_code" in each]
    return lines


def _causes(target: BriefVerdict) -> list[str]:
    """The ops to change, and then only the number of those that follow from them."""
    causes, lines = target.get("folded_causes", []), []
    said = set()
    for cause in causes[:_MOST_CAUSES]:
        line = entry_line(cause)
        if gain := cause["mac_share_gain"]:
            line += f". Changing that wins {percent(gain, 1)} of the MACs"
        lines += wrapped(line, _INDENT)
        if (remedy := advice(cause)) not in said:
            said.add(remedy)
            lines += remedy_lines(remedy, _INDENT)
        elif cause["fix"]:
            lines += remedy_lines(f"`{cause['fix']}` cures this.", _INDENT)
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
    cures = [target["cures"] for target in targets if target["cures"]]
    legend = "MACs is the delegated share. Name a target with --target for its findings and cures."
    return [
        *(line for cell in cells for line in wrapped(cell, hang=width)),
        *(line for text in [*cures, legend, *abouts] for line in wrapped(text, "  ")),
    ]


def _facts(target: BriefVerdict) -> list[str]:
    facts = [target["about"]] if target["about"] else []
    if sound := target["sound_signatures"]:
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
    if date := target.get("min_library"):
        fact = f"Oldest library: {date} ({', '.join(target['set_by'])})."
        has_date = "hint" in target
        advice = (
            " An older one can be wrong in silence: name your copy's date, as in micro:2024-04."
        )
        facts.append(fact if has_date else fact + advice)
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
