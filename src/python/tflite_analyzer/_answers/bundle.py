"""What a `Bundle`'s methods return."""

from typing import Any, Literal, TypeAlias, TypedDict

from .check import TargetFinding, Verdict
from .common import WithBudgets
from .diff import Diff
from .metadata import Metadata
from .size import Size
from .summary import Summary

Kind: TypeAlias = Literal["model", "weights", "tokenizer", "llm_metadata", "file"]


class Token(TypedDict):
    ids: list[int] | None
    text: str | None


class Affixes(TypedDict):
    prefix: str
    suffix: str


class Sampler(TypedDict):
    type: str
    k: int
    p: float | None
    temperature: float | None
    seed: int | None


class Channel(TypedDict):
    name: str
    start: str
    end: str


class LlmMetadata(TypedDict):
    family: str | None
    max_num_tokens: int | None
    start_token: Token | None  # A token has ids or text
    stop_tokens: list[Token]
    pad_token: Token | None
    suppress_tokens: list[int]
    prompt_templates: dict[str, Affixes]  # By role
    jinja_prompt_template: str | None
    sampler: Sampler | None
    channels: list[Channel]
    supports_thinking: bool | None
    supports_function_calling: bool | None
    min_runtime_version: str | None


class Tokenizer(TypedDict):
    member: str
    format: Literal["SentencePiece", "Hugging Face"]
    algorithm: str | None
    tokens: int | None  # The highest id plus one
    bytes: int  # As stored


class Container(TypedDict):
    version: str | None  # Of the format
    attributes: dict[str, Any]  # From the header


class _MemberAnswers(TypedDict, total=False):
    summary: Summary  # A readable model's own answer
    size: Size  # A readable model's own answer
    metadata: Metadata  # A readable model's own answer


class MemberEntry(_MemberAnswers):
    name: str
    kind: Kind
    role: str | None  # Such as `embedder`
    bytes: int
    backend_constraint: list[str] | None
    attributes: dict[str, Any]  # Of its section
    unreadable: str | None  # Why it cannot be read


class _Whole(TypedDict, total=False):
    main: str | None  # The main model's name
    members: list[MemberEntry]


class BundleSummary(Summary, _Whole):
    """Without a main model, it has only `total_bytes` and `findings` of a model's keys."""


class BundleSize(Size, _Whole):
    pass


class _LlmKeys(TypedDict, total=False):
    container: Container  # Of a `.litertlm`
    llm_metadata: LlmMetadata | None
    tokenizer: Tokenizer | None


class BundleMetadata(Metadata, _Whole, _LlmKeys):
    """Without a main model, it has only `findings` of a model's keys."""


class MemberFinding(TargetFinding):
    member: str | None  # Null for a finding about the bundle


class MemberVerdict(Verdict):
    member: str


class CheckedMember(TypedDict):
    member: str
    unreadable: str | None  # Why it could not be checked


class BundleCheck(WithBudgets):
    files: list[CheckedMember]  # One for each model
    findings: list[MemberFinding]
    targets: list[MemberVerdict]


class MemberDiff(TypedDict):
    old: str  # Their names
    new: str  # Their names
    diff: Diff


class _DiffKeys(TypedDict, total=False):
    main: str | None  # The main model's name
    members: list[MemberDiff]  # Each pair of models


class BundleDiff(Diff, _DiffKeys):
    """Without two main models, it lacks the keys that describe one pair."""
