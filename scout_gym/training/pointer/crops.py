"""Labelled crops like the photos that the teacher marks: through the env's lens, and often from close by."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from scout_gym.agents.pointer.network import CATEGORIES
from scout_gym.agents.pointer.player import HEIGHT_PX
from scout_gym.scenes.library import category_codes
from scout_gym.training.vision.crops import CROP_PX, HomeCrops
from scout_gym.world.camera import Intrinsics, Pose, clamp_pitch

# Chosen by hand, to cover the teacher's photos.
_FOCAL_PX = Intrinsics(HEIGHT_PX, HEIGHT_PX).focal_px
_CLOSE_SHARE, _CLOSE_SPANS_PX, _CLOSE_JITTER = 0.6, (35.0, 100.0), 0.15
_CLOSE_M, _CLOSE_ELEVATIONS_DEG = (0.22, 2.2), (-20, 65)
_SCAN_M, _SCAN_HEIGHTS_M, _SCAN_JITTER = (0.6, 2.6), (1.3, 1.6), 0.4  # From a station, at any angle.
_AIMLESS_PITCHES_DEG, _OUTSIDE_M = (-70, 40), 0.5  # A station may also be beyond a wall.
_HEIGHTS_M, _EYES = (0.1, 2.4), 32


def class_names() -> list[str]:
    """The category that each code stands for, or "" for none."""
    return ["", *category_codes(), *[""] * CATEGORIES][:CATEGORIES]


class PointingCrops(HomeCrops):
    """Each category is a class."""

    def _classes(self, scene: Any, names: Sequence[str]) -> tuple[list[int], list[bool]]:
        return [names.index(t.category) for t in scene.targets], [n in scene.layout["looks"] for n in names]

    def _view(self, target: int | None, rng: np.random.Generator) -> tuple[Pose, float]:
        if target is None:
            room = self._rooms_m[rng.integers(len(self._rooms_m))]
            x, y = rng.uniform(room[:2] - _OUTSIDE_M, room[2:] + _OUTSIDE_M)
            angles_deg = rng.uniform(0, 360), rng.uniform(*_AIMLESS_PITCHES_DEG)
            return Pose(x, y, rng.uniform(*_SCAN_HEIGHTS_M), *angles_deg), _FOCAL_PX
        centre_m, bearings = self._centres_m[target], rng.uniform(0, math.tau, _EYES)
        if close := rng.random() < _CLOSE_SHARE:
            spans_px = np.exp(rng.uniform(math.log(_CLOSE_SPANS_PX[0]), math.log(_CLOSE_SPANS_PX[1]), _EYES))
            distances_m = (_FOCAL_PX * self._diagonals_m[target] / spans_px).clip(*_CLOSE_M)
            elevations = np.radians(rng.uniform(*_CLOSE_ELEVATIONS_DEG, _EYES))
            across_m, rises_m = distances_m * np.cos(elevations), distances_m * np.sin(elevations)
        else:
            across_m, rises_m = (
                rng.uniform(*_SCAN_M, _EYES),
                rng.uniform(*_SCAN_HEIGHTS_M, _EYES) - centre_m[2],
            )
        eyes_m = centre_m + np.column_stack(
            [across_m * np.cos(bearings), across_m * np.sin(bearings), rises_m]
        )
        room = self._rooms_m[self._room_of[target]]
        indoors = ((eyes_m > (*room[:2], _HEIGHTS_M[0])) & (eyes_m < (*room[2:], _HEIGHTS_M[1]))).all(axis=1)
        pose = Pose.looking_at(eyes_m[(2 * indoors - self._buried(eyes_m)).argmax()], centre_m)
        jitter = _CLOSE_JITTER if close else _SCAN_JITTER
        turn_deg, tilt_deg = np.degrees(rng.uniform(-jitter, jitter, 2) * CROP_PX / _FOCAL_PX)
        return Pose(*pose[:3], pose.yaw_deg + turn_deg, clamp_pitch(pose.pitch_deg + tilt_deg)), _FOCAL_PX
