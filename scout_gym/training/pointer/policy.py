"""The stable-baselines3 policy for `action_mode="pointing"`. Saved models name this module."""

from collections import OrderedDict
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.policies import BasePolicy
from torch import Tensor, nn
from torch.distributions import Categorical

from scout_gym.agents.pointer import network
from scout_gym.agents.pointer.inputs import CAMERA_FEATURES, ENTITY_FEATURES, Tables
from scout_gym.agents.pointer.player import Pointer
from scout_gym.envs.pointing.actions import CHOICES, MARK, NO_ENTITY, PointingAction, arguments_of
from scout_gym.envs.pointing.observations import StatusColumn
from scout_gym.errors import ScoutError
from scout_gym.mapping.vision import network as cells
from scout_gym.task.tools import TOOL_NAMES
from scout_gym.training.vision.network import CellNetwork

_TOOLS, _FIRST_CHOICE = len(TOOL_NAMES), len(PointingAction._fields) - len(CHOICES)
_READS = [
    [[name in arguments_of(tool, has_entity) for name in CHOICES] for has_entity in (False, True)]
    for tool in range(_TOOLS)
]
_LEAST_PROBABILITY = 1e-9  # Of a pixel, so that a mark far from every vote has a finite logarithm.
_KEPT_PHOTOS = 2048  # Whose features a frozen encoder remembers: a rollout's worth, and 270 MB at 128 px.
_FIRST_LOG_SIZE = -1.5  # The untrained span and spread, which make a vote about 4 px wide.
_CRITIC_SIZE = 64
_HORIZONS = np.array([2, 6, 20, 100], np.float32)  # In steps. By these the critic sees the end coming.
# Adam's step is about the same for every weight, and at usual rates it would move the votes by whole pixels.
# So the kernels start larger, with normalisations that undo it, and the features start small.
_KERNEL_GAIN, _FEATURE_GAIN = 5.0, 0.3


class PolicyOutput(NamedTuple):
    actions: Tensor
    values: Tensor
    log_probabilities: Tensor
    entropies: Tensor


