"""Joining what single photos show into candidate objects, each with a box along the walls."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from scout_gym.agents.zero_shot.box_fit import SMALL_M, BoxEvidence, Outlined, fit_box
from scout_gym.agents.zero_shot.reconstruction import FLOOR_M, VOXEL_M, Reconstruction, is_inside
from scout_gym.agents.zero_shot.sightings import StereoSighting, thinned
from scout_gym.agents.zero_shot.stereo import StereoView
from scout_gym.agents.zero_shot.typical import Typical
from scout_gym.mapping.zero_shot.perception import box_overlaps
from scout_gym.world.arrays import Array

# All were chosen by hand on `val` and `hard-val` homes.
_CUT_WEIGHT = 0.4  # A sighting that the frame cuts off is a poorer seed.
_SAME_OVERLAP, _SAME_DEPTH = 0.4, 0.4  # A sighting's IoU with a candidate, and its offset by their size.
_SAME_VOLUME = 0.5  # The IoU at which two candidates are one.
_TRIM_PERCENT, _LEAST_DIAGONAL_M = 3, 0.03
_LEAST_POINTS, _MOST_POINTS, _MOST_OUTLINED = 5, 300, 1500
_SURROUNDINGS = 0.6  # How far round its box, by the diagonal, a fit looks.
_RUG_M = 0.03  # The floor's points are left out of a fit, unless the box is as low as this.


@dataclass(eq=False)
class StereoCandidate:
    """Its first sighting is its seed, whose points give it a rough (2, 3) `box_m` until one is fitted.

    Attributes:
        doubt: that of its fit, if it has one.
        logits: the labeller's, from each look.
    """

    sightings: list[StereoSighting]
    close_ups: list[StereoView] = field(default_factory=list)
    logits: list[Array] = field(default_factory=list)
    outline: Outlined | None = None
    doubt: float | None = None

    def __post_init__(self) -> None:
        self.points_m = self.sightings[0].points_m
        self.box_m = np.percentile(self.points_m, [_TRIM_PERCENT, 100 - _TRIM_PERCENT], axis=0)

    @property
    def stage(self) -> str:
        return "labelled" if self.logits else "rough" if self.doubt is None else "fitted"

    @property
    def views(self) -> list[StereoView]:
        return [*self.close_ups, *(sighting.view for sighting in self.sightings)]

    @property
    def centre_m(self) -> Array:
        return (self.box_m[0] + self.box_m[1]) / 2

    @property
    def diagonal_m(self) -> float:
        return max(float(np.linalg.norm(self.box_m[1] - self.box_m[0])), _LEAST_DIAGONAL_M)

    def grown_m(self, share: float = 0.03) -> Array:
        """Its box, with a margin of a share of its diagonal. Without one, flat things would never overlap."""
        return self.box_m + np.array([[-share], [share]]) * self.diagonal_m

    def evidence(self, home: Reconstruction, typical: Typical | None) -> BoxEvidence:
        """The survey's points are too coarse for a small thing, once it has close-ups."""
        region_m, clouds_m = self.grown_m(_SURROUNDINGS), [view.points_m for view in self.close_ups]
        if is_coarse := not clouds_m or self.diagonal_m > SMALL_M:
            clouds_m += [home.points_in(region_m), self.sightings[0].points_m]
        points_m = np.vstack(clouds_m)
        points_m = points_m[self._is_near(points_m, home)]
        eyes_m, voxel_m = np.array([view.pose.position for view in self.views]), VOXEL_M * is_coarse
        return BoxEvidence(
            home, region_m, points_m, self.diagonal_m, voxel_m, eyes_m, self.sightings, typical, self.outline
        )

    def fit(self, home: Reconstruction, typical: Typical | None, rounds: int) -> None:
        evidence = self.evidence(home, typical)
        self.box_m, self.doubt = fit_box(evidence, self.box_m, rounds)
        points_m = evidence.points_m[is_inside(evidence.points_m, self.grown_m(0.01))]
        if len(points_m) >= _LEAST_POINTS:
            self.points_m = thinned(points_m, _MOST_POINTS)

    def set_outline(self, home: Reconstruction, view: StereoView, mask: Array) -> None:
        """The mask is widened, since most points lie on its very edge."""
        near = thinned(np.flatnonzero(self._is_near(points_m := view.points_m, home)), _MOST_OUTLINED)
        columns, rows = view.pixels[near].astype(int).T
        widened = cv2.dilate(mask.astype(np.uint8), np.ones((5, 5))) > 0
        self.outline = Outlined(points_m[near], widened[rows, columns])

    def _is_near(self, points_m: Array, home: Reconstruction) -> Array:
        raised = points_m[:, 2] > home.floor_m + FLOOR_M * min(self.diagonal_m, 1)
        is_rug = self.box_m[1, 2] < home.floor_m + _RUG_M
        return is_inside(points_m, self.grown_m(_SURROUNDINGS)) & (raised | is_rug)


