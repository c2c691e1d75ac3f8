"""Places that depend on the room alone: along a wall, in a corner, in the middle, hung up.

A placer yields positions for one model after another. The caller adds each before asking for the next.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from scout_gym.scenes.homes.generator.space import HEAD_HEIGHT_M, WALL_GAP_M, Item, Position, Space
from scout_gym.scenes.homes.rects import Rect, Span, centred, grown, turned_size
from scout_gym.scenes.homes.rng import Rng
from scout_gym.scenes.homes.rules.model import FurnitureStep
from scout_gym.scenes.library import Model

HANGING_GAP_M = 0.002
_JOINT_M = 0.002  # Between the units of a row.
_HUNG_MARGIN_M = 0.2  # Bare wall on each side of a picture.
_BELOW_SILLS_M = 0.85  # Space beside furniture is kept only this high, so a window may be above it.
_CORNER_SIDES = {"either": (0, 2), "left": (0,), "right": (2,)}  # Indices into a rectangle.
_MIDDLE_TRIES = 24
_LOOSE_TRIES = 7
_LOW_M = 0.4
_BY_WALL_M = 0.2
_ABOVE_SKIRTING_M = 0.1


class PlacementRequest(NamedTuple):
    """What a placer is asked to do. `anchors` are the items that the step's `of` names."""

    space: Space
    step: FurnitureStep
    models: Sequence[Model]
    anchors: Sequence[Item]
    rng: Rng


def on_floor(
    request: PlacementRequest, model: Model, frame: int, rect: Rect, turn_deg: float = 0.0
) -> Position:
    """A position on the floor that keeps the step's `clear_m` free in front, and `headroom_m` above."""
    step = request.step
    back = rect[3] if step.headroom_m else rect[1]
    clear = (rect[0], rect[1] - step.clear_m, rect[2], back) if step.clear_m or step.headroom_m else None
    heights = (0.0, model.size_m[2] + step.headroom_m)
    return Position(model, frame, rect, 0.0, turn_deg, "floor", request.space.boxes[frame], clear, heights)


def along_wall(request: PlacementRequest) -> Iterator[Position]:
    space, step, models, _, rng = request
    for model in models:
        turn_deg = rng.uniform(-step.turn_deg, step.turn_deg)
        width, depth = turned_size(*model.size_m[:2], turn_deg)
        z, room_needed = (0.0, model.size_m[2] + step.headroom_m), width + 2 * step.sides_m + 0.04
        for wall in rng.shuffled(range(4)):
            spans = space.wall_spans(wall, room_needed, depth + WALL_GAP_M, z, step.clear_m + WALL_GAP_M)
            if spans:
                x = _middle_in(rng.choice(spans), room_needed, step.align == "middle", rng)
                y = space.boxes[wall][3] - WALL_GAP_M - depth / 2
                position = on_floor(request, model, wall, centred(x, y, width, depth), turn_deg)
                if step.sides_m:
                    around = centred(x, y - step.clear_m / 2, width + 2 * step.sides_m, depth + step.clear_m)
                    top_m = z[1] if step.headroom_m else min(z[1], _BELOW_SILLS_M)
                    position = position._replace(clear=around, clear_z=(0.0, top_m))
                yield position
                break


def _middle_in(span: Span, width: float, central: bool, rng: Rng) -> float:
    """People put things near one end of a free stretch of wall, or near its middle."""
    slack = span[1] - span[0] - width
    if central or (slack < 0.9 and rng.chance(0.4)):
        return (span[0] + span[1]) / 2 + slack * rng.uniform(-0.15, 0.15)
    inset = width / 2 + min(slack, 0.16) * rng.fraction()
    return span[0] + inset if rng.chance(0.5) else span[1] - inset


