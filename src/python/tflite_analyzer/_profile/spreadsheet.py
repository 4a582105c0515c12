"""Undoes what a spreadsheet does to benchmark_model's CSV as it saves it again."""

import csv
import re

from .timings import ProfileError

REMEDY = "Use the file as benchmark_model wrote it: a spreadsheet may change its text and numbers."

_HEADER = re.compile(r'"?node type\W.{0,32}avg_ms')
_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?(?:[eE][-+]\d+)?\s?%?")


def as_written(lines: list[str]) -> list[str]:
    """The lines with commas between cells, decimal points, and no quotes or padding."""
    header = next(filter(_HEADER.match, lines), None)
    if header is None:
        return lines
    separator = next((each for each in ";\t" if each in header), ",")
    try:
        return [
            _row(line, separator) if separator != "," or '"' in line else line for line in lines
        ]
    except csv.Error as error:
        raise ProfileError(f"cannot be read as CSV: {error}. {REMEDY}") from None


def _row(line: str, separator: str) -> str:
    cells = (cell.strip() for cell in next(csv.reader([line], delimiter=separator)))
    return ", ".join(
        "".join(cell.split()).replace(",", ".") if _NUMBER.fullmatch(cell) else cell
        for cell in cells
        if cell
    )
