"""Flat grids whose vertex colours carry a room's soft light: shade in the corners, a pool by the window."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from scout_gym.world.arrays import Array, Vec3
from scout_gym.world.mesh import Material, Mesh

CORNER_SHADE_M = 0.45  # How far a corner's shade reaches. All of these were set by eye.
_CORNER_SHADE = 0.13  # The share of the light that is lost in the corner itself.
_POOL_RADIUS_M = 2.4  # The scale over which daylight fades.
_FAR_LIGHT = (0.86, 0.845, 0.82)  # Away from the daylight, a room is dimmer and warmer.

Hole = tuple[float, float, float, float]  # u0, v0, u1, v1


class RoomLight(NamedTuple):
    """A room's lowest and highest corner, and the point where it is brightest."""

    x0: float
    y0: float
    z0: float
    x1: float
    y1: float
    z1: float
    pool_x: float
    pool_y: float
    pool_z: float


class LitGrids:
    """Collects grids as plain lists, and lights them all in one pass of array arithmetic."""

    def __init__(self) -> None:
        self._us: list[float] = []
        self._vs: list[float] = []
        self._grids: list[tuple[float, ...]] = []
        self._vertex_counts: list[int] = []
        self._triangles: list[Array] = []
        self._material_of: list[int] = []
        self._materials: dict[Material, int] = {}

    def add(
        self,
        light: RoomLight,
        origin: Vec3,
        u_axis: Vec3,
        v_axis: Vec3,
        us: list[float],
        vs: list[float],
        material: Material,
        tile_m: float,
        holes: Sequence[Hole] = (),
    ) -> None:
        """The grid at `origin + u * u_axis + v * v_axis`, less the cells in `holes`. It faces u x v."""
        cells = _cells(len(us), len(vs))
        if holes:
            spans = [[n for n, u in enumerate(us) if hole[0] <= u < hole[2]] for hole in holes]
            kept = np.ones(len(cells), bool)
            for hole, columns in zip(holes, spans, strict=True):
                rows = [n for n, v in enumerate(vs[:-1]) if hole[1] <= v < hole[3]]
                kept[[row * (len(us) - 1) + n for row in rows for n in columns if n < len(us) - 1]] = False
            cells = cells[kept]
        self._triangles.append(cells + len(self._us))
        self._material_of += [self._materials.setdefault(material, len(self._materials))] * (2 * len(cells))
        self._us += us * len(vs)
        self._vs += [v for v in vs for _ in us]
        (ux, uy, uz), (vx, vy, vz) = u_axis, v_axis
        normal = uy * vz - uz * vy + 0.0, uz * vx - ux * vz + 0.0, ux * vy - uy * vx + 0.0
        self._grids.append((*origin, *u_axis, *v_axis, *normal, *light, tile_m))
        self._vertex_counts.append(len(us) * len(vs))

    def mesh(self) -> Mesh:
        rows = np.repeat(np.array(self._grids).T, self._vertex_counts, axis=1)
        origin, u_axis, v_axis, normals, low, high, pool = rows[:-1].reshape(7, 3, -1)
        u, v, tile_m = np.array(self._us), np.array(self._vs), rows[-1]
        positions = origin + u * u_axis + v * v_axis
        return Mesh(
            positions.T,
            np.concatenate(self._triangles).reshape(-1, 3),
            list(self._materials),
            material_of=self._material_of,
            normals=normals.T,
            uvs=(np.array([u, -v]) / tile_m).T,
            colours=_light(positions, normals, low, high, pool).T,
        )


@lru_cache(maxsize=256)
def _cells(columns: int, rows: int) -> Array:
    """(cells, 6) vertex numbers of the two triangles in each cell of a grid with that many lines."""
    first = np.arange(columns * rows).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    return first + np.array([0, 1, columns + 1, 0, columns + 1, columns])


def _light(positions: Array, normals: Array, low: Array, high: Array, pool: Array) -> Array:
    """(4, V) RGBA from (3, V) arrays. It uses only arithmetic that every platform rounds alike."""
    nearness = np.maximum(1 - np.minimum(positions - low, high - positions) / CORNER_SHADE_M, 0)
    openness = 1 - _CORNER_SHADE * nearness * (normals == 0)
    dx, dy, dz = (positions - pool) / _POOL_RADIUS_M
    glow = np.minimum(1.2 / (1 + dx * dx + dy * dy + dz * dz), 1)
    far = np.array(_FAR_LIGHT)[:, None]
    colours = np.full((4, len(glow)), 255.0)
    colours[:3] *= (far + (1 - far) * glow) * (openness[0] * openness[1] * openness[2])
    return np.rint(colours)
