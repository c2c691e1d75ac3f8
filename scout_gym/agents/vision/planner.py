"""Where to look next: at space not yet seen from near by, and again at whatever is doubtful."""

from functools import partial

import numpy as np

from scout_gym.agents.planning.footprint import Footprint
from scout_gym.agents.planning.search import SearchSettings, ViewSearch
from scout_gym.agents.vision.candidates import Candidate
from scout_gym.agents.vision.model_map import ModelMap
from scout_gym.world.arrays import Array
from scout_gym.world.camera import Pose

# All were chosen by hand on `train` and `val` homes. Heights are above the start.
_SEARCH = SearchSettings(
    eyes=80, eye_heights_m=(-0.6, 0.8), wall_margin_m=0.4, yaw_step_deg=24, pitches_deg=(-50, -33, -16, 8),
    frame_share=0.85, points_per_eye=70, least_worth=-np.inf, precision=np.float64, clear_prior=0.5,
    alike_sharpness=3, repeat_sharpness=20,
)  # fmt: skip
_PROGRESS, _SEARCH_SHARE = (0.3, 0.6, 0.9), (1.0, 0.4, 0.1)  # The share of views that only search, over time.
_ASIDE_WORTH = 0.05  # What searching counts for in the other views.
_SPOTS, _SPOT_MARGIN_M = 400, 0.2  # Random points stand for unsearched space, this far within the footprint.
_SPOT_HEIGHTS_M = (-1.3, -1.0, -0.9, -0.65, -0.6, -0.55, -0.3, 0.1, 0.7)  # Where objects tend to be.
_RIM_M, _RIM_ODDS = 0.8, 2.0  # Extra odds near the outer walls, since most things stand along walls.
_FRONT_ROOM_M = 1.2  # A spot needs so much room on the side that it is seen from.
_FIND_CHANCE, _FIND_RANGE_M = 0.65, 3.0  # That a clear view finds an object, and the range that halves it.
_CLEAR_DIAGONALS, _CLEARANCE_M = 0.4, 0.15  # An eye keeps the sum of these from an object's centre.
_SAME_PLACE_M = 0.5  # Eyes this close would take the same photo.
_SMALL_RAD, _LARGE_RAD = 0.09, 1.0  # The apparent sizes at which clarity is halved.
_SHOWN_FIT = 0.2  # A sighting that fits better shows that its line is clear.
_MISSED_CLARITY = 0.3  # A miss at more clarity than this shows that its line is blocked.
_LOCATED_FITS = 1.2  # A candidate whose fits add up to less says nothing of walls.
_FIT_SETTLES, _TRY_SETTLES = 1.2, 0.3  # The evidence in a perfect sighting, and in any clear look.
_LEAST_DOUBT = 0.01  # Doubt is this plus exp(-evidence).
_CHOSEN_GAIN, _SPARE_GAIN = 4, 3  # A candidate's stake is its votes times this, up to 1.
_SPARE_WORTH = 0.4  # The most that a runner-up's stake can be.
_SURE_VOTES = 3  # Once the chosen have so many votes, their runners-up hardly matter.


class VisionPlanner:
    def __init__(self, model_map: ModelMap, footprint: Footprint, rng: np.random.Generator) -> None:
        self._map, self._search = model_map, ViewSearch(_SEARCH, footprint, model_map.lens, rng)
        self._spots_m, self._fronts = _draw_spots(footprint, rng)

    def next_views(self, count: int, progress: float) -> list[Pose]:
        """`progress` runs from 0 to 1. Searching has views of its own, or doubts would take them all."""
        search, poses = self._search, [photo.pose for photo in self._map.photos]
        chosen, spare = self._map.shortlist()
        candidates, stakes = _stakes(chosen, spare)
        past_m = np.array([pose[:3] for pose in poses])
        centres_m = np.array([c.centre_m for c in candidates]).reshape(-1, 3)
        diagonals_m = np.array([c.diagonal_m for c in candidates])
        fits = np.zeros((len(poses), len(candidates)))
        for column, candidate in enumerate(candidates):
            fits[candidate.frames, column] = candidate.fits
        clarity = _clarity(past_m, centres_m, diagonals_m)
        missed = search.framed(poses, centres_m) & (fits == 0) & (clarity > _MISSED_CLARITY)
        frames, columns = np.nonzero(((fits > _SHOWN_FIT) | missed) & (fits.sum(axis=0) > _LOCATED_FITS))
        search.walls.learn(past_m[frames], centres_m[columns], ~missed[frames, columns])

        reach_m = _CLEAR_DIAGONALS * diagonals_m[: len(chosen)] + _CLEARANCE_M
        eyes_m = search.draw_eyes(lambda e: (_distances_m(e, centres_m[: len(chosen)]) < reach_m).any(axis=1))
        unsearched = (1 - search.framed(poses, self._spots_m) * self._find_chances(past_m)).prod(axis=0)
        finding = self._find_chances(eyes_m) * unsearched**2
        evidence = (_FIT_SETTLES * fits + _TRY_SETTLES * (missed | (fits > 0))) * clarity
        doubts = _LEAST_DOUBT + np.exp(-evidence.sum(axis=0))
        legible = search.walls.chances(eyes_m, centres_m) * _clarity(eyes_m, centres_m, diagonals_m)
        odds = search.direction_odds(eyes_m, centres_m, past_m, fits, missed)
        revisiting = legible * (odds * stakes) * doubts

        searches = round(count * np.interp(progress, _PROGRESS, _SEARCH_SHARE))
        points_m, spend = np.vstack([self._spots_m, centres_m]), partial(_spend, eyes_m)
        views = search.best_views(eyes_m, self._spots_m, finding, searches, spend)
        worth = np.hstack([_ASIDE_WORTH * finding, revisiting])  # After those views have spent theirs.
        return views + search.best_views(eyes_m, points_m, worth, count - searches, spend)

    def _find_chances(self, eyes_m: Array) -> Array:
        offsets_m = eyes_m[:, None] - self._spots_m
        in_front = (offsets_m[..., :2] * self._fronts).sum(axis=-1).clip(0, 1)
        near = in_front / (1 + ((offsets_m**2).sum(axis=-1) / _FIND_RANGE_M**2) ** 2)
        return _FIND_CHANCE * near * self._search.walls.chances(eyes_m, self._spots_m)


