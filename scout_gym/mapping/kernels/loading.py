"""Copying a frame's detections into sightings, which takes NumPy longer than the whole of tracking."""

import math

from numba import float64, from_dtype, int64

from scout_gym._jit import entry_point, kernel
from scout_gym.mapping.detection import DIRECTIONS, OUTLINE_POINTS
from scout_gym.mapping.kernels.records import SIGHTING, Record
from scout_gym.world.arrays import Array


@kernel
def load_sighting(sighting: Record, frame: int, pose: Array, map_axes: Array, points: Array) -> float:
    """Fill in where it was seen from, and its outline. Returns a sum that is finite if all points are.

    `pose` is the rotation's rows and then the position, in the task frame.
    """
    sighting.frame, total = frame, 0.0
    for i in range(3):
        x, y, z = map_axes[0, i], map_axes[1, i], map_axes[2, i]
        sighting.origin[i] = pose[3, 0] * x + pose[3, 1] * y + pose[3, 2] * z
        for axis in range(3):
            sighting.axes[axis, i] = pose[0, axis] * x + pose[1, axis] * y + pose[2, axis] * z
    for k in range(OUTLINE_POINTS):
        farthest = -math.inf
        for point in range(len(points)):
            u, v = points[point, 0], points[point, 1]
            reach = u * DIRECTIONS[k, 0] + v * DIRECTIONS[k, 1]
            total += reach
            if reach > farthest:
                farthest, sighting.pixels[k, 0], sighting.pixels[k, 1] = reach, u, v
    return total


@entry_point(from_dtype(SIGHTING)[::1], int64, *[float64[:, ::1]] * 4)
def load_sightings(
    sightings: Array, frame: int, pose: Array, map_axes: Array, rows: Array, points: Array
) -> bool:
    """Returns whether all numbers were finite.

    Each of `rows` is a category, a confidence, whether it is an outline, and its count of `points`.
    """
    first, total = 0, 0.0
    for number in range(len(rows)):
        sighting, end = sightings[number], first + int(rows[number, 3])
        sighting.category, sighting.confidence = int(rows[number, 0]), min(rows[number, 1], 1.0)
        sighting.outlined = rows[number, 2] > 0
        total += load_sighting(sighting, frame, pose, map_axes, points[first:end])
        first = end
    return math.isfinite(total)
