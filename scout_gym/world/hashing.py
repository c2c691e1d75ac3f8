"""The text that digests hash. Stored runs hold those digests, so its spelling can never change."""

from typing import Any


def spelled(value: Any) -> str:
    """Numbers, text, None, and lists or tuples of those, written as Python literals."""
    if isinstance(value, str):
        quote = '"' if "'" in value and '"' not in value else "'"
        letters = (c if c.isprintable() and c != "\\" else c.encode("unicode_escape").decode() for c in value)
        return quote + "".join(letters).replace(quote, "\\" + quote) + quote
    if isinstance(value, list):
        return f"[{', '.join(map(spelled, value))}]"
    if isinstance(value, tuple):
        return f"({', '.join(map(spelled, value))}{',' * (len(value) == 1)})"
    return str(value)
