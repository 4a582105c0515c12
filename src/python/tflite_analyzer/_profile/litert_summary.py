"""The summary that LiteRT 2's benchmark_model prints with --use_profiler=true.

It looks like the classic table, but adds up all runs, and names neither outputs nor subgraphs.
"""

import re
from dataclasses import replace
from statistics import mode

from .benchmark_rows import counted_once
from .timings import ProfileError, Row, Timings

TITLE = "=" * 60 + " Run Order"  # the classic tool's rule is half as long

_SIGNATURE = re.compile(r"Signature name: +(.*\S)")
_CALLERS = ("WHILE", "IF", "STABLEHLO_WHILE", "STABLEHLO_CASE", "STABLEHLO_COMPOSITE")


def _per_run(row: Row, runs: float) -> Row:
    row = replace(row, per_run=row.per_run / runs, calls=row.calls / runs)
    if row.name == "Delegate":
        kernel = row.type.removeprefix("Delegate/")
        return replace(row, kind="delegated", type=kernel, node=None, name="")
    return replace(row, name="")


def from_totals(totals: Timings, text: str) -> Timings:
    """`totals` is the summary, read as if it were a classic table of one run."""
    rows = totals.rows
    # A caller precedes what it calls, so the first CPU op runs once in each run.
    first = next((row for row in rows if row.name == "Builtin"), None)
    runs = first.calls if first else mode([row.calls for row in rows] or [1])
    if any(row.type == "CALL_ONCE" for row in rows):  # whose own row has the time of its ops
        rows = [row for row in rows if row.calls >= runs]
    nodes = [row for row in rows if row.name == "Builtin"]
    if len({row.node for row in nodes}) < len(nodes) or any(
        row.type in _CALLERS or row.calls != runs for row in nodes
    ):
        raise ProfileError(
            "mixes the ops of several subgraphs, which LiteRT 2's summary does not tell apart. "
            "Profile this model with the classic benchmark_model and --enable_op_profiling=true."
        )
    signatures = _SIGNATURE.findall(text)
    return replace(
        totals,
        source=f"LiteRT 2 {totals.source}",
        rows=counted_once([_per_run(row, runs) for row in rows]),
        runs=round(runs),
        signature=signatures[-1] if signatures else None,
        notes=(*totals.notes, "LiteRT 2's summary includes the warm-up runs."),
    )