def in_row(request: PlacementRequest) -> Iterator[Position]:
    """All the models side by side along one wall, the first of them in a corner."""
    space, step, models, _, rng = request
    length = 0.0
    for model in models:
        length += model.size_m[0] + _JOINT_M
    depth, height = (max(model.size_m[axis] for model in models) for axis in (1, 2))
    for wall in rng.shuffled(range(4)):
        x0, _, x1, back = grown(space.boxes[wall], -WALL_GAP_M)
        spans = space.wall_spans(wall, length, depth + WALL_GAP_M, (0.0, height), step.clear_m + WALL_GAP_M)
        starts = [(x0, 1) for span in spans if span[0] <= x0] + [(x1, -1) for span in spans if span[1] >= x1]
        if starts:
            x, direction = rng.choice(starts)
            for model in models:
                width, depth, _ = model.size_m
                yield on_floor(
                    request, model, wall, centred(x + direction * width / 2, back - depth / 2, width, depth)
                )
                x += direction * (width + _JOINT_M)
            return


def in_corner(request: PlacementRequest) -> Iterator[Position]:
    """In a free corner, turned to the room by `turn_deg`. `sides_m` keeps a way in along its open side."""
    space, step, models, _, rng = request
    for model in models:
        turn_deg = step.turn_deg * rng.uniform(0.7, 1.2)
        width, depth = turned_size(*model.size_m[:2], turn_deg)
        gap = WALL_GAP_M + rng.uniform(*step.gap_m)
        for wall, side in rng.shuffled(
            (wall, side) for wall in range(4) for side in _CORNER_SIDES[step.corner]
        ):
            box, inwards = space.boxes[wall], 1 - side
            rect = centred(box[side] + inwards * (gap + width / 2), box[3] - gap - depth / 2, width, depth)
            position = on_floor(request, model, wall, rect, inwards * turn_deg)
            if step.sides_m:
                x = rect[2 - side] + inwards * step.sides_m / 2
                position = position._replace(
                    clear=centred(x, rect[1] + depth / 3, step.sides_m, depth * 2 / 3)
                )
            if space.fits(position):
                yield position
                break


def in_middle(request: PlacementRequest) -> Iterator[Position]:
    """Free-standing, with `sides_m` all round for its companions and `clear_m` beyond that to walk in."""
    space, step, models, _, rng = request
    for model in models:
        width, depth, height = model.size_m
        for _ in range(_MIDDLE_TRIES):
            frame = rng.integer(0, 3)
            x0, y0, x1, y1 = grown(space.boxes[frame], -(WALL_GAP_M + step.sides_m + step.clear_m))
            slack_x, slack_y = x1 - x0 - width, y1 - y0 - depth
            if min(slack_x, slack_y) < 0 or (step.align == "middle" and x1 - x0 < y1 - y0):
                continue
            spread = 0.2 if step.align == "middle" else 0.5
            x = (x0 + x1) / 2 + slack_x * rng.uniform(-spread, spread)
            y = (y0 + y1) / 2 + slack_y * rng.uniform(-spread, spread)
            rect = centred(x, y, width, depth)
            clear = grown(rect, step.sides_m + step.clear_m)
            position = Position(model, frame, rect, ground=space.boxes[frame], clear=clear)
            seated = not step.sides_m or space.is_free(frame, grown(rect, step.sides_m), (0.0, height))
            if seated and space.fits(position):
                yield position
                break


def loose(request: PlacementRequest) -> Iterator[Position]:
    """Put down next to something that stands on the floor. Only what is low may be in front of furniture."""
    space, step, models, _, rng = request
    standing = [item.at for item in space.contents if item.at.on == "floor" and item.at.model.size_m[2] > 0.2]
    for model in models if standing else ():
        for _ in range(_LOOSE_TRIES):
            turn_deg, near, gap = (
                rng.uniform(-1, 1) * step.turn_deg,
                rng.choice(standing),
                rng.uniform(0.02, 0.2),
            )
            width, depth = turned_size(*model.size_m[:2], turn_deg)
            x0, y0, x1, y1 = near.rect
            at_side = rng.choice((x0 - gap - width / 2, x1 + gap + width / 2)), rng.uniform(y0, y1)
            in_front = rng.choice((x0, x1)), y0 - gap - depth / 2
            x, y = rng.choice((at_side, at_side, in_front))
            if step.by_wall:
                x, y = at_side[0], y1 - depth / 2 - gap / 2
                if space.boxes[near.frame][3] - y1 > _BY_WALL_M:
                    continue
            rect = centred(x, y, width, depth)
            position = Position(model, near.frame, rect, 0.0, turn_deg, "floor", space.boxes[near.frame])
            is_low = model.size_m[2] < _LOW_M and not step.by_wall
            if space.has_floor_for(position) if is_low else space.fits(position):
                yield position
                break


