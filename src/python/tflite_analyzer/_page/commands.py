"""The commands that the page offers for pasting into a shell."""

import os
import shlex
from collections.abc import Sequence


def fix_command(path: str | None, options: Sequence[str]) -> str:
    """Without a target, for the file's own folder. MODEL stands for a name that cannot be typed."""
    name = os.path.basename(path or "")
    files = ["MODEL", "OUT"]
    if name and name.isprintable():
        name = f"./{name}" if name.startswith("-") else name
        files = [name, f"{os.path.splitext(name)[0]}_fixed.tflite"]
    typed = [each if each.isprintable() else f"{each.partition('=')[0]}=..." for each in options]
    return shlex.join(["tflite-analyzer", "fix", *files, *typed])
