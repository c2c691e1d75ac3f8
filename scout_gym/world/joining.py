"""Joining posed meshes into one."""

from collections.abc import Sequence

import numpy as np

from scout_gym.world.arrays import Array
from scout_gym.world.mesh import Material, Mesh


def unit(vectors: Array) -> Array:
    """Vectors of length one along the last axis; zero stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30)


def join(parts: Sequence[tuple[Mesh, Array]]) -> Mesh:
    """One mesh from several, each moved by its matrix. A mirrored part still faces outwards."""
    if len(parts) == 1 and np.array_equal(parts[0][1], np.eye(4)):
        return parts[0][0]
    slots: dict[Material, int] = {}
    positions, normals, triangles, material_of = [], [], [], []
    first_vertex = 0
    for mesh, matrix in parts:
        linear = matrix[:3, :3]
        # Cofactors carry normals as the inverse transpose does, and exist for a flattened part too.
        cofactors = np.cross(linear[[1, 2, 0]], linear[[2, 0, 1]])
        facing = -1 if linear[0] @ cofactors[0] < 0 else 1
        positions.append(mesh.positions @ linear.T + matrix[:3, 3])
        normals.append(unit(mesh.normals @ cofactors.T * facing))
        triangles.append(mesh.triangles[:, ::facing] + first_vertex)
        slot_of = np.array([slots.setdefault(material, len(slots)) for material in mesh.materials])
        material_of.append(slot_of[mesh.material_of])
        first_vertex += len(mesh.positions)
    return Mesh(
        np.concatenate(positions),
        np.concatenate(triangles),
        list(slots),
        material_of=np.concatenate(material_of),
        normals=np.concatenate(normals),
        uvs=np.concatenate([mesh.uvs for mesh, _ in parts]),
        colours=np.concatenate([mesh.colours for mesh, _ in parts]),
    )
