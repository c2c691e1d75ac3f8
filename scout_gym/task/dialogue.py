"""An episode as a model meets it: its calls go in, in its own units, and text and images come back."""

import json
import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from scout_gym.errors import ScoutError
from scout_gym.task.calls import Json, ToolCall, ToolResult, frame_name
from scout_gym.task.tools import TOOL_NAMES, TOOLS, Schema
from scout_gym.task.turns import Turns
from scout_gym.world.arrays import Image
from scout_gym.world.camera import Intrinsics

SCALE = 1000

CONVENTIONS = {
    "pixels": "[u, v]: pixels right and down from the top-left corner of the {width}x{height} frame.",
    "xy1000": "[x, y], each from 0 to 1000: x from the left edge to the right, y from the top to the bottom.",
    "yx1000": "[y, x], each from 0 to 1000: y from the top edge to the bottom, x from the left to the right.",
}
NO_MORE_PHOTOS = "No more photos"
_MOST_REPEATS = 3  # A model may ask for its pose a few times in a turn. More is a loop.
_SCHEMAS = {tool.name: tool.parameters for tool in TOOLS}
_DECIMALS = 4  # A tenth of a millimetre. More digits only cost tokens, on every later turn.


@dataclass(frozen=True)
class Unreadable:
    """Stands for the arguments of a call that is not valid JSON."""

    text: str
    fault: str


def call_of(name: Any, arguments: Any) -> ToolCall:
    """A native call, whose arguments may still be JSON text."""
    if isinstance(arguments, str):
        try:
            arguments = json.loads(arguments.strip() or "{}")
        except (ValueError, RecursionError) as cause:
            arguments = Unreadable(arguments, json_fault(cause))
    return ToolCall(name, {} if arguments is None else arguments)


def json_fault(cause: Exception) -> str:
    return cause.msg if isinstance(cause, json.JSONDecodeError) else "a value is too large or too deep"


class FrameLimit(NamedTuple):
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

    def short_texts(self) -> list[str | None]:
        """As `result_texts`, but None for a result that a runaway reply has had several times already."""
        seen = Counter[str]()
        texts: list[str | None] = []
        for text in self.result_texts():
            seen[text] += 1
            texts.append(text if seen[text] <= _MOST_REPEATS else None)
        return texts

    def transcript(self) -> str:
        """All the results, for a model that calls tools in plain text."""
        names = [call.name if call.name in TOOL_NAMES else "unknown" for call in self.calls]
        pairs = zip(names, self.short_texts(), strict=True)
        lines = [f"<tool_response>{name}: {text}</tool_response>" for name, text in pairs if text]
        repeats = len(names) - len(lines)
        return "\n".join([*lines, *[f"{repeats} more results repeat those above."] * bool(repeats)])


def as_text(data: Json) -> str:
    # A refusal may quote the model, and a quoted tag must not pass for an image placeholder.
    return json.dumps(_rounded(data), separators=(",", ":")).replace("<", "\\u003c")


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    return round(value, _DECIMALS) + 0.0 if isinstance(value, float) else value


def opening(turns: Turns, tilt: bool = True) -> str:
    """The text that goes with frame 0. Two moves would show a model the `tilt`, so it reveals nothing."""
    episode = turns.episode
    lines = [f"The task begins. {frame_name(0)} was taken from this pose: {as_text(episode.start_pose)}"]
    if tilt:
        pitch_deg = episode.scene.camera_start.pitch_deg
        up = [
            round(n, 3) + 0.0
            for n in (math.sin(math.radians(pitch_deg)), 0, math.cos(math.radians(pitch_deg)))
        ]
        lines.append(
            f"The task frame is tilted: its +x points {abs(pitch_deg):.4g} degrees "
            f"{'below' if pitch_deg < 0 else 'above'} level, so straight up is {up} in it."
            if pitch_deg
            else "The task frame is level: its +z is straight up."
        )
    return "\n".join([*lines, *episode.conditions.notices()])


