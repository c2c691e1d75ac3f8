"""The search for next best views: of many drawn at random, those whose frames hold most worth.

A planner says what each point is worth from each place. All positions are in the pilot's level frame.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from scout_gym.agents.planning.footprint import Footprint, WallGrid
from scout_gym.world.arrays import Array
from scout_gym.world.camera import Intrinsics, Pose

_REPEAT_COST = 2  # A second sight from one direction is worth 1 / (1 + this). Chosen by hand.


class SearchSettings(NamedTuple):
    eyes: int  # Places that are drawn for each plan.
    eye_heights_m: tuple[float, float]  # Lowest and highest, above the start.
    wall_margin_m: float  # How far eyes keep from the outer walls.
    yaw_step_deg: int  # Between the directions that are tried from each eye.
    pitches_deg: tuple[int, ...]
    frame_share: float  # Of the frame's width and height, within which a point counts as framed.
    points_per_eye: int  # From any one place, all but a few points are worth next to nothing.
    least_worth: float  # Of a view that is taken.
    precision: type[np.floating]  # Of the sums of worth. Many views nearly tie, so it changes the choice.
    clear_prior: float  # The chance that an object shows from a direction that has not been tried.
    alike_sharpness: float  # How quickly a past sight or miss stops counting, as the direction changes.
    repeat_sharpness: float  # The same, for a past sight making a new one redundant.


class ViewSearch:
    def __init__(
        self, settings: SearchSettings, footprint: Footprint, lens: Intrinsics, rng: np.random.Generator
    ) -> None:
        self.walls, self._settings, self._rng = WallGrid(footprint), settings, rng
        self._standing_m = footprint.points_m[footprint.inner(settings.wall_margin_m)]
        self._cell_m = footprint.cell_m
        self._half_view = settings.frame_share * np.array([lens.width, lens.height]) / (2 * lens.focal_px)

    def draw_eyes(self, buried: Callable[[Array], Array]) -> Array:
        """(E, 3) places indoors. `buried` marks those inside known objects, which are a last resort."""
        settings, rng, count = self._settings, self._rng, 2 * self._settings.eyes
        level_m = rng.choice(self._standing_m, count) + rng.uniform(-0.5, 0.5, (count, 2)) * self._cell_m
        eyes_m = np.column_stack([level_m, rng.uniform(*settings.eye_heights_m, count)])
        return eyes_m[np.argsort(buried(eyes_m), kind="stable")[: settings.eyes]]

    def framed(self, poses: Sequence[Pose], points_m: Array) -> Array:
        """(F, P) whether each point is in each pose's frame, walls aside."""
        eyes_m, axes = np.array([pose[:3] for pose in poses]), np.array([pose.axes() for pose in poses])
        return self._in_frame(axes, points_m - eyes_m[:, None])

    def direction_odds(
        self, eyes_m: Array, centres_m: Array, past_m: Array, shown: Array, missed: Array
    ) -> Array:
        """(E, N) discounts for directions like those from which an object was hidden, or already seen.

        For each past eye and each object, `shown` is how well it showed, and `missed` whether it was hidden.
        """
        new, old = eyes_m - centres_m[:, None], past_m - centres_m[:, None]
        new, old = (rays / (np.linalg.norm(rays, axis=-1, keepdims=True) + 1e-9) for rays in (new, old))
        settings, cosines = self._settings, new @ np.swapaxes(old, 1, 2)
        alike = np.exp(settings.alike_sharpness * (cosines - 1))
        hits, misses = (np.einsum("nep,pn->en", alike, outcome) for outcome in (shown > 0, missed))
        repeats = np.einsum("nep,pn->en", np.exp(settings.repeat_sharpness * (cosines - 1)), shown)
        return (hits + settings.clear_prior) / (hits + misses + 1) / (1 + _REPEAT_COST * repeats)

    def best_views(
        self, eyes_m: Array, points_m: Array, worth: Array, count: int, spend: Callable[..., None]
    ) -> list[Pose]:
        """Up to `count` views, greedily. `worth` is (E, P).

        After each choice, `spend(worth, eye, covered)` must lower the worth of the points that it covers.
        """
        settings = self._settings
        spin_deg = int(self._rng.integers(settings.yaw_step_deg))
        yaws_deg = range(spin_deg, spin_deg + 360, settings.yaw_step_deg)
        facings = [Pose(0, 0, 0, yaw, pitch) for yaw in yaws_deg for pitch in settings.pitches_deg]
        axes = np.array([facing.axes() for facing in facings], np.float32)
        kept = np.argsort(-worth, axis=1, kind="stable")[:, : settings.points_per_eye]
        offsets_m = (points_m[kept] - eyes_m[:, None]).astype(np.float32)
        framed, views = self._in_frame(axes, offsets_m[:, None]).astype(settings.precision), []
        for _ in range(count):
            kept_worth = np.take_along_axis(worth, kept, axis=1).astype(settings.precision)
            totals = (framed @ kept_worth[..., None])[..., 0]
            if totals.max() < settings.least_worth:
                break
            eye, facing = np.unravel_index(totals.argmax(), totals.shape)
            views.append(Pose._make([*eyes_m[eye].tolist(), *facings[facing][3:]]))
            spend(worth, eye, self._in_frame(axes[facing], points_m - eyes_m[eye]))
        return views

    def _in_frame(self, axes: Array, offsets_m: Array) -> Array:
        """Whether (..., P, 3) points, relative to cameras with (..., 3, 3) axes, are in their frames."""
        ahead, left, up = np.moveaxis(axes @ np.swapaxes(offsets_m, -1, -2), -2, 0)
        across, down = self._half_view.tolist()
        return (np.abs(left) < across * ahead) & (np.abs(up) < down * ahead)
