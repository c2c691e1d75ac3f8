"""The batched env's scenes: a pool that is renewed in the background, and their tables on the device."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from scout_gym._jit.devices import Device, DeviceTable
from scout_gym.envs.ring.env import target_numbers
from scout_gym.envs.ring.records import MARK, NONE, layouts
from scout_gym.envs.ring.survey import ready_pilot
from scout_gym.envs.sensors import semantic_codes
from scout_gym.mapping.masks import detectable
from scout_gym.render.batch import batch_backend
from scout_gym.task.access import untimed_tools
from scout_gym.task.conditions import Conditions
from scout_gym.task.episode import Episode
from scout_gym.world.arrays import Array
from scout_gym.world.camera import Intrinsics
from scout_gym.world.limits import MIN_FRAME_PX
from scout_gym.world.scene import Scene


class HomeRows(NamedTuple):
    """A scene, and its rows of the tables."""

    scene: Scene
    record: Array
    targets: Array
    marks: Array
    semantic: Array


def describe(scene: Scene, conditions: Conditions, real: Any) -> HomeRows:
    """The pilot's first calls are made on a real episode, so that kernels go on from its very numbers."""
    episode = Episode(scene, MIN_FRAME_PX, antialias=False, conditions=conditions)
    pilot, start, (_, home, target, _, _) = (
        ready_pilot(untimed_tools(episode)),
        scene.camera_start,
        layouts(real),
    )
    codes = {name: code for code, name in enumerate(dict.fromkeys(t.category for t in scene.targets))}
    frames = start[:3], start.axes(), pilot.level_to_task, *episode.world_pose[3:], start.pitch_deg
    counts = 0, len(scene.targets), 0, len(scene.instances), len(codes)
    record = np.array(
        [(*frames, episode.told_radius_m, scene.world_bound_m, scene.reach_m or 0, *counts)], home
    )

    targets, boxes = np.zeros(len(scene.targets), target), episode.answer.boxes
    targets["centre"], targets["half_size"] = boxes.mean(axis=1), (boxes[:, 1] - boxes[:, 0]) / 2
    targets["category"] = [codes[one.category] for one in scene.targets]
    _, groups, sizes = np.unique(episode.answer.groups, return_inverse=True, return_counts=True)
    targets["member"], targets["group_end"] = (
        np.argsort(groups, kind="stable"),
        np.cumsum(sizes).repeat(sizes),
    )

    marks = np.zeros(len(scene.instances), MARK)
    marks["target"] = target_numbers(scene)
    marks["category"] = np.where(
        detectable(scene), [codes.get(i.category, NONE) for i in scene.instances], NONE
    )
    return HomeRows(scene, record, targets, marks, semantic_codes(scene))


class HomeTables:
    """Homes on a device, numbered as its renderer numbers them. Nothing is taken out: make new tables."""

    def __init__(
        self, device: Device, intrinsics: Intrinsics, antialias: bool, homes: Sequence[HomeRows] = ()
    ) -> None:
        self._settings = device, intrinsics, antialias
        self.renderer = batch_backend(device, intrinsics, antialias)
        _, home, target, _, _ = layouts(device.real)
        self._tables = DeviceTable(device, home), DeviceTable(device, target), DeviceTable(device, MARK)
        self.homes: list[HomeRows] = []
        self.most_targets = self.most_instances = self.most_detectable = 1
        self._numbers: dict[Scene, int] = {}
        self.numbers(homes)

    def __reduce__(self) -> tuple[Any, ...]:
        return HomeTables, (*self._settings, self.homes)  # Addresses must not travel.

    def numbers(self, homes: Sequence[HomeRows]) -> Array:
        """Adds those that are new."""
        first, (records, targets, marks) = len(self.homes), self._tables
        for home in homes:
            if self._numbers.setdefault(home.scene, len(self.homes)) == len(self.homes):
                self.homes.append(home)
                record = home.record.copy()
                record["first_target"], record["first_mark"] = (
                    targets.extend(home.targets),
                    marks.extend(home.marks),
                )
                records.extend(record)
                self.most_targets = max(self.most_targets, len(home.targets))
                self.most_instances = max(self.most_instances, len(home.marks))
                self.most_detectable = max(self.most_detectable, int((home.marks["category"] != NONE).sum()))
        self.renderer.add([home.scene for home in self.homes[first:]])
        self.views = tuple(table.view() for table in self._tables)
        return np.array([self._numbers[home.scene] for home in homes], np.int32)

    def semantic(self, numbers: Array) -> tuple[Array, Array]:
        """A row of `semantic_codes` for each distinct home, padded with 0, and the row of each number."""
        distinct, rows = np.unique(numbers, return_inverse=True)
        table = np.zeros((len(distinct), self.most_instances + 1), np.int32)
        for row, number in zip(table, distinct.tolist(), strict=True):
            row[: len(self.homes[number].semantic)] = self.homes[number].semantic
        return table, rows

    def only(self, numbers: Array) -> "HomeTables":
        return HomeTables(*self._settings, [self.homes[number] for number in numbers.tolist()])


