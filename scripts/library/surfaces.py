"""Level rectangles on a model where things can rest, found by dropping rays on a grid."""

import numpy as np
from scipy.ndimage import grey_closing

from scout_gym.scenes.library import OPEN_CLEARANCE_M, Surface
from scout_gym.world.arrays import Array
from scripts.library.rays import Caster
from scripts.library.soup import Soup, unit
from scripts.library.supports import SUPPORTS, Support

_CELL_M = 0.01
_MIN_CLEARANCE_M = 0.12
_MAX_SURFACES = 16
_MAX_LAYERS = 40
_SKIP_M = 5e-4
_SIGHT_LINES = unit(np.array([(0, -1, 0.02), (0, -1, 0.3), (0, 0, 1)]))


def find_surfaces(soup: Soup, category: str) -> list[Surface]:
    """A grounded model's surfaces, largest first."""
    if category not in SUPPORTS:
        return []
    support = SUPPORTS[category]
    xs, ys = (np.linspace(-half, half, round(2 * half / _CELL_M) + 1) for half in soup.size_m[:2] / 2 - 0.004)
    heights, clearances = _layers(soup, xs, ys)
    top = grey_closing(np.nan_to_num(heights[0]), round(support.bridged_m / _CELL_M) + 1, mode="constant")
    top = np.fmax(np.where(top > 0, top, np.nan), heights[0])
    if support.where == "rim":
        top[top < np.nanpercentile(top, 85) - 0.02] = np.nan
    surfaces = []
    # Open and covered parts stay apart, so that a hutch does not lower the ceiling of a whole desk.
    parts = [(top[None], np.full(top[None].shape, np.inf))]
    if support.where == "shelves":
        parts.append((heights[1:], heights[1:] + clearances[1:]))
    for free, ceilings in parts:
        while (found := _largest(free, support)) is not None:
            cells, rows, columns = found
            z_m = np.percentile(free[cells], 70)
            clearance_m = min(OPEN_CLEARANCE_M, ceilings[cells].min() - z_m)
            numbers = (z_m, xs[columns][0], xs[columns][-1], ys[rows][0], ys[rows][-1], clearance_m)
            surfaces.append(Surface(*(round(float(number), 4) + 0.0 for number in numbers)))
            free[cells] = np.nan
    surfaces.sort(key=lambda s: -(s.x_max - s.x_min) * (s.y_max - s.y_min))
    if support.where == "seat":
        surfaces = [surface for surface in surfaces if abs(surface.z_m - surfaces[0].z_m) < 0.03]
    return surfaces[:_MAX_SURFACES]


def _layers(soup: Soup, xs: Array, ys: Array) -> tuple[Array, Array]:
    """(L, Y, X) heights of the faces under each grid point, NaN where of no use, and the room above them."""
    caster = Caster(soup.corners)
    points = np.stack([*np.meshgrid(xs, ys), np.full((len(ys), len(xs)), soup.size_m[2] + 1)], axis=-1)
    heights, clearances = [], []
    for _ in range(_MAX_LAYERS):
        drops_m = caster.distances_m(points, (0, 0, -1))
        hit = np.isfinite(drops_m)
        if not hit.any():
            break
        points[hit, 2] -= drops_m[hit]
        usable = hit & (drops_m >= _MIN_CLEARANCE_M) & (points[..., 2] > 0.015)
        eyes = points[usable][:, None] + (0, 0, _MIN_CLEARANCE_M / 2)
        usable[usable.copy()] = np.isinf(caster.distances_m(eyes, _SIGHT_LINES)).any(axis=1)
        heights.append(np.where(usable, points[..., 2], np.nan))
        clearances.append(drops_m)
        points[..., 2] -= _SKIP_M
    return np.array(heights), np.array(clearances)


def _largest(heights: Array, support: Support) -> tuple[Array, slice, slice] | None:
    """The largest rectangle within one band of height: its (L, Y, X) cells, its rows and its columns."""
    least = round(support.min_side_m / _CELL_M) + 1
    steps = np.floor(heights / (support.unevenness_m / 3))  # A band is three steps, so bands overlap.
    best_area, best = 0, None
    levels, counts = np.unique(steps[np.isfinite(steps)], return_counts=True)
    in_band = np.array([counts[(levels >= level) & (levels < level + 3)].sum() for level in levels])
    for index in np.argsort(-in_band, kind="stable"):
        if in_band[index] <= max(best_area, least**2 - 1):
            break
        cells = (steps >= levels[index]) & (steps < levels[index] + 3)
        area, rows, columns = _largest_rectangle(cells.any(axis=0), least)
        if area > best_area:
            inside = np.zeros_like(cells)
            inside[:, rows, columns] = cells[:, rows, columns]
            best_area, best = area, (inside, rows, columns)
    return best


def _largest_rectangle(mask: Array, least: int) -> tuple[int, slice, slice]:
    """The area, rows and columns of the largest true rectangle with sides of `least` or more; or area 0."""
    best = (0, slice(0), slice(0))
    columns = np.arange(mask.shape[1])
    for depth in range(1, len(mask) + 1):
        # Here mask[r, c] says whether column c is true for `depth` rows from row r.
        widths = columns - np.maximum.accumulate(np.where(mask, -1, columns), axis=1)
        row, last = divmod(int(widths.argmax()), mask.shape[1])
        width = int(widths[row, last])
        if width < least:
            break
        if depth >= least and width * depth > best[0]:
            best = (width * depth, slice(row, row + depth), slice(last + 1 - width, last + 1))
        mask = mask[:-1] & mask[1:]
    return best
