"""_core.pyi describes the extension as it is."""

import ast
import functools
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tflite_analyzer import _core

pytestmark = pytest.mark.no_sanitizer

STUB = ast.parse(Path(_core.__file__).with_name("_core.pyi").read_text("utf-8"))


def functions(scope, prefix=""):
    for node in scope.body:
        if isinstance(node, ast.ClassDef):
            yield from functions(node, f"{prefix}{node.name}.")
        elif isinstance(node, ast.FunctionDef):
            yield prefix + node.name, node


def is_comparable(node):
    """Properties and the constructor of a class that has none get no signature from pybind11."""
    decorators = [ast.unparse(decorator) for decorator in node.decorator_list]
    return "property" not in decorators and node.args.vararg is None


FUNCTIONS = {name: node for name, node in functions(STUB) if is_comparable(node)}


def parameters(node):
    """What a caller can see of them: names, kinds and which are optional."""
    args = node.args
    return {
        "positional": [arg.arg for arg in args.posonlyargs + args.args],
        "optional": len(args.defaults),
        "keyword": [arg.arg for arg in args.kwonlyargs],
    }


def test_stubtest(tmp_path):
    pytest.importorskip("mypy")
    # Every pybind11 class has a metaclass and a layout of pybind11's own.
    command = [sys.executable, "-m", "mypy.stubtest", "--concise", "--ignore-disjoint-bases"]
    result = subprocess.run(
        [*command, _core.__name__], capture_output=True, text=True, cwd=tmp_path
    )
    problems = [line for line in result.stdout.splitlines() if "metaclass differs" not in line]
    assert (problems, result.stderr) == ([], "")


@pytest.mark.parametrize("name", FUNCTIONS)
def test_arguments_match_the_binding(name):
    """stubtest cannot see these: pybind11 gives a signature only in the docstring."""
    signature = functools.reduce(getattr, name.split("."), _core).__doc__.splitlines()[0]
    without_reprs = re.sub(r"<[^<>]*>", "...", signature)
    bound = ast.parse(f"def {without_reprs}: ...").body[0]
    assert parameters(FUNCTIONS[name]) == parameters(bound), signature