class HomePool:
    """A window of `size` homes on an endless sequence, which moves on by one every `episodes_per_home`.

    The sequence and the draws from it depend on the seed and on the count of episodes alone. A thread makes
    the next homes beforehand, and if it falls behind, the step waits for it.
    """

    def __init__(
        self, make: Callable[[np.random.Generator], HomeRows], size: int, episodes_per_home: int
    ) -> None:
        self._make, self.size, self.episodes_per_home = make, size, episodes_per_home
        self._homes: dict[int, HomeRows] = {}
        self._coming: dict[int, Future[HomeRows]] = {}
        self._maker: ThreadPoolExecutor | None = None
        self._process = 0
        self.seed, self.episodes = [int(np.random.default_rng().integers(2**63))], 0

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_coming": {}, "_maker": None}

    def restart(self, seed: Sequence[int], episodes: int = 0) -> None:
        """Go to where the pool of this seed is after so many episodes have started."""
        if list(seed) != self.seed:
            self.empty()
        self.seed, self.episodes = list(seed), episodes

    def empty(self) -> None:
        """Forget every home, and stop making more. The next draw makes a whole pool."""
        self.close()
        self._homes = {}

    def draw(self, count: int) -> tuple[list[HomeRows], Array]:
        """Some homes, and which of them each of `count` new episodes gets."""
        if self._process != os.getpid():  # A forked child has none of its parent's threads.
            self._maker, self._coming, self._process = None, {}, os.getpid()
        first = self.episodes // self.episodes_per_home
        drawn = self._rng(0, self.episodes).integers(first, first + self.size, size=count)
        self._homes = {number: self._home(number) for number in range(first, first + self.size)}
        self.episodes += count
        self._maker = maker = self._maker or ThreadPoolExecutor(1, "scout_gym_homes")
        # The next draw's window, and one home more, so that even a slow renewal is never waited for.
        then, coming = self.episodes // self.episodes_per_home, self._coming
        ahead = range(max(then, first + self.size), then + self.size + 1)
        self._coming = {n: coming.get(n) or maker.submit(self._make, self._rng(1, n)) for n in ahead}
        for passed in coming.keys() - ahead:
            coming[passed].cancel()
        numbers, choices = np.unique(drawn, return_inverse=True)
        return [self._homes[number] for number in numbers.tolist()], choices

    @property
    def scenes(self) -> set[Scene]:
        return {home.scene for home in self._homes.values()}

    def close(self) -> None:
        if self._maker and self._process == os.getpid():
            self._maker.shutdown(cancel_futures=True)
        self._maker, self._coming = None, {}

    def _home(self, number: int) -> HomeRows:
        if number in self._homes:
            return self._homes[number]
        return self._coming[number].result() if number in self._coming else self._make(self._rng(1, number))

    def _rng(self, stream: int, number: int) -> np.random.Generator:
        return np.random.default_rng([stream, number, *self.seed])
