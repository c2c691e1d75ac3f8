"""The point nearest to a set of rays, by least squares."""

import math
from typing import NamedTuple

import numpy as np

from scout_gym.task.calls import Refusal
from scout_gym.task.tools import RADIUS_SLACK_M
from scout_gym.world.arrays import Array

MIN_BASELINE_M = 0.05
MAX_CONDITION = 1e6
CAUTION_PARALLAX_DEG = 3.0
CAUTION_RMS_M = 0.1
ROUNDING_M = 1e-9
"""Allowed past a limit on length, so that a move of exactly the limit passes."""


class Fix(NamedTuple):
    point: Array
    ray_distances_m: Array
    max_parallax_deg: float

    @property
    def ray_rms_m(self) -> float:
        return math.sqrt(float(np.mean(self.ray_distances_m**2)))

    def caution(self, radius_m: float) -> str | None:
        """One sentence on why the point is doubtful, if it is. The point must be in the task frame."""
        reasons = []
        if np.linalg.norm(self.point) > radius_m + RADIUS_SLACK_M:
            reasons.append("it lies beyond the target radius")
        if self.max_parallax_deg < CAUTION_PARALLAX_DEG:
            reasons.append(
                f"the rays are under {CAUTION_PARALLAX_DEG:g} degrees apart, so depth is uncertain"
            )
        if self.ray_rms_m > CAUTION_RMS_M:
            reasons.append(f"the rays miss it by over {CAUTION_RMS_M} m, so they may show different points")
        return f"This point is doubtful: {'; '.join(reasons)}." if reasons else None


def triangulate(origins: Array, directions: Array) -> Fix:
    """Intersect N rays, given as (N, 3) arrays. Raises Refusal if they fix no point."""
    baseline_m = math.sqrt(((origins[:, None] - origins) ** 2).sum(axis=2).max())
    if baseline_m < MIN_BASELINE_M - ROUNDING_M:
        raise Refusal(
            f"These frames were taken within {baseline_m:.3f} m of each other, and at least "
            f"{MIN_BASELINE_M} m is needed. Move sideways and capture another."
        )
    directions = directions / np.linalg.norm(directions, axis=1, keepdims=True)
    across = np.eye(3) - directions[:, :, None] * directions[:, None, :]
    normal_matrix = across.sum(axis=0)
    smallest, _, largest = np.linalg.eigvalsh(normal_matrix)
    if largest > MAX_CONDITION * smallest:
        raise Refusal("The rays are nearly parallel. Use frames that see the point from different sides.")
    point = np.linalg.solve(normal_matrix, (across @ origins[:, :, None]).sum(axis=0))[:, 0]
    offsets = point - origins
    if ((offsets * directions).sum(axis=1) <= 0).any():
        raise Refusal("The rays meet behind a camera. Check that every pixel shows the same point.")
    distances = np.linalg.norm((across @ offsets[:, :, None])[:, :, 0], axis=1)
    widest = math.acos(min(max(float((directions @ directions.T).min()), -1.0), 1.0))
    return Fix(point, distances, math.degrees(widest))
