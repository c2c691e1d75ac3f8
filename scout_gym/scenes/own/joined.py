"""Noticing things that were joined into one mesh: with each other, or with the building."""

from collections.abc import Sequence

import numpy as np

from scout_gym.scenes.own.objects import SceneObject
from scout_gym.scenes.own.words import is_collection
from scout_gym.world.arrays import Array
from scout_gym.world.scene import Instance

# Set by eye on real rooms, where the loose parts of one thing were at most 0.4 m apart.
_FAR_APART_M = 0.5
_LARGE_M = 1.0  # Each way, for a `Decor` or `Props` to be more than one thing.
_TABLE_HEIGHTS_M = 0.3, 1.2
_LEVEL_M = 0.05
_LEAST_TABLE_M2 = 0.3


def is_several_things(one: SceneObject, metres: float) -> bool:
    """Whether a wide gap runs right through it, or it is large and named as a collection."""
    size_m = np.ptp(one.instance.box, axis=0) * metres
    if is_collection(one.words) and np.median(size_m) >= _LARGE_M:
        return True
    for axis in np.eye(3)[size_m > _FAR_APART_M]:
        lows, highs = (np.sort(ends) for ends in _spans_m(one.instance, axis * metres))
        if (lows[1:] - highs[:-1] > _FAR_APART_M).any():
            return True
    return False


def furniture_as_floor(objects: Sequence[SceneObject], up: Array, metres: float) -> list[SceneObject]:
    """The structure that is level at a table's height, if there is more of that than of floor below it."""
    bottoms_m = {one: (one.instance.box @ up).min() * metres for one in objects}
    targets_m = [bottom for one, bottom in bottoms_m.items() if one.instance.role == "target"]
    structure = [one for one in objects if one.instance.role == "structure"]
    if not targets_m or not structure:
        return []
    ground_m = min(bottoms_m[one] for one in structure)
    if abs(min(targets_m) - ground_m) > _TABLE_HEIGHTS_M[0]:  # Nothing stands beside its legs.
        return []
    low_m, high_m = ground_m + np.array(_TABLE_HEIGHTS_M)
    floor_m2, tops_m2 = 0.0, {}
    for one in (one for one in structure if bottoms_m[one] < high_m):
        heights_m, areas_m2 = _level_faces(one.instance, up, metres)
        floor_m2 += areas_m2[heights_m < low_m].sum()
        tops_m2[one] = areas_m2[(low_m <= heights_m) & (heights_m < high_m)].sum()
    # A top has two faces, and a floor may have one.
    return [one for one, top_m2 in tops_m2.items() if top_m2 / 2 > max(floor_m2, _LEAST_TABLE_M2)]


def _level_faces(instance: Instance, up: Array, metres: float) -> tuple[Array, Array]:
    """The heights of its level triangles, and their areas from above."""
    lows, highs = _spans_m(instance, up * metres)
    is_level = highs - lows < _LEVEL_M
    triangles = instance.mesh.triangles[is_level].T
    (ax, bx, cx), (ay, by, cy) = (_along(instance, np.roll(up, n) * metres)[triangles] for n in (1, 2))
    return lows[is_level], np.abs((bx - ax) * (cy - ay) - (cx - ax) * (by - ay)) / 2


def _spans_m(instance: Instance, direction: Array) -> tuple[Array, Array]:
    """Where each triangle begins and ends along a direction."""
    places = _along(instance, direction)
    a, b, c = (places[corner] for corner in instance.mesh.triangles.T)
    return np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)


def _along(instance: Instance, direction: Array) -> Array:
    row = (direction @ instance.model_to_world[:3]).astype(np.float32)
    return instance.mesh.positions @ row[:3] + row[3]
