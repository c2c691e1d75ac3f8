"""Where on a picture each answer is marked. Instructions, parsers and the reference drawer share these."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

Layout = Literal["corners", "slots"]
MOST_CHOICES = {"corners": 4, "slots": 16}
_STRIP = 0.18  # The height of the row of slots, as a share of the picture.


class Zone(NamedTuple):
    name: str
    box: Sequence[float]
    """Left, top, right and bottom, in fractions of the picture."""


DIRECTIONS = {
    direction: Zone(place, (column / 3, row / 3, (column + 1) / 3, (row + 1) / 3))
    for direction, place, row, column in (
        ("front", "bottom centre", 2, 1),
        ("front-left", "bottom left", 2, 0),
        ("left", "middle left", 1, 0),
        ("back-left", "top left", 0, 0),
        ("back", "top centre", 0, 1),
        ("back-right", "top right", 0, 2),
        ("right", "middle right", 1, 2),
        ("front-right", "bottom right", 2, 2),
    )
}


def zones_of(layout: Layout, count: int) -> list[Zone]:
    """For so many choices, in their order."""
    if layout == "slots":
        return [
            Zone(f"slot {n + 1} of {count}", (n / count, 1 - _STRIP, (n + 1) / count, 1))
            for n in range(count)
        ]
    corners = [
        Zone(f"{upright} {side} corner", (left, top, left + 0.5, top + 0.5))
        for upright, top in (("top", 0), ("bottom", 0.5))
        for side, left in (("left", 0), ("right", 0.5))
    ]
    return corners[:count]  # Two choices have the two halves of the top.
