"""What each of the discrete views would probably show. `docs/explorer.md` defines the columns."""

import math

import numpy as np

from scout_gym._jit import kernel
from scout_gym._jit.lanes import LANES, bits, floats, maximum, where
from scout_gym._jit.memory import load, store
from scout_gym.mapping.coverage.flights import GROUPS, fly
from scout_gym.mapping.coverage.grid import HIGH_M, LOW_M
from scout_gym.mapping.coverage.lanes import add_to, cells_at, read, units
from scout_gym.mapping.coverage.records import (
    DEPTH,
    HIGH,
    KNOWN,
    LEAST_CHANCE,
    LOW,
    MOVE_COLUMNS,
    OPACITY,
    PITCH_COUNT,
    PITCH_TABLE,
    RAY_STEPS,
    REPEAT,
    SEARCH_OPEN,
    SEARCH_UNKNOWN,
    TURN_COUNT,
    TURN_TABLE,
    VIEW_ROWS,
    unit,
    view_row,
)
from scout_gym.mapping.coverage.sights import aim_rays, foresee_objects
from scout_gym.mapping.kernels.records import Record
from scout_gym.world.arrays import Array

_RAYS = 2 * TURN_COUNT  # Between the turns, so that each view holds four.
_RAY_TABLE = np.array([(math.cos(a), math.sin(a)) for a in (np.arange(_RAYS) + 0.5) * math.tau / _RAYS])
_RAY_STEP_M = 0.4


@kernel
def _weigh_steps(scope: Record, z: float, shown: Array) -> None:
    """How much of each searched height each pitch has in its frame, at each step of a ray."""
    for pitch in range(PITCH_COUNT):
        cos, sin = PITCH_TABLE[pitch, 0], PITCH_TABLE[pitch, 1]
        for step in range(RAY_STEPS):
            forward = (step + 1) * _RAY_STEP_M
            for layer, (dz, weight) in enumerate(((LOW_M - z, 0.12), (HIGH_M - z, 0.04))):
                framed = abs(dz * cos - forward * sin) < scope.down * (forward * cos + dz * sin)
                shown[pitch, step, layer] = framed * weight * forward  # A ray's wedge widens as it goes.


@kernel
def _foresee_floor(grid: Array, scope: Record, here: Record, work: Record) -> None:
    """Unsearched floor, along rays from the end of each move."""
    x, y, cos, sin = load(work.ends, 0), load(work.ends, 1), math.cos(here.yaw), math.sin(here.yaw)
    shown, views = work.shown, work.views
    for ray in range(_RAYS):
        dx = (_RAY_TABLE[ray, 0] * cos - _RAY_TABLE[ray, 1] * sin) * _RAY_STEP_M
        dy = (_RAY_TABLE[ray, 0] * sin + _RAY_TABLE[ray, 1] * cos) * _RAY_STEP_M
        chance = floats(1)
        depth = open_down = open_level = all_down = all_level = floats(0)
        for step in range(RAY_STEPS):
            cells = cells_at(grid, scope.cells_per_m, x + dx * (step + 1), y + dy * (step + 1))
            chance = chance * maximum(1 - read(grid[OPACITY], cells) * _RAY_STEP_M, 0.1)
            chance = where(chance < LEAST_CHANCE, 0, chance)
            if not bits(chance > 0):
                break
            low, high, known = read(grid[LOW], cells), read(grid[HIGH], cells), read(grid[KNOWN], cells)
            down = chance * (low * shown[0, step, 0] + high * shown[0, step, 1])
            level = chance * (low * shown[1, step, 0] + high * shown[1, step, 1])
            depth, all_down, all_level = depth + chance, all_down + down, all_level + level
            open_down, open_level = open_down + down * known, open_level + level * known
        for turn in (ray // 2, (ray // 2 + 1) % TURN_COUNT):
            for pitch, (open, every) in enumerate(((open_down, all_down), (open_level, all_level))):
                row = view_row(turn, pitch)
                add_to(views, row + SEARCH_OPEN, open)
                add_to(views, row + SEARCH_UNKNOWN, every - open)
                add_to(views, row + DEPTH, depth / RAY_STEPS)


@kernel
def _count_repeats(frames: Array, here: Record, work: Record) -> None:
    cos, sin = math.cos(here.yaw), math.sin(here.yaw)
    for number in range(len(frames)):
        past = frames[number]
        dx, dy = past.eye[0] - load(work.ends, 0), past.eye[1] - load(work.ends, 1)
        near = units(1 - (dx * dx + dy * dy) / 1.5)
        ahead = past.axes[1, 1] * cos - past.axes[1, 0] * sin
        left = -past.axes[1, 0] * cos - past.axes[1, 1] * sin
        for turn in range(TURN_COUNT if bits(near > 0) else 0):
            alike = unit(2 * (ahead * TURN_TABLE[turn, 0] + left * TURN_TABLE[turn, 1]) - 1) ** 2
            for pitch in range(PITCH_COUNT if alike else 0):
                tilted = unit(1 - abs(past.axes[0, 2] - PITCH_TABLE[pitch, 1]))
                add_to(work.views, view_row(turn, pitch) + REPEAT, near * near * (alike * tilted))


@kernel
def forecast(
    grid: Array, scope: Record, frames: Array, entities: Array, things: Array, sights: Array,
    rays: Array, work: Record, moves: Array, views: Array,
) -> None:  # fmt: skip
    """Fill `moves` and `views`, which have a row for each move. `rays` and `work` are working memory."""
    here = frames[len(frames) - 1]
    aim_rays(frames, things, sights, rays)
    _weigh_steps(scope, here.eye[2], work.shown)
    for group in range(GROUPS):
        for row in range(VIEW_ROWS):
            store(work.views, row, floats(0))
        fly(grid, scope, frames, things, group, work)
        _foresee_floor(grid, scope, here, work)
        foresee_objects(grid, scope, here, entities, things, sights, rays, work)
        _count_repeats(frames, here, work)
        for row in range(VIEW_ROWS):
            sums = maximum(load(work.views, row), 0)
            store(work.views, row, sums / (sums + 2))
        for move in range(group * LANES, min((group + 1) * LANES, len(moves))):
            for column in range(MOVE_COLUMNS):
                moves[move, column] = work.moves[column, move - group * LANES]
            for row in range(VIEW_ROWS):
                views[move, row] = work.views[row, move - group * LANES]
