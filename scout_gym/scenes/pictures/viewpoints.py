"""Choosing a few poses that together show a scene."""

import itertools

import numpy as np

from scout_gym.render import Rasterizer
from scout_gym.world.camera import Intrinsics, Pose
from scout_gym.world.scene import Scene

_PROBE = Intrinsics(64, 48)
_INSET_M = 0.45
_PITCH_DEG = -16.0
_CRAMPED_M = 0.9
_REPEAT_WORTH = 0.15  # Of an object that an earlier view has shown.


def _places(scene: Scene) -> list[tuple[float, float]]:
    """The start, and a 3x3 grid in each room; where rooms are not known, across the targets."""
    centres = np.array([target.centre[:2] for target in scene.targets])
    rooms = [room["box"] for room in (scene.layout or {}).get("rooms", [])]
    places = [scene.camera_start[:2]]
    for x0, y0, x1, y1 in rooms or [(*centres.min(axis=0), *centres.max(axis=0))]:
        xs, ys = np.linspace(x0 + _INSET_M, x1 - _INSET_M, 3), np.linspace(y0 + _INSET_M, y1 - _INSET_M, 3)
        places += itertools.product(xs.tolist(), ys.tolist())
    return places


def showcase(scene: Scene, count: int) -> list[Pose]:
    """The start, then one by one the pose that adds most to what has been shown."""
    start, renderer = scene.camera_start, Rasterizer(scene, _PROBE, antialias=False)
    poses = [start]
    poses += [Pose(x, y, start.z, yaw, _PITCH_DEG) for x, y in _places(scene) for yaw in range(15, 360, 30)]
    worth = np.array([instance.role != "structure" for instance in scene.instances], float)
    shown = np.empty((len(poses), len(worth)))
    for row, pose in zip(shown, poses, strict=True):
        depth, ids = renderer.labels(pose)
        row[:] = np.bincount(ids[ids >= 0], minlength=len(row)) ** 0.25 * np.mean(depth > _CRAMPED_M) ** 6
    chosen = [0]
    while len(chosen) < count:
        worth = np.where(shown[chosen[-1]] > 0, worth * _REPEAT_WORTH, worth)
        gains = shown @ worth
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
    return [poses[number] for number in chosen]
