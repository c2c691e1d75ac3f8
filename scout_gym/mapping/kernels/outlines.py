"""Outlines from an image of instance ids."""

import numpy as np
from numba import boolean, float64, int32, int64

from scout_gym._jit import entry_point, kernel
from scout_gym.world.arrays import Array


@kernel
def trace(ids: Array, wanted: Array, directions: Array, places: Array, found: Array, points: Array) -> int:
    """Fill `found` with (instance, pixel count) and `points` with outlines, and return how many.

    Only the ends of a row's runs can be farthest in any direction, so the rest are just compared.
    """
    count, width = 0, ids.shape[1]
    for instance in range(len(places)):
        places[instance] = -1
    for row in range(ids.shape[0]):
        end, line = 0, ids[row]
        while end < width:
            start, instance = end, line[end]
            while (
                end < width and line[np.uint64(end)] == instance
            ):  # Unsigned, it needs no test for wrapping.
                end += 1
            if instance < 0 or not wanted[instance]:
                continue
            new = places[instance] < 0
            if new:
                places[instance], found[count, 0], found[count, 1] = count, instance, 0
                count += 1
            place = places[instance]
            found[place, 1] += end - start
            for k in range(len(directions)):
                du, dv = directions[k, 0], directions[k, 1]
                u, v = (end - 0.5 if du > 0 else start + 0.5) + du / 2, row + 0.5 + dv / 2
                if new or (u - points[place, k, 0]) * du + (v - points[place, k, 1]) * dv > 0:
                    points[place, k, 0], points[place, k, 1] = u, v
    return count


@entry_point(int32[:, ::1], boolean[::1], float64[:, ::1], int64[::1], int64[:, ::1], float64[:, :, ::1])
def trace_outlines(
    ids: Array, wanted: Array, directions: Array, places: Array, found: Array, points: Array
) -> int:
    return trace(ids, wanted, directions, places, found, points)
