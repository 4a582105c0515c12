"""The metadata.json that Ultralytics packs after a model."""

from __future__ import annotations

import json
from typing import NamedTuple

EXPORT_FILE = "metadata.json"

_LARGEST_NUMBER = 1 << 20
_LONGEST_TASK = 32


class Export(NamedTuple):
    task: str
    height: int
    width: int
    class_names: list[str]
    keypoints: int
    values_per_keypoint: int
    is_end_to_end: bool
    is_transformer: bool


def read_export(text: str) -> Export | None:
    """None for another tool's file of that name."""
    try:
        fields = json.loads(text)
        task, names = fields["task"], fields["names"]
        height, width = fields["imgsz"]
        keypoints, values = fields.get("kpt_shape") or (0, 0)
        class_names = [names[str(index)] for index in range(len(names))]
        has_nms = (fields.get("args") or {}).get("nms")
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    numbers = (height, width, keypoints, values)
    if not all(type(each) is int and 0 <= each <= _LARGEST_NUMBER for each in numbers):
        return None
    if not all(isinstance(each, str) for each in (task, *class_names)) or len(task) > _LONGEST_TASK:
        return None
    # JSON can spell half of a surrogate pair, which is no text.
    task, *class_names = (each.encode(errors="replace").decode() for each in (task, *class_names))
    is_end_to_end = bool(fields.get("end2end") or has_nms)
    is_transformer = fields.get("head") == "RTDETRDecoder"
    return Export(
        task, height, width, class_names, keypoints, values, is_end_to_end, is_transformer
    )