def on_wall(request: PlacementRequest, model: Model, wall: int, x: float, z: float) -> Position:
    """A position on a wall, with the view of it kept clear."""
    width, depth, height = model.size_m
    rect = centred(x, request.space.boxes[wall][3] - HANGING_GAP_M - depth / 2, width, depth)
    clear = (rect[0], rect[1] - request.step.clear_m, rect[2], rect[1])
    return Position(model, wall, rect, z, on="wall", clear=clear, clear_z=(z, z + height))


def hung(request: PlacementRequest) -> Iterator[Position]:
    """Near the middle of a bare stretch of wall, with its own middle at `height_m` and `gap_m` free below."""
    space, step, models, _, rng = request
    middle_m, below_m = rng.uniform(*step.height_m), max(step.gap_m[0], 0.12)
    for model in models:
        width, depth, height = model.size_m
        z = min(middle_m - height / 2, space.ceiling_m - height - 0.1)
        heights = z - below_m, z + height + max(step.headroom_m, 0.05)
        room_needed = width + 2 * max(step.sides_m, min(_HUNG_MARGIN_M, width / 2))
        for wall in rng.shuffled(range(4)):
            spans = space.wall_spans(wall, room_needed, depth + HANGING_GAP_M, heights, step.clear_m)
            if spans and z > _ABOVE_SKIRTING_M:
                x = _middle_in(rng.choice(spans), room_needed, True, rng)
                position = on_wall(request, model, wall, x, z)
                left, front, right, back = position.rect
                clear = left - step.sides_m, front - step.clear_m, right + step.sides_m, back
                yield position._replace(clear=clear, clear_z=heights)
                break


def hangs_free(space: Space, at: Position, over: Item | None = None) -> bool:
    """Whether a position on a wall is inside the room, meets nothing, and has nothing solid in its view."""
    left, _, right, _ = space.boxes[at.frame]
    return (
        left + WALL_GAP_M < at.rect[0]
        and at.rect[2] < right - WALL_GAP_M
        and at.clear_z[1] < space.ceiling_m
        and space.is_free(at.frame, at.rect, at.clear_z, beside=over)
        and space.is_free(at.frame, at.clear or at.rect, at.clear_z, solids_only=True)
    )


def under_window(request: PlacementRequest) -> Iterator[Position]:
    """On the wall below each window, with its underside at `height_m`."""
    z = max(request.rng.uniform(*request.step.height_m), _ABOVE_SKIRTING_M)
    for wall, x in request.space.windows:
        position = on_wall(request, request.models[0], wall, x, z)
        if hangs_free(request.space, position):
            yield position


def from_ceiling(request: PlacementRequest) -> Iterator[Position]:
    """Over an anchor, where it may hang low, or else in the middle of the room, above people's heads."""
    space, _, models, anchors, _ = request
    model = models[0]
    width, depth, height = model.size_m
    z = space.ceiling_m - height
    frame, below = (anchors[0].at.frame, anchors[0].at.rect) if anchors else (0, space.boxes[0])
    rect = centred((below[0] + below[2]) / 2, (below[1] + below[3]) / 2, width, depth)
    position = Position(model, frame, rect, z, on="ceiling")
    if z >= (anchors[0].at.model.size_m[2] + 0.8 if anchors else HEAD_HEIGHT_M) and space.fits(position):
        yield position
