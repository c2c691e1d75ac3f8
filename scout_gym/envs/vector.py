"""The native vector env, which `gym.make_vec` returns."""

from collections.abc import Callable, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space, iterate

from scout_gym._jit.threads import ThreadPool, usable_cores
from scout_gym.envs.observations import Observation
from scout_gym.envs.scout import Info, SpatialScoutEnv
from scout_gym.errors import ScoutError, checked_count
from scout_gym.render.rasterizer import FrameQueue
from scout_gym.world.arrays import Array

MAX_ENVS = 100_000
_NO_LIMIT = 10**18
_USEFUL_THREADS = 8  # The Python part of a step holds the GIL, so more would only queue for it.


def checked_autoreset_mode(autoreset_mode: Any, render_mode: str | None) -> AutoresetMode:
    if render_mode == "human":
        raise ScoutError('A vector env has no window. Use render_mode="rgb_array".')
    try:
        return AutoresetMode(autoreset_mode)
    except ValueError:
        modes = " or ".join(repr(mode.value) for mode in AutoresetMode)
        raise ScoutError(f"autoreset_mode must be {modes}, not {autoreset_mode!r}.") from None


def checked_time_limit(max_episode_steps: Any) -> int:
    """As for `gymnasium.make`, None and -1 mean that there is none."""
    unlimited = max_episode_steps is None or max_episode_steps == -1
    return _NO_LIMIT if unlimited else checked_count("max_episode_steps", max_episode_steps, 1, _NO_LIMIT)


def per_env(name: str, values: Any, count: int) -> Sequence[Any]:
    if not isinstance(values, list | tuple):
        return [values] * count
    if len(values) != count:
        raise ScoutError(
            f"set_attr takes a list as one {name} for each env, and this has {len(values)} for {count} envs. "
            f"To give them all the whole list, pass [value] * {count}."
        )
    return values


def checked_reset(seed: Any, reset_mask: Any, count: int) -> tuple[list[Any], Array]:
    """A seed or None for each env, and whether each is to be reset."""
    mask = np.ones(count, bool) if reset_mask is None else np.asarray(reset_mask)
    if isinstance(seed, int | np.integer):
        seed = range(int(seed), int(seed) + count)
    seeds = [None] * count if seed is None else list(seed)
    if len(seeds) != count or mask.shape != (count,) or mask.dtype != bool:
        raise ScoutError(f"A list of seeds, or a boolean reset_mask, must have {count} items.")
    return seeds, mask


def _of_every_env(name: str) -> property:
    """Setting it sets every env's. Reading it gives the first env's."""
    return property(
        lambda envs: envs.get_attr(name)[0], lambda envs, value: envs.set_attr(name, [value] * envs.num_envs)
    )


