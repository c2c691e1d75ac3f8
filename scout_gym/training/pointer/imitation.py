"""Imitation, by DAgger (Ross et al., 2011): the student plays, and learns what the teacher would have done.

The encoder is frozen by then, so a lesson keeps what the network saw in a photo, and not the photo.
"""

from collections.abc import Callable, Sequence

import numpy as np
import torch

from scout_gym._arrays import Arrays
from scout_gym.agents.pointer.inputs import Tables
from scout_gym.agents.pointer.network import CellView
from scout_gym.agents.pointer.player import GreedyPointer
from scout_gym.envs.scout import SpatialScoutEnv
from scout_gym.training.pointer.demonstrations import demonstrate
from scout_gym.training.pointer.policy import PointingPolicy
from scout_gym.world.arrays import Array

# Chosen by hand.
DISCOUNT = 0.99  # PPO's too, so that it starts with a critic.
_BATCH, _PASSES = 128, 10  # A stage trains on this many times as many lessons as it collected.
_RATE, _WARM_UP_UPDATES, _WEIGHT_DECAY = 3e-3, 20, 0.02  # AdamW's. The rate then falls to 0.


def collect(
    env: SpatialScoutEnv,
    student: GreedyPointer,
    student_plays: bool,
    steps: int,
    seed: int,
    advance: Callable[[int], None],
) -> tuple[Arrays, float | None]:
    """`steps` lessons, and the mean score of their episodes."""
    tables: list[Tables] = []
    sights: list[CellView] = []
    photos, actions, returns, scores = [], [], [], []
    while len(tables) < steps:
        rewards = []
        for shown in demonstrate(env, student if student_plays else None, seed=None if tables else seed):
            sight, table = student.look(shown.observation)
            if not sights or sight is not sights[-1]:
                sights.append(sight)
            tables.append(table)
            photos.append(len(sights) - 1)
            actions.append(shown.action)
            rewards.append(shown.reward)
        for step in reversed(range(len(rewards) - 1)):
            rewards[step] += DISCOUNT * rewards[step + 1]
        returns += rewards
        scores.append(env.episode.score()["all_mean_iou"])
        advance(len(rewards) - max(len(tables) - steps, 0))
    rows = dict(zip(Tables._fields, map(_joined, zip(*tables, strict=True)), strict=True))
    rows |= {"photo": np.array(photos), "action": np.array(actions), "return": np.array(returns, np.float32)}
    seen = dict(zip(CellView._fields, map(_joined, zip(*sights, strict=True)), strict=True))
    lessons = {name: array[:steps] for name, array in rows.items()}
    return lessons | {name: array.astype(np.float16) for name, array in seen.items()}, float(np.mean(scores))


def _joined(parts: Sequence[Array]) -> Array:
    """Scenes may differ in their count of entities, which is the second axis, so that is padded."""
    whole = np.zeros((len(parts), max(part.shape[1] for part in parts), *parts[0].shape[2:]), parts[0].dtype)
    for row, part in zip(whole, parts, strict=True):
        row[: part.shape[1]] = part[0]
    return whole


def fit(policy: PointingPolicy, stages: Sequence[Arrays], seed: int) -> dict[str, float]:
    """Train on all stages' lessons, for a time that suits the newest. Returns the last losses' means."""
    rng, updates = np.random.default_rng(seed), max(_PASSES * len(stages[-1]["action"]) // _BATCH, 1)
    parameters = [*policy.layers.parameters(), *policy.critic.parameters()]
    optimizer = torch.optim.AdamW(parameters, _RATE, weight_decay=_WEIGHT_DECAY, fused=True)
    history = []
    for update in range(updates):
        optimizer.param_groups[0]["lr"] = _RATE * min((update + 1) / _WARM_UP_UPDATES, 1 - update / updates)
        lessons = stages[int(rng.integers(len(stages)))]
        rows = rng.integers(len(lessons["action"]), size=_BATCH)
        photos = lessons["photo"][rows]
        sight = (
            torch.as_tensor(lessons[name][photos], device=policy.device).float() for name in CellView._fields
        )
        actions, returns = (
            torch.as_tensor(lessons[n][rows], device=policy.device) for n in ("action", "return")
        )
        played = policy.play(
            CellView(*sight), Tables(*(lessons[name][rows] for name in Tables._fields)), actions
        )
        losses = torch.stack(
            [-played.log_probabilities.mean(), (played.values[:, 0] - returns).square().mean()]
        )
        optimizer.zero_grad()
        losses.sum().backward()
        torch.nn.utils.clip_grad_norm_(parameters, 1.0)
        optimizer.step()
        history.append(losses.tolist())
    action_loss, value_loss = np.mean(history[-max(updates // 5, 1) :], axis=0).tolist()
    return {"action_loss": action_loss, "value_loss": value_loss}
