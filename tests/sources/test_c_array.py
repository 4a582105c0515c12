"""Models held in C source."""

import random
import shutil
import subprocess

import pytest

from support.c_arrays import DATA, FORMS, XXD, rows
from tflite_analyzer import ModelError
from tflite_analyzer._sources import c_array
from tflite_analyzer._sources.file import fixed_region


def parse(text, encoding="utf-8"):
    arrays = c_array.parse_c_arrays(fixed_region(text.encode(encoding)))
    return [(array.name, array.data) for array in arrays]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_forms(form, encoding, newline):
    assert parse(FORMS[form].replace("\n", newline), encoding) == [("m", DATA)]


@pytest.mark.skipif(not shutil.which("c++"), reason="needs a C++ compiler")
def test_a_compiler_reads_the_forms_alike(tmp_path):
    source = "#include <array>\n#include <cstdio>\n#define PROGMEM\n"
    source += "".join(f"namespace n{i} {{\n{text}\n}}\n" for i, text in enumerate(FORMS.values()))
    source = source.replace('section(".a")', "aligned(4)")
    writes = "".join(f"fwrite(&n{i}::m, 1, {len(DATA)}, stdout);" for i in range(len(FORMS)))
    source += f"int main() {{ {writes} }}"
    (tmp_path / "a.cc").write_text(source, "utf-8")
    subprocess.run(["c++", "-std=c++17", "-w", "a.cc", "-o", "a"], cwd=tmp_path, check=True)
    compiled = subprocess.run([tmp_path / "a"], capture_output=True, check=True).stdout
    assert b"".join(model for _, model in parse(source)) == compiled == DATA * len(FORMS)


def test_no_break_spaces():
    assert parse(XXD.replace(" ", "\u00a0")) == [("m", DATA)]


def test_bare_values():
    assert parse(f"  {rows()}\n") == [("model", DATA)]


def test_several_arrays():
    other = f"float f[] = {{1.5f, X}};\nchar n[] = {{{rows(data=DATA[:9])}}};"
    found = parse(f"#if A\n{XXD}#else\n{XXD}#endif\n{other}")
    assert found == [("m", DATA), ("m.2", DATA), ("n", DATA[:9])]


def test_an_array_of_several_chunks():
    data = DATA + random.Random(1).randbytes(400_000)
    assert parse(f"char m[] = {{{rows(data=data)}}};") == [("m", data)]


@pytest.mark.parametrize(
    "text", ["", "it's text", "1,2,3,4,5,6,7,8,9", '{"a": "TFL3"}', "int a[] = {1};", "\0" + XXD]
)
def test_other_input_holds_no_model(text):
    assert parse(text) == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (XXD[: XXD.index("0x20")], "line 5: the array m is cut off"),
        (XXD.replace("0x20", "0x120"), "line 5: the value 288 does not fit"),
        (XXD.replace("0x20,", "0x20"), "line 5: .* found '0x20 0x21'"),
        (XXD.replace("0x20", "..."), r"line 5: .* found '\.\.\.'"),
        (XXD.replace("0x20", "09"), "line 5: .* found '09'"),
        (XXD.replace("0x20", ""), "line 5: .* found ''"),
        (XXD.replace("0x20,", ""), "line 26: the array m has 273 of the 274 bytes"),
        (XXD.replace("[]", "[300]"), "line 1: the array m has 274 of the 300 bytes"),
        (XXD.replace("0x20", "/* 0x20"), "line 5: the array m is cut off"),
        (FORMS["hex-string"][:-9], "line 56: the array m is cut off"),
        (FORMS["hex-string"].replace("x20", "x200"), "line 10: the escape .* is not a byte"),
    ],
    ids=lambda value: value if len(value) < 70 else "",
)
def test_damage_is_located(text, message):
    with pytest.raises(ModelError, match=message):
        parse(text)


def test_size_limit(monkeypatch):
    monkeypatch.setattr(c_array, "MAX_SOURCE_SIZE", 100)
    with pytest.raises(ModelError, match="past the limit"):
        parse(XXD)


def test_a_byte_that_is_not_text_is_not_misread():
    source = rb'char m[] = "\034\0\0\0TFL3' + b'\xff";'
    with pytest.raises(ModelError, match="line 1"):
        c_array.parse_c_arrays(fixed_region(source))
