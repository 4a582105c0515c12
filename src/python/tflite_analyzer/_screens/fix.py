"""What `fix` changed, what came of it, and whether the result was run."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from .._base.errors import printable
from .._base.layout import counted, percent, sections, short, size, table

if TYPE_CHECKING:
    from .._answers.fix import Fix, ModelState, Proof


def format_fix(answer: Fix, output: str, remaining: list[str]) -> str:
    """`remaining` has the lines of `check` for the result, if that has anything against it."""
    changes = [
        f"  {each['name']}, at {counted(each['places'], 'place')}"
        f"{'' if each['is_exact'] else ' (inexact)'}: for {each['removes']}, {each['does']}"
        for each in answer["changes"]
    ]
    declined = [
        f"{each['name']} was left out. {printable(each['reason'])}" for each in answer["declined"]
    ]
    heading = f"Wrote {printable(output)} with {counted(len(changes), 'change')}"
    if not changes:
        why = "No rewrite helps" if remaining else "Nothing needs fixing"
        heading = f"{why}. Wrote {printable(output)} with no change"
    before, after = dict(_figures(answer["before"])), dict(_figures(answer["after"]))
    labels = dict.fromkeys(label for label in after if before[label] or after[label])
    rows = [(label, before[label] or "-", after[label] or "-") for label in labels]
    hints = []
    if answer["inexact_helps"]:
        hints.append("--inexact would cure more. It allows rewrites that change rounding.")
    if answer["input_shape_helps"]:
        hints.append("--input-shape NAME=SHAPE would cure more. It fixes an input's size.")
    return sections(
        [heading + (":" if changes else "."), *changes, *declined],
        table([("", "before", "after"), *rows], "<>>"),
        [_proof_line(answer["proof"])] if changes else [],
        ["What remains:", *remaining] if remaining else [],
        hints,
    )


def _figures(state: ModelState) -> Iterator[tuple[str, str]]:
    """A figure that does not apply is empty."""

    def arena(count: int | None, is_lower_bound: bool) -> str:
        return "" if count is None else ("at least " if is_lower_bound else "") + size(count)

    for each in state["targets"]:
        name, share, partitions = each["target"], each["mac_share"], each["partitions"]
        yield name, each["verdict"]
        yield f"{name}, delegated MACs", "" if share is None else percent(share, 1)
        yield f"{name}, partitions", "" if partitions is None else f"{partitions:,}"
        yield f"{name}, arena", arena(each["total_arena_bytes"], each["is_lower_bound"])
    yield "Size", size(state["total_bytes"])
    yield "Ops", f"{state['ops']:,}"
    yield "Subgraphs", f"{state['subgraphs']:,}"
    yield "Arena in LiteRT", arena(state["litert_arena_bytes"], state["is_lower_bound"])


def _proof_line(proof: Proof) -> str:
    if reason := proof["not_run_because"]:
        return f"The result was not run. {reason}"
    signatures = f", in {proof['calls']:,} signatures" if proof["calls"] > 1 else ""
    inputs = "your" if proof["has_given_inputs"] else "random"
    ran = f"LiteRT ran both models on {inputs} inputs{signatures}"
    count, left_out = proof["arbitrary_outputs"], ""
    if count:
        left_out = f" That leaves out {counted(count, 'output')} that may read an unset variable."
    if proof["output"] is None:
        return f"{ran}, and their outputs are equal.{left_out}"
    return (
        f"{ran}. The largest difference is {proof['largest_difference']:.3g}, in "
        f'"{short(proof["output"], 40)}", whose values reach {proof["largest_value"]:.3g}.'
    ) + left_out
