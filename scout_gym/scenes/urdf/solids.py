"""URDF's primitive shapes. All are convex, so each is the hull of some points."""

import itertools

import numpy as np
from scipy.spatial import ConvexHull

from scout_gym.world.arrays import Array
from scout_gym.world.joining import unit

_SECTIONS, _SUBDIVISIONS = 24, 2
_GOLDEN = (1 + 5**0.5) / 2


def cube() -> Array:
    """(T, 3, 3) corners of triangles, as for every shape here. Its sides are 1 m."""
    return _hull(np.array(list(itertools.product((-0.5, 0.5), repeat=3))))


def cylinder() -> Array:
    """Along z, 1 m in radius and in length."""
    angles = np.linspace(0, 2 * np.pi, _SECTIONS, endpoint=False)
    return _hull(np.array([(np.cos(angle), np.sin(angle), z) for angle in angles for z in (-0.5, 0.5)]))


def sphere() -> Array:
    """A subdivided icosahedron, 1 m in radius."""
    rectangle = np.array([(x, y, 0) for x in (-1, 1) for y in (-_GOLDEN, _GOLDEN)])
    corners = _hull(unit(np.vstack([np.roll(rectangle, axis, axis=1) for axis in range(3)])))
    for _ in range(_SUBDIVISIONS):
        middles = unit(corners + np.roll(corners, 1, axis=1))
        corners = _hull(np.unique(np.vstack([corners, middles]).reshape(-1, 3), axis=0))
    return corners


def _hull(points: Array) -> Array:
    """With the origin inside, a triangle faces outwards if its corners' determinant is positive."""
    corners = points[ConvexHull(points).simplices]
    return np.where(np.linalg.det(corners)[:, None, None] > 0, corners, corners[:, ::-1])
