"""Decimation with meshoptimizer, to an error bound and then to a triangle budget."""

import ctypes

import numpy as np
from meshoptimizer import SIMPLIFY_ERROR_ABSOLUTE, SIMPLIFY_PRUNE
from meshoptimizer._loader import lib

from scout_gym.world.arrays import Array
from scripts.library.sides import cleaned, without_hidden
from scripts.library.soup import Soup, number_rows

MAX_TRIANGLES = 3000
_UV_WEIGHT = 0.3


def simplified(soup: Soup, detail: float = 1.0) -> Soup:
    """The fewest triangles within the error bound, which is loosened until they fit the budget.

    Both grow more slowly than the model, because small things are photographed from closer:
    a mug gets about 0.7 mm and 700 triangles, a sofa 3 mm and 3,000.
    """
    error_m = 0.002 * soup.diagonal_m**0.55 / detail
    budget = int(np.clip(detail * 2600 * soup.diagonal_m**0.7, 400, MAX_TRIANGLES))
    soup = cleaned(soup)
    soup = without_hidden(_collapsed(soup, error_m / 4, 0))
    result = _collapsed(soup, error_m, 0)
    for factor in 1.3 ** np.arange(1, 14):
        if len(result) <= budget:
            break
        result = _collapsed(soup, error_m * factor, budget)
    return result


def _collapsed(soup: Soup, error_m: float, target_count: int) -> Soup:
    points = soup.welded().ravel()
    material_of = np.repeat(soup.material_of, 3)
    has_texture = np.array([material.texture is not None for material in soup.materials])
    uvs = soup.uvs.reshape(-1, 2) * has_texture[material_of, None]
    # Vertices that differ in UV or material but share a position form a seam, which stays closed.
    indices, first = number_rows(np.column_stack([points, material_of, np.rint(uvs * 4096)]))
    positions = soup.corners.reshape(-1, 3)[np.unique(points, return_index=True)[1][points[first]]]
    # A texture that repeats many times must not count for more than one that is stretched once.
    attributes = uvs[first].copy()
    for material in np.flatnonzero(has_texture):
        own = material_of[first] == material
        if own.any():
            attributes[own] /= max(1.0, np.ptp(attributes[own], axis=0).max())
    kept = _meshopt(indices, positions, attributes, error_m, target_count)
    return cleaned(Soup(positions[kept], uvs[first][kept], material_of[first][kept[:, 0]], soup.materials))


def _meshopt(indices: Array, positions: Array, uvs: Array, error_m: float, target_count: int) -> Array:
    # The binding's wrapper declares no argument types for this function, so it cannot pass the error.
    result, source = np.zeros(len(indices), np.uint32), indices.astype(np.uint32)
    xyz, attributes = np.ascontiguousarray(positions, np.float32), np.ascontiguousarray(uvs, np.float32)
    weights, size = np.full(2, _UV_WEIGHT, np.float32), ctypes.c_size_t
    count = lib.meshopt_simplifyWithAttributes(
        *(result.ctypes, source.ctypes, size(len(source))),
        *(xyz.ctypes, size(len(xyz)), size(xyz.strides[0])),
        *(attributes.ctypes, size(attributes.strides[0]), weights.ctypes, size(len(weights)), None),
        *(size(3 * target_count), ctypes.c_float(error_m), SIMPLIFY_ERROR_ABSOLUTE | SIMPLIFY_PRUNE, None),
    )
    return result[:count].reshape(-1, 3)
