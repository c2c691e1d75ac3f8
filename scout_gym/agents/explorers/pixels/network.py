"""The pixel explorer's network, written once for NumPy and for PyTorch.

Everything is a row for each of the 24 bearings, and the layers that mix bearings go round in a circle. So
what the network learns of one direction holds for all of them. Its sizes were chosen by hand, to train on one
CPU core, and stored policies depend on them.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import cv2
import numpy as np

from scout_gym.agents.explorers.pixels.memory import BEARING_FEATURES, ESTIMATES, MOVE_FEATURES
from scout_gym.envs.ring.rules import BEARINGS, LENGTHS_M, Ring
from scout_gym.world.arrays import Array

PHOTO_PX, ROWS = 32, 4
"""Each photo is shrunk to this side. A bearing's slice of the strip is then ROWS cells of 8 x 8 pixels."""
PATCHES_SHAPE = BEARINGS, ROWS * 4, 4 * 4 * 3
"""For each bearing, each cell's four patches of 4 x 4 pixels."""
PREDICTIONS = ESTIMATES + ROWS
"""For each bearing: what the memory keeps, and the log of each cell's depth, which only training reads."""
_PER_PHOTO = BEARINGS // Ring.cameras
_SIGHT, _PLAN, _MOVE = 96, 64, 32
_CONTRAST = 48.0  # Brings the spread of pixel values near 1.

LINEARS = {
    "patch": (32, PATCHES_SHAPE[2]),
    "cell": (64, 4 * 32),
    "slice": (_SIGHT, ROWS * 64),
    "seam": (_SIGHT, _PER_PHOTO),
    "sight1": (_SIGHT, 3 * _SIGHT),
    "sight2": (_SIGHT, 3 * _SIGHT),
    "predict": (PREDICTIONS, _SIGHT),
    "glance": (16, _SIGHT),
    "plan0": (_PLAN, 16 + BEARING_FEATURES + len(LENGTHS_M) * MOVE_FEATURES),
    "plan1": (_PLAN, 3 * _PLAN),
    "whole": (_PLAN, _PLAN),
    "context": (len(LENGTHS_M) * _MOVE, _PLAN),
    "move1": (_MOVE, MOVE_FEATURES),
    "move2": (1, _MOVE),
}
"""Each layer's outputs and inputs."""
SEAMS = np.eye(_PER_PHOTO, dtype=np.float32)[np.arange(BEARINGS) % _PER_PHOTO]
"""Where each bearing lies in its photo. One in four is where two photos meet."""


class Operations(NamedTuple):
    """What differs between NumPy and PyTorch."""

    linear: Callable[[str, Any], Any]
    relu: Callable[[Any], Any]
    join: Callable[[list[Any], int], Any]
    seams: Any


def patches_of(strips: Array) -> Array:
    """(N, *PATCHES_SHAPE) uint8 from N strips of any size, with bearings in the actions' order."""
    size, cell_px = (Ring.cameras * PHOTO_PX, PHOTO_PX), PHOTO_PX // ROWS
    small = np.array([cv2.resize(strip, size, interpolation=cv2.INTER_AREA) for strip in strips])
    # Bearing 0 is the middle of the first photo, and bearings go left while the strip goes right.
    columns = (PHOTO_PX + cell_px) // 2 - 1 - np.arange(size[0])
    cells = small.take(columns, axis=2, mode="wrap").reshape(-1, ROWS, 2, 4, BEARINGS, 2, 12)
    return cells.transpose(0, 4, 1, 2, 5, 3, 6).reshape(-1, *PATCHES_SHAPE)


def _with_neighbours(ops: Operations, rows: Any, reach: int) -> Any:
    ring = ops.join([rows[:, -reach:], rows, rows[:, :reach]], 1)
    return ops.join([ring[:, :BEARINGS], rows, ring[:, 2 * reach :]], 2)


def see(ops: Operations, patches: Any) -> tuple[Any, Any]:
    """Features and predictions for each bearing, from patches as floats, less the ring's mean colour."""
    count, (linear, relu, _, seams) = len(patches), ops
    mean = patches.reshape(count, -1, PATCHES_SHAPE[2]).mean(1).reshape(count, -1, 3).mean(1)
    centred = patches - ops.join([mean] * (PATCHES_SHAPE[2] // 3), 1)[:, None, None]
    cells = relu(
        linear("cell", relu(linear("patch", centred / _CONTRAST)).reshape(count, BEARINGS, ROWS, -1))
    )
    sight = relu(linear("slice", cells.reshape(count, BEARINGS, -1)) + linear("seam", seams))
    sight = sight + relu(linear("sight1", _with_neighbours(ops, sight, 1)))
    sight = sight + relu(linear("sight2", _with_neighbours(ops, sight, 2)))
    return sight, linear("predict", sight)


def choose(ops: Operations, sight: Any, bearings: Any, moves: Any) -> tuple[Any, Any]:
    """A logit for each action, and a summary of the state. `bearings` and `moves` are the memory's."""
    count, (linear, relu, join, _) = len(moves), ops
    plan = relu(
        linear("plan0", join([linear("glance", sight), bearings, moves.reshape(count, BEARINGS, -1)], 2))
    )
    plan = plan + relu(linear("plan1", _with_neighbours(ops, plan, 1)))
    summary = plan.mean(1)
    context = linear("context", relu(plan + linear("whole", summary)[:, None]))
    hidden = relu(linear("move1", moves) + context.reshape(count, BEARINGS, len(LENGTHS_M), -1))
    return linear("move2", hidden).reshape(count, -1), summary
