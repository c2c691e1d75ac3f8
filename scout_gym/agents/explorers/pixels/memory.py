"""The policy's own memory: where it has stopped, and what its network estimated there.

It is plain geometry on those estimates and on the observed poses, with nothing of the scene or the mapper.
For each move it says where the camera would land, and how that place lies to the earlier stops and to the
objects that were seen. What any of that is worth, the network has to learn from the reward.
"""

import math

import numpy as np
from numba import float32, from_dtype, int64

from scout_gym._jit import entry_point, inline, kernel
from scout_gym._jit.lanes import bit_count
from scout_gym._jit.memory import Record, layout
from scout_gym.envs.ring import rules
from scout_gym.envs.ring.rules import BEARINGS, LENGTH_SCALE_M, LENGTHS_M, LONGEST_M, TARGET_SCALE
from scout_gym.errors import ScoutError
from scout_gym.task.collisions import CLEARANCE_M
from scout_gym.world.arrays import Array

LOG_RANGE, LOG_COUNT, LOG_DISTANCE, ESTIMATES = range(4)
"""For each bearing: how far a flight could go, how many targets lie that way, and how far off they are."""
BEARING_FEATURES, MOVE_FEATURES = 14, 10
_STOPS = 32  # The latest are kept. Each has a bit in a mask.
_BEARING = 2 * math.pi / BEARINGS
# The rest were chosen by hand.
_SLACK_M = 0.3  # A point this far behind a stop's estimated range still counts as in view.
_NEAREST_M = 0.8  # From nearer than this, most objects leave a frame that is pitched like the ring's.
_SMALL_M, _LARGE_M = (
    2.0,
    5.0,
)  # Two views at right angles from so far half fix a small object, and a large one.

_STOP = layout(
    x=float, y=float, heading=float, bumped=np.bool_,
    range_m=(float, BEARINGS), count=(float, BEARINGS), targets=(float, (BEARINGS, 2)),
    # Worked out again at each step, for the targets along each bearing.
    seen_by=(np.int64, BEARINGS),
    share=(float, BEARINGS),  # The count, divided among the stops that saw the same place.
    information=(float, (BEARINGS, 3)),  # The xx, xy and yy of what their rays say of that place.
    fixed=(float, (BEARINGS, 2)),
)  # fmt: skip


class StopMemory:
    """Of some episodes that start together."""

    def __init__(self, episodes: int) -> None:
        self._stops, self._count = np.zeros((episodes, _STOPS), _STOP), 0

    def add(self, status: Array, predictions: Array) -> tuple[Array, Array]:
        """Take in a stop of each episode. Returns the features of each bearing, and of each of its moves."""
        episodes = len(self._stops)
        if len(status) != episodes or len(predictions) != episodes:
            raise ScoutError(
                f"This policy is playing {episodes} episodes, not {len(status)}. Make a new one."
            )
        bearings = np.empty((episodes, BEARINGS, BEARING_FEATURES), np.float32)
        moves = np.empty((episodes, BEARINGS, len(LENGTHS_M), MOVE_FEATURES), np.float32)
        given = (np.array(array, np.float32, order="C") for array in (status, predictions))
        _remember(self._stops, self._count, *given, bearings, moves)
        self._count += 1
        return bearings, moves


@kernel
def _record(stop: Record, status: Array, predictions: Array) -> None:
    stop.x, stop.y = status[rules.FORWARD] * LENGTH_SCALE_M, status[rules.LEFT] * LENGTH_SCALE_M
    stop.heading = math.atan2(status[rules.SIN_HEADING], status[rules.COS_HEADING])
    stop.bumped = status[rules.COLLIDED] > 0
    for bearing in range(BEARINGS):
        angle, estimate = stop.heading + bearing * _BEARING, predictions[bearing]
        stop.range_m[bearing] = math.exp(min(estimate[LOG_RANGE], 3.0))
        stop.count[bearing] = math.exp(min(estimate[LOG_COUNT], 3.0))
        distance_m = min(math.exp(min(estimate[LOG_DISTANCE], 3.0)), stop.range_m[bearing])
        stop.targets[bearing, 0] = stop.x + distance_m * math.cos(angle)
        stop.targets[bearing, 1] = stop.y + distance_m * math.sin(angle)


