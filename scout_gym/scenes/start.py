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
_OVER_FURNITURE_WORTH = 0.5  # Of a view from where no person could stand.
_HEADINGS = 6
# Triangles drawn over all probes, which bounds the time that a large scan takes.
_TRIANGLE_BUDGET = 4e8
_STOREY_M = 2.5
_LEVEL_M = 0.1  # Surfaces this near in height are one floor.
_LEAST_FLOOR_SHARE = 0.2  # Of the probes that met the widest floor. A smaller surface is a step or a ledge.
_UP, _DOWN = 90.0, -90.0
_ORIGIN = Pose(0, 0, 0, 0, 0)


class _Merit(NamedTuple):
    """What makes a start good, most important first."""

    sees_a_target: bool
    is_free: bool
    is_indoors: bool
    view: float


def choose_start(instances: Sequence[Instance]) -> Pose:
    """Indoors, on the storey with most targets. At least one of the instances must be a target."""
    structure = [instance for instance in instances if instance.role == "structure"]
    return (structure and _start_indoors(instances, structure)) or start_among_targets(instances)


def _start_indoors(instances: Sequence[Instance], structure: Sequence[Instance]) -> Pose | None:
    shell, side = _Probe(structure), _grid_side(instances)
    boxes = np.array([instance.box for instance in instances if instance.role == "target"])
    if (storey := _busiest_storey(shell, boxes, side)) is None:
        return None
    floor_m, boxes, headroom_m = storey
    is_roofed, walls = np.isfinite(headroom_m), shell.box_of_those_above(np.median(boxes[:, 1, 2]))
    if not is_roofed and walls is not None:
        headroom_m = float(walls[1, 2]) - floor_m
    # In a room at a smaller scale, the camera is as much lower and slimmer.
    size = 1.0 if headroom_m >= START_HEIGHT_M + CLEARANCE_M else headroom_m / _STOREY_M
    probe, z = _Probe(instances, size * CLEARANCE_M), round(floor_m + size * START_HEIGHT_M, 3)

    def is_indoors(x: float, y: float) -> bool:
        if is_roofed:
            return bool(np.isfinite(shell.clear_m(x, y, z, _UP)))
        return walls is None or (walls[0, 0] < x < walls[1, 0] and walls[0, 1] < y < walls[1, 1])

    def is_on_floor(seen: "_Probe", x: float, y: float) -> bool:
        return abs(z - seen.clear_m(x, y, z, _DOWN) - floor_m) < _LEVEL_M

    candidates, step_m = [], size * CLEARANCE_M / 2
    for x, y in (*_grid(boxes, 0, side), *_grid(boxes, size * _MARGIN_M / 2, side)):
        if is_on_floor(shell, x - step_m, y - step_m) and is_on_floor(shell, x + step_m, y + step_m):
            merit, pose = probe.best_view(x, y, z, is_indoors(x, y))
            share = 1 if is_on_floor(probe, x, y) else _OVER_FURNITURE_WORTH
            candidates.append((merit._replace(view=share * merit.view), pose))
    best = max(candidates, key=lambda candidate: candidate[0], default=None)
    return best[1] if best and best[0].sees_a_target else None


