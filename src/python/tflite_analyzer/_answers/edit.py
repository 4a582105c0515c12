"""What `Model.edit` returns."""

from typing import Literal, TypedDict

from .common import NamedTensor


class EditChange(TypedDict):
    kind: Literal[
        "input-shape",
        "cut",
        "signature",
        "channels-last",
        "input-type",
        "output-type",
        "metadata",
        "labels",
        "normalization",
        "shrink",
        "float16",
    ]
    message: str


class EditedPort(NamedTensor):
    scale: float | None  # Null unless it has just one
    zero_point: int | None  # Null unless it has just one


class Edit(TypedDict):
    changes: list[EditChange]  # In the order in which they were made
    notes: list[str]  # What was left alone or dropped, in words
    old_bytes: int  # The model's size before and after. A C array's text is longer
    new_bytes: int  # The model's size before and after. A C array's text is longer
    inputs: list[EditedPort]  # Of the result's first subgraph
    outputs: list[EditedPort]  # Of the result's first subgraph
