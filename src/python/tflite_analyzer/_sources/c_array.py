"""Reads models out of C and C++ source, as firmware holds them. No macro is expanded."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from .._base.errors import ModelError
from .._base.text import decode_text
from .._core import Region
from .c_declaration import declaration_faults

MAX_SOURCE_SIZE = 256 << 20
SOURCE_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".inc", ".ino")
_CHUNK = 1 << 20  # text handled at a time; the first array must start within the first
_NEARBY = 2048  # how far a declaration, or the first eight values, may reach
_IDENTIFIER = b"TFL3"
_UNDECODABLE = "\N{REPLACEMENT CHARACTER}".encode()
_REMEDY = "Generate the file again from the .tflite, or pass the .tflite itself."

_STRING = re.compile(rb'"([^"\n]*)("?)')
_LEXEME = re.compile(
    rb"\xc2\xa0|//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)|'(?:[^'\\\n]|\\[^'\n]{1,4})'|" + _STRING.pattern
)
_BARE_LIST = re.compile(rb"\s*[-+]?\d[^{};]*")
_INITIALIZER = re.compile(rb'\{(?P<list>[^{};"]*)|"[^"\n]*"?(?:\s*"[^"\n]*"?)*')
_VALUE = re.compile(
    rb"(?:\([\w :]+\)\s*)?([-+]?)\s*(0x[\da-f]{1,16}|0b[01]{1,64}|0[0-7]{0,22}|[1-9]\d{0,19})"
    rb"(?:ul{0,2}|l{1,2}u?)?",
    re.IGNORECASE,
)
# The escapes that Python's codec reads otherwise than C does, or not at all.
_ODD_ESCAPE = re.compile(
    rb"\\(?:x(?![\da-fA-F]{2}(?![\da-fA-F]))([\da-fA-F]*)|[4-7][0-7]{2}|[^0-7xabfnrtv]|\Z)"
)
_DECORATION = re.compile(
    r"(?m)^[ \t]*#.*|\[\[[^][]*\]\]|\b\w+\s*\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"
)
# The identifier's bytes in any base or as characters, with what may stand between two values.
_SPELLED_IDENTIFIER = re.compile(
    r"""[uUlL]{0,3}[\s,'"\\]{0,200}(?:\([\w :]{1,32}\) ?)?(?:0?[xXbB])?0{0,6}""".join(
        f"(?:{byte:x}|{byte:X}|{byte}|{byte:o}|{byte:b}|{byte:c})" for byte in _IDENTIFIER
    )
)


class Array(NamedTuple):
    name: str
    data: bytes
    faults: tuple[str, ...] = ()  # of its declaration


class _Malformed(Exception):
    def __init__(self, cause: str, position: int = 0) -> None:
        self.cause, self.position = cause, position


def may_spell_model(head: bytes) -> bool:
    """A quick test of a source file's start, which spares parsing most that hold no model."""
    return _SPELLED_IDENTIFIER.search(decode_text(head)) is not None


def has_model_array(data: memoryview) -> bool:
    """Whether the source has a model's array, whole or damaged. It reads none of the arrays."""
    parts = [data[:_CHUNK], data] if len(data) > _CHUNK else [data]  # most start at the top
    return any(
        _is_bare_model(text) or any(map(_is_model, _INITIALIZER.finditer(text)))
        for text in map(_simplify, parts)
    )


def parse_c_arrays(data: Region) -> list[Array]:
    """The arrays that hold a model, each under a unique name; none if `data` is not such text.

    A `ModelError` begins with "line N:", and leaves naming the file to the caller.
    """
    if "\0" in decode_text(data.read(0, _NEARBY)):
        return []
    head = _simplify(data.read(0, _CHUNK))
    if not (_is_bare_model(head) or re.search(rb'=\s*[{("]|[\w\]]\s*\{', head)):
        return []
    if len(data) > MAX_SOURCE_SIZE:
        raise ModelError(
            f"line 1: C source of {len(data):,} bytes is past the limit of "
            f"{MAX_SOURCE_SIZE >> 20} MiB. Pass the .tflite file instead."
        )
    text = head if len(data) <= _CHUNK else _simplify(data.read())
    try:
        models = list(_models(text))
    except _Malformed as error:
        line = 1 + sum(text.count(end, 0, error.position) for end in (b"\n", b"\r"))
        raise ModelError(f"line {line}: {error.cause}. {_REMEDY}") from None
    seen: Counter[str] = Counter()
    for index, (name, *_) in enumerate(models):
        seen[name] += 1
        if seen[name] > 1:  # as in the branches of an #if
            models[index] = models[index]._replace(name=f"{name}.{seen[name]}")
    return models


