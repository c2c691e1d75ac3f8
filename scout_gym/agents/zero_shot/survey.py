"""The first look round: a ring of stereo views from each of many places, which costs no network's time."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree

from scout_gym.agents.planning.footprint import Footprint
from scout_gym.agents.zero_shot.stereo import StereoPilot, StereoShot, StereoView
from scout_gym.world.arrays import Array
from scout_gym.world.camera import Pose

# All were chosen by hand on `val` and `hard-val` homes. Heights are above the start.
_BASELINE_M, _WALKING_EYE_M = 0.12, 0.2
# A ring is a height and the pitches of its views. A camera that can jump takes the first two by turns.
_RINGS = (0.45, (-34,) * 6), (-0.15, (-16,) * 5 + (18,) * 3)
_WALKING_RING, _FRUGAL_RING = (_WALKING_EYE_M, (-28,) * 6 + (8,) * 2), (_WALKING_EYE_M, (-22,) * 5)
_AREA_PER_PLACE_M2, _LEAST_PLACES, _MOST_PLACES, _MOST_WALKED_TO = 2.2, 12, 32, 24
_WALL_MARGIN_M, _BEYOND_RADIUS_M = 0.6, 0.8
_STOP_SHORT_M, _ELBOW_ROOM_M, _FAR_ENOUGH_M, _RANGE_M = 0.9, 0.45, 2.5, 6.0  # For choosing where to walk.
_GOALS_PER_VIEW, _THINNING = 100, 4
_PATH_COST = 0.04  # A metre of walking is worth this much distance from the places already visited.


class StereoSurvey:
    """Flies round the home.

    Attributes:
        views: all that show something.
        can_revisit: whether the camera can jump, and has photos to spare, so that it may take close-ups.
    """

    def __init__(self, pilot: StereoPilot, rng: np.random.Generator) -> None:
        self.views: list[StereoView] = []
        self._pilot, self._rng = pilot, rng
        can_jump, photos_left = pilot.limits()
        self.can_revisit = can_jump and photos_left is None
        most = _MOST_PLACES if can_jump else _MOST_WALKED_TO
        ring = _WALKING_RING if photos_left is None else _FRUGAL_RING
        if photos_left is not None:
            most = min(math.ceil(photos_left / (2 * len(ring[1]))), most)
        if can_jump:
            rings = _RINGS if self.can_revisit else (ring,)
            places_m = enumerate(self._spread(most))
            self._take(
                [shot for n, place_m in places_m for shot in self._ring(place_m, *rings[n % len(rings)])]
            )
        else:
            for place_m in self._walk(most):
                self._take(self._ring(place_m, *ring))

    def _ring(self, place_m: Array, eye_m: float, pitches_deg: tuple[int, ...]) -> list[StereoShot]:
        """The views of each pitch are spread evenly round the compass.

        A step sideways gives no depth on level edges, so every other pair steps down, if there are many.
        """
        spin_deg, (x, y), shots = self._rng.uniform(0, 360), place_m.tolist(), []
        for n, pitch_deg in enumerate(pitches_deg):
            yaw_deg = math.remainder(spin_deg + 360 * n / pitches_deg.count(pitch_deg), 360)
            downward = self.can_revisit and n % 2 == 1
            shots.append(StereoShot(Pose(x, y, eye_m, yaw_deg, pitch_deg), _BASELINE_M, downward))
        return shots

    def _take(self, shots: list[StereoShot]) -> None:
        self.views += [view for view in self._pilot.pairs(shots) if view and len(view.pixels)]

    def _spread(self, most: int) -> Array:
        """(N, 2) places that share the footprint evenly, by Lloyd's algorithm."""
        radius_m = self._pilot.listing["target_radius_m"]
        footprint = Footprint(radius_m)
        footprint.survey(self._pilot, 2 * most)
        footprint.indoors &= np.linalg.norm(footprint.points_m, axis=-1) < radius_m + _BEYOND_RADIUS_M
        count = footprint.indoors.sum() * footprint.cell_m**2 / _AREA_PER_PLACE_M2
        cells_m = footprint.points_m[footprint.inner(_WALL_MARGIN_M)]
        places_m = np.zeros((1, 2))
        while len(places_m) < min(max(count, _LEAST_PLACES), most):
            places_m = np.vstack([places_m, cells_m[KDTree(places_m).query(cells_m)[0].argmax()]])
        for _ in range(2):
            owners = KDTree(places_m).query(cells_m)[1]
            places_m = np.array([cells_m[owners == n].mean(axis=0) for n in np.unique(owners)])
        return places_m[np.lexsort(places_m.T)]

    def _walk(self, most: int) -> Iterator[Array]:
        """Goes to each next place along lines that photos have shown to be clear, and yields it."""
        routes_m: list[list[Array]] = [[np.zeros(2)]]  # From the start to each place.
        goals: list[tuple[Array, int]] = []  # With the place from which each was seen.
        tried_m, everything_m = [np.zeros(2)], np.empty((0, 3))
        while len(routes_m) <= most:
            here_m, known = routes_m[-1][-1], len(self.views)
            yield here_m
            for view in self.views[known:]:
                if not len(cloud_m := view.points_m[view.depths_m < _RANGE_M][::_THINNING]):
                    continue
                everything_m = np.vstack([everything_m, cloud_m])
                offsets_m = self._rng.choice(cloud_m, _GOALS_PER_VIEW)[:, :2] - here_m
                ranges_m = np.linalg.norm(offsets_m, axis=1, keepdims=True)
                ends_m = here_m + offsets_m * (1 - _STOP_SHORT_M / ranges_m.clip(_STOP_SHORT_M))
                goals += [(end_m, len(routes_m) - 1) for end_m in ends_m]
            if not goals or len(routes_m) == most:
                return
            ends_m, origins = np.array([goal[0] for goal in goals]), np.array([goal[1] for goal in goals])
            level_m = everything_m[np.abs(everything_m[:, 2] - _WALKING_EYE_M) < _STOP_SHORT_M, :2]
            cramped = KDTree(level_m).query(ends_m, k=[5])[0][:, 0] < _ELBOW_ROOM_M
            detours = [_between(routes_m[-1], route_m) for route_m in routes_m]
            paths_m = np.array([np.linalg.norm(np.diff(d, axis=0), axis=1).sum() for d in detours])
            novelty_m = KDTree(tried_m).query(ends_m)[0].clip(max=_FAR_ENOUGH_M)
            best = (novelty_m * np.where(cramped, 0.5, 1) - _PATH_COST * paths_m[origins]).argmax()
            way_m = [*detours[origins[best]], ends_m[best]]
            arrived_m = self._pilot.travel([(*point_m, _WALKING_EYE_M) for point_m in way_m])
            tried_m += [ends_m[best], arrived_m[:2]]
            routes_m.append([*routes_m[origins[best]], arrived_m[:2]])


def _between(route_m: list[Array], other_m: list[Array]) -> list[Array]:
    """The way from the end of one route to the end of another, by the last place that they share."""
    shared = sum(a is b for a, b in zip(route_m, other_m, strict=False))
    return [*reversed(route_m[shared - 1 :]), *other_m[shared:]]
