"""The coverage map's entry point: take in the latest frame, and describe the state from its pose."""

import math

from numba import boolean, float32, from_dtype, uint8

from scout_gym._jit import entry_point, kernel
from scout_gym.mapping.coverage import records
from scout_gym.mapping.coverage.forecast import forecast
from scout_gym.mapping.coverage.grid import infer_walls, mark_searched, measure_extent
from scout_gym.mapping.coverage.records import (
    BLAME,
    HIGH,
    KNOWN,
    LOW,
    MAP_CELL_M,
    MAP_CELLS,
    SHOWN,
    cell_at,
    clip_unit,
    fade,
)
from scout_gym.mapping.kernels.records import ENTITY, NONE, SIGHTING, Record
from scout_gym.world.arrays import Array

LENGTH_SCALE_M = 10.0  # The unit of observed lengths, which is about the size of a flat.
_AMPLE_VIEWS = 4  # The count of an entity's views that is observed as 1. Chosen by hand.


@kernel
def _read_mapper(scope: Record, entities: Array, sightings: Array, objects: Array, visibility: Array) -> None:
    for slot in range(len(entities)):
        entity, obj, errors, volume = entities[slot], objects[slot], 0.0, 1.0
        obj.views = entity.views
        if entity.track == NONE:
            obj.doubt, obj.seen_last = 1.0, False
            continue
        x, y = entity.centre[0], entity.centre[1]
        obj.centre[0] = x * scope.wall_cos - y * scope.wall_sin
        obj.centre[1] = x * scope.wall_sin + y * scope.wall_cos
        obj.centre[2] = entity.centre[2]
        for axis in range(3):
            size_m = max(2 * entity.half_size[axis], 1e-3)
            errors += (entity.face_sigma[0, axis] + entity.face_sigma[1, axis]) / 2 / size_m
            volume *= size_m
        obj.size, obj.doubt = volume ** (1 / 3), errors / (errors + 0.5)  # As `Estimates.doubts`.
        for index in range(len(sightings)):
            if sightings[index].track == entity.track:
                visibility[slot, sightings[index].frame] = SHOWN
        obj.seen_last = visibility[slot, visibility.shape[1] - 1] == SHOWN


@kernel
def _describe_entities(here: Record, entities: Array, objects: Array, rows: Array, summary: Array) -> None:
    cos, sin, each = math.cos(here.yaw), math.sin(here.yaw), 1 / len(objects)
    for slot in range(len(objects)):
        obj = objects[slot]
        rows[slot, 0], rows[slot, 1], rows[slot, 2] = 1, min(obj.views / _AMPLE_VIEWS, 1), obj.doubt
        summary[min(obj.views, 2)] += each
        if obj.views:
            dx, dy = obj.centre[0] - here.eye[0], obj.centre[1] - here.eye[1]
            offset = dx * cos + dy * sin, dy * cos - dx * sin, obj.centre[2] - here.eye[2]
            for axis in range(3):
                rows[slot, 3 + axis] = min(max(offset[axis] / LENGTH_SCALE_M, -1), 1)
                rows[slot, 6 + axis] = clip_unit(2 * entities[slot].half_size[axis] / LENGTH_SCALE_M)
            rows[slot, 9] = obj.seen_last
            summary[3] += each * (1 - obj.doubt)
            summary[4] += each * obj.seen_last
            summary[5] += each * (obj.seen_last and obj.views == 1)
    for column in range(len(summary)):
        summary[column] = clip_unit(summary[column])


@kernel
def _crop(grid: Array, scope: Record, here: Record, picture: Array) -> None:
    """The grid round the camera, from above, with its heading up."""
    cos, sin, middle = math.cos(here.yaw), math.sin(here.yaw), MAP_CELLS / 2 - 0.5
    for row in range(MAP_CELLS):
        for column in range(MAP_CELLS):
            ahead, left = (middle - row) * MAP_CELL_M, (middle - column) * MAP_CELL_M
            x, y = here.eye[0] + ahead * cos - left * sin, here.eye[1] + ahead * sin + left * cos
            i, j = cell_at(grid, scope.cells_per_m, x, y)
            picture[0, row, column] = grid[KNOWN, i, j]
            picture[1, row, column] = 1 - fade(grid[BLAME, i, j] * MAP_CELL_M)
            picture[2, row, column] = 1 - (grid[LOW, i, j] + grid[HIGH, i, j]) / 2


_LISTS = [
    from_dtype(layout)[::1] for layout in (records.SCOPE, records.FRAME, ENTITY, SIGHTING, records.OBJECT)
]
_TABLE, _BLOCK = float32[:, ::1], float32[:, :, ::1]
_INPUTS = _BLOCK, *_LISTS, uint8[:, ::1], _BLOCK, from_dtype(records.WORK)[::1], boolean


@entry_point(*_INPUTS, _TABLE, float32[::1], _BLOCK, _TABLE, _TABLE, compiles="the coverage map")
def update_coverage(
    grid: Array, scopes: Array, frames: Array, entities: Array, sightings: Array, objects: Array,
    visibility: Array, rays: Array, work: Array, with_forecast: bool,
    rows: Array, summary: Array, picture: Array, moves: Array, views: Array,
) -> None:  # fmt: skip
    """`visibility` and the arrays from `rows` on must come as zeros."""
    scope, here = scopes[0], frames[len(frames) - 1]
    _read_mapper(scope, entities, sightings, objects, visibility)
    infer_walls(grid, scope, frames, objects, visibility)
    mark_searched(grid, scope, here)
    _describe_entities(here, entities, objects, rows, summary)
    _crop(grid, scope, here, picture)
    if with_forecast:
        measure_extent(scope, frames, objects)
        forecast(grid, scope, frames, entities, objects, visibility, rays, work[0], moves, views)
