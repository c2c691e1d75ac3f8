"""Mirrored and recoloured episodes. They add variety, since each home of the pool is played often."""

import cv2
import numpy as np

from scout_gym.agents.explorers.pixels.network import PATCHES_SHAPE, ROWS
from scout_gym.envs.ring.rules import BEARINGS, LEFT, LENGTHS_M, SIN_HEADING
from scout_gym.world.arrays import Array

_OPPOSITE = -np.arange(BEARINGS) % BEARINGS
_LEAST_GAIN = 0.65  # Of a colour channel. Chosen by hand.


class Augmentation:
    """Half of the episodes are seen in a mirror, and each has its colour channels shuffled and dimmed.

    It draws on NumPy's global generator, which stable-baselines3 seeds.
    """

    def __init__(self, episodes: int) -> None:
        rng = np.random.default_rng(np.random.randint(2**31))  # noqa: NPY002
        self._mirrored = rng.random(episodes) < 0.5
        orders = rng.permuted(np.tile(np.arange(3), (episodes, 1)), axis=1)
        self._colours = (np.eye(3)[orders] * rng.uniform(_LEAST_GAIN, 1, (episodes, 3, 1))).astype(np.float32)

    def seen(self, patches: Array, status: Array, labels: Array) -> tuple[Array, Array, Array]:
        """Changes `patches` and `labels` in place."""
        mirrored, status = self._mirrored, status.copy()
        # A cell's axes are its patches' rows and columns, and then its pixels'.
        cells = patches[mirrored][:, _OPPOSITE].reshape(-1, BEARINGS, ROWS, 2, 2, 4, 4, 3)
        patches[mirrored] = cells[:, :, :, :, ::-1, :, ::-1].reshape(-1, *PATCHES_SHAPE)
        labels[mirrored] = labels[mirrored][:, _OPPOSITE]
        status[:, [LEFT, SIN_HEADING]] *= np.where(mirrored, -1, 1)[:, None]
        for own, colours in zip(patches, self._colours, strict=True):
            own[:] = cv2.transform(own.reshape(BEARINGS, -1, 3), colours).reshape(PATCHES_SHAPE)
        return patches, status, labels

    def real(self, actions: Array) -> Array:
        bearings, lengths = np.divmod(actions, len(LENGTHS_M))
        return np.where(self._mirrored, _OPPOSITE[bearings], bearings) * len(LENGTHS_M) + lengths
