"""`reward_mode="shaped"`: credit for the steps towards a submission, which the last step takes back.

Each reward is a change of the score plus this potential (Ng, Harada and Russell, 1999). The potential is 0
at the start and at the end, so an episode's rewards add up to its final IoU. It reads ground truth.
"""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from scout_gym.envs.pointing.memory import Mark, PointingMemory
from scout_gym.task.episode import Episode
from scout_gym.task.scoring import best_total
from scout_gym.world.arrays import Array

# What an entity can earn at each stage, as an IoU. Tuned on the room of `examples/train_pointing.py`.
# When marks were worth more than the estimate, PPO never learned to triangulate.
_MARK_WORTH, _PAIR_WORTH, _ESTIMATE_WORTH = 0.1, 0.1, 0.5
_ESTIMATE_REACH = 0.25  # An estimate earns half when it is off by this share of the box's diagonal.
_FULL_PARALLAX_DEG = 10.0  # A pair of marks earns in proportion up to this angle.
_EDGE_SHARE = 0.2  # Of a mark's worth, for any hit. The rest is for being near the centre.


class _Aim(NamedTuple):
    direction: Array
    quality: Array
    """From 0 to 1, for each target of the entity's group."""


class Shaping:
    """An entity keeps the most that it has earned. If a bad mark cost credit, PPO would stop at one mark.

    Twins share their credit as they share their score: each target pays one entity.
    """

    def __init__(self, episode: Episode, ids: Sequence[str]) -> None:
        answer, self._episode = episode.answer, episode
        self._groups = [answer.group_of(id) for id in ids]
        self._members = {group: np.flatnonzero(np.array(answer.groups) == group) for group in self._groups}
        self._instances = np.flatnonzero([instance.role == "target" for instance in episode.scene.instances])
        self._aims: dict[tuple[int, str, tuple[float, float]], _Aim] = {}
        self._rows: dict[str | None, dict[int, Array]] = {}
        self._totals: dict[str | None, float] = {}
        self._frame, self._visible = "", np.zeros(0, bool)

    @property
    def potential(self) -> float:
        return sum(self._totals.values()) / len(self._instances)

    def update(self, memory: PointingMemory, slot: int) -> None:
        """After an entity's marks or estimate may have changed."""
        if (attempt := memory.attempts.get(slot)) is None:
            return
        answer, group = self._episode.answer, self._groups[slot]
        aims = [self._aim(slot, mark) for mark in attempt.marks]
        row = _MARK_WORTH * np.max([aim.quality for aim in aims], axis=0)
        if len(aims) > 1:
            row += _PAIR_WORTH * np.max([_pair_quality(*pair) for pair in combinations(aims, 2)], axis=0)
        if attempt.estimate_m is not None:
            boxes = answer.boxes[self._members[group]]
            centre_m = answer.task_to_world @ attempt.estimate_m + answer.origin_m
            errors = np.linalg.norm(boxes.mean(axis=1) - centre_m, axis=1) / _diagonals_m(boxes)
            row += _ESTIMATE_WORTH * 0.5 ** (errors / _ESTIMATE_REACH)
        rows = self._rows.setdefault(group, {})
        rows[slot] = np.maximum(row, rows.get(slot, 0))
        self._totals[group] = best_total(np.array(list(rows.values())))

    def _aim(self, slot: int, mark: Mark) -> _Aim:
        """A mark is on a target if its ray enters the box from outside, and the photo shows it."""
        key, episode = (slot, mark.frame, mark.pixel_xy), self._episode
        if key not in self._aims:
            pose, members = episode.frames[mark.frame], self._members[self._groups[slot]]
            direction = pose.camera_to_world @ episode.intrinsics.rays(mark.pixel_xy)
            direction /= np.linalg.norm(direction)
            corners_m = episode.answer.boxes[members] - pose.position
            crossings_m = corners_m / np.where(direction == 0, 1e-12, direction)
            entries_m, exits_m = crossings_m.min(axis=1).max(axis=1), crossings_m.max(axis=1).min(axis=1)
            hits = (entries_m > 0) & (entries_m <= exits_m)
            if hits.any():
                hits &= self._visible_in(mark.frame)[members]
            misses_m = np.linalg.norm(np.cross(corners_m.mean(axis=1), direction), axis=1)
            centred = 1 - 2 * misses_m / _diagonals_m(corners_m)
            self._aims[key] = _Aim(
                direction, hits * (_EDGE_SHARE + (1 - _EDGE_SHARE) * centred.clip(min=0) ** 2)
            )
        return self._aims[key]

    def _visible_in(self, frame: str) -> Array:
        if frame != self._frame:
            ids = self._episode.renderer.labels(self._episode.frames[frame]).ids
            self._frame, self._visible = frame, np.isin(self._instances, ids)
        return self._visible


def _diagonals_m(boxes: Array) -> Array:
    return np.linalg.norm(boxes[:, 1] - boxes[:, 0], axis=1).clip(min=1e-9)


def _pair_quality(first: _Aim, second: _Aim) -> Array:
    parallax_deg = math.degrees(math.acos(min(abs(float(first.direction @ second.direction)), 1.0)))
    return np.minimum(first.quality, second.quality) * min(parallax_deg / _FULL_PARALLAX_DEG, 1.0)
