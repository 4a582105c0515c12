"""Holds the targets for MediaPipe against the real package, on models with one thing changed.

python -m support.judges.mediapipe_agreement FIRST_SEED END_SEED [TASK=MODEL ...]

Run it in tests/. With no real models it changes generated ones.
"""

import re
import sys
from collections import Counter
from functools import partial
from pathlib import Path
from typing import NamedTuple

import tflite_analyzer as tfa
from support.judges import mediapipe_tasks
from support.task_models import bases, changes

RUNS = ("no known blocker", "wrong values")


class Row(NamedTuple):
    case: str
    target: dict  # our answer
    error: str | None  # MediaPipe's

    @property
    def result(self):
        if self.target["verdict"] in RUNS:
            return "missed" if self.error else "runs"
        if not self.error:
            return "false error"
        cause = self.target["first_cause"]
        if quote := re.search(r'MediaPipe says: "(.*)"$', cause):
            return "refused" if quote[1] in self.error else "other error"
        is_right = "MediaPipe crashes" not in cause or "The process died" in self.error
        return "refused" if is_right else "other error"


def answer(task, data):
    checked = tfa.load(data).check(f"mediapipe:{task}")
    return {**checked["targets"][0], "findings": checked["findings"]}


def compare(cases):
    """A `Row` for each `(name, TaskModel)`."""
    names, jobs = zip(*((name, (m.task, m.build())) for name, m in cases), strict=True)
    outcomes = mediapipe_tasks.run(jobs)
    return [
        Row(f"{name} as {job[0]}", answer(*job), outcome.error)
        for name, job, outcome in zip(names, jobs, outcomes, strict=True)
    ]


def generated_cases(seed):
    for position, task in enumerate(mediapipe_tasks.TASKS):
        own = seed * len(mediapipe_tasks.TASKS) + position
        for name, model in changes.changed(partial(bases.generated, task), own):
            yield f"{name} of {task} {seed}", model


def real_cases(task, path, seed):
    data = Path(path).read_bytes()
    for name, model in changes.changed(lambda _: bases.loaded(task, data), seed):
        yield f"{name} of {Path(path).stem} {seed}", model


def main(first, end, *models):
    rows = []
    for seed in range(int(first), int(end)):
        for position, model in enumerate(models):
            rows += compare(real_cases(*model.split("=", 1), seed * len(models) + position))
        if not models:
            rows += compare(generated_cases(seed))
    for row in rows:
        if row.result not in ("runs", "refused"):
            print(f"{row.result}: {row.case}\n  we: {row.target['first_cause']}")
            print("  it:", (row.error or "").strip()[-230:])
    print(len(rows), dict(Counter(row.result for row in rows)))


if __name__ == "__main__":
    main(*sys.argv[1:])
