"""The OpenGL peer's work on the CPU: cull, sort and gather indices. Compiled, to keep Python out of it."""

import math
from typing import NamedTuple

import numba
import numpy as np

from scout_gym.world.arrays import Array
from scout_gym.world.camera import FAR_M, NEAR_M, VERTICAL_FOV_RAD

_SLOPE = math.tan(VERTICAL_FOV_RAD / 2)
_INWARDS = np.array([[1, 0, 0], [_SLOPE, 1, 0], [_SLOPE, -1, 0], [_SLOPE, 0, 1], [_SLOPE, 0, -1]])
"""Normals of a square frustum's near plane and sides, as forward, left, up."""

DEPTH_SCALE, DEPTH_OFFSET = (FAR_M + NEAR_M) / (FAR_M - NEAR_M), -2 * FAR_M * NEAR_M / (FAR_M - NEAR_M)
# The picture is drawn upside down, so that it reads back top row first.
_CAMERA_TO_CLIP = np.array([[0, -1 / _SLOPE, 0], [0, 0, -1 / _SLOPE], [DEPTH_SCALE, 0, 0], [1, 0, 0]])


class Clusters(NamedTuple):
    """Runs of triangles, each with its bounds and the draw call that it belongs to."""

    boxes: Array  # (N, 2, 3) lowest and highest corner.
    batch: Array
    starts: Array  # (N + 1,) into `indices`.
    indices: Array


@numba.njit(cache=True)
def reach_m(boxes: Array, camera: Array) -> Array:
    """Each box's greatest depth, or -1 if it is out of view. `camera` is position, forward, left, up."""
    reach = np.zeros(len(boxes))
    for plane in range(len(_INWARDS)):
        a, b, c = _INWARDS[plane]
        normal = a * camera[1] + b * camera[2] + c * camera[3]
        for n in range(len(boxes)):
            inside_m = 0.0
            for axis in range(3):
                inside_m += normal[axis] * (boxes[n, int(normal[axis] > 0), axis] - camera[0, axis])
            if inside_m < 0:
                reach[n] = -1
            elif plane == 0:
                reach[n] = inside_m
    return reach


@numba.njit(cache=True)
def gather(clusters: Clusters, camera: Array, indices: Array, counts: Array, world_to_clip: Array) -> int:
    """Write the indices in view, by batch and then front to back, each batch's count and the matrix."""
    reach = reach_m(clusters.boxes, camera)
    shown = np.flatnonzero(reach >= 0)
    counts[:], total = 0, 0
    for n in shown[np.argsort(clusters.batch[shown] * FAR_M + reach[shown])]:
        run = clusters.indices[clusters.starts[n] : clusters.starts[n + 1]]
        into = indices[total:]
        for i in range(len(run)):
            into[i] = run[i]
        counts[clusters.batch[n]] += len(run)
        total += len(run)
    for row in range(4):
        a, b, c = _CAMERA_TO_CLIP[row]
        linear = a * camera[1] + b * camera[2] + c * camera[3]
        for axis in range(3):
            world_to_clip[axis, row] = linear[axis]
        world_to_clip[3, row] = (DEPTH_OFFSET if row == 2 else 0.0) - (linear * camera[0]).sum()
    return total
