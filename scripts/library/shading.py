"""Normals, ambient occlusion and contact shadows."""

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.sparse import coo_array, diags_array
from scipy.sparse.linalg import spsolve

from scout_gym.world.arrays import Array, Image
from scripts.library.colours import to_bytes
from scripts.library.rays import LIFT_M, Caster, hemisphere, scatter
from scripts.library.soup import Soup, number_rows, unit

CREASE_DEG = 50.0
SHADOW_PX = 32
_DARKEST = 0.42
_SAMPLES = 5000
_RAYS = 24
_SMOOTHING = 0.04
_FLOOR_WEIGHT = 0.35  # A floor gives back much of the light that it blocks.


def corner_normals(soup: Soup) -> Array:
    """(T, 3, 3) normals: the mean of the faces at a corner that lie within the crease angle.

    Faces count by area, so a bevel bends and the broad face beside it stays flat.
    """
    points = soup.welded().ravel()
    at_point = coo_array((np.ones(len(points)), (np.arange(len(points)), points))).tocsr()
    one, other = (at_point @ at_point.T).tocoo().coords
    faces = np.repeat(unit(soup.area_vectors), 3, axis=0)
    ahead, behind = (unit(np.roll(soup.corners, step, axis=1) - soup.corners) for step in (1, -1))
    weights = (np.arccos((ahead * behind).sum(axis=2).clip(-1, 1)) * soup.areas[:, None]).ravel()
    smooth = (faces[one] * faces[other]).sum(axis=1) > np.cos(np.radians(CREASE_DEG))
    sums = coo_array((weights[other] * smooth, (one, other))) @ faces
    return unit(np.where(sums.any(axis=1, keepdims=True), sums, (0, 0, 1))).reshape(-1, 3, 3)


def corner_shade(soup: Soup, normals: Array, hangs: bool) -> Array:
    """(T, 3) brightness from 0 to 1.

    Occlusion is sampled over the faces, and the vertices are fitted to the samples that can be seen.
    Sampling at the vertices would blacken a whole panel whose corners are buried in its frame.
    """
    triangles, barycentric, points = scatter(soup, _SAMPLES, at_least=2)
    caster, faces = Caster(soup.corners[soup.opaque]), unit(soup.area_vectors)[triangles]
    reach_m = min(0.45, 0.3 * soup.diagonal_m)
    light, seen = _openness(caster, points, faces, reach_m, hangs)
    both = np.array([material.double_sided for material in soup.materials])[soup.material_of[triangles]]
    back_light, back_seen = _openness(caster, points[both], -faces[both], reach_m, hangs)
    light[both], seen[both] = np.maximum(light[both], back_light), seen[both] | back_seen
    weights = (soup.areas / np.bincount(triangles))[triangles] * np.where(seen, 1, 1e-3)
    vertices, _ = number_rows(np.column_stack([soup.welded().ravel(), np.rint(normals.reshape(-1, 3) * 8)]))
    vertices = vertices.reshape(-1, 3)
    fitted = _fit(vertices, triangles, barycentric, weights / weights.mean() + 1e-9, light)
    shade = _DARKEST + (1 - _DARKEST) * (fitted[vertices] / 0.95).clip(0, 1)
    lit = np.array([not m.unlit and m.alpha_mode != "blend" for m in soup.materials])
    return np.where(lit[soup.material_of, None], shade, 1.0)


def contact_shadow(soup: Soup) -> tuple[Image, float]:
    """The alpha of a grounded model's shadow, with rows along +Y, and its margin in metres."""
    width, depth, height = soup.size_m
    margin_m = round(float(np.clip(0.3 * min(height, np.sqrt(width * depth)), 0.008, 0.2)), 3)
    steps = (np.arange(SHADOW_PX) + 0.5) / SHADOW_PX - 0.5
    x, y = np.meshgrid(steps * (width + 2 * margin_m), steps * (depth + 2 * margin_m))
    points = np.column_stack([x.ravel(), y.ravel(), np.full(x.size, -10 * LIFT_M)])
    directions = hemisphere(np.tile((0.0, 0.0, 1.0), (x.size, 1)), 64)
    # Glass and leaves are in only one of the two sets, so they cast half a shadow.
    casters = Caster(soup.corners), Caster(soup.corners[soup.opaque])
    distances_m = np.hstack([caster.distances_m(points[:, None], directions) for caster in casters])
    blocked = np.exp(-distances_m / (8 * margin_m)).mean(axis=1).reshape(x.shape)
    outside_m = np.hypot((np.abs(x) - width / 2).clip(0), (np.abs(y) - depth / 2).clip(0))
    fade = (1 - outside_m / margin_m).clip(0)
    alpha = 0.62 * gaussian_filter(blocked, 0.7) * fade**2 * (3 - 2 * fade)
    return np.pad(to_bytes(alpha)[1:-1, 1:-1], 1), margin_m


def _openness(
    caster: Caster, points: Array, normals: Array, reach_m: float, hangs: bool
) -> tuple[Array, Array]:
    """How much light reaches each point, and whether it can be seen at all."""
    directions = hemisphere(normals, _RAYS)
    distances_m = caster.distances_m((points + LIFT_M * normals)[:, None], directions)
    blocked = (1 - (distances_m / reach_m) ** 2).clip(0)
    if not hangs:
        to_floor_m = (points[:, 2:] + LIFT_M) / np.maximum(-directions[..., 2], 1e-9)
        blocked = np.maximum(blocked, _FLOOR_WEIGHT * (1 - to_floor_m / reach_m).clip(0))
    return 1 - blocked.mean(axis=1), distances_m.max(axis=1) == np.inf


def _fit(vertices: Array, triangles: Array, barycentric: Array, weights: Array, values: Array) -> Array:
    """Least-squares vertex values, with a penalty on differences along edges that keeps faces even."""
    count = vertices.max() + 1
    rows = np.repeat(np.arange(len(values)), 3)
    blend = coo_array(
        (barycentric.ravel(), (rows, vertices[triangles].ravel())), (len(values), count)
    ).tocsr()
    ends = np.stack([vertices, np.roll(vertices, 1, axis=1)], axis=-1).ravel()
    edges = coo_array((np.tile((1.0, -1.0), vertices.size), (np.arange(len(ends)) // 2, ends))).tocsr()
    stiffness = _SMOOTHING * np.repeat(np.bincount(triangles, weights), 3)
    system = blend.T @ diags_array(weights) @ blend + edges.T @ diags_array(stiffness) @ edges
    return spsolve(system.tocsc(), blend.T @ (weights * values))