def _simplify(data: bytes | memoryview) -> bytes:
    """The source without comments, character literals and escaped quotes.

    Lines keep their numbers: each ends in LF, or in CR where a backslash continued it.
    """
    text = decode_text(bytes(data)).encode()
    text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n").replace(b"\\\n", b"\r")
    for escape, octal in ((rb"\\", rb"\134"), (rb"\"", rb"\042"), (rb"\'", rb"\047")):
        text = text.replace(escape, octal)
    return _LEXEME.sub(_simplify_lexeme, text)


def _simplify_lexeme(match: re.Match[bytes]) -> bytes:
    lexeme = match[0]
    if lexeme.startswith((b"/", b"\xc2")):  # code copied from a web page has no-break spaces
        return b"\n" * (lexeme.count(b"\n") + lexeme.count(b"\r")) or b" "
    if lexeme.startswith(b"'"):
        with suppress(_Malformed, ValueError):
            (value,) = _unescape(lexeme[1:-1])
            return b" %d " % value
    return lexeme


def _models(text: bytes) -> Iterator[Array]:
    if _is_bare_model(text):  # `xxd -i < model.tflite` writes the values alone
        yield Array("model", _read_list(text, 0, len(text)))
        return
    lengths: dict[bytes, re.Match[bytes]] | None = None
    previous = 0
    for match in _INITIALIZER.finditer(text):
        start, end = match.span()
        is_list = match.start("list") >= 0
        if not _is_model(match):
            continue
        before = text[max(previous, start - _NEARBY) : start].decode("utf-8", "replace")
        name, size = _declaration(before)
        previous = end
        after = text[end : end + _NEARBY].lstrip()[:1]
        if not after or after not in (b"}" if is_list else b";,)}"):
            last = len(text[:end].rstrip())
            raise _Malformed(f"the array {name} is cut off: it is never closed", last)
        model = _read_list(text, start + 1, end) if is_list else _read_strings(text, start, end)
        lengths = _lengths(text) if lengths is None else lengths
        sizes = [(size, start)]
        if length := lengths.get(name.encode()):
            sizes.append((int(length[1]), length.start()))
        stored = len(model) if is_list else len(model) + 1  # a string ends in an unwritten NUL
        for declared, position in sizes:
            if declared > stored:
                cause = f"the array {name} has {len(model):,} of the {declared:,} bytes declared"
                raise _Malformed(f"{cause}, so it is cut or the number is out of date", position)
        yield Array(name, model, declaration_faults(before, name))


def _declaration(before: str) -> tuple[str, int]:
    """The name and the size, or 0, in the declaration that `before` ends with."""
    statement = re.split(r"[;}]", before)[-1]
    statement = _DECORATION.sub(" ", statement)
    if arrays := re.findall(r"\b(\w+)\s*\[\s*([1-9]\d{0,17}(?=[uUlL]*\s*\]))?", statement):
        name, length = arrays[-1]
        return name, int(length or 0)
    size = re.search(r",\s*([1-9]\d{0,17})[uUlL]*\s*>", statement)
    words = re.findall(r"\w+", re.split(r"[>*]", statement.partition("=")[0])[-1]) or ["model"]
    names = [word for word in words if not word.isupper()] or words[:1]  # PROGMEM is no name
    return names[-1], int(size[1]) if size else 0


