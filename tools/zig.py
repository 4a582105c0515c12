"""Builds the extension modules with Zig's Clang, which carries every platform's C and C++ library.

All that the build reads is kept in the work folder, so the next one compiles only what has changed.
"""

import os
import shlex
import sys
from pathlib import Path

from common import run
from platforms import Platform, abi, fetch_python

ZIG = "ziglang==0.17.1"
PYBIND11 = "pybind11==3.1.0"
# What a link with Zig adds to the module, and where Zig keeps its licence.
NOTICES = {
    "libcxx.txt": "lib/libcxx/LICENSE.TXT",
    "libcxxabi.txt": "lib/libcxxabi/LICENSE.TXT",
    "libunwind.txt": "lib/libunwind/LICENSE.TXT",
    "mingw-w64.txt": "lib/libc/mingw/COPYING",
    "zig.txt": "LICENSE",
}


def _package(requirement: str, work: Path) -> Path:
    name, _, version = requirement.partition("==")
    folder = work / "tools" / f"{name}-{version}"
    if not (folder / name).exists():
        pip = [sys.executable, "-m", "pip", "--quiet", "install", "--no-compile"]
        run(*pip, "--target", folder, requirement)
    return folder / name


def notices(work: Path) -> dict[str, Path]:
    return {name: _package(ZIG, work) / path for name, path in NOTICES.items()}


def build_modules(
    platform: Platform, pythons: list[str], source: Path, work: Path
) -> dict[str, Path]:
    """The module for each Python. They share one build of the core."""
    zig = _package(ZIG, work) / "zig"
    build = work / zig.parents[1].name / platform.name
    build.mkdir(parents=True, exist_ok=True)

    def tool(name: str, *arguments: str) -> Path:
        """CMake wants each tool to be one program."""
        path, command = build / f"zig-{name}", shlex.join([str(zig), name, *arguments])
        path.write_text(f'#!/bin/sh\nexec {command} "$@"\n', "utf-8")
        path.chmod(0o755)
        return path

    settings = {
        "CMAKE_BUILD_TYPE": "Release",
        # Zig builds libc++ again for each level of optimization, and CMake's probes set none.
        "CMAKE_CXX_COMPILER": tool("c++", "-target", platform.zig, "-O3", "-fPIC", "-s"),
        "CMAKE_AR": tool("ar"),
        "CMAKE_RANLIB": tool("ranlib"),
        "PYBIND11_INCLUDE_DIR": _package(PYBIND11, work) / "include",
        "PYTHONS": ";".join(str(fetch_python(platform, python, work)) for python in pythons),
        "SYSTEM": platform.system,
        "TFA_PYTHON": "OFF",
        "TFA_UNITY": "ON",
        "TFA_WERROR": "ON",
    }
    os.environ["CCACHE_COMPILERCHECK"] = "content"  # the script names Zig's version and target
    defines = [f"-D{name}={value}" for name, value in settings.items()]
    run("cmake", f"-S{source}/tools/module", f"-B{build}", "-GNinja", "--log-level=ERROR", *defines)
    run("cmake", "--build", build)
    return {python: build / f"{abi(python)}.module" for python in pythons}