def join(sightings: Sequence[StereoSighting], name_count: int) -> list[StereoCandidate]:
    """The best sighting that is left seeds each next candidate. Only the first names' scores count."""
    best_first = sorted(sightings, key=lambda s: -s.scores[:name_count].max() * _CUT_WEIGHT**s.is_cut_off)
    pool, candidates = _Pool(best_first), []
    for sighting in best_first:
        if pool.take(sighting):
            candidates.append(StereoCandidate([sighting]))
            pool.give(candidates[-1])
    return candidates


def merged(
    candidates: Sequence[StereoCandidate], refitted: Sequence[StereoCandidate]
) -> list[StereoCandidate]:
    """The candidates, which come best first, less the repeats that new fits have shown up."""
    rough = [candidate for candidate in candidates if candidate.stage == "rough"]
    pool = _Pool([sighting for candidate in rough for sighting in candidate.sightings])
    for candidate in refitted:
        pool.give(candidate)
    rough = [candidate for candidate in rough if pool.take(candidate.sightings[0])]
    for candidate in rough:
        candidate.sightings[1:] = filter(pool.take, candidate.sightings[1:])
    kept: list[StereoCandidate] = []
    boxes_m = np.empty((0, 6))
    for candidate in (candidate for candidate in candidates if candidate.stage != "rough"):
        overlaps = box_overlaps(boxes_m, box_m := candidate.grown_m().ravel())
        if overlaps.max(initial=0) > _SAME_VOLUME:
            twin = kept[overlaps.argmax()]
            views = {sighting.view for sighting in twin.sightings}
            twin.sightings += [sighting for sighting in candidate.sightings if sighting.view not in views]
            twin.logits += candidate.logits
        else:
            kept.append(candidate)
            boxes_m = np.vstack([boxes_m, box_m])
    return kept + rough


class _Pool:
    """Sightings, each of which one candidate may take."""

    def __init__(self, sightings: Sequence[StereoSighting]) -> None:
        self._sightings, self._free = sightings, set(sightings)
        self._middles_m = np.array([s.points_m.mean(axis=0) for s in sightings]).reshape(-1, 3)

    def take(self, sighting: StereoSighting) -> bool:
        """Whether it was still there."""
        was_free = sighting in self._free
        self._free.discard(sighting)
        return was_free

    def give(self, candidate: StereoCandidate) -> None:
        """From each view that it lacks, the sighting that is at its place, and that it would best fill."""
        beyond_m = np.linalg.norm(self._middles_m - self._middles_m.clip(*candidate.box_m), axis=1)
        near: dict[StereoView, list[StereoSighting]] = {}
        for number in np.flatnonzero(beyond_m < _SAME_DEPTH * candidate.diagonal_m).tolist():
            if (sighting := self._sightings[number]) in self._free:
                near.setdefault(sighting.view, []).append(sighting)
        for sighting in candidate.sightings:
            near.pop(sighting.view, None)
        for view, sightings in near.items():
            overlaps = box_overlaps(np.array([s.box for s in sightings]), view.box_of(candidate.points_m))
            if overlaps.max() > _SAME_OVERLAP:
                candidate.sightings.append(sightings[overlaps.argmax()])
                self.take(candidate.sightings[-1])
