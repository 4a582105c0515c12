"""Runs parts of a model. A backend shows only outputs, so the core's `edit` makes tensors those."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from ..._base.errors import printable
from ..._base.layout import tensor_label
from ..._model.opened import OpenedModel
from ..._runtime.backends import BackendJob, Engine, Port
from ..._runtime.process import backend_in_child
from ..._sources.window import Window

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ..._model.tensor import Tensor
    from ..._runtime.inputs import Call
    from ..._runtime.litert import DelegateNode

Values: TypeAlias = "dict[int, NDArray[Any]]"  # as stored, by tensor of the whole model

_GPU_ERROR = re.compile(r"\] Validation error: (.+)")
_LEAST_ARENA, _MOST_ARENA = 1 << 24, (1 << 31) - 1


class Ran(NamedTuple):
    samples: list[Values]  # what was fed, and the outputs
    model: OpenedModel
    nodes: list[DelegateNode] | None
    log: str

    @property
    def gpu_error(self) -> str | None:
        """After one, such as a shader that does not parse, a run "succeeds" and writes nothing."""
        found = _GPU_ERROR.search(self.log)
        return printable(found[1][:200]) if found else None


def indices(tensors: Iterable[Tensor | None]) -> list[int]:
    return [each.index for each in tensors if each]


def _ports(tensors: list[Tensor | None], named: dict[str, Tensor | None]) -> list[Port]:
    names = {tensor.index: name for name, tensor in named.items() if tensor}
    return [Port(names.get(t.index), t.index, t.dtype.name.lower()) for t in tensors if t]


def _arena(model: OpenedModel) -> int:
    """Ample, since pages that Micro does not touch cost nothing."""
    tensors = sum(each.nbytes or 0 for graph in model.subgraphs for each in graph.tensors)
    return min(_LEAST_ARENA + 4 * tensors, _MOST_ARENA)


class Parts:
    def __init__(self, call: Call, timeout: float, on_run: Callable[[], object]) -> None:
        self._call, self._timeout, self._on_run = call, timeout, on_run
        self.inputs, self.outputs = indices(call.graph.inputs), indices(call.graph.outputs)

    def whole(self, engine: Engine, samples: list[Values]) -> Ran:
        """The file as it is, unless it has other signatures."""
        model = self._call.model
        if len(model.signatures) > 1 or self._call.graph.index:
            model = self._edited([], [])
        return self._run(model, engine, self.inputs, self.outputs, samples)

    def between(
        self, engine: Engine, given: Iterable[int], wanted: Iterable[int], samples: list[Values]
    ) -> Ran:
        """Computes `wanted` from the samples' values of `given` and of the model's inputs."""
        inputs, outputs = list(dict.fromkeys([*self.inputs, *given])), list(dict.fromkeys(wanted))
        return self._run(self._edited(inputs, outputs), engine, inputs, outputs, samples)

    def _edited(self, inputs: list[int], outputs: list[int]) -> OpenedModel:
        model, key, graph = self._call.model, self._call.key, self._call.graph.index
        ends = ([tensor_label(graph, i).encode() for i in each] for each in (inputs, outputs))
        signature = None if key is None else key.encode("utf-8", "surrogateescape")
        with model.answering():
            region, _ = model.core.edit(
                signature, next(ends), next(ends), False, None, None, None, [], [], False, False
            )
        return OpenedModel(Window(model.name, region))

    def _run(
        self,
        model: OpenedModel,
        engine: Engine,
        inputs: list[int],
        outputs: list[int],
        samples: list[Values],
    ) -> Ran:
        graph, signature = model.subgraphs[0], next(iter(model.signatures), None)
        job = BackendJob(
            "",
            engine,
            signature.key if signature else None,
            _ports(graph.inputs, signature.inputs if signature else {}),
            _ports(graph.outputs, signature.outputs if signature else {}),
            [[sample[i] for i in inputs] for sample in samples],
            _arena(model) if engine == "micro" else 0,
        )
        self._on_run()
        (nodes, *results), log = backend_in_child(
            model, lambda path: job._replace(model=path), self._timeout
        )
        made = [
            {i: sample[i] for i in inputs} | dict(zip(outputs, result, strict=True))
            for sample, result in zip(samples, results, strict=True)
        ]
        return Ran(made, model, nodes, log)
