"""Loose triangles: the form in which models pass through the build."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from scout_gym.world.arrays import Array
from scout_gym.world.mesh import Material

_WELD_M = 2e-5


@dataclass(frozen=True)
class Soup:
    """(T, 3, 3) corners in metres, their (T, 3, 2) UVs, and each triangle's material."""

    corners: Array
    uvs: Array
    material_of: Array
    materials: tuple[Material, ...]

    def __len__(self) -> int:
        return len(self.corners)

    @property
    def box(self) -> Array:
        return np.array([self.corners.min(axis=(0, 1)), self.corners.max(axis=(0, 1))])

    @property
    def size_m(self) -> Array:
        return np.ptp(self.box, axis=0)

    @property
    def diagonal_m(self) -> float:
        return float(np.linalg.norm(self.size_m))

    @property
    def area_vectors(self) -> Array:
        """(T, 3) face normals, each as long as its face's area."""
        a, b, c = self.corners.swapaxes(0, 1)
        return np.cross(b - a, c - a) / 2

    @property
    def areas(self) -> Array:
        return np.linalg.norm(self.area_vectors, axis=1)

    @property
    def opaque(self) -> Array:
        """(T,) whether a triangle hides all that is behind it."""
        return np.array([m.alpha_mode == "opaque" for m in self.materials])[self.material_of]

    def welded(self) -> Array:
        """(T, 3) point numbers, equal for corners at the same place."""
        return number_rows(np.rint(self.corners.reshape(-1, 3) / _WELD_M))[0].reshape(-1, 3)

    def select(self, which: Array) -> "Soup":
        return Soup(self.corners[which], self.uvs[which], self.material_of[which], self.materials)

    def flipped(self, which: Array) -> "Soup":
        """With the winding of the (T,) marked triangles reversed."""
        marked = which[:, None, None]
        corners, uvs = (np.where(marked, values[:, ::-1], values) for values in (self.corners, self.uvs))
        return replace(self, corners=corners, uvs=uvs)

    def moved(self, x: float = 0.0, y: float = 0.0, z: float = 0.0) -> "Soup":
        return replace(self, corners=self.corners + np.array([x, y, z]))

    def scaled(self, factors: ArrayLike) -> "Soup":
        return replace(self, corners=self.corners * np.asarray(factors))

    def turned(self, degrees: float, axis: str = "z") -> "Soup":
        """Rotated counter-clockwise about an axis through the origin."""
        i, j = {"x": (1, 2), "y": (2, 0), "z": (0, 1)}[axis]
        cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        rotation = np.eye(3)
        rotation[[i, i, j, j], [i, j, i, j]] = cos, -sin, sin, cos
        return replace(self, corners=self.corners @ rotation.T)

    def grounded(self) -> "Soup":
        """With the centre of the bottom of its box at the origin."""
        low, high = self.box
        return self.moved(-(low[0] + high[0]) / 2, -(low[1] + high[1]) / 2, -low[2])

    def with_materials(self, materials: Iterable[Material]) -> "Soup":
        """With these in place of its materials; those that look alike merge and unused ones go."""
        given = tuple(materials)
        keys = [(material.digest, material.name) for material in given]
        kept = {keys[index]: given[index] for index in np.unique(self.material_of)}
        numbers = {key: number for number, key in enumerate(kept)}
        material_of = np.array([numbers.get(key, 0) for key in keys])[self.material_of]
        return replace(self, material_of=material_of, materials=tuple(kept.values()))


def join(*parts: Soup) -> Soup:
    """All the parts as one."""
    offsets = np.cumsum([0, *(len(part.materials) for part in parts)])
    return Soup(
        np.concatenate([part.corners for part in parts]),
        np.concatenate([part.uvs for part in parts]),
        np.concatenate([part.material_of + offset for part, offset in zip(parts, offsets, strict=False)]),
        tuple(material for part in parts for material in part.materials),
    )


def number_rows(rows: Array) -> tuple[Array, Array]:
    """For each row a number, shared by equal rows; and for each number its first row."""
    order = np.lexsort(rows.T)
    starts = np.r_[True, (np.diff(rows[order], axis=0) != 0).any(axis=1)]
    numbers = np.empty(len(rows), np.int64)
    numbers[order] = np.cumsum(starts) - 1
    return numbers, order[starts]


def unit(vectors: Array) -> Array:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30)
