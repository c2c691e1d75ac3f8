"""What a model is told: the task, the tools, and how to call them in plain text."""

import copy
import json
from collections.abc import Sequence
from dataclasses import dataclass

from scout_gym.errors import ScoutError
from scout_gym.task.dialogue import check_convention, describe
from scout_gym.task.tools import TOOLS, Tool
from scout_gym.task.turns import MAX_IDLE_TURNS
from scout_gym.world.camera import Intrinsics

TOOL_MODES = ("native", "text")

PROMPT_VERSION = 2
"""Runs record it, and go on with the one that they began with. It also covers how replies are read.

Version 1 is the same for both protocols, gives neither the boxes' axes nor the tilt, and reads only JSON.
"""

_TASK = """\
You control a camera that flies freely through a home. Your job is to locate a list of objects: for each, \
submit the 3D centre of its bounding box.{boxes} The score is the overlap between each object's true box and \
the same box moved to your position, averaged over all the objects. {guessing} Objects of one group are \
matched to your positions in any order.

All positions are in metres, in the task frame: the start camera's own frame, with +x forward, +y left and \
+z up from the camera. That camera may look downwards, so +z need not be the vertical. The frame stays \
fixed when you move.

Photos have no depth. To locate an object, photograph it from two or more places that are well apart, find \
the same physical point in each frame, and pass those to triangulate_observations. A point on the surface \
is not the centre, so allow for the object's size. The camera passes through walls and furniture. No tool \
tells you whether a position is right.

Begin with list_entities. Submit positions as you go, since only what is submitted counts, and call \
finish_mapping at the end."""
_BOXES = (
    " That box is the tightest one around the object whose sides follow the world's axes: one is the "
    "vertical, and the other two usually run along the walls. It does not turn with the object or with the "
    "task frame."
)
_GUESS = "An object that you leave out scores zero, so a rough position is better than none."
_DO_NOT_GUESS = (
    "Submit only what your photos support. Leave out an object that you have not seen: do not guess."
)

_TEXT_CALLS = """\
To call a tool, write its name and arguments as JSON between tags, one pair of tags a call:
<tool_call>{"name": "list_entities", "arguments": {}}</tool_call>
Then stop: the results come in the next message. The tools, with JSON schemas of their arguments:"""


@dataclass(frozen=True)
class Briefing:
    """How the task is put to a model."""

    coordinates: str = "pixels"
    tool_mode: str = "native"
    task: str | None = None
    """A user's own prompt."""
    published: bool = False
    keep_images: int | None = None
    version: int = PROMPT_VERSION

    def __post_init__(self) -> None:
        check_convention(self.coordinates)
        if self.tool_mode not in TOOL_MODES:
            raise ScoutError(f"The tool mode must be native or text, not {self.tool_mode!r}.")
        if self.task is not None and not (isinstance(self.task, str) and self.task.strip()):
            raise ScoutError("The prompt is empty. Give it some text, or leave it out to use the default.")

    def tools(self, size: Intrinsics) -> list[Tool]:
        return tools_for_model(self.coordinates, size)

    def prompt(self, size: Intrinsics, max_turns: int | None, extra_tools: Sequence[Tool] = ()) -> str:
        """The facts that follow from the settings are added to a user's own `task` too."""
        task = _our_task(self.version, self.published) if self.task is None else self.task.strip()
        budget = f"You have {max_turns} turns. " if max_turns else ""
        lines = [
            f"{task}\n",
            f"{budget}A turn is one reply, with any number of tool calls, which run in order. "
            f"{MAX_IDLE_TURNS} replies in a row without a call end the task.",
            f"Give every pixel_xy as {describe(self.coordinates, size)}",
        ]
        if self.keep_images:
            lines.append(
                f"You are shown only your newest photos, at most {self.keep_images}. Older frames still "
                "work by name in triangulate_observations, so write down the pixels that you need while "
                "you see them."
            )
        if self.tool_mode == "text":
            lines += ["", text_tool_guide([*self.tools(size), *extra_tools])]
        return "\n".join(lines)


def tools_for_model(coordinates: str, size: Intrinsics) -> list[Tool]:
    """The ten tools, with `pixel_xy` described in the units that the model is to use."""
    tools = copy.deepcopy(list(TOOLS))
    for tool in tools:
        if observations := tool.parameters["properties"].get("observations"):
            observations["items"]["properties"]["pixel_xy"]["description"] = describe(coordinates, size)
    return tools


def _our_task(version: int, published: bool = False) -> str:
    """The published protocol gives the original's advice against guessing, and none of our hints."""
    published = published and version > 1
    boxes = _BOXES if version > 1 and not published else ""
    return _TASK.format(boxes=boxes, guessing=_DO_NOT_GUESS if published else _GUESS)


def instructions_by_call(
    coordinates: str, size: Intrinsics, max_turns: int | None, version: int = PROMPT_VERSION
) -> str:
    """For a harness that hands over calls one at a time, and does not say where a reply ends."""
    budget = f"You have {max_turns} turns, and each tool call uses one.\n" if max_turns else ""
    return f"{_our_task(version)}\n\n{budget}Give every pixel_xy as {describe(coordinates, size)}"


def text_tool_guide(tools: Sequence[Tool]) -> str:
    """For a model or a server without tool calling."""
    lines = [
        f"- {tool.name}: {tool.description} "
        + (json.dumps(tool.parameters) if tool.parameters["properties"] else "No arguments.")
        for tool in tools
    ]
    return "\n".join([_TEXT_CALLS, *lines])
