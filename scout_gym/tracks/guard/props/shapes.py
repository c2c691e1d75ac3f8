"""The solids that props are made of. A prop stands on its origin and faces -Y, as library models do."""

import math
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from PIL import ImageColor

from scout_gym.scenes.homes.builder.quads import Quads
from scout_gym.world.arrays import Array, Vec3
from scout_gym.world.mesh import Material, Mesh, join

Paint = str | Material
Span = tuple[float, float]

BLACK, WHITE, STEEL, DARK_STEEL = "#1f2124", "#f4f3ef", "#b9bec6", "#565c66"
YELLOW, RED, GREEN = "#f7c613", "#d8281e", "#23a94c"


class Solid(NamedTuple):
    """A mesh at a place. `materials`, if given, replace its own."""

    mesh: Mesh
    matrix: Array
    materials: tuple[Material, ...] = ()

    def under(self, matrix: Array) -> "Solid":
        return Solid(self.mesh, matrix @ self.matrix, self.materials)


def pose(
    at: ArrayLike = (0, 0, 0), yaw: float = 0, pitch: float = 0, roll: float = 0, size: ArrayLike = 1
) -> Array:
    """Scale, turn in degrees about Y (roll), X (pitch) and Z (yaw), then move."""
    (cz, sz), (cx, sx), (cy, sy) = (
        (math.cos(angle), math.sin(angle)) for angle in map(math.radians, (yaw, pitch, roll))
    )
    matrix = np.array(
        [
            [cz * cy - sz * sx * sy, -sz * cx, cz * sy + sz * sx * cy, 0],
            [sz * cy + cz * sx * sy, cz * cx, sz * sy - cz * sx * cy, 0],
            [-cx * sy, sx, cx * cy, 0],
            [0, 0, 0, 1],
        ]
    )
    matrix[:3, :3] *= size
    matrix[:3, 3] = at
    return matrix


def aimed(start: ArrayLike, end: ArrayLike) -> Array:
    """The pose at `start` that faces `end`, with no roll."""
    x, y, z = np.subtract(end, start)
    return pose(start, math.degrees(math.atan2(x, -y)), -math.degrees(math.atan2(z, math.hypot(x, y))))


def rgb(colour: str) -> Vec3:
    red, green, blue = ImageColor.getrgb(colour)[:3]
    return red / 255, green / 255, blue / 255


@cache
def glowing(colour: str) -> Material:
    return Material(rgb(colour), unlit=True, double_sided=True)


@cache
def _plain(colour: str) -> Material:
    return Material(rgb(colour), double_sided=True)


def _part(mesh: Mesh, matrix: Array, paint: Paint) -> Solid:
    return Solid(mesh, matrix, (_plain(paint) if isinstance(paint, str) else paint,))


def box(x: Span, y: Span, z: Span, paint: Paint) -> Solid:
    low, high = np.sort([x, y, z]).T
    return _part(_cube(), pose(low, size=high - low), paint)


def panel(x: Span, y: float, z: Span, paint: Paint) -> Solid:
    """An upright rectangle that faces -Y, with its texture stretched over it."""
    return _part(_square(), pose((x[0], y, z[0]), size=(x[1] - x[0], 1, z[1] - z[0])), paint)


def patch(x: Span, y: Span, z: float, paint: Paint) -> Solid:
    """A level rectangle."""
    return panel(x, 0, y, paint).under(pose((0, 0, z), pitch=-90))


def ball(centre: ArrayLike, radii: ArrayLike, paint: Paint) -> Solid:
    return _part(_spun(_HALF_CIRCLE, 14), pose(centre, size=radii), paint)


def rod(start: ArrayLike, end: ArrayLike, radius: float, paint: Paint, taper: float = 1.0) -> Solid:
    """A capped cylinder. Its radius at `end` is `taper` times that at `start`."""
    mesh = _spun(((0, 0), (1, 0), (1, 0), (1, 1e-4), (taper, 1), (taper, 1), (0, 1)), 16)
    length = float(np.linalg.norm(np.subtract(end, start)))
    return _part(mesh, aimed(start, end) @ pose(pitch=90, size=(radius, radius, max(length, 1e-6))), paint)


def cord(points: Sequence[ArrayLike], radius: float, paint: Paint) -> list[Solid]:
    """Rods through points, with rounded joints and ends."""
    rods = [rod(points[n - 1], points[n], radius, paint) for n in range(1, len(points))]
    return [*rods, *(ball(point, radius, paint) for point in points)]


def lathe(profile: Sequence[Span], paint: Paint, sides: int = 24) -> Solid:
    """(radius, z) points spun about Z, from the bottom outwards. A repeated point makes a crease."""
    return _part(_spun(tuple(profile), sides), np.eye(4), paint)


def weld(*parts: Solid) -> Solid:
    """One mesh from many, which is much quicker to pose on every frame."""
    return Solid(join([(_painted(part), part.matrix) for part in parts]), np.eye(4))


def mirrored(parts: Iterable[Solid]) -> list[Solid]:
    """The parts, and their images across x = 0."""
    return [copy for part in parts for copy in (part, part.under(pose(size=(-1, 1, 1))))]


def _painted(part: Solid) -> Mesh:
    return _repainted(part.mesh, part.materials) if part.materials else part.mesh


@lru_cache(maxsize=256)
def _repainted(mesh: Mesh, materials: tuple[Material, ...]) -> Mesh:
    columns = {name: getattr(mesh, name) for name in ("material_of", "normals", "uvs", "colours")}
    return Mesh(mesh.positions, mesh.triangles, materials, **columns)


_HALF_CIRCLE = tuple((math.sin(n * math.pi / 8), -math.cos(n * math.pi / 8)) for n in range(9))


@cache
def _cube() -> Mesh:
    quads = Quads()
    quads.add_box((0, 1), (0, 1), (0, 1))
    return quads.mesh([Material()])


@cache
def _square() -> Mesh:
    quads = Quads()
    quads.add_front((0, 1), 0, (0, 1), 0)
    return quads.mesh([Material()])


@cache
def _spun(profile: tuple[Span, ...], sides: int) -> Mesh:
    radius, z = np.array(profile, float).T[..., None]
    angles = np.arange(sides) * 2 * np.pi / sides
    points = np.dstack(np.broadcast_arrays(radius * np.cos(angles), radius * np.sin(angles), z))
    here = np.arange(points.size // 3).reshape(-1, sides)
    after = np.roll(here, -1, axis=1)
    cells = np.dstack([here[:-1], after[:-1], after[1:], here[:-1], after[1:], here[1:]])
    return Mesh(points.reshape(-1, 3), cells.reshape(-1, 3))
