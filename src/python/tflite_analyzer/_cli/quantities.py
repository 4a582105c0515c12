"""Reads sizes, counts and percentages as engineers write them."""

import argparse
import math
import re

_NUMBER = r"0x[0-9a-f]{1,16}|\+?[0-9][0-9_]{0,24}|[0-9]{1,3}(?:,[0-9]{3}){1,6}"
_FACTOR = re.compile(rf"\s*({_NUMBER}|[0-9]{{1,9}}\.[0-9]{{1,9}})\s*([a-z]*)\s*")
_BINARY = {"k": 2**10, "kib": 2**10, "m": 2**20, "mib": 2**20, "g": 2**30, "gib": 2**30}
_BYTES = {"": 1, "b": 1, "u": 1, "bytes": 1, **_BINARY}
_DECIMAL_BYTES = {"kb": 10**3, "mb": 10**6, "gb": 10**9}
_COUNTS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "t": 10**12}
_AMBIGUOUS = {"kb": ("KiB", "1,000 or 1,024"), "mb": ("MiB", "1,000,000 or 1,048,576")}


def byte_count(text: str) -> int:
    """65536, 0x10000, 64k, 64KiB or 64*1024. A k is 1,024 bytes."""
    for part in text.lower().split("*"):
        match = _FACTOR.fullmatch(part)
        if match and match[2] in _AMBIGUOUS:  # a chip's data sheet means 1,024 by it
            unit, meanings = _AMBIGUOUS[match[2]]
            problem = f"{text!r} is ambiguous: its unit can be {meanings} bytes"
            raise argparse.ArgumentTypeError(
                f"{problem}. Write {match[1]}{unit}, or give the bytes"
            )
    return _product(text, _BYTES, "a size such as 131072, 0x20000, 128k or 128KiB (k is 1,024)")


def file_size(text: str) -> int:
    """The same, or in the decimal units that the screens print."""
    wanted = "a size such as 2MB (2,000,000 bytes), 2MiB (2,097,152) or 2000000"
    return _product(text, _BYTES | _DECIMAL_BYTES, wanted)


def mac_count(text: str) -> int:
    return _product(text, _COUNTS, "a count such as 50M, 1.5G or 50000000")


def percentage(text: str) -> float:
    """As a fraction. The sign is needed, since 0.5 could mean a half or half a percent."""
    match = re.fullmatch(r"\+?([0-9]{1,9}(?:\.[0-9]{1,6})?|\.[0-9]{1,6}) ?%|(0)", text.strip())
    if not match:
        raise argparse.ArgumentTypeError(f"give a percentage such as 5% or 0.5%, not {text!r}")
    return float(f"{match[1] or match[2]}e-2")


def decibels(text: str) -> float:
    match = re.fullmatch(r"([+-]?[0-9]{1,4}(?:\.[0-9]{1,6})?) ?(?:db)?", text.strip().lower())
    if not match:
        raise argparse.ArgumentTypeError(f"give decibels such as 20 or 32.5dB, not {text!r}")
    return float(match[1])


def _product(text: str, units: dict[str, int], wanted: str) -> int:
    factors = [_factor(part, units) for part in text.lower().split("*")]
    if None in factors:
        raise argparse.ArgumentTypeError(f"give {wanted}, not {text!r}")
    return math.prod(each or 0 for each in factors)


def _factor(part: str, units: dict[str, int]) -> int | None:
    match = _FACTOR.fullmatch(part)
    if not match or match[2] not in units or ("." in match[1] and units[match[2]] == 1):
        return None
    digits, _, decimals = re.sub("[_,]", "", match[1]).partition(".")
    number = int(digits + decimals, 16 if digits.startswith("0x") else 10)
    return number * units[match[2]] // int(10 ** len(decimals))
