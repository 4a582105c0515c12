"""The platforms that get wheels, and conda-forge's Pythons for them."""

import json
import os
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

from common import fresh, run

OLDEST = 10
OLDEST_FREE_THREADED = 14  # 3.13's was an experiment
CHANNEL = ["--override-channels", "--channel", "conda-forge"]


class Platform(NamedTuple):
    name: str
    conda: str
    zig: str
    tag: str
    uv: str

    @property
    def system(self) -> str:
        return self.name.partition("-")[0]


PLATFORMS = {
    row[0]: Platform(*row)
    for row in [
        (
            "linux-x86_64",
            "linux-64",
            "x86_64-linux-gnu.2.17",
            "manylinux2014_x86_64",
            "x86_64-manylinux_2_28",
        ),
        (
            "linux-arm64",
            "linux-aarch64",
            "aarch64-linux-gnu.2.17",
            "manylinux2014_aarch64",
            "aarch64-manylinux_2_28",
        ),
        ("windows-x86_64", "win-64", "x86_64-windows-gnu", "win_amd64", "x86_64-pc-windows-msvc"),
        # Floating-point std::to_chars came with macOS 13.3, and a tag has no minor version.
        (
            "macos-arm64",
            "osx-arm64",
            "aarch64-macos.14.0",
            "macosx_14_0_arm64",
            "aarch64-apple-darwin",
        ),
        (
            "macos-x86_64",
            "osx-64",
            "x86_64-macos.14.0",
            "macosx_14_0_x86_64",
            "x86_64-apple-darwin",
        ),
    ]
}


def this_platform() -> Platform:
    return PLATFORMS["linux-arm64" if os.uname().machine == "aarch64" else "linux-x86_64"]


def abi(python: str) -> str:
    """cp312 for 3.12, and cp314t for 3.14t."""
    return "cp" + python.replace(".", "")


def module_name(platform: Platform, python: str) -> str:
    if platform.system == "windows":
        return f"_core.{abi(python)}-{platform.tag}.pyd"
    system = "darwin" if platform.system == "macos" else platform.zig.partition(".")[0]
    return f"_core.cpython-{abi(python).removeprefix('cp')}-{system}.so"


def pythons(platform: Platform) -> list[str]:
    """Each released CPython that conda-forge has, as 3.12 or 3.14t."""
    search = ["micromamba", "search", *CHANNEL, "--platform", platform.conda, "--json", "python"]
    found = set()
    for package in json.loads(subprocess.check_output(search))["result"]["pkgs"]:
        release = re.fullmatch(r"3\.(\d+)\.\d+", package["version"])
        build = re.search(r"_(?:cpython|cp\d+(t?))$", package["build"])
        if release and build and int(release[1]) >= (OLDEST_FREE_THREADED if build[1] else OLDEST):
            found.add(f"3.{release[1]}{build[1] or ''}")
    return sorted(found)


def fetch_python(platform: Platform, python: str, work: Path, runnable: bool = False) -> Path:
    """The folder of that Python. Unless it is to run, the libraries that it needs are left out."""
    folder = work / ("pythons" if runnable else "headers") / platform.name / abi(python)
    if not any(folder.glob("conda-meta/python-3*.json")):
        fresh(folder)  # micromamba refuses what a failed run left
        version = python.removesuffix("t")
        build = "cpython" if int(version.partition(".")[2]) < 13 else abi(python)
        options = ["--platform", platform.conda, "--prefix", folder, "--no-pyc"]
        options += ["pip"] if runnable else ["--no-deps"]
        # The solver wants a macOS version even for headers, and finds none on Linux.
        os.environ["CONDA_OVERRIDE_OSX"] = "14.0"
        run("micromamba", "create", "-qy", *CHANNEL, *options, f"python={version}.*=*_{build}")
    return folder
