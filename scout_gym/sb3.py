"""The native vector env, as a stable-baselines3 `VecEnv`. Needs the `[train]` extra."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium
from gymnasium.vector import AutoresetMode

from scout_gym.envs.ring.vector import BatchedVectorEnv
from scout_gym.errors import ScoutError, install_extra

try:
    from stable_baselines3.common import env_util
    from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv, VecMonitor
except ModuleNotFoundError as cause:
    raise ModuleNotFoundError(
        f"scout_gym.sb3 needs the train extra ({cause}): {install_extra('train')}"
    ) from None

__all__ = ["make_vec_env"]


def make_vec_env(
    env_id: str | Callable[..., gymnasium.Env[Any, Any]] = "SpatialScout-v0",
    n_envs: int = 8,
    seed: int | None = None,
    start_index: int = 0,
    monitor_dir: str | Path | None = None,
    wrapper_class: Callable[..., gymnasium.Env[Any, Any]] | None = None,
    env_kwargs: dict[str, Any] | None = None,
    vec_env_cls: type[VecEnv] | None = None,
    vec_env_kwargs: dict[str, Any] | None = None,
    monitor_kwargs: dict[str, Any] | None = None,
    wrapper_kwargs: dict[str, Any] | None = None,
    **keywords: Any,
) -> VecEnv:
    """A stable-baselines3 `VecEnv` of `n_envs` copies of `env_id`, on threads, with episode statistics.

    The named arguments are those of stable-baselines3's own function.

    Args:
        seed, start_index: the first reset's seed, and the number of the first monitor file.
        monitor_dir, monitor_kwargs: log each env's episodes. The batched env writes one file for all.
        wrapper_class, wrapper_kwargs: wrap each env.
        vec_env_cls, vec_env_kwargs: what steps the envs in place of threads. If each env is logged or
            wrapped, that is a `DummyVecEnv` by default.
        env_kwargs, keywords: the env's own keywords, and `num_threads`.
    """
    for twice in keywords.keys() & (env_kwargs or {}).keys():
        raise ScoutError(f"{twice} is given both as a keyword and in env_kwargs. Leave one out.")
    if wrapper_kwargs and not wrapper_class:
        raise ScoutError("wrapper_kwargs are for a wrapper_class, and none is given.")
    keywords |= env_kwargs or {}
    native = ""
    if isinstance(env_id, str):
        spec = gymnasium.spec(env_id.removeprefix("scout_gym:"))
        if not str(spec.entry_point).startswith("scout_gym."):
            raise ScoutError(f"{env_id} is not a scout_gym env. Use stable-baselines3's own make_vec_env.")
        env_id, native = f"scout_gym:{spec.id}", str(spec.vector_entry_point or "")
    is_monitored = monitor_dir is not None or monitor_kwargs
    stays_native = native.startswith(BatchedVectorEnv.__module__) or (native and not is_monitored)
    if stays_native and not (wrapper_class or vec_env_cls or vec_env_kwargs):
        envs = gymnasium.make_vec(str(env_id), n_envs, autoreset_mode=AutoresetMode.SAME_STEP, **keywords)
        envs.single_action_space.seed(None if seed is None else seed + start_index)
        file = None if monitor_dir is None else str(Path(monitor_dir) / str(start_index))
        return as_vec_env(envs, seed, filename=file, **monitor_kwargs or {})
    if "num_threads" in keywords:
        raise ScoutError("num_threads is for the native vector env, which cannot wrap or monitor each env.")
    stepper, folder = vec_env_cls or DummyVecEnv, None if monitor_dir is None else str(monitor_dir)
    stepper = type(stepper.__name__, (_SetsThroughWrappers, stepper), {})
    return env_util.make_vec_env(
        env_id, n_envs, seed, start_index, folder, wrapper_class, keywords,
        stepper, vec_env_kwargs, monitor_kwargs, wrapper_kwargs,  # type: ignore[arg-type]
    )  # fmt: skip


class _SetsThroughWrappers(VecEnv):
    """stable-baselines3's own `set_attr` stops at the outermost wrapper, where nothing reads the value."""

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return _as_sb3_knows(attr_name, super().get_attr(attr_name, indices))  # type: ignore[safe-super]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        self.env_method("set_wrapper_attr", attr_name, value, indices=indices)


def as_vec_env(
    envs: gymnasium.vector.VectorEnv[Any, Any, Any], seed: int | None = None, **monitoring: Any
) -> VecEnv:
    """For a vector env with same-step autoreset. The other keywords are `VecMonitor`'s."""
    adapter = _BatchedAdapter(envs) if isinstance(envs.unwrapped, BatchedVectorEnv) else _Adapter(envs)
    adapter.seed(seed)
    return VecMonitor(adapter, **monitoring)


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
        return _as_sb3_knows(attr_name, [env.get_wrapper_attr(attr_name) for env in self._chosen(indices)])

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        for env in self._chosen(indices):
            env.set_wrapper_attr(attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> list[Any]:
        return [method(*args, **kwargs) for method in self.get_attr(method_name, indices)]

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [env_util.is_wrapped(env, wrapper_class) for env in self._chosen(indices)]

    def _on_host(self, results: Any) -> Any:
        return results

    def _chosen(self, indices: Any) -> list[gymnasium.Env[Any, Any]]:
        return [self._vector.envs[number] for number in self._get_indices(indices)]


class _BatchedAdapter(_Adapter):
    """The batched env has no env objects, so every index stands for the whole."""

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        holder = self._vector if hasattr(self._vector, attr_name) else self._vector.unwrapped
        return [getattr(holder, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        if len(set(self._get_indices(indices))) < self.num_envs:
            raise ScoutError(
                f"The batched envs share one pool of homes, so they cannot differ in {attr_name}."
            )
        self._vector.unwrapped.set_attr(attr_name, [value] * self.num_envs)

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> list[Any]:
        if method_name == "set_wrapper_attr":
            self.set_attr(*args, indices=indices)  # type: ignore[misc]
            return [True] * self.num_envs
        raise ScoutError(f"A batched env has no single envs on which to call {method_name}.")

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def _on_host(self, results: Any) -> Any:
        return self._vector.to_numpy(results)  # stable-baselines3 keeps its rollouts in NumPy.


def _as_sb3_knows(attr_name: str, values: list[Any]) -> list[Any]:
    """stable-baselines3 films only a render mode that is called "rgb_array"."""
    if attr_name != "render_mode":
        return values
    return ["rgb_array" if mode == "top_down" else mode for mode in values]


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
