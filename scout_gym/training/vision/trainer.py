"""The training loop. Each round has its own seed, so that a resumed run ends like an unbroken one."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from scout_gym._files import differences
from scout_gym.errors import ScoutError
from scout_gym.mapping.precision import has_bfloat16
from scout_gym.mapping.vision.network import save_weights
from scout_gym.scenes.library import edition
from scout_gym.training import checkpoint
from scout_gym.training.vision.crops import HomeCrops, crops
from scout_gym.training.vision.network import CellNetwork

_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)  # Muon's published coefficients.
# Chosen by hand on `train` and `val` homes.
BATCH, _STEPS_PER_ROUND = 24, 100  # Crops in a step, and steps between checkpoints.
_KERNEL_RATE, _OTHER_RATE = 0.03, 0.008  # The peak rates of Muon and of AdamW.
_WARM_UP_STEPS, _DECAY_SHARE = 30, 0.75  # The rates rise for so many steps, and fall over this last share.
_ADAM_BETAS, _WEIGHT_DECAY = (0.9, 0.98), 0.01
_MOMENTUM, _ITERATIONS = 0.85, 4  # Muon's momentum, and its rounds of orthogonalisation.


def train(out: Path, steps: int, seed: int, report: Callable[[int, dict[str, float]], None]) -> None:
    """Train from nothing, or from `out`'s checkpoint. `report` gets the steps done and a round's losses."""
    torch.manual_seed(seed)
    trainer, saved = (
        CellTrainer(list(edition(1).models), steps, seed),
        out.with_name(f"{out.name}.checkpoint"),
    )
    if saved.exists():
        with checkpoint.restoring(saved, "steps", "seed") as (tensors, notes):
            for name, tensor in trainer.state().items():
                tensor.copy_(tensors[name].view_as(tensor))
        if changes := differences(notes, {"steps": steps, "seed": seed}):
            raise ScoutError(f"{saved} is of another training: {'; '.join(changes)}. {checkpoint.ADVICE}")
    while trainer.done < steps:
        losses = trainer.play_round(steps)
        checkpoint.save(saved, trainer.state(), steps=steps, seed=seed)
        report(int(trainer.done), losses)
    facts = {"models": np.array(trainer.names), "steps": np.array(steps), "seed": np.array(seed)}
    save_weights(out, trainer.model.arrays() | facts)
    saved.unlink()


class CellTrainer:
    """Trains a new `CellNetwork` for `steps` batches, to tell the classes `names` in crops of that `kind`."""

    def __init__(self, names: list[str], steps: int, seed: int, kind: type[HomeCrops] = HomeCrops) -> None:
        self.names, self._steps, self._seed, self._kind = names, steps, seed, kind
        self.model = CellNetwork(len(self.names), has_bfloat16())
        self.model.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.done, self._aimed = torch.tensor(0), torch.zeros(len(self.names))
        self._muon = Muon(self.model.convolutions.parameters())
        others = [p for name, p in self.model.named_parameters() if not name.startswith("convolutions")]
        self._adam = torch.optim.AdamW(
            others, lr=0, betas=_ADAM_BETAS, weight_decay=_WEIGHT_DECAY, fused=True
        )
        for parameter in others:
            parameter.grad = torch.zeros_like(parameter)
        self._adam.step()  # Changes nothing, and creates the moments that a checkpoint is read into.

    def state(self) -> dict[str, Tensor]:
        """Everything that a round changes. Checkpoints name the tensors by their order, so it must stay."""
        moments = [tensor for state in self._adam.state.values() for tensor in state.values()]
        state = self.done, self._aimed, *self.model.state_dict().values(), *self._muon.velocities, *moments
        return {f"arr_{number}": tensor for number, tensor in enumerate(state)}

    def play_round(self, stop: int) -> dict[str, float]:
        """Each crop is used once. A round's crops are drawn first, so that a batch mixes many homes."""
        rng = np.random.default_rng([self._seed, int(self.done)])
        count = BATCH * min(_STEPS_PER_ROUND, stop - int(self.done))
        pool = list(itertools.islice(crops(self.names, self._aimed.numpy(), rng, self._kind), count))
        history: defaultdict[str, list[float]] = defaultdict(list)
        for batch in rng.permutation(count).reshape(-1, BATCH):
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


class Muon:
    """Momentum, with each layer's update made nearly orthogonal (Jordan et al., 2024).

    It is for kernels that are followed by a normalisation. Their size is held, so `rate` is a relative step.
    torch's own takes only matrices and works in bfloat16, which most CPUs have to emulate.
    """

    def __init__(self, kernels: Iterable[Tensor]) -> None:
        self._kernels = list(kernels)
        self.velocities = [torch.zeros_like(kernel) for kernel in self._kernels]

    @torch.no_grad()
    def step(self, rate: float) -> None:
        for kernel, velocity in zip(self._kernels, self.velocities, strict=True):
            assert kernel.grad is not None
            velocity.mul_(_MOMENTUM).add_(kernel.grad)
            ahead = kernel.grad.add(velocity, alpha=_MOMENTUM).permute(0, 2, 3, 1)
            update = _orthogonalised(ahead.reshape(len(kernel), -1)).reshape(ahead.shape).permute(0, 3, 1, 2)
            size = kernel.norm()
            kernel.sub_(update, alpha=float(rate * size / (update.norm() + 1e-12)))
            kernel.mul_(size / kernel.norm())


def _orthogonalised(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    # Iterating on the small Gram matrix, rather than on the wide one, saves most of the work.
    gram = matrix @ matrix.T
    gram = gram / (gram.norm() + 1e-20)
    a, b, c = _NEWTON_SCHULZ
    total = identity = torch.eye(len(gram))
    for _ in range(_ITERATIONS):
        factor = a * identity + b * gram + c * gram @ gram
        total, gram = factor @ total, factor @ gram @ factor
    return total @ matrix
