"""Runs code that may abort: one child process imports it, and forks for each call."""

import atexit
import contextlib
import functools
import os
import pickle
import platform
import signal
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

SECONDS_PER_CALL = 120


def call_each(function, calls, imports=()):
    """`(error, result)` of `function(*arguments)` for each tuple in `calls`. One is None."""
    if {"ASAN_OPTIONS", "TFLITE_ANALYZER_NO_RUNTIMES"} & os.environ.keys() or os.name == "nt":
        import pytest  # not at the top, where each child would wait for it

        pytest.skip("needs fork, and runtimes that are not built for AddressSanitizer")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "job").write_bytes(pickle.dumps((function, calls, imports)))
        environment = {k: v for k, v in os.environ.items() if k != "PYTEST_CURRENT_TEST"}
        # The child finds `function` by importing its module, so it needs our search path.
        environment["PYTHONPATH"] = os.pathsep.join(sys.path)
        child = _child(function.__module__, tuple(imports), frozenset(environment.items()))
        print(name, file=child.stdin, flush=True)
        assert child.stdout.readline() == "done\n", "the child process failed: see its output"
        return [_outcome(folder, index) for index in range(len(calls))]


def fill_heap(monkeypatch, byte):
    """Memory that later calls allocate starts with this byte, so reading it unset is no gamble."""
    import pytest

    if platform.libc_ver()[0] != "glibc":
        pytest.skip("needs glibc to fill the heap")
    tunables = f"glibc.malloc.tcache_count=0:glibc.malloc.perturb={byte ^ 0xFF}"
    monkeypatch.setenv("GLIBC_TUNABLES", tunables)


def call_in_batches(function, calls, imports=(), size=16):
    """The results, with None for a failure. It is quicker for calls that seldom abort, since they
    share a process. If that dies, they are tried one by one."""
    batches = [calls[start : start + size] for start in range(0, len(calls), size)]
    outcomes = call_each(_results, [(function, batch) for batch in batches], imports)
    results = []
    for batch, (_, made) in zip(batches, outcomes, strict=True):
        results += made or [result for _, result in call_each(function, batch, imports)]
    return results


def _results(function, calls):
    results = [None] * len(calls)
    for index, arguments in enumerate(calls):
        with contextlib.suppress(Exception):
            results[index] = function(*arguments)
    return results


@functools.cache
def _child(_module, _imports, environment):
    """It is kept for calls that need the same modules, since importing them takes seconds."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    child = subprocess.Popen(
        [sys.executable, "-m", __name__], env=dict(environment), text=True, **pipes
    )
    atexit.register(child.communicate)
    return child


def _outcome(folder, index):
    result = folder / f"{index}.result"
    if result.exists():
        return None, pickle.loads(result.read_bytes())
    return (folder / f"{index}.log").read_text(errors="replace"), None


def _serve(folder):
    function, calls, imports = pickle.loads((folder / "job").read_bytes())
    for module in imports:
        __import__(module)
    for index, arguments in enumerate(calls):
        with (folder / f"{index}.log").open("a") as log:
            if os.fork() == 0:
                os.dup2(log.fileno(), 2)
                signal.alarm(SECONDS_PER_CALL)
                try:
                    (folder / f"{index}.result").write_bytes(pickle.dumps(function(*arguments)))
                except Exception:
                    traceback.print_exc(limit=0)
                finally:
                    os._exit(0)
            if status := os.waitstatus_to_exitcode(os.wait()[1]):
                log.write(f"The process died with status {status}.\n")


if __name__ == "__main__":
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    for line in sys.stdin:
        _serve(Path(line.rstrip("\n")))
        print("done", file=replies, flush=True)
