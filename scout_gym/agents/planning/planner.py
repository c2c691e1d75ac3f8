"""The next best view: of many drawn at random, the one that is expected to add most to the score."""

import numpy as np

from scout_gym.agents.planning.footprint import Footprint
from scout_gym.agents.planning.sightlines import Sightlines
from scout_gym.mapping import Estimates, Mapper
from scout_gym.mapping.pilot import Pilot
from scout_gym.world.arrays import Array
from scout_gym.world.camera import Pose

_EYES = 40
_EYE_HEIGHTS_M = (-0.9, 0.85)  # From the start's, like every height here.
_WALL_MARGIN_M = 0.2
_YAWS_DEG, _PITCHES_DEG = range(0, 360, 20), (-60, -40, -22, -5, 20)
_SEARCH_SPOTS = 200
_SEARCH_HEIGHTS_M = (-1.35, -1.0, -0.65, -0.6, -0.3, 0.1, 0.7)
_FIND_CHANCE = 0.75
_FIND_WORTH = 0.6
_SLANT_ERROR = 0.3
_FRAME_SHARE = 0.92
_POINTS_PER_EYE = 80
_LEAST_WORTH = 0.01
_FACES = np.concatenate([-np.eye(3), np.eye(3)])


class Planner:
    """Weighs finding what is missing against fixing the faces of what is found. Works in the level frame."""

    def __init__(self, pilot: Pilot, footprint: Footprint, mapper: Mapper, rng: np.random.Generator) -> None:
        self._pilot, self._mapper, self._rng = pilot, mapper, rng
        self._sightlines = Sightlines(footprint)
        self._standing_m, self._cell_m = footprint.points_m[footprint.inner(_WALL_MARGIN_M)], footprint.cell_m
        indoors_m = footprint.points_m[footprint.indoors]
        spots_m = np.column_stack(
            [rng.choice(indoors_m, _SEARCH_SPOTS), rng.choice(_SEARCH_HEIGHTS_M, _SEARCH_SPOTS)]
        )
        self._spots_m = spots_m[np.linalg.norm(spots_m[:, :2], axis=1) <= mapper.radius_m + 0.5]
        lens = pilot.intrinsics
        self._focal_px = lens["fx"]
        self._half_view = _FRAME_SHARE * np.array([lens["width"], lens["height"]]) / (2 * lens["fx"])
        self._poses: list[Pose] = []

    def next_views(self, count: int) -> list[Pose]:
        mapper = self._mapper
        self._poses += [
            self._pilot.level_pose(capture["pose"]) for capture in mapper.captures[len(self._poses) :]
        ]
        past_m, past_axes = np.array([p[:3] for p in self._poses]), np.array([p.axes() for p in self._poses])
        estimates = mapper.estimates(refine=True)
        found = np.flatnonzero(estimates.views)
        centres_m = estimates.centres_m[found] @ self._pilot.level_to_task
        shown = np.zeros((len(past_m), len(found)), bool)
        for column, entity in enumerate(found.tolist()):
            shown[mapper.frames_of(entity), column] = True
        missed = self._in_frame(past_axes, centres_m - past_m[:, None]) & ~shown
        frames, columns = np.nonzero((shown | missed) & (estimates.views[found] > 1))
        self._sightlines.learn(past_m[frames], centres_m[columns], shown[frames, columns])

        eyes_m = self._draw_eyes(centres_m, estimates.sizes_m[found])
        looked = self._in_frame(past_axes, self._spots_m - past_m[:, None]) * self._find_chances(past_m)
        unsearched = (1 - looked).prod(axis=0)
        search = self._find_chances(eyes_m) * unsearched / max(unsearched.sum(), 1e-9)
        search *= _FIND_WORTH * (len(mapper.ids) - len(found) + 0.5 * (estimates.views == 1).sum())
        faces_m, fixing = self._fixing_worth(estimates, found, eyes_m)
        odds = self._sightlines.chances(eyes_m, centres_m) * _outlook(
            eyes_m, centres_m, past_m, shown, missed
        )
        worth = np.hstack([search, (fixing * odds[..., None]).reshape(len(eyes_m), -1)])
        return self._best(eyes_m, np.vstack([self._spots_m, faces_m.reshape(-1, 3)]), worth, count)

    def _draw_eyes(self, centres_m: Array, sizes_m: Array) -> Array:
        """Places indoors, and outside the objects that are known."""
        rng, count = self._rng, 2 * _EYES
        level_m = rng.choice(self._standing_m, count) + rng.uniform(-0.5, 0.5, (count, 2)) * self._cell_m
        eyes_m = np.column_stack([level_m, rng.uniform(*_EYE_HEIGHTS_M, count)])
        axes = self._pilot.level_to_task.T @ self._mapper.estimates().axes
        buried = (np.abs((eyes_m[:, None] - centres_m) @ axes) < sizes_m / 2 + 0.15).all(axis=2).any(axis=1)
        return eyes_m[np.argsort(buried, kind="stable")[:_EYES]]

    def _find_chances(self, eyes_m: Array) -> Array:
        return _FIND_CHANCE * self._sightlines.chances(eyes_m, self._spots_m)

    def _fixing_worth(self, estimates: Estimates, found: Array, eyes_m: Array) -> tuple[Array, Array]:
        """The (N, 6, 3) middles of the boxes' faces, and the (E, N, 6) IoU that a sight of each would win.

        A face is measured best from near by and from within its own plane, where it edges the outline.
        """
        axes = self._pilot.level_to_task.T @ estimates.axes
        sizes_m, sigmas_m = estimates.sizes_m[found], estimates.face_sigmas_m[found].reshape(-1, 6)
        faces_m = (estimates.centres_m[found] @ estimates.axes)[:, None] + _FACES * sizes_m[:, None] / 2
        offsets_m = faces_m - (eyes_m @ axes)[:, None, None]
        distances_m = np.linalg.norm(offsets_m, axis=-1) + 1e-6
        slants = np.abs((offsets_m * _FACES).sum(axis=-1)) / distances_m
        depths_m = (np.abs(offsets_m) * (1 - np.abs(_FACES)) * sizes_m[:, None]).sum(axis=-1) / distances_m
        errors_m = np.hypot(0.5 * distances_m / self._focal_px, _SLANT_ERROR * (slants + 0.03) * depths_m)
        errors_m = np.hypot(errors_m, sigmas_m * slants**2) / np.sqrt(1.001 - slants**2)
        after_m = sigmas_m * errors_m / np.hypot(sigmas_m, errors_m)
        scales_m = np.tile(sizes_m, 2)
        gains = sigmas_m / (sigmas_m + 0.3 * scales_m) - after_m / (after_m + 0.3 * scales_m)
        return faces_m @ axes.T, 0.3 * gains * (distances_m > 0.4)

    def _best(self, eyes_m: Array, points_m: Array, worth: Array, count: int) -> list[Pose]:
        spin_deg = int(self._rng.integers(_YAWS_DEG[1]))
        facings = [Pose(0, 0, 0, yaw + spin_deg, pitch) for yaw in _YAWS_DEG for pitch in _PITCHES_DEG]
        axes = np.array([facing.axes() for facing in facings], np.float32)
        # From any one place, most points are worth next to nothing.
        chosen = np.argsort(-worth, axis=1, kind="stable")[:, :_POINTS_PER_EYE]
        offsets_m = (points_m[chosen] - eyes_m[:, None]).astype(np.float32)
        framed = self._in_frame(axes, offsets_m[:, None]).astype(np.float32)
        views = []
        for _ in range(count):
            totals = (framed @ np.take_along_axis(worth, chosen, axis=1).astype(np.float32)[..., None])[
                ..., 0
            ]
            if totals.max() < _LEAST_WORTH:
                break
            eye, facing = np.unravel_index(totals.argmax(), totals.shape)
            views.append(Pose._make([*eyes_m[eye].tolist(), *facings[facing][3:]]))
            covered = self._in_frame(axes[facing], points_m - eyes_m[eye])
            worth[:, covered] *= 1 - _FIND_CHANCE
            worth[eye, covered] = 0
        return views

    def _in_frame(self, axes: Array, offsets_m: Array) -> Array:
        """Whether (..., P, 3) points, relative to cameras with (..., 3, 3) axes, are in their frames."""
        ahead, left, up = np.moveaxis(axes @ np.swapaxes(offsets_m, -1, -2), -2, 0)
        across, down = self._half_view.tolist()
        return (np.abs(left) < across * ahead) & (np.abs(up) < down * ahead)


def _outlook(eyes_m: Array, centres_m: Array, past_m: Array, shown: Array, missed: Array) -> Array:
    """(E, N) discounts for directions like those from which an object was hidden, or already seen."""
    new, old = eyes_m - centres_m[:, None], past_m - centres_m[:, None]
    new, old = (rays / (np.linalg.norm(rays, axis=-1, keepdims=True) + 1e-9) for rays in (new, old))
    cosines = new @ np.swapaxes(old, 1, 2)
    alike = np.exp(6 * (cosines - 1))
    hits, misses = (alike * shown.T[:, None]).sum(axis=2), (alike * missed.T[:, None]).sum(axis=2)
    repeats = (np.exp(60 * (cosines - 1)) * shown.T[:, None]).sum(axis=2)
    return ((hits + 0.6) / (hits + misses + 1) / (1 + 2 * repeats)).T
