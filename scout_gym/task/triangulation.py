"""The point nearest to a set of rays, by least squares. In plain floats, which beat NumPy on a few rays."""

import math
from collections.abc import Sequence
from itertools import combinations, starmap
from typing import NamedTuple

import numpy as np

from scout_gym.task.calls import Refusal
from scout_gym.task.tools import RADIUS_SLACK_M
from scout_gym.world.arrays import Vec3

MIN_BASELINE_M = 0.05
MAX_CONDITION = 1e6
CAUTION_PARALLAX_DEG = 3.0
CAUTION_RMS_M = 0.1
ROUNDING_M = 1e-9
"""Allowed past a limit on length, so that a move of exactly the limit passes."""


class Fix(NamedTuple):
    point: Vec3
    ray_distances_m: list[float]
    max_parallax_deg: float

    @property
    def ray_rms_m(self) -> float:
        return math.hypot(*self.ray_distances_m) / math.sqrt(len(self.ray_distances_m))

    def caution(self, radius_m: float) -> str | None:
        """One sentence on why the point is doubtful, if it is. The point must be in the task frame."""
        reasons = []
        if math.hypot(*self.point) > radius_m + RADIUS_SLACK_M:
            reasons.append("it lies beyond the target radius")
        if self.max_parallax_deg < CAUTION_PARALLAX_DEG:
            reasons.append(
                f"the rays are under {CAUTION_PARALLAX_DEG:g} degrees apart, so depth is uncertain"
            )
        if self.ray_rms_m > CAUTION_RMS_M:
            reasons.append(f"the rays miss it by over {CAUTION_RMS_M} m, so they may show different points")
        return f"This point is doubtful: {'; '.join(reasons)}." if reasons else None


def triangulate(origins: Sequence[Vec3], directions: Sequence[Vec3]) -> Fix:
    """Intersect N rays, whose directions have length 1. Raises Refusal if they fix no point."""
    baseline_m = _widest_gap(origins)
    if baseline_m < MIN_BASELINE_M - ROUNDING_M:
        raise Refusal(
            f"These frames were taken within {baseline_m:.3f} m of each other, and at least "
            f"{MIN_BASELINE_M} m is needed. Move sideways and capture another."
        )
    point, distances_m = _nearest_point(origins, directions), []
    for (x, y, z), (u, v, w) in zip(origins, directions, strict=True):
        x, y, z = point[0] - x, point[1] - y, point[2] - z
        depth_m = x * u + y * v + z * w
        if depth_m <= 0:
            raise Refusal("The rays meet behind a camera. Check that every pixel shows the same point.")
        distances_m.append(math.hypot(x - depth_m * u, y - depth_m * v, z - depth_m * w))
    return Fix(point, distances_m, math.degrees(2 * math.asin(min(_widest_gap(directions) / 2, 1.0))))


def _widest_gap(points: Sequence[Vec3]) -> float:
    return max(starmap(math.dist, combinations(points, 2)))


def _nearest_point(origins: Sequence[Vec3], directions: Sequence[Vec3]) -> Vec3:
    """Solves the normal equations, whose matrix is the sum over the rays of I - d d^T."""
    xx = yy = zz = float(len(origins))
    xy = xz = yz = a = b = c = 0.0
    for (x, y, z), (u, v, w) in zip(origins, directions, strict=True):
        along = x * u + y * v + z * w
        xx, yy, zz, xy, xz, yz = xx - u * u, yy - v * v, zz - w * w, xy - u * v, xz - u * w, yz - v * w
        a, b, c = a + x - along * u, b + y - along * v, c + z - along * w
    adjugate = (
        (yy * zz - yz * yz, xz * yz - xy * zz, xy * yz - xz * yy),
        (xz * yz - xy * zz, xx * zz - xz * xz, xy * xz - xx * yz),
        (xy * yz - xz * yy, xy * xz - xx * yz, xx * yy - xy * xy),
    )
    determinant = xx * adjugate[0][0] + xy * adjugate[0][1] + xz * adjugate[0][2]
    # No eigenvalue is above N, so the condition number is at most N^3 over the determinant.
    if len(origins) ** 3 > MAX_CONDITION * determinant:
        smallest, _, largest = np.linalg.eigvalsh([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])
        if largest > MAX_CONDITION * smallest:
            raise Refusal("The rays are nearly parallel. Use frames that see the point from different sides.")
    x, y, z = [(i * a + j * b + k * c) / determinant for i, j, k in adjugate]
    return x, y, z
