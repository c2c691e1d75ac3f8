"""Cutting alpha masks into the triangles, since habitat-sim's shaders draw every fragment."""

import cv2
import numpy as np

from scout_gym.render.parts import Part
from scout_gym.world.arrays import Array
from scout_gym.world.mesh import Texture

_MASK_PX = 256
_MAX_SPLITS = 8
_MAX_TRIANGLES = 40_000  # That cutting may add to one part.
_QUARTERS = np.array([[0, 3, 5], [3, 1, 4], [5, 4, 2], [3, 4, 5]])  # Of three corners and three midpoints.
# A corner is one row of position, normal, UV and colour.
_COLUMN_STARTS = (3, 6, 8)
_UV, _ALPHA = slice(6, 8), 11


def cut(part: Part, least_alpha: float) -> Part | None:
    """Where a part's alpha is at least this. Triangles across the edge are quartered until they are small."""
    texture = part.material.texture
    alpha = _alpha_of(texture)
    if alpha.min() * part.colours[:, 3].min() >= least_alpha:
        return part
    corners = np.hstack([part.positions, part.normals, part.uvs, part.colours])[part.triangles]
    kept, room = [], _MAX_TRIANGLES
    # One threshold for the whole texture; the last test, at each centre, is exact.
    solid = cv2.integral(np.tile(alpha * part.colours[:, 3].max() >= least_alpha, (2, 2)).astype(np.uint8))
    size = np.array(alpha.shape[::-1])
    for _ in range(_MAX_SPLITS):
        texels = _wrapped(corners[..., _UV], texture) * size
        low = np.floor(texels.min(axis=1)).astype(int)
        span = np.minimum(np.floor(texels.max(axis=1)).astype(int) - low + 1, size)
        (x0, y0), (x1, y1) = (low % size).T, (low % size + span).T
        count = solid[y1, x1] - solid[y0, x1] - solid[y1, x0] + solid[y0, x0]
        across = (count > 0) & (count < span.prod(axis=1)) & (np.ptp(texels, axis=1).max(axis=1) > 1)
        room -= 3 * int(across.sum())
        if room < 0 or not across.any():
            break
        kept.append(corners[~across])
        edge = corners[across]
        corners = np.hstack([edge, (edge + np.roll(edge, -1, axis=1)) / 2])[:, _QUARTERS].reshape(-1, 3, 12)
    corners = np.concatenate([*kept, corners])
    centres = corners.mean(axis=1)
    x, y = (np.floor(_wrapped(centres[:, _UV], texture) * size).astype(int) % size).T
    rows = corners[alpha[y, x] * centres[:, _ALPHA] >= least_alpha].reshape(-1, 12)
    if not len(rows):
        return None
    positions, normals, uvs, colours = np.hsplit(rows, _COLUMN_STARTS)
    return Part(part.material, positions, normals, uvs, colours, np.arange(len(rows)).reshape(-1, 3))


def _alpha_of(texture: Texture | None) -> Array:
    """From 0 to 1, over one period of the texture."""
    if texture is None:
        return np.ones((1, 1))
    height, width = (min(side, _MASK_PX) for side in texture.pixels.shape[:2])
    alpha = cv2.resize(texture.pixels[..., 3], (width, height), interpolation=cv2.INTER_AREA) / 255
    for axis, wrap in enumerate(texture.wrap[::-1]):
        if wrap == "mirror":
            alpha = np.concatenate([alpha, np.flip(alpha, axis)], axis)
    return alpha


def _wrapped(uvs: Array, texture: Texture | None) -> Array:
    """UVs in periods of `_alpha_of`."""
    wraps = np.array(texture.wrap if texture else ("repeat", "repeat"))
    return np.where(wraps == "clamp", uvs.clip(0, 1 - 1e-9), uvs / np.where(wraps == "mirror", 2, 1))
