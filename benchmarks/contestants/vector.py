"""The native vector env, with each env walking round a home of its own."""

from functools import cache, partial
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
import psutil

from benchmarks.contestants.envs import step_through
from benchmarks.contestants.walks import walk
from benchmarks.timing import Pass

SIZE_PX = 128
_walk = cache(walk)


class Case(NamedTuple):
    """`homes` are stepped in batches of `envs`, so cases with as many homes draw the very same frames."""

    homes: int
    envs: int
    threads: int
    steps: int


class Vector:
    def __init__(self) -> None:
        self._envs: dict[Case, Any] = {}
        self._homes: set[str] = set()

    def start_pass(self, case: Case) -> Pass:
        """Counts vector steps."""
        if case not in self._envs:
            options = {"resolution": SIZE_PX, "auto_capture": True, "antialias": False}
            self._envs[case] = gym.make_vec("SpatialScout-v0", case.envs, num_threads=case.threads, **options)  # type: ignore[arg-type]
        envs = self._envs[case]
        for first in range(0, case.homes, case.envs):
            _, info = envs.reset(seed=list(range(first, first + case.envs)))
            self._homes.update(info["scene"])
            actions = np.stack([_walk(home, case.steps, SIZE_PX) for home in info["scene"]], axis=1)
            yield partial(step_through, envs, list(actions))

    def memory(self) -> dict[str, int]:
        """The whole process's resident memory, and how many different homes it has stepped."""
        return {"resident_bytes": psutil.Process().memory_info().rss, "homes": len(self._homes)}
