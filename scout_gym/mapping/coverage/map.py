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
        self.level_to_task = level_axes(up)
        self._up_x, self._up_z = self.level_to_task[0, 2].item(), self.level_to_task[2, 2].item()
        cell_m = max(_CELL_M, 2 * (self.radius_m + _MARGIN_M) / _MOST_CELLS)
        side = LANES * math.ceil(2 * (self.radius_m + _MARGIN_M) / cell_m / LANES)
        line_m = (np.arange(side) + 0.5 - side / 2) * cell_m
        self._grid = np.zeros((records.GRID_LAYERS, side, side), np.float32)
        self._grid[records.LOW] = self._grid[records.HIGH] = (
            line_m**2 + line_m[:, None] ** 2 <= (self.radius_m + cell_m) ** 2
        )
        self._scope = np.zeros(1, records.SCOPE)
        self._half_view = [intrinsics[side] / 2 / intrinsics["fx"] for side in ("width", "height")]
        self._frames, self._things = np.zeros(64, records.FRAME), np.zeros(len(self.ids), records.THING)
        self._work = np.zeros(1, records.WORK)

    def level_pose(self, pose: Json) -> Pose:
        """A tool's pose in the level frame."""
        (ahead, _, _), (left, _, _), (up, _, _) = pose["camera_to_task_rotation"]
        (x, y, z), sin, cos = pose["xyz_m"], self._up_x, self._up_z
        ahead, up = ahead * cos - up * sin, ahead * sin + up * cos
        yaw, pitch = math.atan2(left, ahead), math.atan2(up, math.hypot(ahead, left))
        return Pose(x * cos - z * sin, y, x * sin + z * cos, math.degrees(yaw), math.degrees(pitch))

    def task_position(self, x: float, y: float, z: float) -> Json:
        """The arguments of `set_camera_position` for a point in the level frame."""
        return {"x": x * self._up_z + z * self._up_x, "y": y, "z": z * self._up_z - x * self._up_x}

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
        known = self._frames[:count], self._entities, self._sightings[: self._count], self._things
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
