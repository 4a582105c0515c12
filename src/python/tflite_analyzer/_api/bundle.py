"""A container as one thing."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Any, Concatenate, Literal, ParamSpec, TypeVar, cast

from .._base.errors import ModelError, about, printable
from .._base.pickling import NotPicklable
from .._bundle import checks, roles, totals
from .._bundle.llm_metadata import read_llm_metadata
from .._bundle.tokenizer import Tokens, TooLargeError, count_tokens, is_hugging_face
from .._model.opened import OpenedModel
from .._sources.containers import choose_among, is_archive, members
from .._sources.keeper import Keeper
from .._sources.litertlm import MAGIC, attributes_of, litertlm_header
from .._sources.member import Member
from .._sources.window import Source, Window
from .model import Model

if TYPE_CHECKING:
    from .._answers.bundle import (
        BundleCheck,
        BundleMetadata,
        BundleSize,
        BundleSummary,
        Container,
        Kind,
        LlmMetadata,
        MemberEntry,
        Tokenizer,
    )
    from .._answers.common import Finding
    from .._answers.size import Size
    from .._answers.summary import Summary

T = TypeVar("T")
P = ParamSpec("P")


class BundleMember(NotPicklable):
    """A model or any other file in a bundle."""

    __module__ = "tflite_analyzer"

    def __init__(self, source: Member, kind: Kind, keeper: Keeper) -> None:
        self._source, self._kind, self._keeper = source, kind, keeper
        self._loaded: OpenedModel | None = None

    @property
    def name(self) -> str:
        return self._source.name

    @property
    def kind(self) -> Kind:
        return self._kind

    @property
    def role(self) -> str | None:
        """What LiteRT-LM uses it for, such as "prefill_decode" or "embedder"."""
        return roles.role_of(self._source)

    @property
    def nbytes(self) -> int:
        return self._source.size

    def load(self) -> Model:
        """Raises `ModelError` if it is no model, or cannot be read."""
        keeper = self._keeper.for_member()
        return Model(self._loaded or OpenedModel(self._source.open(), keeper))

    def _borrow(self) -> OpenedModel:
        return self._loaded or OpenedModel(self._source.open())

    def read(self) -> memoryview:
        """Its bytes, which are copied only if they are compressed."""
        self._keeper.check()
        return self._source.open().data

    def _entry(self) -> MemberEntry:
        section = self._source.section
        attributes = dict(section.attributes) if section else {}
        stated = (value for key, value in attributes.items() if key.lower() == "backend_constraint")
        backends = [each.strip() for each in str(next(stated, "")).split(",") if each.strip()]
        return {
            "name": self.name,
            "kind": self.kind,
            "role": self.role,
            "bytes": self.nbytes,
            "backend_constraint": backends or None,
            "attributes": attributes,
            "unreadable": self._source.problem,
        }

    def __repr__(self) -> str:
        return f"<BundleMember {self.name!r}: {self.kind}, {self.nbytes:,} bytes>"


def _of_unchanged(
    answer: Callable[Concatenate[Bundle, P], T],
) -> Callable[Concatenate[Bundle, P], T]:
    @wraps(answer)
    def checked(self: Bundle, /, *args: P.args, **kwargs: P.kwargs) -> T:
        self._keeper.check()
        try:
            return answer(self, *args, **kwargs)
        finally:
            self._keeper.check_files()

    return checked


class Bundle(NotPicklable):
    """A container's models and files, with answers for the whole. Get one from `load_bundle`."""

    __module__ = "tflite_analyzer"

    def __init__(
        self, window: Window, found: list[Member] | None = None, keeper: Keeper | None = None
    ) -> None:
        if not isinstance(window, Window):
            raise TypeError("a Bundle is not made directly: call tflite_analyzer.load_bundle")
        self._window, self._keeper = window, keeper or Keeper()
        found = members(window) if found is None else found
        self._is_container = any(each.is_model for each in found)
        model = None
        if not self._is_container:
            # This says what it is, unless it is a model. That is kept, with its external weights.
            model = OpenedModel(choose_among(window, found, None), keeper and keeper.for_member())
            size = len(window.data)
            found = [Member("model.tflite", size, True, lambda: window, stored_size=size)]
        self._members = tuple(
            BundleMember(each, kind, self._keeper)
            for each, kind in zip(found, roles.kinds_of(found), strict=True)
        )
        self._members[0]._loaded = model
        self._models = [each for each in self._members if each.kind == "model"]

    @property
    def members(self) -> Sequence[BundleMember]:
        return self._members

    @cached_property
    def main(self) -> BundleMember | None:
        """The only model, or the only one that prefills and decodes."""
        if len(self._models) == 1:
            return self._models[0]
        mains = [each for each in self._models if each.role == roles.MAIN]
        return mains[0] if len(mains) == 1 else None

    @_of_unchanged
    def summary(self) -> BundleSummary:
        """The main model's summary with its embedders counted in, and each member's."""
        if len(self._models) == 1:
            whole: Any = self._main_summary.copy()
            whole["findings"] = _gravest_first(
                whole["findings"], self._findings(with_tokenizer=False)
            )
            return cast("BundleSummary", whole)
        entries = self._entries("summary", Model.summary)
        found = dict(zip(self._members, (each.get("summary") for each in entries), strict=True))
        whole = {}
        if self.main:
            embedders = [found[each] for each in self._embedders]
            whole = totals.with_embedders(self._main_summary, embedders)
        whole["total_bytes"] = len(self._window.data)
        whole["findings"] = _gravest_first(
            self._member_findings(entries, "summary"), self._findings(with_tokenizer=False)
        )
        return cast("BundleSummary", whole | self._listing(entries))

    @_of_unchanged
    def size(self) -> BundleSize:
        """What each byte of the whole file is for, and the same of each model."""
        if len(self._models) == 1:
            return cast("BundleSize", Model(self._models[0]._borrow()).size())
        entries = self._entries("size", Model.size)
        stored = [each._source.stored_size for each in self._members]

        def with_external(position: int) -> Size:
            model = self._members[position]._borrow()
            with about(model.name):
                return model.core.size(ranks_external=True).data()

        whole = totals.whole_size(len(self._window.data), entries, stored, with_external)
        return cast("BundleSize", {**whole, **self._listing(entries)})

    @_of_unchanged
    def metadata(self) -> BundleMetadata:
        """The LLM metadata, the tokenizer, and the metadata of each model."""
        if not self._is_more_than_a_model:
            return cast("BundleMetadata", Model(self._models[0]._borrow()).metadata())
        entries = self._entries("metadata", Model.metadata)
        main = entries[self._members.index(self.main)].get("metadata", {}) if self.main else {}
        whole = {
            **main,
            "findings": _gravest_first(
                self._member_findings(entries, "metadata"), self._findings(with_tokenizer=True)
            ),
            "container": self._container(),
            "llm_metadata": _or_none(self._llm_metadata),
            "tokenizer": self._tokenizer(),
        }
        return cast("BundleMetadata", whole | self._listing(entries))

    @_of_unchanged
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
        """`Model.check` of each model, after the findings about the bundle itself."""
        from .._budgets.limits import add_outcomes, read_limits

        names = [targets] if isinstance(targets, str) else list(targets)
        limits = read_limits(max_size, max_macs, quantization)
        findings = [
            {**each, "target": None, "member": None} for each in self._findings(with_tokenizer=True)
        ]
        whole = {"findings": findings, "targets": []}
        add_outcomes(whole, limits.judge_bundle(self._whole_bytes), member=None)
        for member in self._models:
            model = member._borrow()
            answer = Model(model).check(
                names, strict=strict, arena=arena, signature=signature, min_delegated=min_delegated
            )
            whole["findings"] += [{**each, "member": member.name} for each in answer["findings"]]
            whole["targets"] += [{**each, "member": member.name} for each in answer["targets"]]
            add_outcomes(whole, limits.judge(model), member=member.name)
        return cast("BundleCheck", whole)

    @property
    def _whole_bytes(self) -> int | None:
        """What a budget limits besides each model. The length of C source says nothing."""
        is_whole = self._is_more_than_a_model and is_archive(self._window.data)
        return len(self._window.data) if is_whole else None

    @property
    def _is_more_than_a_model(self) -> bool:
        """False for the one model of an APK, say, whose other files are none of our business."""
        return len(self._models) > 1 or any(
            each.kind not in ("model", "file") or each._entry()["backend_constraint"]
            for each in self._members
        )

    def _entries(
        self, key: Literal["summary", "size", "metadata"], ask: Callable[[Model], Any]
    ) -> list[MemberEntry]:
        entries = [member._entry() for member in self._members]
        for member, entry in zip(self._members, entries, strict=True):
            try:
                if member.kind == "model":
                    entry[key] = ask(Model(member._borrow()))
            except ModelError as error:
                if member is self.main:
                    raise
                entry["unreadable"] = str(error)
        return entries

    def _listing(self, entries: list[MemberEntry]) -> dict[str, Any]:
        return {"main": self.main.name if self.main else None, "members": entries}

    def _member_findings(
        self, entries: list[MemberEntry], key: Literal["summary", "metadata"]
    ) -> Iterator[Finding]:
        """Indices are those of the main model, so another's findings only name their place."""
        for member, entry in zip(self._members, entries, strict=True):
            if member is self.main:
                yield from entry[key]["findings"]
            elif key in entry:
                for each in entry[key]["findings"]:
                    place = f"{printable(member.name)} {each['place']}"
                    yield {**each, "place": place, "subgraph": None, "op": None, "tensor": None}
            elif member.kind == "model":
                yield checks.DAMAGED.at(member.name, entry["unreadable"] or "")

    @cached_property
    def _beside_main(self) -> list[BundleMember]:
        folders = {roles.folder_of(m._source) for m in ([self.main] if self.main else self._models)}
        return [each for each in self._members if {roles.folder_of(each._source)} == folders]

    @cached_property
    def _parts(self) -> dict[Kind, BundleMember]:
        """Of several, LiteRT-LM keeps the last. A tokenizer may be for another model."""
        return {each.kind: each for each in self._beside_main if each.role in (None, roles.MAIN)}

    def _part(self, kind: Kind) -> BundleMember | None:
        return self._parts.get(kind)

    @cached_property
    def _main_summary(self) -> Summary:
        """Its LLM block counts the embedder in. Its totals are still the main model's own."""
        assert self.main
        model = self.main._borrow()
        for embedder in self._embedders:
            if embedder.role == roles.EMBEDDER:
                with suppress(ModelError), about(model.name):  # it is reported with its model
                    return model.core.summary_with_embedder(embedder._borrow().core).data()
        return Model(model).summary()

    @property
    def _embedders(self) -> list[BundleMember]:
        models = [each for each in self._beside_main if each.kind == "model"]
        return [each for each in models if each.role in roles.EMBEDDERS and each is not self.main]

    @cached_property
    def _llm_metadata(self) -> LlmMetadata | ModelError | None:
        return _attempt(read_llm_metadata, self._part("llm_metadata"))

    @cached_property
    def _tokens(self) -> Tokens | ModelError | None:
        return _attempt(count_tokens, self._part("tokenizer"))

    def _tokenizer(self) -> Tokenizer | None:
        member, tokens = self._part("tokenizer"), _or_none(self._tokens)
        if member is None:
            return None
        return {
            "member": member.name,
            "format": "Hugging Face" if is_hugging_face(member._source) else "SentencePiece",
            "algorithm": tokens.algorithm if tokens else None,
            "tokens": tokens.total if tokens else None,
            "bytes": member.nbytes,
        }

    def _container(self) -> Container:
        if self._window.data[: len(MAGIC)] != MAGIC:
            return {"version": None, "attributes": {}}
        header = litertlm_header(self._window)
        return {"version": header["version"], "attributes": attributes_of(header)}

    def _llm_figure(self, key: Literal["vocabulary", "context"]) -> int | None:
        try:
            llm = self._main_summary["llm"] if self.main else None
        except ModelError:  # it is reported with the model
            return None
        return llm[key] if llm else None

    def _findings(self, with_tokenizer: bool) -> Iterator[Finding]:
        """Of the bundle itself. Reading a large tokenizer takes longer than a summary does."""
        if part := self._part("llm_metadata"):
            if isinstance(metadata := self._llm_metadata, ModelError):
                yield checks.DAMAGED.at(part.name, str(metadata))
            elif metadata:
                if vocabulary := self._llm_figure("vocabulary"):
                    yield from checks.check_token_ids(part.name, metadata, vocabulary)
                if context := self._llm_figure("context"):
                    yield from checks.check_max_tokens(part.name, metadata, context)
        if with_tokenizer and (part := self._part("tokenizer")):
            if isinstance(tokens := self._tokens, ModelError):
                rule = checks.UNREAD if isinstance(tokens, TooLargeError) else checks.DAMAGED
                yield rule.at(part.name, str(tokens))
            elif tokens and (vocabulary := self._llm_figure("vocabulary")):
                yield from checks.check_tokenizer(part.name, tokens, vocabulary)

    def __repr__(self) -> str:
        return f"<Bundle: {len(self._models)} model(s) in {len(self._members)} member(s)>"


def _attempt(read: Callable[[Member], T], member: BundleMember | None) -> T | ModelError | None:
    try:
        return read(member._source) if member else None
    except ModelError as error:
        return error


def _or_none(result: T | ModelError | None) -> T | None:
    return None if isinstance(result, ModelError) else result


def _gravest_first(*lists: Iterable[Finding]) -> list[Finding]:
    findings = [each for some in lists for each in some]
    return sorted(findings, key=lambda each: ("error", "warning", "note").index(each["severity"]))


def load_bundle(source: Source) -> Bundle:
    """Opens a container as a whole. A plain model opens as a bundle of that one model.

    Raises `ModelError` if it holds no model.
    """
    keeper = Keeper()
    window = keeper.open(source)
    window = window._replace(data=keeper.keep(window.data))
    keeper.settle()
    return Bundle(window, keeper=keeper)
