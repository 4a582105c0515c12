import os
import signal
import subprocess
import sys

import pytest

from support import corpus, stand_in

stand_in.supply_litert_if_missing()

# A test that cannot import one of these is skipped, unless the corpus is required, as in CI.
RUNTIMES = {"ai_edge_litert", "ethosu", "litert_converter", "mypy", "playwright", "tflite_micro"}
RUNTIMES |= {"ai_edge_quantizer", "litert_lm", "mediapipe"}  # of judges.txt

# A free-threaded Python reserves 1 GB as it starts, which is past the caps on a child's memory.
os.environ["MIMALLOC_ARENA_RESERVE"] = "0"


def pytest_addoption(parser):
    parser.addoption(
        "--require-corpus",
        action="store_true",
        help="fail, not skip, if the corpus or a runtime is missing",
    )


def pytest_configure(config):
    corpus.is_required = config.getoption("--require-corpus")
    if corpus.is_required and not corpus.MODELS:
        raise pytest.UsageError(corpus.ABSENT)


def _skip_if_it_lacks_a_runtime(node, report, error):
    cause = error if isinstance(error, ImportError) else getattr(error, "__context__", None)
    name = (cause.name or "").replace("-", "_") if isinstance(cause, ImportError) else ""
    if name.partition(".")[0] in RUNTIMES and not node.config.getoption("--require-corpus"):
        report.outcome, report.longrepr = "skipped", (str(node.path), 1, f"needs {name}")
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    return _skip_if_it_lacks_a_runtime(item, (yield), call.excinfo and call.excinfo.value)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    report = yield
    failure = report.failed and report.call.excinfo  # a file that `--lf` skips has no `call`
    return _skip_if_it_lacks_a_runtime(collector, report, failure and failure.value.__cause__)


@pytest.fixture(params=corpus.MODELS or [None], ids=lambda path: path.stem if path else "absent")
def corpus_model(request):
    """The path of each corpus model in turn."""
    if request.param is None:
        pytest.skip(corpus.ABSENT)
    return request.param


@pytest.fixture(scope="session", autouse=True)
def _no_runtime_where_it_cannot_run():
    """There, a test is skipped as it starts LiteRT from this process."""

    def skip(*_, **__):
        pytest.skip("LiteRT is left out, or is not built for AddressSanitizer")

    with pytest.MonkeyPatch.context() as patch:
        if "ASAN_OPTIONS" in os.environ:
            patch.setattr("ai_edge_litert.interpreter.Interpreter.__init__", skip)
            patch.setattr("tflite_analyzer._profile.live.run_model", skip)
            patch.setattr("tflite_analyzer._activations.answer.measure", skip)
        if "TFLITE_ANALYZER_NO_RUNTIMES" in os.environ:
            patch.setattr("tflite_analyzer._activations.answer.find_litert", skip)
            patch.setattr("tflite_analyzer._profile.live.find_library", skip)
        yield


@pytest.fixture
def save(tmp_path):
    """`save(data, name="model.tflite")` writes bytes to a temporary file and returns its path."""

    def write(data, name="model.tflite"):
        path = tmp_path / name
        path.write_bytes(data)
        return path

    return write


@pytest.fixture
def run_cli():
    """`run_cli(*args, stdin=b"")` runs the command in a new process, and allows no traceback."""

    def run(*args, stdin=b"", **options):
        command = [sys.executable, "-m", "tflite_analyzer", *map(str, args)]
        result = subprocess.run(command, input=stdin, capture_output=True, timeout=120, **options)
        result.stdout = result.stdout.decode()
        result.stderr = result.stderr.decode().replace(os.linesep, "\n")
        assert "Traceback" not in result.stderr, result.stderr
        return result

    return run


@pytest.fixture
def cli(capfd):
    """`cli(*args)` is a quicker `run_cli` that stays in this process."""
    from tflite_analyzer._cli import main

    def run(*args):
        argv = list(map(str, args))
        capfd.readouterr()
        try:
            status = main(argv)
        except SystemExit as stop:
            status = stop.code
        return subprocess.CompletedProcess(argv, status, *capfd.readouterr())

    return run


# A shell starts background jobs with Ctrl-C ignored, and the tests that send it would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
