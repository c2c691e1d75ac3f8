"""The ten tools as transformers reads them from a function: its signature and its docstring.

Type hints cannot say what an object in a list holds, so the description does.
"""

import inspect
from collections.abc import Callable
from typing import Any

from scout_gym.task.calls import Json
from scout_gym.task.tools import TOOLS, Tool

_HINTS = {"number": float, "string": str, "array": list[dict]}  # type: ignore[type-arg]
_PIXEL_XY = "Two numbers: the point in that frame, in the units that the task gives."


def describe(function: Callable[..., Any], tool: Tool) -> None:
    """Give a method the tool's name, signature and docstring."""
    fields = tool.parameters["properties"]
    hints = {key: _HINTS[field["type"]] for key, field in fields.items()}
    kind = inspect.Parameter.KEYWORD_ONLY
    parameters = [inspect.Parameter(key, kind, annotation=hint) for key, hint in hints.items()]
    receiver = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
    lines = [f"    {key}: {_description(field)}" for key, field in fields.items()]
    function.__name__ = function.__qualname__ = tool.name
    function.__doc__ = "\n".join([tool.description, *(["", "Args:", *lines] if lines else [])])
    function.__annotations__ = hints
    function.__signature__ = inspect.Signature([receiver, *parameters])  # type: ignore[attr-defined]


def chat_tools() -> list[Json]:
    """What a chat template is given for those methods, in the order in which TRL finds them."""
    return [{"type": "function", "function": _function(tool)} for tool in sorted(TOOLS, key=lambda t: t.name)]


def _function(tool: Tool) -> Json:
    properties = {
        key: {
            "type": field["type"],
            **({"items": {"type": "object"}} if "items" in field else {}),
            "description": _description(field),
        }
        for key, field in tool.parameters["properties"].items()
    }
    required = {"required": list(properties)} if properties else {}
    parameters = {"type": "object", "properties": properties, **required}
    return {"name": tool.name, "description": tool.description, "parameters": parameters}


def _description(field: Json) -> str:
    if "items" not in field:
        return field["description"]
    keys = [
        f'"{key}" is {_lowered(_PIXEL_XY if key == "pixel_xy" else inner["description"])}'
        for key, inner in field["items"]["properties"].items()
    ]
    count = f"{field['minItems']} to {field['maxItems']} objects" if "maxItems" in field else "Objects"
    return f"{count}, each with two keys. {' '.join(keys)}"


def _lowered(sentence: str) -> str:
    return sentence[0].lower() + sentence[1:]
