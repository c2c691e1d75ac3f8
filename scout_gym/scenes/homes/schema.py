"""Reading TOML or JSON data into annotated types, with errors that say where the fault is.

pydantic would do this, but importing it costs more than a first frame may take.
"""

import dataclasses
import types
import typing
from collections.abc import Mapping
from functools import cache
from typing import Any, Literal

from scout_gym.errors import SceneError, did_you_mean

_LARGEST_NUMBER = 1e6
_PLAIN_NAMES = {str: "text", bool: "true or false", int: "a whole number", float: "a number"}


def read(kind: Any, value: Any, where: str) -> Any:
    """A checked copy of `value` as `kind`. `where` names it in errors.

    `kind` is made of dataclasses, typed dicts, dicts, lists, tuples, literals, `X | None` and plain types.
    A lone value stands for `tuple[X, ...]` of one, or for a range `tuple[X, X]` with both ends equal.
    """
    if kind in _PLAIN_NAMES:
        return _read_plain(kind, value, where)
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin is None:
        return _read_record(kind, value, where)
    if origin is Literal:
        if not any(type(value) is type(option) and value == option for option in arguments):
            raise _wrong(where, f"one of {', '.join(map(repr, arguments))}", value)
        return value
    if origin in (types.UnionType, typing.Union):
        return None if value is None else read(arguments[0], value, where)
    if origin is dict:
        return {key: read(arguments[1], item, f"{where}.{key}") for key, item in _table(value, where).items()}
    if origin is list or arguments[-1] is ...:
        if origin is list and not isinstance(value, list | tuple):
            raise _wrong(where, "a list", value)
        items = value if isinstance(value, list | tuple) else [value]
        return origin(read(arguments[0], item, f"{where}[{index}]") for index, item in enumerate(items))
    return _read_range(arguments[0], value, where)


def _read_plain(kind: type, value: Any, where: str) -> Any:
    if type(value) not in ((int, float) if kind is float else (kind,)):
        raise _wrong(where, _PLAIN_NAMES[kind], value)
    if kind in (int, float) and not abs(value) <= _LARGEST_NUMBER:
        raise _wrong(where, "a finite number under a million", value)
    return kind(value)


def _read_range(kind: type, value: Any, where: str) -> tuple[Any, ...]:
    items = value if isinstance(value, list | tuple) else [value, value]
    ends = tuple(read(kind, item, where) for item in items)
    if len(ends) != 2 or not 0 <= ends[0] <= ends[1]:
        raise _wrong(where, "a number or a range [low, high], and not negative", value)
    return ends


def _read_record(kind: Any, value: Any, where: str) -> Any:
    hints, required = _fields(kind)
    for key in _table(value, where):
        if key not in hints:
            advice = did_you_mean(key, hints) or f" Its keys are {', '.join(hints)}."
            raise SceneError(f"{where} has the unknown key {key!r}.{advice}")
    for key in required:
        if key not in value:
            raise SceneError(f"{where} lacks the key {key!r}.")
    joint = " " if where.endswith(":") else "."
    return kind(**{key: read(hints[key], item, f"{where}{joint}{key}") for key, item in value.items()})


@cache
def _fields(kind: Any) -> tuple[dict[str, Any], list[str]]:
    """A record's types by key, and the keys that have no default."""
    hints = typing.get_type_hints(kind)
    if typing.is_typeddict(kind):
        return hints, [key for key in hints if key in kind.__required_keys__]
    missing = dataclasses.MISSING
    return hints, [f.name for f in dataclasses.fields(kind) if f.default is f.default_factory is missing]


def _table(value: Any, where: str) -> Mapping[str, Any]:
    if not isinstance(value, Mapping) or not all(isinstance(key, str) for key in value):
        raise _wrong(where, "a table of keys and values", value)
    return value


def _wrong(where: str, wanted: str, value: Any) -> SceneError:
    return SceneError(f"{where} must be {wanted}, not {value!r:.80}.")
