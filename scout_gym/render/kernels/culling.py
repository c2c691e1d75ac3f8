"""Deciding what need not be drawn. Every test errs towards drawing, so none changes the picture."""

from typing import Any

import numpy as np

from scout_gym._jit import inline, kernel
from scout_gym._jit.lanes import (
    Floats,
    absolute,
    bits,
    floats,
    floor,
    greatest,
    lane_numbers,
    least,
    lowest_bit,
    to_ints,
    where,
)
from scout_gym._jit.memory import Record, load, store
from scout_gym._jit.vectors import Triple, clamp, dot, load3, minus, transformed
from scout_gym.render.kernels.records import (
    BLOCK_HEIGHT,
    BLOCK_WIDTH,
    block_at,
)
from scout_gym.world.camera import NEAR_M

ALL_LANES = 0xFF
SLACK = 1 / 128
"""Samples by which bounds grow, so that rounding never culls what the edge test would draw."""


@inline
def corners_on_screen(view: Record, box: Any) -> Triple:
    """A box's eight corners, one in each lane."""
    number = lane_numbers()
    x = where(number << 31, floats(box[1, 0]), box[0, 0])
    y = where(number << 30, floats(box[1, 1]), box[0, 1])
    z = where(number << 29, floats(box[1, 2]), box[0, 2])
    return transformed(view.model_to_screen, (x, y, z))


@inline
def outside_frustum(canvas: Record, corners: Triple) -> bool:
    x, y, depth = corners
    left, top = depth * (canvas.left - np.float32(0.5)), depth * (canvas.top - np.float32(0.5))
    return (
        (bits(depth < NEAR_M) == ALL_LANES)
        | (bits(x < left) == ALL_LANES)
        | (bits(x + left > 0) == ALL_LANES)
        | (bits(y < top) == ALL_LANES)
        | (bits(y + top > 0) == ALL_LANES)
    )


@inline
def _samples_of_corners(positions: Any, first: float, count: int) -> tuple[int, int]:
    low = min(max(least(positions) - first - SLACK, 0.0), count)
    high = max(min(greatest(positions) - first + SLACK, count - 1.0), -1.0)
    return int(np.ceil(low)), int(np.floor(high))


@inline
def samples_between(low: Floats, high: Floats, first: float, count: int) -> tuple[Floats, Floats]:
    """The first and last sample from `low` to `high`. With none, the first is the greater."""
    return (
        clamp(floor(low - (first - np.float32(1 - SLACK))), 0.0, count),
        clamp(floor(high - (first - np.float32(SLACK))), -1.0, count - 1),
    )


@inline
def _nearer_than_drawn(canvas: Record, left: int, right: int, top: int, bottom: int, nearness: float) -> bool:
    """Whether any sample in a rectangle of blocks is farther than `nearness`."""
    nearest = floats(nearness) * 1.00001
    for row in range(top, bottom + 1):
        for column in range(left, right + 1):
            if bits(load(block_at(canvas.blocks, row * canvas.columns + column).nearness, 0) < nearest):
                return True
    return False


@kernel
def may_show(canvas: Record, view: Record, box: Any) -> bool:
    """Whether a box is in the frustum, spans a sample, and is not behind what has been drawn."""
    corners = corners_on_screen(view, box)
    if outside_frustum(canvas, corners):
        return False
    if bits(corners[2] < NEAR_M):
        return True
    nearness = 1.0 / corners[2]
    x0, x1 = _samples_of_corners(corners[0] * nearness, canvas.left, canvas.columns * BLOCK_WIDTH)
    y0, y1 = _samples_of_corners(corners[1] * nearness, canvas.top, canvas.rows * BLOCK_HEIGHT)
    if x0 > x1 or y0 > y1:
        return False
    return _nearer_than_drawn(canvas, x0 >> 2, x1 >> 2, y0 >> 1, y1 >> 1, greatest(nearness))


@inline
def _span_of_groups(
    m: Any, axis: int, centre: Triple, half: Triple, nearest: Floats
) -> tuple[Floats, Floats]:
    """Where eight boxes lie along one axis of the screen, as their middle and a bound on their reach."""
    middle = centre[axis] / centre[2]
    reach = (
        absolute(m[axis, 0] - middle * m[2, 0]) * half[0]
        + absolute(m[axis, 1] - middle * m[2, 1]) * half[1]
        + absolute(m[axis, 2] - middle * m[2, 2]) * half[2]
    )
    return middle - reach * nearest, middle + reach * nearest


@inline
def groups_that_may_show(canvas: Record, view: Record, cluster: Record, double_sided: bool) -> int:
    """The tests of `may_show` for all of a cluster's groups at once, and whether they face away."""
    m, half = view.model_to_screen, load3(cluster.half_size)
    ray = minus(load3(cluster.centre), (view.eye[0], view.eye[1], view.eye[2]))
    doubt = dot(load3(cluster.normal_spread), (absolute(ray[0]), absolute(ray[1]), absolute(ray[2])))
    away = dot(load3(cluster.normal), ray) + load(cluster.inset, 0) > doubt
    wanted = ((1 << cluster.group_count) - 1) & ~(0 if double_sided else bits(away))

    centre = transformed(m, load3(cluster.centre))
    least_depth = centre[2] - dot(half, (abs(m[2, 0]), abs(m[2, 1]), abs(m[2, 2])))
    nearest = 1.0 / least_depth
    low, high = _span_of_groups(m, 0, centre, half, nearest)
    x0, x1 = samples_between(low, high, canvas.left, canvas.columns * BLOCK_WIDTH)
    low, high = _span_of_groups(m, 1, centre, half, nearest)
    y0, y1 = samples_between(low, high, canvas.top, canvas.rows * BLOCK_HEIGHT)
    shown = wanted & bits(least_depth < NEAR_M)  # These have no bounds on the screen.
    waiting = wanted & ~shown & bits((x0 <= x1) & (y0 <= y1))

    r = canvas.rectangles
    store(r.columns, 0, to_ints(x0) >> 2)
    store(r.columns, 1, to_ints(x1) >> 2)
    store(r.rows, 0, to_ints(y0) >> 1)
    store(r.rows, 1, to_ints(y1) >> 1)
    store(r.nearest, 0, nearest)
    while waiting:
        n = lowest_bit(waiting)
        waiting &= waiting - 1
        left, right, top, bottom = r.columns[0, n], r.columns[1, n], r.rows[0, n], r.rows[1, n]
        shown |= _nearer_than_drawn(canvas, left, right, top, bottom, r.nearest[0, n]) << n
    return shown
