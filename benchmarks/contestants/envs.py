"""Single envs, each through `gym.make` with its default wrappers. Resets are free, and steps are timed."""

import sys
from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from importlib.metadata import version
from typing import Any
from unittest import mock

import gymnasium as gym
import numpy as np

from benchmarks.timing import Pass

SIZE_PX = 64
_MINIWORLD_EPISODES = 4


def step_through(env: Any, actions: Sequence[Any]) -> int:
    for action in actions:
        env.step(action)
    return len(actions)


class Replay:
    """Episodes that were rehearsed once, and are stepped again on each pass."""

    package: str

    def __init__(self) -> None:
        self.episodes: list[tuple[Any, int, Sequence[Any]]] = []  # Env, seed, actions.

    def version(self) -> str:
        return f"{self.package} {version(self.package)}"

    def start_pass(self, case: None) -> Pass:
        for env, seed, actions in self.episodes:
            env.reset(seed=seed)
            yield partial(step_through, env, actions)


class Scout(Replay):
    package = "scout-gym"

    def __init__(self, references: list[str], steps: int, capture: bool) -> None:
        from benchmarks.contestants.walks import walk

        super().__init__()
        for reference in references:
            env: Any = gym.make(
                "SpatialScout-v0", scene=reference, resolution=SIZE_PX, auto_capture=capture, antialias=False
            )
            actions = walk(reference, steps, SIZE_PX)
            env.reset(seed=0)
            step_through(env, actions)
            if len(env.unwrapped.episode.frames) != 1 + steps * capture:
                raise RuntimeError(f"The walk in {reference} did not capture as it should.")
            self.episodes.append((env, 0, actions))


class CartPole(Replay):
    package = "gymnasium"

    def __init__(self) -> None:
        super().__init__()
        env = gym.make("CartPole-v1")
        (state, _), actions, over = env.reset(seed=0), [], False
        while not over:
            actions.append(int(state[2] + state[3] / 2 > 0))  # Balances, so that the episode is long.
            state, _, terminated, truncated, _ = env.step(actions[-1])
            over = terminated or truncated
        self.episodes.append((env, 0, actions))


class Miniworld(Replay):
    package = "miniworld"

    def __init__(self, steps: int, tuned: bool = True) -> None:
        import pyglet

        super().__init__()
        pyglet.options["headless"], pyglet.options["debug_gl"] = True, not tuned
        import miniworld  # noqa: F401 (registers its envs)

        # It has no switch for anti-aliasing, but does without when the driver seems to lack multisampling.
        driver = mock.Mock(**{"have_extension.return_value": False})
        with (
            mock.patch.object(sys.modules["miniworld.opengl"], "gl_info", driver) if tuned else nullcontext()
        ):
            env = gym.make("MiniWorld-FourRooms-v0", obs_width=SIZE_PX, obs_height=SIZE_PX)
        rng = np.random.default_rng(0)
        for seed in range(_MINIWORLD_EPISODES):
            env.reset(seed=seed)
            actions: list[int] = []
            for action in rng.choice(3, steps, p=(0.25, 0.25, 0.5)).tolist():  # Left, right, forward.
                actions.append(action)
                frame, _, terminated, truncated, _ = env.step(action)
                if terminated or truncated:
                    break
            if not np.ptp(frame):
                raise RuntimeError("Miniworld drew a blank frame.")
            self.episodes.append((env, seed, actions))
