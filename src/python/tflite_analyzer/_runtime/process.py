"""Finds LiteRT and runs it in a child process, because it aborts on some models."""

from __future__ import annotations

import logging
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Generator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._base.errors import ProfileError, printable
from .._base.files import create_file
from .._base.interrupt import unwinding
from .backends import BackendJob
from .child import JOB_FILE
from .intermediates import ReadJob
from .litert import Feed, Job
from .outputs import OutputsJob, Run

if TYPE_CHECKING:
    from .._model.opened import OpenedModel
    from .inputs import Call, Samples

# The C API's structs change between releases, so an untested one could give wrong numbers.
TESTED_VERSIONS = ("2.2.0", "2.3.0", "2.4.1")
_LIBRARIES = ("libLiteRt.so", "libLiteRt.dylib", "libLiteRt.dll")
_WINDOWS_EXCEPTION = 0xC000_0000  # exit statuses from here up are crashes
_INSTALL = 'In the tflite-analyzer source folder, run: pip install ".[profile]"'
# The child imports what we do, and nothing from the working directory that we would not.
_CHILD = (
    "import sys; sys.path[:] = sys.argv[2:]; from {0}.child import answer; "
    "from {1} import replies_to; answer(sys.argv[1], replies_to)"
)
_PATIENCE = 15  # seconds of waiting before we say what for
_LOOPS = ("WHILE", "STABLEHLO_WHILE")
_LOG_FILE = "log"
_END = object()
_AnyJob = Job | ReadJob | OutputsJob | BackendJob


class RunError(ProfileError):
    """`gist` is what went wrong, in one line and without advice."""

    def __init__(self, message: str, gist: str = "") -> None:
        super().__init__(message)
        self.gist = gist


class BackendError(RunError):
    """A backend refused a model or crashed. The caller knows what to advise."""

    def __init__(self, what: str, log: str) -> None:
        super().__init__("\n".join([f"{what}.", *_last_words(log)]))
        self.log = log


def find_litert() -> metadata.Distribution:
    try:
        return metadata.distribution("ai-edge-litert")
    except metadata.PackageNotFoundError:
        raise ProfileError(f"Running a model needs ai-edge-litert. {_INSTALL}") from None


def find_library() -> str:
    package = find_litert()
    if package.version not in TESTED_VERSIONS:
        raise ProfileError(
            f"Profiling needs ai-edge-litert {TESTED_VERSIONS[0]} to {TESTED_VERSIONS[-1]}, not "
            f"{package.version}, because its profiling interface changes between releases. "
            f"{_INSTALL}"
        )
    for name in _LIBRARIES:
        library = Path(str(package.locate_file(f"ai_edge_litert/{name}")))
        if library.is_file():
            return str(library)
    raise ProfileError(
        "This build of ai-edge-litert has no libLiteRt library, so models cannot be profiled here. "
        "Take a profile with benchmark_model and read it with --from."
    )


def run_in_child(
    model: OpenedModel,
    library: str,
    signature: str | None,
    feeds: list[Feed],
    runs: int,
    threads: int,
    xnnpack: bool,
    timeout: float,
) -> Generator[Any, None, None]:
    """Yields each run's events, then perhaps the delegate's nodes. Closing it ends the child."""
    with unwinding(), tempfile.TemporaryDirectory(prefix="tflite-analyzer-") as folder:
        path = _copy_model(model, Path(folder, "model"))
        job = Job(library, str(path), signature, feeds, runs, threads, xnnpack)
        yield from _replies(job, Path(folder), model, timeout)


def read_in_child(
    call: Call, samples: Samples, batches: list[list[int]], xnnpack: bool, timeout: float
) -> Generator[Any, None, None]:
    """Yields each batch's values, or None for a tensor, by sample. Closing it ends the child."""
    with unwinding(), tempfile.TemporaryDirectory(prefix="tflite-analyzer-") as folder:
        path = _copy_model(call.model, Path(folder, "model"))
        job = ReadJob(
            str(path), call.key, call.graph.index, call.feed_keys, samples, batches, xnnpack
        )
        yield from _replies(job, Path(folder), call.model, timeout)


def outputs_in_child(
    model: OpenedModel, runs: list[Run], xnnpack: bool, timeout: float
) -> list[dict[Any, Any]]:
    """The outputs of each run: by name, or without a signature, by position."""
    with unwinding(), tempfile.TemporaryDirectory(prefix="tflite-analyzer-") as folder:
        job = OutputsJob(str(_copy_model(model, Path(folder, "model"))), runs, xnnpack)
        return list(_replies(job, Path(folder), model, timeout))


def backend_in_child(
    model: OpenedModel, job_for: Callable[[str], BackendJob], timeout: float
) -> tuple[list[Any], str]:
    """The replies to the job for a path, and what the backend printed."""
    with unwinding(), tempfile.TemporaryDirectory(prefix="tflite-analyzer-") as folder:
        job = job_for(str(_copy_model(model, Path(folder, "model"))))
        replies = list(_replies(job, Path(folder), model, timeout))
        return replies, Path(folder, _LOG_FILE).read_text("utf-8", "replace")


