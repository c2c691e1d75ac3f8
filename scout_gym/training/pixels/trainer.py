"""PPO from stable-baselines3 on the batched env. A rollout is one whole episode of every env."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3 import PPO
from stable_baselines3.common.utils import set_random_seed

from scout_gym.agents.explorers.agents import play_batch
from scout_gym.agents.explorers.pixels.policy import PixelExplorer
from scout_gym.envs.ring.env import RingExploreEnv
from scout_gym.envs.ring.vector import BatchedVectorEnv
from scout_gym.errors import ScoutError
from scout_gym.sb3 import as_vec_env
from scout_gym.training.pixels import pictures
from scout_gym.training.pixels.policy import REWARD_SCALE, PixelActorCritic, Remembering
from scout_gym.training.pixels.recipe import PixelRecipe
from scout_gym.training.stages import Curve, StagedTrainer

# Chosen by hand, from runs of 41,000 steps that were scored on 100 homes of `val`. The proxy reward did as
# well there as the mapper's, in four fifths of the time. Fresh homes and a single epoch then narrowed
# the gap between the pool's reward and that on `val`.
_ENV = {"reward_mode": "proxy", "pool_size": 256, "episodes_per_home": 16}
_PPO: dict[str, Any] = {"n_epochs": 1, "gamma": 1.0, "gae_lambda": 0.7, "max_grad_norm": 1.0}
_MINIBATCHES = 8
_ENTROPY_WEIGHT, _AUXILIARY_WEIGHT = 0.03, 3.0
_STEADY_SHARE = 0.4  # Of the steps, after which the learning rate and the entropy's weight fall to 0.

_NOT_FOR_EVALUATION = ("scene", *_ENV)


class PixelTrainer(StagedTrainer):
    def __init__(
        self,
        recipe: PixelRecipe,
        folder: Path,
        device: str,
        threads: int | None,
        advance: Callable[[int], None],
    ) -> None:
        super().__init__(recipe, folder, device, threads, advance)
        # Scores come from the mapper, on the CPU. So does training's, unless it has a GPU and the proxy.
        self._settings = {key: value for key, value in recipe.env.items() if key not in _NOT_FOR_EVALUATION}
        keywords: dict[str, Any] = (
            _ENV | recipe.env | {"labels": True, "autoreset_mode": AutoresetMode.SAME_STEP}
        )
        on_gpu = device.startswith("cuda") and keywords["reward_mode"] == "proxy"
        try:
            self._envs = BatchedVectorEnv(
                recipe.envs, **keywords, **{"device": device} if on_gpu else {"num_threads": threads}
            )
        except TypeError as cause:
            raise ScoutError(f"--env is not as SpatialScoutExplore-v1 takes it: {cause}.") from None
        self._val_envs = BatchedVectorEnv(recipe.eval_homes, num_threads=threads, **self._settings)
        self._single = RingExploreEnv("val", render_mode="rgb_array", **self._settings)
        height, width, _ = self._single.observation_space["rgb"].shape  # type: ignore[index]
        if width != height * self._single.ring.cameras:
            raise ScoutError("pixel-explorer needs square photos. Give --env resolution one number.")
        self._val_homes: list[Any] = []

        remembering, steps = Remembering(self._envs), self._single.ring.steps
        self.model = PPO(
            PixelActorCritic,  # type: ignore[arg-type]
            as_vec_env(remembering),
            learning_rate=lambda _: recipe.learning_rate * self._fading(),
            n_steps=steps,
            batch_size=max(steps * recipe.envs // _MINIBATCHES, 2),
            ent_coef=1.0,  # The policy weighs the entropy itself, beside its auxiliary losses.
            policy_kwargs={"blind": recipe.blind},
            seed=recipe.seed,
            device=self._device,
            **_PPO,
        )
        remembering.policy = self.model.policy
        self.model.policy.auxiliary_weight = _AUXILIARY_WEIGHT
        self._untrained = self._explorer()

    def learn(self, stage: int, kind: str, steps: int, seed: int) -> float | None:
        model = self.model
        scores: list[float] = []

        def watch(variables: dict[str, Any], _: Any) -> bool:
            scores.extend(
                info["episode"]["r"] / REWARD_SCALE for info in variables["infos"] if "episode" in info
            )
            model.policy.entropy_weight = _ENTROPY_WEIGHT * self._fading()
            self._advance(model.n_envs)
            return True

        set_random_seed(seed)
        self._envs.pool.restart([self._recipe.seed], model.num_timesteps // model.n_steps)
        model._last_obs = None  # Makes `learn` reset the envs.
        model.learn(steps, watch, log_interval=None, reset_num_timesteps=False)
        model.logger.record("train/entropy_loss", 0, "tensorboard")  # Hidden: it holds the auxiliary losses.
        for name, value in model.policy.losses.items():
            model.logger.record(f"train/{name}", value)
        return float(np.mean(scores))

    def evaluate(self) -> float:
        return self._val_score(self._explorer().policy())

    def export(self, path: Path) -> None:
        self._explorer().save(path)

    def finish(self, curve: Curve) -> None:
        space, explorer = self._val_envs.action_space, self._explorer()
        space.seed(0)
        controls = {"random": self._val_score(lambda observation: space.sample())}
        if not explorer.blind:
            controls["photos blanked"] = self._val_score(explorer._replace(blind=True).policy())
        start = {"steps": 0, "cpu_s": 0.0, "val": self._val_score(self._untrained.policy())}
        pictures.draw_curve(self._folder / "curve.png", [start, *curve], controls, self._recipe.eval_homes)
        pictures.record_episode(self._folder / "episode.webp", self._single, explorer.policy())

    def close(self) -> None:
        super().close()
        self._val_envs.close()

    def _fading(self) -> float:
        if not hasattr(self, "model"):  # PPO asks for the first learning rate while it is being made.
            return 1.0
        before_rollout = self.model.num_timesteps - self.model.n_steps * self.model.n_envs
        return min((1 - before_rollout / self._recipe.steps) / (1 - _STEADY_SHARE), 1.0)

    def _explorer(self) -> PixelExplorer:
        return PixelExplorer(self.model.policy.weights(), self._single.ring.max_captures, self._recipe.blind)

    def _val_score(self, policy: Callable[[Any], Any]) -> float:
        homes = self._val_homes or [f"val/{number}" for number in range(self._recipe.eval_homes)]
        scores = play_batch(self._val_envs, policy, homes)
        self._val_homes = self._val_envs.scenes  # Kept, since training's homes push them out of the cache.
        return float(scores.mean())
