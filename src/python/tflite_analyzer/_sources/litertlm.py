"""Names the sections of a .litertlm file."""

from collections import Counter, defaultdict
from typing import Any

from .. import _core
from .._base.errors import about
from .member import Member, Section, limit_member_count, member_in_place, member_window
from .window import Window

MAGIC = b"LITERTLM"
_MODEL = "TFLiteModel"
_WEIGHTS = "TFLiteWeights"


def litertlm_header(window: Window) -> dict[str, Any]:
    with about(window.name):
        return _core.litertlm_header(window.data)


def attributes_of(part: dict[str, Any]) -> dict[str, Any]:
    """Of the header or of a section. Of several with one key, the first counts."""
    attributes: dict[str, Any] = {}
    for item in part["items"]:
        attributes.setdefault(item["key"], item["value"])
    return attributes


def _model_type(attributes: dict[str, Any]) -> str:
    values = (value for key, value in attributes.items() if key.lower() == "model_type")
    return next((value for value in values if isinstance(value, str)), "")


def litertlm_members(window: Window) -> list[Member]:
    """A model is named by its `model_type`, and any other section by its kind."""
    sections = litertlm_header(window)["sections"]
    limit_member_count(window, len(sections))
    found = []
    seen: Counter[str] = Counter()
    for section in sections:
        attributes = attributes_of(section)
        kind, model_type = section["kind"], _model_type(attributes)
        if kind == _MODEL:
            stem, suffix = model_type or "model", ".tflite"
        else:
            stem, suffix = f"{model_type}.{kind}" if model_type else kind, ".bin"
        seen[stem] += 1
        name = f"{stem}_{seen[stem]}{suffix}" if seen[stem] > 1 else stem + suffix
        inside = member_window(window, name, section["begin"], section["end"])
        member = member_in_place(name, inside, kind == _MODEL)
        about_it = Section(kind, model_type, attributes)
        found.append(member._replace(section=about_it, stored_size=member.size))
    return _with_weights(found)


def _with_weights(found: list[Member]) -> list[Member]:
    """Each model is given the weights sections of its own `model_type`."""
    weights = defaultdict(list)
    for member in found:
        if member.section and member.section.kind == _WEIGHTS:
            weights[member.section.model_type.lower()].append(member.open().data)

    def supplied(member: Member) -> Member:
        assert member.section
        sections = weights[member.section.model_type.lower()]
        window = member.open()._replace(weight_sections=sections)
        return member._replace(open=lambda: window)

    return [supplied(member) if member.is_model else member for member in found]
