"""Centring: a library model is moved and turned until its edges lie on those of several photos at once.

Positions are in a frame that runs along the walls, so that boxes here are the boxes that are scored.
"""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from scout_gym.agents.vision.candidates import Candidate
from scout_gym.agents.vision.templates import EdgeTemplate, PhotoPyramid
from scout_gym.world.arrays import Array
from scout_gym.world.camera import Pose

_STEPS = np.linspace(-1, 1, 11, dtype=np.float32)
_GRID = np.stack(np.meshgrid(_STEPS, _STEPS, _STEPS, indexing="ij"), axis=-1).reshape(-1, 3)
# Chosen by hand on `train` and `val` homes, like the windows below.
_ZOOMS = (1.0, 0.2)  # The grid of shifts spans these shares of the reach, one after the other.
_DRIFT_COST = 0.02  # Of agreement, at the edge of the reach. It settles what the photos leave open.
_LEAST_RANGE = 0.6  # In diagonals. A nearer eye is treated as this far.
_ROUGH_PHOTOS, _FINE_PHOTOS = 3, 4  # Photos that an alignment uses.
_AMPLE_SPAN_PX = 60  # A photo that shows the object larger is no better.
_SAME_SIDE_COST = 0.85  # The share of its worth that a photo loses if one from its side is in use.
_SQUARE_YAWS_DEG, _SLANTED_YAWS_DEG = (0, 90, 180, 270), (30, 60, 120, 150, 210, 240, 300, 330)
_FINE_TURNS_DEG = (12, 5)  # Tried either way from the best yaw.
_MOST_SLANTED_M = 1.5  # The diagonal of the largest things that may stand at any angle, such as armchairs.
_MOST_MODELS, _LEAST_MODEL_CHANCE = 3, 0.1  # Which of a category's models are tried at first.
_DOUBTFUL = 0.42  # Below this agreement, all of the category's models are tried again.
_CONVINCING = 0.55  # Above this, no other yaw or model is worth trying.
_CERTAIN = _CONVINCING + 0.1  # An agreement that settles the model of the twins too.


class Alignment(NamedTuple):
    model: str
    centre_m: Array
    yaw_deg: float
    agreement: float
    """The cosine between the model's edges and the photos', averaged over photos."""


class _SearchWindow(NamedTuple):
    side_px: int  # The model is drawn with its diagonal this long.
    reach_px: int  # How far it may slide each way.
    blur_px: float


_ROUGH, _WIDE, _FINE = _SearchWindow(40, 10, 0.8), _SearchWindow(40, 12, 0.8), _SearchWindow(80, 6, 0.7)


class _Patch(NamedTuple):
    facing: Pose
    focal_px: float
    edges: Array
    blurred: Array
    covered: Array
    pixels_per_m: Array
    """(3, 2) how the model slides in the view as it moves."""


class Aligner:
    """Cuts the photos round one place once, and then tries any model and yaw there."""

    def __init__(
        self, photos: Sequence[PhotoPyramid], centre_m: Array, diagonal_m: float, window: _SearchWindow
    ) -> None:
        self._centre_m, self._window = centre_m, window
        self._reach_m = diagonal_m * window.reach_px / window.side_px
        self._views = []
        for photo in photos:
            facing = Pose.looking_at(photo.pose.position, centre_m)
            range_m = max(float(np.linalg.norm(centre_m - facing.position)), _LEAST_RANGE * diagonal_m)
            scale = window.side_px / diagonal_m
            edges, covered = photo.cut(facing, scale * range_m, window.side_px + 2 * window.reach_px)
            blurred = cv2.GaussianBlur(edges, (0, 0), window.blur_px)
            slide = (-scale * facing.camera_to_world[:, 1:]).astype(np.float32)
            self._views.append(_Patch(facing, scale * range_m, edges, blurred, covered, slide))

    def place(self, template: EdgeTemplate, yaw_deg: float) -> Alignment:
        """The best place within reach for a model at one yaw."""
        side_px, reach_px, _ = self._window
        foot_m = self._centre_m - template.box_m(yaw_deg).mean(axis=0)
        drawn = [template.draw(foot_m, yaw_deg, v.facing, v.focal_px, side_px) for v in self._views]
        maps = [
            cv2.matchTemplate(view.blurred, edges, cv2.TM_CCORR) / (np.vdot(edges, edges) + 1)
            for view, (edges, _) in zip(self._views, drawn, strict=True)
        ]
        shift_m = np.zeros(3, np.float32)
        for share in _ZOOMS:
            shifts_m = shift_m + _GRID * np.float32(share * self._reach_m)
            totals = -_DRIFT_COST * len(maps) * np.einsum("ij,ij->i", shifts_m, shifts_m) / self._reach_m**2
            for view, scores in zip(self._views, maps, strict=True):
                totals += cv2.remap(
                    scores, (shifts_m @ view.pixels_per_m + reach_px)[None], None, cv2.INTER_LINEAR
                )[0]
            shift_m = shifts_m[totals.argmax()]
        agreements = [self._agreement(v, *d, shift_m) for v, d in zip(self._views, drawn, strict=True)]
        return Alignment(template.model, self._centre_m + shift_m, yaw_deg, float(np.mean(agreements)))

    def _agreement(self, view: _Patch, edges: Array, inside: Array, shift_m: Array) -> float:
        """Edges of the photo within the outline that the model lacks count against it too."""
        side_px, reach_px, _ = self._window
        u, v = (shift_m @ view.pixels_per_m + reach_px).round().clip(0, 2 * reach_px).astype(int).tolist()
        part = slice(v, v + side_px), slice(u, u + side_px)
        seen = view.edges[part]
        power = cv2.norm(seen, cv2.NORM_L2SQR, (inside | (edges[..., 0] != 0)).view(np.uint8))
        expected = cv2.norm(edges, cv2.NORM_L2SQR, view.covered[part])
        return float(np.vdot(seen, edges) / np.sqrt((power + side_px) * (expected + side_px)))


