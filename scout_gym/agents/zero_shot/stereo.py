"""Depth at the edges in two photos that are a step apart. All positions are in the pilot's level frame."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from scout_gym.mapping.pilot import Capture, Pilot, was_blocked
from scout_gym.task.calls import ToolCall
from scout_gym.world.arrays import Array, Image
from scout_gym.world.camera import Intrinsics, Pose
from scout_gym.world.limits import MAX_CALLS_PER_TURN

# Chosen by hand on `val` and `hard-val` homes, against the renderer's depth.
_MATCHED_SIDE_PX = 256  # Larger photos are matched at this size, and then refined at their own.
_DISPARITIES = 48
_SMALL_STEP_COST, _JUMP_COST = 100, 900  # SGBM's P1 and P2.
_LEAST_SLOPE = 1.2  # In grey levels a pixel, along the baseline. A flatter patch fits any disparity.
_LEAST_SLOPE_SHARE = 0.45  # Of the slope across the baseline. An edge that runs along it is as bad.
_MOST_MISFIT_PX = 0.45  # The shift that would explain what is left of the difference between two patches.
_LEAST_DISPARITY_PX = 1.5
_WINDOW = (5, 5)
_CALLS_PER_PAIR = 5


class StereoShot(NamedTuple):
    """A pair of photos to take. The second is `baseline_m` to the right of the first, or below it."""

    pose: Pose
    baseline_m: float
    downward: bool = False

    def step(self) -> ToolCall:
        _, _, (back, _, up) = Pose(0, 0, 0, 0, self.pose.pitch_deg).axes()
        direction = (-back, 0.0, -up) if self.downward else (0.0, 1.0, 0.0)
        steps_m = (share * self.baseline_m for share in direction)
        return ToolCall("move_camera", dict(zip(("forward", "right", "up"), steps_m, strict=True)))


@dataclass(eq=False)
class StereoView:
    """A capture, and those of its (N, 2) `pixels` whose depths along the camera's axis are sure.

    Each has a contrast, in grey levels a pixel. An object's outline usually has more than its texture.
    """

    capture: Capture
    lens: Intrinsics
    pixels: Array
    depths_m: Array
    contrasts: Array

    @property
    def pose(self) -> Pose:
        return self.capture.pose

    @property
    def points_m(self) -> Array:
        return self.lifted(self.pixels, self.depths_m)

    @property
    def size_px(self) -> Array:
        return np.array([self.lens.width, self.lens.height])

    @property
    def projection(self) -> Array:
        """The 3x4 matrix that takes a point to its u and v, each times its depth, and that depth."""
        (u, v), focal_px = self.size_px / 2, self.lens.focal_px
        turn = np.array([[u, -focal_px, 0], [v, 0, -focal_px], [1, 0, 0]]) @ self.pose.camera_to_world.T
        return np.column_stack([turn, -turn @ self.pose.position])

    def box_of(self, points_m: Array) -> Array:
        """The part of the photo that the points take up."""
        pixels = self.project(points_m)[0]
        return np.array([pixels.min(axis=0), pixels.max(axis=0)]).clip(0, self.size_px).ravel()

    def lifted(self, pixels: Array, depths_m: Array) -> Array:
        return self.pose.to_world(self.lens.rays(pixels) * depths_m[:, None])

    def project(self, points_m: Array) -> tuple[Array, Array]:
        """The (N, 2) pixels and (N,) depths of points. Those behind the camera fall far outside the frame."""
        ahead_m = self.pose.to_camera(points_m)
        return self.lens.project(np.maximum(ahead_m, (1e-3, -np.inf, -np.inf))), ahead_m[:, 0]


def edge_disparities(left: Image, right: Image) -> tuple[Array, Array, Array]:
    """Pixels, disparities and contrasts on the crests of the left photo's edges, where the right agrees."""
    first, second = (
        cv2.GaussianBlur(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(np.float32), (3, 3), 0)
        for image in (left, right)
    )
    slope, across = (cv2.Sobel(first, cv2.CV_32F, *axis, ksize=1, scale=0.5) for axis in ((1, 0), (0, 1)))
    steepness = np.abs(slope)
    sure = (steepness > _LEAST_SLOPE) & (steepness > _LEAST_SLOPE_SHARE * np.abs(across))
    sure &= steepness == cv2.dilate(steepness, np.ones((1, 3)))
    if not sure.any():
        return np.empty((0, 2), np.float32), np.empty(0, np.float32), np.empty(0, np.float32)
    disparity, (rows, columns) = _matched(left, right), np.indices(first.shape, np.float32)
    sure &= disparity > _LEAST_DISPARITY_PX
    energy = cv2.blur(slope * slope, _WINDOW) + 1e-3

    def difference() -> Array:
        return cv2.remap(second, columns - disparity, rows, cv2.INTER_LINEAR) - first

    # One Lucas-Kanade step. Each pixel votes for a whole disparity, since its neighbours start from others.
    voted = cv2.blur(slope * (difference() + slope * disparity), _WINDOW) / energy
    disparity = np.where(np.abs(voted - disparity) < 1.5, voted, disparity)
    sure &= (cv2.blur(difference() ** 2, _WINDOW) < _MOST_MISFIT_PX**2 * energy) & (columns > disparity)
    return np.column_stack([columns[sure], rows[sure]]) + 0.5, disparity[sure], steepness[sure]


