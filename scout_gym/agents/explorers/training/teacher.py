"""The privileged teacher. It tries views on a copy of the mapper, and scores them against the truth.

Only its verdicts reach the student, as targets. The student's inputs are the env's observations.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from scout_gym.envs.explore.actions import VIEWS, View
from scout_gym.envs.explore.survey import Survey
from scout_gym.mapping import Mapper, MaskDetector
from scout_gym.mapping.coverage.records import MOVES
from scout_gym.render import Labels
from scout_gym.task.collisions import CLEARANCE_M, stopping_place
from scout_gym.task.episode import Episode
from scout_gym.world.arrays import Array, Vec3
from scout_gym.world.camera import Pose

_FACINGS = len(VIEWS) // len(MOVES)
_GOOD_IOU, _LEAST_ROOM = 0.8, 0.25
_HALF_WORTH_M, _REACH_M = 3.0, 5.0
_NO_IMAGE = np.zeros((0, 0, 3), np.uint8)


class Teacher:
    """For one episode. It looks with exact masks and poses, whatever the student's env has."""

    def __init__(self, episode: Episode, survey: Survey) -> None:
        self._episode, self._survey, self.scene = episode, survey, episode.scene
        this: Any = self  # It stands in for `Truth`, to show the detector frames that were never captured.
        self._detector = MaskDetector(this)
        boxes, groups = episode.answer.boxes, np.array(episode.answer.groups)
        self._centres_m, self._sizes_m = boxes.mean(axis=1), np.maximum(boxes[:, 1] - boxes[:, 0], 1e-6)
        self._targets, self._entities = np.nonzero(groups[:, None] == groups)
        self._firsts = np.searchsorted(self._targets, np.arange(len(groups)))
        self._spans_m = np.linalg.norm(self._sizes_m, axis=1) / 2

    def labels(self, frame: str) -> Labels:
        return self._episode.renderer.labels(self._tried)

    def judge(self, actions: Sequence[int]) -> tuple[Array, Array]:
        """For each action: the IoU won, the objects found, and the prospects of its place.

        Also the share of each move that can be flown.
        """
        here, start = self._episode.world_pose, self.scene.camera_start
        places = [self._fly(here, view) for view in VIEWS[::_FACINGS]]
        shares = [
            math.dist(place, here[:3]) / (move[0] or math.inf)
            for place, move in zip(places, MOVES, strict=True)
        ]
        verdicts, (before, known) = [], self._state(self._survey.mapper)
        for action in actions:
            view, place = VIEWS[action], places[action // _FACINGS]
            self._tried = Pose(*place, here.yaw_deg + view.turn_deg, view.pitch_deg)
            pose = {
                "xyz_m": start.to_camera(place).tolist(),
                "camera_to_task_rotation": (
                    self._episode.answer.task_to_world.T @ self._tried.camera_to_world
                ).tolist(),
            }
            mapper = self._survey.mapper.fork()
            mapper.add({"frame": "tried", "pose": pose}, self._detector("tried", _NO_IMAGE))
            after, found = self._state(mapper)
            verdicts.append(((after - before).sum(), found - known, self._prospects(place, before)))
        return np.array(verdicts, np.float32), np.array(shares, np.float32).clip(0, 1)

    def _fly(self, here: Pose, view: View) -> Vec3:
        cos, sin = math.cos(math.radians(here.yaw_deg)), math.sin(math.radians(here.yaw_deg))
        goal = (
            here.x + view.forward_m * cos - view.left_m * sin,
            here.y + view.forward_m * sin + view.left_m * cos,
            here.z,
        )
        return (
            stopping_place(self.scene, here[:3], goal) if self._episode.conditions.collisions else None
        ) or goal

    def _state(self, mapper: Mapper) -> tuple[Array, int]:
        """Each target's IoU, and how many are found. Ids are ignored: which twin gets which is luck."""
        estimates, answer = mapper.estimates(), self._episode.answer
        world_m = estimates.centres_m @ answer.task_to_world.T + answer.origin_m
        errors = (
            np.abs(world_m[self._entities] - self._centres_m[self._targets]) / self._sizes_m[self._targets]
        )
        shared = np.maximum(1 - errors, 0).prod(axis=1) * (estimates.views[self._entities] > 0)
        return np.maximum.reduceat(shared / (2 - shared), self._firsts), np.count_nonzero(estimates.views)

    def _prospects(self, place: Vec3, ious: Array) -> float:
        """The IoU still to be won from near objects with nothing in the way, whichever way the camera faces."""
        offsets_m, room = self._centres_m - place, _GOOD_IOU - ious
        distances_m = np.linalg.norm(offsets_m, axis=1) + 1e-9
        # Flights that would stop where the object's box begins.
        goals_m = (
            place
            + offsets_m * (np.maximum(distances_m - self._spans_m - CLEARANCE_M, 0) / distances_m)[:, None]
        )
        worths, wanted = (
            room / (1 + (distances_m / _HALF_WORTH_M) ** 2),
            (room > _LEAST_ROOM) & (distances_m < _REACH_M),
        )
        pairs = zip(worths[wanted].tolist(), goals_m[wanted].tolist(), strict=True)
        return sum(worth for worth, goal_m in pairs if stopping_place(self.scene, place, goal_m) is None)
