"""What passes between an agent and an episode, and the check of a call's arguments."""

import dataclasses
import json
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from scout_gym.errors import did_you_mean
from scout_gym.task.tools import TOOL_NAMES, TOOLS, Schema
from scout_gym.world.arrays import Image
from scout_gym.world.limits import MAX_ARGUMENT_BYTES

Json = dict[str, Any]


@dataclasses.dataclass(frozen=True, slots=True)
class ToolCall:
    """A request to run a tool. Nothing is checked until it runs."""

    name: str
    arguments: Any = dataclasses.field(default_factory=dict)


@dataclasses.dataclass(frozen=True, slots=True)
class ToolResult:
    """`data` is ready for JSON, and is `{"error": "..."}` for a refusal. Captures add an RGB `image`."""

    data: Json
    image: Image | None = None

    @property
    def refused(self) -> bool:
        """Whether the call was refused, and so changed nothing."""
        return "error" in self.data


class Refusal(Exception):
    """Raised by a tool before it changes anything. The agent gets the message as a result."""


def refusal(message: str) -> ToolResult:
    return ToolResult({"error": message})


def brief(value: Any) -> str:
    """An agent's value, short enough to quote in a message."""
    if isinstance(value, str):
        return repr(value if len(value) <= 80 else value[:77] + "...")
    if isinstance(value, bool) or value is None:
        return {True: "true", False: "false", None: "null"}[value]
    if isinstance(value, int) and abs(value) > 1e30:
        return "a huge integer"
    if isinstance(value, int | float):
        return str(value)
    return "an object" if isinstance(value, dict) else f"a {type(value).__name__}"


def frame_name(number: int) -> str:
    return f"frame_{number:04d}.png"


# Checking a call against its tool's schema, with messages that a model can act on. The schemas use four
# types, so each is compiled to closures: a general validator would cost more than the rest of a step.
# NumPy numbers and arrays, and tuples, are accepted from scripts.

_Check = Callable[[Any, str], Any]
"""(value, where it stands) -> the value in plain Python types. Raises Refusal."""

_TOO_LARGE = (
    f"The arguments are over {MAX_ARGUMENT_BYTES:,} bytes, the limit for one call. Send less at once."
)
_MAX_ITEMS = MAX_ARGUMENT_BYTES // len('{"id":"","xyz_m":[0,0,0]}')
_PLAIN_LENGTH = 200  # So many entries, with strings so long and at 12 bytes a character, are half the limit.


def _number(value: Any, where: str) -> float:
    number = value
    if type(value) is not float:
        usable = isinstance(value, int | float | np.integer | np.floating) and not isinstance(value, bool)
        try:
            number = float(value) if usable else math.nan
        except OverflowError:
            number = math.inf
    if not math.isfinite(number):
        raise Refusal(f"{where} must be a finite number, not {brief(value)}.")
    return number


def _string(value: Any, where: str) -> str:
    if not isinstance(value, str):
        raise Refusal(f"{where} must be a string, not {brief(value)}.")
    return str(value)


def _array(schema: Schema) -> _Check:
    item, fewest, most = _compile(schema["items"]), schema.get("minItems", 0), schema.get("maxItems")

    def check(value: Any, where: str) -> list[Any]:
        if isinstance(value, np.ndarray):
            value = value.tolist()
        if not isinstance(value, list | tuple):
            raise Refusal(f"{where} must be a list, not {brief(value)}.")
        if most is not None and not fewest <= len(value) <= most:
            wanted = fewest if fewest == most else f"{fewest} to {most}"
            raise Refusal(f"{where} must have {wanted} items, not {len(value)}.")
        if len(value) > _MAX_ITEMS:
            raise Refusal(_TOO_LARGE)
        return [item(entry, f"{where}[{index}]") for index, entry in enumerate(value)]

    return check


def _object(schema: Schema) -> _Check:
    fields = {key: _compile(field) for key, field in schema["properties"].items()}
    wanted = f"exactly {', '.join(fields)}" if fields else "no keys"

    def check(value: Any, where: str) -> Json:
        if not isinstance(value, dict):
            raise Refusal(f"{where} must be an object with {wanted}, not {brief(value)}.")
        if value.keys() != fields.keys():
            faults = [f"{key} is missing" for key in fields if key not in value]
            faults += [f"{brief(key)} is unknown" for key in list(value)[:20] if key not in fields]
            raise Refusal(f"{where} must have {wanted}: {', '.join(faults)}.")
        return {key: field(value[key], f"{where}.{key}") for key, field in fields.items()}

    return check


def _compile(schema: Schema) -> _Check:
    if schema["type"] in ("number", "string"):
        return _number if schema["type"] == "number" else _string
    return _array(schema) if schema["type"] == "array" else _object(schema)


def _is_plain(schema: Schema) -> Callable[[Any], bool]:
    """A quick test that a value is valid as it stands, and far below the size limit. Most are."""
    if schema["type"] == "number":
        return lambda value: type(value) is float and value - value == 0
    if schema["type"] == "string":
        return lambda value: type(value) is str and len(value) <= _PLAIN_LENGTH
    if schema["type"] == "array":
        item, fewest = _is_plain(schema["items"]), schema.get("minItems", 0)
        most = min(schema.get("maxItems", _PLAIN_LENGTH), _PLAIN_LENGTH)
        return lambda value: type(value) is list and fewest <= len(value) <= most and all(map(item, value))
    keys = list(schema["properties"])
    fields = [(key, _is_plain(field)) for key, field in schema["properties"].items()]

    def test(value: Any) -> bool:
        if type(value) is not dict or list(value) != keys:
            return False
        for key, field in fields:  # noqa: SIM110 (a generator would double the cost)
            if not field(value[key]):
                return False
        return True

    return test


_PLAIN = {tool.name: _is_plain(tool.parameters) for tool in TOOLS}
_CHECKS = {tool.name: _compile(tool.parameters) for tool in TOOLS}
_UNBOUNDED = ("triangulate_observations", "submit_positions")


def checked_arguments(name: Any, arguments: Any) -> Json:
    """The arguments in plain Python types and in the schema's order, or Refusal. They may not be a copy."""
    check = _CHECKS.get(name) if isinstance(name, str) else None
    if check is None:
        hint = did_you_mean(name, TOOL_NAMES) if isinstance(name, str) else ""
        raise Refusal(f"There is no tool {brief(name)}.{hint} The tools are {', '.join(TOOL_NAMES)}.")
    if _PLAIN[name](arguments):
        return arguments
    checked = check(arguments, "arguments")
    if name in _UNBOUNDED and len(json.dumps(checked, separators=(",", ":"))) > MAX_ARGUMENT_BYTES:
        raise Refusal(_TOO_LARGE)
    return checked
