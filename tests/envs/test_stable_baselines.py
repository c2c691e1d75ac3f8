import warnings

import gymnasium as gym
import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.env_checker import check_env

import scout_gym  # noqa: F401

torch.set_num_threads(1)
SHORT = {"n_steps": 32, "batch_size": 16, "n_epochs": 1, "seed": 0}


def test_the_checker_passes_without_a_warning():
    with warnings.catch_warnings(action="error"):
        check_env(gym.make("SpatialScout-v0"))


def test_ppo_learns_saves_and_loads_with_no_wrapper(tmp_path):
    env = gym.make("SpatialScout-v0")
    model = PPO("MultiInputPolicy", env, **SHORT)
    before = model.policy.parameters_to_vector()
    model.learn(64).save(tmp_path / "model")
    after = model.policy.parameters_to_vector()
    assert np.isfinite(after).all()
    assert (after != before).any()
    observation, _ = env.reset(seed=0)
    action, _ = PPO.load(tmp_path / "model").predict(observation, deterministic=True)
    assert action in env.action_space
    np.testing.assert_array_equal(action, model.predict(observation, deterministic=True)[0])


def test_maskable_ppo_never_points_at_what_is_not_there():
    env = gym.make("SpatialScout-v0", scene="val/0", resolution=36, target_count=3)
    model = MaskablePPO("MultiInputPolicy", env, **SHORT).learn(64)
    assert model.rollout_buffer.actions.reshape(-1, 23)[:, 15].max() == 2
    observation, _ = env.reset(seed=0)
    action, _ = model.predict(observation, action_masks=env.get_wrapper_attr("action_masks")())
    assert action[16:19].tolist() == [0, 0, 0]
