"""The training loop. Each round has its own seed, so that a resumed run ends like an unbroken one."""

import itertools
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

from scout_gym._files import write_atomic
from scout_gym.agents.vision.training import checkpoint
from scout_gym.agents.vision.training.crops import crops
from scout_gym.agents.vision.training.model import Model
from scout_gym.agents.vision.training.muon import Muon
from scout_gym.mapping.precision import has_bfloat16
from scout_gym.mapping.vision.weights import encode_weights
from scout_gym.scenes.library import edition

_BATCH, _STEPS_PER_ROUND = 24, 100
_KERNEL_RATE, _OTHER_RATE = 0.03, 0.008
_WARM_UP_STEPS = 30
_DECAY_SHARE = 0.75


def train(out: Path, steps: int, seed: int, report: Callable[[int, dict[str, float]], None]) -> None:
    """Train from nothing, or from `out`'s checkpoint. `report` gets the steps done and a round's losses."""
    trainer, saved = _Trainer(steps, seed), checkpoint.beside(out)
    if saved.exists():
        checkpoint.restore(saved, steps, seed, trainer.state())
    while trainer.done < steps:
        losses = trainer.play_round()
        checkpoint.save(saved, steps, seed, trainer.state())
        report(int(trainer.done), losses)
    facts = {"models": np.array(trainer.names), "steps": np.array(steps), "seed": np.array(seed)}
    write_atomic(out, encode_weights(trainer.model.arrays() | facts))
    saved.unlink()


class _Trainer:
    def __init__(self, steps: int, seed: int) -> None:
        torch.manual_seed(seed)
        self.names, self._steps, self._seed = list(edition(1).models), steps, seed
        self.model = Model(len(self.names), has_bfloat16())
        self.model.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.done, self._aimed = torch.tensor(0), torch.zeros(len(self.names))
        self._muon = Muon(self.model.convolutions.parameters())
        others = [p for name, p in self.model.named_parameters() if not name.startswith("convolutions")]
        self._adam = torch.optim.AdamW(others, lr=0, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
        for parameter in others:
            parameter.grad = torch.zeros_like(parameter)
        self._adam.step()  # Changes nothing, and creates the moments that a checkpoint is read into.

    def state(self) -> list[torch.Tensor]:
        """Everything that a round changes."""
        moments = [tensor for state in self._adam.state.values() for tensor in state.values()]
        return [self.done, self._aimed, *self.model.state_dict().values(), *self._muon.velocities, *moments]

    def play_round(self) -> dict[str, float]:
        """Each crop is used once. A round's crops are drawn first, so that a batch mixes many homes."""
        rng = np.random.default_rng([self._seed, int(self.done)])
        count = _BATCH * min(_STEPS_PER_ROUND, self._steps - int(self.done))
        pool = list(itertools.islice(crops(self.names, self._aimed.numpy(), rng), count))
        history: defaultdict[str, list[float]] = defaultdict(list)
        for batch in rng.permutation(count).reshape(-1, _BATCH):
            step = int(self.done)
            pace = min((step + 1) / _WARM_UP_STEPS, 1, (1 - step / self._steps) / _DECAY_SHARE)
            losses = self.model.losses([pool[n] for n in batch])
            self.model.zero_grad()
            torch.stack(list(losses.values())).sum().backward()
            self._muon.step(_KERNEL_RATE * pace)
            self._adam.param_groups[0]["lr"] = _OTHER_RATE * pace
            self._adam.step()
            self.done += 1
            for name, loss in losses.items():
                history[name].append(loss.item())
        return {name: float(np.mean(values)) for name, values in history.items()}
