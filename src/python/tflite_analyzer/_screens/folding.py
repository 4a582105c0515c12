"""Like layers as one row: things whose names differ only in numbers, and that agree otherwise."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby, islice
from typing import TYPE_CHECKING, TypeVar

from .. import _core
from .._base.layout import Name, counted, listed

if TYPE_CHECKING:
    from .._answers.brief import ScopeRow
    from .._answers.common import Finding

T = TypeVar("T")

LEGEND = "A row marked \N{MULTIPLICATION SIGN}N is for N alike together; * is a number that varies."


def fold(
    items: Sequence[T], name: Callable[[T], str], traits: Callable[[T], object]
) -> list[list[T]]:
    """Groups, in the order of their first items. A few alike stay groups of one."""
    groups = _core.fold_alike(list(map(name, items)), [repr(traits(each)) for each in items])
    return [[items[position] for position in group] for group in groups]


def times(count: int) -> str:
    return f" \N{MULTIPLICATION SIGN}{count:,}" if count > 1 else ""


def ranges(positions: list[int]) -> str:
    """As "3-62", or "3,5,..61"."""
    groups = groupby(enumerate(positions), lambda p: p[1] - p[0])
    runs = [[p for _, p in run] for _, run in islice(groups, 3)]
    if len(runs) > 2:
        return f"{positions[0]},{positions[1]},..{positions[-1]}"
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def folded_name(names: Sequence[str]) -> Name:
    return Name(_core.common_name(names), after=times(len(names)))


def named_scopes(rows: Iterable[ScopeRow]) -> list[tuple[Name, int]]:
    return [(Name(name, after=times(scopes)), amount) for name, amount, scopes in rows]


def legend(*names: Name) -> list[str]:
    return [LEGEND] if any(name.after for name in names) else []


def by_cause(findings: Iterable[Finding]) -> list[list[Finding]]:
    """Those of one code and severity together."""
    causes: dict[tuple[str, str], list[Finding]] = {}
    for finding in findings:
        causes.setdefault((finding["severity"], finding["code"]), []).append(finding)
    return list(causes.values())


def findings_headline(causes: Sequence[Sequence[Finding]]) -> str:
    """As "1 warning and 2 notes", however many ops or tensors each is at."""
    severities = Counter(first["severity"] for first, *_ in causes)
    return listed([counted(count, severity) for severity, count in severities.items()], "and")
