"""A batch of pointing observations, as the numbers that the network reads. Nothing here is learned."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from scout_gym.envs.pointing import actions as act
from scout_gym.envs.pointing.observations import EntityColumn as Column
from scout_gym.envs.pointing.observations import StatusColumn as Status
from scout_gym.task.tools import TOOL_NAMES
from scout_gym.world.arrays import Array

# Small counts and choices are one-hot, with this many places. The last stands for all that are larger.
_COUNTS = {Column.ATTEMPTS: 5, Column.MARKS: 8, Column.VIEWPOINTS: 10, Column.PHOTOS_SINCE_MARK: 4}
_SETTINGS = {
    Status.TOOL_BEFORE_LAST: len(TOOL_NAMES),
    Status.STATION_BEARING: act.CHOICES["bearing"],
    Status.STATION_DISTANCE: act.CHOICES["distance"],
    Status.VIEW_HEADING: act.CHOICES["heading"],
    Status.VIEW_PITCH: act.CHOICES["pitch"],
}
_FLAGS = [Column.IN_FOCUS, Column.ESTIMATED, Column.SUBMITTED, Column.ESTIMATE_SUBMITTED]
_ENTITY_TOOLS = [act.MARK, act.TRIANGULATE, act.SUBMIT]
ENTITY_FEATURES = sum(_COUNTS.values()) + len(_FLAGS) + len(_ENTITY_TOOLS) + 4
CAMERA_FEATURES = sum(_SETTINGS.values()) + len(TOOL_NAMES) + 1 + 6


class Tables(NamedTuple):
    """All of N observations but their photos, with E rows for entities."""

    entities: Array
    """(N, E, columns)"""
    categories: Array
    groups: Array
    allowed: Array
    """(N, 1 + E, tools)"""
    status: Array
    last_call: Array
    target_radius: Array

    @classmethod
    def of(cls, observations: Mapping[str, Array]) -> "Tables":
        """Rows that are padding in the whole batch are left out, since they would only cost time."""
        count, rows = observations["groups"].shape
        used = int(np.count_nonzero(observations["groups"].any(axis=0)))
        allowed = observations["action_mask"].reshape(count, -1, 1 + rows).swapaxes(1, 2)
        return cls(
            observations["entities"].reshape(count, rows, -1)[:, :used].copy(),
            observations["categories"][:, :used].astype(np.int64),
            observations["groups"][:, :used].astype(np.int64),
            allowed[:, : 1 + used] > 0,
            *(observations[key] for key in ("status", "last_call", "target_radius")),
        )

    @property
    def listed(self) -> Array:
        return self.entities[..., Column.LISTED]

    def entity_features(self) -> Array:
        """(N, E, ENTITY_FEATURES). The factors bring each measure's usual range near 1."""
        table = self.entities
        distances_m = np.where(
            table[..., Column.MARKS], table[..., Column.ANCHOR_DISTANCE_M].clip(0.1, 10), 1
        )
        measures = (
            np.log(distances_m),
            table[..., Column.ANCHOR_HEIGHT_M].clip(-2, 2),
            (25 * table[..., Column.RESIDUAL_M] / distances_m).clip(max=3),
            table[..., Column.PARALLAX_DEG] / 45,
        )
        parts = [_one_hot(table[..., column], size) for column, size in _COUNTS.items()]
        parts += table[..., _FLAGS], self.allowed[:, 1:, _ENTITY_TOOLS], np.stack(measures, -1)
        return np.concatenate(parts, -1, dtype=np.float32)

    def camera_features(self) -> Array:
        """(N, CAMERA_FEATURES)"""
        status = self.status
        unsubmitted = (self.listed - self.entities[..., Column.SUBMITTED]).sum(axis=1)
        steps_each = status[:, Status.STEPS_LEFT] / unsubmitted.clip(min=1)
        measures = (
            status[:, Status.PHOTO_IS_CURRENT],
            status[:, Status.AT_STATION],
            unsubmitted == 0,
            unsubmitted / self.listed.sum(axis=1),
            np.log(steps_each.clip(5, 100) / 30),
            np.log(self.target_radius[:, 0].clip(0.5, 8) / 2),
        )
        parts = [_one_hot(status[:, column], size) for column, size in _SETTINGS.items()]
        return np.concatenate([*parts, self.last_call, np.stack(measures, -1)], -1, dtype=np.float32)


def _one_hot(values: Array, size: int) -> Array:
    return np.minimum(values, size - 1)[..., None] == np.arange(size)
