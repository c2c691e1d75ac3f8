"""The privileged teacher. It tries views on a copy of the mapper, and scores them against the truth.

Only its verdicts reach the student, as targets. The student's inputs are the env's observations.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from scout_gym.agents.explorers.network import FACING_COUNT
from scout_gym.envs.explore.actions import VIEWS, View
from scout_gym.envs.explore.survey import Survey
from scout_gym.mapping import Mapper, MaskDetector
from scout_gym.mapping.coverage.records import MOVES
from scout_gym.render import Labels
from scout_gym.task.collisions import is_clear, stopping_place
from scout_gym.task.episode import Episode
from scout_gym.world.arrays import Array, Vec3
from scout_gym.world.camera import Pose
from scout_gym.world.scene import Scene

# Chosen by hand.
_GOOD_IOU, _FADE_M = 0.7, 4.0  # A target's prospect is what it lacks of this, fading over this distance.
_SPACING_M, _MOST_EACH_SIDE = 0.5, 60  # Of the lattice of routes. A large scene gets a wider spacing.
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
        self._detector, self._routes = MaskDetector(this), routes_in(self.scene)
        self._spare = self._mapper.fork()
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
        errors_m = estimates.centres_m[self._entities] - self._centres_m
        errors_m = errors_m @ self._episode.answer.task_to_world.T
        shared = np.maximum(1 - np.abs(errors_m) / self._sizes_m, 0).prod(axis=1)
        shared *= estimates.views[self._entities] > 0
        ious = np.maximum.reduceat(shared / (2 - shared), self._firsts)
        return ious, int(np.count_nonzero(estimates.views))


class Routes:
    """True walking distances to the targets, on a lattice that is joined where no wall is in the way."""

    def __init__(self, scene: Scene) -> None:
        structure = tuple(instance for instance in scene.instances if instance.role == "structure")
        self._walls, self._height_m = replace(scene, instances=structure), scene.camera_start.z
        low, high = scene.box[:, :2]
        spacing_m = max(_SPACING_M, (high - low).max() / _MOST_EACH_SIDE)
        lines = [
            np.arange(a + spacing_m / 2, b + spacing_m / 2, spacing_m) for a, b in zip(low, high, strict=True)
        ]
        lattice_m = np.stack(np.meshgrid(*lines), axis=-1).reshape(-1, 2)
        points_m = np.vstack([[target.centre[:2] for target in scene.targets], lattice_m])
        self._tree, self._points_m = KDTree(points_m), [(x, y, self._height_m) for x, y in points_m.tolist()]
        pairs = self._tree.query_pairs(1.5 * spacing_m, output_type="ndarray")
        pairs = pairs[[self._joined(self._points_m[a], b) for a, b in pairs.tolist()]]
        lengths_m = np.linalg.norm(points_m[pairs[:, 0]] - points_m[pairs[:, 1]], axis=1) + 1e-6
        graph = coo_array((lengths_m, tuple(pairs.T)), (len(points_m),) * 2)
        self._distances_m = dijkstra(graph, directed=False, indices=range(len(scene.targets))).T

    def distances_m(self, places_m: list[Vec3]) -> Array:
        """(places, targets). It is infinite where there is no way."""
        gaps_m, nearest = self._tree.query(np.array(places_m)[:, :2], min(3, len(self._points_m)))
        for row, (place_m, points) in enumerate(zip(places_m, nearest.tolist(), strict=True)):
            for column, point in enumerate(points):
                if not self._joined(place_m, point):
                    gaps_m[row, column] = math.inf
        return (self._distances_m[nearest] + gaps_m[..., None]).min(axis=1)

    def _joined(self, place_m: Vec3, point: int) -> bool:
        return not self._walls.instances or is_clear(self._walls, place_m, self._points_m[point])


routes_in = lru_cache(maxsize=1)(Routes)
