"""The trained explorer: its network in NumPy, and its file. `training/model.py` is its twin in PyTorch.

One small network scores every view, so what it learns of one holds for all 504. Its inputs are the
view's forecast, and a context for the move: the move's own columns, the best of its views, the status,
and what a small CNN makes of the way ahead. The context also scores the place where the move ends.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from scout_gym._arrays import checked_weights, read_arrays, write_arrays
from scout_gym.agents.explorers.pixels import policy as pixels
from scout_gym.agents.explorers.pixels.policy import PixelExplorer
from scout_gym.agents.pointer.player import POINTER_MARK, Pointer
from scout_gym.envs.explore.survey import STATUS_COLUMNS
from scout_gym.envs.observations import Observation
from scout_gym.errors import ScoutError
from scout_gym.mapping.coverage.records import (
    MOVE_COLUMNS,
    MOVES,
    PITCHES_DEG,
    TURNS_DEG,
    VIEW_COLUMNS,
)
from scout_gym.world.arrays import Array
from scout_gym.world.limits import MAX_CAPTURES

FORMAT_VERSION = 1
SHIPPED = Path(__file__).parent / "data" / "explorer.npz"
SHIPPED_NAMES = ("explorer", "pixel-explorer", "pixel-explorer-blind", "pointer")

# The sizes and scales were chosen by hand. Stored explorers depend on them.
IMAGE_PX = 32  # The side of the thumbnail that the CNN reads.
MOVE_COUNT, FACING_COUNT = len(MOVES), len(TURNS_DEG) * len(PITCHES_DEG)
VIEW_GAINS = np.array([16, 24, 10, 10, 4, 4, 8, 5, 12, 6, 5, 4], np.float32)
"""Brings each column's spread near 1."""
FACINGS = np.array(
    [
        [
            (np.cos(np.radians(turn - bearing)), np.cos(np.radians(turn)), 2 * pitch - 1)
            for turn in TURNS_DEG
            for pitch in range(len(PITCHES_DEG))
        ]
        for _, bearing in MOVES
    ],
    np.float32,
)
"""For each move and facing: how far it looks along the flight, and along the old heading, and its pitch."""

SIGHT_COLUMNS, SUMMARY_SIZE = 2, 32
PATCH_PX, PATCHES = 4, IMAGE_PX // 4
LINEARS = {
    # Two convolutions, written as products, which is several times quicker at this size: one over square
    # patches, and one across the picture, over three neighbouring columns of them.
    "sight_patch": (24, 3 * PATCH_PX**2),
    "sight_column": (32, 3 * PATCHES * 24),
    "sight1": (64, (PATCHES - 2) * 32 + STATUS_COLUMNS),
    "sight2": (MOVE_COUNT * SIGHT_COLUMNS, 64),
    "context1": (48, MOVE_COLUMNS + 2 * VIEW_COLUMNS + STATUS_COLUMNS + SIGHT_COLUMNS),
    "context2": (32, 48),
    "place1": (32, 48),
    "place2": (1, 32),
    "view1": (32, VIEW_COLUMNS + FACINGS.shape[-1]),
    "view2": (16, 32),
    "view3": (1, 16),
    "summary1": (64, STATUS_COLUMNS + 2 * VIEW_COLUMNS),
    "summary2": (SUMMARY_SIZE, 64),
}
MEMORY_LINEARS = {
    "memory_input": (4 * SUMMARY_SIZE, SUMMARY_SIZE),
    "memory_state": (4 * SUMMARY_SIZE, SUMMARY_SIZE),
    "memory_output": (MOVE_COUNT * FACING_COUNT, SUMMARY_SIZE),
}
"""A recurrent explorer's LSTM, which reads the summary and adds to each view's score."""
CONTRAST = 40.0  # Brings the spread of pixel values near 1.
PROSPECT_WORTH = 0.3  # What the place where a move ends counts for, beside the view's own gain.
SHARPNESS = 12.0  # Logits for each unit of output, which imitation teaches to be a gain in summed IoU.


def weight_shapes(recurrent: bool) -> dict[str, tuple[int, ...]]:
    layers = LINEARS | MEMORY_LINEARS if recurrent else LINEARS
    return {
        f"{name}.{part}": shape if part == "weight" else shape[:1]
        for name, shape in layers.items()
        for part in ("weight", "bias")
    }


def thumbnail(rgb: Array) -> Array:
    """(3, IMAGE_PX, IMAGE_PX) uint8."""
    return cv2.resize(rgb, (IMAGE_PX, IMAGE_PX), interpolation=cv2.INTER_AREA).transpose(2, 0, 1)


def scaled_views(observation: Observation) -> tuple[Array, Array]:
    """(moves, facings, columns), and each move's largest and mean values."""
    views = observation["views"].reshape(MOVE_COUNT, FACING_COUNT, VIEW_COLUMNS) * VIEW_GAINS
    return views, np.hstack([views.max(axis=1), views.mean(axis=1)])


