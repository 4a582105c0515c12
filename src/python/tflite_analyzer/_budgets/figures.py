"""The figures that a budget can limit, each with what it leaves out."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, NamedTuple

from .._base.layout import amount, exact_size, short

if TYPE_CHECKING:
    from .._answers.common import BudgetName
    from .._answers.memory import Memory
    from .._answers.summary import Summary
    from .._model.opened import OpenedModel

LABELS: dict[BudgetName, str] = {
    "size": "size",
    "macs": "MAC count",
    "quantization": "quantization",
    "arena": "arena for activations",
    "total_arena": "whole arena",
    "litert_arena": "arena in LiteRT",
}
_GapKind = Literal["op", "loop", "dynamic", "resize", "weights", "unplanned", "batch", "detection"]
_GAP_TEXTS: dict[_GapKind, str] = {
    "op": "{subject} x{times:,} is not counted",
    "loop": "loops count as one pass",
    "dynamic": "dynamic dimensions count at their stored size",
    "resize": "the given input shapes cannot be followed past {subject}",
    "weights": "weights in another file were not read",
    "unplanned": "some tensors or subgraphs are left out of the plan",
    "batch": "for the stored batch size",
    "detection": "without {subject}",
}
_MOST_GAPS = 4
_DETECTION = "TFLite_Detection_PostProcess"


class Gap(NamedTuple):
    kind: _GapKind
    subject: str = ""
    times: int = 1

    @property
    def is_usual(self) -> bool:
        """Published counts are for one sample too, and leave out the decoding of boxes."""
        return self.kind in ("batch", "detection")


class Figure(NamedTuple):
    name: BudgetName
    value: int | None
    gaps: tuple[Gap, ...] = ()

    @property
    def is_lower_bound(self) -> bool:
        return self.value is not None and not all(gap.is_usual for gap in self.gaps)

    @property
    def caveat(self) -> str | None:
        gaps = sorted(self.gaps, key=lambda gap: gap.is_usual)
        texts = [
            _GAP_TEXTS[kind].format(subject=short(subject, 40), times=times)
            for kind, subject, times in gaps[:_MOST_GAPS]
        ]
        if len(gaps) > _MOST_GAPS:
            texts.append(f"and {len(gaps) - _MOST_GAPS:,} more")
        return "; ".join(texts) or None

    def __str__(self) -> str:
        return ("at least " if self.is_lower_bound else "") + exactly(self.name, self.value)

    def explained(self) -> str:
        return f"{self} ({self.caveat})" if self.caveat else str(self)


def exactly(name: BudgetName, value: int | None) -> str:
    """With every digit, so that a figure just past its limit does not read the same."""
    if name != "macs":
        return exact_size(value)
    return amount(value) if value is None or value < 1000 else f"{amount(value)} ({value:,})"


def size_of(model: OpenedModel) -> Figure:
    """With the files that hold its weights, since they ship with it."""
    codes = {each["code"] for each in model.core.verify()} if model.external else set()
    has_unread = not codes.isdisjoint({"external-file", "external-unread"})
    return Figure("size", model.facts["input_bytes"], (Gap("weights"),) if has_unread else ())


def macs_of(model: OpenedModel, summary: Summary) -> Figure:
    gaps = _op_gaps(summary["uncounted_ops"])
    if summary["counts_one_loop_pass"]:
        gaps.append(Gap("loop"))
    if summary["rests_on_placeholder"]:
        gaps.append(_placeholder_gap(model, summary))
    if place := summary["resize_stops_at"]:
        return Figure("macs", None, (Gap("resize", place),))
    return Figure("macs", summary["macs"], tuple(gaps))


def micro_arenas_of(model: OpenedModel, summary: Summary, memory: Memory) -> list[Figure]:
    """The activations, and all that TFLite Micro needs."""
    gaps = [_placeholder_gap(model, summary)] if memory["rests_on_placeholder"] else []
    unplanned = _unplanned(memory["unsized_tensors"] + memory["skipped_subgraphs"])
    uncounted = _op_gaps(dict.fromkeys(memory["total_arena"]["uncounted_ops"], 1))
    return [
        Figure("arena", memory["arena_bytes"], (*gaps, *unplanned)),
        Figure("total_arena", memory["total_arena_bytes"], (*gaps, *uncounted)),
    ]


def litert_arenas_of(model: OpenedModel, summary: Summary, memory: Memory) -> list[Figure]:
    """The activations alone, since the weights in LiteRT's RAM would hide their growth."""
    litert = memory["litert"]
    assert litert
    gaps = [_placeholder_gap(model, summary)] if litert["rests_on_placeholder"] else []
    unplanned = _unplanned(litert["unsized_tensors"])
    return [Figure("litert_arena", litert["activation_bytes"], (*gaps, *unplanned))]


def _unplanned(count: int) -> list[Gap]:
    return [Gap("unplanned", times=count)] if count else []


def _op_gaps(counts: dict[str, int]) -> list[Gap]:
    return [Gap("detection" if op == _DETECTION else "op", op, n) for op, n in counts.items()]


def _placeholder_gap(model: OpenedModel, summary: Summary) -> Gap:
    dynamic = {
        (entry["subgraph"], each["tensor"]): each["shape"]
        for entry in summary["signatures"]
        for each in entry["inputs"]
        if each["shape"] and -1 in each["shape"]
    }
    if not dynamic or any(len(shape) < 2 or -1 in shape[1:] for shape in dynamic.values()):
        return Gap("dynamic")
    if not summary["dynamic_tensors"]:
        return Gap("batch")
    # A size that follows from the batch, as after Flatten, is known once that is fixed.
    stored = {(g, t): list(model.subgraphs[g].tensors[t].shape) for g, t in dynamic}
    try:
        fixed = model.with_shapes(stored).ask(lambda core: core.cost(None))
    except ValueError:  # no input can have that shape, as with a stored size of -1
        return Gap("dynamic")
    return Gap("dynamic" if fixed["rests_on_placeholder"] or fixed["resize_stops_at"] else "batch")
