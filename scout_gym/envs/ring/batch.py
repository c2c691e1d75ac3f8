"""One step of many episodes. Python lays out memory and launches kernels, however many envs there are."""

import mmap
from typing import Any, NamedTuple

import numpy as np

from scout_gym._jit.devices import Buffer, Device
from scout_gym.envs.ring import flight, proxy, scoring
from scout_gym.envs.ring.homes import HomeTables
from scout_gym.envs.ring.records import Payments, State, layouts
from scout_gym.envs.ring.rules import LENGTH_SCALE_M, LONGEST_M, SIN_HEADING, TARGET_SCALE, Ring
from scout_gym.mapping.kernels.update import MAP_LAYOUTS
from scout_gym.render.rasterizer import BatchRasterizer
from scout_gym.task.collisions import CLEARANCE_M
from scout_gym.world.arrays import Array
from scout_gym.world.camera import Intrinsics

_POSE_ELEMENTS = 7


class Outcome(NamedTuple):
    """New buffers, with a row for each order."""

    observation: dict[str, Buffer]
    rewards: Buffer
    scores: Buffer
    labels: dict[str, Buffer]


class RingBatch:
    """The state of every env's episode, and the kernels that move it on."""

    def __init__(
        self, num_envs: int, ring: Ring, lens: Intrinsics, device: Device, *,
        collisions: bool, labels: bool, uses_proxy: bool, sensors: tuple[str, ...] = (),
    ) -> None:  # fmt: skip
        self._device, self._ring, self._labels, self._uses_proxy = device, ring, labels, uses_proxy
        self._sensors, self.layouts = sensors, layouts(device.real)
        lengths = ring.spacing_deg, LONGEST_M, LENGTH_SCALE_M, TARGET_SCALE, CLEARANCE_M, lens.focal_px
        self._rules = np.array(
            [(*lengths, lens.width, lens.height, ring.cameras, collisions)], self.layouts.rules
        )
        self._episodes = device.workspace((num_envs,), self.layouts.episode)
        self._fits = device.workspace((num_envs, 1), proxy.FIT)
        self._maps = None if uses_proxy else _MapMemory(num_envs)

    def advance(self, orders: Array, tables: HomeTables) -> Outcome:
        device, cameras, count = self._device, self._ring.cameras, len(orders)
        view, renderer, photos = device.view, tables.renderer, count * cameras
        episodes = view(self._episodes, self.layouts.episode)
        state = State(device.upload(self._rules), device.upload(orders), episodes, *tables.views)
        scenes, poses = device.empty((photos,), np.int32), device.empty((photos, 5), device.real)
        pose = device.empty((count, _POSE_ELEMENTS), np.float32)
        status = device.empty((count, SIN_HEADING + 1), np.float32)
        rewards, scores = device.empty((count,), device.real), device.empty((count,), device.real)

        arrivals = flight.Arrivals(view(scenes), view(poses), view(pose), view(status))
        if isinstance(renderer, BatchRasterizer):
            device.launch(flight.fly_on_cpu, count, flight.CpuFlights(state, arrivals, renderer.addresses))
        else:
            device.launch(flight.fly_on_gpu, count, flight.GpuFlights(state, arrivals, renderer.world))
        needs_depth = self._labels or "depth" in self._sensors
        rgb, depth, ids = renderer.render(scenes, poses, depth=needs_depth, ids=True, across=cameras)
        observation = {"pose": pose, "rgb": rgb, "status": status}
        if "depth" in self._sensors:
            observation["depth"] = depth + 0 if self._labels else depth  # Not the very array of the info.
        if "semantic" in self._sensors:  # Now, since the masks below are written over the ids.
            codes, rows = map(device.from_host, tables.semantic(orders["home"]))
            observation["semantic"] = codes[rows[:, None, None], ids]

        payments = Payments(view(rewards), view(scores))
        if self._maps:
            memory = self._maps.reserve(tables, cameras)
            device.launch(scoring.map_ring, count, scoring.Maps(state, poses, ids, payments, *memory))
        if self._uses_proxy or self._labels:
            sides = view(device.workspace((photos, tables.most_targets), proxy.SIDES), proxy.SIDES)
            device.launch(proxy.mask_photo, photos, proxy.Masks(state, view(ids), sides))
        if self._uses_proxy:
            fits = proxy.Fits(state, view(poses), sides, self._fits_for(tables.most_targets), payments)
            device.launch(proxy.refit_target, count * self._fits.shape[1], fits)
            device.launch(proxy.pay_proxy, count, fits)
        labels = {"depth": depth, "mask": ids} if self._labels else {}
        return Outcome(observation, rewards, scores, labels)

    def _fits_for(self, targets: int) -> Any:
        envs, room, _ = (old := self._fits).shape
        if targets > room:
            self._fits = self._device.workspace((envs, targets), proxy.FIT)
            self._fits[:, :room] = old
        return self._device.view(self._fits, proxy.FIT)


class _MapMemory:
    """Every env's mapper. Each array has a row for each env, which grows to what the fullest one needs."""

    def __init__(self, num_envs: int) -> None:
        sighting, track, category, entity, state = MAP_LAYOUTS
        self._states, self._poses = np.zeros(num_envs, state), np.zeros(num_envs, scoring.POSE)
        kinds = sighting, track, category, entity, scoring.SUBMISSION, bool, np.int64
        shapes = *((kind, ()) for kind in kinds), (np.int64, (2,)), (float, scoring.OUTLINE_SHAPE)
        self._rows = [np.zeros((num_envs, 0, *shape), kind) for kind, shape in shapes]

    def reserve(self, tables: HomeTables, cameras: int) -> tuple[Any, ...]:
        """The arrays of `scoring.Maps`, with room for one more ring."""
        ring, targets, instances = (
            cameras * tables.most_detectable,
            tables.most_targets,
            tables.most_instances,
        )
        # Two tracks hold proposals, and an episode that has not started has yet to count them.
        counts = self._states["sighting_count"], self._states["track_count"] + 2
        needs = *(count.max() + ring for count in counts), *[targets] * 2, targets + 1, *[instances] * 2
        for number, need in enumerate([*needs, *[tables.most_detectable] * 2]):
            if need > self._rows[number].shape[1]:
                self._rows[number] = _widened(
                    self._rows[number], need, counts[number] if number < 2 else None
                )
        sightings, tracks, categories, entities, submissions, *tracing = self._rows
        return (sightings, tracks, categories, entities, self._states), submissions, self._poses, *tracing


def _widened(old: Array, need: int, used: Array | None) -> Array:
    """With counts of what is `used`, it grows twofold, in pages that cost nothing until they are written."""
    shape = len(old), need if used is None else 2 * need, *old.shape[2:]
    # NumPy would ask for huge pages, each of which spans the unused ends of several rows.
    pages = mmap.mmap(-1, int(np.prod(shape)) * old.itemsize, access=mmap.ACCESS_COPY)
    new = np.frombuffer(pages, old.dtype).reshape(shape)
    for env, count in enumerate([old.shape[1]] * len(old) if used is None else used.clip(max=old.shape[1])):
        new[env, :count] = old[env, :count]
    return new
