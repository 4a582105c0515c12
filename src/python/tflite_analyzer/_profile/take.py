"""A profile of a model, from a file or from a run."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from .._base.errors import ProfileError, printable
from .._sources.urls import local_path
from .events import timings_from_events
from .join import join
from .read import read_profile
from .timings import may_be_cut

if TYPE_CHECKING:
    from .._answers.profile import Profile
    from .._model.opened import OpenedModel
    from .live import LiveRun

File = str | os.PathLike[str] | bytes


@contextmanager
def _about(name: str) -> Iterator[None]:
    try:
        yield
    except ProfileError as error:
        raise ProfileError(f"{printable(name)} {error}") from None


def _read(file: File) -> bytes:
    return file if isinstance(file, bytes) else Path(local_path(file)).read_bytes()


def from_file(model: OpenedModel, file: File, runtime_info: File | None = None) -> Profile:
    data, info = _read(file), None if runtime_info is None else _read(runtime_info)
    with _about("The data" if isinstance(file, bytes) else os.fspath(file)):
        timings = read_profile(data, info)
        try:
            return join(model, timings)
        except ProfileError as error:
            if not timings.open_line:
                raise
            raise ProfileError(f"{error} {may_be_cut(timings.open_line)}") from None


def from_run(model: OpenedModel, run: LiveRun) -> Profile:
    timings = timings_from_events(run.runs, "LiteRT on this machine", run.partitions)
    with _about("What the runtime reported"):
        return join(model, timings)