def check_timeout(timeout: float) -> None:
    if not timeout > 0:
        raise ProfileError(f"timeout must be more than 0 seconds, not {timeout:g}.")


def _copy_model(model: OpenedModel, folder: Path) -> Path:
    """LiteRT follows any path in a model, so it gets only models whose files we have read."""
    folder.mkdir()
    model.download()
    for name, file in model.external.items():
        if file.data is None:
            raise ProfileError(
                f"{printable(model.name)} cannot be run without its weights file "
                f"{name.decode(errors='replace')!r}: {file.reason}."
            )
        path = folder / os.fsdecode(name)
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            create_file(path, file.data)
    path = folder / f"{folder.parent.name}.tflite"  # random, so no weights file has this name
    create_file(path, model.core.region())
    return path


def _replies(
    job: _AnyJob, folder: Path, model: OpenedModel, timeout: float
) -> Generator[Any, None, None]:
    check_timeout(timeout)
    (folder / JOB_FILE).write_bytes(pickle.dumps(job))
    script = _CHILD.format(__package__, job.__module__)
    command = [sys.executable, "-c", script, str(folder), *sys.path]
    log, pipe, count = folder / _LOG_FILE, subprocess.PIPE, 0
    with (
        log.open("wb") as stderr,
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=stderr) as child,
        ThreadPoolExecutor(1) as reader,  # not every system can read a pipe with a time limit
    ):
        try:
            while True:
                reply = _await(reader.submit(_receive, child), model, job.step(count), timeout)
                if reply is _END:
                    break
                yield reply
                count += 1
        finally:
            child.kill()
    has_failed = count < job.runs if isinstance(job, Job) else child.returncode != 0
    if has_failed:
        said = log.read_text("utf-8", "replace")
        raise _failure(printable(model.name), child.returncode, said, count, job)


def _receive(child: subprocess.Popen[bytes]) -> Any:
    assert child.stdout
    try:
        return pickle.load(child.stdout)
    except (EOFError, pickle.UnpicklingError):
        child.wait()
        return _END


def _await(reply: Future[Any], model: OpenedModel, step: str, timeout: float) -> Any:
    if wait([reply], min(timeout, _PATIENCE)).done:
        return reply.result()
    work = f"{step} of {printable(model.name)}"
    if timeout > _PATIENCE:
        logging.getLogger("tflite_analyzer").warning(
            "Waiting up to %g s for LiteRT to finish %s.%s", timeout, work, _loop_advice(model)
        )
        if wait([reply], min(timeout - _PATIENCE, threading.TIMEOUT_MAX)).done:
            return reply.result()
    gist = f"LiteRT did not finish {work} in {timeout:g} s.{_loop_advice(model)}"
    raise RunError(f"{gist} To wait longer, raise --timeout (timeout= in Python).", gist)


def _loop_advice(model: OpenedModel) -> str:
    loops = (
        (graph, op) for graph in model.subgraphs for op in graph.operators if op.name in _LOOPS
    )
    if (loop := next(loops, None)) is None:
        return ""
    graph, op = loop
    return (
        f" A loop, such as Op#{op.index} {op.name} of Subgraph#{graph.index}, may "
        "never end on these inputs: give others with --inputs."
    )


def _complaints(log: str) -> list[str]:
    chatter = ("INFO", "WARN", "Warning", "I0000", "└ Could not load shared library")
    return [line for line in log.splitlines() if line and not line.startswith(chatter)]


def _last_words(log: str) -> list[str]:
    return [f"  {printable(line[:300])}" for line in list(dict.fromkeys(_complaints(log)))[-6:]]


def _failure(name: str, status: int, log: str, runs_done: int, job: _AnyJob) -> ProfileError:
    version = metadata.version("ai-edge-litert")
    runtime = f"LiteRT {version}"
    if "Failed to set custom allocation for output" in log:
        once = "--warmup 0 --runs 1 times one cold run. " if runs_done else ""
        return ProfileError(
            f"{name} has an output that is sized during the run, and {runtime}'s "
            f"profiling interface needs outputs of a fixed size. {once}"
            "Take a profile with benchmark_model and read it with --from."
        )
    has_crashed = status < 0 or status >= _WINDOWS_EXCEPTION
    what = f"refused {name}"
    if has_crashed:
        what = f"crashed on {name} ({signal.strsignal(-status) if status < 0 else hex(status)})"
    if isinstance(job, BackendJob):
        return BackendError(what, log)
    advice = (
        "Run `tflite-analyzer check` on the model to look for the cause. If it needs certain input "
        "values or sizes, give inputs."
    )
    if isinstance(job, Job):
        advice += (
            " A sound model with variable tensors may need benchmark_model, whose log --from reads."
        )
    if version != TESTED_VERSIONS[-1]:
        advice += f" ai-edge-litert {TESTED_VERSIONS[-1]} runs some models that this one does not."
    if job.xnnpack and (has_crashed or any("xnnpack" in line.lower() for line in _complaints(log))):
        advice = f"XNNPACK may be the cause: try --no-xnnpack (xnnpack=False in Python). {advice}"
    lines = [f"{runtime} {what}.", *_last_words(log)]
    return RunError("\n".join([*lines, advice]), lines[-1].strip())
