"""The child process of `fix`: runs LiteRT's Interpreter and sends back the outputs."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from .intermediates import invoke, open_interpreter

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Run(NamedTuple):
    signature: str | None
    feeds: dict[Any, NDArray[Any]]  # by name in the signature, or without one, by tensor


class OutputsJob(NamedTuple):
    model: str
    calls: list[Run]  # for each, a reply has the outputs: by name, or without a signature, position
    xnnpack: bool

    def step(self, replies: int) -> str:
        """What the child is busy with after so many replies."""
        return f"run {min(replies + 1, len(self.calls))} of {len(self.calls)}"


def replies_to(job: OutputsJob) -> Iterator[object]:
    warnings.simplefilter("ignore")
    try:
        interpreter = open_interpreter(job.model, job.xnnpack, keeps_tensors=False)
        for signature, feeds in job.calls:
            named = invoke(interpreter, signature, feeds)
            tensors = [] if signature is not None else interpreter.get_output_details()
            yield named or {i: interpreter.get_tensor(t["index"]) for i, t in enumerate(tensors)}
    except (RuntimeError, ValueError) as error:
        sys.exit(str(error))
