"""Train an explorer with stable-baselines3: `python examples/train_explorer.py [STEPS]`."""

import sys

from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy

from scout_gym.explorers import ExplorerPolicy
from scout_gym.sb3 import make_vec_env

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 16_384
homes = [f"train/{number}" for number in range(64)]  # Few enough to stay cached.
env = make_vec_env("SpatialScoutExplore-v0", n_envs=8, seed=0, scene=homes)
rollout = min(steps, 1024) // 8
model = PPO(ExplorerPolicy, env, 1e-3, rollout, n_epochs=3, gamma=0.8, gae_lambda=0.5, seed=0, verbose=1)
model.learn(steps)

val = make_vec_env("SpatialScoutExplore-v0", n_envs=1, seed=0, scene="val")
score, _ = evaluate_policy(model, val, n_eval_episodes=min(steps // 32, 32))
print(f"all-target mean IoU on val: {score:.3f}")
