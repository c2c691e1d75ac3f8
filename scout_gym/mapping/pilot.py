"""Flying to poses through the tools.

The task frame is tilted, like the start camera. The pilot works in the level frame, which has its origin at
the start, x along the start's heading, y to its left and z vertical.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from scout_gym.mapping.mapper import level_axes
from scout_gym.task.access import Tools
from scout_gym.task.calls import Json, ToolCall, ToolResult, frame_name
from scout_gym.task.conditions import with_ids
from scout_gym.world.arrays import Image
from scout_gym.world.camera import Intrinsics, Pose


class Capture(NamedTuple):
    data: Json
    """The result of `capture_image`, as `Mapper.add` takes it."""
    image: Image
    pose: Pose
    """As it was reported, in the level frame."""
    blocked: bool = False
    """Whether the flight to it was refused, or stopped short."""


class Pilot:
    """Takes one turn to learn the task, the lens and the vertical, and then one for each batch of photos."""

    def __init__(self, tools: Tools, rows: int | None = None) -> None:
        """`rows` is how many ids to make up, if the list is open."""
        self._tools = tools
        listing, intrinsics, turned, _ = tools.turn(
            [ToolCall("list_entities"), ToolCall("get_camera_intrinsics"), _rotate(90.0), _rotate(-90.0)]
        )
        self.listing, self.intrinsics = with_ids(listing.data, rows), intrinsics.data
        self.lens = Intrinsics(self.intrinsics["width"], self.intrinsics["height"], self.intrinsics["fx"])
        # The camera never rolls, so after a quarter turn its left is level, and points back along the start's
        # heading. The vertical is at right angles to that. Unlike a move up, this is exact under pose noise.
        (_, left_x, _), _, (_, left_z, _) = turned.data["camera_to_task_rotation"]
        self.up = left_z, 0.0, -left_x
        self.level_to_task = level_axes(self.up)
        self.pose = self.level_pose(tools.start_pose)
        """That of the latest capture."""

    def start(self) -> Capture:
        """Frame 0, which is free."""
        pose = self._tools.start_pose
        return Capture({"frame": frame_name(0), "pose": pose}, self._tools.start_image, self.level_pose(pose))

    def photograph(self, poses: Sequence[Pose]) -> list[Capture]:
        """A capture for each pose, unless the episode has none left to give."""
        calls, facing = [], self.pose
        for pose in poses:
            calls += self._flight_between(facing, pose)
            facing = pose
        return self._fly(calls)

    def step(self, position_m: Sequence[float], turn_deg: float, pitch_deg: float) -> Capture | None:
        """One photo, after a turn to the left of the present heading."""
        captures = self._fly(self._flight(position_m, turn_deg, pitch_deg - self.pose.pitch_deg))
        return captures[0] if captures else None

    def turn_frame(self, yaw_deg: float) -> None:
        """Turn the level frame to the left. Earlier captures keep their poses in the old one."""
        self.level_to_task = self.level_to_task @ Pose(0, 0, 0, yaw_deg, 0).camera_to_world
        self.pose = self.pose._replace(yaw_deg=self.pose.yaw_deg - yaw_deg)

    def level_pose(self, pose: Json) -> Pose:
        """A tool's pose in the level frame."""
        task_to_level = self.level_to_task.T.tolist()
        x, y, z = _rotated(task_to_level, [row[0] for row in pose["camera_to_task_rotation"]])
        yaw, pitch = math.atan2(y, x), math.atan2(z, math.hypot(x, y))
        return Pose._make([*_rotated(task_to_level, pose["xyz_m"]), math.degrees(yaw), math.degrees(pitch)])

    def move_to(self, position_m: Sequence[float]) -> ToolCall:
        """The call that flies to a point in the level frame."""
        x, y, z = _rotated(self.level_to_task.tolist(), position_m)
        return ToolCall("set_camera_position", {"x": x, "y": y, "z": z})

    def _flight_between(self, facing: Pose, goal: Pose) -> list[ToolCall]:
        turn_deg = math.remainder(goal.yaw_deg - facing.yaw_deg, 360)
        return self._flight(goal[:3], turn_deg, goal.pitch_deg - facing.pitch_deg)

    def _flight(self, position_m: Sequence[float], turn_deg: float, tilt_deg: float) -> list[ToolCall]:
        return [self.move_to(position_m), _rotate(turn_deg, tilt_deg), ToolCall("capture_image")]

    def _fly(self, calls: list[ToolCall]) -> list[Capture]:
        results, captures = self._tools.turn(calls), []
        for move, photo in zip(results[::3], results[2::3], strict=True):
            if photo.image is not None:
                self.pose = self.level_pose(photo.data["pose"])
                captures.append(Capture(photo.data, photo.image, self.pose, was_blocked(move)))
        return captures


def was_blocked(move: ToolResult) -> bool:
    return move.refused or move.data.get("collided", False)


def _rotate(yaw_deg: float, pitch_deg: float = 0.0) -> ToolCall:
    return ToolCall("rotate_camera", {"yaw_deg": yaw_deg, "pitch_deg": pitch_deg})


def _rotated(rotation: list[list[float]], vector: Sequence[float]) -> list[float]:
    """In plain floats, which are quicker than NumPy at this size, and round alike on every CPU."""
    x, y, z = vector
    return [a * x + b * y + c * z for a, b, c in rotation]
