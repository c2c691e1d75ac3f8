"""Choosing a start for a scene that has none: a free spot at eye height, with many targets in view."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from scout_gym.world.arrays import Array
from scout_gym.world.camera import MAX_PITCH_DEG, START_HEIGHT_M, START_PITCH_DEG, Intrinsics, Pose
from scout_gym.world.scene import Instance, Scene

CLEARANCE_M = 0.3
_MARGIN_M = 2.0  # Spots are also tried this far outside the targets' box.
_ROOM_SIZE_M = 2.5
_PROBE_PX = 48
_CUT_OFF_WORTH = 0.4  # Of a target that the frame's edge cuts. Set by eye, like the other weights.
_HEADINGS = 6
# Triangles drawn over all probes, which bounds the time that a large scan takes.
_TRIANGLE_BUDGET = 4e8
_ORIGIN = Pose(0, 0, 0, 0, 0)


class _Merit(NamedTuple):
    """What makes a start good, most important first."""

    sees_a_target: bool
    is_free: bool
    over_a_floor: bool
    view: float


def choose_start(instances: Sequence[Instance]) -> Pose:
    """The same instances always give the same pose. At least one must be a target."""
    probe = _Probe(instances)
    triangles = sum(len(instance.mesh.triangles) for instance in instances)
    side = int(np.clip(np.sqrt(_TRIANGLE_BUDGET / triangles / (_HEADINGS + 2)), 2, 8))
    spots = [*_grid(probe.boxes, 0.0, side), *_grid(probe.boxes, _MARGIN_M, min(side, 5))]
    # Floors are found by looking down, so that they need neither a name nor a height of zero.
    lowest_m = float(probe.boxes[:, 0, 2].min())
    floors = [probe.floor_m(x, y, lowest_m + 0.5) for x, y in spots]
    found = sorted(z for z in floors if z is not None)
    usual_m = found[len(found) // 2] if found else lowest_m
    candidates = [
        probe.best_view(x, y, round(usual_m + START_HEIGHT_M, 3), over_a_floor=floor is not None)
        for (x, y), floor in zip(spots, floors, strict=True)
    ]
    merit, pose = max(candidates, key=lambda candidate: candidate[0])
    if merit.sees_a_target and merit.is_free and merit.over_a_floor:
        return pose
    # Not a room: a table-top model, say, or a city. Stand back by its size.
    outside = [(probe.merit(pose), pose) for pose in _orbit(probe.boxes)]
    return max([(merit, pose), *outside], key=lambda candidate: candidate[0])[1]


class _Probe:
    def __init__(self, instances: Sequence[Instance]) -> None:
        from scout_gym.render import Rasterizer

        # Back faces are drawn, so that from inside a wall or outside the home nothing is in view.
        solid = [
            replace(i, role="structure", materials=tuple(replace(m, double_sided=True) for m in i.materials))
            for i in instances
        ]
        scene = Scene("probe", tuple(solid), _ORIGIN)
        self._camera = Rasterizer(scene, Intrinsics(_PROBE_PX, _PROBE_PX), antialias=False)
        self._is_target = np.array([*(i.role == "target" for i in instances), False])  # -1 is no hit.
        self._all_boxes = np.array([i.box for i in instances])
        self.boxes = self._all_boxes[self._is_target[:-1]]
        # A target as wide and deep as a room is a floor or a shell, under a name that we do not know.
        narrowest_m = np.ptp(self._all_boxes, axis=1)[:, :2].min(axis=1)
        self._is_furniture = self._is_target[:-1] & (narrowest_m < _ROOM_SIZE_M)

    def floor_m(self, x: float, y: float, z: float) -> float | None:
        """The height of the floor under a point."""
        pose = Pose(x, y, z, 0, -MAX_PITCH_DEG)
        depth, ids = self._camera.labels(pose)
        # This pixel looks very nearly straight down.
        row = _PROBE_PX // 2 + 3
        column = _PROBE_PX // 2
        if ids[row, column] < 0 or self._is_furniture[ids[row, column]]:
            return None
        ray = Intrinsics(_PROBE_PX, _PROBE_PX).rays((column + 0.5, row + 0.5))
        return float(pose.to_world(ray * depth[row, column])[2])

    def best_view(self, x: float, y: float, z: float, over_a_floor: bool) -> tuple[_Merit, Pose]:
        dx, dy, _ = self.boxes.mean(axis=(0, 1)) - (x, y, z)
        yaws = (round(np.degrees(np.arctan2(dy, dx))) + np.arange(_HEADINGS) * 360 / _HEADINGS) % 360
        poses = [Pose(x, y, z, float(yaw), START_PITCH_DEG) for yaw in yaws]
        merits = [self.merit(pose) for pose in poses]
        best = max(range(_HEADINGS), key=lambda heading: merits[heading].view)
        is_free = all(merit.is_free for merit in merits)
        return merits[best]._replace(is_free=is_free, over_a_floor=over_a_floor), poses[best]

    def merit(self, pose: Pose) -> _Merit:
        depth, ids = self._camera.labels(pose)
        around = ((self._all_boxes[:, 0] < pose.position) & (pose.position < self._all_boxes[:, 1])).all(
            axis=1
        )
        is_free = not (around & self._is_furniture).any() and not (depth[ids >= 0] < CLEARANCE_M).any()
        # The fourth root favours many targets over one that fills the frame.
        worth = np.bincount(ids[self._is_target[ids]], minlength=len(self._is_target)) ** 0.25
        worth[np.concatenate([ids[0], ids[-1], ids[:, 0], ids[:, -1]])] *= _CUT_OFF_WORTH
        worth[:-1][around] = 0
        return _Merit(bool(worth.any()), is_free, False, float(worth.sum()))


def _grid(boxes: Array, margin_m: float, side: int) -> Iterator[tuple[float, float]]:
    low, high = boxes[:, 0, :2].min(axis=0) - margin_m, boxes[:, 1, :2].max(axis=0) + margin_m
    xs, ys = (low + (high - low) * (np.arange(side)[:, None] + 0.5) / side).round(2).T.tolist()
    return ((x, y) for x in xs for y in ys)


def _orbit(boxes: Array) -> Iterator[Pose]:
    low, high = boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)
    distance_m = max(1.2 * float(np.linalg.norm(high - low)), 1.5 * CLEARANCE_M)
    for yaw_deg in range(45, 360, 45):
        for pitch_deg in (START_PITCH_DEG, -40.0):
            forward = np.array(Pose(0, 0, 0, yaw_deg, pitch_deg).axes()[0])
            x, y, z = ((low + high) / 2 - distance_m * forward).round(3).tolist()
            yield Pose(x, y, z, float(yaw_deg), pitch_deg)
