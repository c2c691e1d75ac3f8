"""The envs under what RL users put around them: Gymnasium's wrappers, stable-baselines3 and TorchRL."""

import json

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import vector as wrappers
from stable_baselines3.common import vec_env
from stable_baselines3.common.monitor import load_results

from scout_gym import ScoutError, ToolCall
from scout_gym.explorers import ExploreWrapper
from scout_gym.sb3 import make_vec_env
from scout_gym.wrappers import VLMWrapper
from tests.envs.test_scene_keywords import ENV_IDS, make, small

GUARD = "SpatialScoutGuard-v0"
TWO_STEPS = dict(zip(ENV_IDS, ({"max_steps": 2}, {"max_captures": 2}, {"max_captures": 18}), strict=True))


def short(env_id):
    return {"resolution": 16} if env_id == GUARD else small(env_id) | TWO_STEPS[env_id]


def rollout(envs, steps):
    history = [envs.reset(seed=70)]
    envs.action_space.seed(0)
    return history + [envs.step(envs.action_space.sample()) for _ in range(steps)]


@pytest.mark.parametrize("wrapper", [ExploreWrapper, VLMWrapper])
def test_a_wrapper_that_would_be_passed_by_is_refused(wrapper):
    with pytest.raises(ScoutError, match=f"Put TransformReward around {wrapper.__name__}"):
        wrapper(gym.wrappers.TransformReward(make(), lambda reward: -5))


def test_a_photo_that_cannot_follow_the_camera_is_reported():
    env = make(scene="val/0", auto_capture=True, max_photos=1)
    env.reset(seed=0)
    turn = ToolCall("rotate_camera", {"yaw_deg": 37, "pitch_deg": 0})
    (first, *_, taken), (second, *_, missed) = env.step(turn), env.step(turn)
    assert (taken["refused"], first["last_call"][-1], missed["refused"], second["last_call"][-1]) == (
        0,
        0,
        1,
        1,
    )
    assert "moved, but took no photo" in json.loads(missed["tool_result"])["error"]
    assert (first["pose"] != second["pose"]).any()
    with pytest.raises(ScoutError, match="max_photos is 5"):
        make(ENV_IDS[1], max_photos=5)


@pytest.mark.parametrize("env_id", ENV_IDS[:2])
@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_time_limits_and_seeds_are_those_of_sync_vector_env(env_id, mode):
    keywords = small(env_id) | {"max_episode_steps": 3, "disable_env_checker": True}
    ours = gym.make_vec(env_id, 3, autoreset_mode=mode, **keywords)
    theirs = gym.make_vec(env_id, 3, "sync", {"autoreset_mode": mode}, **keywords)
    history = rollout(ours, 9)
    assert data_equivalence(tuple(history), tuple(rollout(theirs, 9)), exact=True)
    assert sum(step[3].sum() for step in history[1:]) >= 3
    assert ours.np_random_seed == theirs.np_random_seed == (70, 71, 72)
    assert [rng.random() for rng in ours.np_random] == [rng.random() for rng in theirs.np_random]


@pytest.mark.parametrize(
    ("limit", "mode"), [(1, "NextStep"), (1, "SameStep"), (2, "NextStep"), (5, "SameStep")]
)
def test_the_batched_env_is_truncated_as_single_envs_are(limit, mode):
    keywords = {"scene": "val/0", "resolution": 16, "max_captures": 18, "max_episode_steps": limit}
    ours = gym.make_vec(ENV_IDS[2], 2, autoreset_mode=mode, pool_size=1, text_info=True, **keywords)
    theirs = gym.make_vec(ENV_IDS[2], 2, "sync", {"autoreset_mode": mode}, text_info=True, **keywords)
    for mine, other in zip(rollout(ours, 5)[1:], rollout(theirs, 5)[1:], strict=True):
        assert data_equivalence((mine[0]["rgb"], *mine[2:4]), (other[0]["rgb"], *other[2:4]), exact=True)
        assert mine[4]["scene"].tolist() == other[4]["scene"].tolist() == ["val/0"] * 2
    ours.close()


