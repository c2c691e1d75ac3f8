"""Doorways, the outer door and windows, each with the space that it needs left clear."""

from collections.abc import Sequence
from typing import Any

from scout_gym.scenes.homes.generator.floor_plan import Link
from scout_gym.scenes.homes.generator.furniture import DoesNotFitError
from scout_gym.scenes.homes.generator.space import Space
from scout_gym.scenes.homes.layout import WALL_THICKNESS_M, Opening
from scout_gym.scenes.homes.rects import Span, to_world
from scout_gym.scenes.homes.rng import Rng

DOOR_CLEARANCE_M = 0.85
_ALCOVE_CLEARANCE_M = 0.55
_LINTEL_M = 2.05
_DOOR_WIDTH_M = 0.9
_FRAME_M = 0.09  # A casing, and a little wall beside it.
_WINDOW_MARGIN_M = 0.22
_OUTLOOK_M = 1.5  # A wall is an outer one where no room is this near behind it.


def doorway(spaces: Sequence[Space], link: Link, rng: Rng) -> Opening:
    first, second, wall = spaces[link[0]], spaces[link[1]], link[2]
    a, b = first.boxes[wall], second.boxes[wall]
    shared = max(a[0], b[0]), min(a[2], b[2])
    widths = second.rules.doorway_m
    width = rng.choice([w for w in widths if w + 0.5 <= shared[1] - shared[0]] or [min(*widths, 1.0)])
    x = _near_an_end(shared, width, rng)
    _keep_door_clear(first, wall, x, width)
    _keep_door_clear(second, (wall + 2) % 4, -x, width)
    return _opening("doorway", [first, second], wall, x, width, (0.0, _LINTEL_M))


def open_up(alcove: Space, room: Space, wall: int) -> None:
    """Join an alcove to its room. It lies behind that wall, and its whole width is the way in."""
    x0, y, x1, _ = alcove.boxes[wall]
    alcove.part_of = room
    room.doors.append((wall, x0, x1))
    room.reserve(wall, (x0 - _FRAME_M, y - _ALCOVE_CLEARANCE_M, x1 + _FRAME_M, y), (0.0, room.ceiling_m))
    alcove.reserve(wall, (x0, y, x1, y + 0.15), (0.0, room.ceiling_m))


def outer_door(spaces: Sequence[Space], rng: Rng) -> Opening:
    space = spaces[0]
    spans = _outer_spans(spaces, space, _DOOR_WIDTH_M + 2 * _FRAME_M, (0.0, _LINTEL_M))
    if not spans:
        raise DoesNotFitError(f"a {space.kind} had no outer wall for the door")
    wall, span = rng.choice(spans)
    x = _near_an_end(span, _DOOR_WIDTH_M, rng)
    _keep_door_clear(space, wall, x, _DOOR_WIDTH_M)
    return _opening("door", [space], wall, x, _DOOR_WIDTH_M, (0.0, _LINTEL_M))


def windows(spaces: Sequence[Space], space: Space, rng: Rng) -> list[Opening]:
    """A room's windows, in outer walls that its tall furniture has left bare."""
    rules, found = space.rules, list[Opening]()
    z = rules.sill_m - 0.04, _LINTEL_M + _FRAME_M
    for _ in range(rng.integer(*rules.windows)):
        spans = _outer_spans(spaces, space, min(rules.window_widths_m) + 2 * _WINDOW_MARGIN_M, z)
        spans = [span for span in spans if all(span[0] != wall for wall, _ in space.windows)]
        if not spans:
            break
        wall, (low, high) = rng.weighted(spans, [high - low for _, (low, high) in spans])
        room = high - low - 2 * _WINDOW_MARGIN_M + 1e-6
        width = rng.choice(sorted(w for w in rules.window_widths_m if w <= room)[-2:])
        x, y = round((low + high) / 2 + (room - width) * rng.uniform(-0.2, 0.2), 2), space.boxes[wall][3]
        left, right = x - width / 2 - _FRAME_M, x + width / 2 + _FRAME_M
        space.reserve(wall, (left, y - 0.045, right, y), z, solid=True)
        space.reserve(wall, (left, y - 0.6, right, y), z)
        space.windows.append((wall, x))
        found.append(_opening("window", [space], wall, x, width, (rules.sill_m, _LINTEL_M)))
    if len(found) < min(1, rules.windows[0]):
        raise DoesNotFitError(f"a {space.kind} had no outer wall for a window")
    return found


def _outer_spans(spaces: Sequence[Space], space: Space, width: float, z: Span) -> list[tuple[int, Span]]:
    found = []
    for wall in range(4):
        y = space.boxes[wall][3]
        others = (other.boxes[wall] for other in spaces)
        inner = tuple(
            (b[0] - WALL_THICKNESS_M, b[2] + WALL_THICKNESS_M) for b in others if y <= b[1] < y + _OUTLOOK_M
        )
        found += [(wall, span) for span in space.wall_spans(wall, width, 0.1, z, 0.5, inner)]
    return found


def _near_an_end(span: Span, width: float, rng: Rng) -> float:
    """A door's middle: by a corner, or a cupboard's depth from it, which leaves the longest walls."""
    slack = span[1] - span[0] - width - 2 * _FRAME_M
    inset = _FRAME_M + width / 2 + min(slack / 2, rng.choice((0.06, 0.12, 0.2, 0.65)))
    return round(span[0] + inset if rng.chance(0.5) else span[1] - inset, 2)


def _keep_door_clear(space: Space, wall: int, x: float, width: float) -> None:
    y, half = space.boxes[wall][3], width / 2 + _FRAME_M
    space.doors.append((wall, x - width / 2, x + width / 2))
    space.reserve(wall, (x - half, y - DOOR_CLEARANCE_M, x + half, y), (0.0, space.ceiling_m))


def _opening(kind: Any, rooms: list[Space], wall: Any, x: float, width: float, z: Span) -> Opening:
    y = rooms[0].boxes[wall][3]
    box = to_world(wall, (x - width / 2, y, x + width / 2, y + WALL_THICKNESS_M))
    indices = [space.index for space in rooms]
    return Opening(kind=kind, rooms=indices, wall=wall, box=[round(n, 3) for n in box], z_m=list(z))
