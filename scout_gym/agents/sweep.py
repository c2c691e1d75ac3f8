"""The `sweep` baseline: look round with a planner, detect, map, triangulate and submit."""

import itertools
from collections import deque
from collections.abc import Iterator

import numpy as np

from scout_gym.agents.planning.footprint import Footprint
from scout_gym.agents.planning.search import SearchSettings, ViewSearch
from scout_gym.mapping import Detector, Estimates, Mapper, MaskDetector, Submitter
from scout_gym.mapping.detection import EXACT_NOISE_PX
from scout_gym.mapping.pilot import Pilot
from scout_gym.mapping.submission import finish
from scout_gym.task.access import Tools, Truth
from scout_gym.world.arrays import Array
from scout_gym.world.camera import Pose

# All were chosen by hand on `train` homes. Heights are above the start, and worth is in units of IoU.
_SEARCH = SearchSettings(
    eyes=40, eye_heights_m=(-0.9, 0.85), wall_margin_m=0.2, yaw_step_deg=20,
    pitches_deg=(-60, -40, -22, -5, 20), frame_share=0.92, points_per_eye=80, least_worth=0.01,
    precision=np.float32, clear_prior=0.6, alike_sharpness=6, repeat_sharpness=60,
)  # fmt: skip
_CAPTURES_PER_TURN = 3  # Between two plans.
_SPOTS = 200  # Random points that stand for unsearched space.
_BEYOND_RADIUS_M = 0.5  # How far past the target radius they may lie.
_SPOT_HEIGHTS_M = (-1.35, -1.0, -0.65, -0.6, -0.3, 0.1, 0.7)  # Where objects tend to be.
_FIND_CHANCE, _FIND_WORTH = 0.75, 0.6  # That a clear view finds an object, and what finding it is worth.
_STILL_MISSING = 0.5  # How far an object that was seen once counts as missing.
_CLEARANCE_M = 0.15  # How far an eye keeps from a known box.
_LEAST_RANGE_M = 0.4  # A nearer face cannot be measured.
_SLANT_ERROR, _LEAST_SLANT = 0.3, 0.03  # A face's error for each metre of depth and unit of slant.
_HALF_LOSS_ERROR = 0.3  # A face that is off by this share of the box's size loses half of its worth.
_FACE_WORTH = 0.3  # The IoU that hangs on one face.
# For a user's building of several storeys. Chosen by hand, so that no home of one storey sets the search off.
_STOREY_M = 2.8
_ON_STOREY_M = (-1.55, 1.25)  # From just under its floor to its ceiling, by the height of its eyes.
_STALLED_CAPTURES, _MANY_MISSING = 24, 0.25  # So many photos found nothing new, with this share not found.
_FACES = np.concatenate([-np.eye(3), np.eye(3)])


class SweepAgent:
    """Privileged only in its detector, which reads categories and outlines from instance masks."""

    privileged = True
    captures = 100

    def run(self, tools: Tools, seed: int, truth: Truth) -> None:
        # With a detector that misses nothing, objects that stay missing must be somewhere else.
        _sweep(tools, MaskDetector(truth), seed, self.captures, EXACT_NOISE_PX, other_storeys=True)


def sweep(tools: Tools, detector: Detector, seed: int, captures: int = 100, noise_px: float = 0.5) -> Mapper:
    """Play a whole episode through `tools`, looking round with any `detector`, and return the map.

    `seed` seeds the choice of views, `captures` is the budget of photos, and `noise_px` is the detector's
    usual error at an edge.
    """
    return _sweep(tools, detector, seed, captures, noise_px, other_storeys=False)


def _sweep(
    tools: Tools, detector: Detector, seed: int, captures: int, noise_px: float, other_storeys: bool
) -> Mapper:
    pilot, rng = Pilot(tools), np.random.default_rng(seed)
    mapper, start = Mapper(pilot.listing, pilot.intrinsics, pilot.up, noise_px), pilot.start()
    mapper.add(start.data, detector(start.data["frame"], start.image))
    footprint = Footprint(mapper.radius_m)
    captures -= len(footprint.survey(pilot, captures))

    def missing() -> int:
        return int((mapper.estimates().views == 0).sum())

    def finds_more(views: list[Pose]) -> bool:
        nonlocal captures
        before, views = missing(), views[:captures]
        captures -= len(views)
        for capture in pilot.photograph(views) if views else ():
            mapper.add(capture.data, detector(capture.data["frame"], capture.image))
        return missing() < before

    def storeys_m(step_m: float) -> Iterator[float]:
        """The heights of the next storeys up or down, for as long as a look round finds something new."""
        x_m, y_m = footprint.points_m[footprint.indoors].mean(axis=0).tolist()
        for z_m in itertools.count(step_m, step_m):
            if not finds_more([Pose(x_m, y_m, z_m, yaw, -20) for yaw in range(0, 360, 60)]):
                return
            yield z_m

    planners, fruitless = deque([SweepPlanner(pilot, footprint, mapper, rng)]), 0
    while captures > 0 and planners:
        planner = planners.popleft()
        if views := planner.next_views(min(captures, _CAPTURES_PER_TURN)):
            fruitless = 0 if finds_more(views) else fruitless + len(views)
            planners.append(planner)
        is_stalled = not views or fruitless >= _STALLED_CAPTURES
        if other_storeys and is_stalled and missing() >= _MANY_MISSING * len(mapper.ids):
            other_storeys = False
            if heights_m := [*storeys_m(_STOREY_M), *storeys_m(-_STOREY_M)]:
                planners = deque(SweepPlanner(pilot, footprint, mapper, rng, z) for z in (*heights_m, 0.0))
    finish(tools, mapper, Submitter(mapper))
    return mapper


