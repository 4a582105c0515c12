"""The answer as the page's LabelOverlays, which src/viewer/payload.ts describes."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from .._answers.activations import Activation, Activations
    from .._model.opened import OpenedModel

_TOP_DB = 60
_DECADES = 6  # on each side of 1


class _Label(NamedTuple):
    name: str
    tone: str | None
    applies: Callable[[Activation], object]


# A row gets the first label that applies.
_RANGES = (
    _Label("NaN", "error", lambda row: row["nans"]),
    _Label("overflows float16", "error", lambda row: row["float16_overflows"]),
    _Label("mask", None, lambda row: row["has_mask"]),
    _Label("over 10% saturated", "warning", lambda row: (row["saturated"] or 0) > 0.1),
    _Label("in range", "good", lambda _: True),
)
_LOSSES = (
    _Label("12 dB or more", "error", lambda row: (row["added_loss_db"] or 0) >= 12),
    _Label("6 to 12 dB", "warning", lambda row: (row["added_loss_db"] or 0) >= 6),
    _Label("under 6 dB", "good", lambda row: row["added_loss_db"] is not None),
    _Label("not compared", None, lambda _: True),
)


def _range_text(row: Activation) -> str:
    parts = []
    if row["min"] is not None and row["max"] is not None:
        parts.append(f"{row['min']:.3g} to {row['max']:.3g}")
    if row["nans"]:
        parts.append(f"{row['nans']:,} NaN")
    if row["saturated"]:
        parts.append(f"{row['saturated']:.1%} saturated")
    return ", ".join(parts)


def _loss_text(row: Activation) -> str:
    if row["snr_db"] is None:
        return ""
    text = "exact" if row["snr_db"] == math.inf else f"SNR {row['snr_db']:.1f} dB"
    return f"{text}, adds {row['added_loss_db']:.1f} dB of loss" if row["added_loss_db"] else text


def _finite(figure: float | None) -> float | None:
    return None if figure is None or math.isinf(figure) else figure


def _snr_height(row: Activation) -> float | None:
    return None if row["snr_db"] is None else row["snr_db"] / _TOP_DB


def _size_height(row: Activation) -> float | None:
    if row["min"] is None or row["max"] is None:
        return None
    largest = max(row["max"], 0 if row["has_mask"] else -row["min"], 10.0**-_DECADES)
    return (math.log10(largest) + _DECADES) / (2 * _DECADES)


def _overlay(
    model: OpenedModel,
    answer: Activations,
    labels: tuple[_Label, ...],
    describe: Callable[[Activation], str],
) -> tuple[dict[str, object], dict[int, Activation]]:
    """Also gives the row that stands for each op: that of its worst output."""
    values = [[-1] * len(graph.operators) for graph in model.subgraphs]
    chosen, rows = values[answer["subgraph"]], {}
    for row in sorted(answer["ops"], key=lambda row: -(row["added_loss_db"] or 0)):
        label = next(i for i, each in enumerate(labels) if each.applies(row))
        if not 0 <= chosen[row["op"]] <= label:
            chosen[row["op"]], rows[row["op"]] = label, row
    ids = [[0] * len(ops) for ops in values]
    for position, op in enumerate(rows, 1):
        ids[answer["subgraph"]][op] = position
    against = f", against {answer['reference']}" if answer["reference"] else ""
    return {
        "kind": "label",
        "labels": [{"name": x.name} | ({"tone": x.tone} if x.tone else {}) for x in labels],
        "values": values,
        "reasons": {"texts": ["", *map(describe, rows.values())], "ids": ids},
        "note": " ".join([f"From {answer['backend']}{against}.", *answer["notes"]]),
    }, rows


def activation_overlays(model: OpenedModel, answer: Activations) -> list[dict[str, object]]:
    overlay, rows = _overlay(model, answer, _RANGES, _range_text)
    found = [{**overlay, "name": "Ranges"}]
    title, scale, height = "Largest value", [f"1e{_DECADES}", "1", f"1e-{_DECADES}"], _size_height
    if answer["reference"]:
        overlay, rows = _overlay(model, answer, _LOSSES, _loss_text)
        losses = {op: _finite(row["added_loss_db"]) for op, row in rows.items()}
        ranking = {"subgraph": answer["subgraph"], "unit": "dB", "figures": losses}
        found.append({**overlay, "name": "Added loss", "ranking": ranking})
        title, height = "Signal-to-noise ratio", _snr_height
        scale = [f"{_TOP_DB} dB", f"{_TOP_DB // 2} dB", "0 dB"]
    heights = {op: height(row) for op, row in sorted(rows.items())}
    found[-1]["plot"] = {
        "title": f"{title} along the graph",
        "subgraph": answer["subgraph"],
        "scale": scale,
        "points": [[op, round(min(1, max(0, h)), 3)] for op, h in heights.items() if h is not None],
    }
    return found
