"""Takes one measurement in a new process."""

import dataclasses
import json
import re
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from cases import Tool

EXAMPLE = Path(__file__).resolve().parent.parent / "examples" / "tiny_cnn.tflite"
WORKER = Path(__file__).with_name("worker.py")
SAMPLE_SECONDS = 0.0002


class ToolFailed(Exception):
    """The measured tool gave no result; the message says why."""


class Run(NamedTuple):
    seconds: float
    memory: int | None  # the private bytes that it adds, if watched
    read: int | None  # bytes from the disk, if cold
    own_processor_seconds: float
    child_processor_seconds: float


def private_bytes(pid: int) -> int | None:
    """Resident memory that no file backs, where Linux tells it."""
    try:
        found = re.search(r"RssAnon:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    except OSError:
        return None
    return int(found[1]) * 1024 if found else None


def peak_private_bytes(pid: int, done: threading.Event) -> int:
    """Sampled, since the kernel's own high-water mark also counts the pages of mapped files."""
    peak = 0
    while not done.wait(SAMPLE_SECONDS):
        peak = max(peak, private_bytes(pid) or 0)
    return max(peak, private_bytes(pid) or 0)


def last_line(stderr: bytes, status: int) -> str:
    lines = stderr.decode(errors="replace").strip().splitlines()
    return lines[-1] if lines and status > 0 else f"exit status {status}"


def run_tool(
    python: str,
    tool: Tool,
    model: Path,
    from_bytes: bool,
    timeout: float,
    watch_memory: bool,
    warm: bool = False,
    cold: bool = False,
) -> Run:
    job = dataclasses.asdict(tool) | {
        "model": str(model),
        "warm_up": str(model if warm else EXAMPLE),
        "from_bytes": from_bytes,
        "cold": cold,
    }
    done, pipe, answer, added = threading.Event(), subprocess.PIPE, b"", None
    command = [python, str(WORKER), json.dumps(job)]
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=errors, bufsize=0) as child,
        ThreadPoolExecutor(1) as threads,
    ):
        assert child.stdin
        assert child.stdout
        deadline = time.monotonic() + timeout
        watchdog = threading.Timer(timeout, child.kill)
        watchdog.start()
        try:
            if child.stdout.readline():
                before = private_bytes(child.pid) if watch_memory else None
                peak = threads.submit(peak_private_bytes, child.pid, done) if before else None
                child.stdin.write(b"\n")
                answer = child.stdout.readline()
                done.set()
                added = max(peak.result() - before, 0) if peak and before else None
        finally:
            done.set()
            watchdog.cancel()
        if answer:
            seconds, read, own, child = json.loads(answer)
            return Run(seconds, added, read, own, child)
        if time.monotonic() >= deadline:
            raise ToolFailed(f"over {timeout:g} s")
        status = child.wait()
        errors.seek(0)
        raise ToolFailed(last_line(errors.read(), status))


def run_command(command: list[str], fine: tuple[int, ...] = (0,)) -> float:
    """The seconds from the start of a process to its end."""
    start = time.perf_counter()
    result = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    seconds = time.perf_counter() - start
    if result.returncode not in fine or b"Traceback" in result.stderr:
        raise ToolFailed(last_line(result.stderr, result.returncode))
    return seconds