class Placer:
    """Chooses the models, yaws and photos to try: roughly, to judge a candidate, and then finely."""

    def __init__(self, photos: Sequence[PhotoPyramid]) -> None:
        self._photos = photos
        self._template = functools.cache(EdgeTemplate)
        self._known: dict[str, str] = {}
        """A home has one model of each category, so a convincing match settles it for the twins."""

    def roughly(self, candidate: Candidate) -> Alignment:
        """Most furniture stands square to the walls, so those yaws come first."""
        photos = self._best_photos(candidate, _ROUGH_PHOTOS)
        ranked = sorted(candidate.models, key=lambda model: -candidate.models[model])
        models = ranked[:1] + [m for m in ranked[1:_MOST_MODELS] if candidate.models[m] > _LEAST_MODEL_CHANCE]
        if candidate.category in self._known:
            models = [self._known[candidate.category]]
        diagonal_m = max(self._template(model).diagonal_m for model in models)
        aligner = Aligner(photos, candidate.centre_m, diagonal_m, _ROUGH)
        best = self._best(aligner, models[0], _SQUARE_YAWS_DEG)
        for model in models[1:]:
            if best.agreement < _CONVINCING:
                best = max(best, self._best(aligner, model, _SQUARE_YAWS_DEG), key=_agreement)
        template = self._template(best.model)
        if best.agreement < _CONVINCING and template.diagonal_m < _MOST_SLANTED_M:
            best = max(best, self._best(aligner, best.model, _SLANTED_YAWS_DEG), key=_agreement)
        best = self._redrawn(photos, best)
        if best.agreement > _CERTAIN:
            self._known[candidate.category] = best.model
        return best

    def finely(self, candidate: Candidate, rough: Alignment) -> Alignment:
        if rough.agreement < _DOUBTFUL:
            rough = self._reconsider(candidate, rough)
        template = self._template(rough.model)
        aligner = Aligner(
            self._best_photos(candidate, _FINE_PHOTOS), rough.centre_m, template.diagonal_m, _FINE
        )
        best = aligner.place(template, rough.yaw_deg)
        for step_deg in _FINE_TURNS_DEG if template.diagonal_m < _MOST_SLANTED_M else ():
            turned = self._best(aligner, best.model, (best.yaw_deg - step_deg, best.yaw_deg + step_deg))
            if turned.agreement > best.agreement:
                best = turned
            elif best.yaw_deg % 90 == 0:
                break
        return best

    def box_m(self, alignment: Alignment) -> Array:
        """(2, 3) lowest and highest corner."""
        box_m = self._template(alignment.model).box_m(alignment.yaw_deg)
        return box_m - box_m.mean(axis=0) + alignment.centre_m

    def _reconsider(self, candidate: Candidate, rough: Alignment) -> Alignment:
        """The network names categories better than their models, so try them all, on one more photo."""
        photos, tried = self._best_photos(candidate, _FINE_PHOTOS), []
        known = self._known.get(candidate.category)
        for model in [known] if known else candidate.models:
            aligner = Aligner(photos, candidate.centre_m, self._template(model).diagonal_m, _WIDE)
            yaws_deg = sorted({*_SQUARE_YAWS_DEG, rough.yaw_deg})
            tried.append(self._best(aligner, model, yaws_deg))
        return max(rough, self._redrawn(photos, max(tried, key=_agreement)), key=_agreement)

    def _redrawn(self, photos: Sequence[PhotoPyramid], slid: Alignment) -> Alignment:
        """Sliding a picture is not quite moving the model, so it is drawn again where it now stands."""
        template = self._template(slid.model)
        return Aligner(photos, slid.centre_m, template.diagonal_m, _ROUGH).place(template, slid.yaw_deg)

    def _best(self, aligner: Aligner, model: str, yaws_deg: Sequence[float]) -> Alignment:
        return max((aligner.place(self._template(model), yaw) for yaw in yaws_deg), key=_agreement)

    def _best_photos(self, candidate: Candidate, count: int) -> list[PhotoPyramid]:
        """Clear, close and from different sides."""
        photos = [self._photos[frame] for frame in candidate.frames]
        offsets_m = candidate.centre_m - np.array([photo.pose[:3] for photo in photos])
        ranges_m = np.linalg.norm(offsets_m, axis=1) + 1e-6
        directions = offsets_m / ranges_m[:, None]
        spans_px = photos[0].lens.focal_px * candidate.diagonal_m / ranges_m
        worth, best = np.sqrt(candidate.fits * candidate.votes) * (spans_px / _AMPLE_SPAN_PX).clip(max=1), []
        for _ in range(min(count, len(photos))):
            best.append(photos[pick := int(worth.argmax())])
            worth = worth * (1 - _SAME_SIDE_COST * np.abs(directions @ directions[pick]) ** 8)
            worth[pick] = -np.inf
        return best


def _agreement(alignment: Alignment) -> float:
    return alignment.agreement
