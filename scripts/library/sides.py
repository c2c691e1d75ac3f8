"""Which side of each triangle can be seen. The sources were made for a renderer that draws both."""

from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from scout_gym.world.arrays import Array
from scripts.library.rays import LIFT_M, Caster, hemisphere, scatter
from scripts.library.soup import Soup, number_rows, unit

_SAMPLES = 4000
_RAYS = 12
_STEEPEST_FROM_BELOW = -0.3  # Nobody looks up at what stands on something, so open bottoms are fine.
_BACK_SHARE = 0.002


def cleaned(soup: Soup) -> Soup:
    """Without degenerate or repeated triangles, and with each patch wound one way."""
    points = np.sort(soup.welded(), axis=1)
    first = np.sort(number_rows(points)[1])
    soup = soup.select(first[(np.diff(points[first], axis=1) > 0).all(axis=1)])
    patch_of, against = _patches(soup)
    most_are_against = np.bincount(patch_of, soup.areas * (2 * against - 1)) > 0
    return soup.flipped(against != most_are_against[patch_of])


def without_hidden(soup: Soup) -> Soup:
    """Without the triangles that cannot be seen, nor border on any that can."""
    seen = (_exposure(soup, lowest_z=-1.0).sum(axis=0) > 0) | ~soup.opaque
    points = soup.welded()
    return soup.select(np.isin(points, points[seen]).sum(axis=1) > 0)


def facing_out(soup: Soup, hangs: bool) -> Soup:
    """With each patch's more exposed side in front, and double-sided if its back shows too."""
    patch_of, _ = _patches(soup)
    exposure = _exposure(soup, lowest_z=-1.0 if hangs else _STEEPEST_FROM_BELOW) * soup.areas
    front, back = (np.bincount(patch_of, side) for side in exposure)
    both = np.minimum(front, back) > _BACK_SHARE * np.maximum(front, back)
    soup = soup.flipped((back > 1.5 * front)[patch_of])
    materials = [replace(m, double_sided=m.alpha_mode == "mask") for m in soup.materials]
    materials += [replace(m, double_sided=True) for m in soup.materials]
    material_of = soup.material_of + len(soup.materials) * both[patch_of]
    return replace(soup, material_of=material_of).with_materials(materials)


def _patches(soup: Soup) -> tuple[Array, Array]:
    """Each triangle's patch, joined by edges of just two triangles, and whether it is wound against it."""
    count, starts = len(soup), soup.welded()
    edges = np.stack([starts, np.roll(starts, -1, axis=1)], axis=-1).reshape(-1, 2)
    numbers, _ = number_rows(np.sort(edges, axis=1))
    shared = np.flatnonzero(np.bincount(numbers)[numbers] == 2)
    one, other = shared[np.argsort(numbers[shared], kind="stable")].reshape(-1, 2).T
    # A node for each side of each triangle. Neighbours that run an edge the same way join front to back.
    crossed = count * (edges[one, 0] == edges[other, 0])
    links = np.r_[one // 3, one // 3 + count], np.r_[other // 3 + crossed, other // 3 + count - crossed]
    graph = coo_array((np.ones(len(links[0])), links), shape=(2 * count, 2 * count))
    front, back = connected_components(graph, directed=False)[1].reshape(2, count)
    return np.minimum(front, back), front > back


def _exposure(soup: Soup, lowest_z: float) -> Array:
    """(2, T) the share of rays that escape from each triangle's front and back."""
    triangles, _, points = scatter(soup, _SAMPLES, at_least=2)
    normals, opaque = unit(soup.area_vectors)[triangles], soup.opaque[triangles]
    escaped = np.zeros((2, len(points)))
    # Solids show through glass; but glass must block glass, or a tumbler would have no inside.
    for which, caster in ((opaque, Caster(soup.corners[soup.opaque])), (~opaque, Caster(soup.corners))):
        for side, outward in enumerate((normals[which], -normals[which])):
            directions = hemisphere(outward, _RAYS)
            free = np.isinf(caster.distances_m((points[which] + LIFT_M * outward)[:, None], directions))
            escaped[side, which] = (free & (directions[..., 2] >= lowest_z)).mean(axis=1)
    return np.array([np.bincount(triangles, side) for side in escaped]) / np.bincount(triangles)
