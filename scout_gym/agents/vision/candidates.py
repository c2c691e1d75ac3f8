"""From sightings in many frames to candidates: places where the rays of one category meet.

A sighting's span and its model's true size give a rough range, so two rays must agree on more than crossing.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scout_gym.mapping.vision.detector import Sightings, VisionDetector
from scout_gym.scenes.library import catalogue
from scout_gym.world.arrays import Array
from scout_gym.world.camera import Intrinsics, Pose

# Chosen by hand on `train` and `val` homes.
_LEAST_CHANCE = 0.03  # A ray or a candidate with less support is dropped.
_MOST_RAYS, _SEEDS, _SEEDS_PER_TWIN = 200, 40, 4  # Of each category. A seed is a ray that starts a meeting.
_SPARE_CANDIDATES = 3  # Kept beyond the number that is listed.
_LEAST_SPREAD = 0.03  # Added to the spread that the network gives.
_VAGUE_SPREAD = 0.12  # The spread that halves a ray's strength.
_SPREAD_MARGIN, _AIM_ERROR_RAD = 1.25, 0.002  # The error across a ray: a multiple of its spread, plus this.
_RANGE_ERROR = 0.13  # The error along a ray, as a share of its range.
_SOFTNESSES, _LAST_SOFTNESS = (3, 1.5, 1, 0.6), 1.5  # Of the robust fit's rounds, and of the verdict.
_OUTLIER = 12  # At softness 1, the squared error, in variances, that leaves a nearness of 1/16.
_OWN_NEARNESS = 0.1  # A candidate owns the rays with more nearness than this.
_SAME_PLACE = 0.2  # Candidates within this share of a diagonal are one.


@dataclass
class Candidate:
    """Something that may be an object of a category, in the frame of the poses that were given."""

    category: str
    centre_m: Array
    diagonal_m: float
    models: dict[str, float]
    """The chance of each of the category's models."""
    rays: Array
    """Its sightings' numbers, one a frame at most."""
    frames: Array
    fits: Array
    """For each ray, from 0 to 1: how clear the sighting was, and how near it passes."""
    votes: Array
    """For each ray, its fit times the chance that it is of this category."""


class _Rays(NamedTuple):
    frames: Array
    origins_m: Array
    directions: Array
    ranges: Array
    """In diagonals of the object."""
    spreads: Array
    strengths: Array
    chances: Array


class RayMap:
    """Keeps every sighting, and groups them afresh on request, so that no early mistake lasts."""

    def __init__(self, detector: VisionDetector, counts: dict[str, int], lens: Intrinsics) -> None:
        self._detector, self._counts, self._lens = detector, counts, lens
        self._diagonals_m = np.array([np.linalg.norm(catalogue()[m].size_m) for m in detector.models])
        self._rays: list[_Rays] = []

    def add(self, pose: Pose, seen: Sightings) -> None:
        directions = self._lens.rays(seen.centres_px) @ pose.camera_to_world.T
        lengths = np.linalg.norm(directions, axis=1)
        self._rays.append(
            _Rays(
                np.full(len(lengths), len(self._rays)),
                np.tile(pose.position, (len(lengths), 1)),
                directions / lengths[:, None],
                lengths * self._lens.focal_px / seen.spans_px,
                seen.spreads + _LEAST_SPREAD,
                seen.strengths / (1 + (seen.spreads / _VAGUE_SPREAD) ** 2),
                seen.chances,
            )
        )

    def candidates(self) -> list[Candidate]:
        """For each category, a few more than are listed. Those of different categories may be one thing."""
        rays = _Rays(*map(np.concatenate, zip(*self._rays, strict=True)))
        return [found for n in range(len(self._detector.categories)) for found in self._of(n, rays)]

    def _of(self, number: int, every: _Rays) -> list[Candidate]:
        category, models = self._detector.categories[number], self._detector.membership[:, number] > 0
        chances = every.chances[:, models].sum(axis=1)
        numbers = np.argsort(-chances * every.strengths, kind="stable")[:_MOST_RAYS]
        numbers = numbers[chances[numbers] > _LEAST_CHANCE]
        if not len(numbers):
            return []
        rays, chances = _Rays(*(column[numbers] for column in every)), chances[numbers]
        # A home has one model of each category, so all the sightings have a say in its size.
        pooled = (rays.strengths @ rays.chances[:, models]) ** 2
        diagonal_m = float(np.exp(pooled @ np.log(self._diagonals_m[models]) / pooled.sum()))
        names = [name for name, kept in zip(self._detector.models, models, strict=True) if kept]
        seeds = _SEEDS + _SEEDS_PER_TWIN * self._counts[category]
        centres_m, nearness = _meetings(rays, chances, diagonal_m, seeds)
        found: list[Candidate] = []
        while len(found) < self._counts[category] + _SPARE_CANDIDATES:
            totals = nearness @ (chances * rays.strengths)
            best = int(totals.argmax())
            if totals[best] < _LEAST_CHANCE:
                break
            order = np.argsort(-nearness[best] * rays.strengths, kind="stable")
            order = order[nearness[best, order] > _OWN_NEARNESS]
            own = order[np.unique(rays.frames[order], return_index=True)[1]]
            if len(own):
                fits = nearness[best, own] * rays.strengths[own]
                odds = fits @ rays.chances[own][:, models]
                shares = dict(zip(names, (odds / odds.sum()).tolist(), strict=True))
                support = numbers[own], rays.frames[own], fits, fits * chances[own]
                found.append(Candidate(category, centres_m[best], diagonal_m, shares, *support))
            nearness[:, own] = 0
            nearness[np.linalg.norm(centres_m - centres_m[best], axis=1) < _SAME_PLACE * diagonal_m] = 0
        return found


def _meetings(rays: _Rays, chances: Array, diagonal_m: float, seeds: int) -> tuple[Array, Array]:
    """(S, 3) points, each triangulated robustly from one ray's end, and their (S, R) nearness to each ray."""
    ranges_m = rays.ranges * diagonal_m
    ends_m = rays.origins_m + rays.directions * ranges_m[:, None]
    across = (_SPREAD_MARGIN * rays.spreads * diagonal_m + _AIM_ERROR_RAD * ranges_m) ** -2
    along = ((_RANGE_ERROR + rays.spreads / 2) * ranges_m) ** -2
    outer = rays.directions[:, :, None] * rays.directions[:, None]
    information = across[:, None, None] * (np.eye(3) - outer) + along[:, None, None] * outer
    pulls = (information @ ends_m[..., None])[..., 0]
    flat, constants = information.reshape(-1, 9), (pulls * ends_m).sum(axis=1)

    def nearness(points_m: Array, softness: float) -> Array:
        squares = (points_m[:, :, None] * points_m[:, None]).reshape(-1, 9) @ flat.T
        errors = squares - 2 * points_m @ pulls.T + constants  # Squared Mahalanobis distances.
        return np.square(np.square(1 / (1 + errors / (_OUTLIER * softness))))

    points_m = ends_m[:seeds]
    for softness in _SOFTNESSES:
        weights = nearness(points_m, softness) * (rays.strengths * np.sqrt(chances))
        points_m = np.linalg.solve((weights @ flat).reshape(-1, 3, 3), (weights @ pulls)[..., None])[..., 0]
    return points_m, nearness(points_m, _LAST_SOFTNESS)
