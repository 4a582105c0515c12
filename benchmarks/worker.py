"""Runs one tool once, for measure.py. It may be in another Python, so it imports nothing of ours.

It says "ready", waits for a line, says how many seconds the call took and how many bytes it read
from the disk, then the processor's seconds in this process and in its children. It holds the result
until its input closes, so that the parent can read its memory before and after.
"""

import json
import os
import sys
import time
from pathlib import Path


def drop_from_cache(path: str) -> None:
    if sys.platform != "linux":
        sys.exit("cold cases need Linux")
    with open(path, "rb") as file:
        os.fdatasync(file)  # pages that are not yet written would stay
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def bytes_read() -> int:
    """From the disk, by all threads, read-ahead included."""
    return int(Path("/proc/self/io").read_text().partition("\nread_bytes:")[2].split()[0])


def processor_seconds() -> tuple[float, float]:
    """Of this process, and of its children that have ended (0 on Windows)."""
    times = os.times()
    return time.process_time(), times.children_user + times.children_system


def main() -> None:
    job = json.loads(sys.argv[1])
    with os.fdopen(os.dup(1), "w", buffering=1) as parent, open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), 1)  # some tools print their report
        scope: dict[str, object] = {}
        exec(job["setup"], scope)
        call = eval(f"lambda model: {job['call']}", scope)
        warm_up, model = (
            Path(path).read_bytes() if job["from_bytes"] else path
            for path in (job["warm_up"], job["model"])
        )
        call(warm_up)  # pays for the imports that a tool puts off
        if job["cold"]:
            drop_from_cache(job["model"])

        print("ready", file=parent)
        sys.stdin.readline()
        read_before = bytes_read() if job["cold"] else 0
        busy_before = processor_seconds()
        start = time.perf_counter()
        result = call(model)
        seconds = time.perf_counter() - start
        busy = [b - a for a, b in zip(busy_before, processor_seconds(), strict=True)]
        read = bytes_read() - read_before if job["cold"] else None

        if job["failure_words"] and job["failure_words"] in (line := result[:200].split("\n")[0]):
            sys.exit(line)
        print(json.dumps([seconds, read, *busy]), file=parent)
        sys.stdin.read()


if __name__ == "__main__":
    main()
