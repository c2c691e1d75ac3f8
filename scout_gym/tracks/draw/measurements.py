"""A number with a unit of length, which may be empty: `{"value": 1.5, "unit": "m"}`."""

import re
from typing import Any

CENTIMETRES = {
    spelling: centimetres
    for spellings, centimetres in (
        ("mm millimeter millimeters millimetre millimetres", 0.1),
        ("cm centimeter centimeters centimetre centimetres", 1.0),
        ("m meter meters metre metres", 100.0),
        ("in inch inches", 2.54),
        ("ft foot feet", 30.48),
    )
    for spelling in spellings.split()
}
_MEASUREMENT = re.compile(r"(-?(?:\d{1,20}(?:\.\d{1,30})?|\.\d{1,30})(?:e[-+]?\d{1,2})?)[\s*]*([a-z]*)")
_THOUSANDS, _DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d{3}\b)"), re.compile(r"(?<=\d),(?=\d)")


def measurement_in(said: Any) -> dict[str, Any] | None:
    """The first one in a text, a number, or an object with `value` and `unit`."""
    if isinstance(said, dict):
        said = f"{said.get('value', said.get('scalar'))} {said.get('unit') or ''}"
    text = _DECIMAL_COMMA.sub(".", _THOUSANDS.sub("", str(said).lower()))
    if isinstance(said, list) or not (found := _MEASUREMENT.search(text)):
        return None
    return {"value": float(found[1]), "unit": found[2] if found[2] in CENTIMETRES else ""}
