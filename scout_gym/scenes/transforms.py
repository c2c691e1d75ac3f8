"""4x4 transforms, and joining posed meshes into one."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from scout_gym.world.arrays import Array, frozen
from scout_gym.world.mesh import Material, Mesh

# glTF and Habitat are Y-up: their (x, y, z) is the world's (x, -z, y).
Y_UP_TO_WORLD = frozen([[1, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]], np.float64)
IDENTITY = frozen(np.eye(4), np.float64)


def compose(
    translation: ArrayLike = (0, 0, 0), xyzw: ArrayLike = (0, 0, 0, 1), scale: ArrayLike = (1, 1, 1)
) -> Array:
    """Scale, then rotate, then translate. The quaternion is normalised; a zero one does not rotate."""
    x, y, z, w = unit(np.asarray(xyzw, float))
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    matrix = np.eye(4)
    matrix[:3, :3] = (np.eye(3) + 2 * w * cross + 2 * cross @ cross) * np.asarray(scale, float)
    matrix[:3, 3] = translation
    return matrix


def turn(axis: int, angle_rad: float) -> Array:
    """A rotation about X (0), Y (1) or Z (2)."""
    return compose(xyzw=[*np.eye(3)[axis] * np.sin(angle_rad / 2), np.cos(angle_rad / 2)])


def unit(vectors: Array) -> Array:
    """Vectors of length one along the last axis; zero stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30)


def join(parts: Sequence[tuple[Mesh, Array]]) -> Mesh:
    """One mesh from several, each moved by its matrix. A mirrored part still faces outwards."""
    if len(parts) == 1 and np.array_equal(parts[0][1], IDENTITY):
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
