"""A training run, stage by stage. Each stage has its own seed, so a resumed run ends like an unbroken one."""

import json
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from filelock import FileLock, Timeout
from stable_baselines3.common.logger import Logger, TensorBoardOutputFormat

from scout_gym._files import differences, read_json, write_json
from scout_gym.errors import ScoutError
from scout_gym.training import checkpoint

FORMAT_VERSION = 1
RECIPE, CHECKPOINT, EXPLORER, CURVE = "train.json", "checkpoint.npz", "explorer.npz", "curve.json"

Curve = list[dict[str, Any]]
"""A row for each stage that is done."""


class StagedTrainer(ABC):
    """Trains a stable-baselines3 `model`, by a recipe that has `seed`, `steps` and `next_stage`."""

    model: Any

    def __init__(
        self, recipe: Any, folder: Path, device: str, threads: int | None, advance: Callable[[int], None]
    ) -> None:
        self._recipe, self._folder, self._advance = recipe, folder, advance
        self._device, self._threads = _checked_device(device), threads

    @abstractmethod
    def learn(self, stage: int, kind: str, steps: int, seed: int) -> float | None:
        """Returns the mean score of the stage's episodes, if any ended."""

    @abstractmethod
    def evaluate(self) -> float | None:
        """The mean score on the recipe's homes of `val`, or None while there is no policy to score."""

    @abstractmethod
    def export(self, path: Path) -> None:
        """Write the policy's file, which runs without PyTorch."""

    @abstractmethod
    def finish(self, curve: Curve) -> None:
        """Whatever follows the last stage."""

    def close(self) -> None:
        self.model.env.close()

    @classmethod
    def train(
        cls,
        recipe: Any,
        folder: Path,
        device: str = "auto",
        threads: int | None = None,
        advance: Callable[[int], None] = lambda steps: None,
        report: Callable[[dict[str, Any]], None] = lambda row: None,
    ) -> Curve:
        """Do the stages that `folder` lacks. `advance` is told of steps, and `report` of stages."""
        if threads:
            torch.set_num_threads(threads)
        with ExitStack() as stack:
            trainer = stack.enter_context(closing(cls(recipe, folder, device, threads, advance)))
            folder.mkdir(parents=True, exist_ok=True)
            try:
                stack.enter_context(FileLock(folder / ".lock", timeout=0))
            except Timeout:
                raise ScoutError(
                    f"Another process is training in {folder}. Wait, or give another --out."
                ) from None
            _claim(folder, recipe)
            curve = trainer._restore() if (folder / CHECKPOINT).exists() else []
            board = Logger(None, [TensorBoardOutputFormat(str(folder / "tensorboard"))])
            stack.callback(board.close)
            trainer.model.set_logger(board)
            advance(curve[-1]["steps"] if curve else 0)
            while stage := recipe.next_stage(curve):
                curve.append(trainer._run_stage(curve, *stage))
                trainer._save(curve)
                trainer._publish(curve)
                report(curve[-1])
            trainer._publish(curve)  # A kill may have come just after the last checkpoint.
            trainer.finish(curve)
            return curve

    def _run_stage(self, curve: Curve, kind: str, steps: int) -> dict[str, Any]:
        """Train, evaluate, and return the curve's next row."""
        started_s, last = time.process_time(), curve[-1] if curve else {"steps": 0, "cpu_s": 0.0}
        seed = int(np.random.SeedSequence([self._recipe.seed, len(curve)]).generate_state(1)[0] >> 1)
        self.model.num_timesteps = last["steps"]
        train_score, val_score = self.learn(len(curve), kind, steps, seed), self.evaluate()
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

    def _save(self, curve: Curve) -> None:
        tensors = {f"policy/{name}": tensor for name, tensor in self.model.policy.state_dict().items()}
        for number, moments in self.model.policy.optimizer.state_dict()["state"].items():
            tensors |= {f"optimizer/{number}/{name}": tensor for name, tensor in moments.items()}
        checkpoint.save(self._folder / CHECKPOINT, tensors, curve=json.dumps(curve))

    def _restore(self) -> Curve:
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

    def _publish(self, curve: Curve) -> None:
        self.export(self._folder / EXPLORER)
        write_json(self._folder / CURVE, {"format_version": FORMAT_VERSION, "stages": curve})


def _claim(folder: Path, recipe: Any) -> None:
    """Record the recipe, or check that it is the one recorded. Only its steps may change."""
    now = {"format_version": FORMAT_VERSION, **asdict(recipe)}
    if (folder / RECIPE).exists():
        then = read_json(folder / RECIPE)
        if changes := differences((then if isinstance(then, dict) else {}) | {"steps": recipe.steps}, now):
            raise ScoutError(f"{folder} holds another training: {'; '.join(changes)}. Give another --out.")
    elif any(not path.name.startswith(".") for path in folder.iterdir()):
        raise ScoutError(f"{folder} is not empty, and holds no training run. Give another --out.")
    write_json(folder / RECIPE, now)


def _checked_device(device: str) -> str:
    try:
        torch.zeros(1, device="cpu" if device == "auto" else device)
    except (RuntimeError, AssertionError):
        raise ScoutError(f"PyTorch cannot use the device {device!r} here. Use auto, cpu or cuda.") from None
    return device
