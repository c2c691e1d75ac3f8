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
from scout_gym.mapping.coverage.lanes import cells_at, read, survivals, units
from scout_gym.mapping.coverage.records import KNOWN, LONG_M, LOW, MOVES, OPACITY, fade
from scout_gym.mapping.kernels.records import Record
from scout_gym.task.collisions import CLEARANCE_M
from scout_gym.world.arrays import Array

STRIDE, TRAVEL, ARRIVAL, NOVELTY, BEYOND, OPEN, AHEAD, FROM_START = range(8)
TOWARDS_DOUBT, TOWARDS_NEW, CORRIDOR, TOWARDS_UNSEARCHED = range(8, 12)
GROUPS = -(-len(MOVES) // LANES)

_LENGTHS_M, _BEARINGS_DEG = (
    np.resize(np.array(MOVES, np.float32), (GROUPS, LANES, 2)).transpose(2, 0, 1).copy()
)
_COSINES, _SINES = (f(np.radians(_BEARINGS_DEG, dtype=float)).astype(np.float32) for f in (np.cos, np.sin))
_FLIGHT_STEP_M, _FADE_M = 0.125, 4.0
_CORRIDOR_M = 0.35  # Half its width, which a doorway lets through.
_SAMPLE_CELLS = 4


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
    grid: Array, scope: Record, here: Record, things: Array, cos: Floats, sin: Floats, length_m: Floats,
    table: Array,
) -> None:  # fmt: skip
    x, y, per_m, side = here.eye[0], here.eye[1], scope.cells_per_m, grid.shape[1]
    doubt, new, corridor, unsearched, total = floats(0), floats(0), floats(0), floats(0), 1.0
    for slot in range(len(things)):
        thing = things[slot]
        if thing.views:
            dx, dy = thing.centre[0] - x, thing.centre[1] - y
            nearing = _nearing(dx, dy, cos * length_m, sin * length_m)
            doubt, new = doubt + nearing * thing.doubt**2, new + nearing * (1.0 * (thing.views == 1))
            along_m, aside = dx * cos + dy * sin, absolute(dy * cos - dx * sin) / _CORRIDOR_M
            inside = (length_m > 0) & (along_m > 1) & (aside < 0.5 + along_m / 3)
            if bits(inside):
                pull = thing.doubt * units(along_m / 2 - 0.5) * (1 - aside / (0.5 + along_m / 3))
                if not thing.seen_last:
                    line = floats(x), floats(y), floats(dx), floats(dy)
                    pull = pull * survivals(grid, per_m, *line, maximum(along_m, 0))
                corridor = corridor + where(inside, pull, 0)
    for i in range(_SAMPLE_CELLS // 2, side, _SAMPLE_CELLS):
        for j in range(_SAMPLE_CELLS // 2, side, _SAMPLE_CELLS):
            left = grid[LOW, i, j]
            if left > 0.3:
                dx, dy = (i + 0.5 - side / 2) / per_m - x, (j + 0.5 - side / 2) / per_m - y
                unsearched = unsearched + left * _nearing(dx, dy, cos * length_m, sin * length_m)
                total += left
    store(table, TOWARDS_DOUBT, _signed(doubt))
    store(table, TOWARDS_NEW, _signed(2 * new))
    store(table, CORRIDOR, corridor / (corridor + 1))
    store(table, TOWARDS_UNSEARCHED, _signed(15 * unsearched / total))


@inline
def _beyond_extent_m(scope: Record, x: Floats, y: Floats) -> Floats:
    """How far a point is outside the box around all that is known; negative inside."""
    a, b = x * scope.wall_cos + y * scope.wall_sin, y * scope.wall_cos - x * scope.wall_sin
    extent = scope.extent
    return maximum(maximum(extent[0, 0] - a, a - extent[1, 0]), maximum(extent[0, 1] - b, b - extent[1, 1]))


@kernel
def fly(grid: Array, scope: Record, frames: Array, things: Array, group: int, work: Record) -> None:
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
    store(table, STRIDE, length_m / LONG_M)
    store(table, TRAVEL, units(travel_m / LONG_M))
    store(table, ARRIVAL, chance)
    store(table, NOVELTY, units(sqrt(nearest) / 2))
    store(table, BEYOND, units(0.5 + _beyond_extent_m(scope, goal_x, goal_y) / 5))
    store(table, OPEN, read(grid[KNOWN], cells_at(grid, per_m, goal_x, goal_y)))
    store(table, AHEAD, (1 + ahead) / 2)
    store(table, FROM_START, units(sqrt(goal_x * goal_x + goal_y * goal_y) / (scope.radius_m + 2)))
    _pulls(grid, scope, here, things, cos, sin, length_m, table)
    store(work.ends, 0, x)
    store(work.ends, 1, y)
