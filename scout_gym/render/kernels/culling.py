"""Deciding what need not be drawn, and in which order to draw the rest."""

from typing import Any

import numpy as np

from scout_gym.render.kernels.jit import inline, kernel
from scout_gym.render.kernels.lanes import bits, floats, greatest, lane_numbers, least, where
from scout_gym.render.kernels.memory import Record, load
from scout_gym.render.kernels.records import (
    BLOCK_HEIGHT,
    BLOCK_WIDTH,
    block_at,
    instance_at,
    rank_at,
    scene_at,
    view_at,
)
from scout_gym.render.kernels.vectors import Triple, transformed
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
def _samples_between(positions: Any, first: float, count: int) -> tuple[int, int]:
    low = min(max(least(positions) - first - SLACK, 0.0), count)
    high = max(min(greatest(positions) - first + SLACK, count - 1.0), -1.0)
    return int(np.ceil(low)), int(np.floor(high))


@kernel
def may_show(canvas: Record, view: Record, box: Any) -> bool:
    """Whether a box is in the frustum, spans a sample, and is not behind what has been drawn."""
    corners = corners_on_screen(view, box)
    if outside_frustum(canvas, corners):
        return False
    if bits(corners[2] < NEAR_M):
        return True
    nearness = 1.0 / corners[2]
    x0, x1 = _samples_between(corners[0] * nearness, canvas.left, canvas.columns * BLOCK_WIDTH)
    y0, y1 = _samples_between(corners[1] * nearness, canvas.top, canvas.rows * BLOCK_HEIGHT)
    if x0 > x1 or y0 > y1:
        return False
    nearest = floats(greatest(nearness)) * 1.00001
    for row in range(y0 // BLOCK_HEIGHT, y1 // BLOCK_HEIGHT + 1):
        for column in range(x0 // BLOCK_WIDTH, x1 // BLOCK_WIDTH + 1):
            if bits(load(block_at(canvas.blocks, row * canvas.columns + column).nearness, 0) < nearest):
                return True
    return False


@kernel
def _aim(view: Record, model: Any, camera: Any, focal: float) -> None:
    """`camera`'s rows are its position, forward, left and up. Float64 keeps far origins exact."""
    for row, axis, gain in ((0, 2, -focal), (1, 3, -focal), (2, 1, 1.0)):
        for column in range(4):
            total = 0.0
            for i in range(3):
                total += camera[axis, i] * (model[i, column] - (camera[0, i] if column == 3 else 0.0))
            view.model_to_screen[row, column] = gain * total


@kernel
def _orient(view: Record, model: Any) -> None:
    """Normals go through the inverse transpose, which is the cofactors over the determinant."""
    determinant = 0.0
    for i in range(3):
        j, k = (i + 1) % 3, (i + 2) % 3
        determinant += model[0, i] * (model[1, j] * model[2, k] - model[1, k] * model[2, j])
    view.handedness = -1.0 if determinant < 0 else 1.0
    for i in range(3):
        for j in range(3):
            r0, r1, c0, c1 = (i + 1) % 3, (i + 2) % 3, (j + 1) % 3, (j + 2) % 3
            cofactor = model[r0, c0] * model[r1, c1] - model[r0, c1] * model[r1, c0]
            view.normal_to_world[i, j] = cofactor * view.handedness


@kernel
def _sort(ranks: int, count: int) -> None:
    """Shell sort: NumPy's would allocate, and takes seconds to compile."""
    for gap in (701, 132, 23, 4, 1):
        for i in range(gap, count):
            distance, view = rank_at(ranks, i).distance, rank_at(ranks, i).view_number
            while i >= gap and rank_at(ranks, i - gap).distance > distance:
                earlier, later = rank_at(ranks, i - gap), rank_at(ranks, i)
                later.distance, later.view_number = earlier.distance, earlier.view_number
                i -= gap
            place = rank_at(ranks, i)
            place.distance, place.view_number = distance, view


@kernel
def find_views(canvas: Record, camera: Any, focal: float) -> None:
    """List the instances in the frustum, nearest first, so that they hide what comes later."""
    scene = scene_at(canvas.scene, 0)
    count = 0
    for number in range(scene.instance_count):
        instance, view = instance_at(scene.instances, number), view_at(canvas.views, count)
        _aim(view, instance.model_to_world, camera, focal)
        corners = corners_on_screen(view, instance.box)
        if not outside_frustum(canvas, corners):
            _orient(view, instance.model_to_world)
            view.instance = number
            rank = rank_at(canvas.ranks, count)
            rank.distance, rank.view_number = least(corners[2]), count
            count += 1
    canvas.view_count = count
    _sort(canvas.ranks, count)
