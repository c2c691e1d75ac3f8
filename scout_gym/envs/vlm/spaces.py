"""Spaces for a model's text, which Gymnasium's `Text` would hold to a fixed alphabet and length."""

from collections.abc import Mapping
from typing import Any

from gymnasium import spaces

from scout_gym.task.calls import ToolCall

_SAMPLE_LENGTH = 64


class AnyText(spaces.Text):
    """Every string. Samples are short."""

    def __init__(self) -> None:
        super().__init__(_SAMPLE_LENGTH, min_length=0)

    def contains(self, x: Any) -> bool:
        return isinstance(x, str)

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


class AnyReply(AnyText):
    """A model's text, or its tool calls."""

    def contains(self, x: Any) -> bool:
        return x is None or isinstance(x, str | ToolCall | Mapping | list | tuple) or hasattr(x, "model_dump")
