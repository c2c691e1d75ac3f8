"""A box in one photo, and the points that stereo puts on what it holds."""

from dataclasses import dataclass

import numpy as np

from scout_gym.agents.zero_shot.reconstruction import FLOOR_M, is_inside
from scout_gym.agents.zero_shot.stereo import StereoView
from scout_gym.world.arrays import Array

# All were chosen by hand on `val` and `hard-val` homes.
_LEAST_POINTS, _MOST_POINTS = 5, 200
_ON_FLOOR_SHARE = 0.95  # A box whose points are nearly all on the floor holds a rug.
_NEAR_PERCENTILE, _DEPTH_SPAN = 35, 0.55  # Where an object is in a box, and its half depth by the box's size.
_BORDER_SHARE = 0.012  # A box so near the frame's edge is cut off.
_FULL_CONTRAST = 10.0


@dataclass(eq=False)
class StereoSighting:
    """`scores` are the detector's, for each name."""

    view: StereoView
    box: Array
    scores: Array
    points_m: Array

    @property
    def is_cut_off(self) -> bool:
        size_px = self.view.size_px
        return bool((np.minimum(self.box[:2], size_px - self.box[2:]) < _BORDER_SHARE * size_px).any())

    @property
    def span_share(self) -> float:
        """Its longer side, by the frame's height."""
        return float((self.box[2:] - self.box[:2]).max()) / self.view.lens.height


def sightings_in(view: StereoView, boxes: Array, scores: Array, floor_m: float) -> list[StereoSighting]:
    """A box's object is taken to be the nearer points about its middle."""
    points_m, sightings = view.points_m, []
    for box, score in zip(boxes, scores, strict=True):
        inside = np.flatnonzero(is_inside(view.pixels, box.reshape(2, 2)))
        if len(inside) < _LEAST_POINTS:
            continue
        raised = points_m[inside, 2] > floor_m + FLOOR_M
        inside = inside[raised] if raised.mean() > 1 - _ON_FLOOR_SHARE else inside
        offsets = (view.pixels[inside] - (box[:2] + box[2:]) / 2) / (box[2:] - box[:2])
        weights = np.exp(-8 * (offsets**2).sum(axis=1)) * view.contrasts[inside].clip(max=_FULL_CONTRAST)
        depths_m = view.depths_m[inside]
        depth_m = np.percentile(depths_m, _NEAR_PERCENTILE, weights=weights, method="inverted_cdf")
        size_m = (box[2:] - box[:2]).max() * depth_m / view.lens.focal_px
        inside = inside[np.abs(depths_m - depth_m) < _DEPTH_SPAN * size_m]
        if len(inside) >= _LEAST_POINTS:
            sightings.append(StereoSighting(view, box, score, thinned(points_m[inside], _MOST_POINTS)))
    return sightings


def thinned(rows: Array, most: int) -> Array:
    return rows[:: max(len(rows) - 1, 0) // most + 1]