def _busiest_storey(shell: "_Probe", boxes: Array, side: int) -> tuple[float, Array, float] | None:
    """The height of the floor with most of the targets' `boxes`, those boxes, and the headroom there."""
    centres = boxes.mean(axis=1)
    middle_m = float(np.median(centres[:, 2]))
    points = [*centres[:: len(centres) // side**2 + 1], *((x, y, middle_m) for x, y in _grid(boxes, 0, side))]
    below = np.array([(x, y, z - shell.clear_m(x, y, z, _DOWN)) for x, y, z in points])
    below = below[np.isfinite(below[:, 2])]
    level = np.abs(below[:, 2] - below[:, 2:]) < _LEVEL_M / 2
    heights_m = centres[:, 2] - below[:, 2:]
    on_it, widths = (heights_m > -_LEVEL_M) & (heights_m < _STOREY_M), level.sum(axis=1)
    floors = np.flatnonzero((widths >= _LEAST_FLOOR_SHARE * widths.max(initial=0)) & on_it.any(axis=1))
    if not len(floors):
        return None
    best = max(floors, key=lambda n: (on_it[n].sum(), widths[n], -below[n, 2]))
    above = [shell.clear_m(x, y, z + _LEVEL_M, _UP) for x, y, z in below[level[best]]]
    return float(below[best, 2]), boxes[on_it[best]], float(np.median(above)) + _LEVEL_M


def _grid_side(instances: Sequence[Instance]) -> int:
    triangles = sum(len(instance.mesh.triangles) for instance in instances)
    return int(np.clip(np.sqrt(_TRIANGLE_BUDGET / triangles / (_HEADINGS + 2)), 2, 8))


def start_among_targets(instances: Sequence[Instance]) -> Pose:
    """For a scene with no known floor. It is also reading 1's start, so what it gives never changes."""
    probe, side = _Probe(instances), _grid_side(instances)
    spots = [*_grid(probe.boxes, 0.0, side), *_grid(probe.boxes, _MARGIN_M, min(side, 5))]
    # Floors are found by looking down, so that they need neither a name nor a height of zero.
    lowest_m = float(probe.boxes[:, 0, 2].min())
    floors = [probe.floor_m(x, y, lowest_m + 0.5) for x, y in spots]
    found = sorted(z for z in floors if z is not None)
    usual_m = found[len(found) // 2] if found else lowest_m
    candidates = [
        probe.best_view(x, y, round(usual_m + START_HEIGHT_M, 3), is_indoors=floor is not None)
        for (x, y), floor in zip(spots, floors, strict=True)
    ]
    merit, pose = max(candidates, key=lambda candidate: candidate[0])
    if merit.sees_a_target and merit.is_free and merit.is_indoors:
        return pose
    # Not a room: a table-top model, say, or a city. Stand back by its size.
    outside = [(probe.merit(pose), pose) for pose in _orbit(probe.boxes)]
    return max([(merit, pose), *outside], key=lambda candidate: candidate[0])[1]


class _Probe:
    def __init__(self, instances: Sequence[Instance], clearance_m: float = CLEARANCE_M) -> None:
        from scout_gym.render import Rasterizer

        # Back faces are drawn, so that from inside a wall or outside the home nothing is in view.
        solid = [
            replace(i, role="structure", materials=tuple(replace(m, double_sided=True) for m in i.materials))
            for i in instances
        ]
        self._clearance_m = clearance_m
        scene = Scene("probe", tuple(solid), _ORIGIN)
        self._camera = Rasterizer(scene, Intrinsics(_PROBE_PX, _PROBE_PX), antialias=False)
        self._is_target = np.array([*(i.role == "target" for i in instances), False])  # -1 is no hit.
        self._all_boxes = np.array([i.box for i in instances])
        self.boxes = self._all_boxes[self._is_target[:-1]]
        # A target as wide and deep as a room is a floor or a shell, under a name that we do not know.
        narrowest_m = np.ptp(self._all_boxes, axis=1)[:, :2].min(axis=1)
        self._is_furniture = self._is_target[:-1] & (narrowest_m < _ROOM_SIZE_M)

    def box_of_those_above(self, z: float) -> Array | None:
        tall = self._all_boxes[self._all_boxes[:, 1, 2] > z]
        return np.array([tall[:, 0].min(axis=0), tall[:, 1].max(axis=0)]) if len(tall) else None

    def clear_m(self, x: float, y: float, z: float, pitch_deg: float) -> float:
        """The distance from a point to what is straight above or below it; infinite if nothing is."""
        depth, ids = self._camera.labels(Pose(x, y, z, 0, pitch_deg))
        middle = _PROBE_PX // 2
        return float(depth[middle, middle]) if ids[middle, middle] >= 0 else np.inf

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

    def best_view(self, x: float, y: float, z: float, is_indoors: bool) -> tuple[_Merit, Pose]:
        dx, dy, _ = self.boxes.mean(axis=(0, 1)) - (x, y, z)
        yaws = (round(np.degrees(np.arctan2(dy, dx))) + np.arange(_HEADINGS) * 360 / _HEADINGS) % 360
        poses = [Pose(x, y, z, float(yaw), START_PITCH_DEG) for yaw in yaws]
        merits = [self.merit(pose) for pose in poses]
        best = max(range(_HEADINGS), key=lambda heading: merits[heading].view)
        is_free = all(merit.is_free for merit in merits)
        return merits[best]._replace(is_free=is_free, is_indoors=is_indoors), poses[best]

    def merit(self, pose: Pose) -> _Merit:
        depth, ids = self._camera.labels(pose)
        around = ((self._all_boxes[:, 0] < pose.position) & (pose.position < self._all_boxes[:, 1])).all(
            axis=1
        )
        is_free = not (around & self._is_furniture).any() and not (depth[ids >= 0] < self._clearance_m).any()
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
