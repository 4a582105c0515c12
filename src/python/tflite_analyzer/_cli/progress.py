"""Progress bars on standard error, shown only on a terminal."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, Any

from .._base.interrupt import unwinding
from .._base.layout import size
from .common import print_note

if TYPE_CHECKING:
    from rich.progress import Progress, ProgressColumn

_shown: list[Progress] = []


@contextmanager
def _bars(*more_columns: ProgressColumn) -> Iterator[Progress]:
    from rich.console import Console
    from rich.progress import Progress

    columns, console = (*Progress.get_default_columns(), *more_columns), Console(stderr=True)
    with (
        unwinding(),
        Progress(*columns, console=console, transient=True, redirect_stdout=False) as bars,
    ):
        _shown.append(bars)
        try:
            yield bars
        finally:
            _shown.pop()


@contextmanager
def progress() -> Iterator[Callable[[Sequence[Any], str], Iterable[Any]]]:
    """Gives `track(items, label)`, which yields the items under a bar. Calls may nest."""
    if not sys.stderr.isatty():
        yield lambda items, _label: items
        return

    from rich.markup import escape

    with _bars() as bars:

        def track(items: Sequence[Any], label: str) -> Iterator[Any]:
            if not items:
                return
            task = bars.add_task(escape(label), total=len(items))
            for item in items:
                yield item
                bars.advance(task)
            bars.remove_task(task)

        yield track


@contextmanager
def count_progress(
    label: str, of_bytes: bool = False
) -> Iterator[Callable[[int, int], None] | None]:
    """Gives `update(done, total)`, or None if there is no terminal."""
    if not sys.stderr.isatty():
        yield None
        return

    from rich.progress import DownloadColumn, MofNCompleteColumn

    with _bars(DownloadColumn() if of_bytes else MofNCompleteColumn()) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


@contextmanager
def download_progress(total: int) -> Iterator[Callable[[int], None]]:
    """Gives `advance(bytes)`. Its bar joins any that the command is showing."""
    print_note(f"This needs the weights: fetching {size(total)}.")
    if not sys.stderr.isatty():
        yield lambda _count: None
        return

    from rich.progress import DownloadColumn, TransferSpeedColumn

    own = _bars(DownloadColumn(), TransferSpeedColumn())
    with nullcontext(_shown[-1]) if _shown else own as bars:
        task = bars.add_task("Fetching", total=total)
        yield lambda count: bars.advance(task, count)
        bars.remove_task(task)
