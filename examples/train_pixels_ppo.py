"""PPO from pixels in one file: `python examples/train_pixels_ppo.py [--steps N] [--envs N] ...`.

With a GPU and the cuda extra, the simulator, the rollouts and the network all stay on it.
"""

import argparse
from dataclasses import dataclass, fields
from importlib.util import find_spec

import gymnasium as gym
import torch
from torch import nn
from torch.distributions import Categorical
from torch.nn import functional

import scout_gym  # noqa: F401 (registers the envs)

ENV_ID, EPISODE_STEPS = "SpatialScoutExplore-v1", 8
HAS_GPU = torch.cuda.is_available() and find_spec("numba_cuda") is not None


@dataclass
class Settings:
    device: str = "cuda" if HAS_GPU else "cpu"
    steps: int = 20_000_000 if HAS_GPU else 200_000
    envs: int = 2048 if HAS_GPU else 64
    homes: int = 256
    eval_homes: int = 200
    learning_rate: float = 2e-3
    epochs: int = 2
    minibatches: int = 4
    gae_lambda: float = 0.7
    clip: float = 0.2
    entropy_weight: float = 0.02
    depth_weight: float = 1.0  # Of an auxiliary loss on the env's depth labels.
    reward_scale: float = 5.0
    seed: int = 0


class Agent(nn.Module):
    """A CNN gives features for each of the strip's 24 slices, and each slice scores its own three moves."""

    def __init__(self) -> None:
        super().__init__()
        self.eye = nn.Sequential(
            nn.Conv2d(3, 24, 4, 4), nn.ReLU(), nn.Conv2d(24, 32, 3, 2, 1), nn.ReLU(),
            nn.Flatten(1, 2), nn.Conv1d(4 * 32, 64, 1), nn.ReLU(),
        )  # fmt: skip
        self.ring = nn.Sequential(nn.Conv1d(64 + 9 + 2, 64, 5, padding=2, padding_mode="circular"), nn.ReLU())
        self.actor, self.depth, self.critic = nn.Conv1d(64, 3, 1), nn.Conv1d(64, 4, 1), nn.Linear(64, 1)

    def forward(self, rgb, status):
        seen = self.eye(by_bearing(functional.avg_pool2d(rgb.permute(0, 3, 1, 2) / 64 - 2, 2)))
        # Each bearing is told how the way from the start lies to it, so that it can tell onwards from back.
        turns = torch.polar(torch.ones(24), torch.arange(24) * torch.pi / 12).to(status.device)
        place, heading = torch.complex(status[:, 5], status[:, 6]), torch.complex(status[:, 7], status[:, 8])
        outwards = torch.view_as_real(4 * (place / heading)[:, None] / turns).transpose(1, 2)
        hidden = self.ring(torch.cat([seen, status[..., None].expand(-1, -1, 24), outwards], 1))
        moves = Categorical(logits=self.actor(hidden).transpose(1, 2).flatten(1), validate_args=False)
        return moves, self.critic(hidden.mean(2))[:, 0], self.depth(seen)


def by_bearing(strips):
    """Bearing 0 is the middle of the first photo, and bearings go left while the strip goes right."""
    return strips.flip(-1).roll(strips.shape[-1] * 5 // 48, -1)


def train(settings: Settings) -> Agent:
    envs = gym.make_vec(
        ENV_ID, settings.envs, device=settings.device, pool_size=settings.homes,
        reward_mode="proxy", labels=True, autoreset_mode="SameStep",
    )  # fmt: skip
    agent = Agent().to(settings.device)
    optimizer = torch.optim.Adam(agent.parameters(), settings.learning_rate)
    observation, info = envs.reset(seed=settings.seed)
    rollouts = max(settings.steps // (settings.envs * EPISODE_STEPS), 1)
    for number in range(rollouts):
        optimizer.param_groups[0]["lr"] = settings.learning_rate * (1 - number / rollouts)

        # Every episode has the same length, so a rollout is one whole episode of each env.
        rows = []
        for _ in range(EPISODE_STEPS):
            rgb, status = torch.as_tensor(observation["rgb"]), torch.as_tensor(observation["status"])
            depth = functional.avg_pool2d(by_bearing(torch.as_tensor(info["depth"])).clamp(0.2, 10).log(), 16)
            with torch.no_grad():
                moves, value, _ = agent(rgb, status)
                action = moves.sample()
            observation, reward, _, _, info = envs.step(action)
            rows.append(
                (rgb, status, depth, action, moves.log_prob(action), value, torch.as_tensor(reward).float())
            )
        rgb, status, depth, action, old_log_prob, value, reward = map(torch.stack, zip(*rows, strict=True))

        advantage, next_value, running = torch.zeros_like(value), 0, 0
        for step in reversed(range(EPISODE_STEPS)):
            surprise = settings.reward_scale * reward[step] + next_value - value[step]
            advantage[step] = running = surprise + settings.gae_lambda * running
            next_value = value[step]
        returns, advantage = advantage + value, (advantage - advantage.mean()) / advantage.std()

        batch = [x.flatten(0, 1) for x in (rgb, status, depth, action, old_log_prob, advantage, returns)]
        for _ in range(settings.epochs):
            for part in torch.randperm(len(batch[0]), device=settings.device).chunk(settings.minibatches):
                rgb, status, depth, action, old_log_prob, advantage, returns = (x[part] for x in batch)
                moves, value, guessed_depth = agent(rgb, status)
                ratio = (moves.log_prob(action) - old_log_prob).exp()
                clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
                loss = -torch.minimum(ratio * advantage, clipped * advantage).mean()
                loss += (
                    functional.mse_loss(value, returns) / 2 - settings.entropy_weight * moves.entropy().mean()
                )
                loss += settings.depth_weight * functional.l1_loss(guessed_depth, depth)
                optimizer.zero_grad()
                loss.backward()
                nn.utils.clip_grad_norm_(agent.parameters(), 1.0)
                optimizer.step()
        print(f"{(number + 1) * reward.numel():,} steps: proxy reward {reward.sum(0).mean():.3f}", flush=True)
    envs.close()
    return agent


@torch.no_grad()
def evaluate(agent: Agent, settings: Settings) -> float:
    """The real score comes from the mapper, which runs on the CPU."""
    envs = gym.make_vec(ENV_ID, settings.eval_homes)
    observation, info = envs.reset(options={"scenes": [f"val/{n}" for n in range(settings.eval_homes)]})
    for _ in range(EPISODE_STEPS):
        moves, _, _ = agent(
            *(torch.as_tensor(observation[key]).to(settings.device) for key in ("rgb", "status"))
        )
        observation, _, _, _, info = envs.step(moves.sample())
    return info["all_mean_iou"].mean()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for field in fields(Settings):
        parser.add_argument(f"--{field.name.replace('_', '-')}", type=field.type, default=field.default)
    settings = Settings(**vars(parser.parse_args()))
    torch.manual_seed(settings.seed)
    print(f"all-target mean IoU on val: {evaluate(train(settings), settings):.3f}")
