"""Builds zips and .litertlm files, and two small models to put in them."""

import io
import struct
import zipfile

import flatbuffers

from support.builder import GraphBuilder

STORED, DEFLATED = zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED
MODEL_SECTION = 3


def model(name):
    g = GraphBuilder(name)
    g.output(g.op("RELU", [g.input("x", [1, 4])], shape=[1, 4]))
    return bytes(g.build())


A, B = model("a"), model("b")


def zipped(files, method=STORED, before=b""):
    file = io.BytesIO(before)
    with zipfile.ZipFile(file, "a", method) as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system = 3  # Unix, so that the bytes are the same on Windows
            archive.writestr(entry, data, method)
    return file.getvalue()


def with_stated_size(data, size):
    """A zip whose last member claims to inflate to `size`."""
    at = data.rindex(b"PK\1\2") + 24
    return data[:at] + struct.pack("<I", size) + data[at + 4 :]


def litertlm_header(sections, attributes=None, structs=False):
    """Each section is its type's code, its model_type or attributes, its begin and its end.

    An attribute is text or an int32, which older headers hold as one of their `structs`.
    """
    b = flatbuffers.Builder()

    def table(*fields):
        b.StartObject(len(fields))
        for slot, (kind, value) in enumerate(fields):
            getattr(b, f"Prepend{kind}Slot")(slot, value, 0)
        return b.EndObject()

    def ref(offset):
        return "UOffsetTRelative", offset

    def vector(tables):
        b.StartVector(4, len(tables), 4)
        for each in reversed(tables):
            b.PrependUOffsetTRelative(each)
        return ref(b.EndVector())

    def item(key, value):
        if isinstance(value, str):
            kind, stored = 9, table(ref(b.CreateString(value)))
        elif structs:
            b.PrependInt32(value)
            kind, stored = 6, b.Offset()
        else:
            kind, stored = 6, table(("Int32", value))
        return table(ref(b.CreateString(key)), ("Uint8", kind), ref(stored))

    def items(pairs):
        return vector([item(*each) for each in pairs.items()])

    def section(code, about, begin, end):
        pairs = about if isinstance(about, dict) else {"model_type": about}
        return table(items(pairs), ("Uint64", begin), ("Uint64", end), ("Uint8", code))

    system = table(items(attributes)) if attributes else 0
    b.Finish(table(ref(system), ref(table(vector([section(*each) for each in sections])))))
    header = bytes(b.Output())
    return struct.pack("<8s4IQ", b"LITERTLM", 1, 5, 0, 0, 32 + len(header)) + header


def litertlm(*sections, alignment=1, **header):
    places, body = [], b""
    for code, model_type, data in sections:
        body += bytes(-(1024 + len(body)) % alignment)
        places.append((code, model_type, 1024 + len(body), 1024 + len(body) + len(data)))
        body += data
    return litertlm_header(places, **header).ljust(1024, b"\0") + body
