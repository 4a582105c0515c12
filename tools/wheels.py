"""Builds the sdist, and from it a manylinux2014 wheel for each CPython on this machine."""

import argparse
import os
import platform
import shlex
import shutil
import sys
import sysconfig
import zipfile
from importlib.metadata import version
from pathlib import Path

import tomli

from common import ROOT, fresh, interpreters, run
from zig import NOTICES, ZIG, flatbuffers_settings

WORK = ROOT / "build/wheels"
# scikit-build-core clears its build folder if it has moved, as it would with each Python.
BACKEND = WORK / "backend"
TAG = f"manylinux2014_{platform.machine()}"
MOST_BYTES = 3_000_000
PACKAGE_FILES = ["_core.pyi", "py.typed", "model.fbs", "_page/viewer.js", "_page/viewer.css"]


def write_tool(name: str, *arguments: str) -> Path:
    """CMake wants each tool to be one program. The version is there for ccache to hash."""
    path, command = WORK / name, shlex.join([str(ZIG), *arguments])
    path.write_text(f'#!/bin/sh\n# Zig {version("ziglang")}\nexec {command} "$@"\n', "utf-8")
    path.chmod(0o755)
    return path


def cmake_settings() -> dict[str, object]:
    include = WORK / "include"
    settings = flatbuffers_settings(include)
    # Debian's pyconfig.h only includes the real one, from here.
    if multiarch := sysconfig.get_config_var("MULTIARCH"):
        (include / multiarch).symlink_to(f"/usr/include/{multiarch}")
    target = f"{platform.machine()}-linux-gnu.2.17"
    return settings | {
        # Zig builds libc++ again for each level of optimization, and CMake's probes set none.
        "CMAKE_CXX_COMPILER": write_tool("zig-c++", "c++", "-target", target, "-O3", "-fPIC"),
        "CMAKE_PROJECT_INCLUDE": ROOT / "tools/zig.cmake",
        "CMAKE_AR": write_tool("zig-ar", "ar"),
        "CMAKE_RANLIB": write_tool("zig-ranlib", "ranlib"),
    }


def build_wheel(python: Path, source: Path, settings: dict[str, object]) -> Path:
    """Every Python shares one build folder, so only the bindings are compiled again."""
    environment, output = WORK / "env", fresh(WORK / "wheel")
    run(python, "-m", "venv", "--clear", "--without-pip", environment)
    pip = [sys.executable, "-m", "pip", "--quiet", "--python", environment / "bin/python"]
    project = tomli.loads((source / "pyproject.toml").read_text("utf-8"))
    requires = project["build-system"]["requires"]
    run(*pip, "install", "--no-compile", "--target", fresh(BACKEND), *requires)
    # What CMake remembers is the last Python. The objects stay.
    (WORK / "cmake/CMakeCache.txt").unlink(missing_ok=True)
    options = [f"-Ccmake.define.{name}={value}" for name, value in settings.items()]
    options += [f"-Cbuild-dir={WORK / 'cmake'}", "--no-deps", "--no-build-isolation"]
    run(*pip, "wheel", *options, "--wheel-dir", output, source)
    (plain,) = output.iterdir()
    # auditwheel gives the tag only to a wheel whose symbols and libraries meet it.
    repair = ["repair", "--plat", TAG, "--only-plat", "--strip"]
    run("auditwheel", *repair, "--wheel-dir", output / "tagged", plain)
    (tagged,) = (output / "tagged").iterdir()
    return tagged


def check_contents(wheel: Path) -> None:
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
    notices = [*NOTICES, *os.listdir(ROOT / "third_party/licenses")]
    wanted = [f"tflite_analyzer/{name}" for name in PACKAGE_FILES]
    wanted += ["licenses/LICENSE", *(f"third_party/licenses/{name}" for name in notices)]
    if missing := [end for end in wanted if not any(name.endswith(end) for name in names)]:
        sys.exit(f"{wheel.name} lacks {', '.join(missing)}")
    if wheel.stat().st_size >= MOST_BYTES:
        sys.exit(f"{wheel.name} has {wheel.stat().st_size:,} bytes. The limit is {MOST_BYTES:,}.")


def main() -> None:
    pythons = interpreters()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", action="append", choices=pythons, help="only this version")
    parser.add_argument("--out", type=Path, default=ROOT / "dist", help="default: dist")
    args = parser.parse_args()
    if sys.platform != "linux" or not pythons:
        parser.error("this needs Linux, and CPython 3.10 or later with its headers")
    os.environ |= {"CCACHE_COMPILERCHECK": "content", "PYTHONPATH": str(BACKEND)}
    fresh(WORK)
    settings = cmake_settings()
    run(sys.executable, "-m", "build", "--sdist", "--outdir", WORK, ROOT)
    (sdist,) = WORK.glob("*.tar.gz")
    source = fresh(WORK / "source")
    run("tar", "-xf", sdist, "-C", source, "--strip-components=1")
    for name, notice in NOTICES.items():
        shutil.copy(notice, source / "third_party/licenses" / name)
    args.out.mkdir(parents=True, exist_ok=True)
    shutil.copy(sdist, args.out)
    for name in args.python or pythons:
        print(f"Building for Python {name}", flush=True)
        wheel = build_wheel(pythons[name], source, settings)
        check_contents(wheel)
        print(f"{shutil.copy(wheel, args.out)}: {wheel.stat().st_size:,} bytes", flush=True)


if __name__ == "__main__":
    main()
