"""A log's lines, without what logcat, a CI runner or any other collector put before them.

No collector is known by name. The prefix is whatever stands before a table's header, and other
lines have it if they start with words, numbers and punctuation in the same order.
"""

import re

_MOST_PREFIX_CHARACTERS = 400
_MOST_SHAPES = 4
_COLOR = re.compile(r"\x1b\[[\d;]*[mK]")
_NUMBER = r"\d\w*(?:[.:]\d\w*)*(?!\w|[.:]\d)"  # a time of day is one number
_TOKEN = re.compile(rf"(?P<number>{_NUMBER})|(?P<word>\w+)|\S")
_DIGITS_AS_ZEROS = str.maketrans("123456789", "0" * 9)


def plain_lines(text: str) -> list[str]:
    """The lines that are not empty, without colors."""
    return [line for line in _COLOR.sub("", text).splitlines() if line.strip()]


def _shape(prefix: str) -> str:
    """A pattern for prefixes like this one, which captures their words."""

    def pattern(token: re.Match[str]) -> str:
        if token["number"]:
            return _NUMBER
        return r"(\w+)\b" if token["word"] else re.escape(token[0])

    return "".join(rf"\s*{pattern(token)}" for token in _TOKEN.finditer(prefix)) + " ?"


def _outline(line: str) -> str:
    return line[:10].translate(_DIGITS_AS_ZEROS)


def log_lines(text: str, header: re.Pattern[str], content: re.Pattern[str]) -> list[str]:
    """One program's lines. It starts lines with `header`, and only it prints `content`."""
    lines = plain_lines(text)
    headers = (header.search(line, 0, _MOST_PREFIX_CHARACTERS) for line in reversed(lines))
    prefixes: dict[str, str] = {}
    for found in filter(None, headers):
        prefix = found.string[: found.start()].rstrip()
        if prefix and len(prefixes) < _MOST_SHAPES:
            prefixes[_shape(prefix)] = prefix
    if not prefixes:
        return lines
    shapes = [re.compile(shape) for shape in sorted(prefixes, key=len, reverse=True)]
    outlines = {_outline(prefix) for prefix in prefixes.values()}

    # A prefix's words, such as logcat's tag, tell programs apart.
    by_writer: list[tuple[object, str]] = []
    for line in lines:
        matches = (shape.match(line, 0, 2 * _MOST_PREFIX_CHARACTERS) for shape in shapes)
        if match := next(filter(None, matches), None):
            by_writer.append((tuple(filter(str.isalpha, match.groups())), line[match.end() :]))
        elif _outline(line) not in outlines or content.search(line):  # as the rest of a long line
            by_writer.append((None, line))
    wanted = {None} | {writer for writer, line in by_writer if content.search(line)}
    return [line for writer, line in by_writer if line and writer in wanted]
