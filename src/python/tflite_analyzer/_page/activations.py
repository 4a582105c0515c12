"""The head of the screen of `activations`, as the `Run` of src/viewer/payload.ts."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

from .._base.errors import printable
from .._screens.activations import output_rows, run_facts

if TYPE_CHECKING:
    from .._answers.activations import ActivationFinding, Activations


def run_of(answer: Activations) -> dict[str, object]:
    head, *outputs = (
        [cell if isinstance(cell, str) else printable(cell.text) for cell in row]
        for row in output_rows(answer["outputs"])
    )
    return {
        "facts": run_facts(answer),
        "head": head,
        "outputs": outputs,
        "findings": list(map(_with_rules_as_text, answer["findings"])),
        "notes": answer["notes"],
    }


def _with_rules_as_text(finding: ActivationFinding) -> dict[str, object]:
    shown = finding.copy()
    change = shown.pop("quantizer", None)
    rules = ",\n ".join(map(json.dumps, change["rules"] if change else []))
    return {**shown, "rules": rules and f"[{rules}]"}
