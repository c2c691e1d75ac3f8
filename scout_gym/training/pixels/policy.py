"""The pixel explorer as a stable-baselines3 policy, and the wrapper that keeps its memory between steps."""

from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from gymnasium.vector import VectorWrapper
from gymnasium.vector.utils import batch_space
from stable_baselines3.common.distributions import CategoricalDistribution
from stable_baselines3.common.policies import BasePolicy
from torch import Tensor, nn
from torch.nn import functional

from scout_gym.agents.explorers.pixels import network
from scout_gym.agents.explorers.pixels.memory import (
    BEARING_FEATURES,
    ESTIMATES,
    LOG_COUNT,
    LOG_DISTANCE,
    LOG_RANGE,
    MOVE_FEATURES,
    StopMemory,
)
from scout_gym.envs.ring.rules import BEARINGS, LENGTHS_M
from scout_gym.envs.ring.vector import BatchedVectorEnv
from scout_gym.training.pixels.augmentation import Augmentation
from scout_gym.training.pixels.labels import bearing_labels
from scout_gym.world.arrays import Array

REWARD_SCALE = 5.0  # Brings the spread of returns near 1.
_CRITIC_SIZE = 64

Inputs = dict[str, Tensor]


class PixelActorCritic(BasePolicy):
    """The actor reads `patches`, `bearings` and `moves`. `labels` and `score` are for its teachers alone.

    `labels` are the targets of the auxiliary losses. `score`, the reward so far, goes to the critic.
    """

    seams: Tensor

    def __init__(
        self, observation_space: spaces.Dict, action_space: spaces.Discrete, lr_schedule: Any, *,
        blind: bool, use_sde: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(observation_space, action_space)
        self.blind, self.entropy_weight, self.auxiliary_weight = blind, 0.0, 0.0
        self.losses: dict[str, float] = {}
        self.layers = nn.ModuleDict(
            {name: nn.Linear(*shape[::-1]) for name, shape in network.LINEARS.items()}
        )
        summary = network.LINEARS["whole"][1]
        self.critic = nn.Sequential(
            nn.Linear(summary + 1, _CRITIC_SIZE), nn.ReLU(), nn.Linear(_CRITIC_SIZE, 1)
        )
        self.register_buffer("seams", torch.tensor(network.SEAMS), persistent=False)
        self._choices = CategoricalDistribution(int(action_space.n))
        self.optimizer = torch.optim.Adam(self.parameters(), lr_schedule(1), betas=(0.9, 0.99), fused=True)

    def weights(self) -> dict[str, Array]:
        return {name: tensor.cpu().numpy().copy() for name, tensor in self.layers.state_dict().items()}

    def see(self, patches: Tensor) -> tuple[Tensor, Tensor]:
        """Blank photos are all alike, so one stands for the batch."""
        seen = network.see(self._operations(), patches[:1].float() * 0 if self.blind else patches.float())
        return seen[0].expand(len(patches), -1, -1), seen[1].expand(len(patches), -1, -1)

    def forward(self, inputs: Inputs, deterministic: bool = False) -> tuple[Tensor, Tensor, Tensor]:
        choices, values, _ = self._run(inputs)
        actions = choices.get_actions(deterministic)
        return actions, values, choices.log_prob(actions)

    def evaluate_actions(self, inputs: Inputs, actions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """PPO has no place for more losses, but maximises the third result, so they join the entropy."""
        choices, values, predictions = self._run(inputs)
        entropy, losses = choices.entropy(), _auxiliary_losses(predictions, inputs["labels"])
        self.losses = {name: loss.item() for name, loss in (losses | {"entropy": entropy.mean()}).items()}
        bonus = self.entropy_weight * entropy - self.auxiliary_weight * sum(losses.values())
        return values, choices.log_prob(actions), bonus

    def predict_values(self, inputs: Inputs) -> Tensor:
        return self._run(inputs)[1]

    def _predict(self, observation: Any, deterministic: bool = False) -> Tensor:
        return self.forward(observation, deterministic)[0]

    def _operations(self) -> network.Operations:
        return network.Operations(lambda name, x: self.layers[name](x), torch.relu, torch.cat, self.seams)

    def _run(self, inputs: Inputs) -> tuple[CategoricalDistribution, Tensor, Tensor]:
        sight, predictions = self.see(inputs["patches"])
        logits, summary = network.choose(self._operations(), sight, inputs["bearings"], inputs["moves"])
        values = self.critic(torch.cat([summary, inputs["score"]], 1))
        return self._choices.proba_distribution(logits), values, predictions


def _auxiliary_losses(predictions: Tensor, labels: Tensor) -> dict[str, Tensor]:
    errors = functional.smooth_l1_loss(predictions, labels, reduction="none", beta=0.1)
    counts = labels[..., LOG_COUNT]
    return {
        "range": errors[..., LOG_RANGE].mean(),
        "depth": errors[..., ESTIMATES:].mean(),
        "count": functional.poisson_nll_loss(predictions[..., LOG_COUNT].clamp(max=5), counts) / 2,
        "distance": (errors[..., LOG_DISTANCE] * counts).sum() / counts.sum().clamp(min=1) / 2,
    }


class Remembering(VectorWrapper):
    """Turns the env's observations into the policy's inputs. The episodes must end together, as they do.

    Where the episodes come from is the trainer's to say, through the pool, so a reset takes no seed.
    """

    policy: PixelActorCritic

    def __init__(self, envs: BatchedVectorEnv) -> None:
        super().__init__(envs)
        shapes = {
            "bearings": (BEARINGS, BEARING_FEATURES),
            "moves": (BEARINGS, len(LENGTHS_M), MOVE_FEATURES),
            "labels": (BEARINGS, network.PREDICTIONS),
            "score": (1,),
        }
        parts = {name: spaces.Box(-np.inf, np.inf, shape) for name, shape in shapes.items()}
        # With these bounds stable-baselines3 does not take the patches for an image, and transpose them.
        patches = spaces.Box(0, 254, network.PATCHES_SHAPE, np.uint8)
        self.single_observation_space = spaces.Dict({**parts, "patches": patches})
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self._batched = envs

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        observation, info = self._batched.to_numpy(self.env.reset())
        return self._inputs(observation, info, None)

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        actions = self._augmentation.real(actions)
        observation, rewards, ended, truncated, info = self._batched.to_numpy(self.env.step(actions))
        inputs, _ = self._inputs(observation, info, None if ended.all() else rewards)
        finals = {"final_obs": inputs, "final_info": {}} if ended.all() else {}  # Nothing reads them.
        return inputs, REWARD_SCALE * rewards, ended, truncated, finals

    def to_numpy(self, results: Any) -> Any:
        return results

    def _inputs(self, observation: Any, info: Any, rewards: Array | None) -> tuple[Any, dict[str, Any]]:
        if rewards is None:
            self._augmentation = Augmentation(self.num_envs)
            self._memory, self._score = StopMemory(self.num_envs), np.zeros((self.num_envs, 1), np.float32)
        else:
            self._score = self._score + REWARD_SCALE * rewards[:, None].astype(np.float32)
        patches, status, labels = self._augmentation.seen(
            network.patches_of(observation["rgb"]),
            observation["status"],
            bearing_labels(info["depth"], info["mask"]),
        )
        with torch.no_grad():
            _, predictions = self.policy.see(torch.from_numpy(patches).to(self.policy.device))
        bearings, moves = self._memory.add(status, predictions.cpu().numpy())
        return {
            "bearings": bearings,
            "labels": labels,
            "moves": moves,
            "patches": patches,
            "score": self._score,
        }, {}
