"""A trained pixel explorer, and its file."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scout_gym._arrays import write_arrays
from scout_gym.agents.explorers.pixels.memory import StopMemory
from scout_gym.agents.explorers.pixels.network import LINEARS, SEAMS, Operations, choose, patches_of, see
from scout_gym.envs.observations import Observation
from scout_gym.envs.ring.rules import SIN_HEADING, Ring
from scout_gym.errors import ScoutError
from scout_gym.world.arrays import Array

FORMAT_VERSION = 1
MARK = "blind"
"""The array by which a pixel explorer's file is told from that of a `SpatialScoutExplore-v0` policy."""
WEIGHT_SHAPES = {
    f"{name}.{part}": shape if part == "weight" else shape[:1]
    for name, shape in LINEARS.items()
    for part in ("weight", "bias")
}


class PixelPolicy:
    """Takes the move with the highest logit, in one episode or in a vector env's that start together."""

    def __init__(self, weights: Mapping[str, Array], blind: bool) -> None:
        self._weights, self._blind = weights, blind
        self._memory: StopMemory | None = None

    def __call__(self, observation: Observation) -> int | Array:
        actions = self.logits(observation).argmax(axis=-1)
        return actions if actions.ndim else int(actions)

    def logits(self, observation: Observation) -> Array:
        """One for each action. The observation is remembered."""
        strips, status = np.asarray(observation["rgb"]), np.asarray(observation["status"])
        if status.shape[-1] != SIN_HEADING + 1 or strips.shape[-2] != Ring.cameras * strips.shape[-3]:
            raise ScoutError(
                f"This policy is for SpatialScoutExplore-v1, with {Ring.cameras} square photos a ring."
            )
        patches = patches_of(strips.reshape(-1, *strips.shape[-3:])).astype(np.float32)
        ops = Operations(self._linear, lambda x: np.maximum(x, 0), np.concatenate, SEAMS)
        sight, predictions = see(ops, patches * 0 if self._blind else patches)
        self._memory = self._memory or StopMemory(len(patches))
        logits, _ = choose(ops, sight, *self._memory.add(status.reshape(len(patches), -1), predictions))
        return logits.reshape(*status.shape[:-1], -1)

    def _linear(self, name: str, inputs: Array) -> Array:
        outputs = inputs.reshape(-1, inputs.shape[-1]) @ self._weights[f"{name}.weight"].T
        return outputs.reshape(*inputs.shape[:-1], -1) + self._weights[f"{name}.bias"]


class PixelExplorer(NamedTuple):
    weights: Mapping[str, Array]
    captures: int
    """The budget that it was trained for."""
    blind: bool
    """Whether its photos are blanked, as those of the control were in training."""

    def policy(self, seed: int = 0) -> PixelPolicy:
        """A fresh policy, for one episode. It uses no random numbers."""
        return PixelPolicy(self.weights, self.blind)

    def save(self, path: Path) -> None:
        write_arrays(path, FORMAT_VERSION, {**self.weights, "captures": self.captures, MARK: self.blind})
