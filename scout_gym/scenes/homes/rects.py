"""Rectangles on the floor, and the four frames that a room's walls give.

A model's front faces -Y. *Frame q* is the world turned by q quarter turns, so that a thing with a yaw of
90 q degrees faces -Y in it and *wall q* is behind it, at the rectangle's largest y. Walls 0 to 3 are thus
north (+Y), west, south and east, and code written for one wall serves all four.
"""

import math
from collections.abc import Iterable, Sequence

Rect = tuple[float, float, float, float]  # x0, y0, x1, y1
Span = tuple[float, float]


def point_to_world(frame: int, x: float, y: float) -> tuple[float, float]:
    return ((x, y), (-y, x), (-x, -y), (y, -x))[frame]


def in_all_frames(rect: Sequence[float]) -> tuple[Rect, Rect, Rect, Rect]:
    """A world rectangle as frames 0 to 3 have it."""
    x0, y0, x1, y1 = rect
    return (x0, y0, x1, y1), (y0, -x1, y1, -x0), (-x1, -y1, -x0, -y0), (-y1, x0, -y0, x1)


def to_frame(frame: int, rect: Sequence[float]) -> Rect:
    return in_all_frames(rect)[frame]


def to_world(frame: int, rect: Sequence[float]) -> Rect:
    return in_all_frames(rect)[-frame]


def centred(x: float, y: float, width: float, depth: float) -> Rect:
    return x - width / 2, y - depth / 2, x + width / 2, y + depth / 2


def middle(rect: Sequence[float]) -> tuple[float, float]:
    return (rect[0] + rect[2]) / 2, (rect[1] + rect[3]) / 2


def grown(rect: Rect, margin: float) -> Rect:
    return rect[0] - margin, rect[1] - margin, rect[2] + margin, rect[3] + margin


def outline(rects: Iterable[Sequence[float]]) -> Rect:
    """The smallest rectangle that holds them all."""
    x0, y0, x1, y1 = zip(*rects, strict=True)
    return min(x0), min(y0), max(x1), max(y1)


def overlap(a: Rect, b: Rect) -> bool:
    """Whether two rectangles share more than an edge."""
    return a[0] < b[2] - 1e-6 and b[0] < a[2] - 1e-6 and a[1] < b[3] - 1e-6 and b[1] < a[3] - 1e-6


def cos_sin(angle_deg: float) -> tuple[float, float]:
    """Rounded, so that quarter turns are exact and the last bit of a platform's sine does not matter."""
    angle = math.radians(angle_deg)
    return round(math.cos(angle), 9) + 0.0, round(math.sin(angle), 9) + 0.0


def turned_size(width: float, depth: float, angle_deg: float) -> tuple[float, float]:
    """The sides of the upright rectangle around a turned one."""
    if not angle_deg:
        return width, depth
    cos, sin = map(abs, cos_sin(angle_deg))
    return width * cos + depth * sin, width * sin + depth * cos


def gaps(whole: Span, taken: Iterable[Span], least: float) -> list[Span]:
    """The parts of `whole`, at least `least` long, that `taken` leaves."""
    start, end = whole
    found = []
    for low, high in [*sorted(taken), (end, end)]:
        if min(low, end) - start >= least:
            found.append((start, min(low, end)))
        start = max(start, high)
    return found
