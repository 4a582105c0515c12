"""Dependencies point one way: a layer of the core includes only itself and those before it."""

import re

from support.corpus import ROOT

CORE = ROOT / "src/cpp"
LAYERS = [
    "base",
    "schema",
    "ops/table",
    "model",
    "ops",
    "verify",
    "describe",
    "analysis",
    "targets",
    "edit",
    "answers",
    "report",
    "bindings",
]
INCLUDES = [
    (path.relative_to(CORE).as_posix(), header)
    for path in sorted(CORE.rglob("*"))
    if path.suffix in (".cpp", ".h")
    for header in re.findall(r'^\s*#\s*include [<"](.+?)[>"]', path.read_text("utf-8"), re.M)
]


def layer(path):
    return "ops/table" if path.startswith("ops/table/") else path.partition("/")[0]


def test_every_folder_is_a_layer():
    assert {layer(file) for file, _ in INCLUDES} == set(LAYERS)
    assert [header for _, header in INCLUDES if ".." in header] == []


def test_includes_point_one_way():
    upward = {
        (file, header)
        for file, header in INCLUDES
        if layer(header) in LAYERS[LAYERS.index(layer(file)) + 1 :]
    }
    assert upward == set()


def test_only_the_bindings_see_python():
    users = {layer(file) for file, header in INCLUDES if re.match(r"pybind11/|Python\.h", header)}
    assert users == {"bindings"}
