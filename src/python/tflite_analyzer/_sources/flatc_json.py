"""A model in the JSON form that `flatc --json` writes, which flatc itself turns back."""

import re

from .. import _core
from .._base.errors import ModelError, printable
from .._base.files import create_file
from .._base.interrupt import unwinding
from .file import fixed_region
from .window import Window

_HEAD_SIZE = 4096
# An object that starts with a field of the root table. Without --strict-json, keys are bare.
_START = re.compile(
    rb'(?:\xef\xbb\xbf)?\s*\{\s*"?(?:version|operator_codes|subgraphs|description|buffers'
    rb'|metadata\w*|signature_defs|external_buffer\w*)"?\s*:'
)


def compiled(window: Window) -> Window:
    """The binary form of a model in JSON. Anything else comes back as it is."""
    if not _START.match(window.data.read(0, _HEAD_SIZE)):
        return window
    import shutil
    import subprocess
    import tempfile
    from pathlib import Path

    name = printable(window.name)
    flatc = shutil.which("flatc")
    if flatc is None:
        raise ModelError(
            f"{name} is a model in JSON form, which takes flatc to read, and flatc is not on the "
            "PATH. Install it (Debian: flatbuffers-compiler), or pass the .tflite file."
        )
    with unwinding(), tempfile.TemporaryDirectory() as temporary:
        schema, text = Path(_core.__file__).with_name("model.fbs"), Path(temporary, "model.json")
        create_file(text, window.data)
        options = ["-b", "--no-warnings", "--allow-non-utf8", "-o", temporary]
        result = subprocess.run([flatc, *options, schema, text], capture_output=True, check=False)
        if result.returncode:
            printed = (result.stderr + result.stdout).decode(errors="replace")
            reason = " ".join(printed.rpartition("model.json:")[2].split())[:300]
            raise ModelError(
                f"{name} is JSON that flatc cannot read as a model ({printable(reason)}). "
                "Pass what `flatc --json` wrote, or the .tflite file."
            )
        return Window(window.name, fixed_region(text.with_suffix(".bin").read_bytes()))
