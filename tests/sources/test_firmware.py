"""Firmware files that hold no array, and arrays in a library's zip."""

import pytest

import tflite_analyzer as tfa
from support.c_arrays import DATA, FORMS
from support.containers import DEFLATED, A, B, with_stated_size, zipped
from tflite_analyzer._sources import c_array
from tflite_analyzer._sources.containers import members
from tflite_analyzer._sources.window import open_window

HEADER = b"// Made by xxd.\n#pragma once\nextern const unsigned char g_model[];\n"
EON = b"TfLiteStatus net_5_init( void*(*alloc_fnc)(size_t,size_t) );\n"
STUBS = [
    b'#include "incbin.h"\n// INCBIN(Icon, "icon.png");\nINCBIN(net, "data/net.tflite");\n',
    b'.section .rodata\ng_model:\n  .incbin "data/net.tflite"\n',
    b'__asm__(".global g_model\\n" ".incbin \\"data/net.tflite\\"\\n");\n',
]


def array(name, data):
    return f"const unsigned char {name}[] = {{{str(list(data))[1:-1]}}};\n".encode()


def refusal(source, member=None):
    with pytest.raises(tfa.ModelError) as error:
        tfa.load(source, member)
    return str(error.value)


def write(root, files):
    for name, data in files.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_bytes(data)


@pytest.mark.parametrize("holder", ["inc/model.cc", "inc/model_data.c", "src/model.cpp"])
def test_a_header_names_the_file_that_really_holds_the_model(holder, tmp_path):
    user = b'#include "model.h"\nauto m = GetModel(g_model);\n'
    write(tmp_path, {"inc/model.h": HEADER, "inc/model.c": user, "inc/a.cc": array("other", B)})
    assert "only declares the array g_model" in refusal(tmp_path / "inc/model.h")
    assert "file that defines it" in refusal(tmp_path / "inc/model.h")
    write(tmp_path, {holder: array("g_model", A)})
    assert f"The model is in {str(tmp_path / holder)!r}" in refusal(tmp_path / "inc/model.h")


@pytest.mark.parametrize("stub", STUBS, ids=range(3))
def test_a_stub_names_what_it_includes(stub, tmp_path):
    assert "includes 'data/net.tflite'" in refusal(stub)
    write(tmp_path, {"lib/model.S": stub, "lib/model.h": HEADER, "data/net.tflite": A})
    for name in ("lib/model.S", "lib/model.h"):
        assert f"Pass {str(tmp_path / 'data/net.tflite')!r}" in refusal(tmp_path / name)


def test_eon_has_no_flatbuffer():
    for source in (EON, array("tensor_data0", bytes(50_000)) + EON):
        assert "EON Compiler off" in refusal(source)


@pytest.mark.parametrize(
    ("stub", "message"),
    [
        (EON, "EON Compiler"),
        (STUBS[0], "'data/net.tflite'"),
        (HEADER, "declares the array g_model"),
    ],
    ids=range(3),
)
def test_a_zip_of_stubs(stub, message):
    others = {"font.h": b"extern const char font[];", "logo.c": b'INCBIN(logo, "logo.png");'}
    assert "a zip archive with no model" in refusal(zipped(others))
    text = refusal(zipped(others | {"src/net.h": stub}, DEFLATED))
    assert "holds no model. Its 'src/net.h'" in text
    assert message in text


@pytest.mark.parametrize("form", FORMS)
def test_every_form_is_found_in_a_zip(form):
    source = ("// licence\n" * 1000 + FORMS[form]).encode()
    found = members(open_window(zipped({"a.h": source}, DEFLATED)))
    assert [(m.name, m.open().data.read()) for m in found if m.is_model] == [("a.h/m", DATA)]


def test_arrays_in_a_library_are_members():
    files = {"L/library.properties": b"name=L", "L/m.h": HEADER, "L/m.cpp": array("g_model", A)}
    assert tfa.load(zipped(files, DEFLATED)).subgraphs[0].name == "a"
    assert tfa.load(zipped(files | {"b.tflite": B})).subgraphs[0].name == "b"
    data = zipped(files | {"L/e.ino": array("two", B), "L/cut.c": array("x", A)[:200]}, DEFLATED)
    assert "0  L/m.cpp/g_model" in refusal(data)
    assert tfa.load(data, "two").subgraphs[0].name == "b"
    assert "[L/cut.c], line 1: the array x is cut off" in refusal(data, "cut.c")


def test_other_source_is_not_parsed_and_arrays_are_limited(monkeypatch):
    monkeypatch.setattr(c_array, "parse_c_arrays", None)
    assert "no model" in refusal(zipped({"table.c": array("sine", bytes(range(256)))}))
    bomb = with_stated_size(zipped({"m.c": array("m", A)}, DEFLATED), 2**28 + 1)
    assert "256 MiB of C arrays" in refusal(bomb)
