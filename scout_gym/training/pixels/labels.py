"""From a ring's depth and target mask to what the network is taught to predict for each bearing."""

import math
from functools import cache

import numpy as np
from numba import float32, int32, int64

from scout_gym._jit import entry_point
from scout_gym.agents.explorers.pixels.memory import ESTIMATES, LOG_COUNT, LOG_DISTANCE, LOG_RANGE
from scout_gym.agents.explorers.pixels.network import PREDICTIONS, ROWS
from scout_gym.envs.ring.rules import BEARINGS, PITCH_DEG, Ring
from scout_gym.world.arrays import Array
from scout_gym.world.camera import Intrinsics, Pose
from scout_gym.world.limits import MAX_TARGETS

_NEAREST_M, _FARTHEST_M = 0.2, 12.0  # Nothing hit, as through a window, counts as the farthest.


def bearing_labels(depth: Array, mask: Array) -> Array:
    """(N, BEARINGS, PREDICTIONS) from N strips. The count is itself, and the rest are logarithms."""
    stretch, slices, level = _geometry(depth.shape[1])
    labels = np.zeros((len(depth), BEARINGS, PREDICTIONS), np.float32)
    _count_targets(depth, mask, stretch, slices, np.empty(MAX_TARGETS, np.int64), labels)
    labels[..., LOG_RANGE] = _log_m(depth[:, *level] * stretch[*level])
    side = depth.shape[1]
    rows = ((np.arange(ROWS) + 0.5) * side / ROWS).astype(int)
    labels[..., ESTIMATES:] = _log_m(depth[:, rows, level[1][:, None]])
    return labels


def _log_m(metres: Array) -> Array:
    return np.log(np.where(metres > 0, metres, _FARTHEST_M).clip(_NEAREST_M, _FARTHEST_M))


@cache
def _geometry(side: int) -> tuple[Array, Array, tuple[Array, Array]]:
    """A pixel's level distance for each metre of depth; a column's bearing; and a bearing's level pixel."""
    centres = np.arange(side) + 0.5
    rays = Intrinsics(side, side).rays(np.dstack(np.meshgrid(centres, centres)))
    x, y, z = np.moveaxis(rays @ Pose(0, 0, 0, 0, PITCH_DEG).camera_to_world.T, 2, 0)
    row, columns = np.abs(z[:, 0]).argmin(), np.arange(Ring.cameras * side)
    slices = np.rint((side / 2 - columns - 0.5) * BEARINGS / len(columns)).astype(np.int64) % BEARINGS
    yaws = np.tile(np.arctan2(y[row], x[row]), Ring.cameras) - columns // side * (2 * math.pi / Ring.cameras)
    nearest = np.cos(yaws - np.arange(BEARINGS)[:, None] * (2 * math.pi / BEARINGS)).argmax(axis=1)
    return np.tile(np.hypot(x, y), Ring.cameras).astype(np.float32), slices, (np.full(BEARINGS, row), nearest)


@entry_point(
    float32[:, :, ::1], int32[:, :, ::1], float32[:, ::1], int64[::1], int64[::1], float32[:, :, ::1]
)
def _count_targets(
    depth: Array, mask: Array, stretch: Array, slices: Array, areas: Array, labels: Array
) -> None:
    """Every target in view counts as one, spread over its pixels, since all are worth the same."""
    for ring in range(len(mask)):
        for target in range(len(areas)):
            areas[target] = 0
        for target in mask[ring].flat:
            if target >= 0:
                areas[target] += 1
        for row in range(mask.shape[1]):
            for column in range(mask.shape[2]):
                if mask[ring, row, column] >= 0:
                    label, share = labels[ring, slices[column]], 1 / areas[mask[ring, row, column]]
                    label[LOG_COUNT] += share
                    label[LOG_DISTANCE] += share * depth[ring, row, column] * stretch[row, column]
        for label in labels[ring]:
            label[LOG_DISTANCE] = math.log(max(label[LOG_DISTANCE] / max(label[LOG_COUNT], 1e-6), _NEAREST_M))
