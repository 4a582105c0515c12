from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING, Any

from .. import _core
from .._base.layout import (
    Cell,
    Name,
    amount,
    counted,
    exact_size,
    finding_line,
    fits_whole,
    in_subgraph,
    labelled,
    sections,
    short,
    size,
    table,
    wrapped,
)
from .compiled import compiled_rows
from .cost import at_least, caveats, named_counts
from .folding import by_cause, findings_headline, fold, ranges
from .llm import llm_block, llm_macs, storage

if TYPE_CHECKING:
    from .._answers.common import Finding
    from .._answers.summary import DynamicTensors, InputOrOutput, Signature, Summary

_MOST_SIGNATURES = 4
_MOST_TENSORS = 12
_MOST_FINDINGS = 6
_MOST_DESCRIBED = 4


def format_summary(data: Summary) -> str:
    signatures = data["signatures"]
    rest = [short(s["key"] or "") for s in signatures[_MOST_SIGNATURES:]]
    return sections(
        llm_block(data["llm"]),
        _overview(data),
        *(_signature(s) for s in signatures[:_MOST_SIGNATURES]),
        _wrapped(f"{len(rest)} more signatures: ", ", ".join(rest[:20])) if rest else [],
        _ops(data),
        _dynamic(data["dynamic_tensors"]),
        format_findings(data["findings"]),
    )


def _overview(data: Summary) -> list[str]:
    quantization = data["quantization"]
    verdict = quantization["verdict"]
    if verdict == "mixed" and quantization["layers"]:
        verdict += f" (layers: {named_counts(quantization['layers'])})"
    formats = [storage(each) for each in quantization["weights"] if each["type"] != "FLOAT32"]
    if verdict == "dynamic range" and formats:
        verdict += f" ({', '.join(formats[:2])}{', ...' if formats[2:] else ''})"
    if quantization["float_ops"]:
        verdict += f"; stayed float: {named_counts(quantization['float_ops'], 4)}"
    macs = at_least(data, "macs") + amount(data["macs"])
    if data["llm"]:
        macs = llm_macs(data["signatures"])
    elif len(data["signatures"]) > 1 and data["macs"]:
        macs += ", with each signature run once"
    rows = [
        ("File size", f"{size(data['total_bytes'])} ({data['total_bytes']:,} bytes)"),
        *compiled_rows(data["compiled_for"]),
        ("Quantization", verdict),
        ("Parameters", at_least(data, "parameters") + amount(data["parameters"])),
        ("MACs", macs),
        *(("", caveat) for caveat in caveats(data)),
        _memory(data),
        ("Runtime", _runtime(data)),
    ]
    return labelled(rows)


def _memory(data: Summary) -> tuple[str, str]:
    total, head = data["total_arena_bytes"], data["arena_bytes"]
    if (ram := data["litert_ram_bytes"]) is not None:
        return "LiteRT RAM", f"about {size(ram)}, an estimate: see `memory --target litert`"
    if total is not None:
        return "Micro arena", f"{exact_size(total)}, with the reference kernels on a 32-bit core"
    if head is None:
        return "Activations", size(head)
    return "Activations", f"{size(head)}, estimated by TFLite Micro's rules"


def _runtime(data: Summary) -> str:
    version, causes = data["min_runtime"], data["set_by"]
    text = f"{version} or later, in TensorFlow's numbering" if version else "unknown"
    if not causes:
        return text
    more = f" and {len(causes) - 1} more" if len(causes) > 1 else ""
    return f"{text} ({causes[0]}{more})"


def _signature(signature: Signature) -> list[str]:
    title = f"Subgraph#{signature['subgraph']}"
    if signature["key"] is not None:
        title = f"Signature '{short(signature['key'])}' ({title})"
    if signature["macs"]:
        title += f": {amount(signature['macs'])} MACs"
    rows = _tensor_rows("in", signature["inputs"]) + _tensor_rows("out", signature["outputs"])
    return [title, *_tensor_table(rows), *_detection(signature), *_usage(signature)]


def _tensor_table(rows: list[list[Cell]]) -> list[str]:
    """The app needs the names whole, so the scales give way to them, onto lines of their own."""
    if fits_whole(rows):
        return table(rows, "<<<<<><")
    lines = []
    for line, row in zip(table([row[:-1] for row in rows], "<<<<<>"), rows, strict=True):
        lines += [line, f"{'':10}{row[-1]}"] if row[-1] else [line]
    return lines


def _detection(signature: Signature) -> list[str]:
    detection = signature["detection"]
    if detection is None:
        return []
    meanings = [
        f"out {each['position']} is {each['meaning']}"
        for each in signature["outputs"][:_MOST_TENSORS]
        if each["meaning"]
    ]
    settings = (
        f"at most {detection['max_detections']:,} of {detection['classes']:,} classes, "
        f"score threshold {detection['score_threshold']}, "
        f"IoU threshold {detection['iou_threshold']}"
    )
    lines = [f"  Detections: {settings}"]
    return [*lines, f"  {', '.join(meanings)}"] if meanings else lines


