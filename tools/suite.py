"""Builds one wheel, installs it, and runs smoke.py and the tests against it."""

import argparse
import atexit
import os
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

import tomli

from common import ROOT, WORK, fresh, run
from platforms import PLATFORMS, Platform, abi, fetch_python, this_platform

PIP = [sys.executable, "-m", "pip", "--quiet"]
PROJECT = tomli.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
TEST_TOOLS = ["flatbuffers", "huggingface_hub>=2.9,<3", "hypothesis", "pytest>=8"]
# numpy 2 calls a C function that Wine 8 lacks. pip would miss colorama, since it runs on Linux.
# micromamba puts its pip where only Linux looks.
FOR_WINE = ["numpy<2", "colorama", "pip"]


def need(program: str, packages: str) -> str:
    return shutil.which(program) or sys.exit(f"This needs {program}. On Debian: {packages}.")


def under_wine(prefix: Path) -> list[object]:
    wine = need("wine", "wine and wine64")
    # Not in the checkout: it links to the root folder, and making an sdist follows links.
    home = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, home, ignore_errors=True)
    # Without these two libraries, Wine does not offer to download Mono and Gecko.
    os.environ.update(WINEPREFIX=home, WINEDEBUG="-all", WINEDLLOVERRIDES="mscoree,mshtml=")
    os.environ["WINEPATH"] = f"Z:{prefix}/Library/bin"
    # These call functions that Wine 8 lacks. `platform` and `shutil` can do without them.
    (prefix / "DLLs/_wmi.pyd").unlink(missing_ok=True)
    (prefix / "Lib/sitecustomize.py").write_text("import _winapi\ndel _winapi.CopyFile2\n", "utf-8")
    run(wine, "winecfg", "-v", "win10")
    # Wine hands Python invalid streams if they are redirected to files, so it gets pipes.
    piped = 'set -o pipefail; true | "$@" 2>&1 | cat'
    return ["bash", "-c", piped, "wine", wine, prefix / "python.exe"]


def under_qemu(prefix: Path) -> list[object]:
    """A script that Python takes for its own program, so that its children are emulated too."""
    qemu = need("qemu-aarch64", "qemu-user and libc6-arm64-cross")
    script, program = prefix / "bin/python-qemu", prefix / "bin/python3"
    words = [qemu, "-cpu", "cortex-a72", "-L", "/usr/aarch64-linux-gnu", "-0", script, program]
    script.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, words))} "$@"\n', "utf-8")
    script.chmod(0o755)
    return [script]


EMULATORS = {"linux-arm64": under_qemu, "windows-x86_64": under_wine}


def install_without_runtimes(platform: Platform, python: str, prefix: Path) -> None:
    """What the tests need. Of LiteRT, that is its schema's bindings, which are plain Python."""
    is_windows = platform.system == "windows"
    site = prefix / ("Lib" if is_windows else f"lib/python{python}") / "site-packages"
    wanted = [*PROJECT["dependencies"], *TEST_TOOLS, *(FOR_WINE if is_windows else [])]
    (litert,) = PROJECT["optional-dependencies"]["profile"]
    record, installed = prefix / "installed.txt", " ".join([*wanted, litert])
    if not record.exists() or record.read_text("utf-8") != installed:
        install = [*PIP, "install", "--no-compile", "--only-binary=:all:", "--upgrade"]
        tags = {platform.tag, platform.tag.replace("2014", "_2_28")}
        target = ["--python-version", python.removesuffix("t"), "--abi", abi(python)]
        run(*install, *target, *(f"--platform={tag}" for tag in tags), "--target", site, *wanted)
        whole, part = fresh(WORK / "litert"), fresh(site / "ai_edge_litert")
        run(*install, "--no-deps", "--target", whole, litert)
        shutil.copy(whole / "ai_edge_litert/schema_py_generated.py", part)
        shutil.rmtree(whole)
        record.write_text(installed, "utf-8")
    shutil.copy(ROOT / "tests/support/no_interpreter.py", site / "ai_edge_litert/interpreter.py")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.epilog = "Other arguments go to pytest."
    here = this_platform()
    parser.add_argument("--platform", choices=sorted({here.name, *EMULATORS}), default=here.name)
    parser.add_argument("--python", required=True, help="such as 3.12 or 3.14t")
    parser.add_argument("--runtimes", action="store_true", help="install all of the test extra")
    args, for_pytest = parser.parse_known_args()
    platform = PLATFORMS[args.platform]
    if args.runtimes and platform != here:
        parser.error("--runtimes is for this machine's platform")

    dist = fresh(WORK / "tested")
    choice = ["--platform", platform.name, "--python", args.python, "--out", dist]
    run(sys.executable, ROOT / "tools/wheels.py", *choice)
    (wheel,) = dist.glob("*.whl")

    os.environ.pop("PYTHONPATH", None)
    prefix = fetch_python(platform, args.python, WORK, runnable=True)
    python = [prefix / "bin/python3"] if platform == here else EMULATORS[platform.name](prefix)
    if args.runtimes:
        run(*python, "-m", "venv", "--clear", "--without-pip", WORK / "env")
        python = [WORK / "env/bin/python"]
        run(*PIP, "--python", *python, "install", "--no-compile", f"{wheel}[test]")
    else:
        install_without_runtimes(platform, args.python, prefix)
        # By that Python, so that the wheel's tag is checked and the command is made.
        options = ["--no-index", "--no-deps", "--no-compile", "--force-reinstall", "--quiet"]
        run(*python, "-m", "pip", "--isolated", "install", *options, wheel.name, cwd=dist)
        os.environ.update(TFLITE_ANALYZER_SHARED="none", TFLITE_ANALYZER_NO_RUNTIMES="1")
    if platform.system == "windows":  # where a path may have only 260 characters
        for_pytest = ["--basetemp=C:/tests", *for_pytest]
    run(*python, "tools/smoke.py", cwd=ROOT)
    # Wine exits with 0 when it ends a program at a function that it lacks.
    report = fresh(ROOT / "build/suite" / f"{platform.name}-{args.python}") / "junit.xml"
    run(*python, "-m", "pytest", f"--junitxml={report.relative_to(ROOT)}", *for_pytest, cwd=ROOT)
    if not report.exists():
        sys.exit("The tests stopped before their end.")


if __name__ == "__main__":
    main()
