"""Three small requests that show whether a model can take the task, and what a run would cost."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from scout_gym.agents.vlm.conversation import picture_of
from scout_gym.agents.vlm.settings import PUBLISHED_IMAGE_PX, ModelSettings
from scout_gym.providers.client import Client
from scout_gym.providers.costs import PriceFn
from scout_gym.providers.messages import Picture, Reply, Request, ToolAnswer, Usage, UserMessage
from scout_gym.task.dialogue import CONVENTIONS, call_of, decoded, describe, is_point, to_pixels
from scout_gym.task.parsing import calls_in_text
from scout_gym.task.prompt import Briefing
from scout_gym.task.tools import TOOL_NAMES, Tool
from scout_gym.world.camera import Intrinsics

_COLOURS = {"green": (0, 170, 0), "red": (220, 0, 0), "blue": (0, 0, 220), "yellow": (240, 220, 0)}
_DISCS = (("green", 0.5, 0.5), ("red", 0.8, 0.25), ("blue", 0.2, 0.85))
"""Placed so that no convention's answer is near another's."""
_RADIUS, _TOLERANCE = 0.07, 0.1  # Of the frame's shorter side.

_TEST_FIRST = "Before the task comes a short test. Do not begin the task yet: do only what each message asks."

_LISTING_TOKENS, _RESULT_TOKENS, _LEAST_REPLY_TOKENS = 1000, 400, 500
"""Assumed for the estimate: the list of entities, and each turn's results and reply."""


class Estimate(NamedTuple):
    """For a task that uses every turn, and takes a photo in each."""

    input_tokens: int
    output_tokens: int
    cached_usd: float | None
    uncached_usd: float | None


@dataclass
class Findings:
    """None stands for what the replies did not show either way."""

    sees_images: bool | None = None
    calls_tools: bool = False
    pointed: bool = False
    points_in: str | None = None
    """The convention that fits its answers; `image pixels` for those of the published protocol's image."""
    pointing_error_px: float | None = None
    replies: list[Reply] = field(default_factory=list)


def check_model(
    client: Client,
    settings: ModelSettings,
    briefing: Briefing,
    size: Intrinsics,
    max_turns: int,
    note: Callable[[str], None],
) -> Findings:
    """One conversation with the run's own prompt and tools, so that the provider sees what a run sends."""
    pointer = _pointer(describe(settings.coordinates, size))
    system = f"{briefing.prompt(size, max_turns, [pointer])}\n\n{_TEST_FIRST}"
    tools = [*briefing.tools(size), pointer] if briefing.tool_mode == "native" else []
    findings = Findings()
    history: list[UserMessage | Reply] = []
    points: list[tuple[Any, tuple[float, float]]] = []

    for number, (colour, x, y) in enumerate(_DISCS):
        note(
            f"Request {number + 1} of {len(_DISCS)}: {'pointing at a disc' if number else 'naming a colour'}."
        )
        question = (
            f"Call {pointer.name} with the centre of the disc in this picture."
            if number
            else "This is a short test, not the task. Call no tool: name the colour of the disc, in one word."
        )
        earlier = findings.replies[-1].calls if findings.replies else []
        answers = [ToolAnswer(call.id, call.name, '{"noted":true}') for call in earlier]
        history.append(UserMessage([question, _disc(settings, size, colour, x, y)], answers))
        reply = client.ask(Request(system, list(history), tools, seed=0 if settings.takes_seed else None))
        history.append(reply)
        findings.replies.append(reply)

        calls = (
            [call_of(call.name, call.arguments) for call in reply.calls]
            if tools
            else calls_in_text(reply.text)
        )
        calls = [call for call in calls if isinstance(call.arguments, dict)]
        findings.calls_tools |= any(call.name in (*TOOL_NAMES, pointer.name) for call in calls)
        if not number:
            named = [name for name in _COLOURS if name in reply.text.lower()]
            if named or (reply.text.strip() and not calls and reply.stop == "end"):
                findings.sees_images = named == [colour]
            continue
        given = (
            decoded(call, pointer.parameters).arguments.get("pixel_xy")
            for call in calls
            if call.name == pointer.name
        )
        if point := next(filter(is_point, given), None):
            points.append((point, (x * size.width, y * size.height)))

    findings.pointed = bool(points)
    if points:
        errors_px = {
            units: max(math.dist(to_pixels(point, units, size), true) for point, true in points)
            for units in (settings.coordinates, *CONVENTIONS)  # The first wins a tie.
        }
        if settings.protocol == "published":
            scale = size.width / PUBLISHED_IMAGE_PX
            errors_px["image pixels"] = max(math.dist(np.multiply(p, scale), true) for p, true in points)
        best = min(errors_px, key=errors_px.__getitem__)
        if errors_px[best] <= _TOLERANCE * min(size.width, size.height):
            findings.points_in, findings.pointing_error_px = best, errors_px[best]
            findings.sees_images = len(points) > 1 or findings.sees_images
    return findings


def estimate_task(
    findings: Findings, price: PriceFn | None, max_turns: int, keep_images: int | None
) -> Estimate | None:
    """From the tokens that the check's prompt and pictures took. None if the server counts no tokens."""
    first, second = (reply.usage.input_tokens for reply in findings.replies[:2])
    if not first:
        return None
    reply_tokens = max(_LEAST_REPLY_TOKENS, *(reply.usage.output_tokens for reply in findings.replies))
    photo, words, more_photos = (
        max(second - first, 0),
        _RESULT_TOKENS + reply_tokens,
        (keep_images or max_turns) - 1,
    )
    later = (_LISTING_TOKENS + turn * words + min(turn, more_photos) * photo for turn in range(1, max_turns))
    prompts = [first, *(first + added for added in later)]
    plain = [Usage(input_tokens=prompt, output_tokens=reply_tokens) for prompt in prompts]
    cached = [
        usage.model_copy(update={"cache_read_tokens": seen, "cache_write_tokens": usage.input_tokens - seen})
        for usage, seen in zip(plain, [0, *prompts], strict=False)
    ]
    # A window changes the history on each turn, so most of it misses the cache.
    costs = (
        sum(map(price, usages)) if price else None for usages in (plain if keep_images else cached, plain)
    )
    return Estimate(sum(prompts), reply_tokens * max_turns, *costs)


def _pointer(units: str) -> Tool:
    point = {"type": "array", "items": {"type": "number"}, "minItems": 2, "maxItems": 2, "description": units}
    schema = {"type": "object", "properties": {"pixel_xy": point}, "required": ["pixel_xy"]}
    return Tool("report_point", "Report a point in the latest picture.", schema)


def _disc(settings: ModelSettings, size: Intrinsics, colour: str, x: float, y: float) -> Picture:
    rows, columns = np.mgrid[: size.height, : size.width] + 0.5
    inside = np.hypot(columns - x * size.width, rows - y * size.height) < _RADIUS * min(
        size.width, size.height
    )
    return picture_of(np.where(inside[..., None], _COLOURS[colour], 235).astype(np.uint8), settings.protocol)
