"""Makes and reads metadata with flatc."""

import json
import shutil
import subprocess

import pytest

from support import corpus


def converter(tmp_path):
    """Turns data into a FlatBuffer of a kind of metadata, and bytes into data."""
    if not shutil.which("flatc"):
        pytest.skip("flatc is not on the PATH")

    def convert(kind, value):
        schema = corpus.ROOT / f"src/cpp/schema/{kind}_metadata.fbs"
        binary, text = tmp_path / "x.bin", tmp_path / "x.json"
        if isinstance(value, bytes):
            binary.write_bytes(value)
            arguments = ["-t", "--strict-json", "--raw-binary", schema, "--", binary]
        else:
            text.write_text(json.dumps(value))
            arguments = ["-b", schema, text]
        subprocess.run(["flatc", "-o", tmp_path, *arguments], check=True)
        return json.loads(text.read_bytes()) if isinstance(value, bytes) else binary.read_bytes()

    return convert
