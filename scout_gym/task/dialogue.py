"""An episode as a model meets it: a prompt, then text and images in answer to each reply."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from scout_gym.errors import ScoutError
from scout_gym.task import prompt
from scout_gym.task.calls import Json, ToolCall, ToolResult, frame_name
from scout_gym.task.coordinates import check_convention, in_frame_pixels
from scout_gym.task.parsing import Unreadable
from scout_gym.task.tools import TOOL_NAMES, Tool
from scout_gym.task.turns import Turns
from scout_gym.world.arrays import Image
from scout_gym.world.camera import Intrinsics

TOOL_MODES = ("native", "text")
_DECIMALS = 4  # A tenth of a millimetre. More digits only cost tokens, on every later turn.


@dataclass(frozen=True)
class Briefing:
    """How the task is put to a model."""

    coordinates: str = "pixels"
    tool_mode: str = "native"
    task: str | None = None
    """A user's own prompt."""

    def __post_init__(self) -> None:
        check_convention(self.coordinates)
        if self.tool_mode not in TOOL_MODES:
            raise ScoutError(f"The tool mode must be native or text, not {self.tool_mode!r}.")
        if self.task is not None and not (isinstance(self.task, str) and self.task.strip()):
            raise ScoutError("The prompt is empty. Give it some text, or leave it out to use the default.")

    def tools(self, size: Intrinsics) -> list[Tool]:
        return prompt.tools_for_model(self.coordinates, size)

    def prompt(self, size: Intrinsics, max_turns: int | None, extra_tools: Sequence[Tool] = ()) -> str:
        text = prompt.instructions(self.task, self.coordinates, size, max_turns)
        if self.tool_mode == "native":
            return text
        return f"{text}\n\n{prompt.text_tool_guide([*self.tools(size), *extra_tools])}"


class Room(NamedTuple):
    """How many frames a conversation can hold, frame 0 among them, and what sets that limit."""

    frames: int
    why: str


class Feedback(NamedTuple):
    calls: list[ToolCall]
    results: list[ToolResult]
    frames: dict[str, Image]
    notice: str

    def result_texts(self) -> list[str]:
        """One for each call, for a provider's tool messages."""
        return [as_text(result.data) for result in self.results]

    def transcript(self) -> str:
        """All the results, for a model that calls tools in plain text."""
        names = [call.name if call.name in TOOL_NAMES else "unknown" for call in self.calls]
        pairs = zip(names, self.result_texts(), strict=True)
        return "\n".join(f"<tool_response>{name}: {text}</tool_response>" for name, text in pairs)


def as_text(data: Json) -> str:
    # A refusal may quote the model, and a quoted tag must not pass for an image placeholder.
    return json.dumps(_rounded(data), separators=(",", ":")).replace("<", "\\u003c")


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    return round(value, _DECIMALS) + 0.0 if isinstance(value, float) else value


def opening(turns: Turns) -> str:
    """The text that goes with frame 0."""
    start = f"The task begins. {frame_name(0)} was taken from this pose: {as_text(turns.episode.start_pose)}"
    return "\n".join([start, *turns.episode.conditions.notices()])


def respond(turns: Turns, calls: Sequence[ToolCall], coordinates: str, room: Room | None = None) -> Feedback:
    """Play one reply. Its calls reach the episode, and so the trace, in frame pixels."""
    episode = turns.episode
    prepared = [_prepared(call, coordinates, episode.intrinsics) for call in calls]

    def veto(index: int) -> str | None:
        call, objection = prepared[index]
        if episode.finished:
            return None
        if room and call.name == "capture_image" and len(episode.frames) >= room.frames:
            return f"No more photos: {room.why}. Work from the frames that you have, and submit."
        return objection

    played = [call for call, _ in prepared]
    results, notice = turns.take(played, veto)
    frames = {result.data["frame"]: result.image for result in results if result.image is not None}
    return Feedback(played, results, frames, notice)


def _prepared(call: ToolCall, coordinates: str, size: Intrinsics) -> tuple[ToolCall, str | None]:
    if isinstance(call.arguments, Unreadable):
        objection = f"That call is not valid JSON ({call.arguments.fault}), so it did not run. Send it again."
        return ToolCall(call.name, call.arguments.text), objection
    return in_frame_pixels(call, coordinates, size)
