"""True walking distances to the targets, round the walls. This is ground truth, for the teacher."""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from scout_gym.task.collisions import is_clear
from scout_gym.world.arrays import Array, Vec3
from scout_gym.world.scene import Scene

_SPACING_M, _MOST_EACH_SIDE = 0.5, 60


class Routes:
    """A lattice at the start's height, joined wherever no structure is in the way."""

    def __init__(self, scene: Scene) -> None:
        structure = tuple(instance for instance in scene.instances if instance.role == "structure")
        self._walls, self._height_m = replace(scene, instances=structure), scene.camera_start.z
        low, high = scene.box[:, :2]
        spacing_m = max(_SPACING_M, (high - low).max() / _MOST_EACH_SIDE)
        lines = [
            np.arange(a + spacing_m / 2, b + spacing_m / 2, spacing_m) for a, b in zip(low, high, strict=True)
        ]
        lattice_m = np.stack(np.meshgrid(*lines), axis=-1).reshape(-1, 2)
        points_m = np.vstack([[target.centre[:2] for target in scene.targets], lattice_m])
        self._tree, self._points_m = KDTree(points_m), [(x, y, self._height_m) for x, y in points_m.tolist()]
        pairs = self._tree.query_pairs(1.5 * spacing_m, output_type="ndarray")
        pairs = pairs[[self._joined(self._points_m[a], b) for a, b in pairs.tolist()]]
        lengths_m = np.linalg.norm(points_m[pairs[:, 0]] - points_m[pairs[:, 1]], axis=1) + 1e-6
        graph = coo_array((lengths_m, tuple(pairs.T)), (len(points_m),) * 2)
        self._distances_m = dijkstra(graph, directed=False, indices=range(len(scene.targets))).T

    def distances_m(self, places_m: list[Vec3]) -> Array:
        """(places, targets). It is infinite where there is no way."""
        gaps_m, nearest = self._tree.query(np.array(places_m)[:, :2], min(3, len(self._points_m)))
        for row, (place_m, points) in enumerate(zip(places_m, nearest.tolist(), strict=True)):
            for column, point in enumerate(points):
                if not self._joined(place_m, point):
                    gaps_m[row, column] = math.inf
        return (self._distances_m[nearest] + gaps_m[..., None]).min(axis=1)

    def _joined(self, place_m: Vec3, point: int) -> bool:
        return not self._walls.instances or is_clear(self._walls, place_m, self._points_m[point])


routes_in = lru_cache(maxsize=1)(Routes)
