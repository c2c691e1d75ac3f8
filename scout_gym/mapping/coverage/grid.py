"""The floor grid. There is no depth, so walls are inferred: from bumps, and from what photos do not show."""

import math
from typing import Any

from llvmlite import ir
from numba.extending import intrinsic

from scout_gym._jit import inline, kernel, lanes
from scout_gym._jit.lanes import LANES, Floats, Mask, absolute, bits, floats, maximum, minimum, sqrt, where
from scout_gym._jit.memory import load, store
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
    fade,
)
from scout_gym.mapping.kernels.records import Record
from scout_gym.task.collisions import CLEARANCE_M
from scout_gym.world.arrays import Array

# Chosen by hand. They shape the observations of v0, so they may not change.
_UNKNOWN_PER_M, _CLEAR_PER_M = 0.4, 0.03  # The opacity of unknown ground, on top of that of open ground.
_FLOWN_WEIGHT = 2.0  # A flight through a cell counts as so many sights through it.
_CLEARING = 2  # A cell is known to 1 - 1 / (1 + this times its sights) ** 2.
_ONE_VIEW_REACH, _ONE_VIEW_WEIGHT = 0.8, 0.4  # One view gives no depth, so it clears less of its line.
_BUMP_PER_M, _WALL_REACH_M = 9.0, 1.5  # The opacity of a wall that was hit, and how far it goes on each way.
_WALL_DEPTHS = (0.5, 1.3)  # How many cells behind the bump the wall is drawn.
_KNOWN_SPARES = 0.9  # The share of a bump's blame that a cell is spared if it is known to be open.
_MISS_BLAME = 1.0  # The opacity, times length, that a missed object adds to its line.
_PLAIN_ANGLE = 0.04  # An object that spans less may be missed with nothing in the way.
_FRAME_SHARE = 0.9  # Of the frame's width and height, within which a point counts as framed.
LOW_M, HIGH_M = -0.9, 0.1  # The two heights that are searched, above the start.
_SEARCH_REACH_M, _FIND_CHANCE = 6.0, 0.85  # How far a photo searches, and how well at best.
_FIND_FADE = 1.4  # The chance falls in a line, which would reach 0 at this many times the reach.
_SAMPLES_PER_M, _MOST_SAMPLES = 3, 16  # Along a line of sight.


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
            for depth in _WALL_DEPTHS:
                along_m, behind_m = step / per_m, math.copysign(depth, facing) / per_m
                wall_x, wall_y = x - ny * along_m + nx * behind_m, y + nx * along_m + ny * behind_m
                cell = cell_at(grid, per_m, wall_x, wall_y)
                blame = _BUMP_PER_M * facing**2 * (1 - abs(step) / (steps + 1))
                grid[BLAME][cell] += blame * (1 - _KNOWN_SPARES * grid[KNOWN][cell])


