"""4x4 transforms."""

import numpy as np
from numpy.typing import ArrayLike

from scout_gym.world.arrays import Array, frozen
from scout_gym.world.mesh import Mesh, unit

# glTF and Habitat are Y-up: their (x, y, z) is the world's (x, -z, y).
Y_UP_TO_WORLD = frozen([[1, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]], np.float64)
IDENTITY = frozen(np.eye(4), np.float64)
# For each axis of a file, the rotation that makes it the world's Z.
UP_TO_WORLD = {"x": IDENTITY[[1, 2, 0, 3]], "y": Y_UP_TO_WORLD, "z": IDENTITY}
UP_TO_WORLD |= {f"-{axis}": np.diag([1, -1, -1, 1]) @ turn for axis, turn in UP_TO_WORLD.items()}
MAX_REACH_M = 1e6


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


def is_within_reach(mesh: Mesh, matrix: Array) -> bool:
    if not (np.abs(matrix) < 1e12).all():
        return False
    farthest = max(float(mesh.positions.max()), -float(mesh.positions.min()))
    if (
        np.abs(matrix[:3]).sum() * max(farthest, 1) <= MAX_REACH_M
    ):  # A bound, which spares moving each vertex.
        return True
    return bool(np.abs(matrix[:3, :3] @ mesh.positions.T + matrix[:3, 3:]).max() <= MAX_REACH_M)
