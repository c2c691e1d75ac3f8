"""The floor grid. There is no depth, so walls are inferred: from bumps, and from what photos do not show."""

import math

from scout_gym._jit import inline, kernel
from scout_gym._jit.lanes import (
    LANES,
    Floats,
    Mask,
    absolute,
    bits,
    floats,
    lane_numbers,
    sqrt,
    to_floats,
    where,
)
from scout_gym._jit.memory import load, store
from scout_gym.mapping.coverage.lanes import survivals, units
from scout_gym.mapping.coverage.records import (
    BLAME,
    CLEAR,
    HIGH,
    KNOWN,
    LOW,
    MISSED,
    OPACITY,
    SHOWN,
    UNSEEN,
    cell_at,
)
from scout_gym.mapping.kernels.records import Record
from scout_gym.task.collisions import CLEARANCE_M
from scout_gym.world.arrays import Array

_UNKNOWN_PER_M, _CLEAR_PER_M = 0.4, 0.03
_BUMP_PER_M, _WALL_REACH_M, _MISS_BLAME = 9.0, 1.5, 1.0
_PLAIN_ANGLE = 0.04  # An object that spans less may be missed with nothing in the way.
_FRAME_SHARE = 0.9
LOW_M, HIGH_M = -0.9, 0.1
"""The two heights that are searched, from the start's."""
_SEARCH_REACH_M, _FIND_CHANCE = 6.0, 0.85


@kernel
def in_frame(frame: Record, scope: Record, x: float, y: float, z: float) -> bool:
    """For a point relative to the frame's eye."""
    axes = frame.axes
    ahead = _FRAME_SHARE * (axes[0, 0] * x + axes[0, 1] * y + axes[0, 2] * z)
    left, up = axes[1, 0] * x + axes[1, 1] * y, axes[2, 0] * x + axes[2, 1] * y + axes[2, 2] * z
    return abs(left) < scope.across * ahead and abs(up) < scope.down * ahead


@kernel
def _open_up(grid: Array, per_m: float, x: float, y: float, dx: float, dy: float, weight: float) -> None:
    steps = min(int(math.sqrt(dx * dx + dy * dy) * per_m) + 1, grid.shape[1])
    for step in range(steps):
        share = (step + 0.5) / steps
        grid[CLEAR][cell_at(grid, per_m, x + dx * share, y + dy * share)] += weight


@kernel
def _suspect(grid: Array, per_m: float, x: float, y: float, dx: float, dy: float) -> None:
    """Share the blame for a blocked line among its cells, as far as they are not known to be clear."""
    steps, total = min(int(math.sqrt(dx * dx + dy * dy) * per_m) + 1, grid.shape[1]), 1.0
    for step in range(steps):
        share = (step + 0.5) / steps
        total += 1 - grid[KNOWN][cell_at(grid, per_m, x + dx * share, y + dy * share)]
    for step in range(steps):
        share = (step + 0.5) / steps
        cell = cell_at(grid, per_m, x + dx * share, y + dy * share)
        grid[BLAME][cell] += _MISS_BLAME * per_m * (1 - grid[KNOWN][cell]) / total


@kernel
def _raise_wall(grid: Array, scope: Record, frame: Record) -> None:
    """A bump was probably a wall, which probably runs across the course, and goes on for a while."""
    per_m, cos, sin = scope.cells_per_m, math.cos(frame.course), math.sin(frame.course)
    x, y = frame.eye[0] + cos * CLEARANCE_M, frame.eye[1] + sin * CLEARANCE_M
    for nx, ny in ((scope.wall_cos, scope.wall_sin), (-scope.wall_sin, scope.wall_cos)):
        facing, steps = cos * nx + sin * ny, int(_WALL_REACH_M * per_m)
        for step in range(-steps, steps + 1):
            for depth in (0.5, 1.3):
                along_m, behind_m = step / per_m, math.copysign(depth, facing) / per_m
                cell = cell_at(
                    grid, per_m, x - ny * along_m + nx * behind_m, y + nx * along_m + ny * behind_m
                )
                blame = _BUMP_PER_M * facing**2 * (1 - abs(step) / (steps + 1))
                grid[BLAME][cell] += blame * (1 - 0.9 * grid[KNOWN][cell])


