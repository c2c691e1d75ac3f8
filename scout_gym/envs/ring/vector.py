"""`SpatialScoutExplore-v1`, thousands of episodes at a time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from functools import partial
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from scout_gym._jit.devices import Buffer, choose_device
from scout_gym.envs.keywords import is_same, keep, keyword_attributes, keywords_of
from scout_gym.envs.ring.batch import Outcome, RingBatch
from scout_gym.envs.ring.env import RingExploreEnv
from scout_gym.envs.ring.homes import HomePool, HomeRows, HomeTables, describe
from scout_gym.envs.ring.rules import COLLIDED
from scout_gym.envs.scene_source import SCENE_KEYWORDS
from scout_gym.envs.scout import Info, SpatialScoutEnv
from scout_gym.envs.vector import (
    MAX_ENVS,
    checked_autoreset_mode,
    checked_reset,
    checked_time_limit,
    per_env,
    threaded,
)
from scout_gym.errors import ScoutError, check_choice, checked_count, did_you_mean
from scout_gym.mapping.noise import NoisyMasks
from scout_gym.task.conditions import PUBLISHED, Conditions
from scout_gym.world.arrays import Array
from scout_gym.world.camera import Intrinsics
from scout_gym.world.scene import Scene

_COMPILED_CONDITIONS = ("collisions", "withhold_radius")
# A pool of twice the envs seldom gives two of them one home. The bounds keep the wait at the first reset
# to between a second and half a minute.
_SMALLEST_POOL, _LARGEST_POOL = 32, 512
_EPISODES_PER_HOME = 200  # Making homes, which holds the GIL, then takes about a fiftieth of the CPU time.
_HOMES_PER_ROUND = 4  # Of episodes of all the envs. More would leave a GPU waiting for the generator.
_SPARE_HOMES = 16  # The tables are rebuilt once this many homes, and an eighth of the pool, are out of use.


@keyword_attributes(*keywords_of(RingExploreEnv), *keywords_of(SpatialScoutEnv))
class BatchedVectorEnv(VectorEnv[Any, Any, Any]):
    """The vector env of `SpatialScoutExplore-v1`. Each whole step runs in compiled code.

    On the CPU an episode has the frames and the score that the single env gives for the same scene and
    actions. On CUDA, every result is a torch tensor on the GPU.

    Args:
        num_envs: how many episodes run at once.
        device: `"cpu"`, or `"cuda"` or `"cuda:N"` with the `cuda` extra.
        num_threads: on the CPU; by default one for each core. Results do not depend on it.
        reward_mode: `"dense"`, `"sparse"` or `"proxy"`. CUDA has only `"proxy"`, which is its default.
        pool_size: the homes that episodes are drawn from; by default twice `num_envs`, from 32 to 512.
        episodes_per_home: the oldest home is replaced whenever this many more episodes have started;
            by default 200, or a quarter of `num_envs` if that is more.
        autoreset_mode: any of Gymnasium's three.
        max_episode_steps, disable_env_checker: as for `gymnasium.make`. No checker runs here.
        keywords: those of the single env, less other detectors and other backends. Of the conditions, the
            kernels have `collisions` and `withhold_radius`. For the rest, `make_vec` steps single envs.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 2}  # noqa: RUF012
    changeable = SCENE_KEYWORDS
    keywords: tuple[str, ...]

    def __init__(
        self,
        num_envs: int = 1,
        *,
        device: Any = "cpu",
        num_threads: int | None = None,
        reward_mode: str | None = None,
        pool_size: int | None = None,
        episodes_per_home: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        disable_env_checker: bool | None = None,
        **keywords: Any,
    ) -> None:
        self.num_envs = count = checked_count("num_envs", num_envs, 1, MAX_ENVS)
        self.autoreset_mode = checked_autoreset_mode(autoreset_mode, keywords.get("render_mode"))
        self.metadata = {**self.metadata, "autoreset_mode": self.autoreset_mode}
        self._device = choose_device(device, num_threads)
        modes = ("dense", "sparse", "proxy") if self._device.name == "cpu" else ("proxy",)
        self.reward_mode = modes[0] if reward_mode is None else reward_mode
        check_choice(f"On {self._device.name}, reward_mode", self.reward_mode, modes)

        self._single = single = RingExploreEnv(**keywords)
        _refuse_what_is_not_compiled(single)
        self._ring, self.render_mode, settings = single.ring, single.render_mode, single.base.episode_options
        self.single_observation_space, self.single_action_space = (
            single.observation_space,
            single.action_space,
        )
        self.observation_space = batch_space(single.observation_space, count)
        self.action_space = batch_space(single.action_space, count)

        lens = Intrinsics.of(settings["resolution"], settings["fov_deg"])
        self._tables = HomeTables(self._device, lens, settings["antialias"])
        self._batch = RingBatch(
            count, self._ring, lens, self._device, collisions=settings["conditions"].collisions,
            labels=bool(keywords.get("labels")), uses_proxy=self.reward_mode == "proxy",
            sensors=single.base.sensors,
        )  # fmt: skip
        self._make_home = partial(_make_home, single.base, self._device.real, type(self._tables.renderer))
        if pool_size is None:
            pool_size = min(max(2 * count, _SMALLEST_POOL), _LARGEST_POOL)
        if episodes_per_home is None:
            episodes_per_home = max(_EPISODES_PER_HOME, count // _HOMES_PER_ROUND)
        self.pool = HomePool(
            self._make_home,
            checked_count("pool_size", pool_size, 1, 100_000),
            checked_count("episodes_per_home", episodes_per_home, 1, 10**18),
        )
        self._homes, self._steps_left = np.zeros(count, np.int32), np.zeros(count, int)
        self._latest: Outcome | None = None
        self._cut_at = self._ring.steps - checked_time_limit(max_episode_steps)  # In steps left.
        own = {
            "device": device, "num_threads": num_threads, "pool_size": pool_size,
            "episodes_per_home": episodes_per_home, "max_episode_steps": max_episode_steps,
            "disable_env_checker": disable_env_checker,
        }  # fmt: skip
        keep(self, {name: getattr(single, name) for name in single.keywords} | own)

    def change_keyword(self, name: str, value: Any) -> None:
        """Running episodes keep their homes. The next to start waits for a new pool."""
        if not is_same(value, getattr(self, name)):
            self.pool.close()  # Its thread reads the keyword.
            setattr(self._single, name, value)
            self.pool.empty()

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """The one value that all the envs share, once for each."""
        return (getattr(self, name),) * self.num_envs

    def set_attr(self, name: str, values: Any) -> None:
        """For a curriculum. The envs share one pool of homes, so they must all be given the same value."""
        first, *others = per_env(name, values, self.num_envs)
        if name not in self.keywords:
            raise ScoutError(f"The batched env has no keyword {name!r}.{did_you_mean(name, self.keywords)}")
        if not all(is_same(first, other) for other in others):
            raise ScoutError(f"The batched envs share one pool of homes, so they cannot differ in {name}.")
        setattr(self, name, first)

    @property
    def scenes(self) -> list[Scene]:
        """The scene of each env's episode. They are ground truth, for harnesses and not for policies."""
        self._outcome()
        return [self._tables.homes[number].scene for number in self._homes.tolist()]

    def reset(self, *, seed: Any = None, options: Info | None = None) -> tuple[dict[str, Buffer], Info]:
        """A seed starts the pool of homes afresh.

        The options are `reset_mask`; `scene`, to draw these episodes' scenes from; and `scenes`, a list
        with a scene for each env. Later episodes come from the pool again.
        """
        options = dict(options or {})
        mask = options.pop("reset_mask", None)
        seeds, mask = checked_reset(seed, mask if mask is None else self._device.to_host(mask), self.num_envs)
        if self._latest is None and not mask.all():
            raise gymnasium.error.ResetNeeded("Reset all the envs before using reset_mask.")
        entropy, envs = [int(number) for number in seeds if number is not None], np.flatnonzero(mask)
        super().reset(seed=entropy[0] if entropy else None)
        homes = self._chosen_homes(options, envs)
        if entropy:
            counts_up = entropy == list(range(entropy[0], entropy[0] + len(seeds)))
            self.pool.restart(entropy[:1] if counts_up else entropy)
        if len(envs):
            with self._whole_or_void():
                self._restart(envs, homes)
        return self._outcome().observation, self._infos(self._outcome(), mask)

    def step(self, actions: Any) -> tuple[dict[str, Buffer], Buffer, Buffer, Buffer, Info]:
        self._outcome()
        device, everyone = self._device, np.ones(self.num_envs, bool)
        moves = self._ring.moves(device.numbers(actions, "actions"), (self.num_envs,))
        starting = self._steps_left <= max(self._cut_at, 0)
        if starting.any() and self.autoreset_mode is AutoresetMode.DISABLED:
            raise gymnasium.error.ResetNeeded("An env has ended. Reset it with options={'reset_mask': ...}.")
        with self._whole_or_void():
            if starting.any():
                self._move_in(np.flatnonzero(starting), None)
            self._latest = outcome = self._advance(np.arange(self.num_envs), starting, moves)
            terminated, truncated = self._steps_left == 0, self._steps_left <= self._cut_at
            ended, infos = terminated | truncated, self._infos(outcome, everyone)
            if self.autoreset_mode is AutoresetMode.SAME_STEP and ended.any():
                finals = self._finals(outcome, ended)
                self._restart(np.flatnonzero(ended), None)
                infos = self._infos(self._outcome(), everyone) | finals
        flags = device.from_host(terminated), device.from_host(truncated)
        return self._outcome().observation, outcome.rewards, *flags, infos

    def to_numpy(self, results: Any) -> Any:
        """A result of `reset` or `step`, with NumPy arrays in place of its tensors."""
        if isinstance(results, dict):
            return {key: self.to_numpy(value) for key, value in results.items()}
        return (
            tuple(map(self.to_numpy, results))
            if isinstance(results, tuple)
            else self._device.to_host(results)
        )

    def render(self) -> Any:
        """Each env's latest ring of photos."""
        return tuple(self.to_numpy(self._outcome().observation["rgb"]).copy()) if self.render_mode else None

    def close_extras(self, **kwargs: Any) -> None:
        if hasattr(self, "pool"):  # Gymnasium 1.2 also closes an env whose constructor raised.
            self.pool.close()
            self._device.threads.close()

    @contextmanager
    def _whole_or_void(self) -> Iterator[None]:
        """Kernels check no bounds, so after Ctrl-C or an error they must not meet a half-made step."""
        try:
            yield
        except BaseException:
            self._latest, self._tables = None, self._tables.only(np.zeros(0, int))
            raise

    def _outcome(self) -> Outcome:
        if self._latest is None:
            raise gymnasium.error.ResetNeeded("Call reset() first, and again after an interrupted step.")
        return self._latest

    def _chosen_homes(self, options: Info, envs: Array) -> list[HomeRows] | None:
        if not options:
            return None
        if options.keys() not in ({"scene"}, {"scenes"}):
            raise ScoutError(
                f"reset's options are 'reset_mask', and 'scene' or 'scenes', not {sorted(options)}."
            )
        scenes = options.get("scenes", [options.get("scene")] * self.num_envs)
        if isinstance(scenes, str) or not isinstance(scenes, Sequence) or len(scenes) != self.num_envs:
            raise ScoutError(
                f"The option 'scenes' must be a list of {self.num_envs} scenes, one for each env."
            )
        return [self._make_home(self.np_random, scenes[env]) for env in envs]

    def _move_in(self, envs: Array, homes: list[HomeRows] | None) -> None:
        """Give envs their next homes: these, or else some from the pool."""
        homes, choices = self.pool.draw(len(envs)) if homes is None else (homes, np.arange(len(envs)))
        self._homes[envs] = self._tables.numbers(homes)[choices]
        pooled = self.pool.scenes
        in_use = np.array([home.scene in pooled for home in self._tables.homes])
        in_use[self._homes] = True
        if np.count_nonzero(~in_use) > _SPARE_HOMES + self.pool.size // 8:
            self._tables = self._tables.only(np.flatnonzero(in_use))
            self._homes[:] = (np.cumsum(in_use) - 1)[self._homes]

    def _restart(self, envs: Array, homes: list[HomeRows] | None) -> None:
        self._move_in(envs, homes)
        outcome = self._advance(envs, np.ones(len(envs), bool), np.zeros((len(envs), 2)))
        if len(envs) < self.num_envs:
            outcome = Outcome(
                *map(partial(self._merged, self._device.from_host(envs)), self._outcome(), outcome)
            )
        self._latest = outcome

    def _merged(self, rows: Buffer, old: Any, new: Any) -> Any:
        """A copy of a buffer, or of a dict of them, with some rows replaced."""
        if isinstance(old, dict):
            return {key: self._merged(rows, old[key], new[key]) for key in old}
        merged = old + 0
        merged[rows] = new
        return merged

    def _advance(self, envs: Array, starts: Array, moves: Array) -> Outcome:
        self._steps_left[envs] = left = np.where(starts, self._ring.steps, self._steps_left[envs] - 1)
        orders = np.zeros(len(envs), self._batch.layouts.order)
        orders["env"], orders["home"], orders["starts"], orders["ends"] = (
            envs,
            self._homes[envs],
            starts,
            left == 0,
        )
        (orders["bearing_deg"], orders["length_m"]), orders["share_left"] = moves.T, left / self._ring.steps
        orders["pays"] = left == 0 if self.reward_mode == "sparse" else ~starts
        return self._batch.advance(orders, self._tables)

    def _infos(self, outcome: Outcome, present: Array) -> Info:
        """Only the mapper's score is called `all_mean_iou`, so that a proxy is never published as one."""
        infos = {
            "collided": outcome.observation["status"][:, COLLIDED] > 0,
            "privileged": self._device.from_host(np.ones(self.num_envs, bool)),
            "proxy_iou" if self.reward_mode == "proxy" else "all_mean_iou": outcome.scores,
            **outcome.labels,
        }
        if self._single.base.text_info:
            infos["scene"] = np.array([scene.name for scene in self.scenes], object)
        return infos | {f"_{key}": self._device.from_host(present.copy()) for key in infos}

    def _finals(self, outcome: Outcome, ended: Array) -> Info:
        """Gymnasium's `final_obs` is an array of objects. A GPU has no such thing, and gets the batch."""
        finals: Any = outcome.observation
        if self._device.name == "cpu":
            finals = np.full(self.num_envs, None)
            for env in np.flatnonzero(ended).tolist():
                finals[env] = {key: rows[env] for key, rows in outcome.observation.items()}
        flags = {key: self._device.from_host(ended.copy()) for key in ("_final_obs", "_final_info")}
        return {"final_obs": finals, "final_info": self._infos(outcome, ended), **flags}


def make_ring_vector_env(num_envs: int = 1, **keywords: Any) -> VectorEnv[Any, Any, Any]:
    """The batched env, or single envs on threads under a condition that the kernels do not have."""
    limits = {field.name: keywords[field.name] for field in fields(Conditions) if field.name in keywords}
    if not (uncompiled := _uncompiled(Conditions.named(keywords.get("conditions"), **limits))):
        return BatchedVectorEnv(num_envs, **keywords)
    refused = sorted(keywords.keys() & {"pool_size", "episodes_per_home"})
    refused += ["this device"] * (str(keywords.pop("device", "cpu")) != "cpu")
    refused += ['reward_mode="proxy"'] * (keywords.get("reward_mode") == "proxy")
    if refused:
        raise ScoutError(
            f"With {uncompiled[0]}, single envs are stepped on the CPU. Leave out {' and '.join(refused)}."
        )
    return threaded(RingExploreEnv, num_envs, **keywords)


def _uncompiled(conditions: Conditions) -> list[str]:
    names = (field.name for field in fields(Conditions) if field.name not in _COMPILED_CONDITIONS)
    return [name for name in names if getattr(conditions, name) != getattr(PUBLISHED, name)]


def _make_home(
    base: SpatialScoutEnv, real: Any, renderer: Any, rng: np.random.Generator, *scene: Any
) -> HomeRows:
    drawn = base.draw_scene(rng, *scene)
    renderer.prepare(drawn)
    return describe(drawn, base.episode_options["conditions"], real)


def _refuse_what_is_not_compiled(single: RingExploreEnv) -> None:
    settings = single.base.episode_options
    refused = _uncompiled(settings["conditions"])
    refused += ["this backend"] * (settings["backend"] != "raster")
    refused += ['render_mode="top_down"'] * (single.render_mode == "top_down")
    refused += ["this detector"] * (single.factory != NoisyMasks())
    if refused:
        raise ScoutError(
            f'The batched env cannot take {" or ".join(refused)}. Pass vectorization_mode="sync" or "async" '
            "to gymnasium.make_vec, which then steps single envs."
        )