def _matched(left: Image, right: Image) -> Array:
    """Each pixel's disparity, by semi-global matching (Hirschmuller, 2008) of smaller copies."""
    scale = min(_MATCHED_SIDE_PX / math.sqrt(left[..., 0].size), 1)
    small = (
        cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA) for image in (left, right)
    )
    matcher = cv2.StereoSGBM.create(
        0, _DISPARITIES, 3, _SMALL_STEP_COST, _JUMP_COST, disp12MaxDiff=1, preFilterCap=31,
        uniquenessRatio=10, speckleWindowSize=30, speckleRange=1, mode=cv2.STEREO_SGBM_MODE_SGBM_3WAY,
    )  # fmt: skip
    # SGBM leaves out as many columns as it tries disparities, and answers in sixteenths of a pixel.
    padded = (cv2.copyMakeBorder(image, 0, 0, _DISPARITIES, 0, cv2.BORDER_REPLICATE) for image in small)
    disparity = matcher.compute(*padded)[:, _DISPARITIES:].astype(np.float32) / (16 * scale)
    return cv2.resize(disparity, left.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)


class StereoPilot(Pilot):
    """Takes pairs. The step between two photos is a relative move, which is exact even if poses are not."""

    def limits(self) -> tuple[bool, int | None]:
        """Whether the camera can go anywhere, and how many photos are left if they are counted."""
        move, photo = self._tools.turn([StereoShot(self.pose, 0.0).step(), ToolCall("capture_image")])
        can_jump = not (move.refused or {"collided", "path_left_m"} & move.data.keys())
        return can_jump, 0 if photo.refused else photo.data.get("photos_left")

    def travel(self, waypoints_m: Sequence[Sequence[float]]) -> Array:
        """Fly by way of each point, and return where the camera stops."""
        results = self._tools.turn([*map(self.move_to, waypoints_m), ToolCall("get_camera_pose")])
        self.pose = self.level_pose(results[-1].data)
        return self.pose.position

    def pairs(self, shots: Iterable[StereoShot]) -> list[StereoView | None]:
        """A view for each shot. None where the step was blocked, or the photos ran out."""
        views: list[StereoView | None] = []
        waiting = iter(shots)
        while batch := list(itertools.islice(waiting, MAX_CALLS_PER_TURN // _CALLS_PER_PAIR)):
            calls, facing = [], self.pose
            for shot in batch:
                calls += [*self._flight_between(facing, shot.pose), shot.step(), ToolCall("capture_image")]
                facing = shot.pose
            results = self._tools.turn(calls)
            for number, shot in enumerate(batch):
                move, turn, first, step, second = results[number * _CALLS_PER_PAIR :][:_CALLS_PER_PAIR]
                self.pose = self.level_pose(turn.data)
                if first.image is None or second.image is None or was_blocked(step):
                    views.append(None)
                else:
                    pose = self.level_pose(first.data["pose"])
                    capture = Capture(first.data, first.image, pose, was_blocked(move))
                    views.append(self._view(shot, capture, second.image))
        return views

    def _view(self, shot: StereoShot, capture: Capture, second: Image) -> StereoView:
        if shot.downward:
            pixels, disparities, contrasts = edge_disparities(
                cv2.transpose(capture.image), cv2.transpose(second)
            )
            pixels = pixels[:, ::-1]
        else:
            pixels, disparities, contrasts = edge_disparities(capture.image, second)
        depths_m = self.lens.focal_px * shot.baseline_m / disparities
        return StereoView(capture, self.lens, pixels, depths_m, contrasts)