@kernel
def infer_walls(grid: Array, scope: Record, frames: Array, things: Array, sights: Array) -> None:
    """Start afresh, since the estimates move. `sights` comes with SHOWN marked, and gains MISSED."""
    per_m, blocks = scope.cells_per_m, grid[0].size // LANES
    for block in range(blocks):
        store(grid[CLEAR], block, floats(0))
        store(grid[BLAME], block, floats(0))
    for number in range(len(frames)):
        x, y = frames[number].eye[0], frames[number].eye[1]
        before = frames[max(number - 1, 0)]
        _open_up(grid, per_m, x, y, before.eye[0] - x, before.eye[1] - y, 2.0)
        for slot in range(len(things)):
            thing = things[slot]
            if sights[slot, number] == SHOWN:
                reach, weight = (1.0, 1.0) if thing.views > 1 else (0.8, 0.4)  # One view gives no depth.
                _open_up(
                    grid, per_m, x, y, reach * (thing.centre[0] - x), reach * (thing.centre[1] - y), weight
                )
    for block in range(blocks):
        odds = 1 + 2 * load(grid[CLEAR], block)
        store(grid[KNOWN], block, 1 - 1 / (odds * odds))
    for number in range(len(frames)):
        frame = frames[number]
        if frame.bumped:
            _raise_wall(grid, scope, frame)
        for slot in range(len(things)):
            thing = things[slot]
            if thing.views > 1 and sights[slot, number] == UNSEEN:
                x, y = thing.centre[0] - frame.eye[0], thing.centre[1] - frame.eye[1]
                if in_frame(frame, scope, x, y, thing.centre[2] - frame.eye[2]):
                    sights[slot, number] = MISSED
                    if thing.size**2 > _PLAIN_ANGLE**2 * (x * x + y * y):
                        _suspect(grid, per_m, frame.eye[0], frame.eye[1], x, y)
    for block in range(blocks):
        unknown = 1 - load(grid[KNOWN], block)
        store(grid[OPACITY], block, _CLEAR_PER_M + _UNKNOWN_PER_M * unknown + load(grid[BLAME], block))


@inline
def _frames_floor(frame: Record, scope: Record, x: float, y: Floats, z: float) -> Mask:
    """`in_frame`, for a row of cells."""
    axes = frame.axes
    ahead = _FRAME_SHARE * (axes[0, 0] * x + axes[0, 2] * z + axes[0, 1] * y)
    left, up = axes[1, 0] * x + axes[1, 1] * y, axes[2, 0] * x + axes[2, 2] * z + axes[2, 1] * y
    return (absolute(left) < scope.across * ahead) & (absolute(up) < scope.down * ahead)


@kernel
def mark_searched(grid: Array, scope: Record, frame: Record) -> None:
    per_m, side = scope.cells_per_m, grid.shape[1]
    x, y, z = frame.eye[0], frame.eye[1], frame.eye[2]
    for i in range(side):
        for block in range(side // LANES):
            dx = (i + 0.5 - side / 2) / per_m - x
            dy = (to_floats(lane_numbers()) + (block * LANES + 0.5 - side / 2)) / per_m - y
            length_m = sqrt(dx * dx + dy * dy)
            near = (dx * frame.axes[0, 0] + dy * frame.axes[0, 1] >= 0) & (length_m <= _SEARCH_REACH_M)
            low = near & _frames_floor(frame, scope, dx, dy, LOW_M - z)
            high = near & _frames_floor(frame, scope, dx, dy, HIGH_M - z)
            if bits(low | high):
                chance = _FIND_CHANCE * units(1.4 - length_m / _SEARCH_REACH_M)
                chance = chance * sqrt(survivals(grid, per_m, floats(x), floats(y), floats(dx), dy, length_m))
                for layer, framed in ((LOW, low), (HIGH, high)):
                    store(grid[layer, i], block, load(grid[layer, i], block) * (1 - where(framed, chance, 0)))


@kernel
def _include(scope: Record, x: float, y: float) -> None:
    places = x * scope.wall_cos + y * scope.wall_sin, y * scope.wall_cos - x * scope.wall_sin
    for axis in range(2):
        scope.extent[0, axis] = min(scope.extent[0, axis], places[axis])
        scope.extent[1, axis] = max(scope.extent[1, axis], places[axis])


@kernel
def measure_extent(scope: Record, frames: Array, things: Array) -> None:
    for axis in range(2):
        scope.extent[0, axis] = scope.extent[1, axis] = 0.0
    for number in range(len(frames)):
        _include(scope, frames[number].eye[0], frames[number].eye[1])
    for slot in range(len(things)):
        if things[slot].views > 1:
            _include(scope, things[slot].centre[0], things[slot].centre[1])