@kernel
def _seen_by(stops: Array, x: float, y: float) -> int:
    """A bit for each stop whose estimated range, that way, reaches a point."""
    mask = 0
    for number in range(len(stops)):
        stop = stops[number]
        dx, dy = x - stop.x, y - stop.y
        bearing = int((math.atan2(dy, dx) - stop.heading) / _BEARING + BEARINGS + 0.5) % BEARINGS
        mask |= (dx * dx + dy * dy < (stop.range_m[bearing] + _SLACK_M) ** 2) << number
    return mask


@inline
def _ray_information(dx: float, dy: float) -> tuple[float, float, float]:
    """A ray fixes a point across itself, with an error that grows with distance."""
    square = dx * dx + dy * dy
    weight = 1 / ((square + _NEAREST_M**2) * (square + 1e-6))
    return dy * dy * weight, -dx * dy * weight, dx * dx * weight


@inline
def _fixed(xx: float, xy: float, yy: float) -> tuple[float, float]:
    """From 0 to 1, how well rays fix a small object, and a large one. The variance is trace / determinant."""
    determinant, trace = xx * yy - xy * xy, xx + yy + 1e-9
    small, large = determinant * (2 * _SMALL_M**2), determinant * (2 * _LARGE_M**2)
    return small / (small + trace), large / (large + trace)


@kernel
def _survey_targets(stops: Array) -> float:
    """Returns about how many targets have been seen."""
    total = 0.0
    for number in range(len(stops)):
        stop = stops[number]
        for bearing in range(BEARINGS):
            x, y = stop.targets[bearing, 0], stop.targets[bearing, 1]
            stop.seen_by[bearing] = mask = _seen_by(stops, x, y) | 1 << number
            xx = xy = yy = 0.0
            for other in range(len(stops)):
                if mask >> other & 1:
                    a, b, c = _ray_information(x - stops[other].x, y - stops[other].y)
                    xx, xy, yy = xx + a, xy + b, yy + c
            stop.information[bearing, 0], stop.information[bearing, 1], stop.information[bearing, 2] = (
                xx,
                xy,
                yy,
            )
            stop.fixed[bearing, 0], stop.fixed[bearing, 1] = _fixed(xx, xy, yy)
            stop.share[bearing] = stop.count[bearing] / bit_count(mask)
            total += stop.share[bearing]
    return total


@kernel
def _describe_landing(features: Array, stops: Array, latest: int, x: float, y: float) -> None:
    """Features 3 to 9 of a move."""
    mask = _seen_by(stops, x, y) | 1 << latest
    viewers, nearest_m = bit_count(mask), 2 * LONGEST_M
    crowding = bumps = near = small_gain = large_gain = 0.0
    for number in range(len(stops)):
        stop = stops[number]
        apart_m = math.sqrt((x - stop.x) ** 2 + (y - stop.y) ** 2)
        nearest_m, closeness = min(nearest_m, apart_m), math.exp(-apart_m)
        crowding, bumps = crowding + closeness, bumps + closeness * stop.bumped
        for bearing in range(BEARINGS):
            # The stops that see both a target and the landing place vouch for the view between them.
            weight = stop.share[bearing] * bit_count(mask & stop.seen_by[bearing])
            dx, dy, known = (
                stop.targets[bearing, 0] - x,
                stop.targets[bearing, 1] - y,
                stop.information[bearing],
            )
            xx, xy, yy = _ray_information(dx, dy)
            small, large = _fixed(known[0] + xx, known[1] + xy, known[2] + yy)
            small_gain += weight * (small - stop.fixed[bearing, 0])
            large_gain += weight * (large - stop.fixed[bearing, 1])
            near += weight * (dx * dx + dy * dy < _NEAREST_M**2)
    features[3], features[4], features[5] = nearest_m - 1, crowding - 1, bumps
    features[6] = 2 * (len(stops) - viewers) / len(stops)
    for number, total in enumerate((small_gain, large_gain, near)):
        features[7 + number] = math.sqrt(max(total / viewers, 0.0)) - 1


