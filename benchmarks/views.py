"""The homes and poses that every renderer draws. They are seeded, and chosen without regard to speed."""

import math
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from benchmarks.settings import Settings
from benchmarks.subdivision import ten_times_finer
from scout_gym import Scene, list_scenes, load_scene
from scout_gym.world.arrays import Array
from scout_gym.world.camera import Intrinsics, Pose

PAPER_TASK = "paper80/replicacad_apt_0"
ROOM_SCALE = ("rooms", "flats")
_CLEARANCE_M = 0.2
_ROOM_SCALE_M = 1.5
_CLOSE_UP_SHARES = 0.1, 0.5
_MAX_TRIES = 10_000


class Source(NamedTuple):
    """A scene, in a form that travels to another process."""

    reference: str
    data: str | None = None
    finer: bool = False

    def load(self) -> Scene:
        scene = load_scene(self.reference, data=self.data)
        return ten_times_finer(scene) if self.finer else scene


Views = dict[Source, list[Pose]]


class FreeSpace:
    """Where a camera may be: indoors, and clear of walls and objects."""

    def __init__(self, scene: Scene) -> None:
        self._objects = np.array([target.box for target in scene.targets])
        if scene.layout:
            self._rooms = np.array([room["box"] for room in scene.layout["rooms"]]).reshape(-1, 2, 2)
        else:
            self._rooms = np.array([[self._objects[:, 0, :2].min(0), self._objects[:, 1, :2].max(0)]])

    def __contains__(self, point: Array) -> bool:
        return _in_any(self._rooms, point[:2], -_CLEARANCE_M) and not _in_any(
            self._objects, point, _CLEARANCE_M / 2
        )

    def anywhere(self, rng: np.random.Generator) -> Array:
        """A point at about eye height within the bounds of the rooms. It may not be free."""
        x, y = rng.uniform(self._rooms[:, 0].min(0), self._rooms[:, 1].max(0))
        return np.array([x, y, rng.uniform(1.1, 1.8)])


def _in_any(boxes: Array, point: Array, margin_m: float) -> bool:
    return bool(((boxes[:, 0] - margin_m < point) & (point < boxes[:, 1] + margin_m)).all(axis=1).any())


def chosen_homes(settings: Settings) -> dict[str, list[Source]]:
    """Single rooms and flats, evenly spaced through the suite."""
    kinds: dict[str, list[Source]] = {"rooms": [], "flats": []}
    for reference in list_scenes(settings.suite)[:80]:
        kinds["flats" if load_scene(reference).kind == "flat" else "rooms"].append(Source(reference))
    count = settings.homes_of_each_kind
    return {
        kind: [homes[(2 * n + 1) * len(homes) // (2 * count)] for n in range(count)]
        for kind, homes in kinds.items()
    }


def workloads(settings: Settings) -> dict[str, Views]:
    homes, count = chosen_homes(settings), settings.poses_per_home
    views = {kind: _views(sources, _room_scale, count) for kind, sources in homes.items()}
    views["close-ups"] = _views([*homes["rooms"], *homes["flats"]], _close_ups, count // 2)
    if settings.data:
        views["ReplicaCAD"] = _views([Source(PAPER_TASK, settings.data)], _room_scale, count * 2)
    return views


def _views(
    sources: list[Source], poses: Callable[[Scene, np.random.Generator], Iterator[Pose]], count: int
) -> Views:
    rng = np.random.default_rng(0)
    return {source: list(islice(poses(source.load(), rng), count)) for source in sources}


def _room_scale(scene: Scene, rng: np.random.Generator) -> Iterator[Pose]:
    """Views across a room, with a target in sight. A frame of bare wall would say little."""
    from scout_gym.render import Rasterizer

    space, renderer = FreeSpace(scene), Rasterizer(scene, Intrinsics(32, 32))
    targets = [n for n, instance in enumerate(scene.instances) if instance.role == "target"]
    for _ in range(_MAX_TRIES):
        point = space.anywhere(rng)
        if point in space:
            x, y, z = point.tolist()
            pose = Pose(x, y, z, rng.uniform(-180, 180), rng.uniform(-30, 5))
            depth, ids = renderer.labels(pose)
            if np.isin(ids, targets).any() and np.median(depth[ids >= 0]) >= _ROOM_SCALE_M:
                yield pose
    raise ValueError(f"{scene.name} has too few views across a room.")


def _close_ups(scene: Scene, rng: np.random.Generator) -> Iterator[Pose]:
    """Views of a target from 0.2 to 1 m, in which it covers from a tenth to half of the frame."""
    from scout_gym.render import Rasterizer

    space, renderer = FreeSpace(scene), Rasterizer(scene, Intrinsics(32, 32))
    for _ in range(_MAX_TRIES):
        target = scene.targets[rng.integers(len(scene.targets))]
        bearing = rng.uniform(0, math.tau)
        offset = np.array([math.cos(bearing), math.sin(bearing), rng.uniform(0, 0.7)])
        distance_m = np.clip(math.dist(*target.box) * rng.uniform(0.8, 1.4), 0.2, 1.0)
        point = target.centre + offset / np.linalg.norm(offset) * distance_m
        if point in space:
            pose = Pose.looking_at(point, target.centre)
            share = np.mean(renderer.labels(pose).ids == scene.instances.index(target))
            if _CLOSE_UP_SHARES[0] <= share <= _CLOSE_UP_SHARES[1]:
                yield pose
    raise ValueError(f"{scene.name} has too few close-ups.")
