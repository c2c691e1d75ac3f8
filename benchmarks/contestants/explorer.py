"""The explorer env on random actions. Its resets are timed too, as is each episode's final triangulation."""

from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np

from benchmarks.timing import Pass

POOL = [f"train/{number}" for number in range(64)]
_EPISODES_PER_PASS = 8


class Explore:
    def __init__(self) -> None:
        self._envs: dict[str, Any] = {}
        self._rng = np.random.default_rng(0)

    def start_pass(self, keywords: dict[str, Any]) -> Pass:
        if (key := repr(keywords)) not in self._envs:
            self._envs[key] = gym.make("scout_gym:SpatialScoutExplore-v0", **{"scene": POOL} | keywords)
            self._envs[key].reset(seed=0)
            self._play(self._envs[key])
        env = self._envs[key]
        if "scene" not in keywords and not getattr(self, "_pool", None):
            self._pool = [self._visit(env, home) for home in POOL]
        for _ in range(_EPISODES_PER_PASS):
            # The cache of homes is shared with the case that makes new ones, so the pool is held here.
            scene = {} if "scene" in keywords else {"scene": self._pool[self._rng.integers(len(POOL))]}
            yield partial(self._play, env, scene)

    def _visit(self, env: Any, home: str) -> Any:
        self._play(env, {"scene": home})
        return env.unwrapped.episode.scene

    def _play(self, env: Any, options: dict[str, Any] | None = None) -> int:
        env.reset(options=options)
        actions = self._rng.integers(env.action_space.n, size=env.get_wrapper_attr("max_captures"))
        for action in actions:
            env.step(action)
        return len(actions)
