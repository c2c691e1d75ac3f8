"""PPO learns the ten tools in one room, with no teacher: `python examples/train_pointing.py [STEPS]`."""

import dataclasses
import sys

import numpy as np
from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy

from scout_gym import load_scene
from scout_gym.explorers import PointingPolicy
from scout_gym.sb3 import make_vec_env

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 140_000
# A bathroom with shelves, a towel and a bottle. The camera starts across the room, facing them.
room = dataclasses.replace(load_scene("train/2", target_count=3), camera_start=(0.5, -0.3, 1.45, 151, -12))
small = {"scene": room, "max_targets": 3, "resolution": 32, "max_steps": 24, "auto_capture": True}
envs = make_vec_env(n_envs=32, seed=0, action_mode="pointing", reward_mode="shaped", **small)
settings = {"n_steps": 24, "batch_size": 192, "n_epochs": 3, "gamma": 0.85, "ent_coef": 0.01}
model = PPO(PointingPolicy, envs, lambda left: 1e-3 * max(left, 0) ** 0.5, seed=0, verbose=1, **settings)


def scores() -> list[float]:  # An episode's shaped rewards add up to its all-target mean IoU.
    return evaluate_policy(model, envs, min(steps // 24, 128), False, return_episode_rewards=True)[0]


before = scores()
model.learn(steps)
after = scores()
print(f"all-target mean IoU: {np.mean(before):.3f} untrained, and {np.mean(after):.3f} trained")
