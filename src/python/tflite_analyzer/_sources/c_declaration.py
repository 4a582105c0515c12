"""Judges how C source declares a model's array. What a macro or a typedef may hide is no fault."""

import re

_GROUP = r"\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"
_DIRECTIVE = re.compile(r"(?m)^[ \t]*#.*")
_PART = re.compile(rf"\[\[[^][]*\]\]|\[[^][]*\]|\w+(?:\s*{_GROUP})?|[^\s=:]")
_BYTE = re.compile(r"char|byte|u?int8_t")
_CONSTANT = re.compile(r"const|constexpr|PROGMEM|__flash")
_NEUTRAL = re.compile(r'static|extern|inline|volatile|constinit|(?:un)?signed|std|array|[C"]|\[.*')
_ATTRIBUTE = re.compile(r"\[\[|__attribute(?:__)?\b|__declspec\b")
_ALIGNS = re.compile(r"align", re.IGNORECASE)
_TOO_LITTLE = re.compile(r"align\w*\s*\(\s*[12][uU]?\s*\)", re.IGNORECASE)
# A macro inside an attribute may be `aligned(16)`. Its arguments and its strings cannot.
_MACRO_ATTRIBUTE = re.compile(r"(?:\(\s*\(|\[\[|,)\s*_*[A-Z]")


def declaration_faults(before: str, name: str) -> tuple[str, ...]:
    """Codes of findings. `before` is the source, without comments, up to the array's values."""
    *earlier, statement = re.split(r"[;{}]", _DIRECTIVE.sub(" ", before))
    statement = re.sub(r"<\s*([\w :]+),[^<>]*>", r" \1 ", statement)  # of std::array
    parts = [part for part in _PART.findall(statement) if part != name]
    if not any(map(_BYTE.fullmatch, parts)):
        return ()
    aligning = [part for part in parts if _ALIGNS.search(part)]
    attributes = [part for part in parts if _ATTRIBUTE.match(part)]
    known = (_BYTE, _CONSTANT, _NEUTRAL)
    rest = [part for part in parts if part not in aligning + attributes]
    if not all(any(kind.fullmatch(part) for kind in known) for part in rest):
        return ()
    # A linker script decides where a section lies, and how it is aligned.
    if any("section" in part or _MACRO_ATTRIBUTE.search(part) for part in attributes):
        return ()
    redeclared = [each for each in earlier if re.search(rf"\b{re.escape(name)}\s*\[", each)]
    pragmas = [each for each in _DIRECTIVE.findall(before) if "pragma" in each]
    is_aligned = any(not _TOO_LITTLE.search(part) for part in aligning) or any(
        map(_ALIGNS.search, redeclared + pragmas)
    )
    faults = {
        "array-alignment": not is_aligned,
        "array-not-const": not any(map(_CONSTANT.fullmatch, parts)),
    }
    return tuple(code for code, is_found in faults.items() if is_found)
