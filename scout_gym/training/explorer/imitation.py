"""Imitation: the student plays, the teacher judges a few of its options, and it learns the verdicts."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

import gymnasium
import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, mse_loss

from scout_gym.agents.explorers.network import FACING_COUNT, TrainedPolicy, scaled_views, thumbnail
from scout_gym.agents.explorers.training.model import ACTIONS, ViewScorer
from scout_gym.envs.explore.survey import CAPTURES_SOON, SOON
from scout_gym.mapping.coverage.records import MOVES
from scout_gym.training.explorer.teacher import Teacher
from scout_gym.world.arrays import Array

Lessons = dict[str, Array]

# Chosen by hand.
DISCOUNT, REWARD_SCALE = 0.9, 10.0  # PPO's too, so that it starts with a critic.
_FIND_WORTH = 0.12  # The IoU that a first sight of an object is credited with.
_BOLDNESS = (3.0, 1.0, 0.6, 0.3)  # An option is drawn with the logits times each. The first is played.
_BATCH, _PASSES = 128, 14  # A stage trains on this many times as many lessons as it collected.
_RATE, _WARM_UP_UPDATES, _WEIGHT_DECAY = 2e-3, 20, 0.03  # AdamW's. The rate then falls to 0.
_LOSS_WEIGHTS = {"gain": 1.0, "prospect": 0.3, "flight": 1.0, "value": 0.1}
_MIRRORED = [MOVES.index((length_m, -bearing if bearing % 180 else bearing)) for length_m, bearing in MOVES]


def collect(
    env: gymnasium.Env[Any, Any],
    weights: Mapping[str, Array],
    steps: int,
    seed: int,
    advance: Callable[[int], None],
) -> tuple[Lessons, float]:
    """Whole episodes, of `steps` steps or just over, and their mean score."""
    rng = np.random.default_rng(seed)
    rows: dict[str, list[Any]] = defaultdict(list)
    scores: list[float] = []
    while len(rows["status"]) < steps:
        observation, info = env.reset(seed=None if scores else seed)
        teacher = Teacher(env.get_wrapper_attr("episode"), env.get_wrapper_attr("survey"))
        student, rewards, over = TrainedPolicy(weights), [], False
        while not over:
            options = _options(student.logits(observation), rng)
            views, pooled = scaled_views(observation)
            rows["thumbnails"].append(thumbnail(observation["rgb"]))
            rows["options"].append(np.array(options))
            numbers = {"status": observation["status"], "moves": observation["moves"], "pooled": pooled}
            numbers |= {"views": views.reshape(ACTIONS, -1)[options], **teacher.judge(options)._asdict()}
            for name, values in numbers.items():
                rows[name].append(values.astype(np.float16))
            observation, reward, over, _, info = env.step(options[0])
            rewards.append(REWARD_SCALE * float(reward))
        for step in reversed(range(len(rewards) - 1)):
            rewards[step] += DISCOUNT * rewards[step + 1]
        rows["returns"] += map(np.float32, rewards)
        scores.append(info["all_mean_iou"])
        advance(len(rewards))
    return {name: np.array(values) for name, values in rows.items()}, float(np.mean(scores))


def _options(logits: Array, rng: np.random.Generator) -> list[int]:
    noisy, options = np.outer(_BOLDNESS, logits) + rng.gumbel(size=(len(_BOLDNESS), ACTIONS)), []
    for row in noisy:
        options.append(int(row.argmax()))
        noisy[:, options[-1]] = -np.inf
    return options


def fit(scorer: ViewScorer, lessons: Lessons, fresh: int, seed: int) -> dict[str, float]:
    """Train on all lessons so far, for a time that suits `fresh` new ones. Returns the mean losses."""
    rng, device = np.random.default_rng(seed), scorer.facings.device
    updates = max(_PASSES * fresh // _BATCH, 1)
    optimizer = torch.optim.AdamW(scorer.parameters(), _RATE, weight_decay=_WEIGHT_DECAY, fused=True)
    totals: dict[str, float] = defaultdict(float)
    for update in range(updates):
        optimizer.param_groups[0]["lr"] = _RATE * min((update + 1) / _WARM_UP_UPDATES, 1 - update / updates)
        chosen = rng.integers(len(lessons["status"]), size=_BATCH)
        batch = {
            name: torch.as_tensor(values[chosen], device=device).float() for name, values in lessons.items()
        }
        losses = _losses(scorer, batch, mirrored=update % 2 == 1)
        optimizer.zero_grad()
        torch.stack([_LOSS_WEIGHTS[name] * loss for name, loss in losses.items()]).sum().backward()
        optimizer.step()
        for name, loss in losses.items():
            totals[f"{name}_loss"] += loss.item() / updates
    return totals


def _losses(scorer: ViewScorer, batch: dict[str, Tensor], mirrored: bool) -> dict[str, Tensor]:
    status, options = batch["status"], batch["options"].long()
    # Only the CNN can tell left from right, so only it gains from a mirror.
    sight = scorer.sight(batch["thumbnails"].flip(3) if mirrored else batch["thumbnails"], status)
    sight = sight[:, _MIRRORED] if mirrored else sight
    context = scorer.context(batch["moves"], batch["pooled"], status, sight)
    chosen = scorer.layers["context2"](context.take_along_dim((options // FACING_COUNT)[..., None], 1))
    gains = scorer.gains(batch["views"], scorer.facings.flatten(0, 1)[options], chosen)
    # Neither a find nor a good place is worth anything once there is no photo left to follow it up.
    time_left = (2 * (status[:, CAPTURES_SOON, None] - 1 / SOON)).clamp(0, 1)
    return {
        # Variances, since only the differences between one state's options matter.
        "gain": (gains - batch["won"] - _FIND_WORTH * time_left * batch["found"]).var(dim=1).mean(),
        "prospect": (scorer.prospects(context) - time_left * batch["prospects"]).var(dim=1).mean(),
        "flight": binary_cross_entropy_with_logits(sight[:, 1:, 0], batch["flown"][:, 1:]),
        "value": mse_loss(scorer.critic(scorer.summary(batch["pooled"], status))[:, 0], batch["returns"]),
    }
