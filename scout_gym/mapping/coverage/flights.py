"""What is known of each of the discrete moves. `docs/explorer.md` defines the columns."""

import math

from scout_gym.mapping.coverage.grid import beyond_extent_m
from scout_gym.mapping.coverage.records import MOVE_TABLE, cell_at, fade, survival, unit
from scout_gym.mapping.kernels.records import Record
from scout_gym.render.kernels.jit import kernel
from scout_gym.task.collisions import CLEARANCE_M
from scout_gym.world.arrays import Array

STRIDE, TRAVEL, ARRIVAL, NOVELTY, BEYOND, OPEN, AHEAD, FROM_START = range(8)
TOWARDS_DOUBT, TOWARDS_NEW, CORRIDOR, TOWARDS_UNSEARCHED = range(8, 12)

_FLIGHT_STEP_M, _FADE_M = 0.125, 4.0
_CORRIDOR_M = 0.35  # Half its width, which a doorway lets through.
_SAMPLE_CELLS = 4


@kernel
def _signed(value: float) -> float:
    """From any number to 0 to 1, with 0 at 0.5."""
    return 0.5 + 0.5 * value / (1 + abs(value))


@kernel
def _nearing(dx: float, dy: float, flight_x: float, flight_y: float) -> float:
    """How much a flight would raise the pull of something that is (dx, dy) away."""
    before_m, after_m = math.sqrt(dx * dx + dy * dy), math.sqrt((dx - flight_x) ** 2 + (dy - flight_y) ** 2)
    return fade(after_m / _FADE_M) - fade(before_m / _FADE_M)


@kernel
def _pulls(
    grid: Array,
    scope: Record,
    here: Record,
    things: Array,
    cos: float,
    sin: float,
    length_m: float,
    row: Array,
) -> None:
    x, y, per_m, side = here.eye[0], here.eye[1], scope.cells_per_m, len(grid)
    doubt, new, corridor, unsearched, total = 0.0, 0.0, 0.0, 0.0, 1.0
    for slot in range(len(things)):
        thing = things[slot]
        if thing.views:
            dx, dy = thing.centre[0] - x, thing.centre[1] - y
            nearing = _nearing(dx, dy, cos * length_m, sin * length_m)
            doubt, new = doubt + nearing * thing.doubt**2, new + nearing * (thing.views == 1)
            along_m, aside = dx * cos + dy * sin, abs(dy * cos - dx * sin) / _CORRIDOR_M
            if length_m and along_m > 1 and aside < 0.5 + along_m / 3:
                clear = max(1.0 * thing.seen_last, survival(grid, per_m, x, y, dx, dy, along_m))
                corridor += clear * thing.doubt * unit(along_m / 2 - 0.5) * (1 - aside / (0.5 + along_m / 3))
    for i in range(_SAMPLE_CELLS // 2, side, _SAMPLE_CELLS):
        for j in range(_SAMPLE_CELLS // 2, side, _SAMPLE_CELLS):
            left = grid[i, j].low
            if left > 0.3:
                dx, dy = (i + 0.5 - side / 2) / per_m - x, (j + 0.5 - side / 2) / per_m - y
                unsearched += left * _nearing(dx, dy, cos * length_m, sin * length_m)
                total += left
    row[TOWARDS_DOUBT], row[TOWARDS_NEW] = _signed(doubt), _signed(2 * new)
    row[CORRIDOR], row[TOWARDS_UNSEARCHED] = corridor / (corridor + 1), _signed(15 * unsearched / total)


@kernel
def fly(
    grid: Array, scope: Record, frames: Array, things: Array, move: int, row: Array
) -> tuple[float, float]:
    """Describe a move in `row`, and return where it is expected to end."""
    here, length_m, per_m = frames[len(frames) - 1], MOVE_TABLE[move, 0], scope.cells_per_m
    cos, sin = math.cos(here.yaw + MOVE_TABLE[move, 1]), math.sin(here.yaw + MOVE_TABLE[move, 1])
    chance, travel_m, steps = 1.0, 0.0, round(length_m / _FLIGHT_STEP_M)
    for step in range(steps):
        ahead_m = (step + 1) * length_m / steps + CLEARANCE_M
        cell = cell_at(grid, per_m, here.eye[0] + cos * ahead_m, here.eye[1] + sin * ahead_m)
        chance *= fade(cell.opacity * length_m / steps)
        travel_m += chance * length_m / steps
    x, y = here.eye[0] + cos * travel_m, here.eye[1] + sin * travel_m
    nearest = math.inf
    for number in range(len(frames)):
        nearest = min(nearest, (frames[number].eye[0] - x) ** 2 + (frames[number].eye[1] - y) ** 2)
    goal_x, goal_y = here.eye[0] + cos * length_m, here.eye[1] + sin * length_m
    row[STRIDE], row[TRAVEL], row[ARRIVAL] = length_m / 2.5, travel_m / 2.5, chance
    row[NOVELTY] = unit(math.sqrt(nearest) / 2)
    row[BEYOND] = unit(0.5 + beyond_extent_m(scope, goal_x, goal_y) / 5)
    row[OPEN] = cell_at(grid, per_m, goal_x, goal_y).known
    row[AHEAD] = (1 + math.cos(MOVE_TABLE[move, 1])) / 2
    row[FROM_START] = unit(math.sqrt(goal_x**2 + goal_y**2) / (scope.radius_m + 2))
    _pulls(grid, scope, here, things, cos, sin, length_m, row)
    return x, y
