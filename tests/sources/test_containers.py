"""Models inside zips and .litertlm files."""

import io
import json
import random
import subprocess
import sys
import zipfile

import pytest

import tflite_analyzer as tfa
from support import corpus
from support.capped import needs_caps
from support.containers import (
    DEFLATED,
    MODEL_SECTION,
    STORED,
    A,
    B,
    litertlm,
    litertlm_header,
    with_stated_size,
    zipped,
)
from tflite_analyzer._cli import COMMANDS
from tflite_analyzer._sources.containers import members
from tflite_analyzer._sources.window import open_window
from tflite_analyzer._sources.zip import zip_members

PAIR = zipped({"labels.txt": b"cat", "one.tflite": A, "inner.task": zipped({"d/two.tflite": B})})
SECTIONS = litertlm((MODEL_SECTION, "one", A), (200, "", b"new"), (MODEL_SECTION, "two", B))


def opened(source, member=None):
    return tfa.load(source, member).subgraphs[0].name


def refusal(source, member=None):
    with pytest.raises(tfa.ModelError) as error:
        tfa.load(source, member)
    return str(error.value)


@pytest.mark.parametrize("method", [STORED, DEFLATED])
@pytest.mark.parametrize("padding", range(4))
def test_the_only_model_opens_whatever_its_name_and_alignment(method, padding):
    files = {"d/": b"", "d/net": A, "__MACOSX/._net.tflite": b"junk", "labels.txt": b"cat"}
    assert opened(bytes(padding) + zipped(files, method)) == "a"
    assert opened(zipped({"in": zipped(files, method, bytes(padding))}, method)) == "a"


@pytest.mark.parametrize("data", [PAIR, SECTIONS], ids=["zip", "litertlm"])
def test_several_models_are_listed_and_can_be_chosen(data):
    assert f"0  one.tflite  ({len(A):,} bytes)" in refusal(data)
    assert [opened(data, member) for member in (0, "0", "one", "one.tflite")] == ["a"] * 4
    assert [opened(data, member) for member in (1, "1", "two", "two.tflite")] == ["b"] * 4
    for member in (2, -1, "three", "labels.txt", ""):
        assert "no models that match" in refusal(data, member)


def test_members_are_flattened_and_include_other_files():
    def listed(data):
        return [(m.name, m.is_model, m.open().data.read()) for m in members(open_window(data))]

    one = ("one.tflite", True, A)
    assert listed(PAIR) == [
        ("labels.txt", False, b"cat"),
        one,
        ("inner.task/d/two.tflite", True, B),
    ]
    assert listed(SECTIONS) == [one, ("UNKNOWN_200.bin", False, b"new"), ("two.tflite", True, B)]


def test_an_ambiguous_name_is_refused():
    data = zipped({"x/m.tflite": A, "y/m.tflite": B})
    assert "2 models that match 'm'" in refusal(data, "m")
    assert opened(data, "y/m.tflite") == "b"


def test_a_model_with_packed_files_is_no_container():
    data = zipped({"other.tflite": B}, before=A)
    assert opened(data) == opened(zipped({"m": data})) == "a"
    assert [m.open().data.read() for m in zip_members(open_window(data))] == [B]
    assert zip_members(open_window(A)) == members(open_window(data)) == []
    assert "not a container" in refusal(data, "other")


def test_c_arrays_are_members():
    arrays = [
        f"char {name}[] = {{{str(list(data))[1:-1]}}};\n" for name, data in [("x", A), ("y", B)]
    ]
    assert opened(arrays[0].encode()) == "a"
    assert opened("".join(arrays).encode(), "y") == "b"
    assert refusal(arrays[0][:200].encode()).startswith("The input, line 1: ")


def test_names_stay_text():
    assert "\\x1b[2J" in refusal(zipped({"\x1b[2J": A, "b": B}))


def test_limits():
    assert "would inflate" in refusal(with_stated_size(zipped({"m": A}, DEFLATED), 2**30 + 1))
    assert "inflate past" in refusal(with_stated_size(zipped({"z": PAIR}, DEFLATED), 2**30 + 1))
    assert "10,000 members" in refusal(zipped(dict.fromkeys(map(str, range(10_001)), b"")))
    assert "list of members past" in refusal(zipped({f"{i:060000}": b"" for i in range(140)}))
    assert "4,096 characters" in refusal(zipped({"m" * 4097: A}))
    assert "only deflate" in refusal(zipped({"m.tflite": A}, zipfile.ZIP_BZIP2))
    data = A
    for _ in range(8):
        data = zipped({"z": data})
    assert opened(data) == "a"
    assert "8 deep" in refusal(zipped({"z": data}))


@pytest.mark.parametrize("size", [16, len(A) + 1])
def test_a_wrong_stated_size_is_damage(size):
    assert "damaged" in refusal(with_stated_size(zipped({"m.tflite": A}, DEFLATED), size))


@pytest.mark.parametrize("data", [PAIR, SECTIONS], ids=["zip", "litertlm"])
def test_a_container_cut_anywhere_says_so(data):
    for size in range(8, len(data)):
        assert "cut short" in refusal(data[:size], 0), size


@pytest.mark.parametrize("data", [PAIR, zipped({"z": PAIR}, DEFLATED), SECTIONS], ids=range(3))
def test_damage_raises_nothing_but_model_error(data):
    rng, refused = random.Random(1), 0
    for _ in range(1000):
        damaged = bytearray(data)
        for _ in range(3):
            damaged[rng.randrange(len(data))] = rng.randrange(256)
        try:
            tfa.load(damaged, 1)
        except tfa.ModelError:
            refused += 1
    assert refused > 100


