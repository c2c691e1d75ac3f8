"""The pinhole camera: poses, intrinsics, projection and rays.

Yaw is counter-clockwise from +X seen from above, positive pitch looks up, and there is no roll.
A camera's own axes are forward, left, up. Pixels are continuous `[u, v]` from the top-left corner.
"""

import math
import numbers
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from scout_gym.errors import ScoutError
from scout_gym.world.arrays import Array, Vec3
from scout_gym.world.limits import MAX_FRAME_PX, MIN_FRAME_PX

VERTICAL_FOV_RAD = 1.0
FOV_RANGE_DEG = 10.0, 150.0
NEAR_M = 0.01
FAR_M = 100.0
MAX_PITCH_DEG = 85.0
START_HEIGHT_M = 1.45
START_PITCH_DEG = -12.0

Resolution = int | tuple[int, int]


def camera_axes(yaw_deg: float, pitch_deg: float) -> tuple[Vec3, Vec3, Vec3]:
    """Forward, left and up. Kernels compile this, so it is plain arithmetic in its arguments' type."""
    yaw, pitch = math.radians(yaw_deg), math.radians(pitch_deg)
    cy, sy, cp, sp = math.cos(yaw), math.sin(yaw), math.cos(pitch), math.sin(pitch)
    return (cy * cp, sy * cp, sp), (-sy, cy, cy - cy), (-cy * sp, -sy * sp, cp)


class Pose(NamedTuple):
    """A camera in the world frame."""

    x: float
    y: float
    z: float
    yaw_deg: float
    pitch_deg: float

    @property
    def position(self) -> Array:
        return np.array(self[:3], float)

    def axes(self) -> tuple[Vec3, Vec3, Vec3]:
        """Forward, left and up in the world frame, as plain floats."""
        return camera_axes(self.yaw_deg, self.pitch_deg)

    @property
    def camera_to_world(self) -> Array:
        """The 3x3 rotation whose columns are forward, left and up."""
        return np.array(self.axes()).T

    def to_camera(self, world_m: ArrayLike) -> Array:
        """(..., 3) world points in this camera's frame. For the start pose, that is the task frame."""
        return (np.asarray(world_m, float) - self.position) @ self.camera_to_world

    def to_world(self, camera_m: ArrayLike) -> Array:
        """The inverse of `to_camera`."""
        return np.asarray(camera_m, float) @ self.camera_to_world.T + self.position

    @classmethod
    def looking_at(cls, position: ArrayLike, point: ArrayLike) -> "Pose":
        """The pose at `position` that faces `point`, as far as the pitch limit allows."""
        x, y, z = np.asarray(position, float).tolist()
        dx, dy, dz = (np.asarray(point, float) - (x, y, z)).tolist()
        pitch = math.degrees(math.atan2(dz, math.hypot(dx, dy)))
        return cls(x, y, z, math.degrees(math.atan2(dy, dx)), clamp_pitch(pitch))

    @classmethod
    def parse(cls, value: Any) -> "Pose":
        """A user's `camera_start`, checked."""
        items = list(value) if isinstance(value, list | tuple | np.ndarray) else []
        real = all(isinstance(n, numbers.Real) and not isinstance(n, bool) for n in items)
        if len(items) != 5 or not real or not all(abs(n) < 1e9 for n in items):
            raise ScoutError(
                f"camera_start must be five finite numbers (x, y, z, yaw_deg, pitch_deg), not {value!r}."
            )
        if abs(items[4]) > MAX_PITCH_DEG:
            raise ScoutError(f"camera_start's pitch must be within +-{MAX_PITCH_DEG:g}, not {items[4]}.")
        return cls(*map(float, items))


def clamp_pitch(pitch_deg: float) -> float:
    return max(-MAX_PITCH_DEG, min(MAX_PITCH_DEG, pitch_deg))


@dataclass(frozen=True)
class Intrinsics:
    """Square pixels and a centred axis. With no focal length, it has the published field of view."""

    width: int
    height: int
    focal_px: float = 0.0

    def __post_init__(self) -> None:
        if not self.focal_px:
            object.__setattr__(self, "focal_px", self.height / (2 * math.tan(VERTICAL_FOV_RAD / 2)))

    @classmethod
    def of(cls, resolution: Any, fov_deg: Any = None) -> "Intrinsics":
        """From a user's `resolution`, one side of a square or (width, height), and vertical `fov_deg`."""
        sides = tuple(resolution) if isinstance(resolution, list | tuple) else (resolution, resolution)
        if len(sides) != 2 or not all(
            isinstance(side, int | np.integer) and MIN_FRAME_PX <= side <= MAX_FRAME_PX for side in sides
        ):
            raise ScoutError(
                f"resolution must be a whole number of pixels from {MIN_FRAME_PX} to {MAX_FRAME_PX}, "
                f"or a (width, height) pair of them, not {resolution!r}."
            )
        (width, height), (least, most) = map(int, sides), FOV_RANGE_DEG
        if fov_deg is None:
            return cls(width, height)
        if not isinstance(fov_deg, numbers.Real) or not least <= float(fov_deg) <= most:
            raise ScoutError(f"fov_deg must be from {least:g} to {most:g} degrees, not {fov_deg!r}.")
        return cls(width, height, height / (2 * math.tan(math.radians(fov_deg) / 2)))

    def scaled(self, factor: float) -> "Intrinsics":
        """The same view in more or fewer pixels."""
        width, height = (max(round(side * factor), 1) for side in (self.width, self.height))
        return Intrinsics(width, height, self.focal_px * factor)

    def project(self, camera_m: ArrayLike) -> Array:
        """(..., 2) pixels of (..., 3) points in the camera's frame, which must be in front of it."""
        points = np.asarray(camera_m, float)
        return (self.width / 2, self.height / 2) - self.focal_px * points[..., 1:] / points[..., :1]

    def rays(self, pixel_xy: ArrayLike) -> Array:
        """(..., 3) directions through (..., 2) pixels, in the camera's frame, with forward = 1."""
        sideways = ((self.width / 2, self.height / 2) - np.asarray(pixel_xy, float)) / self.focal_px
        return np.concatenate([np.ones_like(sideways[..., :1]), sideways], axis=-1)
