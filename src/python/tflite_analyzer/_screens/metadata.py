from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

from .._base.errors import printable
from .._base.layout import finding_line, sections, short
from .compiled import compiled_rows
from .folding import fold, folded_name, ranges

if TYPE_CHECKING:
    from .._answers.metadata import DescribedTensor, Entry, Metadata, PackedFile

_LONGEST_LIST = 16
_QUANTIZED_TYPES = ("INT8", "UINT8", "INT16")


def format_metadata(data: Metadata, signatures: int) -> str:
    parts = [*metadata_sections(data), ("See also", list(_pointers(data, signatures)))]
    blocks = ((title, lines) for title, lines in parts if lines)
    return sections(*([title, *(f"  {printable(x)}" for x in lines)] for title, lines in blocks))


def metadata_sections(data: Metadata) -> Iterator[tuple[str, list[str]]]:
    """Each title with its lines, which may be none. The page shows these too."""
    files = {file["name"]: file for file in data["packed_files"]}
    task = dict(data["task"] or {})
    first, *others = task.pop("subgraph_metadata", None) or [{}]
    graph = dict(first)
    yield "Model", list(_fields(task, files))
    yield "Usage", data["usage"]
    for side, tensors in (("input", data["inputs"]), ("output", data["outputs"])):
        notes = graph.pop(f"{side}_tensor_metadata", [])
        yield f"{side.title()}s", list(_tensors(tensors, notes, files))
    for index, notes in enumerate([graph, *others]):
        yield f"Subgraph {index}", list(_fields(notes, files))
    yield "Packed files", [f"{name}: {file['size']:,} bytes" for name, file in files.items()]
    conversion = data["conversion"] or {}
    settings = {
        "min_runtime_version": data["min_runtime_version"],
        **(conversion.get("environment") or {}),
        **(conversion.get("options") or {}),
    }
    yield "Compiled", [f"{label}: {text}" for label, text in compiled_rows(data["compiled_for"])]
    yield "Conversion", list(_fields({k: v for k, v in settings.items() if v}, files))
    if debug := data["debug"]:
        located = f"{debug['ops_with_location']:,} of {debug['ops']:,} ops have one"
        yield "Source locations", [located, *debug["files"]]
    yield "Entries", [_entry(entry) for entry in data["entries"]] or ["none"]
    yield "Findings", [finding_line(finding) for finding in data["findings"]]


def _pointers(data: Metadata, signatures: int) -> Iterator[str]:
    """What else it takes to feed the model and read its outputs."""
    if signatures > 1:
        yield f"`summary` lists the {signatures:,} signatures. This is only the first subgraph."
    if any(each and each["type"] in _QUANTIZED_TYPES for each in data["inputs"] + data["outputs"]):
        yield "`summary` gives the scale and zero point of each quantized input and output."
    if data["packed_files"]:
        yield "`extract MODEL DIR` writes the packed files to DIR/files."


def _entry(entry: Entry) -> str:
    text = "" if entry["text"] is None else f', "{entry["text"]}"'
    return f"{entry['name']}: {entry['size']:,} bytes{text}"


def _tensors(
    tensors: list[DescribedTensor | None], notes: list[dict[str, Any]], files: dict[str, PackedFile]
) -> Iterator[str]:
    def traits(index: int) -> object:
        tensor, note = pairs[index]
        if note or tensor is None or tensor["usage"]:
            return index
        return tensor["type"], str(tensor["shape"])

    pairs = list(zip_longest(tensors, notes))
    names = [tensor["name"] if tensor else "" for tensor, _ in pairs]
    for group in fold(range(len(pairs)), names.__getitem__, traits):
        tensor, note = pairs[group[0]]
        if tensor is None:
            yield f"{group[0]}: no such tensor in the model"
        else:
            name = folded_name([names[index] for index in group]).within(60)
            shape = "[unknown]" if tensor["shape"] is None else tensor["shape"]
            yield f"{ranges(group)}: {name} {tensor['type']}{shape}{_bytes(tensor)}"
            yield from (f"   {sentence}" for sentence in tensor["usage"])
        if note:
            yield from (f"   {line}" for line in _fields(note, files))


def _bytes(tensor: DescribedTensor) -> str:
    if tensor["bytes"] is None:
        return ""
    return f", {tensor['bytes']:,} bytes{' as stored' if -1 in (tensor['shape'] or ()) else ''}"


def _fields(table: dict[str, Any], files: dict[str, PackedFile]) -> Iterator[str]:
    """One line for each field, and for each file, processing step or group."""
    for key, value in table.items():
        if key == "content":
            kind = _words(value.get("content_properties_type", "unknown"))
            details = {**(value.get("content_properties") or {}), "range": value.get("range")}
            yield f"content: {kind} ({text})" if (text := _inline(details)) else f"content: {kind}"
        elif key.endswith("process_units"):
            for unit in value:
                prefix = key.removesuffix("process_units").replace("_", " ")
                kind = _words(unit.get("options_type", "unknown"))
                yield f"{prefix}{kind}: {_inline(unit.get('options')) or 'defaults'}"
        elif key == "associated_files":
            yield from (_file(file, files) for file in value)
        elif key == "custom_metadata":
            for item in value:
                size = len(item.get("data", ()))
                yield f"custom metadata: {item.get('name', '')}, {size:,} bytes"
        elif key.endswith("tensor_groups"):
            for group in value:
                members = _inline(group.get("tensor_names", []))
                yield f"{_words(key[:-1])}: {group.get('name', '')} {members}"
        elif text := _inline(value):
            yield f"{_words(key)}: {text}"


def _file(file: dict[str, Any], files: dict[str, PackedFile]) -> str:
    name = file.get("name", "")
    text = f"{_words(file.get('type', 'file'))}: {name}"
    if "locale" in file:
        text += f" [{file['locale']}]"
    if name not in files:
        return f"{text} (not packed in the model)"
    if labels := files[name]["labels"]:
        shown = [short(label) for label in labels["first"]]
        if labels["count"] > len(shown):
            shown.append("...")
        text += f", {labels['count']:,} labels: {', '.join(shown)}"
    return text


def _inline(value: object) -> str:
    if isinstance(value, dict):
        if "name" in value:  # a tokenizer's file
            return str(value["name"])
        parts = ((key, _inline(item)) for key, item in value.items())
        return ", ".join(f"{_words(key)} {text}" for key, text in parts if text)
    if isinstance(value, list):
        rest = [f"... {len(value):,} in all"] if len(value) > _LONGEST_LIST else []
        return f"[{', '.join([*map(_inline, value[:_LONGEST_LIST]), *rest])}]"
    return "" if value is None else str(value).replace("\n", " ")


def _words(name: object) -> str:
    """BertTokenizerOptions as "bert tokenizer", and min_parser_version as three words."""
    stem = str(name).removesuffix("Options").removesuffix("Properties")
    return re.sub("(?<=[a-z])(?=[A-Z])|_", " ", stem).lower()
