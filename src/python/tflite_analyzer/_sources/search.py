"""Finds the models below a folder. What cannot be searched is an error, and is never skipped."""

import errno
import os
from collections import deque
from collections.abc import Iterator

from . import MODEL_SUFFIXES
from .c_array import MAX_SOURCE_SIZE, SOURCE_SUFFIXES, has_model_array
from .window import has_model_identifier


def find_models(folder: str) -> tuple[list[str], list[OSError]]:
    """The files to check, sorted, and what could not be read."""
    files: list[str] = []
    errors: list[OSError] = []
    for path, is_in_hidden in _files_below(folder, errors):
        try:
            if _is_wanted(path, is_in_hidden):
                files.append(path)
        except OSError as error:
            error.filename = path
            errors.append(error)
    return sorted(files), sorted(errors, key=lambda error: str(error.filename))


def _files_below(top: str, errors: list[OSError]) -> Iterator[tuple[str, bool]]:
    """Each folder is read once. Links wait until last, so that a file goes by its own path."""
    waiting, seen = deque([(top, False)]), set()
    while waiting:
        folder, is_hidden = waiting.popleft()
        if (real := os.path.realpath(folder)) in seen:
            continue
        seen.add(real)
        try:
            names = sorted(os.listdir(folder))
        except OSError as error:
            errors.append(error)
            continue
        for name in names:
            path = os.path.join(folder, name)
            if os.path.isdir(path):
                add = waiting.append if os.path.islink(path) else waiting.appendleft
                add((path, is_hidden or name.startswith(".")))
            elif not name.startswith("._"):  # macOS's sidecars
                yield path, is_hidden


def _is_wanted(path: str, is_in_hidden: bool) -> bool:
    suffix = os.path.splitext(path)[1].lower()
    if path.lower().endswith(MODEL_SUFFIXES):
        return True
    try:
        os.stat(path)
    except OSError:
        if not os.path.islink(path):
            raise
        if is_in_hidden or (suffix[1:].isalpha() and suffix not in SOURCE_SUFFIXES):
            return False
        reason = "this link leads nowhere, and may stand for models. Mend or remove it."
        raise OSError(errno.ENOENT, reason) from None
    if not os.path.isfile(path):
        return False
    if suffix in SOURCE_SUFFIXES:
        with open(path, "rb") as file:
            source = file.read(min(os.path.getsize(path), MAX_SOURCE_SIZE))
        return has_model_identifier(source) or has_model_array(memoryview(source))
    # Git LFS and DVC keep every old model in a hidden folder, named by its hash.
    if is_in_hidden or not os.access(path, os.R_OK):
        return False
    with open(path, "rb") as file:
        return has_model_identifier(file.read(8))
