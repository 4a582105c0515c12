"""What every child process does: it answers one job, and ends when its parent does."""

import os
import pickle
import signal
import threading
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from .. import _core
from .._base.interrupt import STOP_SIGNALS

JOB_FILE = "job"


def answer(folder: str, replies_to: Callable[[Any], Iterable[object]]) -> None:
    """Pickles each reply to standard output. `folder` holds the job and the copy of the model."""
    for each in STOP_SIGNALS:  # one that ends the parent too must leave someone to clean up
        signal.signal(each, signal.SIG_IGN)
    job = pickle.loads(Path(folder, JOB_FILE).read_bytes())
    # On Windows, a library that looks at standard input as it loads would wait for our read.
    lifeline = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    _core.end_with_parent(lifeline, folder)
    try:
        with os.fdopen(os.dup(1), "wb") as replies:
            os.dup2(2, 1)  # what the runtime prints must not get among the replies
            for reply in replies_to(job):
                pickle.dump(reply, replies)
                replies.flush()
    except BrokenPipeError:
        threading.Event().wait()  # until the folder is gone, which ends the process
