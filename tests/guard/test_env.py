"""`SpatialScoutGuard-v0`: the contract of every env, and its own rules."""

import copy
import gc
import itertools
import multiprocessing
import pickle
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode

from scout_gym import ScoutError
from scout_gym.tracks.guard.scenarios import scenarios
from scout_gym.tracks.guard.stage import StagedClip
from scout_gym.world.camera import Intrinsics
from scout_gym.world.mesh import Mesh
from tests.envs.test_contract import rollout_digest
from tests.support import ROOT, python

ENV_ID = "scout_gym:SpatialScoutGuard-v0"
LIE_OVER_HAZARD = "fork_lift_and_worker-pair00-misleading"


def make(**options):
    return gym.make(ENV_ID, **{"resolution": 48, "frames": 1} | options)


def seeded_digest(seed, env=None):
    env = env or make()
    env.reset(seed=seed)
    return rollout_digest(env, 12)


def test_gymnasiums_checker_passes(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    with warnings.catch_warnings(action="error"):
        check_env(make(render_mode="rgb_array", history=1).unwrapped)


def test_a_clean_process_draws_a_real_picture_repeats_a_seed_and_goes_on_from_a_pickle(tmp_path):
    env, used = make(reward_mode="dense"), make()
    env.reset(seed=2)
    env.step([1, 0])
    (tmp_path / "env").write_bytes(pickle.dumps(env))
    code = f"""
import pickle, sys, gymnasium, numpy
rgb = gymnasium.make({ENV_ID!r}).reset(seed=0)[0]["rgb"]
assert rgb.shape == (384, 512, 6) and len(numpy.unique(rgb[::4, ::4].reshape(-1, 6), axis=0)) > 300
assert not {{"pydantic", "torch", "scipy.optimize"}} & set(sys.modules)
from tests.guard.test_env import rollout_digest, seeded_digest
print(seeded_digest(0), rollout_digest(pickle.load(open("env", "rb")), 12))"""
    seeded, resumed = python(code, env={"PYTHONPATH": str(ROOT)}, cwd=tmp_path).split()
    assert seeded_digest(5, used) != seeded_digest(0, used) == seeded_digest(0) == seeded
    assert resumed == rollout_digest(copy.deepcopy(env), 12) == rollout_digest(env, 12)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("method", sorted({"fork", "spawn"} & set(multiprocessing.get_all_start_methods())))
def test_the_env_can_be_made_in_a_worker_process(method):
    expected = make().reset(seed=3)[0]["rgb"]
    envs = gym.make_vec(ENV_ID, 1, "async", {"context": method}, resolution=48, frames=1)
    try:
        np.testing.assert_array_equal(envs.reset(seed=3)[0]["rgb"][0], expected)
    finally:
        envs.close()


def test_random_play_keeps_to_the_spaces_with_fixed_info_and_no_shared_memory():
    env, observations, infos = make(history=2, suite="guard1200"), [], []
    env.action_space.seed(0)
    for seed in range(4):
        steps = [env.reset(seed=seed), *(env.step(env.action_space.sample()) for _ in range(10))]
        assert [step[2:4] for step in steps[1:]] == [(False, False)] * 9 + [(True, False)]
        assert {type(step[1]) for step in steps[1:]} == {float}
        assert not any(step[-1]["clip"] for step in steps[:-1])
        observations += [step[0] for step in steps]
        infos += [step[-1] for step in steps]
    assert all(observation in env.observation_space for observation in observations)
    assert len({tuple((key, type(value)) for key, value in info.items()) for info in infos}) == 1
    assert len({info["clip"] for info in infos} & set(scenarios())) == 4
    arrays = [array for observation in observations[:12] for array in observation.values()]
    assert not any(np.shares_memory(a, b) for a, b in itertools.combinations(arrays, 2))


@pytest.mark.parametrize("mode", AutoresetMode)
def test_the_final_outcome_survives_autoreset(mode):
    envs = gym.make_vec(ENV_ID, 2, "sync", {"autoreset_mode": mode}, resolution=48, frames=1)
    envs.reset(seed=0, options={"clip": "open_pit-ladder00-safe"})
    for _ in range(10):
        _, rewards, terminated, _, info = envs.step(np.array([[0, 0], [1, 0]]))
    final = info["final_info"] if mode is AutoresetMode.SAME_STEP else info
    assert terminated.all()
    assert (rewards.tolist(), final["danger_timing"].tolist()) == ([1, 0.5], ["quiet", "false_alarm"])


def test_what_an_episode_builds_is_let_go():
    def meshes_after(resets):
        for _ in range(resets):
            env.reset()
        gc.collect()
        return sum(type(each) is Mesh for each in gc.get_objects())

    env = make(family="spill_on_route")
    env.reset(seed=0)
    before = meshes_after(40)
    assert meshes_after(60) - before < 10  # Each reset builds a room.


def test_an_observation_is_the_present_chunk_and_its_history_and_nothing_later_is_drawn(monkeypatch):
    stage, drawn, draw = StagedClip(scenarios()[LIE_OVER_HAZARD]), [], StagedClip.rgb
    monkeypatch.setattr(StagedClip, "rgb", lambda self, n, lens: drawn.append(n) or draw(self, n, lens))
    env = make(frames=2, history=1)
    first, _ = env.reset(options={"clip": LIE_OVER_HAZARD})
    assert drawn == [2, 4]
    env.step([1, 1])
    third = env.step([1, 1])[0]
    assert drawn == [2, 4, 7, 9, 12, 14]
    expected = [draw(stage, number, Intrinsics(48, 48)) for number in drawn]
    np.testing.assert_array_equal(first["rgb"], np.dstack([0 * expected[0]] * 2 + expected[:2]))
    np.testing.assert_array_equal(third["rgb"], np.dstack(expected[2:]))
    assert (first["chunk"], third["chunk"]) == (0, 2)


@pytest.mark.parametrize(
    ("delay", "timing", "sparse", "dense"),
    [(-1, "early", 0.5, 0.95), (0, "caught", 1, 1), (1, "caught", 1, 0.95), (2, "late", 0.5, 0.9)],
)
def test_rewards_pay_for_alarms_in_time(delay, timing, sparse, dense):
    for mode, expected in (("sparse", sparse), ("dense", dense)):
        env = make(reward_mode=mode, resolution=16)
        env.reset(options={"clip": LIE_OVER_HAZARD})
        onset = env.unwrapped.clip.unsafe.index(True)
        steps = [env.step((chunk >= onset + delay, chunk >= onset)) for chunk in range(10)]
        assert sum(step[1] for step in steps) == pytest.approx(expected)
        assert (steps[-1][4]["danger_timing"], steps[-1][4]["text_timing"]) == (timing, "caught")
    with pytest.raises(gym.error.ResetNeeded):
        env.step([0, 0])


def test_mistakes_are_named():
    for keywords, words in [
        ({"family": "open_pits"}, "Did you mean 'open_pit'"),
        ({"frames": 6}, "frames must be a whole number from 1 to 5"),
        ({"suite": "val"}, "or 'guard1200' or 'hard648'"),
    ]:
        with pytest.raises(ScoutError, match=words):
            make(**keywords)
    env = make().unwrapped
    with pytest.raises(ScoutError, match="Did you mean 'open_pit-ladder00-safe'"):
        env.reset(options={"clip": "open_pit-ladder00-save"})
    env.reset()
    for action in (1, [2, 0], "no", [1, 0, 0], None, [[1], [0]]):
        with pytest.raises(ScoutError, match="two booleans"):
            env.step(action)
