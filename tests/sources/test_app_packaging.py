"""Findings about how firmware or an app holds a model."""

import zipfile

import pytest

import tflite_analyzer as tfa
from support.containers import model, zipped

DATA = model("m")
ODD, IN_RAM, COMPRESSED = "array-alignment", "array-not-const", "apk-compressed"
DECLARATIONS = {
    "unsigned char m[]": [ODD, IN_RAM],
    "#include <stdint.h>\nnamespace a {\nstatic uint8_t m[]": [ODD, IN_RAM],
    "const int n = 1; /* alignas(16) const */ char m[]": [ODD, IN_RAM],
    "#define ALIGNED alignas(16)\nconst unsigned char m[]": [ODD],
    'extern "C" const unsigned char m[]': [ODD],
    "const unsigned char m[] PROGMEM": [ODD],
    "const unsigned char aligned_model[]": [ODD],
    "constexpr std::array<std::uint8_t, SIZE> m": [ODD],
    "__attribute__((unused)) const char m[]": [ODD],
    "alignas(2) const char m[]": [ODD],
    "alignas(16) unsigned char m[]": [IN_RAM],
    "unsigned char m[] DATA_ALIGN_ATTRIBUTE": [IN_RAM],
    "alignas(16) const unsigned char m[]": [],
    "alignas(std::max_align_t) inline constexpr uint8_t m[]": [],
    "_Alignas(8) unsigned char const m[]": [],
    "const char m[] __attribute__((aligned))": [],
    "const char m[] __attribute__ ((used, __aligned__(16)))": [],
    "[[gnu::aligned(16)]] const char m[]": [],
    "__declspec(align(16)) const char m[]": [],
    "const uint8_t m[] __ALIGNED(16)": [],
    "const unsigned char m[] DATA_ALIGN_ATTRIBUTE": [],
    "#pragma data_alignment=16\nconst char m[]": [],
    "extern const char m[] __attribute__((aligned(16)));\nconst char m[]": [],
    # Unknown.
    "MODEL_STORAGE unsigned char m[]": [],
    "unsigned char m[] PLACED(flash)": [],
    "char m[] __attribute__((MODEL_ATTRIBUTES))": [],
    'char m[] __attribute__((section(".model")))': [],
    "model_byte m[]": [],
}
APK = {"AndroidManifest.xml": b"\3\0\10\0", "classes.dex": b"dex\n"}


def codes(data):
    findings = tfa.load(data).check()["findings"]
    assert {each["severity"] for each in findings} <= {"warning"}
    return [each["code"] for each in findings]


def source(declaration):
    return f"{declaration} = {{{', '.join(map(str, DATA))}}};\n".encode()


@pytest.mark.parametrize("declaration", DECLARATIONS)
def test_a_declaration(declaration):
    assert codes(source(declaration)) == DECLARATIONS[declaration]


def test_an_array_in_a_zip():
    assert codes(zipped({"src/m.cpp": source("const char m[]")})) == [ODD]


def test_the_remedy_cures_an_array(cli, tmp_path):
    old, new = tmp_path / "old.cc", tmp_path / "new.cc"
    old.write_bytes(source("unsigned char m[]"))
    result = cli("check", old, "--target", "micro", "--strict", "--target", "litert")
    assert (result.returncode, ODD in result.stdout, IN_RAM in result.stdout) == (0, True, True)
    assert cli("edit", old, new).returncode == 0
    assert codes(new) == []


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({**APK, "assets/m.tflite": DATA}, [COMPRESSED]),
        ({**APK, "res/raw/m.bin": DATA}, [COMPRESSED]),
        ({**APK, "java/resource.tflite": DATA}, []),
        ({"AndroidManifest.xml": b"<", "classes.jar": b"", "assets/m.tflite": DATA}, []),
        ({"base/manifest/AndroidManifest.xml": b"", "base/assets/m.tflite": DATA}, []),
        ({"assets/m.tflite": DATA}, []),
        ({"base.apk": zipped({**APK, "assets/m.tflite": DATA})}, []),
        (
            {"base.apk": zipped({**APK, "assets/m.tflite": DATA}, zipfile.ZIP_DEFLATED)},
            [COMPRESSED],
        ),
    ],
    ids=["asset", "raw", "resource", "aar", "aab", "zip", "stored inside", "compressed inside"],
)
def test_compression_matters_only_in_an_apk(files, expected):
    assert codes(zipped(files, zipfile.ZIP_DEFLATED)) == expected


def test_each_model_of_an_apk(cli, tmp_path):
    path = tmp_path / "app.apk"
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in {**APK, "assets/stored.tflite": DATA}.items():
            archive.writestr(name, data)
        archive.writestr("assets/packed.tflite", DATA, zipfile.ZIP_DEFLATED)
    result = cli("check", path)
    assert (result.returncode, result.stdout.count(COMPRESSED)) == (0, 1)
