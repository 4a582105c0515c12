"""A verified model with the bytes that it looks into, and the bundle that it is asked through."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from .. import _core
from .._base.errors import ModelError, about, printable
from .._base.pickling import NotPicklable
from .._sources.keeper import Keeper
from .._sources.window import Window, has_model_identifier, region_of
from .lazy import BySubgraph, NamedSequence, Positions

if TYPE_CHECKING:
    from .._answers.bundle import Kind
    from .._sources.external import ExternalFile
    from .graph import Signature, Subgraph
    from .input_shapes import Place
    from .metadata import PackedFiles

T = TypeVar("T")

DUMP_FORMATS = ("txt", "listing", "json", "mlir")


class OpenedModel(NotPicklable):
    def __init__(self, window: Window, keeper: Keeper | None = None) -> None:
        """Without a keeper, it borrows its bytes unwatched, and must not outlast one call."""
        if keeper:
            window = window._replace(data=keeper.keep(window.data))
        self.name = window.name
        self.size = len(window.data)
        self.keeper = keeper or Keeper()
        self.external: dict[bytes, ExternalFile] = {}
        self._use(_open_core(window, keeper, self.external))
        self.keeper.settle(window.data)
        self.input_shapes: dict[Place, list[int]] = {}
        self.facts = self.unchecked.describe()
        self._positions: dict[str, Positions] = {}  # of the parts, by their names

    def _use(self, opened: _core.Model) -> None:
        self.unchecked = opened
        self.subgraph_facts = BySubgraph(opened.subgraph, self.keeper)
        self.shapes = BySubgraph(opened.tensor_shapes, self.keeper)
        self.op_names = BySubgraph(opened.op_names, self.keeper)
        self.op_inputs = BySubgraph(opened.op_inputs, self.keeper)
        self.op_outputs = BySubgraph(opened.op_outputs, self.keeper)

    @property
    def core(self) -> _core.Model:
        """Its bytes were verified only once, so each use makes sure that they are the same."""
        self.keeper.check()
        return self.unchecked

    @property
    def structure(self) -> _core.Model:
        """The core, for a question that reads no large constant."""
        self.keeper.check(())
        return self.unchecked

    @contextmanager
    def answering(self) -> Iterator[None]:
        """Names the model in a refusal, and drops an answer if a file changed meanwhile."""
        try:
            with about(self.name):
                yield
        finally:
            self.keeper.check_files()

    def ask(self, question: Callable[[_core.Model], _core.Answer[T]]) -> T:
        """The core's answer as plain data."""
        with self.answering():
            return question(self.core).data()

    @property
    def subgraphs(self) -> NamedSequence[Subgraph]:
        from .graph import Subgraph

        return NamedSequence(
            "subgraph",
            self.facts["subgraphs"],
            partial(Subgraph, self),
            lambda: (each.name for each in self.subgraphs),
            self._positions,
        )

    @property
    def signatures(self) -> NamedSequence[Signature]:
        from .graph import read_signature

        return NamedSequence(
            "signature",
            self.facts["signatures"],
            partial(read_signature, self),
            lambda: (each.key for each in self.signatures),
            self._positions,
        )

    def with_shapes(self, shapes: dict[Place, list[int]]) -> OpenedModel:
        from copy import copy

        resized = copy(self)
        resized.input_shapes = self.input_shapes | shapes
        resized._use(self.core.with_input_shapes(resized.input_shapes))
        return resized

    @cached_property
    def source_map(self) -> _core.SourceMap:
        return _core.SourceMap(self.core)


class MemberFacts(NamedTuple):
    """The fields of `Member` in answers/bundle.h, in their order."""

    name: str
    kind: Kind
    role: str | None
    size: int
    stored_size: int | None
    backends: list[str]
    attributes: dict[str, Any]
    problem: str | None


class OpenedBundle(NotPicklable):
    """A bundle of one model. bindings/bundle.cpp reads it, and `OpenedContainer` likewise."""

    is_archive = False

    def __init__(self, model: OpenedModel) -> None:
        self.name, self.size, self.keeper = model.name, model.size, model.keeper
        self.facts = [
            MemberFacts("model.tflite", "model", None, model.size, model.size, [], {}, None)
        ]
        self._model = model

    def open(self, position: int, keeper: Keeper | None = None) -> OpenedModel:
        """A member, which needs a keeper to outlast one call. Raises `ModelError`."""
        return self._model

    def read(self, position: int) -> memoryview:
        return memoryview(self._model.unchecked)  # type: ignore[arg-type]

    @staticmethod
    def packed_files(model: OpenedModel) -> PackedFiles:
        from .metadata import read_packed_files

        return read_packed_files(model)

    @property
    def core(self) -> _core.Bundle:
        """Made for each use: it refers to this, and a cycle would keep files mapped."""
        self.keeper.check()
        return _core.Bundle(self)

    @contextmanager
    def answering(self) -> Iterator[None]:
        """Names the bundle in a refusal, and drops an answer if a file changed meanwhile."""
        try:
            with about(self.name):
                yield
        finally:
            self.keeper.check_files()

    def ask(self, question: Callable[[_core.Bundle], _core.Answer[T]]) -> T:
        """The core's answer as plain data."""
        with self.answering():
            return question(self.core).data()


def _open_core(
    window: Window, keeper: Keeper | None, external: dict[bytes, ExternalFile]
) -> _core.Model:
    """Adds the files that the model names to `external`."""
    files = None

    def find_file(name: bytes) -> ExternalFile:
        from .._sources.external import ExternalFiles

        nonlocal files
        files = files or ExternalFiles(window, keeper)
        external[name] = files.find(name)
        return external[name]

    try:
        return _core.Model(region_of(window.data), find_file)
    except _core.Unreadable as error:
        from .._sources.identify import describe_non_model

        reason = describe_non_model(window) or error
        raise ModelError(f"{printable(window.name)} {reason}") from None


def load_window(
    window: Window, member: str | int | None, keeper: Keeper | None = None
) -> OpenedModel:
    if member is None and has_model_identifier(window.data):
        return OpenedModel(window, keeper)
    from .._sources.containers import choose_model

    return OpenedModel(choose_model(window, member), keeper)
