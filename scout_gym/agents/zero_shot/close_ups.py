"""Finding clear views of a candidate from close by."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from scout_gym.agents.zero_shot.candidates import StereoCandidate
from scout_gym.agents.zero_shot.reconstruction import Reconstruction, is_inside
from scout_gym.agents.zero_shot.sightings import thinned
from scout_gym.agents.zero_shot.stereo import StereoPilot, StereoShot, StereoView
from scout_gym.world.arrays import Array
from scout_gym.world.camera import Pose

# All were chosen by hand on `val` and `hard-val` homes.
_AZIMUTHS_DEG, _ELEVATIONS_DEG = np.arange(7.5, 360, 15), (-25, -5, 12, 28, 45, 62)
_BEST_ELEVATION_DEG, _ELEVATION_SPREAD_DEG = 22, 40
_RANGE_DIAGONALS, _RANGE_EXTRA_M = 1.15, 0.2  # The range at which an object fits well in the frame.
_RANGE_ODDS = {1.0: 1.0, 0.75: 0.3, 0.55: 0.05}  # Shares of that range, for where there is no room.
_EYE_HEIGHTS_M = (0.15, 2.35)  # Above the floor.
_BASELINE_SHARE = 0.08  # Of the range.
_SPARE_TRIES = 2
_CLEAR, _USABLE = 0.6, 0.25  # The clarity that counts as a close-up, and that is worth keeping.
_NEAR_SHARE, _HIDING_SHARE = 0.12, 0.25  # Of an object's diagonal: a point is on it, or in front of it.
_LEAST_SPAN_SHARE, _BOX_MARGIN = 0.25, 0.03  # Of the frame, and of a box.
_FIRST_ODDS = 1.2  # The first close-up is from the side that the detector recognised.


def take_close_ups(
    pilot: StereoPilot, home: Reconstruction, candidates: Sequence[StereoCandidate], count: int
) -> None:
    """Photos are cheap, so it tries the likeliest places until each has `count` clear close-ups."""
    plans = [_Places(home, candidate) for candidate in candidates]
    for _ in range(count + _SPARE_TRIES):
        waiting = [p for p in plans if p.clear < count and len(p.candidate.close_ups) <= count]
        for plan, view in zip(waiting, pilot.pairs([plan.next_shot() for plan in waiting]), strict=True):
            if view and (found := clarity(view, plan.candidate)) > _USABLE:
                plan.candidate.close_ups.append(view)
                plan.clear += found > _CLEAR


class _Places:
    """Eyes round one candidate, with the merit of each."""

    def __init__(self, home: Reconstruction, candidate: StereoCandidate) -> None:
        self.candidate = candidate
        self.clear = sum(clarity(view, candidate) > _CLEAR for view in candidate.close_ups)
        grids = np.meshgrid(np.radians(_AZIMUTHS_DEG), np.radians(_ELEVATIONS_DEG), list(_RANGE_ODDS))
        azimuths, elevations, shares = (grid.ravel() for grid in grids)
        level = np.cos(elevations)
        self._directions = np.column_stack(
            [level * np.cos(azimuths), level * np.sin(azimuths), np.sin(elevations)]
        )
        self._ranges_m = (_RANGE_DIAGONALS * candidate.diagonal_m + _RANGE_EXTRA_M) * shares
        self._eyes_m = candidate.centre_m + self._directions * self._ranges_m[:, None]
        heights_m = self._eyes_m[:, 2] - home.floor_m
        merits = home.clear_chances(self._eyes_m, candidate.box_m) + 1e-9
        merits *= np.where(heights_m == heights_m.clip(*_EYE_HEIGHTS_M), 1, 1e-3)
        merits *= np.vectorize(_RANGE_ODDS.get)(shares)
        merits *= np.exp(-(((np.degrees(elevations) - _BEST_ELEVATION_DEG) / _ELEVATION_SPREAD_DEG) ** 2))
        merits *= 1 + 0.3 * np.abs(np.sin(2 * azimuths))  # From a corner, two sides of a box show.
        self._merits = merits
        for view in candidate.close_ups:
            self._avoid(self._towards(view))

    def next_shot(self) -> StereoShot:
        """The first is from the side that the detector recognised, and later ones from other sides."""
        merits, taken = self._merits, len(self.candidate.close_ups)
        if not taken:
            merits = merits * np.exp(3 * self._directions @ self._towards(self.candidate.sightings[0].view))
        self._avoid(self._directions[best := merits.argmax()])
        pose = Pose.looking_at(self._eyes_m[best], self.candidate.centre_m)
        return StereoShot(pose, _BASELINE_SHARE * float(self._ranges_m[best]), downward=taken % 2 == 1)

    def _avoid(self, direction: Array) -> None:
        self._merits *= 1.01 - np.exp(1.5 * (self._directions @ direction - 1))

    def _towards(self, view: StereoView) -> Array:
        offset_m = view.pose.position - self.candidate.centre_m
        return offset_m / (np.linalg.norm(offset_m) + 1e-9)


def clarity(view: StereoView, candidate: StereoCandidate) -> float:
    """From 0 to 1: the share of the candidate's points that show again, less what stands in front."""
    box = view.box_of(candidate.points_m).reshape(2, 2)
    within = is_inside(view.pixels, box)
    pixels, depths_m = thinned(view.pixels[within], 1000), thinned(view.depths_m[within], 1000)
    points_m = view.lifted(pixels, depths_m)
    beyond_m = np.linalg.norm(points_m - points_m.clip(*candidate.box_m), axis=1)
    known_px, known_m = view.project(thinned(candidate.points_m, 100))
    on = beyond_m < _NEAR_SHARE * candidate.diagonal_m
    hiding = (beyond_m > _HIDING_SHARE * candidate.diagonal_m) & (depths_m < np.median(known_m))
    if not on.any():
        return 0.0
    shown = KDTree(pixels[on]).query(known_px)[0] < _NEAR_SHARE * math.dist(*box)
    return float(shown.mean() * on.sum() / (on.sum() + hiding.sum()))


def needs_close_up(candidate: StereoCandidate) -> bool:
    """Whether the photo that it was found in is too poor to label or outline it in."""
    found = candidate.sightings[0]
    return found.is_cut_off or found.span_share < _LEAST_SPAN_SHARE


def portrait(candidate: StereoCandidate) -> tuple[StereoView, Array]:
    """The view to show a network, and the candidate's box in it."""
    if not needs_close_up(candidate) or not candidate.close_ups:
        return candidate.sightings[0].view, candidate.sightings[0].box

    def merit(view: StereoView) -> float:
        framed = is_inside(view.project(candidate.points_m)[0], np.array([(0, 0), view.size_px])).mean()
        return clarity(view, candidate) * framed**3 * (_FIRST_ODDS if view is candidate.close_ups[0] else 1)

    view = max(candidate.close_ups, key=merit)
    box = view.box_of(candidate.points_m)
    return view, box + np.tile(box[2:] - box[:2], 2) * _BOX_MARGIN * np.array([-1, -1, 1, 1])
