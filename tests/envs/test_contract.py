"""What Gymnasium and its users expect of any env."""

import copy
import gc
import hashlib
import itertools
import json
import multiprocessing
import os
import pickle
import sys
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode

from scout_gym import ToolCall
from tests.support import ROOT, python

ENV_ID = "scout_gym:SpatialScout-v0"
ACTION_MODES = ["multidiscrete", "dict", "pointing"]


def make(**options):
    return gym.make(ENV_ID, **{"resolution": 48} | options)


def rollout_digest(env, steps=60):
    """Goes on from the env's present state, through resets, and hashes all that comes back."""
    env.action_space.seed(1)
    content = hashlib.sha256()
    for _ in range(steps):
        observation, *rest = env.step(env.action_space.sample())
        if rest[1]:
            observation, _ = env.reset()
        content.update(b"".join(array.tobytes() for array in observation.values()) + repr(rest).encode())
    return content.hexdigest()


def seeded_digest(seed, env=None):
    env = env or make()
    env.reset(seed=seed)
    return rollout_digest(env)


@pytest.mark.parametrize("action_mode", ACTION_MODES)
def test_gymnasiums_checker_passes(action_mode, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    with warnings.catch_warnings(action="error"):
        if action_mode == "dict":  # Its metres, degrees and pixels are meant to be read.
            warnings.filterwarnings("ignore", ".*symmetric and normalized space")
        check_env(make(action_mode=action_mode, render_mode="rgb_array").unwrapped)


def test_importing_the_package_loads_nothing_heavy():
    loaded = python("import sys, scout_gym; print(*sys.modules)").split()
    assert not {"numba", "scipy", "cv2", "pydantic", "torch", "PIL"} & set(loaded)


def test_a_clean_environment_with_no_display_captures_a_real_picture(tmp_path):
    code = f"""
import sys, gymnasium, numpy
rgb = gymnasium.make({ENV_ID!r}).reset(seed=0)[0]["rgb"]
print(len(numpy.unique(rgb.reshape(-1, 3), axis=0)), *sys.modules)"""
    colours, *loaded = python(code, env={"PYTHONPATH": str(ROOT)}, cwd=tmp_path).split()
    assert int(colours) > 300
    assert not {"pydantic", "torch", "scipy.optimize"} & set(loaded)


def test_equal_seeds_give_equal_episodes_in_fresh_reused_and_subprocess_envs():
    used = make()
    other = seeded_digest(5, used)
    in_subprocess = python("from tests.envs.test_contract import seeded_digest; print(seeded_digest(0))")
    assert seeded_digest(0) == seeded_digest(0, used) == in_subprocess != other
    assert len({used.reset(seed=seed)[1]["scene"] for seed in range(5)}) == 5


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_the_env_can_be_made_in_a_worker_process(method):
    expected = make().reset(seed=3)[0]["rgb"]  # Before the fork, so that the child inherits a used renderer.
    envs = gym.vector.AsyncVectorEnv(
        [lambda: gym.make("scout_gym:SpatialScout-v0", resolution=48)], context=method
    )
    try:
        np.testing.assert_array_equal(envs.reset(seed=3)[0]["rgb"][0], expected)
    finally:
        envs.close()


def test_an_env_copied_in_mid_episode_goes_on_identically(tmp_path):
    env = make(reward_mode="dense")
    env.reset(seed=2)
    env.step(ToolCall("move_camera", {"forward": 0.3, "right": 0.2, "up": 0}))
    env.step(ToolCall("capture_image"))
    (tmp_path / "env").write_bytes(pickle.dumps(env))
    code = """
import pickle, sys
from tests.envs.test_contract import rollout_digest
print(rollout_digest(pickle.load(open(sys.argv[1], "rb"))))"""
    assert python(code, tmp_path / "env") == rollout_digest(copy.deepcopy(env)) == rollout_digest(env)


@pytest.mark.parametrize("action_mode", ACTION_MODES)
def test_random_play_keeps_to_the_spaces_with_fixed_info_and_no_shared_memory(action_mode):
    env = make(scene="val", action_mode=action_mode, auto_capture=True, max_frames=3, max_steps=12)
    env.action_space.seed(0)
    observations, infos = ([value] for value in env.reset(seed=0))
    for _ in range(300):
        observation, reward, terminated, truncated, info = env.step(env.action_space.sample())
        assert (type(reward), type(terminated), truncated) == (float, bool, False)
        observations.append(observation)
        infos.append(info)
        if terminated:
            env.reset()
    assert all(observation in env.observation_space for observation in observations)
    assert len({tuple((key, type(value)) for key, value in info.items()) for info in infos}) == 1
    assert all(isinstance(json.loads(info["tool_result"]), dict) for info in infos)
    arrays = [array for observation in observations[:12] for array in observation.values()]
    assert not any(np.shares_memory(a, b) for a, b in itertools.combinations(arrays, 2))


@pytest.mark.parametrize("mode", AutoresetMode)
def test_the_final_score_survives_autoreset_beside_an_env_that_goes_on(mode):
    envs = gym.make_vec(ENV_ID, 2, "sync", {"autoreset_mode": mode}, scene="val/0", resolution=48)
    envs.reset(seed=0)
    env = envs.envs[1].unwrapped
    scene = env.episode.scene
    entry = {"id": scene.targets[0].id, "xyz_m": scene.camera_start.to_camera(scene.targets[0].centre)}
    [look] = env.encode(ToolCall("capture_image"))
    for call in (ToolCall("submit_positions", {"predictions": [entry]}), ToolCall("finish_mapping")):
        _, rewards, terminated, _, info = envs.step(np.array([look, *env.encode(call)]))
    final = info["final_info"] if mode is AutoresetMode.SAME_STEP else info
    assert terminated.tolist() == [False, True]
    assert final["all_mean_iou"][1] == rewards[1] == pytest.approx(1 / len(scene.targets), rel=0.3)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_and_open_files_level_off():
    code = "from tests.envs.test_contract import growth; print(*growth())"
    megabytes, files = map(float, python(code).split())
    assert megabytes < 10
    assert files == 0


def growth():
    """Over 200 resets on new scenes and 20 make/close cycles, once the bounded caches have filled."""
    from scout_gym.scenes.library import edition, load_mesh
    from scout_gym.world.scene import Instance
    from tests.support import scene_of

    def usage(resets, cycles):
        for _ in range(resets):
            env.reset()
        for _ in range(cycles):
            with make() as other:
                other.reset()
        gc.collect()
        with open("/proc/self/statm") as pages:  # noqa: PTH123
            resident = int(pages.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        return np.array([resident / 2**20, len(os.listdir("/proc/self/fd"))])  # noqa: PTH208

    models = edition(1).models  # All that `train` draws from.
    make(scene=scene_of(*(Instance(name, load_mesh(name)) for name in models)), max_targets=500).reset()
    env = make()
    env.reset(seed=0)
    before = usage(150, 3)
    return usage(200, 20) - before
