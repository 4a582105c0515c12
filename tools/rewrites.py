"""Writes the table of rewrites in docs/fix.md from the core's rows. It needs a build."""

import re
from pathlib import Path

from tflite_analyzer import _core

PAGE = Path(__file__).resolve().parents[1] / "docs/fix.md"
ROWS = re.compile(r"(?<=\|---\|---\|---\|---\|\n)(\|.*\n)*")


def page() -> str:
    rows = "".join(
        f"| `{name}` | {removes} | {does} | {'yes' if is_exact else 'no'} |\n"
        for name, removes, does, is_exact in _core.Model.rewrites()
    )
    return ROWS.sub(lambda _: rows, PAGE.read_text("utf-8"))


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8", newline="\n")
