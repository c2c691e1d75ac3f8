"""How far the camera can fly in a straight line. It is a point, and stops short of what it would hit.

The search runs through the rasterizer's packed meshes, so a scene needs no second copy of its triangles.
Glass is solid, and shadows and decals are not.
"""

import math
from collections.abc import Sequence

import numpy as np
from numba import float64, int64

from scout_gym._jit import entry_point, kernel
from scout_gym._jit.exact import length
from scout_gym._jit.lanes import LANES
from scout_gym._jit.memory import Record
from scout_gym._jit.vectors import cross, dot, minus, pick, row_of, transformed, turned
from scout_gym.render.kernels import records
from scout_gym.render.kernels.records import bounds_at, cluster_at, group_at, instance_at, material_at
from scout_gym.render.packing import pack_scene
from scout_gym.world.arrays import Array, Vec3
from scout_gym.world.scene import Scene

CLEARANCE_M = 0.25
_SEAM = 1e-6  # Triangles overlap by this share, so that no line slips between two of them.
_BOX_MARGIN_M = 1e-4  # Well above the rounding of a float32 coordinate within a building.
_NO_FLIGHT_M = 1e-9


def stopping_place(scene: Scene, start_m: Sequence[float], goal_m: Sequence[float]) -> Vec3 | None:
    """Where a flight between two world points is stopped, or None if it arrives."""
    stopped, place_m = _fly(pack_scene(scene).address, *start_m, *goal_m, CLEARANCE_M)
    return place_m if stopped else None


def is_clear(scene: Scene, start_m: Sequence[float], goal_m: Sequence[float]) -> bool:
    """Whether no surface is between two world points."""
    return not _fly(pack_scene(scene).address, *start_m, *goal_m, 0.0)[0]


@entry_point(int64, *[float64] * 7)
def _fly(
    scene: int, x: float, y: float, z: float, to_x: float, to_y: float, to_z: float, clearance_m: float
) -> tuple[bool, Vec3]:
    return fly(scene, (x, y, z), (to_x, to_y, to_z), clearance_m)


@kernel
def fly(scene: int, start_m: Vec3, goal_m: Vec3, clearance_m: float) -> tuple[bool, Vec3]:
    """Whether a flight through a packed scene is stopped, and where it ends."""
    course = minus(goal_m, start_m)
    length_m = length(course)
    if length_m < _NO_FLIGHT_M:
        return False, goal_m
    direction = course[0] / length_m, course[1] / length_m, course[2] / length_m
    header, hit_m = records.scene_at(scene, 0), length_m + clearance_m
    for number in range(header.instance_count):
        hit_m = _first_surface_m(instance_at(header.instances, number), start_m, direction, hit_m)
    if hit_m >= length_m + clearance_m:
        return False, goal_m
    share = max(hit_m - clearance_m, 0.0) / length_m
    x, y, z = start_m
    return True, (x + course[0] * share, y + course[1] * share, z + course[2] * share)


@kernel
def _first_surface_m(instance: Record, start_m: Vec3, direction: Vec3, reach_m: float) -> float:
    back = instance.world_to_model
    origin, heading = transformed(back, start_m), turned(back, direction)
    inverse = 1 / (heading[0] or 1e-30), 1 / (heading[1] or 1e-30), 1 / (heading[2] or 1e-30)
    x, y, z = row_of(back, 0), row_of(back, 1), row_of(back, 2)
    margin = _BOX_MARGIN_M * math.sqrt(dot(x, x) + dot(y, y) + dot(z, z))  # In the model's units.
    if _misses(instance.box, margin, origin, inverse, reach_m):
        return reach_m
    for index in range(instance.cluster_count):
        bounds, cluster = bounds_at(instance.bounds, index), cluster_at(instance.clusters, index)
        overlay = material_at(instance.materials, bounds.material).cutoff[records.OVERLAY] < records.NEVER
        if overlay or _misses(bounds.box, margin, origin, inverse, reach_m):
            continue
        for triangle in range(cluster.group_count * LANES):
            group, lane = group_at(cluster.groups, triangle // LANES), triangle % LANES
            a = _corner(instance, pick(group.a, lane), start_m)
            b = _corner(instance, pick(group.b, lane), start_m)
            c = _corner(instance, pick(group.c, lane), start_m)
            reach_m = min(reach_m, _distance_m(a, b, c, direction))
    return reach_m


@kernel
def _misses(box: Array, margin: float, origin: Vec3, inverse: Vec3, reach_m: float) -> bool:
    """A flattened instance has no model frame, and its NaNs must miss nothing."""
    enter, leave = 0.0, reach_m
    for axis in range(3):
        a = (box[0, axis] - margin - origin[axis]) * inverse[axis]
        b = (box[1, axis] + margin - origin[axis]) * inverse[axis]
        enter, leave = max(enter, min(a, b)), min(leave, max(a, b))
    return enter > leave


@kernel
def _corner(instance: Record, position: Vec3, start_m: Vec3) -> Vec3:
    """A vertex as seen from the start. Released results rest on its being rounded to float32 in the world."""
    m = instance.model_to_world
    x, y, z = turned(m, position)
    return minus((np.float32(x + m[0, 3]), np.float32(y + m[1, 3]), np.float32(z + m[2, 3])), start_m)


@kernel
def _distance_m(a: Vec3, b: Vec3, c: Vec3, direction: Vec3) -> float:
    """To either face of a triangle. The volumes that the line spans with its edges weigh its corners."""
    u, v, w = dot(direction, cross(b, c)), dot(direction, cross(c, a)), dot(direction, cross(a, b))
    total = u + v + w
    if abs(total) < 1e-14 or min(u / total, v / total, w / total) < -_SEAM:
        return math.inf
    distance_m = dot(a, cross(b, c)) / total
    return distance_m if distance_m >= 0 else math.inf
