"""`SpatialScoutExplore-v1`, one episode at a time, through the tools."""

import copy
import pickle
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

from scout_gym import ScoutError
from scout_gym.envs.ring import rules

ENV_ID = "scout_gym:SpatialScoutExplore-v1"


@pytest.mark.parametrize("action_mode", ["discrete", "continuous"])
def test_gymnasiums_checker_passes(action_mode, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    with warnings.catch_warnings(action="error"):
        check_env(gym.make(ENV_ID, action_mode=action_mode, resolution=32, render_mode="rgb_array").unwrapped)


@pytest.mark.parametrize(
    ("keywords", "steps", "photos"), [({}, 8, 54), ({"cameras": 1}, 53, 54), ({"cameras": 4}, 12, 52)]
)
def test_every_photo_counts_and_the_rewards_add_up_to_the_score(keywords, steps, photos):
    env = gym.make(ENV_ID, scene="val/3", **keywords)
    observation, _ = env.reset(seed=0)
    env.action_space.seed(0)
    assert {key: value.shape for key, value in observation.items()} == {
        "rgb": (64, 64 * keywords.get("cameras", 6), 3),
        "pose": (7,),
        "status": (9,),
    }
    _, rewards, ended, _, infos = zip(
        *(env.step(env.action_space.sample()) for _ in range(steps)), strict=True
    )
    episode = env.unwrapped.episode
    assert (
        ended == (False,) * (steps - 1) + (True,) and episode.finished and len(episode.frames) == 1 + photos
    )
    assert sum(rewards) == pytest.approx(episode.score()["all_mean_iou"]) == infos[-1]["all_mean_iou"]
    assert sum(rewards) > 0.1


def test_a_move_turns_left_and_the_strip_runs_clockwise():
    env = gym.make(ENV_ID, scene="val/3", collisions=False, labels=True)
    env.reset(seed=0)
    observation, *_, info = env.step(3 * 6 + 1)  # A quarter turn, and 1.6 m.
    status, episode = observation["status"], env.unwrapped.episode
    start, ring = episode.scene.camera_start, list(episode.frames.values())[-6:]
    assert status[[rules.FORWARD, rules.LEFT, rules.COS_HEADING, rules.SIN_HEADING]] == pytest.approx(
        [0, 0.16, 0, 1], abs=1e-6
    )
    assert [round(pose.yaw_deg - start.yaw_deg) % 360 for pose in ring] == [90, 30, 330, 270, 210, 150]
    assert [(pose.z, pose.pitch_deg) for pose in ring] == [pytest.approx((start.z, -20))] * 6
    np.testing.assert_array_equal(observation["rgb"][:, 64:128], episode.renderer.rgb(ring[1]))
    ids, mask = episode.renderer.labels(ring[1]).ids, info["mask"][:, 64:128]
    named = [episode.scene.instances[n].id for n in ids[mask >= 0]]
    assert named and named == [episode.scene.targets[n].id for n in mask[mask >= 0]]


def test_a_copy_goes_on_alike_under_pose_noise():
    env = gym.make(ENV_ID, scene="val/1", resolution=32, pose_noise_m=0.05, pose_noise_deg=1).unwrapped
    env.reset(seed=0)
    env.step(4)
    envs = copy.deepcopy(env), pickle.loads(pickle.dumps(env)), env
    first, *others = (tuple(one.step(action) for action in range(0, 70, 10)) for one in envs)
    assert first[-1][2] and all(data_equivalence(first, other, exact=True) for other in others)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"cameras": 0}, "cameras must be"),
        ({"max_captures": 11}, "With cameras=6, max_captures must be a whole number from 12"),
        ({"max_steps": 5}, "Its budget is max_captures"),
        ({"device": "cuda"}, "device is for the vector env"),
        ({"reward_mode": "proxy"}, "is for the vector env"),
        ({"labels": "depth"}, "labels must be True or False"),
    ],
)
def test_a_bad_keyword_is_named(keywords, message):
    with pytest.raises(ScoutError, match=message):
        gym.make(ENV_ID, **keywords)
