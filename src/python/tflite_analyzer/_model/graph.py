"""Subgraphs, operators and signatures."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from .._base.errors import about, printable
from .._base.layout import tensor_label
from .lazy import LazySequence, NamedSequence, Part
from .location import Location
from .tensor import Tensor

if TYPE_CHECKING:
    from .opened import OpenedModel


class Subgraph(Part):
    @property
    def _facts(self) -> dict[str, Any]:
        return self._model.subgraph_facts[self.index]

    @property
    def name(self) -> str:
        return str(self._facts["name"])

    @property
    def tensors(self) -> NamedSequence[Tensor]:
        """By position or by name."""
        return NamedSequence(
            "tensor",
            self._facts["tensors"],
            partial(Tensor, self._model, self.index),
            lambda: self._model.core.tensor_names(self.index),
            self._facts.setdefault("positions", {}),
        )

    @property
    def operators(self) -> Sequence[Operator]:
        """In execution order."""
        count = self._facts["operators"]
        return LazySequence("operator", count, partial(Operator, self._model, self.index))

    @property
    def inputs(self) -> list[Tensor | None]:
        return _tensors(self._model, self.index, self._facts["inputs"])

    @property
    def outputs(self) -> list[Tensor | None]:
        return _tensors(self._model, self.index, self._facts["outputs"])

    def __repr__(self) -> str:
        counts = f"{len(self.operators)} op(s), {len(self.tensors)} tensor(s)"
        return f"<Subgraph#{self.index} {self.name!r}: {counts}>"


class Operator(Part):
    @cached_property
    def _facts(self) -> dict[str, Any]:
        return self._model.core.operator(*self._place)

    @property
    def name(self) -> str:
        """Such as "CONV_2D", or a custom op's own name."""
        graph, index = self._place
        return self._model.op_names[graph][index]

    @property
    def version(self) -> int:
        return int(self._facts["version"])

    @property
    def is_custom(self) -> bool:
        return bool(self._facts["is_custom"])

    @property
    def inputs(self) -> list[Tensor | None]:
        """None stands for an absent operand, or for an index that is out of range."""
        graph, index = self._place
        return _tensors(self._model, graph, self._model.op_inputs[graph][index])

    @property
    def outputs(self) -> list[Tensor | None]:
        graph, index = self._place
        return _tensors(self._model, graph, self._model.op_outputs[graph][index])

    @property
    def options(self) -> dict[str, Any]:
        """By their schema names, with defaults; for a custom op, its decoded FlexBuffer."""
        with about(self._model.name):
            options = self._model.core.options(*self._place)
        return options if isinstance(options, dict) else {"value": options}

    @property
    def scope(self) -> str:
        """The layer that it belongs to, as `cost` gives it. Empty if its name does not say."""
        return self._model.core.scope(*self._place)

    @property
    def location(self) -> Location | None:
        """Where it came from, if the model has debug metadata that says."""
        fields = self._model.source_map.locate(*self._place)
        return None if fields is None else Location(**fields)

    def __repr__(self) -> str:
        inputs, outputs = (
            ", ".join(tensor_label(self._place[0], i) for i in self._facts[side])
            for side in ("inputs", "outputs")
        )
        return f"<Op#{self.index} {printable(self.name)}({inputs}) -> [{outputs}]>"


@dataclass(frozen=True, kw_only=True)
class Signature:
    """A named way to call the model. What it names but the model lacks is None."""

    key: str
    subgraph: Subgraph | None
    inputs: dict[str, Tensor | None]
    outputs: dict[str, Tensor | None]


def read_signature(model: OpenedModel, index: int) -> Signature:
    raw = model.core.signature(index)
    graph = raw["subgraph_index"]
    exists = graph < len(model.subgraphs)

    def named(maps: list[dict[str, Any]]) -> dict[str, Tensor | None]:
        indices = [entry["tensor_index"] for entry in maps]
        tensors = _tensors(model, graph, indices) if exists else [None] * len(maps)
        return {entry["name"] or "": tensor for entry, tensor in zip(maps, tensors, strict=True)}

    return Signature(
        key=raw["signature_key"] or "",
        subgraph=Subgraph(model, graph) if exists else None,
        inputs=named(raw["inputs"] or []),
        outputs=named(raw["outputs"] or []),
    )


def _tensors(model: OpenedModel, graph: int, indices: Iterable[int]) -> list[Tensor | None]:
    count = model.subgraph_facts[graph]["tensors"]
    return [Tensor(model, graph, i) if 0 <= i < count else None for i in indices]