class SweepPlanner:
    """Weighs finding what is missing against fixing the faces of what is found.

    With `storey_m`, it keeps to the storey whose eye level is that far above the start.
    """

    def __init__(
        self,
        pilot: Pilot,
        footprint: Footprint,
        mapper: Mapper,
        rng: np.random.Generator,
        storey_m: float | None = None,
    ) -> None:
        self._pilot, self._mapper, self._poses = pilot, mapper, list[Pose]()
        self._heights_m = (-np.inf, np.inf) if storey_m is None else np.add(_ON_STOREY_M, storey_m)
        lift_m, (low_m, high_m) = storey_m or 0.0, _SEARCH.eye_heights_m
        settings = _SEARCH._replace(eye_heights_m=(low_m + lift_m, high_m + lift_m))
        self._search = ViewSearch(settings, footprint, pilot.lens, rng)
        level_m = rng.choice(footprint.points_m[footprint.indoors], _SPOTS)
        spots_m = np.column_stack([level_m, rng.choice(_SPOT_HEIGHTS_M, _SPOTS) + lift_m])
        self._spots_m = spots_m[np.linalg.norm(level_m, axis=1) <= mapper.radius_m + _BEYOND_RADIUS_M]

    def next_views(self, count: int) -> list[Pose]:
        """Fewer than `count` once no view promises anything."""
        mapper, search, poses = self._mapper, self._search, self._poses
        poses += [self._pilot.level_pose(capture["pose"]) for capture in mapper.captures[len(poses) :]]
        past_m, estimates = np.array([pose[:3] for pose in poses]), mapper.estimates(refine=True)
        found = np.flatnonzero(estimates.views)
        centres_m = estimates.centres_m[found] @ self._pilot.level_to_task
        here = self._is_on_storey(centres_m)
        found, centres_m, looked = found[here], centres_m[here], self._is_on_storey(past_m)[:, None]
        shown = np.zeros((len(poses), len(found)), bool)
        for column, entity in enumerate(found.tolist()):
            shown[mapper.frames_of(entity), column] = True
        missed = search.framed(poses, centres_m) & ~shown & looked
        frames, columns = np.nonzero((shown | missed) & (estimates.views[found] > 1))
        search.walls.learn(past_m[frames], centres_m[columns], shown[frames, columns])

        axes = self._pilot.level_to_task.T @ estimates.axes
        reach_m = estimates.sizes_m[found] / 2 + _CLEARANCE_M
        eyes_m = search.draw_eyes(lambda e: (np.abs((e[:, None] - centres_m) @ axes) < reach_m).all(2).any(1))
        searched = (search.framed(poses, self._spots_m) & looked) * self._find_chances(past_m)
        unsearched = (1 - searched).prod(axis=0)
        missing = (estimates.views == 0).sum() + _STILL_MISSING * (estimates.views == 1).sum()
        finding = self._find_chances(eyes_m) * unsearched / max(unsearched.sum(), 1e-9)
        finding *= _FIND_WORTH * missing
        faces_m, fixing = self._fixing_worth(estimates, found, eyes_m @ axes)
        odds = search.walls.chances(eyes_m, centres_m)
        odds *= search.direction_odds(eyes_m, centres_m, past_m, shown, missed)
        points_m = np.vstack([self._spots_m, (faces_m @ axes.T).reshape(-1, 3)])
        worth = np.hstack([finding, (fixing * odds[..., None]).reshape(len(eyes_m), -1)])
        return search.best_views(eyes_m, points_m, worth, count, _spend)

    def _is_on_storey(self, points_m: Array) -> Array:
        return (self._heights_m[0] <= points_m[:, 2]) & (points_m[:, 2] < self._heights_m[1])

    def _find_chances(self, eyes_m: Array) -> Array:
        return _FIND_CHANCE * self._search.walls.chances(eyes_m, self._spots_m)

    def _fixing_worth(self, estimates: Estimates, found: Array, eyes_m: Array) -> tuple[Array, Array]:
        """The (N, 6, 3) middles of the boxes' faces, and the (E, N, 6) IoU that a sight of each would win.

        Positions are along the boxes' axes. A face is measured best from near by and from within its own
        plane, where it edges the outline. Its slant is the sine of the angle between that plane and the ray.
        """
        sizes_m, sigmas_m = estimates.sizes_m[found], estimates.face_sigmas_m[found].reshape(-1, 6)
        faces_m = (estimates.centres_m[found] @ estimates.axes)[:, None] + _FACES * sizes_m[:, None] / 2
        offsets_m = faces_m - eyes_m[:, None, None]
        distances_m = np.linalg.norm(offsets_m, axis=-1) + 1e-6
        slants = np.abs((offsets_m * _FACES).sum(axis=-1)) / distances_m
        depths_m = (np.abs(offsets_m) * (1 - np.abs(_FACES)) * sizes_m[:, None]).sum(axis=-1) / distances_m
        blur_m = EXACT_NOISE_PX * distances_m / self._pilot.lens.focal_px
        misfit_m = _SLANT_ERROR * (slants + _LEAST_SLANT) * depths_m
        errors_m = np.hypot(np.hypot(blur_m, misfit_m), sigmas_m * slants**2) / np.sqrt(1.001 - slants**2)
        after_m = sigmas_m * errors_m / np.hypot(sigmas_m, errors_m)  # The two measurements together.
        half_loss_m = _HALF_LOSS_ERROR * np.tile(sizes_m, 2)
        gains = sigmas_m / (sigmas_m + half_loss_m) - after_m / (after_m + half_loss_m)
        return faces_m, _FACE_WORTH * gains * (distances_m > _LEAST_RANGE_M)


def _spend(worth: Array, eye: int, covered: Array) -> None:
    worth[:, covered] *= 1 - _FIND_CHANCE
    worth[eye, covered] = 0
