"""The members of a container, found, inflated and parsed for the core's bundle."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from .. import _core
from .._base.errors import ModelError, ReadError
from .._bundle import roles
from .._bundle.llm_metadata import read_llm_metadata
from .._bundle.tokenizer import Tokens, TooLargeError, count_tokens, is_hugging_face
from .._sources.containers import choose_among, head_of, is_archive, members, positions_among
from .._sources.keeper import Keeper
from .._sources.litertlm import MAGIC, attributes_of, litertlm_header
from .opened import MemberFacts, OpenedBundle, OpenedModel

if TYPE_CHECKING:
    from .._answers.bundle import Container, Kind, LlmMetadata, Tokenizer
    from .._core import Region
    from .._sources.member import Member
    from .._sources.window import Window


class LlmFacts(NamedTuple):
    fields: LlmMetadata | None
    unreadable: str | None
    start_ids: list[int]
    stop_ids: list[int]
    max_tokens: int | None
    has_stop_token: bool


class TokenizerFacts(NamedTuple):
    fields: Tokenizer
    unreadable: str | None
    is_too_large: bool
    tokens: int
    ordinary_tokens: int


class OpenedContainer(OpenedBundle):
    def __init__(self, window: Window, found: list[Member] | None = None) -> None:
        self.window, self.found = window, members(window) if found is None else found
        if not any(each.is_model for each in self.found):
            OpenedModel(choose_among(window, self.found, None))  # raises, and says what it is
        self.name, self.size = window.name, len(window.data)
        self.is_archive = is_archive(head_of(window))
        self.facts = list(map(_facts_of, self.found, roles.kinds_of(self.found)))
        self._tokens: dict[int, Tokens | ModelError] = {}

    def open(self, position: int, lasts: bool = False) -> OpenedModel:
        model = OpenedModel(self.found[position].open(), lasts, self.window)
        if self.facts[position].role:
            model.packing = partial(_core.Packing, self.core, position)
            if lasts and Keeper().copies(model.size, self.window.origin):  # so let the source go
                packing = model.packing()
                model.packing = lambda: packing
        return model

    def openers(self, member: str | None) -> list[tuple[str | None, Callable[[], OpenedModel]]]:
        """The model that `member` names, or every model, each with its name."""
        if not any(each.is_model for each in self.found):
            return []
        positions = positions_among(self.window, self.found, member)
        return [(self.found[i].name, partial(self.open, i)) for i in positions]

    def read(self, position: int) -> memoryview:
        return self.found[position].open().data.view()

    @property
    def regions(self) -> list[Region]:
        return [self.window.data]

    def container(self) -> Container:
        if self.window.data.read(0, len(MAGIC)) != MAGIC:
            return {"version": None, "attributes": {}}
        header = litertlm_header(self.window)
        return {"version": header["version"], "attributes": attributes_of(header)}

    def llm_metadata(self, position: int) -> LlmFacts:
        try:
            fields = read_llm_metadata(self.found[position])
        except ReadError:
            raise
        except ModelError as error:
            return LlmFacts(None, str(error), [], [], None, False)
        start, stop = (
            [each for token in tokens if token for each in token["ids"] or ()]
            for tokens in ([fields["start_token"]], fields["stop_tokens"])
        )
        has_stop = bool(stop) or any(each["text"] for each in fields["stop_tokens"])
        return LlmFacts(fields, None, start, stop, fields["max_num_tokens"], has_stop)

    def tokens(self, position: int) -> Tokens | ModelError:
        if position not in self._tokens:
            try:
                self._tokens[position] = count_tokens(self.found[position])
            except ReadError:
                raise
            except ModelError as error:
                self._tokens[position] = type(error)(str(error))  # without the frames that it holds
        return self._tokens[position]

    def tokenizer(self, position: int) -> TokenizerFacts:
        member, tokens = self.found[position], self.tokens(position)
        fields: Tokenizer = {
            "member": member.name,
            "format": "Hugging Face" if is_hugging_face(member) else "SentencePiece",
            "algorithm": None,
            "tokens": None,
            "bytes": member.size,
        }
        if isinstance(tokens, ModelError):
            return TokenizerFacts(fields, str(tokens), isinstance(tokens, TooLargeError), 0, 0)
        fields["algorithm"], fields["tokens"] = tokens.algorithm, tokens.total
        return TokenizerFacts(fields, None, False, tokens.total, tokens.ordinary)


def load_member(window: Window, member: str | int | None, lasts: bool) -> OpenedModel:
    """The model that `member` names, or the only one."""
    found = members(window)
    chosen = choose_among(window, found, member)
    if not any(each.is_model and roles.role_of(each) for each in found):
        return OpenedModel(chosen, lasts, window)
    [position] = positions_among(window, found, member)
    return OpenedContainer(window, found).open(position, lasts)


def _facts_of(member: Member, kind: Kind) -> MemberFacts:
    attributes = member.section.attributes if member.section else {}
    stated = (value for key, value in attributes.items() if key.lower() == "backend_constraint")
    backends = [each.strip() for each in str(next(stated, "")).split(",") if each.strip()]
    sizes = member.size, member.stored_size
    role = roles.role_of(member)
    return MemberFacts(
        member.name, kind, role, *sizes, backends, attributes, member.problem, member.section
    )
