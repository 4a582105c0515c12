"""The documentation's examples run, and its tables agree with the code."""

import doctest
import os
import re
import shlex
import shutil

import pytest

from support.corpus import ROOT

pytestmark = pytest.mark.no_sanitizer

PAGES = [ROOT / "README.md", ROOT / "third_party/README.md", *sorted(ROOT.glob("docs/*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def name(page):
    return page.relative_to(ROOT).as_posix()


@pytest.fixture
def _beside_examples(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.usefixtures("_beside_examples")
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "pycon")], ids=name)
def test_python_examples(page):
    source = "\n".join(blocks(page, "pycon"))
    if ".activations(" in source and "TFLITE_ANALYZER_NO_RUNTIMES" in os.environ:
        pytest.skip("needs LiteRT")
    test = doctest.DocTestParser().get_doctest(source, {}, name(page), None, None)
    report = []
    result = doctest.DocTestRunner(verbose=False, optionflags=FLAGS).run(test, out=report.append)
    assert result.attempted
    assert not result.failed, "".join(report)


@pytest.mark.usefixtures("_beside_examples")
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "console")], ids=name)
def test_shell_examples(page, run_cli):
    """A command shown without output only has to succeed."""
    for block in blocks(page, "console"):
        for example in re.split(r"^\$ ", block, flags=re.M)[1:]:
            command, _, shown = example.partition("\n")
            program, *args = shlex.split(command, comments=True)
            if program != "tflite-analyzer":
                continue
            result = run_cli(*args)
            if "LiteRT ran" in shown and "TFLITE_ANALYZER_NO_RUNTIMES" in os.environ:
                continue
            printed = result.stdout + result.stderr
            if shown.strip():
                matches = doctest.OutputChecker().check_output(shown, printed, FLAGS)
                assert matches, f"$ {command}\n{printed}"
            else:
                assert result.returncode == 0, f"$ {command}\n{printed}"


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!\w+:)([^)#]+)[^)]*\)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_to_headings(page):
    for file, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#([^)]*)\)", page.read_text("utf-8")):
        text = (page.parent / file if file else page).read_text("utf-8")
        headings = re.findall(r"^#+ (.*)", text.lower(), re.M)
        assert anchor in {re.sub(r"[^\w\- ]", "", each).replace(" ", "-") for each in headings}


def test_findings_page_lists_exactly_the_rules():
    source = "".join(path.read_text("utf-8") for path in ROOT.glob("src/cpp/**/*.[ch]*"))
    rules = re.findall(
        r'\{\s*(?:\.code =\s*)?"([\w-]+)",\s*(?:\.severity = )?Severity::k(\w+)', source
    )
    in_python = "".join(path.read_text("utf-8") for path in ROOT.glob("src/python/**/*.py"))
    rules += re.findall(r'Rule\(\s*"([\w-]+)",\s*"(\w+)"', in_python)
    page = (ROOT / "docs/findings.md").read_text("utf-8")
    rows = re.findall(r"^\| `([\w-]+)` \| ([a-z, ]+) \|", page, re.M)
    listed = {(code, severity) for code, cell in rows for severity in cell.split(", ")}
    assert rules
    assert listed == {(code, severity.lower()) for code, severity in rules}
