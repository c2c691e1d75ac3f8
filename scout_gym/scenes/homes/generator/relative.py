"""Places by another piece of furniture, the anchor: beside it, before it, around it, above it."""

from collections.abc import Iterator

from scout_gym.scenes.homes.generator.space import WALL_GAP_M, Item, Position
from scout_gym.scenes.homes.generator.standing import PlacementRequest, hangs_free, on_floor, on_wall
from scout_gym.scenes.homes.rects import Rect, centred, to_frame, turned_size

_AT_WALL_M = 0.15  # An anchor this near a wall stands against it.
_ELBOW_ROOM_M = 0.1  # Between seats at a table.
_NARROWEST_PASSAGE_M = 0.9


def _facing_side(anchor: Item, side: int) -> tuple[int, Rect]:
    """The frame of a seat at the anchor's back, left, front or right (0 to 3), and the anchor in it."""
    return (anchor.at.frame + side) % 4, to_frame(side, anchor.at.rect)


def beside(request: PlacementRequest) -> Iterator[Position]:
    """To the left or right of an anchor, back in line with back, or on the wall if given `height_m`."""
    space, step, models, anchors, rng = request
    gap = rng.uniform(*step.gap_m)
    ends = rng.shuffled((anchor, side) for anchor in anchors for side in (0, 2))
    for model in models:
        turn_deg = rng.uniform(-step.turn_deg, step.turn_deg)
        width, depth = turned_size(*model.size_m[:2], turn_deg)
        while ends:
            anchor, side = ends.pop(0)
            x = anchor.at.rect[side] + (side - 1) * (gap + width / 2)
            rect = centred(x, anchor.at.rect[3] - depth / 2, width, depth)
            position = on_floor(request, model, anchor.at.frame, rect, turn_deg)
            if step.height_m[0]:
                position = on_wall(request, model, anchor.at.frame, x, rng.uniform(*step.height_m))
            if hangs_free(space, position, anchor) if step.height_m[0] else space.fits(position, anchor):
                yield position
                if model.category in step.of:
                    ends.append((space.contents[-1], side))
                break


def before(request: PlacementRequest) -> Iterator[Position]:
    """In front of each anchor, `gap_m` from it, and `facing` it or the same way as it."""
    space, step, models, anchors, rng = request
    for model, anchor in zip(models, anchors, strict=False):
        turn_deg = rng.uniform(-step.turn_deg, step.turn_deg)
        width, depth = turned_size(*model.size_m[:2], turn_deg)
        reach = rng.uniform(*step.gap_m) + depth / 2
        frame, (x0, y0, x1, y1) = _facing_side(anchor, 2 if step.facing else 0)
        rect = centred((x0 + x1) / 2, y1 + reach if step.facing else y0 - reach, width, depth)
        position = on_floor(request, model, frame, rect, turn_deg)
        if step.facing and step.clear_m:
            position = position._replace(clear=(rect[0], rect[3], rect[2], rect[3] + step.clear_m))
        if space.fits(position, beside=anchor):
            yield position


def across(request: PlacementRequest) -> Iterator[Position]:
    """Facing an anchor from the far wall, or from `gap_m` away if that leaves a passage behind."""
    space, step, (model, *_), (anchor, *_), rng = request
    width, depth, _ = model.size_m
    frame, (x0, _, x1, y1) = _facing_side(anchor, 2)
    wall = space.boxes[frame][3] - WALL_GAP_M
    back = y1 + step.gap_m[1] + depth
    if wall - back < _NARROWEST_PASSAGE_M:
        back = wall
    for shift in (0.0, *rng.shuffled((-0.25, 0.25))):
        position = on_floor(
            request, model, frame, centred((x0 + x1) / 2 + shift, back - depth / 2, width, depth)
        )
        if back - depth - y1 >= step.gap_m[0] and space.fits(position):
            yield position
            return


def around(request: PlacementRequest) -> Iterator[Position]:
    """Seats round a table, in facing pairs: along its long sides first, then at its ends."""
    width, depth, _ = request.anchors[0].at.model.size_m
    room_for = (
        1 if width < 1.2 * depth else max(1, int(width / (request.models[0].size_m[0] + _ELBOW_ROOM_M)))
    )
    per_side = min(room_for, (len(request.models) + 1) // 2)
    offsets = [width * ((n + 0.5) / per_side - 0.5) * 0.92 for n in range(per_side)]
    seats = [seat for offset in offsets for seat in ((0, offset), (2, -offset))]
    return _seated(request, [*seats, (1, 0.0), (3, 0.0)])


def at_ends(request: PlacementRequest) -> Iterator[Position]:
    """To the left or right of an anchor, facing it."""
    return _seated(request, request.rng.shuffled([(1, 0.0), (3, 0.0)]))


def _seated(request: PlacementRequest, seats: list[tuple[int, float]]) -> Iterator[Position]:
    space, step, (model, *_), (anchor, *_), rng = request
    for side, offset in seats:
        turn_deg = rng.uniform(-step.turn_deg, step.turn_deg)
        width, depth = turned_size(*model.size_m[:2], turn_deg)
        frame, (x0, _, x1, y1) = _facing_side(anchor, side)
        rect = centred((x0 + x1) / 2 + offset, y1 + rng.uniform(*step.gap_m) + depth / 2, width, depth)
        position = Position(model, frame, rect, 0.0, turn_deg, "floor", space.boxes[frame])
        if space.fits(position, beside=anchor):
            yield position


def above(request: PlacementRequest) -> Iterator[Position]:
    """On the wall over each anchor: `gap_m` above it, and with its underside no lower than `height_m`."""
    space, step, (model, *_), anchors, rng = request
    gap, lowest = rng.uniform(*step.gap_m), rng.uniform(*step.height_m)
    for anchor in anchors:
        wall, (x0, _, x1, back) = anchor.at.frame, anchor.at.rect
        z = max(anchor.at.z + anchor.at.model.size_m[2] + gap, lowest)
        position = on_wall(request, model, wall, (x0 + x1) / 2, z)
        if space.boxes[wall][3] - back < _AT_WALL_M and hangs_free(space, position, anchor):
            yield position
