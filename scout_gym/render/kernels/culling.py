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
    cluster_at,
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


@inline
def _copy(source: Record, target: Record) -> None:
    target.distance, target.instance = source.distance, source.instance
    target.first, target.end = source.first, source.end


@kernel
def _sort(ranks: int, count: int) -> None:
    """Shell sort: NumPy's would allocate, and takes seconds to compile. The last place is spare."""
    moving = rank_at(ranks, count)
    for gap in (701, 132, 23, 5, 1):
        for i in range(gap, count):
            _copy(rank_at(ranks, i), moving)
            while i >= gap and rank_at(ranks, i - gap).distance > moving.distance:
                _copy(rank_at(ranks, i - gap), rank_at(ranks, i))
                i -= gap
            _copy(moving, rank_at(ranks, i))


@inline
def _rank(canvas: Record, instance: int, corners: Triple, first: int, end: int) -> None:
    rank = rank_at(canvas.ranks, canvas.rank_count)
    rank.distance, rank.instance, rank.first, rank.end = least(corners[2]), instance, first, end
    canvas.rank_count += not outside_frustum(canvas, corners)


@kernel
def rank_views(canvas: Record, camera: Any, focal: float) -> None:
    """List what is in the frustum, nearest first, so that it hides what comes later.

    An instance that reaches past the camera, as a home's walls do, is listed cluster by cluster.
    """
    scene = scene_at(canvas.scene, 0)
    canvas.rank_count = 0
    for number in range(scene.instance_count):
        instance, view = instance_at(scene.instances, number), view_at(canvas.views, number)
        _aim(view, instance.model_to_world, camera, focal)
        corners = corners_on_screen(view, instance.box)
        if outside_frustum(canvas, corners):
            continue
        if not bits(corners[2] < NEAR_M):
            _rank(canvas, number, corners, 0, instance.cluster_count)
            continue
        for index in range(instance.cluster_count):
            _rank(
                canvas,
                number,
                corners_on_screen(view, cluster_at(instance.clusters, index).box),
                index,
                index + 1,
            )
    _sort(canvas.ranks, canvas.rank_count)
