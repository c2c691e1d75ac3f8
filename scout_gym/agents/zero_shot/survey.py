"""The first look round: many cheap stereo views, of which the detector is later shown only the best."""

import math
from collections.abc import Iterator

import cv2
import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from scout_gym.agents.planning.footprint import Footprint
from scout_gym.agents.zero_shot.stereo import StereoPilot, StereoView
from scout_gym.world.arrays import Array
from scout_gym.world.camera import START_HEIGHT_M, Pose

# All were chosen by hand on `val` and `hard-val` homes. Heights are above the start.
_BASELINE_M, _EYE_M, _RANGE_M = 0.12, 0.2, 6.0
_PITCHES_DEG = (-28, -28, -28, -28, -28, -28, 8, 8)  # Of the views from one place.
_FRUGAL_PITCHES_DEG = (-22,) * 5  # The same, when photos are counted.
_AREA_PER_PLACE_M2, _LEAST_PLACES, _MOST_PLACES = 3.0, 9, 24
_WALL_MARGIN_M, _BEYOND_RADIUS_M = 0.6, 0.8
_STOP_SHORT_M, _ELBOW_ROOM_M, _FAR_ENOUGH_M = 0.9, 0.45, 2.5  # For choosing where to walk.
_PATH_COST = 0.04  # A metre of walking is worth this much distance from the places already visited.
_VOXEL_M, _PLAN_CELL_M, _SOLID_M = 0.25, 0.05, 0.06  # Of content, of the floor plan, and of obstacles.
_BACKDROP_WORTH, _HIGH_WORTH, _HIGH_M = 0.1, 0.4, 2.0  # A voxel on a wall, and one that high above the floor.
_HALF_WORTH_M, _FIND_CHANCE = 2.4, 0.92  # The range that halves a view's chance to find what is in a voxel.
_RAYS_PER_VIEW, _LINE_STEPS = 300, 48
_UNSEEN_PER_M, _SOLID_PER_M = 12.0, 8.0  # A line of sight survives a metre with probability exp(-this).


