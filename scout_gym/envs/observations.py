"""Observations: what the tools have returned so far, as fixed-size numbers.

`Memory` is built from tool results alone, so no ground truth can reach a policy. Trained policies
depend on every key and element, so nothing here may change within `SpatialScout-v0`. Tables are
flattened row by row, since stable-baselines3 takes only vectors and images.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from gymnasium import spaces

from scout_gym.task.calls import Json, ToolResult
from scout_gym.task.tools import TOOL_NAMES
from scout_gym.world.arrays import Array, Image
from scout_gym.world.camera import Intrinsics

Observation = dict[str, Array]

LIMIT_M = 1e4  # Spaces need finite bounds. Longer lengths are clipped.
_MAX_CODE = 65535
_TOOL_NUMBERS = {name: number for number, name in enumerate(TOOL_NAMES)}
_REFUSED = len(TOOL_NAMES)


def observation_space(intrinsics: Intrinsics, max_targets: int, max_frames: int) -> spaces.Dict:
    def table(rows: int, *columns: tuple[float, float]) -> spaces.Box:
        low, high = np.tile(np.array(columns, np.float32).T, rows)
        return spaces.Box(low, high)

    xyz, unit, length = [(-LIMIT_M, LIMIT_M)] * 3, (0.0, 1.0), (0.0, LIMIT_M)
    pose = [*xyz, *[(-1.0, 1.0)] * 4]
    return spaces.Dict(
        {
            "rgb": spaces.Box(0, 255, (intrinsics.height, intrinsics.width, 3), np.uint8),
            "pose": table(1, *pose),
            "frame_poses": table(max_frames, *pose),
            "categories": spaces.Box(0, _MAX_CODE, (max_targets,), np.int32),
            "groups": spaces.Box(0, max_targets, (max_targets,), np.int32),
            "target_radius": table(1, length),
            "triangulations": table(max_targets, unit, *xyz, length, unit, unit),
            "submissions": table(max_targets, unit, *xyz),
            "last_call": table(_REFUSED + 1, unit),
            "steps_left": table(1, unit),
        }
    )


def _clipped(lengths_m: Sequence[float]) -> Sequence[float]:
    if max(map(abs, lengths_m)) <= LIMIT_M:
        return lengths_m
    return [min(max(length, -LIMIT_M), LIMIT_M) for length in lengths_m]


def pose_vector(pose: Json) -> Array:
    """A tool's pose as [x, y, z, qw, qx, qy, qz], with qw >= 0."""
    (a, b, c), (d, e, f), (g, h, i) = pose["camera_to_task_rotation"]
    # Each of these is the quaternion times one of its components. Take one that is far from zero.
    if a + e + i > 0:
        w, x, y, z = 1 + a + e + i, h - f, c - g, d - b
    elif a > e and a > i:
        w, x, y, z = h - f, 1 + a - e - i, b + d, c + g
    elif e > i:
        w, x, y, z = c - g, b + d, 1 - a + e - i, f + h
    else:
        w, x, y, z = d - b, c + g, f + h, 1 - a - e + i
    size = math.copysign(math.hypot(w, x, y, z), w)
    return np.array((*_clipped(pose["xyz_m"]), w / size, x / size, y / size, z / size), np.float32)


class Memory:
    """One episode's tool results. `listing` is the result of `list_entities`."""

    def __init__(
        self,
        listing: Json,
        start_image: Image,
        start_pose: Json,
        category_codes: Sequence[int],
        max_targets: int,
        max_frames: int,
    ) -> None:
        entities = listing["entities"]
        self.ids = [entity["id"] for entity in entities]
        self.slots = {id: slot for slot, id in enumerate(self.ids)}
        self.triangulated: dict[str, list[float]] = {}
        self.frame_count, self.max_frames = 1, max_frames

        numbers: dict[str, int] = {}
        self._categories, self._groups = np.zeros(max_targets, np.int32), np.zeros(max_targets, np.int32)
        self._categories[: len(entities)] = category_codes
        self._groups[: len(entities)] = [numbers.setdefault(e["group"], len(numbers) + 1) for e in entities]
        self._radius = np.array(_clipped([listing["target_radius_m"]]), np.float32)
        self._rgb = start_image
        self._pose = pose_vector(start_pose)
        self._frame_poses = np.zeros((max_frames, 7), np.float32)
        self._frame_poses[0] = self._pose
        self._triangulations = np.zeros((max_targets, 7), np.float32)
        self._submissions = np.zeros((max_targets, 4), np.float32)

    def note(self, name: str, result: ToolResult) -> None:
        """Take in the result of a call that was not refused."""
        data = result.data
        if "camera_to_task_rotation" in data:
            self._pose = pose_vector(data)
        elif result.image is not None:
            self._rgb = result.image
            self._frame_poses[1:] = self._frame_poses[:-1]
            self._frame_poses[0] = self._pose
            self.frame_count += 1
        elif name == "triangulate_observations" and data["id"] in self.slots:
            self.triangulated[data["id"]] = data["xyz_m"]
            lengths_m = _clipped([*data["xyz_m"], data["ray_rms_m"]])
            quality = data["max_parallax_deg"] / 180, data["caution"] is not None
            self._triangulations[self.slots[data["id"]]] = 1, *lengths_m, *quality

    def note_submissions(self, submissions: Mapping[str, Sequence[float]]) -> None:
        for id, xyz_m in submissions.items():
            if id in self.slots:  # On an open list, a `ToolCall` may use an id that has no row.
                self._submissions[self.slots[id]] = 1, *_clipped(xyz_m)

    def observe(self, tool: str, failed: bool, steps_left: float, share_frame: bool) -> Observation:
        """New arrays, which share memory with nothing. With `share_frame`, `rgb` is the frame itself."""
        last_call = np.zeros(_REFUSED + 1, np.float32)
        if tool in _TOOL_NUMBERS:
            last_call[_TOOL_NUMBERS[tool]] = 1
        if failed:
            last_call[_REFUSED] = 1
        return {
            "categories": self._categories.copy(),
            "frame_poses": self._frame_poses.flatten(),
            "groups": self._groups.copy(),
            "last_call": last_call,
            "pose": self._pose.copy(),
            "rgb": self._rgb if share_frame else self._rgb.copy(),
            "steps_left": np.array((steps_left,), np.float32),
            "submissions": self._submissions.flatten(),
            "target_radius": self._radius.copy(),
            "triangulations": self._triangulations.flatten(),
        }
