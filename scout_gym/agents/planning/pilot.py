"""Flying to poses through the tools.

The level frame has its origin at the start, x along the start's heading, y to its left and z vertical.
"""

import math
from collections.abc import Sequence

import numpy as np

from scout_gym.mapping.mapper import level_axes
from scout_gym.task.access import Tools
from scout_gym.task.calls import Json, ToolCall, ToolResult
from scout_gym.world.camera import Pose

_PROBE_M = 0.5


class Pilot:
    """Takes one turn to learn the task, the lens and the vertical, and then one for each batch of photos."""

    def __init__(self, tools: Tools) -> None:
        self._tools = tools
        rise = {"forward": 0.0, "right": 0.0, "up": _PROBE_M}
        listing, lens, risen = tools.turn(
            [("list_entities", {}), ("get_camera_intrinsics", {}), ("move_camera", rise)]
        )
        if risen.refused:  # The start is at the top of the world.
            self.up = [-n for n in tools.call("move_camera", rise | {"up": -_PROBE_M}).data["xyz_m"]]
        else:
            self.up = risen.data["xyz_m"]
        self.listing, self.intrinsics = listing.data, lens.data
        self.level_to_task = level_axes(self.up)
        self._pose = self.level_pose(tools.start_pose)

    def level_pose(self, pose: Json) -> Pose:
        """A tool's pose in the level frame."""
        x, y, z = (np.array(pose["camera_to_task_rotation"])[:, 0] @ self.level_to_task).tolist()
        yaw_deg, pitch_deg = math.degrees(math.atan2(y, x)), math.degrees(math.atan2(z, math.hypot(x, y)))
        east, north, height = (pose["xyz_m"] @ self.level_to_task).tolist()
        return Pose(east, north, height, yaw_deg, pitch_deg)

    def photograph(self, poses: Sequence[Pose]) -> list[ToolResult]:
        """A capture for each pose. One that is out of bounds is taken from where the camera was."""
        calls, facing = [], self._pose
        for pose in poses:
            position = dict(zip("xyz", (self.level_to_task @ pose.position).tolist(), strict=True))
            yaw_deg = math.remainder(pose.yaw_deg - facing.yaw_deg, 360)
            turn = {"yaw_deg": yaw_deg, "pitch_deg": pose.pitch_deg - facing.pitch_deg}
            calls += [
                ToolCall("set_camera_position", position),
                ToolCall("rotate_camera", turn),
                ToolCall("capture_image"),
            ]
            facing = pose
        captures = self._tools.turn(calls)[2::3]
        self._pose = self.level_pose(captures[-1].data["pose"])
        return captures
