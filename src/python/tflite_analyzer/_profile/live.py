"""Profiles a model in the real runtime, in a child process because runtimes abort on some."""

from __future__ import annotations

import pickle
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._errors import printable
from .._run_defaults import RUNS, SEED, THREADS, WARMUP, XNNPACK
from .events import DEFAULT, DELEGATED, INTERNAL, TELEMETRY, ProfileEvent
from .litert import EVENT_CAPACITY, Job
from .live_inputs import Inputs, make_inputs
from .live_partitions import find_partitions
from .timings import Partition, ProfileError

if TYPE_CHECKING:
    from .._graph import Signature
    from .._model import Model

# The C API's structs change between releases, so an untested one could give wrong numbers.
TESTED_VERSION = "2.4.1"
_INSTALL = 'In the tflite-analyzer source folder, run: pip install ".[profile]"'
# The child imports what we do, and nothing from the working directory that we would not.
_CHILD = f"import sys; sys.path[:] = sys.argv[1:]; from {Job.__module__} import main; main()"


@dataclass(frozen=True, kw_only=True)
class LiveRun:
    runs: list[list[ProfileEvent]]  # without the warm-up
    partitions: list[Partition]  # of subgraph 0, in execution order; empty if not known


def run_model(
    model: Model,
    *,
    runs: int = RUNS,
    warmup: int = WARMUP,
    threads: int = THREADS,
    signature: str | None = None,
    xnnpack: bool = XNNPACK,
    seed: int = SEED,
    inputs: Inputs | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> LiveRun:
    """Runs a signature, by default the first, and returns each run's events.

    Inputs that are not given are made from `seed`. `progress(done, total)` counts the warm-up too,
    and may raise to stop.
    """
    limits = [("runs", runs, 1), ("warmup", warmup, 0), ("threads", threads, 1), ("seed", seed, 0)]
    for name, value, least in limits:
        if value < least:
            raise ProfileError(f"{name} must be at least {least}, not {value}.")
    library = _find_library()
    chosen = _choose_signature(model, signature)
    feeds = make_inputs(model, chosen, inputs, seed)
    total = warmup + runs
    measured: list[list[ProfileEvent]] = []
    nodes = []
    with tempfile.TemporaryDirectory(prefix="tflite-analyzer-") as folder:
        path = Path(folder, "model.tflite")
        path.write_bytes(memoryview(model._core))  # type: ignore[arg-type]
        key = chosen.key if chosen else None
        job = Job(library, str(path), key, feeds, total, threads, xnnpack)
        with closing(_replies(job, Path(folder), printable(model._name))) as replies:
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


def _find_library() -> str:
    try:
        package = metadata.distribution("ai-edge-litert")
    except metadata.PackageNotFoundError:
        raise ProfileError(f"Running a model needs ai-edge-litert. {_INSTALL}") from None
    if package.version != TESTED_VERSION:
        raise ProfileError(
            f"Running a model needs ai-edge-litert {TESTED_VERSION}, not {package.version}, "
            f"because its profiling interface changes between releases. {_INSTALL}"
        )
    library = Path(str(package.locate_file("ai_edge_litert/libLiteRt.so")))
    if not library.is_file():
        raise ProfileError(
            "This build of ai-edge-litert has no libLiteRt.so, so models cannot be run here. "
            "Take a profile with benchmark_model and read it with --from."
        )
    return str(library)


def _choose_signature(model: Model, key: str | None) -> Signature | None:
    for signature in model.signatures:
        if key in (None, signature.key):
            return signature
    if key is None:
        return None
    known = ", ".join(repr(signature.key) for signature in model.signatures) or "none"
    raise ProfileError(f"{printable(model._name)} has no signature {key!r}. It has: {known}.")


def _replies(job: Job, folder: Path, name: str) -> Generator[Any, None, None]:
    """What `litert.main` sends: each run's events, then perhaps the delegate's nodes."""
    request, log = folder / "job", folder / "log"
    request.write_bytes(pickle.dumps(job))
    command = [sys.executable, "-c", _CHILD, *sys.path]
    count = 0
    with (
        request.open("rb") as stdin,
        log.open("wb") as stderr,
        subprocess.Popen(command, stdin=stdin, stdout=subprocess.PIPE, stderr=stderr) as child,
    ):
        assert child.stdout
        try:
            while True:
                yield pickle.load(child.stdout)
                count += 1
        except (EOFError, pickle.UnpicklingError):
            child.wait()
        finally:
            child.kill()
    if count < job.runs:
        raise _failure(name, child.returncode, log.read_text("utf-8", "replace"), count)


def _failure(name: str, status: int, log: str, runs_done: int) -> ProfileError:
    if "Failed to set custom allocation for output" in log:
        once = "--warmup 0 --runs 1 times one cold run. " * bool(runs_done)
        return ProfileError(
            f"{name} has an output that is sized during the run, and LiteRT {TESTED_VERSION}'s "
            f"profiling interface needs outputs of a fixed size. {once}"
            "Take a profile with benchmark_model and read it with --from."
        )
    what = f"refused {name}"
    if status < 0:
        what = f"crashed on {name} ({signal.strsignal(-status)})"
    lines = [line for line in log.splitlines() if line and not line.startswith(("INFO", "WARN"))]
    said = [f"  {printable(line[:300])}" for line in list(dict.fromkeys(lines))[-6:]]
    advice = (
        "Run `tflite-analyzer check` on the model to look for the cause. If it needs certain input "
        "values or sizes, give inputs. A sound model with variable tensors may need "
        "benchmark_model, whose log --from reads."
    )
    return ProfileError("\n".join([f"LiteRT {TESTED_VERSION} {what}.", *said, advice]))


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
