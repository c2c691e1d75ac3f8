"""The pointing action: a tool, an entity, and a few small choices. No element is a coordinate.

Trained policies depend on every element and every value, so none may change.
"""

from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from scout_gym.envs.actions import checked_bins
from scout_gym.task.tools import TOOL_NAMES
from scout_gym.world.arrays import Array
from scout_gym.world.camera import Intrinsics

GET_POSE, MARK, PLACE, MOVE, ROTATE, CAPTURE, LIST, TRIANGULATE, SUBMIT, FINISH = range(len(TOOL_NAMES))
"""The tools' numbers. MARK is `get_camera_intrinsics`, whose result turns a pixel into a ray."""

HEADINGS_DEG = tuple(range(0, 360, 15))
PITCHES_DEG = tuple(range(-75, 76, 15))
ELEVATIONS_DEG = tuple(range(-60, 61, 15))
DISTANCES_M = (0.0, 0.25, 0.35, 0.5, 0.7, 1.0, 1.4, 2.0, 2.8, 4.0, 5.6)
STEPS_M = (-0.55, -0.3, 0.0, 0.3, 0.55)  # Three of the longest still make a legal move.
MARK_COUNTS = (2, 3, 4)
OFFSETS_M = (-0.06, -0.02, 0.0, 0.02, 0.06)
NO_ENTITY = 0


class PointingAction(NamedTuple):
    """Each field is an index into its values. The defaults neither move nor offset anything."""

    tool: int
    entity: int = NO_ENTITY
    """1 is the first entity of the list."""
    u: int = 0
    v: int = 0
    restart: int = 0
    heading: int = 0
    pitch: int = PITCHES_DEG.index(0)
    bearing: int = 0
    elevation: int = ELEVATIONS_DEG.index(0)
    distance: int = 0
    forward: int = STEPS_M.index(0)
    right: int = STEPS_M.index(0)
    up: int = STEPS_M.index(0)
    marks: int = 0
    offset_x: int = OFFSETS_M.index(0)
    offset_y: int = OFFSETS_M.index(0)
    offset_z: int = OFFSETS_M.index(0)


CHOICES = {
    "restart": 2,
    "heading": len(HEADINGS_DEG),
    "pitch": len(PITCHES_DEG),
    "bearing": len(HEADINGS_DEG),
    "elevation": len(ELEVATIONS_DEG),
    "distance": len(DISTANCES_M),
    **dict.fromkeys(("forward", "right", "up"), len(STEPS_M)),
    "marks": len(MARK_COUNTS),
    **dict.fromkeys(("offset_x", "offset_y", "offset_z"), len(OFFSETS_M)),
}
"""How many values each element after the pixel has."""

_ARGUMENTS = {
    MARK: ("u", "v", "restart"),
    PLACE: ("bearing", "elevation", "distance"),
    MOVE: ("forward", "right", "up"),
    ROTATE: ("heading", "pitch"),
    TRIANGULATE: ("marks",),
    SUBMIT: ("offset_x", "offset_y", "offset_z"),
}


def arguments_of(tool: int, has_entity: bool) -> tuple[str, ...]:
    """The elements that a tool reads, besides the entity. Facing an entity takes no angles."""
    return () if tool == ROTATE and has_entity else _ARGUMENTS.get(tool, ())


class PointingActions:
    def __init__(self, intrinsics: Intrinsics, max_targets: int, max_frames: int) -> None:
        sizes = [len(TOOL_NAMES), max_targets + 1, intrinsics.width, intrinsics.height, *CHOICES.values()]
        self._sizes = sizes
        self.space: spaces.Space[Any] = spaces.MultiDiscrete(sizes)

    def read(self, action: Any) -> PointingAction:
        return PointingAction(*checked_bins(action, self._sizes))

    def masks(self, allowed: Array) -> Array:
        """MaskablePPO's flags. It masks each element alone, so it sees less than the table `allowed` says."""
        rest = np.ones(sum(self._sizes[2:]), bool)
        return np.concatenate([allowed.any(axis=1), allowed.any(axis=0), rest])
