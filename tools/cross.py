"""Compiles the core and the bindings for other platforms, with warnings as errors."""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor

import pybind11

from common import ROOT, fresh, run
from zig import ZIG, flatbuffers_settings

WORK = ROOT / "build/cross"
TARGETS = {
    "linux-arm64": "aarch64-linux-gnu.2.17",
    "macos-x86_64": "x86_64-macos.14.0",
    "macos-arm64": "aarch64-macos.14.0",
    "windows-x86_64": "x86_64-windows-gnu",
    "windows-arm64": "aarch64-windows-gnu",
}


def compile_commands() -> list[list[str]]:
    """What CMake would run here, less the compiler, and with a Python.h that suits any target."""
    build, python = WORK / "cmake", WORK / "python"
    settings = flatbuffers_settings(WORK / "include") | {
        "CMAKE_EXPORT_COMPILE_COMMANDS": "ON",
        "Python_EXECUTABLE": sys.executable,
        "TFA_UNITY": "ON",
        "TFA_WERROR": "ON",
        "pybind11_DIR": pybind11.get_cmake_dir(),
    }
    defines = [f"-D{name}={value}" for name, value in settings.items()]
    run("cmake", "-S", ROOT, "-B", build, "-GNinja", "--log-level=WARNING", *defines)
    headers = [f"generated/{path.stem}_generated.h" for path in ROOT.glob("src/cpp/schema/*.fbs")]
    run("cmake", "--build", build, "--target", *headers)
    shutil.copytree(sysconfig.get_path("include"), python)
    shutil.copy(ROOT / "tools/pyconfig.h", python)
    entries = json.loads((build / "compile_commands.json").read_text("utf-8"))
    return [["-isystem", str(python), *shlex.split(entry["command"])[1:]] for entry in entries]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", action="append", choices=TARGETS, help="only this platform")
    args = parser.parse_args()
    fresh(WORK)
    commands = compile_commands()

    def compiles(target: str, arguments: list[str]) -> bool:
        command = [ZIG, "c++", "-target", TARGETS[target], *arguments, "-O0", "-g0"]
        command += [
            "-fno-sanitize=all",
            "-Wno-unknown-warning-option",
            "-Wno-unused-command-line-argument",
        ]
        return subprocess.run(command, cwd=WORK / "cmake", check=False).returncode == 0

    failed = []
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for target in args.target or TARGETS:
            results = list(pool.map(compiles, [target] * len(commands), commands))
            print(f"{target}: {sum(results)} of {len(results)} units compile", flush=True)
            if not all(results):
                failed.append(target)
    if failed:
        sys.exit(f"The code does not compile for {', '.join(failed)}")


if __name__ == "__main__":
    main()
