"""Just enough of the protobuf wire format to read fields by number."""

import struct
from collections import defaultdict
from collections.abc import Iterator

_VARINT, _BYTES = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}


class WireError(ValueError):
    """The bytes are not the message that was expected."""


def varint(data: memoryview, at: int) -> tuple[int, int]:
    value = 0
    for count, byte in enumerate(data[at : at + 10]):
        value |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return value, at + count + 1
    raise WireError


def read_fields(data: memoryview) -> Iterator[tuple[int, int | memoryview | bytes]]:
    """Each field's number and value, which is `bytes` if it has a fixed size.

    A field that is cut short is yielded as far as it goes, and then `WireError` is raised.
    """
    at = 0
    while at < len(data):
        key, at = varint(data, at)
        number, kind = key >> 3, key & 7
        if number == 0:
            raise WireError
        if kind == _VARINT:
            value, at = varint(data, at)
            yield number, value
        elif kind == _BYTES:
            size, at = varint(data, at)
            yield number, data[at : at + size]
            at += size
        elif kind in _FIXED_SIZES:
            yield number, bytes(data[at : at + _FIXED_SIZES[kind]])
            at += _FIXED_SIZES[kind]
        else:
            raise WireError
    if at > len(data):
        raise WireError


class Message:
    """One level of a message. An integer may be negative only where it is read as signed."""

    def __init__(self, data: bytes | memoryview) -> None:
        self._fields: dict[int, list[int | memoryview]] = defaultdict(list)
        self._fixed: dict[int, bytes] = {}
        for number, value in read_fields(memoryview(data)):
            if isinstance(value, bytes):
                self._fixed[number] = value
            else:
                self._fields[number].append(value)

    def __contains__(self, number: int) -> bool:
        return bool(self._fields[number])

    def numbers(self) -> list[int]:
        return [number for number, values in self._fields.items() if values]

    def has_bytes(self, number: int) -> bool:
        return any(isinstance(item, memoryview) for item in self._fields[number])

    def signed_integers(self, number: int) -> list[int]:
        """A repeated field, packed or not."""
        values = []
        for item in self._fields[number]:
            if isinstance(item, int):
                values.append(item)
                continue
            at = 0
            while at < len(item):
                value, at = varint(item, at)
                values.append(value)
        return [value - (1 << 64) if value >> 63 == 1 else value for value in values]

    def signed(self, number: int) -> int:
        return (self.signed_integers(number) or [0])[-1]

    def integers(self, number: int) -> list[int]:
        values = self.signed_integers(number)
        if any(value >> 63 for value in values):
            raise WireError
        return values

    def float32(self, number: int) -> float:
        stored = self._fixed.get(number, bytes(4))
        if len(stored) != 4:
            raise WireError
        return float(struct.unpack("<f", stored)[0])

    def integer(self, number: int) -> int:
        return (self.integers(number) or [0])[-1]

    def text(self, number: int) -> str:
        return (self.texts(number) or [""])[-1]

    def texts(self, number: int) -> list[str]:
        return [str(chunk, "utf-8", "replace") for chunk in self._chunks(number)]

    def messages(self, number: int) -> list["Message"]:
        return [Message(chunk) for chunk in self._chunks(number)]

    def message(self, number: int) -> "Message":
        return Message((self._chunks(number) or [memoryview(b"")])[-1])

    def _chunks(self, number: int) -> list[memoryview]:
        chunks = [item for item in self._fields[number] if not isinstance(item, int)]
        if len(chunks) < len(self._fields[number]):
            raise WireError
        return chunks
