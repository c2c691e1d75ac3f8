"""The training loop. Its schedule follows the clock, so that it ends well in whatever time it is given."""

import itertools
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

from scout_gym._files import write_atomic
from scout_gym.agents.vision.training.crops import crops
from scout_gym.agents.vision.training.model import Model
from scout_gym.agents.vision.training.muon import Muon
from scout_gym.mapping.vision.weights import encode_weights
from scout_gym.scenes.library import catalogue

_BATCH, _FRESH_PER_BATCH, _POOL = 24, 16, 3000
_KERNEL_RATE, _OTHER_RATE = 0.03, 0.008
_WARM_UP_STEPS = 30
_DECAY_SHARE = 0.75
_SAVE_EVERY_S = 60


def train(out: Path, minutes: float, seed: int, report: Callable[[str], None]) -> None:
    """Train from nothing, and write the weights to `out` every minute and at the end."""
    torch.manual_seed(seed)
    rng, names = np.random.default_rng(seed), list(catalogue())
    model = Model(len(names)).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    muon = Muon(model.convolutions.parameters())
    others = [p for name, p in model.named_parameters() if not name.startswith("convolutions")]
    adam = torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    source = crops(names, rng)
    pool = list(itertools.islice(source, 4 * _BATCH))
    history: defaultdict[str, list[float]] = defaultdict(list)
    started = saved = time.monotonic()
    for step in itertools.count(1):
        left = 1 - (time.monotonic() - started) / (60 * minutes)
        pace = min(step / _WARM_UP_STEPS, 1, max(left / _DECAY_SHARE, 0.01))
        pool = [*pool, *itertools.islice(source, _FRESH_PER_BATCH)][-_POOL:]
        losses = model.losses([pool[n] for n in rng.choice(len(pool), _BATCH, replace=False)])
        model.zero_grad()
        torch.stack(list(losses.values())).sum().backward()
        muon.step(_KERNEL_RATE * pace)
        adam.param_groups[0]["lr"] = _OTHER_RATE * pace
        adam.step()
        for name, loss in losses.items():
            history[name].append(loss.item())
        if left <= 0 or time.monotonic() - saved > _SAVE_EVERY_S:
            facts = {"models": np.array(names), "steps": np.array(step), "seed": np.array(seed)}
            write_atomic(out, encode_weights(model.arrays() | facts))
            means = ", ".join(f"{name} {np.mean(values):.3f}" for name, values in history.items())
            report(f"Step {step}, {time.process_time() / 60:.1f} CPU minutes. Losses: {means}")
            history.clear()
            saved = time.monotonic()
        if left <= 0:
            return
