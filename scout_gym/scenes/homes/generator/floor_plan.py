"""Rooms: each is built against one that it may open from, wherever that keeps the home compact."""

from collections.abc import Iterator

from scout_gym.scenes.homes.generator.furniture import DoesNotFitError
from scout_gym.scenes.homes.layout import WALL_THICKNESS_M
from scout_gym.scenes.homes.rects import Rect, grown, outline, overlap, to_frame, to_world
from scout_gym.scenes.homes.rng import Rng
from scout_gym.scenes.homes.rules.model import HomePlan, RoomRules, Rules

_LEAST_SHARED_WALL_M = 1.3  # Room for a doorway and its frame.
_SNAP_M = 0.3  # A room this near its neighbour's width takes that width, so that their walls line up.
_PORCH_M = 2.0  # The ground kept free outside a hallway's end. Narrower first rooms count as hallways.
_EXTRA_PER_DOOR_M = 0.05  # Each doorway costs the first room some wall.

Link = tuple[int, int, int]  # A room, the room that opens from it, and the first one's wall between them.


def draw_rooms(rules: Rules, plan: HomePlan, rng: Rng) -> tuple[list[Rect], list[Link]]:
    """The inner box of each of the plan's rooms, centred as a whole on the origin, and how they join."""
    first = rules.rooms[plan.rooms[0]]
    extra_m = first.alone_extra_m if len(plan.rooms) == 1 else _EXTRA_PER_DOOR_M * (len(plan.rooms) - 2)
    width, length = _size(first, extra_m, rng)
    boxes: list[Rect] = [(0.0, 0.0, width, length) if rng.chance(0.5) else (0.0, 0.0, length, width)]
    # A hallway would be walled in on every side, so one of its ends is kept for the outer door.
    end = rng.choice((0, 2) if boxes[0][2] == width else (1, 3))
    left, _, right, wall_y = to_frame(end, boxes[0])
    porch = [to_world(end, (left, wall_y, right, wall_y + _PORCH_M))] if first.width_m[1] < _PORCH_M else []
    links = []
    for index, kind in enumerate(plan.rooms[1:], 1):
        room = rules.rooms[kind]
        size, whole = _size(room, 0.0, rng), outline(boxes)
        options = [
            # A room prefers the kinds that come first in its `opens_from`.
            (
                _sprawl(whole, box) * rng.uniform(1, 1.2) * (1 + 0.5 * room.opens_from.index(other)),
                n,
                wall,
                box,
            )
            for n, other in enumerate(plan.rooms[:index])
            if other in room.opens_from
            for wall, box in _neighbours(boxes[n], boxes, room, size)
        ]
        for _, parent, wall, box in sorted(options):
            if not any(overlap(grown(box, WALL_THICKNESS_M), other) for other in boxes + porch):
                boxes.append(box)
                links.append((parent, index, wall))
                break
        else:
            raise DoesNotFitError(f"no wall was free to build a {kind} against")
    x0, y0, x1, y1 = outline(boxes)
    x, y = round((x0 + x1) / 2, 2), round((y0 + y1) / 2, 2)
    return [
        (round(b[0] - x, 2), round(b[1] - y, 2), round(b[2] - x, 2), round(b[3] - y, 2)) for b in boxes
    ], links


def draw_alcove(room: Rect, others: list[Rect], rules: RoomRules, rng: Rng) -> tuple[int, Rect] | None:
    """A wall of a room, and a box that touches it at one end, so that the two make an L."""
    width, depth = _size(rules, 0.0, rng)
    for wall, at_left in rng.shuffled((wall, at_left) for wall in range(4) for at_left in (True, False)):
        x0, _, x1, y = to_frame(wall, room)
        left, right = (x0, round(x0 + width, 2)) if at_left else (round(x1 - width, 2), x1)
        box = to_world(wall, (left, y, right, round(y + depth, 2)))
        is_free = not any(overlap(grown(box, WALL_THICKNESS_M), other) for other in others)
        if is_free and x1 - x0 - width >= _LEAST_SHARED_WALL_M:
            return wall, box
    return None


def _size(room: RoomRules, extra_m: float, rng: Rng) -> tuple[float, float]:
    return round(rng.uniform(*room.width_m) + extra_m, 2), round(rng.uniform(*room.length_m) + extra_m, 2)


def _sprawl(whole: Rect, box: Rect) -> float:
    """The square of the home's diagonal, if it gained this room."""
    width = max(whole[2], box[2]) - min(whole[0], box[0])
    depth = max(whole[3], box[3]) - min(whole[1], box[1])
    return width * width + depth * depth


def _neighbours(
    parent: Rect, boxes: list[Rect], room: RoomRules, size: tuple[float, float]
) -> Iterator[tuple[int, Rect]]:
    """Boxes behind each of a room's walls: in line with a corner, or next to a room already there."""
    for wall in range(4):
        x0, _, x1, y1 = to_frame(wall, parent)
        near = y1 + WALL_THICKNESS_M
        turned = (to_frame(wall, box) for box in boxes)
        there = [box for box in turned if box[3] > near and box[1] < near + 1]
        for (width, depth), (least, most) in ((size, room.width_m), (size[::-1], room.length_m)):
            if abs(width - (x1 - x0)) < _SNAP_M and least <= x1 - x0 <= most + _SNAP_M:
                width = x1 - x0
            lefts = [x0, x1 - width]
            for box in there:
                lefts += [box[2] + WALL_THICKNESS_M, box[0] - WALL_THICKNESS_M - width]
            for left in lefts:
                if min(x1, left + width) - max(x0, left) >= _LEAST_SHARED_WALL_M:
                    yield wall, to_world(wall, (left, near, left + width, near + depth))
