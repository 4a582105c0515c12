"""Reads the names of targets, by the core's registry."""

import re
from collections.abc import Iterable
from contextlib import suppress
from numbers import Real
from typing import Literal, NamedTuple

from .. import _core
from .._base.layout import listed

ALL = "all"
_DATED = re.compile(r"(.+):(20[0-9]{2})-([0-9]{2})(?:-([0-9]{2}))?")
_VERSIONED = re.compile(r"(\w+):([0-9]{1,2})\.([0-9]{1,2})(?:\.([0-9]{1,2}))?")
_Trait = Literal[
    "takes_version", "takes_arena", "takes_strict", "takes_bundle", "delegates", "is_in_all"
]


class Target(NamedTuple):
    name: str  # as it was asked for, such as "litert:2.14"
    target: str  # as the registry has it, such as "litert"
    version: tuple[int, int, int] | None  # or a date, whose day may be 0
    arena: int | None
    strict: bool
    implied: bool  # asked for only through "all"
    min_delegated: float | None
    packing: _core.Packing | None = None


def target_names(
    trait: _Trait | None = None,
) -> list[str]:
    """The names of all targets, or of those with `trait`."""
    return [row["name"] for row in _core.targets() if trait is None or row[trait]]


def is_micro(name: str) -> bool:
    """Whether it names TFLite Micro or a variant, with or without a date."""
    name = name.strip().lower()
    dated = _DATED.fullmatch(name)
    return (dated[1] if dated else name) in target_names("takes_arena")


def describe_targets() -> list[str]:
    """Each way to name a target, for the help."""
    described = []
    for row in _core.targets():
        described.append(f"{row['name']} ({row['about']})" if row["about"] else row["name"])
        if row["takes_version"]:
            described.append(f"{row['name']}:VERSION (TensorFlow's numbering)")
    return [*described, "micro:DATE (an older library, as in micro:2024-04)"]


def parse_targets(
    names: str | Iterable[str],
    strict: bool = False,
    arena: int | None = None,
    min_delegated: float | None = None,
) -> list[Target]:
    """Each distinct target once. Raises `ValueError`."""
    given = [names] if isinstance(names, str) else names
    named = [str(name).strip().lower() for name in given]
    in_all = target_names("is_in_all")
    expanded = [each for name in named for each in (in_all if name == ALL else [name])]
    distinct = dict.fromkeys(expanded)
    if arena is not None:
        _check_arena(arena, distinct)
    targets = [
        Target(name, *_parse_name(name), arena, strict, name not in named, min_delegated)
        for name in distinct
    ]
    if min_delegated is not None:
        _check_share(min_delegated, distinct)
    return targets


def require_fixable(targets: list[Target]) -> None:
    """Raises `ValueError`."""
    for each in targets:
        if each.target in target_names("takes_bundle"):
            raise ValueError(
                f"{each.name} takes a bundle, and fix writes one model. `check --target "
                f"{each.name}` says what the bundle lacks. To rewrite the ops of a member, fix it "
                "for litert or gpu:mldrift, and pack the bundle again."
            )


def memory_targets() -> list[str]:
    return [*target_names("takes_arena"), "litert"]


def parse_memory_target(name: str) -> str:
    """Raises `ValueError`."""
    choices, plain = memory_targets(), str(name).strip().lower()
    if plain not in choices:
        raise ValueError(f"{name!r} is not a target for memory. Choose {listed(choices, 'or')}.")
    return plain


def _check_arena(arena: object, names: Iterable[str]) -> None:
    with_arena = target_names("takes_arena")
    if not any(map(is_micro, names)):
        raise ValueError(
            f"an arena size goes with the target {with_arena[0]} or a variant of it: "
            f"add {with_arena[0]!r} to the targets"
        )
    if not isinstance(arena, int) or not 0 < arena < 2**64:
        raise ValueError(f"the arena size must be a positive number of bytes, not {arena!r}")


def _check_share(share: object, names: Iterable[str]) -> None:
    if not any(name in target_names("delegates") for name in names):
        raise ValueError(
            "a delegated share goes with a delegate or an NPU: add a target such as 'gpu'"
        )
    if isinstance(share, bool) or not isinstance(share, Real) or not 0 <= float(share) <= 1:
        raise ValueError(f"the delegated share must be from 0 to 1, which is 100%, not {share!r}")


def _parse_name(name: str) -> tuple[str, tuple[int, int, int] | None]:
    plain, versioned = target_names(), target_names("takes_version")
    if name in plain:
        return name, None
    if (match := _VERSIONED.fullmatch(name)) and match[1] in versioned:
        major, minor, patch = map(int, match.groups("0")[1:])
        return match[1], (major, minor, patch)
    if (match := _DATED.fullmatch(name)) and is_micro(name):
        from datetime import date

        year, month, day = map(int, match.groups("0")[1:])
        with suppress(ValueError):
            date(year, month, day if match[4] else 1)
            return match[1], (year, month, day)
    forms = [*(f"{each}:VERSION" for each in versioned), "micro:DATE"]
    choices = listed([*plain, *forms, ALL], "and")
    raise ValueError(
        f"{name!r} is not a target. Choose from {choices}, "
        f"with VERSION in TensorFlow's numbering, as in {versioned[0]}:2.14, "
        "and DATE as in micro:2024-04."
    )
