"""The three phases of `pointer`: labelled crops for the encoder, imitation for the rest, and then PPO."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from stable_baselines3 import PPO
from stable_baselines3.common.utils import set_random_seed

from scout_gym._arrays import read_arrays, write_arrays
from scout_gym.agents.explorers.agents import play
from scout_gym.agents.pointer.player import HEIGHT_PX
from scout_gym.sb3 import make_vec_env
from scout_gym.training import checkpoint
from scout_gym.training.pointer import imitation
from scout_gym.training.pointer.crops import PointingCrops, class_names
from scout_gym.training.pointer.demonstrations import pointing_env
from scout_gym.training.pointer.policy import PointingPolicy
from scout_gym.training.pointer.recipe import PointerRecipe
from scout_gym.training.stages import FORMAT_VERSION, Curve, StagedTrainer
from scout_gym.training.vision.trainer import BATCH, CellTrainer

SCORED_TARGETS = 5
IMITATED = "imitation.npz"
"""The network as it was before PPO."""

# Chosen by hand, and cautious, since PPO starts from a policy that already works.
_PPO: dict[str, Any] = {"n_epochs": 2, "gae_lambda": 0.9, "target_kl": 0.03, "gamma": imitation.DISCOUNT}
_ROLLOUT_STEPS, _MINIBATCHES = 4096, 8


class PointerTrainer(StagedTrainer):
    def __init__(
        self,
        recipe: PointerRecipe,
        folder: Path,
        device: str,
        threads: int | None,
        advance: Callable[[int], None],
    ) -> None:
        super().__init__(recipe, folder, device, threads, advance)
        self._keywords: dict[str, Any] = {"resolution": HEIGHT_PX, **recipe.env}
        self._val_env = pointing_env(**self._keywords, target_count=SCORED_TARGETS)
        modes: dict[str, Any] = {"action_mode": "pointing", "reward_mode": "shaped", "num_threads": threads}
        steps = max(min(_ROLLOUT_STEPS, recipe.save_every) // recipe.envs // _MINIBATCHES, 2)
        self.model = PPO(
            PointingPolicy,  # type: ignore[arg-type]
            make_vec_env("SpatialScout-v0", recipe.envs, **self._keywords | modes),
            learning_rate=recipe.learning_rate,
            n_steps=_MINIBATCHES * steps,
            batch_size=steps * recipe.envs,
            policy_kwargs={"freeze_encoder": True},
            seed=recipe.seed,
            device=self._device,
            **_PPO,
        )

    def learn(self, stage: int, kind: str, steps: int, seed: int) -> float | None:
        recipe, self._kind = self._recipe, kind
        set_random_seed(seed)
        done = self.model.num_timesteps - {"crops": 0, "imitation": recipe.crops}.get(
            kind, recipe.crops + recipe.lessons
        )
        if kind == "ppo":
            return self._reinforce(recipe.target_count(kind, done), steps, seed)
        self.model.num_timesteps += steps
        if kind == "imitation":
            return self._imitate(done, steps, seed)
        self._study_crops(done, steps)
        return None

    def evaluate(self) -> float | None:
        if self._kind == "crops":
            return None
        policy, homes = self.model.policy.pointer().policy, range(self._recipe.eval_homes)
        return float(np.mean([sum(play(self._val_env, policy, f"val/{home}")) for home in homes]))

    def export(self, path: Path) -> None:
        self.model.policy.pointer().save(path)

    def finish(self, curve: Curve) -> None:
        for path in self._folder.glob("lessons_*.npz"):
            path.unlink()

    def _study_crops(self, done: int, steps: int) -> None:
        """On the CPU, which also renders them. Each stage starts its optimisers afresh."""
        policy, recipe = self.model.policy, self._recipe
        first, stop, last = (-(-count // BATCH) for count in (done, done + steps, recipe.crops))
        trainer = CellTrainer(class_names(), last, recipe.seed, PointingCrops)
        if done:
            trainer.model.load_state_dict(policy.encoder.state_dict())
        trainer.done += first
        while (before := int(trainer.done)) < stop:
            self._log(trainer.play_round(stop))
            self._advance(BATCH * (int(trainer.done) - before))
        policy.load_encoder(trainer.model.state_dict())

    def _imitate(self, done: int, steps: int, seed: int) -> float | None:
        """The teacher plays the first stage, and the student the others."""
        policy, recipe = self.model.policy, self._recipe
        env = pointing_env(**self._keywords, target_count=recipe.target_count("imitation", done))
        lessons, score = imitation.collect(
            env, policy.pointer().policy(), done > 0, steps, seed, self._advance
        )
        *earlier, newest = (self._folder / f"lessons_{n}.npz" for n in range(0, done + 1, recipe.save_every))
        write_arrays(newest, FORMAT_VERSION, lessons)
        stages = [read_arrays(path, FORMAT_VERSION, checkpoint.ADVICE) for path in earlier]
        self._log(imitation.fit(policy, [*stages, lessons], seed))
        self.export(self._folder / IMITATED)
        return score

    def _reinforce(self, target_count: int, steps: int, seed: int) -> float | None:
        model = self.model
        scores: list[float] = []

        def watch(variables: dict[str, Any], _: Any) -> bool:
            scores.extend(info["episode"]["r"] for info in variables["infos"] if "episode" in info)
            self._advance(model.n_envs)
            return True

        model.env.set_attr("target_count", target_count)
        model.env.seed(seed)
        model._last_obs = None  # Makes `learn` reset the envs.
        model.learn(steps, watch, log_interval=None, reset_num_timesteps=False)
        return float(np.mean(scores)) if scores else None

    def _log(self, losses: dict[str, float]) -> None:
        for name, value in losses.items():
            self.model.logger.record(f"train/{name}", value)
