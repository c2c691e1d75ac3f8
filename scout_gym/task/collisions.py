"""How far the camera can fly in a straight line. It is a point, and stops short of what it would hit."""

import math
from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numba import types

from scout_gym._jit import entry_point, kernel
from scout_gym.world.arrays import Array, Vec3
from scout_gym.world.scene import Scene

CLEARANCE_M = 0.25
_SEAM = 1e-6  # Triangles overlap by this share, so that no line slips between two of them.
_RUN = 16  # Neighbours in a mesh's list are mostly neighbours in space, so runs of them share a box.

_solids: WeakKeyDictionary[Scene, tuple[Array, Array, Array, Array]] = WeakKeyDictionary()


def stopping_place(scene: Scene, start_m: Sequence[float], goal_m: Sequence[float]) -> Vec3 | None:
    """Where a flight between two world points is stopped, or None if it arrives."""
    length_m = math.dist(start_m, goal_m)
    hit_m = _first_surface_m(scene, start_m, goal_m, length_m, length_m + CLEARANCE_M)
    if hit_m >= length_m + CLEARANCE_M:
        return None
    share = max(hit_m - CLEARANCE_M, 0.0) / length_m
    x, y, z = (a + (b - a) * share for a, b in zip(start_m, goal_m, strict=True))
    return x, y, z


def is_clear(scene: Scene, start_m: Sequence[float], goal_m: Sequence[float]) -> bool:
    """Whether no surface is between two world points."""
    length_m = math.dist(start_m, goal_m)
    return _first_surface_m(scene, start_m, goal_m, length_m, length_m) >= length_m


def _first_surface_m(
    scene: Scene, start_m: Sequence[float], goal_m: Sequence[float], length_m: float, reach_m: float
) -> float:
    if length_m < 1e-9:
        return reach_m
    x, y, z = start_m
    dx, dy, dz = (goal_m[0] - x) / length_m, (goal_m[1] - y) / length_m, (goal_m[2] - z) / length_m
    if (solids := _solids.get(scene)) is None:
        solids = _solids[scene] = _pack(scene)
    return _cast(*solids, x, y, z, dx, dy, dz, reach_m)


def _pack(scene: Scene) -> tuple[Array, Array, Array, Array]:
    """World vertices, triangles, and the boxes of runs and of groups of runs.

    Glass is solid, and shadows and decals are not.
    """
    positions, triangles, count = [], [], 0
    for instance in scene.instances:
        solid = np.array([material.alpha_mode != "overlay" for material in instance.materials])
        own = instance.mesh.triangles
        triangles.append((own if solid.all() else own[solid[instance.mesh.material_of]]) + count)
        positions.append(instance.world_positions())
        count += len(positions[-1])
    corners = np.concatenate(triangles).astype(np.int32)
    runs = -(-len(corners) // _RUN)
    packed = np.ascontiguousarray(np.concatenate(positions), np.float32), corners
    boxes = np.empty((runs, 6), np.float32), np.empty((-(-runs // _RUN), 6), np.float32)
    _cast(*packed, *boxes, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, -1.0)
    return *packed, *boxes


@kernel
def _bound(positions: Array, triangles: Array, boxes: Array, each: int) -> None:
    for number in range(len(boxes)):
        for axis in range(3):
            low, high = math.inf, -math.inf
            for triangle in range(number * each, min((number + 1) * each, len(triangles))):
                for corner in range(3):
                    value = positions[triangles[triangle, corner], axis]
                    low, high = min(low, value), max(high, value)
            boxes[number, axis], boxes[number, 3 + axis] = low - 1e-4, high + 1e-4


@kernel
def _crosses(boxes: Array, number: int, start: Vec3, inverse: Vec3, reach_m: float) -> bool:
    enter, leave = 0.0, reach_m
    for axis in range(3):
        a = (boxes[number, axis] - start[axis]) * inverse[axis]
        b = (boxes[number, 3 + axis] - start[axis]) * inverse[axis]
        enter, leave = max(enter, min(a, b)), min(leave, max(a, b))
    return enter <= leave


@kernel
def _from(positions: Array, vertex: int, start: Vec3) -> Vec3:
    return positions[vertex, 0] - start[0], positions[vertex, 1] - start[1], positions[vertex, 2] - start[2]


@kernel
def _volume(a: Vec3, b: Vec3, c: Vec3) -> float:
    x, y, z = b[1] * c[2] - b[2] * c[1], b[2] * c[0] - b[0] * c[2], b[0] * c[1] - b[1] * c[0]
    return a[0] * x + a[1] * y + a[2] * z


@kernel
def _distance(positions: Array, triangles: Array, number: int, start: Vec3, direction: Vec3) -> float:
    """To either face of a triangle. The volumes that the line spans with its edges weigh its corners."""
    a = _from(positions, triangles[number, 0], start)
    b = _from(positions, triangles[number, 1], start)
    c = _from(positions, triangles[number, 2], start)
    u, v, w = _volume(direction, b, c), _volume(direction, c, a), _volume(direction, a, b)
    total = u + v + w
    if abs(total) < 1e-14 or min(u / total, v / total, w / total) < -_SEAM:
        return math.inf
    distance_m = _volume(a, b, c) / total
    return distance_m if distance_m >= 0 else math.inf


_TABLE = types.float32[:, ::1]


@entry_point(_TABLE, types.int32[:, ::1], _TABLE, _TABLE, *[types.float64] * 7)
def _cast(
    positions: Array, triangles: Array, runs: Array, groups: Array,
    x: float, y: float, z: float, dx: float, dy: float, dz: float, reach_m: float,
) -> Any:  # fmt: skip
    """The distance to the first surface, or `reach_m`. A negative reach fills in the boxes instead."""
    if reach_m < 0:
        _bound(positions, triangles, runs, np.int64(_RUN))
        _bound(positions, triangles, groups, np.int64(_RUN * _RUN))
        return reach_m
    start, inverse = (x, y, z), (1 / (dx or 1e-30), 1 / (dy or 1e-30), 1 / (dz or 1e-30))
    for group in range(len(groups)):
        if _crosses(groups, group, start, inverse, reach_m):
            for run in range(group * _RUN, min((group + 1) * _RUN, len(runs))):
                if _crosses(runs, run, start, inverse, reach_m):
                    for number in range(run * _RUN, min((run + 1) * _RUN, len(triangles))):
                        reach_m = min(reach_m, _distance(positions, triangles, number, start, (dx, dy, dz)))
    return reach_m