def test_check_covers_each_model_and_goes_on_past_a_broken_one(cli, save):
    path = save(zipped({"bad.tflite": b"no model", "a.tflite": A}), "x.task")
    result = cli("check", path)
    assert (result.returncode, result.stdout) == (2, f"{path}[a.tflite]: no findings\n")
    assert "[bad.tflite] is plain text" in result.stderr
    result = cli("check", path, "--member", "a", "--json")
    assert result.returncode == 0
    assert [file["member"] for file in json.loads(result.stdout)["files"]] == ["a.tflite"]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_heeds_member(command, cli, save, tmp_path):
    path = save(PAIR, "pair.task")
    more = {"diff": [path], "html": [tmp_path / "o.html"], "extract": [tmp_path / "out"]}
    more["fix"] = [tmp_path / "o.tflite", "--target", "gpu"]
    more["edit"] = [tmp_path / "o.tflite", "--shrink"]
    result = cli(command, path, *more.get(command, []), "--member", "absent")
    assert result.returncode == 2
    assert "no models that match 'absent'" in result.stderr


class SparseFile(io.FileIO):
    def write(self, data):
        if len(data) < 1 << 20:
            return super().write(data)
        self.seek(len(data), io.SEEK_CUR)
        return len(data)


@needs_caps
@pytest.mark.parametrize("kind", ["task", "litertlm"])
def test_nothing_is_copied_from_a_5_gb_container(kind, tmp_path, monkeypatch):
    path, size = tmp_path / kind, 5 << 30
    with SparseFile(path, "w") as file:
        if kind == "litertlm":
            file.write(litertlm_header([(MODEL_SECTION, "a", 1024, size)]).ljust(1024, b"\0") + A)
            file.truncate(size)
        else:
            monkeypatch.setattr(zipfile, "crc32", lambda *_: 0)  # summing 5 GB is slow
            with (
                zipfile.ZipFile(file, "w") as archive,
                archive.open("aa", "w", force_zip64=True) as entry,  # its data is at byte 52
            ):
                for chunk in [A] + [bytes(1 << 24)] * (size >> 24):
                    entry.write(chunk)
    # The limit counts allocated memory, and not addresses that are only reserved.
    script = (
        "import resource, sys, tflite_analyzer as tfa;"
        "resource.setrlimit(resource.RLIMIT_DATA, (1 << 28, 1 << 28));"
        "print(tfa.load(sys.argv[1]).subgraphs[0].name)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, path], text=True) == "a\n"


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("made_face_two_models.task", 2),
        ("made_nested.task", 3),
        ("made_three_models.litertlm", 3),
        ("quantizer_conv_fc_mnist.litertlm", 1),
    ],
)
def test_corpus_containers(name, count, cli):
    path = corpus.shared(f"models/containers/{name}")
    result = cli("check", path, "--json")
    names = [file["member"] for file in json.loads(result.stdout)["files"]]
    assert (result.returncode, len(names)) == (0, count)
    assert all(tfa.load(path, member).subgraphs[0].operators for member in names)


def test_corpus_container_without_a_model():
    message = refusal(corpus.shared("models/containers/litertlm_tokenizer_only.litertlm"))
    assert "no model" in message
    assert "HF_Tokenizer_Zlib" in message


@pytest.mark.parametrize("structs", [False, True])
def test_scalars_in_the_header_are_tables_or_structs(structs):
    values = {"zero": 0, "six": 6, "negative": -3, "text": "x"}
    data = litertlm((MODEL_SECTION, values, A), (1, "", b""), attributes=values, structs=structs)
    assert opened(data) == "a"
    assert members(open_window(data))[0].section.attributes == values


def test_the_first_layout_has_a_byte_for_each_version_number():
    data = litertlm((MODEL_SECTION, "", A), structs=True)
    assert opened(b"LITERTLM\1".ljust(16, b"\0") + data[24:32] + bytes(8) + data[32:]) == "a"


def test_an_empty_last_section_may_lie_past_the_end():
    header = litertlm_header([(MODEL_SECTION, "", 1024, 1024 + len(A)), (1, "", 16384, 16384)])
    assert opened(header.ljust(1024, b"\0") + A) == "a"


@pytest.mark.parametrize("fault", ["cut short", "too large", "too many files", "many"])
def test_an_unreadable_archive_does_not_hide_the_model_beside_it(fault):
    jar = zipped(dict.fromkeys(map(str, range(10_001)), b"")) if "files" in fault else PAIR[:-30]
    jars = {f"{i}.jar": jar for i in range(20 if fault == "many" else 1)}
    data = zipped({"assets/m.tflite": A, **jars}, DEFLATED)
    if fault == "too large":
        data = with_stated_size(data, 2**31)
    assert opened(data) == "a"


def test_archives_after_an_unreadable_one_are_still_opened():
    assert opened(zipped({"classes.jar": PAIR[:-30], "x.task": zipped({"m": B})})) == "b"


def test_an_unreadable_bundle_is_reported_like_an_unreadable_model():
    data = zipped({"m.tflite": A, "x.task": PAIR[:-30]})
    assert "holds 2 models" in refusal(data)
    assert "damaged" in refusal(data, "x.task")
