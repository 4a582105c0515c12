"""Finds the files inside a container, which is known by its content, and picks a model."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import partial

from .._base.errors import ModelError, ReadError, printable
from .file import fixed_region
from .litertlm import MAGIC, litertlm_members
from .member import Member, limit_member_count, member_in_place, member_label
from .window import Window, has_model_identifier

_MAX_DEPTH = 8
_MAX_NAME_LENGTH = 4096
_MAX_LISTED = 50
_MAX_FAILURES = 8  # each may have cost as much as a whole container
_BUNDLE_SUFFIXES = (".task", ".litertlm")
_BLOCK = 4096
_HEAD_SIZE = 1 << 17
_SOURCE_HEAD_SIZE = 1 << 20
_ALL_SOURCE_HEADS_SIZE = 64 << 20
# MediaPipe aligns a bundle's members by putting zeros before the first.
_ZIP_START = re.compile(rb"(\0{0,65536})PK(?:\x03\x04|\x05\x06)")


def members(window: Window) -> list[Member]:
    """Every file in a container, nested ones as `outer/inner`. Empty for anything else."""
    if window.is_model:  # with packed files, it is a valid zip too
        return []
    if is_archive(head_of(window)):
        flattener = _Flattener(window)
        found = flattener.flatten(window, "", 1)
        # Beside a model, an array is most often its copy.
        if not any(each.is_model for each in found):
            found += flattener.arrays(found)
        if flattener.failures and not any(each.is_model for each in found):
            raise flattener.failures[0]
        return found
    return _c_arrays(window)


def source_heads(found: list[Member], suffixes: tuple[str, ...]) -> Iterator[tuple[Member, bytes]]:
    """The files with these suffixes and their starts, which are shorter where they are many."""
    sources = [each for each in found if each.name.lower().endswith(suffixes)]
    size = min(_SOURCE_HEAD_SIZE, _ALL_SOURCE_HEADS_SIZE // max(len(sources), 1))
    for source in sources:
        is_whole = source.size <= len(source.head)
        yield source, source.head if is_whole or not source.peek else source.peek(size)


def may_hold_model(window: Window) -> bool:
    """Whether it starts as a model or a container does, even if it is damaged further on."""
    head = window._replace(data=window.data.part(0, _HEAD_SIZE))
    try:
        return head.is_model or is_archive(head_of(head)) or bool(_c_arrays(head))
    except ReadError:
        raise
    except ModelError:  # a model's array that goes on past the head
        return True


def choose_model(window: Window, member: str | int | None) -> Window:
    """The model that `member` names, or the only one. What is no container comes back as it is."""
    return choose_among(window, members(window), member)


def model_openers(
    window: Window, member: str | None, found: list[Member] | None = None
) -> list[tuple[str | None, int, Callable[[], Window]]]:
    """Every model with its member name and size, or what `choose_model` gives, with no name."""
    found = members(window) if found is None else found
    models = [each for each in found if each.is_model]
    if models:
        chosen = models if member is None else [_pick(window, models, member)]
        return [(model.name, model.size, model.open) for model in chosen]
    return [(None, len(window.data), lambda: choose_among(window, found, member))]


def choose_among(window: Window, found: list[Member], member: str | int | None) -> Window:
    models = [each for each in found if each.is_model]
    if models:
        return _pick(window, models, member).open()
    name = printable(window.name)
    if window.data.read(0, len(MAGIC)) == MAGIC:
        kinds = _list(found) or " nothing"
        raise ModelError(
            f"{name} is a LiteRT-LM container with no model in it. An LLM needs one of the type "
            f"tf_lite_prefill_decode: pack it again with litert-lm-builder. It holds:{kinds}"
        )
    if member is not None and window.is_model:
        raise ModelError(f"{name} is a model, not a container. Leave out the member.")
    return window


def positions_among(window: Window, found: list[Member], member: str | int | None) -> list[int]:
    """Of the model that `member` names, or of every model."""
    models = [each for each in found if each.is_model]
    chosen = None if member is None else _pick(window, models, member)
    return [i for i, each in enumerate(found) if each.is_model and (not chosen or each is chosen)]


def _pick(window: Window, models: list[Member], member: str | int | None) -> Member:
    chosen = models if member is None else _matches(models, member)
    if len(chosen) == 1:
        return chosen[0]
    if member is None:
        problem = f"holds {len(models)} models"
    else:
        problem = f"has {len(chosen) or 'no'} models that match {member!r}"
    raise ModelError(
        f"{printable(window.name)} {problem}. Choose one by name or position, with --member "
        f"(in Python, load's member):{_list(models)}"
    )


def _matches(models: list[Member], member: str | int) -> list[Member]:
    """The models that fit the most exact reading of `member`."""
    if isinstance(member, int):
        return [model for i, model in enumerate(models) if i == member]
    bases = [(model.name.rpartition("/")[2], model) for model in models]
    return (
        [model for model in models if model.name == member]
        or [model for i, model in enumerate(models) if str(i) == member]
        or [model for base, model in bases if base == member]
        or [model for base, model in bases if base.rsplit(".", 1)[0] == member]
    )


def _list(found: list[Member]) -> str:
    lines = [
        f"\n  {i}  {printable(member.name)}  ({member.size:,} bytes)"
        for i, member in enumerate(found[:_MAX_LISTED])
    ]
    if rest := len(found) - len(lines):
        lines.append(f"\n  and {rest:,} more")
    return "".join(lines)


def head_of(window: Window) -> bytes:
    """Enough of its start for `is_archive`."""
    head = window.data.read(0, _BLOCK)
    return window.data.read(0, _HEAD_SIZE) if head.count(0) > _BLOCK - 4 else head


def is_archive(head: bytes) -> bool:
    return head[: len(MAGIC)] == MAGIC or bool(_ZIP_START.match(head))


def _c_arrays(window: Window) -> list[Member]:
    from .c_array import parse_c_arrays

    try:
        arrays = parse_c_arrays(window.data)
    except ReadError:
        raise
    except ModelError as error:
        raise ModelError(f"{printable(window.name)}, {error}") from None
    limit_member_count(window, len(arrays))
    windows = {
        name: Window(member_label(window, name), fixed_region(data), packaging_faults=faults)
        for name, data, faults in arrays
    }
    return [member_in_place(name, each, True) for name, each in windows.items()]


def _raise(error: ModelError) -> Window:
    raise error


class _Flattener:
    """Walks nested archives, with limits that hold for all of them together."""

    def __init__(self, outermost: Window) -> None:
        self._outermost = outermost
        self._count = 0
        self._inflated = 0
        self.failures: list[ModelError] = []

    def flatten(self, window: Window, prefix: str, depth: int) -> list[Member]:
        if start := _ZIP_START.match(head_of(window)):
            from .zip import zip_members

            direct = zip_members(window, start.end(1))
        else:
            direct = litertlm_members(window)
        self._count += len(direct)
        limit_member_count(self._outermost, self._count)
        found = []
        for member in direct:
            name = prefix + member.name
            if len(name) > _MAX_NAME_LENGTH:
                raise self._refusal(f"has a member's name over {_MAX_NAME_LENGTH:,} characters")
            if has_model_identifier(member.head) or not is_archive(member.head):
                found.append(member._replace(name=name))
            else:
                found += self._unpack(member._replace(name=name), depth)
        return found

    def _unpack(self, archive: Member, depth: int) -> list[Member]:
        """An archive that cannot be read stays one file, so that the others stay usable."""
        count = self._count
        try:
            inner = self.flatten(self._open(archive, depth), archive.name + "/", depth + 1)
        except ReadError:
            raise
        except ModelError as error:
            self._count = count
            self.failures.append(error)
            if archive.name.lower().endswith(_BUNDLE_SUFFIXES):  # its models must not go unnoticed
                return [archive._replace(is_model=True, open=partial(_raise, error))]
            return [archive._replace(problem=str(error))]
        if archive.is_deflated:
            return [each._replace(stored_size=None) for each in inner]
        return inner

    def arrays(self, found: list[Member]) -> list[Member]:
        """The models in the source files among `found`, each as `file/variable`."""
        from .c_array import MAX_SOURCE_SIZE, SOURCE_SUFFIXES, may_spell_model

        sources = [
            each for each, head in source_heads(found, SOURCE_SUFFIXES) if may_spell_model(head)
        ]
        if sum(source.size for source in sources) > MAX_SOURCE_SIZE:
            raise self._refusal(f"holds over {MAX_SOURCE_SIZE >> 20} MiB of C arrays")
        models = []
        for source in sources:
            try:
                arrays = _c_arrays(source.open())
            except ReadError:
                raise
            except ModelError as error:  # it is reported when chosen, and the others stay usable
                models.append(source._replace(is_model=True, open=partial(_raise, error)))
            else:
                models += [array._replace(name=f"{source.name}/{array.name}") for array in arrays]
            limit_member_count(self._outermost, self._count + len(models))
        return models

    def _open(self, archive: Member, depth: int) -> Window:
        from .zip import MAX_INFLATED_BYTES

        if depth == _MAX_DEPTH:
            raise self._refusal(f"nests archives more than {_MAX_DEPTH} deep")
        if len(self.failures) >= _MAX_FAILURES:
            raise self._refusal(f"holds {_MAX_FAILURES} archives that cannot be read")
        inflated = self._inflated + (archive.size if archive.is_deflated else 0)
        if inflated > MAX_INFLATED_BYTES:
            raise self._refusal(f"holds archives that inflate past {MAX_INFLATED_BYTES:,} bytes")
        self._inflated = inflated
        return archive.open()

    def _refusal(self, reason: str) -> ModelError:
        return ModelError(
            f"{printable(self._outermost.name)} {reason}, which is the limit. "
            "Unpack it and pass the model inside."
        )
