"""The batched env's memory.

Positions and angles are of the device's `real` type. On the CPU that is float64, and the kernels round as the
tools do. On a GPU it is float32, and so that nothing there becomes 64-bit, constants come in a record too.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from scout_gym._jit.memory import layout
from scout_gym.world.arrays import Array

NONE = -1

MARK = layout(target=np.int32, category=np.int32)
"""An instance's position in `list_entities`, and the category that the detector gives it; or NONE."""


class Layouts(NamedTuple):
    rules: np.dtype[Any]
    home: np.dtype[Any]
    target: np.dtype[Any]
    order: np.dtype[Any]
    episode: np.dtype[Any]


@cache
def layouts(real: Any) -> Layouts:
    return Layouts(
        rules=layout(
            spacing_deg=real, longest_m=real, length_scale_m=real, target_scale=real, clearance_m=real,
            focal_px=real, width=np.int32, height=np.int32, cameras=np.int32, collisions=np.bool_,
        ),
        home=layout(
            origin=(real, 3),  # The start, in the world.
            task_axes=(real, (3, 3)),  # The task frame's, as rows in the world frame.
            level_to_task=(real, (3, 3)),
            yaw_deg=real, pitch_deg=real,  # Of the first photo.
            start_pitch_deg=real, radius_m=real, bound_m=real,
            reach_m=real,  # Where it is not 0, it replaces the bound.
            first_target=np.int32, target_count=np.int32,
            first_mark=np.int32, instance_count=np.int32, category_count=np.int32,
        ),
        target=layout(
            centre=(real, 3), half_size=(real, 3), category=np.int32,
            # Read down a home's rows, these list its targets by group, and where each one's group ends.
            member=np.int32, group_end=np.int32,
        ),
        order=layout(
            # What one env does in this call: start an episode, or make a move.
            bearing_deg=real, length_m=real, share_left=real, env=np.int32, home=np.int32,
            starts=np.bool_, ends=np.bool_, pays=np.bool_,
        ),
        episode=layout(
            position=(real, 3), yaw_deg=real,  # The camera's, in the world.
            place=(real, 2), heading_deg=real,  # The same in the level frame, as the policy knows them.
            paid=real,
        ),
    )  # fmt: skip


class State(NamedTuple):
    """What every kernel of a step is given. Item n of a kernel, and row n of a result, are for order n."""

    rules: Array
    orders: Array
    episodes: Array
    """A row for each env."""
    homes: Array
    targets: Array
    marks: Array


class Payments(NamedTuple):
    rewards: Array
    scores: Array
    """0 until an episode ends."""
