"""Which views, and which of their patches, the detector is shown. Its time grows with the patches."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from scipy import sparse

from scout_gym.agents.zero_shot.reconstruction import FLOOR_M, Reconstruction, voxels
from scout_gym.agents.zero_shot.stereo import StereoView
from scout_gym.mapping.zero_shot.perception import SEARCH_PATCHES
from scout_gym.world.arrays import Array

# All were chosen on `val` and `hard-val` homes.
# A cell's worth is the sum of its points' contrasts, times their thickness and a little more, to a power.
_CELL_M, _EXTRA_THICKNESS_M, _WORTH_POWER = 0.2, 0.006, 0.6
_HALF_CHANCE_M = 3.2  # The range that halves the chance to find what is in a cell.
_FIND_CHANCE, _RIM_SHARE = 0.75, 0.06  # The chance falls off within this share of the frame from its edge.
_PATCH_RANGE_M, _LEAST_PATCH_POINTS, _LEAST_CONTRAST = 4.0, 6, 4.0
_VIEW_COST = 20  # In patches.


def search_views(
    views: Sequence[StereoView], home: Reconstruction, budget: int
) -> Iterator[tuple[StereoView, Array]]:
    """Greedily, those that add most chance of finding things for each patch, with a grid of the patches."""
    if not len(home.points_m):
        return
    cells, owners, counts = np.unique(voxels(home.points_m, _CELL_M), return_inverse=True, return_counts=True)
    means_m, squares_m2 = (
        np.array([np.bincount(owners, axis**power) for axis in home.points_m.T]) / counts for power in (1, 2)
    )
    thicknesses_m = np.sqrt((squares_m2 - means_m**2).min(axis=0).clip(0))
    worths = (np.bincount(owners, home.contrasts) * (thicknesses_m + _EXTRA_THICKNESS_M)) ** _WORTH_POWER
    rows, patches = [], []
    for view in views:
        points_m = view.points_m
        numbers = np.searchsorted(cells, keys := voxels(points_m, _CELL_M)).clip(max=len(cells) - 1)
        kept = (cells[numbers] == keys) & (points_m[:, 2] > home.floor_m + FLOOR_M)
        kept &= view.depths_m < _PATCH_RANGE_M
        numbers, shares = numbers[kept], view.pixels[kept] / (view.lens.width, view.lens.height)
        chances = _FIND_CHANCE / (1 + (view.depths_m[kept] / _HALF_CHANCE_M) ** 3)
        chances *= (np.minimum(shares, 1 - shares).min(axis=1) / _RIM_SHARE).clip(max=1)
        shown = np.bincount(numbers, minlength=len(cells))
        # A cell of which only a sliver shows counts for less.
        wanted = np.maximum(shown, 0.8 * counts)
        rows.append(sparse.csr_array(np.bincount(numbers, chances, len(cells))[None] / wanted))
        patches.append(_patches(view, view.pixels[kept & (view.contrasts > _LEAST_CONTRAST)]))
    finds, sizes = sparse.vstack(rows, "csr"), np.sum(patches, axis=(1, 2))
    waiting = sizes > 0
    while budget > 0 and waiting.any():
        best = int(np.where(waiting, finds @ worths / (sizes + _VIEW_COST), -1).argmax())
        yield views[best], patches[best]
        worths *= 1 - finds[[best]].toarray()[0]
        waiting[best], budget = False, budget - sizes[best]


def _patches(view: StereoView, pixels: Array) -> Array:
    """Those that hold the pixels, and the gaps between them, such as a cupboard's plain doors."""
    side_px = max(view.lens.width, view.lens.height)
    counts = np.histogram2d(pixels[:, 1], pixels[:, 0], SEARCH_PATCHES, [[0, side_px]] * 2)[0]
    held = np.pad(counts >= _LEAST_PATCH_POINTS * side_px / 512, 1).astype(np.uint8)
    return cv2.morphologyEx(held, cv2.MORPH_CLOSE, np.ones((3, 3)))[1:-1, 1:-1] > 0
