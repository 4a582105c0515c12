"""What every source of a profile is read into, before it meets the model."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from .._base.errors import ProfileError as ProfileError
from .._base.layout import short

if TYPE_CHECKING:
    from .._answers.profile import Average


@dataclass(frozen=True, kw_only=True)
class Row:
    """One node's time. A control-flow op's includes its subgraphs', as runtimes report it."""

    # node: a CPU op, or a delegate's node if `node` is past the subgraph's last op.
    # delegated: an op of a delegate's own making; no "node" row counts the same time.
    # internal: detail within a delegate's node, whose row already counts this time.
    kind: Literal["node", "delegated", "internal"] = "node"
    type: str
    per_run: float  # the mean over the runs of the whole model, in the profile's unit
    calls: float = 1  # per run
    subgraph: int | None = None  # None where the source does not say
    node: int | None = None  # likewise; then `name` or else the order of the rows identifies it
    name: str = ""  # the output names, without brackets
    partition: int | None = None  # of a delegated row, in execution order, where that is known
    contradiction: str = ""  # the line of a single event, if it disagrees with itself


@dataclass(frozen=True, kw_only=True)
class Partition:
    """A delegate's node, and the model's ops that it replaced."""

    subgraph: int
    node: int
    ops: tuple[int, ...]


@dataclass(frozen=True, kw_only=True)
class Timings:
    source: str  # such as "benchmark_model log"
    rows: list[Row]  # in execution order, without initialization
    unit: Literal["us", "ticks"] = "us"
    runs: int | None = None
    by_type_only: bool = False  # each row is the total of all ops of its type
    partitions: list[Partition] = field(default_factory=list)  # in execution order, if known
    notes: tuple[str, ...] = ()
    is_cut: bool = False  # the end is missing, so rows may be too
    open_line: str = ""  # the last row's line, if it has no end and so may be cut
    signature: str | None = None  # that ran, where the rows do not know their subgraph
    # Where the rows are single events of any number of runs:
    gaps: tuple[int, ...] = ()  # the rows that follow other output, or a jump in the numbers
    is_numbered: bool = False


def mismatch(reason: str) -> ProfileError:
    return ProfileError(f"is not a profile of this model: {reason}.")


def damaged(reason: str) -> ProfileError:
    return ProfileError(
        f"is a damaged capture: {reason}. Capture it again, with several runs if you can."
    )


def may_be_cut(line: str) -> str:
    return f'The last line, "{short(line)}", has no line end, so it may be cut short.'


def average_time(row: Average) -> float:
    """The time in a row of the answer, in the profile's unit."""
    return row["avg_ticks"] if row["avg_us"] is None else row["avg_us"]
