from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import takewhile
from typing import TYPE_CHECKING, TypeVar

from .._base.errors import printable
from .._base.layout import (
    Cell,
    Name,
    amount,
    counted,
    in_subgraph,
    sections,
    short,
    size,
    table,
    told_apart,
)

if TYPE_CHECKING:
    from .._answers.diff import Change, ComparedConstant, ComparedWeights, Detail, Diff, Side, Site

T = TypeVar("T")

_MOST_ROWS = 12
_MOST_UNFOLDED = 8
_MARKS = {"added": "+", "removed": "-", "changed": "~"}


def _growth(old: object, new: object) -> str:
    if not (isinstance(old, int) and isinstance(new, int)) or old == new:
        return ""
    return f"{new / old - 1:+.1%}" if old and abs(new / old - 1) >= 0.001 else f"{new - old:+,}"


def totals_rows(old: Side, new: Side) -> list[tuple[str, ...]]:
    def row(title: str, show: Callable[[T], str], before: T, after: T) -> tuple[str, ...]:
        return title, show(before), show(after), _growth(before, after)

    return [
        row("File size", size, old["total_bytes"], new["total_bytes"]),
        row("Ops", "{:,}".format, old["ops"], new["ops"]),
        row("Parameters", amount, old["parameters"], new["parameters"]),
        row("MACs", amount, old["macs"], new["macs"]),
        row("Arena", size, old["arena_bytes"], new["arena_bytes"]),
        row("Quantization", str, old["quantization"], new["quantization"]),
    ]


def totals_notes(data: Diff) -> list[str]:
    has_uncounted = data["old"]["has_uncounted_ops"] or data["new"]["has_uncounted_ops"]
    notes = ["Some ops cannot be counted; `cost` names them."] if has_uncounted else []
    if any(each["name"] == "litert_arena" for each in data.get("budgets", ())):
        notes.append("The arena above is for TFLite Micro, which cannot run both models.")
    return notes


def is_past_budget(data: Diff) -> bool:
    return any(each["severity"] == "error" for each in data["findings"])


def growth_verdict(data: Diff) -> str:
    if is_past_budget(data):
        return "Over the budget for growth."
    return f"{'What can be counted' if data['findings'] else 'Growth'} is within the budget."


def growth_block(data: Diff) -> list[str]:
    if "budgets" not in data:
        return []
    from .budgets import kept_budgets
    from .findings import as_entries, finding_entries

    own = [each for each in data["budgets"] if "member" not in each]
    findings = finding_entries(as_entries(data["findings"]), "  ")
    return [growth_verdict(data), *findings, *kept_budgets(own, "  ")]


def _clip(text: str, width: int = 44) -> str:
    text = printable(text[: width + 1])
    return text if len(text) <= width else text[: width - 3] + "..."


def _detail(detail: Detail) -> str:
    field, old, new = _clip(detail["field"]), detail["old"], detail["new"]
    if detail["field"].endswith("name"):
        return '{}: "{}" -> "{}"'.format(field, *told_apart([old, new], 60))
    if _clip(old) == _clip(new) and detail["field"] == "jinja_prompt_template":
        shared = sum(1 for _ in takewhile(bool, map(str.__eq__, old, new)))
        start = max(shared - 8, 0)
        return f"{field}: ...{_clip(old[start:], 30)} -> ...{_clip(new[start:], 30)}"
    if _clip(old) == _clip(new):
        return f"{field}: differs, {_clip(new)}"
    return f"{field}: {_clip(old)} -> {_clip(new)}"


def _place(site: Site, label: str) -> str:
    return f"{in_subgraph(site['subgraph'] or 0)}{label}{site['index']}"


def _title(change: Change) -> str:
    site, what = change["new"] or change["old"], change["what"]
    assert site  # a change is on at least one side
    labels = {"op": "Op#", "subgraph": "Subgraph#", "input": "input ", "output": "output "}
    place = _place(site, labels[what]) if what in labels else what
    words = [_MARKS[change["kind"]], place, _clip(change["type"]), short(site["name"], 50)]
    if what == "member":
        words = [words[0], words[-1]]  # its name says it all
    return " ".join(filter(None, words))


