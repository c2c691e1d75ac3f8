"""A mapper that also keeps track of the floor."""

import copy
import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from scout_gym._jit.lanes import LANES
from scout_gym.mapping.coverage import records
from scout_gym.mapping.coverage.update import update_coverage
from scout_gym.mapping.mapper import Mapper, level_axes
from scout_gym.task.calls import Json
from scout_gym.world.arrays import Array
from scout_gym.world.camera import Pose

_CELL_M, _MARGIN_M, _MOST_CELLS = 0.25, 1.5, 128
"""The grid reaches this margin past the target radius, with larger cells if need be. Chosen by hand."""
VIEWS_SHAPE = len(records.MOVES), records.VIEW_ROWS


class Knowledge(NamedTuple):
    """New float32 arrays, relative to the latest frame. `docs/explorer.md` defines the columns."""

    entities: Array
    summary: Array
    map: Array
    moves: Array
    views: Array


class CoverageMapper(Mapper):
    def __init__(self, listing: Json, intrinsics: Json, up: Sequence[float], noise_px: float = 0.5) -> None:
        super().__init__(listing, intrinsics, up, noise_px)
        self._up_x, _, self._up_z = level_axes(up)[:, 2].tolist()
        cell_m = max(_CELL_M, 2 * (self.radius_m + _MARGIN_M) / _MOST_CELLS)
        side = LANES * math.ceil(2 * (self.radius_m + _MARGIN_M) / cell_m / LANES)
        line_m = (np.arange(side) + 0.5 - side / 2) * cell_m
        self._grid = np.zeros((records.GRID_LAYERS, side, side), np.float32)
        self._grid[records.LOW] = self._grid[records.HIGH] = (
            line_m**2 + line_m[:, None] ** 2 <= (self.radius_m + cell_m) ** 2
        )
        self._scope = np.zeros(1, records.SCOPE)
        self._half_view = [intrinsics[side] / 2 / intrinsics["fx"] for side in ("width", "height")]
        self._frames, self._objects = np.zeros(64, records.FRAME), np.zeros(len(self.ids), records.OBJECT)
        self._work = np.zeros(1, records.WORK)

    def cover(self, pose: Pose, bump_deg: float | None, rows: int, with_forecast: bool) -> Knowledge:
        """Call once after each `add`, with its level pose, and the flight's course if that was stopped."""
        count = len(self.captures)
        if count > len(self._frames):
            self._frames = np.concatenate([self._frames, self._frames])
        bump = math.radians(bump_deg or 0.0), bump_deg is not None
        self._frames[count - 1] = pose[:3], math.radians(pose.yaw_deg), pose.axes(), *bump
        (x, _, _), (wall_sin, _, _), (z, _, _) = self._axes.tolist()
        walls = x * self._up_z - z * self._up_x, wall_sin
        per_m = min(1 / _CELL_M, _MOST_CELLS / 2 / (self.radius_m + _MARGIN_M))
        self._scope[0] = per_m, self.radius_m, *self._half_view, *walls, 0.0
        knowledge = Knowledge(
            np.zeros((rows, records.ENTITY_COLUMNS), np.float32),
            np.zeros(records.SUMMARY_COLUMNS, np.float32),
            np.zeros((records.MAP_LAYERS, records.MAP_CELLS, records.MAP_CELLS), np.float32),
            np.zeros((len(records.MOVES), records.MOVE_COLUMNS), np.float32),
            np.empty(VIEWS_SHAPE if with_forecast else (0, 0), np.float32),
        )
        known = self._frames[:count], self._entities, self._sightings[: self._count], self._objects
        working = np.zeros((len(self.ids), count), np.uint8), np.empty((len(self.ids), count, 2), np.float32)
        update_coverage(self._grid, self._scope, *known, *working, self._work, with_forecast, *knowledge)
        return knowledge

    def fork(self, spare: Self | None = None) -> Self:
        """A copy for trying `add` on. It takes over the memory of a `spare` fork, which is far quicker."""
        twin = copy.copy(self)
        twin.captures = list(self.captures)
        for name in ("_sightings", "_tracks", "_categories", "_entities", "_state"):
            own, other = getattr(self, name), getattr(spare, name, None)
            if other is None or len(other) != len(own):
                other = np.empty_like(own)
            other.view(np.uint8)[:] = own.view(np.uint8)  # NumPy would copy records field by field.
            setattr(twin, name, other)
        return twin
