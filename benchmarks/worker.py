"""Runs one tool once, for measure.py. It may be in another Python, so it imports nothing of ours.

It says "ready", waits for a line, says how many seconds the call took, and holds the result until
its input closes, so that the parent can read its memory before and after.
"""

import json
import os
import sys
import time
from pathlib import Path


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

        print("ready", file=parent)
        sys.stdin.readline()
        start = time.perf_counter()
        result = call(model)
        seconds = time.perf_counter() - start

        if job["failure_words"] and job["failure_words"] in (line := result[:200].split("\n")[0]):
            sys.exit(line)
        print(seconds, file=parent)
        sys.stdin.read()


if __name__ == "__main__":
    main()
