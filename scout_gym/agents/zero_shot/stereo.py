"""Depth from two photos that are a step apart. All positions are in the pilot's level frame."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from scout_gym.mapping.pilot import Capture, Pilot, was_blocked
from scout_gym.task.calls import ToolCall
from scout_gym.world.arrays import Array, Image
from scout_gym.world.camera import Intrinsics, Pose
from scout_gym.world.limits import MAX_CALLS_PER_TURN

# Chosen by hand on `val` and `hard-val` homes, against the renderer's depth.
_MATCHED_HEIGHT_PX = 256  # Larger photos are matched at this height, and then refined at their own.
_DISPARITIES = 48
_SMALL_STEP_COST, _JUMP_COST = 100, 900  # SGBM's P1 and P2.
_LEAST_SLOPE = 1.0  # In grey levels a pixel, along the row. A flatter patch fits any disparity.
_MOST_MISFIT_PX = 0.6  # The shift that would explain what is left of the difference between two patches.
_LEAST_DISPARITY_PX = 1.5
_WINDOW = (5, 5)
_CALLS_PER_PAIR = 5


@dataclass(eq=False)
class StereoView:
    """A capture, and a second photo from `baseline_m` to its right."""

    capture: Capture
    right: Image
    baseline_m: float
    lens: Intrinsics

    @property
    def pose(self) -> Pose:
        return self.capture.pose

    def rough_points_m(self) -> Array:
        """(N, 3) points from a thinned, unrefined match, which is enough to plan with."""
        left, right, disparity = self._matched
        sure = _refined(left, right, disparity, steps=0)[1]
        rows, columns = np.nonzero(sure[::2, ::2])
        scale = self.lens.height / len(left)
        depths_m = self.lens.focal_px * self.baseline_m / (scale * disparity[2 * rows, 2 * columns])
        return self.points_m((2 * np.column_stack([columns, rows]) + 0.5) * scale, depths_m)

    @cached_property
    def depth_m(self) -> Array:
        """(H, W) distances along the camera's axis. NaN where there is no edge or texture to be sure of."""
        left, _, disparity = self._matched
        size, scale = (self.lens.width, self.lens.height), self.lens.height / len(left)
        disparity = cv2.resize(disparity, size, interpolation=cv2.INTER_NEAREST_EXACT) * scale
        disparity, sure = _refined(self.capture.image, self.right, disparity, steps=1)
        return self.lens.focal_px * self.baseline_m / np.where(sure, disparity, np.float32(np.nan))

    def points_m(self, pixels: Array, depths_m: Array) -> Array:
        return self.pose.to_world(self.lens.rays(pixels) * depths_m[:, None])

    def project(self, points_m: Array) -> tuple[Array, Array]:
        """The (N, 2) pixels and (N,) depths of points. Those behind the camera fall far outside the frame."""
        ahead_m = self.pose.to_camera(points_m)
        return self.lens.project(np.maximum(ahead_m, (1e-3, -np.inf, -np.inf))), ahead_m[:, 0]

    @cached_property
    def _matched(self) -> tuple[Image, Image, Array]:
        """Both photos, reduced, and their disparity by semi-global matching (Hirschmuller, 2008)."""
        scale = min(_MATCHED_HEIGHT_PX / self.lens.height, 1)
        left, right = (
            cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            for image in (self.capture.image, self.right)
        )
        matcher = cv2.StereoSGBM.create(
            0, _DISPARITIES, 3, _SMALL_STEP_COST, _JUMP_COST, disp12MaxDiff=1, preFilterCap=31,
            uniquenessRatio=10, speckleWindowSize=30, speckleRange=1, mode=cv2.STEREO_SGBM_MODE_SGBM_3WAY,
        )  # fmt: skip
        # SGBM leaves out as many columns as it tries disparities, and answers in sixteenths of a pixel.
        padded = (cv2.copyMakeBorder(i, 0, 0, _DISPARITIES, 0, cv2.BORDER_REPLICATE) for i in (left, right))
        return left, right, matcher.compute(*padded)[:, _DISPARITIES:].astype(np.float32) / 16


def _refined(left: Image, right: Image, disparity: Array, steps: int) -> tuple[Array, Array]:
    """The disparity after some Lucas-Kanade steps, and where the photos bear it out."""
    first, second = (
        cv2.GaussianBlur(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(np.float32), (3, 3), 0)
        for image in (left, right)
    )
    rows, columns = np.indices(first.shape, np.float32)
    slope = cv2.Sobel(first, cv2.CV_32F, 1, 0, ksize=1, scale=0.5)
    energy, matched = cv2.blur(slope * slope, _WINDOW) + 1e-3, disparity > _LEAST_DISPARITY_PX

    def difference() -> Array:
        return cv2.remap(second, columns - disparity, rows, cv2.INTER_LINEAR) - first

    for _ in range(steps):
        # Each pixel votes for a whole disparity, since its neighbours start from other ones.
        voted = cv2.blur(slope * (difference() + slope * disparity), _WINDOW) / energy
        disparity = np.where(np.abs(voted - disparity) < 1.5, voted, disparity)
    fits = cv2.blur(difference() ** 2, _WINDOW) < _MOST_MISFIT_PX**2 * energy
    return disparity, matched & fits & (np.abs(slope) > _LEAST_SLOPE) & (columns > disparity)


class StereoPilot(Pilot):
    """Takes pairs. The step between two photos is a relative move, which is exact even if poses are not."""

    def limits(self) -> tuple[bool, int | None]:
        """Whether the camera can go anywhere, and how many photos are left if they are counted."""
        move, photo = self._tools.turn([_step_right(0.0), ToolCall("capture_image")])
        can_jump = not (move.refused or {"collided", "path_left_m"} & move.data.keys())
        return can_jump, 0 if photo.refused else photo.data.get("photos_left")

    def travel(self, waypoints_m: Sequence[Sequence[float]]) -> Array:
        """Fly by way of each point, and return where the camera stops."""
        results = self._tools.turn([*map(self.move_to, waypoints_m), ToolCall("get_camera_pose")])
        self.pose = self.level_pose(results[-1].data)
        return self.pose.position

    def pairs(self, poses: Sequence[Pose], baselines_m: Sequence[float]) -> list[StereoView | None]:
        """A view for each pose. None where the step was blocked, or the photos ran out."""
        views: list[StereoView | None] = []
        wanted = iter(zip(poses, baselines_m, strict=True))
        while batch := list(itertools.islice(wanted, MAX_CALLS_PER_TURN // _CALLS_PER_PAIR)):
            calls, facing = [], self.pose
            for pose, baseline_m in batch:
                calls += [
                    *self._flight_between(facing, pose),
                    _step_right(baseline_m),
                    ToolCall("capture_image"),
                ]
                facing = pose
            results = self._tools.turn(calls)
            for number, (_, baseline_m) in enumerate(batch):
                move, turn, left, step, right = results[number * _CALLS_PER_PAIR :][:_CALLS_PER_PAIR]
                self.pose = self.level_pose(turn.data)
                if left.image is None or right.image is None or was_blocked(step):
                    views.append(None)
                else:
                    capture = Capture(
                        left.data, left.image, self.level_pose(left.data["pose"]), was_blocked(move)
                    )
                    views.append(StereoView(capture, right.image, baseline_m, self.lens))
        return views


def _step_right(length_m: float) -> ToolCall:
    return ToolCall("move_camera", {"forward": 0.0, "right": length_m, "up": 0.0})