@pytest.mark.parametrize("env_id", [*ENV_IDS, GUARD])
def test_without_text_the_info_holds_only_numbers(env_id):
    quiet = {} if env_id.endswith("v1") else {"text_info": False}
    envs = gym.make_vec(env_id, 2, **short(env_id), **quiet)
    assert all(value.dtype.kind in "bf" for step in rollout(envs, 3) for value in step[-1].values())
    envs.close()


@pytest.mark.parametrize("env_id", ENV_IDS)
def test_gymnasiums_vector_wrappers_stack(env_id):
    envs = gym.make_vec(env_id, 2, render_mode="rgb_array", **short(env_id))
    envs = wrappers.FlattenObservation(wrappers.FilterObservation(envs, ["pose"]))
    envs = wrappers.ClipReward(wrappers.NormalizeReward(wrappers.NormalizeObservation(envs)), -1, 1)
    envs = wrappers.DictInfoToList(wrappers.RecordEpisodeStatistics(envs))
    history = rollout(envs, 6)
    assert history[-1][0].shape == (2, 7)
    assert sum("episode" in info for step in history for info in step[-1]) >= 4
    envs.close()


@pytest.mark.parametrize("env_id", [*ENV_IDS, GUARD])
def test_the_vector_wrapper_for_torch_gives_tensors(env_id):
    pytest.importorskip("array_api_compat")
    import torch

    envs = wrappers.NumpyToTorch(gym.make_vec(env_id, 2, text_info=False, **short(env_id)))
    envs.reset(seed=0)
    for _ in range(3):
        observation, reward, *_, info = envs.step(torch.as_tensor(envs.action_space.sample()))
        assert all(map(torch.is_tensor, (reward, *observation.values(), *info.values())))
    envs.close()


@pytest.mark.parametrize("env_id", [*ENV_IDS, GUARD])
def test_torchrl_collects_across_the_ends_of_episodes(env_id):
    torchrl = pytest.importorskip("torchrl.envs")
    mode = {"autoreset_mode": "SameStep"}
    mode = {"vector_kwargs": mode} if env_id == GUARD else mode
    envs = torchrl.GymWrapper(gym.make_vec(env_id, 2, text_info=False, **short(env_id), **mode))
    batch = envs.rollout(12, break_when_any_done=False)
    assert batch["rgb"].shape[:2] == (2, 12) and batch["next", "done"].sum() >= 2
    envs.close()


@pytest.mark.parametrize("env_id", [*ENV_IDS, GUARD])
def test_make_vec_env_takes_stable_baselines_own_keywords(env_id, tmp_path):
    envs = make_vec_env(env_id, 2, 0, start_index=5, monitor_dir=tmp_path / "logs", env_kwargs=short(env_id))
    envs = vec_env.VecCheckNan(vec_env.VecNormalize(vec_env.VecFrameStack(envs, 2), norm_obs=False))
    envs.reset()
    ended = sum(envs.step(np.array([envs.action_space.sample()] * 2))[2].sum() for _ in range(10))
    envs.close()
    assert len(load_results(str(tmp_path / "logs"))) == ended >= 2
    assert (tmp_path / "logs" / "5.monitor.csv").exists()


def test_make_vec_env_wraps_each_env_and_names_a_mistake():
    wrapping = {"wrapper_class": gym.wrappers.ClipReward, "wrapper_kwargs": {"min_reward": 2}}
    envs = make_vec_env(n_envs=2, **short(ENV_IDS[0]), **wrapping)
    envs.reset()
    assert envs.step(np.zeros((2, 23), int))[1].tolist() == [2, 2]
    for keywords, message in (
        (wrapping | {"num_threads": 2}, "num_threads"),
        ({"max_steps": 3, "env_kwargs": {"max_steps": 4}}, "max_steps is given both"),
        ({"wrapper_kwargs": {"min_reward": 2}}, "wrapper_class"),
        ({"env_id": "CartPole-v1"}, "not a scout_gym env"),
    ):
        with pytest.raises(ScoutError, match=message):
            make_vec_env(**keywords)


@pytest.mark.parametrize("more", [{}, {"wrapper_class": gym.Wrapper}])
def test_stable_baselines_films_the_view_from_above(more):
    envs = make_vec_env(n_envs=1, render_mode="top_down", **short(ENV_IDS[0]), **more)
    envs.reset()
    assert envs.render_mode == "rgb_array" and envs.render().shape == (512, 512, 3)
