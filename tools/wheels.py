"""Builds the sdist, and from it a wheel for each platform and each CPython on conda-forge."""

import argparse
import filecmp
import os
import shutil
import sys
import zipfile
from pathlib import Path

import zig
from common import ROOT, WORK, fresh, run
from platforms import PLATFORMS, Platform, abi, module_name, pythons

MOST_BYTES = 3_000_000
# What CMake installs beside the module, when pip builds from source.
INSTALLED = {
    "model.fbs": "src/cpp/schema/model.fbs",
    "_page/viewer.js": "src/viewer/bundled/viewer.js",
    "_page/viewer.css": "src/viewer/bundled/viewer.css",
}


def unpack_source(sdist: Path, work: Path) -> Path:
    """Files that are the same as last time keep their dates, and so are not compiled again."""
    new, source = fresh(work / "new"), work / "source"
    run("tar", "--extract", "--touch", "--file", sdist, "-C", new, "--strip-components=1")
    for name, notice in zig.notices(work).items():
        shutil.copy(notice, new / "third_party/licenses" / name)
    for path in new.rglob("*"):
        old = source / path.relative_to(new)
        if path.is_file() and old.is_file() and filecmp.cmp(path, old, shallow=False):
            shutil.copystat(old, path)
    shutil.rmtree(source, ignore_errors=True)
    return new.rename(source)


def shared_files(source: Path, work: Path) -> Path:
    """A folder with all that a wheel holds but the module."""
    output = fresh(work / "shared")
    run(sys.executable, "-m", "build", "--wheel", "-Cwheel.cmake=false", "-o", output, source)
    (wheel,) = output.iterdir()
    shutil.unpack_archive(wheel, output / "files", "zip")
    for name, path in INSTALLED.items():
        shutil.copy(source / path, output / "files/tflite_analyzer" / name)
    return output / "files"


def pack(platform: Platform, python: str, module: Path, shared: Path, work: Path) -> Path:
    output = fresh(work / "wheel")
    files = shutil.copytree(shared, output / "files")
    shutil.copy(module, files / "tflite_analyzer" / module_name(platform, python))
    tag = f"{abi(python).removesuffix('t')}-{abi(python)}-{platform.tag}"
    (description,) = files.glob("*.dist-info/WHEEL")
    fields = f"Wheel-Version: 1.0\nGenerator: tools/wheels.py\nRoot-Is-Purelib: false\nTag: {tag}\n"
    description.write_text(fields, "utf-8")
    run(sys.executable, "-m", "wheel", "pack", "--dest-dir", output, files)
    (wheel,) = output.glob("*.whl")
    if platform.system == "linux":
        # auditwheel gives the tag only to a wheel whose symbols and libraries meet it.
        run("auditwheel", "repair", "--wheel-dir", output / "audited", wheel)
        (wheel,) = (output / "audited").iterdir()
        if platform.tag not in wheel.name:
            sys.exit(f"auditwheel does not grant {platform.tag}: it wrote {wheel.name}")
    return wheel


def check_contents(wheel: Path) -> None:
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
    notices = [*zig.NOTICES, *os.listdir(ROOT / "third_party/licenses")]
    wanted = [f"tflite_analyzer/{name}" for name in ["_core.pyi", "py.typed", *INSTALLED]]
    wanted += ["licenses/LICENSE", *(f"third_party/licenses/{name}" for name in notices)]
    if missing := [end for end in wanted if not any(name.endswith(end) for name in names)]:
        sys.exit(f"{wheel.name} lacks {', '.join(missing)}")
    if wheel.stat().st_size >= MOST_BYTES:
        sys.exit(f"{wheel.name} has {wheel.stat().st_size:,} bytes. The limit is {MOST_BYTES:,}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--platform", action="append", choices=PLATFORMS, help="only this one")
    parser.add_argument("--python", action="append", help="only this one, such as 3.12 or 3.14t")
    parser.add_argument("--out", type=Path, default=ROOT / "dist", help="default: dist")
    args = parser.parse_args()
    if sys.platform != "linux" or not all(map(shutil.which, ["micromamba", "cmake", "ninja"])):
        parser.error("this needs Linux, with micromamba, CMake and Ninja")
    run(sys.executable, "-m", "build", "--sdist", "--outdir", fresh(WORK / "sdist"), ROOT)
    (sdist,) = (WORK / "sdist").iterdir()
    source = unpack_source(sdist, WORK)
    shared = shared_files(source, WORK)
    args.out.mkdir(parents=True, exist_ok=True)
    shutil.copy(sdist, args.out)
    for platform in map(PLATFORMS.get, args.platform or PLATFORMS):
        versions = args.python or pythons(platform)
        print(f"Building for {platform.name}: Python {', '.join(versions)}", flush=True)
        for python, module in zig.build_modules(platform, versions, source, WORK).items():
            wheel = pack(platform, python, module, shared, WORK)
            check_contents(wheel)
            print(f"{shutil.copy(wheel, args.out)}: {wheel.stat().st_size:,} bytes", flush=True)


if __name__ == "__main__":
    main()
