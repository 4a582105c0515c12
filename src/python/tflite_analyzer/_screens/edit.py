from __future__ import annotations

from typing import TYPE_CHECKING

from .._base.errors import printable
from .._base.layout import Cell, Name, exact_size, labelled, sections, short, table, wrapped

if TYPE_CHECKING:
    from .._answers.edit import Edit, EditedPort

_MOST_PORTS = 24


def _port_row(end: str, position: int, port: EditedPort) -> tuple[Cell, ...]:
    scale = port["scale"]
    return (
        end,
        str(position),
        Name(port["name"]),
        port["type"] + short(str(port["shape"]), 30),
        "" if scale is None else f"scale {scale:.7g}, zero point {port['zero_point']}",
    )


def format_edit(data: Edit, path: str) -> str:
    changes = [(change["kind"], change["message"]) for change in data["changes"]]
    ports = [
        _port_row(end, position, port)
        for end, listed in (("in", data["inputs"]), ("out", data["outputs"]))
        for position, port in enumerate(listed)
    ]
    sizes = f"{exact_size(data['new_bytes'])}, from {exact_size(data['old_bytes'])}"
    return sections(
        labelled(changes) if changes else ["Nothing was changed."],
        [line for note in data["notes"] for line in wrapped(note)],
        [
            f"Wrote {printable(path)}: {sizes}",
            *(table(ports, "<><<<", _MOST_PORTS) if ports else []),
        ],
    )
