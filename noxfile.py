"""`nox` runs the linters. `nox -s NAME` runs one of them, or a slower check: see `nox -l`."""

import json
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nox

sys.path.insert(0, str(Path(__file__).with_name("tools")))
from platforms import PLATFORMS, pythons, this_platform
from zig import ZIG

BUILD = Path("build/tidy")
HOST_TESTS = "tests/page/test_other_hosts.py"
PIP = "pip>=25.2"  # it has to run on Python 3.15, and to know free-threaded wheels
WHEEL_TOOLS = [PIP, "auditwheel==6.8.2", "build", "patchelf", "tomli", "wheel"]


def cpp_files(*patterns: str) -> list[str]:
    folders = [Path("src/cpp"), Path("tests/fuzz")]
    return sorted(str(path) for f in folders for pattern in patterns for path in f.rglob(pattern))


@nox.session
def ruff(session: nox.Session) -> None:
    """Check the style and format of the Python code."""
    session.install("ruff==0.17.8")
    session.run("ruff", "check", ".")
    session.run("ruff", "format", "--diff", ".")


@nox.session
def mypy(session: nox.Session) -> None:
    """Check the types of the package."""
    project = nox.project.load_toml()["project"]
    session.install(
        "mypy==2.5.0", *project["dependencies"], *project["optional-dependencies"]["remote"]
    )
    session.run("mypy")


@nox.session(venv_backend="none")
def viewer(session: nox.Session) -> None:
    """Check the style and types of the viewer, and run its unit tests. Needs Node."""
    session.chdir("src/viewer")
    session.run("npm", "ci", "--no-audit", "--no-fund")
    session.run("npm", "run", "lint")
    session.run("npm", "test")


@nox.session(name="clang-format")
def clang_format(session: nox.Session) -> None:
    """Check the format of the C++ code."""
    session.install("clang-format==23.1.5")
    files = [*cpp_files("*.cpp", "*.h"), "tools/neon.cpp"]
    session.run("clang-format", "--dry-run", "--Werror", *files, log=False)


@nox.session(name="clang-tidy")
def clang_tidy(session: nox.Session) -> None:
    """Check the C++ code, or the files named after `--`. Needs CMake and Ninja."""
    session.install("clang-tidy==23.1.7", "pybind11==3.1.0")
    pybind11 = str(session.run("python", "-m", "pybind11", "--cmakedir", silent=True)).strip()
    settings = [f"-Dpybind11_DIR={pybind11}", f"-DPython_EXECUTABLE={session.bin}/python"]
    settings += ["-DTFA_UNITY=ON", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]
    session.run("cmake", "-S.", f"-B{BUILD}", "-GNinja", *settings, external=True, silent=True)

    def check(path: str) -> None:
        options = ["--quiet", f"-p={BUILD}"]
        flags = ["--", "-std=c++20", "-Isrc/cpp", f"-isystem{BUILD}/generated"]
        unlisted = [] if path in listed else flags
        session.run("clang-tidy", *options, path, *unlisted, silent=True, log=False)

    # The build's own units, each a folder, so that the headers are parsed far fewer times.
    listed = [entry["file"] for entry in json.loads((BUILD / "compile_commands.json").read_text())]
    units = listed + [
        str(path) for path in [*Path("tests/fuzz").glob("*.cpp"), *Path("tools").glob("*.cpp")]
    ]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        runs = {path: pool.submit(check, path) for path in session.posargs or units}
    if failed := [path for path, run in runs.items() if run.exception()]:
        session.error(f"clang-tidy failed on {', '.join(failed)}")


@nox.session(default=False)
def wheels(session: nox.Session) -> None:
    """Build the sdist and every wheel in dist. `-- --help` shows how to build fewer."""
    session.install(*WHEEL_TOOLS)
    session.run("python", "tools/wheels.py", *session.posargs)


@nox.session(default=False)
def installs(session: nox.Session) -> None:
    """Install and run the files in dist for this machine, and the last commit by its git URL."""
    session.install(PIP)
    session.run("python", "tools/installs.py", *session.posargs)


SUITES = {
    "native": ["--python", "3.12", "--runtimes"],
    "free-threaded": ["--python", "3.14t"],
    "qemu": ["--python", "3.12", "--platform", "linux-arm64"],
    "wine": ["--python", "3.12", "--platform", "windows-x86_64"],
}


