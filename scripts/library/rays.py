"""Ray casting against a soup, and the points and directions to cast from."""

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene
from numpy.typing import ArrayLike

from scout_gym.world.arrays import Array
from scripts.library.soup import Soup, unit

LIFT_M = 1e-4  # How far off a face a ray starts, so that it does not hit that face.
_GOLDEN_ANGLE_RAD = np.pi * (3 - np.sqrt(5))


class Caster:
    """Finds where rays first hit (T, 3, 3) triangles, from either side."""

    def __init__(self, corners: Array) -> None:
        self._scene = EmbreeScene(robust=True)
        if len(corners):
            TriangleMesh(self._scene, np.ascontiguousarray(corners, np.float32))

    def distances_m(self, origins: Array, directions: ArrayLike) -> Array:
        """(...) distances along unit directions, infinite for a miss. Both arguments broadcast."""
        origins, directions = np.broadcast_arrays(origins, directions)
        if not origins.size:
            return np.zeros(origins.shape[:-1])
        flat = (np.array(values.reshape(-1, 3), np.float32, order="C") for values in (origins, directions))
        found = self._scene.run(*flat, query="DISTANCE").reshape(origins.shape[:-1])
        return np.where(found < 1e6, found, np.inf)


def scatter(soup: Soup, count: int, at_least: int) -> tuple[Array, Array, Array]:
    """About `count` points by area, plus `at_least` a triangle: (triangles, barycentric weights, points)."""
    triangles = np.repeat(
        np.arange(len(soup)), at_least + (count * soup.areas / soup.areas.sum()).astype(int)
    )
    weights = np.random.default_rng(0).dirichlet(np.ones(3), len(triangles))
    return triangles, weights, np.einsum("sc,scx->sx", weights, soup.corners[triangles])


def hemisphere(normals: Array, count: int) -> Array:
    """(N, count, 3) cosine-weighted directions about (N, 3) normals, spun differently for each."""
    spin = np.random.default_rng(1).uniform(0, 2 * np.pi, (len(normals), 1, 1))
    steps = np.arange(count)[:, None]
    radius, angle = np.sqrt((steps + 0.5) / count), steps * _GOLDEN_ANGLE_RAD + spin
    across = unit(np.cross(normals, np.eye(3)[np.abs(normals).argmin(axis=1)]))
    sideways = np.cos(angle) * across[:, None] + np.sin(angle) * np.cross(normals, across)[:, None]
    return radius * sideways + np.sqrt(1 - radius**2) * normals[:, None]