class ThreadedVectorEnv(VectorEnv[Any, Any, Any]):
    """Steps envs on threads, with exactly the results of `SyncVectorEnv`.

    Rendering releases the GIL, and all the envs share one copy of the models. The envs need a
    flat `Dict` of `Box` observations with `rgb`, and the same info keys and types on every step.
    """

    scene, camera_start = _of_every_env("scene"), _of_every_env("camera_start")
    target_count, distractors = _of_every_env("target_count"), _of_every_env("distractors")

    def __init__(
        self,
        envs: Sequence[gymnasium.Env[Any, Any]],
        num_threads: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
    ) -> None:
        self._time_limit, self._elapsed = checked_time_limit(max_episode_steps), [0] * len(envs)
        self.envs, self.num_envs, first = list(envs), len(envs), envs[0]
        self.autoreset_mode = checked_autoreset_mode(autoreset_mode, first.render_mode)
        self.metadata = {**first.metadata, "autoreset_mode": self.autoreset_mode}
        self.render_mode = first.render_mode
        self.single_observation_space, self.single_action_space = first.observation_space, first.action_space
        self.observation_space = batch_space(first.observation_space, self.num_envs)
        self.action_space = batch_space(first.action_space, self.num_envs)

        threads = min(usable_cores(), _USEFUL_THREADS) if num_threads is None else num_threads
        self._threads = ThreadPool(threads)
        # A bare env never looks at its frames, so they can all be drawn in one batch, after the steps.
        self._bare = all(type(env) is SpatialScoutEnv for env in self.envs)
        self._parts: Any = first.observation_space
        self._latest: list[Any] = [None] * self.num_envs
        self._ended = [False] * self.num_envs

    @property
    def np_random_seed(self) -> tuple[int, ...]:  # type: ignore[override]
        """Each env's seed."""
        return self.get_attr("np_random_seed")

    @property  # type: ignore[misc]
    def np_random(self) -> tuple[np.random.Generator, ...]:  # type: ignore[override]
        """Each env's generator."""
        return self.get_attr("np_random")

    def reset(self, *, seed: Any = None, options: Info | None = None) -> tuple[Observation, Info]:
        """`seed` is one number, counted up from env to env, or one for each. `reset_mask` is an option."""
        options = dict(options or {})
        seeds, mask = checked_reset(seed, options.pop("reset_mask", None), self.num_envs)
        if any(latest is None and not wanted for latest, wanted in zip(self._latest, mask, strict=True)):
            raise gymnasium.error.ResetNeeded("Reset all the envs before using reset_mask.")

        infos: Info = {}
        for number, env in enumerate(self.envs):  # Making a scene holds the GIL, so threads would not help.
            if mask[number]:
                self._latest[number], info = env.reset(seed=seeds[number], options=options or None)
                self._ended[number], self._elapsed[number] = False, 0
                infos = self._add_info(infos, info, number)
        return {key: self._batch(key) for key in self._parts}, infos

    def step(self, actions: Any) -> tuple[Observation, Array, Array, Array, Info]:
        """`actions` is an element of `action_space`, or a list with an action or `ToolCall` for each env."""
        actions = list(actions if isinstance(actions, list | tuple) else iterate(self.action_space, actions))
        if len(actions) != self.num_envs:
            raise ScoutError(f"There are {self.num_envs} envs, but {len(actions)} actions.")
        if self.autoreset_mode is AutoresetMode.DISABLED and any(self._ended):
            raise gymnasium.error.ResetNeeded("An env has ended. Reset it with options={'reset_mask': ...}.")
        finals, queue = {}, FrameQueue()
        outcomes: list[Any] = [None] * self.num_envs

        def advance(number: int) -> None:
            env: Any = self.envs[number]
            if self._ended[number]:
                observation, info = env.reset()
                reward: Any = 0.0
                terminated = truncated = False
            else:
                outcome = env.step_with(actions[number], queue) if self._bare else env.step(actions[number])
                observation, reward, terminated, truncated, info = outcome
                self._elapsed[number] += 1
                truncated = truncated or self._elapsed[number] >= self._time_limit
            self._ended[number] = terminated or truncated
            if self._ended[number]:
                self._elapsed[number] = 0
            if self._ended[number] and self.autoreset_mode is AutoresetMode.SAME_STEP:
                finals[number] = {"final_obs": observation, "final_info": info}
                observation, info = env.reset()
                self._ended[number] = False
            self._latest[number], outcomes[number] = observation, (reward, terminated, truncated, info)

        if self._bare:
            try:
                for number in range(self.num_envs):
                    advance(number)
            finally:  # After a bad action too, or the envs before it would keep blank frames.
                queue.draw(self._threads)
        else:
            self._threads.map(advance, self.num_envs)
        rewards, terminations, truncations, each_info = zip(*outcomes, strict=True)
        batch, infos = {key: self._batch(key) for key in self._parts}, self._stacked(each_info)
        for number in sorted(finals):
            infos = self._add_info(infos, finals[number], number)
        return batch, np.array(rewards, float), np.array(terminations), np.array(truncations), infos

    def render(self) -> Any:
        return self.call("render")

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Each env's attribute, or the result of its method, such as `action_masks`."""
        found = (env.get_wrapper_attr(name) for env in self.envs)
        is_method = name not in ("scene", "detector")  # These keywords may hold functions.
        return tuple(value(*args, **kwargs) if is_method and callable(value) else value for value in found)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """As in Gymnasium, a list or a tuple has a value for each env, and anything else is for them all."""
        values = per_env(name, values, self.num_envs)
        for env, value in zip(self.envs, values, strict=True):
            env.set_wrapper_attr(name, value)

    def close_extras(self, **kwargs: Any) -> None:
        if hasattr(self, "_threads"):  # Gymnasium 1.2 also closes an env whose constructor raised.
            self._threads.close()
        for env in self.envs:
            env.close()

    def _batch(self, key: str) -> Array:
        return np.array([one[key] for one in self._latest], self._parts[key].dtype)

    def _stacked(self, infos: Sequence[Info]) -> Info:
        """What `_add_info` would give, a key at a time, since every env has every key."""
        stacked = {}
        for key, first in infos[0].items():
            stacked[key] = np.array([info[key] for info in infos], object if isinstance(first, str) else None)
            stacked[f"_{key}"] = np.ones(self.num_envs, bool)
        return stacked


def threaded(
    make: Callable[..., gymnasium.Env[Any, Any]],
    num_envs: int,
    num_threads: int | None = None,
    autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    max_episode_steps: int | None = None,
    disable_env_checker: bool | None = None,
    **keywords: Any,
) -> ThreadedVectorEnv:
    """`gymnasium.make_vec` also passes on the two keywords of `gymnasium.make`. No checker runs here."""
    envs = [make(**keywords) for _ in range(checked_count("num_envs", num_envs, 1, MAX_ENVS))]
    return ThreadedVectorEnv(envs, num_threads, autoreset_mode, max_episode_steps)


def make_scout_vector_env(
    num_envs: int = 1,
    num_threads: int | None = None,
    autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    **keywords: Any,
) -> ThreadedVectorEnv:
    return threaded(SpatialScoutEnv, num_envs, num_threads, autoreset_mode, **keywords)
