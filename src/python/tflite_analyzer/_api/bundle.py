"""A container as one thing."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from .._base.pickling import NotPicklable
from .._model import open_bundle
from .._model.opened import OpenedBundle
from .._sources.keeper import Keeper
from .._sources.window import Source, open_window
from .model import Model

if TYPE_CHECKING:
    from .._answers.bundle import BundleCheck, BundleMetadata, BundleSize, BundleSummary, Kind


class BundleMember(NotPicklable):
    """A model or any other file in a bundle."""

    __module__ = "tflite_analyzer"

    def __init__(self, bundle: OpenedBundle, position: int) -> None:
        self._bundle, self._position = bundle, position
        self._facts = bundle.facts[position]

    @property
    def name(self) -> str:
        return self._facts.name

    @property
    def kind(self) -> Kind:
        return self._facts.kind

    @property
    def role(self) -> str | None:
        """What LiteRT-LM uses it for, such as "prefill_decode" or "embedder"."""
        return self._facts.role

    @property
    def nbytes(self) -> int:
        return self._facts.size

    def load(self) -> Model:
        """Raises `ModelError` if it is no model, or cannot be read."""
        return Model(self._bundle.open(self._position, lasts=True))

    def read(self) -> memoryview:
        """Its bytes, read-only, and valid for good."""
        return self._bundle.read(self._position)

    def __repr__(self) -> str:
        return f"<BundleMember {self.name!r}: {self.kind}, {self.nbytes:,} bytes>"


class Bundle(NotPicklable):
    """A container's models and files, with answers for the whole. Get one from `load_bundle`."""

    __module__ = "tflite_analyzer"

    def __init__(self, opened: OpenedBundle) -> None:
        if not isinstance(opened, OpenedBundle):
            raise TypeError("a Bundle is not made directly: call tflite_analyzer.load_bundle")
        self._opened = opened
        self._members = tuple(BundleMember(opened, i) for i in range(len(opened.facts)))
        self._main = opened.core.main()

    @property
    def members(self) -> Sequence[BundleMember]:
        return self._members

    @property
    def main(self) -> BundleMember | None:
        """The only model, or the only one that prefills and decodes."""
        return None if self._main is None else self._members[self._main]

    def summary(self) -> BundleSummary:
        """The main model's summary with its embedders counted in, and each member's."""
        return self._opened.ask(lambda core: core.summary())

    def size(self) -> BundleSize:
        """What each byte of the whole file is for, and the same of each model."""
        return self._opened.ask(lambda core: core.size())

    def metadata(self) -> BundleMetadata:
        """The LLM metadata, the tokenizer, and the metadata of each model."""
        return self._opened.ask(lambda core: core.metadata())

    def check(
        self,
        targets: str | Iterable[str] = (),
        *,
        strict: bool = False,
        arena: int | None = None,
        max_size: int | None = None,
        max_macs: int | None = None,
        quantization: str | None = None,
        signature: str | None = None,
        min_delegated: float | None = None,
    ) -> BundleCheck:
        """`Model.check` of each model, after the findings about the bundle itself.

        A model that cannot be read is an error finding, and raises only if no other can be.
        """
        from .._model.check import Request, check_bundle, read_limits
        from .._model.targets import parse_targets

        limits = read_limits(max_size, max_macs, quantization)
        request = Request(parse_targets(targets, strict, arena, min_delegated), limits, signature)
        return check_bundle(self._opened, request)

    def __repr__(self) -> str:
        models = sum(each.kind == "model" for each in self._members)
        return f"<Bundle: {models} model(s) in {len(self._members)} member(s)>"


def load_bundle(source: Source) -> Bundle:
    """Opens a container as a whole. A plain model opens as a bundle of that one model.

    Raises `ModelError` if it holds no model.
    """
    window = open_window(source)
    # A plain model keeps its own bytes, together with its weights files.
    return Bundle(
        open_bundle(window if window.is_model else Keeper().keep_window(window), lasts=True)
    )
