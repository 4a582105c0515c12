"""`--min-snr` and `--min-agreement`. An output that cannot be measured does not pass."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Literal, cast

from .._base.layout import short
from .._base.rule import Rule

if TYPE_CHECKING:
    from .._answers.activations import ActivationFinding, Activations, Output
    from .._answers.common import Budget, Finding

_LOOK = "The other findings and the table of ops show where it is lost. Or lower the budget."
_NOISY = Rule("budget-snr", "error", _LOOK)
_DISAGREES = Rule("budget-agreement", "error", _LOOK)
_NOT_COMPARED = Rule(
    "budget-unproven",
    "error",
    "An output needs a counterpart of its shape among the reference's outputs, with finite "
    "values that no random op made. `diff` shows how two models differ.",
)
_NO_SCORES = Rule(
    "budget-unproven",
    "error",
    "Name an output that holds scores along its last axis with --scores. For embeddings, images "
    "and boxes use --min-snr.",
)
_NO_CHOICE = Rule(
    "budget-unproven",
    "error",
    "The last axis needs two or more scores that differ in the reference. Give real data with "
    "--inputs, or use --min-snr.",
)


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and not math.isnan(value)


@dataclass(frozen=True)
class Gates:
    """Raises `ValueError` for a limit that is out of range."""

    min_snr: float | None = None
    min_agreement: float | None = None

    def __post_init__(self) -> None:
        snr, share = self.min_snr, self.min_agreement
        if snr is not None and not _is_number(snr):
            raise ValueError(f"the least SNR must be a number of decibels, not {snr!r}")
        if share is not None and not (_is_number(share) and 0 <= share <= 1):
            raise ValueError(
                f"the least agreement must be from 0 to 1, which is 100%, not {share!r}"
            )

    def hold(self, answer: Activations) -> None:
        """Gives the answer its `budgets`, and a finding for each that fails, after the others."""
        caveat = "on random inputs" if answer["random_inputs"] else None
        for name, limit, output, finding in self._verdicts(answer["outputs"]):
            budget: Budget = {
                "name": name,
                "output": output["name"] if output else None,
                "value": output["snr_db" if name == "snr" else "agreement"] if output else None,
                "limit": float(limit),
                "is_lower_bound": False,
                "caveat": caveat,
                "passes": finding is None,
            }
            answer.setdefault("budgets", []).append(budget)
            if finding:
                tensor = output["tensor"] if output else None
                placed = {**finding, "subgraph": answer["subgraph"], "tensor": tensor}
                answer["findings"].append(cast("ActivationFinding", placed))

    def _verdicts(
        self, outputs: list[Output]
    ) -> Iterator[tuple[Literal["snr", "agreement"], float, Output | None, Finding | None]]:
        if (limit := self.min_snr) is not None:
            for each in outputs:
                yield "snr", limit, each, _snr_finding(each, limit)
            if not outputs:
                yield (
                    "snr",
                    limit,
                    None,
                    _NOT_COMPARED.at("model", "the model has no output to compare"),
                )
        if (limit := self.min_agreement) is not None:
            scores = [each for each in outputs if each["scores_by"]]
            for each in scores:
                yield "agreement", limit, each, _agreement_finding(each, limit)
            if not scores:
                message = "the agreement is unknown: no output is known to hold scores"
                yield "agreement", limit, None, _NO_SCORES.at("model", message)


def _place(output: Output) -> str:
    return f"output {short(output['name'])!r}"


def _snr_finding(output: Output, limit: float) -> Finding | None:
    if (snr := output["snr_db"]) is None:
        return _NOT_COMPARED.at(_place(output), "its SNR is unknown, as it was not compared")
    if snr >= limit:
        return None
    shown = f"{snr:.1f}" if round(snr, 1) < limit else repr(snr)
    return _NOISY.at(_place(output), f"its SNR is {shown} dB, under the budget of {limit:g} dB")


def _agreement_finding(output: Output, limit: float) -> Finding | None:
    if output["snr_db"] is None:
        return _NOT_COMPARED.at(_place(output), "its agreement is unknown, as it was not compared")
    if output["agreement"] is None:
        return _NO_CHOICE.at(_place(output), "its agreement is unknown, as no score is the top one")
    if output["agreement"] >= limit:
        return None
    return _DISAGREES.at(
        _place(output),
        f"its top score agrees in {output['agreed']:,} of {output['choices']:,} cases, under the "
        f"budget of {100 * limit:g}%",
    )
