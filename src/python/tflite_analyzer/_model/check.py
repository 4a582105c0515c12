"""Hands the core each model of an input to check. The command and the API both come here."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple

from .. import _core
from .._base.errors import ModelError, ReadError
from .._base.layout import listed
from .signatures import no_signature, signature_position

if TYPE_CHECKING:
    from .._answers.bundle import BundleCheck
    from .opened import OpenedBundle, OpenedModel
    from .targets import Target

VERDICTS = (
    "float32",
    "float16",
    *(f"weight-only {each}" for each in ("float8", "int2", "int4", "int8", "int16")),
    "dynamic range",
    "full int8",
    "full uint8",
    "16x8",
    "mixed",
)
FAILURES = (ModelError, OSError, MemoryError)

Limits = tuple[int | None, int | None, str | None]  # size, MACs and quantization
Opener = tuple[str | None, Callable[[], "OpenedModel"]]  # with its name, if it is a member


class Request(NamedTuple):
    targets: list[Target]
    limits: Limits
    signature: str | None
    wants_resolver: bool = False


class Checked(NamedTuple):
    member: str | None  # None for a plain model, and for the bundle itself
    check: _core.Check | None
    failure: BaseException | None = None
    resolver: str | None = None

    def for_core(self, path: str | None, describe: Callable[[BaseException], str] = str) -> Row:
        """Texts go as JSON, since a path need not be valid Unicode."""
        import json

        def quoted(text: str | None) -> str | None:
            return None if text is None else json.dumps(text)

        unreadable = None if self.failure is None else describe(self.failure)
        # The API has no file, and so names a member in each row.
        member = json.dumps(self.member) if path is None else quoted(self.member)
        return quoted(path) or "", member, self.check, quoted(unreadable), quoted(self.resolver)


Row = tuple[str, str | None, _core.Check | None, str | None, str | None]


def check_model(model: OpenedModel, request: Request) -> _core.Check:
    position = signature_position(model, request.signature)
    with model.answering():
        check = model.core.check(model.placed(request.targets), position, request.limits)
    if model.packaging_faults:
        check.add_packaging_faults(model.packaging_faults)
    return check


def check_bundle(bundle: OpenedBundle, request: Request) -> BundleCheck:
    """Raises `ModelError` if none of its models can be checked."""
    openers: list[Opener] = [
        (name, partial(bundle.open, position))
        for position, (name, kind, *_) in enumerate(bundle.facts)
        if kind == "model"
    ]
    with bundle.answering():
        whole, members = check_whole(bundle, request), check_members(openers, request)
        failures = [each.failure for each in members if each.failure]
        if len(failures) == len(members):
            raise failures[0]
        return _core.checks_data([each.for_core(None) for each in whole + members])


def check_whole(bundle: OpenedBundle, request: Request) -> list[Checked]:
    """Of the bundle itself, if there is anything to check besides its models."""
    with bundle.answering():
        check = _core.check_bundle(bundle.core, request.targets, request.limits)
    return [Checked(None, check)] if check else []


def check_members(openers: Sequence[Opener], request: Request) -> list[Checked]:
    """A member without the signature is checked whole, unless no member has it."""
    checked, lacking, has_signature = [], {}, False
    for position, (name, open_it) in enumerate(openers):
        try:
            model, own = open_it(), request
            if request.signature is not None and len(openers) > 1:
                if any(each.key == request.signature for each in model.signatures):
                    has_signature = True
                else:
                    lacking[position] = Checked(name, None, no_signature(model, request.signature))
                    own = request._replace(signature=None)
            check = check_model(model, own)
            with model.answering():
                resolver = model.core.micro_resolver() if request.wants_resolver else None
            checked.append(Checked(name, check, None, resolver))
        except ReadError:
            raise
        except FAILURES as error:
            stand_in = _unreadable(name, error) if name and len(openers) > 1 else None
            checked.append(Checked(name, stand_in, error))
    return checked if has_signature else [lacking.get(i, each) for i, each in enumerate(checked)]


def _unreadable(member: str, error: BaseException) -> _core.Check:
    """An error finding, so that a program that reads only findings does not pass the bundle."""
    texts = (member, str(error) or "out of memory")
    return _core.check_unreadable(*(each.encode(errors="backslashreplace") for each in texts))


def read_limits(size: object, macs: object, quantization: object) -> Limits:
    """Raises `ValueError`."""
    verdict = None if quantization is None else _verdict(str(quantization))
    return _count(size, "size"), _count(macs, "MACs"), verdict


def is_amount(value: Any) -> bool:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    return is_number and bool(0 <= value < 2**64)


def _count(value: Any, what: str) -> int | None:
    if value is None:
        return None
    if not is_amount(value):
        raise ValueError(f"the budget for {what} must be a number from 0 to 2^64, not {value!r}")
    return int(value)


def _verdict(text: str) -> str:
    """Hyphens may stand for spaces, which spares the quotes in a shell."""
    words = text.lower().replace("-", " ").replace("_", " ").split()
    for verdict in VERDICTS:
        if verdict.replace("-", " ").split() == words:
            return verdict
    choices = listed([each.replace(" ", "-") for each in VERDICTS], "or")
    raise ValueError(f"{text!r} is not a verdict on quantization. Choose {choices}.")
