"""Poses as the tools report them: in the task frame, which is the start camera's.

This runs on most steps, so it is written out in plain floats. On 3x3 matrices NumPy is ten times slower.
"""

import math

from scout_gym.task.calls import Json
from scout_gym.world.arrays import Vec3
from scout_gym.world.camera import Pose, camera_axes


class PoseReporter:
    """Keeps the last rotation that it worked out, since a move or a capture reports it again."""

    def __init__(self, start: Pose) -> None:
        self._origin, self._axes = (start.x, start.y, start.z), start.axes()
        self._yaw_deg = self._pitch_deg = math.nan
        self._rotation: tuple[Vec3, Vec3, Vec3] = self._axes

    def to_world(self, x: float, y: float, z: float) -> Vec3:
        (ox, oy, oz), ((ax, ay, az), (bx, by, bz), (cx, cy, cz)) = self._origin, self._axes
        return ox + x * ax + y * bx + z * cx, oy + x * ay + y * by + z * cy, oz + x * az + y * bz + z * cz

    def describe(self, pose: Pose) -> Json:
        """Every list in the result is new, so an agent may change it."""
        x, y, z, yaw_deg, pitch_deg = pose
        (ox, oy, oz), ((ax, ay, az), (bx, by, bz), (cx, cy, cz)) = self._origin, self._axes
        if yaw_deg != self._yaw_deg or pitch_deg != self._pitch_deg:
            (fx, fy, fz), (lx, ly, _), (ux, uy, uz) = camera_axes(yaw_deg, pitch_deg)
            self._rotation = (
                (ax * fx + ay * fy + az * fz, ax * lx + ay * ly, ax * ux + ay * uy + az * uz),
                (bx * fx + by * fy + bz * fz, bx * lx + by * ly, bx * ux + by * uy + bz * uz),
                (cx * fx + cy * fy + cz * fz, cx * lx + cy * ly, cx * ux + cy * uy + cz * uz),
            )
            self._yaw_deg, self._pitch_deg = yaw_deg, pitch_deg
        first, second, third = self._rotation
        x, y, z = x - ox, y - oy, z - oz
        return {
            "xyz_m": [ax * x + ay * y + az * z, bx * x + by * y + bz * z, cx * x + cy * y + cz * z],
            "camera_to_task_rotation": [[*first], [*second], [*third]],
            "axes": "+x forward, +y left, +z up, of the start camera",
            "units": "metres",
        }
