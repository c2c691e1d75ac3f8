"""Aiming the camera at each instance, and ordering what is in the frustum from near to far."""

from scout_gym._jit import inline, kernel
from scout_gym._jit.lanes import (
    bits,
    least,
)
from scout_gym._jit.memory import Record
from scout_gym._jit.vectors import Triple, dot, minus, pick, scaled, transformed
from scout_gym.render.kernels.culling import corners_on_screen, outside_frustum
from scout_gym.render.kernels.records import (
    bounds_at,
    instance_at,
    rank_at,
    scene_at,
    view_at,
)
from scout_gym.world.camera import NEAR_M


@kernel
def _aim(view: Record, instance: Record, eye: Triple, axes: Triple, focal: float) -> None:
    """Float64, so that a scene far from the origin loses nothing."""
    forward, left, up = axes
    model, back = instance.model_to_world, instance.world_to_model
    origin = minus(pick(model, 3), eye)
    for row, axis in enumerate((scaled(left, -focal), scaled(up, -focal), forward)):
        for column in range(3):
            view.model_to_screen[row, column] = dot(axis, pick(model, column))
        view.model_to_screen[row, 3] = dot(axis, origin)
    view.eye[0], view.eye[1], view.eye[2] = transformed(back, eye)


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
def rank_views(canvas: Record, eye: Triple, axes: Triple, focal: float) -> None:
    """List what is in the frustum, nearest first, so that it hides what comes later.

    An instance that reaches past the camera, as a home's walls do, is listed cluster by cluster.
    """
    scene = scene_at(canvas.scene, 0)
    canvas.rank_count = 0
    for number in range(scene.instance_count):
        instance, view = instance_at(scene.instances, number), view_at(canvas.views, number)
        _aim(view, instance, eye, axes, focal)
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
                corners_on_screen(view, bounds_at(instance.bounds, index).box),
                index,
                index + 1,
            )
    _sort(canvas.ranks, canvas.rank_count)
