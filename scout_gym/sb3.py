"""The native vector env, as a stable-baselines3 `VecEnv`. Needs the `[train]` extra."""

from typing import Any

import gymnasium
from gymnasium.vector import AutoresetMode

from scout_gym.envs.ring.vector import BatchedVectorEnv
from scout_gym.envs.vector import ThreadedVectorEnv
from scout_gym.errors import ScoutError, install_extra

try:
    from stable_baselines3.common.env_util import is_wrapped
    from stable_baselines3.common.vec_env import VecEnv, VecMonitor
except ModuleNotFoundError as cause:
    raise ModuleNotFoundError(
        f"scout_gym.sb3 needs the train extra ({cause}): {install_extra('train')}"
    ) from None

__all__ = ["make_vec_env"]


def make_vec_env(
    env_id: str = "SpatialScout-v0", n_envs: int = 8, seed: int | None = None, **keywords: Any
) -> VecEnv:
    """A stable-baselines3 `VecEnv` of `n_envs` copies of `env_id`, on threads, with episode statistics.

    `seed` seeds the first reset. The other keywords are the env's own, and `num_threads`.
    """
    envs = gymnasium.make_vec(env_id, n_envs, autoreset_mode=AutoresetMode.SAME_STEP, **keywords)
    if not isinstance(envs, ThreadedVectorEnv | BatchedVectorEnv):
        raise ScoutError(f"{env_id} is not a scout_gym env. Use stable-baselines3's own make_vec_env.")
    return as_vec_env(envs, seed)


def as_vec_env(envs: gymnasium.vector.VectorEnv[Any, Any, Any], seed: int | None = None) -> VecEnv:
    """For a vector env with same-step autoreset."""
    adapter = _BatchedAdapter(envs) if isinstance(envs.unwrapped, BatchedVectorEnv) else _Adapter(envs)
    adapter.seed(seed)
    return VecMonitor(adapter)


class _Adapter(VecEnv):
    def __init__(self, envs: Any) -> None:
        self._vector = envs
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)

    def reset(self) -> Any:
        batch: Any = None
        for number, options in enumerate(self._options):  # SB3 lets each env have its own.
            if number == 0 or options != self._options[0]:
                only = {"reset_mask": [n == number for n in range(self.num_envs)]} if number else {}
                batch, infos = self._on_host(self._vector.reset(seed=self._seeds, options=options | only))
                for n in [number] if number else range(self.num_envs):
                    self.reset_infos[n] = _one(infos, n)
        self._reset_seeds()
        self._reset_options()
        return batch

    def step_async(self, actions: Any) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        batch, rewards, terminated, truncated, stacked = self._on_host(self._vector.step(self._actions))
        ended, infos = terminated | truncated, [_one(stacked, number) for number in range(self.num_envs)]
        for number in ended.nonzero()[0].tolist():
            self.reset_infos[number] = infos[number]
            infos[number] = _one(stacked["final_info"], number)
            infos[number]["terminal_observation"] = _final(stacked["final_obs"], number)
        for info, cut_short in zip(infos, (truncated & ~terminated).tolist(), strict=True):
            info["TimeLimit.truncated"] = cut_short
        return batch, rewards.astype("float32"), ended, infos

    def close(self) -> None:
        self._vector.close()

    def get_images(self) -> Any:
        return list(self._vector.render())

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [env.get_wrapper_attr(attr_name) for env in self._chosen(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        for env in self._chosen(indices):
            env.set_wrapper_attr(attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> list[Any]:
        return [method(*args, **kwargs) for method in self.get_attr(method_name, indices)]

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [is_wrapped(env, wrapper_class) for env in self._chosen(indices)]

    def _on_host(self, results: Any) -> Any:
        return results

    def _chosen(self, indices: Any) -> list[gymnasium.Env[Any, Any]]:
        return [self._vector.envs[number] for number in self._get_indices(indices)]


class _BatchedAdapter(_Adapter):
    """The batched env has no env objects, so every index stands for the whole."""

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self._vector, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        raise ScoutError(f"A batched env's settings are fixed. Make a new one with another {attr_name}.")

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> list[Any]:
        raise ScoutError(f"A batched env has no single envs on which to call {method_name}.")

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def _on_host(self, results: Any) -> Any:
        return self._vector.to_numpy(results)  # stable-baselines3 keeps its rollouts in NumPy.


def _final(observations: Any, number: int) -> Any:
    if isinstance(observations, dict):
        return {key: rows[number] for key, rows in observations.items()}
    return observations[number]


def _one(stacked: dict[str, Any], number: int) -> dict[str, Any]:
    """One env's info, in plain Python types, but for its images."""
    return {
        key: values.item(number) if values.ndim == 1 else values[number]
        for key, values in stacked.items()
        if not key.startswith(("_", "final_"))
    }
