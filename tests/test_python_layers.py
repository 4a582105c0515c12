"""Python's imports run one way."""

import ast
from graphlib import TopologicalSorter

from support.corpus import ROOT

PACKAGE = ROOT / "src/python/tflite_analyzer"
LAYERS = [
    "_answers",
    "_base",
    "_sources",
    "_bundle",
    "_model",
    "_runtime",
    "_profile",
    "_activations",
    "_extract",
    "_fix",
    "_screens",
    "_page",
    "_api",
    "_cli",
    "__main__",
]
PATHS = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
    if path != PACKAGE / "__init__.py"
}


def imported_names(node, package, at_run_time):
    """What is imported, also inside functions, by its dotted name in our package."""
    if at_run_time and isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
        children = node.orelse
    else:
        children = ast.iter_child_nodes(node)
    for child in children:
        yield from imported_names(child, package, at_run_time)
    if isinstance(node, ast.Import):
        yield from (alias.name.removeprefix("tflite_analyzer.") for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        start = package[: len(package) + 1 - node.level] if node.level else ()
        module = ".".join([*start, *filter(None, [node.module])]).removeprefix("tflite_analyzer.")
        yield module
        yield from (f"{module}.{alias.name}".lstrip(".") for alias in node.names)


def imports_of(path, at_run_time):
    tree = ast.parse(path.read_text("utf-8"))
    package = path.relative_to(PACKAGE).parent.parts
    return set(imported_names(tree, package, at_run_time)) & PATHS.keys()


IMPORTS = {module: imports_of(path, at_run_time=False) for module, path in PATHS.items()}
AT_RUN_TIME = {module: imports_of(path, at_run_time=True) for module, path in PATHS.items()}
EDGES = [(module, other) for module, others in IMPORTS.items() for other in others]


def layer(module):
    return module.partition(".")[0]


def test_every_folder_is_a_layer():
    assert {layer(module) for module in PATHS} == set(LAYERS)


def test_imports_inside_functions_and_for_annotations_count():
    assert "_profile.live" in IMPORTS["_api.model"]
    assert "_model.opened" in IMPORTS["_model.graph"] - AT_RUN_TIME["_model.graph"]


def test_imports_point_one_way():
    assert [(a, b) for a, b in EDGES if LAYERS.index(layer(b)) > LAYERS.index(layer(a))] == []


def test_no_modules_import_each_other_in_a_circle():
    """Annotations may: an op has tensors, and a tensor has a producer."""
    assert len(list(TopologicalSorter(AT_RUN_TIME).static_order())) == len(PATHS)


def test_the_types_of_answers_cost_no_start_up_time():
    users = {layer(a) for a, others in AT_RUN_TIME.items() if "_answers" in map(layer, others)}
    assert users == {"_answers"}


def test_nothing_imports_the_public_api():
    assert {layer(a) for a, b in EDGES if layer(b) == "_api"} == {"_api"}
