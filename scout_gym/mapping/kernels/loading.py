"""Copying a frame's detections into sightings, which takes NumPy longer than the whole of tracking."""

import math

from numba import float64, from_dtype, int64

from scout_gym._jit import entry_point
from scout_gym.mapping.detection import DIRECTIONS, OUTLINE_POINTS
from scout_gym.mapping.kernels.records import SIGHTING
from scout_gym.world.arrays import Array


@entry_point(from_dtype(SIGHTING)[::1], int64, *[float64[:, ::1]] * 4)
def load_sightings(
    sightings: Array, frame: int, pose: Array, map_axes: Array, rows: Array, points: Array
) -> bool:
    """Returns whether all numbers were finite.

    `pose` is the rotation's rows and then the position, in the task frame. Each of `rows` is a
    category, a confidence, whether it is an outline, and how many of `points` are its own.
    """
    first, total = 0, 0.0
    for number in range(len(rows)):
        sighting, end = sightings[number], first + int(rows[number, 3])
        sighting.frame, sighting.category = frame, int(rows[number, 0])
        sighting.confidence, sighting.outlined = min(rows[number, 1], 1.0), rows[number, 2] > 0
        for i in range(3):
            x, y, z = map_axes[0, i], map_axes[1, i], map_axes[2, i]
            sighting.origin[i] = pose[3, 0] * x + pose[3, 1] * y + pose[3, 2] * z
            for axis in range(3):
                sighting.axes[axis, i] = pose[0, axis] * x + pose[1, axis] * y + pose[2, axis] * z
        for k in range(OUTLINE_POINTS):
            farthest = -math.inf
            for point in range(first, end):
                reach = points[point, 0] * DIRECTIONS[k, 0] + points[point, 1] * DIRECTIONS[k, 1]
                total += reach
                if reach > farthest:
                    farthest, sighting.pixels[k, 0], sighting.pixels[k, 1] = (
                        reach,
                        points[point, 0],
                        points[point, 1],
                    )
        first = end
    return math.isfinite(total)
