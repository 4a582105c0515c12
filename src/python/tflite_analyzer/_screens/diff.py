from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import takewhile
from typing import TYPE_CHECKING, Any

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
    from .._answers.bundle import BundleDiff
    from .._answers.diff import Change, ComparedConstant, ComparedWeights, Detail, Diff, Site

_UNCOMPARED = "The values of the weights were not compared; --weights does that."
_MOST_ROWS = 12
_MOST_UNFOLDED = 8
_MARKS = {"added": "+", "removed": "-", "changed": "~"}


def _growth(old: object, new: object) -> str:
    if not (isinstance(old, int) and isinstance(new, int)) or old == new:
        return ""
    return f"{new / old - 1:+.1%}" if old and abs(new / old - 1) >= 0.001 else f"{new - old:+,}"


def totals_rows(data: Diff) -> list[tuple[str, ...]]:
    def row(title: str, key: str, show: Callable[[Any], str]) -> tuple[str, ...]:
        sides: list[Any] = [data["old"], data["new"]]
        cells = ["at least " * (key in each["lower_bounds"]) + show(each[key]) for each in sides]
        return title, *cells, _growth(*(each[key] for each in sides))

    is_for_micro = data["arena_runtime"] == "micro"
    arena = ("Arena", "arena_bytes") if is_for_micro else ("Arena in LiteRT", "litert_arena_bytes")
    return [
        row("File size", "total_bytes", size),
        row("Ops", "ops", "{:,}".format),
        row("Parameters", "parameters", amount),
        row("MACs", "macs", amount),
        row(*arena, size),
        row("Quantization", "quantization", str),
    ]


def totals_notes(data: Diff) -> list[str]:
    has_uncounted = data["old"]["has_uncounted_ops"] or data["new"]["has_uncounted_ops"]
    notes = ["Some ops cannot be counted; `cost` names them."] if has_uncounted else []
    if data["arena_runtime"] == "litert":
        notes.append("TFLite Micro cannot run both models, so the arena is as LiteRT plans it.")
    return notes


def growth_block(data: Diff) -> list[str]:
    if "budgets" not in data:
        return []
    from .budgets import kept_budgets
    from .findings import as_entries, finding_entries

    own = [each for each in data["budgets"] if "member" not in each]
    findings = finding_entries(as_entries(data["findings"]), "  ")
    return [data["growth_verdict"], *findings, *kept_budgets(own, "  ")]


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
        return [_UNCOMPARED]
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


def _model_blocks(data: Diff) -> list[list[str]]:
    renamed = f", {data['renamed_ops']:,} of them under another name" if data["renamed_ops"] else ""
    totals = table([("", "old", "new", ""), *totals_rows(data)], "<>>>")
    return [
        [f"{data['verdict']} {counted(data['matched_ops'], 'op')} matched{renamed}."],
        [*totals, *(f"  {note}" for note in totals_notes(data))],
        *detail_blocks(data),
    ]


def member_blocks(data: BundleDiff) -> list[list[str]]:
    own = [each for each in data["changes"] if each["what"] in ("container", "member")]
    alike, others = [], []
    for pair in data["members"]:
        if pair["diff"]["is_complete"] and not pair["diff"]["differs"]:
            alike.append(pair)
        else:
            others += [[f"== {short(pair['new'])}"], *_model_blocks(pair["diff"])]
    blocks = [format_changes("Members", own)]
    if alike:
        names = table(([short(each["new"])] for each in alike), "<", 8)
        blocks.append(["Models that are alike", *names])
        if alike[0]["diff"]["weights"] is None:
            blocks.append([_UNCOMPARED])
    return blocks + others


def format_diff(data: BundleDiff) -> str:
    blocks = [[data["verdict"]], *member_blocks(data)] if "members" in data else _model_blocks(data)
    return sections(*blocks, growth_block(data))
