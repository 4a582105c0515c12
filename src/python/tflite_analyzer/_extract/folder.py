"""An output folder that is filled whole or not at all, under names that are safe anywhere."""

import errno
import os
import re
import shutil
import sys
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

_MAX_STEM_BYTES = 80
_UNSAFE = re.compile(r"[^\w.-]+")
_SUFFIX = re.compile(r"\.\w{1,12}")
_WINDOWS_DEVICE = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)", re.IGNORECASE)


class FileNames:
    """Hands out file names that differ even where a file system ignores case."""

    def __init__(self) -> None:
        self._uses: dict[str, int] = {}

    def claim(self, wanted: str) -> str:
        name = _UNSAFE.sub("_", unicodedata.normalize("NFKC", wanted))
        encoding = sys.getfilesystemencoding()  # ASCII in some locales
        name = name.encode(encoding, "replace").decode(encoding).replace("?", "_")
        stem, suffix = os.path.splitext(name.lstrip("._-").rstrip("."))
        if not _SUFFIX.fullmatch(suffix):
            stem, suffix = stem + suffix, ""
        stem = stem.encode()[:_MAX_STEM_BYTES].decode(errors="ignore").rstrip(".") or "unnamed"
        if _WINDOWS_DEVICE.match(stem):
            stem = "_" + stem
        key = unicodedata.normalize("NFKD", (stem + suffix).upper().casefold())
        uses = self._uses[key] = self._uses.get(key, 0) + 1
        # No cleaned name has a plus sign, so a numbered one cannot clash.
        return stem + (f"+{uses}" if uses > 1 else "") + suffix


@contextmanager
def filling(directory: str, entries: Sequence[str]) -> Iterator[Path]:
    """A hidden folder whose `entries` move, in order, to `directory` if the block succeeds."""
    target = Path(directory)
    _refuse_existing(target, entries)
    created = [folder for folder in (target, *target.parents) if not os.path.lexists(folder)]
    try:
        target.mkdir(parents=True, exist_ok=True)
        # Not mkdtemp: on Windows, files made in its folder would stay readable by their owner only.
        staging = target / f".{os.urandom(6).hex()}.partial"
        staging.mkdir()
        try:
            yield staging
            _refuse_existing(target, entries)
            for entry in entries:
                if (staging / entry).exists():
                    (staging / entry).rename(target / entry)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
    except BaseException as error:
        for folder in created:
            with suppress(OSError):
                folder.rmdir()
        if isinstance(error, OSError) and error.errno != errno.EEXIST:
            error.filename = directory  # the hidden folder is gone
        raise


def _refuse_existing(target: Path, entries: Sequence[str]) -> None:
    taken = [target / entry for entry in entries if os.path.lexists(target / entry)]
    if os.path.lexists(target) and not target.is_dir():
        taken = [target]
    if taken:
        reason = "already exists, and is not replaced. Remove it or choose another folder."
        raise FileExistsError(errno.EEXIST, reason, str(taken[0]))
