"""stable-baselines3's own CNN on the batched env: `python examples/train_pixels_sb3.py [STEPS]`."""

import sys

from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy

from scout_gym.sb3 import make_vec_env

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 100_000
count = min(steps // 8, 64)  # An episode has 8 steps, so a rollout is one episode of each env.
envs = make_vec_env("SpatialScoutExplore-v1", n_envs=count, seed=0, pool_size=4 * count)
model = PPO(
    "MultiInputPolicy", envs, n_steps=8, batch_size=2 * count, n_epochs=2, gamma=1.0, seed=0, verbose=1
)
model.learn(steps)

val = make_vec_env("SpatialScoutExplore-v1", n_envs=count, seed=0, pool_size=4 * count, scene="val")
score, _ = evaluate_policy(model, val, n_eval_episodes=count, deterministic=False)
print(f"all-target mean IoU on val: {score:.3f}")
