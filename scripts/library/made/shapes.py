"""Simple solids. Each stands on the origin unless it says otherwise; the bake settles the winding."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import ConvexHull

from scout_gym.world.arrays import Array
from scout_gym.world.mesh import Material
from scripts.library.colours import plain
from scripts.library.recipes import Recipe
from scripts.library.soup import Soup, join, unit

Models = Iterator[tuple[Recipe, Soup]]

WHITE = plain("#f1f0ec")
BLACK = plain("#252629")
STEEL = plain("#b4b8bd")
BRASS = plain("#c4a05a")

_SIGNS = np.array(list(itertools.product((-1, 1), repeat=3)))


def box(width: float, depth: float, height: float, material: Material, bevel: float = 0.0) -> Soup:
    """A box whose texture is stretched over each face, upright on the front and on the top."""
    size = np.array([width, depth, height])
    points = np.concatenate([_SIGNS * (size / 2 - bevel * (1 - axis)) for axis in np.eye(3)])
    hull = ConvexHull(points)
    corners = points[hull.simplices]
    planes = np.array([(1, 2), (0, 2), (0, 1)])[np.abs(hull.equations[:, :3]).argmax(axis=1)]
    uvs = np.take_along_axis(corners / size, planes[:, None], axis=2) * (1, -1) + 0.5
    soup = _soup(corners, uvs, material)
    return soup.flipped((soup.area_vectors * hull.equations[:, :3]).sum(axis=1) < 0).moved(z=height / 2)


def panel(width: float, height: float, material: Material) -> Soup:
    """An upright rectangle that faces -Y."""
    u, v = np.meshgrid((0, 1), (1, 0))
    return sheet(np.dstack([(u - 0.5) * width, 0 * u, (1 - v) * height]), np.dstack([u, v]), material)


def lathe(profile: ArrayLike, material: Material, sides: int = 20) -> Soup:
    """(radius, z) points spun about Z, from the bottom outwards. A texture wraps round it once."""
    radius, z = np.array(profile, float).T[..., None]
    u = np.linspace(0, 1, sides + 1)
    points = np.broadcast_arrays(-radius * np.sin(2 * np.pi * u), radius * np.cos(2 * np.pi * u), z)
    v = (z.max() - z) / max(np.ptp(z), 1e-9)
    return sheet(np.dstack(points), np.dstack(np.broadcast_arrays(u, v)), material)


def cylinder(radius: float, height: float, material: Material, sides: int = 20) -> Soup:
    return lathe([(0, 0), (radius, 0), (radius, height), (0, height)], material, sides)


def ball(radius: float, material: Material, sides: int = 16) -> Soup:
    angles = np.linspace(0, np.pi, sides * 5 // 8)
    return lathe(radius * np.column_stack([np.sin(angles), 1 - np.cos(angles)]), material, sides)


def tube(path: ArrayLike, radius: ArrayLike, material: Material, sides: int = 8) -> Soup:
    """A capped tube through (N, 3) points of one plane, with one radius or one for each point."""
    points = np.array(path, float)
    along = unit(np.gradient(points, axis=0))
    across = np.linalg.svd(points - points[0])[2][-1]
    angles = np.linspace(0, 2 * np.pi, sides + 1)[:, None]
    spokes = np.cos(angles) * across + np.sin(angles) * np.cross(along, across)[:, None]
    rings = points[:, None] + np.reshape(radius, (-1, 1, 1)) * spokes
    caps = np.broadcast_to(points[[0, -1], None], (2, sides + 1, 3))
    grid = np.concatenate([caps[:1], rings, caps[1:]])
    return sheet(grid, np.zeros_like(grid[..., :2]), material)


def arc(radius: float, start_deg: float, end_deg: float, count: int) -> Array:
    """(count, 3) points about the origin in the XZ plane, counter-clockwise from +X seen from the front."""
    angles = np.radians(np.linspace(start_deg, end_deg, count))
    return radius * np.column_stack([np.cos(angles), 0 * angles, np.sin(angles)])


def at_corners(part: Soup, x: float, y: float) -> Soup:
    """Four copies, such as legs."""
    return join(*(part.moved(i * x, j * y) for i in (-1, 1) for j in (-1, 1)))


def around(part: Soup, count: int) -> Soup:
    """Copies at even turns about Z."""
    return join(*(part.turned(360 * step / count) for step in range(count)))


def mapped_from_above(soup: Soup) -> Soup:
    """With its texture stretched over its footprint."""
    uvs = (soup.corners[..., :2] - soup.box[0, :2]) / soup.size_m[:2] * (1, -1) + (0, 1)
    return Soup(soup.corners, uvs, soup.material_of, soup.materials)


def numbered(
    category: str,
    soups: Sequence[Soup],
    first: int = 1,
    elevation_m: float = 0.0,
    contains: Sequence[str] = (),
) -> Models:
    """The models of a category. `first` follows the numbers that models.toml has taken."""
    for number, soup in enumerate(soups, start=first):
        yield Recipe(f"{category}_{number}", elevation_m=elevation_m, contains=contains), soup


def sheet(points: Array, uvs: Array, material: Material) -> Soup:
    """The surface through an (R, C, 3) grid of points."""

    def triangles(grid: Array) -> Array:
        a, b, c, d = grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]
        return np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 3, grid.shape[-1])

    return _soup(triangles(points), triangles(uvs), material)


def _soup(corners: Array, uvs: Array, material: Material) -> Soup:
    return Soup(corners.astype(float), uvs.astype(float), np.zeros(len(corners), int), (material,))
