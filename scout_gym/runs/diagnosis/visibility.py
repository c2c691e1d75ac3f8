"""What an agent's frames really showed, from the instance masks of a replay."""

import warnings
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scout_gym.errors import SceneWarning
from scout_gym.render import Labels
from scout_gym.runs.diagnosis.evidence import MarkedPixel
from scout_gym.runs.replay import replay, stored_episode
from scout_gym.world.arrays import Array, Image
from scout_gym.world.camera import Pose

SEEN_SHARE = 16 / 512**2
"""Of a frame: 4 by 4 pixels at the published size."""
SLIP_PX = 2
"""A pixel this near to a target's mask is on it."""
_KEPT_FRAMES = 16


class Hit(NamedTuple):
    """What lies under a marked pixel."""

    instance: int
    """A position in `Scene.instances`, or -1."""
    world_m: Array
    pixel_m: float
    """The width of a pixel at that depth."""


class _Undrawn:
    """Stands in for the renderer while calls are replayed: poses are enough to draw any frame later."""

    def rgb(self, pose: Pose) -> Image:
        return np.empty((0, 0, 3), np.uint8)

    def labels(self, pose: Pose) -> Labels:
        raise NotImplementedError


class Visibility:
    """Replays a task's folder. Raises ScoutError if its scene is missing or its trace does not replay."""

    def __init__(self, task: Path, data: str | None = None) -> None:
        with warnings.catch_warnings(action="ignore", category=SceneWarning):  # The run has recorded them.
            episode = stored_episode(task, data)
        renderer, episode.renderer = episode.renderer, _Undrawn()
        self.poses = [episode.world_pose for _ in replay(task, episode)]
        """The camera after each row of the trace."""
        self.scene, self.intrinsics, self.frames = episode.scene, episode.intrinsics, episode.frames
        self.submitted = set(episode.submissions)
        self._labels = lru_cache(_KEPT_FRAMES)(renderer.labels)
        instances = enumerate(self.scene.instances)
        self.numbers = {instance.id: number for number, instance in instances if instance.role == "target"}

    def best_frames(self, ids: list[str]) -> dict[str, str]:
        """For those of these targets that a frame showed, the frame that showed the most of each."""
        if not ids:
            return {}
        least_px = max(SEEN_SHARE * self.intrinsics.width * self.intrinsics.height, 1)
        names, bins = list(self.frames), len(self.scene.instances) + 1
        shown = (self._labels(pose).ids.ravel() + 1 for pose in self.frames.values())
        areas_px = np.array([np.bincount(numbers, minlength=bins)[1:] for numbers in shown])
        columns = {id: areas_px[:, self.numbers[id]] for id in ids}
        return {id: names[column.argmax()] for id, column in columns.items() if column.max() >= least_px}

    def hit(self, mark: MarkedPixel, target: str | None = None) -> Hit:
        """The surface under a pixel; or the nearest pixel of `target`, if it only slipped off that."""
        pose = self.frames[mark.frame]
        depth, ids = self._labels(pose)
        column, row = int(mark.u), int(mark.v)
        if target is not None:
            left, top = max(column - SLIP_PX, 0), max(row - SLIP_PX, 0)
            window = ids[top : row + SLIP_PX + 1, left : column + SLIP_PX + 1]
            if len(near := np.argwhere(window == self.numbers[target]) + np.array((top, left))):
                row, column = near[np.abs(near - (row, column)).sum(axis=1).argmin()]
        depth_m = float(depth[row, column])
        world_m = pose.to_world(self.intrinsics.rays((column + 0.5, row + 0.5)) * depth_m)
        return Hit(int(ids[row, column]), world_m, depth_m / self.intrinsics.focal_px)

    def name(self, hit: Hit) -> str:
        return self.scene.instances[hit.instance].id if hit.instance >= 0 else "nothing"
