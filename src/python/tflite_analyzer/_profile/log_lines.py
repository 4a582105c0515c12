"""A log's lines, without what logcat or a serial monitor put before them."""

import re

_CLOCK = r"(?:(?:\d{4}-)?\d\d-\d\d[ T])?\d\d:\d\d:\d\d(?:[.:,]\d{1,9}){0,2}Z?"
_TAG = r"[^\s:(]{1,64}"
_PREFIX = re.compile(
    "|".join(
        [
            rf"{_CLOCK} +\d+ +\d+ [VDIWEF] ({_TAG}) *:",  # logcat's default
            rf"(?:{_CLOCK} (?:\d+-\d+/\S+ )?)?[VDIWEF]/({_TAG}) *(?:\( *\d+\))?:",  # brief, time
            rf"{_CLOCK} +\d+-\d+ +({_TAG}) +\S+ +[VDIWEF] ",  # Android Studio
            rf"[VDIWE] \(\d+\) ({_TAG}):",  # ESP-IDF
            rf"\[{_CLOCK}\](?: <\w+> {_TAG}:)?",  # minicom, Tera Term, Zephyr
            rf"{_CLOCK}(?: -?>)?",  # Arduino, PlatformIO
        ]
    )
)
_COLOR = re.compile(r"\x1b\[[\d;]*m")


def log_lines(text: str, mark: str = "") -> list[str]:
    """The lines that are not empty. With `mark`, only those of the log tags that print it."""
    tagged: list[tuple[str | None, str]] = []
    for line in _COLOR.sub("", text).splitlines():
        if prefix := _PREFIX.match(line):
            tag = prefix[prefix.lastindex] if prefix.lastindex else None
            tagged.append((tag, line[prefix.end() :].removeprefix(" ")))
        elif line:
            tagged.append((None, line))
    wanted = {None} | {tag for tag, line in tagged if mark in line}
    return [line for tag, line in tagged if line and tag in wanted]
