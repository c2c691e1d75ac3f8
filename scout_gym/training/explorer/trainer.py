"""Training `explorer`: imitation of a privileged teacher, and then PPO, on `SpatialScoutExplore-v0`."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO

from scout_gym._arrays import read_arrays, write_arrays
from scout_gym.agents.explorers.agents import play
from scout_gym.agents.explorers.network import Explorer, save_explorer
from scout_gym.agents.explorers.training.model import ExplorerPolicy, RecurrentExplorerPolicy, weights_of
from scout_gym.envs.explore.wrapper import make_explore_env
from scout_gym.envs.vector import ThreadedVectorEnv
from scout_gym.errors import ScoutError
from scout_gym.sb3 import as_vec_env
from scout_gym.training.explorer import imitation
from scout_gym.training.explorer.recipe import Recipe
from scout_gym.training.stages import FORMAT_VERSION, Curve, StagedTrainer

# Chosen by hand.
_PPO = {"n_epochs": 2, "gamma": imitation.DISCOUNT, "gae_lambda": 0.7, "target_kl": 0.03}
_ROLLOUT_STEPS, _BATCH = 2048, 256  # Of all envs together, in a rollout and in a minibatch.
_LESSON_VISITS, _PPO_VISITS = 4, 6  # Episodes in each home.


class Revisit(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Plays each home several times running, since making one costs more than an episode in it."""

    def __init__(self, env: gymnasium.Env[Any, Any], visits: int) -> None:
        super().__init__(env)
        self._visits, self._count = visits, 0

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        self._count = 1 if seed is not None else self._count % self._visits + 1
        if self._count > 1:
            options = {"scene": self.get_wrapper_attr("episode").scene}
        return self.env.reset(seed=seed, options=options)


class ExplorerTrainer(StagedTrainer):
    def __init__(
        self, recipe: Recipe, folder: Path, device: str, threads: int | None, advance: Callable[[int], None]
    ) -> None:
        super().__init__(recipe, folder, device, threads, advance)
        try:
            self._env = make_explore_env(**recipe.env)
        except TypeError as cause:
            raise ScoutError(f"--env is not as SpatialScoutExplore-v0 takes it: {cause}.") from None
        envs = [
            gymnasium.wrappers.TransformReward(Revisit(make_explore_env(**recipe.env), _PPO_VISITS), _scaled)
            for _ in range(recipe.envs)
        ]
        rollout = max(min(_ROLLOUT_STEPS, recipe.save_every) // recipe.envs, 2)
        algorithm: Any = RecurrentPPO if recipe.recurrent else PPO
        self.model = algorithm(
            RecurrentExplorerPolicy if recipe.recurrent else ExplorerPolicy,
            as_vec_env(ThreadedVectorEnv(envs, threads, gymnasium.vector.AutoresetMode.SAME_STEP)),
            learning_rate=recipe.learning_rate,
            n_steps=rollout,
            batch_size=min(_BATCH, rollout * recipe.envs),
            seed=recipe.seed,
            device=self._device,
            **_PPO,
        )

    def learn(self, stage: int, kind: str, steps: int, seed: int) -> float | None:
        return self._imitate(stage, steps, seed) if kind == "imitation" else self._reinforce(steps, seed)

    def evaluate(self) -> float:
        homes, explorer = [f"val/{number}" for number in range(self._recipe.eval_homes)], self._explorer()
        return float(np.mean([sum(play(self._env, explorer.policy, home)) for home in homes]))

    def export(self, path: Path) -> None:
        save_explorer(path, self._explorer())

    def finish(self, curve: Curve) -> None:
        shutil.rmtree(self._folder / "lessons", ignore_errors=True)

    def _explorer(self) -> Explorer:
        return Explorer(weights_of(self.model.policy), self._env.max_captures)

    def _imitate(self, stage: int, steps: int, seed: int) -> float:
        env = Revisit(self._env, _LESSON_VISITS)
        fresh, score = imitation.collect(env, self._explorer().weights, steps, seed, self._advance)
        paths = [self._folder / "lessons" / f"{number}.npz" for number in range(stage + 1)]
        paths[-1].parent.mkdir(exist_ok=True)
        write_arrays(paths[-1], FORMAT_VERSION, fresh)
        rounds = [read_arrays(path, FORMAT_VERSION, "Give another --out.") for path in paths[:-1]] + [fresh]
        lessons = {name: np.concatenate([each[name] for each in rounds]) for name in fresh}
        for name, loss in imitation.fit(self.model.policy.features_extractor, lessons, steps, seed).items():
            self.model.logger.record(f"imitation/{name}", loss)
        self.model.num_timesteps += len(fresh["status"])
        return score

    def _reinforce(self, steps: int, seed: int) -> float | None:
        model = self.model
        scores: list[float] = []

        def watch(variables: dict[str, Any], _: Any) -> bool:
            scores.extend(info["all_mean_iou"] for info in variables["infos"] if "episode" in info)
            self._advance(model.n_envs)
            return True

        for name, parameter in model.policy.features_extractor.layers.named_parameters():
            # Imitation taught the CNN from far denser targets than rewards are.
            parameter.requires_grad_(not (self._recipe.lessons and name.startswith("sight")))
        model.set_random_seed(seed)
        model._last_obs = None  # Makes `learn` reset the envs, with that seed.
        model.learn(steps, watch, reset_num_timesteps=False)
        return float(np.mean(scores)) if scores else None


def _scaled(reward: Any) -> float:
    return imitation.REWARD_SCALE * reward
