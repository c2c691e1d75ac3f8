"""Centring: a library model is moved and turned until its edges lie on those of several photos at once.

Positions are in a frame that runs along the walls, so that boxes here are the boxes that are scored.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from scout_gym.mapping.vision.templates import Figure, Photo
from scout_gym.world.arrays import Array
from scout_gym.world.camera import Pose

_STEPS = np.linspace(-1, 1, 11, dtype=np.float32)
_GRID = np.stack(np.meshgrid(_STEPS, _STEPS, _STEPS, indexing="ij"), axis=-1).reshape(-1, 3)
_DRIFT_COST = 0.02
"""Of agreement, at the edge of the search. It settles directions that the photos leave open."""


class Placement(NamedTuple):
    model: str
    centre_m: Array
    yaw_deg: float
    agreement: float
    """The cosine between the model's edges and the photos', averaged over photos."""


class Search(NamedTuple):
    side_px: int
    """The model is drawn with its diagonal this long."""
    reach_px: int
    """How far it may slide each way."""
    blur_px: float


class _View(NamedTuple):
    facing: Pose
    focal_px: float
    edges: Array
    blurred: Array
    covered: Array
    pixels_per_m: Array
    """(3, 2) how the model slides in the view as it moves."""


class Aligner:
    """Cuts the photos round one place once, and then tries any model and yaw there."""

    def __init__(self, photos: Sequence[Photo], centre_m: Array, diagonal_m: float, search: Search) -> None:
        self._centre_m, self._search = centre_m, search
        self._reach_m = diagonal_m * search.reach_px / search.side_px
        self._views = []
        for photo in photos:
            facing = Pose.looking_at(photo.pose.position, centre_m)
            range_m = max(float(np.linalg.norm(centre_m - facing.position)), 0.6 * diagonal_m)
            scale = search.side_px / diagonal_m
            edges, covered = photo.cut(facing, scale * range_m, search.side_px + 2 * search.reach_px)
            blurred = cv2.GaussianBlur(edges, (0, 0), search.blur_px)
            slide = (-scale * facing.camera_to_world[:, 1:]).astype(np.float32)
            self._views.append(_View(facing, scale * range_m, edges, blurred, covered, slide))

    def place(self, model: str, figure: Figure, yaw_deg: float) -> Placement:
        """The best place within reach for a model at one yaw."""
        side_px, reach_px, _ = self._search
        foot_m = self._centre_m - figure.box_m(yaw_deg).mean(axis=0)
        drawn = [figure.draw(foot_m, yaw_deg, v.facing, v.focal_px, side_px) for v in self._views]
        maps = [
            cv2.matchTemplate(view.blurred, edges, cv2.TM_CCORR) / (np.vdot(edges, edges) + 1)
            for view, (edges, _) in zip(self._views, drawn, strict=True)
        ]
        shift_m = np.zeros(3, np.float32)
        for share in (1.0, 0.2):
            shifts_m = shift_m + _GRID * np.float32(share * self._reach_m)
            totals = -_DRIFT_COST * len(maps) * np.einsum("ij,ij->i", shifts_m, shifts_m) / self._reach_m**2
            for view, scores in zip(self._views, maps, strict=True):
                totals += cv2.remap(
                    scores, (shifts_m @ view.pixels_per_m + reach_px)[None], None, cv2.INTER_LINEAR
                )[0]
            shift_m = shifts_m[totals.argmax()]
        agreements = [self._agreement(v, *d, shift_m) for v, d in zip(self._views, drawn, strict=True)]
        return Placement(model, self._centre_m + shift_m, yaw_deg, float(np.mean(agreements)))

    def _agreement(self, view: _View, edges: Array, inside: Array, shift_m: Array) -> float:
        """Edges of the photo within the outline that the model lacks count against it too."""
        side_px, reach_px, _ = self._search
        u, v = (shift_m @ view.pixels_per_m + reach_px).round().clip(0, 2 * reach_px).astype(int).tolist()
        window = slice(v, v + side_px), slice(u, u + side_px)
        seen = view.edges[window]
        power = cv2.norm(seen, cv2.NORM_L2SQR, (inside | (edges[..., 0] != 0)).view(np.uint8))
        expected = cv2.norm(edges, cv2.NORM_L2SQR, view.covered[window])
        return float(np.vdot(seen, edges) / np.sqrt((power + side_px) * (expected + side_px)))