class StereoSurvey:
    """Flies round the home, and turns the pilot's frame to its walls.

    Attributes:
        views: all that show something.
        floor_m: the floor's height.
        can_revisit: whether the camera can jump, and has photos to spare, so that it may take close-ups.
    """

    def __init__(self, pilot: StereoPilot, rng: np.random.Generator) -> None:
        self.views: list[StereoView] = []
        self._clouds_m: list[Array] = []
        self._pilot, self._rng = pilot, rng
        self._look_round()
        self._face_the_walls()
        everything_m = np.vstack([np.empty((0, 3)), *self._clouds_m])
        self.floor_m = floor_height_m(everything_m)
        voxels, counts = np.unique(_voxels(everything_m, _SOLID_M), return_counts=True)
        self._solid = np.append(voxels[counts > 1], np.iinfo(np.int64).max)
        self._draw_plan(everything_m)

    def best_views(self, count: int) -> list[StereoView]:
        """Those that together show most of what is neither floor nor wall, from near by."""
        rows, voxels, chances, worths = [], [], [], []
        for row, (view, cloud_m) in enumerate(zip(self.views, self._clouds_m, strict=True)):
            worth = np.where(_is_backdrop(cloud_m, view.pose), _BACKDROP_WORTH, 1.0)
            worth *= np.where(cloud_m[:, 2] > self.floor_m + _HIGH_M, _HIGH_WORTH, 1.0)
            raised = cloud_m[:, 2] > self.floor_m + _SOLID_M
            keys, first, points = np.unique(_voxels(cloud_m[raised], _VOXEL_M), True, return_counts=True)
            keys, first = keys[points > 1], first[points > 1]
            ranges_m = np.linalg.norm(cloud_m[raised][first] - view.pose.position, axis=1)
            rows += [row] * len(keys)
            voxels.append(keys)
            chances.append(_FIND_CHANCE / (1 + (ranges_m / _HALF_WORTH_M) ** 3))
            worths.append(worth[raised][first])
        if not rows:
            return self.views[:count]
        columns = np.unique(np.concatenate(voxels), return_inverse=True)[1]
        finds = sparse.csr_array((np.concatenate(chances), (rows, columns)))
        worth = np.bincount(columns, np.concatenate(worths)) / np.bincount(columns)
        chosen: list[int] = []
        for _ in range(min(count, finds.shape[0])):
            gains = finds @ worth
            gains[chosen] = -1
            chosen.append(int(gains.argmax()))
            worth *= 1 - finds[chosen[-1:]].toarray()[0]
        return [self.views[row] for row in chosen]

    def clear_chances(self, eyes_m: Array, box_m: Array) -> Array:
        """(E,) rough probabilities that nothing stands between each eye and a (2, 3) box."""
        spans_m = box_m.mean(axis=0) - eyes_m
        shares = np.arange(_LINE_STEPS)[:, None] / _LINE_STEPS
        steps_m = eyes_m[:, None] + shares * spans_m[:, None]
        outside = (steps_m < box_m[0] - _SOLID_M) | (steps_m > box_m[1] + _SOLID_M)
        columns, rows = np.moveaxis(self._plan_cells(steps_m), -1, 0)
        unseen = ~self._plan[rows, columns] & outside[..., :2].any(axis=-1)
        keys = _voxels(steps_m, _SOLID_M)
        solid = (self._solid[np.searchsorted(self._solid, keys)] == keys) & outside.any(axis=-1)
        opacity = (_UNSEEN_PER_M * unseen + _SOLID_PER_M * solid).mean(axis=1)
        return np.exp(-opacity * np.linalg.norm(spans_m, axis=1))

    def _look_round(self) -> None:
        pilot = self._pilot
        can_jump, photos_left = pilot.limits()
        self.can_revisit = can_jump and photos_left is None
        pitches_deg = _PITCHES_DEG if photos_left is None else _FRUGAL_PITCHES_DEG
        most = _MOST_PLACES if photos_left is None else math.ceil(photos_left / (2 * len(pitches_deg)))
        most = min(most, _MOST_PLACES)
        if can_jump:
            self._photograph([pose for p in self._spread(most) for pose in self._ring(p, pitches_deg)])
        else:
            for place_m in self._walk(most):
                self._photograph(self._ring(place_m, pitches_deg))

    def _ring(self, place_m: Array, pitches_deg: tuple[int, ...]) -> list[Pose]:
        """The views of each pitch are spread evenly round the compass."""
        spin_deg, (x, y) = self._rng.uniform(0, 360), place_m.tolist()
        return [
            Pose(x, y, _EYE_M, math.remainder(spin_deg + 360 * n / pitches_deg.count(pitch), 360), pitch)
            for n, pitch in enumerate(pitches_deg)
        ]

    def _photograph(self, poses: list[Pose]) -> None:
        for view in filter(None, self._pilot.pairs(poses, [_BASELINE_M] * len(poses))):
            cloud_m = view.rough_points_m()
            cloud_m = cloud_m[np.linalg.norm(cloud_m - view.pose.position, axis=1) < _RANGE_M]
            if len(cloud_m):
                self.views.append(view)
                self._clouds_m.append(cloud_m)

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
        return places_m

    def _walk(self, most: int) -> Iterator[Array]:
        """Goes to each next place along lines that photos have shown to be clear, and yields it."""
        routes_m: list[list[Array]] = [[np.zeros(2)]]  # From the start to each place.
        goals: list[tuple[Array, int]] = []  # With the place from which each was seen.
        tried_m = [np.zeros(2)]
        while len(routes_m) <= most:
            here_m, known = routes_m[-1][-1], len(self.views)
            yield here_m
            for cloud_m in self._clouds_m[known:]:
                offsets_m = self._rng.choice(cloud_m, _RAYS_PER_VIEW // 3)[:, :2] - here_m
                ranges_m = np.linalg.norm(offsets_m, axis=1, keepdims=True)
                ends_m = here_m + offsets_m * (1 - _STOP_SHORT_M / ranges_m.clip(_STOP_SHORT_M))
                goals += [(end_m, len(routes_m) - 1) for end_m in ends_m]
            if not goals or len(routes_m) == most:
                return
            ends_m, origins = np.array([goal[0] for goal in goals]), np.array([goal[1] for goal in goals])
            everything_m = np.vstack(self._clouds_m)
            level_m = everything_m[np.abs(everything_m[:, 2] - _EYE_M) < _STOP_SHORT_M, :2]
            cramped = KDTree(level_m).query(ends_m, k=[5])[0][:, 0] < _ELBOW_ROOM_M
            detours = [_between(routes_m[-1], route_m) for route_m in routes_m]
            paths_m = np.array([np.linalg.norm(np.diff(d, axis=0), axis=1).sum() for d in detours])
            novelty_m = KDTree(tried_m).query(ends_m)[0].clip(max=_FAR_ENOUGH_M)
            best = (novelty_m * np.where(cramped, 0.5, 1) - _PATH_COST * paths_m[origins]).argmax()
            arrived_m = self._pilot.travel([(*p, _EYE_M) for p in [*detours[origins[best]], ends_m[best]]])
            tried_m += [ends_m[best], arrived_m[:2]]
            routes_m.append([*routes_m[origins[best]], arrived_m[:2]])

    def _face_the_walls(self) -> None:
        """Scored boxes run along the world's axes, which no tool gives. Walls and most furniture do too."""
        if self._clouds_m:
            yaw_deg = wall_yaw_deg(np.vstack(self._clouds_m))
            self._pilot.turn_frame(yaw_deg)
            self._clouds_m = [Pose(0, 0, 0, yaw_deg, 0).to_camera(cloud_m) for cloud_m in self._clouds_m]
            for view in self.views:
                view.capture = view.capture._replace(pose=self._pilot.level_pose(view.capture.data["pose"]))

    def _draw_plan(self, everything_m: Array) -> None:
        """Marks the cells of the floor plan that lines of sight have crossed. Walls stay unmarked."""
        self._reach_m = np.abs(everything_m[:, :2]).max(initial=0) + _RANGE_M
        self._plan = np.zeros((math.ceil(2 * self._reach_m / _PLAN_CELL_M),) * 2, np.uint8)
        crossings = self._plan.copy()
        for view, cloud_m in zip(self.views, self._clouds_m, strict=True):
            eye_m = view.pose.position
            ends_m = eye_m + 0.96 * (self._rng.choice(cloud_m, _RAYS_PER_VIEW) - eye_m)
            lines = self._plan_cells(np.stack(np.broadcast_arrays(eye_m, ends_m), axis=1))
            crossings = cv2.add(crossings, cv2.polylines(self._plan.copy(), lines, False, 1))
        self._plan = crossings > 1  # One alone may come of a false match.

    def _plan_cells(self, points_m: Array) -> Array:
        return (
            ((points_m[..., :2] + self._reach_m) / _PLAN_CELL_M).astype(np.int32).clip(0, len(self._plan) - 1)
        )


def wall_yaw_deg(points_m: Array) -> float:
    """The direction, up to a quarter turn, along which the points fall into the fewest planes."""
    level_m = points_m[:: len(points_m) // 40_000 + 1, :2]

    def sharpness(yaw_deg: float) -> float:
        bins = (level_m @ Pose(0, 0, 0, yaw_deg, 0).camera_to_world[:2, :2] // _PLAN_CELL_M).astype(int)
        return sum(float((np.bincount(axis - axis.min()) ** 2).sum()) for axis in bins.T)

    coarse_deg = max(range(-45, 45), key=sharpness)
    return float(max(coarse_deg + np.linspace(-1, 1, 11), key=sharpness))


def floor_height_m(points_m: Array) -> float:
    """The lowest level that holds many points. With none below the camera, it is taken to be as usual."""
    heights_m = points_m[points_m[:, 2] < 0, 2]
    if not len(heights_m):
        return -START_HEIGHT_M
    levels, counts = np.unique(heights_m // _SOLID_M, return_counts=True)
    level_m = (levels[(counts > counts.max() / 4).argmax()] + 0.5) * _SOLID_M
    return float(np.median(heights_m[np.abs(heights_m - level_m) < _SOLID_M]))


def _is_backdrop(cloud_m: Array, pose: Pose) -> Array:
    """Whether each point is in the view's farthest plane along either of the walls' directions."""
    offsets_m = (cloud_m - pose.position)[:, :2] * np.sign(pose.axes()[0][:2])
    return (offsets_m > 0.97 * np.percentile(offsets_m, 95, axis=0) - _SOLID_M).any(axis=1)


def _voxels(points_m: Array, side_m: float) -> Array:
    return (points_m // side_m).astype(np.int64) @ (1 << 40, 1 << 20, 1)


def _between(route_m: list[Array], other_m: list[Array]) -> list[Array]:
    """The way from the end of one route to the end of another, by the last place that they share."""
    shared = sum(a is b for a, b in zip(route_m, other_m, strict=False))
    return [*reversed(route_m[shared - 1 :]), *other_m[shared:]]
