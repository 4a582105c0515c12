"""Zig's Clang, which carries the C and C++ libraries of every platform that we build for."""

import shutil
import sys
from pathlib import Path

import ziglang

HOME = Path(ziglang.__path__[0])
ZIG = HOME / "zig"
# What a link with Zig adds to the module.
NOTICES = {
    "libcxx.txt": HOME / "lib/libcxx/LICENSE.TXT",
    "libcxxabi.txt": HOME / "lib/libcxxabi/LICENSE.TXT",
    "libunwind.txt": HOME / "lib/libunwind/LICENSE.TXT",
    "zig.txt": HOME / "LICENSE",
}


def flatbuffers_settings(include: Path) -> dict[str, object]:
    """Links FlatBuffers' headers into `include`: /usr/include would bring this machine's libc."""
    flatc = shutil.which("flatc")
    if flatc is None:
        sys.exit("This needs flatc and its headers on the machine: see third_party/README.md.")
    include.mkdir()
    (include / "flatbuffers").symlink_to(Path(flatc).resolve().parents[1] / "include/flatbuffers")
    return {"FLATC": flatc, "FLATBUFFERS_INCLUDE_DIR": include}
