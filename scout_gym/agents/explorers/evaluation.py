"""Playing a policy on named scenes."""

import zlib
from collections.abc import Callable
from typing import Any

import gymnasium

from scout_gym.agents.explorers.scripted import Policy


def play(env: gymnasium.Env[Any, Any], make_policy: Callable[[int], Policy], scene: str) -> list[float]:
    """The rewards of one episode. Its seed comes from the scene's name, so order changes nothing."""
    seed = zlib.crc32(scene.encode())
    observation, _ = env.reset(seed=seed, options={"scene": scene})
    policy, rewards, over = make_policy(seed), [], False
    while not over:
        observation, reward, over, _, _ = env.step(policy(observation))
        rewards.append(float(reward))
    return rewards
