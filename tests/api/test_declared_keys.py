"""What is made from the declarations in `_answers` is fresh, and no released key is dropped."""

import json
import re

from support.corpus import EXAMPLE
from support.declarations import tool

PAGE = tool.REFERENCE.read_text("utf-8")
KEYS = {path for kind in tool.documented() for path in tool.paths(kind, kind.__name__)}


def test_the_reference_is_fresh():
    assert tool.reference() == PAGE, "Run `python tools/answers.py`."


def test_the_reference_names_every_key():
    assert {path.rpartition(".")[2] for path in KEYS} <= set(re.findall(r"`(\w+)[\[\]?]*`", PAGE))


def test_no_released_key_is_dropped():
    assert "Summary.signatures.inputs.shape" in tool.released()
    assert tool.released() - KEYS == set()


def test_the_viewer_gets_each_key_with_its_meaning():
    text = tool.viewer_types()
    assert "  /** In the signature */\n  name: string | null;\n" in text
    assert "  findings: Array<Finding>;\n" in text
    assert "export interface Finding {\n" in text


def test_the_json_report_has_the_keys_of_its_reference(cli):
    """Its keys are the schema's, so the reference is their one list."""
    report = json.loads(cli("dump", EXAMPLE, "--format", "json").stdout)
    parts = {"Top level": report, "Operators": report["subgraphs"][0]["operators"][0]}
    for heading, part in parts.items():
        section = PAGE.partition(f"### {heading}\n")[2].partition("###")[0]
        names = " ".join(re.findall(r"^\| (.*?) \|", section, re.M))
        assert set(re.findall(r"`(\w+)`", names)) == part.keys() - {"index"}