def _stakes(chosen: list[Candidate], spare: list[Candidate]) -> tuple[list[Candidate], list[float]]:
    """The candidates that deserve another look, the chosen first, and how much hangs on each."""
    stakes, explained = [], set[int]()
    for candidate in chosen:  # One that lives on another's sightings is probably no second object.
        own = np.average([ray not in explained for ray in candidate.rays.tolist()], weights=candidate.votes)
        stakes.append(own**2 * min(_CHOSEN_GAIN * candidate.votes.sum(), 1))
        explained.update(candidate.rays.tolist())
    weakest = {c.category: c.votes.sum() for c in sorted(chosen, key=lambda c: -c.votes.sum())}
    spare = [c for c in spare if c.rays[c.votes.argmax()] not in explained]
    for candidate in spare:
        opening = 1.1 - min(weakest.get(candidate.category, 0), _SURE_VOTES) / _SURE_VOTES
        stakes.append(_SPARE_WORTH * min(_SPARE_GAIN * candidate.votes.sum(), 1) * opening)
    return chosen + spare, stakes


def _spend(eyes_m: Array, worth: Array, eye: int, covered: Array) -> None:
    """A point loses worth as far as this view of it is the best one, and loses all from near by."""
    worth[:, covered] *= 1 - _FIND_CHANCE * worth[eye, covered] / (worth[:, covered].max(axis=0) + 1e-9)
    worth[np.ix_(np.linalg.norm(eyes_m - eyes_m[eye], axis=1) < _SAME_PLACE_M, covered)] = 0


def _distances_m(eyes_m: Array, centres_m: Array) -> Array:
    return np.linalg.norm(eyes_m[:, None] - centres_m, axis=-1)


def _clarity(eyes_m: Array, centres_m: Array, diagonals_m: Array) -> Array:
    """(E, N) near 1 where an object would be large enough to tell, and still fit in the frame."""
    angles = diagonals_m / (_distances_m(eyes_m, centres_m) + 1e-6)
    return 1 / (1 + (_SMALL_RAD / angles) ** 3) / (1 + (angles / _LARGE_RAD) ** 6)


def _draw_spots(footprint: Footprint, rng: np.random.Generator) -> tuple[Array, Array]:
    """(N, 3) places to search, and the (N, 2) side to see each from, as it may have its back to a wall."""
    rim = footprint.indoors & ~footprint.inner(_RIM_M)
    odds = (footprint.inner(_SPOT_MARGIN_M) * (1.0 + _RIM_ODDS * rim)).ravel()
    level_m = rng.choice(footprint.points_m.reshape(-1, 2), 2 * _SPOTS, p=odds / odds.sum())
    fronts = rng.choice([(1, 0), (0, 1), (-1, 0), (0, -1)], 2 * _SPOTS)
    roomy = footprint.indoors.ravel()[footprint.cells(level_m + _FRONT_ROOM_M * fronts)]
    kept = np.argsort(~roomy, kind="stable")[:_SPOTS]
    return np.column_stack([level_m[kept], rng.choice(_SPOT_HEIGHTS_M, _SPOTS)]), fronts[kept]
