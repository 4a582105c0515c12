"""A verified model with the bytes that it looks into, and the bundle that it is asked through."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from .. import _core
from .._base.errors import ModelError, about, printable
from .._base.pickling import NotPicklable
from .._sources.keeper import Keeper
from .._sources.urls import download
from .._sources.window import Window
from .lazy import BySubgraph, NamedSequence, Positions

if TYPE_CHECKING:
    from .._answers.bundle import Kind
    from .._sources.external import ExternalFile
    from .._sources.member import Section
    from .graph import Signature, Subgraph
    from .input_shapes import Place
    from .metadata import PackedFiles
    from .targets import Target

T = TypeVar("T")

DUMP_FORMATS = ("txt", "listing", "json", "mlir")


class OpenedModel(NotPicklable):
    def __init__(self, window: Window, lasts: bool = False, within: Window | None = None) -> None:
        """Unless it `lasts`, it borrows its bytes, and must not outlast one call."""
        self.name = window.name
        self.size = len(window.data)
        self.packaging_faults = window.packaging_faults
        self.external: dict[bytes, ExternalFile] = {}
        self._use(_open_core(window, Keeper() if lasts else None, self.external))
        self.files = _paths_of((within or window).path, self.external)  # no output replaces them
        self.input_shapes: dict[Place, list[int]] = {}
        self.packing: Callable[[], _core.Packing] | None = None  # if it has a role in a bundle
        self.facts = self.core.describe()
        self._positions: dict[str, Positions] = {}  # of the parts, by their names

    def _use(self, opened: _core.Model) -> None:
        self.core = opened
        self.subgraph_facts = BySubgraph(opened.subgraph)
        self.shapes = BySubgraph(opened.tensor_shapes)
        self.op_names = BySubgraph(opened.op_names)
        self.op_inputs = BySubgraph(opened.op_inputs)
        self.op_outputs = BySubgraph(opened.op_outputs)

    def answering(self) -> AbstractContextManager[None]:
        """Names the model in a refusal."""
        return about(self.name)

    def ask(self, question: Callable[[_core.Model], _core.Answer[T]]) -> T:
        """The core's answer as plain data."""
        with self.answering():
            return question(self.core).data()

    def placed(self, targets: list[Target]) -> list[Target]:
        """The same, where those that take a bundle are told of this model's."""
        from .targets import target_names

        packing, names = self.packing, target_names("takes_bundle")
        return [
            each._replace(packing=packing()) if packing and each.target in names else each
            for each in targets
        ]

    @property
    def regions(self) -> list[_core.Region]:
        """Its own bytes, and those of its weights files."""
        files = (file.data for file in self.external.values() if file.data is not None)
        return [self.core.region(), *files]

    def download(self) -> None:
        """Before work that reads every weight. It does nothing to a local model."""
        download(self.regions)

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
    section: Section | None = None


class OpenedBundle(NotPicklable):
    """A bundle of one model. bindings/bundle.cpp reads it, and `OpenedContainer` likewise."""

    is_archive = False

    def __init__(self, model: OpenedModel) -> None:
        self.name, self.size = model.name, model.size
        self.facts = [
            MemberFacts("model.tflite", "model", None, model.size, model.size, [], {}, None)
        ]
        self._model = model

    def open(self, position: int, lasts: bool = False) -> OpenedModel:
        """A member, for one call unless it `lasts`. Raises `ModelError`."""
        return self._model

    def read(self, position: int) -> memoryview:
        return self._model.core.region().view()

    @property
    def regions(self) -> list[_core.Region]:
        return self._model.regions

    @staticmethod
    def packed_files(model: OpenedModel) -> PackedFiles:
        from .metadata import read_packed_files

        return read_packed_files(model)

    @property
    def core(self) -> _core.Bundle:
        """Made for each use: it refers to this, and a cycle would keep files open."""
        return _core.Bundle(self)

    def answering(self) -> AbstractContextManager[None]:
        """Names the bundle in a refusal."""
        return about(self.name)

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

    kept = keeper.keep_window(window) if keeper else window
    try:
        return _core.Model(kept.data, find_file)
    except _core.Unreadable as error:
        from .._sources.identify import describe_non_model

        reason = describe_non_model(kept) or error
        raise ModelError(f"{printable(window.name)} {reason}") from None


def _paths_of(path: str | None, external: dict[bytes, ExternalFile]) -> list[str]:
    if path is None:
        return []
    whole = os.path.join(os.getcwd(), path) if not os.path.isabs(path) else path
    names = (os.fsdecode(name) for name, file in external.items() if file.data is not None)
    return [whole, *(os.path.join(os.path.dirname(whole), name) for name in names)]
