"""What is known of each of the discrete moves, eight at a time. `docs/explorer.md` defines the columns."""

import math

import numpy as np

from scout_gym._jit import inline, kernel
from scout_gym._jit.lanes import (
    LANES,
    Floats,
    absolute,
    bits,
    floats,
    floor,
    greatest,
    maximum,
    minimum,
    sqrt,
    where,
)
from scout_gym._jit.memory import load, store
from scout_gym.mapping.coverage import records
from scout_gym.mapping.coverage.grid import cells_at, clip_lanes, read, survivals
from scout_gym.mapping.coverage.records import KNOWN, LONG_M, LOW, MOVES, OPACITY, fade
from scout_gym.mapping.kernels.records import Record
from scout_gym.task.collisions import CLEARANCE_M
from scout_gym.world.arrays import Array

GROUPS = -(-len(MOVES) // LANES)

_LENGTHS_M, _BEARINGS_DEG = (
    np.resize(np.array(MOVES, np.float32), (GROUPS, LANES, 2)).transpose(2, 0, 1).copy()
)
_COSINES, _SINES = (f(np.radians(_BEARINGS_DEG, dtype=float)).astype(np.float32) for f in (np.cos, np.sin))
# Chosen by hand. They shape the observations of v0, so they may not change.
_FLIGHT_STEP_M = 0.125  # Between the samples of a flight.
_FADE_M = 4.0  # The distance over which the pull of an object or a cell fades.
_CORRIDOR_M, _CORRIDOR_FLARE_M = 0.35, 3  # Half a doorway, and the run in which it widens by as much.
_SAMPLE_CELLS, _LEAST_UNSEARCHED = 4, 0.3  # Every so many cells pull, if so much of them is unsearched.
_NEW_GAIN, _UNSEARCHED_GAIN = 2, 15  # These spread the two pulls over 0 to 1.
_NOVELTY_M, _BEYOND_M, _RADIUS_MARGIN_M = 2, 5, 2  # The same for NOVELTY, BEYOND and FROM_START.


@inline
def _signed(values: Floats) -> Floats:
    """From any number to 0 to 1, with 0 at 0.5."""
    return 0.5 + 0.5 * values / (1 + absolute(values))


@inline
def _nearing(dx: float, dy: float, flight_x: Floats, flight_y: Floats) -> Floats:
    """How much a flight would raise the pull of something that is (dx, dy) away."""
    x, y = dx - flight_x, dy - flight_y
    return fade(sqrt(x * x + y * y) / _FADE_M) - fade(math.sqrt(dx * dx + dy * dy) / _FADE_M)


@inline
def _pulls(
    grid: Array, scope: Record, here: Record, objects: Array, cos: Floats, sin: Floats, length_m: Floats,
    table: Array,
) -> None:  # fmt: skip
    x, y, per_m, side = here.eye[0], here.eye[1], scope.cells_per_m, grid.shape[1]
    doubt, new, corridor, unsearched, total = floats(0), floats(0), floats(0), floats(0), 1.0
    for slot in range(len(objects)):
        obj = objects[slot]
        if obj.views:
            dx, dy = obj.centre[0] - x, obj.centre[1] - y
            nearing = _nearing(dx, dy, cos * length_m, sin * length_m)
            doubt, new = doubt + nearing * obj.doubt**2, new + nearing * (1.0 * (obj.views == 1))
            along_m, aside = dx * cos + dy * sin, absolute(dy * cos - dx * sin) / _CORRIDOR_M
            width = 0.5 + along_m / _CORRIDOR_FLARE_M
            inside = (length_m > 0) & (along_m > 1) & (aside < width)
            if bits(inside):
                pull = obj.doubt * clip_lanes(along_m / 2 - 0.5) * (1 - aside / width)
                if not obj.seen_last:
                    line = floats(x), floats(y), floats(dx), floats(dy)
                    pull = pull * survivals(grid, per_m, *line, maximum(along_m, 0))
                corridor = corridor + where(inside, pull, 0)
    for i in range(_SAMPLE_CELLS // 2, side, _SAMPLE_CELLS):
        for j in range(_SAMPLE_CELLS // 2, side, _SAMPLE_CELLS):
            left = grid[LOW, i, j]
            if left > _LEAST_UNSEARCHED:
                dx, dy = (i + 0.5 - side / 2) / per_m - x, (j + 0.5 - side / 2) / per_m - y
                unsearched = unsearched + left * _nearing(dx, dy, cos * length_m, sin * length_m)
                total += left
    store(table, records.TOWARDS_DOUBT, _signed(doubt))
    store(table, records.TOWARDS_NEW, _signed(_NEW_GAIN * new))
    store(table, records.CORRIDOR, corridor / (corridor + 1))
    store(table, records.TOWARDS_UNSEARCHED, _signed(_UNSEARCHED_GAIN * unsearched / total))


@inline
def _beyond_extent_m(scope: Record, x: Floats, y: Floats) -> Floats:
    """How far a point is outside the box around all that is known; negative inside."""
    a, b = x * scope.wall_cos + y * scope.wall_sin, y * scope.wall_cos - x * scope.wall_sin
    extent = scope.extent
    return maximum(maximum(extent[0, 0] - a, a - extent[1, 0]), maximum(extent[0, 1] - b, b - extent[1, 1]))


@kernel
def describe_moves(
    grid: Array, scope: Record, frames: Array, objects: Array, group: int, work: Record
) -> None:
    """Describe a group of moves in `work.moves`, and put where they are expected to end in `work.ends`."""
    here, length_m, per_m = frames[len(frames) - 1], load(_LENGTHS_M, group), scope.cells_per_m
    ahead, left = load(_COSINES, group), load(_SINES, group)
    cos = ahead * math.cos(here.yaw) - left * math.sin(here.yaw)
    sin = ahead * math.sin(here.yaw) + left * math.cos(here.yaw)
    chance, travel_m, steps = floats(1), floats(0), floor(length_m / _FLIGHT_STEP_M + 0.5)
    for step in range(int(greatest(steps))):
        step_m = where(steps > step, length_m / steps, 0)
        ahead_m = (step + 1) * step_m + CLEARANCE_M
        cells = cells_at(grid, per_m, here.eye[0] + cos * ahead_m, here.eye[1] + sin * ahead_m)
        chance = chance * fade(read(grid[OPACITY], cells) * step_m)
        travel_m = travel_m + chance * step_m
    x, y, nearest = here.eye[0] + cos * travel_m, here.eye[1] + sin * travel_m, floats(math.inf)
    for number in range(len(frames)):
        dx, dy = frames[number].eye[0] - x, frames[number].eye[1] - y
        nearest = minimum(nearest, dx * dx + dy * dy)
    goal_x, goal_y, table = here.eye[0] + cos * length_m, here.eye[1] + sin * length_m, work.moves
    store(table, records.STRIDE, length_m / LONG_M)
    store(table, records.TRAVEL, clip_lanes(travel_m / LONG_M))
    store(table, records.ARRIVAL, chance)
    store(table, records.NOVELTY, clip_lanes(sqrt(nearest) / _NOVELTY_M))
    store(table, records.BEYOND, clip_lanes(0.5 + _beyond_extent_m(scope, goal_x, goal_y) / _BEYOND_M))
    store(table, records.OPEN, read(grid[KNOWN], cells_at(grid, per_m, goal_x, goal_y)))
    store(table, records.AHEAD, (1 + ahead) / 2)
    from_start_m = sqrt(goal_x * goal_x + goal_y * goal_y)
    store(table, records.FROM_START, clip_lanes(from_start_m / (scope.radius_m + _RADIUS_MARGIN_M)))
    _pulls(grid, scope, here, objects, cos, sin, length_m, table)
    store(work.ends, 0, x)
    store(work.ends, 1, y)
