"""Writes the lists of keys in docs/json.md, and the viewer's types, from the types in `_answers`.

python tools/answers.py            both
python tools/answers.py viewer     only src/viewer/answers.ts, which is not committed
python tools/answers.py release    adds today's keys to those that may never be dropped
"""

import ast
import inspect
import re
import sys
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from itertools import groupby, takewhile
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, Union, get_args, get_origin, is_typeddict

ROOT = Path(__file__).resolve().parents[1]
REFERENCE = ROOT / "docs/json.md"
VIEWER_TYPES = ROOT / "src/viewer/answers.ts"
RELEASED = ROOT / "tests/api/released_keys.txt"
# The answers that the page carries. Their parts come along.
IN_THE_PAGE = ["summary.Summary"]
# In the reference, the keys of the named types go between these comments.
BLOCK = re.compile(r"(<!-- keys: (.+?) -->).*?(<!-- end -->)", re.S)


class Key(NamedTuple):
    name: str
    kind: Any
    meaning: str
    is_required: bool
    owner: type  # the class that declares it, which others may extend


def declared(name: str) -> type:
    """The type `module.Class`. It is imported without the package, which would need a build."""
    module, _, attribute = name.partition(".")
    sys.path.append(str(ROOT / "src/python/tflite_analyzer"))
    try:
        return getattr(import_module(f"_answers.{module}"), attribute)
    finally:
        sys.path.pop()


@cache
def keys_of(owner: Any) -> list[Key]:
    lines, _ = inspect.getsourcelines(owner)
    (definition,) = ast.parse("".join(lines)).body
    names = vars(sys.modules[owner.__module__])
    bases = [names[base.id] for base in definition.bases if base.id != "TypedDict"]
    keys = {key.name: key for base in bases for key in keys_of(base)}
    for node in definition.body:
        if isinstance(node, ast.AnnAssign):
            name, after = node.target.id, lines[node.end_lineno - 1][node.end_col_offset :]
            before = map(str.strip, reversed(lines[: node.lineno - 1]))
            comments = [*reversed([*takewhile(lambda line: line[:1] == "#", before)]), after]
            meaning = " ".join(each.strip().removeprefix("# ") for each in comments).strip()
            is_required = name in owner.__required_keys__
            keys[name] = Key(name, owner.__annotations__[name], meaning, is_required, owner)
    return list(keys.values())


def alternatives(kind: Any) -> tuple[Any, ...]:
    return get_args(kind) if get_origin(kind) in (Union, UnionType) else (kind,)


def innermost(kind: Any) -> Any:
    """What is left without the lists, maps and nulls around it."""
    kind = alternatives(kind)[0]
    return innermost(get_args(kind)[-1]) if get_origin(kind) in (list, dict) else kind


def with_parts(kinds: list[type]) -> list[type]:
    found = list(kinds)
    for kind in found:  # it grows
        parts = dict.fromkeys(innermost(key.kind) for key in keys_of(kind))
        found += [part for part in parts if is_typeddict(part) and part not in found]
    return found


def typescript(kind: Any) -> str:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return " | ".join(dict.fromkeys(map(typescript, arguments)))
    if origin is Literal:
        return " | ".join(f'"{each}"' for each in arguments)
    if origin is list:
        return f"Array<{typescript(arguments[0])}>"
    if origin is dict:
        return f"Record<string, {typescript(arguments[1])}>"
    plain = {int: "number", float: "number", str: "string", bool: "boolean", NoneType: "null"}
    return kind.__name__ if is_typeddict(kind) else {**plain, Any: "unknown"}[kind]


def viewer_types() -> str:
    lines = ["// Written by tools/answers.py from src/python/tflite_analyzer/_answers."]
    kinds = with_parts([declared(name) for name in IN_THE_PAGE])
    if len({kind.__name__ for kind in kinds}) < len(kinds):
        sys.exit("Two of the page's types have one name, and TypeScript would merge them.")
    for kind in kinds:
        lines += ["", f"export interface {kind.__name__} {{"]
        for key in keys_of(kind):
            lines += [f"  /** {key.meaning} */"] if key.meaning else []
            lines += [f"  {key.name}{'' if key.is_required else '?'}: {typescript(key.kind)};"]
        lines += ["}"]
    return "\n".join(lines) + "\n"


def label(key: Key) -> str:
    kinds = alternatives(key.kind)
    return f"`{key.name}{'[]' * (get_origin(kinds[0]) is list)}{'?' * (NoneType in kinds)}`"