class TrainedPolicy:
    """Takes the view with the highest score. It uses no random numbers."""

    def __init__(self, weights: Mapping[str, Array]) -> None:
        self._weights = weights
        self._hidden = self._cell = np.zeros(SUMMARY_SIZE, np.float32)

    def __call__(self, observation: Observation) -> int:
        return int(self.logits(observation).argmax())

    def logits(self, observation: Observation) -> Array:
        """One for each action. A recurrent explorer remembers the observation."""
        status, (views, pooled) = 2 * observation["status"] - 1, scaled_views(observation)
        moves = 2 * observation["moves"].reshape(MOVE_COUNT, -1) - 1
        context = np.hstack(
            [moves, pooled, np.tile(status, (MOVE_COUNT, 1)), self._sight(observation, status)]
        )
        context = self._relu("context1", context)
        facings = np.concatenate([views, FACINGS], axis=2).reshape(MOVE_COUNT * FACING_COUNT, -1)
        hidden = self._linear("view1", facings) + self._linear("context2", context).repeat(
            FACING_COUNT, axis=0
        )
        gains = self._linear("view3", self._relu("view2", np.maximum(hidden, 0))).ravel()
        prospects = self._linear("place2", self._relu("place1", context)).repeat(FACING_COUNT)
        logits = SHARPNESS * (gains + PROSPECT_WORTH * prospects)
        return logits + self._recall(status, pooled) if "memory_input.weight" in self._weights else logits

    def _sight(self, observation: Observation, status: Array) -> Array:
        image = thumbnail(observation["rgb"]).astype(np.float32)
        image = (image - image.mean(axis=(1, 2), keepdims=True)) / CONTRAST
        patches = image.reshape(3, PATCHES, PATCH_PX, PATCHES, PATCH_PX).transpose(3, 1, 0, 2, 4)
        columns = self._relu("sight_patch", patches.reshape(PATCHES**2, -1)).reshape(PATCHES, -1)
        image = self._relu("sight_column", np.hstack([columns[:-2], columns[1:-1], columns[2:]]))
        sight = self._linear("sight2", self._relu("sight1", np.concatenate([image.ravel(), status])))
        return 2 * np.tanh(sight / 2).reshape(MOVE_COUNT, SIGHT_COLUMNS)

    def _recall(self, status: Array, pooled: Array) -> Array:
        whole = np.concatenate(
            [status, pooled[:, :VIEW_COLUMNS].max(axis=0), pooled[:, VIEW_COLUMNS:].mean(axis=0)]
        )
        summary = self._relu("summary2", self._relu("summary1", whole))
        gates = (self._linear("memory_input", summary) + self._linear("memory_state", self._hidden)).reshape(
            4, -1
        )
        admit, keep, _, release = (1 + np.tanh(gates / 2)) / 2
        self._cell = keep * self._cell + admit * np.tanh(gates[2])
        self._hidden = release * np.tanh(self._cell)
        return self._linear("memory_output", self._hidden)

    def _linear(self, name: str, inputs: Array) -> Array:
        return inputs @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]

    def _relu(self, name: str, inputs: Array) -> Array:
        return np.maximum(self._linear(name, inputs), 0)


class Explorer(NamedTuple):
    weights: Mapping[str, Array]
    captures: int
    """The budget that it was trained for."""

    def policy(self, seed: int = 0) -> TrainedPolicy:
        """A fresh policy, for one episode."""
        return TrainedPolicy(self.weights)


def save_explorer(path: Path, explorer: Explorer) -> None:
    write_arrays(path, FORMAT_VERSION, {**explorer.weights, "captures": explorer.captures})


def load_explorer(path: str | Path = SHIPPED) -> Explorer | PixelExplorer | Pointer:
    """A shipped explorer by its name, or the one in a file that `scout train` wrote.

    `"explorer"`, the default, plays `SpatialScoutExplore-v0`. `"pixel-explorer"` and its control,
    `"pixel-explorer-blind"`, play `SpatialScoutExplore-v1`, and take a vector env's observations too.
    `"pointer"` plays `SpatialScout-v0` with `action_mode="pointing"`.

    Its `policy(seed=0)` returns a function from an observation to an action. Make one for each episode.
    """
    path = SHIPPED.with_stem(str(path)) if path in SHIPPED_NAMES else Path(path).expanduser()
    advice = f"Name {', '.join(SHIPPED_NAMES)}, or the explorer.npz that `scout train` writes into its --out."
    arrays = read_arrays(path, FORMAT_VERSION, advice)
    if POINTER_MARK in arrays:
        return Pointer.of(path, arrays)
    for_rings = pixels.MARK in arrays
    shapes = pixels.WEIGHT_SHAPES if for_rings else weight_shapes("memory_input.weight" in arrays)
    weights = checked_weights(path, arrays, shapes, advice)
    captures = arrays.get("captures", np.array(0))
    if captures.shape or captures.dtype.kind != "i" or not 1 <= captures <= MAX_CAPTURES:
        raise ScoutError(f"{path} is no explorer: captures must be a whole number from 1 to {MAX_CAPTURES}.")
    if for_rings:
        return PixelExplorer(weights, int(captures), bool(arrays[pixels.MARK].any()))
    return Explorer(weights, int(captures))
