"""Finding a clear view of a candidate from close by."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from scout_gym.agents.zero_shot.candidates import StereoCandidate, StereoSighting, sightings_in
from scout_gym.agents.zero_shot.stereo import StereoPilot, StereoView
from scout_gym.agents.zero_shot.survey import StereoSurvey
from scout_gym.world.arrays import Array
from scout_gym.world.camera import Pose

# All were chosen by hand on `val` and `hard-val` homes.
_AZIMUTHS_DEG, _ELEVATIONS_DEG = np.arange(7.5, 360, 15), (-20, 5, 20, 35, 52)
_BEST_ELEVATION_DEG, _ELEVATION_SPREAD_DEG = 28, 30
_RANGE_DIAGONALS, _RANGE_EXTRA_M = (
    1.15,
    0.2,
)  # The range at which an object fits the frame with room to spare.
_RANGE_ODDS = {
    1.0: 1.0,
    0.75: 0.4,
    0.55: 0.1,
}  # Shares of that range, for where there is no room to step back.
_EYE_HEIGHTS_M = (0.2, 2.3)  # Above the floor.
_BASELINE_SHARE = 0.07  # Of the range.
_SMALL_SHARE, _ZOOMED_SHARE = 0.25, 0.36  # A box under this share of the frame is enlarged to that.
_LEAST_RANGE_M = 0.3
_TRIES, _CLEAR, _USABLE = (
    3,
    0.65,
    0.3,
)  # The clarity that ends the trying, and the least that is worth a look.
_NEAR_SHARE, _HIDING_SHARE = 0.12, 0.25  # Of an object's diagonal: a point is on it, or in front of it.


def zooms(pilot: StereoPilot, sightings: Sequence[StereoSighting], floor_m: float) -> list[StereoSighting]:
    """The same sightings, with the small ones seen again from farther along their lines of sight."""
    small, poses, baselines_m, corners_m = [], [], [], []
    for sighting in sightings:
        view, box = sighting.view, sighting.box
        if (share := (box[2:] - box[:2]).max() / view.lens.height) < _SMALL_SHARE:
            depth_m = np.median(view.project(sighting.points_m)[1])
            corners_m.append(view.points_m(box[[[0, 1], [2, 1], [0, 3], [2, 3]]], np.full(4, depth_m)))
            offset_m = view.pose.position - (middle_m := corners_m[-1].mean(axis=0))
            offset_m *= max(share / _ZOOMED_SHARE, _LEAST_RANGE_M / depth_m)
            small.append(sighting)
            poses.append(Pose.looking_at(middle_m + offset_m, middle_m))
            baselines_m.append(_BASELINE_SHARE * float(np.linalg.norm(offset_m)))
    closer = {}
    for sighting, close, ends_m in zip(small, pilot.pairs(poses, baselines_m), corners_m, strict=True):
        if close:
            view = close
            # Turning to face it skews the box, whose sides are then taken at their middles.
            (a, b, c, d), size_px = view.project(ends_m)[0], (view.lens.width, view.lens.height)
            box = np.array([a[0] + c[0], a[1] + b[1], b[0] + d[0], c[1] + d[1]]) / 2
            for seen in sightings_in(view, box.clip(0, size_px * 2)[None], sighting.scores[None], floor_m):
                closer[sighting] = seen
    return [closer.get(sighting, sighting) for sighting in sightings]


def close_ups(
    pilot: StereoPilot, survey: StereoSurvey, candidates: Sequence[StereoCandidate]
) -> list[StereoView | None]:
    """A view of each, or None. Photos are cheap, so it tries the likeliest places until one proves clear."""
    plans = [_Places(survey, candidate) for candidate in candidates]
    for _ in range(_TRIES):
        if not (waiting := [plan for plan in plans if plan.clarity < _CLEAR]):
            break
        poses = [plan.next_pose() for plan in waiting]
        ranges_m = [math.dist(p[:3], plan.candidate.centre_m) for p, plan in zip(poses, waiting, strict=True)]
        for plan, view in zip(
            waiting, pilot.pairs(poses, [_BASELINE_SHARE * r for r in ranges_m]), strict=True
        ):
            if view and (clarity := _clarity(view, plan.candidate)) > plan.clarity:
                plan.view, plan.clarity = view, clarity
    return [plan.view for plan in plans]


class _Places:
    """Eyes round one candidate, with the merit of each, and the clearest view so far."""

    def __init__(self, survey: StereoSurvey, candidate: StereoCandidate) -> None:
        self.candidate, self.clarity = candidate, _USABLE
        self.view: StereoView | None = None
        azimuths, elevations, shares = (
            grid.ravel()
            for grid in np.meshgrid(np.radians(_AZIMUTHS_DEG), np.radians(_ELEVATIONS_DEG), list(_RANGE_ODDS))
        )
        level = np.cos(elevations)
        self._directions = np.column_stack(
            [level * np.cos(azimuths), level * np.sin(azimuths), np.sin(elevations)]
        )
        range_m = _RANGE_DIAGONALS * candidate.diagonal_m + _RANGE_EXTRA_M
        self._eyes_m = candidate.centre_m + self._directions * range_m * shares[:, None]
        heights_m = self._eyes_m[:, 2] - survey.floor_m
        merits = survey.clear_chances(self._eyes_m, candidate.box_m) + 1e-9
        merits *= np.where(heights_m == heights_m.clip(*_EYE_HEIGHTS_M), 1, 1e-3)
        merits *= np.vectorize(_RANGE_ODDS.get)(shares)
        merits *= np.exp(-(((np.degrees(elevations) - _BEST_ELEVATION_DEG) / _ELEVATION_SPREAD_DEG) ** 2))
        merits *= 1 + 0.5 * np.abs(np.sin(2 * azimuths))  # From a corner, two sides of a box show.
        if candidate.looks:  # The sides that have not been seen.
            for look in candidate.looks:
                merits *= 1.02 - np.exp(2 * (self._cosines(look.view) - 1))
        else:  # The side that the detector recognised.
            merits *= np.exp(2 * self._cosines(candidate.sightings[0].view))
        self._merits = merits

    def next_pose(self) -> Pose:
        best = self._merits.argmax()
        self._merits *= 1.01 - np.exp(6 * (self._directions @ self._directions[best] - 1))
        return Pose.looking_at(self._eyes_m[best], self.candidate.centre_m)

    def _cosines(self, view: StereoView) -> Array:
        offset_m = view.pose.position - self.candidate.centre_m
        return self._directions @ offset_m / (np.linalg.norm(offset_m) + 1e-9)


def _clarity(view: StereoView, candidate: StereoCandidate) -> float:
    """From 0 to 1: the share of the candidate's points that show again, less what stands in front."""
    left, top, right, bottom = candidate.box_in(view).astype(int)
    depths_m = view.depth_m[top:bottom:2, left:right:2]
    rows, columns = np.nonzero(np.isfinite(depths_m))
    if not len(rows):
        return 0.0
    pixels, depths_m = 2 * np.column_stack([columns, rows]) + (left + 0.5, top + 0.5), depths_m[rows, columns]
    points_m = view.points_m(pixels, depths_m)
    beyond_m = np.linalg.norm(points_m - points_m.clip(*candidate.box_m), axis=1)
    known_px, known_m = view.project(candidate.points_m[:: len(candidate.points_m) // 100 + 1])
    on = beyond_m < _NEAR_SHARE * candidate.diagonal_m
    hiding = (beyond_m > _HIDING_SHARE * candidate.diagonal_m) & (depths_m < np.median(known_m))
    if not on.any():
        return 0.0
    shown = KDTree(pixels[on]).query(known_px)[0] < _NEAR_SHARE * math.hypot(right - left, bottom - top)
    return float(shown.mean() * on.sum() / (on.sum() + hiding.sum()))
