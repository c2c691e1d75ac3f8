"""The same picture from ten times the triangles."""

from dataclasses import replace

import numpy as np

from scout_gym.world.arrays import Array
from scout_gym.world.mesh import Mesh
from scout_gym.world.scene import Scene

# Barycentric weights in sixths: a grid of thirds, then the middle of one of its inner edges.
_POINTS = np.array(
    [
        [6, 0, 0],
        *([4, 2, 0], [4, 0, 2]),
        *([2, 4, 0], [2, 2, 2], [2, 0, 4]),
        *([0, 6, 0], [0, 4, 2], [0, 2, 4], [0, 0, 6]),
        [4, 1, 1],
    ]
)
_PIECES = np.array(
    [
        *([0, 1, 10], [0, 10, 2]),
        *([1, 3, 4], [1, 4, 2], [2, 4, 5]),
        *([3, 6, 7], [3, 7, 4], [4, 7, 8], [4, 8, 5], [5, 8, 9]),
    ]
)


def ten_times_finer(scene: Scene) -> Scene:
    """Every triangle of every mesh, walls included, cut into ten in its own plane."""
    meshes = {mesh: _finer(mesh) for mesh in {instance.mesh for instance in scene.instances}}
    return replace(scene, instances=tuple(replace(one, mesh=meshes[one.mesh]) for one in scene.instances))


def _finer(mesh: Mesh) -> Mesh:
    # A new vertex is named by its weighted parents, so that neighbours share those on their common edge.
    terms = np.where(_POINTS, mesh.triangles[:, None, :].astype(np.int64) * 8 + _POINTS, 0)
    names, numbers = np.unique(np.sort(terms).reshape(-1, 3), axis=0, return_inverse=True)
    parents, sixths = np.divmod(names, 8)

    def mixed(values: Array) -> Array:
        return (values[parents] * (sixths[..., None] / 6)).sum(axis=1)

    return Mesh(
        mixed(mesh.positions),
        numbers.reshape(-1, len(_POINTS))[:, _PIECES].reshape(-1, 3),
        mesh.materials,
        material_of=np.repeat(mesh.material_of, len(_PIECES)),
        normals=mixed(mesh.normals),
        uvs=mixed(mesh.uvs),
        colours=np.rint(mixed(mesh.colours)),
    )