@kernel
def _describe_bearing(features: Array, stops: Array, latest: int, bearing: int, radius_m: float) -> None:
    """Features 0 to 7 of a bearing."""
    here = stops[latest]
    cos, sin = math.cos(here.heading + bearing * _BEARING), math.sin(here.heading + bearing * _BEARING)
    far_m = 0.9 * here.range_m[bearing]
    x, y, closest_m, pull = here.x + far_m * cos, here.y + far_m * sin, far_m, 0.0
    mask = _seen_by(stops, x, y) | 1 << latest
    for number in range(len(stops)):
        stop = stops[number]
        closest_m = min(closest_m, math.sqrt((x - stop.x) ** 2 + (y - stop.y) ** 2))
        for other in range(BEARINGS):
            dx, dy = stop.targets[other, 0] - here.x, stop.targets[other, 1] - here.y
            aligned = max(dx * cos + dy * sin, 0.0) ** 2 / (dx * dx + dy * dy + 1e-6)
            pull += stop.share[other] * (1 - stop.fixed[other, 0]) * aligned**4
    features[0], features[1] = 2 * math.log(here.range_m[bearing] + 0.1) - 1, math.sqrt(here.count[bearing])
    features[2], features[3] = math.sqrt(max(pull, 0.0)) - 1, closest_m / 2 - 1
    features[4], features[5] = 2 / bit_count(mask) - 1, min(math.sqrt(x * x + y * y) / radius_m, 2.0)
    features[6], features[7] = math.cos(bearing * _BEARING), 2 * here.fixed[bearing, 0]


@entry_point(
    from_dtype(_STOP)[:, ::1], int64, float32[:, ::1], float32[:, :, ::1], float32[:, :, ::1],
    float32[:, :, :, ::1], compiles="the pixel explorer's memory",
)  # fmt: skip
def _remember(
    memory: Array, count: int, statuses: Array, predictions: Array, bearings: Array, moves: Array
) -> None:
    """Features are shifted and scaled to lie mostly between -2 and 2."""
    for episode in range(len(memory)):
        stops, latest, status = memory[episode, : min(count + 1, _STOPS)], count % _STOPS, statuses[episode]
        here, radius_m = stops[latest], max(status[rules.RADIUS] * LENGTH_SCALE_M, _NEAREST_M)
        _record(here, status, predictions[episode])
        found = min(_survey_targets(stops) / (status[rules.TARGETS] * TARGET_SCALE), 2.0)
        overall = (
            4.0 * status[rules.PHOTOS_LEFT] - 2, 1.0 * status[rules.COLLIDED], 1.0 * status[rules.FLOWN],
            min(radius_m, LENGTH_SCALE_M) / 2 - 2, min(1.0 * status[rules.TARGETS], 2.0), 3 * found - 2,
        )  # fmt: skip
        for bearing in range(BEARINGS):
            _describe_bearing(bearings[episode, bearing], stops, latest, bearing, radius_m)
            for number, value in enumerate(overall):
                bearings[episode, bearing, 8 + number] = value
            angle, free_m = here.heading + bearing * _BEARING, max(here.range_m[bearing] - CLEARANCE_M, 0.0)
            for number, length_m in enumerate(LENGTHS_M):
                features, flown_m = moves[episode, bearing, number], min(length_m, free_m)
                x, y = here.x + flown_m * math.cos(angle), here.y + flown_m * math.sin(angle)
                features[0], features[1] = flown_m - 1, length_m - flown_m
                features[2] = min(2 * math.sqrt(x * x + y * y) / radius_m, 4.0) - 1
                _describe_landing(features, stops, latest, x, y)