def _in_full(change: Change) -> list[str]:
    details = [(f"    {_detail(detail)}",) for detail in change["details"]]
    return [f"  {_title(change)}", *table(details, "<", _MOST_ROWS)]


def _folded(changes: list[Change]) -> list[str]:
    """One entry for changes of the same kind to the same type of thing."""
    first, tallies = changes[0], defaultdict(list)
    for change in changes:
        for detail in change["details"]:
            tallies[detail["field"]].append(detail)
    rows = []
    for field, details in tallies.items():
        is_uniform = len({(d["old"], d["new"]) for d in details}) == 1
        rows.append(
            (f"    {_detail(details[0]) if is_uniform else _clip(field)} (x{len(details):,})",)
        )
    name = _clip(first["type"]) if first["what"] == "op" else first["what"]
    return [f"  {_MARKS[first['kind']]} {name} x{len(changes):,}", *table(rows, "<", 6)]


def format_changes(title: str, changes: list[Change]) -> list[str]:
    if not changes:
        return []
    groups = defaultdict(list)
    for position, change in enumerate(changes):
        alike = (change["kind"], change["what"], change["type"] if change["what"] == "op" else "")
        groups[alike if len(changes) > _MOST_UNFOLDED else position].append(change)
    ranked = sorted(groups.values(), key=lambda group: group[0]["kind"] == "changed")
    kinds: Counter[str] = Counter(change["kind"] for change in changes)
    lines = [f"{title}: " + ", ".join(f"{kinds[k]:,} {k}" for k in _MARKS if kinds[k])]
    for group in ranked[:_MOST_ROWS]:
        lines += _in_full(group[0]) if len(group) == 1 else _folded(group)
    if hidden := sum(map(len, ranked[_MOST_ROWS:])):
        lines.append(f"  ... and {hidden:,} more; --json lists all")
    return lines


def _weights(weights: ComparedWeights | None) -> list[str]:
    if weights is None:
        return ["The values of the weights were not compared; --weights does that."]
    different, skipped = weights["different"], weights["not_compared"]

    def row(entry: ComparedConstant) -> tuple[Cell, ...]:
        relative, site = entry["relative_error"], entry["old"]
        errors = [
            "-" if e is None else f"{e:.3g}" for e in (entry["max_error"], entry["rms_error"])
        ]
        name = Name(site["name"], f"{_place(site, 'T#')} ")
        return ("-" if relative is None else f"{100 * relative:.3g}%", *errors, name, entry["note"])

    worst = sorted(different, key=lambda entry: -(entry["relative_error"] or float("inf")))
    header = ("relative", "max error", "RMS error", "old tensor", "")
    reasons = Counter(entry["note"] for entry in skipped)
    return [
        f"Constants: {len(different):,} different, {weights['same']:,} the same",
        *(table([header, *map(row, worst)], ">>><<", _MOST_ROWS - 1) if worst else []),
        *table([(f"{n:,} not compared: {why}",) for why, n in reasons.items()], "<", 4),
    ]


def verdict_of(data: Diff) -> str:
    if data["differs"]:
        return "The models differ."
    if data["is_complete"]:
        return "No differences found."
    return "The models may differ: some constants could not be compared."


def detail_blocks(data: Diff) -> list[list[str]]:
    def changes(title: str, *whats: str) -> list[str]:
        return format_changes(
            title, [change for change in data["changes"] if change["what"] in whats]
        )

    return [
        changes("Signatures and subgraphs", "signature", "subgraph"),
        changes("Inputs and outputs", "input", "output"),
        changes("Ops", "op"),
        changes("Metadata", "metadata"),
        _weights(data["weights"]),
    ]


def format_diff(data: Diff, with_budgets: bool = True) -> str:
    renamed = f", {data['renamed_ops']:,} of them under another name" if data["renamed_ops"] else ""
    totals = table([("", "old", "new", ""), *totals_rows(data["old"], data["new"])], "<>>>")
    return sections(
        [f"{verdict_of(data)} {counted(data['matched_ops'], 'op')} matched{renamed}."],
        [*totals, *(f"  {note}" for note in totals_notes(data))],
        *detail_blocks(data),
        growth_block(data) if with_budgets else [],
    )
