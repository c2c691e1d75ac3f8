"""What an object's name says about it."""

import re
import unicodedata

_STRUCTURE = re.compile(r"(floor|wall|ceiling|stage|door|window)s?", re.IGNORECASE)
# `chair_2`, `chair2` or `Chair (2)`, and then perhaps the `.001` that Blender gives a copy.
_TRAILING_NUMBER = re.compile(r"(?<![ ._-])[ ._-]*+(?:(?<!\d)\d++|\(\d++\))(?:\.\d++)?$")


def without_number(name: str) -> str:
    return _TRAILING_NUMBER.sub("", name) or name


def is_structure(category: str) -> bool:
    return bool(_STRUCTURE.fullmatch(category))


def plain_text(name: str | None) -> str:
    """A name as an agent would type it back: composed accents, plain spaces, no control characters."""
    plain = "".join(" " if unicodedata.category(c) in ("Cc", "Cs", "Zs") else c for c in name or "")
    return unicodedata.normalize("NFC", plain).strip()
