"""The signals that stop a command. Python would not act on them until the core returns."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

from .. import _core

STOP_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


@contextmanager
def exiting_at_once() -> Iterator[None]:
    """Each signal that is not ignored ends the process, with 128 plus its number as the status."""
    is_stopping = False

    def unwind(number: int, _frame: object) -> None:
        nonlocal is_stopping
        if not is_stopping:  # a second signal would cut the cleaning up short
            is_stopping = True
            raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)

    heeded = [each for each in STOP_SIGNALS if signal.getsignal(each) not in (signal.SIG_IGN, None)]
    before = {each: signal.signal(each, unwind) for each in heeded}
    try:
        for each in heeded:
            _core.exit_on_signal(each)
        yield
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)


@contextmanager
def unwinding() -> Iterator[None]:
    """A signal raises `KeyboardInterrupt` or `SystemExit`, for a block that has to clean up."""
    _core.hold_exit(1)
    try:
        yield
    finally:
        _core.hold_exit(-1)
