"""Says where the model is, for firmware source that holds no array of it.

Each answer is the rest of a sentence that begins with the file's name.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from .._base.errors import ModelError, ReadError
from .._base.text import decode_text
from .c_array import SOURCE_SUFFIXES, may_spell_model, parse_c_arrays
from .containers import members, source_heads
from .window import Window, open_window

_HEAD_SIZE = 1 << 16
_MOST_NEIGHBORS = 200
_SUFFIXES = (*SOURCE_SUFFIXES, ".s", ".asm")

_COMMENT = re.compile(r'("[^"\n]{0,512}")|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_SOURCE = re.compile(r'(?m)^[ \t]*(?:#[ \t]*(?:include[ \t]*[<"]|ifndef |define |pragma )|extern )')
_EON = re.compile(r"\w_init\s*\(\s*void\s*\*\s*\(\s*\*\s*alloc_fnc\s*\)")
_INCBIN = re.compile(r'(?:\bINCBIN\s*\([\w\s,]{1,256}|\.incbin\s+\\?)"([^"\n]{1,512}?)\\?"')
_EXTERN = re.compile(
    r"\bextern\b[\w\s:\"]{0,64}?\b(?:char|u?int8_t)\b[\w\s]{0,32}?[\s*]+(\w{1,256})\s*(?:\[|;)"
)
_ABOUT_MODEL = re.compile(r"model|tflite|tflm|\.lite\b", re.IGNORECASE)

_IS_EON = (
    "is a model that Edge Impulse's EON Compiler turned into C++, so there is no FlatBuffer in it. "
    "Download the TensorFlow Lite model from the project's dashboard, or deploy again with the "
    "EON Compiler off."
)


def describe_source(window: Window) -> str | None:
    """None if it is not C, C++ or assembly."""
    code = _code(window.data.read(0, _HEAD_SIZE))
    path = Path(window.name) if os.path.isfile(window.name) else None
    # EON's functions come after all of the weights.
    tail = window.data.read(max(len(window.data) - _HEAD_SIZE, 0))
    if _EON.search(code) or _EON.search(decode_text(tail)):
        return _IS_EON
    if included := _included(code):
        return _includes(included, path)
    if not _SOURCE.search(code):
        return None
    names = _declared(code)
    what = _declares(names[0]) if names else "is source code with no model's array in it."
    if path and (where := _neighbor_with_model(path, names)):
        return f"{what} {where}"
    if names:
        return f"{what} Pass the .cc, .cpp or .c file that defines it, or the .tflite file."
    return f"{what} Pass the file that has the model's bytes, or the .tflite file."


def describe_zipped_sources(window: Window) -> str | None:
    """None if no source file in the zip stands for a model."""
    found: dict[int, str] = {}  # by how much the file tells
    try:
        for member, head in source_heads(members(window), _SUFFIXES):
            if not re.search(rb"alloc_fnc|INCBIN|\.incbin|extern", head):
                continue
            code, its = _code(head), f"holds no model. Its {member.name!r}"
            if _EON.search(code):
                return f"{its} {_IS_EON}"
            if (included := _included(code)) and _ABOUT_MODEL.search(included):
                found.setdefault(0, f"{its} {_includes(included, None)}")
            elif (names := _declared(code)) and _ABOUT_MODEL.search(names[0]):
                remedy = "Pass the file that defines it, or the .tflite file."
                found.setdefault(1, f"{its} {_declares(names[0])} {remedy}")
    except ReadError:
        raise
    except ModelError:
        pass
    return found[min(found)] if found else None


def _code(head: bytes) -> str:
    return _COMMENT.sub(lambda lexeme: lexeme[1] or " ", decode_text(head))


def _likeliest_first(names: list[str]) -> list[str]:
    return sorted(names, key=lambda name: not _ABOUT_MODEL.search(name))


def _included(code: str) -> str | None:
    return next(iter(_likeliest_first(_INCBIN.findall(code))), None)


def _declared(code: str) -> list[str]:
    return _likeliest_first(_EXTERN.findall(code))


def _declares(name: str) -> str:
    return f"only declares the array {name}, without its bytes."


def _includes(included: str, stub: Path | None) -> str:
    what = f"has no array: it includes {included!r} when it is built."
    # The name is relative to an include folder, which is usually the stub's own or one above.
    for up in range(4) if stub else ():
        place = os.path.normpath(os.path.join(str(stub), *[os.pardir] * (up + 1), included))
        if os.path.isfile(place):
            return f"{what} Pass {place!r}."
    return f"{what} Pass that file."


def _neighbors(path: Path) -> Iterator[Path]:
    """Source files beside it or in ../src, first those of the same name."""
    found: list[Path] = []
    for folder in (path.parent, Path(os.path.normpath(path.parent / os.pardir / "src"))):
        with suppress(OSError):
            found += sorted(each for each in folder.iterdir() if each.suffix.lower() in _SUFFIXES)
    found.sort(key=lambda each: each.stem != path.stem)
    return islice((each for each in found if each != path and each.is_file()), _MOST_NEIGHBORS)


def _neighbor_with_model(path: Path, names: list[str]) -> str | None:
    for neighbor in _neighbors(path):
        with suppress(OSError, ModelError):
            data = open_window(neighbor).data
            head = data.read(0, _HEAD_SIZE)
            code = _code(head)
            if neighbor.stem != path.stem and not set(names) & set(re.findall(r"\w+", code)):
                continue
            arrays = [each.name for each in parse_c_arrays(data)] if may_spell_model(head) else []
            if arrays and (neighbor.stem == path.stem or set(arrays) & set(names)):
                return f"The model is in {str(neighbor)!r}: pass that file."
            if included := _included(code):
                return f"{str(neighbor)!r} {_includes(included, neighbor)}"
    return None
