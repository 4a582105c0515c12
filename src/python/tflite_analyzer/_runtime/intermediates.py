"""The child process of `activations`: runs LiteRT's Interpreter and sends back tensors."""

from __future__ import annotations

import os
import sys
import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from numpy.typing import NDArray


class ReadJob(NamedTuple):
    model: str
    signature: str | None
    subgraph: int
    inputs: list[str | int]  # names in the signature, or without one, tensors
    samples: list[list[NDArray[Any]]]
    batches: list[list[int]]  # of tensors; for each sample, a reply has the values of each
    xnnpack: bool

    def step(self, replies: int) -> str:
        """What the child is busy with after so many replies."""
        count = len(self.samples)
        return f"sample {min(replies // max(len(self.batches), 1) + 1, count)} of {count}"


def open_interpreter(path: str, xnnpack: bool, keeps_tensors: bool) -> Any:
    """Unless it `keeps_tensors`, they share memory, and XNNPACK keeps them to itself."""
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    kinds = OpResolverType
    return Interpreter(
        model_path=path,
        experimental_op_resolver_type=(
            kinds.BUILTIN if xnnpack else kinds.BUILTIN_WITHOUT_DEFAULT_DELEGATES
        ),
        experimental_preserve_all_tensors=keeps_tensors,
    )


def invoke(interpreter: Any, signature: str | None, feeds: dict[Any, NDArray[Any]]) -> Any:
    """Returns a signature's outputs by name."""
    if signature is not None:
        return interpreter.get_signature_runner(signature)(**feeds)
    for details in interpreter.get_input_details():
        shape = feeds[details["index"]].shape
        if tuple(details["shape"]) != shape:
            interpreter.resize_tensor_input(details["index"], shape)
    interpreter.allocate_tensors()
    for index, array in feeds.items():
        interpreter.set_tensor(index, array)
    interpreter.invoke()
    return None


def _read(interpreter: Any, subgraph: int, tensor: int) -> Any:
    try:
        return interpreter.get_tensor(tensor, subgraph)
    except ValueError:  # it is empty, or the runtime gave it no memory
        return None


def replies_to(job: ReadJob) -> Iterator[object]:
    warnings.simplefilter("ignore")
    try:
        interpreter = open_interpreter(job.model, job.xnnpack, keeps_tensors=True)
        for sample in job.samples:
            invoke(interpreter, job.signature or None, dict(zip(job.inputs, sample, strict=True)))
            for batch in job.batches:
                yield [_read(interpreter, job.subgraph, tensor) for tensor in batch]
    except (RuntimeError, ValueError) as error:
        sys.exit(str(error))
    # Each op is a partition of XNNPACK's, and freeing thousands takes longer than all the rest.
    os._exit(0)
