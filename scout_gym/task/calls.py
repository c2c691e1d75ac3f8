"""What passes between an agent and an episode."""

from dataclasses import dataclass, field
from typing import Any

from scout_gym.world.arrays import Image

Json = dict[str, Any]


@dataclass(frozen=True, slots=True)
class ToolCall:
    """A request to run a tool. Nothing is checked until it runs."""

    name: str
    arguments: Any = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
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
