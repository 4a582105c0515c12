"""The screen of `activations`. The page shares its words."""

from __future__ import annotations

import json
import math
from typing import TYPE_CHECKING

from .._base.layout import (
    Cell,
    Name,
    Verbatim,
    counted,
    finding_line,
    labelled,
    percent,
    sections,
    short,
    table,
    wrapped,
)
from .findings import remedy_lines

if TYPE_CHECKING:
    from .._answers.activations import Activation, ActivationFinding, Activations, Output
    from .._answers.common import Budget

_MOST_OPS = 10
_MOST_LATER_RULES = 2


def _ratio(snr: float | None) -> str:
    if snr is None:
        return "-"
    return "exact" if snr == math.inf else f"{snr:.1f}"


def _cells(row: Activation) -> list[Cell]:
    low, high = ("-" if each is None else f"{each:.3g}" for each in (row["min"], row["max"]))
    return [
        f"Op#{row['op']}",
        short(row["type"], 19),
        "mask" if row["has_mask"] else low,
        high,
        f"{row['nans']:,}",
        "-" if row["saturated"] is None else percent(row["saturated"], 1),
        _ratio(row["snr_db"]),
        _ratio(row["added_loss_db"]),
        Name(row["name"]),
    ]


def _size(row: Activation) -> float:
    if row["has_mask"]:
        return max(row["max"] or 0, 0)
    return math.inf if row["infinities"] else max(abs(row["min"] or 0), abs(row["max"] or 0))


def _ops(title: str, rows: list[Activation], most: int | None) -> list[str]:
    if not rows:
        return []
    head: list[Cell] = ["", "", "min", "max", "NaNs", "saturated", "SNR dB", "loss dB", "output"]
    body = [_cells(row) for row in rows[:most]]
    filled = [i for i in range(len(head)) if any(cells[i] != "-" for cells in body)]
    shown = [[cells[i] for i in filled] for cells in (head, *body)]
    figures = len(filled) - 3  # between the op's place and type, and its output's name
    if len(body) < len(rows):
        title += f" (the first {len(body)} of {len(rows):,})"
    return [title, *table(shown, f"<<{'>' * figures}<")]


def _tables(answer: Activations, is_whole: bool) -> list[list[str]]:
    rows = answer["ops"]
    if is_whole:
        return [_ops("Ops, in the order that they run", rows, None)]
    if lossy := [row for row in rows if (row["added_loss_db"] or 0) >= 0.05]:
        lossy.sort(key=lambda row: -(row["added_loss_db"] or 0))
        title, first = "Ops that add the most loss, counted between 30 dB and 0 dB", lossy
    else:
        title, first = "Largest values", sorted(rows, key=_size, reverse=True)
    saturated = [row for row in rows if (row["saturated"] or 0) >= 0.01]
    saturated.sort(key=lambda row: -(row["saturated"] or 0))
    if all(row in first[:_MOST_OPS] for row in saturated):
        saturated = []
    is_cut = len(rows) > _MOST_OPS or len(saturated) > _MOST_OPS // 2
    rest = [f"--all lists all {len(rows):,} op outputs."] if is_cut else []
    return [_ops(title, first, _MOST_OPS), _ops("Most saturated", saturated, _MOST_OPS // 2), rest]


def _agreement(output: Output) -> str:
    agreed, choices = output["agreed"], output["choices"]
    return f"{agreed:,} of {choices:,} ({percent(agreed, choices)})" if choices else "unknown"


def output_rows(outputs: list[Output], is_whole: bool = False) -> list[list[Cell]]:
    """A head, and then the worst output first unless all are listed."""
    if not is_whole:
        outputs = sorted(outputs, key=lambda o: -math.inf if o["snr_db"] is None else o["snr_db"])
    rows: list[list[Cell]] = [["", "SNR dB", "cosine", "lowest", "top-1 agrees"]]
    for each in outputs:
        cosines = (
            "-" if x is None else f"{x:.4f}" for x in (each["cosine"], each["lowest_cosine"])
        )
        rows.append([Name(each["name"]), _ratio(each["snr_db"]), *cosines, _agreement(each)])
    return rows


def _outputs(outputs: list[Output], is_whole: bool) -> list[str]:
    if not outputs:
        return []
    most = None if is_whole else 1 + _MOST_OPS
    return ["Outputs", *table(output_rows(outputs, is_whole), "<>>>>", most)]


def _kept(budgets: list[Budget]) -> list[str]:
    """The gates that all of their outputs pass. The others are findings."""
    kept = []
    for name, text in (
        ("snr", "SNR of at least {:g} dB"),
        ("agreement", "top-1 agreement of at least {:g}%"),
    ):
        held = [each for each in budgets if each["name"] == name]
        if held and all(each["passes"] for each in held):
            limit = float(held[0]["limit"] or 0) * (100 if name == "agreement" else 1)
            kept.append(f"{text.format(limit)} for {counted(len(held), 'output')}")
    caveat = f" ({budgets[0]['caveat']})" if kept and budgets[0]["caveat"] else ""
    return wrapped(f"Within budget: {', '.join(kept)}{caveat}.") if kept else []


def _findings(findings: list[ActivationFinding], is_whole: bool) -> list[str]:
    """Later remedies may be needless after the first, so their rules are left out if long."""
    lines: list[str] = []
    given: set[tuple[str, str]] = set()
    for finding in findings:
        lines += wrapped(finding_line(finding))
        rules = finding["quantizer"]["rules"] if "quantizer" in finding else []
        pasted = ",\n      ".join(map(json.dumps, rules))
        if (finding["remedy"], pasted) in given:
            continue
        lines += remedy_lines(finding["remedy"], "")
        if len(rules) > _MOST_LATER_RULES and any(text for _, text in given) and not is_whole:
            lines.append(
                f"     {len(rules)} rules, which --all prints. Try the first remedy first."
            )
        elif rules:
            lines.append(Verbatim(f"     [{pasted}]"))
        given.add((finding["remedy"], pasted))
    return lines


def run_facts(answer: Activations) -> list[tuple[str, str]]:
    ran = counted(answer["samples"], "sample")
    if answer["signature"]:
        ran += f" of signature {short(answer['signature'])!r}"
    head = [("Backend", answer["backend"]), ("Ran", ran)]
    if answer["reference"]:
        head.append(("Against", short(answer["reference"])))
    if (on := answer["on"]) and on["ops_on_cpu"]:
        head.append(("Left to the CPU", counted(on["ops_on_cpu"], "op")))
    return head


def format_activations(answer: Activations, is_whole: bool = False) -> str:
    head = run_facts(answer)
    findings = _findings(answer["findings"], is_whole)
    tables = _tables(answer, is_whole)
    outputs = _outputs(answer["outputs"], is_whole) + _kept(answer.get("budgets", []))
    return sections(labelled(head), outputs, findings or ["No findings."], *tables, answer["notes"])