def _usage(signature: Signature) -> list[str]:
    """Tensors with the same words share a paragraph. `_detection` has those with a meaning."""
    positions: dict[tuple[str, str], list[int]] = {}
    for side, tensors in (("in", signature["inputs"]), ("out", signature["outputs"])):
        for each in tensors:
            if each["usage"] and not each["meaning"]:
                positions.setdefault((side, " ".join(each["usage"])), []).append(each["position"])
    texts = [f"{side} {ranges(at)}: {text}" for (side, text), at in positions.items()]
    if len(texts) > _MOST_DESCRIBED:
        texts[_MOST_DESCRIBED:] = ["`--json` says how to use the other inputs and outputs."]
    return [line for text in signature["usage"] + texts for line in wrapped(text, "  ", 2)]


def _dynamic(causes: list[DynamicTensors]) -> list[str]:
    if not causes:
        return []
    first = causes[0]
    text = f"{in_subgraph(first['subgraph'])}Op#{first['op']} {short(first['type'])}: "
    text += first["reason"]
    if len(causes) > 1:
        text += f" (and {counted(len(causes) - 1, 'more op')})"
    return [
        "Dynamic tensors, which make the GPU delegates refuse the model:",
        *_wrapped("  ", text),
    ]


def _tensor_rows(side: str, tensors: list[InputOrOutput]) -> list[list[Cell]]:
    """One row each, or one for all that differ only in the numbers in their names."""
    groups = [[tensor] for tensor in tensors]
    if len(tensors) > _core.MOST_UNFOLDED_PORTS:
        groups = fold(tensors, lambda tensor: tensor["name"] or tensor["tensor_name"], _facts)
    rows = [[side, *_row(group)] for group in groups[:_MOST_TENSORS]]
    if hidden := sum(map(len, groups[_MOST_TENSORS:])):
        rows.append([side, "...", f"{hidden:,} more", "", "", "", ""])
    return rows


def _facts(tensor: InputOrOutput) -> tuple[Any, ...]:
    return (
        tensor["type"],
        None if tensor["shape"] is None else tuple(tensor["shape"]),
        tensor["quantization"],
        tensor["scale"],
        tensor["zero_point"],
    )


def _traits(
    kind: str, shape: tuple[int, ...] | None, quantization: str, scale: object, zero_point: object
) -> tuple[str, str]:
    extents = "unknown"
    if shape is not None:
        extents = ", ".join("?" if extent < 0 else str(extent) for extent in shape)
    scaling = "" if quantization in ("none", "min-max") else quantization
    if scale is not None:
        scaling = f"scale {scale}, zero point {zero_point}"
    return f"{kind}[{extents}]", scaling


def _row(group: list[InputOrOutput]) -> list[Cell]:
    first = group[0]
    kind, scale = _traits(*_facts(first))
    # Exact, since an app must allocate it, and Java's errors quote it.
    each = "unknown" if first["bytes"] is None else f"{first['bytes']:,} B"
    if first["bytes"] is not None and -1 in (first["shape"] or ()):
        each += "+"
    name = _core.common_name([tensor["name"] or "" for tensor in group])
    tensor_name = _core.common_name([tensor["tensor_name"] for tensor in group])
    if len(group) > 1:
        each = f"{len(group)} x {each}"
    return [
        ranges([tensor["position"] for tensor in group]),
        Name(name),
        Name("" if tensor_name == name else tensor_name),
        kind,
        each,
        scale,
    ]


def _wrapped(lead: str, text: str) -> list[str]:
    return textwrap.wrap(text, 100, initial_indent=lead, subsequent_indent="  ")


def _ops(data: Summary) -> list[str]:
    title = f"{counted(data['op_count'], 'op')} in {counted(data['subgraph_count'], 'subgraph')}"
    lines = [title]
    for lead, counts in (
        ("  ", data["ops_by_type"]),
        ("  Flex: ", data["flex_ops"]),
        ("  Custom: ", data["custom_ops"]),
    ):
        # Keeps each count on the line of its name.
        text = named_counts(counts, 30).replace(" x", "\N{NO-BREAK SPACE}x")
        lines += [line.replace("\N{NO-BREAK SPACE}", " ") for line in _wrapped(lead, text)]
    return lines


def format_findings(findings: list[Finding]) -> list[str]:
    if not findings:
        return ["No findings."]
    causes = by_cause(findings)
    rows = []
    for first, *others in causes:
        more = f" (and {len(others)} more)" if others else ""
        rows.append([finding_line(first) + more])
    title = f"{findings_headline(causes)}. `tflite-analyzer check` gives the remedies."
    lines = table(rows, "<", _MOST_FINDINGS)
    return [title, *(part for line in lines for part in wrapped(line.lstrip(), "  "))]