@nox.session(default=False)
@nox.parametrize("options", list(SUITES.values()), ids=list(SUITES))
def suite(session: nox.Session, options: list[str]) -> None:
    """Run the tests against an installed wheel. Arguments after `--` go to pytest."""
    session.install(*WHEEL_TOOLS)
    session.run("python", "tools/suite.py", *options, *session.posargs)


@nox.session(default=False)
def neon(session: nox.Session) -> None:
    """Compare the NEON kernels with the portable ones. Needs qemu-aarch64."""
    session.install(ZIG)
    zig, folder = ["python", "-m", "ziglang"], Path(session.create_tmp())
    options = ["-target", "aarch64-linux-musl", "-O2", "-g0"]
    objects = []
    for source in ["tools/neon.cpp", "src/cpp/analysis/weights/neon.cpp"]:
        objects.append(folder / f"{Path(source).parent.name}.o")
        language = ["-std=c++20", "-fno-exceptions", "-Isrc/cpp"]
        session.run(*zig, "c++", *options, *language, "-c", source, "-o", objects[-1])
    # Linking as C spares Zig a build of libc++, whose headers are all that the kernels use.
    session.run(*zig, "cc", *options, *objects, "-o", folder / "neon")
    session.run("qemu-aarch64", folder / "neon", external=True)


@nox.session(default=False)
def wheel(session: nox.Session) -> None:
    """Build the sdist and this Python's wheel, and install the wheel. `-- all`: each way."""
    dist = Path(session.create_tmp(), "dist").resolve()
    shutil.rmtree(dist, ignore_errors=True)
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    session.install(*WHEEL_TOOLS)
    choice = ["--platform", this_platform().name, "--python", version]
    session.run("python", "tools/wheels.py", *choice, "--out", dist)
    kinds = [] if "all" in session.posargs else ["--only", "wheel"]
    session.run("python", "tools/installs.py", "--dist", dist, *kinds)


@nox.session(default=False)
def resolve(session: nox.Session) -> None:
    """Prove that the `test` extra resolves, from wheels alone, wherever we ship a wheel."""
    session.install("uv==0.14.0")
    session.env["MACOSX_DEPLOYMENT_TARGET"] = "14.0"
    for platform in PLATFORMS.values():
        for python in {each.removesuffix("t") for each in pythons(platform)}:
            where = ["--python-platform", platform.uv, "--python-version", python]
            what = ["pyproject.toml", "--extra", "test", "--only-binary", ":all:"]
            session.run("uv", "pip", "compile", "--quiet", *what, *where, silent=True)


@nox.session(default=False, venv_backend="none")
def sanitizers(session: nox.Session) -> None:
    """The quick pass under the sanitizers, in the environment that the README's commands make."""
    # Building takes longer than these short runs do.
    session.run("tests/fuzz/sanitize.sh", ".venv/bin/python", "quick", env={"OPTIMIZE": "-O0"})


@nox.session(default=False)
def hosts(session: nox.Session) -> None:
    """Try the page in Firefox and in Jupyter. Needs Chromium, and micromamba or Firefox."""
    # Not the `test` extra: its converter needs an older typing-extensions than Jupyter does.
    session.install(".[profile]", "playwright", "pytest", "notebook==7.7.0", "selenium==4.51.0")
    if not (
        shutil.which("geckodriver") and (shutil.which("firefox") or shutil.which("firefox-esr"))
    ):
        folder = Path("build/firefox").resolve()
        if not (folder / "bin/geckodriver").exists():
            create = ["micromamba", "create", "-qy", "-p", folder, "-c", "conda-forge"]
            session.run(*create, "firefox", "geckodriver", external=True)
        session.env["PATH"] = os.pathsep.join([os.environ["PATH"], str(folder / "bin")])
    session.run("pytest", "-m", "long", HOST_TESTS)


@nox.session(default=False)
def long(session: nox.Session) -> None:
    """Run all that CI leaves out. Needs the corpus, and the packages in docs/releasing.md."""
    session.env["PYTEST_ADDOPTS"] = "--require-corpus"
    session.install(".[test]")
    session.run("pytest", "-n", "auto", "-m", "long", "--ignore", HOST_TESTS)
    session.run("tests/fuzz/sanitize.sh", "python", external=True)
    session.notify("wheel", ["all"])
    session.notify("neon")
    session.notify("resolve")
    session.notify("hosts")
    for name in SUITES:
        session.notify(f"suite({name})")
    macos = ["--platform", "macos-arm64", "--platform", "macos-x86_64", "--python", "3.12"]
    session.notify("wheels", [*macos, "--out", session.create_tmp()])
