"""The privileged teacher. It tries views on a copy of the mapper, and scores them against the truth.

Only its verdicts reach the student, as targets. The student's inputs are the env's observations.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from scout_gym.agents.explorers.network import FACING_COUNT
from scout_gym.agents.explorers.training.routes import routes_in
from scout_gym.envs.explore.actions import VIEWS, View
from scout_gym.envs.explore.survey import Survey
from scout_gym.mapping import Mapper, MaskDetector
from scout_gym.mapping.coverage.records import MOVES
from scout_gym.render import Labels
from scout_gym.task.collisions import stopping_place
from scout_gym.task.episode import Episode
from scout_gym.world.arrays import Array, Vec3
from scout_gym.world.camera import Pose

_GOOD_IOU, _FADE_M = 0.7, 4.0
_NO_IMAGE = np.zeros((0, 0, 3), np.uint8)


class Verdicts(NamedTuple):
    won: Array
    """For each action tried: the change in the targets' summed IoU."""
    found: Array
    """For each action tried: how many more objects have been seen."""
    flown: Array
    """For each move: the share of it that can be flown."""
    prospects: Array
    """For each move: the IoU still to be won, fading with the walking distance from where it ends."""


class Teacher:
    """For one episode. It looks with exact masks and poses, whatever the student's env has."""

    def __init__(self, episode: Episode, survey: Survey) -> None:
        self._episode, self._mapper, self.scene = episode, survey.mapper, episode.scene
        this: Any = self  # It stands in for `Truth`, to show the detector frames that were never captured.
        self._detector, self._routes, self._spare = (
            MaskDetector(this),
            routes_in(self.scene),
            self._mapper.fork(),
        )
        boxes, groups = episode.answer.boxes, np.array(episode.answer.groups)
        targets, self._entities = np.nonzero(groups[:, None] == groups)
        self._firsts = np.searchsorted(targets, np.arange(len(groups)))
        self._centres_m = self.scene.camera_start.to_camera(boxes.mean(axis=1))[targets]
        self._sizes_m = np.maximum(boxes[:, 1] - boxes[:, 0], 1e-6)[targets]

    def labels(self, frame: str) -> Labels:
        return self._episode.renderer.labels(self._tried)

    def judge(self, actions: Sequence[int]) -> Verdicts:
        here, answer = self._episode.world_pose, self._episode.answer
        places_m = [self._fly(here, view) for view in VIEWS[::FACING_COUNT]]
        (before, known), won, found = self._state(self._mapper), [], []
        for action in actions:
            view, place_m = VIEWS[action], places_m[action // FACING_COUNT]
            self._tried = Pose(*place_m, here.yaw_deg + view.turn_deg, view.pitch_deg)
            pose = {
                "xyz_m": (place_m - answer.origin_m) @ answer.task_to_world,
                "camera_to_task_rotation": answer.task_to_world.T @ self._tried.camera_to_world,
            }
            self._spare = self._mapper.fork(self._spare)
            self._spare.add({"frame": "tried", "pose": pose}, self._detector("tried", _NO_IMAGE))
            after, count = self._state(self._spare)
            won.append((after - before).sum())
            found.append(count - known)
        flown = [
            math.dist(place_m, here[:3]) / (length_m or math.inf)
            for place_m, (length_m, _) in zip(places_m, MOVES, strict=True)
        ]
        prospects = np.exp(-self._routes.distances_m(places_m) / _FADE_M) @ np.maximum(_GOOD_IOU - before, 0)
        return Verdicts(np.array(won), np.array(found), np.minimum(flown, 1), prospects)

    def _fly(self, here: Pose, view: View) -> Vec3:
        dx, dy = view.flight_m(here.yaw_deg)
        goal_m = here.x + dx, here.y + dy, here.z
        stop_m = stopping_place(self.scene, here[:3], goal_m) if self._episode.conditions.collisions else None
        return stop_m or goal_m

    def _state(self, mapper: Mapper) -> tuple[Array, int]:
        """Each target's IoU, and how many are found. Ids are ignored: which twin gets which is luck."""
        estimates = mapper.estimates()
        errors_m = (
            estimates.centres_m[self._entities] - self._centres_m
        ) @ self._episode.answer.task_to_world.T
        shared = np.maximum(1 - np.abs(errors_m) / self._sizes_m, 0).prod(axis=1)
        shared *= estimates.views[self._entities] > 0
        return np.maximum.reduceat(shared / (2 - shared), self._firsts), int(
            np.count_nonzero(estimates.views)
        )
