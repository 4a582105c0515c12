"""What the release scripts share."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROBE = """
import os, sys, sysconfig
assert sys.implementation.name == "cpython" and sys.version_info >= (3, 10) and not sys.abiflags
assert os.path.exists(os.path.join(sysconfig.get_path("include"), "Python.h"))
print("%d.%d" % sys.version_info[:2])
"""


def interpreters() -> dict[str, Path]:
    """By version, the first CPython with headers on PATH or in pyenv."""
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    folders = [*map(Path, os.get_exec_path()), *sorted(pyenv.glob("versions/*/bin"))]
    found: dict[str, Path] = {}
    for path in (path for folder in folders for path in folder.glob("python3.*")):
        if re.fullmatch(r"python3\.\d\d", path.name) and os.access(path, os.X_OK):
            probe = subprocess.run([path, "-c", PROBE], capture_output=True, text=True, check=False)
            if probe.returncode == 0:
                found.setdefault(probe.stdout.strip(), path)
    return dict(sorted(found.items()))


def run(*command: object, cwd: Path | None = None) -> None:
    """Ends the script if the command fails."""
    words = [str(word) for word in command]
    if subprocess.run(words, cwd=cwd, check=False).returncode:
        sys.exit(f"Failed: {' '.join(words)}")


def fresh(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder
