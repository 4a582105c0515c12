"""Profiles a model in the real runtime."""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING

from .._runtime.defaults import RUNS, SEED, THREADS, TIMEOUT, WARMUP, XNNPACK
from .._runtime.inputs import Inputs, choose_signature, make_inputs
from .._runtime.litert import EVENT_CAPACITY
from .._runtime.process import find_library, run_in_child
from .events import DEFAULT, DELEGATED, INTERNAL, TELEMETRY, ProfileEvent
from .live_partitions import find_partitions
from .timings import Partition, ProfileError

if TYPE_CHECKING:
    from .._model.opened import OpenedModel


@dataclass(frozen=True, kw_only=True)
class LiveRun:
    runs: list[list[ProfileEvent]]  # without the warm-up
    partitions: list[Partition]  # of subgraph 0, in execution order; empty if not known


def run_model(
    model: OpenedModel,
    *,
    runs: int = RUNS,
    warmup: int = WARMUP,
    threads: int = THREADS,
    signature: str | None = None,
    xnnpack: bool = XNNPACK,
    seed: int = SEED,
    inputs: Inputs | None = None,
    timeout: float = TIMEOUT,
    progress: Callable[[int, int], object] | None = None,
) -> LiveRun:
    """Runs a signature, by default the first, and returns each run's events.

    Inputs that are not given are made from `seed`. `progress(done, total)` counts the warm-up too,
    and may raise to stop.
    """
    limits = [("runs", runs, 1), ("warmup", warmup, 0), ("threads", threads, 1)]
    for name, value, least in limits:
        if value < least:
            raise ProfileError(f"{name} must be at least {least}, not {value}.")
    library = find_library()
    chosen = choose_signature(model, signature)
    feeds = make_inputs(model, chosen, inputs, seed)
    total = warmup + runs
    measured: list[list[ProfileEvent]] = []
    nodes = []
    key = chosen.key if chosen else None
    with closing(
        run_in_child(model, library, key, feeds, total, threads, xnnpack, timeout)
    ) as replies:
        if progress:
            progress(0, total)
        for done, reply in enumerate(replies, 1):
            if done > total:
                nodes = reply
                continue
            if done > warmup:
                measured.append(_read_events(reply, xnnpack))
            if progress:
                progress(done, total)
    return LiveRun(runs=measured, partitions=find_partitions(model, nodes, measured[0]))


def _read_events(
    rows: list[tuple[str, int, int, int, int, int]], xnnpack: bool
) -> list[ProfileEvent]:
    if len(rows) >= EVENT_CAPACITY:
        raise ProfileError(
            f"One run fills the runtime's buffer of {EVENT_CAPACITY:,} events, so times would be "
            "missing. Give inputs that make the model's loops shorter."
        )
    # The runtime ignores an option that it does not know.
    if not xnnpack and any(row[1] in (INTERNAL, DELEGATED) for row in rows):
        raise ProfileError("The runtime used XNNPACK although it was told not to.")
    # Before Invoke and under its own name, the C API times its handling of our buffers.
    start = next((i for i, row in enumerate(rows) if row[:2] == ("Invoke", DEFAULT)), 0)
    return [
        ProfileEvent(
            tag=sys.intern(tag),
            event_type=kind,
            event_metadata=meta1,
            extra_event_metadata=meta2,
            begin_timestamp_us=begin,
            elapsed_time=elapsed,
        )
        for tag, kind, meta1, meta2, begin, elapsed in rows[start:]
        if kind < TELEMETRY and not (kind == DEFAULT and tag.startswith("LiteRT::"))
    ]
