"""What a pointing policy observes. Trained policies depend on every key and column, so none may change."""

from enum import IntEnum

import numpy as np
from gymnasium import spaces

from scout_gym.envs.observations import LIMIT_M, observation_space
from scout_gym.envs.pointing.actions import MARK_COUNTS
from scout_gym.task.tools import TOOL_NAMES
from scout_gym.world.camera import Intrinsics

KEPT_MARKS = max(MARK_COUNTS)
SHARED_KEYS = ("categories", "groups", "last_call", "pose", "rgb", "target_radius")
"""Those that the other action modes have too."""


class EntityColumn(IntEnum):
    """A row of `entities`. An attempt is an entity's marks since the last one that had `restart`."""

    LISTED = 0
    IN_FOCUS = 1
    ATTEMPTS = 2
    MARKS = 3
    VIEWPOINTS = 4
    PHOTOS_SINCE_MARK = 5
    ESTIMATED = 6
    ESTIMATE_X, ESTIMATE_Y, ESTIMATE_Z = 7, 8, 9
    RESIDUAL_M = 10
    PARALLAX_DEG = 11
    SUBMITTED = 12
    ESTIMATE_SUBMITTED = 13
    ANCHOR_AHEAD = 14
    ANCHOR_U, ANCHOR_V = 15, 16
    ANCHOR_DISTANCE_M = 17
    ANCHOR_HEIGHT_M = 18


class StatusColumn(IntEnum):
    """`status`. A station is a place that is chosen from the start, and a view is a heading and a pitch."""

    STEPS_LEFT = 0
    PHOTO_IS_CURRENT = 1
    AT_STATION = 2
    STATION_BEARING, STATION_DISTANCE = 3, 4
    VIEW_HEADING, VIEW_PITCH = 5, 6
    TOOL_BEFORE_LAST = 7


def pointing_space(intrinsics: Intrinsics, max_targets: int) -> spaces.Dict:
    def numbers(count: int) -> spaces.Box:
        return spaces.Box(-LIMIT_M, LIMIT_M, (count,), np.float32)

    usual = observation_space(intrinsics, max_targets, 1)
    return spaces.Dict(
        {key: usual[key] for key in SHARED_KEYS}
        | {
            "action_mask": spaces.Box(0, 1, (len(TOOL_NAMES) * (max_targets + 1),), np.int8),
            "entities": numbers(max_targets * len(EntityColumn)),
            "marks": numbers(max_targets * KEPT_MARKS * 7),
            "status": numbers(len(StatusColumn)),
        }
    )
