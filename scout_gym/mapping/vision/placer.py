"""Which models, yaws and photos to try for a candidate: roughly at first, to judge it, and then finely."""

from collections.abc import Sequence

import numpy as np

from scout_gym.mapping.vision.alignment import Aligner, Placement, Search
from scout_gym.mapping.vision.candidates import Candidate
from scout_gym.mapping.vision.templates import Figure, Photo
from scout_gym.world.arrays import Array

_ROUGH, _WIDE, _FINE = Search(40, 10, 0.8), Search(40, 12, 0.8), Search(80, 6, 0.7)
_ROUGH_PHOTOS, _FINE_PHOTOS = 3, 4
_SQUARE_YAWS_DEG = (0, 90, 180, 270)
_SLANTED_YAWS_DEG = (30, 60, 120, 150, 210, 240, 300, 330)
_CONVINCING = 0.55
"""An agreement after which other yaws and models are not worth trying."""
_DOUBTFUL = 0.42
_MOST_MODELS, _LEAST_MODEL_CHANCE = 3, 0.1
_MOST_SLANTED_M = 1.5
"""The diagonal of the largest things that may stand at any angle, such as armchairs."""


class Placer:
    def __init__(self, photos: Sequence[Photo]) -> None:
        self._photos = photos
        self._figures: dict[str, Figure] = {}
        self._known: dict[str, str] = {}
        """A home has one model of each category, so a convincing match settles it for the twins."""

    def roughly(self, candidate: Candidate) -> Placement:
        """Most furniture stands square to the walls, so those yaws come first."""
        photos = self._best_photos(candidate, _ROUGH_PHOTOS)
        ranked = sorted(candidate.models, key=lambda model: -candidate.models[model])
        models = ranked[:1] + [m for m in ranked[1:_MOST_MODELS] if candidate.models[m] > _LEAST_MODEL_CHANCE]
        if candidate.category in self._known:
            models = [self._known[candidate.category]]
        diagonal_m = max(self._figure(model).diagonal_m for model in models)
        aligner = Aligner(photos, candidate.centre_m, diagonal_m, _ROUGH)
        best = self._best(aligner, models[0], _SQUARE_YAWS_DEG)
        for model in models[1:]:
            if best.agreement < _CONVINCING:
                best = max(best, self._best(aligner, model, _SQUARE_YAWS_DEG), key=_agreement)
        figure = self._figure(best.model)
        if best.agreement < _CONVINCING and figure.diagonal_m < _MOST_SLANTED_M:
            best = max(best, self._best(aligner, best.model, _SLANTED_YAWS_DEG), key=_agreement)
        # Sliding a picture is not quite moving the model, so it is drawn again where it now stands.
        best = Aligner(photos, best.centre_m, figure.diagonal_m, _ROUGH).place(
            best.model, figure, best.yaw_deg
        )
        if best.agreement > _CONVINCING + 0.1:
            self._known[candidate.category] = best.model
        return best

    def finely(self, candidate: Candidate, rough: Placement) -> Placement:
        if rough.agreement < _DOUBTFUL:
            rough = self._reconsider(candidate, rough)
        figure = self._figure(rough.model)
        aligner = Aligner(
            self._best_photos(candidate, _FINE_PHOTOS), rough.centre_m, figure.diagonal_m, _FINE
        )
        best = aligner.place(rough.model, figure, rough.yaw_deg)
        for step_deg in (12, 5) if figure.diagonal_m < _MOST_SLANTED_M else ():
            turned = self._best(aligner, best.model, (best.yaw_deg - step_deg, best.yaw_deg + step_deg))
            if turned.agreement > best.agreement:
                best = turned
            elif best.yaw_deg % 90 == 0:
                break
        return best

    def box_m(self, placement: Placement) -> Array:
        """(2, 3) lowest and highest corner."""
        box_m = self._figure(placement.model).box_m(placement.yaw_deg)
        return box_m - box_m.mean(axis=0) + placement.centre_m

    def _reconsider(self, candidate: Candidate, rough: Placement) -> Placement:
        """The network names categories better than their models, so try them all, on one more photo."""
        photos, tried = self._best_photos(candidate, _FINE_PHOTOS), []
        known = self._known.get(candidate.category)
        for model in [known] if known else candidate.models:
            aligner = Aligner(photos, candidate.centre_m, self._figure(model).diagonal_m, _WIDE)
            yaws_deg = sorted({*_SQUARE_YAWS_DEG, rough.yaw_deg})
            tried.append(self._best(aligner, model, yaws_deg))
        best = max(tried, key=_agreement)
        figure = self._figure(best.model)
        best = Aligner(photos, best.centre_m, figure.diagonal_m, _ROUGH).place(
            best.model, figure, best.yaw_deg
        )
        return max(rough, best, key=_agreement)

    def _best(self, aligner: Aligner, model: str, yaws_deg: Sequence[float]) -> Placement:
        return max((aligner.place(model, self._figure(model), yaw) for yaw in yaws_deg), key=_agreement)

    def _best_photos(self, candidate: Candidate, count: int) -> list[Photo]:
        """Clear, close and from different sides."""
        photos = [self._photos[frame] for frame in candidate.frames]
        offsets_m = candidate.centre_m - np.array([photo.pose[:3] for photo in photos])
        ranges_m = np.linalg.norm(offsets_m, axis=1) + 1e-6
        directions = offsets_m / ranges_m[:, None]
        spans_px = photos[0].lens.focal_px * candidate.diagonal_m / ranges_m
        worth, best = np.sqrt(candidate.fits * candidate.votes) * (spans_px / 60).clip(max=1), []
        for _ in range(min(count, len(photos))):
            best.append(photos[pick := int(worth.argmax())])
            worth = worth * (1 - 0.85 * np.abs(directions @ directions[pick]) ** 8)
            worth[pick] = -np.inf
        return best

    def _figure(self, model: str) -> Figure:
        if model not in self._figures:
            self._figures[model] = Figure(model)
        return self._figures[model]


def _agreement(placement: Placement) -> float:
    return placement.agreement
