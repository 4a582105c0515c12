"""Numbers, names and tables for one-screen reports, as plain text."""

from collections.abc import Iterable, Mapping, Sequence
from os.path import commonprefix
from typing import NamedTuple

from .. import _core
from .errors import printable

WIDTH = 100
WIDEST_NAME = 70
_NARROWEST_NAME = 12
_LONGEST_READ = 4096


def _scaled(value: float, step: int, units: Sequence[str]) -> str:
    for unit in units[:-1]:
        if abs(value) < 999.5:
            return f"{value:.3g} {unit}".rstrip()
        value /= step
    return f"{value:.3g} {units[-1]}"


def size(count: int | None) -> str:
    """Bytes in decimal units: "18.9 kB"."""
    return "unknown" if count is None else _scaled(count, 1000, ("B", "kB", "MB", "GB", "TB"))


def exact_size(count: int | None) -> str:
    return size(count) if count is None or count < 1000 else f"{size(count)} ({count:,} bytes)"


def amount(count: float | None) -> str:
    """A count such as "41.1 M"."""
    return "unknown" if count is None else _scaled(count, 1000, ("", "k", "M", "G", "T"))


def percent(part: float, whole: float) -> str:
    return f"{100 * part / whole:.1f}%" if whole else "-"


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def listed(words: Sequence[str], conjunction: str) -> str:
    """As "a, b and c"."""
    if len(words) < 2:
        return "".join(words)
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}"


def short(name: str, width: int = 60) -> str:
    """A name that is safe to print and fits `width`. It keeps what tells the name apart."""
    if len(name) > 2 * _LONGEST_READ:
        name = name[:_LONGEST_READ] + name[-_LONGEST_READ:]
    name = printable(name)
    return name if len(name) <= width else _core.short_name(name, width)


class Name(NamedTuple):
    """A cell whose `text` a table shortens to the room that its other columns leave."""

    text: str
    before: str = ""
    after: str = ""

    def room(self, width: int) -> int:
        return max(width - len(self.before) - len(self.after), _NARROWEST_NAME)

    def around(self, text: str) -> str:
        return f"{self.before}{text}{self.after}".rstrip()

    def within(self, width: int) -> str:
        return self.around(short(self.text, self.room(width)))


Cell = str | Name


def in_subgraph(index: int) -> str:
    """What goes before "Op#3". The first subgraph goes without saying."""
    return f"Subgraph#{index} " if index else ""


def tensor_label(subgraph: int, index: int) -> str:
    return f"T#{subgraph}_{index}" if subgraph and index != -1 else f"T#{index}"


def finding_line(finding: Mapping[str, object]) -> str:
    return "{severity}[{code}] {place}: {message}".format_map(finding)


def told_apart(names: Sequence[str], width: int) -> list[str]:
    """The names shortened. Those that would then look alike show the words in which they differ."""
    shortened = [short(name, width) for name in names]
    alike: dict[str, set[str]] = {}
    for name, text in zip(names, shortened, strict=True):
        alike.setdefault(text, set()).add(name)
    distinct = {}
    for group in alike.values():
        if len(group) < 2:
            continue
        shared = commonprefix(list(group))  # noqa: RUF071 (these are no paths)
        start = max(max(map(shared.rfind, "_./;: ")) + 1, len(shared) - width // 4)
        for name in group:
            text = ("..." if start else "") + printable(name[start : start + width + 1])
            distinct[name] = text if len(text) <= width else text[: width - 3] + "..."
    return [distinct.get(name, text) for name, text in zip(names, shortened, strict=True)]


def _column(cells: Sequence[Cell], width: int) -> list[str]:
    """Each cell within `width`. Names need telling apart only if what is around them is alike."""
    texts = [cell if isinstance(cell, str) else "" for cell in cells]
    alike: dict[Name, dict[int, str]] = {}
    for row, cell in enumerate(cells):
        if isinstance(cell, Name):
            alike.setdefault(cell._replace(text=""), {})[row] = cell.text
    for frame, names in alike.items():
        shortened = told_apart(list(names.values()), frame.room(width))
        for row, text in zip(names, shortened, strict=True):
            texts[row] = frame.around(text)
    return texts


def _excess(columns: Iterable[Sequence[str]]) -> int:
    return sum(2 + w for column in columns if (w := max(map(len, column)))) - WIDTH


def fits_whole(rows: Iterable[Sequence[Cell]]) -> bool:
    """Whether a table of these rows has room for its names."""
    return _excess(_column(cells, WIDTH) for cells in zip(*rows, strict=True)) <= 0


def _fitted(rows: list[Sequence[Cell]]) -> list[tuple[str, ...]]:
    """The rows with their names at the largest width that lets the table fit."""
    given = list(zip(*rows, strict=True))
    named = sum(any(isinstance(cell, Name) for cell in cells) for cells in given)
    width = WIDEST_NAME
    while True:
        columns = [_column(cells, width) for cells in given]
        if not named or width <= _NARROWEST_NAME or (excess := _excess(columns)) <= 0:
            return list(zip(*columns, strict=True))
        width -= max(excess // named, 1)


def table(rows: Iterable[Sequence[Cell]], align: str, most: int | None = None) -> list[str]:
    """Indented, aligned lines. `align` has a `<` or `>` for each column.

    After `most` rows, one line says how many are left out.
    """
    given = list(rows)
    hidden = 0 if most is None or len(given) <= most + 1 else len(given) - most
    cells = _fitted(given[: len(given) - hidden])
    widths = [max((len(row[i]) for row in cells), default=0) for i in range(len(align))]
    lines = [
        "".join(f"  {c:{a}{w}}" for c, a, w in zip(row, align, widths, strict=True) if w).rstrip()
        for row in cells
    ]
    if hidden:
        lines.append(f"  ... and {hidden:,} more")
    return lines


def labelled(rows: Iterable[tuple[str, str]]) -> list[str]:
    """Labels and their values, aligned and not indented. A long value is wrapped."""
    pairs = list(rows)
    width = max((len(label) for label, _ in pairs), default=0) + 2
    return [
        line
        for label, text in pairs
        for line in wrapped(f"{label:<{width}}{text}".rstrip(), hang=width)
    ]


class Verbatim(str):
    """Text to paste, which `sections` does not wrap."""


def sections(*blocks: Sequence[str]) -> str:
    """The blocks of lines that are not empty, with a blank line between them. Long lines wrap."""

    def fitted(block: Sequence[str]) -> Iterable[str]:
        for line in block:
            text = line.lstrip(" ")
            indent = line[: len(line) - len(text)]
            yield from [line] if isinstance(line, Verbatim) else wrapped(text, indent)

    return "\n\n".join("\n".join(fitted(block)) for block in blocks if block) + "\n"


def wrapped(text: str, indent: str = "", hang: int = 4) -> list[str]:
    """Lines within the screen's width. Those after the first are indented by `hang` more."""
    if len(indent) + len(text) <= WIDTH or "\n" in text:
        return [indent + text]
    from textwrap import wrap

    rest = indent + " " * hang
    return wrap(text, WIDTH, initial_indent=indent, subsequent_indent=rest, break_on_hyphens=False)
