"""Noticing objects that are implausibly far away, as when a file is not in metres."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from scout_gym.scenes.folder import LoadLog
from scout_gym.scenes.selection import distance_m
from scout_gym.world.arrays import Array
from scout_gym.world.camera import FAR_M, Pose
from scout_gym.world.mesh import Mesh
from scout_gym.world.scene import Instance

MAX_REACH_M = 1e6


def is_within_reach(mesh: Mesh, matrix: Array) -> bool:
    if not (np.abs(matrix) < 1e12).all():
        return False
    return bool(np.abs(matrix[:3, :3] @ mesh.positions.T + matrix[:3, 3:]).max() <= MAX_REACH_M)


def warn_if_out_of_sight(path: Path, targets: Iterable[Instance], start: Pose, log: LoadLog) -> None:
    reach_m = max(distance_m(target, start) for target in targets)
    if reach_m > FAR_M:
        log.warn(
            f"{path.name} has a target {reach_m:.0f} m from the start, and the camera sees {FAR_M:.0f} m. "
            "glTF is in metres: check the scale of the export."
        )