def _lengths(text: bytes) -> dict[bytes, re.Match[bytes]]:
    """Each `NAME_len = 123;`, by name. An array that has several is held to none of them."""
    found: dict[bytes, list[re.Match[bytes]]] = {}
    for length in re.finditer(rb"_(?:len|size)\s*=\s*([1-9]\d{0,17})[uUlL]*\s*;", text):
        name = re.split(rb"\W", text[max(0, length.start() - 256) : length.start()])[-1]
        found.setdefault(name, []).append(length)
    return {name: matches[0] for name, matches in found.items() if len(matches) == 1}


def _is_model(initializer: re.Match[bytes]) -> bool:
    if initializer.start("list") < 0:
        return _string_is_model(initializer[0])
    return _list_is_model(initializer.string, *initializer.span("list"))


def _is_bare_model(text: bytes) -> bool:
    values = _BARE_LIST.match(text, 0, _NEARBY)
    return values is not None and _list_is_model(text, 0, values.end())


def _list_is_model(text: bytes, start: int, end: int) -> bool:
    items = text[start : min(end, start + _NEARBY)].split(b",", 8)
    with suppress(_Malformed):
        return bytes(map(_byte, items[4:8])) == _IDENTIFIER
    return False


def _string_is_model(literals: bytes) -> bool:
    # A model starts with its root's offset, which takes escapes to write.
    if b"\\" not in literals[:16]:
        return False
    head = b""
    for literal in _STRING.finditer(literals, 0, _NEARBY):
        for character in re.finditer(rb"\\x[\da-fA-F]+|\\[0-7]{1,3}|\\?[^\r]", literal[1]):
            try:
                head += _unescape(character[0])
            except _Malformed:
                head += b"?"
            if len(head) >= 8:
                return head[4:] == _IDENTIFIER
    return False


def _byte(item: bytes) -> int:
    item = item.strip()
    match = _VALUE.fullmatch(item)
    if not match:
        shown = repr(re.sub(rb"\s+", b" ", item[:40]).decode("utf-8", "replace"))
        raise _Malformed(f"expected one number between commas, but found {shown}")
    digits = match[2]
    value = int(match[1] + digits, 8 if digits.isdigit() and digits.startswith(b"0") else 0)
    if not -128 <= value <= 255:
        raise _Malformed(f"the value {value} does not fit in a byte")
    return value & 0xFF


def _read_list(text: bytes, start: int, end: int) -> bytes:
    parts = []
    while start < end:
        comma = text.find(b",", start + _CHUNK, end)
        stop = end if comma < 0 else comma
        items = text[start:stop].split(b",")
        if stop == end and not items[-1].strip():
            items.pop()
        values = dict.fromkeys(items, 0)  # few spellings occur, so each is parsed once
        for item in values:
            try:
                values[item] = _byte(item)
            except _Malformed as error:
                skipped = sum(len(earlier) + 1 for earlier in items[: items.index(item)])
                error.position = start + skipped + len(item) - len(item.lstrip())
                raise
        parts.append(bytes(map(values.__getitem__, items)))
        start = stop + 1
    return b"".join(parts)


def _read_strings(text: bytes, start: int, end: int) -> bytes:
    model = bytearray()
    for literal in _STRING.finditer(text, start, end):
        if not literal[2]:
            raise _Malformed("a string is cut off: it has no closing quote", literal.end())
        if _UNDECODABLE in literal[1]:
            raise _Malformed(
                "a string has a byte that is neither text nor escaped", literal.start()
            )
        try:
            model += _unescape(literal[1].replace(b"\r", b""))
        except _Malformed as error:
            error.position = literal.start()
            raise
    return bytes(model)


def _unescape(literal: bytes) -> bytes:
    return _ODD_ESCAPE.sub(_usual_escape, literal).decode("unicode_escape").encode("latin-1")


def _usual_escape(match: re.Match[bytes]) -> bytes:
    if match[0] == rb"\?":
        return b"?"
    if match[1] and (value := int(match[1], 16)) <= 0xFF:  # C's \x takes every digit that follows
        return rb"\%03o" % value
    raise _Malformed(f"the escape {match[0][:12].decode('latin-1')!r} is not a byte")
