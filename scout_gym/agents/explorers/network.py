"""The trained explorer's network, in NumPy. `training/model.py` is its twin in PyTorch.

One small network scores every view, so what it learns of one holds for all 504. Its inputs are the
view's forecast, and a context for the move: the move's own columns, the best of its views, the status,
and what a small CNN makes of the way ahead.
"""

from collections.abc import Mapping

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from scout_gym.envs.explore.survey import STATUS_COLUMNS
from scout_gym.envs.observations import Observation
from scout_gym.mapping.coverage.records import (
    MOVE_COLUMNS,
    MOVES,
    PITCHES_DEG,
    TURNS_DEG,
    VIEW_COLUMNS,
)
from scout_gym.world.arrays import Array

IMAGE_PX = 32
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
"""For each move and facing: whether it looks on along the flight, whether it keeps the heading, and its pitch."""

SIGHT_COLUMNS, SUMMARY_SIZE = 2, 32
CONVOLUTIONS = {"eye1": (12, 3), "eye2": (24, 12), "eye3": (32, 24)}
"""Outputs and inputs. Each is 4 x 4, with stride 2 and padding 1."""
LINEARS = {
    "sight1": (64, 32 * (IMAGE_PX // 8) ** 2 + STATUS_COLUMNS),
    "sight2": (MOVE_COUNT * SIGHT_COLUMNS, 64),
    "context1": (48, MOVE_COLUMNS + 2 * VIEW_COLUMNS + STATUS_COLUMNS + SIGHT_COLUMNS),
    "context2": (32, 48),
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
SHARPNESS = 12.0
"""Logits for each unit of the network's output, which imitation teaches to be a gain in summed IoU."""


def weight_shapes(recurrent: bool) -> dict[str, tuple[int, ...]]:
    layers = {name: (*sizes, 4, 4) for name, sizes in CONVOLUTIONS.items()} | LINEARS
    layers |= MEMORY_LINEARS if recurrent else {}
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
        context = self._linear("context2", self._relu("context1", context))
        hidden = self._linear("view1", np.concatenate([views, FACINGS], axis=2)) + context[:, None]
        logits = SHARPNESS * self._linear("view3", self._relu("view2", np.maximum(hidden, 0))).ravel()
        return logits + self._recall(status, pooled) if "memory_input.weight" in self._weights else logits

    def _sight(self, observation: Observation, status: Array) -> Array:
        image = thumbnail(observation["rgb"]).astype(np.float32) / 64 - 2
        for name in CONVOLUTIONS:
            padded = np.zeros((len(image), image.shape[1] + 2, image.shape[2] + 2), np.float32)
            padded[:, 1:-1, 1:-1] = image
            patches = sliding_window_view(padded, (4, 4), (1, 2))[:, ::2, ::2]  # type: ignore[call-overload]
            image = np.tensordot(self._weights[f"{name}.weight"], patches, ((1, 2, 3), (0, 3, 4)))
            image = np.maximum(image + self._weights[f"{name}.bias"][:, None, None], 0)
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
