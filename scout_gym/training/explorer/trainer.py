"""A training run, stage by stage. Each stage has its own seed, so a resumed run ends like an unbroken one."""

import json
import shutil
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import torch
from filelock import FileLock, Timeout
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger, TensorBoardOutputFormat

from scout_gym._arrays import read_arrays, write_arrays
from scout_gym._files import differences, read_json, write_json
from scout_gym.agents.explorers.agents import play
from scout_gym.agents.explorers.network import Explorer, save_explorer
from scout_gym.agents.explorers.training.model import ExplorerPolicy, RecurrentExplorerPolicy, weights_of
from scout_gym.envs.explore.wrapper import make_explore_env
from scout_gym.envs.vector import ThreadedVectorEnv
from scout_gym.errors import ScoutError
from scout_gym.sb3 import as_vec_env
from scout_gym.training import checkpoint
from scout_gym.training.explorer import imitation
from scout_gym.training.explorer.recipe import Recipe

FORMAT_VERSION = 1
RECIPE, CHECKPOINT, EXPLORER, CURVE = "train.json", "checkpoint.npz", "explorer.npz", "curve.json"
# Chosen by hand.
_PPO = {"n_epochs": 2, "gamma": imitation.DISCOUNT, "gae_lambda": 0.7, "target_kl": 0.03}
_ROLLOUT_STEPS, _BATCH = 2048, 256  # Of all envs together, in a rollout and in a minibatch.
_LESSON_VISITS, _PPO_VISITS = 4, 6  # Episodes in each home.

Curve = list[dict[str, Any]]
"""A row for each stage that is done."""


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


def train(
    recipe: Recipe,
    folder: Path,
    device: str = "auto",
    threads: int | None = None,
    advance: Callable[[int], None] = lambda steps: None,
    report: Callable[[dict[str, Any]], None] = lambda row: None,
) -> Curve:
    """Do the stages that `folder` does not hold yet. `advance` is told of steps, and `report` of stages."""
    if threads:
        torch.set_num_threads(threads)
    with ExitStack() as stack:
        trainer = stack.enter_context(closing(_ExplorerTrainer(recipe, folder, device, threads, advance)))
        folder.mkdir(parents=True, exist_ok=True)
        try:
            stack.enter_context(FileLock(folder / ".lock", timeout=0))
        except Timeout:
            raise ScoutError(
                f"Another process is training in {folder}. Wait, or give another --out."
            ) from None
        _claim(folder, recipe)
        curve = trainer.restore() if (folder / CHECKPOINT).exists() else []
        board = Logger(None, [TensorBoardOutputFormat(str(folder / "tensorboard"))])
        stack.callback(board.close)
        trainer.model.set_logger(board)
        advance(curve[-1]["steps"] if curve else 0)
        while stage := recipe.next_stage(curve):
            curve.append(trainer.run_stage(curve, *stage))
            trainer.save(curve)
            trainer.publish(curve)
            report(curve[-1])
        trainer.publish(curve)  # A kill may have come just after the last checkpoint.
        shutil.rmtree(folder / "lessons", ignore_errors=True)
        return curve


class _ExplorerTrainer:
    def __init__(
        self, recipe: Recipe, folder: Path, device: str, threads: int | None, advance: Callable[[int], None]
    ) -> None:
        self._recipe, self._folder, self._advance = recipe, folder, advance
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
            device=_checked_device(device),
            **_PPO,
        )

    def run_stage(self, curve: Curve, kind: str, steps: int) -> dict[str, Any]:
        """Train, evaluate, and return the curve's next row."""
        started_s, last = time.process_time(), curve[-1] if curve else {"steps": 0, "cpu_s": 0.0}
        seed = int(np.random.SeedSequence([self._recipe.seed, len(curve)]).generate_state(1)[0] >> 1)
        self.model.num_timesteps = last["steps"]
        train_score = (
            self._imitate(len(curve), steps, seed) if kind == "imitation" else self._reinforce(steps, seed)
        )
        homes = [f"val/{number}" for number in range(self._recipe.eval_homes)]
        explorer = self._explorer()
        val_score = float(np.mean([sum(play(self._env, explorer.policy, home)) for home in homes]))
        self.model.logger.record("score/train", train_score)
        self.model.logger.record("score/val", val_score)
        self.model.logger.dump(self.model.num_timesteps)
        cpu_s = round(last["cpu_s"] + time.process_time() - started_s, 1)
        return {
            "kind": kind,
            "steps": self.model.num_timesteps,
            "train": train_score,
            "val": val_score,
            "cpu_s": cpu_s,
        }

    def save(self, curve: Curve) -> None:
        tensors = {f"policy/{name}": tensor for name, tensor in self.model.policy.state_dict().items()}
        for number, moments in self.model.policy.optimizer.state_dict()["state"].items():
            tensors |= {f"optimizer/{number}/{name}": tensor for name, tensor in moments.items()}
        checkpoint.save(self._folder / CHECKPOINT, tensors, curve=json.dumps(curve))

    def restore(self) -> Curve:
        policy, weights = self.model.policy, {}
        optimizer = policy.optimizer.state_dict()
        with checkpoint.restoring(self._folder / CHECKPOINT, "curve") as (tensors, notes):
            for key, tensor in tensors.items():
                match key.split("/"):
                    case ["policy", name]:
                        weights[name] = tensor
                    case ["optimizer", number, name]:
                        optimizer["state"].setdefault(int(number), {})[name] = tensor
            policy.load_state_dict(weights)
            policy.optimizer.load_state_dict(optimizer)
            return json.loads(notes["curve"])

    def publish(self, curve: Curve) -> None:
        save_explorer(self._folder / EXPLORER, self._explorer())
        write_json(self._folder / CURVE, {"format_version": FORMAT_VERSION, "stages": curve})

    def close(self) -> None:
        self.model.env.close()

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


def _claim(folder: Path, recipe: Recipe) -> None:
    """Record the recipe, or check that it is the one recorded. Only its steps may change."""
    now = {"format_version": FORMAT_VERSION, **asdict(recipe)}
    if (folder / RECIPE).exists():
        then = read_json(folder / RECIPE)
        if changes := differences((then if isinstance(then, dict) else {}) | {"steps": recipe.steps}, now):
            raise ScoutError(f"{folder} holds another training: {'; '.join(changes)}. Give another --out.")
    elif any(not path.name.startswith(".") for path in folder.iterdir()):
        raise ScoutError(f"{folder} is not empty, and holds no training run. Give another --out.")
    write_json(folder / RECIPE, now)


def _scaled(reward: Any) -> float:
    return imitation.REWARD_SCALE * reward


def _checked_device(device: str) -> str:
    try:
        torch.zeros(1, device="cpu" if device == "auto" else device)
    except (RuntimeError, AssertionError):
        raise ScoutError(f"PyTorch cannot use the device {device!r} here. Use auto, cpu or cuda.") from None
    return device
