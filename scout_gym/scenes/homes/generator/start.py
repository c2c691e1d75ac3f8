"""The camera's start: anywhere that a person could stand, looking any way that shows under half the home."""

import math
from collections.abc import Sequence

from scout_gym.scenes.homes.generator.furniture import DoesNotFitError
from scout_gym.scenes.homes.generator.space import Space
from scout_gym.scenes.homes.rects import centred, cos_sin, grown, to_world
from scout_gym.scenes.homes.rng import Rng
from scout_gym.world.camera import START_HEIGHT_M, START_PITCH_DEG, Pose

BODY_WIDTH_M = 0.5
_WALL_DISTANCE_M = 0.45
_LEAST_SKEW_DEG = 5.0  # Off the walls' directions, so that the task frame does not give them away.
_LEAST_VIEW_M = 2.1  # A first photo of bare plaster would tell an agent nothing.
_MOST_IN_VIEW = 0.4  # Of the targets, counted as if there were no walls.
_HALF_VIEW_DEG = 34.0  # Half of a square frame's width, at its lower corners.
_TRIES = 150


def draw_start(spaces: Sequence[Space], radius_m: tuple[float, float], rng: Rng, step_m: float = 0.0) -> Pose:
    """A start whose farthest target is within `radius_m`, and under which nothing is higher than `step_m`.

    Its place is kept clear from here on.
    """
    targets = []
    for item in (item for space in spaces for item in space.contents if item.is_target):
        x0, y0, x1, y1 = to_world(item.at.frame, item.at.rect)
        z = item.at.z + item.at.model.size_m[2] / 2 - START_HEIGHT_M
        targets.append(((x0 + x1) / 2, (y0 + y1) / 2, z, (x1 - x0) / 2, (y1 - y0) / 2))
    areas = [(s.boxes[0][2] - s.boxes[0][0]) * (s.boxes[0][3] - s.boxes[0][1]) for s in spaces]
    for _ in range(_TRIES):
        space = rng.weighted(spaces, areas)
        x0, y0, x1, y1 = grown(space.boxes[0], -_WALL_DISTANCE_M)
        x, y = round(rng.uniform(x0, x1), 3), round(rng.uniform(y0, y1), 3)
        yaw_deg = round(90 * rng.integer(-2, 1) + rng.uniform(_LEAST_SKEW_DEG, 90 - _LEAST_SKEW_DEG), 1)
        body, heights = centred(x, y, BODY_WIDTH_M, BODY_WIDTH_M), (step_m, START_HEIGHT_M + 0.4)
        if not (_has_a_view(space, x, y, yaw_deg) and space.is_free(0, body, heights, solids_only=True)):
            continue
        offsets = [(tx - x, ty - y, dz, half_x, half_y) for tx, ty, dz, half_x, half_y in targets]
        radius = math.sqrt(max(dx * dx + dy * dy + dz * dz for dx, dy, dz, _, _ in offsets))
        shows_little = _in_view(offsets, yaw_deg) <= _MOST_IN_VIEW * len(targets)
        if radius_m[0] <= radius <= radius_m[1] and shows_little:
            space.reserve(0, body, heights)
            return Pose(x, y, START_HEIGHT_M, yaw_deg, START_PITCH_DEG)
    raise DoesNotFitError("no start had its farthest target within radius_m and most of them out of sight")


def _has_a_view(space: Space, x: float, y: float, yaw_deg: float) -> bool:
    """Whether there is room ahead, less in a small room, and no cupboard right before the lens."""
    x0, y0, x1, y1 = space.boxes[0]
    view_m = min(_LEAST_VIEW_M, 0.28 * (x1 - x0 + y1 - y0))
    cos, sin = cos_sin(yaw_deg)
    far = centred(x + view_m * cos, y + view_m * sin, 0, 0)
    near = centred(x + 0.7 * cos, y + 0.7 * sin, 0.6, 0.6)
    return space.holds(0, far) and space.is_free(0, near, (1.1, START_HEIGHT_M), solids_only=True)


def _in_view(offsets: Sequence[tuple[float, ...]], yaw_deg: float) -> int:
    """How many footprints reach into the wedge that the camera covers, as if there were no walls."""
    ax, ay = cos_sin(yaw_deg + _HALF_VIEW_DEG - 90)
    bx, by = cos_sin(yaw_deg - _HALF_VIEW_DEG + 90)
    return sum(
        dx * ax + dy * ay + half_x * abs(ax) + half_y * abs(ay) > 0
        and dx * bx + dy * by + half_x * abs(bx) + half_y * abs(by) > 0
        for dx, dy, _, half_x, half_y in offsets
    )