def respond(
    turns: Turns,
    calls: Sequence[ToolCall],
    coordinates: str,
    limit: FrameLimit | None = None,
    lenient: bool = True,
) -> Feedback:
    """Play one reply. Its calls reach the episode, and so the trace, in frame pixels.

    If `lenient`, a list or a number that comes as JSON text is decoded: some servers send them so.
    """
    episode = turns.episode
    prepared = [
        _prepared(decoded(call) if lenient else call, coordinates, episode.intrinsics) for call in calls
    ]

    def veto(index: int) -> str | None:
        call, objection = prepared[index]
        if episode.finished:
            return None
        if limit and call.name == "capture_image" and len(episode.frames) >= limit.frames:
            return f"{NO_MORE_PHOTOS}: {limit.why}. Work from the frames that you have, and submit."
        return objection

    played = [call for call, _ in prepared]
    results, notice = turns.take(played, veto)
    frames = {result.data["frame"]: result.image for result in results if result.image is not None}
    return Feedback(played, results, frames, notice)


def decoded(call: ToolCall, schema: Schema | None = None) -> ToolCall:
    """The call with JSON text decoded wherever its tool's `schema` wants something else than text."""
    schema = schema or (_SCHEMAS.get(call.name) if isinstance(call.name, str) else None)
    return ToolCall(call.name, _decoded(call.arguments, schema)) if schema else call


def _decoded(value: Any, schema: Schema) -> Any:
    if isinstance(value, str) and schema["type"] != "string":
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if isinstance(value, list) and "items" in schema:
        return [_decoded(item, schema["items"]) for item in value]
    if isinstance(value, dict) and (known := schema.get("properties")):
        return {key: _decoded(item, known[key]) if key in known else item for key, item in value.items()}
    return value


def _prepared(call: ToolCall, coordinates: str, size: Intrinsics) -> tuple[ToolCall, str | None]:
    if isinstance(call.arguments, Unreadable):
        objection = f"That call is not valid JSON ({call.arguments.fault}), so it did not run. Send it again."
        return ToolCall(call.name, call.arguments.text), objection
    return _in_frame_pixels(call, coordinates, size)


# The units in which a model points. They are converted here, so the rest knows only frame pixels.


def check_convention(name: Any) -> None:
    if name not in tuple(CONVENTIONS):
        raise ScoutError(f"The coordinates must be one of {', '.join(CONVENTIONS)}; not {name!r}.")


def describe(convention: str, size: Intrinsics) -> str:
    return CONVENTIONS[convention].format(width=size.width, height=size.height)


def is_point(value: Any) -> bool:
    return (
        isinstance(value, list | tuple)
        and len(value) == 2
        and all(isinstance(n, int | float) and not isinstance(n, bool) and abs(n) < 1e300 for n in value)
    )


def to_pixels(point: Any, convention: str, size: Intrinsics) -> list[float]:
    if convention == "pixels":
        return list(point)
    x, y = point if convention == "xy1000" else reversed(point)
    # 1000 is a legal answer, but the far edge itself is outside the frame.
    return [
        math.nextafter(side, 0) if n == SCALE else n * side / SCALE
        for n, side in ((x, size.width), (y, size.height))
    ]


def from_pixels(pixel_xy: Any, convention: str, size: Intrinsics) -> list[float]:
    if convention == "pixels":
        return list(pixel_xy)
    x, y = pixel_xy[0] * SCALE / size.width, pixel_xy[1] * SCALE / size.height
    return [x, y] if convention == "xy1000" else [y, x]


def _in_frame_pixels(call: ToolCall, convention: str, size: Intrinsics) -> tuple[ToolCall, str | None]:
    """The call with its points converted, and an objection in the model's own units if one is outside.

    Whatever is malformed is left as it is, for the episode to refuse.
    """
    observations = call.arguments.get("observations") if isinstance(call.arguments, dict) else None
    if convention == "pixels" or not isinstance(observations, list | tuple):
        return call, None
    converted, objection = [], None
    for entry in observations:
        point = entry.get("pixel_xy") if isinstance(entry, dict) else None
        point = point.tolist() if hasattr(point, "tolist") else point  # type: ignore[union-attr]
        if point is not None and is_point(point):
            if not all(0 <= n <= SCALE for n in point):
                objection = f"{list(point)} is outside the frame. pixel_xy is {describe(convention, size)}"
            entry = entry | {"pixel_xy": to_pixels(point, convention, size)}
        converted.append(entry)
    return ToolCall(call.name, call.arguments | {"observations": converted}), objection
