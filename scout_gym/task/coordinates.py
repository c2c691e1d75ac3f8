"""The units in which a model points. They are converted here, so the rest knows only frame pixels."""

import math
from typing import Any

from scout_gym.errors import ScoutError
from scout_gym.task.calls import ToolCall
from scout_gym.world.camera import Intrinsics

SCALE = 1000

CONVENTIONS = {
    "pixels": "[u, v]: pixels right and down from the top-left corner of the {width}x{height} frame.",
    "xy1000": "[x, y], each from 0 to 1000: x from the left edge to the right, y from the top to the bottom.",
    "yx1000": "[y, x], each from 0 to 1000: y from the top edge to the bottom, x from the left to the right.",
}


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


def in_frame_pixels(call: ToolCall, convention: str, size: Intrinsics) -> tuple[ToolCall, str | None]:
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