@kernel
def infer_walls(grid: Array, scope: Record, frames: Array, objects: Array, visibility: Array) -> None:
    """Start afresh, since the estimates move. `visibility` comes with SHOWN marked, and gains MISSED."""
    per_m, blocks = scope.cells_per_m, grid[0].size // LANES
    for block in range(blocks):
        store(grid[CLEAR], block, floats(0))
        store(grid[BLAME], block, floats(0))
    for number in range(len(frames)):
        x, y = frames[number].eye[0], frames[number].eye[1]
        before = frames[max(number - 1, 0)]
        _open_up(grid, per_m, x, y, before.eye[0] - x, before.eye[1] - y, _FLOWN_WEIGHT)
        for slot in range(len(objects)):
            obj = objects[slot]
            if visibility[slot, number] == SHOWN:
                reach, weight = (1.0, 1.0) if obj.views > 1 else (_ONE_VIEW_REACH, _ONE_VIEW_WEIGHT)
                dx, dy = obj.centre[0] - x, obj.centre[1] - y
                _open_up(grid, per_m, x, y, reach * dx, reach * dy, weight)
    for block in range(blocks):
        odds = 1 + _CLEARING * load(grid[CLEAR], block)
        store(grid[KNOWN], block, 1 - 1 / (odds * odds))
    for number in range(len(frames)):
        frame = frames[number]
        if frame.bumped:
            _raise_wall(grid, scope, frame)
        for slot in range(len(objects)):
            obj = objects[slot]
            if obj.views > 1 and visibility[slot, number] == UNSEEN:
                x, y = obj.centre[0] - frame.eye[0], obj.centre[1] - frame.eye[1]
                if in_frame(frame, scope, x, y, obj.centre[2] - frame.eye[2]):
                    visibility[slot, number] = MISSED
                    if obj.size**2 > _PLAIN_ANGLE**2 * (x * x + y * y):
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
            dy = (lanes.to_floats(lanes.lane_numbers()) + (block * LANES + 0.5 - side / 2)) / per_m - y
            length_m = sqrt(dx * dx + dy * dy)
            near = (dx * frame.axes[0, 0] + dy * frame.axes[0, 1] >= 0) & (length_m <= _SEARCH_REACH_M)
            low = near & _frames_floor(frame, scope, dx, dy, LOW_M - z)
            high = near & _frames_floor(frame, scope, dx, dy, HIGH_M - z)
            if bits(low | high):
                chance = _FIND_CHANCE * clip_lanes(_FIND_FADE - length_m / _SEARCH_REACH_M)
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
def measure_extent(scope: Record, frames: Array, objects: Array) -> None:
    for axis in range(2):
        scope.extent[0, axis] = scope.extent[1, axis] = 0.0
    for number in range(len(frames)):
        _include(scope, frames[number].eye[0], frames[number].eye[1])
    for slot in range(len(objects)):
        if objects[slot].views > 1:
            _include(scope, objects[slot].centre[0], objects[slot].centre[1])


@inline
def cells_at(grid: Array, per_m: float, x: Floats, y: Floats) -> lanes.Ints:
    """What `read` takes. Points off the grid fall in its rim."""
    side = grid.shape[1]
    i = lanes.to_ints(minimum(maximum(x * per_m + side / 2, 0), side - 1))
    j = lanes.to_ints(minimum(maximum(y * per_m + side / 2, 0), side - 1))
    return i * side + j


@intrinsic
def read(typing: Any, layer: Any, cells: Any) -> Any:
    """Eight cells of one layer. Eight loads beat a gather instruction, which many CPUs run slowly."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = context.make_array(layer)(context, builder, values[0]).data
        result = ir.Constant(lanes.FLOAT_VECTOR, ir.Undefined)
        for number in map(lanes.I32, range(LANES)):
            offset = builder.zext(builder.extract_element(values[1], number), ir.IntType(64))
            result = builder.insert_element(result, builder.load(builder.gep(first, [offset])), number)
        return result

    return lanes.FLOATS(layer, lanes.INTS), lower


@inline
def survivals(
    grid: Array, per_m: float, x: Floats, y: Floats, dx: Floats, dy: Floats, length_m: Floats
) -> Floats:
    """The chance that nothing stands on the line from (x, y) along (dx, dy), which is `length_m` long."""
    steps = minimum(lanes.floor(length_m * _SAMPLES_PER_M) + 1, _MOST_SAMPLES)
    total, dx, dy = floats(0), dx / steps, dy / steps
    for step in range(int(lanes.greatest(steps))):
        cells = cells_at(grid, per_m, x + dx * (step + 0.5), y + dy * (step + 0.5))
        total = total + where(steps > step, read(grid[OPACITY], cells), 0)
    return fade(total * length_m / steps)


@inline
def clip_lanes(values: Floats) -> Floats:
    return minimum(maximum(values, 0), 1)


@inline
def add_to(table: Array, row: int, values: Floats) -> None:
    store(table, row, load(table, row) + values)