class PointingPolicy(BasePolicy):
    """For stable-baselines3's `PPO`, on `SpatialScout-v0` with `action_mode="pointing"`.

    It draws a tool and an entity together, from the pairs that the observation's `action_mask` allows. Only
    that tool's arguments count in the log-probability and the entropy. A pixel comes from a map of the photo
    that depends on the entity. The sides of `resolution` must be multiples of 32.

    Args:
        observation_space, action_space, lr_schedule, use_sde: stable-baselines3 passes them.
        freeze_encoder: leave the convolutions as they are. Each photo then passes through them only once.
    """

    def __init__(
        self,
        observation_space: spaces.Dict,
        action_space: spaces.Space[Any],
        lr_schedule: Any,
        use_sde: bool = False,
        freeze_encoder: bool = False,
    ) -> None:
        super().__init__(observation_space, action_space)
        if not isinstance(observation_space, spaces.Dict) or "marks" not in observation_space.spaces:
            raise ScoutError('PointingPolicy needs SpatialScout-v0 with action_mode="pointing".')
        self._size_px = width, height = tuple(action_space.nvec[2:4].tolist())  # type: ignore[attr-defined]
        if width % cells.SIDE_STEP_PX or height % cells.SIDE_STEP_PX:
            raise ScoutError(
                f"PointingPolicy needs sides in multiples of {cells.SIDE_STEP_PX} px, not {width} x {height}."
            )
        self.freeze_encoder = freeze_encoder
        self._features: OrderedDict[int, Tensor] = OrderedDict()
        self.encoder = CellNetwork(network.CATEGORIES).requires_grad_(not freeze_encoder).eval()
        self.layers = nn.ModuleDict({name: nn.Linear(*shape) for name, shape in network.LINEARS.items()})
        self.critic = nn.Sequential(
            nn.Linear(CAMERA_FEATURES + ENTITY_FEATURES + len(_HORIZONS) + network.HIDDEN, _CRITIC_SIZE),
            nn.ReLU(),
            nn.Linear(_CRITIC_SIZE, 1),
        )
        self._initialise()
        self.optimizer = torch.optim.Adam(self.parameters(), lr_schedule(1), eps=1e-5)

    @torch.no_grad()
    def _initialise(self) -> None:
        """A new policy is close to uniform over what is allowed, and expects no reward."""
        for head in (*(self.layers[name] for name in ("gates", "tools", "arguments")), self.critic[-1]):
            for parameter in head.parameters():
                parameter.mul_(0.01)
        self.encoder.geometry.bias.zero_()[[cells.LOG_SPAN, cells.LOG_SPREAD]] = _FIRST_LOG_SIZE
        for name, tensor in self.encoder.state_dict().items():
            if name.startswith("convolutions."):
                nn.init.kaiming_normal_(tensor, nonlinearity="linear").mul_(_KERNEL_GAIN)
            elif name.endswith(".running_var"):
                tensor.fill_(_KERNEL_GAIN**2)
        self.encoder.get_parameter("norms.head.weight").fill_(_FEATURE_GAIN)

    def train(self, mode: bool = True) -> "PointingPolicy":
        """The normalisations keep their statistics, so that PPO updates the policy that it ran."""
        super().train(mode)
        self.encoder.eval()
        return self

    def load_encoder(self, state: dict[str, Any]) -> None:
        self.encoder.load_state_dict(state)
        self._features.clear()

    def pointer(self) -> Pointer:
        """The same network, for NumPy."""
        heads = {name: tensor.detach().cpu().numpy().copy() for name, tensor in self._weights().items()}
        return Pointer(heads | self.encoder.arrays())

    def forward(self, observations: dict[str, Tensor], deterministic: bool = False) -> tuple[Tensor, ...]:
        return self.play(*self._look(observations), deterministic=deterministic)[:3]

    def evaluate_actions(self, observations: dict[str, Tensor], actions: Tensor) -> tuple[Tensor, ...]:
        return self.play(*self._look(observations), actions.long())[1:]

    def predict_values(self, observations: dict[str, Tensor]) -> Tensor:
        return self.forward(observations, True)[1]

    def _predict(self, observation: Any, deterministic: bool = False) -> Tensor:
        return self.forward(observation, deterministic)[0]

    def _get_constructor_parameters(self) -> dict[str, Any]:
        spaces = {"observation_space": self.observation_space, "action_space": self.action_space}
        return spaces | {"lr_schedule": self._dummy_schedule, "freeze_encoder": self.freeze_encoder}

    def play(
        self,
        sight: network.CellView,
        tables: Tables,
        given: Tensor | None = None,
        deterministic: bool = False,
    ) -> PolicyOutput:
        """Choose actions, or judge the `given` ones."""
        weights, every = self._weights(), torch.arange(len(tables.status), device=self.device)
        decision = network.decide(torch, weights, sight, tables, self._size_px)

        def pick(choices: Categorical) -> Tensor:
            return choices.mode if deterministic else choices.sample()

        pairs = Categorical(logits=decision.logits.flatten(1), validate_args=False)
        if given is not None:
            pair = given[:, 1] * _TOOLS + given[:, 0]
        elif deterministic:  # Twins split a tool's odds, so the tool comes first.
            best = pairs.probs.view_as(decision.logits).sum(dim=1).argmax(dim=1)
            pair = decision.logits[every, :, best].argmax(dim=1) * _TOOLS + best
        else:
            pair = pairs.sample()
        entity, tool = pair // _TOOLS, pair % _TOOLS

        logits = network.linear(weights, "arguments", decision.rows[every, entity]).T
        padded = nn.utils.rnn.pad_sequence(list(logits.split(list(CHOICES.values()))), padding_value=-1e4)
        arguments = Categorical(logits=padded.permute(2, 1, 0), validate_args=False)
        chosen = pick(arguments) if given is None else given[:, _FIRST_CHOICE:]
        reads = torch.tensor(_READS, device=self.device)[tool, (entity != NO_ENTITY).long()]
        log_probabilities = pairs.log_prob(pair) + (reads * arguments.log_prob(chosen)).sum(dim=1)
        entropies = pairs.entropy() + (reads * arguments.entropy()).sum(dim=1)

        pixel, width = torch.zeros_like(pair), self._size_px[0]
        if len(marking := torch.nonzero(tool == MARK)[:, 0]):
            seen = network.CellView(*(part[marking] for part in sight))
            odds = network.pixel_map(torch, decision.maps[marking, entity[marking] - 1], seen, self._size_px)
            odds = odds.flatten(1) + _LEAST_PROBABILITY
            pixels = Categorical(logits=odds.log(), validate_args=False)
            pixel[marking] = pick(pixels) if given is None else given[marking, 3] * width + given[marking, 2]
            log_probabilities = log_probabilities.index_add(0, marking, pixels.log_prob(pixel[marking]))
            entropies = entropies.index_add(0, marking, pixels.entropy())
        actions = torch.column_stack([tool, entity, pixel % width, pixel // width, chosen])
        return PolicyOutput(actions, self._values(tables, decision.whole), log_probabilities, entropies)

    def _values(self, tables: Tables, whole: Tensor) -> Tensor:
        """The critic reads the actor's summary, but does not change it."""
        shares = tables.listed / tables.listed.sum(axis=1, keepdims=True)
        mean_entity = (shares[..., None] * tables.entity_features()).sum(axis=1)
        ending = np.exp(-(tables.status[:, StatusColumn.STEPS_LEFT, None] / _HORIZONS).clip(max=20))
        known = np.hstack([tables.camera_features(), mean_entity, ending])
        return self.critic(torch.cat([torch.from_numpy(known).to(whole), whole.detach()], dim=1))

    def _weights(self) -> dict[str, Tensor]:
        layers = {**self.layers, "geometry": self.encoder.geometry, "naming": self.encoder.naming}
        return {
            f"{name}.{part}": tensor.t()
            for name, layer in layers.items()
            for part, tensor in layer.named_parameters()
        }

    def _look(self, observations: dict[str, Tensor]) -> tuple[network.CellView, Tables]:
        arrays = {key: tensor.cpu().numpy() for key, tensor in observations.items()}
        tables, photos = Tables.of(arrays), arrays["rgb"]
        # Most steps take no photo, so a batch holds many copies of each.
        keys = [hash(photo.tobytes()) for photo in photos]
        known = self._features if self.freeze_encoder else OrderedDict()
        if new := {key: row for row, key in enumerate(keys) if key not in known}:
            fresh = photos[list(new.values())]
            fresh = fresh.transpose(0, 2, 3, 1) if fresh.shape[1] == 3 else fresh  # As SB3 gives them.
            images = torch.from_numpy(np.ascontiguousarray(cells.normalised(fresh))).to(self.device)
            known.update(zip(new, self.encoder(images), strict=True))
        features = torch.stack([known[key] for key in keys])
        while len(known) > _KEPT_PHOTOS:
            known.popitem(last=False)
        return network.see(torch, self._weights(), features, tables.categories, tables.listed), tables
