import copy
import threading

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import DummyVecEnv

from scout_gym import ScoutError, ToolCall
from scout_gym._jit.threads import ThreadPool
from scout_gym.envs.vector import ThreadedVectorEnv
from scout_gym.sb3 import make_vec_env
from tests.envs.test_contract import ACTION_MODES, ENV_ID

SMALL = {"scene": ["val/0", "val/1", "val/2"], "resolution": 40, "auto_capture": True, "max_steps": 9}


@pytest.mark.parametrize("action_mode", ACTION_MODES)
@pytest.mark.parametrize("mode", AutoresetMode)
def test_results_are_exactly_those_of_sync_vector_env(mode, action_mode):
    keywords = SMALL | {"action_mode": action_mode, "reward_mode": "dense"}
    ours = gym.make_vec(ENV_ID, 5, num_threads=3, autoreset_mode=mode, **keywords)
    theirs = gym.make_vec(ENV_ID, 5, "sync", {"autoreset_mode": mode}, **keywords)
    assert isinstance(ours, ThreadedVectorEnv)
    assert (ours.action_space, ours.observation_space) == (theirs.action_space, theirs.observation_space)
    histories = [[envs.reset(seed=7)] for envs in (ours, theirs)]
    ours.action_space.seed(0)
    for _ in range(40):
        actions = ours.action_space.sample()
        for envs, history in zip((ours, theirs), histories, strict=True):
            history.append(envs.step(actions))
            if mode is AutoresetMode.DISABLED and history[-1][2].any():
                history.append(envs.reset(options={"reset_mask": history[-1][2]}))
    # Compared only now, so that a buffer that was used twice would show.
    assert data_equivalence(*map(tuple, histories), exact=True)
    assert sum(step[2].sum() for step in histories[0] if len(step) == 5) > 10
    assert data_equivalence(ours.get_attr("max_steps"), theirs.get_attr("max_steps"))


@pytest.mark.parametrize("resolution", [32, (33, 17)])
def test_frames_drawn_on_other_threads_are_whole(resolution):
    keywords = SMALL | {"resolution": resolution}
    turns = [ToolCall("rotate_camera", {"yaw_deg": number / 2, "pitch_deg": 0}) for number in range(300)]
    frames = []
    for threads in (1, 4):
        envs = gym.make_vec(ENV_ID, len(turns), num_threads=threads, **keywords)
        envs.reset(seed=0)
        frames.append([envs.step(turns)[0]["rgb"] for _ in range(3)])
    np.testing.assert_array_equal(*frames)


def test_wrapped_envs_see_their_frames_at_once():
    def inverted():
        env = gym.make(ENV_ID, **SMALL)
        return gym.wrappers.TransformObservation(env, lambda seen: seen | {"rgb": ~seen["rgb"]}, None)

    ours, theirs = (
        ThreadedVectorEnv([inverted() for _ in range(6)], 2),
        gym.vector.SyncVectorEnv([inverted] * 6),
    )
    looks = np.array([[5] + [0] * 22] * 6)
    assert data_equivalence(*((envs.reset(seed=0), envs.step(looks)) for envs in (ours, theirs)), exact=True)


def test_tool_calls_step_a_vector_env_and_a_copy_goes_on_alike():
    envs = gym.make_vec(ENV_ID, 2, num_threads=2, **SMALL)
    envs.reset(seed=0)
    calls = [ToolCall("rotate_camera", {"yaw_deg": 50, "pitch_deg": 0}), ToolCall("fly")]
    assert envs.step(calls)[4]["refused"].tolist() == [False, True]
    assert data_equivalence(copy.deepcopy(envs).step(calls), envs.step(calls), exact=True)


def test_mistakes_are_named_and_closing_ends_the_threads():
    before = set(threading.enumerate())
    envs = gym.make_vec(ENV_ID, 4, num_threads=4, **SMALL)
    envs.reset(seed=0)
    with pytest.raises(ScoutError, match="4 envs, but 3 actions"):
        envs.step(envs.action_space.sample()[:3])
    with pytest.raises(ScoutError, match="element 0 is 99"):
        envs.step(np.full((4, 23), 99))
    envs.close()
    assert set(threading.enumerate()) <= before
    for keyword, value in (("num_threads", 0), ("autoreset_mode", "soon")):
        with pytest.raises(ScoutError, match=keyword):
            gym.make_vec(ENV_ID, 2, **{keyword: value})


def test_a_thread_pool_works_on_several_threads_at_once_and_passes_on_their_errors():
    together = threading.Barrier(3, timeout=30)

    def work(number):
        together.wait()
        if threading.current_thread() is not threading.main_thread():
            raise KeyError(number)

    with pytest.raises(KeyError):
        ThreadPool(3).map(work, 3)


def test_the_sb3_vec_env_gives_what_dummy_vec_env_gives():
    ours = make_vec_env(n_envs=3, seed=4, **SMALL)
    theirs = DummyVecEnv([lambda: gym.make(ENV_ID, **SMALL)] * 3)
    theirs.seed(4)
    for envs in (ours, theirs):
        envs.set_options([{}, {"scene": "val/5"}, {}])
    assert data_equivalence(ours.reset(), dict(theirs.reset()), exact=True)
    ours.action_space.seed(0)
    episodes = 0
    for _ in range(25):
        actions = np.array([ours.action_space.sample() for _ in range(3)])
        mine, (observation, *rest) = ours.step(actions), theirs.step(actions)
        episodes += sum(info.pop("episode", None) is not None for info in mine[3])
        assert data_equivalence(mine, (dict(observation), *rest), exact=True)
        assert ours.unwrapped.reset_infos == theirs.reset_infos
    assert episodes >= 6


def test_maskable_ppo_trains_on_it():
    model = MaskablePPO(
        "MultiInputPolicy", make_vec_env(n_envs=2, **SMALL), n_steps=16, batch_size=16, n_epochs=1
    )
    assert len(model.learn(32).ep_info_buffer) >= 2
