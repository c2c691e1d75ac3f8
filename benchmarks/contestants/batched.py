"""`BatchRenderer`, and the vector envs of both explorer envs on random actions."""

import resource
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

import scout_gym
from benchmarks.contestants.envs import step_through
from benchmarks.contestants.renderer import Case
from benchmarks.timing import Pass
from benchmarks.views import Views
from scout_gym import BatchRenderer, load_scene
from scout_gym._jit.threads import ThreadPool
from scout_gym.envs.ring import rules
from scout_gym.world.arrays import Array, Image

V0, V1 = "SpatialScoutExplore-v0", "SpatialScoutExplore-v1"
RING = rules.Ring()
_HOMES = 64  # Few enough to stay cached, so that v0 never waits for one.


def _finish(device: str) -> None:
    if device != "cpu":
        import torch

        torch.cuda.synchronize()


class Batched:
    """All the poses of a workload in one call, `repeats` times over. On the CPU it has one thread."""

    def __init__(self, workloads: dict[str, Views], device: str = "cpu", repeats: int = 1) -> None:
        self._workloads, self._device, self._repeats = workloads, device, repeats
        self._calls: dict[Case, Callable[..., Any]] = {}

    def version(self) -> str:
        return f"scout-gym {scout_gym.__version__}"

    def start_pass(self, case: Case) -> Pass:
        yield partial(self._draw, self._call(case))

    def pictures(self, case: Case) -> list[tuple[Image, Array]]:
        rgb, depth, _ = self._call(case)(depth=True)
        count = len(rgb) // self._repeats
        host = (
            images[:count] if self._device == "cpu" else images[:count].cpu().numpy()
            for images in (rgb, depth)
        )
        return list(zip(*host, strict=True))

    def _draw(self, call: Callable[..., Any]) -> int:
        count = len(call().rgb)
        _finish(self._device)
        return count

    def _call(self, case: Case) -> Callable[..., Any]:
        if case not in self._calls:
            views, threads = self._workloads[case.workload], 1 if self._device == "cpu" else None
            scenes = [source.load() for source in views]
            renderer = BatchRenderer(scenes, case.size_px, device=self._device, num_threads=threads)
            indices = [number for number, poses in enumerate(views.values()) for _ in poses] * self._repeats
            poses = [pose for poses in views.values() for pose in poses] * self._repeats
            self._calls[case] = partial(renderer.render, np.array(indices), np.array(poses))
            self._draw(self._calls[case])
        return self._calls[case]


class Episodes(NamedTuple):
    """One episode of each env, and the reset after it. Its count is of photos."""

    env_id: str
    envs: int
    threads: int | None = 1
    device: str = "cpu"


class BarePhotos(NamedTuple):
    """The photos of such episodes of v1, drawn by `BatchRenderer` alone."""

    envs: int


class SameEpisodes(NamedTuple):
    """`episodes` are played in batches of `envs`, so all such cases draw the very same frames."""

    episodes: int
    envs: int


class Explorers:
    def __init__(self) -> None:
        self._made: dict[Any, Any] = {}

    def start_pass(self, case: Episodes | BarePhotos | SameEpisodes) -> Pass:
        if isinstance(case, Episodes):
            yield partial(self._play, self._envs(case), case)
        elif isinstance(case, BarePhotos):
            renderer, batches = self._made[case] = self._made.get(case) or self._photos(case.envs)
            yield lambda: sum(len(renderer.render(*batch).rgb) for batch in batches)
        else:
            envs = self._made[case] = self._made.get(case) or gym.make_vec(V1, case.envs, num_threads=1)
            actions = np.random.default_rng(0).integers(len(rules.MOVES), size=(RING.steps, case.episodes))
            for first in range(0, case.episodes, case.envs):
                chosen = range(first, first + case.envs)
                envs.reset(options={"scenes": [f"train/{number % _HOMES}" for number in chosen]})
                yield partial(step_through, envs, actions[:, chosen])

    def gil_share(self, case: Episodes, passes: int) -> dict[str, float]:
        """CPU time, and how much of it was in the kernels. All the rest is taken to hold the GIL."""
        envs, share, released = self._envs(case), ThreadPool.share, [0.0]

        def timed(*arguments: Any) -> None:
            started_s = time.thread_time()
            share(*arguments)
            released[0] += time.thread_time() - started_s

        ThreadPool.share = timed  # type: ignore[method-assign]
        started_s, own_s = time.process_time(), time.thread_time()
        for _ in range(passes):
            self._play(envs, case)
        ThreadPool.share = share  # type: ignore[method-assign]
        spent = {"cpu_s": time.process_time() - started_s, "stepping_s": time.thread_time() - own_s}
        return spent | {"released_s": released[0]}

    def memory(self, case: Episodes) -> dict[str, int]:
        """The process's peak, after two episodes of every env."""
        envs = self._envs(case)
        self._play(envs, case)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
        return {"envs": case.envs, "homes": len(envs.pool.scenes), "resident_bytes": peak}

    def _envs(self, case: Episodes) -> Any:
        """v1 has its defaults, so the making of new homes is counted against it."""
        if case not in self._made:
            cached = [f"train/{number}" for number in range(_HOMES)]
            own: Any = {"scene": cached} if case.env_id == V0 else {"device": case.device}
            envs = gym.make_vec(case.env_id, case.envs, num_threads=case.threads, **own)
            for home in own.get("scene", []):
                load_scene(home)
            envs.reset(seed=0)
            envs.action_space.seed(0)
            self._play(envs, case)
            self._made[case] = envs
        return self._made[case]

    def _play(self, envs: Any, case: Episodes) -> int:
        steps, photos = (RING.steps + 1, RING.cameras) if case.env_id == V1 else (33, 1)
        step_through(envs, [envs.action_space.sample() for _ in range(steps)])
        _finish(case.device)
        return steps * photos * case.envs

    def _photos(self, count: int) -> tuple[BatchRenderer, list[tuple[Array, Array]]]:
        envs: Any = gym.make_vec(V1, count)
        envs.action_space.seed(0)
        statuses = [envs.reset(seed=0)[0]["status"]]
        statuses += [envs.step(envs.action_space.sample())[0]["status"] for _ in range(RING.steps)]
        starts, batches = np.array([scene.camera_start for scene in envs.scenes]), []
        for status in statuses:
            turn = np.exp(1j * np.radians(starts[:, 3]))
            place = (status[:, rules.FORWARD] + 1j * status[:, rules.LEFT]) * rules.LENGTH_SCALE_M * turn
            heading = (status[:, rules.COS_HEADING] + 1j * status[:, rules.SIN_HEADING]) * turn
            stops = [
                starts[:, 0] + place.real,
                starts[:, 1] + place.imag,
                starts[:, 2],
                np.angle(heading, True),
            ]
            poses = np.column_stack([*stops, np.full(count, rules.PITCH_DEG)]).repeat(RING.cameras, axis=0)
            poses[:, 3] -= np.arange(len(poses)) % RING.cameras * RING.spacing_deg
            batches.append((np.arange(count).repeat(RING.cameras), poses))
        envs.close()
        return BatchRenderer(envs.scenes, num_threads=1), batches
