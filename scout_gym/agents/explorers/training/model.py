"""The explorer's network in PyTorch, and stable-baselines3 policies around it. `network.py` describes it."""

from typing import Any

import torch
from gymnasium import spaces
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor, nn
from torch.nn.functional import adaptive_avg_pool2d

from scout_gym.agents.explorers import network
from scout_gym.agents.explorers.network import (
    FACING_COUNT,
    MOVE_COUNT,
    PATCH_PX,
    PATCHES,
    SHARPNESS,
    SUMMARY_SIZE,
)
from scout_gym.errors import ScoutError
from scout_gym.mapping.coverage.records import VIEW_COLUMNS
from scout_gym.world.arrays import Array

ACTIONS = MOVE_COUNT * FACING_COUNT


class ViewScorer(BaseFeaturesExtractor):
    """Its features are a logit for each action, the state's value, and a summary of the state."""

    view_gains: Tensor
    facings: Tensor

    def __init__(self, observation_space: spaces.Dict) -> None:
        if "views" not in observation_space.spaces:
            raise ScoutError("This policy needs SpatialScoutExplore-v0, with forecasts=True.")
        super().__init__(observation_space, ACTIONS + 1 + SUMMARY_SIZE)
        self.layers = nn.ModuleDict(
            {name: nn.Linear(*shape[::-1]) for name, shape in network.LINEARS.items()}
        )
        self.critic = nn.Linear(SUMMARY_SIZE, 1)
        self.register_buffer("view_gains", torch.tensor(network.VIEW_GAINS), persistent=False)
        self.register_buffer("facings", torch.tensor(network.FACINGS), persistent=False)

    def forward(self, observations: dict[str, Tensor]) -> Tensor:
        status = observations["status"]
        views = observations["views"].view(-1, MOVE_COUNT, FACING_COUNT, VIEW_COLUMNS) * self.view_gains
        pooled = torch.cat([views.amax(2), views.mean(2)], 2)
        sight = self.sight(adaptive_avg_pool2d(observations["rgb"], network.IMAGE_PX) * 255, status)
        context = self.context(observations["moves"], pooled, status, sight)
        gains = self.gains(
            views, self.facings.expand(len(views), -1, -1, -1), self.layers["context2"](context)[:, :, None]
        )
        gains = gains + network.PROSPECT_WORTH * self.prospects(context)[..., None]
        summary = self.summary(pooled, status)
        return torch.cat([SHARPNESS * gains.flatten(1), self.critic(summary), summary], 1)

    def sight(self, thumbnails: Tensor, status: Tensor) -> Tensor:
        """(batch, moves, 2). Imitation teaches the first to be the logit of the share that can be flown."""
        image = (thumbnails - thumbnails.mean((2, 3), keepdim=True)) / network.CONTRAST
        patches = image.reshape(-1, 3, PATCHES, PATCH_PX, PATCHES, PATCH_PX).permute(0, 4, 2, 1, 3, 5)
        columns = self.layers["sight_patch"](patches.flatten(3)).relu().flatten(2)
        image = self.layers["sight_column"](
            torch.cat([columns[:, :-2], columns[:, 1:-1], columns[:, 2:]], 2)
        ).relu()
        hidden = self.layers["sight1"](torch.cat([image.flatten(1), 2 * status - 1], 1)).relu()
        return self.layers["sight2"](hidden).view(-1, MOVE_COUNT, network.SIGHT_COLUMNS)

    def context(self, moves: Tensor, pooled: Tensor, status: Tensor, sight: Tensor) -> Tensor:
        shared = (2 * status - 1)[:, None].expand(-1, MOVE_COUNT, -1)
        parts = [2 * moves.view(len(moves), MOVE_COUNT, -1) - 1, pooled, shared, 2 * (sight / 2).tanh()]
        return self.layers["context1"](torch.cat(parts, 2)).relu()

    def prospects(self, context: Tensor) -> Tensor:
        return self.layers["place2"](self.layers["place1"](context).relu())[..., 0]

    def gains(self, views: Tensor, facings: Tensor, context: Tensor) -> Tensor:
        hidden = (self.layers["view1"](torch.cat([views, facings], -1)) + context).relu_()
        return self.layers["view3"](self.layers["view2"](hidden).relu())[..., 0]

    def summary(self, pooled: Tensor, status: Tensor) -> Tensor:
        whole = [2 * status - 1, pooled[..., :VIEW_COLUMNS].amax(1), pooled[..., VIEW_COLUMNS:].mean(1)]
        return self.layers["summary2"](self.layers["summary1"](torch.cat(whole, 1)).relu()).relu()


class _Head(nn.Module):
    """Picks its columns out of the features. With memory, the LSTM's output adds to them."""

    def __init__(self, first: int, count: int, memory: bool) -> None:
        super().__init__()
        self._columns = slice(first, first + count)
        self.recall = nn.Linear(SUMMARY_SIZE, count) if memory else None
        for parameter in self.parameters():
            nn.init.zeros_(parameter)

    def forward(self, features: Tensor) -> Tensor:
        own = features[:, self._columns]
        return own if self.recall is None else own + self.recall(features[:, -SUMMARY_SIZE:])


_SHAPE: dict[str, Any] = {"features_extractor_class": ViewScorer, "net_arch": [], "ortho_init": False}


def _fit_heads(policy: Any, memory: bool) -> None:
    if not isinstance(policy.action_space, spaces.Discrete):
        raise ScoutError('This policy needs action_mode="discrete".')
    policy.action_net, policy.value_net = _Head(0, ACTIONS, memory), _Head(ACTIONS, 1, memory)
    policy.optimizer = policy.optimizer_class(policy.parameters(), **policy.optimizer.defaults)


class ExplorerPolicy(ActorCriticPolicy):
    """The shipped explorer's network, as a policy for `PPO` on `SpatialScoutExplore-v0`."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords | _SHAPE)
        _fit_heads(self, memory=False)


class RecurrentExplorerPolicy(RecurrentActorCriticPolicy):
    """For `RecurrentPPO`. Only the summary goes through the LSTM, so views keep their shared scorer."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        keywords["lstm_hidden_size"] = SUMMARY_SIZE
        super().__init__(*arguments, **keywords | _SHAPE)
        self.lstm_actor, self.lstm_critic = (nn.LSTM(SUMMARY_SIZE, SUMMARY_SIZE) for _ in range(2))
        _fit_heads(self, memory=True)

    @staticmethod
    def _process_sequence(features: Tensor, lstm_states: Any, episode_starts: Tensor, lstm: nn.LSTM) -> Any:
        recalled, lstm_states = RecurrentActorCriticPolicy._process_sequence(
            features[:, -SUMMARY_SIZE:], lstm_states, episode_starts, lstm
        )
        return torch.cat([features[:, :-SUMMARY_SIZE], recalled], 1), lstm_states


def weights_of(policy: Any) -> dict[str, Array]:
    """What `TrainedPolicy` needs, as copies on the CPU."""
    tensors = dict(policy.features_extractor.layers.state_dict())
    if isinstance(policy, RecurrentExplorerPolicy):
        for part in ("weight", "bias"):
            tensors[f"memory_input.{part}"] = getattr(policy.lstm_actor, f"{part}_ih_l0")
            tensors[f"memory_state.{part}"] = getattr(policy.lstm_actor, f"{part}_hh_l0")
            tensors[f"memory_output.{part}"] = getattr(policy.action_net.recall, part)
    return {name: tensor.detach().cpu().numpy().copy() for name, tensor in tensors.items()}