def meaning(key: Key) -> str:
    inner = innermost(key.kind)
    values = get_args(inner) if get_origin(inner) is Literal else ()
    listed = ", ".join(f"`{each}`" for each in values)
    return sentences(key.meaning, listed and f"One of {listed}")


class Reference:
    """Nested lists that explain each key once, and refer to that place elsewhere."""

    def __init__(self, page: str) -> None:
        self.page = page
        self.section = ""
        self.answers = {
            kind: self.heading(block) for block in BLOCK.finditer(page) for kind in types_in(block)
        }
        self.listed: dict[type | Key, str] = dict(self.answers)  # by the heading that it is under

    def heading(self, block: re.Match[str]) -> str:
        return re.findall(r"^#+ (.+)", self.page[: block.start()], re.M)[-1].lower()

    def link(self, section: str) -> str:
        anchor = section.replace(" ", "-")
        return "As above" if section == self.section else f"See [{section}](#{anchor})"

    def fill(self, block: re.Match[str]) -> str:
        self.section = self.heading(block)
        keys = {key.name: key for kind in types_in(block) for key in self.split(kind)[1]}
        return "\n".join([block[1], *self.lines(list(keys.values())), block[3]])

    def split(self, kind: type) -> tuple[str, list[Key]]:
        """A link to the other section's type that `kind` extends, if any, and the keys it adds."""
        keys = keys_of(kind)
        for base, section in self.answers.items():
            if set(keys_of(base)) < set(keys):
                return self.link(section), [key for key in keys if key not in keys_of(base)]
        return "", keys

    def entry(self, key: Key) -> tuple[str, list[Key]]:
        """What to say of a key, and the keys to list below it."""
        text, inner = meaning(key), innermost(key.kind)
        if text and key in self.listed:
            return self.link(self.listed[key]), []
        if not is_typeddict(inner):
            return text, []
        if inner in self.listed:
            return sentences(text, self.link(self.listed[inner])), []
        base, parts = self.split(inner)
        below = [part for part in parts if meaning(part) or is_typeddict(innermost(part.kind))]
        plain = ", ".join(label(part) for part in parts if part not in below)
        return sentences(text, base, plain and f"Has {plain}"), below

    def lines(self, keys: list[Key], indent: str = "") -> Iterator[str]:
        keys = sorted(keys, key=lambda key: not key.is_required)
        # Neighbours with the same entry share a line.
        for (text, below), group in groupby(keys, self.entry):
            run = list(group)
            yield f"{indent}- {', '.join(map(label, run))}{': ' * bool(text)}{text}"
            for each in [*run, *([innermost(run[0].kind)] if below else [])]:
                self.listed.setdefault(each, self.section)
            yield from self.lines(below, indent + "  ")


def sentences(*texts: str) -> str:
    return ". ".join(filter(None, texts))


def types_in(block: re.Match[str]) -> list[type]:
    return [declared(name) for name in block[2].split()]


def reference() -> str:
    page = REFERENCE.read_text("utf-8")
    return BLOCK.sub(Reference(page).fill, page)


def documented() -> list[type]:
    """The types that have a list of their own in the reference."""
    blocks = BLOCK.finditer(REFERENCE.read_text("utf-8"))
    return [kind for block in blocks for kind in types_in(block)]


def paths(kind: type, start: str) -> Iterator[str]:
    """Each key as a user reaches it. Those of another documented type are under its own name."""
    for key in keys_of(kind):
        yield f"{start}.{key.name}"
        if is_typeddict(inner := innermost(key.kind)) and inner not in documented():
            yield from paths(inner, f"{start}.{key.name}")


def released() -> set[str]:
    rows = [line.split() for line in RELEASED.read_text("utf-8").splitlines()]
    return {f"{start}.{name}" for start, *names in rows for name in names}


def release() -> str:
    today = {path for kind in documented() for path in paths(kind, kind.__name__)}
    pairs = sorted(path.rsplit(".", 1) for path in released() | today)
    rows = [[start, *(name for _, name in run)] for start, run in groupby(pairs, lambda p: p[0])]
    return "".join(" ".join(row) + "\n" for row in rows)


if __name__ == "__main__":
    jobs = {
        "reference": (REFERENCE, reference),
        "viewer": (VIEWER_TYPES, viewer_types),
        "release": (RELEASED, release),
    }
    chosen = sys.argv[1:] or ["reference", "viewer"]
    if not set(chosen) <= set(jobs):
        sys.exit(__doc__)
    for path, text in map(jobs.__getitem__, chosen):
        path.write_text(text(), "utf-8", newline="\n")
